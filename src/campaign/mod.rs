//! Finding failures and outliving them.
//!
//! The driver only ever runs in child processes. A supervisor watches each through a shared
//! journal, and turns what goes wrong into a minimized, confirmed file.

mod assignment;
mod child;
mod feed;
mod inputs;
mod isolated;
mod journal;
mod known;
pub mod libfuzzer;
mod link;
pub mod merge;
mod plan;
mod precompile;
pub mod record;
mod reproduce;
mod stats;
pub mod store;
mod supervisor;
mod triage;
mod worker;

pub use {
    assignment::Assignment,
    child::serve_if_child,
    inputs::Shard,
    isolated::{Isolated, Outcome, Trials},
    known::{Known, signature},
    plan::{Plan, Workload},
    reproduce::sequence,
    stats::{Stats, resident_bytes},
    supervisor::{Campaign, Event, Found},
    triage::{Triaged, file_of, shrink},
};

use crate::{driver::DriverName, model::Profile};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::{
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

pub const DEFAULT_OUT: &str = "crash-repros";
const DEFAULT_MAX_DEVICE_FAULTS: u32 = 64;

/// Which device to use, and how.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub driver: DriverName,
    pub device: u32,
    pub profile: Option<Profile>,
    /// How long one driver call may take.
    pub timeout: Duration,
    /// Without it: 64 on hardware, and no limit on the simulator.
    pub max_device_faults: Option<u32>,
}

/// Why no more cases can run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("interrupted")]
    Interrupted,
    #[error("the limit of {0} device faults was reached (--max-device-faults)")]
    FaultLimit(u32),
    #[error("the device stays unusable: {0}")]
    Unusable(String),
    #[error("the worker ended before it had run every input")]
    Unfinished,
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
