//! What a worker is told to run.

use crate::{
    case::{Case, Step},
    device::{
        child::journal::{Input, JournalEntry},
        driver::DriverName,
        isolated::{Isolated, Settings},
    },
    search::generate::{self, Aim, Scale, Seeds, Sketch},
};
use serde::{Deserialize, Serialize};
use std::{path::PathBuf, sync::Arc, thread};

/// Cases for each shaped kernel, and for each set of textures. On a GPU a kernel costs as much as a
/// thousand cases unless it is compiled ahead, and an upload as much as three. On the simulator
/// neither costs much.
const REUSE: [u64; 2] = [8192, 32];
const PRECOMPILED_REUSE: [u64; 2] = [64, 64];
const SIMULATED_REUSE: [u64; 2] = [8, 2];
/// Churns enough objects for a small leak to show.
const LEAK_PROBE: Step = Step::Recreate {
    texture: 0,
    times: 100_000,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorkerOptions {
    pub seed: u64,
    /// Tells shards and devices apart.
    pub part: u64,
    pub first_batch: u64,
    pub cases: Option<u64>,
    pub cases_per_kernel: u64,
    /// This many cases in a row share their textures and launch shape.
    pub siblings: u64,
    /// How many batches are generated ahead. It is part of what a seed means.
    pub batches_ahead: u64,
    /// Threads that generate and judge.
    pub threads: usize,
    /// The device on which to compile ahead, if that pays.
    pub precompile_on: Option<Settings>,
    pub corpus: Option<PathBuf>,
    /// Where samples of steady differences go.
    pub out: PathBuf,
    pub workload: Workload,
    pub aim: Option<Aim>,
    /// The [feed](super::feed) that the inputs come from, in place of the seed.
    pub feed: Option<PathBuf>,
}

impl WorkerOptions {
    /// Endless and from seed 0, for one of `devices` that share this machine's cores.
    pub fn new(device: &Isolated, workload: Workload, devices: u32) -> Self {
        let simulated = device.info.environment.simulated;
        let precompiles = !matches!(device.settings.driver, DriverName::Sim(_))
            && !device.info.is_exclusive
            && workload != Workload::Baseline;
        let cores = thread::available_parallelism().map_or(1, usize::from) / devices as usize;
        let [cases_per_kernel, siblings] = match (simulated, precompiles) {
            (true, _) => SIMULATED_REUSE,
            (false, true) => PRECOMPILED_REUSE,
            (false, false) => REUSE,
        };
        Self {
            cases_per_kernel,
            siblings,
            // A GPU runs a dozen batches while one with large copies is generated.
            batches_ahead: match workload {
                Workload::Mixed | Workload::Around(_) if !simulated => 24,
                _ => 12,
            },
            threads: cores.saturating_sub(1).clamp(1, workload.most_threads()),
            precompile_on: precompiles.then(|| device.settings.clone()),
            workload,
            ..Self::default()
        }
    }

    /// An aim and libFuzzer choose their own inputs, and the benchmark's case has nothing to vary.
    pub(super) fn steers(&self) -> bool {
        self.aim.is_none() && matches!(self.workload, Workload::Mixed | Workload::Around(_))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Workload {
    #[default]
    Mixed,
    /// Small cases, in the cargo-fuzz target's instrumented build.
    LibFuzzer,
    /// Only the benchmark's case.
    Baseline,
    /// Around a person's own textures.
    Around(Arc<Seeds>),
}

impl Workload {
    pub(super) fn case(&self, input: &Input) -> Case {
        match self {
            Self::Baseline => generate::baseline(input),
            _ => self.sketch(input).finish(),
        }
    }

    /// The benchmark's case is not made from one.
    pub(super) fn sketch(&self, input: &Input) -> Sketch {
        match self {
            Self::Mixed | Self::Baseline => generate::sketch(input, Scale::Campaign),
            Self::LibFuzzer => generate::sketch(input, Scale::Small),
            Self::Around(seeds) => seeds.sketch(input),
        }
    }

    /// The case that ran, as the journal has it.
    pub(super) fn case_of(&self, entry: &JournalEntry) -> Case {
        with_probe(self.case(&entry.input), entry)
    }

    fn most_threads(&self) -> usize {
        match self {
            // Instrumented threads slow one another, since they all write the same counters.
            Self::LibFuzzer => 2,
            // With the submitting thread, they fill the 16 cores that the benchmark is measured on.
            Self::Mixed | Self::Baseline | Self::Around(_) => 15,
        }
    }
}

/// All that a worker adds to a generated case, so that its supervisor can add the same.
pub(super) fn with_probe(mut case: Case, entry: &JournalEntry) -> Case {
    if entry.probes_leak {
        case.steps.insert(0, LEAK_PROBE);
    }
    case
}
