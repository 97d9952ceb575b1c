//! What ends a run early.

use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::{
    io::{self, Write},
    process,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

/// Why no more cases can run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Stop {
    #[error("interrupted")]
    Interrupted,
    #[error("the limit of {0} device faults was reached (--max-device-faults)")]
    FaultLimit(u32),
    #[error("the device stays unusable: {0}")]
    Unusable(String),
    #[error("cases are no longer being judged: {0}")]
    NotJudging(String),
    #[error("texfuzz itself ran out of memory, so the case was not checked")]
    OutOfMemory,
    #[error("the worker ended before it had run every input")]
    Unfinished,
    #[error("cannot open the journal: {0}")]
    NoJournal(String),
    #[error("a worker failed outside the driver, which is a bug in texfuzz: {0}")]
    Internal(String),
}

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on Ctrl-C and SIGTERM set [`interrupted`]. A second one ends the process.
pub fn finish_cleanly_on_signals() {
    for signal in [SIGINT, SIGTERM] {
        // Both are valid signals, and without a handler they still end the run.
        let _ = signal_hook::flag::register_conditional_default(signal, INTERRUPTED.clone());
        let _ = signal_hook::flag::register(signal, INTERRUPTED.clone());
    }
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// For a command that has nothing to save: if it is still computing a moment after a signal, the
/// process ends with status 2.
pub fn give_up_soon_after_signals() {
    finish_cleanly_on_signals();
    thread::spawn(|| {
        while !interrupted() {
            thread::sleep(Duration::from_millis(20));
        }
        thread::sleep(Duration::from_secs(1));
        let _ = writeln!(io::stderr(), "texfuzz: {}", Stop::Interrupted);
        process::exit(2)
    });
}
