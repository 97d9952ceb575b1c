//! Loading a driver library, checked calls, and handles that free themselves.

pub mod abi;
mod api;
pub mod code;
pub mod encode;
mod trace;

pub use {api::Api, trace::Trace};
