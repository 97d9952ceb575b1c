//! Loading a driver library, checked calls, and handles that free themselves.

mod api;
mod compile;
mod device;
mod frame;
mod load;
mod memory;
mod module;
mod owned;
mod resolve;
mod trace;

pub use crate::device::cuda::code;
pub use {
    api::{Api, Called},
    device::*,
    frame::Frame,
    load::*,
    memory::*,
    module::Module,
    trace::Trace,
};
