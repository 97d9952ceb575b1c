//! sRGB. The hardware decodes by a table, which is the standard curve rounded to 8 significant
//! bits with one exponent for every eight codes. The driver encodes border colours.

use std::sync::LazyLock;

/// Decoded values count in 65536ths.
pub const ONE: i32 = 1 << 16;

#[derive(Clone, Copy)]
pub struct Decoded {
    pub value: i32,
    /// How many low bits of `value` the table does not hold.
    pub dropped_bits: u32,
}

static TABLE: LazyLock<[Decoded; 256]> = LazyLock::new(|| {
    std::array::from_fn(|code| {
        let largest_of_eight = curve(code | 7).round() as u32;
        let dropped_bits = largest_of_eight.ilog2().saturating_sub(7).max(2);
        let steps = (curve(code) / f64::from(1 << dropped_bits)).round() as i32;
        Decoded {
            value: steps << dropped_bits,
            dropped_bits,
        }
    })
});

fn curve(code: usize) -> f64 {
    let encoded = code as f64 / 255.0;
    let linear = if encoded <= 0.04045 {
        encoded / 12.92
    } else {
        ((encoded + 0.055) / 1.055).powf(2.4)
    };
    linear * f64::from(ONE)
}

#[inline]
pub fn decode(code: u32) -> Decoded {
    TABLE[code as usize % 256]
}

/// The standard curve, but with 1 / 2.4 cut to five digits. NaN gives 0.
pub fn encode(colour: f32) -> u32 {
    let encoded = if colour < 0.003_130_8 {
        colour * 12.92
    } else {
        1.055 * f64::from(colour).powf(0.41666f32.into()) as f32 - 0.055
    };
    (encoded.clamp(0.0, 1.0) * 255.0).round_ties_even() as u32
}
