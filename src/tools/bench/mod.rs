//! Measures texfuzz beside the limits of the driver and the chip, in one run on one device.

mod figures;
mod harness;
mod programs;
mod scaling;
mod timing;

pub use figures::{Bench, Figure};
use timing::rate;
