//! From a coordinate to texel indices, on one axis.

use crate::case::Address;

/// Positions count in 512ths of a texel: one bit more than a weight, to round by.
const POSITION_BITS: u32 = 9;
const HALF_TEXEL: i64 = 1 << (POSITION_BITS - 1);

/// Indices saturate here, which only an offset past the widest mirrored textures can show.
const LARGEST_INDEX: i32 = (1 << 18) - 1;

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

/// One axis of one level. Its numbers are set so that every mode takes the same steps.
#[derive(Clone, Copy)]
pub struct Axis {
    pub extent: u32,
    mode: Address,
    /// The largest magnitude of a coordinate. Larger ones read the same texels.
    limit: f64,
    /// From a coordinate to fixed point.
    scale: f64,
    /// Keeps one period of a coordinate that wraps or mirrors.
    period_mask: i64,
    /// From fixed point to a position: a factor, then a shift to the right.
    stretch: (i64, u32),
    offset: i64,
}

impl Axis {
    /// `normalized` has the [`fraction_bits`] of a normalized coordinate. `offset` counts 128ths
    /// of a texel.
    #[inline(always)]
    pub fn new(extent: u32, mode: Address, normalized: Option<u32>, offset: i32) -> Self {
        // From here up every float is an even integer, and outside any texture.
        const HUGE: f64 = (1 << 24) as f64;
        let bits = normalized.unwrap_or(POSITION_BITS);
        let (limit, period_mask) = match mode {
            _ if normalized.is_none() => (HUGE, -1),
            Address::Wrap => (HUGE, (1 << bits) - 1),
            Address::Mirror => (HUGE, (2 << bits) - 1),
            // Far enough out that no offset leads back in.
            Address::Clamp | Address::Border => (32.0, -1),
        };
        Self {
            extent,
            mode,
            limit,
            scale: f64::from(1 << bits),
            period_mask,
            stretch: (
                normalized.map_or(1, |_| extent.into()),
                bits - POSITION_BITS,
            ),
            offset: i64::from(offset) << (POSITION_BITS - 7),
        }
    }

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
        let mut rounded = (position + 1) >> 1;
        if self.mode == Address::Mirror {
            // The weight saturates with the index, which shows in how a probe's shares round.
            rounded = rounded.min(i64::from(LARGEST_INDEX) << 8 | 255);
        }
        ((rounded >> 8) as i32, (rounded & 255) as u32)
    }

    #[inline(always)]
    fn position(&self, coordinate: f64) -> i64 {
        let limited = if coordinate.abs() > self.limit {
            self.limit.copysign(coordinate)
        } else {
            coordinate
        };
        let (factor, shift) = self.stretch;
        (((floor(limited * self.scale) & self.period_mask) * factor) >> shift) + self.offset
    }

    /// Applies the address mode to an index. `None` is the border.
    #[inline(always)]
    pub fn resolve(&self, index: i32) -> Option<u32> {
        let extent = self.extent.cast_signed();
        let inside = match self.mode {
            Address::Clamp => index.min(extent - 1).max(0),
            _ if (0..extent).contains(&index) => index,
            Address::Border => return None,
            Address::Wrap => index.rem_euclid(extent),
            Address::Mirror => {
                let folded = index.min(LARGEST_INDEX).rem_euclid(2 * extent);
                folded.min(2 * extent - 1 - folded)
            }
        };
        Some(inside.cast_unsigned())
    }

    pub fn has_border(&self) -> bool {
        self.mode == Address::Border
    }

    /// [`Self::resolve`] without a division, for an index within one extent of the first period. The
    /// result is not below the extent for an index that lies further out, or in the border.
    #[inline(always)]
    pub fn fold_once(&self, index: i32) -> u32 {
        let extent = self.extent.cast_signed();
        let into_period = |index: i32, period: i32| {
            index + if index < 0 { period } else { 0 } - if index >= period { period } else { 0 }
        };
        let folded = match self.mode {
            Address::Clamp => index.min(extent - 1).max(0),
            Address::Border => index,
            Address::Wrap => into_period(index, extent),
            Address::Mirror => {
                let folded = into_period(index.min(LARGEST_INDEX), 2 * extent);
                folded.min(2 * extent - 1 - folded)
            }
        };
        folded.cast_unsigned()
    }
}

/// For magnitudes below 2^51. Faster than `f64::floor` and a cast.
#[inline(always)]
fn floor(value: f64) -> i64 {
    // Adding this rounds to an integer, and leaves it in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let rounded = value + ROUNDER;
    let nearest = rounded.to_bits().wrapping_sub(ROUNDER.to_bits());
    nearest.cast_signed() - i64::from(rounded - ROUNDER > value)
}
