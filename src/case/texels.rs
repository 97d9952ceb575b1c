//! Texel contents: given byte by byte, or named by a pattern and a seed.

use super::check::{Checked, ensure};
use super::{FloatKind, Format, Layout, Region, Stored, named_enum};
use crate::random::nth;
use half::f16;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

named_enum!(
    /// A value depends on the seed and its position alone, so a smaller extent keeps the texels
    /// that remain. Stored cases rely on these definitions: add patterns, never change one.
    Pattern {
        /// Whole numbers 1 to 251 that differ between neighbours.
        Ramp = "ramp",
        /// Random whole numbers 0 to 15.
        Small = "small",
        /// Random floats of either sign between 1/16 and 16; random bits for other formats.
        Ordinary = "ordinary",
        /// Random bits.
        Random = "random",
        /// Half special values (zeros, extremes, subnormals, infinities, NaNs), half ordinary.
        Edges = "edges",
        Zero = "zero",
        /// What `soak` fills memory with. The seed's top bit inverts every word.
        Scrambled = "scrambled",
        /// Ordinary values in the [first and last rows](Layout::ends), and zeros between, which
        /// keeps a large texture cheap. It alone depends on the extent.
        Ends = "ends",
    }
);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Texels {
    /// Packed and little-endian.
    Bytes(Arc<[u8]>),
    Generated {
        pattern: Pattern,
        seed: u32,
    },
}

/// The bits of one stored channel, zero-extended.
pub fn little_endian(bytes: &[u8]) -> u32 {
    bytes
        .iter()
        .rfold(0, |bits, &byte| bits << 8 | u32::from(byte))
}

impl Texels {
    /// So many bytes of channels that hold 1, 2, 3 and so on, starting again after 251.
    pub fn counted(format: Format, bytes: usize) -> Self {
        let width = format.channel_bytes().unwrap_or(4);
        let channels = (1..=251).cycle().map(|number| whole_number(format, number));
        let all = channels.flat_map(|bits| bits.to_le_bytes().into_iter().take(width));
        Self::Bytes(all.take(bytes).collect())
    }

    pub(super) fn validate(&self, needed: usize) -> Checked {
        ensure!(
            self.at_ends().is_none(),
            "pattern",
            "only a texture's first contents can be \"ends\""
        );
        if let Self::Bytes(bytes) = self {
            let given = bytes.len();
            ensure!(
                given == needed,
                "hex",
                "the texels take {needed} bytes, but {given} are given"
            );
        }
        Ok(())
    }

    /// The packed bytes of one region, or of the whole texture.
    pub fn bytes(&self, layout: &Layout, region: Option<Region>) -> Arc<[u8]> {
        match *self {
            Self::Bytes(ref bytes) => bytes.clone(),
            Self::Generated {
                pattern: Pattern::Ends,
                ..
            } => Arc::from(&*self.stored(layout)),
            Self::Generated { .. } => {
                let mut bytes = vec![0; layout.written_bytes(region)];
                self.write(layout, region, &mut bytes);
                bytes.into()
            }
        }
    }

    /// The same, into memory of that size.
    pub fn write(&self, layout: &Layout, region: Option<Region>, mut to: &mut [u8]) {
        match *self {
            Self::Generated { pattern, seed } if pattern != Pattern::Ends => {
                for region in layout.regions(region) {
                    let (own, rest) = to.split_at_mut(layout.region_bytes(&region));
                    pattern.write(seed, layout, &region, own);
                    to = rest;
                }
            }
            _ => to.copy_from_slice(&self.bytes(layout, region)),
        }
    }
}

/// The packed bytes of a region.
pub fn cut(layout: &Layout, region: &Region, texels: &[u8]) -> Vec<u8> {
    let row_bytes = region.size[0] as usize * layout.element_bytes();
    let start = |(y, slice)| layout.element_start(region.level, [region.origin[0], y, slice]);
    let rows: Vec<_> = region
        .rows()
        .map(|row| &texels[start(row)..][..row_bytes])
        .collect();
    rows.concat()
}

/// Copies a region's packed bytes into the packed texels of the whole texture.
pub fn paste(layout: &Layout, region: &Region, new: &[u8], texels: &mut Stored) {
    let row_bytes = region.size[0] as usize * layout.element_bytes();
    for ((y, slice), row) in region.rows().zip(new.chunks_exact(row_bytes)) {
        let start = layout.element_start(region.level, [region.origin[0], y, slice]);
        texels.write(start, row);
    }
}

impl Pattern {
    pub fn texels(self, seed: u32) -> Texels {
        Texels::Generated {
            pattern: self,
            seed,
        }
    }

    fn write(self, seed: u32, layout: &Layout, region: &Region, bytes: &mut [u8]) {
        let fill = match layout.format.channel_bytes() {
            Some(1) => Self::fill::<1>,
            Some(2) => Self::fill::<2>,
            // Packed and compressed formats are filled as 32-bit words.
            _ => Self::fill::<4>,
        };
        fill(self, seed, layout, region, bytes);
    }

    fn fill<const WIDTH: usize>(
        self,
        seed: u32,
        layout: &Layout,
        region: &Region,
        bytes: &mut [u8],
    ) {
        let channels = (layout.element_bytes() / WIDTH) as u64;
        let level = u64::from(region.level);
        let left = u64::from(region.origin[0]);
        let is_noise = match self {
            Self::Random => true,
            Self::Ordinary | Self::Ends => layout.format.float().is_none(),
            Self::Ramp | Self::Small | Self::Edges | Self::Zero | Self::Scrambled => false,
        };
        let row_length = region.size[0] as usize * channels as usize;
        let rows = bytes
            .as_chunks_mut::<WIDTH>()
            .0
            .chunks_mut(row_length.max(1));
        for ((y, slice), row) in region.rows().zip(rows) {
            let (y, slice) = (u64::from(y), u64::from(slice));
            let row_seed = nth(seed.into(), level << 56 | slice << 32 | y);
            if is_noise && channels.is_power_of_two() {
                fill_with_noise(row, row_seed, left, channels);
                continue;
            }
            let mut stored = row.iter_mut();
            let row_rank = u64::from(seed) + 17 * y + 59 * slice + 101 * level;
            for x in left..left + u64::from(region.size[0]) {
                for (channel, stored) in (0..channels).zip(&mut stored) {
                    let noise = nth(row_seed, 4 * x + channel);
                    let value =
                        self.value(layout.format, WIDTH, row_rank + x + 37 * channel, noise);
                    stored.copy_from_slice(&value.to_le_bytes()[..WIDTH]);
                }
            }
        }
    }

    #[inline(always)]
    fn value(self, format: Format, width: usize, rank: u64, noise: u64) -> u32 {
        let (choice, bits) = ((noise >> 32) as u32, noise as u32);
        match self {
            Self::Ramp => whole_number(format, (rank % 251) as u8 + 1),
            Self::Small => whole_number(format, bits as u8 % 16),
            Self::Edges if choice & 1 == 0 => special_value(format, width, choice >> 1),
            Self::Ordinary | Self::Edges | Self::Ends => match format.float() {
                Some(FloatKind::Single) => bits & 0x807f_ffff | (123 + (choice >> 29)) << 23,
                Some(FloatKind::Half) => bits & 0x83ff | (11 + (choice >> 29)) << 10,
                None => bits,
            },
            Self::Random => bits,
            Self::Zero => 0,
            Self::Scrambled => super::scramble(rank as u32),
        }
    }
}

/// Most bytes are these. The loop has no branch, so it takes vector instructions, and is several times
/// faster under libFuzzer.
#[multiversion::multiversion(targets = "simd")]
fn fill_with_noise<const WIDTH: usize>(
    row: &mut [[u8; WIDTH]],
    seed: u64,
    left: u64,
    channels: u64,
) {
    let (shift, mask) = (channels.ilog2(), channels - 1);
    for (index, stored) in row.iter_mut().enumerate() {
        let x = left.wrapping_add((index as u64).wrapping_shr(shift));
        let noise = nth(seed, x << 2 | index as u64 & mask).to_le_bytes();
        *stored = std::array::from_fn(|byte| noise[byte]);
    }
}

fn whole_number(format: Format, number: u8) -> u32 {
    match format.float() {
        Some(FloatKind::Single) => f32::from(number).to_bits(),
        Some(FloatKind::Half) => f16::from(number).to_bits().into(),
        None if format.channel_bytes().is_none() => u32::from(number) * 0x0101_0101,
        None => number.into(),
    }
}

/// One of the 16 special values of a channel that is `width` bytes wide.
pub fn special_value(format: Format, width: usize, choice: u32) -> u32 {
    let top = 1 << (8 * width - 1);
    let magnitudes = match format.float() {
        Some(FloatKind::Single) => [
            0,
            1,
            0x7f_ffff,
            0x80_0000,
            0x7f7f_ffff,
            0x7f80_0000,
            0x7f80_0001,
            0x7fc1_2345,
        ],
        Some(FloatKind::Half) => [0, 1, 0x3ff, 0x400, 0x7bff, 0x7c00, 0x7c01, 0x7e45],
        None => [0, 0, 1, 2, top / 2, top - 2, top - 1, top - 1],
    };
    magnitudes[choice as usize % 8] | if choice & 8 == 0 { 0 } else { top }
}
