//! Looks for failing cases, and turns each cause of failure into one small finding on disk.
//!
//! A campaign generates cases and runs them. Triage reproduces a failure, has it minimized, and
//! decides whether it is a bug that is already known.
//!
//! It may use `case`, `model` and `device`.

pub mod campaign;
pub mod generate;
pub mod junit;
pub mod minimize;
pub mod sampler_error;
pub mod store;
pub mod triage;
