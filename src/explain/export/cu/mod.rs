//! `repro.cu`: a case as a short program for the runtime API, with its kernel in CUDA C++.

mod fetch;
mod program;
mod settings;
mod texture;

pub use program::source;
