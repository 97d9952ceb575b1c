//! Runs a case on a driver, real or simulated, and judges what came back.
//!
//! A case is lowered to a list of driver calls, the calls are made, and the results are compared with
//! the model. The driver may crash or hang, so this folder also runs it in a child process.
//!
//! It may use `case` and `model`.

pub mod child;
pub mod cuda;
pub mod driver;
pub mod isolated;
pub mod judge;
pub mod kernel;
pub mod lower;
mod mended;
pub mod run;
pub mod sim;
