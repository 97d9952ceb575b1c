//! A handle that frees itself.
#![allow(unsafe_code)]

use super::{Api, Called};
use std::mem::ManuallyDrop;

pub struct Owned<T: Copy> {
    pub(super) api: &'static Api,
    pub(super) raw: T,
    free: unsafe fn(&Api, T) -> Called<()>,
}

impl<T: Copy> Owned<T> {
    /// `create` fills in the handle, which starts as `empty`, and `free` is the matching call.
    pub(super) fn new(
        api: &'static Api,
        mut empty: T,
        create: impl FnOnce(&mut T) -> Called<()>,
        free: unsafe fn(&Api, T) -> Called<()>,
    ) -> Called<Self> {
        create(&mut empty)?;
        Ok(Self {
            api,
            raw: empty,
            free,
        })
    }

    pub fn raw(&self) -> T {
        self.raw
    }

    /// Frees the handle and reports a failure, which dropping it cannot.
    pub fn release(self) -> Called<()> {
        let this = ManuallyDrop::new(self);
        unsafe { (this.free)(this.api, this.raw) }
    }
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        let _ = unsafe { (self.free)(self.api, self.raw) };
    }
}
