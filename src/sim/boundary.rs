//! The C side of the simulator: its entry points, and the caller's pointers.
//!
//! A pointer into host memory cannot be checked beyond null, so it is trusted for the size that
//! CUDA documents, as any driver trusts it.
#![allow(unsafe_code, non_snake_case, clippy::too_many_arguments)]

use super::{Outcome, SIMULATOR, context::Context, device::Simulator, require};
use crate::driver::{abi::*, code};
use std::{
    ffi::{CStr, c_char, c_void},
    panic::{AssertUnwindSafe, catch_unwind},
};

const DEINITIALIZED: u32 = cuda_driver_sys::CUresult::CUDA_ERROR_DEINITIALIZED as u32;

/// A pointer that the caller gave for reading.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

/// A pointer that the caller gave for a result.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T: Copy> In<T> {
    pub fn read(self) -> Outcome<T> {
        self.element(0)
    }

    pub fn element(self, index: usize) -> Outcome<T> {
        require(!self.0.is_null())?;
        Ok(unsafe { self.0.add(index).read_unaligned() })
    }
}

impl In<c_char> {
    pub fn text(&self) -> Outcome<&str> {
        require(!self.0.is_null())?;
        let text = unsafe { CStr::from_ptr(self.0) };
        text.to_str().map_err(|_| code::INVALID_VALUE)
    }
}

impl<T> Out<T> {
    pub fn write(&self, value: T) -> Outcome {
        self.write_element(0, value)
    }

    pub fn write_element(&self, index: usize, value: T) -> Outcome {
        require(!self.0.is_null())?;
        unsafe { self.0.add(index).write_unaligned(value) };
        Ok(())
    }

    /// For results that the caller may decline with a null pointer.
    pub fn offer(&self, value: T) {
        self.write(value).ok();
    }
}

/// Copies from the caller's memory, whose address came across the boundary as an integer.
pub fn read_host(address: usize, to: &mut [u8]) {
    let from = std::ptr::with_exposed_provenance::<u8>(address);
    unsafe { from.copy_to(to.as_mut_ptr(), to.len()) };
}

/// Copies to the caller's memory.
pub fn write_host(address: usize, from: &[u8]) {
    let to = std::ptr::with_exposed_provenance_mut::<u8>(address);
    unsafe { to.copy_from(from.as_ptr(), from.len()) };
}

fn driver(call: impl FnOnce(&mut Simulator) -> Outcome) -> u32 {
    let run = || SIMULATOR.try_with(|simulator| call(&mut simulator.borrow_mut()));
    match catch_unwind(AssertUnwindSafe(run)) {
        Ok(Ok(outcome)) => outcome.err().unwrap_or(code::SUCCESS),
        Ok(Err(_thread_is_ending)) => DEINITIALIZED,
        Err(_panic) => code::UNKNOWN,
    }
}

fn context(call: impl FnOnce(&mut Context) -> Outcome) -> u32 {
    driver(|simulator| call(simulator.current()?))
}

macro_rules! calls {
    ($($name:ident => $scope:ident.$method:ident($($argument:ident: $type:ty),*);)+) => {
        $(unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            $scope(|state| state.$method($($argument),*))
        })+

        pub fn function(name: &str) -> Option<*const c_void> {
            match name {
                $(stringify!($name) => Some($name as *const c_void),)+
                _ => None,
            }
        }
    };
}

include!("table.rs");
