//! Findings, cases and inputs on disk.

mod cases;
mod findings;
mod protected;
mod samples;
mod seeds;

pub use {cases::*, findings::*, protected::*, samples::*, seeds::*};
