//! Memory and textures that free themselves, for work that is not a case.
#![allow(unsafe_code)]

use super::{
    api::{Api, Called},
    device::Device,
    owned::Owned,
};
use crate::{
    case::{Layout, Region, Sampler, View},
    device::cuda::{abi::*, encode},
};
use std::{ffi::c_void, ptr, ptr::null_mut};

pub type DeviceMemory = Owned<CUdeviceptr>;
pub type Array = Owned<CUarray>;
pub type TextureObject = Owned<CUtexObject>;

/// Page-locked host memory that kernels can read and write in place.
pub struct MappedMemory {
    host: Owned<*mut c_void>,
    bytes: usize,
    /// Most processes use little of it, and zeroing the rest would take longer than their work.
    zeroed: usize,
    pub device: CUdeviceptr,
}

// SAFETY: it is plain memory with one owner, and every thread shares the primary context.
unsafe impl Send for MappedMemory {}

impl MappedMemory {
    pub fn size(&self) -> usize {
        self.bytes
    }

    pub fn first_bytes(&mut self, count: usize) -> &mut [u8] {
        assert!(count <= self.bytes);
        let (host, known) = (self.host.raw().cast::<u8>(), self.zeroed);
        self.zeroed = known.max(count);
        // SAFETY: the driver allocated this many bytes, which are zeroed here if they never were.
        // Whoever gives them to a copy or a kernel promises to leave them alone until it has finished.
        unsafe {
            host.add(known).write_bytes(0, self.zeroed - known);
            std::slice::from_raw_parts_mut(host, count)
        }
    }
}

/// Where a copy's packed rows come from.
#[derive(Clone, Copy)]
pub enum CopySource<'a> {
    Host(&'a [u8]),
    /// Mapped memory, from which the copy is queued.
    Pinned(&'a [u8]),
    Device(CUdeviceptr),
}

impl DeviceMemory {
    /// The driver refuses a range that leaves the allocation.
    pub fn upload(&self, offset: usize, from: &[u8]) -> Called<()> {
        // SAFETY: the call reads the slice, and has done so when it returns.
        unsafe {
            self.api
                .cuMemcpyHtoD(self.raw() + offset as u64, from.as_ptr().cast(), from.len())
        }
    }

    pub fn download(&self, offset: usize, to: &mut [u8]) -> Called<()> {
        // SAFETY: the call writes the slice, and has done so when it returns.
        unsafe {
            self.api
                .cuMemcpyDtoH(to.as_mut_ptr().cast(), self.raw() + offset as u64, to.len())
        }
    }
}

/// A copy into a region of `memory`, which is an array or the address of the first texel.
fn copy_into(layout: &Layout, memory: u64, region: &Region, from_memory: u32) -> Copy3d {
    let mut copy = encode::copy(layout, region, from_memory);
    match layout.resource.is_array() {
        true => copy.to.array = memory as usize,
        false => copy.to.device = memory,
    }
    copy
}

impl Device {
    pub fn allocate(&self, bytes: usize) -> Called<DeviceMemory> {
        let api = self.api();
        // SAFETY: the calls are a pair, and the first only writes the handle.
        unsafe { Owned::new(api, 0, |raw| api.cuMemAlloc(raw, bytes), Api::cuMemFree) }
    }

    pub fn allocate_mapped(&self, bytes: usize) -> Called<MappedMemory> {
        let (api, mut device) = (self.api(), 0);
        // SAFETY: the calls are a pair, and the address is asked for what the first made.
        let host = unsafe {
            let create = |raw: &mut _| api.cuMemHostAlloc(raw, bytes, CU_MEMHOSTALLOC_DEVICEMAP);
            let host = Owned::new(api, null_mut(), create, Api::cuMemFreeHost)?;
            api.cuMemHostGetDevicePointer(&mut device, host.raw(), 0)?;
            host
        };
        Ok(MappedMemory {
            host,
            bytes,
            zeroed: 0,
            device,
        })
    }

    pub fn array(&self, layout: &Layout) -> Called<Array> {
        let (api, descriptor) = (self.api(), encode::array(layout));
        // SAFETY: the calls are a pair, and the first reads a descriptor and writes the handle.
        unsafe {
            Owned::new(
                api,
                null_mut(),
                |raw| api.cuArray3DCreate(raw, &descriptor),
                Api::cuArrayDestroy,
            )
        }
    }

    /// # Safety
    /// `memory` is a live array with this layout, or the address of such texels.
    pub unsafe fn texture_object(
        &self,
        layout: &Layout,
        memory: u64,
        view: Option<View>,
        sampler: &Sampler,
    ) -> Called<TextureObject> {
        let resource = ResourceDesc {
            handle: memory,
            ..encode::resource(layout)
        };
        let (api, texture) = (self.api(), encode::texture(sampler));
        let view = view.map(|view| encode::view(layout, &view));
        let view = view.as_ref().map_or(ptr::null(), ptr::from_ref);
        // SAFETY: the calls are a pair, and the caller vouches for the memory.
        unsafe {
            Owned::new(
                api,
                0,
                |raw| api.cuTexObjectCreate(raw, &resource, &texture, view),
                Api::cuTexObjectDestroy,
            )
        }
    }

    /// # Safety
    /// As for [`Self::texture_object`]. A source on the device holds the region's bytes, and a
    /// pinned one is left alone until the copy has finished.
    pub unsafe fn write(
        &self,
        layout: &Layout,
        memory: u64,
        region: &Region,
        from: CopySource,
    ) -> Called<()> {
        let mut copy = copy_into(layout, memory, region, MEMORY_HOST);
        match from {
            CopySource::Host(bytes) | CopySource::Pinned(bytes) => {
                assert_eq!(bytes.len(), layout.region_bytes(region));
                copy.from.host = bytes.as_ptr().expose_provenance();
            }
            CopySource::Device(address) => {
                (copy.from.memory, copy.from.device) = (MEMORY_DEVICE, address)
            }
        }
        // SAFETY: the caller vouches for both sides, and a slice has the region's length.
        unsafe {
            match from {
                CopySource::Pinned(_) => self.api().cuMemcpy3DAsync(&copy, null_mut()),
                CopySource::Host(_) | CopySource::Device(_) => self.api().cuMemcpy3D(&copy),
            }
        }
    }

    /// Reads a texel without the texture path.
    ///
    /// # Safety
    /// As for [`Self::texture_object`].
    pub unsafe fn read_texel(
        &self,
        layout: &Layout,
        memory: u64,
        at: [u32; 3],
        to: &mut [u8],
    ) -> Called<()> {
        assert_eq!(to.len(), layout.element_bytes());
        let texel = Region {
            level: 0,
            origin: at,
            size: [1; 3],
        };
        let mut copy = copy_into(layout, memory, &texel, MEMORY_HOST);
        std::mem::swap(&mut copy.from, &mut copy.to);
        copy.to.host = to.as_mut_ptr().expose_provenance();
        // SAFETY: the caller vouches for the memory, and the slice holds one texel.
        unsafe { self.api().cuMemcpy3D(&copy) }
    }
}
