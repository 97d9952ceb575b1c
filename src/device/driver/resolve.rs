//! From a library's symbols to the functions that texfuzz may call.
#![allow(unsafe_code)]

use super::{api::Api, trace::Trace};
use crate::device::cuda::{code, function::Function, version::Version};
use std::{
    ffi::{CString, c_char, c_void},
    mem::transmute,
    ptr::null,
};

/// The release that brought `cuGetProcAddress`. The older functions have the form that they had then.
const FIRST_LOOKUP: Version = Version(11_030);

type Address = *const c_void;
type Lookup = unsafe extern "C" fn(*const c_char, *mut Address, i32, u64) -> u32;
type LookupV2 = unsafe extern "C" fn(*const c_char, *mut Address, i32, u64, *mut u32) -> u32;

/// Leaves out the functions that are newer than the driver says it is.
///
/// # Safety
/// `symbol` returns the function of that name with CUDA's signature, which stays loaded.
pub unsafe fn resolve(
    symbol: impl Fn(&str) -> Option<Address>,
    trace: &'static Trace,
) -> (Api, Version) {
    let find = |function: Function| {
        // SAFETY: the caller's promise.
        symbol(function.symbol()).or_else(|| unsafe { look_up(&symbol, function) })
    };
    let mut number = 0;
    // SAFETY: the caller's promise, and the call writes one local integer.
    let known = unsafe { Api::load(find, trace).cuDriverGetVersion(&mut number) };
    let version = match known {
        Ok(()) if number > 0 => Version(number.cast_unsigned()),
        _ => Version::UNKNOWN,
    };
    let gated = |function: Function| (function.since() <= version).then(|| find(function))?;
    // SAFETY: the caller's promise.
    (unsafe { Api::load(gated, trace) }, version)
}

/// Asks `cuGetProcAddress` for a function that the library does not export.
///
/// # Safety
/// As for [`resolve`].
unsafe fn look_up(symbol: impl Fn(&str) -> Option<Address>, function: Function) -> Option<Address> {
    let name = CString::new(function.name()).ok()?;
    let version = function.since().max(FIRST_LOOKUP).0.cast_signed();
    let mut found = null();
    // SAFETY: the caller vouches for the signatures, and the calls write only locals.
    let code = unsafe {
        match symbol("cuGetProcAddress_v2") {
            Some(v2) => {
                transmute::<Address, LookupV2>(v2)(name.as_ptr(), &mut found, version, 0, &mut 0)
            }
            None => transmute::<Address, Lookup>(symbol("cuGetProcAddress")?)(
                name.as_ptr(),
                &mut found,
                version,
                0,
            ),
        }
    };
    (code == code::SUCCESS && !found.is_null()).then_some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `cudaTypedefs.h` names the release of each form of each function.
    #[test]
    #[ignore = "needs cuda.h"]
    fn cuda_h_each_function_is_gated_by_the_release_that_brought_it() {
        let home = std::env::var("CUDA_HOME").unwrap_or("/usr/local/cuda".into());
        let header = std::fs::read_to_string(format!("{home}/include/cudaTypedefs.h")).unwrap();
        for function in Function::ALL {
            let prefix = format!("CUDAAPI *PFN_{}_v", function.name());
            let forms = header.split(&prefix).skip(1);
            let release = |rest: &str| rest.split([')', '_']).next()?.parse().ok().map(Version);
            let releases: Vec<_> = forms.filter_map(release).collect();
            let is_right = match function.since() {
                Version::ANY => releases.iter().any(|&release| release <= FIRST_LOOKUP),
                since => releases.contains(&since),
            };
            assert!(is_right, "{function:?} came in {releases:?}");
        }
    }
}
