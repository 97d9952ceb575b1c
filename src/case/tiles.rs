//! The tiles and mip tails of a sparse array, and the entries that name them.

use super::check::{Checked, ensure, within};
use super::{Layout, Region, Shape};
use crate::text::{only_if, tuple};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, fmt};

pub const TILE_BYTES: usize = 64 << 10;
/// How many entries the list of one step can have.
pub const MAX_MAP_ENTRIES: usize = 4096;

/// What one entry of a list maps or unmaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Subresource {
    /// A box in one layer of one level, counted in tiles.
    Tiles {
        level: u32,
        layer: u32,
        origin: [u32; 3],
        size: [u32; 3],
    },
    /// The levels of a layer that are smaller than a tile. If even the first level is, all layers
    /// share the tail of layer 0.
    Tail { layer: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MapEntry {
    pub subresource: Subresource,
    pub unmap: bool,
}

impl Subresource {
    /// Each of its tiles alone, or the tail.
    pub fn units(self) -> Vec<Self> {
        let Self::Tiles {
            level,
            layer,
            origin,
            size,
        } = self
        else {
            return vec![self];
        };
        let columns = origin[0]..origin[0] + size[0];
        let rows = Region::new(origin, size).rows();
        let origins = rows.flat_map(|(y, z)| columns.clone().map(move |x| [x, y, z]));
        let tile = |origin| Self::Tiles {
            level,
            layer,
            origin,
            size: [1; 3],
        };
        origins.map(tile).collect()
    }

    pub fn is_tail(self) -> bool {
        matches!(self, Self::Tail { .. })
    }

    pub fn mapped(self) -> MapEntry {
        MapEntry {
            subresource: self,
            unmap: false,
        }
    }
}

impl fmt::Display for Subresource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let of_layer = |layer: u32| only_if(layer > 0, format!(" of layer {layer}"));
        match *self {
            Self::Tiles {
                level,
                layer,
                origin,
                size,
            } => {
                let tiles = match size {
                    [1, 1, 1] => "the tile".into(),
                    _ => format!("{} tiles", tuple(size)),
                };
                let (origin, layer) = (tuple(origin), of_layer(layer));
                write!(f, "{tiles} at {origin} of level {level}{layer}")
            }
            Self::Tail { layer } => write!(f, "the mip tail{}", of_layer(layer)),
        }
    }
}

/// How a sparse array divides into tiles and tails. The driver chooses the shape of a tile, and a
/// case assumes the standard shapes of Direct3D and Vulkan (MAP-4).
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    pub(super) layout: Layout,
    /// The extent of a tile, in stored elements.
    pub tile: [u32; 3],
    /// The first level of the mip tail, or the number of levels if there is no tail.
    pub first_tail_level: u32,
}

impl Tiling {
    pub fn of(layout: &Layout) -> Self {
        const FLAT: [[u32; 3]; 5] = [
            [256, 256, 1],
            [256, 128, 1],
            [128, 128, 1],
            [128, 64, 1],
            [64, 64, 1],
        ];
        const DEEP: [[u32; 3]; 5] = [
            [64, 32, 32],
            [32, 32, 32],
            [32, 32, 16],
            [32, 16, 16],
            [16, 16, 16],
        ];
        let shapes = if layout.shape == Shape::D3 {
            DEEP
        } else {
            FLAT
        };
        let mut tiling = Self {
            layout: *layout,
            tile: shapes[(layout.element_bytes().ilog2() as usize).min(4)],
            first_tail_level: 0,
        };
        let spans_a_tile = |&level: &u32| {
            let mut sizes = layout
                .level_extent(level)
                .into_iter()
                .zip(tiling.tile_texels());
            sizes.all(|(size, tile)| size >= tile)
        };
        tiling.first_tail_level = (0..layout.levels).take_while(spans_a_tile).count() as u32;
        tiling
    }

    /// The extent of a tile as the driver gives it, which counts the texels of a compressed format.
    pub fn tile_texels(&self) -> [u32; 3] {
        let block = if self.layout.format.is_compressed() {
            4
        } else {
            1
        };
        let [width, height, depth] = self.tile;
        [width * block, height * block, depth]
    }

    pub fn has_single_tail(&self) -> bool {
        self.first_tail_level == 0
    }

    pub fn tails(&self) -> u32 {
        match self.first_tail_level {
            0 => 1,
            first if first < self.layout.levels => self.layout.layers,
            _ => 0,
        }
    }

    /// How many tiles one layer of a level has on each axis.
    pub fn grid(&self, level: u32) -> [u32; 3] {
        let (extent, tile) = (self.layout.level_extent(level), self.tile_texels());
        [0, 1, 2].map(|axis| extent[axis].div_ceil(tile[axis]))
    }

    /// The whole array: each layer of each level in turn, and then the tails.
    pub fn whole(&self) -> Vec<Subresource> {
        let layers = 0..self.layout.layers;
        let levels = (0..self.first_tail_level).flat_map(|level| {
            layers.clone().map(move |layer| Subresource::Tiles {
                level,
                layer,
                origin: [0; 3],
                size: self.grid(level),
            })
        });
        let tails = (0..self.tails()).map(|layer| Subresource::Tail { layer });
        levels.chain(tails).collect()
    }

    /// The list that maps the whole array in the plainest way.
    pub fn plain_list(&self) -> Vec<MapEntry> {
        self.whole().into_iter().map(Subresource::mapped).collect()
    }

    /// The elements of a subresource, with a region for each of its levels.
    pub fn regions(&self, subresource: Subresource) -> Vec<Region> {
        match subresource {
            Subresource::Tiles {
                level,
                layer,
                origin,
                size,
            } => {
                let in_elements = |tiles: [u32; 3]| [0, 1, 2].map(|it| tiles[it] * self.tile[it]);
                let mut region = Region {
                    level,
                    origin: in_elements(origin),
                    size: in_elements(size),
                };
                region.origin[2] += layer;
                self.layout.fit_region(&mut region);
                vec![region]
            }
            Subresource::Tail { layer } => {
                let levels = self
                    .layout
                    .all_levels()
                    .skip(self.first_tail_level as usize);
                let of_layer = |mut level: Region| {
                    if self.tails() > 1 {
                        (level.origin[2], level.size[2]) = (layer, 1);
                    }
                    level
                };
                levels.map(of_layer).collect()
            }
        }
    }

    /// Each tile or tail that holds a part of a region.
    pub fn units_in(&self, region: &Region) -> Vec<Subresource> {
        let first = [0, 1, 2].map(|axis| region.origin[axis] / self.tile[axis]);
        let count = [0, 1, 2].map(|axis| {
            (region.origin[axis] + region.size[axis]).div_ceil(self.tile[axis]) - first[axis]
        });
        let (layers, origin, size) = match self.layout.shape {
            Shape::D3 => (0..1, first, count),
            _ => (
                first[2]..first[2] + count[2],
                [first[0], first[1], 0],
                [count[0], count[1], 1],
            ),
        };
        let in_layer = |layer| match region.level {
            _ if self.has_single_tail() => Subresource::Tail { layer: 0 },
            level if level >= self.first_tail_level => Subresource::Tail { layer },
            level => Subresource::Tiles {
                level,
                layer,
                origin,
                size,
            },
        };
        layers.map(in_layer).flat_map(Subresource::units).collect()
    }

    pub fn has(&self, subresource: Subresource) -> bool {
        self.validate_subresource(subresource).is_ok()
    }

    fn validate_subresource(&self, subresource: Subresource) -> Checked {
        let first_tail = self.first_tail_level;
        match subresource {
            Subresource::Tail { layer } => {
                let tails = self.tails();
                ensure!(tails > 0, "tail", "this array has no mip tail");
                within("layer", layer as usize, 0, tails as usize - 1)
            }
            Subresource::Tiles {
                level,
                layer,
                origin,
                size,
            } => {
                within("level", level as usize, 0, self.layout.levels as usize - 1)?;
                ensure!(
                    level < first_tail,
                    "level",
                    "from level {first_tail} on, the array is smaller than a tile of {}; map that with tail = true",
                    tuple(self.tile_texels())
                );
                within("layer", layer as usize, 0, self.layout.layers as usize - 1)?;
                let grid = self.grid(level);
                let fits = |axis: usize| {
                    size[axis] > 0 && origin[axis].saturating_add(size[axis]) <= grid[axis]
                };
                ensure!(
                    (0..3).all(fits),
                    "size",
                    "the box must be a non-empty part of the level's {grid:?} tiles"
                );
                Ok(())
            }
        }
    }

    /// The documents give the entries of one list no order, so no two may share a tile.
    pub(super) fn validate(&self, entries: &[MapEntry]) -> Checked {
        within("entries", entries.len(), 0, MAX_MAP_ENTRIES)?;
        let mut taken = BTreeSet::new();
        for (index, entry) in entries.iter().enumerate() {
            let checked = self.validate_subresource(entry.subresource);
            checked.map_err(|it| it.inside(&format!("entries.{index}")))?;
            let mut units = entry.subresource.units().into_iter();
            ensure!(
                units.all(|unit| taken.insert(unit)),
                format!("entries.{index}"),
                "an earlier entry of this list has the same tile or tail"
            );
        }
        Ok(())
    }
}
