//! The C side of the simulator: its entry points.
#![allow(unsafe_code, non_snake_case, clippy::too_many_arguments)]

use super::{
    CuResult,
    context::Context,
    device::Simulator,
    fault::{Fault, PlantedFaults},
    log::{self, Logged},
    pointer::{In, Out},
};
use crate::{
    case::Named,
    device::cuda::{abi::*, code},
};
use std::{
    cell::RefCell,
    ffi::{c_char, c_void},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Mutex, OnceLock, PoisonError},
};

const DEINITIALIZED: u32 = cuda_driver_sys::CUresult::CUDA_ERROR_DEINITIALIZED as u32;

/// The simulator of `libsim_driver.so`. Where it exists, no thread uses its own.
static SHARED: OnceLock<Mutex<Simulator>> = OnceLock::new();

thread_local! {
    static SIMULATOR: RefCell<Simulator> = RefCell::default();
}

/// Gives nothing if the thread is ending, and its simulator is gone.
fn with_simulator<T>(work: impl FnOnce(&mut Simulator) -> T) -> Option<T> {
    match SHARED.get() {
        Some(shared) => Some(work(
            &mut shared.lock().unwrap_or_else(PoisonError::into_inner),
        )),
        None => SIMULATOR.try_with(|own| work(&mut own.borrow_mut())).ok(),
    }
}

/// The function with this versioned name, such as `cuMemAlloc_v2`.
pub fn symbol(name: &str) -> Option<*const c_void> {
    with_simulator(|simulator| {
        let is_exported = !simulator.pose.hides_symbols || name == "cuGetProcAddress_v2";
        simulator.function(name).filter(|_| is_exported)
    })?
}

impl Simulator {
    fn function(&self, name: &str) -> Option<*const c_void> {
        function(name).filter(|_| !self.plan.everywhere().hide(name))
    }

    /// It gives the latest form of a function, since the simulator has no other.
    fn look_up(
        &self,
        name: In<c_char>,
        found: Out<usize>,
        version: u32,
        _flags: u64,
        status: Out<u32>,
    ) -> CuResult {
        super::require(version <= self.pose.version)?;
        let name = name.text()?;
        let mut forms = ["_v3", "_v2", ""].into_iter();
        let address = forms.find_map(|suffix| self.function(&format!("{name}{suffix}")));
        status.offer(address.is_none().into());
        found.write(address.map_or(0, |address| address.expose_provenance()))
    }
}

/// Resets this thread's simulator and plants a comma-separated list of faults and poses. `NAME@N`
/// plants a fault on device `N` only.
pub fn plant(faults: &str) -> Result<(), String> {
    SIMULATOR.set(Simulator::parse(faults)?);
    Ok(())
}

/// The name and description of everything that can be planted.
pub fn faults() -> impl Iterator<Item = (&'static str, &'static str)> {
    Fault::ALL
        .iter()
        .map(|fault| (fault.name(), fault.description()))
}

/// Like `symbol`, for `libsim_driver.so`. The first call plants `TEXFUZZ_SIM_FAULT`.
pub fn library_symbol(name: &str) -> Option<*const c_void> {
    SHARED.get_or_init(|| {
        let faults = std::env::var_os("TEXFUZZ_SIM_FAULT").unwrap_or_default();
        let simulator = Simulator::parse(&faults.to_string_lossy()).unwrap_or_else(|problem| {
            eprintln!("TEXFUZZ_SIM_FAULT: {problem}");
            Simulator::new(PlantedFaults::only(Fault::DeadDriver))
        });
        Mutex::new(simulator)
    });
    symbol(name)
}

/// What this thread's context holds.
#[cfg(test)]
pub fn held() -> Vec<(&'static str, usize)> {
    SIMULATOR.with_borrow_mut(|simulator| simulator.current().unwrap().held())
}

fn planted_code(symbol: &str) -> Option<u32> {
    with_simulator(|simulator| simulator.plan.fails(symbol))?
}

fn driver(call: impl FnOnce(&mut Simulator) -> CuResult) -> u32 {
    match catch_unwind(AssertUnwindSafe(|| with_simulator(call))) {
        Ok(Some(outcome)) => outcome.err().unwrap_or(code::SUCCESS),
        Ok(None) => DEINITIALIZED,
        Err(_panic) => code::UNKNOWN,
    }
}

fn context(call: impl FnOnce(&mut Context) -> CuResult) -> u32 {
    driver(|simulator| call(simulator.current()?))
}

macro_rules! calls {
    ($($name:ident => $scope:ident.$method:ident($($argument:ident: $type:ty),*);)+) => {
        $(/// # Safety
        /// As CUDA documents for this function.
        unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            log::line(|| [stringify!($name).to_owned(), $($argument.logged()),*].join(" "));
            if let Some(code) = planted_code(stringify!($name)) {
                return code;
            }
            #[allow(unused_unsafe, reason = "only some methods go past a pointer's first element")]
            // SAFETY: the caller's promise.
            $scope(|state| unsafe { state.$method($($argument),*) })
        })+

        fn function(name: &str) -> Option<*const c_void> {
            match name {
                $(stringify!($name) => Some($name as *const c_void),)+
                _ => None,
            }
        }
    };
}

include!("table.rs");
