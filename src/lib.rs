//! A differential fuzzer for the CUDA texture path.
//!
//! Without the default feature `cli`, the crate holds only [`Case`] and the [`model`].

// The model and the case format have parts that only the program uses.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

// Small helpers that any folder may use.
mod random;
#[cfg(feature = "cli")]
mod status;
#[cfg(test)]
mod testing;
mod text;

// The seven folders, in order: each uses only those above it.

mod case;

pub mod model;

#[cfg(feature = "cli")]
mod device;

#[cfg(feature = "cli")]
mod search;

#[cfg(feature = "cli")]
mod explain;

#[cfg(feature = "cli")]
mod tools;

#[cfg(feature = "cli")]
mod cli;

pub use case::{Case, FileError, Misuse};

// The program, the cargo-fuzz target and the simulator's library are built on these. They are not
// part of the API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use {
    cli::{main, target as fuzz_target},
    device::sim::library_symbol as simulated_driver_symbol,
};
