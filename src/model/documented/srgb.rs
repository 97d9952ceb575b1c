//! sRGB to linear (FMT-11). The documents give neither the curve nor its precision (FMT-12), so
//! this is the standard curve, good to half an 8-bit code on the way in and 8 bits on the way out.

use super::interval::Interval;
use crate::case::{Format, Instruction, Op, Sampler};
use std::sync::LazyLock;

const HALF_CODES: usize = 510;
const TOE_SLOPE: f64 = 1.0 / 12.92;
const RELATIVE_ERROR: f64 = 1.0 / 256.0;

/// Whether a channel is converted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    Never,
    Maybe,
    Always,
}

impl Conversion {
    /// Only the colour channels of 8-bit unsigned texels are sure to be converted. The second of
    /// two channels may count as alpha.
    pub fn of(
        (format, channels): (Format, u32),
        channel: usize,
        sampler: &Sampler,
        instruction: &Instruction,
    ) -> Self {
        let is_colour = channel < if channels == 2 { 1 } else { 3 };
        let is_eligible = format == Format::U8 || format.is_srgb();
        if !sampler.srgb && !format.is_srgb() {
            Self::Never
        } else if sampler.srgb && is_eligible && is_colour && instruction.op != Op::Gather {
            Self::Always
        } else {
            Self::Maybe
        }
    }
}

static CURVE: LazyLock<[f64; HALF_CODES + 1]> = LazyLock::new(|| {
    std::array::from_fn(|half_code| match half_code as f64 / HALF_CODES as f64 {
        encoded if encoded <= 0.04045 => encoded * TOE_SLOPE,
        encoded => ((encoded + 0.055) / 1.055).powf(2.4),
    })
});

pub fn decode(encoded: Interval) -> Interval {
    // The nudge keeps a whole code from falling on both sides of itself.
    const NUDGE: f64 = 1e-6;
    let half_codes = encoded.clamped(Interval::UNIT) * HALF_CODES as f64;
    let below = ((half_codes.lo + NUDGE) as usize).saturating_sub(1);
    let above = ((half_codes.hi + 2.0 - NUDGE) as usize).min(HALF_CODES);
    let hi = CURVE[above] * (1.0 + RELATIVE_ERROR);
    Interval::new(CURVE[below] * (1.0 - RELATIVE_ERROR), hi.min(1.0))
}

/// Widens linear values by the format's precision: one code at the brightness `largest`.
pub fn within_a_code(linear: Interval, largest: f64) -> Interval {
    if !linear.is_finite() {
        return linear;
    }
    // The curve's slope is 2.28 × linear^0.58, which this exceeds.
    let slope = TOE_SLOPE + 2.3 * largest.sqrt();
    linear
        .widened(slope / 255.0)
        .clamped(Interval::UNIT.hull(linear))
}
