//! What the simulator's calls return.

use crate::device::cuda::code;

/// A value, or a `CUresult` other than success.
pub type CuResult<T = ()> = Result<T, u32>;

/// Most refusals are `CUDA_ERROR_INVALID_VALUE`.
pub fn require(holds: bool) -> CuResult {
    holds.then_some(()).ok_or(code::INVALID_VALUE)
}

/// A handle that this thread has never seen, so that a stale or mistaken one is always caught.
pub fn new_handle() -> u64 {
    thread_local!(static LAST: std::cell::Cell<u64> = const { std::cell::Cell::new(0x100) });
    LAST.set(LAST.get() + 1);
    LAST.get()
}
