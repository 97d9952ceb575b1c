//! A case as one C file that needs only `cuda.h` and the driver.

mod data;
mod dumps;
mod listing;
mod program;
mod support;
mod symbols;
mod text;

pub use program::{Reproducer, reproducer};
