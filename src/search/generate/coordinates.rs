//! Random operands that crowd around the places where hardware rounds.
//!
//! Each value is cut from one random number with tables rather than branches, because this is
//! where generation spends its time.

use crate::case::{END_ROWS, Float, Point};
use crate::random::Random;

/// Zeros, subnormals, the ends of exact integers and of fixed-point ranges, infinities and NaNs.
#[rustfmt::skip]
pub const SPECIAL_FLOATS: [u32; 32] = [
    0x0000_0000, 0x8000_0000, 0x0000_0001, 0x8000_0001, 0x007f_ffff, 0x807f_ffff, 0x0080_0000,
    0x8080_0000, 0x3380_0000, 0xb380_0000, 0x3f7f_ffff, 0x3f80_0000, 0xbf80_0000, 0x4700_0000,
    0x4780_0000, 0xc780_0000, 0x4aff_ffff, 0x4b80_0000, 0xcb80_0001, 0x4f00_0000, 0xcf00_0000,
    0x4f80_0000, 0x7149_f2ca, 0xf149_f2ca, 0x7f7f_ffff, 0xff7f_ffff, 0x7f80_0000, 0xff80_0000,
    0x7fc0_0000, 0xffc0_0000, 0x7f80_0001, 0x7fff_ffff,
];

const SPECIAL_INTEGERS: [i32; 8] = [
    i32::MIN,
    i32::MAX,
    -1,
    1 << 16,
    1 << 24,
    1 << 28,
    -(1 << 16),
    (1 << 16) - 1,
];

/// Which of 16 fraction bits stay: none (a texel's border), one (its centre), a weight's step, a
/// tie between two steps, or all.
const FRACTION_MASKS: [u32; 8] = [0, 0x8000, 0x8000, 0xff00, 0xff80, 0xff80, 0xffff, 0xffff];
const LONG: u32 = 256;
const ULPS: [i32; 4] = [0, 0, 1, -1];

/// How far a fetch's points stray.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    /// Inside the texture.
    Inside,
    /// Also a little outside.
    Around,
    /// Also several periods away.
    Far,
    /// Also huge, tiny and not a number.
    Wild,
}

pub struct Operands {
    pub random: Random,
    pub spread: Spread,
    /// Whether nearly all texels are to be at the ends of their axis, where a sparse texture has any.
    pub at_ends: bool,
}

/// A number in `0..bound` from the low 24 of some random bits.
fn below(bits: u64, bound: u32) -> i32 {
    (((bits & 0xff_ffff) * u64::from(bound)) >> 24) as i32
}

/// Moves a float by up to one unit in the last place. Zero moves to the nearest subnormals.
fn nudged(value: f32, bits: u64) -> f32 {
    let ulps = ULPS[bits as usize % 4];
    let moved = value.to_bits().checked_add_signed(ulps);
    f32::from_bits(moved.unwrap_or(0x8000_0001))
}

impl Operands {
    /// A texel index from the low 28 bits.
    fn texel(&self, bits: u64, extent: u32) -> i32 {
        let n = extent as i32;
        let (margin, far) = match self.spread {
            Spread::Inside => (0, 0),
            Spread::Around => (2, 0),
            Spread::Far | Spread::Wild => (2, 3 * n + 8),
        };
        let near_end = (1 + margin, 2 * margin + 1);
        // The first index and the number of indices to choose from.
        let ranges = [
            (0, n),
            (0, n),
            (0, n),
            (0, n),
            (-margin, near_end.1),
            (n - near_end.0, near_end.1),
            (-margin - far, n + 2 * (margin + far)),
            (-far, n + 2 * far),
        ];
        let choice = (bits >> 24) as usize % 8;
        let (first, count) = match choice {
            1.. if self.at_ends => {
                let rows = END_ROWS.min(extent) as i32;
                (
                    if choice < 3 { -margin / 2 } else { n - rows },
                    rows + margin / 2,
                )
            }
            // Beside a power of two, where an index gains a bit.
            0 if extent > LONG => ((1 << ((extent - 2).ilog2() - bits as u32 % 4)) - 2, 4),
            _ => ranges[choice],
        };
        first + below(bits, count as u32)
    }

    /// In a wild spread, replaces one value in 16 by a special float or random bits.
    fn or_wild(&mut self, value: f32, bits: u64) -> f32 {
        if self.spread != Spread::Wild || bits >> 60 != 0 {
            return value;
        }
        let bits = self.random.bits();
        f32::from_bits(match bits % 4 {
            0 => (bits >> 32) as u32,
            _ => SPECIAL_FLOATS[(bits >> 32) as usize % SPECIAL_FLOATS.len()],
        })
    }

    /// A position in texels from the low 47 bits.
    fn position(&self, bits: u64, extent: u32) -> f64 {
        let fraction = (bits >> 28) as u32 & FRACTION_MASKS[(bits >> 44) as usize % 8];
        f64::from(self.texel(bits, extent)) + f64::from(fraction) / 65_536.0
    }

    pub fn float(&mut self, extent: u32, normalized: bool) -> u32 {
        let bits = self.random.bits();
        let unit = if normalized { extent } else { 1 };
        let value = (self.position(bits, extent) / f64::from(unit)) as f32;
        self.or_wild(nudged(value, bits >> 47), bits).to_bits()
    }

    pub fn integer(&mut self, extent: u32) -> u32 {
        let bits = self.random.bits();
        if self.spread == Spread::Wild && bits >> 60 == 0 {
            return SPECIAL_INTEGERS[bits as usize % 8].cast_unsigned();
        }
        self.texel(bits, extent).cast_unsigned()
    }

    /// An index that lies inside its axis.
    pub fn inside(&mut self, extent: u32) -> u32 {
        let bits = self.random.bits();
        match self.at_ends {
            true => self.texel(bits, extent).clamp(0, extent as i32 - 1) as u32,
            false => below(bits, extent) as u32,
        }
    }

    pub fn layer(&mut self, layers: u32) -> u32 {
        // Far and negative layers are all alike, so keep them rare.
        if self.random.one_in(8) {
            self.integer(layers)
        } else {
            self.inside(layers)
        }
    }

    /// A direction through a face of `extent` texels, often along an edge or into a corner.
    pub fn direction(&mut self, extent: u32) -> [u32; 3] {
        let bits = self.random.bits();
        let lengths = [
            1.0,
            1.0,
            0.25,
            1024.0,
            3.0,
            0.7,
            1e-3,
            1.0 + f64::from(bits as u16) / 999.0,
        ];
        let length = lengths[(bits >> 16) as usize % 8];
        let major = if bits >> 19 & 1 == 0 { length } else { -length };
        let mut at = [major as f32; 3];
        for minor in &mut at[1..] {
            let bits = self.random.bits();
            // Positions beyond the face land on its edge, where two components tie.
            let across =
                (2.0 * self.position(bits, extent) / f64::from(extent) - 1.0).clamp(-1.0, 1.0);
            *minor = self.or_wild(nudged((across * length) as f32, bits >> 47), bits);
        }
        at[0] = self.or_wild(at[0], bits);
        let first = below(bits >> 20, 3) as usize;
        [0, 1, 2].map(|axis| at[(first + axis) % 3].to_bits())
    }

    /// A level of detail, often whole or halfway between two levels.
    pub fn lod(&mut self, levels: u32) -> Float {
        let bits = self.random.bits();
        let lod = nudged(self.position(bits, levels) as f32, bits >> 47);
        Float::new(self.or_wild(lod, bits))
    }

    /// Gradients that select about `level`. `texel` is a texel's size on each coordinate.
    pub fn gradients(&mut self, point: &mut Point, level: u32, texel: &[f32]) {
        let bits = self.random.bits();
        let mantissas = [
            1.0,
            std::f32::consts::SQRT_2,
            1.0 + f32::from(bits as u16) / 65_536.0,
            0.5 + f32::from(bits as u16) / 32_768.0,
        ];
        let major = mantissas[(bits >> 16) as usize % 4] * (1 << level) as f32;
        let ratios = [
            1.0,
            1.0,
            1.0,
            2.0,
            4.0,
            16.0,
            1.0 + f32::from((bits >> 18) as u8) / 12.0,
            1.0 + f32::from((bits >> 18) as u8) / 100.0,
        ];
        let ratio = ratios[(bits >> 26) as usize % 8];
        let mut lengths = match bits >> 29 & 15 {
            0 => [major, 0.0],
            1..8 => [major * ratio, major],
            _ => [major, major / ratio],
        };
        lengths.rotate_left((bits >> 33) as usize % 2);
        let aligned = bits >> 34 & 3 == 0;
        let first_axis = below(bits >> 36, texel.len() as u32) as usize;
        for (index, gradient) in [&mut point.dx, &mut point.dy].into_iter().enumerate() {
            let mut bits = self.random.bits();
            let along = (first_axis + index) % texel.len();
            for (axis, (component, texel)) in gradient.iter_mut().zip(texel).enumerate() {
                let slanted = f32::from(bits as i16) / 32_768.0;
                let share = if aligned {
                    f32::from(axis == along).copysign(slanted)
                } else {
                    slanted
                };
                bits = bits.rotate_right(20);
                *component = Float::new(self.or_wild(share * lengths[index] * texel, bits));
            }
        }
    }
}
