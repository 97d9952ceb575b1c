//! Tile pools, and the deferred arrays that are mapped side by side in one.

use super::{builder::Builder, kept::variable, list::Op};
use crate::{
    case::{Layout, MAX_POOLED, Resource, TILE_BYTES},
    device::cuda::{
        abi::*,
        call::{Handle, Value},
        fields::{CStruct, Fields},
        formula::Formula,
        function as cu,
        mapping::{self, PoolPlace},
    },
};

/// The device that a pool lies on.
#[derive(Clone, Copy)]
pub(super) struct PoolDevice {
    ordinal: Handle<CUdevice>,
    pub mask: Value,
}

impl Builder<'_> {
    pub(super) fn pool_device(&mut self) -> PoolDevice {
        let ordinal = self.handle("CUdevice", "ordinal");
        self.call(cu::cuCtxGetDevice(ordinal.result()));
        PoolDevice {
            ordinal,
            mask: self.compute("unsigned", "device_mask", Formula::Bit(ordinal.0)),
        }
    }

    /// A pool of at least so many bytes. It is released after every array.
    pub(super) fn tile_pool(&mut self, device: PoolDevice, bytes: Formula) -> Value {
        let granularity = self.target.limits.granularity as usize;
        let bytes = self.compute("size_t", "pool_bytes", bytes.rounded_up(granularity));
        let pool = self.handle("CUmemGenericAllocationHandle", "pool");
        let properties = AllocationProperties::with(mapping::tile_pool(device.ordinal.0));
        self.call(cu::cuMemCreate(
            pool.result(),
            Handle::of(bytes),
            properties,
            Value::from(0),
        ));
        self.release_last(Op::Call(cu::cuMemRelease(pool.freed())));
        pool.0
    }

    pub(super) fn map_arrays(&mut self, entries: Vec<Fields>) {
        let count = entries.len() as u32;
        self.call(cu::cuMemMapArrayAsync(
            MapInfo::list(entries),
            count,
            self.stream(),
        ));
    }

    /// Creates a deferred array and its neighbours, and maps each where the one before it ends.
    pub(super) fn deferred_arrays(&mut self, layout: &Layout) -> [Value; MAX_POOLED] {
        let (placement, device) = (layout.placement, self.pool_device());
        let (mut arrays, mut offsets) = ([Value::default(); MAX_POOLED], Vec::new());
        let mut end = Formula::from(0);
        for part in 0..placement.parts {
            let own = layout.part(part);
            let array = self.array(&own);
            let c_type = MemoryRequirements::C_TYPE;
            let slots = size_of::<MemoryRequirements>() as u32 / 8;
            let needs = Handle::of(self.declare(variable(c_type, "requirements"), slots));
            self.call(match own.resource {
                Resource::Mipmapped => cu::cuMipmappedArrayGetMemoryRequirements(
                    needs.result(),
                    Handle::of(array),
                    device.ordinal,
                ),
                _ => cu::cuArrayGetMemoryRequirements(
                    needs.result(),
                    Handle::of(array),
                    device.ordinal,
                ),
            });
            let [size, alignment] =
                mapping::requirements().map(|it| Formula::Member(needs.slot(), it));
            let start = end
                .plus(placement.gap as usize * TILE_BYTES)
                .rounded_up(alignment);
            let start = self.compute("size_t", "offset", start);
            end = Formula::from(start).plus(size);
            arrays[part as usize] = array;
            offsets.push(start);
        }
        let pool = self.tile_pool(device, end);
        let entry = |(part, offset): (u32, Value)| {
            let (own, place) = (layout.part(part), PoolPlace { pool, offset });
            mapping::entry(
                &own,
                arrays[part as usize],
                Vec::new(),
                Some(place),
                device.mask,
            )
        };
        let mut entries: Vec<_> = (0..).zip(offsets).map(entry).collect();
        // So the list is not always in the order of the pool.
        entries.rotate_left(placement.part as usize);
        self.map_arrays(entries);
        arrays
    }
}
