//! A script as source text: `repro.c` for the driver API, and `repro.cu` for the runtime API.

mod claims;
mod data;
mod driver;
mod formula;
mod frame;
mod line;
mod listing;
mod patterns;
mod runtime;
mod runtime_kernel;
mod text;

pub use {
    frame::{Half, Program, program},
    line::{Choice, Form, LENGTH, Line},
    listing::Language,
    text::code_name,
};
