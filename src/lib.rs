//! A differential fuzzer for the CUDA texture path.
//!
//! Without the default feature `cli`, the crate holds only [`Case`] and the [`model`].
//!
//! The cases, the model and their helpers are written as a library, which the program and the bindings
//! for Python and C use from outside. So their modules are public, with or without the program. Only
//! what these pages show is the API: a hidden item may change in any release.

// Small helpers that any folder may use.
#[doc(hidden)]
pub mod random;
#[cfg(feature = "cli")]
mod status;
#[cfg(test)]
mod testing;
#[doc(hidden)]
pub mod text;

// The seven folders, in order: each uses only those above it.

#[doc(hidden)]
pub mod case;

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

#[doc(inline)]
pub use case::{Case, FileError, Misuse};

// The program, the cargo-fuzz target, the simulator's library and the Python package are built on
// these. They are not part of the API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use {
    cli::{main, target as fuzz_target},
    device::sim::library_symbol as simulated_driver_symbol,
    explain::diagnose::lacks_texels,
    tools::check,
};
