//! Experiments on a device: the standard controls, and every variant that is one step simpler.

use super::{Bench, Subject};
use crate::device::isolated::Frequency;
use crate::{
    case::{
        Binding, Case, Fetch, Form, Instruction, Kernel, Launch, Op, Point, Points, ResultType,
    },
    device::judge::Verdict,
    search::minimize,
};
use serde::Serialize;
use std::{
    fmt,
    time::{Duration, Instant},
};

/// The time for the controls, and again for the variants.
const BUDGET: Duration = Duration::from_secs(20);
/// A case passes once an intermittent failure would have been missed with at most this chance.
const MISS: f64 = 1e-3;
/// The time for the runs of one case.
const PATIENCE: Duration = Duration::from_secs(4);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    FreshProcess,
    Object,
    Reference,
    PlainLoad,
    Unoptimized,
    /// Simpler in the kernel or its launch, and the same in everything else.
    SimplerKernel,
    Simpler,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ControlResult {
    Passes {
        runs: u32,
    },
    /// It passed, but too few times to rule out an intermittent failure.
    Undecided {
        runs: u32,
    },
    Fails(Frequency),
    NotRun(String),
}

#[derive(Clone, Debug, Serialize)]
pub struct Experiment {
    pub name: String,
    pub kind: Kind,
    pub outcome: ControlResult,
}

impl Experiment {
    pub fn passes(&self) -> bool {
        matches!(self.outcome, ControlResult::Passes { .. })
    }

    pub fn fails(&self) -> bool {
        matches!(self.outcome, ControlResult::Fails(_))
    }
}

struct Experiments<'a> {
    bench: &'a mut dyn Bench,
    /// How many runs in a row a case must pass.
    needed: u32,
    start: Instant,
}

/// The controls for a failure that was seen on this device.
pub fn controls(subject: &Subject, bench: &mut dyn Bench) -> Vec<Experiment> {
    let (case, mut lab) = (&subject.case, Experiments::new(subject, bench));
    let through = |binding| Case {
        binding,
        ..case.clone()
    };
    let mut unoptimized = case.clone();
    unoptimized.kernel.compile.optimization = 0;
    let planned = [
        ("in a fresh process", Kind::FreshProcess, Ok(case.clone())),
        (
            "by plain loads of the same memory",
            Kind::PlainLoad,
            plain_loads(case),
        ),
        ("with optimization off", Kind::Unoptimized, Ok(unoptimized)),
        (
            "through an object",
            Kind::Object,
            Ok(through(Binding::Object)),
        ),
        (
            "through a reference",
            Kind::Reference,
            Ok(through(Binding::Reference)),
        ),
    ];
    let run = |(name, kind, variant): (&str, Kind, Result<Case, String>)| {
        if kind == Kind::FreshProcess {
            lab.bench.refresh();
        }
        let outcome = match variant {
            Err(reason) => ControlResult::NotRun(reason),
            // This is the case itself, which has just failed.
            Ok(same) if same == *case && kind != Kind::FreshProcess => {
                ControlResult::Fails(Frequency {
                    failures: 1,
                    trials: 1,
                })
            }
            Ok(variant) => lab.try_out(&variant),
        };
        Experiment {
            name: name.into(),
            kind,
            outcome,
        }
    };
    planned.into_iter().map(run).collect()
}

/// Every simplification of a failing case, those that change least first.
pub fn variants(subject: &Subject, bench: &mut dyn Bench) -> Vec<Experiment> {
    let (case, mut lab) = (&subject.case, Experiments::new(subject, bench));
    let text = case.alone().to_toml();
    let mut simpler = minimize::simplifications(case);
    simpler.sort_by_cached_key(|variant| distance(&text, &variant.case.alone().to_toml()));
    let run = |variant: minimize::Simplification| {
        let rest = Case {
            kernel: case.kernel,
            launch: case.launch,
            ..variant.case.clone()
        };
        let kind = if rest == *case {
            Kind::SimplerKernel
        } else {
            Kind::Simpler
        };
        Experiment {
            name: variant.name,
            kind,
            outcome: lab.try_out(&variant.case),
        }
    };
    simpler.into_iter().map(run).collect()
}

/// How many lines are in only one of two case files.
fn distance(one: &str, other: &str) -> usize {
    let [one, other] =
        [one, other].map(|text| text.lines().collect::<std::collections::HashSet<_>>());
    one.symmetric_difference(&other).count()
}

/// The same kernel with a load in place of each fetch, or failing that the plain one.
fn plain_loads(case: &Case) -> Result<Case, String> {
    let mut loads = case.clone();
    for fetch in &mut loads.fetches {
        let layout = case.textures[fetch.textures[0]].layout;
        if layout.resource.is_array() {
            return Err("an array has no address to load from".into());
        }
        let is_inside = |point: Point| {
            point
                .at
                .iter()
                .zip(layout.extent)
                .all(|(&at, size)| at < size)
        };
        if !fetch.instruction.op.takes_integers() || !fetch.all_points().all(is_inside) {
            let step = [1, u32::from(layout.shape.axes() > 1), 0];
            fetch.points = Points::Sweep {
                first: Point::default(),
                step,
                count: layout.extent,
            };
        }
        let instruction = Instruction::new(Op::Load, ResultType::U32);
        *fetch = Fetch {
            instruction,
            textures: vec![fetch.textures[0]],
            form: Form {
                guard: None,
                ..fetch.form
            },
            ..fetch.clone()
        };
    }
    if loads.validate().is_err() {
        (loads.kernel, loads.launch) = (Kernel::default(), Launch::default());
    }
    Ok(loads)
}

impl<'a> Experiments<'a> {
    fn new(subject: &Subject, bench: &'a mut dyn Bench) -> Self {
        let seen = subject.frequency.filter(|_| subject.is_intermittent());
        Self {
            bench,
            needed: seen.map_or(1, |seen| seen.runs_to_see(MISS)),
            start: Instant::now(),
        }
    }

    fn try_out(&mut self, case: &Case) -> ControlResult {
        if let Err(invalid) = case.validate() {
            return ControlResult::NotRun(invalid.cause);
        }
        if let Some(misuse) = case.misuse(&self.bench.oracle().limits) {
            return ControlResult::NotRun(misuse.problem);
        }
        if self.start.elapsed() > BUDGET {
            return ControlResult::NotRun("the time for experiments ran out".into());
        }
        let start = Instant::now();
        for runs in 1..=self.needed {
            if !case.earlier.is_empty() {
                self.bench.refresh();
            }
            match self
                .bench
                .run(case)
                .map(|trial| (trial.failed(), trial.verdict))
            {
                Ok((true, _)) => {
                    return ControlResult::Fails(Frequency {
                        failures: 1,
                        trials: runs,
                    });
                }
                Err(reason) | Ok((_, Verdict::Unsupported(reason))) => {
                    return ControlResult::NotRun(reason);
                }
                Ok(_) if runs < self.needed && start.elapsed() > PATIENCE => {
                    return ControlResult::Undecided { runs };
                }
                Ok(_) => {}
            }
        }
        ControlResult::Passes { runs: self.needed }
    }
}

impl fmt::Display for ControlResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passes { runs: 1 } => f.write_str("passes"),
            Self::Passes { runs } => write!(f, "passes, {runs} runs in a row"),
            Self::Undecided { runs } => write!(
                f,
                "passed {}, too few to tell",
                super::spell::count(*runs, "run")
            ),
            Self::Fails(Frequency { trials: 1, .. }) => f.write_str("fails"),
            Self::Fails(Frequency { trials, .. }) => write!(f, "fails, first in run {trials}"),
            Self::NotRun(reason) => write!(f, "not run: {reason}"),
        }
    }
}
