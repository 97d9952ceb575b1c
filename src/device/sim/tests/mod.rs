//! The simulator checks every handle and range, so no call here can do harm.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod calls;
mod faults;
mod kernel_faults;
mod ptx;

use crate::{
    case::Failure,
    device::driver::{Called, Device, Driver, DriverName, OpenError, Trace},
};

fn open(faults: &str) -> Result<Device, OpenError> {
    Driver::load(&DriverName::Sim(faults.into()), Trace::unwatched())?.open(0)
}

/// The code that a call returned.
fn code_of<T>(result: Called<T>) -> u32 {
    match result {
        Ok(_) => 0,
        Err(Failure::Error { code, .. }) => code,
        Err(other) => panic!("{other:?}"),
    }
}
