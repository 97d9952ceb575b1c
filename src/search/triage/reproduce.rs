//! A failure in a campaign as a suspect, and running cases to see whether they fail as it did.

use super::known::{Symptom, signature};
use crate::{
    case::{Case, CaseFile, Failure, FindingFacts, spell_words},
    device::{
        child::{Stop, journal::Pages},
        isolated::{Batches, Isolated, Outcome, Trials},
        judge::{Finding, Kind, Oracle, describe_expected},
    },
};
use serde::{Deserialize, Serialize};
use std::{ops::Range, time::Duration};

/// For a failure that comes once in thousands of runs.
pub const RARE_TRIALS: Trials = Trials {
    patience: Duration::from_secs(30),
    ..Trials::until_failure(60_000)
};
/// While searching, a call that takes this long counts as hung. The result is confirmed in full.
const SHORT_TIMEOUT: Duration = Duration::from_millis(250);

/// A case, and how it failed.
pub(super) type Failing = (Case, Outcome);

/// Gives the batches of up to so many cases, ending with a suspect's.
pub trait History: Fn(usize) -> Vec<Vec<Case>> + Copy {}

impl<T: Fn(usize) -> Vec<Vec<Case>> + Copy> History for T {}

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

    /// Batches that end with its own, with this case as the one to judge.
    pub fn among(&self, mut batches: Vec<Vec<Case>>) -> Batches {
        // The journal keeps only the latest inputs.
        if batches
            .last()
            .is_none_or(|own| own.len() != self.batch.clone().count())
        {
            batches = vec![vec![self.case.clone()]];
            return Batches { batches, judged: 0 };
        }
        Batches {
            batches,
            judged: self.position,
        }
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

    /// Runs a case, and keeps it if it faults the device in another way.
    pub fn run(&mut self, case: &Case, trials: Trials, timeout: Duration) -> Result<Outcome, Stop> {
        let outcome = self.device.order(case, trials, timeout, None)?;
        if outcome.faulted && !self.is_shown_by(&outcome) && self.device.other_fault.is_none() {
            self.device.other_fault = Some(file_of(self.device, case, &outcome));
        }
        Ok(outcome)
    }

    pub(super) fn is_shown_by(&self, outcome: &Outcome) -> bool {
        outcome
            .finding()
            .is_some_and(|it| self.symptom.resembles(it.into()))
    }

    pub fn try_case(
        &mut self,
        case: &Case,
        trials: Trials,
        timeout: Duration,
    ) -> Result<Option<Outcome>, Stop> {
        let outcome = self.run(case, trials, timeout)?;
        Ok(Some(outcome).filter(|it| self.is_shown_by(it)))
    }

    pub(super) fn fails(&mut self, case: Option<Case>, most: u32) -> Result<Option<Failing>, Stop> {
        let Some(case) = case else { return Ok(None) };
        self.device.refresh();
        Ok(self
            .try_case(&case, Trials::until_failure(most), self.timeout())?
            .map(|outcome| (case, outcome)))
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
}
