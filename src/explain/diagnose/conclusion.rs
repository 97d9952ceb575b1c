//! From the evidence to a cause. A cause is named only where some evidence tells it from the others.

use super::{
    Explanation, Origin, Subject,
    candidates::Area,
    controls::{Experiment, Kind as Control},
    explanation::{Cause, Conclusion},
    lesson,
    spell::{count, series},
};
use crate::{
    case::{Failure, Kernel, Launch, Step, Via},
    device::judge::{Finding, Kind, Verdict},
    text::only_if,
};

/// With fewer errors than this, and no pattern, single-bit flips could be a coincidence.
const TELLING_FLIPS: usize = 3;

pub fn conclude(subject: &Subject, found: &Explanation) -> Conclusion {
    let mut conclusion = match (&subject.verdict, subject.deviation()) {
        (Verdict::Misuse(misuse), _) => lesson::of_misuse(subject, misuse, found),
        (Verdict::Unsupported(reason), _) => Conclusion {
            summary: format!("the case could not be checked: {reason}"),
            fix: "run it on a driver and device that have what it needs".into(),
            ..Conclusion::default()
        },
        (Verdict::Pass, _) => lesson::of_pass(subject, found),
        (Verdict::Finding(finding) | Verdict::KnownDeviation(_, finding), Some(deviation)) => {
            lesson::of_deviation(subject, deviation, &found.symptom(finding))
        }
        (Verdict::Finding(finding) | Verdict::KnownDeviation(_, finding), None) => Diagnosis {
            subject,
            found,
            finding,
            evidence: Vec::new(),
        }
        .conclude(),
    };
    if let Some(wrong) = subject.finding().and_then(|it| it.wrong_words.first()) {
        conclusion
            .evidence
            .extend(super::surface::notes(&subject.case, wrong));
    }
    conclusion.evidence.extend(subject.remarks.iter().cloned());
    conclusion.in_sentences()
}

struct Diagnosis<'a> {
    subject: &'a Subject,
    found: &'a Explanation,
    finding: &'a Finding,
    evidence: Vec<String>,
}

impl Diagnosis<'_> {
    fn conclude(mut self) -> Conclusion {
        self.note_symptom();
        self.note_values();
        self.note_experiments();
        let (cause, reason) = self.cause();
        self.evidence.push(reason.into());
        Conclusion {
            cause,
            summary: self.summary(cause),
            fix: self.fix(cause),
            evidence: self.evidence,
        }
    }

    fn control(&self, kind: Control) -> Option<&Experiment> {
        self.found
            .controls
            .iter()
            .find(|control| control.kind == kind)
    }

    fn passes(&self, kind: Control) -> bool {
        self.control(kind).is_some_and(Experiment::passes)
    }

    fn passing_variants(&self) -> impl Iterator<Item = &Experiment> {
        self.found
            .variants
            .iter()
            .filter(|variant| variant.passes())
    }

    fn flips_bits(&self) -> bool {
        self.found.bits.as_ref().is_some_and(|bits| {
            self.subject.is_intermittent()
                && bits.is_single_bit_flips()
                && (bits.errors >= TELLING_FLIPS || !bits.patterns.is_empty())
        })
    }

    /// Whether the failure needs more of a kernel than one fetch a thread.
    fn needs_kernel(&self) -> bool {
        let case = &self.subject.case;
        match self.found.variants.is_empty() {
            true => {
                self.subject.minimized
                    && case.kernel != Kernel::default()
                    && case.launch == Launch::default()
            }
            false => self
                .passing_variants()
                .any(|variant| variant.kind == Control::SimplerKernel),
        }
    }

    /// Whether a copy left wrong contents, with no kernel of the case's writing them before.
    fn is_wrong_copy(&self) -> bool {
        let by_kernel = |step: &Step| match step {
            Step::Write { via, .. } => matches!(via, Via::Kernel | Via::Surface),
            Step::Surface { .. } => step.written().is_some(),
            _ => false,
        };
        self.finding.wrong_words.first().is_some_and(|wrong| {
            let steps = &self.subject.case.steps;
            matches!(steps[wrong.step], Step::Copy { .. } | Step::Read { .. })
                && !steps[..wrong.step].iter().any(by_kernel)
        })
    }

    fn note_symptom(&mut self) {
        let Finding {
            kind, mismatches, ..
        } = self.finding;
        self.evidence.push(format!(
            "the verdict is {kind}: {}",
            self.found.symptom(self.finding)
        ));
        if let Some(seen) = self.subject.frequency {
            self.evidence.push(format!("it failed in {seen}"));
        }
        if !mismatches.is_empty() {
            self.evidence.push(
                match mismatches.iter().any(|mismatch| mismatch.outside_documents) {
                    true => "the values are outside what NVIDIA's documents allow".into(),
                    false => "each value by itself is one that NVIDIA's documents allow".into(),
                },
            );
        }
    }

    fn note_values(&mut self) {
        if let Some(change) = &self.found.change {
            let wrong = count(change.wrong, "wrong result");
            self.evidence.push(format!(
                "the model gives the {wrong} that it was tried on if {}",
                change.change
            ));
        }
        let (Some(bits), Some(errors)) = (&self.found.bits, &self.found.errors) else {
            return;
        };
        self.evidence.extend(bits.sentences());
        if self.flips_bits() && errors.single_tap {
            self.evidence.push(
                "it is not interpolation: each wrong fetch reads one texel at full weight, and no other filter, \
                 address mode or coordinate gives these values"
                    .into(),
            );
        }
        if errors.loads_are_wrong == Some(false) {
            self.evidence.push("the case's own plain loads of memory are clean, so the errors arise in the texture path".into());
        } else if errors.loads_are_wrong == Some(true) {
            self.evidence.push(
                "plain loads are wrong too, so the errors are not the texture path's alone".into(),
            );
        }
    }

    fn note_experiments(&mut self) {
        let names = |keep: fn(&Experiment) -> bool| {
            series(
                self.found
                    .controls
                    .iter()
                    .filter(|control| keep(control))
                    .map(|control| &control.name),
            )
        };
        let passing = series(self.passing_variants().take(8).map(|variant| &variant.name));
        let lines = [
            ("it fails too", names(Experiment::fails)),
            ("it passes", names(Experiment::passes)),
            ("each of these changes makes it pass:", passing),
        ];
        let lines = lines.into_iter().filter(|(_, names)| !names.is_empty());
        self.evidence
            .extend(lines.map(|(lead, names)| format!("{lead} {names}")));
        if self.subject.origin != Origin::Run {
            self.evidence
                .push("no control was run, since that takes the driver that failed".into());
        }
    }

    fn cause(&self) -> (Cause, &'static str) {
        let (finding, area) = (
            self.finding,
            self.found.change.as_ref().map(|change| change.area),
        );
        let call = finding.failure.as_ref().and_then(Failure::call);
        let in_kernel = call.is_some_and(|call| {
            matches!(call, "cuLaunchKernel" | "cuCtxSynchronize" | "cuMemcpyDtoH")
                || finding.code().is_some_and(|code| code >= 700)
        });
        let is_steady = !self.subject.is_intermittent();
        let optimizer_cleared = self
            .control(Control::Unoptimized)
            .is_some_and(Experiment::fails);
        match finding.kind {
            _ if self.flips_bits() => (
                Cause::Hardware,
                "software does not flip single bits at random, but a weak cell or wire does",
            ),
            _ if self.passes(Control::Unoptimized) && is_steady => (
                Cause::Compiler,
                "the same PTX works when the compiler does not optimize it",
            ),
            _ if call.is_some_and(|call| {
                matches!(call, "cuModuleLoadDataEx" | "cuModuleGetFunction")
            }) =>
            {
                (
                    Cause::Compiler,
                    "the failing call is the one that compiles the PTX",
                )
            }
            _ if finding.readback.is_some()
                || finding.kind == Kind::Leak
                || (call.is_some() && !in_kernel) =>
            {
                (
                    Cause::Driver,
                    "the driver's own bookkeeping fails, with no kernel involved",
                )
            }
            _ if is_steady && self.is_wrong_copy() => (
                Cause::Driver,
                "the same copy goes wrong every time, and the driver makes the copies",
            ),
            _ if is_steady
                && (self.found.worked.as_ref()).is_some_and(|it| it.residency.is_some()) =>
            {
                (
                    Cause::Driver,
                    "the fetch reads a part of a sparse array that is not mapped, and the driver keeps the mappings",
                )
            }
            _ if !self.subject.case.earlier.is_empty() && self.subject.minimized => (
                Cause::Driver,
                "it needs earlier calls in the same context, which only the driver remembers",
            ),
            _ if area == Some(Area::Staleness) => (
                Cause::Driver,
                "it is the driver that must make a change reach the next launch",
            ),
            Kind::BindingMismatch if is_steady => (
                Cause::Driver,
                "the hardware is the same for both bindings, and only the driver sets them up differently",
            ),
            _ if area == Some(Area::Descriptor) && is_steady => (
                Cause::Driver,
                "the fetch is right for another descriptor, and the driver writes descriptors",
            ),
            _ if is_steady && self.needs_kernel() && !optimizer_cleared => (
                Cause::Compiler,
                "it needs this shape of kernel, and a simpler one works",
            ),
            _ if in_kernel
                && is_steady
                && optimizer_cleared
                && !self.needs_kernel()
                && self.passing_variants().next().is_some() =>
            {
                (
                    Cause::Driver,
                    "it follows the texture's settings, not the kernel's shape or the optimizer",
                )
            }
            Kind::Inexact => (
                Cause::NotKnown,
                "it differs from Hopper's measured bits only, which a driver, a chip or a gap in the model could each cause",
            ),
            _ if !is_steady => (
                Cause::NotKnown,
                "it comes and goes without a pattern of single bits, which fits a race in the driver as well as bad hardware",
            ),
            _ => (
                Cause::NotKnown,
                "nothing here tells the driver from the compiler or the hardware",
            ),
        }
    }

    fn summary(&self, cause: Cause) -> String {
        let bit = self.found.bits.as_ref().and_then(|bits| {
            let mut flipped = (0..32).filter(|&bit| bits.rising[bit] + bits.falling[bit] > 0);
            flipped.next().filter(|_| flipped.next().is_none())
        });
        let binding = only_if(
            self.finding.kind == Kind::BindingMismatch,
            "through a reference, ",
        );
        match (&self.found.change, bit) {
            (_, Some(bit)) if cause == Cause::Hardware => {
                format!("bit {bit} of fetched values flips, differently on each run")
            }
            _ if cause == Cause::Hardware => {
                "single bits of fetched values flip, differently on each run".into()
            }
            (Some(change), _) if change.rivals.is_empty() => format!("{binding}{}", change.change),
            (Some(change), _) => format!(
                "{binding}{}, or a change that gives the same values",
                change.change
            ),
            _ => match self.finding.kind {
                _ if self.finding.mismatches.is_empty() => self.finding.summary.clone(),
                _ if self.subject.is_intermittent() => {
                    "the same fetch gives different results from run to run".into()
                }
                Kind::BindingMismatch => {
                    "a reference and an object with the same settings give different results".into()
                }
                Kind::Inexact => "a fetch differs from Hopper's measured bits".into(),
                _ => "a fetch returns a value that the documents do not allow".into(),
            },
        }
    }

    fn fix(&self, cause: Cause) -> String {
        let controls = [Control::Unoptimized, Control::Object, Control::Reference]
            .into_iter()
            .filter(|&kind| self.passes(kind));
        let mut controls = controls
            .filter_map(|kind| self.control(kind))
            .map(|control| format!("run it {}", control.name));
        let workaround = controls
            .next()
            .or_else(|| Some(format!("try {}", self.passing_variants().next()?.name)));
        let meanwhile = workaround.map_or(String::new(), |how| format!(". Until then, {how}"));
        match cause {
            Cause::Hardware => "run the case on another card, and `texfuzz soak` on this one. If only this card fails, \
                 return its clocks to stock, check its cooling and power, or have it replaced"
                .into(),
            Cause::NotKnown if self.subject.origin != Origin::Run => {
                "run `texfuzz explain` with the driver that failed, so that the controls can run".into()
            }
            Cause::NotKnown => format!("try another card and another driver release, then report it with `texfuzz export`{meanwhile}"),
            _ => format!("the case is valid, so report it with `texfuzz export`{meanwhile}"),
        }
    }
}
