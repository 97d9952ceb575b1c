//! From a suspect to a case that fails in a fresh process, with what ran before it if that is needed.

use super::reproduce::{Failing, History, Retester, Suspect, sequence};
use crate::{
    case::{Case, MAX_EARLIER},
    device::{child::Stop, isolated::Batches, judge::Kind},
    search::minimize::thin_out,
};
use std::slice;

/// How often a case may run before it counts as passing.
const MOST_TRIALS: u32 = 1000;
/// A second run of a sequence in one process would have the first as its earlier cases.
const SEQUENCE_TRIALS: u32 = 1;

/// The fewest cases from the start of a sequence that fail, given a number that do.
fn fewest_that_fail(
    mut failing: usize,
    mut fails: impl FnMut(usize) -> Result<bool, Stop>,
) -> Result<usize, Stop> {
    let mut passing = 0;
    while failing - passing > 1 {
        let middle = passing.midpoint(failing);
        match fails(middle)? {
            true => failing = middle,
            false => passing = middle,
        }
    }
    Ok(failing)
}

/// The sequences that a case file can hold and that come closest to some batches: the cases up to the
/// judged one in one batch, the same one by one, and then with the rest of its batch moved before it.
fn as_cases(made: &Batches) -> Vec<Case> {
    let (start, mut all) = (made.up_to_judged(), made.batches.concat());
    all[start.len() - 1..].rotate_left(1);
    let is_batched = made.batches.iter().any(|batch| batch.len() > 1);
    let forms = [
        sequence(&start, true).filter(|_| is_batched),
        sequence(&start, false),
        sequence(&all, true).filter(|_| all.len() > start.len()),
    ];
    let forms = forms.into_iter().flatten();
    forms.filter(|case| !case.earlier.is_empty()).collect()
}

impl Retester<'_> {
    /// Tries the suspect alone, then its batch, then ever more of what ran before that.
    pub fn reproduce(
        &mut self,
        suspect: &Suspect,
        history: impl History,
    ) -> Result<Option<Failing>, Stop> {
        let is_leak = self.symptom.kind == Kind::Leak;
        let may_be_rare = suspect.certain && !is_leak;
        let most = if may_be_rare { MOST_TRIALS } else { 1 };
        if let Some(alone) = self.fails(Some(suspect.case.clone()), most)? {
            return Ok(Some(alone));
        }
        if is_leak {
            return Ok(None);
        }
        let (batch, mut tried) = (suspect.batch.clone().count(), 1);
        for length in [batch, 16, 512, MAX_EARLIER]
            .into_iter()
            .filter(|&it| it >= batch)
        {
            let batches = history(length);
            let count = batches.iter().map(Vec::len).sum();
            if count <= std::mem::replace(&mut tried, count) {
                continue;
            }
            let failing = match suspect.certain && !suspect.outcome.faulted {
                true => self.after_history(suspect.among(batches))?,
                false => self.fault_among(batches.concat(), length == batch)?,
            };
            if failing.is_some() {
                return Ok(failing);
            }
        }
        Ok(None)
    }

    /// For a fault that could be any case's. Misuse is left out, since the driver owes it nothing.
    fn fault_among(
        &mut self,
        mut cases: Vec<Case>,
        is_a_batch: bool,
    ) -> Result<Option<Failing>, Stop> {
        let limits = self.device.oracle.limits;
        cases.retain(|case| case.misuse(&limits).is_none());
        for batched in [true, false]
            .into_iter()
            .filter(|&batched| is_a_batch || !batched)
        {
            if let Some(whole) = self.fails(sequence(&cases, batched), SEQUENCE_TRIALS)? {
                return Ok(Some(self.shortest_start(&cases, whole)));
            }
        }
        Ok(None)
    }

    /// For a fault that valid cases do not repeat: the case that brings it on, if that is a misuse.
    pub fn misuse_behind(
        &mut self,
        suspect: &Suspect,
        history: impl History,
    ) -> Result<Option<Case>, Stop> {
        let limits = self.device.oracle.limits;
        let is_misuse = |case: &Case| case.misuse(&limits).is_some();
        for (length, batched) in [(suspect.batch.clone().count(), true), (MAX_EARLIER, false)] {
            let mut cases = history(length).concat();
            // The suspect goes last, since a misuse would hide the failure behind its own verdict.
            let mut fails_after = |count: usize| -> Result<bool, Stop> {
                let start = [&cases[..count], slice::from_ref(&suspect.case)].concat();
                let failing = self.fails(sequence(&start, batched), SEQUENCE_TRIALS)?;
                Ok(failing.is_some())
            };
            if !cases.iter().any(is_misuse) || !fails_after(cases.len())? {
                continue;
            }
            let count = fewest_that_fail(cases.len(), fails_after)?;
            return Ok(Some(cases.swap_remove(count - 1)).filter(is_misuse));
        }
        Ok(None)
    }

    /// A fault may come from any case of the sequence: the last of the shortest start that fails.
    fn shortest_start(&mut self, cases: &[Case], mut best: Failing) -> Failing {
        let batched = best.0.batched;
        let searched = fewest_that_fail(cases.len(), |count| {
            match self.fails(sequence(&cases[..count], batched), SEQUENCE_TRIALS)? {
                Some(shorter) => best = shorter,
                None => return Ok(false),
            }
            Ok(true)
        });
        if searched.is_err() {
            return best;
        }
        self.fails(Some(best.0.alone()), SEQUENCE_TRIALS)
            .ok()
            .flatten()
            .unwrap_or(best)
    }

    /// A case that fails as the judged one of these batches did, if they fail in a fresh process.
    fn after_history(&mut self, made: Batches) -> Result<Option<Failing>, Stop> {
        if let Some(failing) = self.first_that_fails(&made)? {
            return Ok(Some(failing));
        }
        // Cases that ran one by one have just been replayed exactly.
        if made.batches.iter().all(|batch| batch.len() == 1) || !self.fails_again(&made)? {
            return Ok(None);
        }
        // The failure depends on where batches end, or on later cases of its own. With fewer cases
        // around it, their order matters less.
        let fewer = self.fewest_cases(made)?;
        self.first_that_fails(&fewer)
    }

    fn first_that_fails(&mut self, made: &Batches) -> Result<Option<Failing>, Stop> {
        for case in as_cases(made) {
            if let Some(failing) = self.fails(Some(case), SEQUENCE_TRIALS)? {
                return Ok(Some(failing));
            }
        }
        Ok(None)
    }

    fn fails_again(&mut self, made: &Batches) -> Result<bool, Stop> {
        let outcome = self.device.replay(made)?;
        Ok(self.is_shown_by(&outcome))
    }

    fn fewest_cases(&mut self, made: Batches) -> Result<Batches, Stop> {
        let judged = (made.batches.len() - 1, made.judged);
        let sizes = made.batches.iter().map(Vec::len).enumerate();
        let places = sizes.flat_map(|(batch, size)| (0..size).map(move |place| (batch, place)));
        let (mut best, mut stop) = (made.clone(), None);
        thin_out(places.filter(|&it| it != judged).collect(), |kept| {
            let mut kept = [kept, &[judged]].concat();
            kept.sort_unstable();
            let by_batch = kept.chunk_by(|left, right| left.0 == right.0);
            let case = |&(batch, place): &(usize, usize)| made.batches[batch][place].clone();
            let fewer = Batches {
                batches: by_batch
                    .map(|batch| batch.iter().map(case).collect())
                    .collect(),
                judged: kept
                    .iter()
                    .filter(|it| it.0 == judged.0 && it.1 < judged.1)
                    .count(),
            };
            let fails = stop.is_none()
                && self.fails_again(&fewer).map_err(|it| stop = Some(it)) == Ok(true);
            if fails {
                best = fewer;
            }
            fails
        });
        stop.map_or(Ok(best), Err)
    }
}
