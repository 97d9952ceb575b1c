//! The linker and libraries. A cubin here is its PTX, after a line that holds the options.
#![allow(unsafe_code)]

use super::{
    CuResult,
    context::Context,
    module::{CUBIN, optimization},
    objects::{Function, Linker},
    pointer::{In, Out},
    ptx, require,
};
use crate::model::deviation::Deviation;
use crate::{
    case::Load,
    device::cuda::{abi::JIT_INPUT_PTX, code},
};
use std::ffi::{CString, c_char};

impl Context {
    /// # Safety
    /// There are `count` options and values.
    pub unsafe fn create_linker(
        &mut self,
        count: u32,
        options: In<u32>,
        values: In<usize>,
        state: Out<u64>,
    ) -> CuResult {
        // SAFETY: the caller's promise.
        let optimization = unsafe { optimization(count, options, values)? };
        state.write(self.linkers.add(Linker {
            optimization,
            cubin: None,
        }))
    }

    /// It takes one input. The size comes as a pointer, to keep it out of the log: an exported
    /// program spells the same PTX with other spaces.
    #[allow(clippy::too_many_arguments)]
    pub fn add_to_linker(
        &mut self,
        state: u64,
        kind: u32,
        data: In<c_char>,
        bytes: In<u8>,
        _name: In<u8>,
        count: u32,
        _options: In<u32>,
        _values: In<usize>,
    ) -> CuResult {
        let (linker, text) = (self.linkers.get_mut(state)?, data.text()?);
        require(kind == JIT_INPUT_PTX && count == 0 && linker.cubin.is_none())?;
        require(bytes.address() == text.len() + 1)?;
        ptx::parse(text).or(Err(code::INVALID_PTX))?;
        linker.cubin = CString::new(format!("{CUBIN}{}\n{text}", linker.optimization)).ok();
        Ok(())
    }

    pub fn complete_link(
        &self,
        state: u64,
        cubin: Out<*const c_char>,
        bytes: Out<usize>,
    ) -> CuResult {
        let made = self.linkers.get(state)?.cubin.as_ref();
        let made = made.ok_or(code::INVALID_VALUE)?;
        bytes.offer(made.count_bytes() + 1);
        cubin.write(made.as_ptr())
    }

    pub fn destroy_linker(&mut self, state: u64) -> CuResult {
        self.linkers.remove(state).map(drop)
    }

    /// # Safety
    /// There are `count` options and values.
    #[allow(clippy::too_many_arguments)]
    pub unsafe fn load_library(
        &mut self,
        library: Out<u64>,
        image: In<c_char>,
        options: In<u32>,
        values: In<usize>,
        count: u32,
        _own_options: In<u32>,
        _own_values: In<usize>,
        own_count: u32,
    ) -> CuResult {
        require(own_count == 0)?;
        // SAFETY: the caller's promise.
        let optimization = unsafe { optimization(count, options, values)? };
        let module = self.add_module(image.text()?, optimization, Load::Library, None)?;
        library.write(self.libraries.add(module))
    }

    pub fn unload_library(&mut self, library: u64) -> CuResult {
        let module = self.libraries.remove(library)?;
        self.unload_module(module)
    }

    pub fn module_of_library(&self, module: Out<u64>, library: u64) -> CuResult {
        module.write(*self.libraries.get(library)?)
    }

    /// A kernel has the handle of its function.
    pub fn get_kernel(&self, kernel: Out<u64>, library: u64, name: In<c_char>) -> CuResult {
        kernel.write(self.find_function(*self.libraries.get(library)?, name.text()?)?)
    }

    pub fn function_of_kernel(&self, function: Out<u64>, kernel: u64) -> CuResult {
        let found: &Function = self.functions.get(kernel)?;
        require(found.links() || !self.pose.has(Deviation::QueryNotFound))
            .or(Err(code::NOT_FOUND))?;
        function.write(kernel)
    }
}
