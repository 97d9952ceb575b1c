//! The text of a bug report, with the parts that vendors' forms ask for.

use super::{Host, checks::Checks, confirm::Confirmation, steps::steps};
use crate::{
    case::State,
    device::{
        driver::code,
        judge::{Finding, Kind},
    },
    explain::diagnose::{
        Block, Explanation, Origin, Subject,
        spell::{self, Number, count, sentence},
    },
    model::LaunchModel,
    text::only_if,
};

const MISMATCHES_SHOWN: usize = 8;

pub struct BugReport<'a> {
    pub subject: &'a Subject,
    pub explanation: &'a Explanation,
    pub confirmation: &'a Confirmation,
    /// That of `repro.cu`, if there is one.
    pub runtime: Option<&'a Confirmation>,
    pub host: &'a Host,
}

pub fn title(subject: &Subject, explanation: &Explanation) -> String {
    let mark = only_if(subject.is_simulated(), "[SIMULATED] ");
    let lead = if subject.finding().is_some() {
        "CUDA textures"
    } else {
        "No bug found"
    };
    format!("{mark}{lead}: {}", explanation.conclusion.summary)
}

impl BugReport<'_> {
    /// The title, and what kind of report it is.
    pub fn opening(&self) -> Vec<Block> {
        let subject = self.subject;
        let caveats = [
            subject.is_simulated().then_some("These results are from texfuzz's simulated driver, not from a GPU. Do not file them with a vendor."),
            (subject.origin == Origin::Model).then_some("Nothing was run. The results are those that texfuzz's model of Hopper predicts."),
        ];
        let mut blocks = vec![Block::Title(title(subject, self.explanation))];
        blocks.extend(
            caveats
                .into_iter()
                .flatten()
                .map(|text| Block::Text(text.into())),
        );
        blocks.extend(
            subject
                .case
                .title
                .iter()
                .map(|title| Block::Text(format!("Case: {title}"))),
        );
        let known = subject.deviation().map_or(String::new(), |name| {
            format!(" texfuzz knows it as {name}.")
        });
        blocks.push(Block::Text(format!("{}{known}", self.standing())));
        blocks
    }

    fn standing(&self) -> &'static str {
        let Some(finding) = self.subject.finding() else {
            return "The case showed no fault, so there is nothing to file. repro.c checks that it stays so.";
        };
        match finding.kind {
            _ if finding
                .mismatches
                .iter()
                .any(|mismatch| mismatch.outside_documents) =>
            {
                "The result breaks NVIDIA's documents: it is outside every value that they allow."
            }
            Kind::WrongValue => "The result breaks NVIDIA's documents.",
            Kind::Inexact => {
                "The result does not break NVIDIA's documents. It only differs from the bits measured on Hopper."
            }
            Kind::Unstable | Kind::BindingMismatch => {
                "Each result by itself is inside NVIDIA's documents, but identical fetches disagree."
            }
            _ => "The program breaks no requirement of NVIDIA's documents, and fails all the same.",
        }
    }

    pub fn body(&self) -> Vec<Block> {
        let heading = |text: &str| vec![Block::Heading(text.into())];
        let (subject, explanation) = (self.subject, self.explanation);
        let mut parts = vec![
            heading("Environment"),
            self.environment(),
            heading("Steps to reproduce"),
            steps(subject, self.confirmation, self.runtime),
            heading("Expected and actual"),
            self.results(),
        ];
        if subject.finding().is_some() {
            let conclusion = &explanation.conclusion;
            parts.extend([
                heading("Rule broken"),
                vec![Block::Text(self.rule())],
                heading("Frequency"),
                vec![Block::Text(self.frequency())],
                heading("Nearest passing variant"),
                vec![Block::Text(self.nearest_passing())],
                heading("Analysis"),
                vec![
                    Block::Text(sentence(&format!("cause: {}", conclusion.cause))),
                    Block::List(conclusion.evidence.clone()),
                ],
            ]);
        }
        parts.extend([
            explanation.worked_section(subject),
            explanation.evidence_sections(),
        ]);
        parts.concat()
    }

    fn environment(&self) -> Vec<Block> {
        let (subject, host) = (self.subject, self.host);
        let device = subject.environment.as_ref();
        // A recording does not say which system it was made on, and this one may be another.
        let here = |fact: &Option<String>| fact.clone().filter(|_| subject.origin == Origin::Run);
        let or_unknown = |fact: Option<String>| Some(fact.unwrap_or("not recorded".into()));
        let rows = [
            (
                "GPU",
                or_unknown(device.map(|it| format!("{} ({})", it.device, it.arch))),
            ),
            ("Driver", or_unknown(device.map(|it| it.driver.clone()))),
            ("OS", or_unknown(here(&host.system))),
            ("Kernel", or_unknown(here(&host.kernel))),
            ("Host name", here(&host.name)),
            ("GPU UUID", here(&host.uuid)),
            (
                "Found with",
                Some(format!(
                    "texfuzz {}, {} profile",
                    env!("CARGO_PKG_VERSION"),
                    subject.oracle.profile
                )),
            ),
        ];
        vec![Block::List(
            rows.into_iter()
                .filter_map(|(name, fact)| Some(format!("{name}: {}", fact?)))
                .collect(),
        )]
    }

    fn results(&self) -> Vec<Block> {
        let pair = |expected: String, actual: String| {
            vec![Block::List(vec![
                format!("Expected: {expected}"),
                format!("Actual: {actual}"),
            ])]
        };
        match self.subject.finding() {
            None => vec![Block::Text("They agree.".into())],
            Some(Finding {
                failure: Some(failure),
                kind,
                ..
            }) => {
                let expected = if *kind == Kind::Leak {
                    "destroying an object returns its memory"
                } else {
                    "every call returns CUDA_SUCCESS"
                };
                pair(expected.into(), code::describe_failure(failure))
            }
            Some(Finding {
                readback: Some(wrong),
                ..
            }) => pair(
                format!(
                    "the {}'s getter gives {:#x} for {}",
                    wrong.binding, wrong.set, wrong.field
                ),
                format!("{:#x}", wrong.got),
            ),
            Some(Finding { wrong_words, .. }) if !wrong_words.is_empty() => {
                let rows = wrong_words.iter().map(|it| {
                    [
                        it.step.to_string(),
                        it.binding.to_string(),
                        it.place.clone(),
                        it.expected.to_string(),
                        format!("{:08x}", it.got),
                    ]
                });
                vec![Block::table(
                    [
                        "step",
                        "binding",
                        "the word that holds",
                        "expected",
                        "actual",
                    ],
                    rows,
                )]
            }
            Some(finding) => self.mismatches(finding),
        }
    }

    fn mismatches(&self, finding: &Finding) -> Vec<Block> {
        let (case, schedule) = (&self.subject.case, self.subject.case.schedule());
        let rows = finding
            .mismatches
            .iter()
            .take(MISMATCHES_SHOWN)
            .filter_map(|mismatch| {
                let read = schedule.slot_reads(mismatch.slot).next()?;
                let fetch = &case.fetches[read.fetch];
                let number = Number::of(case, fetch);
                let state = State::before(case, mismatch.step);
                let (word, ranges) =
                    Checks::new(self.subject).broken_word(&LaunchModel::new(&state), mismatch);
                let step = only_if(case.steps.len() > 1, format!(", step {}", mismatch.step));
                Some([
                    format!("{}, word {word}{step}", mismatch.slot),
                    mismatch.binding.to_string(),
                    spell::point(
                        &fetch.instruction,
                        case.shape_of(fetch),
                        &fetch.point(read.point),
                    ),
                    number.ranges(&ranges),
                    number.word(mismatch.got[word]),
                ])
            });
        let more = finding.wrong.saturating_sub(MISMATCHES_SHOWN as u64);
        let table = Block::table(
            ["result", "binding", "fetched at", "expected", "actual"],
            rows,
        );
        [table]
            .into_iter()
            .chain((more > 0).then(|| Block::Text(format!("And {more} more."))))
            .collect()
    }

    fn rule(&self) -> String {
        match (&self.explanation.rule, self.subject.finding().map(|finding| finding.kind)) {
            (Some(rule), _) => format!("{} See {}. The wording is texfuzz's paraphrase (rule {}).", rule.statement, rule.source, rule.id),
            (None, Some(Kind::Inexact)) => "None. NVIDIA does not promise these bits.".into(),
            (None, Some(Kind::Unstable | Kind::BindingMismatch)) => {
                "No single sentence. The same fetch of the same texels should give the same result.".into()
            }
            (None, _) => "No single sentence. Valid calls should succeed, return, and free what they destroy.".into(),
        }
    }

    fn frequency(&self) -> String {
        let varies = only_if(
            self.subject.is_intermittent(),
            " It is intermittent, so repro.c repeats the case.",
        );
        match (self.subject.frequency, self.subject.origin) {
            (Some(seen), _) => format!("It failed in {seen}.{varies}"),
            (None, Origin::Model) => "Not measured: nothing was run.".into(),
            (None, _) => format!("Not measured: the recording is of one run.{varies}"),
        }
    }

    fn nearest_passing(&self) -> String {
        let Explanation {
            variants,
            conclusion,
            ..
        } = self.explanation;
        let passing: Vec<_> = variants
            .iter()
            .filter(|variant| variant.passes())
            .map(|variant| variant.name.as_str())
            .collect();
        let workaround = self.subject.deviation().map_or(String::new(), |_| {
            format!(" Workaround: {}", conclusion.fix)
        });
        match passing.as_slice() {
            [] if variants.is_empty() && self.subject.origin != Origin::Run => {
                format!("Not searched for: that takes the driver that failed.{workaround}")
            }
            [] => format!(
                "None of the {} is known to pass.{workaround}",
                count(variants.len(), "simpler variant")
            ),
            [nearest] => format!("The case passes with this one change: {nearest}.{workaround}"),
            [nearest, others @ ..] => format!(
                "The case passes with this one change: {nearest}. These pass too: {}.{workaround}",
                others.join("; ")
            ),
        }
    }
}
