//! The command line: one file a command, which parses the arguments and prints the results.
//!
//! It may use every other folder, and none of them uses it.

#[macro_use]
mod output;

mod bench;
mod capture;
mod common;
mod conform;
mod devices;
mod explain;
mod export;
mod faults;
mod folder;
mod fuzz;
mod merge;
mod minimize;
mod new;
mod program;
mod progress;
mod replay;
mod report;
mod roles;
mod soak;
mod summary;
pub mod target;

pub use program::main;
