//! Which parts of a sparse array have memory, and how a list keeps that when the array changes.

use super::{Layout, MapEntry, Region, Subresource, Tiling};
use std::collections::BTreeSet;

/// The tiles and tails of a sparse array that have memory.
#[derive(Clone, Debug)]
pub struct Mapped {
    pub tiling: Tiling,
    units: BTreeSet<Subresource>,
    /// How many units the whole array has.
    all: usize,
}

impl Mapped {
    pub fn nothing(layout: &Layout) -> Self {
        let tiling = Tiling::of(layout);
        Self {
            tiling,
            units: BTreeSet::new(),
            all: tiling.whole().iter().map(|it| it.units().len()).sum(),
        }
    }

    pub fn apply(&mut self, entries: &[MapEntry]) {
        for entry in entries {
            for unit in entry.subresource.units() {
                match entry.unmap {
                    true => self.units.remove(&unit),
                    false => self.units.insert(unit),
                };
            }
        }
    }

    pub fn has(&self, unit: &Subresource) -> bool {
        self.units.contains(unit)
    }

    pub fn is_whole(&self) -> bool {
        self.units.len() == self.all
    }

    pub fn covers(&self, region: &Region) -> bool {
        self.is_whole() || self.tiling.units_in(region).iter().all(|it| self.has(it))
    }

    /// All the elements that have memory: each level that is mapped whole, and the tiles and tails
    /// of the others one by one.
    pub fn regions(&self) -> Vec<Region> {
        let of_level = |level: Region| match self.covers(&level) {
            true => vec![level],
            false => {
                let regions = self.units.iter().flat_map(|&it| self.tiling.regions(it));
                regions.filter(|it| it.level == level.level).collect()
            }
        };
        self.tiling.layout.all_levels().flat_map(of_level).collect()
    }
}

impl Tiling {
    /// The nearest list that suits this array, to one that suited an `old` array.
    pub fn fitted(&self, entries: &[MapEntry], old: &Self) -> Vec<MapEntry> {
        let mut taken = BTreeSet::new();
        let fit = |entry: &MapEntry| {
            let subresource = self.nearest(entry.subresource)?;
            let units = subresource.units();
            let is_free = units.iter().all(|unit| !taken.contains(unit));
            is_free.then(|| taken.extend(units))?;
            Some(MapEntry {
                subresource,
                ..*entry
            })
        };
        let mut fitted: Vec<_> = entries.iter().filter_map(fit).collect();
        let mut before = Mapped::nothing(&old.layout);
        before.apply(entries);
        // A list that mapped everything goes on doing so.
        for part in self.whole().into_iter().filter(|_| before.is_whole()) {
            let (all, mut missing) = (part.units().len(), part.units());
            missing.retain(|unit| !taken.contains(unit));
            let added = if missing.len() == all {
                vec![part]
            } else {
                missing
            };
            fitted.extend(added.into_iter().map(Subresource::mapped));
        }
        fitted
    }

    fn nearest(&self, subresource: Subresource) -> Option<Subresource> {
        let nearest = match subresource {
            Subresource::Tiles {
                level,
                layer,
                origin,
                size,
            } if level < self.first_tail_level => {
                let grid = self.grid(level);
                let room = |axis: usize| grid[axis].saturating_sub(origin[axis]);
                Subresource::Tiles {
                    level,
                    layer,
                    origin,
                    size: [0, 1, 2].map(|axis| size[axis].min(room(axis))),
                }
            }
            Subresource::Tiles { layer, .. } | Subresource::Tail { layer } => {
                Subresource::Tail { layer }
            }
        };
        self.has(nearest).then_some(nearest)
    }
}
