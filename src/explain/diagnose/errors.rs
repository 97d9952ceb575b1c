//! Gathers the wrong words of every run, with the texels that they came from.

use super::{
    Subject,
    bits::{self, Analysis, Exposure, WordError},
    spell::Number,
    textbook,
};
use crate::{
    case::{Op, Run, State},
    device::judge::{Finding, Mismatch},
    model::{LaunchModel, hopper::Unit},
    random::Random,
};
use std::collections::BTreeSet;

/// How many reads tell which positions a launch visits.
const SAMPLED_READS: usize = 1 << 15;

pub struct Errors {
    pub analysis: Analysis,
    /// Whether every wrong fetch reads a single texel, so that no filter is involved.
    pub single_tap: bool,
    /// Whether any of the case's own plain loads was wrong, if it has some and that is known.
    pub loads_are_wrong: Option<bool>,
}

/// Looks at the launches of the first wrong step.
pub fn gather(subject: &Subject) -> Option<Errors> {
    let (case, finding) = (&subject.case, subject.finding()?);
    let step = finding.mismatches.first()?.step;
    let state = State::before(case, step);
    let model = LaunchModel::new(&state);
    let observations = [&subject.observation]
        .into_iter()
        .chain(&subject.recurrences);
    let runs = observations
        .flat_map(|observation| &observation.runs)
        .filter(|run| run.step == step);
    let is_load = |slot| case.fetches[model.first_read(slot).fetch].instruction.op == Op::Load;
    let (mut words, mut last_slot) = (Vec::new(), 0);
    let mut errors = Errors {
        analysis: Analysis::default(),
        single_tap: true,
        loads_are_wrong: None,
    };
    for (number, run) in (0..).zip(runs) {
        let wrong = wrong_slots(subject, finding, &model, run);
        for (slot, expected, got) in wrong {
            let (position, taps) = position(&model, slot);
            errors.single_tap &= taps == 1 && case.kernel.arithmetic.is_none();
            errors.loads_are_wrong = errors.loads_are_wrong.or(is_load(slot).then_some(true));
            last_slot = last_slot.max(slot);
            words.extend(
                expected
                    .into_iter()
                    .zip(got)
                    .map(|(expected, got)| WordError {
                        position,
                        run: number,
                        expected,
                        got,
                    }),
            );
        }
    }
    // Where only the first errors were kept, only the reads up to them were exposed.
    let is_cut = finding.wrong > finding.mismatches.len() as u64;
    // A large observation keeps few of its right results, but every wrong one unless it is cut.
    let has_loads = (0..model.schedule.slots().min(SAMPLED_READS)).any(is_load);
    errors.loads_are_wrong = errors
        .loads_are_wrong
        .or((has_loads && !is_cut).then_some(false));
    let slots = if is_cut {
        last_slot + 1
    } else {
        model.schedule.slots()
    };
    let mut random = Random::new(0);
    let sample = (0..slots.min(SAMPLED_READS)).map(|index| {
        if slots > SAMPLED_READS {
            random.below(slots as u32) as usize
        } else {
            index
        }
    });
    let reads: Vec<_> = sample.map(|slot| position(&model, slot).0).collect();
    let exposure = if slots > SAMPLED_READS {
        Exposure::Sample(&reads)
    } else {
        Exposure::Reads(&reads)
    };
    errors.analysis = bits::analyze(&words, exposure);
    Some(errors)
}

/// Each wrong slot of a run, with what it should hold and what it does.
fn wrong_slots(
    subject: &Subject,
    finding: &Finding,
    model: &LaunchModel,
    run: &Run,
) -> Vec<(usize, [u32; 4], [u32; 4])> {
    let named: BTreeSet<_> = finding
        .mismatches
        .iter()
        .map(|mismatch| mismatch.slot)
        .collect();
    let wrong = run
        .words
        .slots(model.schedule.width())
        .filter_map(|(slot, got)| {
            let (got, answer) = (model.settle(got), model.answer(slot));
            let is_rejected = || model.grade(subject.oracle.profile, slot, got).is_rejected();
            if got != answer && is_rejected() {
                return Some((slot, answer, got));
            }
            // A result that is allowed can still differ from another run's.
            let mut mismatches = finding.mismatches.iter();
            let found = named
                .contains(&slot)
                .then(|| mismatches.find(|it| (it.slot, it.got) == (slot, got)))
                .flatten()?;
            Some((slot, right_words(subject, model, found), got))
        });
    wrong.take(Finding::MISMATCHES_KEPT).collect()
}

/// What a wrong result should have been. In a known deviation the model has the wrong value too,
/// so the textbook's stands in, or failing that one that the documents allow.
pub fn right_words(subject: &Subject, model: &LaunchModel, mismatch: &Mismatch) -> [u32; 4] {
    let Some(allowed) = subject
        .deviation()
        .filter(|_| mismatch.outside_documents && subject.case.kernel.arithmetic.is_none())
        .and_then(|_| model.allowed(mismatch.slot))
    else {
        return mismatch.expected;
    };
    let fetch = &subject.case.fetches[model.first_read(mismatch.slot).fetch];
    let (source, instruction, point) = model.first_fetch(mismatch.slot);
    let ideal = textbook::value(source, instruction, &point);
    std::array::from_fn(|word| {
        let (set, got) = (allowed.word(word), mismatch.got[word]);
        let ideal = ideal.map(|values| Number::fetched_by(&fetch.instruction).bits(values[word]));
        let middle = set
            .ranges()
            .first()
            .map(|[first, last]| first.midpoint(*last));
        let choices = [Some(got), ideal, middle].into_iter().flatten();
        choices
            .filter(|_| fetch.mask().has(word))
            .find(|&choice| set.contains(choice))
            .unwrap_or(got)
    })
}

/// The texel that weighs most in a slot's first fetch, and how many texels that fetch blends.
fn position(model: &LaunchModel, slot: usize) -> ([u32; 3], usize) {
    let (source, instruction, point) = model.first_fetch(slot);
    let mut taps = Unit::new(source, instruction).footprint(&point);
    taps.retain(|tap| tap.weight > 0);
    let heaviest = taps.iter().max_by_key(|tap| tap.weight);
    let position = heaviest.map_or([0; 3], |tap| {
        tap.texel.unwrap_or(tap.index.map(|index| index as u32))
    });
    (position, taps.len())
}
