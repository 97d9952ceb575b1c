//! Modules, launches and streams.
#![allow(unsafe_code)]

use super::{Api, Called, Device, Owned, Reference, abi::*};
use crate::case::Compile;
use std::{
    ffi::{CString, c_void},
    ptr::null_mut,
};

pub type Module = Owned<CUmodule>;
pub type Stream = Owned<CUstream>;
pub type Event = Owned<CUevent>;

/// The stream that every context has.
pub const DEFAULT_STREAM: CUstream = null_mut();

fn c_string(text: &str) -> CString {
    CString::new(text).expect("texfuzz prints no NUL into PTX or names")
}

impl Module {
    pub fn function(&self, name: &str) -> Called<CUfunction> {
        let mut function = null_mut();
        unsafe {
            self.api
                .cuModuleGetFunction(&mut function, self.raw, c_string(name).as_ptr())?
        };
        Ok(function)
    }

    pub fn global(&self, name: &str) -> Called<CUdeviceptr> {
        let (mut address, mut bytes) = (0, 0);
        unsafe {
            self.api.cuModuleGetGlobal(
                &mut address,
                &mut bytes,
                self.raw,
                c_string(name).as_ptr(),
            )?
        };
        Ok(address)
    }

    /// The reference lives as long as the module.
    pub fn reference(&self, name: &str) -> Called<Reference> {
        let mut raw = null_mut();
        unsafe {
            self.api
                .cuModuleGetTexRef(&mut raw, self.raw, c_string(name).as_ptr())?
        };
        Ok(Reference { api: self.api, raw })
    }
}

impl Device {
    pub fn module(&self, ptx: &str, compile: &Compile) -> Called<Module> {
        let (options, mut values): (Vec<u32>, Vec<usize>) =
            super::encode::jit_options(compile).into_iter().unzip();
        let (image, count) = (c_string(ptx), options.len() as u32);
        let create = |raw: &mut _| unsafe {
            self.api.cuModuleLoadDataEx(
                raw,
                image.as_ptr().cast(),
                count,
                options.as_ptr(),
                values.as_mut_ptr(),
            )
        };
        Owned::new(self.api, null_mut(), create, Api::cuModuleUnload)
    }

    /// Takes a value for each of the kernel's parameters. A 32-bit one reads the low half.
    pub fn launch(
        &self,
        function: CUfunction,
        [across, down, deep]: [u32; 3],
        [width, height]: [u32; 2],
        stream: CUstream,
        parameters: &[u64],
    ) -> Called<()> {
        let pointer = |value: &u64| std::ptr::from_ref(value).cast_mut().cast::<c_void>();
        let mut pointers: Vec<_> = parameters.iter().map(pointer).collect();
        let pointers = pointers.as_mut_ptr();
        unsafe {
            self.api.cuLaunchKernel(
                function,
                across,
                down,
                deep,
                width,
                height,
                1,
                0,
                stream,
                pointers,
                null_mut(),
            )
        }
    }

    /// A stream that does not wait for the default one by itself.
    pub fn stream(&self) -> Called<Stream> {
        let create = |raw: &mut _| unsafe { self.api.cuStreamCreate(raw, STREAM_NON_BLOCKING) };
        Owned::new(self.api, null_mut(), create, Api::cuStreamDestroy)
    }

    pub fn event(&self) -> Called<Event> {
        let create = |raw: &mut _| unsafe { self.api.cuEventCreate(raw, EVENT_DISABLE_TIMING) };
        Owned::new(self.api, null_mut(), create, Api::cuEventDestroy)
    }
}

impl Event {
    /// Makes later work in `next` wait for all that `previous` holds now.
    pub fn order(&self, previous: CUstream, next: CUstream) -> Called<()> {
        unsafe {
            self.api.cuEventRecord(self.raw, previous)?;
            self.api.cuStreamWaitEvent(next, self.raw, 0)
        }
    }
}
