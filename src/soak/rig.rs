//! A device with the soak kernels, and textures to run them on.

use super::{
    kernels::{BLOCK, ENTRY, Kernel, REFERENCE},
    tally::{Drained, Tally},
};
use crate::{
    case::{Compile, Layout, Region, Sampler},
    driver::{
        Array, Called, CopySource, DEFAULT_STREAM, Device, DeviceMemory, Module, TextureObject,
        encode,
    },
};
use std::collections::{HashMap, hash_map::Entry};

/// Enough to fill any multiprocessor, so that the scheduler must use them all.
const BLOCKS_A_MULTIPROCESSOR: u32 = 8;

pub struct Rig<'a> {
    pub device: &'a Device,
    modules: HashMap<Kernel, Module>,
    tally: Tally,
}

/// Memory with an object over it.
pub struct Loaded {
    pub layout: Layout,
    pub sampler: Sampler,
    object: TextureObject,
    storage: Storage,
}

enum Storage {
    Array(Array),
    Memory(DeviceMemory),
}

impl Storage {
    fn handle(&self) -> u64 {
        match self {
            Self::Array(array) => array.raw() as u64,
            Self::Memory(memory) => memory.raw(),
        }
    }
}

impl Loaded {
    /// The texels start undefined.
    pub fn new(device: &Device, layout: Layout, sampler: Sampler) -> Called<Self> {
        let storage = if layout.resource.is_array() {
            Storage::Array(device.array(&encode::array(&layout))?)
        } else {
            Storage::Memory(device.allocate(layout.footprint())?)
        };
        Ok(Self {
            object: device.texture_object(&layout, storage.handle(), None, &sampler)?,
            layout,
            sampler,
            storage,
        })
    }

    /// The array, or the address of the first texel.
    pub fn handle(&self) -> u64 {
        self.storage.handle()
    }

    pub fn write(&self, device: &Device, region: &Region, from: CopySource) -> Called<()> {
        device.copy(
            encode::copy(&self.layout, self.handle(), region),
            from,
            None,
        )
    }
}

impl<'a> Rig<'a> {
    pub fn new(device: &'a Device) -> Called<Self> {
        Ok(Self {
            device,
            modules: HashMap::new(),
            tally: Tally::new(device)?,
        })
    }

    /// The grid of every launch that checks.
    pub fn blocks(&self) -> u32 {
        self.device.info.multiprocessors.max(1) * BLOCKS_A_MULTIPROCESSOR
    }

    fn module(&mut self, kernel: Kernel) -> Called<&Module> {
        Ok(match self.modules.entry(kernel) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(self.device.module(&kernel.ptx(), &Compile::default())?)
            }
        })
    }

    pub fn launch(&mut self, kernel: Kernel, blocks: u32, parameters: &[u64]) -> Called<()> {
        let function = self.module(kernel)?.function(ENTRY)?;
        (self.device).launch(
            function,
            [blocks, 1, 1],
            [BLOCK, 1],
            DEFAULT_STREAM,
            parameters,
        )
    }

    /// Launches a kernel that fetches. `rest` is its parameters from the number of trips on.
    pub fn fetch(
        &mut self,
        kernel: Kernel,
        blocks: u32,
        texture: &Loaded,
        rest: &[u64],
    ) -> Called<()> {
        if let Kernel::Points(_, variant) | Kernel::Filter(variant) | Kernel::Answers(variant) =
            kernel
            && variant.by_reference
        {
            let reference = self.module(kernel)?.reference(REFERENCE)?;
            reference.bind(&texture.layout, texture.handle(), &texture.sampler)?;
        }
        let first = [texture.object.raw(), self.tally.address(), 0];
        self.launch(kernel, blocks, &[&first, rest].concat())
    }

    pub fn drain(&self) -> Called<Drained> {
        self.tally.drain(self.device)
    }
}
