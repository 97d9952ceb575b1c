//! The calls of a step that maps and unmaps parts of a sparse array.

use super::{
    builder::Builder,
    kept::variable,
    list::{Assumption, Contents, Op},
    memory::Memory,
    pool::PoolDevice,
};
use crate::{
    case::{Case, MapEntry, Resource, Step, Subresource, TILE_BYTES, Via},
    device::cuda::{
        abi::*,
        call::{Handle, Value},
        fields::CStruct,
        formula::Formula,
        function as cu,
        mapping::{self, PoolPlace},
    },
};

/// Which tile or tail holds each place of a pool. Tails have places of their own, since only the
/// driver knows their size.
#[derive(Default)]
struct Places {
    tiles: Vec<Option<Subresource>>,
    tails: Vec<Option<Subresource>>,
}

impl Places {
    /// The place of each entry that maps: the first free run that is long enough. So later lists use
    /// again what earlier ones have left, and no two tiles ever share memory.
    fn assign(&mut self, entries: &[MapEntry]) -> Vec<Option<usize>> {
        let units: Vec<_> = entries.iter().map(|it| it.subresource.units()).collect();
        // The entries of one list have no order, so what it gives up is free only for the next.
        let given_up: Vec<Vec<_>> = [&self.tiles, &self.tails]
            .map(|places| {
                let is_named = |unit: Subresource| units.iter().any(|it| it.contains(&unit));
                let all = 0..places.len();
                all.filter(|&it| places[it].is_some_and(is_named)).collect()
            })
            .into();
        let place = |(entry, units): (&MapEntry, &Vec<Subresource>)| {
            let places = match entry.subresource.is_tail() {
                true => &mut self.tails,
                false => &mut self.tiles,
            };
            let is_free = |&first: &usize| {
                places
                    .iter()
                    .skip(first)
                    .take(units.len())
                    .all(Option::is_none)
            };
            let first = (0..).find(is_free).filter(|_| !entry.unmap)?;
            places.resize(places.len().max(first + units.len()), None);
            (places[first..].iter_mut().zip(units)).for_each(|(place, &unit)| *place = Some(unit));
            Some(first)
        };
        let assigned = entries.iter().zip(&units).map(place).collect();
        for (places, given_up) in [&mut self.tiles, &mut self.tails].into_iter().zip(given_up) {
            given_up.into_iter().for_each(|place| places[place] = None);
        }
        assigned
    }
}

/// The pool of one sparse array: a gap, the tails, and then the tiles.
pub(super) struct TilePool {
    pool: Value,
    device: PoolDevice,
    gap: usize,
    tail_bytes: Value,
    first_tile: Value,
    places: Places,
}

impl Builder<'_> {
    /// A pool with room for all that the case maps of a texture.
    pub(super) fn pool_for(&mut self, case: &Case, texture: usize, memory: &Memory) -> TilePool {
        let (layout, mut needed) = (&memory.layout, Places::default());
        for step in case.steps.iter().filter(|it| it.texture() == Some(texture)) {
            if let Step::Map { entries, .. } = step {
                needed.assign(entries);
            }
        }
        let slots = size_of::<SparseProperties>() as u32 / 8;
        let got = Handle::of(self.declare(variable(SparseProperties::C_TYPE, "tiling"), slots));
        self.call(match layout.resource {
            Resource::Mipmapped => {
                cu::cuMipmappedArrayGetSparseProperties(got.result(), Handle::of(memory.handle))
            }
            _ => cu::cuArrayGetSparseProperties(got.result(), Handle::of(memory.handle)),
        });
        self.push(Op::Assume(Box::new(Assumption {
            got: got.slot(),
            members: mapping::assumed_properties(layout),
            otherwise: "the driver divides this array into other tiles than the standard ones (MAP-4)",
        })));
        let tail = Formula::Member(got.slot(), mapping::tail_size());
        let tail_bytes = self.compute("size_t", "tail_bytes", tail);
        let gap = layout.placement.gap as usize * TILE_BYTES;
        let tails = Formula::from(tail_bytes).times(needed.tails.len());
        let first_tile = self.compute("size_t", "first_tile", tails.plus(gap));
        // Naming the tail's size makes the pool, and so every entry, depend on the assumption.
        let end = match needed.tails.is_empty() {
            true => Formula::from(first_tile).plus(tail_bytes),
            false => Formula::from(first_tile),
        };
        let (device, tiles) = (
            self.pool_device(),
            needed.tiles.len().max(usize::from(needed.tails.is_empty())),
        );
        TilePool {
            pool: self.tile_pool(device, end.plus(tiles * TILE_BYTES)),
            device,
            gap,
            tail_bytes,
            first_tile,
            places: Places::default(),
        }
    }

    /// Makes the one call of a step, and fills what it has mapped.
    pub(super) fn map_tiles(
        &mut self,
        case: &Case,
        step: &Step,
        memory: &Memory,
        pool: &mut TilePool,
    ) {
        let Step::Map { texture, entries } = step else {
            return;
        };
        let (layout, mut list) = (&memory.layout, Vec::new());
        for (entry, place) in entries.iter().zip(pool.places.assign(entries)) {
            let place = place.map(|place| PoolPlace {
                pool: pool.pool,
                offset: match entry.subresource {
                    Subresource::Tiles { .. } => pool.first_tile.plus(place * TILE_BYTES),
                    Subresource::Tail { .. } => {
                        let tails = Formula::from(pool.tail_bytes).times(place);
                        self.compute("size_t", "tail_offset", tails.plus(pool.gap))
                    }
                },
            });
            let part = mapping::subresource(layout, entry.subresource, pool.tail_bytes);
            list.push(mapping::entry(
                layout,
                memory.handle,
                part,
                place,
                pool.device.mask,
            ));
        }
        self.map_arrays(list);
        for region in step.mapped_regions(layout) {
            let texels = case.textures[*texture].texels_in(&region);
            let contents = Contents::Texels(*layout, Some(region), texels);
            let buffer = self.buffer("texels", layout.region_bytes(&region), contents);
            self.write(memory, Via::Host, Some(region), buffer);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(x: u32, width: u32, unmap: bool) -> MapEntry {
        let subresource = Subresource::Tiles {
            level: 0,
            layer: 0,
            origin: [x, 0, 0],
            size: [width, 1, 1],
        };
        MapEntry { subresource, unmap }
    }

    #[test]
    fn a_list_reuses_only_what_an_earlier_list_gave_up() {
        let mut places = Places::default();
        let first = [entry(0, 2, false), entry(2, 1, false)];
        assert_eq!(places.assign(&first), [Some(0), Some(2)]);
        let second = [entry(0, 1, true), entry(1, 1, false), entry(3, 1, false)];
        assert_eq!(places.assign(&second), [None, Some(3), Some(4)]);
        let third = [entry(4, 3, false), entry(7, 2, false)];
        assert_eq!(places.assign(&third), [Some(5), Some(0)]);
    }
}
