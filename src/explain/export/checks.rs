//! What an exported program checks: the finding, and no more than the finding's oracle asked.

use crate::{
    case::{Binding, Bound, Case, Environment, Failure, Precision, Readback, UNWRITTEN},
    device::{
        cuda::function::Function,
        isolated::Frequency,
        judge::{Finding, Kind, Mismatch},
        lower::Target,
        run::again,
    },
    explain::diagnose::Subject,
    model::{Grade, LaunchModel, Profile, deviation, documented},
};
use std::collections::BTreeSet;

/// A launch with up to this many results is checked whole.
const WHOLE_SLOTS: usize = 128;
/// Of a larger one, this many wrong results and this many others are checked.
const SAMPLED_SLOTS: usize = 48;
/// The chance that a program misses an intermittent failure, where it can afford the rounds.
const MISS: f64 = 1e-6;
/// Fetches in all the rounds: what is cheap enough to spend anyway, and the most to spend.
const CHEAP_FETCHES: usize = 1 << 21;
const MOST_FETCHES: usize = 1 << 31;
const CHEAP_ROUNDS: usize = 1000;
const MOST_ROUNDS: usize = 2_000_000;

/// A result word, and the ranges of bit patterns that it may have.
pub struct Expectation {
    pub slot: usize,
    pub word: usize,
    pub ranges: Vec<[u32; 2]>,
}

#[derive(Clone, Copy)]
pub struct Checks<'a> {
    pub subject: &'a Subject,
    finding: Option<&'a Finding>,
}

impl<'a> Checks<'a> {
    pub fn new(subject: &'a Subject) -> Self {
        Self {
            subject,
            finding: subject.finding(),
        }
    }

    /// Those that were withheld from the observed device stay out of the program too.
    pub fn earlier_cases(self) -> impl Iterator<Item = &'a Case> {
        let device = self.subject.environment.as_ref();
        let was_run = move |case: &&Case| {
            device.is_none_or(|device| deviation::forbids_launch(case, device).is_none())
        };
        self.subject.case.earlier.iter().filter(was_run)
    }

    /// The cases that the program runs, in order.
    pub fn cases(self) -> impl Iterator<Item = &'a Case> {
        self.earlier_cases().chain([&self.subject.case])
    }

    /// The case that the program runs: through the bindings that the finding needs.
    pub fn case(self) -> Case {
        let mut case = self.subject.case.clone();
        if self.spreads() && case.launch.repeats == 1 {
            case = again::repeated(&case);
        }
        Case {
            binding: if let [only] = self.bindings()[..] {
                only
            } else {
                case.binding
            },
            earlier: self.earlier_cases().cloned().collect(),
            ..case
        }
    }

    /// Where a steady difference is no finding, only runs on several multiprocessors may show one.
    fn spreads(self) -> bool {
        self.subject.oracle.profile == Profile::HopperFirst && self.kind() == Some(Kind::Unstable)
    }

    /// The program gets the kernels that the observed device was given.
    pub fn target(self, lacking: &[Function]) -> Target {
        let device = self.subject.environment.as_ref();
        Target {
            limits: self.subject.oracle.limits,
            capability: device.and_then(Environment::capability).unwrap_or(u32::MAX),
            spreads: self.spreads(),
            lacking: lacking.into(),
            ..Target::default()
        }
    }

    /// For whoever is about to run the program.
    pub fn warning(self) -> Option<&'static str> {
        self.cases().find_map(deviation::warning)
    }

    /// The failed call that is the finding.
    pub fn failure(self) -> Option<&'a Failure> {
        self.finding?.failure.as_ref()
    }

    fn kind(self) -> Option<Kind> {
        self.finding.map(|finding| finding.kind)
    }

    pub fn checks_values(self) -> bool {
        self.finding
            .is_none_or(|finding| !finding.mismatches.is_empty())
    }

    /// Whether the program must outlive a crash or a hang, to report it.
    pub fn watches_calls(self) -> bool {
        self.finding.is_none_or(|finding| finding.failure.is_some())
    }

    pub fn checks_leaks(self) -> bool {
        self.kind().is_none_or(|kind| kind == Kind::Leak)
    }

    /// Whether every launch of a step must repeat the first, whatever its binding.
    pub fn compares_runs(self) -> bool {
        let case = &self.subject.case;
        let launches = self.bindings().len() * case.launch.repeats as usize;
        match self.kind() {
            None => launches > 1 && !self.depends_on_binds(),
            Some(Kind::BindingMismatch) => true,
            Some(_) => self.checks_values() && self.subject.is_intermittent(),
        }
    }

    /// Whether a passing case's references may differ from its objects, as the documents allow.
    fn depends_on_binds(self) -> bool {
        let case = &self.subject.case;
        let differs = |step| {
            (0..case.textures.len())
                .any(|it| deviation::after_binds(&case.binds_before(it, step)).is_some())
        };
        self.finding.is_none() && case.fetch_steps().any(differs)
    }

    /// The bindings that the finding needs.
    pub fn bindings(self) -> Vec<Binding> {
        let needed = self
            .finding
            .filter(|finding| finding.kind != Kind::BindingMismatch);
        let only = needed.and_then(|finding| {
            let by_getter = finding.readback.as_ref().map(|readback| readback.binding);
            by_getter
                .or(finding.wrong_words.first().map(|first| first.binding))
                .or(finding.mismatches.first().map(|first| first.binding))
        });
        only.map_or_else(
            || self.subject.case.bindings().to_vec(),
            |binding| vec![binding],
        )
    }

    /// How often the program runs the case before it gives up on seeing the failure.
    pub fn rounds(self) -> usize {
        if !self.subject.is_intermittent() {
            return 1;
        }
        let case = &self.subject.case;
        let work = case.earlier.iter().chain([case]).map(|case| {
            let launches = case.fetch_steps().count() * case.launch.repeats as usize;
            let bytes: usize = case
                .textures
                .iter()
                .map(|texture| texture.layout.bytes())
                .sum();
            launches * (case.schedule().fetches() + 1000) + bytes
        });
        let work = work.sum::<usize>().max(1);
        let seen = self.subject.frequency.unwrap_or(Frequency {
            failures: 1,
            trials: 1,
        });
        let wanted =
            (seen.runs_to_see(MISS) as usize).max((CHEAP_FETCHES / work).min(CHEAP_ROUNDS));
        wanted.min(MOST_FETCHES / work).clamp(2, MOST_ROUNDS)
    }

    /// Whether a getter must return this field as it was set.
    pub fn checks_field(self, bound: &Bound, field: Readback) -> bool {
        let with = |got| Readback {
            got,
            ..field.clone()
        };
        match self.finding {
            Some(finding) => finding.readback.as_ref().is_some_and(|wrong| {
                Readback {
                    set: wrong.set,
                    ..with(wrong.got)
                } == *wrong
            }),
            None => [0, 1, 16]
                .into_iter()
                .filter(|&got| got != field.set)
                .map(with)
                .all(|other| {
                    !documented::allows_readback(bound, &other)
                        && deviation::explains_readback(bound, &other).is_none()
                }),
        }
    }

    /// What the launch of a step must return.
    pub fn expectations(self, step: usize, model: &LaunchModel) -> Vec<Expectation> {
        let (count, width) = (model.schedule.slots(), model.schedule.width());
        let mismatches = self.finding.iter().flat_map(|finding| &finding.mismatches);
        let wrong: Vec<_> = mismatches
            .filter(|mismatch| mismatch.step == step)
            .collect();
        // An odd stride keeps the sample from falling into step with rows and blocks.
        let stride = if count <= WHOLE_SLOTS {
            1
        } else {
            count.div_ceil(SAMPLED_SLOTS) | 1
        };
        let known = wrong
            .iter()
            .map(|mismatch| mismatch.slot)
            .take(SAMPLED_SLOTS);
        let slots: BTreeSet<_> = known.chain((0..count).step_by(stride)).collect();
        // A steady failure shows in the same words each time, and the others only lengthen the table.
        let is_steady = !wrong.is_empty() && !self.subject.is_intermittent();
        let mut broken = [!is_steady; 4];
        for mismatch in wrong.iter().take(SAMPLED_SLOTS) {
            broken[self.broken_word(model, mismatch).0] = true;
        }
        let mut table = Vec::new();
        for slot in slots {
            let unwritten = wrong
                .iter()
                .any(|it| it.slot == slot && it.got == [UNWRITTEN; 4]);
            for (word, mut ranges) in self
                .allowed(model, slot)
                .into_iter()
                .take(width)
                .enumerate()
            {
                if unwritten && word == 0 {
                    ranges = ranges.into_iter().flat_map(without_unwritten).collect();
                }
                if broken[word] && ranges != [ANY] && !ranges.is_empty() {
                    table.push(Expectation { slot, word, ranges });
                }
            }
        }
        table
    }

    /// The first word of a wrong result that is not as it should be, and what it should be.
    pub fn broken_word(self, model: &LaunchModel, mismatch: &Mismatch) -> (usize, Vec<[u32; 2]>) {
        let mut words = self.allowed(model, mismatch.slot).into_iter().enumerate();
        let holds =
            |word: usize, [first, last]: [u32; 2]| (first..=last).contains(&mismatch.got[word]);
        words
            .find(|(word, ranges)| !ranges.iter().any(|&range| holds(*word, range)))
            .unwrap_or_else(|| {
                let word = (0..4)
                    .find(|&word| mismatch.got[word] != mismatch.expected[word])
                    .unwrap_or(0);
                (word, vec![[mismatch.expected[word]; 2]])
            })
    }

    /// The ranges of each word of a slot, or none if nothing is asked of it.
    fn allowed(self, model: &LaunchModel, slot: usize) -> Vec<Vec<[u32; 2]>> {
        let (subject, answer) = (self.subject, model.answer(slot));
        // A driver that fixes another known deviation, or keeps it, must not fail this program.
        if let Grade::Deviates { deviation, .. } = model.grade(Profile::Documented, slot, answer)
            && subject.deviation() != Some(deviation)
        {
            return Vec::new();
        }
        let wants_bits = subject.oracle.profile == Profile::Hopper
            && !self.depends_on_binds()
            && self.kind().is_none_or(|kind| kind == Kind::Inexact);
        let only = wants_bits.then_some(answer);
        if let Some(words) = only.or_else(|| model.promised(slot)) {
            return self.exactly(words);
        }
        let allowed = model.allowed(slot);
        allowed.map_or_else(Vec::new, |allowed| {
            (0..4)
                .map(|word| allowed.word(word).ranges().to_vec())
                .collect()
        })
    }

    /// These very words, except that arithmetic may give any NaN for a NaN.
    fn exactly(self, words: [u32; 4]) -> Vec<Vec<[u32; 2]>> {
        let either_sign = |least: u32| vec![[least, 0x7fff_ffff], [least | 1 << 31, u32::MAX]];
        match (
            self.subject
                .case
                .kernel
                .arithmetic
                .map(|math| math.precision),
            words,
        ) {
            (Some(Precision::Single), [0x7fff_ffff, ..]) => vec![either_sign(0x7f80_0001)],
            (Some(Precision::Double), [u32::MAX, 0x7fff_ffff, ..]) => {
                vec![vec![ANY], either_sign(0x7ff0_0000)]
            }
            _ => words.map(|word| vec![[word, word]]).into(),
        }
    }
}

const ANY: [u32; 2] = [0, u32::MAX];

fn without_unwritten([first, last]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    let halves = [
        [first, last.min(UNWRITTEN - 1)],
        [first.max(UNWRITTEN + 1), last],
    ];
    halves.into_iter().filter(|[first, last]| first <= last)
}
