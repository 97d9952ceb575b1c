//! From a batch's number to its cases, with their kernels on the way.

use super::{
    batch::Batch,
    inputs,
    options::{WorkerOptions, with_probe},
    precompile::Precompiler,
    stats::Stats,
    steering::{Learned, steer},
};
use crate::{
    device::{
        child::journal::{Input, JournalEntry},
        lower::{Kept, Target},
    },
    search::{generate::is_shaped, triage::KnownCause},
};

/// How many batches further on shaped kernels are compiled.
const KERNELS_AHEAD: u64 = 128;
/// Every so many batches, the first valid case probes for a leak.
const LEAK_PROBE_BATCHES: u64 = 16_384;

pub struct BatchRequest {
    pub number: u64,
    /// Its inputs, if they are not drawn from the seed.
    pub fed: Option<Vec<Input>>,
    pub coverage: Learned,
}

pub struct Generator<'a> {
    pub options: &'a WorkerOptions,
    pub target: &'a Target,
    pub precompiler: Option<&'a Precompiler>,
}

impl Generator<'_> {
    /// With it come the counts of the coverage so far, and of the cases that were left out since they
    /// may set off a known device fault.
    pub fn batch(&self, request: BatchRequest, known: &[KnownCause]) -> (Batch, Stats) {
        let (number, coverage) = (request.number, &request.coverage);
        let drawn = || inputs::batch(self.options, number);
        let inputs = request.fed.unwrap_or_else(drawn);
        let (cases, lesson) = steer(self.options, number, inputs, coverage);
        let mut batch = Batch {
            is_past_the_end: cases.is_empty(),
            lesson: lesson.into(),
            ..Batch::default()
        };
        let mut stats = Stats::of_coverage(coverage);
        let mut probe_due =
            (number + 1).is_multiple_of(LEAK_PROBE_BATCHES) && self.options.aim.is_none();
        for (input, case, features) in cases {
            if let Some(fault) = known.iter().find(|it| it.is_near(&case, features)) {
                stats.count_skipped_for(fault);
                continue;
            }
            let probes_leak = probe_due && case.misuse(&self.target.limits).is_none();
            probe_due &= !probes_leak;
            let entry = JournalEntry { input, probes_leak };
            let case = with_probe(case, &entry);
            batch.entries.push(entry);
            batch.cases.push(case);
        }
        (batch, stats)
    }

    /// A shaped kernel can take longer to compile than all the batches ahead take to run.
    pub fn announce_kernels_after(&self, number: u64) {
        let (Some(precompiler), None) = (self.precompiler, &self.options.feed) else {
            return;
        };
        let later = inputs::batch(self.options, number + KERNELS_AHEAD);
        let shaped = later.iter().filter(|input| is_shaped(input));
        let programs =
            shaped.flat_map(|input| self.target.programs(&self.options.workload.case(input)));
        precompiler.expect(programs.map(|program| Kept::Kernel(program.into())));
    }
}
