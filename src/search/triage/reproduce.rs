//! From a failure in a campaign to a case that fails by itself, in a fresh process.

use super::{
    causes::Cause,
    known::{Symptom, signature},
};
use crate::{
    case::{Case, CaseFile, Failure, FindingFacts, MAX_EARLIER, MAX_FILE_BYTES, spell_words},
    device::{
        child::{Stop, journal::Pages},
        isolated::{Isolated, Outcome, Trials},
        judge::{Finding, Kind, Oracle, describe_expected},
    },
};
use serde::{Deserialize, Serialize};
use std::{ops::Range, slice, time::Duration};

/// How often a case may run before it counts as passing.
const MOST_TRIALS: u32 = 1000;
/// For a failure that comes once in thousands of runs.
pub const RARE_TRIALS: Trials = Trials {
    patience: Duration::from_secs(30),
    ..Trials::until_failure(60_000)
};
/// A second run of a sequence in one process would have the first as its earlier cases.
const SEQUENCE_TRIALS: u32 = 1;
/// While searching, a call that takes this long counts as hung. The result is confirmed in full.
const SHORT_TIMEOUT: Duration = Duration::from_millis(250);

/// A case, and how it failed.
pub(super) type Failing = (Case, Outcome);

/// A case that failed in a campaign.
#[derive(Serialize, Deserialize)]
pub struct Suspect {
    pub case: Case,
    pub outcome: Outcome,
    /// The journal's numbers for its batch, and its own place in that.
    pub batch: Range<u64>,
    pub position: usize,
    /// False if the batch failed as a whole, so that `case` is only a guess.
    pub certain: bool,
}

impl Suspect {
    /// For the last of cases that ran one by one.
    pub fn alone(case: Case, outcome: Outcome) -> Self {
        Self {
            case,
            outcome,
            batch: 0..1,
            position: 0,
            certain: true,
        }
    }

    /// Moves it to the end of cases that end with its batch.
    pub fn last_of(&self, mut cases: Vec<Case>) -> Vec<Case> {
        let place = (cases.len() + self.position).checked_sub(self.batch.clone().count());
        if let Some(place) = place.filter(|&place| place < cases.len()) {
            cases.remove(place);
        }
        cases.push(self.case.clone());
        cases
    }

    /// For a batch that failed as a whole, as the journal has it.
    pub fn of_batch(
        oracle: &Oracle,
        mut cases: Vec<Case>,
        journal: &Pages,
        failure: Failure,
        faulted: bool,
    ) -> Self {
        // A misuse would hide the failure behind its own verdict.
        let is_valid = |index: &usize| cases[*index].misuse(&oracle.limits).is_none();
        let position = (0..=journal.trace.case().min(cases.len() - 1))
            .rev()
            .chain(0..cases.len())
            .find(is_valid)
            .unwrap_or(0);
        let (certain, case) = (cases.len() == 1, cases.swap_remove(position));
        Self {
            outcome: Outcome::new(oracle, &case, failure.into(), faulted),
            case,
            batch: journal.batch(),
            position,
            certain,
        }
    }
}

/// A failing case as a file. It claims neither to be minimized nor confirmed.
pub fn file_of(device: &Isolated, case: &Case, outcome: &Outcome) -> CaseFile {
    let facts = |finding: &Finding| {
        let first = finding.mismatches.first();
        FindingFacts {
            kind: finding.kind.to_string(),
            signature: signature(case, finding),
            summary: finding.summary.clone(),
            profile: device.oracle.profile.to_string(),
            texfuzz: env!("CARGO_PKG_VERSION").into(),
            failures: outcome.failures,
            trials: outcome.trials,
            expected: first
                .map(|first| describe_expected(device.oracle.profile, case, first))
                .unwrap_or_default(),
            got: first
                .map(|first| spell_words(&first.got[..case.schedule().width()]))
                .unwrap_or_default(),
            ..FindingFacts::default()
        }
    };
    CaseFile {
        reported: None,
        export: None,
        case: case.clone(),
        observed: Some(device.observed(outcome)),
        finding: outcome.finding().map(facts),
    }
}

/// The last of the cases, after as many of the others as the limits of a case allow.
pub fn sequence(cases: &[Case], batched: bool) -> Option<Case> {
    let (last, earlier) = cases.split_last()?;
    let earlier = &earlier[earlier.len() - last.room_for(earlier)..];
    Some(Case {
        earlier: earlier.to_vec(),
        batched: batched && !earlier.is_empty(),
        ..last.clone()
    })
}

/// A failure that did not recur, as a cause that says so. `history` ends with its case.
pub fn unreproduced(device: &Isolated, mut history: &[Case], outcome: &Outcome) -> Option<Cause> {
    let mut file = file_of(device, &sequence(history, false)?, outcome);
    while history.len() > 1 && file.to_toml().len() > MAX_FILE_BYTES / 2 {
        history = &history[history.len() / 2..];
        file.case = sequence(history, false)?;
    }
    let facts = file.finding.as_mut()?;
    (facts.signature, facts.unreproduced) = (format!("{}+unconfirmed", facts.kind), true);
    Some(Cause::new(file, outcome.finding()?.clone(), false))
}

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

/// Runs cases and tells whether they fail in a given way.
pub struct Retester<'a> {
    pub device: &'a mut Isolated,
    pub symptom: Symptom,
}

impl Retester<'_> {
    pub fn timeout(&self) -> Duration {
        let usual = self.device.settings.timeout;
        if self.symptom.kind == Kind::Hang {
            usual.min(SHORT_TIMEOUT)
        } else {
            usual
        }
    }

    pub fn try_case(
        &mut self,
        case: &Case,
        trials: Trials,
        timeout: Duration,
    ) -> Result<Option<Outcome>, Stop> {
        let outcome = self.device.order(case, trials, timeout, None)?;
        let resembles = outcome
            .finding()
            .is_some_and(|finding| Symptom::from(finding).resembles(self.symptom));
        if outcome.faulted && !resembles && self.device.other_fault.is_none() {
            self.device.other_fault = Some(file_of(self.device, case, &outcome));
        }
        // A neighbour's allocations look like a leak now and then, so retries would find one.
        let is_noise = self.symptom.kind == Kind::Leak && outcome.failures < outcome.trials;
        Ok((resembles && !is_noise).then_some(outcome))
    }

    fn fails(&mut self, case: Option<Case>, most: u32) -> Result<Option<Failing>, Stop> {
        let Some(case) = case else { return Ok(None) };
        self.device.refresh();
        Ok(self
            .try_case(&case, Trials::until_failure(most), self.timeout())?
            .map(|outcome| (case, outcome)))
    }

    /// Tries the suspect alone, then its batch, then ever more of what ran before that.
    /// `history` gives up to so many cases, ending with the batch.
    pub fn reproduce(
        &mut self,
        suspect: &Suspect,
        history: impl Fn(usize) -> Vec<Case>,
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
        let batch = suspect.batch.clone().count();
        let lengths = [batch, 16, 512, MAX_EARLIER]
            .into_iter()
            .filter(|&length| length >= batch);
        let mut tried = 1;
        for (length, batched) in [(batch, true)]
            .into_iter()
            .chain(lengths.map(|length| (length, false)))
        {
            let mut cases = history(length);
            if cases.len() <= tried {
                continue;
            }
            tried = if batched { 1 } else { cases.len() };
            if suspect.certain {
                cases = suspect.last_of(cases);
            } else {
                let limits = self.device.oracle.limits;
                cases.retain(|case| case.misuse(&limits).is_none());
            }
            if let Some(whole) = self.fails(sequence(&cases, batched), SEQUENCE_TRIALS)? {
                let any_case = suspect.outcome.faulted || !suspect.certain;
                return Ok(Some(if any_case {
                    self.shortest_start(&cases, whole)
                } else {
                    whole
                }));
            }
        }
        Ok(None)
    }

    /// The last resort: the case alone, as often as a rare failure needs.
    pub fn persist(&mut self, case: &Case) -> Result<Option<Failing>, Stop> {
        if matches!(self.symptom.kind, Kind::Hang | Kind::Leak) {
            return Ok(None);
        }
        self.device.refresh();
        let seen = self.try_case(case, RARE_TRIALS, self.timeout())?;
        Ok(seen.map(|outcome| (case.clone(), outcome)))
    }

    /// For a fault that valid cases do not repeat: the case that brings it on, if that is a misuse.
    pub fn misuse_behind(
        &mut self,
        suspect: &Suspect,
        history: impl Fn(usize) -> Vec<Case>,
    ) -> Result<Option<Case>, Stop> {
        let limits = self.device.oracle.limits;
        let is_misuse = |case: &Case| case.misuse(&limits).is_some();
        for (length, batched) in [(suspect.batch.clone().count(), true), (MAX_EARLIER, false)] {
            let mut cases = history(length);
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
}
