//! The 10-bit floats in which the unit measures gradients. Every rule here is measured.

use std::ops::{Add, Mul, Neg, Sub};

const FRACTION_BITS: i32 = 9;
const LARGEST_EXPONENT: i32 = 150;

/// Operands from here up count as infinite.
const HUGE: f32 = (1u128 << 97) as f32;

/// `significand` × 2^(`exponent` − 9). Unless it is 0, the significand has exactly 10 bits.
/// The order is that of the values only among those that are not negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rough {
    exponent: i32,
    significand: i32,
}

impl Rough {
    /// Its exponent is far below any product's, so that it needs no cases of its own.
    pub const ZERO: Self = Self {
        exponent: -2048,
        significand: 0,
    };
    /// Its exponent is so far above any finite length's that no scaling brings it back among them.
    const INFINITY: Self = Self {
        exponent: 200,
        significand: 1 << FRACTION_BITS,
    };

    /// `value` × 2^`scale`, cut toward zero.
    #[inline]
    pub fn new(value: i32, scale: i32) -> Self {
        let Some(top) = value.unsigned_abs().checked_ilog2() else {
            return Self::ZERO;
        };
        if scale + top.cast_signed() > LARGEST_EXPONENT {
            return Self::INFINITY.with_sign(value);
        }
        let magnitude = (value.unsigned_abs() << (31 - top)) >> (31 - FRACTION_BITS);
        Self {
            exponent: scale + top.cast_signed(),
            significand: magnitude.cast_signed() * value.signum(),
        }
    }

    #[inline]
    pub fn from_float(value: f32) -> Self {
        let (significand, scale) = unpack(value);
        if value.abs() >= HUGE {
            return Self::INFINITY.with_sign(significand);
        }
        Self::new(significand, scale)
    }

    /// How far it is from one coordinate to another. A huge one is infinitely far even from itself.
    #[inline]
    pub fn between(from: f32, to: f32) -> Self {
        let difference = guarded_sum(unpack(to), unpack(-from));
        if from.abs() >= HUGE || to.abs() >= HUGE {
            return Self::INFINITY.with_sign(difference.significand);
        }
        difference
    }

    pub fn exponent(self) -> i32 {
        self.exponent
    }

    pub fn signum(self) -> i32 {
        self.significand.signum()
    }

    #[inline]
    pub fn abs(self) -> Self {
        Self {
            significand: self.significand.abs(),
            ..self
        }
    }

    /// The magnitude, with the sign of an integer.
    #[inline]
    pub fn with_sign(self, of: i32) -> Self {
        if of < 0 { -self.abs() } else { self.abs() }
    }

    /// The magnitude in units of 2^`scale`, cut toward zero. `scale` is not below the last bit.
    #[inline]
    pub fn in_units(self, scale: i32) -> u32 {
        let dropped = (scale - self.scale()).cast_unsigned();
        self.significand.unsigned_abs().unbounded_shr(dropped)
    }

    /// The magnitude times a constant, `numerator` / 2^`shift`. The significand is multiplied by
    /// the constant's own, from 1 to 2, and rounded half up before it is normalized.
    #[inline]
    pub fn scaled(self, numerator: i32, shift: i32) -> Self {
        let top = numerator.ilog2().cast_signed();
        let rounded = (self.significand.abs() * numerator + (1 << top >> 1)) >> top;
        Self::new(rounded, self.scale() + top - shift)
    }

    #[inline]
    pub fn halved(self) -> Self {
        Self::new(self.significand, self.scale() - 1)
    }

    #[inline]
    fn scale(self) -> i32 {
        self.exponent - FRACTION_BITS
    }
}

/// A float as an integer and a power of two. NaN and subnormals act as 0.
#[inline]
fn unpack(value: f32) -> (i32, i32) {
    if value.is_nan() || value.abs() < f32::MIN_POSITIVE {
        return (0, Rough::ZERO.exponent);
    }
    let bits = value.to_bits().cast_signed();
    let magnitude = bits & 0x7f_ffff | 0x80_0000;
    (magnitude * bits.signum(), (bits >> 23 & 0xff) - 150)
}

/// Adds two significands of one width. The smaller is cut to one bit below the larger's last.
#[inline]
fn guarded_sum(a: (i32, i32), b: (i32, i32)) -> Rough {
    let scale = a.1.max(b.1);
    let aligned = |(significand, own): (i32, i32)| {
        (significand.abs() << 1).unbounded_shr((scale - own).cast_unsigned()) * significand.signum()
    };
    Rough::new(aligned(a) + aligned(b), scale - 1)
}

impl Add for Rough {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        guarded_sum(
            (self.significand, self.scale()),
            (other.significand, other.scale()),
        )
    }
}

impl Neg for Rough {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self {
            significand: -self.significand,
            ..self
        }
    }
}

impl Sub for Rough {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Rough {
    type Output = Self;

    /// The multiplier lacks the six lowest columns of its partial products, and adds a constant
    /// in their place.
    #[inline]
    fn mul(self, other: Self) -> Self {
        const MISSING_COLUMNS: i32 = 6;
        const COMPENSATION: i32 = 7;
        let (a, b) = (self.significand.abs(), other.significand.abs());
        let whole_rows = a * (b >> MISSING_COLUMNS);
        let cut_rows = (0..MISSING_COLUMNS).map(|row| (a * (b & 1 << row)) >> MISSING_COLUMNS);
        let product = whole_rows + cut_rows.sum::<i32>() + COMPENSATION;
        Self::new(
            product * self.signum() * other.signum(),
            self.scale() + other.scale() + MISSING_COLUMNS,
        )
    }
}
