//! A case's kernel as PTX text, and the data that it reads.

mod fetch;
pub mod plain;
mod print;
pub mod record;
mod site;
pub mod store;
pub mod surface;
#[cfg(test)]
pub mod tests;
mod text;

use text::{Lines, emit};
pub use {
    site::{Program, Site},
    text::{CONSTANT_HANDLES, ENTRY, fill, geometry, reference_name},
};
