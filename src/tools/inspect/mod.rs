//! The work of the commands that start from a stored case.

pub mod examine;
pub mod minimize;
pub mod replay;
