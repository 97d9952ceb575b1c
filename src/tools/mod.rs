//! The work behind the commands other than `fuzz`, one folder a tool. It returns results, and leaves
//! printing them to `cli`.
//!
//! It may use `case`, `model`, `device`, `search` and `explain`.

pub mod bench;
#[cfg(feature = "c")]
mod c_library;
pub mod capture;
pub mod check;
pub mod conform;
pub mod inspect;
pub mod report;
pub mod soak;
