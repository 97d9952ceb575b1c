//! A differential fuzzer for the CUDA texture path.

mod case;
mod model;
mod random;
