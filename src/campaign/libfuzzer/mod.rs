//! The cargo-fuzz target.
//!
//! The process that cargo-fuzz starts becomes a supervisor with two children. One runs libFuzzer's
//! loop, which only generates and models each case for its coverage. The other is a campaign's
//! worker, which runs and judges the same inputs a moment later. So libFuzzer never waits for the
//! device, and its coverage depends on the input alone.

mod arguments;
mod mutate;
mod ration;
mod target;

pub use mutate::mutate;
pub use target::{COUNTERS, enter, run_input};

use super::{
    Campaign, Event, Plan, Stats, Stop, Workload,
    child::{Child, Watched},
    feed::Feed,
    interrupted,
    journal::HELD_INPUTS,
    link::Report,
};
use arguments::Arguments;
use serde::{Deserialize, Serialize};
use std::{
    io,
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, SystemTime},
};

/// The user's own flags come later and win.
pub(super) const DEFAULT_FLAGS: [&str; 3] = [
    // Otherwise every longer loop counts as new coverage, and the corpus drifts to slow inputs.
    "-use_counters=0",
    "-entropic_scale_per_exec_time=1",
    // Every input is padded to one length, so a shorter one is no better.
    "-reduce_inputs=0",
];

/// What libFuzzer's process is told.
#[derive(Serialize, Deserialize)]
pub struct Feeding {
    /// None while libFuzzer merges corpora, which needs only coverage.
    feed: Option<PathBuf>,
    simulated: bool,
}

impl Campaign<'_> {
    /// Runs libFuzzer until it ends or something is found. Returns its exit code.
    pub fn run_libfuzzer(&mut self) -> Result<i32, Stop> {
        let failed = |error: io::Error| Stop::Internal(format!("cannot start libFuzzer: {error}"));
        let (arguments, started) = (Arguments::of_process(), SystemTime::now());
        let (feed, writer) = Feed::create().map_err(failed)?;
        let plan = Plan {
            feed: Some(feed.path()),
            ..Plan::new(&self.device, Workload::LibFuzzer, 1)
        };
        let mut worker = self.start_worker(&plan)?;
        let fuzzer = Child::start_libfuzzer(Feeding {
            feed: (!arguments.merges).then(|| feed.path()),
            simulated: self.device.info.environment.simulated,
        })
        .map_err(failed)?;

        let (worker_ended, mut skipped) = (AtomicBool::new(false), 0);
        let (finished, code) = thread::scope(|scope| {
            let watcher = scope.spawn(|| {
                let code = await_exit(fuzzer, &worker_ended, &mut skipped);
                drop(writer);
                code
            });
            let finished = self.follow_feed(&mut worker, &plan, &arguments);
            // Otherwise the inputs have ended, and libFuzzer is on its way out.
            let cut_short = finished != Ok(true) || self.is_done();
            worker_ended.store(cut_short, Relaxed);
            (finished, watcher.join().expect("it does not panic"))
        });
        let stats = Stats {
            skipped,
            ..Stats::default()
        };
        self.tell(Event::Progress(stats.into(), 0));
        if self.is_done() && !arguments.replays() {
            self.save_artifact(&worker, &arguments, started);
        }
        match finished? {
            false if !self.is_done() => Err(Stop::Unfinished),
            _ => code,
        }
    }

    /// Returns whether the inputs were run to their end. After a fault that is no finding, another
    /// worker goes on, and the inputs that were lost with the last count as skipped.
    fn follow_feed(
        &mut self,
        worker: &mut Child,
        plan: &Plan,
        arguments: &Arguments,
    ) -> Result<bool, Stop> {
        loop {
            let (faults, cases) = (self.device.faults(), self.cases);
            let finished = self.supervise(worker, plan, &|| false)?;
            // A replay that lost an input has not checked what it was asked to.
            if finished || self.is_done() || self.device.faults() == faults || arguments.replays() {
                return Ok(finished);
            }
            let fed = worker.journal.pages().fed.load(Relaxed);
            let stats = Stats {
                skipped: fed - (self.cases - cases),
                ..Stats::default()
            };
            self.tell(Event::Progress(stats.into(), 0));
            *worker = self.start_worker(plan)?;
        }
    }

    /// libFuzzer has moved on by the time that an input fails, and so cannot save it itself.
    fn save_artifact(&mut self, worker: &Child, arguments: &Arguments, started: SystemTime) {
        let Some(culprit) = self.culprit.take() else {
            return;
        };
        let journal = worker.journal.pages();
        let end = journal.batch().end;
        let mut latest_first = (end.saturating_sub(HELD_INPUTS)..end)
            .rev()
            .flat_map(|number| journal.inputs(number..number + 1));
        let Some(input) = latest_first.find(|input| Workload::LibFuzzer.case(input) == culprit)
        else {
            return;
        };
        self.tell(Event::Note(
            match arguments.save_artifact(&input, started) {
                Ok(path) => format!("the failing input is {}", path.display()),
                Err(error) => format!("cannot save the failing input: {error}"),
            },
        ));
    }
}

/// Returns libFuzzer's exit code, or kills it once there is no worker for its inputs.
fn await_exit(
    mut fuzzer: Child,
    worker_ended: &AtomicBool,
    skipped: &mut u64,
) -> Result<i32, Stop> {
    let mut told = false;
    while !worker_ended.load(Relaxed) {
        if interrupted() && !std::mem::replace(&mut told, true) {
            fuzzer.interrupt();
        }
        match fuzzer.watch(Duration::ZERO)? {
            Watched::Report(Report::Progress(stats)) => *skipped += stats.skipped,
            Watched::Ended(status) => return Ok(status.code().unwrap_or(2)),
            Watched::Failed(_) => return Err(Stop::Internal("libFuzzer crashed".into())),
            Watched::Report(_) | Watched::Nothing => {}
        }
    }
    Ok(1)
}
