//! The process that cargo-fuzz starts: it watches libFuzzer and the worker.

use super::{arguments::Arguments, target::LibFuzzer};
use crate::{
    device::{
        child::{
            Child, Inherit, Stop, Watched, interrupted,
            journal::{HELD_INPUTS, path_for_child},
        },
        isolated::TICKETS_VARIABLE,
    },
    search::campaign::{
        options::{WorkerOptions, Workload},
        stats::Stats,
        supervisor::{Campaign, Event},
        worker::Worker,
    },
};
use std::{
    env, io,
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, SystemTime},
};

/// The user's own flags come later and win.
const DEFAULT_FLAGS: &[&str] = &[
    // Otherwise every longer loop counts as new coverage, and the corpus drifts to slow inputs.
    "-use_counters=0",
    "-entropic_scale_per_exec_time=1",
    // Every input is padded to one length, so a shorter one is no better.
    "-reduce_inputs=0",
    // Naming each new function stops the loop for seconds in all.
    "-print_funcs=0",
];

impl Campaign<'_> {
    /// Runs libFuzzer until it ends or something is found. Returns its exit code.
    pub fn run_libfuzzer(&mut self) -> Result<i32, Stop> {
        let failed = |error: io::Error| Stop::Internal(format!("cannot start libFuzzer: {error}"));
        let (arguments, started) = (Arguments::of_process(), SystemTime::now());
        // Holding both ends keeps the feed open, whichever child starts or ends first.
        let (reader, writer) = io::pipe().map_err(failed)?;
        let feed = PathBuf::from(path_for_child(&reader));
        let options = WorkerOptions {
            feed: Some(feed.clone()),
            ..WorkerOptions::new(&self.device, Workload::LibFuzzer, 1)
        };
        if arguments.merges {
            self.device.take_no_ticket();
        }
        let mut worker = self.start_worker(&options)?;
        // The jobs of `-jobs` and `-fork` are supervisors in their turn, and inherit this.
        let tickets = tempfile::tempdir().map_err(failed)?;
        let folder = env::var_os(TICKETS_VARIABLE).unwrap_or(tickets.path().into());
        let inherit = Inherit::Everything(DEFAULT_FLAGS, (TICKETS_VARIABLE, &folder));
        let child = Child::spawn(inherit).map_err(failed)?;
        let fuzzer = child.assign(&LibFuzzer {
            feed: (!arguments.merges).then_some(feed),
            simulated: self.device.info.environment.simulated,
        });

        let (worker_ended, mut skipped) = (AtomicBool::new(false), 0);
        let (finished, code) = thread::scope(|scope| {
            let watcher = scope.spawn(|| {
                let code = await_exit(fuzzer, &worker_ended, &mut skipped);
                drop(writer);
                code
            });
            let finished = self.follow_feed(&mut worker, &options, &arguments);
            // Otherwise the inputs have ended, and libFuzzer is on its way out.
            let cut_short = finished != Ok(true) || self.is_done();
            worker_ended.store(cut_short, Relaxed);
            (finished, watcher.join().expect("it does not panic"))
        });
        self.count_skipped(skipped);
        if self.is_done() && !arguments.replays() {
            self.save_artifact(&worker, &arguments, started);
        }
        match finished? {
            false if !self.is_done() => Err(Stop::Unfinished),
            _ => self.check_health().and(code),
        }
    }

    fn count_skipped(&mut self, skipped: u64) {
        let stats = Stats {
            skipped,
            ..Stats::default()
        };
        self.tell(Event::Progress(stats.into(), 0));
    }

    /// Returns whether the inputs were run to their end. After a failure that is no new finding, another
    /// worker goes on, and the inputs that were lost with the last count as skipped.
    fn follow_feed(
        &mut self,
        worker: &mut Child<Worker>,
        options: &WorkerOptions,
        arguments: &Arguments,
    ) -> Result<bool, Stop> {
        loop {
            let endings = |it: &Self| it.device.faults() + it.handovers;
            let (ended, cases) = (endings(self), self.cases);
            let finished = self.supervise(worker, options, &|| false)?;
            // A replay that lost an input has not checked what it was asked to.
            if finished || self.is_done() || arguments.replays() {
                return Ok(finished);
            }
            let was_accepted = self.culprit.take().is_some();
            if !was_accepted && endings(self) == ended {
                return Ok(false);
            }
            let fed = worker.journal().fed.load(Relaxed);
            self.count_skipped(fed - (self.cases - cases));
            *worker = self.start_worker(options)?;
        }
    }

    /// libFuzzer has moved on by the time that an input fails, and so cannot save it itself.
    fn save_artifact(
        &mut self,
        worker: &Child<Worker>,
        arguments: &Arguments,
        started: SystemTime,
    ) {
        let Some(culprit) = self.culprit.take() else {
            return;
        };
        let journal = worker.journal();
        let end = journal.batch().end;
        let mut latest_first = (end.saturating_sub(HELD_INPUTS)..end)
            .rev()
            .flat_map(|number| journal.batches(number..number + 1).concat());
        let Some(entry) = latest_first.find(|it| Workload::LibFuzzer.case_of(it) == culprit) else {
            return;
        };
        self.tell(Event::Note(
            match arguments.save_artifact(&entry.input, started) {
                Ok(path) => format!("the failing input is {}", path.display()),
                Err(error) => format!("cannot save the failing input: {error}"),
            },
        ));
    }
}

/// Returns libFuzzer's exit code, or kills it once there is no worker for its inputs.
fn await_exit(
    mut fuzzer: Child<LibFuzzer>,
    worker_ended: &AtomicBool,
    skipped: &mut u64,
) -> Result<i32, Stop> {
    let mut told = false;
    while !worker_ended.load(Relaxed) {
        if interrupted() && !std::mem::replace(&mut told, true) {
            fuzzer.interrupt();
        }
        match fuzzer.watch(Duration::ZERO)? {
            Watched::Reply(more) => *skipped += more,
            Watched::Ended(status) => return Ok(status.code().unwrap_or(2)),
            Watched::Failed(_) => return Err(Stop::Internal("libFuzzer crashed".into())),
            Watched::Nothing => {}
        }
    }
    Ok(1)
}
