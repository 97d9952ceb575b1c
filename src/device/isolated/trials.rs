//! The children that open a device and run single cases on it, and what they are told and reply.

use super::{frequency::Frequency, leak};
use crate::{
    case::{Case, Failure, FindingFacts, Named, Observation},
    device::{
        child::{Link, NoOrder, Role},
        cuda::code,
        driver::{DeviceInfo, Driver, DriverName, OpenError},
        judge::{Changes, Finding, Judgement, Kind, Oracle, Verdict, condense},
        lower::BATCH_STAGING_BYTES,
        run::Runner,
    },
    model::Profile,
};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// Which device to use, and how.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub driver: DriverName,
    pub device: u32,
    pub profile: Option<Profile>,
    /// How long one driver call may take.
    pub timeout: Duration,
    /// Without it: 64 on hardware, and no limit on the simulator.
    pub max_device_faults: Option<u32>,
}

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

    /// For a saved finding that comes and goes: it runs until it fails, or its rate says that it is
    /// gone. If the patience ends first, passing proves nothing.
    pub fn to_rule_out(facts: &FindingFacts) -> Option<Self> {
        let frequency = Frequency::of(facts);
        let comes_and_goes = frequency.is_intermittent() || facts.kind == Kind::Unstable.name();
        comes_and_goes.then(|| Self {
            patience: Duration::from_secs(120),
            ..Self::until_failure(frequency.runs_to_rule_out())
        })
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
    /// The number of the trial that `judgement` is of, counted from 1.
    pub first_failure: u32,
    /// Whether the failures differed among themselves.
    pub varied: bool,
    /// Whether it ruined the context, crashed or hung.
    pub faulted: bool,
    /// How it differs from the recording that it was compared with.
    pub changes: Option<Changes>,
}

impl Outcome {
    pub fn new(oracle: &Oracle, case: &Case, observation: Observation, faulted: bool) -> Self {
        Self::judged(oracle.judge(case, &observation), case, observation, faulted)
    }

    fn judged(judgement: Judgement, case: &Case, observation: Observation, faulted: bool) -> Self {
        Self {
            observation: condense(case, observation, &judgement.verdict),
            trials: 1,
            first_failure: 1,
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

    pub fn frequency(&self) -> Frequency {
        Frequency {
            failures: self.failures,
            trials: self.trials,
        }
    }

    /// The trouble with the machine that kept the case from being judged.
    pub fn trouble(&self) -> Option<&Failure> {
        let is_unjudged = matches!(self.judgement.verdict, Verdict::Unsupported(_));
        (self.observation.failure.as_ref()).filter(|it| is_unjudged && code::is_trouble(it))
    }
}

/// Counts a driver's devices.
#[derive(Serialize, Deserialize)]
pub struct Counter(pub DriverName);

impl Role for Counter {
    type After = ();
    type Order = NoOrder;
    type Reply = Result<u32, OpenError>;
}

impl Counter {
    pub fn serve(self, link: Link<Self>) {
        link.send(Driver::load(&self.0, &link.journal.trace).and_then(|it| it.device_count()));
    }
}

/// Opens a device, for the role that follows.
#[derive(Serialize, Deserialize)]
pub struct Opener(pub Settings);

impl Role for Opener {
    type After = ();
    type Order = NoOrder;
    type Reply = Result<DeviceInfo, OpenError>;
}

pub struct OpenDevice {
    pub runner: Runner,
    pub oracle: Oracle,
}

impl Opener {
    pub fn serve(self, link: Link<Self>) -> Option<OpenDevice> {
        let opened = Runner::open(&self.0.driver, self.0.device, &link.journal.trace);
        let runner = opened.map_err(|error| link.send(Err(error))).ok()?;
        let info = &runner.device.info;
        link.send(Ok(info.clone()));
        let oracle = Oracle::new(self.0.profile, &info.environment, info.limits);
        Some(OpenDevice { runner, oracle })
    }
}

/// Batches as a worker ran them, and the place of the case to judge in the last one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Batches {
    pub batches: Vec<Vec<Case>>,
    pub judged: usize,
}

impl Batches {
    pub fn case(&self) -> &Case {
        &self.batches[self.batches.len() - 1][self.judged]
    }

    /// Every case, without those that follow the judged one.
    pub fn up_to_judged(&self) -> Vec<Case> {
        let mut cases = self.batches.concat();
        let later = self.batches.last().map_or(0, Vec::len) - self.judged - 1;
        cases.truncate(cases.len() - later);
        cases
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Test {
    /// A case, and the recording to compare it with.
    Case(Box<Case>, Trials, Option<Observation>),
    Replay(Batches),
}

impl Test {
    pub fn case(&self) -> &Case {
        match self {
            Self::Case(case, ..) => case,
            Self::Replay(batches) => batches.case(),
        }
    }
}

/// Runs and judges one case at a time.
#[derive(Serialize, Deserialize)]
pub struct Tester;

impl Role for Tester {
    type After = Opener;
    type Order = Test;
    type Reply = Outcome;
}

impl Tester {
    pub fn serve(self, link: Link<Self>, device: &mut OpenDevice) {
        while let Some(test) = link.receive() {
            link.send(match test {
                Test::Case(case, trials, recording) => {
                    run_trials(device, &case, trials, recording.as_ref())
                }
                Test::Replay(made) => {
                    let seen =
                        run_batches(&mut device.runner, &made).unwrap_or_else(Observation::from);
                    Outcome::new(&device.oracle, made.case(), seen, device.runner.is_ruined())
                }
            });
        }
    }
}

/// Makes the calls that a worker makes for these batches.
fn run_batches(
    runner: &mut Runner,
    Batches { batches, judged }: &Batches,
) -> Result<Observation, Failure> {
    let (mut staging, mut seen) = (runner.staging(BATCH_STAGING_BYTES)?, Vec::new());
    for cases in batches {
        staging.load(cases, &runner.target(true));
        runner.run_batch(&mut staging, cases)?;
        seen = staging.read(cases);
    }
    Ok(seen.swap_remove(*judged))
}

fn run_trials(
    device: &mut OpenDevice,
    case: &Case,
    trials: Trials,
    recording: Option<&Observation>,
) -> Outcome {
    let start = Instant::now();
    let mut trial = || {
        let mut observation = leak::run_with_control(&mut device.runner, case);
        let changes = recording.map(|recording| Changes::between(case, recording, &observation));
        let mut judgement = device.oracle.judge(case, &observation);
        if judgement.differs() {
            device.runner.run_again(case, &mut observation);
            judgement = device.oracle.judge(case, &observation);
        }
        Outcome {
            changes,
            ..Outcome::judged(judgement, case, observation, device.runner.is_ruined())
        }
    };
    let mut sum = trial();
    while sum.trials < trials.most
        && sum.failures < trials.enough_failures
        && !sum.faulted
        && sum.trouble().is_none()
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
            first_failure: if sum.failures > 0 {
                sum.first_failure
            } else {
                trials
            },
            ..if sum.failures > 0 { sum } else { next }
        };
    }
    sum
}
