//! The text of a bug report, with the parts that vendors' forms ask for.

use super::{
    Host,
    confirm::Confirmation,
    draft::Draft,
    expectation::spell_field,
    script::{Check, Claim},
    source::{Program, code_name},
    steps::{changed_steps, steps},
};
use crate::{
    case::{Address, Case, Failure, Resource, Step},
    device::{cuda::call::Kind as Number, driver::code, judge::Kind},
    explain::diagnose::{
        Block, Explanation, Origin, Subject,
        spell::{count, sentence, series},
    },
    text::only_if,
};

pub struct BugReport<'a> {
    pub subject: &'a Subject,
    pub explanation: &'a Explanation,
    pub draft: &'a Draft<'a>,
    pub confirmation: &'a Confirmation,
    /// `repro.cu`, if there is one.
    pub runtime: Option<(&'a Program, &'a Confirmation)>,
    /// The machine that the results are from, as far as it is known.
    pub host: &'a Host,
    /// A paragraph from whoever files the report.
    pub note: &'a str,
}

pub fn title(subject: &Subject, explanation: &Explanation) -> String {
    let mark = only_if(subject.is_simulated(), "[SIMULATED] ");
    let Some(finding) = subject.finding() else {
        return format!("{mark}No bug found: {}", explanation.conclusion.summary);
    };
    let unnamed = Some(finding).filter(|_| subject.deviation().is_none());
    let wrong_step = unnamed.and_then(|it| subject.case.steps.get(it.wrong_words.first()?.step));
    let summary = match (wrong_step, unnamed.and_then(|it| it.readback.as_ref())) {
        (Some(Step::Surface { texture, surface }), _) => {
            let shape = subject.case.textures[*texture].layout.shape.of_surface();
            format!("{} gives a wrong result", surface.instruction.opcode(shape))
        }
        (Some(_), _) => "a copy leaves wrong contents in its destination".into(),
        (_, Some(wrong)) => format!(
            "the {}'s getter returns a wrong {}",
            wrong.binding, wrong.field
        ),
        _ => explanation.conclusion.summary.clone(),
    };
    format!("{mark}CUDA textures: {summary}")
}

fn section(heading: &str, blocks: Vec<Block>) -> Vec<Block> {
    match blocks.is_empty() {
        true => blocks,
        false => [vec![Block::Heading(heading.into())], blocks].concat(),
    }
}

fn text(text: impl Into<String>) -> Vec<Block> {
    let text = Some(text.into()).filter(|it| !it.is_empty());
    Vec::from_iter(text.map(Block::Text))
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
        blocks.extend(caveats.into_iter().flatten().flat_map(text));
        // The title of a known deviation's case says what the heading does.
        let own_title = subject
            .case
            .title
            .iter()
            .filter(|_| subject.deviation().is_none());
        blocks.extend(own_title.map(|title| Block::Text(format!("Case: {title}"))));
        let known = subject
            .deviation()
            .map(|name| format!(" texfuzz knows it as {name}."));
        blocks.push(Block::Text(
            self.standing().to_owned() + &known.unwrap_or_default(),
        ));
        blocks
    }

    fn standing(&self) -> &'static str {
        let Some(finding) = self.subject.finding() else {
            return "The case showed no fault, so there is nothing to file. repro.c checks that it stays so.";
        };
        match finding.kind {
            _ if finding.mismatches.iter().any(|it| it.outside_documents) => {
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
        let (subject, explanation) = (self.subject, self.explanation);
        let mut parts = vec![
            section("Environment", self.environment()),
            section("Steps to reproduce", self.steps()),
            section("Expected and actual", self.results()),
        ];
        if subject.finding().is_some() {
            let workaround = subject
                .deviation()
                .map(|_| explanation.conclusion.fix.clone());
            parts.extend([
                section("Control", text(self.control())),
                section(
                    "Rule broken",
                    [text(self.rule()), text(self.note), text(self.caveat())].concat(),
                ),
                section("Frequency", text(self.frequency())),
                section("Workaround", text(workaround.unwrap_or_default())),
                section("Confirmation", self.runs()),
            ]);
        } else {
            parts.push(section("Confirmation", self.runs()));
        }
        // A known deviation is the model's own answer, so comparing the two would say nothing.
        if subject.deviation().is_none() {
            parts.extend([
                section("Analysis", self.analysis()),
                explanation.worked_section(subject),
                explanation.evidence_sections(),
            ]);
        }
        parts.concat()
    }

    fn analysis(&self) -> Vec<Block> {
        let conclusion = &self.explanation.conclusion;
        // The verdict counts the case's steps, which are not the program's.
        let evidence = conclusion
            .evidence
            .iter()
            .filter(|it| !it.starts_with("The verdict is"));
        let blocks = [
            Block::Text(sentence(&format!("cause: {}", conclusion.cause))),
            Block::List(evidence.cloned().collect()),
        ];
        blocks
            .into_iter()
            .filter(|_| self.subject.finding().is_some())
            .collect()
    }

    fn environment(&self) -> Vec<Block> {
        let (device, host) = (self.subject.environment.as_ref(), self.host);
        let or_unknown = |fact: Option<String>| Some(fact.unwrap_or("not recorded".into()));
        let rows = [
            (
                "GPU",
                or_unknown(device.map(|it| format!("{} ({})", it.device, it.arch))),
            ),
            ("Driver", or_unknown(device.map(|it| it.driver.clone()))),
            ("OS", or_unknown(host.system.clone())),
            ("Kernel", or_unknown(host.kernel.clone())),
            ("Host name", host.name.clone()),
            ("GPU UUID", host.uuid.clone()),
            (
                "Found with",
                Some(format!("texfuzz {}", env!("CARGO_PKG_VERSION"))),
            ),
        ];
        let rows = rows
            .into_iter()
            .filter_map(|(name, fact)| Some(format!("{name}: {}", fact?)));
        vec![Block::List(rows.collect())]
    }

    fn steps(&self) -> Vec<Block> {
        let (checks, program) = (self.draft.checks, &self.draft.program);
        let files = series(
            program
                .files
                .files()
                .map(|it| it.0)
                .filter(|it| program.code.contains(it)),
        );
        let earlier = checks.earlier_cases().count();
        let introduction = [
            "repro.c needs only cuda.h and the driver".into(),
            only_if(!files.is_empty(), format!(", and reads {files} from the folder that it runs in")),
            ". It exits 1 while the bug is there, 0 without it, and 2 if it could not check. \
             In the primary context it makes these calls, numbered as in its comments. Fields that are not named are 0."
                .into(),
            only_if(earlier > 0, format!(" The failure needs {} to run first.", count(earlier, "earlier case"))),
        ];
        let mut blocks = text(checks.warning().unwrap_or_default());
        blocks.extend([
            Block::Code("cc repro.c -lcuda && ./a.out".into()),
            Block::Text(introduction.concat()),
            Block::Code(steps(program)),
        ]);
        blocks
    }

    fn runs(&self) -> Vec<Block> {
        let run = |lead: &str, program: &Program, run: &Confirmation| {
            let output = run.output().filter(|it| !it.is_empty()).map(Block::Code);
            [Block::Text(lead.to_owned() + &run.said_of(program))]
                .into_iter()
                .chain(output)
        };
        let lead = "The same test for the runtime API builds with nvcc -arch=native repro.cu. ";
        let runtime = self
            .runtime
            .into_iter()
            .flat_map(|(program, its)| run(lead, program, its));
        run("", &self.draft.program, self.confirmation)
            .chain(runtime)
            .collect()
    }

    fn results(&self) -> Vec<Block> {
        let pair = |expected: String, actual: String| {
            vec![Block::List(vec![
                format!("Expected: {expected}"),
                format!("Actual: {actual}"),
            ])]
        };
        let Some(finding) = self.subject.finding() else {
            return text("They agree.");
        };
        match &finding.failure {
            Some(failure @ Failure::Leak { .. }) => pair(
                "destroying an object returns its memory".into(),
                code::describe_failure(failure),
            ),
            Some(Failure::Error { call, code }) => pair(
                format!("{call} returns CUDA_SUCCESS"),
                format!("it returns {}", code_name(*code)),
            ),
            Some(failure) => pair(
                "every call returns CUDA_SUCCESS".into(),
                code::describe_failure(failure),
            ),
            None => {
                let mut rows: Vec<_> = self
                    .draft
                    .script
                    .checks()
                    .filter_map(|it| self.row(it))
                    .collect();
                rows.dedup();
                if rows.is_empty() {
                    return pair(
                        "every launch returns the same results".into(),
                        finding.summary.clone(),
                    );
                }
                let more = finding.wrong > rows.len() as u64 && !self.draft.checks.is_intermittent;
                let wrong = match finding.wrong_words.is_empty() {
                    true => count(finding.wrong, "result"),
                    false => count(finding.wrong, "word") + " of 32 bits",
                };
                let more = only_if(more, format!("In all, {wrong} are wrong."));
                [
                    vec![Block::table(
                        ["value", "made by", "expected", "actual"],
                        rows,
                    )],
                    text(more),
                ]
                .concat()
            }
        }
    }

    fn row(&self, check: &Check) -> Option<[String; 4]> {
        match check.claim {
            Claim::Value(_, ref it) => Some([
                it.what.clone(),
                it.operands.clone(),
                it.expected(),
                it.spell(it.observed?),
            ]),
            Claim::Field {
                ref name,
                set,
                got: (_, member),
                observed,
            } => {
                let kind = member.map_or(Number::Count, |it| it.kind);
                let values = [set.offset, observed?];
                let getter = self
                    .draft
                    .program
                    .lines
                    .iter()
                    .rev()
                    .filter(|it| it.in_test)
                    .find_map(|it| it.function());
                let (what, [expected, actual]) = match name.starts_with("cu") {
                    true => (
                        "the returned code".into(),
                        values.map(|it| code_name(it as u32)),
                    ),
                    false if set.slot.is_some() => (
                        name.clone(),
                        ["the handle that was given".into(), "another".into()],
                    ),
                    false => (name.clone(), values.map(|it| spell_field(kind, it))),
                };
                Some([what, getter.unwrap_or_default().into(), expected, actual])
            }
            Claim::Steady(_) | Claim::NoLeak(_) => None,
        }
    }

    fn control(&self) -> String {
        let Some((control, _)) = &self.draft.control else {
            return self.without_control();
        };
        let program = &self.draft.program;
        let changed =
            Some(changed_steps(program)).filter(|it| program.shares_body && !it.is_empty());
        let place = changed.map_or(String::new(), |steps| {
            format!(
                " That changes step{} {}.",
                only_if(steps.len() > 1, "s"),
                series(steps)
            )
        });
        let (lead, ending) = match self.confirmation.likeness() {
            Some(_) => ("The program passes with one change", ""),
            None => (
                "The program should pass with one change",
                " It has not been run.",
            ),
        };
        format!(
            "{lead}: {}.{place} repro.c runs this control before the test.{ending}",
            control.change
        )
    }

    fn without_control(&self) -> String {
        let variants = &self.explanation.variants;
        match variants.iter().find(|variant| variant.passes()) {
            Some(nearest) => format!(
                "The case passes with this one change: {}. repro.c does not run it.",
                nearest.name
            ),
            None if self.draft.checks.warning().is_some() => {
                "None has been run, since texfuzz launches no kernel of this kind.".into()
            }
            None if variants.is_empty() && self.subject.origin != Origin::Run => {
                "Not searched for: that takes the driver that failed.".into()
            }
            None => format!(
                "None of the {} is known to pass.",
                count(variants.len(), "simpler variant")
            ),
        }
    }

    fn rule(&self) -> String {
        match (&self.explanation.rule, self.subject.finding().map(|finding| finding.kind)) {
            (Some(rule), _) => format!("{}, in our words: {}", rule.source, rule.statement),
            (None, Some(Kind::Inexact)) => "None. NVIDIA does not promise these bits.".into(),
            (None, Some(Kind::Unstable | Kind::BindingMismatch)) => {
                "No single sentence. The same fetch of the same texels should give the same result.".into()
            }
            (None, _) => "No single sentence. Valid calls should succeed, return, and free what they destroy.".into(),
        }
    }

    /// What a reader of `cuda.h` would hold against the program.
    fn caveat(&self) -> String {
        let is_disputed = |case: &Case| {
            let mut bounds = (0..=case.steps.len()).flat_map(|step| case.bounds_before(step));
            bounds.any(|it| {
                it.layout.resource != Resource::Linear
                    && !it.sampler.normalized
                    && it.sampler.address.contains(&Address::Border)
            })
        };
        only_if(
            is_disputed(&self.subject.case),
            "The program uses border mode without normalized coordinates. The Programming Guide allows that \
             (section 6.2.14.1), although cuda.h names only clamp mode there.",
        )
    }

    fn frequency(&self) -> String {
        let varies = only_if(
            self.draft.checks.is_intermittent,
            " It comes and goes, so repro.c repeats its calls.",
        );
        match (self.subject.frequency, self.subject.origin) {
            _ if self.draft.checks.heap_overflow().is_some() => {
                "The write depends on the calls alone. Without the margins of repro.c, the crash also depends on what lies behind the block.".into()
            }
            (Some(seen), _) => format!("The case failed in {seen} under texfuzz.{varies}"),
            (None, Origin::Model) => "Not measured: nothing was run.".into(),
            (None, _) => format!("Not measured: the recording is of one run.{varies}"),
        }
    }
}
