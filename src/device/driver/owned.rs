//! A handle that frees itself.
#![allow(unsafe_code)]

use super::api::{Api, Called};

pub struct Owned<T: Copy> {
    pub(super) api: &'static Api,
    raw: T,
    free: unsafe fn(&Api, T) -> Called<()>,
}

impl<T: Copy> Owned<T> {
    /// `create` fills in the handle, which starts as `empty`.
    ///
    /// # Safety
    /// If `create` succeeds, it must leave a handle that `free` can free.
    pub(super) unsafe fn new(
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
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `new` was promised that this frees the handle, and nothing else does.
        let _ = unsafe { (self.free)(self.api, self.raw) };
    }
}
