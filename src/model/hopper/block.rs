//! Block-compressed formats. BC6H and BC7 follow their specification. BC1 to BC5 leave the
//! precision to the vendor, and these are the measured weights.

use crate::case::Format;

/// The codes of texel `index`, counted by rows, of a 4×4 block.
pub fn decode(format: Format, block: &[u8], index: usize) -> [u32; 4] {
    let half = |which: usize| {
        let bytes = block.get(8 * which..).and_then(<[u8]>::first_chunk);
        bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes))
    };
    let with_alpha = |alpha: u32| {
        let [red, green, blue, _] = colour(half(1), index, false);
        [red, green, blue, alpha]
    };
    match format {
        Format::Bc1 | Format::Bc1Srgb => colour(half(0), index, true),
        Format::Bc2 | Format::Bc2Srgb => with_alpha((half(0) >> (4 * index) & 15) as u32 * 17),
        Format::Bc3 | Format::Bc3Srgb => with_alpha(bc3_alpha(half(0), index)),
        Format::Bc4 => [unsigned(half(0), index), 0, 0, 0],
        Format::Bc5 => [unsigned(half(0), index), unsigned(half(1), index), 0, 0],
        Format::Bc4Signed => [signed(half(0), index), 0, 0, 0],
        Format::Bc5Signed => [signed(half(0), index), signed(half(1), index), 0, 0],
        _ if block.len() < 16 => [0; 4],
        Format::Bc6h | Format::Bc6hSigned => {
            let mut halves = [0; 48];
            bcdec_rs::bc6h_half(block, &mut halves, 12, format == Format::Bc6hSigned);
            let code = |channel: usize| match halves[3 * index + channel] {
                0x8000 => 0,
                bits => bits.into(),
            };
            [code(0), code(1), code(2), 0]
        }
        _ => {
            let mut bytes = [0; 64];
            bcdec_rs::bc7(block, &mut bytes, 16);
            [0, 1, 2, 3].map(|channel| bytes[4 * index + channel].into())
        }
    }
}

/// A BC1 block. Only BC1 itself has the mode with three colours and transparent black.
fn colour(block: u64, index: usize, may_be_transparent: bool) -> [u32; 4] {
    let (first, second) = (block as u32 & 0xffff, block as u32 >> 16);
    let three_colours = may_be_transparent && first <= second;
    // The second endpoint's share: in sixths for red and blue, in 1024ths for green.
    let (sixths, green_share) = match (block >> (32 + 2 * index) & 3, three_colours) {
        (0, _) => (0, 0),
        (1, _) => (6, 1024),
        (2, false) => (2, 321),
        (_, false) => (4, 703),
        (2, true) => (3, 513),
        (_, true) => return [0; 4],
    };
    let five_bits = |shift: u32| {
        let sum = (first >> shift & 31) * (6 - sixths) + (second >> shift & 31) * sixths;
        sum * 11 / 8
    };
    let green = |endpoint: u32| ((endpoint >> 5 & 63) * 65) >> 4;
    let green = (green(first) * (1024 - green_share) + green(second) * green_share + 512) >> 10;
    [five_bits(11), green, five_bits(0), 255]
}

/// An entry of the palette that BC3's alpha, BC4 and BC5 share.
enum Entry {
    /// Starts at the endpoint `from` and takes steps toward the other: of a seventh of the way
    /// in a palette of eight, otherwise of a fifth.
    Between {
        from: i32,
        to: i32,
        steps: i32,
        of_eight: bool,
    },
    Lowest,
    Highest,
}

fn entry(block: u64, index: usize, [first, second]: [i32; 2]) -> Entry {
    let of_eight = first > second;
    let (from_first, steps) = match (block >> (16 + 3 * index) & 7, of_eight) {
        (0, _) => (true, 0),
        (1, _) => (false, 0),
        (2, _) => (true, 1),
        (3, _) => (true, 2),
        // Three sevenths are four from the other end, so that steps are powers of two.
        (4, true) => (false, 4),
        (5, true) => (true, 4),
        (6, true) | (4, false) => (false, 2),
        (_, true) | (5, false) => (false, 1),
        (6, false) => return Entry::Lowest,
        (_, false) => return Entry::Highest,
    };
    let (from, to) = if from_first {
        (first, second)
    } else {
        (second, first)
    };
    Entry::Between {
        from,
        to,
        steps,
        of_eight,
    }
}

fn endpoints(block: u64) -> [u8; 2] {
    [block as u8, (block >> 8) as u8]
}

/// A step in 256ths.
fn step(of_eight: bool) -> i32 {
    if of_eight { 36 } else { 48 }
}

fn bc3_alpha(block: u64, index: usize) -> u32 {
    match entry(block, index, endpoints(block).map(i32::from)) {
        Entry::Between {
            from,
            to,
            steps,
            of_eight,
        } => {
            let moved = (to - from) * steps * (8 * step(of_eight) + 1);
            (from + ((moved + 1024) >> 11)).cast_unsigned()
        }
        Entry::Lowest => 0,
        Entry::Highest => 255,
    }
}

fn unsigned(block: u64, index: usize) -> u32 {
    match entry(block, index, endpoints(block).map(i32::from)) {
        Entry::Between {
            from,
            to,
            steps,
            of_eight,
        } => (from * 257 + (to - from) * steps * step(of_eight)).cast_unsigned(),
        Entry::Lowest => 0,
        Entry::Highest => 65535,
    }
}

fn signed(block: u64, index: usize) -> u32 {
    let value = match entry(
        block,
        index,
        endpoints(block).map(|byte| byte.cast_signed().max(-127).into()),
    ) {
        Entry::Between {
            from,
            to,
            steps,
            of_eight,
        } => {
            let widened = from.signum() * ((from.abs() * 32767 + 63) / 127);
            widened + (to - from) * steps * step(of_eight)
        }
        Entry::Lowest => -32767,
        Entry::Highest => 32767,
    };
    value.cast_unsigned() & 0xffff
}
