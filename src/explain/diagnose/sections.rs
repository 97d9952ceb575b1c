//! An explanation as sections of a document.

use super::{
    Block, Explanation, Origin, Subject,
    controls::Experiment,
    spell::{count, sentence, series},
};
use crate::text::only_if;

/// An anisotropic footprint has hundreds of taps.
const TAPS_SHOWN: usize = 32;
const RIVALS_SHOWN: usize = 3;

impl Explanation {
    /// The conclusion first, then everything that it rests on.
    pub fn blocks(&self, subject: &Subject) -> Vec<Block> {
        let mark = only_if(subject.is_simulated(), "[simulated] ");
        let conclusion = &self.conclusion;
        let headline = sentence(&format!("{}: {}", conclusion.cause, conclusion.summary));
        let mut blocks = vec![
            Block::Title(format!("{mark}{headline}")),
            Block::List(conclusion.evidence.clone()),
            Block::Text(format!("Fix: {}", conclusion.fix)),
            Block::Heading("Case".into()),
        ];
        if let Some(title) = &subject.case.title {
            blocks.push(Block::Text(format!("Title: {title}")));
        }
        blocks.push(Block::Text(format!("Verdict: {}", subject.label())));
        blocks.push(Block::Text(format!("Source: {}", source(subject))));
        blocks.extend(self.settings_section(subject));
        blocks.extend(self.worked_section(subject));
        blocks.extend(self.evidence_sections());
        blocks
    }

    pub fn settings_section(&self, subject: &Subject) -> Vec<Block> {
        let has_several = subject.case.textures.len() > 1;
        let line = |note: &super::settings::Note| {
            let texture = only_if(has_several, format!("texture {}: ", note.texture));
            let (requested, effective) = (&note.requested, &note.effective);
            let (reason, source, id) = (sentence(&note.reason), &note.rule.source, &note.rule.id);
            format!("{texture}{requested} -> {effective}. {reason} ({source}; {id})")
        };
        let body = match self.settings.is_empty() {
            true => Block::Text("Every setting acts as requested.".into()),
            false => Block::List(self.settings.iter().map(line).collect()),
        };
        let heading = Block::Heading("Requested and effective settings".into());
        vec![heading, body]
    }

    pub fn worked_section(&self, subject: &Subject) -> Vec<Block> {
        let Some(worked) = &self.worked else {
            return Vec::new();
        };
        let has_several = subject.case.steps.len() > 1;
        let step = only_if(has_several, format!(" of step {}", worked.step));
        let mut blocks = vec![
            Block::Heading("One fetch, worked through".into()),
            Block::Text(format!(
                "Result {}{step} is {}, from texture {}.",
                worked.slot, worked.fetch, worked.texture
            )),
        ];
        blocks.extend(worked.arithmetic.clone().map(Block::Text));
        blocks.extend(worked.residency.clone().map(Block::Text));
        let taps = worked.taps.iter().take(TAPS_SHOWN);
        let taps = taps.map(|tap| {
            let weight = format!("{}/256", tap.weight);
            [&tap.index, &tap.texel, &weight, &tap.value].map(String::clone)
        });
        blocks.push(match worked.taps.len() {
            0 => Block::Text("It reads no texel.".into()),
            _ => Block::table(["Hopper's tap", "reads", "weight", "value"], taps),
        });
        if worked.taps.len() > TAPS_SHOWN {
            let taps = count(worked.taps.len(), "tap");
            blocks.push(Block::Text(format!("The footprint has {taps} in all.")));
        }
        let cell = |text: &Option<String>| text.clone().unwrap_or_default();
        let words = worked.words.iter().map(|row| {
            let mark = if row.wrong { "wrong" } else { "" };
            [
                row.word.to_string(),
                cell(&row.textbook),
                row.model.clone(),
                cell(&row.observed),
                mark.into(),
            ]
        });
        let header = ["word", "textbook", "model (Hopper)", "observed", ""];
        blocks.push(Block::table(header, words));
        for row in worked.words.iter().filter(|row| row.wrong) {
            if let Some(allowed) = &row.documented {
                let text = format!("For word {} the documents allow {allowed}.", row.word);
                blocks.push(Block::Text(text));
            }
        }
        blocks
    }

    /// The single change, the bit patterns and the experiments.
    pub fn evidence_sections(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        if let Some(change) = &self.change {
            let wrong = count(change.wrong, "wrong result");
            let mut text = format!("{} That gives all {wrong} tried", sentence(&change.change));
            if change.right > 0 {
                let right = count(change.right, "right one");
                text += &format!(", and keeps {} of {right}", change.right_kept);
            }
            blocks.push(Block::Heading("The single change that explains it".into()));
            blocks.push(Block::Text(text + "."));
            if !change.rivals.is_empty() {
                let hidden = change.rivals.len().saturating_sub(RIVALS_SHOWN);
                let more = (hidden > 0).then(|| count(hidden, "other"));
                let rivals = series(change.rivals.iter().take(RIVALS_SHOWN).cloned().chain(more));
                blocks.push(Block::Text(format!(
                    "These fit as well, and more points would tell them apart: {rivals}."
                )));
            }
        } else if let Some(bits) = &self.bits {
            blocks.extend([
                Block::Heading("Bit errors".into()),
                Block::Text("No single change of setting, coordinate, format or contents gives the wrong values.".into()),
                Block::List(bits.sentences()),
            ]);
        }
        for (heading, column, experiments) in [
            ("Controls", "the same case", &self.controls),
            ("Nearest variants", "change", &self.variants),
        ] {
            let mut experiments: Vec<&Experiment> = experiments.iter().collect();
            experiments.sort_by_key(|experiment| heading != "Controls" && !experiment.passes());
            if !experiments.is_empty() {
                let row = |it: &Experiment| [it.name.clone(), it.outcome.to_string()];
                let rows = experiments.into_iter().map(row);
                blocks.push(Block::Heading(heading.into()));
                blocks.push(Block::table([column, "result"], rows));
            }
        }
        blocks
    }
}

/// Where the results come from, and what judged them.
pub fn source(subject: &Subject) -> String {
    let Some(environment) = &subject.environment else {
        return "the model alone; nothing was run.".into();
    };
    let (profile, is_run) = (subject.oracle.profile, subject.origin == Origin::Run);
    let how = if is_run { "run" } else { "recorded" };
    let caveat = " The simulator tests texfuzz, not a GPU.";
    let caveat = only_if(subject.is_simulated(), caveat);
    format!("{how} on {environment}, under the {profile} profile.{caveat}")
}
