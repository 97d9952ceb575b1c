//! Loading a driver library, checked calls, and handles that free themselves.

pub mod abi;
mod api;
pub mod code;
mod device;
pub mod encode;
mod load;
mod memory;
mod module;
mod owned;
mod readback;
mod texture;
mod trace;

pub use {
    api::Api, device::*, load::*, memory::*, module::*, owned::Owned, texture::*, trace::Trace,
};

/// The result of driver calls.
pub type Called<T> = Result<T, crate::case::Failure>;
