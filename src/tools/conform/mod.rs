//! Runs the built-in suite on a driver, and groups its failures by cause.

mod arrays;
mod baseline;
mod causes;
mod copies;
mod junit;
mod large;
mod pairs;
mod recipe;
mod results;
mod suite;
mod surfaces;
mod todo;

pub use {baseline::Baseline, causes::SuiteRun, results::SuiteResults, suite::entries};
