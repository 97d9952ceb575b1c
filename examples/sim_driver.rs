//! The simulated driver as `libsim_driver.so`, with CUDA's symbol names.
//!
//! `cargo build --release --example sim_driver` builds it, and `TEXFUZZ_SIM_FAULT` plants faults.
#![allow(unsafe_code, non_snake_case, clippy::too_many_arguments)]

use std::ffi::{
    c_char, c_void, c_void as AccessDesc, c_void as AllocationProperties, c_void as ArrayDesc,
    c_void as BatchCopy, c_void as Copy2d, c_void as Copy3d, c_void as FlatArrayDesc,
    c_void as MapInfo, c_void as MemoryRequirements, c_void as SparseProperties,
    c_void as ResourceDesc, c_void as TextureDesc, c_void as ViewDesc,
};

type In<T> = *const T;
type Out<T> = *mut T;

/// A library cannot hide a symbol, so a function that a fault removes returns this.
const NOT_SUPPORTED: u32 = 801;

macro_rules! calls {
    ($($name:ident => $scope:ident.$method:ident($($argument:ident: $type:ty),*);)+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            type Function = unsafe extern "C" fn($($type),*) -> u32;
                        // SAFETY: the simulator builds its function of this name from the same row of the table.
            texfuzz::simulated_driver_symbol(stringify!($name)).map_or(NOT_SUPPORTED, |address| unsafe {
                std::mem::transmute::<*const c_void, Function>(address)($($argument),*)
            })
        }
    )+};
}

include!("../src/device/sim/table.rs");
