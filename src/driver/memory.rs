//! Device memory, arrays, host buffers, and copies between them.
#![allow(unsafe_code)]

use super::{Api, Called, Device, Owned, abi::*};
use std::{ffi::c_void, ptr::null_mut};

pub type DeviceMemory = Owned<CUdeviceptr>;
pub type Array = Owned<CUarray>;
pub type MipmappedArray = Owned<CUmipmappedArray>;

/// Page-locked host memory that kernels can read and write in place.
pub struct MappedMemory {
    host: Owned<*mut c_void>,
    bytes: usize,
    pub device: CUdeviceptr,
}

// It is plain memory with one owner, and every thread of a process shares the primary context.
unsafe impl Send for MappedMemory {}

impl MappedMemory {
    /// The caller leaves alone the parts that unfinished work is using.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        unsafe { std::slice::from_raw_parts_mut(self.host.raw.cast(), self.bytes) }
    }
}

impl MipmappedArray {
    /// The level belongs to the mipmapped array.
    pub fn level(&self, level: u32) -> Called<CUarray> {
        let mut array = null_mut();
        unsafe {
            self.api
                .cuMipmappedArrayGetLevel(&mut array, self.raw, level)?
        };
        Ok(array)
    }
}

/// Where a copy's packed rows come from.
#[derive(Clone, Copy)]
pub enum CopySource<'a> {
    Host(&'a [u8]),
    Device(CUdeviceptr),
}

impl Device {
    pub fn allocate(&self, bytes: usize) -> Called<DeviceMemory> {
        Owned::new(
            self.api,
            0,
            |raw| unsafe { self.api.cuMemAlloc(raw, bytes) },
            Api::cuMemFree,
        )
    }

    pub fn allocate_mapped(&self, bytes: usize) -> Called<MappedMemory> {
        let create = |raw: &mut _| unsafe {
            self.api
                .cuMemHostAlloc(raw, bytes, CU_MEMHOSTALLOC_DEVICEMAP)
        };
        let (host, mut device) = (
            Owned::new(self.api, null_mut(), create, Api::cuMemFreeHost)?,
            0,
        );
        unsafe {
            self.api
                .cuMemHostGetDevicePointer(&mut device, host.raw, 0)?
        };
        Ok(MappedMemory {
            host,
            bytes,
            device,
        })
    }

    pub fn array(&self, descriptor: &ArrayDesc) -> Called<Array> {
        let create = |raw: &mut _| unsafe { self.api.cuArray3DCreate(raw, descriptor) };
        Owned::new(self.api, null_mut(), create, Api::cuArrayDestroy)
    }

    pub fn mipmapped_array(&self, descriptor: &ArrayDesc, levels: u32) -> Called<MipmappedArray> {
        let create =
            |raw: &mut _| unsafe { self.api.cuMipmappedArrayCreate(raw, descriptor, levels) };
        Owned::new(self.api, null_mut(), create, Api::cuMipmappedArrayDestroy)
    }

    /// With a stream the copy is queued, and `from` must be mapped memory that outlives it.
    pub fn upload(&self, to: CUdeviceptr, from: &[u8], stream: Option<CUstream>) -> Called<()> {
        let (bytes, from) = (from.len(), from.as_ptr().cast());
        match stream {
            Some(stream) => unsafe { self.api.cuMemcpyHtoDAsync(to, from, bytes, stream) },
            None => unsafe { self.api.cuMemcpyHtoD(to, from, bytes) },
        }
    }

    pub fn download(&self, to: &mut [u8], from: CUdeviceptr) -> Called<()> {
        unsafe {
            self.api
                .cuMemcpyDtoH(to.as_mut_ptr().cast(), from, to.len())
        }
    }

    /// Runs a copy that [`encode::copy`](super::encode::copy) described. The stream is as for
    /// [`Self::upload`].
    pub fn copy(&self, mut copy: Copy3d, from: CopySource, stream: Option<CUstream>) -> Called<()> {
        match from {
            CopySource::Host(bytes) => {
                assert_eq!(bytes.len(), copy.row_bytes * copy.height * copy.depth);
                (copy.from.memory, copy.from.host) =
                    (MEMORY_HOST, bytes.as_ptr().expose_provenance());
            }
            CopySource::Device(address) => {
                (copy.from.memory, copy.from.device) = (MEMORY_DEVICE, address)
            }
        }
        match stream {
            Some(stream) => unsafe { self.api.cuMemcpy3DAsync(&copy, stream) },
            None => unsafe { self.api.cuMemcpy3D(&copy) },
        }
    }
}
