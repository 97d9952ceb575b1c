//! A script is the one description of an exported program: its calls, data and checks, in order.
//! `repro.c`, `repro.cu` and the steps of the report are all printed from it.

mod build;
mod needs;
mod plain;
mod relevance;
mod statement;

pub use {build::build, needs::Dropped, statement::*};
