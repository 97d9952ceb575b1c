//! The calls that create a texture's memory and write it.

use super::{
    builder::Builder,
    kept::{Kept, nth},
    list::{Contents, Op},
};
use crate::{
    case::{Layout, MAX_POOLED, Region, Resource, Texture, Via},
    device::{
        cuda::{
            abi::*,
            call::{Handle, Value},
            encode,
            fields::{self, CStruct},
            function as cu, module,
        },
        kernel::store::{self, Store},
    },
};

/// Memory that a texture can read.
#[derive(Clone, Copy)]
pub struct Memory {
    pub layout: Layout,
    /// The array, or the address of the first texel.
    pub handle: Value,
    pub parts: Parts,
}

/// What an allocator has made.
#[derive(Clone, Copy)]
pub enum Parts {
    One(Value),
    /// A mipmapped array.
    Levels(Value),
    /// A video array.
    Planes(Value),
    Pooled([Value; MAX_POOLED]),
}

/// What a texture's memory is first filled from.
pub fn first_contents(Texture { layout, texels, .. }: &Texture) -> Contents {
    if let Some(texels) = texels.at_ends() {
        return Contents::Ends(*layout, texels);
    }
    match layout.footprint() == layout.bytes() {
        true => Contents::Texels(*layout, None, texels.clone()),
        false => Contents::Image(*layout, texels.clone()),
    }
}

impl Builder<'_> {
    pub fn create(&mut self, layout: &Layout) -> Memory {
        if self.batched && layout.resource.is_array() && layout.element_bytes().is_power_of_two() {
            self.keep_aside(Kept::Anchor(layout.element_bytes()));
        }
        self.device_bytes += layout.allocated_bytes();
        let parts = self.obtain(layout);
        Memory {
            layout: *layout,
            handle: (self.part(parts, layout.placement.part)).plus(layout.offset as usize),
            parts,
        }
    }

    /// New memory that holds a buffer of [`first_contents`].
    pub fn create_filled(&mut self, layout: &Layout, buffer: usize) -> Memory {
        let memory = self.create(layout);
        if let Contents::Ends(..) = self.list.buffers[buffer].contents {
            self.fill_sparsely(&memory, buffer);
        } else if layout.resource.is_array() {
            self.write(&memory, Via::Host, None, buffer);
        } else {
            let start = Value {
                offset: memory.handle.offset - u64::from(layout.offset),
                ..memory.handle
            };
            self.upload(start, self.host(buffer), layout.footprint());
        }
        memory
    }

    /// The array of one level, or the address of the first texel.
    pub fn level(&mut self, memory: &Memory, level: u32) -> Value {
        if memory.layout.resource != Resource::Mipmapped {
            return memory.handle;
        }
        let array = self.handle("CUarray", "level");
        self.call(cu::cuMipmappedArrayGetLevel(
            array.result(),
            Handle::of(memory.handle),
            level,
        ));
        array.0
    }

    /// Writes a region, or every level, from a buffer of packed texels.
    pub fn write(&mut self, memory: &Memory, via: Via, region: Option<Region>, buffer: usize) {
        self.write_regions(memory, via, memory.layout.regions(region), buffer);
    }

    pub(super) fn write_regions(
        &mut self,
        memory: &Memory,
        via: Via,
        regions: impl IntoIterator<Item = Region>,
        buffer: usize,
    ) {
        let (layout, mut source, mut source_type) =
            (&memory.layout, self.host(buffer), MEMORY_HOST);
        if via != Via::Host {
            let bytes = self.list.buffers[buffer].bytes;
            (source, source_type) = (self.allocate("source", bytes), MEMORY_DEVICE);
            self.upload(source, self.host(buffer), bytes);
        }
        for region in regions {
            let (target, copy) = (
                self.level(memory, region.level),
                encode::copy(layout, &region, source_type),
            );
            match via {
                Via::Host | Via::Device => self.copy_in(&copy, source, target),
                Via::Kernel => {
                    let first = target.plus(copy.to.y * copy.to.pitch + copy.to.x_bytes);
                    self.store(layout, &region, first, source);
                }
                Via::Surface => {
                    let surface = self.surface(layout, target);
                    self.store(layout, &region, surface, source);
                }
            }
            source = source.plus(layout.region_bytes(&region));
        }
    }

    pub fn copy_in(&mut self, copy: &Copy3d, source: Value, target: Value) {
        let copy = Copy3d::with(fields::copy(copy, source, target));
        self.transfer(|stream| match stream {
            Some(stream) => cu::cuMemcpy3DAsync(copy, stream),
            None => cu::cuMemcpy3D(copy),
        });
    }

    pub fn surface(&mut self, layout: &Layout, array: Value) -> Value {
        let (surface, level) = (
            self.handle("CUsurfObject", "surface"),
            Layout {
                resource: Resource::Array,
                ..*layout
            },
        );
        self.call(cu::cuSurfObjectCreate(
            surface.result(),
            ResourceDesc::with(fields::resource(&level, array)),
        ));
        self.release(Op::Call(cu::cuSurfObjectDestroy(surface.freed())));
        surface.0
    }

    fn store(&mut self, layout: &Layout, region: &Region, target: Value, source: Value) {
        let store = Store::new(layout);
        let (function, numbers) = (
            nth(self.keep(Kept::Store(store)), Kept::FUNCTION),
            store.parameters(layout, region),
        );
        let grid = [numbers[0].div_ceil(store::BLOCK), 1, 1];
        let numbers = numbers.into_iter().map(|number| u64::from(number).into());
        let parameters = [target, source].into_iter().chain(numbers).collect();
        self.call(module::launch(
            function,
            grid,
            [store::BLOCK, 1],
            self.stream(),
            parameters,
        ));
    }
}
