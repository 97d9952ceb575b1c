//! From a case that fails to a finding: its rate, its minimized form, and a confirmation.

use super::{
    cause::Cause,
    intermittent::{MISS, RATE_TRIALS, measure, show_instability},
    known::{KnownCause, Symptom, covers},
    misread::{is_one_misreading, with_one_number_less},
    predict::{is_valid, learn, predicts},
    reproduce::{RARE_TRIALS, Retester, file_of},
};
use crate::{
    case::{Binding, Case},
    device::{
        child::Stop,
        isolated::{Frequency, Isolated, Outcome, Trials},
        judge::{Finding, Kind},
    },
    search::{
        minimize::{Trial, minimize},
        sampler_error::SamplerError,
    },
};
use std::time::{Duration, Instant};

/// Trials that tell a steady failure from an intermittent one.
const STEADY_TRIALS: u32 = 24;
/// Minimizing ends with the best case so far after this long.
const MINIMIZE_TIME: Duration = Duration::from_secs(120);

pub struct Triaged {
    pub cause: Cause,
    /// What cut the work short.
    pub stop: Option<Stop>,
}

/// Minimizes a case that fails as `outcome` shows, away from the `known` causes, and confirms the
/// result in a fresh process. Gives nothing if the outcome is no finding, or does not recur there.
pub fn shrink(
    device: &mut Isolated,
    case: Case,
    outcome: Outcome,
    known: &[KnownCause],
) -> Option<Triaged> {
    let finding = outcome.finding()?;
    let foreign = known
        .iter()
        .filter(|it| it.is_foreign_to(&case, finding))
        .collect();
    let errors: Vec<_> = known.iter().filter_map(|cause| cause.acts_as).collect();
    let is_new = !predicts(&device.oracle, &errors, &case, finding);
    let retester = Retester {
        symptom: Symptom::from(outcome.finding()?),
        device,
    };
    let mut triage = Triage {
        retester,
        case,
        intermittent: outcome.failures < outcome.trials,
        outcome,
        trials: Trials::ONE,
        avoided_errors: if is_new { &errors } else { &[] },
        foreign,
        acts_as: None,
        minimized: false,
        confirmed: false,
    };
    let stop = triage
        .run()
        .and_then(|()| triage.keep_to_one_bug())
        .and_then(|()| triage.learn(&errors))
        .err();
    let Triage {
        retester: Retester { device, symptom },
        case,
        outcome,
        acts_as,
        minimized,
        confirmed,
        ..
    } = triage;
    if !confirmed && stop.is_none() {
        return None;
    }
    let mut file = file_of(device, &case, &outcome);
    if let Some(facts) = &mut file.finding {
        (facts.minimized, facts.confirmed) = (minimized, confirmed);
        facts.acts_as = acts_as.map(|it| it.to_string()).unwrap_or_default();
    }
    // The cause is described before launches are repeated to show an instability. Otherwise a later
    // failure would need the `repeats` feature to be recognized.
    let mut cause = Cause::new(file, outcome.finding()?.clone(), outcome.faulted);
    if confirmed && outcome.failures < outcome.trials && symptom.kind.is_about_values()
        || outcome.varied
    {
        show_instability(device, &mut cause.file, &outcome);
        cause.known.signature = cause.facts().signature;
    }
    Some(Triaged { cause, stop })
}

struct Triage<'a> {
    retester: Retester<'a>,
    /// The best case so far, and how it failed.
    case: Case,
    outcome: Outcome,
    /// How a candidate is tried.
    trials: Trials,
    /// A candidate has passed if the sampler errors of other findings predict its values, or if it has
    /// become a case of one of the foreign causes. A cubemap that fails would otherwise be minimized to
    /// 1D layers, if those fail for a reason of their own.
    avoided_errors: &'a [SamplerError],
    foreign: Vec<&'a KnownCause>,
    acts_as: Option<SamplerError>,
    intermittent: bool,
    minimized: bool,
    confirmed: bool,
}

impl Triage<'_> {
    fn run(&mut self) -> Result<(), Stop> {
        self.find_rate()?;
        let start = (self.case.clone(), self.outcome.clone());
        // Trials in one process are quick, but one may leave behind what the next needs to fail.
        for always_fresh in [false, true]
            .into_iter()
            .filter(|&fresh| fresh || start.0.earlier.is_empty())
        {
            self.minimize(always_fresh)?;
            if self.compare_bindings()? {
                self.minimize(always_fresh)?;
            }
            if self.confirm()? {
                return Ok(());
            }
            (self.case, self.outcome, self.minimized) = (start.0.clone(), start.1.clone(), false);
            // A hang that passes with time is a slow call, and would be one again.
            if self.retester.symptom.kind == Kind::Hang {
                break;
            }
        }
        self.confirm().map(drop)
    }

    /// Two small errors in the level can add up to a wrong value that neither gives alone, and holding
    /// the kind of failure fixed then keeps both. Such a finding would pass once either is fixed. So a
    /// case that one misread number explains takes its place, even if that is only inexact.
    fn keep_to_one_bug(&mut self) -> Result<(), Stop> {
        let oracle = self.retester.device.oracle;
        let is_plain = self.confirmed && !self.intermittent && self.case.earlier.is_empty();
        let is_about_values = self.retester.symptom.kind.is_about_values();
        if !is_plain
            || !is_about_values
            || is_one_misreading(&oracle, &self.case, &self.outcome.observation)
        {
            return Ok(());
        }
        for case in with_one_number_less(&self.case)
            .into_iter()
            .filter(|it| is_valid(&oracle, it))
        {
            self.retester.device.refresh();
            let (trials, timeout) = (Trials::all(STEADY_TRIALS), self.retester.timeout());
            let seen = self.retester.try_case(&case, trials, timeout)?;
            if let Some(seen) = seen.filter(|it| is_one_misreading(&oracle, &case, &it.observation))
            {
                self.adopt(case, seen);
                break;
            }
        }
        Ok(())
    }

    /// Finds the error that a steady wrong value acts as.
    fn learn(&mut self, known: &[SamplerError]) -> Result<(), Stop> {
        let is_plain = self.confirmed && !self.intermittent && self.case.earlier.is_empty();
        let Some(finding) = self.outcome.finding().filter(|_| is_plain) else {
            return Ok(());
        };
        let oracle = self.retester.device.oracle;
        self.acts_as = learn(self.retester.device, &self.case, finding, known)?;
        if self
            .acts_as
            .is_none_or(|it| predicts(&oracle, &[it], &self.case, finding))
        {
            return Ok(());
        }
        // It leans on a known error, and would pass once that is fixed. Asking for what the driver
        // does anyway leaves the new one alone.
        let mut leaned_on = known.to_vec();
        leaned_on.retain(|&it| Some(it) != self.acts_as);
        let alone = SamplerError::applied(&leaned_on, &self.case, None);
        if is_valid(&oracle, &alone) {
            self.retester.device.refresh();
            let (trials, timeout) = (Trials::all(STEADY_TRIALS), self.retester.timeout());
            if let Some(seen) = self.retester.try_case(&alone, trials, timeout)? {
                self.adopt(alone, seen);
            }
        }
        Ok(())
    }

    fn measure(&mut self, timeout: Duration) -> Result<Option<Outcome>, Stop> {
        let faults = self.outcome.faulted;
        measure(&mut self.retester, &self.case, faults, timeout)
    }

    /// Finds out how often the case fails, and so how often a candidate must be tried.
    fn find_rate(&mut self) -> Result<(), Stop> {
        let timeout = self.retester.timeout();
        let mut seen = self
            .retester
            .try_case(&self.case, Trials::all(STEADY_TRIALS), timeout)?;
        let steady = |seen: &Outcome| seen.failures == seen.trials && !seen.varied;
        self.intermittent |=
            self.retester.symptom.kind == Kind::Unstable || !seen.as_ref().is_some_and(steady);
        if self.intermittent {
            seen = self.measure(timeout)?.or(seen);
            let once = Frequency {
                failures: 1,
                trials: RATE_TRIALS,
            };
            let frequency = seen.as_ref().map_or(once, Outcome::frequency);
            // A smaller case fails less often. Asking for several failures keeps luck from
            // leading to one that hardly fails at all.
            let enough_failures = if self.outcome.faulted { 1 } else { 3 };
            self.trials = match frequency.runs_to_see(MISS) {
                most @ ..=2000 => Trials {
                    enough_failures,
                    ..Trials::until_failure(most.max(200))
                },
                most => Trials {
                    most,
                    ..RARE_TRIALS
                },
            };
        }
        if let Some(seen) = seen {
            self.adopt(self.case.clone(), seen);
        }
        Ok(())
    }

    fn adopt(&mut self, case: Case, outcome: Outcome) {
        self.retester.symptom = outcome
            .finding()
            .map_or(self.retester.symptom, Symptom::from);
        (self.case, self.outcome) = (case, outcome);
    }

    /// What fails through references alone is judged beside objects, so that one cause does not
    /// get two kinds. Says whether that changed the case.
    fn compare_bindings(&mut self) -> Result<bool, Stop> {
        let both = Case {
            binding: Binding::Both,
            ..self.case.clone()
        };
        if self.case.binding != Binding::Reference
            || both.misuse(&self.retester.device.oracle.limits).is_some()
        {
            return Ok(false);
        }
        let seen = self
            .retester
            .try_case(&both, self.trials, self.retester.timeout())?;
        let differs = seen.filter(|seen| {
            seen.finding()
                .is_some_and(|finding| finding.kind == Kind::BindingMismatch)
        });
        Ok(differs.map(|seen| self.adopt(both, seen)).is_some())
    }

    fn minimize(&mut self, always_fresh: bool) -> Result<(), Stop> {
        let (start, mut stop, mut out_of_time) = (Instant::now(), None, false);
        let minimized = minimize(self.case.clone(), &mut |candidate| {
            out_of_time = start.elapsed() > MINIMIZE_TIME;
            if out_of_time {
                return Trial::Stop;
            }
            if always_fresh {
                self.retester.device.refresh();
            }
            match self
                .retester
                .try_case(candidate, self.trials, self.retester.timeout())
            {
                Ok(Some(seen)) if self.is_the_same_failure(candidate, &seen) => {
                    self.outcome = seen;
                    Trial::Fails
                }
                Ok(_) => Trial::Passes,
                Err(cause) => {
                    stop = Some(cause);
                    Trial::Stop
                }
            }
        });
        (self.case, self.minimized) = (minimized, stop.is_none() && !out_of_time);
        stop.map_or(Ok(()), Err)
    }

    fn is_the_same_failure(&self, case: &Case, seen: &Outcome) -> bool {
        let is_same = |finding: &Finding| {
            self.is_of_its_kind(finding)
                && !predicts(
                    &self.retester.device.oracle,
                    self.avoided_errors,
                    case,
                    finding,
                )
                && !covers(&self.foreign, case, finding)
        };
        seen.failures >= self.trials.enough_failures && seen.finding().is_some_and(is_same)
    }

    /// A gross error is only inexact where the documents are loose, so it may become a wrong value as
    /// its case shrinks. So may a binding mismatch, if some part of its case only spared the objects.
    /// An intermittent failure is of whatever kind its luck makes it.
    fn is_of_its_kind(&self, finding: &Finding) -> bool {
        let objects_err = (finding.mismatches.iter()).any(|it| it.binding == Binding::Object);
        self.intermittent
            || match (self.retester.symptom.kind, finding.kind) {
                (Kind::Inexact, Kind::WrongValue) => true,
                (Kind::BindingMismatch, Kind::WrongValue) => objects_err,
                (own, kind) => own == kind,
            }
    }

    fn confirm(&mut self) -> Result<bool, Stop> {
        self.retester.device.refresh();
        let timeout = 2 * self.retester.device.settings.timeout;
        let seen = match self.intermittent {
            true => self.measure(timeout)?,
            false => self
                .retester
                .try_case(&self.case, Trials::all(STEADY_TRIALS), timeout)?,
        };
        if let Some(seen) = seen {
            (self.outcome, self.confirmed) = (seen, true);
        }
        Ok(self.confirmed)
    }
}
