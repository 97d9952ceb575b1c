//! Why a value is wrong: the evidence, and the conclusion that it supports.

mod answer;
pub mod bits;
mod candidates;
mod chance;
mod change;
mod claim;
mod comparison;
mod conclusion;
mod controls;
mod document;
mod doubt;
mod errors;
mod explanation;
mod exposure;
mod lesson;
mod placeholder;
mod reach;
mod rule;
mod sections;
pub mod settings;
pub mod spell;
mod subject;
mod surface;
#[cfg(test)]
pub mod tests;
mod textbook;
mod worked;

pub use {
    claim::Claim,
    document::{Block, for_terminal},
    errors::right_words,
    explanation::Explanation,
    placeholder::{WITHOUT_TEXELS, lacks_texels},
    rule::Rule,
    sections::source,
    subject::{Bench, Origin, Subject, Trial},
    worked::{Worked, texel_number},
};

impl Explanation {
    /// Everything that needs no device.
    pub fn new(subject: &Subject) -> Self {
        // A known deviation is the model's own answer, so there is nothing to search for.
        let is_open = subject.deviation().is_none();
        let errors = errors::gather(subject);
        let change = is_open.then(|| change::single_change(subject)).flatten();
        let unexplained = errors.as_ref().filter(|_| is_open && change.is_none());
        let is_runnable = subject
            .case
            .misuse(&subject.oracle.limits)
            .is_none_or(|misuse| misuse.harmless);
        let mut explanation = Self {
            rule: Rule::broken_by(subject, change.as_ref().and_then(|change| change.rule)),
            settings: if is_runnable {
                settings::notes(&subject.case)
            } else {
                Vec::new()
            },
            worked: is_runnable.then(|| worked::work(subject)).flatten(),
            bits: unexplained.map(|errors| errors.analysis.clone()),
            change,
            errors,
            ..Self::default()
        };
        explanation.conclusion = conclusion::conclude(subject, &explanation);
        explanation
    }

    /// Turns the conclusion to what a person reported. It comes last, since it builds on the rest.
    pub fn answer(&mut self, subject: &Subject, claim: &Claim) {
        if placeholder::lacks_texels(&subject.case) {
            self.conclusion =
                placeholder::conclude(subject, self.conclusion.clone()).in_sentences();
            return;
        }
        self.reported = claim::compare(subject, claim);
        self.conclusion = answer::conclude(subject, claim, self).in_sentences();
    }

    /// Runs one more case, if several changes explain a failure that was just seen on this device.
    pub fn narrow(&mut self, subject: &Subject, bench: &mut dyn Bench) {
        let open = self
            .change
            .as_ref()
            .filter(|change| !change.rivals.is_empty() && subject.origin == Origin::Run);
        if let Some(change) = open.and_then(|change| change::narrowed(change, subject, bench)) {
            self.rule = Rule::broken_by(subject, change.rule);
            self.change = Some(change);
            self.conclusion = conclusion::conclude(subject, self);
        }
    }

    /// Runs the controls and the nearest variants, if the case has just failed on this device.
    pub fn experiment(&mut self, subject: &Subject, bench: &mut dyn Bench) {
        if subject.origin == Origin::Run && subject.finding().is_some() {
            self.controls = controls::controls(subject, bench);
            self.variants = controls::variants(subject, bench);
            self.conclusion = conclusion::conclude(subject, self);
        }
    }
}
