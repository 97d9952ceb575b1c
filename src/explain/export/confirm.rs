//! Runs an exported program, and tells whether it failed as the case did.

use super::{
    checks::Checks,
    script::{Claim, Script},
    source::{Language, Program, code_name},
    toolchain::{Ending, Obstacle, Toolchain, compile_with_nvcc},
};
use crate::{
    case::{Environment, Failure, ProgramRun},
    device::{
        cuda::{call::Kind, function::Function},
        driver::{DriverName, code},
    },
    explain::diagnose::Bench,
    model::deviation,
    random::digest,
    text::only_if,
};

const LINES_KEPT: usize = 12;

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
    /// With the very values, call or code of the finding.
    Same,
    /// With other wrong values, or in another call.
    Similar,
    /// It passed, where the case failed.
    Missed,
    /// It passed, as the case did.
    Passed,
    /// It failed, where the case passed.
    Failed,
    /// It could not set up, its control failed, or a signal ended it.
    Undecided,
}

impl Testbed<'_> {
    /// `scripts` are those of the program's test and control.
    pub fn run(&mut self, program: &Program, scripts: &[&Script], checks: Checks) -> Confirmation {
        let device = self.bench.environment();
        let mut run = || {
            let mut cases = scripts.iter().flat_map(|script| &script.cases);
            // The margins are sized for the test, and a control or an earlier case may need more.
            let forbids = |case| match deviation::overflow(case) {
                Some((_, bytes)) if Some(bytes) <= checks.heap_overflow() => {
                    deviation::forbids_launch(case, &device)
                }
                _ => deviation::withholds(case, &device),
            };
            if let Some(reason) = cases.find_map(forbids) {
                return Err(reason.into());
            }
            let source = program.source(&[]);
            let executable = match program.language {
                Language::C => Toolchain::find(&self.driver)?.compile(&source)?,
                Language::Cuda => compile_with_nvcc(&self.driver, &source, "native")?,
            };
            executable.provide(&program.files)?;
            // The program's own check of its heap is what ends it then.
            let is_harmless = checks
                .heap_overflow()
                .and(checks.subject.deviation())
                .is_some();
            let faults = checks.failure().is_some_and(faults_device) && !is_harmless;
            if faults && !self.bench.spend_fault() {
                return Err(
                    "it would fault the device, and --max-device-faults allows no more".into(),
                );
            }
            self.bench.refresh();
            executable.run(self.device, &[])
        };
        match run() {
            Ok(ending) => Confirmation::Ran {
                on: device,
                likeness: likeness(checks, scripts[0], &ending),
                ending,
            },
            Err(obstacle) => Confirmation::NotRun(obstacle),
        }
    }
}

/// Changes with the program's code, its data and the device, but not with its opening comment.
fn fingerprint(program: &Program, device: &Environment) -> String {
    let data = program.files.files().map(|(_, bytes)| digest(&bytes));
    let all = format!("{}{:?}{device}", program.code, Vec::from_iter(data));
    format!("{:016x}", digest(all.as_bytes()))
}

impl Confirmation {
    /// The stored run of this very program, if there is one.
    pub fn recorded(
        runs: &[ProgramRun],
        program: &Program,
        script: &Script,
        checks: Checks,
    ) -> Option<Self> {
        let on = checks.subject.environment.clone()?;
        let own = fingerprint(program, &on);
        let run = runs.iter().find(|run| run.digest == own)?;
        let ending = Ending {
            status: run.status.map(u32::cast_signed),
            output: run.output.join("\n"),
        };
        Some(Self::Ran {
            on,
            likeness: likeness(checks, script, &ending),
            ending,
        })
    }

    pub fn record(&self, program: &Program) -> Option<ProgramRun> {
        let Self::Ran { on, ending, .. } = self else {
            return None;
        };
        Some(ProgramRun {
            file: program.language.file().into(),
            digest: fingerprint(program, on),
            status: ending.status.map(i32::cast_unsigned),
            output: self.output()?.lines().map(String::from).collect(),
        })
    }

    pub fn likeness(&self) -> Option<Likeness> {
        match self {
            Self::NotRun(_) => None,
            Self::Ran { likeness, .. } => Some(*likeness),
        }
    }

    /// Whether the program could not set up, because the driver does not support one of these.
    pub fn stopped_at(&self, functions: &[Function]) -> bool {
        let output = self
            .output()
            .filter(|_| self.likeness() == Some(Likeness::Undecided));
        let refusal = code_name(code::NOT_SUPPORTED);
        let mut refused = output
            .iter()
            .flat_map(|it| it.lines())
            .filter(|it| it.ends_with(&refusal));
        refused.any(|line| functions.iter().any(|it| line.contains(it.name())))
    }

    /// The start of what the program printed.
    pub fn output(&self) -> Option<String> {
        let Self::Ran { ending, .. } = self else {
            return None;
        };
        Some(Vec::from_iter(ending.output.lines().take(LINES_KEPT)).join("\n"))
    }

    pub fn name(&self) -> &'static str {
        match self.likeness() {
            None => "not-run",
            Some(Likeness::Same) => "failed-the-same-way",
            Some(Likeness::Similar | Likeness::Failed) => "failed-otherwise",
            Some(Likeness::Missed | Likeness::Passed) => "passed",
            Some(Likeness::Undecided) => "undecided",
        }
    }

    /// How the run of a program went.
    pub fn said_of(&self, program: &Program) -> String {
        let file = program.language.file();
        let (on, ending, likeness) = match self {
            Self::NotRun(obstacle) => return format!("{file} was not run: {}.", obstacle.reason),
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
        let status = (ending.status).map_or("ended by a signal".into(), |status| {
            format!("exit status {status}")
        });
        let control = only_if(
            program.has_control && *likeness != Likeness::Undecided,
            ", and its control passed",
        );
        format!("{file} was compiled and run on {on}. {result} ({status}){control}.")
    }
}

fn likeness(checks: Checks, script: &Script, ending: &Ending) -> Likeness {
    let finding = match (ending.status, checks.finding) {
        (Some(0), None) => return Likeness::Passed,
        (Some(0), Some(_)) => return Likeness::Missed,
        (Some(1), None) => return Likeness::Failed,
        (Some(1), Some(finding)) => finding,
        _ => return Likeness::Undecided,
    };
    // A short program prints its values without saying which are wrong.
    let of_test = ending
        .output
        .rsplit("Test:\n")
        .next()
        .unwrap_or_default()
        .lines();
    let wrong = of_test.filter(|it| !it.starts_with("right"));
    let wrong: Vec<_> = wrong.map(|it| it.trim_start_matches("WRONG ")).collect();
    let printed = |start: &str, end: &str| {
        wrong
            .iter()
            .any(|it| it.starts_with(start) && it.ends_with(end))
    };
    // A program prints ten digits, which tell any two 32-bit numbers apart.
    let showed = |what: &str, value: f64| {
        let numbers = wrong.iter().filter(|it| it.starts_with(what));
        let mut numbers = numbers.filter_map(|it| it.rsplit(' ').next()?.parse::<f64>().ok());
        let rounded = format!("{value:.9e}").parse::<f64>().unwrap_or(value);
        numbers.any(|it| it == rounded || (it.is_nan() && value.is_nan()))
    };
    let is_shown = |claim: &Claim| match *claim {
        Claim::Value(_, ref it) => it
            .observed
            .is_some_and(|bits| showed(&it.what, it.element.value(bits))),
        Claim::Field {
            ref name,
            set,
            got: (_, member),
            observed: Some(bits),
        } => match member.map(|it| it.kind) {
            _ if set.slot.is_some() || name.starts_with("cu") => !wrong.is_empty(),
            Some(Kind::Float) => showed(name, f32::from_bits(bits as u32).into()),
            _ => showed(name, bits as f64),
        },
        Claim::Field { .. } | Claim::Steady(_) | Claim::NoLeak(_) => false,
    };
    let same = match &finding.failure {
        // The program takes any code of a device fault for its bug, and otherwise only the finding's.
        Some(failure @ Failure::Error { code, .. }) if faults_device(failure) => {
            let name = code_name(*code);
            printed("", if name.starts_with("CUDA") { &name } else { "" })
        }
        Some(Failure::Error { .. }) => !wrong.is_empty(),
        Some(Failure::Crash { call }) => printed(call, "it crashed"),
        Some(Failure::Hang { .. }) => printed("", "it hung"),
        Some(_) => printed("free memory", ""),
        None if checks.has_no_one_value() => !wrong.is_empty(),
        None => script.checks().any(|check| is_shown(&check.claim)),
    };
    if same {
        Likeness::Same
    } else {
        Likeness::Similar
    }
}
