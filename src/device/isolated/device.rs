//! The supervisor's side: it keeps a child ready, and counts the device's faults.

use super::tickets::Tickets;
use super::trials::{Batches, Counter, Opener, Outcome, Settings, Test, Tester, Trials};
use crate::{
    case::{Case, CaseFile, Failure, Observation, Observed},
    device::{
        child::{Child, Inherit, Stop, Watched, interrupted},
        cuda::code,
        driver::{DeviceInfo, OpenError},
        judge::{Kind, Oracle, Verdict},
    },
};
use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

const DEFAULT_MAX_DEVICE_FAULTS: u32 = 64;
/// How often a device that worked may fail to open, or a child be killed, before giving up.
const RETRIES: u32 = 3;

/// The counts belong to the process, since a command may open one device many times.
fn faults_by_device() -> MutexGuard<'static, BTreeMap<u32, u32>> {
    static FAULTS: Mutex<BTreeMap<u32, u32>> = Mutex::new(BTreeMap::new());
    FAULTS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Isolated {
    pub settings: Settings,
    pub info: DeviceInfo,
    pub oracle: Oracle,
    /// There is at most one child, which has run nothing or else has run cases.
    unused: Option<Child<Opener>>,
    used: Option<Child<Tester>>,
    tickets: Option<Tickets>,
    witness: Option<Case>,
    /// The first trial that faulted the device in another way than the failure under study.
    pub other_fault: Option<CaseFile>,
}

impl Isolated {
    pub fn open(settings: Settings) -> Result<Self, OpenError> {
        let (child, info) = Child::start(&Opener(settings.clone()), Inherit::Messages)?;
        let info = info?;
        let oracle = Oracle::new(settings.profile, &info.environment, info.limits);
        Ok(Self {
            settings,
            info,
            oracle,
            unused: Some(child),
            used: None,
            tickets: Tickets::of_process(),
            witness: None,
            other_fault: None,
        })
    }

    /// How many devices the driver shows. It opens none.
    pub fn device_count(settings: &Settings) -> Result<u32, OpenError> {
        Child::start(&Counter(settings.driver.clone()), Inherit::Nothing)?.1
    }

    pub fn observed(&self, outcome: &Outcome) -> Observed {
        Observed {
            environment: self.info.environment.clone(),
            observation: outcome.observation.clone(),
        }
    }

    /// Makes the next trial the first of its process.
    pub fn refresh(&mut self) {
        self.used = None;
    }

    /// Ends the child, which frees its context.
    pub fn close(&mut self) {
        (self.unused, self.used) = (None, None);
    }

    /// For a process that will run no case.
    pub fn take_no_ticket(&mut self) {
        self.tickets = None;
    }

    pub fn count_fault(&mut self) {
        *faults_by_device().entry(self.settings.device).or_default() += 1;
        self.tickets.iter().for_each(Tickets::spend);
    }

    pub fn faults(&self) -> u32 {
        faults_by_device()
            .get(&self.settings.device)
            .map_or(0, |&count| count)
    }

    pub fn fault_limit(&self) -> Option<u32> {
        let usual = (!self.info.environment.simulated).then_some(DEFAULT_MAX_DEVICE_FAULTS);
        self.settings.max_device_faults.or(usual)
    }

    /// Fails if the device may not be used any more.
    pub fn check(&self) -> Result<(), Stop> {
        match (self.fault_limit(), &self.tickets) {
            (Some(limit), _) if self.faults() >= limit.max(1) => {
                return Err(Stop::FaultLimit(limit));
            }
            (Some(limit), Some(tickets)) => tickets.hold(limit)?,
            _ => {}
        }
        if interrupted() {
            Err(Stop::Interrupted)
        } else {
            Ok(())
        }
    }

    /// Hands over the child that opened the device if it has run nothing. Otherwise it starts
    /// another, for which the device may need a moment after a fault.
    pub fn unused_child(&mut self, inherit: Inherit) -> Result<Child<Opener>, Stop> {
        self.refresh();
        let mut attempt = 0;
        loop {
            self.check()?;
            if let Some(child) = self.unused.take() {
                return Ok(child);
            }
            attempt += 1;
            let started = Child::start(&Opener(self.settings.clone()), inherit);
            match started.and_then(|(child, info)| info.map(|_| child)) {
                Ok(child) => return Ok(child),
                Err(error) if attempt > RETRIES => return Err(Stop::Unusable(error.to_string())),
                Err(_) => self.pause(attempt),
            }
        }
    }

    /// Runs a case once. A failed call, crash or leak must recur in a fresh process, since earlier
    /// cases can cause them, and a hang must recur with twice the time, since a neighbour can cause that.
    /// With a recording, the outcome says how it differs from that.
    pub fn run(&mut self, case: &Case, recording: Option<&Observation>) -> Result<Outcome, Stop> {
        if !case.earlier.is_empty() {
            self.refresh();
        }
        let was_fresh = self.used.is_none();
        let mut first = self.order(case, Trials::ONE, self.settings.timeout, recording)?;
        let Some(kind) = first
            .finding()
            .map(|finding| finding.kind)
            .filter(|kind| !kind.is_about_values())
        else {
            return Ok(first);
        };
        let must_recur = kind == Kind::Hang;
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

    /// Notes how a case went. If the driver calls it unsupported, the last case that passed shows
    /// whether the driver still runs anything.
    pub fn witness(&mut self, case: &Case, outcome: &Outcome) -> Result<(), Stop> {
        let is_refused = matches!(outcome.observation.failure, Some(Failure::Error { .. }));
        match (&outcome.judgement.verdict, self.witness.take()) {
            (Verdict::Pass, _) if case.earlier.is_empty() => self.witness = Some(case.clone()),
            (Verdict::Unsupported(_), Some(witness)) if is_refused => {
                let verdict = self.repeat(&witness, Trials::ONE)?.judgement.verdict;
                self.witness = Some(witness);
                if let Verdict::Unsupported(reason) = verdict {
                    self.refresh();
                    return Err(Stop::NotJudging(reason));
                }
            }
            (_, witness) => self.witness = witness,
        }
        Ok(())
    }

    pub fn order(
        &mut self,
        case: &Case,
        trials: Trials,
        timeout: Duration,
        recording: Option<&Observation>,
    ) -> Result<Outcome, Stop> {
        self.test(
            &Test::Case(case.clone().into(), trials, recording.cloned()),
            timeout,
        )
    }

    /// Runs batches in a fresh process.
    pub fn replay(&mut self, batches: &Batches) -> Result<Outcome, Stop> {
        self.refresh();
        self.test(&Test::Replay(batches.clone()), self.settings.timeout)
    }

    /// Waits a little for trouble with the machine to pass, and fails if it does not.
    fn test(&mut self, test: &Test, timeout: Duration) -> Result<Outcome, Stop> {
        let mut attempt = 0;
        loop {
            let outcome = self.test_once(test, timeout)?;
            attempt += 1;
            match outcome.trouble() {
                None => return Ok(outcome),
                Some(failure) if attempt > RETRIES => {
                    self.refresh();
                    return Err(Stop::NotJudging(code::describe_failure(failure)));
                }
                Some(_) => self.pause(attempt),
            }
        }
    }

    /// The simulator has no neighbour to wait for.
    fn pause(&self, attempt: u32) {
        if !self.info.environment.simulated && !interrupted() {
            thread::sleep(Duration::from_millis(250) * attempt);
        }
    }

    fn test_once(&mut self, test: &Test, timeout: Duration) -> Result<Outcome, Stop> {
        for _ in 0..=RETRIES {
            self.check()?;
            let mut child = match self.used.take() {
                Some(child) => child,
                None => self.unused_child(Inherit::Nothing)?.assign(&Tester),
            };
            child.send(test.clone());
            let Some(outcome) = self.await_outcome(&mut child, test.case(), timeout)? else {
                continue;
            };
            if outcome.faulted {
                self.count_fault();
            } else {
                self.used = Some(child);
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
        child: &mut Child<Tester>,
        case: &Case,
        timeout: Duration,
    ) -> Result<Option<Outcome>, Stop> {
        loop {
            match child.watch(timeout)? {
                Watched::Reply(outcome) => return Ok(Some(outcome)),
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
