//! Keeps a worker running on one device.

use super::{
    health::{Health, Watch},
    options::{WorkerOptions, Workload},
    stats::Stats,
    worker::{Order, Reply, Worker},
};
use crate::{
    case::Case,
    device::{
        child::{Child, Inherit, Stop, Watched, interrupted, journal::Pages},
        isolated::Isolated,
    },
    search::{
        store::Found,
        triage::{Causes, KnownCause, Suspect},
    },
};
use std::{
    ops::Range,
    path::PathBuf,
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

/// How long a worker gets to finish, before failures that look known are left out. After a signal
/// it gets no longer at all.
const GRACE: Duration = Duration::from_secs(1);
/// How many workers in a row may end without finishing a batch.
const MOST_FAILED_WORKERS: u32 = 8;

pub enum Event {
    /// What was counted since the last one, and the batch to resume from.
    Progress(Box<Stats>, u64),
    Found(Box<Found>),
    /// The finding with this signature gave way to a simpler one of the same cause.
    Retired(String),
    Note(String),
}

pub struct Campaign<'a> {
    pub device: Isolated,
    pub(super) out: PathBuf,
    stop_at_first: bool,
    pub causes: Causes,
    /// The causes whose files this run made.
    pub(super) made: Vec<usize>,
    /// The signatures of accepted findings that now fail in another way, and so are no cause.
    pub(super) changed: Vec<String>,
    watch: Watch,
    /// The batch that the worker has come to.
    next_batch: u64,
    /// The case of the last failure that was looked into, before it was minimized.
    pub(super) culprit: Option<Case>,
    /// Cases that its workers have run and judged.
    pub(super) cases: u64,
    /// How many sound workers were ended, to free an exclusive device.
    pub(super) handovers: u32,
    notify: Box<dyn FnMut(Event) + 'a>,
}

pub(super) fn batches_in(
    journal: &Pages,
    numbers: Range<u64>,
    workload: &Workload,
) -> Vec<Vec<Case>> {
    let batches = journal.batches(numbers).into_iter();
    batches
        .map(|batch| batch.iter().map(|it| workload.case_of(it)).collect())
        .collect()
}

impl<'a> Campaign<'a> {
    pub fn new(
        device: Isolated,
        out: PathBuf,
        stop_at_first: bool,
        notify: impl FnMut(Event) + 'a,
    ) -> Self {
        Self {
            device,
            out,
            stop_at_first,
            causes: Causes::default(),
            made: Vec::new(),
            changed: Vec::new(),
            watch: Watch::default(),
            next_batch: 0,
            culprit: None,
            cases: 0,
            handovers: 0,
            notify: Box::new(notify),
        }
    }

    pub(super) fn is_done(&self) -> bool {
        self.stop_at_first && self.causes.standing().any(|(_, it)| !it.accepted)
    }

    pub(super) fn add(&mut self, stats: Stats, health: &Health) -> Result<(), Stop> {
        self.cases += stats.cases;
        let state = self.watch.add(health);
        self.tell(Event::Progress(stats.into(), self.next_batch));
        state
    }

    pub(super) fn count_for(&mut self, cause: usize) -> Result<(), Stop> {
        let mut stats = Stats::default();
        stats.count_for(&self.causes.all()[cause].known);
        self.add(stats, &Health::default())
    }

    pub(super) fn lose_batch(&mut self, reason: &str) -> Result<(), Stop> {
        self.tell(Event::Note(format!("a batch was lost: {reason}")));
        self.watch.add(&Health::of_lost_batch(reason))
    }

    /// Fails if the run ended while its cases were being lost.
    pub(super) fn check_health(&self) -> Result<(), Stop> {
        self.watch.health.check()
    }

    pub(super) fn tell(&mut self, event: Event) {
        (self.notify)(event);
    }

    /// Runs until the cases are done or `time_is_up`.
    pub fn run(
        &mut self,
        mut options: WorkerOptions,
        time_is_up: &dyn Fn() -> bool,
    ) -> Result<(), Stop> {
        let mut failed = 0;
        while !self.is_done() && !time_is_up() {
            let known = self.causes.known();
            if known.iter().any(KnownCause::is_near_everything) {
                return Err(Stop::Unusable("even the simplest case faults it".into()));
            }
            let (mut worker, handovers) = (self.start_worker(&options)?, self.handovers);
            if self.supervise(&mut worker, &options, time_is_up)? {
                break;
            }
            let next_batch = worker.journal().next_batch.load(Relaxed);
            let got_on = next_batch > options.first_batch + 1 || self.handovers > handovers;
            failed = if got_on { 0 } else { failed + 1 };
            if failed > MOST_FAILED_WORKERS + 4 * known.len() as u32 {
                self.check_health()?;
                return Err(Stop::Unusable(format!(
                    "{failed} workers in a row ended before they finished a batch"
                )));
            }
            options.first_batch = options.first_batch.max(next_batch);
        }
        self.check_health()
    }

    pub(super) fn start_worker(&mut self, options: &WorkerOptions) -> Result<Child<Worker>, Stop> {
        let child = self.device.unused_child(Inherit::Messages)?;
        Ok(child.assign(&Worker(
            WorkerOptions {
                out: self.out.clone(),
                ..options.clone()
            },
            self.causes.known(),
        )))
    }

    /// Returns whether the worker finished, rather than failed.
    pub(super) fn supervise(
        &mut self,
        worker: &mut Child<Worker>,
        options: &WorkerOptions,
        time_is_up: &dyn Fn() -> bool,
    ) -> Result<bool, Stop> {
        let mut finishing: Option<Instant> = None;
        loop {
            if finishing.is_none() && (self.is_done() || time_is_up() || interrupted()) {
                worker.send(Order::Finish);
                finishing = Some(Instant::now());
            }
            let is_overdue = finishing.is_some_and(|since| since.elapsed() > GRACE);
            let watched = worker.watch(self.device.settings.timeout)?;
            self.next_batch = options
                .first_batch
                .max(worker.journal().next_batch.load(Relaxed));
            let mut worker_is_lost = matches!(watched, Watched::Reply(Reply::Failed(_)));
            match watched {
                Watched::Reply(Reply::Progress(stats, health)) => self.add(*stats, &health)?,
                Watched::Reply(Reply::Suspect(suspect) | Reply::Failed(suspect)) => {
                    let looks_known = |it| self.causes.may_explain(&suspect.case, it);
                    let is_left_out = (is_overdue || interrupted())
                        && !worker_is_lost
                        && suspect.outcome.finding().is_some_and(looks_known);
                    if !self.is_done() && !is_left_out {
                        if self.device.info.is_exclusive {
                            // Its context would keep every trial from opening the device.
                            worker.end();
                            self.handovers += u32::from(!worker_is_lost);
                            worker_is_lost = true;
                        }
                        self.examine(&suspect, worker.journal(), &options.workload)?;
                    }
                    if worker_is_lost {
                        return Ok(false);
                    }
                    if self.is_done() && finishing.is_none() {
                        worker.send(Order::Finish);
                        finishing = Some(Instant::now());
                    }
                    worker.send(Order::GoOn(self.causes.known()));
                }
                Watched::Reply(Reply::CannotStart(error)) => {
                    return Err(Stop::Unusable(error.to_string()));
                }
                Watched::Reply(Reply::Finished) => return Ok(true),
                Watched::Failed(failure) => {
                    let (journal, oracle) = (worker.journal(), &self.device.oracle);
                    let cases = batches_in(journal, journal.batch(), &options.workload).concat();
                    if !cases.is_empty() {
                        let suspect = Suspect::of_batch(oracle, cases, journal, failure, true);
                        self.examine(&suspect, journal, &options.workload)?;
                    }
                    return Ok(false);
                }
                Watched::Ended(status) => {
                    let next = if options.feed.is_none() {
                        "; starting another"
                    } else {
                        ""
                    };
                    self.tell(Event::Note(format!("the worker ended ({status}){next}")));
                    return Ok(false);
                }
                Watched::Nothing => {}
            }
            // Someone is waiting, and the worker is stuck in a call or has much left to judge.
            if is_overdue && interrupted() {
                return Ok(true);
            }
        }
    }
}
