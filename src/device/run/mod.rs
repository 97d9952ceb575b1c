//! Makes a list's calls on a driver, and reports what came back. It judges nothing.

pub mod again;
mod execute;
mod keeper;
mod prefetch;
mod runner;
mod staging;
#[cfg(test)]
mod tests;

pub use {keeper::SHAPED_KEPT, runner::Runner, staging::Staging};
