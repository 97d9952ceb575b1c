//! What an exported program checks: the finding, and no more than the finding's oracle asked.

use crate::{
    case::{Binding, Case, Environment, Failure, Op, Precision, Readback, State},
    device::{
        isolated::Frequency,
        judge::{Finding, Kind, Mismatch},
        lower::Target,
        run::again,
    },
    explain::diagnose::Subject,
    model::{self, Grade, LaunchModel, Profile, deviation, documented},
};

/// The chance that a program misses an intermittent failure, where it can afford the rounds.
const MISS: f64 = 1e-6;
/// Fetches in all the rounds: what is cheap enough to spend anyway, and the most to spend.
const CHEAP_FETCHES: usize = 1 << 21;
const MOST_FETCHES: usize = 1 << 31;
const CHEAP_ROUNDS: usize = 1000;
const MOST_ROUNDS: usize = 2_000_000;

#[derive(Clone, Copy)]
pub struct Checks<'a> {
    pub subject: &'a Subject,
    pub finding: Option<&'a Finding>,
    /// The subject's case, or a variant that is checked for the same failure.
    pub case: &'a Case,
    pub is_control: bool,
    pub is_intermittent: bool,
}

impl<'a> Checks<'a> {
    pub fn new(subject: &'a Subject) -> Self {
        Self {
            subject,
            finding: subject.finding(),
            case: &subject.case,
            is_control: false,
            is_intermittent: subject.is_intermittent(),
        }
    }

    pub fn of_variant(self, case: &'a Case) -> Self {
        Self { case, ..self }
    }

    pub fn of_control(self, case: &'a Case) -> Self {
        Self {
            case,
            is_control: true,
            ..self
        }
    }

    pub fn of_test(self) -> Self {
        Self {
            case: &self.subject.case,
            is_control: false,
            ..self
        }
    }

    /// Those that were withheld from the observed device stay out of the program too.
    pub fn earlier_cases(self) -> impl Iterator<Item = &'a Case> {
        let device = self.subject.environment.as_ref();
        let was_run = move |case: &&Case| {
            device.is_none_or(|device| deviation::withholds(case, device).is_none())
        };
        self.case.earlier.iter().filter(was_run)
    }

    /// The case that the program runs: through the bindings that the finding needs.
    pub fn case(self) -> Case {
        let mut case = self.case.clone();
        if self.spreads() && case.launch.repeats == 1 {
            case = again::repeated(&case);
        }
        Case {
            binding: self.only_binding().unwrap_or(case.binding),
            earlier: self.earlier_cases().cloned().collect(),
            ..case
        }
    }

    /// A case as the runtime API can run it, where no finding asks for more.
    pub fn once_through_objects(self, case: &Case) -> Case {
        let mut case = case.clone();
        if self.finding.is_none() && case.bindings().contains(&Binding::Object) {
            (case.binding, case.launch.repeats) = (Binding::Object, 1);
        }
        case
    }

    /// Where a steady difference is no finding, only runs on several multiprocessors may show one.
    fn spreads(self) -> bool {
        self.subject.oracle.profile == Profile::HopperFirst && self.kind() == Some(Kind::Unstable)
    }

    /// The program gets the kernels that the observed device was given.
    pub fn target(self, fewer_setters: bool) -> Target {
        let device = self.subject.environment.as_ref();
        Target {
            limits: self.subject.oracle.limits,
            capability: device.and_then(Environment::capability).unwrap_or(u32::MAX),
            spreads: self.spreads(),
            lacking: Target::SETTERS
                .into_iter()
                .filter(|_| fewer_setters)
                .collect(),
            ..Target::default()
        }
    }

    /// For whoever is about to run the program.
    pub fn warning(self) -> Option<&'static str> {
        self.earlier_cases()
            .chain([self.case])
            .find_map(deviation::warning)
    }

    /// How far the case's calls are known to write past a block of the heap, if they do. Margins of
    /// that size make the program harmless.
    pub fn heap_overflow(self) -> Option<usize> {
        deviation::overflow(&self.subject.case).map(|(_, bytes)| bytes)
    }

    /// The failed call that is the finding.
    pub fn failure(self) -> Option<&'a Failure> {
        self.finding?.failure.as_ref()
    }

    /// The getter that answered wrongly, if that is the finding.
    pub fn wrong_field(self) -> Option<&'a Readback> {
        self.finding?.readback.as_ref()
    }

    fn kind(self) -> Option<Kind> {
        self.finding.map(|finding| finding.kind)
    }

    pub fn checks_leaks(self) -> bool {
        self.kind().is_none_or(|kind| kind == Kind::Leak)
    }

    /// Whether any result may start from, or be left at, the bits for "never written".
    pub fn marks_all_outputs(self) -> bool {
        let accumulates = self
            .case
            .kernel
            .arithmetic
            .is_some_and(|math| math.accumulate);
        self.finding.is_none() || accumulates || self.compares_runs()
    }

    /// Whether the documents allow the first wrong result, which only differs from another.
    fn only_disagrees(self) -> bool {
        let first = self.subject.mismatches().first();
        self.kind() == Some(Kind::BindingMismatch) && first.is_some_and(|it| !it.outside_documents)
    }

    /// Whether every launch of a step must repeat the first, whatever its binding.
    pub fn compares_runs(self) -> bool {
        let launches = self.case.bindings().len() * self.case.launch.repeats as usize;
        match self.finding {
            None => launches > 1 && !self.depends_on_binds() && !self.depends_on_lanes(),
            Some(finding) => {
                self.only_disagrees() || (self.is_intermittent && !finding.mismatches.is_empty())
            }
        }
    }

    /// Whether the wrong values may be others each time that the failure shows.
    pub fn has_no_one_value(self) -> bool {
        let strays = |first: &Mismatch| {
            let state = State::before(&self.subject.case, first.step);
            LaunchModel::new(&state)
                .stray_or_race(first.slot, first.got)
                .is_some()
        };
        self.is_intermittent
            || self.only_disagrees()
            || self.subject.mismatches().first().is_some_and(strays)
    }

    /// Whether some result has two right answers, so that two launches may differ.
    fn depends_on_lanes(self) -> bool {
        let mut depends = false;
        if (self.case.fetches.iter()).any(|it| it.instruction.op == Op::Grad) {
            model::for_each_launch(self.case, |_, model| {
                depends |= (0..model.schedule.slots()).any(|slot| model.depends_on_lanes(slot));
            });
        }
        depends
    }

    /// Whether a passing case's references may differ from its objects, as the documents allow.
    fn depends_on_binds(self) -> bool {
        let case = self.case;
        let differs = |step| {
            (0..case.textures.len())
                .any(|it| deviation::after_binds(&case.binds_before(it, step)).is_some())
        };
        self.finding.is_none() && case.fetch_steps().any(differs)
    }

    /// The one binding that the program needs, if it needs just one.
    pub fn only_binding(self) -> Option<Binding> {
        if let [only] = *self.case.bindings() {
            return Some(only);
        }
        let finding = self.finding.filter(|_| !self.only_disagrees())?;
        let by_call = finding.failure.as_ref().and_then(Failure::call);
        (self.wrong_field().map(|it| it.binding))
            .or(finding.wrong_words.first().map(|first| first.binding))
            .or(finding.mismatches.first().map(|first| first.binding))
            .or(by_call
                .filter(|it| it.starts_with("cuTexObject"))
                .map(|_| Binding::Object))
    }

    /// How often the program runs the case before it gives up on seeing the failure.
    pub fn rounds(self) -> usize {
        if !self.is_intermittent {
            return 1;
        }
        let case = &self.subject.case;
        let work = case.earlier.iter().chain([case]).map(|case| {
            let launches = case.fetch_steps().count() * case.launch.repeats as usize;
            let bytes: usize = case.textures.iter().map(|it| it.layout.bytes()).sum();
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
    pub fn checks_field(self, field: &Readback) -> bool {
        let Some(bound) = self.case.described(field.step) else {
            return false;
        };
        if self.finding.is_some() {
            return self.wrong_field().is_some_and(|wrong| {
                // Where the test has no view to ask for, the control has one.
                let stands_in =
                    self.is_control && wrong.field.starts_with("cu") && field.field == "view.width";
                wrong.step == field.step && (wrong.field == field.field || stands_in)
            });
        }
        let others = [0, 1, 16].into_iter().filter(|&got| got != field.set);
        others
            .map(|got| Readback {
                got,
                ..field.clone()
            })
            .all(|other| {
                !documented::allows_readback(&bound, &other)
                    && deviation::explains_readback(&bound, &other).is_none()
            })
    }

    /// The ranges of each word of a slot, or none if nothing is asked of it.
    pub fn allowed(self, model: &LaunchModel, slot: usize) -> Vec<Vec<[u32; 2]>> {
        let (subject, answer) = (self.subject, model.answer(slot));
        // A driver that fixes another known deviation, or keeps it, must not fail this program.
        if let Grade::Deviates { deviation, .. } = model.grade(Profile::Documented, slot, answer)
            && subject.deviation() != Some(deviation)
        {
            return Vec::new();
        }
        let wants_bits = subject.oracle.profile == Profile::Hopper
            && !self.depends_on_binds()
            && !model.depends_on_lanes(slot)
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
            self.case.kernel.arithmetic.map(|math| math.precision),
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
