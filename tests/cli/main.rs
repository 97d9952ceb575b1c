//! The `texfuzz` program, run as a user would.

mod baseline;
mod campaign;
mod capture;
mod causes;
mod common;
mod conform;
mod explain;
mod export;
mod export_reports;
mod failing_calls;
mod faults;
mod folders;
mod gates;
mod guides;
mod intermittent;
mod machines;
mod merge;
mod needs;
mod replay;
mod report;
mod reported;
mod simulator;
mod soak;
mod steering;
mod survival;
mod verdicts;
