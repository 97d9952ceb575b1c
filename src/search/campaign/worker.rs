//! A campaign's worker. One thread submits batches to the driver, which gets slower with more,
//! while the others generate and judge.

use super::{
    batch::Batch,
    feed,
    generating::{BatchRequest, Generator},
    health::Health,
    jobs::{self, Again, Job, Jobs},
    options::WorkerOptions,
    precompile::{Precompiler, make_way},
    stats::Stats,
    steering::Learner,
};
use crate::{
    case::{Case, Observation},
    device::{
        child::{Link, Role, UNPOISONED, journal::JournalEntry, resident_bytes},
        driver::{OpenError, code},
        isolated::{OpenDevice, Opener, Outcome},
        judge::{Finding, Oracle, Verdict},
        lower::{BATCH_STAGING_BYTES, Target},
        run::Staging,
    },
    search::{
        store,
        triage::{KnownCause, Suspect, predicted},
    },
};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use serde::{Deserialize, Serialize};
use std::{
    collections::VecDeque,
    fs::File,
    ops::Range,
    os::unix::process::parent_id,
    process,
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, RwLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

/// Staging buffers go round from generating to the device to judging, so there are this many
/// beside those of the batches ahead.
const SPARE_STAGING: u64 = 3;
pub(super) const REPORT_INTERVAL: Duration = Duration::from_millis(100);

/// Runs a campaign, knowing these causes, until [`Reply::Finished`].
#[derive(Serialize, Deserialize)]
pub struct Worker(pub(super) WorkerOptions, pub(super) Vec<KnownCause>);

impl Role for Worker {
    type After = Opener;
    type Order = Order;
    type Reply = Reply;
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// The answer to a suspect.
    GoOn(Vec<KnownCause>),
    Finish,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    CannotStart(OpenError),
    /// What was counted since the last such reply.
    Progress(Box<Stats>, Health),
    Suspect(Box<Suspect>),
    /// A batch failed as a whole, and the worker runs no more.
    Failed(Box<Suspect>),
    Finished,
}

/// What all the worker's threads share.
struct Shared<'a> {
    options: &'a WorkerOptions,
    link: &'a Link<Worker>,
    target: Target,
    oracle: Oracle,
    stats: Mutex<Stats>,
    samples: Mutex<store::Samples>,
    known: RwLock<Vec<KnownCause>>,
    /// Held while a suspect waits for its answer.
    answers: Mutex<Receiver<Vec<KnownCause>>>,
    finishing: Arc<AtomicBool>,
    precompiler: Option<Precompiler>,
    spare_staging: (Sender<Staging>, Receiver<Staging>),
    /// The first case that passed.
    witness: OnceLock<(JournalEntry, Case)>,
}

impl Worker {
    pub fn serve(self, link: Link<Self>, device: &mut OpenDevice) {
        let (options, known) = (&self.0, self.1);
        let (link, (answer, answers)) = (Arc::new(link), unbounded());
        let shared = Shared {
            options,
            link: &link,
            target: device.runner.target(true),
            oracle: device.oracle,
            stats: Mutex::default(),
            samples: store::Samples::new(&options.out, &device.runner.device.info.environment)
                .into(),
            known: RwLock::new(known),
            answers: Mutex::new(answers),
            finishing: Arc::default(),
            precompiler: options.precompile_on.clone().map(Precompiler::start),
            spare_staging: unbounded(),
            witness: OnceLock::new(),
        };
        for _ in 0..options.batches_ahead + SPARE_STAGING {
            match device.runner.staging(BATCH_STAGING_BYTES) {
                Ok(staging) => drop(shared.spare_staging.0.send(staging)),
                Err(failure) => return link.send(Reply::CannotStart(failure.into())),
            }
        }
        let (orders, finishing) = (link.clone(), shared.finishing.clone());
        thread::spawn(move || {
            // It reads on after `Finish`, since the batches that have run still raise suspects.
            while let Some(order) = orders.receive() {
                match order {
                    Order::GoOn(known) => drop(answer.send(known)),
                    Order::Finish => finishing.store(true, Relaxed),
                }
            }
            finishing.store(true, Relaxed);
        });
        // Declared here so that no other thread frees the buffers of batches that never run.
        let mut ahead = VecDeque::new();
        let mut learner = Learner::new(options);
        let failed = thread::scope(|scope| {
            let (jobs, queue) = jobs::queue();
            for _ in 0..options.threads {
                let (shared, queue) = (&shared, queue.clone());
                scope.spawn(move || {
                    shared.precompiler.is_some().then(make_way);
                    queue.for_each(|job| shared.work(job))
                });
            }
            shared.submit(device, &jobs, &mut ahead, &mut learner).err()
        });
        let coverage = learner.finish();
        shared.stats().add(&Stats::of_coverage(&coverage));
        let failed = failed.or_else(|| shared.call_witness(device));
        shared.report_progress();
        shared.set_compiling_paused(true);
        link.send(failed.map_or(Reply::Finished, Reply::Failed));
        // The supervisor ends this process. Leaving by itself could hang in a ruined driver.
        loop {
            thread::park();
        }
    }
}

impl Shared<'_> {
    /// Fails with a guess at the culprit if a batch fails as a whole.
    fn submit(
        &self,
        device: &mut OpenDevice,
        jobs: &Jobs<Sender<Job>>,
        ahead: &mut VecDeque<Receiver<(Batch, Staging)>>,
        learner: &mut Learner,
    ) -> Result<(), Box<Suspect>> {
        let journal = self.link.journal;
        let mut ordered = self.options.first_batch;
        let (mut reported, mut kernels) = (Instant::now(), 0);
        let open = |path| File::open(path).expect(feed::IS_OPEN);
        let feed = self.options.feed.as_ref().map(open);
        let (again, due) = unbounded();
        for number in self.options.first_batch.. {
            if self.finishing.load(Relaxed) {
                break;
            }
            while ordered < number + self.options.batches_ahead {
                let (sender, receiver) = bounded(1);
                let staging = self
                    .spare_staging
                    .1
                    .recv()
                    .expect("its sender is beside it");
                let request = BatchRequest {
                    number: ordered,
                    fed: feed.as_ref().map(feed::receive_batch),
                    coverage: learner.learned(),
                };
                let fed = request.fed.as_ref().map_or(0, Vec::len);
                journal.fed.fetch_add(fed as u64, Relaxed);
                jobs.send(Job::Generate(request, staging, sender));
                ahead.push_back(receiver);
                ordered += 1;
            }
            let Some((mut batch, staging)) = ahead.pop_front().and_then(|batch| batch.recv().ok())
            else {
                break;
            };
            if batch.is_past_the_end {
                break;
            }
            learner.add(std::mem::take(&mut *batch.lesson));
            device
                .runner
                .offer_cubins(std::mem::take(&mut batch.kernels).cubins());
            journal.next_batch.store(number + 1, Relaxed);
            self.run(device, jobs, (batch, staging), Some(again.clone()))?;
            due.try_iter()
                .try_for_each(|due| self.run(device, jobs, due, None))?;
            let loaded = device.runner.modules_loaded();
            self.stats().kernels += loaded - std::mem::replace(&mut kernels, loaded);
            let refused = device.runner.device.api().refused();
            (self.stats().refused_calls).extend(refused.map(|call| call.name().into()));
            if reported.elapsed() > REPORT_INTERVAL {
                self.report_progress();
                reported = Instant::now();
            }
        }
        drop(again);
        due.iter()
            .try_for_each(|due| self.run(device, jobs, due, None))
    }

    fn run(
        &self,
        device: &mut OpenDevice,
        jobs: &Jobs<Sender<Job>>,
        (batch, mut staging): (Batch, Staging),
        again: Again,
    ) -> Result<(), Box<Suspect>> {
        let journal = self.link.journal;
        let numbers = journal.begin_batch(&batch.entries);
        let Err(failure) = device.runner.run_batch(&mut staging, &batch.cases) else {
            jobs.send(Job::Judge(batch, staging, numbers, again));
            return Ok(());
        };
        let _ = self.spare_staging.0.send(staging);
        let faulted = device.runner.is_ruined();
        Err(Suspect::of_batch(&self.oracle, batch.cases, journal, failure, faulted).into())
    }

    /// A driver that began to call everything unsupported shortly before the end has left too
    /// short a gap to be told from one that lacks a feature. It no longer runs what it once did.
    fn call_witness(&self, device: &mut OpenDevice) -> Option<Box<Suspect>> {
        let ((entry, case), journal) = (self.witness.get()?, self.link.journal);
        journal.begin_batch(&[*entry]);
        let failure = device.runner.run(case).failure?;
        if code::could_not_check(&failure) {
            let lost = Health::of_lost_batch(&code::describe_failure(&failure));
            self.stats().health.add(&lost);
            return None;
        }
        let (cases, faulted) = (vec![case.clone()], device.runner.is_ruined());
        Some(Suspect::of_batch(&self.oracle, cases, journal, failure, faulted).into())
    }

    fn stats(&self) -> MutexGuard<'_, Stats> {
        self.stats.lock().expect(UNPOISONED)
    }

    fn report_progress(&self) {
        let mut stats = std::mem::take(&mut *self.stats());
        let compiling = self.precompiler.as_ref();
        stats.resident_bytes = resident_bytes(parent_id())
            + resident_bytes(process::id())
            + compiling.map_or(0, Precompiler::resident_bytes);
        let health = std::mem::take(&mut stats.health);
        self.link.send(Reply::Progress(stats.into(), health));
    }

    fn work(&self, job: Job) {
        match job {
            Job::Generate(_, staging, _) if self.finishing.load(Relaxed) => {
                drop(self.spare_staging.0.send(staging))
            }
            Job::Generate(request, mut staging, done) => {
                let generator = Generator {
                    options: self.options,
                    target: &self.target,
                    precompiler: self.precompiler.as_ref(),
                };
                let (number, known) =
                    (request.number, self.known.read().expect(UNPOISONED).clone());
                let (mut batch, stats) = generator.batch(request, &known);
                self.stats().add(&stats);
                staging.load(&batch.cases, &self.target);
                if let Some(precompiler) = &self.precompiler {
                    batch.kernels = precompiler.expect(staging.modules());
                }
                let _ = done.send((batch, staging));
                generator.announce_kernels_after(number);
            }
            Job::Judge(batch, mut staging, numbers, again) => {
                let observations = staging.read(&batch.cases);
                if again.is_some() {
                    let _ = self.spare_staging.0.send(staging);
                }
                self.judge(batch, observations, &numbers, again);
            }
        }
    }

    fn judge(&self, batch: Batch, seen: Vec<Observation>, numbers: &Range<u64>, again: Again) {
        let (mut stats, mut differing) = (Stats::default(), Batch::default());
        for (position, (entry, case, observation)) in batch.with(seen).enumerate() {
            let judgement = self.oracle.judge(&case, &observation);
            if judgement.differs() && again.is_some() {
                differing.push_again(entry, case, observation);
                continue;
            } else if judgement.differs() {
                // A sample is no finding, so the run goes on without it.
                let _ =
                    self.samples
                        .lock()
                        .expect(UNPOISONED)
                        .offer(&case, &observation, &judgement);
            }
            stats.count(&case, &observation, &judgement);
            if matches!(judgement.verdict, Verdict::Pass) && !entry.probes_leak {
                self.witness.get_or_init(|| (entry, case.clone()));
            }
            if let Some(finding) = judgement.verdict.finding() {
                self.stats().add(&std::mem::take(&mut stats));
                self.raise(&case, finding, || {
                    let outcome = Outcome::new(&self.oracle, &case, observation, false);
                    Suspect {
                        case: case.clone(),
                        outcome,
                        batch: numbers.clone(),
                        position,
                        certain: true,
                    }
                });
            }
        }
        self.stats().add(&stats);
        if let Some((again, due)) = again.zip(differing.staged_again(&self.target)) {
            let _ = again.send(due);
        }
    }

    /// Hands a failure to the supervisor and waits, unless a known cause predicts it.
    fn raise(&self, case: &Case, finding: &Finding, suspect: impl FnOnce() -> Suspect) {
        let known = self.known.read().expect(UNPOISONED);
        if let Some(cause) = predicted(&self.oracle, &*known, case, finding) {
            return self.stats().count_for(&known[cause]);
        }
        drop(known);
        let answers = self.answers.lock().expect(UNPOISONED);
        self.report_progress();
        self.set_compiling_paused(true);
        self.link.send(Reply::Suspect(suspect().into()));
        if let Ok(known) = answers.recv() {
            *self.known.write().expect(UNPOISONED) = known;
            self.set_compiling_paused(false);
        }
    }

    fn set_compiling_paused(&self, is_paused: bool) {
        if let Some(precompiler) = &self.precompiler {
            precompiler.set_paused(is_paused);
        }
    }
}
