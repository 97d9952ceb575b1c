//! Planted faults. Each is judged from what a driver can see, and the rest of the simulator only
//! calls the hooks.

mod arrays;
mod calls;
mod catalog;
mod compiler;
pub mod deep;
mod descriptors;
mod range;
mod rewrites;
mod surfaces;
mod values;

pub use {
    catalog::{Fault, Faults, PlantedFaults},
    compiler::{Miscompiled, leave_offset_stale, misplace_spilled_words},
    descriptors::{History, Remembered},
    values::FaultInjector,
};
