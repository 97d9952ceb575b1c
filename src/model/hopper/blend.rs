//! The filter's arithmetic: the weighted sum of one channel.

use super::encoding::{Encoding, ratio, sign_extend};
use super::srgb;

/// The bits that a float texel keeps below its format's precision, counted from the largest
/// texel of its quad.
pub const GUARD_BITS: u32 = 4;
pub const WEIGHT_BITS: u32 = 8;
/// Makes an exponent of the bits that an sRGB value drops. Only its remainder by 4 shows.
const SRGB_BIAS: u32 = 2;

/// An IEEE format of texels.
#[derive(Clone, Copy)]
pub struct Binary {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
    keeps_subnormals: bool,
}

pub const SINGLE: Binary = Binary {
    exponent_bits: 8,
    fraction_bits: 23,
    keeps_subnormals: false,
};
pub const HALF: Binary = Binary {
    exponent_bits: 5,
    fraction_bits: 10,
    keeps_subnormals: true,
};

#[derive(Clone, Copy)]
pub struct Unpacked {
    /// 1 or -1.
    pub sign: i32,
    pub exponent: u32,
    pub significand: u32,
    infinities: u8,
}

impl Binary {
    #[inline(always)]
    pub fn unpack(self, code: u32) -> Unpacked {
        let top = (1 << self.exponent_bits) - 1;
        let exponent = code >> self.fraction_bits & top;
        let fraction = code & ((1 << self.fraction_bits) - 1);
        let negative = code >> (self.exponent_bits + self.fraction_bits);
        Unpacked {
            sign: 1 - 2 * negative.cast_signed(),
            exponent: exponent.max(1),
            significand: match exponent {
                0 => fraction * u32::from(self.keeps_subnormals),
                _ => fraction | 1 << self.fraction_bits,
            },
            infinities: match (exponent == top, fraction) {
                (false, _) => 0,
                (true, 0) => PLUS_INFINITY << negative,
                (true, _) => NAN,
            },
        }
    }
}

const PLUS_INFINITY: u8 = 1;
const MINUS_INFINITY: u8 = 2;
const NAN: u8 = PLUS_INFINITY | MINUS_INFINITY;

/// How the four texels of a quad enter a sum.
#[derive(Clone, Copy, Default)]
pub struct Shares {
    pub weights: [u32; 4],
    /// The taps that are read: those with a share on both axes, even one that rounds to no
    /// weight. Such a tap still passes on a NaN or an infinity, and spoils a -0.
    pub live: [bool; 4],
    /// How many times the weights are halved: up to twice in an anisotropic filter.
    pub halvings: u32,
    /// Whether the adder takes this quad together with the one before, as it does the two slices
    /// of a 3D probe.
    pub same_batch: bool,
}

impl Shares {
    /// For a quad whose fractions on x and y are `a` and `b`.
    #[inline(always)]
    pub fn new(weights: [u32; 4], a: u32, b: u32) -> Self {
        Self {
            weights,
            live: [true, a > 0, b > 0, a > 0 && b > 0],
            halvings: 0,
            same_batch: false,
        }
    }

    #[inline(always)]
    pub fn in_1024ths(&self) -> [u32; 4] {
        self.weights.map(|weight| weight << (2 - self.halvings))
    }
}

/// A running sum of quads.
#[derive(Clone, Copy)]
pub struct Sum {
    total: i64,
    /// The quads of floats in the current batch, held apart until it ends. The newest is first.
    batch: [i64; 4],
    /// For floats, the scale of the total and the batch: a multiple of 4.
    exponent: u32,
    infinities: u8,
    only_minus_zero: bool,
}

impl Sum {
    pub const EMPTY: Self = Self {
        total: 0,
        batch: [0; 4],
        exponent: 0,
        infinities: 0,
        only_minus_zero: true,
    };

    /// The result word when one quad is the whole sum.
    #[inline(always)]
    pub fn of_quad(encoding: Encoding, codes: [u32; 4], shares: &Shares) -> u32 {
        let mut sum = Self::EMPTY;
        sum.add(encoding, codes, shares);
        sum.finish(encoding)
    }

    #[inline(always)]
    pub fn add(&mut self, encoding: Encoding, codes: [u32; 4], shares: &Shares) {
        // Integer sums are exact.
        let weights = shares.in_1024ths();
        match encoding {
            Encoding::Absent(_) => {}
            Encoding::Float => self.add_floats(SINGLE, codes, shares),
            Encoding::Half => self.add_floats(HALF, codes, shares),
            Encoding::Srgb => self.add_srgb(codes, shares),
            Encoding::Snorm8 => self.total += dot(weights, |i| sign_extend(codes[i], 8).into()),
            Encoding::Snorm16 => self.total += dot(weights, |i| sign_extend(codes[i], 16).into()),
            Encoding::Signed(bits) => {
                self.total += dot(weights, |i| sign_extend(codes[i], bits).into());
            }
            _ => self.total += dot(weights, |i| codes[i].into()),
        }
    }

    #[inline(always)]
    pub fn finish(mut self, encoding: Encoding) -> u32 {
        self.total += self.batch.iter().sum::<i64>();
        let rounded = |total: i64| ((total + 512) >> 10) as i32;
        match encoding {
            Encoding::Absent(word) => word,
            Encoding::Float => self.finish_float(SINGLE),
            Encoding::Half => super::encoding::widen_half(self.finish_float(HALF)),
            Encoding::Unorm8 => ratio(rounded(self.total * 257), 65535),
            Encoding::Unorm10 | Encoding::Unorm16 => ratio(rounded(self.total), 65535),
            Encoding::Snorm16 => ratio(rounded(self.total), 32767),
            Encoding::Snorm8 => {
                // Shifts and adds that stand in for a scale of 32767 / (127 × 256).
                let total = self.total as i32;
                ratio((2 * total + (total >> 6) + (total >> 14) + 4) >> 3, 32767)
            }
            Encoding::Srgb => {
                let total = self.total.cast_unsigned() << self.exponent >> SRGB_BIAS;
                let dropped = (64 - total.leading_zeros()).saturating_sub(HALF.fraction_bits + 1);
                let kept = round_off(total, dropped) << dropped;
                ratio(kept as i32, srgb::ONE << WEIGHT_BITS)
            }
            Encoding::Unsigned(32) | Encoding::Signed(32) => (self.total >> 10) as u32,
            Encoding::Unsigned(_) | Encoding::Signed(_) => rounded(self.total).cast_unsigned(),
        }
    }

    /// Every value is cut to the precision of the coarsest in its quad.
    fn add_srgb(&mut self, codes: [u32; 4], shares: &Shares) {
        let weights = shares.weights;
        let texels = codes.map(srgb::decode);
        let weighted = (0..4).filter(|&i| weights[i] > 0);
        let dropped = weighted.map(|i| texels[i].dropped_bits).fold(0, u32::max);
        let total = dot(weights, |i| (texels[i].value >> dropped).into());
        self.accumulate(total, dropped + SRGB_BIAS, shares);
    }

    #[inline(always)]
    fn add_floats(&mut self, format: Binary, codes: [u32; 4], shares: &Shares) {
        let weights = shares.weights;
        let unpack = |corner: usize| format.unpack(codes[corner]);
        let texels = [unpack(0), unpack(1), unpack(2), unpack(3)];
        // Rare enough to test for first: mispredicted branches cost more than the sum.
        let odd = |texel: Unpacked| (texel.significand == 0) | (texel.infinities != 0);
        if odd(texels[0]) | odd(texels[1]) | odd(texels[2]) | odd(texels[3]) {
            for (texel, _) in texels.iter().zip(shares.live).filter(|(_, live)| *live) {
                self.infinities |= texel.infinities;
                self.only_minus_zero &= texel.sign < 0 && texel.significand == 0;
            }
        } else {
            self.only_minus_zero = false;
        }
        let exponent = |i: usize| texels[i].exponent * u32::from(weights[i] > 0);
        let largest = exponent(0)
            .max(exponent(1))
            .max(exponent(2).max(exponent(3)));
        let total = dot(weights, |i| {
            let shift = (largest - exponent(i)).min(31);
            i64::from(texels[i].significand << GUARD_BITS >> shift) * i64::from(texels[i].sign)
        });
        self.accumulate(total, largest, shares);
    }

    /// The adder aligns by whole hex digits. It takes the sum so far and a batch of up to four
    /// quads at once, and floors each of them to the unit of the largest.
    #[inline(always)]
    fn accumulate(&mut self, quad: i64, exponent: u32, shares: &Shares) {
        let (quad, exponent) = (quad << (exponent % 4) >> shares.halvings, exponent / 4 * 4);
        if !shares.same_batch {
            self.total += std::mem::take(&mut self.batch).iter().sum::<i64>();
        }
        let largest = self.exponent.max(exponent);
        let rise = largest - self.exponent;
        self.total = self.total.unbounded_shr(rise);
        let [a, b, c, _] = self.batch.map(|held| held.unbounded_shr(rise));
        self.batch = [quad.unbounded_shr(largest - exponent), a, b, c];
        self.exponent = largest;
    }

    /// Rounds to the texels' own format, ties away from zero.
    #[inline(always)]
    fn finish_float(&self, format: Binary) -> u32 {
        let fraction_bits = format.fraction_bits;
        let sign_bit = 1 << (format.exponent_bits + fraction_bits);
        let infinity = sign_bit - (1 << fraction_bits);
        match self.infinities {
            PLUS_INFINITY => return infinity,
            MINUS_INFINITY => return sign_bit | infinity,
            NAN => return sign_bit - 1,
            _ if self.total == 0 => return sign_bit * u32::from(self.only_minus_zero),
            _ => {}
        }
        let sign = sign_bit * u32::from(self.total < 0);
        let magnitude = self.total.unsigned_abs();
        let unit_bit = (fraction_bits + GUARD_BITS + WEIGHT_BITS).cast_signed();
        let exponent = self.exponent.cast_signed() + magnitude.ilog2().cast_signed() - unit_bit;
        // A subnormal is flushed only after rounding, which can lift it into the normal range.
        let subnormal_shift = (1 - exponent).max(0);
        // With the leading bit moved to bit 62, every case rounds by a shift to the right.
        let normalized = magnitude << (62 - magnitude.ilog2());
        let dropped = 62 - fraction_bits + subnormal_shift.cast_unsigned();
        let significand = round_off(normalized, dropped);
        let bits =
            (i64::from(exponent + subnormal_shift - 1) << fraction_bits) + significand as i64;
        if !format.keeps_subnormals && bits < 1 << fraction_bits {
            return sign;
        }
        sign | (bits as u32).min(infinity)
    }
}

#[inline(always)]
fn dot(weights: [u32; 4], value: impl Fn(usize) -> i64) -> i64 {
    let term = |i: usize| i64::from(weights[i]) * value(i);
    term(0) + term(1) + term(2) + term(3)
}

/// Drops low bits, rounding half up.
#[inline(always)]
fn round_off(value: u64, bits: u32) -> u64 {
    ((value << 1).unbounded_shr(bits) + 1) >> 1
}
