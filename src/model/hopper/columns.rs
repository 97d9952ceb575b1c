//! The operands of many fetches, with an array for each.

use crate::case::{Float, Point};

/// A column holds the bits of one operand for every fetch. One that has a single entry gives it to
/// all fetches, and an empty one gives them 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Columns<'a> {
    pub at: [&'a [u32]; 3],
    pub layer: &'a [u32],
    pub lod: &'a [u32],
    pub dx: [&'a [u32]; 3],
    pub dy: [&'a [u32]; 3],
}

#[inline]
fn entry(column: &[u32], index: usize) -> u32 {
    column.get(index).or(column.first()).copied().unwrap_or(0)
}

/// The entries of a column from `first` on, padded past its end.
#[inline(always)]
pub(super) fn entries<const N: usize>(column: &[u32], first: usize) -> [u32; N] {
    match column.get(first..).and_then(<[u32]>::first_chunk) {
        Some(whole) => *whole,
        None if column.len() <= 1 => [entry(column, 0); N],
        None => std::array::from_fn(|lane| entry(column, first + lane)),
    }
}

impl Columns<'_> {
    /// The operands of one fetch.
    #[inline]
    pub fn point(&self, index: usize) -> Point {
        let float = |column| Float(entry(column, index));
        Point {
            at: self.at.map(|column| entry(column, index)),
            layer: entry(self.layer, index),
            lod: float(self.lod),
            dx: self.dx.map(float),
            dy: self.dy.map(float),
        }
    }
}
