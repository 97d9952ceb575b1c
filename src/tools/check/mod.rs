//! Judging results that someone's own kernel dumped, for the Python package.
//!
//! texfuzz saw neither that kernel nor the calls around it. So a wrong result is explained as a reported
//! value is, and never counts against the driver or the GPU.

mod grade;
mod print;
mod save;

pub use grade::Check;
