//! The body of the cargo-fuzz target.
//!
//! The process that cargo-fuzz starts becomes a supervisor, and libFuzzer's loop runs in its child.
//! So a case costs no message, and yet a crash or a hang in the driver loses nothing.

use super::{
    Campaign, Event, Outcome, Stats, Stop,
    child::{Inherit, Served, Watched},
    inputs::input_of,
    interrupted,
    journal::Input,
    link::{Order, Report, Suspect},
    resident_bytes,
    worker::REPORT_INTERVAL,
};
use crate::{
    case::{Case, features, features::Features},
    generate::{self, Scale},
    judge::Verdict,
};
use std::{
    cell::RefCell,
    collections::HashSet,
    mem::ManuallyDrop,
    time::{Duration, Instant},
};

/// How many coverage counters [`run_input`] takes: one for each pair of features.
pub const COUNTERS: usize = Features::PAIRS;

/// Most mutations of a shaped kernel make a new one, at 13 ms or more each. Thousands of objects or
/// a large texture cost as much as many cases too. Past this allowance, and this share of the time,
/// such inputs are turned away.
const COSTLY_ALLOWANCE: Duration = Duration::from_secs(1);
const COSTLY_SHARE: f64 = 0.1;
const LARGE_TEXTURE_BYTES: usize = 16 << 10;
/// Without these, libFuzzer takes every longer loop for new coverage and drifts to slow inputs.
/// The user's own flags come later and win.
pub(super) const DEFAULT_FLAGS: [&str; 2] = ["-use_counters=0", "-entropic_scale_per_exec_time=1"];

struct Target {
    /// The driver may be gone by the time that this thread's variables are dropped.
    served: ManuallyDrop<Served>,
    stats: Stats,
    started: Instant,
    reported: Instant,
    spent_on_costly: Duration,
    /// The corpus gets one input for each, or mutations of misuse would crowd out valid cases.
    rules_broken: HashSet<String>,
}

thread_local! {
    static TARGET: RefCell<Option<Target>> = const { RefCell::new(None) };
}

fn case_of(input: &Input) -> Case {
    generate::case(input, Scale::Small)
}

/// Makes this child ready for [`run_input`].
pub fn enter(served: Served) {
    let now = Instant::now();
    let served = ManuallyDrop::new(served);
    TARGET.set(Some(Target {
        served,
        stats: Stats::default(),
        started: now,
        reported: now,
        spent_on_costly: Duration::ZERO,
        rules_broken: HashSet::new(),
    }));
}

/// Runs and judges one input, and says whether it is worth keeping. After a finding is saved it
/// aborts, which is how libFuzzer learns of one.
pub fn run_input(bytes: &[u8], mut cover: impl FnMut(usize)) -> bool {
    TARGET.with_borrow_mut(|target| {
        let target = target
            .as_mut()
            .expect("the target's init hook starts texfuzz");
        if target.reported.elapsed() > REPORT_INTERVAL {
            target.report_progress();
        }
        target
            .run(&input_of(bytes))
            .map(|features| features.pairs().for_each(&mut cover))
            .is_some()
    })
}

impl Target {
    /// The features of an input that is worth keeping.
    fn run(&mut self, input: &Input) -> Option<Features> {
        let Served {
            runner,
            oracle,
            journal,
            ..
        } = &mut *self.served;
        let (start, case) = (Instant::now(), case_of(input));
        let features = features::of(&case);
        let over_budget =
            self.spent_on_costly > COSTLY_ALLOWANCE + (start - self.started).mul_f64(COSTLY_SHARE);
        let mut sizes = case.textures.iter().map(|texture| texture.layout.bytes());
        let large = features.has_many_objects() || sizes.any(|it| it > LARGE_TEXTURE_BYTES);
        if large && over_budget {
            self.stats.skipped += 1;
            return None;
        }
        let prepared = [runner.prepare(case)];
        let costly = large || runner.needs_new_shaped_kernel(&prepared[0]);
        if costly && over_budget {
            self.stats.skipped += 1;
            return None;
        }
        let case = &prepared[0].case;
        let batch = journal.begin_batch([input].into_iter());
        let kernels = runner.modules_loaded();
        let observation = runner
            .run_batch(&prepared)
            .map_or_else(Into::into, |mut seen| seen.remove(0));
        self.stats.kernels += runner.modules_loaded() - kernels;
        let judgement = oracle.judge(case, &observation);
        self.stats.count(case, &observation, &judgement);
        if costly {
            self.spent_on_costly += start.elapsed();
        }
        if judgement.verdict.finding().is_some() || runner.is_ruined() {
            let outcome = Outcome::new(oracle, case, observation, runner.is_ruined());
            self.raise(Suspect {
                case: case.clone(),
                outcome,
                batch,
                position: 0,
                certain: true,
            });
        }
        match judgement.verdict {
            Verdict::Misuse(misuse) => self.rules_broken.insert(misuse.rule).then_some(features),
            _ => Some(features),
        }
    }

    fn raise(&mut self, suspect: Suspect) {
        self.report_progress();
        self.served.link.send(&Report::Suspect(suspect.into()));
        if !matches!(self.served.link.receive(), Ok(Order::GoOn(_))) {
            std::process::abort();
        }
    }

    fn report_progress(&mut self) {
        let stats = Stats {
            resident_bytes: resident_bytes(),
            ..std::mem::take(&mut self.stats)
        };
        self.served.link.send(&Report::Progress(stats.into()));
        self.reported = Instant::now();
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        self.report_progress();
    }
}

impl Campaign<'_> {
    /// Runs libFuzzer in a child until it ends or finds something. Returns its exit code.
    pub fn run_libfuzzer(&mut self) -> Result<i32, Stop> {
        self.device.close();
        let mut child = self.device.start_child(Inherit::Everything)?;
        child.link.send(&Order::LibFuzz);
        let (mut result, mut ending) = (Ok(()), false);
        loop {
            if interrupted() && !std::mem::replace(&mut ending, true) {
                child.interrupt();
            }
            match child.watch(self.device.settings.timeout)? {
                Watched::Report(Report::Progress(stats)) => self.tell(Event::Progress(stats, 0)),
                Watched::Report(Report::Suspect(suspect)) => {
                    result = self.investigate(&suspect, &child, &case_of);
                    ending |= self.is_done() || result.is_err() || suspect.outcome.faulted;
                    child.link.send(&if ending {
                        Order::Finish
                    } else {
                        Order::GoOn(Vec::new())
                    });
                }
                Watched::Failed(_) if ending => return result.map(|()| 1),
                Watched::Failed(failure) => {
                    return self
                        .investigate_death(failure, &child, &case_of)
                        .map(|()| 2);
                }
                Watched::Ended(status) => return result.map(|()| status.code().unwrap_or(2)),
                _ => {}
            }
        }
    }
}
