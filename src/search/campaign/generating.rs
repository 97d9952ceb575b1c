//! From a batch's number to its cases, with their kernels on the way.

use super::{
    batch::Batch,
    inputs::{self, Coverage},
    options::{WorkerOptions, with_probe},
    precompile::Precompiler,
    stats::Stats,
};
use crate::{
    case::features,
    device::{
        child::journal::{Input, JournalEntry},
        lower::{Kept, Target},
    },
    search::{generate::is_shaped, triage::KnownCause},
};
use std::sync::Arc;

/// How many batches further on shaped kernels are compiled.
const KERNELS_AHEAD: u64 = 128;
/// Every so many batches, the first valid case probes for a leak.
const LEAK_PROBE_BATCHES: u64 = 16_384;

pub struct BatchRequest {
    pub number: u64,
    /// Its inputs, if they are not drawn from the seed.
    pub fed: Option<Vec<Input>>,
    pub coverage: Arc<Coverage>,
}

pub struct Generator<'a> {
    pub options: &'a WorkerOptions,
    pub target: &'a Target,
    pub precompiler: Option<&'a Precompiler>,
}

impl Generator<'_> {
    /// With it comes the count of cases that were left out, since they may set off a known device fault.
    pub fn batch(&self, request: BatchRequest, known: &[KnownCause]) -> (Batch, Stats) {
        let (number, coverage) = (request.number, &request.coverage);
        let drawn = || inputs::batch(self.options, number, coverage);
        let inputs = request.fed.unwrap_or_else(drawn);
        let mut batch = Batch {
            is_past_the_end: inputs.is_empty(),
            ..Batch::default()
        };
        let mut skipped = Stats::default();
        let mut probe_due =
            (number + 1).is_multiple_of(LEAK_PROBE_BATCHES) && self.options.aim.is_none();
        for input in inputs {
            let case = self.options.workload.case(&input);
            let features = features::of(&case);
            if coverage.lacks_a_pair_of(features) {
                batch.novel.push((input, features));
            }
            if let Some(fault) = known.iter().find(|it| it.is_near(&case, features)) {
                skipped.count_skipped_for(fault);
                continue;
            }
            let probes_leak = probe_due && case.misuse(&self.target.limits).is_none();
            probe_due &= !probes_leak;
            let entry = JournalEntry { input, probes_leak };
            let case = with_probe(case, &entry);
            batch.entries.push(entry);
            batch.cases.push(case);
        }
        (batch, skipped)
    }

    /// A shaped kernel can take longer to compile than all the batches ahead take to run.
    pub fn announce_kernels_after(&self, number: u64) {
        let (Some(precompiler), None) = (self.precompiler, &self.options.feed) else {
            return;
        };
        let later = inputs::batch(self.options, number + KERNELS_AHEAD, &Coverage::default());
        let shaped = later.iter().filter(|input| is_shaped(input));
        let programs =
            shaped.flat_map(|input| self.target.programs(&self.options.workload.case(input)));
        precompiler.expect(programs.map(|program| Kept::Kernel(program.into())));
    }
}
