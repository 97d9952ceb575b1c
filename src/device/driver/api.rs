//! A loaded driver's functions. Each call is noted in the [`Trace`] and its result checked.
#![allow(unsafe_code, non_snake_case, clippy::too_many_arguments)]

use super::trace::Trace;
use crate::{
    case::Failure,
    device::cuda::{
        abi::*,
        code,
        function::{Function, driver_functions},
    },
};
use std::{
    ffi::{c_char, c_void},
    sync::atomic::{AtomicU8, Ordering::Relaxed},
};

/// The result of driver calls.
pub type Called<T> = Result<T, Failure>;

/// A parameter, from the 64 bits that hold it.
trait FromWord {
    fn from_word(word: u64) -> Self;
}

macro_rules! from_word {
    ($($type:ty $(where $generic:ident)? = $convert:expr;)+) => {$(
        impl$(<$generic>)? FromWord for $type {
            fn from_word(word: u64) -> Self {
                $convert(word as _)
            }
        }
    )+};
}

from_word! {
    u8 = std::convert::identity;
    i32 = std::convert::identity;
    u32 = std::convert::identity;
    u64 = std::convert::identity;
    usize = std::convert::identity;
    f32 = f32::from_bits;
    *const T where T = std::ptr::with_exposed_provenance;
    *mut T where T = std::ptr::with_exposed_provenance_mut;
}

macro_rules! api {
    ($($name:ident $($version:literal)? ($($argument:ident: $type:ty),*) $(since $since:literal)?;)+) => {
        /// Functions that a library lacks are `None`, and calling one is "unsupported".
        pub struct Api {
            pub trace: &'static Trace,
            /// For each function, what it has returned so far: [`WORKED`], [`UNSUPPORTED`] or both.
            returned: [AtomicU8; Function::ALL.len()],
            $($name: Option<unsafe extern "C" fn($($type),*) -> u32>,)+
        }

        impl Api {
            /// # Safety
            /// `find` must return the function with CUDA's signature, and the
            /// function must stay loaded.
            pub unsafe fn load(find: impl Fn(Function) -> Option<*const c_void>, trace: &'static Trace) -> Self {
                Self {
                    trace,
                    returned: [const { AtomicU8::new(0) }; Function::ALL.len()],
                    // SAFETY: the caller vouches for the signature.
                    $($name: find(Function::$name).map(|address| unsafe {
                        std::mem::transmute::<*const c_void, unsafe extern "C" fn($($type),*) -> u32>(address)
                    }),)+
                }
            }

            /// False if the library lacks it, or if it is a stub: one that has only ever said
            /// that it is not supported.
            pub fn has(&self, function: Function) -> bool {
                let is_present = match function {
                    $(Function::$name => self.$name.is_some()),+
                };
                is_present && self.returned[function as usize].load(Relaxed) != UNSUPPORTED
            }

            /// # Safety
            /// As CUDA documents for the function, given a word for each parameter.
            pub(super) unsafe fn call(&self, function: Function, words: &[u64]) -> Called<()> {
                match (function, words) {
                    // SAFETY: the caller vouches for the arguments.
                    $((Function::$name, &[$($argument),*]) => unsafe {
                        self.$name($(FromWord::from_word($argument)),*)
                    },)+
                    _ => unreachable!("a call's constructor takes one argument a parameter"),
                }
            }

            $(
                /// # Safety
                /// As CUDA documents for this function.
                pub unsafe fn $name(&self, $($argument: $type),*) -> Called<()> {
                    let Some(function) = self.$name else {
                        note(&self.returned[Function::$name as usize], code::NOT_SUPPORTED);
                        return Err(lacks(stringify!($name)));
                    };
                    self.trace.enter(Function::$name);
                    // SAFETY: the caller vouches for the arguments.
                    let code = unsafe { function($($argument),*) };
                    self.trace.leave();
                    note(&self.returned[Function::$name as usize], code);
                    if code == code::SUCCESS { Ok(()) } else { Err(failed(stringify!($name), code)) }
                }
            )+
        }
    };
}

driver_functions!(api);

impl Api {
    /// The functions that were wanted so far, and are absent or stubs. One that has also worked is
    /// left out, since it may have refused only a misuse.
    pub fn refused(&self) -> impl Iterator<Item = Function> {
        let all = Function::ALL.iter().copied();
        all.filter(|&it| self.returned[it as usize].load(Relaxed) == UNSUPPORTED)
    }
}

const WORKED: u8 = 1;
const UNSUPPORTED: u8 = 2;

fn note(returned: &AtomicU8, code: u32) {
    let news = if code::means_missing(code) {
        UNSUPPORTED
    } else {
        WORKED
    };
    returned.store(returned.load(Relaxed) | news, Relaxed);
}

#[cold]
fn lacks(call: &str) -> Failure {
    Failure::Unsupported {
        reason: format!("the driver has no {call}"),
    }
}

#[cold]
fn failed(call: &str, code: u32) -> Failure {
    Failure::Error {
        call: call.into(),
        code,
    }
}
