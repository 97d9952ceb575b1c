//! A case with what is known of it: from a driver, from its recording, or from the model alone.

use crate::{
    case::{Case, CaseFile, Environment, Limits, Observation, Run, Words},
    device::{
        isolated::Frequency,
        judge::{Finding, Kind, Mismatch, Oracle, Verdict},
    },
    model::{self, Profile, deviation::Deviation},
};
use serde::Serialize;
use std::time::{Duration, Instant};

/// A case that keeps passing gets this many runs to show a rare failure, if they are quick.
const MOST_TRIALS: u32 = 400;
/// This many failures tell the frequency well enough.
const ENOUGH_FAILURES: u32 = 20;
/// A rare finding runs until this many have failed, or until its stored rate says that it is gone.
const RARE_FAILURES: u32 = 4;
const PATIENCE: Duration = Duration::from_secs(5);
/// Addresses can recur only between runs, so a slow unstable case gets this many, within a minute.
const LEAST_UNSTABLE_TRIALS: u32 = 3;
/// How many results of each launch the model predicts when nothing was observed.
const PREDICTED_SLOTS: usize = 4096;

/// A device that survives whatever a case does to it.
pub trait Bench {
    fn environment(&self) -> Environment;
    fn oracle(&self) -> Oracle;
    /// Runs and judges a case once, or says why the device may not be used.
    fn run(&mut self, case: &Case) -> Result<Trial, String>;
    /// Makes the next run the first of its process.
    fn refresh(&mut self);
    /// Counts a device fault that another program is about to cause, unless no more are allowed.
    fn spend_fault(&mut self) -> bool;
}

pub struct Trial {
    pub observation: Observation,
    pub verdict: Verdict,
    /// Whether it ruined the context, crashed or hung.
    pub faulted: bool,
}

impl Trial {
    pub fn failed(&self) -> bool {
        self.verdict.fault().is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Run,
    Recording,
    Model,
}

#[derive(Clone)]
pub struct Subject {
    pub case: Case,
    pub oracle: Oracle,
    pub origin: Origin,
    /// Absent when the model stands in for a device.
    pub environment: Option<Environment>,
    pub observation: Observation,
    pub verdict: Verdict,
    pub frequency: Option<Frequency>,
    /// What the later failing runs returned.
    pub recurrences: Vec<Observation>,
    /// Whether the minimizer could simplify it no further.
    pub minimized: bool,
    /// What a reader must know to weigh the rest.
    pub remarks: Vec<String>,
}

impl Subject {
    /// From the file's recording, or from the model if it has none.
    pub fn from_file(file: &CaseFile, profile: Option<Profile>) -> Self {
        let Some(observed) = &file.observed else {
            return Self::predicted(&file.case, profile);
        };
        let oracle = Oracle::for_recording(profile, &observed.environment);
        let mut judgement = oracle.judge(&file.case, &observed.observation);
        judgement.withhold_empty_pass(&observed.observation);
        let facts = file.finding.as_ref();
        let frequency = facts.map(Frequency::of);
        Self {
            origin: Origin::Recording,
            environment: Some(observed.environment.clone()),
            frequency: frequency.filter(|counted| counted.trials > 0),
            minimized: facts.is_some_and(|facts| facts.minimized),
            ..Self::bare(
                &file.case,
                oracle,
                observed.observation.clone(),
                judgement.verdict,
            )
        }
    }

    /// What a healthy Hopper GPU would return. Only its values can be predicted, not its errors.
    pub fn predicted(case: &Case, profile: Option<Profile>) -> Self {
        let oracle = Oracle::new(profile, &Environment::default(), Limits::DOCUMENTED);
        let mut observation = Observation::default();
        if case
            .misuse(&oracle.limits)
            .is_none_or(|misuse| misuse.harmless)
        {
            model::for_each_launch(case, |step, model| {
                let slots = model.schedule.slots();
                let spread = (0..slots).step_by(slots.div_ceil(PREDICTED_SLOTS).max(1));
                observation.runs.push(Run {
                    binding: case.bindings()[0],
                    step,
                    words: Words::Sparse(spread.map(|slot| (slot, model.answer(slot))).collect()),
                });
            });
        }
        Self::judged(case, oracle, observation)
    }

    fn judged(case: &Case, oracle: Oracle, observation: Observation) -> Self {
        let verdict = oracle.judge(case, &observation).verdict;
        Self::bare(case, oracle, observation, verdict)
    }

    pub(super) fn bare(
        case: &Case,
        oracle: Oracle,
        observation: Observation,
        verdict: Verdict,
    ) -> Self {
        Self {
            case: case.clone(),
            oracle,
            origin: Origin::Model,
            environment: None,
            observation,
            verdict,
            frequency: None,
            recurrences: Vec::new(),
            minimized: false,
            remarks: Vec::new(),
        }
    }

    /// Runs the case often enough to tell how often it fails, and keeps its first failure.
    pub fn from_runs(file: &CaseFile, bench: &mut dyn Bench) -> Result<Self, String> {
        let (case, start) = (&file.case, Instant::now());
        let mut kept = bench.run(case)?;
        let mut frequency = Frequency {
            failures: kept.failed().into(),
            trials: 1,
        };
        let (mut recurrences, mut remarks, mut faults) =
            (Vec::new(), Vec::new(), u32::from(kept.faulted));
        let is_checked = kept.failed() || kept.verdict == Verdict::Pass;
        let is_unstable = kept
            .verdict
            .finding()
            .is_some_and(|finding| finding.kind == Kind::Unstable);
        let least = if is_unstable {
            LEAST_UNSTABLE_TRIALS
        } else {
            1
        };
        let saved = file.finding.as_ref().map(Frequency::of);
        let rare = saved.filter(|it| it.is_intermittent());
        let needed = rare.map_or(0, Frequency::runs_to_rule_out);
        // A second fault shows that the first recurs. More would only cost the device's other users.
        while is_checked
            && faults < 2
            && frequency.failures < ENOUGH_FAILURES
            && ((frequency.trials < MOST_TRIALS && start.elapsed() < PATIENCE)
                || (frequency.trials < least && start.elapsed() < 12 * PATIENCE)
                || (frequency.trials < needed && frequency.failures < RARE_FAILURES))
        {
            if !case.earlier.is_empty() {
                bench.refresh();
            }
            let trial = match bench.run(case) {
                Ok(trial) => trial,
                Err(stop) => {
                    remarks.push(format!("The case was not run again: {stop}."));
                    break;
                }
            };
            if matches!(trial.verdict, Verdict::Unsupported(_)) {
                break;
            }
            frequency.trials += 1;
            frequency.failures += u32::from(trial.failed());
            faults += u32::from(trial.faulted);
            match (kept.failed(), trial.failed()) {
                (false, true) => kept = trial,
                (true, true) => recurrences.push(trial.observation),
                _ => {}
            }
        }
        Ok(Self {
            origin: Origin::Run,
            environment: Some(bench.environment()),
            frequency: is_checked.then_some(frequency),
            recurrences,
            minimized: file.finding.as_ref().is_some_and(|facts| facts.minimized),
            remarks,
            ..Self::bare(case, bench.oracle(), kept.observation, kept.verdict)
        })
    }

    /// The finding, or the one that a known deviation would be.
    pub fn finding(&self) -> Option<&Finding> {
        self.verdict.fault()
    }

    pub fn mismatches(&self) -> &[Mismatch] {
        self.finding().map_or(&[], |finding| &finding.mismatches)
    }

    /// The first run of a step that shows the first wrong result, if there is one. A stored
    /// observation drops repeated runs, so the run is found by what it holds.
    pub fn telling_run(&self, step: usize) -> Option<&Run> {
        let (width, first) = (self.case.schedule().width(), self.mismatches().first());
        let shows =
            |run: &Run| first.is_none_or(|it| run.words.get(it.slot, width) == Some(it.got));
        let mut runs = self.observation.runs.iter();
        runs.find(|run| run.step == step && shows(run))
    }

    pub fn deviation(&self) -> Option<Deviation> {
        match &self.verdict {
            Verdict::KnownDeviation(deviation, _) => Some(*deviation),
            other => other.finding()?.deviation,
        }
    }

    pub fn is_simulated(&self) -> bool {
        self.environment
            .as_ref()
            .is_some_and(|environment| environment.simulated)
    }

    /// Whether the same case gives different results from run to run.
    pub fn is_intermittent(&self) -> bool {
        self.finding().is_some_and(|finding| {
            finding.kind == Kind::Unstable
                || self
                    .frequency
                    .is_some_and(|seen| seen.failures < seen.trials)
                || self
                    .recurrences
                    .iter()
                    .any(|other| other.runs != self.observation.runs)
        })
    }

    /// The verdict as `replay` names it, with its kind or deviation.
    pub fn label(&self) -> String {
        match &self.verdict {
            Verdict::Pass if self.origin == Origin::Model => "not run".into(),
            Verdict::Finding(finding) => format!("finding ({})", finding.kind),
            Verdict::KnownDeviation(deviation, _) => format!("known-deviation ({deviation})"),
            other => other.name().into(),
        }
    }
}
