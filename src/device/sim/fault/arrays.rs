//! Faults of arrays that share an allocation or are mapped to a pool, and of lists.

use super::{Fault, Faults};
use crate::{
    case::{Layout, MapEntry, Region},
    device::sim::context::Context,
};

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

impl Context {
    /// The array that a copy into `array` damages as well, and which texels of it become zeros.
    pub fn damage_beside(&self, array: u64) -> Option<(u64, Region)> {
        let before_in_pool = || {
            let own = self.arrays.get(array).ok()?.claims.first()?;
            let mut others = self.claims_on(own.pool).filter(|(_, it)| it.unit.is_none());
            others.find_map(|(other, it)| (it.range.end == own.range.start).then_some(other))
        };
        let damaged = (self
            .faults
            .has(Fault::OverlappingPlanes)
            .then(|| self.plane_before(array)))
        .flatten()
        .or_else(|| {
            self.faults
                .has(Fault::OverlappingPool)
                .then(before_in_pool)?
        })?;
        let layout = self.arrays.get(damaged).ok()?.layout;
        let mut last_row = layout.level(layout.levels - 1);
        for axis in [1, 2] {
            (last_row.origin[axis], last_row.size[axis]) = (last_row.size[axis] - 1, 1);
        }
        Some((damaged, last_row))
    }
}
