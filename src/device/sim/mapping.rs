//! Deferred and sparse arrays, and the calls that map them to tile pools.
//!
//! An array keeps its own texels, and a mapping only says that they may be touched. It refuses what
//! a case must never do: two mappings that share memory, and a pool that goes before its mappings.
#![allow(unsafe_code, clippy::missing_safety_doc)]

use super::{
    CuResult,
    context::Context,
    objects::{Array, PoolClaim},
    pointer::{In, Out},
    require,
};
use crate::{
    case::{Allocator, Layout, MapEntry, Region, Resource, Subresource, TILE_BYTES, Tiling, paste},
    device::cuda::{abi::*, code, decode, mapping},
    model::deviation::{self, Deviation, Overrun},
};
use std::{ffi::c_void, hint::black_box};

/// What new memory holds.
const JUNK: u8 = 0xcd;

fn deferred_bytes(layout: &Layout) -> usize {
    layout.bytes().next_multiple_of(TILE_BYTES)
}

/// The size of each tail, or 0 if there is none.
fn tail_bytes(layout: &Layout) -> usize {
    let regions = Tiling::of(layout).regions(Subresource::Tail { layer: 0 });
    let bytes: usize = regions.iter().map(|it| layout.region_bytes(it)).sum();
    bytes.next_multiple_of(TILE_BYTES)
}

/// An entry must name a tail whole.
fn subresource(layout: &Layout, entry: &MapInfo) -> CuResult<Subresource> {
    let named = decode::subresource(layout, entry).ok_or(code::INVALID_VALUE)?;
    require(!named.is_tail() || entry.subresource[4..6] == [tail_bytes(layout) as u32, 0])?;
    Ok(named)
}

/// Writes past a block of the C library's heap, but only where an allocator has left it that room.
fn write_past_a_block(overrun: Overrun) {
    unsafe extern "C" {
        fn malloc(bytes: usize) -> *mut c_void;
        fn malloc_usable_size(block: *mut c_void) -> usize;
        fn free(block: *mut c_void);
    }
    let reach = overrun.buffer_bytes + overrun.bytes;
    // SAFETY: a block may be written up to its usable size, which is 0 for a null pointer.
    unsafe {
        let block = black_box(malloc(overrun.buffer_bytes));
        if reach <= malloc_usable_size(block) {
            block.write_bytes(JUNK, reach);
        }
        free(black_box(block));
    }
}

impl Array {
    /// Whether a copy or a surface access may touch a region. On a GPU, any other may fault.
    pub fn has_memory(&self, region: &Region) -> bool {
        match &self.mapped {
            Some(mapped) => mapped.covers(region),
            None => self.layout.allocator != Allocator::Deferred || !self.claims.is_empty(),
        }
    }

    pub fn fill(&mut self, region: &Region, byte: u8) {
        let bytes = vec![byte; self.layout.region_bytes(region)];
        paste(&self.layout, region, &bytes, &mut self.texels);
    }
}

impl Context {
    /// The array that a `CUarray` names, unless that is a level of a mipmapped one.
    fn whole_array(&self, handle: u64) -> CuResult<u64> {
        let array = self.levels.get(handle)?.array;
        require(self.arrays.get(array)?.layout.resource == Resource::Array).map(|()| array)
    }

    fn layout_from(&self, array: u64, allocator: Allocator) -> CuResult<Layout> {
        let layout = self.arrays.get(array)?.layout;
        require(layout.allocator == allocator).map(|()| layout)
    }

    pub fn sparse_properties(&self, properties: Out<SparseProperties>, array: u64) -> CuResult {
        self.mipmapped_sparse_properties(properties, self.whole_array(array)?)
    }

    pub fn mipmapped_sparse_properties(
        &self,
        properties: Out<SparseProperties>,
        array: u64,
    ) -> CuResult {
        let layout = self.layout_from(array, Allocator::Tiled)?;
        let mut own = SparseProperties {
            tail_bytes: tail_bytes(&layout) as u64,
            ..mapping::properties(&layout)
        };
        if self.pose.has_other_limits {
            own.tile.swap(0, 1);
        }
        properties.write(own)
    }

    pub fn memory_requirements(
        &self,
        needs: Out<MemoryRequirements>,
        array: u64,
        device: i32,
    ) -> CuResult {
        self.mipmapped_memory_requirements(needs, self.whole_array(array)?, device)
    }

    pub fn mipmapped_memory_requirements(
        &self,
        needs: Out<MemoryRequirements>,
        array: u64,
        _device: i32,
    ) -> CuResult {
        needs.write(MemoryRequirements {
            size: deferred_bytes(&self.layout_from(array, Allocator::Deferred)?),
            alignment: self.deferred_alignment(),
            reserved: [0; 4],
        })
    }

    fn deferred_alignment(&self) -> usize {
        TILE_BYTES * if self.pose.has_other_limits { 4 } else { 1 }
    }

    pub unsafe fn map_arrays(&mut self, entries: In<MapInfo>, count: u32, stream: u64) -> CuResult {
        self.check_stream(stream)?;
        // SAFETY: the caller's promise.
        let entries = (0..count as usize).map(|index| unsafe { entries.element(index) });
        let entries = entries.collect::<CuResult<Vec<_>>>()?;
        let tails = (entries.iter()).map(|it| it.subresource_kind == SUBRESOURCE_TAIL);
        let dropped = deviation::first_dropped(tails)
            .filter(|_| self.pose.has(Deviation::ListEndsAtTail))
            .unwrap_or(usize::MAX);
        let mut tiles = Vec::new();
        for (index, entry) in entries.into_iter().enumerate() {
            require(entry.device_mask.is_power_of_two() && entry.reserved == [0; 3])?;
            let is_unmap = entry.operation == OPERATION_UNMAP;
            require((is_unmap && entry.pool == 0) || entry.operation == OPERATION_MAP)?;
            let array = match entry.resource_kind {
                RESOURCE_ARRAY => self.whole_array(entry.resource)?,
                _ => entry.resource,
            };
            let layout = self.arrays.get(array)?.layout;
            if layout.allocator == Allocator::Deferred {
                require((entry.offset as usize).is_multiple_of(self.deferred_alignment()))?;
                self.claim(array, &entry, &[None], deferred_bytes(&layout))?;
                continue;
            }
            let named = subresource(&self.layout_from(array, Allocator::Tiled)?, &entry)?;
            let bytes = if named.is_tail() {
                tail_bytes(&layout)
            } else {
                TILE_BYTES
            };
            self.claim(
                array,
                &entry,
                &Vec::from_iter(named.units().into_iter().map(Some)),
                bytes,
            )?;
            let change = MapEntry {
                subresource: named,
                unmap: is_unmap,
            };
            self.change_tiles(array, change, index >= dropped)?;
            tiles.push((Tiling::of(&layout), named));
        }
        if let Some(overrun) = deviation::first_overrun(tiles)
            && self.pose.has(Deviation::ListOverflowsHeap)
        {
            write_past_a_block(overrun);
        }
        Ok(())
    }

    /// Gives each of these units so many bytes of the entry's pool, in the place of what it had.
    fn claim(
        &mut self,
        array: u64,
        entry: &MapInfo,
        units: &[Option<Subresource>],
        bytes: usize,
    ) -> CuResult {
        let claims = &mut self.arrays.get_mut(array)?.claims;
        claims.retain(|claim| !units.contains(&claim.unit));
        if entry.operation == OPERATION_UNMAP {
            return Ok(());
        }
        let (pool, start) = (self.physical.get(entry.pool)?, entry.offset as usize);
        let end = start.saturating_add(units.len() * bytes);
        require(pool.is_tile_pool && start.is_multiple_of(TILE_BYTES) && end <= pool.bytes)?;
        require(
            self.claims_on(entry.pool)
                .all(|(_, it)| it.range.end <= start || end <= it.range.start),
        )?;
        let claim = |(start, &unit)| PoolClaim {
            pool: entry.pool,
            range: start..start + bytes,
            unit,
        };
        let claims = (start..).step_by(bytes).zip(units).map(claim);
        self.arrays.get_mut(array)?.claims.extend(claims);
        Ok(())
    }

    /// Each with its array.
    pub fn claims_on(&self, pool: u64) -> impl Iterator<Item = (u64, &PoolClaim)> {
        let all = (self.arrays.iter())
            .flat_map(|(handle, it)| it.claims.iter().map(move |it| (handle, it)));
        all.filter(move |(_, claim)| claim.pool == pool)
    }

    /// What a dropped entry was to map reads as zeros, whatever is written there.
    fn change_tiles(&mut self, array: u64, change: MapEntry, is_dropped: bool) -> CuResult {
        let (faults, array) = (self.faults, self.arrays.get_mut(array)?);
        if faults.ignores(change) {
            return Ok(());
        }
        let regions = Tiling::of(&array.layout).regions(change.subresource);
        array.mapped.iter_mut().for_each(|it| it.apply(&[change]));
        array.lost.retain(|lost| !regions.contains(lost));
        for region in &regions {
            array.fill(region, if change.unmap { 0 } else { JUNK });
        }
        if is_dropped {
            array.lost.extend(regions);
        }
        Ok(())
    }
}
