//! A texture's memory on the device, and the ways to write it.

use super::{Runner, staging::Piece};
use crate::{
    case::{Layout, Region, Resource, Via},
    driver::{Array, Called, MipmappedArray, SurfaceObject, encode},
    kernel::store::{self, Store},
};

pub enum Memory {
    /// The address of the first texel, in the heap.
    Linear(u64),
    Array(Array),
    Mipmapped(MipmappedArray),
}

impl Memory {
    pub fn handle(&self) -> u64 {
        match self {
            Self::Linear(address) => *address,
            Self::Array(array) => array.raw() as u64,
            Self::Mipmapped(array) => array.raw() as u64,
        }
    }

    fn level(&self, level: u32) -> Called<u64> {
        match self {
            Self::Mipmapped(array) => Ok(array.level(level)? as u64),
            _ => Ok(self.handle()),
        }
    }

    pub fn release(self) -> Called<()> {
        match self {
            Self::Linear(_) => Ok(()),
            Self::Array(array) => array.release(),
            Self::Mipmapped(array) => array.release(),
        }
    }
}

impl Runner {
    pub(super) fn allocate(&mut self, layout: &Layout) -> Called<Memory> {
        Ok(match layout.resource {
            Resource::Array => Memory::Array(self.device.array(&encode::array(layout))?),
            Resource::Mipmapped => Memory::Mipmapped(
                self.device
                    .mipmapped_array(&encode::array(layout), layout.levels)?,
            ),
            Resource::Linear | Resource::Pitch2d => Memory::Linear(
                self.heap.take(&self.device, layout.footprint())? + u64::from(layout.offset),
            ),
        })
    }

    /// Gives new memory its contents, with the junk around them.
    pub(super) fn fill(&mut self, memory: &Memory, layout: &Layout, image: Piece) -> Called<()> {
        match memory {
            Memory::Linear(address) => self.upload(address - u64::from(layout.offset), image),
            _ => self.write(memory, layout, Via::Host, None, image, &mut Vec::new()),
        }
    }

    /// Writes a region, or every level. New surfaces must live until the work has finished.
    pub(super) fn write(
        &mut self,
        memory: &Memory,
        layout: &Layout,
        via: Via,
        region: Option<Region>,
        mut bytes: Piece,
        surfaces: &mut Vec<SurfaceObject>,
    ) -> Called<()> {
        let mut on_device = 0;
        if via != Via::Host {
            on_device = self.heap.take(&self.device, bytes.len())?;
            self.upload(on_device, bytes.clone())?;
        }
        for region in layout.regions(region) {
            let length = layout.region_bytes(&region);
            let mut target = memory.level(region.level)?;
            let copy = encode::copy(layout, target, &region);
            match via {
                Via::Host => self.copy_from_host(copy, bytes.start..bytes.start + length)?,
                Via::Device => self.copy_from_device(copy, on_device)?,
                Via::Kernel | Via::Surface => {
                    if via == Via::Surface {
                        let surface = self.device.surface_object(target)?;
                        target = surface.raw();
                        surfaces.push(surface);
                    } else {
                        target += (copy.to.y * copy.to.pitch + copy.to.x_bytes) as u64;
                    }
                    self.store(layout, &region, target, on_device)?;
                }
            }
            bytes.start += length;
            on_device += length as u64;
        }
        Ok(())
    }

    fn store(&mut self, layout: &Layout, region: &Region, target: u64, source: u64) -> Called<()> {
        let store = Store::new(layout);
        let function = self.modules.store(&self.device, store)?;
        let numbers = store.parameters(layout, region);
        let blocks = numbers[0].div_ceil(store::BLOCK);
        let parameters: Vec<u64> = [target, source]
            .into_iter()
            .chain(numbers.into_iter().map(u64::from))
            .collect();
        self.launch(function, [blocks, 1, 1], [store::BLOCK, 1], &parameters)
    }
}
