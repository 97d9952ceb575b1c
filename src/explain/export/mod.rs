//! A finding as files that a vendor can act on: a C program, a report and its pictures.
//!
//! The case's calls become a [`script`]. On a device, [`reduce`] drops those that the failure does
//! not need, and finds a control. Both programs and the report's steps are printed from the result.

mod checks;
mod confirm;
mod draft;
mod element;
mod expectation;
mod host;
pub mod markup;
pub mod pictures;
mod reduce;
mod report;
mod script;
mod source;
mod steps;
#[cfg(test)]
mod tests;
mod toolchain;
mod variants;

pub use {
    confirm::{Confirmation, Testbed},
    host::Host,
};

use crate::{
    case::{CaseFile, DataFiles, ExportFacts, FindingFacts, Observed, Options, Recipe},
    device::{isolated::Frequency, judge::Verdict},
    explain::diagnose::{self, Explanation, Origin, Subject},
};
use checks::Checks;
use confirm::Likeness;
use draft::Draft;
use report::BugReport;
use source::{Language, Program};
use std::sync::Arc;

pub const CASE_FILE: &str = "case.toml";
/// The second is the kernel of the other binding, where a program uses both.
const KERNEL_FILES: [&str; 2] = ["kernel.ptx", "kernel-reference.ptx"];
const TEXT_FILES: [&str; 4] = [Language::C.file(), "report.md", "report.html", CASE_FILE];
const NO_DRIVER: &str = "no driver was at hand";

/// Whether an export may write a file of this name. None comes from the case.
pub fn is_file_name(name: &str) -> bool {
    let number = name.trim_matches(|it: char| !it.is_ascii_digit()).parse();
    [&TEXT_FILES[..], &KERNEL_FILES, &[Language::Cuda.file()]]
        .concat()
        .contains(&name)
        || number.is_ok_and(|number| DataFiles::name(number) == name)
}

pub struct Export {
    pub title: String,
    pub files: Vec<(String, Arc<[u8]>)>,
    pub confirmation: Confirmation,
    /// The same for `repro.cu`, or why there is none.
    pub runtime: Result<Confirmation, &'static str>,
    /// How each of the two went, in a sentence.
    pub outcomes: [String; 2],
}

/// Why a case makes no report, if it makes none.
pub fn refusal(subject: &Subject) -> Option<String> {
    match &subject.verdict {
        Verdict::Misuse(misuse) => Some(format!(
            "the case is a misuse, so there is no bug to report: {misuse}"
        )),
        Verdict::Unsupported(reason) => Some(format!(
            "the case could not be checked, so there is nothing to report: {reason}"
        )),
        _ => None,
    }
}

/// `subject` is of the case in `file`, and has no [`refusal`]. `host` is this machine.
pub fn export(
    file: &CaseFile,
    subject: &Subject,
    mut testbed: Option<Testbed>,
    host: &Host,
) -> Export {
    let known = file.export.as_deref().cloned().unwrap_or_default();
    let subject = &prepared(subject, &known, testbed.as_mut());
    let is_run_here =
        (testbed.as_ref()).is_some_and(|it| subject.environment == Some(it.bench.environment()));
    let mut explanation = Explanation::new(subject);
    if let Some(testbed) = &mut testbed {
        explanation.narrow(subject, testbed.bench);
    }
    let mut stored = stored(file, subject);
    let mut files = DataFiles::default();
    stored.to_toml_beside(&mut files);

    // The programs run first, since the experiments may use up the device faults that are allowed.
    let (draft, confirmation) = confirmed(subject, &known, &files, testbed.as_mut());
    let runtime = runtime(&draft, &confirmation, &known, testbed.as_mut());
    if let Some(testbed) = testbed.filter(|_| subject.deviation().is_none()) {
        explanation.experiment(subject, testbed.bench);
    }
    // Where texfuzz does not run the case itself, the program's run is all that can be measured.
    let stands_in = draft.checks.heap_overflow().is_some()
        && is_run_here
        && confirmation.likeness() == Some(Likeness::Same);
    let host = &match subject.origin == Origin::Run || stands_in {
        true => host.clone(),
        // A recording may be from another machine than this one.
        false => Host::recorded(&known),
    };
    let runtime_run = runtime.as_ref().ok().map(|(program, run)| (program, run));
    let is_measured = is_news(file, subject) || stands_in;
    if is_measured && subject.finding().is_some() && confirmation.likeness().is_some() {
        let runs = [(&draft.program, &confirmation)]
            .into_iter()
            .chain(runtime_run);
        let seen = subject.frequency.unwrap_or_default();
        stored.export = Some(Box::new(ExportFacts {
            note: known.note.clone(),
            control: draft.control.as_ref().map(|it| it.0.clone()),
            system: host.system.clone().unwrap_or_default(),
            kernel: host.kernel.clone().unwrap_or_default(),
            failures: seen.failures,
            trials: seen.trials,
            recipe: draft.recipe.clone(),
            programs: runs
                .filter_map(|(program, run)| run.record(program))
                .collect(),
        }));
    }
    // A program that passes where the other fails would only mislead.
    let runtime = runtime.and_then(|it| match (confirmation.likeness(), it.1.likeness()) {
        (Some(Likeness::Same), Some(Likeness::Missed)) => {
            Err("the runtime API does not show the failure")
        }
        _ => Ok(it),
    });
    let report = BugReport {
        subject,
        explanation: &explanation,
        draft: &draft,
        confirmation: &confirmation,
        runtime: runtime.as_ref().ok().map(|(program, run)| (program, run)),
        host,
        note: &known.note,
    };
    let said_of_runtime = match &runtime {
        Ok((program, run)) => run.said_of(program),
        Err(reason) => format!("There is no repro.cu: {reason}."),
    };
    Export {
        title: report::title(subject, &explanation),
        files: contents(&report, &stored),
        outcomes: [confirmation.said_of(&draft.program), said_of_runtime],
        confirmation,
        runtime: runtime.map(|it| it.1),
    }
}

/// The subject in its plainest form that is known to fail, with what an earlier export measured.
fn prepared(subject: &Subject, known: &ExportFacts, testbed: Option<&mut Testbed>) -> Subject {
    let mut subject = subject.clone();
    match (subject.origin, testbed) {
        (Origin::Run, Some(testbed)) => return variants::plainest(&subject, testbed.bench),
        (Origin::Model, _) => subject.case.options = Options::PLAIN,
        (Origin::Recording, _) if known.trials > 0 => {
            subject.frequency = Some(Frequency {
                failures: known.failures,
                trials: known.trials,
            })
        }
        _ => {}
    }
    subject
}

/// The shortest `repro.c` that has been seen to fail, here or by an earlier export. Failing that,
/// it is one that makes the very calls that texfuzz made.
fn confirmed<'a>(
    subject: &'a Subject,
    known: &ExportFacts,
    files: &'a DataFiles,
    testbed: Option<&mut Testbed>,
) -> (Draft<'a>, Confirmation) {
    let checks = Checks::new(subject);
    let whole = || {
        let recipe = Recipe {
            intermittent: checks.is_intermittent,
            ..Recipe::default()
        };
        Draft::new(checks, recipe, files).expect("a program that drops nothing can be printed")
    };
    let with_control = |draft: Draft<'a>| {
        let control = known.control.as_ref().filter(|_| checks.finding.is_some());
        control
            .and_then(|it| draft.with_control(it))
            .unwrap_or(draft)
    };
    let recorded = || {
        let checks = Checks {
            is_intermittent: known.recipe.intermittent,
            ..checks
        };
        (!known.programs.is_empty()).then_some(())?;
        let draft = with_control(Draft::new(checks, known.recipe.clone(), files)?);
        let run = Confirmation::recorded(&known.programs, &draft.program, &draft.script, checks)?;
        Some((draft, run))
    };
    match (subject.origin, testbed) {
        (origin, Some(testbed)) if origin == Origin::Run || checks.heap_overflow().is_some() => {
            match reduce::reduce(whole(), known.control.as_ref(), testbed) {
                (_, Confirmation::NotRun(_)) if let Some(earlier) = recorded() => earlier,
                reduced => reduced,
            }
        }
        (_, Some(testbed)) => {
            let draft = recorded().map_or_else(|| with_control(whole()), |it| it.0);
            let run = draft.run(testbed);
            (draft, run)
        }
        (_, None) => recorded().unwrap_or_else(|| {
            let draft = with_control(whole());
            let reason = match draft.checks.warning() {
                Some(_) => "it may fault the device, so this very program is unconfirmed",
                None if known.programs.is_empty() => NO_DRIVER,
                None => "the stored run is of another program or device",
            };
            (draft, Confirmation::NotRun(reason.into()))
        }),
    }
}

fn runtime(
    draft: &Draft,
    confirmation: &Confirmation,
    known: &ExportFacts,
    testbed: Option<&mut Testbed>,
) -> Result<(Program, Confirmation), &'static str> {
    let is_reduced = matches!(
        confirmation.likeness(),
        Some(Likeness::Same | Likeness::Similar)
    );
    let draft::Runtime { program, scripts } = draft.runtime(is_reduced)?;
    let recorded = || Confirmation::recorded(&known.programs, &program, &scripts[0], draft.checks);
    let run = match testbed.map(|it| it.run(&program, &Vec::from_iter(&scripts), draft.checks)) {
        Some(Confirmation::NotRun(obstacle)) => {
            recorded().unwrap_or(Confirmation::NotRun(obstacle))
        }
        Some(run) => run,
        None => recorded().unwrap_or(Confirmation::NotRun(NO_DRIVER.into())),
    };
    Ok((program, run))
}

fn contents(report: &BugReport, stored: &CaseFile) -> Vec<(String, Arc<[u8]>)> {
    let (subject, draft) = (report.subject, report.draft);
    let title = report::title(subject, report.explanation);
    let origin = format!(
        "From texfuzz {}; {}",
        env!("CARGO_PKG_VERSION"),
        diagnose::source(subject)
    );
    let heading = [
        Some(title.clone()),
        Some(origin).filter(|_| subject.deviation().is_none()),
        draft.checks.warning().map(String::from),
    ];
    let heading: Vec<_> = heading.into_iter().flatten().collect();
    let (opening, body) = (report.opening(), report.body());
    let page = [
        markup::html(&opening),
        pictures::figures(subject, report.explanation),
        markup::html(&body),
    ];
    // Each program numbers its files after those of the case, and repro.cu reads no others.
    let mut files = draft.program.files.clone();
    let texts = [
        draft.program.source(&heading),
        markup::markdown(&[opening, body].concat()),
        markup::page(&title, "", &page.concat()),
        stored.to_toml_beside(&mut files),
    ];
    let runtime = report
        .runtime
        .map(|(it, _)| (it.language.file(), it.source(&heading)));
    let texts = TEXT_FILES
        .into_iter()
        .zip(texts)
        .chain(KERNEL_FILES.into_iter().zip(kernels(draft)))
        .chain(runtime);
    let texts = texts.map(|(name, text)| (name.into(), text.into_bytes().into()));
    texts.chain(files.files()).collect()
}

/// The PTX of the judged case's kernel, for each binding that the program uses.
fn kernels(draft: &Draft) -> Vec<String> {
    let (case, loaded) = (draft.checks.case(), &draft.program.modules);
    let own = draft.checks.target(false).programs(&case);
    let own: Vec<_> = own
        .iter()
        .map(|it| it.ptx())
        .filter(|it| loaded.contains(it))
        .collect();
    match own.is_empty() {
        true => loaded.iter().take(case.bindings().len()).cloned().collect(),
        false => own,
    }
}

/// Whether the subject's results may replace the file's. Simulated ones never replace real ones.
fn is_news(file: &CaseFile, subject: &Subject) -> bool {
    let has_hardware = (file.observed.as_ref()).is_some_and(|it| !it.environment.simulated);
    subject.origin == Origin::Run && !(subject.is_simulated() && has_hardware)
}

/// The case as it was exported, with what was just observed.
fn stored(file: &CaseFile, subject: &Subject) -> CaseFile {
    let Some(environment) = subject
        .environment
        .clone()
        .filter(|_| is_news(file, subject))
    else {
        return file.clone();
    };
    let kind = subject.finding().map(|finding| finding.kind.to_string());
    let mut case = subject.case.clone();
    case.options = file.case.options;
    let is_same_finding =
        |facts: &FindingFacts| Some(&facts.kind) == kind.as_ref() && case == file.case;
    CaseFile {
        case: subject.case.clone(),
        observed: Some(Observed {
            environment,
            observation: subject.observation.clone(),
        }),
        finding: file.finding.clone().filter(is_same_finding),
        ..file.clone()
    }
}
