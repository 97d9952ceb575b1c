//! The caller's pointers. Only a call across the C boundary makes one, and that call's contract
//! is that it is null or points to a `T`. How many more follow cannot be checked.
#![allow(unsafe_code)]

use super::{CuResult, require};
use crate::device::cuda::code;
use std::ffi::{CStr, c_char};

/// A pointer that the caller gave for reading.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

/// A pointer that the caller gave for a result.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T: Copy> In<T> {
    pub fn read(self) -> CuResult<T> {
        // SAFETY: there is one element.
        unsafe { self.element(0) }
    }

    /// # Safety
    /// The call's other arguments say that there is such an element.
    pub unsafe fn element(self, index: usize) -> CuResult<T> {
        require(!self.0.is_null())?;
        // SAFETY: the caller's promise.
        Ok(unsafe { self.0.add(index).read_unaligned() })
    }

    pub fn address(self) -> usize {
        self.0.expose_provenance()
    }
}

impl In<c_char> {
    pub fn text(&self) -> CuResult<&str> {
        require(!self.0.is_null())?;
        // SAFETY: every `char *` in the table is a string that ends in a NUL.
        let text = unsafe { CStr::from_ptr(self.0) };
        text.to_str().map_err(|_| code::INVALID_VALUE)
    }
}

impl<T> Out<T> {
    pub fn write(&self, value: T) -> CuResult {
        require(!self.0.is_null())?;
        // SAFETY: there is one element.
        unsafe { self.0.write_unaligned(value) };
        Ok(())
    }

    /// For results that the caller may decline with a null pointer.
    pub fn offer(&self, value: T) {
        self.write(value).ok();
    }

    pub fn address(&self) -> usize {
        self.0.expose_provenance()
    }
}

/// # Safety
/// The caller of the driver gave these bytes at this address for reading.
pub unsafe fn read_host(address: usize, to: &mut [u8]) {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::with_exposed_provenance::<u8>(address).copy_to(to.as_mut_ptr(), to.len()) };
}

/// # Safety
/// The caller of the driver gave these bytes at this address for writing.
pub unsafe fn write_host(address: usize, from: &[u8]) {
    // SAFETY: the caller's promise.
    unsafe {
        std::ptr::with_exposed_provenance_mut::<u8>(address).copy_from(from.as_ptr(), from.len())
    };
}
