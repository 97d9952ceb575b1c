//! From an observation to a verdict.

mod assumptions;
mod changes;
mod condense;
mod differences;
mod dumps;
mod mended;
#[cfg(test)]
mod tests;
mod values;
mod verdict;

pub use {
    changes::Changes, condense::condense, differences::Differences, mended::Mended,
    values::describe_expected, verdict::*,
};

use crate::{
    case::{Binding, Case, Environment, Failure, Limits, Observation, Observed, Readback},
    device::driver::code,
    model::{
        Profile,
        deviation::{self, Deviation, Deviations},
        documented,
    },
};
use serde::{Deserialize, Serialize};
use values::Values;

/// What results are held against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Oracle {
    pub profile: Profile,
    /// Whether known deviations are findings: only when the documented profile was asked for.
    pub raises_deviations: bool,
    /// For the alignment requirements.
    pub limits: Limits,
    /// The compute capability, or 0 if it is not known.
    pub capability: u32,
}

impl Oracle {
    /// The profile that was asked for, or else the one that suits the device.
    pub fn new(asked: Option<Profile>, environment: &Environment, limits: Limits) -> Self {
        Self {
            profile: asked.unwrap_or(Profile::suiting(environment)),
            raises_deviations: asked == Some(Profile::Documented),
            limits,
            capability: environment.capability().unwrap_or(0),
        }
    }

    /// For a stored observation.
    pub fn for_recording(asked: Option<Profile>, environment: &Environment) -> Self {
        Self::new(asked, environment, Limits::DOCUMENTED)
    }

    pub fn judge(&self, case: &Case, observation: &Observation) -> Judgement {
        if let Some(misuse) = case.misuse(&self.limits) {
            return Judgement {
                verdict: Verdict::Misuse(misuse),
                tallies: Vec::new(),
                shown: Deviations::NONE,
            };
        }
        let Values {
            verdict: from_values,
            tallies,
            mut shown,
        } = self.judge_values(case, observation);
        let from_failure = observation
            .failure
            .iter()
            .map(|failure| judge_failure(case, failure));
        let from_getters = observation
            .readbacks
            .iter()
            .filter_map(|readback| judge_readback(case, readback));
        let empty = tallies.iter().all(|tally| tally.total() == 0)
            && from_values.is_none()
            && observation.dumps.is_empty()
            && (observation.fields_read == 0 || !case.fetches.is_empty())
            && observation.failure.is_none();
        let nothing =
            empty.then(|| Verdict::Unsupported("the observation holds no results".into()));
        let verdicts = from_failure
            .chain(from_values)
            .chain(from_getters)
            .chain(nothing)
            .inspect(|verdict| {
                if let Verdict::KnownDeviation(deviation, _) = verdict {
                    shown.insert(*deviation);
                }
            });
        let verdict = match verdicts.min_by_key(urgency) {
            Some(Verdict::KnownDeviation(deviation, finding)) if self.raises_deviations => {
                Verdict::Finding(Finding {
                    deviation: Some(deviation),
                    ..finding
                })
            }
            other => other.unwrap_or(Verdict::Pass),
        };
        Judgement {
            verdict,
            tallies,
            shown,
        }
    }

    /// A case that this one may act as explains a finding only if it explains every result.
    fn judge_values(&self, case: &Case, seen: &Observation) -> Values {
        let judge = |case: &Case| {
            let mut values = values::judge(self.profile, self.capability, case, &seen.runs);
            let in_memory = dumps::judge(case, &seen.dumps).map(Verdict::Finding);
            values.verdict = in_memory.or(values.verdict);
            values
        };
        let own = judge(case);
        if let Some(Verdict::Finding(finding)) = &own.verdict {
            for (deviation, other) in deviation::rewritten(case) {
                let values = judge(&other);
                if let None | Some(Verdict::KnownDeviation(..)) = values.verdict {
                    let verdict = Some(Verdict::KnownDeviation(deviation, finding.clone()));
                    return Values { verdict, ..values };
                }
            }
        }
        own
    }

    /// A deviation counts as gone only if the whole case ran and nothing else was wrong with it.
    pub fn mended(&self, case: &Case, recorded: &Observed, now: &Observation) -> Vec<Mended> {
        let then = Self::for_recording(None, &recorded.environment);
        let before = then.judge(case, &recorded.observation).shown;
        let lenient = Self {
            raises_deviations: false,
            ..*self
        };
        let is_sound = || lenient.judge(case, now).verdict.finding().is_none();
        if before.is_empty() || now.failure.is_some() || !is_sound() {
            return Vec::new();
        }
        let shown: Vec<_> = (case.bindings().iter())
            .filter_map(|&binding| Some((binding, self.shown_through(binding, case, now)?)))
            .collect();
        let mended = |deviation| {
            let is_gone = |&(binding, now): &(Binding, Deviations)| {
                let before = then.shown_through(binding, case, &recorded.observation);
                before.is_some_and(|it| it.contains(deviation)) && !now.contains(deviation)
            };
            let remaining = shown.iter().find(|(_, now)| now.contains(deviation));
            shown.iter().any(is_gone).then(|| Mended {
                deviation,
                remains_for: remaining.map(|&(binding, _)| binding),
            })
        };
        let steady = before.iter().filter(|deviation| !deviation.is_erratic());
        steady.filter_map(mended).collect()
    }

    /// The deviations in what one binding returned, unless it returned nothing.
    fn shown_through(
        &self,
        binding: Binding,
        case: &Case,
        seen: &Observation,
    ) -> Option<Deviations> {
        let mut own = seen.clone();
        own.runs.retain(|run| run.binding == binding);
        own.dumps.retain(|dump| dump.binding == binding);
        own.readbacks.retain(|read| read.binding == binding);
        let is_empty = own.runs.is_empty() && own.dumps.is_empty() && own.readbacks.is_empty();
        // Getters that return every field as it was set leave nothing but their count.
        let is_empty = is_empty && !(case.fetches.is_empty() && own.fields_read > 0);
        (!is_empty || own.failure.is_some()).then(|| self.judge(case, &own).shown)
    }
}

/// The lowest is the case's verdict.
fn urgency(verdict: &Verdict) -> u8 {
    match verdict {
        Verdict::Finding(_) => 0,
        Verdict::Unsupported(_) => 1,
        _ => 2,
    }
}

fn named_or_finding(deviation: Option<Deviation>, finding: Finding) -> Verdict {
    match deviation {
        Some(deviation) => Verdict::KnownDeviation(deviation, finding),
        None => Verdict::Finding(finding),
    }
}

fn judge_failure(case: &Case, failure: &Failure) -> Verdict {
    let summary = code::describe_failure(failure);
    if let Some(assumption) = assumptions::refused(case, failure) {
        return Verdict::Unsupported(format!("{summary}; {assumption}"));
    }
    let kind = match failure {
        // A neighbour can use up the watchdog's time, so this must recur, as any hang must.
        Failure::Error {
            code: code::LAUNCH_TIMEOUT,
            ..
        } => Kind::Hang,
        Failure::Error { .. } if !code::could_not_check(failure) => Kind::Error,
        Failure::Crash { .. } => Kind::Crash,
        Failure::Hang { .. } => Kind::Hang,
        Failure::Leak { .. } => Kind::Leak,
        Failure::Error { .. } | Failure::Unsupported { .. } => {
            return Verdict::Unsupported(summary);
        }
    };
    let finding = Finding {
        kind,
        summary,
        failure: Some(failure.clone()),
        ..Finding::default()
    };
    named_or_finding(deviation::explains_failure(case, failure), finding)
}

fn judge_readback(case: &Case, readback: &Readback) -> Option<Verdict> {
    let bound = case.described(readback.step);
    if bound.is_some_and(|bound| documented::allows_readback(&bound, readback)) {
        return None;
    }
    let Readback {
        binding,
        field,
        set,
        got,
        ..
    } = readback;
    let finding = Finding {
        kind: Kind::WrongValue,
        summary: format!("the {binding}'s getter gives {got:#x} for {field}, not {set:#x}"),
        readback: Some(readback.clone()),
        wrong: 1,
        ..Finding::default()
    };
    Some(named_or_finding(
        bound.and_then(|bound| deviation::explains_readback(&bound, readback)),
        finding,
    ))
}
