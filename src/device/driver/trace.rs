//! What a process is doing with the driver, in a form that another process can watch.

use crate::device::cuda::function::Function;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// All zeros is a valid trace, so one can live in a fresh memory map. One thread writes it.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Trace {
    /// The running call's number plus one, or 0 between calls.
    call: AtomicU32,
    /// The position in its batch of the case that the calls belong to.
    case: AtomicU32,
    calls_made: AtomicU64,
    /// Fetches and bytes that were submitted and may take their time.
    workload: AtomicU64,
}

impl Trace {
    /// A trace that nobody watches.
    pub fn unwatched() -> &'static Self {
        static UNWATCHED: std::sync::LazyLock<Trace> = std::sync::LazyLock::new(Trace::default);
        &UNWATCHED
    }

    pub(super) fn enter(&self, function: Function) {
        self.calls_made.store(self.calls_made() + 1, Relaxed);
        self.call.store(function as u32 + 1, Relaxed);
    }

    pub(super) fn leave(&self) {
        self.call.store(0, Relaxed);
    }

    pub fn set_case(&self, position: usize) {
        self.case.store(position as u32, Relaxed);
    }

    pub fn set_workload(&self, workload: usize) {
        self.workload.store(workload as u64, Relaxed);
    }

    /// The driver call that has not returned yet.
    pub fn call(&self) -> Option<&'static str> {
        let number = self.call.load(Relaxed).checked_sub(1)?;
        Function::NAMES.get(number as usize).copied()
    }

    pub fn case(&self) -> usize {
        self.case.load(Relaxed) as usize
    }

    pub fn calls_made(&self) -> u64 {
        self.calls_made.load(Relaxed)
    }

    pub fn workload(&self) -> u64 {
        self.workload.load(Relaxed)
    }
}
