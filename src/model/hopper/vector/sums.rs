//! The filter's arithmetic on one channel of a block of fetches.

use crate::model::hopper::{
    blend::{Binary, GUARD_BITS, HALF, SINGLE, Shares, Sum, WEIGHT_BITS},
    encoding::Encoding,
};

/// The fetches in a block. Their cache misses overlap, and all their stages fit the first cache.
pub const LANES: usize = 64;
/// A word for each fetch of a block.
pub type Lanes = [u32; LANES];

/// The taps of a block, by slice and then by corner.
pub struct Quads<const SLICES: usize> {
    pub codes: [[Lanes; 4]; SLICES],
    pub weights: [[Lanes; 4]; SLICES],
}

/// Turns codes into the results of point fetches.
#[inline(always)]
pub fn unfiltered(encoding: Encoding, codes: &mut Lanes) {
    #[inline(always)]
    fn each(encoding: Encoding, codes: &mut Lanes) {
        for code in codes {
            *code = encoding.unfiltered(*code);
        }
    }
    // Naming an encoding leaves no branch in its loop.
    match encoding {
        Encoding::Float => each(Encoding::Float, codes),
        Encoding::Unorm8 => each(Encoding::Unorm8, codes),
        Encoding::Unorm16 => each(Encoding::Unorm16, codes),
        other => each(other, codes),
    }
}

#[inline(always)]
fn corners(quad: &[Lanes; 4], lane: usize) -> [u32; 4] {
    [quad[0][lane], quad[1][lane], quad[2][lane], quad[3][lane]]
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(u64::from((1023 + exponent).cast_unsigned()) << 52)
}

impl<const SLICES: usize> Quads<SLICES> {
    /// The result words. It marks those that it cannot work out.
    #[inline(always)]
    pub fn sum(&self, encoding: Encoding, marks: &mut Lanes) -> Lanes {
        // Naming an encoding leaves no branch in its loop.
        match encoding {
            Encoding::Absent(word) => [word; LANES],
            Encoding::Float => self.floats(SINGLE, marks),
            Encoding::Half => self.floats(HALF, marks),
            Encoding::Unorm8 => self.integers(Encoding::Unorm8),
            Encoding::Unorm16 => self.integers(Encoding::Unorm16),
            Encoding::Snorm8 => self.integers(Encoding::Snorm8),
            Encoding::Snorm16 => self.integers(Encoding::Snorm16),
            other => self.integers(other),
        }
    }

    #[inline(always)]
    fn integers(&self, encoding: Encoding) -> Lanes {
        let mut words = [0; LANES];
        for (lane, word) in words.iter_mut().enumerate() {
            let mut sum = Sum::EMPTY;
            for slice in 0..SLICES {
                let shares = Shares {
                    weights: corners(&self.weights[slice], lane),
                    same_batch: slice > 0,
                    ..Shares::default()
                };
                sum.add(encoding, corners(&self.codes[slice], lane), &shares);
            }
            *word = sum.finish(encoding);
        }
        words
    }

    /// The float sum of [`Sum`] in doubles, which hold its integers of up to 40 bits exactly. It leaves
    /// out infinities, NaNs, subnormal results and zeros that may be negative.
    #[inline(always)]
    fn floats(&self, format: Binary, marks: &mut Lanes) -> Lanes {
        let mut quads = [FloatQuads::ZERO; SLICES];
        for (slice, quads) in quads.iter_mut().enumerate() {
            quads.add(format, &self.codes[slice], &self.weights[slice], marks);
        }
        let bias = (1 << (format.exponent_bits - 1)) - 1;
        let point = bias + (format.fraction_bits + GUARD_BITS + WEIGHT_BITS).cast_signed();
        let dropped = 52 - format.fraction_bits;
        let mut words = [0; LANES];
        for lane in 0..LANES {
            let (mut total, mut exponent) = (quads[0].totals[lane], quads[0].exponents[lane]);
            let mut minus_zero = quads[0].minus_zero[lane];
            if let [_, far] = &quads[..] {
                // The adder floors both quads to a unit that is a whole number of hex digits.
                let unit = exponent.max(far.exponents[lane]) & !3;
                total = (total * power_of_two(exponent - unit)).floor()
                    + (far.totals[lane] * power_of_two(far.exponents[lane] - unit)).floor();
                exponent = unit;
                minus_zero |= far.minus_zero[lane];
            }
            let value = total * power_of_two(exponent - point);
            // Adding half of the last bit that is kept rounds ties away from zero.
            let rounded = (value.to_bits() + (1 << (dropped - 1))) >> dropped << dropped;
            words[lane] = (f64::from_bits(rounded) as f32).to_bits();
            let is_tiny = value.abs() < power_of_two(1 - bias);
            marks[lane] |= u32::from(is_tiny & ((value != 0.0) | (minus_zero != 0)));
        }
        words
    }
}

/// One quad of floats for each fetch of a block, summed.
#[derive(Clone, Copy)]
struct FloatQuads {
    totals: [f64; LANES],
    /// The exponent of the largest texel that has a weight, which is the scale of the total.
    exponents: [i32; LANES],
    /// Whether the first texel counts as -0. It is always read, so otherwise no sum is -0.
    minus_zero: Lanes,
}

impl FloatQuads {
    const ZERO: Self = Self {
        totals: [0.0; LANES],
        exponents: [0; LANES],
        minus_zero: [0; LANES],
    };

    #[inline(always)]
    fn add(&mut self, format: Binary, codes: &[Lanes; 4], weights: &[Lanes; 4], marks: &mut Lanes) {
        for (codes, weights) in codes.iter().zip(weights) {
            for lane in 0..LANES {
                let texel = format.unpack(codes[lane]);
                let exponent = if weights[lane] > 0 { texel.exponent } else { 0 };
                self.exponents[lane] = self.exponents[lane].max(exponent.cast_signed());
                marks[lane] |= u32::from(texel.exponent == (1 << format.exponent_bits) - 1);
            }
        }
        for (codes, weights) in codes.iter().zip(weights) {
            for lane in 0..LANES {
                let texel = format.unpack(codes[lane]);
                // A texel above the largest has no weight, so its shift does not matter.
                let shift = self.exponents[lane]
                    .cast_unsigned()
                    .wrapping_sub(texel.exponent);
                let aligned = (texel.significand << GUARD_BITS >> shift.min(31)).cast_signed();
                let signed = if texel.sign < 0 { -aligned } else { aligned };
                self.totals[lane] += f64::from(signed) * f64::from(weights[lane].cast_signed());
            }
        }
        for (minus_zero, &code) in self.minus_zero.iter_mut().zip(&codes[0]) {
            let texel = format.unpack(code);
            *minus_zero = u32::from((texel.sign < 0) & (texel.significand == 0));
        }
    }
}
