//! The simulated driver: CUDA's C functions on the CPU, with faults that can be planted.
//!
//! It checks every handle and range, interprets the PTX that it is given, and takes texels from
//! the Hopper model. Each thread has a simulator of its own, and all work ends before its call
//! returns.

mod array;
mod boundary;
mod context;
mod copy;
mod decode;
mod device;
mod fault;
mod machine;
mod memory;
mod module;
mod ptx;
mod reference;
mod sampling;
#[cfg(test)]
mod tests;
mod texture;

use crate::{case::Named, driver::code};
use device::Simulator;
use fault::{Fault, Plan};
use std::{cell::RefCell, ffi::c_void};

/// A value, or a `CUresult` other than success.
type Outcome<T = ()> = Result<T, u32>;

thread_local! {
    static SIMULATOR: RefCell<Simulator> = RefCell::default();
}

/// The function with this versioned name, such as `cuMemAlloc_v2`.
pub fn symbol(name: &str) -> Option<*const c_void> {
    let hidden = SIMULATOR.with_borrow(|simulator| simulator.plan.everywhere().hide(name));
    boundary::function(name).filter(|_| !hidden)
}

/// Resets this thread's simulator and plants a comma-separated list of faults. `NAME@N` plants
/// one on device `N` only.
pub fn plant(faults: &str) -> Result<(), String> {
    SIMULATOR.set(Simulator::new(Plan::parse(faults)?));
    Ok(())
}

/// The name and description of everything that can be planted.
pub fn faults() -> impl Iterator<Item = (&'static str, &'static str)> {
    Fault::ALL
        .iter()
        .map(|fault| (fault.name(), fault.description()))
}

/// Like `symbol`, for `libsim_driver.so`: a thread's first call plants `TEXFUZZ_SIM_FAULT`.
pub fn library_symbol(name: &str) -> Option<*const c_void> {
    let untouched = SIMULATOR.try_with(|simulator| !simulator.borrow().planted);
    if untouched.ok()? {
        let faults = std::env::var_os("TEXFUZZ_SIM_FAULT").unwrap_or_default();
        let plan = Plan::parse(&faults.to_string_lossy()).unwrap_or_else(|problem| {
            eprintln!("TEXFUZZ_SIM_FAULT: {problem}");
            Plan::only(Fault::DeadDriver)
        });
        SIMULATOR.set(Simulator::new(plan));
    }
    symbol(name)
}

/// Most refusals are `CUDA_ERROR_INVALID_VALUE`.
fn require(holds: bool) -> Outcome {
    holds.then_some(()).ok_or(code::INVALID_VALUE)
}

/// A handle that this thread has never seen, so that a stale or mistaken one is always caught.
fn new_handle() -> u64 {
    thread_local!(static LAST: std::cell::Cell<u64> = const { std::cell::Cell::new(0x100) });
    LAST.set(LAST.get() + 1);
    LAST.get()
}
