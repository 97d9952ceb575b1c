//! The cargo-fuzz target.
//!
//! The process that cargo-fuzz starts becomes a supervisor with two children. One runs libFuzzer's
//! loop, which only generates and models each case for its coverage. The other is a campaign's
//! worker, which runs and judges the same inputs a moment later. So libFuzzer never waits for the
//! device, and its coverage depends on the input alone.

mod arguments;
mod budget;
mod mutate;
mod supervise;
mod target;

pub use mutate::mutate;
pub use target::{COUNTERS, LibFuzzer, RawInput, submit_input};
