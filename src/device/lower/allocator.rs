//! The calls that get a texture's memory, by each of CUDA's allocators.

use super::{builder::Builder, list::Op, memory::Parts};
use crate::{
    case::{Allocator, Layout, Resource},
    device::cuda::{
        abi::*,
        call::{Handle, Host, Value, named},
        encode,
        fields::{self, CStruct},
        formula::Formula,
        function as cu, names,
    },
};

impl Builder<'_> {
    /// The array or the address at which the allocation starts, or else the arrays beside it too.
    pub(super) fn obtain(&mut self, layout: &Layout) -> Parts {
        let (bytes, alignment) = (
            layout.footprint(),
            self.target.limits.base_alignment.max(16) as usize,
        );
        Parts::One(match layout.allocator {
            Allocator::MipLevel => return Parts::Levels(self.array(&layout.enclosing())),
            Allocator::Video if !layout.is_packed_video() => {
                return Parts::Planes(self.array(layout));
            }
            Allocator::Deferred => return Parts::Pooled(self.deferred_arrays(layout)),
            Allocator::Plain if !layout.resource.is_array() => self.allocate("memory", bytes),
            Allocator::Plain | Allocator::Video | Allocator::Tiled => self.array(layout),
            Allocator::Pitched => {
                let (own, pitch) = (
                    self.handle("CUdeviceptr", "memory"),
                    self.handle("size_t", "pitch"),
                );
                let width = layout.row_stride();
                self.call(cu::cuMemAllocPitch(
                    own.result(),
                    pitch.result(),
                    width,
                    bytes.div_ceil(width),
                    4u32,
                ));
                self.release(Op::Call(cu::cuMemFree(own.freed())));
                own.0
            }
            Allocator::StreamOrdered => {
                let own = self.handle("CUdeviceptr", "memory");
                self.call(cu::cuMemAllocAsync(
                    own.result(),
                    bytes + alignment,
                    self.stream(),
                ));
                self.release(Op::Call(cu::cuMemFreeAsync(own.freed(), Handle::of(0))));
                self.aligned(own.0, alignment)
            }
            Allocator::MappedHost => {
                let (host, device) = (
                    self.handle("void *", "host"),
                    self.handle("CUdeviceptr", "memory"),
                );
                let mapped = named(CU_MEMHOSTALLOC_DEVICEMAP, names::pinning_flags);
                self.call(cu::cuMemHostAlloc(host.result(), bytes + alignment, mapped));
                self.release(Op::Call(cu::cuMemFreeHost(host.freed())));
                self.call(cu::cuMemHostGetDevicePointer(
                    device.result(),
                    Host(host.0),
                    0u32,
                ));
                self.aligned(device.0, alignment)
            }
            Allocator::Virtual => {
                // Two mappings meet in the middle of the texels.
                let first = (bytes / 2).next_multiple_of(alignment);
                let granularity = self.target.limits.granularity.max(1) as usize;
                let sizes = [first, bytes.saturating_sub(first)]
                    .map(|it| it.max(1).next_multiple_of(granularity));
                self.map(sizes).plus(sizes[0] - first)
            }
        })
    }

    pub(super) fn array(&mut self, layout: &Layout) -> Value {
        let descriptor = ArrayDesc::with(fields::array(&encode::created_array(layout)));
        if layout.resource == Resource::Mipmapped {
            let array = self.handle("CUmipmappedArray", "mipmapped");
            self.call(cu::cuMipmappedArrayCreate(
                array.result(),
                descriptor,
                layout.levels,
            ));
            self.release(Op::Call(cu::cuMipmappedArrayDestroy(array.freed())));
            return array.0;
        }
        let array = self.handle("CUarray", "array");
        self.call(cu::cuArray3DCreate(array.result(), descriptor));
        self.release(Op::Call(cu::cuArrayDestroy(array.freed())));
        array.0
    }

    /// Only `cuMemAlloc` is documented to align memory for a texture.
    fn aligned(&mut self, address: Value, alignment: usize) -> Value {
        self.compute(
            "CUdeviceptr",
            "aligned",
            Formula::from(address).rounded_up(alignment),
        )
    }

    /// Reserves addresses, and maps a physical allocation of each size to them in turn.
    fn map(&mut self, sizes: [usize; 2]) -> Value {
        let (device, start) = (
            self.handle("CUdevice", "ordinal"),
            self.handle("CUdeviceptr", "reserved"),
        );
        let (total, none) = (sizes[0] + sizes[1], Value::from(0));
        self.call(cu::cuCtxGetDevice(device.result()));
        self.call(cu::cuMemAddressReserve(
            start.result(),
            total,
            0usize,
            none,
            none,
        ));
        self.release(Op::Call(cu::cuMemAddressFree(start.freed(), total)));
        for (offset, size) in [(0, sizes[0]), (sizes[0], sizes[1])] {
            let (physical, outer) = (
                self.handle("CUmemGenericAllocationHandle", "physical"),
                self.scope,
            );
            let properties = AllocationProperties::with(fields::allocation(device.0));
            self.call(cu::cuMemCreate(physical.result(), size, properties, none));
            self.release(Op::Call(cu::cuMemRelease(physical.freed())));
            // A mapping has no handle, so its own scope says whether there is one to undo.
            self.apart(|builder| {
                builder.push(Op::Needs(outer));
                builder.call(cu::cuMemMap(
                    start.0.plus(offset),
                    size,
                    0usize,
                    physical,
                    none,
                ));
                builder.release_if_done(Op::Call(cu::cuMemUnmap(start.0.plus(offset), size)));
            });
        }
        self.call(cu::cuMemSetAccess(
            start,
            total,
            AccessDesc::with(fields::access(device.0)),
            1usize,
        ));
        start.0
    }
}
