//! Why a value is wrong.

pub mod bits;
mod chance;
#[cfg(test)]
mod tests;
