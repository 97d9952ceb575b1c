//! Compiling without loading. Unlike loading PTX as a module, several threads can do it at once.
#![allow(unsafe_code)]

use super::{api::Called, device::Device, frame::Frame};
use crate::{
    case::{Compile, Load},
    device::cuda::{
        call::{Handle, Slot},
        function as cu, module,
    },
};

impl Device {
    /// The cubin, for a kernel that is loaded as one. Otherwise nothing comes back, but NVIDIA's
    /// driver keeps what it compiled in its cache on disk, where a later load finds it.
    pub fn compile(&self, ptx: String, compile: &Compile) -> Called<Option<Vec<u8>>> {
        let (mut frame, [owner, made, bytes]) = (Frame::new(3), [0, 1, 2].map(Slot::at));
        let (calls, release) = match compile.load {
            Load::Ptx if !self.has("cuLibraryLoadData") => {
                return self.module(&ptx, compile).map(|_| None);
            }
            Load::Ptx => {
                let library = Handle::of(owner);
                let load = module::load_library(library, ptx, compile);
                let get = cu::cuLibraryGetModule(Handle::of(made).result(), library);
                (vec![load, get], cu::cuLibraryUnload(library.freed()))
            }
            Load::Cubin | Load::Library => {
                let (linker, size) = (Handle::of(owner), Handle::of(bytes));
                let calls = module::link(linker, Handle::of(made), size.result(), ptx, compile);
                (calls, cu::cuLinkDestroy(linker.freed()))
            }
        };
        // SAFETY: each call takes only what those before it returned. The cubin has the size that
        // the linker gave, and lives until the linker is destroyed.
        unsafe {
            let done = calls.iter().try_for_each(|it| frame.make(self.api(), it));
            let [_, start, bytes] = [0, 1, 2].map(|slot| frame.words[slot] as usize);
            let cubin = (done.is_ok() && bytes > 0).then(|| {
                std::slice::from_raw_parts(std::ptr::with_exposed_provenance(start), bytes).to_vec()
            });
            if frame.live[0] {
                frame.make(self.api(), &release)?;
            }
            done.map(|()| cubin)
        }
    }
}
