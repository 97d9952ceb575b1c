//! The texels that `soak` checks on the GPU itself, where a word may cost only a few instructions.

pub const SCRAMBLE_FACTOR: u32 = 0x9e37_79b1;
/// A seed with this bit set inverts every word.
pub const SCRAMBLE_INVERTED: u32 = 1 << 31;

/// Bit 30 is the opposite of bit 29, so as a float the word is neither subnormal nor NaN.
pub fn scramble(rank: u32) -> u32 {
    let product = (rank & !SCRAMBLE_INVERTED).wrapping_mul(SCRAMBLE_FACTOR);
    let inversion = (rank.cast_signed() >> 31).cast_unsigned();
    let word = product ^ (product >> 15) ^ inversion;
    word & !(1 << 30) | !(word << 1) & (1 << 30)
}
