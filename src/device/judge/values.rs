//! Judges what the launches returned: against the model, and against one another.

use super::{Finding, Kind, Mismatch, Tally, Verdict};
use crate::{
    case::{Binding, Case, Run, State, spell_words},
    model::{
        self, Grade, LaunchModel, Profile,
        deviation::{Deviation, Deviations},
    },
    text::only_if,
};
use std::collections::HashSet;

/// Wrong results of one kind.
#[derive(Default)]
struct Evidence {
    mismatches: Vec<Mismatch>,
    count: u64,
}

impl Evidence {
    fn add(&mut self, mismatch: impl FnOnce() -> Mismatch) {
        self.count += 1;
        if self.mismatches.len() < Finding::MISMATCHES_KEPT {
            self.mismatches.push(mismatch());
        }
    }
}

/// What the runs of one step are held against.
struct Expectation<'m, 'a> {
    profile: Profile,
    model: &'m LaunchModel<'a>,
    /// The deviation by which references differ from objects here, and the model of that.
    references: Option<(Deviation, LaunchModel<'a>)>,
}

impl Expectation<'_, '_> {
    fn reference_deviates(&self, run: &Run, slot: usize, got: [u32; 4]) -> Option<Grade> {
        let &(deviation, ref changed) = self.references.as_ref()?;
        let (got, deviant, usual) = (
            changed.settle(got),
            changed.answer(slot),
            self.model.answer(slot),
        );
        // Another architecture may deviate in the same place, with bits of its own.
        let differs = || self.model.grade(self.profile, slot, got) == Grade::Differs;
        let exact = got == deviant;
        let fits = run.binding == Binding::Reference && deviant != usual && (exact || differs());
        fits.then_some(Grade::Deviates { deviation, exact })
    }

    /// Whether a sound device can leave both of these in a slot, in two launches. A driver may have
    /// mended a deviation for one binding alone.
    fn allows_both(&self, slot: usize, [one, other]: [Seen; 2]) -> bool {
        let (model, bindings_differ) = (self.model, one.1.binding != other.1.binding);
        let is_right = |seen: Seen| !model.grade(self.profile, slot, seen.2).is_rejected();
        is_right(one)
            && is_right(other)
            && (model.depends_on_lanes(slot) || (bindings_differ && model.depends_on_driver(slot)))
    }
}

#[derive(Default)]
struct Review {
    capability: u32,
    unstable: Evidence,
    wrong: Evidence,
    inexact: Evidence,
    /// References that differ from their objects.
    unlike_object: Evidence,
    objects_erred: bool,
    deviation: Option<(Deviation, Evidence)>,
    shown: Deviations,
    tallies: Vec<Tally>,
}

/// What the launches of a case come to.
pub struct Values {
    /// What is amiss, if anything.
    pub verdict: Option<Verdict>,
    /// One for each fetch.
    pub tallies: Vec<Tally>,
    pub shown: Deviations,
}

pub fn judge(profile: Profile, capability: u32, case: &Case, runs: &[Run]) -> Values {
    let mut review = Review {
        capability,
        tallies: vec![Tally::default(); case.fetches.len()],
        ..Review::default()
    };
    if !runs.is_empty() {
        model::for_each_launch(case, |step, model| {
            review.launch(profile, model, runs, step)
        });
    }
    Values {
        tallies: std::mem::take(&mut review.tallies),
        shown: review.shown,
        verdict: review.verdict(profile, case),
    }
}

impl Review {
    fn launch(&mut self, profile: Profile, model: &LaunchModel, runs: &[Run], step: usize) {
        let here = || runs.iter().enumerate().filter(|(_, run)| run.step == step);
        let Some((first_index, first)) = here().next() else {
            return;
        };
        let expectation = Expectation {
            profile,
            model,
            references: model.after_binds(step),
        };
        let first_tallies = self.grade(&expectation, first_index, first);
        let width = model.schedule.width();
        for (index, run) in here() {
            // Nearly every run repeats the first, and then so does its grading.
            let repeated = index == first_index || run.words == first.words;
            let own_tallies = (!repeated).then(|| self.grade(&expectation, index, run));
            let tallies = own_tallies.as_ref().unwrap_or(&first_tallies);
            self.tallies
                .iter_mut()
                .zip(tallies)
                .for_each(|(sum, &tally)| *sum += tally);

            let (lead_index, lead) = here()
                .find(|(_, other)| other.binding == run.binding)
                .unwrap_or((index, run));
            let (other_index, other, evidence) = match lead_index == index {
                true => (first_index, first, &mut self.unlike_object),
                false => (lead_index, lead, &mut self.unstable),
            };
            if other_index == index || other.words == run.words {
                continue;
            }
            for (slot, got) in run.words.slots(width) {
                let differs = |&theirs: &_| model.settle(theirs) != model.settle(got);
                let Some(theirs) = other.words.get(slot, width).filter(differs) else {
                    continue;
                };
                let raced = model
                    .stray_or_race(slot, got)
                    .or_else(|| model.stray_or_race(slot, theirs));
                let raced = raced.is_some_and(|race| race.counts_on(self.capability));
                let deviates = expectation.reference_deviates(run, slot, got).is_some();
                let both = [(index, run, got), (other_index, other, theirs)];
                if !(raced
                    || (deviates && lead_index == index)
                    || expectation.allows_both(slot, both))
                {
                    evidence.add(|| blame(profile, model, slot, both));
                }
            }
        }
    }

    fn grade(&mut self, expectation: &Expectation, index: usize, run: &Run) -> Vec<Tally> {
        let Expectation { profile, model, .. } = *expectation;
        let mut tallies = vec![Tally::default(); self.tallies.len()];
        if profile != Profile::Documented && model.plainly_exact(&run.words) {
            tallies[0].exact = model.schedule.fetches() as u64;
            tallies[0].like_hopper = tallies[0].exact * u64::from(profile != Profile::Hopper);
            return tallies;
        }
        let (several, fetches) = (tallies.len() > 1, model.schedule.fetches_per_slot() as u64);
        for (slot, got) in run.words.slots(model.schedule.width()) {
            let known = expectation.reference_deviates(run, slot, got);
            let grade = match known.unwrap_or_else(|| model.grade(profile, slot, got)) {
                Grade::Deviates { deviation, .. } if !deviation.counts_on(self.capability) => {
                    Grade::Wrong
                }
                grade => grade,
            };
            if let Grade::Deviates { deviation, .. } = grade {
                self.shown.insert(deviation);
            }
            let fetch = several.then(|| model.first_read(slot).fetch);
            let tally = &mut tallies[fetch.unwrap_or(0)];
            match grade {
                Grade::Exact | Grade::Deviates { exact: true, .. } => tally.exact += fetches,
                Grade::Open => tally.open += fetches,
                Grade::Wrong | Grade::Inexact if profile == Profile::Hopper => {
                    tally.exact += fetches
                }
                _ => tally.bounded += fetches,
            }
            let is_like_hopper = match profile {
                Profile::Hopper => false,
                Profile::HopperFirst => {
                    matches!(grade, Grade::Exact | Grade::Deviates { exact: true, .. })
                }
                Profile::Documented => model.answer(slot) == model.settle(got),
            };
            tally.like_hopper += fetches * u64::from(is_like_hopper);
            tally.differing += fetches * u64::from(grade == Grade::Differs);
            let evidence = match grade {
                Grade::Exact | Grade::Bounded | Grade::Differs | Grade::Open => continue,
                Grade::Deviates { deviation, .. } if !deviation.breaks_a_rule() => continue,
                Grade::Deviates { deviation, .. } => match self
                    .deviation
                    .get_or_insert_with(|| (deviation, Evidence::default()))
                {
                    (first, evidence) if *first == deviation => evidence,
                    _ => continue,
                },
                Grade::Inexact => &mut self.inexact,
                Grade::Wrong => &mut self.wrong,
            };
            evidence.add(|| mismatch(model, slot, (index, run, got), grade));
            self.objects_erred |= run.binding == Binding::Object && grade.is_rejected();
        }
        tallies
    }

    fn verdict(mut self, profile: Profile, case: &Case) -> Option<Verdict> {
        // A weak address can be wrong in every run of an unstable case, and so differ in none.
        if self.unstable.count > 0 {
            let changing: HashSet<_> = self.unstable.mismatches.iter().map(|it| it.slot).collect();
            let steady = self.wrong.mismatches.iter();
            steady
                .filter(|it| !changing.contains(&it.slot))
                .for_each(|&mismatch| self.unstable.add(|| mismatch));
        }
        let unlike_object = if self.objects_erred {
            Evidence::default()
        } else {
            self.unlike_object
        };
        let by_urgency = [
            (Kind::Unstable, self.unstable),
            (Kind::BindingMismatch, unlike_object),
            (Kind::WrongValue, self.wrong),
            (Kind::Inexact, self.inexact),
        ];
        if let Some((kind, evidence)) = by_urgency
            .into_iter()
            .find(|(_, evidence)| evidence.count > 0)
        {
            return Some(Verdict::Finding(finding(profile, case, kind, evidence)));
        }
        let (deviation, evidence) = self.deviation?;
        Some(Verdict::KnownDeviation(
            deviation,
            finding(Profile::Documented, case, Kind::WrongValue, evidence),
        ))
    }
}

/// A run's index, the run, and its words in some slot.
type Seen<'a> = (usize, &'a Run, [u32; 4]);

fn mismatch(model: &LaunchModel, slot: usize, (index, run, got): Seen, grade: Grade) -> Mismatch {
    Mismatch {
        run: index,
        binding: run.binding,
        step: run.step,
        slot,
        expected: model.answer(slot),
        got,
        outside_documents: matches!(grade, Grade::Wrong | Grade::Deviates { .. }),
    }
}

/// Of two runs that differ, names the one that the model rejects, or else the first given.
fn blame(profile: Profile, model: &LaunchModel, slot: usize, [one, other]: [Seen; 2]) -> Mismatch {
    let graded = [one, other].map(|seen| (seen, model.grade(profile, slot, seen.2)));
    match graded.into_iter().find(|(_, grade)| grade.is_rejected()) {
        Some((seen, grade)) => mismatch(model, slot, seen, grade),
        None => Mismatch {
            expected: other.2,
            ..mismatch(model, slot, one, Grade::Open)
        },
    }
}

fn finding(
    profile: Profile,
    case: &Case,
    kind: Kind,
    Evidence { mismatches, count }: Evidence,
) -> Finding {
    let first = &mismatches[0];
    let lead = match kind {
        Kind::Unstable => "results change from run to run: ",
        Kind::BindingMismatch => "the reference differs from the object: ",
        _ => "",
    };
    let step = only_if(case.steps.len() > 1, format!(" of step {}", first.step));
    let more = only_if(count > 1, format!(" (and {} more)", count - 1));
    let (got, expected) = (
        spell_words(&first.got[..case.schedule().width()]),
        describe_expected(profile, case, first),
    );
    let summary = format!(
        "{lead}result {}{step} is {got}, expected {expected}{more}",
        first.slot
    );
    Finding {
        kind,
        summary,
        mismatches,
        wrong: count,
        ..Finding::default()
    }
}

/// What should have been in a wrong result's place: bits, or the documented set of each word.
pub fn describe_expected(profile: Profile, case: &Case, mismatch: &Mismatch) -> String {
    let width = case.schedule().width();
    if profile != Profile::Hopper && mismatch.outside_documents {
        let state = State::before(case, mismatch.step);
        let model = LaunchModel::new(&state);
        if let Some(promised) = model.promised(mismatch.slot) {
            return spell_words(&promised[..width]);
        }
        if let Some(allowed) = model.allowed(mismatch.slot) {
            let sets: Vec<_> = (0..width)
                .map(|word| allowed.word(word).to_string())
                .collect();
            return sets.join("; ");
        }
    }
    spell_words(&mismatch.expected[..width])
}
