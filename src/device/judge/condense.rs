//! Cuts an observation down to what a file needs in order to give the same verdict again.

use super::Verdict;
use crate::case::{Case, Observation, Run, Words};
use std::collections::BTreeSet;

/// Up to this many results are stored whole.
const WHOLE_SLOTS: usize = 16_384;
/// How many evenly spread results are stored beside the wrong ones.
const SAMPLED_SLOTS: usize = 64;

pub fn condense(case: &Case, mut observation: Observation, verdict: &Verdict) -> Observation {
    let mut distinct: Vec<Run> = Vec::new();
    for run in observation.runs {
        if !distinct.contains(&run) {
            distinct.push(run);
        }
    }
    let schedule = case.schedule();
    let (slots, width) = (schedule.slots(), schedule.width());
    if slots * distinct.len() > WHOLE_SLOTS {
        let mismatches = verdict.fault().into_iter().flat_map(|it| &it.mismatches);
        let wrong = mismatches
            .map(|mismatch| mismatch.slot)
            .take(1 + 16 * WHOLE_SLOTS / distinct.len());
        let kept: BTreeSet<_> = (0..slots)
            .step_by(slots.div_ceil(SAMPLED_SLOTS))
            .chain(wrong)
            .collect();
        for run in &mut distinct {
            let held = kept
                .iter()
                .filter_map(|&slot| Some((slot, run.words.get(slot, width)?)));
            run.words = Words::Sparse(held.collect());
        }
    }
    observation.runs = distinct;
    super::dumps::condense(case, &mut observation.dumps);
    observation
}
