//! A finding as files that a vendor can act on: a C program, a report and its pictures.

mod c;
mod checks;
mod confirm;
mod cu;
mod host;
pub mod markup;
pub mod pictures;
mod report;
mod steps;
#[cfg(test)]
mod tests;
mod toolchain;

pub use {
    confirm::{Confirmation, Testbed},
    host::Host,
};

use crate::{
    case::{Case, CaseFile, Observed},
    device::{judge::Verdict, lower::Target},
    explain::diagnose::{self, Explanation, Origin, Subject},
};
use checks::Checks;
use report::BugReport;
use toolchain::Language;

pub const CASE_FILE: &str = "case.toml";
/// The kernel of the second binding, where a program uses both.
const SECOND_KERNEL: &str = "kernel-reference.ptx";
/// Every name that an export may write. None comes from the case.
pub const FILE_NAMES: [&str; 7] = [
    "repro.c",
    "report.md",
    "report.html",
    CASE_FILE,
    "kernel.ptx",
    SECOND_KERNEL,
    Language::Cuda.file(),
];

pub struct Export {
    pub title: String,
    /// Names from [`FILE_NAMES`], with their text.
    pub files: Vec<(&'static str, String)>,
    pub confirmation: Confirmation,
    /// The same for `repro.cu`, or why there is none.
    pub runtime: Result<Confirmation, &'static str>,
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

/// `subject` is of the case in `file`, and has no [`refusal`].
pub fn export(
    file: &CaseFile,
    subject: &Subject,
    mut target: Option<Testbed>,
    host: &Host,
) -> Export {
    let subject = &plainest(subject, target.as_mut());
    let mut explanation = Explanation::new(subject);
    if let Some(target) = &mut target {
        explanation.narrow(subject, target.bench);
    }
    let title = report::title(subject, &explanation);
    let case_title = subject
        .case
        .title
        .iter()
        .map(|title| format!("Case: {title}"));
    let origin = format!(
        "From texfuzz {}; {}",
        env!("CARGO_PKG_VERSION"),
        diagnose::source(subject)
    );
    let heading: Vec<_> = [title.clone()]
        .into_iter()
        .chain(case_title)
        .chain([origin])
        .chain(Checks::new(subject).warning().map(String::from))
        .collect();
    // The program runs first, since the experiments may use up the device faults that are allowed.
    let mut confirmed = |lacking| {
        let program = c::reproducer(subject, &heading, lacking);
        let run = Confirmation::of(Language::C, &program.source, subject, target.as_mut());
        (program, run)
    };
    let (c::Reproducer { source, kernels }, confirmation) = match confirmed(&[]) {
        // A stub shows only when it is called.
        (_, run) if run.stopped_at(&Target::SETTERS) => confirmed(&Target::SETTERS),
        whole => whole,
    };
    let short = cu::source(subject, &heading);
    let confirm = |source| Confirmation::of(Language::Cuda, source, subject, target.as_mut());
    let runtime = short.as_deref().map(confirm).map_err(|&reason| reason);
    if let Some(target) = target {
        explanation.experiment(subject, target.bench);
    }
    let report = BugReport {
        subject,
        explanation: &explanation,
        confirmation: &confirmation,
        runtime: runtime.as_ref().ok(),
        host,
    };
    let (opening, body) = (report.opening(), report.body());
    let page = [
        markup::html(&opening),
        pictures::figures(subject, &explanation),
        markup::html(&body),
    ];
    let texts = [
        source,
        markup::markdown(&[opening, body].concat()),
        markup::page(&title, "", &page.concat()),
        stored(file, subject).to_toml(),
    ];
    let files = FILE_NAMES
        .into_iter()
        .zip(texts.into_iter().chain(kernels))
        .chain(short.map(|source| (Language::Cuda.file(), source)))
        .collect();
    Export {
        title,
        files,
        confirmation,
        runtime,
    }
}

/// The subject under the plainest options that give its verdict, which make the shortest program.
fn plainest(subject: &Subject, mut target: Option<&mut Testbed>) -> Subject {
    let (failure, mut subject) = (
        subject.finding().and_then(|it| it.failure.clone()),
        subject.clone(),
    );
    for options in subject.case.options.plainer() {
        let case = Case {
            options,
            ..subject.case.clone()
        };
        let holds = match &mut target {
            _ if subject.origin == Origin::Model => true,
            // The minimizer has tried, and another try would cost a device fault.
            Some(_) if failure.as_ref().is_some_and(confirm::faults_device) => false,
            Some(target) => target
                .bench
                .run(&case)
                .is_ok_and(|it| it.verdict == subject.verdict),
            None => false,
        };
        if holds {
            subject.case = case;
            break;
        }
    }
    subject
}

/// The case with what was just observed, unless that would put simulated results over real ones.
fn stored(file: &CaseFile, subject: &Subject) -> CaseFile {
    let has_hardware = file
        .observed
        .as_ref()
        .is_some_and(|observed| !observed.environment.simulated);
    let is_news = subject.origin == Origin::Run && !(subject.is_simulated() && has_hardware);
    let Some(environment) = subject.environment.clone().filter(|_| is_news) else {
        return file.clone();
    };
    let kind = subject.finding().map(|finding| finding.kind.to_string());
    CaseFile {
        case: file.case.clone(),
        reported: file.reported.clone(),
        observed: Some(Observed {
            environment,
            observation: subject.observation.clone(),
        }),
        finding: file
            .finding
            .clone()
            .filter(|facts| Some(&facts.kind) == kind.as_ref()),
    }
}
