//! The part of PTX that texfuzz's kernels use, lowered to operations on one file of registers.
//!
//! Constants, parameters and the addresses of variables are registers too. A register holds its
//! value zero-extended to 64 bits. There is no recursion, so a function needs no frame.

mod arithmetic;
mod instruction;
mod parse;
mod program;
mod surface;
mod texture;
mod tokens;

pub use {parse::parse, program::*};
