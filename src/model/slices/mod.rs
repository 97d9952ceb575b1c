//! The exact model over slices: a texture that borrows its texels, and arrays of fetches from it. The
//! packages for Python and C are built on this.

mod error;
mod fetches;
#[cfg(test)]
mod tests;
mod texture;
pub mod threads;

pub use {
    error::Error,
    fetches::Fetches,
    texture::{Texture, Word},
};
