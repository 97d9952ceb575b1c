//! Runs and judges cases in a child process, so that no failure costs more than its case.

use super::{
    DEFAULT_MAX_DEVICE_FAULTS, Settings, Stop,
    child::{Child, Inherit, Served, Watched},
    interrupted,
    link::{Order, Report},
};
use crate::{
    case::{Case, CaseFile, Observation, Observed},
    driver::{DeviceInfo, OpenError},
    judge::{Changes, Finding, Judgement, Kind, Oracle, Verdict, condense},
};
use serde::{Deserialize, Serialize};
use std::{
    thread,
    time::{Duration, Instant},
};

/// How often a device that worked may fail to open, or a child be killed, before giving up.
const RETRIES: u32 = 3;

/// How often to run a case. Whichever limit is reached first ends the trials.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Trials {
    pub most: u32,
    pub enough_failures: u32,
    pub patience: Duration,
}

impl Trials {
    pub const ONE: Self = Self::until_failure(1);

    pub const fn until_failure(most: u32) -> Self {
        Self {
            most,
            enough_failures: 1,
            patience: Duration::from_secs(3),
        }
    }

    pub const fn all(most: u32) -> Self {
        Self {
            enough_failures: most,
            ..Self::until_failure(most)
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    /// Of the first trial that failed, or else of the last.
    pub judgement: Judgement,
    /// Of the same trial, cut down to what a file needs.
    pub observation: Observation,
    pub trials: u32,
    pub failures: u32,
    /// Whether the failures differed among themselves.
    pub varied: bool,
    /// Whether it ruined the context, crashed or hung.
    pub faulted: bool,
    /// How it differs from the recording that it was compared with.
    pub changes: Option<Changes>,
}

impl Outcome {
    pub fn new(oracle: &Oracle, case: &Case, observation: Observation, faulted: bool) -> Self {
        let judgement = oracle.judge(case, &observation);
        Self {
            observation: condense(case, observation, &judgement.verdict),
            trials: 1,
            failures: judgement.verdict.finding().is_some().into(),
            judgement,
            varied: false,
            faulted,
            changes: None,
        }
    }

    pub fn finding(&self) -> Option<&Finding> {
        self.judgement.verdict.finding()
    }
}

/// The child's half of [`Isolated::repeat`].
pub(super) fn run_trials(
    served: &mut Served,
    case: &Case,
    trials: Trials,
    recording: Option<&Observation>,
) -> Outcome {
    let start = Instant::now();
    let mut trial = || {
        let observation = served.runner.run(case);
        let changes = recording.map(|recording| Changes::between(case, recording, &observation));
        Outcome {
            changes,
            ..Outcome::new(&served.oracle, case, observation, served.runner.is_ruined())
        }
    };
    let mut sum = trial();
    while sum.trials < trials.most
        && sum.failures < trials.enough_failures
        && !sum.faulted
        && start.elapsed() < trials.patience
    {
        let next = trial();
        let (trials, failures, faulted) =
            (sum.trials + 1, sum.failures + next.failures, next.faulted);
        let varied = sum.varied
            || (sum.failures > 0
                && next.failures > 0
                && sum.observation.runs != next.observation.runs);
        sum = Outcome {
            trials,
            failures,
            varied,
            faulted,
            ..if sum.failures > 0 { sum } else { next }
        };
    }
    sum
}

pub struct Isolated {
    pub settings: Settings,
    pub info: DeviceInfo,
    pub oracle: Oracle,
    /// The child, and whether it has run anything.
    child: Option<(Child, bool)>,
    faults: u32,
    /// The first trial that faulted the device in another way than the failure under study.
    pub other_fault: Option<CaseFile>,
}

impl Isolated {
    pub fn open(settings: Settings) -> Result<Self, OpenError> {
        let (child, info) = Child::start(&settings, Inherit::Messages)?;
        let oracle = Oracle::new(settings.profile, &info.environment, info.limits);
        Ok(Self {
            settings,
            info,
            oracle,
            child: Some((child, false)),
            faults: 0,
            other_fault: None,
        })
    }

    /// How many devices the driver shows. It opens none.
    pub fn device_count(settings: &Settings) -> Result<u32, OpenError> {
        Child::count_devices(settings)
    }

    pub fn observed(&self, outcome: &Outcome) -> Observed {
        Observed {
            environment: self.info.environment.clone(),
            observation: outcome.observation.clone(),
        }
    }

    /// Makes the next trial the first of its process.
    pub fn refresh(&mut self) {
        self.child.take_if(|(_, used)| *used);
    }

    /// Ends the child, which frees its context.
    pub fn close(&mut self) {
        self.child = None;
    }

    pub fn count_fault(&mut self) {
        self.faults += 1;
    }

    pub fn faults(&self) -> u32 {
        self.faults
    }

    /// Fails if the device may not be used any more.
    pub fn check(&self) -> Result<(), Stop> {
        let usual = (!self.info.environment.simulated).then_some(DEFAULT_MAX_DEVICE_FAULTS);
        match self.settings.max_device_faults.or(usual) {
            Some(limit) if self.faults >= limit.max(1) => Err(Stop::FaultLimit(limit)),
            _ if interrupted() => Err(Stop::Interrupted),
            _ => Ok(()),
        }
    }

    /// Hands over the child that opened the device if it has run nothing, or else a new one.
    pub(super) fn unused_child(&mut self) -> Result<Child, Stop> {
        self.check()?;
        self.refresh();
        match self.child.take() {
            Some((child, _)) => Ok(child),
            None => self.start_child(Inherit::Messages),
        }
    }

    /// Starts another child on the same device, which may need a moment after a fault.
    fn start_child(&self, inherit: Inherit) -> Result<Child, Stop> {
        let mut attempt = 0;
        loop {
            self.check()?;
            attempt += 1;
            match Child::start(&self.settings, inherit) {
                Ok((child, _)) => return Ok(child),
                Err(error) if attempt > RETRIES => return Err(Stop::Unusable(error.to_string())),
                Err(_) => thread::sleep(Duration::from_millis(250) * attempt),
            }
        }
    }

    /// Runs a case once. A failed call, crash or leak must recur in a fresh process, and a hang
    /// with twice the time, since earlier cases and neighbours can cause all of them.
    pub fn run(&mut self, case: &Case) -> Result<Outcome, Stop> {
        self.run_against(case, None)
    }

    /// [`Self::run`], which also compares with a recording.
    pub fn run_against(
        &mut self,
        case: &Case,
        recording: Option<&Observation>,
    ) -> Result<Outcome, Stop> {
        if !case.earlier.is_empty() {
            self.refresh();
        }
        let was_fresh = !self.child.as_ref().is_some_and(|(_, used)| *used);
        let mut first = self.order(case, Trials::ONE, self.settings.timeout, recording)?;
        let Some(kind) = first
            .finding()
            .map(|finding| finding.kind)
            .filter(|kind| !kind.is_about_values())
        else {
            return Ok(first);
        };
        let must_recur = matches!(kind, Kind::Hang | Kind::Leak);
        match self.check() {
            Err(stop) if must_recur => {
                first.judgement.verdict =
                    Verdict::Unsupported(format!("a {kind} was not confirmed: {stop}"));
                Ok(first)
            }
            Ok(()) if must_recur || !was_fresh => {
                self.refresh();
                self.order(case, Trials::ONE, 2 * self.settings.timeout, recording)
            }
            _ => Ok(first),
        }
    }

    pub fn repeat(&mut self, case: &Case, trials: Trials) -> Result<Outcome, Stop> {
        self.order(case, trials, self.settings.timeout, None)
    }

    pub(super) fn order(
        &mut self,
        case: &Case,
        trials: Trials,
        timeout: Duration,
        recording: Option<&Observation>,
    ) -> Result<Outcome, Stop> {
        for _ in 0..=RETRIES {
            self.check()?;
            let mut child = match self.child.take() {
                Some((child, _)) => child,
                None => self.start_child(Inherit::Nothing)?,
            };
            child
                .link
                .send(&Order::Run(case.clone().into(), trials, recording.cloned()));
            let Some(outcome) = self.await_outcome(&mut child, case, timeout)? else {
                continue;
            };
            if outcome.faulted {
                self.count_fault();
            } else {
                self.child = Some((child, true));
            }
            return Ok(outcome);
        }
        Err(Stop::Unusable(
            "its worker processes keep being killed, perhaps for lack of memory".into(),
        ))
    }

    /// Gives nothing if somebody killed the child.
    fn await_outcome(
        &self,
        child: &mut Child,
        case: &Case,
        timeout: Duration,
    ) -> Result<Option<Outcome>, Stop> {
        loop {
            match child.watch(timeout)? {
                Watched::Report(Report::Outcome(outcome)) => return Ok(Some(*outcome)),
                Watched::Failed(failure) => {
                    return Ok(Some(Outcome::new(&self.oracle, case, failure.into(), true)));
                }
                Watched::Ended(_) => return Ok(None),
                _ if interrupted() => return Err(Stop::Interrupted),
                _ => {}
            }
        }
    }
}
