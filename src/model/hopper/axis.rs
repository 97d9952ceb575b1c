//! From a coordinate to texel indices, on one axis.

use crate::case::Address;

/// Positions count in 512ths of a texel: one bit more than a weight, to round by.
const POSITION_BITS: u32 = 9;
const HALF_TEXEL: i64 = 1 << (POSITION_BITS - 1);

/// NaN and subnormal coordinates act as 0.
#[inline]
pub fn coordinate(value: f32) -> f64 {
    if value.abs() >= f32::MIN_POSITIVE {
        value.into()
    } else {
        0.0
    }
}

/// How many fraction bits a normalized coordinate keeps on each axis of a level: about enough
/// for 256ths of a texel on the longest. A `single_image` is 1D or 2D, with no mipmaps, layers or
/// gather flag. It may be larger than the others, and gains its last bit later.
#[inline]
pub fn fraction_bits([width, height, depth]: [u32; 3], single_image: bool) -> [u32; 3] {
    let longest = width.max(height);
    let longest_for_22 = if single_image { 65536 } else { 16384 };
    let flat = 21 + u32::from(longest > 8192) + u32::from(longest > longest_for_22);
    let deep = 21 + u32::from(depth > 2300) + u32::from(depth > 16384);
    [flat.max(deep), flat.max(deep), deep]
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub extent: u32,
    pub mode: Address,
    /// For normalized coordinates, the [`fraction_bits`].
    pub normalized: Option<u32>,
    /// In 128ths of a texel.
    pub offset: i32,
}

impl Axis {
    /// The texel that holds a coordinate.
    #[inline(always)]
    pub fn nearest(&self, coordinate: f64) -> i32 {
        (self.position(coordinate) >> POSITION_BITS) as i32
    }

    /// The first of the two texels that a linear filter reads, and the second's weight.
    #[inline(always)]
    pub fn pair(&self, coordinate: f64, limit_to_centres: bool) -> (i32, u32) {
        let mut position = self.position(coordinate) - HALF_TEXEL;
        if limit_to_centres && self.mode == Address::Clamp {
            position = position
                .min(i64::from(self.extent - 1) << POSITION_BITS)
                .max(0);
        }
        let rounded = (position + 1) >> 1;
        ((rounded >> 8) as i32, (rounded & 255) as u32)
    }

    #[inline(always)]
    fn position(&self, coordinate: f64) -> i64 {
        let position = match self.normalized {
            None => floor(coordinate, POSITION_BITS),
            Some(bits) => {
                let fixed = floor(coordinate, bits);
                let reduced = match self.mode {
                    Address::Wrap => fixed & ((1 << bits) - 1),
                    Address::Mirror => fixed & ((2 << bits) - 1),
                    // Far enough out that no offset leads back in.
                    Address::Clamp | Address::Border => fixed.clamp(-32 << bits, 32 << bits),
                };
                (reduced * i64::from(self.extent)) >> (bits - POSITION_BITS)
            }
        };
        position + (i64::from(self.offset) << (POSITION_BITS - 7))
    }

    /// Applies the address mode to an index. `None` is the border.
    #[inline(always)]
    pub fn resolve(&self, index: i32) -> Option<u32> {
        let extent = self.extent.cast_signed();
        let inside = match self.mode {
            _ if (0..extent).contains(&index) => index,
            Address::Border => return None,
            Address::Clamp => index.min(extent - 1).max(0),
            Address::Wrap => index.rem_euclid(extent),
            Address::Mirror => {
                let folded = index.rem_euclid(2 * extent);
                folded.min(2 * extent - 1 - folded)
            }
        };
        Some(inside.cast_unsigned())
    }
}

/// Floors to fixed point. From 2^24 up every float is an even integer outside any texture, so
/// that one value stands for them all, and for infinity.
#[inline(always)]
fn floor(value: f64, bits: u32) -> i64 {
    const LIMIT: f64 = (1 << 24) as f64;
    let scaled = value.clamp(-LIMIT, LIMIT) * f64::from(1 << bits); // Adding this rounds to an integer and leaves it in the low bits, faster than a cast.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let rounded = scaled + ROUNDER;
    rounded
        .to_bits()
        .wrapping_sub(ROUNDER.to_bits())
        .cast_signed()
        - i64::from(rounded - ROUNDER > scaled)
}
