//! What the simulator's calls return.

use crate::device::cuda::code;
use std::sync::atomic::{AtomicU64, Ordering};

/// A value, or a `CUresult` other than success.
pub type CuResult<T = ()> = Result<T, u32>;

/// Most refusals are `CUDA_ERROR_INVALID_VALUE`.
pub fn require(holds: bool) -> CuResult {
    holds.then_some(()).ok_or(code::INVALID_VALUE)
}

/// A handle that this process has never seen, so that a stale or mistaken one is always caught.
pub fn new_handle() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0x101);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
