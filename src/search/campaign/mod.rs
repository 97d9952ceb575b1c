//! The search for failures: workers that run generated cases, and the supervisor that outlives them.

mod assignment;
pub mod baseline;
mod batch;
mod feed;
mod findings;
pub mod gathered;
mod generating;
mod health;
mod inputs;
mod jobs;
pub mod junit;
pub mod libfuzzer;
pub mod merge;
mod options;
mod precompile;
pub mod record;
mod stats;
mod steering;
mod supervisor;
mod worker;

pub use {
    assignment::Assignment,
    inputs::Shard,
    options::Workload,
    precompile::Compiler,
    stats::Stats,
    supervisor::{Campaign, Event},
    worker::Worker,
};
