//! Lowers cases to lists of driver calls, in pure functions. `run` makes those calls, and `export`
//! prints them as C.

mod allocator;
mod batch;
mod builder;
mod copy;
mod dump;
mod fetch;
mod getters;
mod graph;
mod kept;
mod launch;
mod list;
mod memory;
mod neighbours;
mod pass;
mod pool;
mod sparse;
mod surface;
mod target;
mod tiles;

pub use {
    batch::{BATCH_STAGING_BYTES, lists, sequence},
    builder::ALIGNMENT,
    kept::{Kept, STAGING_BYTES, Variable},
    list::*,
    target::{NOT_LAUNCHED, Target},
};
