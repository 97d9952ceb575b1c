//! The planted faults by which a copy into an array damages its neighbour.

use super::{context::Context, fault::Fault};
use crate::case::Region;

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

    /// The array of the plane before this one, in the same video array.
    fn plane_before(&self, array: u64) -> Option<u64> {
        let owner = |plane: &u64| self.levels.get(*plane).ok().map(|it| it.array);
        let mut pairs = self.videos.iter().flat_map(|(_, it)| it.planes.windows(2));
        owner(&pairs.find(|pair| owner(&pair[1]) == Some(array))?[0])
    }
}
