//! Faults of arrays that share an allocation or are mapped to a pool, and of lists.

use super::{Fault, Faults};
use crate::case::{Layout, MapEntry};

impl Faults {
    pub fn ignores(self, entry: MapEntry) -> bool {
        self.has(Fault::IgnoredUnmap) && entry.unmap
    }

    /// How many copies of a batch are made.
    pub fn batched_copies(self, count: usize) -> usize {
        count - usize::from(self.has(Fault::ShortBatch) && count > 1)
    }

    /// How many rows of a copy into an array arrive.
    pub fn copied_rows(self, layout: &Layout, rows: usize) -> usize {
        rows - usize::from(self.has(Fault::PackedLastRow) && layout.is_packed_video() && rows > 1)
    }

    /// Whether a texture over this level of a mipmapped array reads zeros.
    pub fn blanks_level(self, level: u32) -> bool {
        self.has(Fault::BlankDeepLevel) && level > 1
    }
}
