//! The simulated driver: CUDA's C functions on the CPU, with faults that can be planted.
//!
//! It checks every handle and range, interprets the PTX that it is given, and takes texels from
//! the Hopper model. All work ends before its call returns. As a library it is one simulator for
//! all threads, as a driver is. Inside texfuzz each thread has its own, so that tests stay apart.

mod address_space;
mod array;
mod boundary;
mod context;
mod copy;
mod decode;
mod device;
mod fault;
mod graph;
mod link;
mod log;
mod machine;
mod mapping;
mod memory;
mod module;
mod objects;
mod overlap;
mod pointer;
mod pose;
mod ptx;
mod reference;
mod result;
mod routes;
mod sampling;
mod snapshot;
mod surface;
#[cfg(test)]
mod tests;
mod texture;
mod video;

#[cfg(test)]
pub use boundary::held;
pub use boundary::{faults, library_symbol, plant, symbol};
pub use fault::deep;
use result::{CuResult, new_handle, require};
