//! The findings that a team has accepted, so that only new ones fail its campaigns.

use super::{stats::Stats, supervisor::Campaign};
use crate::{
    case::{CaseFile, FindingFacts},
    device::{
        isolated::{Isolated, Trials},
        judge::{Finding, Verdict},
    },
    search::{
        store::{self, shown},
        triage::{Cause, MOST_SURVEY_FAULTS, Symptom},
    },
    text::count,
};
use serde::{Deserialize, Serialize};
use std::{
    fs,
    path::{Path, PathBuf},
};

#[derive(Clone, Default)]
pub struct Baseline(Vec<(PathBuf, CaseFile)>);

/// What a run made of an accepted finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Accepted {
    pub file: String,
    pub signature: String,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Reproduces,
    /// Its case passed.
    Gone,
    /// Its case failed in another way, which may be a new bug.
    Changed,
    /// Its case could not run, or would have cost a device fault.
    NotReplayed,
}

impl State {
    pub fn text(self) -> &'static str {
        match self {
            Self::Reproduces => "still reproduces",
            Self::Gone => "no longer reproduces",
            Self::Changed => "now fails in another way",
            Self::NotReplayed => "was not replayed",
        }
    }
}

impl Accepted {
    pub fn describe(&self, stats: &Stats) -> String {
        let (file, state) = (&self.file, self.state.text());
        match stats.failures_of(&self.signature) {
            0 => format!("accepted: {file} {state}"),
            failures => format!(
                "accepted: {file} {state}; it explains {}",
                count(failures, "failure")
            ),
        }
    }
}

impl Baseline {
    /// Reads a finding or a folder of them. `warn` is told of each case that can explain nothing.
    pub fn read(path: &Path, warn: impl Fn(String)) -> Result<Self, String> {
        let refused = |cause| format!("a baseline is a finding or a folder of findings; {cause}");
        fs::metadata(path).map_err(|error| refused(format!("{}: {error}", shown(path))))?;
        let mut files = Vec::new();
        for found in store::walk(path, store::SET_ASIDE) {
            let found = found.map_err(refused)?;
            if found != path && !store::has_ending(&found, "toml") {
                continue;
            }
            let file = CaseFile::read(&found).map_err(|error| refused(error.to_string()))?;
            let is_confirmed = file.finding.as_ref().is_some_and(|facts| facts.confirmed);
            if is_confirmed && Cause::of_file(file.clone()).is_some() {
                files.push((found, file));
            } else {
                warn(format!(
                    "{} is no confirmed finding, so it accepts no failure",
                    shown(&found)
                ));
            }
        }
        Ok(Self(files))
    }

    /// Replays each finding, so that a bug that was fixed cannot hide a new one. Those that fault
    /// the device get at most half of the faults allowed, if `may_fault`. The causes are for [`Campaign::accept`].
    pub fn replay(&self, device: &mut Isolated, may_fault: bool) -> (Vec<Accepted>, Vec<Replayed>) {
        let allowed = device.fault_limit().unwrap_or(u32::MAX);
        let mut spare_faults = if may_fault { allowed / 2 } else { 0 };
        let (mut accepted, mut causes) = (Vec::new(), Vec::<Replayed>::new());
        for (path, file) in &self.0 {
            let Some(mut cause) = Cause::of_file(file.clone()) else {
                continue;
            };
            let signature = cause.known.signature.clone();
            // The folders of many nights hold many copies.
            let is_a_copy = |Replayed(other, state): &Replayed| {
                other.known.signature == signature
                    && *state == State::Reproduces
                    && !other.differs_from(&cause)
            };
            if causes.iter().any(is_a_copy) {
                continue;
            }
            let cost = u32::from(cause.known.faults);
            let left = spare_faults.checked_sub(cost);
            spare_faults = left.unwrap_or(0);
            let state = left
                .and_then(|_| state_of(&cause, device))
                .unwrap_or(State::NotReplayed);
            // Probing a device fault repeats it, so that too must leave the campaign its half.
            if state == State::Reproduces && spare_faults >= cost * MOST_SURVEY_FAULTS {
                let (before, known) = (device.faults(), causes.iter().map(|it| it.0.known.clone()));
                // A device that stops here stops the campaign next, which says why.
                let _ = cause.prepare_to_accept(device, &known.collect::<Vec<_>>());
                spare_faults = spare_faults.saturating_sub(device.faults() - before);
            }
            let file = path.display().to_string();
            accepted.push(Accepted {
                file,
                signature,
                state,
            });
            causes.push(Replayed(cause, state));
        }
        device.refresh();
        (accepted, causes)
    }
}

pub struct Replayed(Cause, State);

impl Campaign<'_> {
    pub fn accept(&mut self, replayed: Vec<Replayed>) {
        for Replayed(cause, state) in replayed {
            let facts = cause.facts();
            let can_explain = match state {
                State::Reproduces | State::NotReplayed => true,
                State::Gone => false,
                // One that predicts values takes no failure that is not its own.
                State::Changed => !facts.acts_as.is_empty(),
            };
            if can_explain {
                self.causes.add_accepted(cause);
            } else if state == State::Changed {
                self.changed.push(facts.signature);
            }
        }
    }
}

fn is_steady(facts: &FindingFacts) -> bool {
    Trials::to_rule_out(facts).is_none()
}

fn values(finding: &Finding) -> impl PartialEq + use<> {
    let wrong = finding
        .mismatches
        .iter()
        .map(|it| (it.step, it.slot, it.got));
    (
        wrong.collect::<Vec<_>>(),
        finding.wrong_words.clone(),
        finding.readback.clone(),
    )
}

/// Gives nothing if the case cannot run here, or not as often as its rate asks.
fn state_of(cause: &Cause, device: &mut Isolated) -> Option<State> {
    let (facts, case) = (cause.facts(), &cause.file.case);
    let trials = Trials::to_rule_out(&facts).unwrap_or(Trials::ONE);
    let mut run = |is_fresh: bool| {
        if is_fresh || !case.earlier.is_empty() {
            device.refresh();
        }
        let outcome = device.repeat(case, trials).ok()?;
        let ran_out_of_time = outcome.failures == 0 && outcome.trials < trials.most;
        (!ran_out_of_time).then_some(outcome.judgement.verdict)
    };
    let now = match run(false)? {
        Verdict::Pass => return Some(State::Gone),
        Verdict::Misuse(_) | Verdict::Unsupported(_) => return None,
        Verdict::KnownDeviation(..) if cause.finding.deviation.is_some() => {
            return Some(State::Reproduces);
        }
        Verdict::KnownDeviation(..) => return Some(State::Gone),
        Verdict::Finding(finding) => finding,
    };
    let has_other_values = is_steady(&facts) && values(&now) != values(&cause.finding);
    // Values that differ from one process to the next, such as addresses, tell nothing.
    let has_changed = !Symptom::from(&now).resembles(cause.known.symptom)
        || has_other_values
            && run(true)?
                .finding()
                .is_some_and(|again| values(again) == values(&now));
    Some(if has_changed {
        State::Changed
    } else {
        State::Reproduces
    })
}
