//! Findings, cases and inputs on disk.

mod cases;
mod findings;
mod samples;
mod seeds;

pub use {cases::*, findings::*, samples::*, seeds::*};
