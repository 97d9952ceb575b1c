//! CUDA's driver API as data: its structs, codes and functions, and calls that are yet to be made.

pub mod abi;
pub mod call;
pub mod code;
pub mod decode;
pub mod encode;
pub mod fields;
pub mod formula;
pub mod function;
pub mod mapping;
pub mod module;
pub mod names;
pub mod reference;
pub mod version;
