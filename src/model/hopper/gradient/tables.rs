//! The unit's four look-up tables, each built from the formula that gives its measured entries.
//! No entry is near enough to a rounding tie to depend on the platform's mathematics library.

use super::rough::Rough;
use std::array::from_fn;
use std::sync::LazyLock;

struct Tables {
    logarithm: [u8; 256],
    reciprocal: [u16; 256],
    spacing: [u8; 256],
    cosine: [[u8; 16]; 16],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let middle = |index: usize| index as f64 + 0.5;
    let power = |index: usize| (index as f64 / 256.0).exp2();
    Tables {
        logarithm: from_fn(|index| match index {
            // A power of two has an exact logarithm.
            0 => 0,
            _ => (256.0 * (1.0 + middle(index) / 256.0).log2() + 15.0 / 32.0).min(255.0) as u8,
        }),
        reciprocal: from_fn(|index| (256.0 / power(index)).round() as u16),
        spacing: from_fn(|index| ((128.0 * power(index)).round() / 2.0) as u8),
        cosine: from_fn(|along| {
            from_fn(|across| {
                (64.0 * middle(along) / middle(along).hypot(middle(across))).round() as u8
            })
        }),
    }
});

/// log2 of a magnitude, in 256ths, from its exponent and its first 8 fraction bits.
#[inline]
pub fn logarithm(value: Rough) -> i32 {
    let index = value.in_units(value.exponent() - 8) as u8;
    256 * value.exponent() + i32::from(TABLES.logarithm[usize::from(index)])
}

/// 1 / 2^(`logarithm` / 256), in 1024ths.
#[inline]
pub fn reciprocal(logarithm: u32) -> u32 {
    (4 * u32::from(TABLES.reciprocal[logarithm as usize % 256])) >> (logarithm / 256)
}

/// 2^(`fraction` / 256), in 64ths.
#[inline]
pub fn spacing(fraction: u32) -> i32 {
    TABLES.spacing[fraction as usize % 256].into()
}

/// A vector's direction as a unit vector in 64ths, from 4 bits of each component.
#[inline]
pub fn unit_vector(vector: [Rough; 2]) -> [i32; 2] {
    let exponent = vector[0].exponent().max(vector[1].exponent());
    let cells = vector.map(|component| component.in_units(exponent - 3) as usize);
    from_fn(|axis| match vector[axis].in_units(exponent - 5) {
        0 => 0,
        _ => i32::from(TABLES.cosine[cells[axis]][cells[1 - axis]]) * vector[axis].signum(),
    })
}
