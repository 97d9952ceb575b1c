//! A module that unloads itself, for work that is not a case. Its functions and references are
//! looked up for each use, so none can outlive it.
#![allow(unsafe_code)]

use super::{
    api::{Api, Called},
    device::Device,
    frame::Frame,
    owned::Owned,
};
use crate::{
    case::{Compile, Layout, Sampler},
    device::cuda::{
        abi::*,
        call::{Handle, Slot},
        function::{self as cu, Call},
        module, reference,
    },
};
use std::ptr::null_mut;

pub type Module = Owned<CUmodule>;

/// Makes calls that use two slots at most, and returns the first.
///
/// # Safety
/// As for [`Frame::make`].
unsafe fn make(api: &Api, calls: impl IntoIterator<Item = Call>) -> Called<u64> {
    let mut frame = Frame::new(2);
    for call in calls {
        // SAFETY: the caller's promise.
        unsafe { frame.make(api, &call)? };
    }
    Ok(frame.words[0])
}

impl Device {
    pub fn module(&self, ptx: &str, compile: &Compile) -> Called<Module> {
        let load = module::load(Handle::of(Slot::at(0)), ptx.to_owned(), compile);
        // SAFETY: the calls are a pair, and loading takes no handle and runs nothing.
        unsafe {
            let create = |raw: &mut _| make(self.api(), [load]).map(|made| *raw = made as CUmodule);
            Owned::new(self.api(), null_mut(), create, Api::cuModuleUnload)
        }
    }
}

impl Module {
    /// Launches in the default stream, with a value for each of the kernel's parameters.
    ///
    /// # Safety
    /// The kernel takes these parameters, and touches only memory that is its to touch until it
    /// has finished.
    pub unsafe fn launch(
        &self,
        entry: &str,
        grid: [u32; 3],
        block: [u32; 2],
        parameters: &[u64],
    ) -> Called<()> {
        let (function, parameters) = (
            Handle::of(Slot::at(0)),
            parameters.iter().map(|&it| it.into()),
        );
        let find = cu::cuModuleGetFunction(function.result(), Handle::of(self.raw() as u64), entry);
        let launch = module::launch(function, grid, block, Handle::of(0), parameters.collect());
        // SAFETY: the module is live, and the caller vouches for the kernel.
        unsafe { make(self.api, [find, launch]).map(drop) }
    }

    /// Binds a reference, and gives it the sampler's settings. A needless setter may be a stub.
    ///
    /// # Safety
    /// `memory` is a live array with this layout, or the address of such texels.
    pub unsafe fn bind(
        &self,
        name: &str,
        layout: &Layout,
        memory: u64,
        sampler: &Sampler,
    ) -> Called<()> {
        let found = Handle::of(Slot::at(0));
        let find = cu::cuModuleGetTexRef(found.result(), Handle::of(self.raw() as u64), name);
        let bind = reference::bind(found, layout, memory.into(), Handle::of(Slot::at(1)));
        let calls = [vec![find], bind, reference::set(found, None, sampler)].concat();
        let mut frame = Frame::new(2);
        for call in calls {
            // SAFETY: the module is live, and the caller vouches for the memory.
            let made = unsafe { frame.make(self.api, &call) };
            if self.api.has(call.function)
                || !reference::is_needless(call.function, layout, sampler)
            {
                made?;
            }
        }
        Ok(())
    }
}
