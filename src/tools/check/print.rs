//! A check in words.

use super::grade::{Check, Sample};
use crate::{
    case::Printed,
    explain::diagnose::{
        Block, Claim, Explanation, Subject, for_terminal,
        spell::{self, Number},
    },
    text::{count, list, tuple},
};

const LISTED: usize = 5;
const EXPLAINED: usize = 3;

/// A word with nine digits, which tell any float from the next. `explain` compares a reported number at
/// the digits that it has, and takes even bits for those of a printed number.
fn in_full(number: Number, word: u32) -> Printed {
    let value = number.value(word);
    let text = match number {
        Number::Float if (1e-4..1e8).contains(&value.abs()) => {
            format!("{value:.*}", (8.0 - value.abs().log10().floor()) as usize)
        }
        Number::Float if value != 0.0 => format!("{value:.8e}"),
        _ => value.to_string(),
    };
    text.parse().unwrap_or(Printed::of_bits(word))
}

impl Check {
    /// `shape` is that of the array of fetches, by which a wrong one is named.
    pub fn describe(&self, shape: &[usize]) -> String {
        let mut blocks = vec![Block::Title(self.headline())];
        if !self.wrong.is_empty() {
            let rows = self
                .first_wrong
                .iter()
                .take(LISTED)
                .map(|it| self.row(it, shape));
            blocks.push(Block::table(["Index", "At", "Got", "Hopper returns"], rows));
        }
        let mut told = Vec::new();
        for sample in self.first_wrong.iter().take(EXPLAINED) {
            let (summary, explanation) = self.explain(sample, told.is_empty());
            if !told.contains(&summary) {
                blocks.push(Block::Heading(format!(
                    "Result {}",
                    place(sample.index, shape)
                )));
                blocks.extend(explanation);
                told.push(summary);
            }
        }
        for_terminal(&blocks).trim_end().into()
    }

    pub fn headline(&self) -> String {
        let (wrong, profile) = (self.wrong.len(), self.profile);
        let all = count(wrong + self.exact + self.allowed + self.unchecked, "result");
        let others = [
            (self.exact, "with Hopper's bits"),
            (self.allowed, "otherwise allowed"),
            (
                self.unchecked,
                "not judged (nothing is promised, or a known deviation applies)",
            ),
        ];
        let others = others
            .iter()
            .filter(|it| it.0 > 0)
            .map(|(n, what)| format!(", {n} {what}"));
        format!(
            "Of {all}, under the profile {profile}: {wrong} wrong{}.",
            String::from_iter(others)
        )
    }

    fn number(&self) -> Number {
        Number::fetched_by(&self.instruction)
    }

    pub(super) fn printout(&self, sample: &Sample) -> Vec<Printed> {
        let words = sample.got[..self.width].iter();
        words.map(|&word| in_full(self.number(), word)).collect()
    }

    fn row(&self, sample: &Sample, shape: &[usize]) -> [String; 4] {
        let words = |words: [u32; 4]| match self.width {
            1 => self.number().word(words[0]),
            width => tuple(words[..width].iter().map(|&it| self.number().decimal(it))),
        };
        [
            place(sample.index, shape),
            spell::point(&self.instruction, self.texture.layout.shape, &sample.point),
            words(sample.got),
            words(sample.expected),
        ]
    }

    /// The conclusion's summary, and what `explain` prints: all of it, or only up to the fix.
    fn explain(&self, sample: &Sample, in_whole: bool) -> (String, Vec<Block>) {
        let number = self.number();
        let mut values = (sample.got.iter().zip(sample.expected))
            .map(|(&got, expected)| [got, expected].map(|word| number.value(word)));
        if values.all(|[got, expected]| got == expected || got.is_nan() && expected.is_nan()) {
            let text = "It has the right value, and differs only in the sign of a zero or in the bits of a NaN. \
                        Arithmetic or a conversion after the fetch can change those.";
            return (text.into(), vec![Block::Title(text.into())]);
        }
        let samples = [sample]
            .into_iter()
            .chain(&self.first_wrong)
            .chain(&self.some_right);
        let case = self.case(samples.clone().map(|it| it.point));
        let subject = Subject::predicted(&case, Some(self.profile));
        let mut explanation = Explanation::new(&subject);
        let claim = Claim::dumped(&case, samples.map(|it| self.printout(it)));
        explanation.answer(&subject, &claim);
        let blocks = explanation.blocks(&subject).into_iter();
        let blocks = blocks.take_while(|it| in_whole || !matches!(it, Block::Heading(_)));
        (explanation.conclusion.summary, blocks.collect())
    }
}

/// An index as NumPy writes it, such as `[3, 7]`.
fn place(mut index: usize, shape: &[usize]) -> String {
    let mut indices = vec![0; shape.len()];
    for (own, &size) in indices.iter_mut().zip(shape).rev() {
        (*own, index) = (index % size, index / size);
    }
    list(indices)
}
