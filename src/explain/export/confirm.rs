//! Builds and runs an exported program, to learn whether it fails as the case did.

use super::{
    checks::Checks,
    toolchain::{Ending, Language, Obstacle, Toolchain, compile_with_nvcc},
};
use crate::{
    case::{Environment, Failure},
    device::{
        cuda::function::Function,
        driver::{DriverName, code},
    },
    explain::diagnose::{Bench, Subject},
    model::deviation,
};

const LINES_QUOTED: usize = 12;

/// The driver to run the controls and the program on.
pub struct Testbed<'a> {
    pub bench: &'a mut dyn Bench,
    pub driver: DriverName,
    pub device: u32,
}

pub fn faults_device(failure: &Failure) -> bool {
    match *failure {
        Failure::Error { code, .. } => code >= code::ILLEGAL_ADDRESS,
        Failure::Crash { .. } | Failure::Hang { .. } => true,
        Failure::Leak { .. } | Failure::Unsupported { .. } => false,
    }
}

pub enum Confirmation {
    NotRun(Obstacle),
    Ran {
        on: Environment,
        ending: Ending,
        likeness: Likeness,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// With the very bits, call or code of the finding.
    Same,
    /// With other wrong values, or in another call.
    Similar,
    /// It passed, where the case failed.
    Missed,
    /// It passed, as the case did.
    Passed,
    /// It failed, where the case passed.
    Failed,
    /// It could not set up, or a signal ended it.
    Undecided,
}

impl Confirmation {
    pub fn of(
        language: Language,
        source: &str,
        subject: &Subject,
        target: Option<&mut Testbed>,
    ) -> Self {
        let Some(target) = target else {
            return Self::NotRun("no driver was at hand".into());
        };
        let mut run = || {
            let device = target.bench.environment();
            let mut cases = Checks::new(subject).cases();
            if let Some(reason) = cases.find_map(|case| deviation::forbids_launch(case, &device)) {
                return Err(reason.into());
            }
            let executable = match language {
                Language::C => Toolchain::find(&target.driver)?.compile(source)?,
                Language::Cuda => compile_with_nvcc(&target.driver, source, "native")?,
            };
            let failure = subject
                .finding()
                .and_then(|finding| finding.failure.as_ref());
            if failure.is_some_and(faults_device) && !target.bench.spend_fault() {
                return Err(
                    "it would fault the device, and --max-device-faults allows no more".into(),
                );
            }
            target.bench.refresh();
            executable.run(target.device, &[])
        };
        match run() {
            Ok(ending) => Self::Ran {
                on: target.bench.environment(),
                likeness: likeness(subject, &ending),
                ending,
            },
            Err(obstacle) => Self::NotRun(obstacle),
        }
    }

    /// Whether the program could not set up, because the driver does not support one of these.
    pub fn stopped_at(&self, functions: &[Function]) -> bool {
        let Self::Ran {
            ending,
            likeness: Likeness::Undecided,
            ..
        } = self
        else {
            return false;
        };
        let refusal = format!(" returned {} ", code::NOT_SUPPORTED);
        let mut refused = ending.output.lines().filter(|line| line.contains(&refusal));
        refused.any(|line| functions.iter().any(|it| line.contains(it.name())))
    }

    /// The start of what the program printed, wrong results first.
    pub fn output(&self) -> Option<String> {
        let Self::Ran { ending, .. } = self else {
            return None;
        };
        let is_right = |line: &&str| line.starts_with("right") && ending.status != Some(0);
        let lines: Vec<_> = ending
            .output
            .lines()
            .filter(|line| !is_right(line))
            .take(LINES_QUOTED)
            .collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::NotRun(_) => "not-run",
            Self::Ran { likeness, .. } => match likeness {
                Likeness::Same => "failed-the-same-way",
                Likeness::Similar | Likeness::Failed => "failed-otherwise",
                Likeness::Missed | Likeness::Passed => "passed",
                Likeness::Undecided => "undecided",
            },
        }
    }
}

pub fn likeness(subject: &Subject, ending: &Ending) -> Likeness {
    let finding = match (ending.status, subject.finding()) {
        (Some(0), None) => return Likeness::Passed,
        (Some(0), Some(_)) => return Likeness::Missed,
        (Some(1), None) => return Likeness::Failed,
        (Some(1), Some(finding)) => finding,
        _ => return Likeness::Undecided,
    };
    let printed = |lead: &str, part: &str| {
        ending
            .output
            .lines()
            .any(|line| line.starts_with(lead) && line.contains(part))
    };
    let same = match (&finding.failure, &finding.readback) {
        (Some(Failure::Error { code, .. }), _) => printed("FAIL", &format!(" returned {code} ")),
        (Some(Failure::Crash { call }), _) => printed("CRASH", call),
        (Some(Failure::Hang { .. }), _) => printed("HANG", ""),
        (Some(_), _) => printed("WRONG", "free memory"),
        (_, Some(readback)) => printed("WRONG", &readback.field),
        // Wrong values that come and go have no bits to match.
        _ if subject.is_intermittent() => printed("WRONG", ""),
        _ if let Some(first) = finding.wrong_words.first() => printed(
            "WRONG",
            &format!("observed {:08x}. {}", first.got, first.place),
        ),
        _ => finding.mismatches.iter().any(|it| {
            it.got.iter().any(|word| {
                let (result, observed) = (
                    format!(", result {}, ", it.slot),
                    format!("observed {word:08x}"),
                );
                ending.output.lines().any(|line| {
                    line.starts_with("WRONG") && line.contains(&result) && line.contains(&observed)
                })
            })
        }),
    };
    if same {
        Likeness::Same
    } else {
        Likeness::Similar
    }
}

impl Confirmation {
    /// How the run of the program in `file` went.
    pub fn said_of(&self, file: &str) -> String {
        let (on, ending, likeness) = match self {
            Self::NotRun(obstacle) => {
                return format!("{file} was not run: {}.", obstacle.reason);
            }
            Self::Ran {
                on,
                ending,
                likeness,
            } => (on, ending, likeness),
        };
        let result = match likeness {
            Likeness::Same => "It failed the same way",
            Likeness::Similar => "It failed, but not exactly as the case did",
            Likeness::Missed => "It passed, so it does not reproduce the failure there",
            Likeness::Passed => "It passed, as the case did",
            Likeness::Failed => "It failed, although the case did not",
            Likeness::Undecided => "It did not finish its check",
        };
        let status = ending.status.map_or("ended by a signal".into(), |status| {
            format!("exit status {status}")
        });
        format!("{file} was compiled and run on {on}. {result} ({status}).")
    }
}
