//! A device with the soak kernels, and textures to run them on.
#![allow(unsafe_code)]

use super::{
    kernels::{BLOCK, ENTRY, Kernel, REFERENCE},
    tally::{Drained, Tally},
};
use crate::{
    case::{Compile, Failure, Layout, Region, Sampler},
    device::driver::{Array, Called, CopySource, Device, DeviceMemory, Module, TextureObject},
};
use std::collections::{HashMap, hash_map::Entry};

/// Enough to fill any multiprocessor, so that the scheduler must use them all.
const BLOCKS_A_MULTIPROCESSOR: u32 = 8;

pub struct Rig<'a> {
    pub device: &'a Device,
    modules: HashMap<Kernel, Module>,
    tally: Tally,
    /// Fetches that were launched since the last drain.
    launched: u64,
    /// Whether each pass first shows that its kernel reports errors.
    pub proves: bool,
}

/// Memory with an object over it.
pub struct Loaded {
    /// The copies trust this to describe `storage`, so nothing outside this file may change it.
    layout: Layout,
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
            Storage::Array(device.array(&layout)?)
        } else {
            Storage::Memory(device.allocate(layout.footprint())?)
        };
        Ok(Self {
            // SAFETY: the storage has this layout, and outlives the object.
            object: unsafe { device.texture_object(&layout, storage.handle(), None, &sampler)? },
            layout,
            sampler,
            storage,
        })
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn write(&self, device: &Device, region: &Region, texels: &[u8]) -> Called<()> {
        let from = CopySource::Host(texels);
        assert!(
            self.layout.validate_region(region).is_ok(),
            "{region:?} is outside the texture"
        );
        // SAFETY: the storage has this layout, and the region lies inside it.
        unsafe { device.write(&self.layout, self.handle(), region, from) }
    }

    /// Reads a 32-bit texel without the texture path.
    pub fn read(&self, device: &Device, [x, y]: [u32; 2]) -> Called<u32> {
        let mut bytes = [0; 4];
        let [width, height, _] = self.layout.extent;
        assert!(x < width && y < height, "({x}, {y}) is outside the texture");
        // SAFETY: the storage has this layout, and the texel lies inside it.
        unsafe { device.read_texel(&self.layout, self.handle(), [x, y, 0], &mut bytes)? };
        Ok(u32::from_le_bytes(bytes))
    }

    /// The array, or the address of the first texel.
    pub fn handle(&self) -> u64 {
        self.storage.handle()
    }
}

impl<'a> Rig<'a> {
    pub fn new(device: &'a Device) -> Called<Self> {
        Ok(Self {
            device,
            modules: HashMap::new(),
            tally: Tally::new(device)?,
            launched: 0,
            proves: false,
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

    /// # Safety
    /// As for [`Module::launch`].
    pub unsafe fn launch(&mut self, kernel: Kernel, blocks: u32, parameters: &[u64]) -> Called<()> {
        // SAFETY: the caller's promise.
        unsafe {
            self.module(kernel)?
                .launch(ENTRY, [blocks, 1, 1], [BLOCK, 1], parameters)
        }
    }

    /// Launches a kernel that fetches. `rest` is its parameters from the number of trips on.
    ///
    /// # Safety
    /// As for [`Module::launch`].
    pub unsafe fn fetch(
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
            let (module, layout) = (self.module(kernel)?, &texture.layout);
            // SAFETY: the memory has this layout.
            unsafe { module.bind(REFERENCE, layout, texture.handle(), &texture.sampler)? };
        }
        let first = [texture.object.raw(), self.tally.address(), 0];
        if let Some(spoiled) = kernel
            .spoiled(rest)
            .filter(|_| self.proves && self.launched == 0)
        {
            // SAFETY: these differ from the caller's only in what the results are compared with.
            unsafe { self.launch(kernel, 1, &[&first[..], &spoiled].concat())? };
            self.launched = kernel.fetches_a_trip().into();
            let errors: u64 = self.drain()?.errors.iter().sum();
            if errors < u64::from(kernel.fetches_a_trip()) / 2 {
                return Err(unproven(
                    "a kernel that was given wrong answers did not report them".into(),
                ));
            }
        }
        self.launched += u64::from(blocks) * rest[0] * u64::from(kernel.fetches_a_trip());
        // SAFETY: every such kernel takes these first, and the caller vouches for the rest.
        unsafe { self.launch(kernel, blocks, &[&first, rest].concat()) }
    }

    /// Fails if the kernels report no error but did not make all their fetches.
    pub fn drain(&mut self) -> Called<Drained> {
        let (drained, launched) = (
            self.tally.drain(self.device)?,
            std::mem::take(&mut self.launched),
        );
        let made: u64 = drained.fetches.iter().sum();
        match made == launched || drained.errors.iter().any(|&errors| errors > 0) {
            true => Ok(drained),
            false => Err(unproven(format!(
                "kernels that were launched for {launched} fetches made {made}"
            ))),
        }
    }
}

fn unproven(why: String) -> Failure {
    Failure::Unsupported {
        reason: format!("the soak could not have seen an error: {why}"),
    }
}
