//! Point fetches from a working set whose every texel follows from its position.
#![allow(unsafe_code)]

use super::{
    Checked, Origin, Walk, WrongFetch,
    kernels::{BLOCK, Kernel, TAPS, Variant},
    rig::{Loaded, Rig},
    tally::Record,
};
use crate::{
    case::{
        Binding, Failure, Format, Layout, Pattern, Region, Resource, SCRAMBLE_INVERTED, Sampler,
        Shape, Texture, padded, scramble,
    },
    device::driver::{Called, CopySource, Device, code},
};
use std::sync::Arc;

pub const SMALLEST_BYTES: usize = 64 << 10;
/// A larger working set is several textures, each small enough to replay as a case.
const LARGEST_TILE_BYTES: usize = 256 << 20;
/// An array is filled through this much linear memory at a time.
const BAND_TEXELS: u32 = 4 << 20;
/// Rows of pitched memory are padded, so that they do not all start on the same cache sets.
const ROW_PADDING_BYTES: u32 = 512;

pub struct WorkingSet {
    pub tiles: Vec<Loaded>,
    seed: u32,
}

/// One pass over a working set.
#[derive(Clone, Copy)]
pub struct Sweep {
    pub walk: Walk,
    pub binding: Binding,
    pub checked: bool,
    /// The fewest trips a thread, over all tiles. A pass makes more if it needs them to reach every
    /// texel.
    pub trips: u32,
    /// Moves each texel to another thread, and so to another multiprocessor.
    pub start: u32,
}

impl Sweep {
    /// The shortest that checks.
    pub fn new(walk: Walk, binding: Binding, start: u32) -> Self {
        Self {
            walk,
            binding,
            checked: true,
            trips: 0,
            start,
        }
    }

    pub fn lasting(mut self, trips: u32, checked: bool) -> Self {
        (self.trips, self.checked) = (trips, checked);
        self
    }
}

/// A power of two of 32-bit texels. The formats are those of the two founding reports.
fn tile_layout(resource: Resource, bytes: usize) -> Layout {
    // Eight tiles or more come close to a size that is no power of two.
    let share = if bytes.is_power_of_two() {
        bytes
    } else {
        bytes / 8
    };
    let bits = share.clamp(SMALLEST_BYTES, LARGEST_TILE_BYTES).ilog2() - 2;
    let (width, height) = (1 << bits.div_ceil(2), 1 << (bits / 2));
    let flat = Layout::array(Shape::D2, Format::F32, 1, [width, height, 1]);
    match resource {
        Resource::Linear => Layout {
            resource,
            ..Layout::array(Shape::D1, Format::U32, 1, [1 << bits, 1, 1])
        },
        Resource::Pitch2d => Layout {
            resource,
            pitch: 4 * width + ROW_PADDING_BYTES,
            ..flat
        },
        Resource::Array | Resource::Mipmapped => flat,
    }
}

fn is_out_of_memory(failure: &Failure) -> bool {
    matches!(failure, Failure::Error { code, .. } if *code == code::OUT_OF_MEMORY)
}

impl WorkingSet {
    /// If a neighbour has taken the memory meanwhile, the set is half of what could be had.
    pub fn new(device: &Device, resource: Resource, bytes: usize) -> Called<Self> {
        let layout = tile_layout(resource, bytes);
        let mut tiles = Vec::new();
        for _ in 0..(bytes / layout.footprint()).max(1) {
            match Loaded::new(device, layout, Sampler::default()) {
                Err(failure) if is_out_of_memory(&failure) && tiles.len() > 1 => {
                    tiles.truncate(tiles.len() / 2);
                    break;
                }
                tile => tiles.push(tile?),
            }
        }
        Ok(Self { tiles, seed: 0 })
    }

    pub fn bytes(&self) -> usize {
        self.tiles.len() * self.layout().bytes()
    }

    fn layout(&self) -> &Layout {
        self.tiles[0].layout()
    }

    fn texels(&self) -> u32 {
        self.layout().extent.iter().product()
    }

    /// Tiles differ, so that a fetch from the wrong one shows. Seeds stay far enough below the
    /// inversion bit that no position carries into it.
    fn seed_of(&self, tile: usize) -> u32 {
        let step = (tile as u32).wrapping_mul(1_000_003);
        let own = self.seed.wrapping_add(step);
        (own % (1 << 30)) | self.seed & SCRAMBLE_INVERTED
    }

    /// The last four parameters of both kernels.
    fn pattern(&self, tile: usize) -> [u32; 4] {
        let (width, seed) = (self.layout().extent[0], self.seed_of(tile));
        let (is_inverted, seed) = (seed & SCRAMBLE_INVERTED != 0, seed & !SCRAMBLE_INVERTED);
        let inversion = if is_inverted { u32::MAX } else { 0 };
        [width - 1, width.ilog2(), seed, inversion]
    }

    pub fn fill(&mut self, rig: &mut Rig, seed: u32) -> Called<()> {
        self.seed = seed;
        let (layout, texels) = (*self.layout(), self.texels());
        let is_array = layout.resource.is_array();
        let count = texels.min(if is_array { BAND_TEXELS } else { u32::MAX });
        let band = is_array.then(|| rig.device.allocate(4 * count as usize));
        let (band, width) = (band.transpose()?, layout.extent[0]);
        for (number, tile) in self.tiles.iter().enumerate() {
            for first in (0..texels).step_by(count as usize) {
                let target = band.as_ref().map_or(tile.handle(), |band| band.raw());
                let sizes = [layout.row_stride() as u32, first, count];
                let words = sizes.into_iter().chain(self.pattern(number)).map(u64::from);
                let parameters: Vec<_> = [target].into_iter().chain(words).collect();
                // SAFETY: the kernel writes `count` texels, which the target holds.
                unsafe { rig.launch(Kernel::Fill, count.div_ceil(BLOCK), &parameters)? };
                if is_array {
                    let rows = Region::new([0, first / width, 0], [width, count / width, 1]);
                    let from = CopySource::Device(target);
                    // SAFETY: the tile has this layout, and the band holds these rows.
                    unsafe { rig.device.write(&layout, tile.handle(), &rows, from)? };
                }
            }
        }
        rig.device.synchronize()
    }

    pub fn sweep(&self, rig: &mut Rig, sweep: Sweep) -> Called<Checked> {
        let (layout, texels, threads) = (self.layout(), self.texels(), rig.blocks() * BLOCK);
        let trips_to_reach = |texels_a_trip: u32| texels.div_ceil(threads * texels_a_trip);
        let fewest = sweep.trips / self.tiles.len() as u32;
        let (trips, thread_stride, trip_stride) = match sweep.walk {
            Walk::Window => (trips_to_reach(1).max(fewest), 1, threads),
            Walk::Run => {
                // An odd count keeps the starts of the runs apart.
                let trips = trips_to_reach(TAPS).max(fewest) | 1;
                (trips, trips * TAPS, TAPS)
            }
            // Each read is a miss, so a quarter of the texels takes as long as the other passes.
            Walk::Random => (trips_to_reach(4 * TAPS).max(fewest), 1, threads),
        };
        let variant = Variant {
            shape: layout.shape,
            by_reference: sweep.binding == Binding::Reference,
            checked: sweep.checked,
        };
        let kernel = Kernel::Points(sweep.walk, variant);
        let (start, is_array) = (sweep.start / TAPS * TAPS, layout.resource.is_array());
        for (number, tile) in self.tiles.iter().enumerate() {
            let loadable = if is_array { 0 } else { tile.handle() };
            let walk = [
                layout.pitch,
                number as u32,
                start,
                thread_stride,
                trip_stride,
                texels - 1,
            ];
            let words = walk.into_iter().chain(self.pattern(number)).map(u64::from);
            let parameters: Vec<_> = [trips.into(), loadable].into_iter().chain(words).collect();
            // SAFETY: the kernel masks each position to the tile's texels.
            unsafe { rig.fetch(kernel, rig.blocks(), tile, &parameters)? };
        }
        let origins = (0..self.tiles.len()).map(|tile| Arc::new(self.origin(tile, sweep)));
        let origins: Vec<_> = origins.collect();
        Checked::new(rig.drain()?, |record| {
            self.miss(rig.device, &origins, record)
        })
    }

    fn origin(&self, tile: usize, sweep: Sweep) -> Origin {
        let texels = Pattern::Scrambled.texels(self.seed_of(tile));
        Origin {
            texture: Texture::new(*self.layout(), texels, Sampler::default()),
            binding: sweep.binding,
            walk: Some(sweep.walk),
            tiles: self.tiles.len() as u32,
            points: Vec::new(),
            voted: false,
        }
    }

    /// A faulty device may spoil a record as well, and one that names no texel is dropped.
    fn miss(
        &self,
        device: &Device,
        origins: &[Arc<Origin>],
        record: &Record,
    ) -> Called<Option<WrongFetch>> {
        let (layout, [x, y], tile) = (self.layout(), record.position, record.tile as usize);
        if tile >= self.tiles.len() || x >= layout.extent[0] || y >= layout.extent[1] {
            return Ok(None);
        }
        let mut loaded = record.loaded;
        if layout.resource.is_array() {
            // No load reaches into an array, but a copy bypasses the texture path too.
            loaded = self.tiles[tile].read(device, [x, y])?;
        }
        let expected = scramble(self.seed_of(tile) + x + 17 * y);
        Ok(Some(WrongFetch {
            origin: origins[tile].clone(),
            tile: record.tile,
            position: record.position,
            expected: padded(&[expected]),
            got: padded(&[expected ^ record.first[0]]),
            second_read: padded(&record.second[..1]),
            plain_load: Some(loaded),
            multiprocessor: record.multiprocessor,
            lane: record.lane,
            pass: 0,
        }))
    }
}
