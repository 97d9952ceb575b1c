//! One fetch worked through: its taps, their weights, and the value by three accounts.

use super::{
    Origin, Subject,
    spell::{self, Number},
    textbook,
};
use crate::{
    case::{Instruction, NOT_RESIDENT, Op, Point, Shape, Source, State},
    model::{
        LaunchModel, Residency,
        hopper::{Tap, Unit},
    },
    text::only_if,
};
use serde::Serialize;

/// How many results of a passing case are searched for the most telling one.
const SEARCHED: usize = 64;

#[derive(Clone, Debug, Serialize)]
pub struct Worked {
    pub step: usize,
    pub slot: usize,
    pub texture: usize,
    /// The instruction and its operands, in words.
    pub fetch: String,
    pub taps: Vec<TapRow>,
    pub words: Vec<WordRow>,
    /// What the kernel does between the fetch and the result.
    pub arithmetic: Option<String>,
    /// What it means that the fetch reads where a sparse array is not mapped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub residency: Option<String>,
    #[serde(skip)]
    pub instruction: Instruction,
    #[serde(skip)]
    pub point: Point,
}

#[derive(Clone, Debug, Serialize)]
pub struct TapRow {
    /// Before the address mode.
    pub index: String,
    pub texel: String,
    /// In 256ths.
    pub weight: u32,
    pub value: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct WordRow {
    pub word: usize,
    pub textbook: Option<String>,
    pub model: String,
    /// What the documents allow.
    pub documented: Option<String>,
    pub observed: Option<String>,
    /// Whether the finding is about this word.
    pub wrong: bool,
    /// How far the model is from the textbook, as a share of the textbook's value.
    #[serde(skip)]
    pub off_textbook: f64,
}

impl Worked {
    /// The first wrong word beside what it should be, in a clause.
    pub fn complaint(&self, wants_bits: bool) -> Option<String> {
        let row = self.words.iter().find(|row| row.wrong)?;
        let got = row.observed.as_ref().unwrap_or(&row.model);
        let right = match &row.documented {
            Some(allowed) if !wants_bits => format!("the documents allow {allowed}"),
            _ if *got != row.model => format!("the model has {}", row.model),
            _ => return None,
        };
        Some(format!(
            "word {} of result {} is {got}, where {right}",
            row.word, self.slot
        ))
    }
}

/// The first wrong result, or else the one most likely to puzzle. The case may be launched.
pub fn work(subject: &Subject) -> Option<Worked> {
    let case = &subject.case;
    if let Some(finding) = subject.finding() {
        let first = finding.mismatches.first()?;
        let state = State::before(case, first.step);
        return Some(work_slot(
            subject,
            &state,
            first.step,
            first.slot,
            Some(first.got),
        ));
    }
    let run = subject.observation.runs.first()?;
    let state = State::before(case, run.step);
    let slots = run.words.slots(case.schedule().width()).take(SEARCHED);
    let observed = |words| (subject.origin != Origin::Model).then_some(words);
    let all =
        slots.map(|(slot, words)| work_slot(subject, &state, run.step, slot, observed(words)));
    let puzzle = |worked: &Worked| {
        let outside = worked
            .taps
            .iter()
            .all(|tap| !tap.texel.starts_with(&tap.index));
        worked
            .words
            .iter()
            .map(|row| row.off_textbook)
            .fold(f64::from(outside) * 1e-5, f64::max)
    };
    all.min_by(|one, other| puzzle(other).total_cmp(&puzzle(one)))
}

fn work_slot(
    subject: &Subject,
    state: &State,
    step: usize,
    slot: usize,
    observed: Option<[u32; 4]>,
) -> Worked {
    let (case, model) = (&subject.case, LaunchModel::new(state));
    let read = model.first_read(slot);
    let (fetch, thread) = (&case.fetches[read.fetch], read.thread);
    let (source, instruction, point) = model.first_fetch(slot);
    let (number, shape) = (Number::of(case, fetch), source.layout.shape);
    let is_skipped = fetch.skips(read.point);
    let residency = model.first_residency(slot);
    let is_sound = case.kernel.arithmetic.is_none()
        && !is_skipped
        && residency == Residency::Mapped
        && instruction.op != Op::Load
        && case.misuse(&subject.oracle.limits).is_none();
    let textbook = is_sound
        .then(|| textbook::value(source, instruction, &point))
        .flatten();
    let (answer, allowed, promised) = (
        model.answer(slot),
        model.allowed(slot),
        model.promised(slot),
    );
    let expected = subject.mismatches().first().map(|first| first.expected);
    let row = |word: usize| {
        let ranges = promised.map(|words| vec![[words[word]; 2]]);
        let ranges = ranges.or_else(|| Some(allowed.as_ref()?.word(word).ranges().to_vec()));
        let got = observed.unwrap_or(answer)[word];
        let is_allowed = ranges
            .iter()
            .flatten()
            .any(|range| (range[0]..=range[1]).contains(&got));
        let ideal = textbook
            .filter(|_| fetch.mask().has(word))
            .map(|values| values[word]);
        WordRow {
            word,
            textbook: ideal.map(|value| number.word(number.bits(value))),
            model: number.word(answer[word]),
            wrong: expected
                .is_some_and(|expected| expected[word] != got || (ranges.is_some() && !is_allowed)),
            documented: ranges.map(|ranges| number.ranges(&ranges)),
            observed: observed
                .filter(|_| subject.origin != Origin::Model)
                .map(|words| number.word(words[word])),
            off_textbook: ideal
                .map(|ideal| (number.value(answer[word]) / ideal - 1.0).abs())
                .filter(|off| off.is_finite())
                .unwrap_or(0.0),
        }
    };
    let width = case
        .kernel
        .arithmetic
        .map_or(fetch.used as usize, |_| model.schedule.width());
    // A plain load's texel is found as an index fetch's is.
    let mut taps = Unit::new(source, instruction).footprint(&point);
    taps.retain(|_| !is_skipped && residency != Residency::Unmapped);
    // A 1D array is fetched as a 2D one, and then its taps can leave its only row.
    let index_axes = shape.axes().max(
        1 + usize::from(
            taps.iter()
                .any(|tap| tap.index[1] != 0 && tap.texel.is_none()),
        ),
    );
    Worked {
        step,
        slot,
        texture: fetch.textures[read.lane],
        fetch: format!("{} at {}, in thread {thread}{}", spell::instruction(&instruction, shape), spell::point(&instruction, shape, &point), only_if(is_skipped, ", whose guard skips it")),
        taps: taps.iter().map(|tap| tap_row(&source, &instruction, tap, index_axes)).collect(),
        words: (0..width).map(row).collect(),
        arithmetic: case.kernel.arithmetic.map(|math| {
            let fetches = spell::count(model.schedule.fetches_per_slot(), "fetched value");
            format!("The result is the kernel's {} arithmetic on {fetches}; the taps are the first one's.", math.precision)
        }),
        residency: describe_residency(residency),
        instruction,
        point,
    }
}

fn describe_residency(residency: Residency) -> Option<String> {
    match residency {
        Residency::Mapped => None,
        Residency::Unmapped => Some(format!(
            "Its texels are not mapped, so it must give zeros and a false residency predicate. The kernel shows a false predicate by flipping the bits {NOT_RESIDENT:#x} of the first word that it uses."
        )),
        Residency::Open => Some(
            "Only some of the texels near it are mapped, so the documents leave its words and its residency predicate open.".into(),
        ),
    }
}

/// A tap's value is a whole word, whatever the instruction then makes of it.
pub fn texel_number(source: &Source) -> Number {
    Number::fetched_by(&Instruction::new(Op::Tex, source.result()))
}

fn tap_row(source: &Source, instruction: &Instruction, tap: &Tap, index_axes: usize) -> TapRow {
    let (layout, number) = (&source.layout, texel_number(source));
    let axes = layout.shape.axes();
    let channels = match instruction.op == Op::Gather {
        true => &tap.value[instruction.component as usize % 4..][..1],
        false => &tap.value[..(layout.viewed_format(source.view).1 as usize).min(4)],
    };
    let place = |texel: [u32; 3]| {
        let slice = texel[2];
        let image = match layout.shape {
            Shape::D1Layered | Shape::D2Layered => format!(" of layer {slice}"),
            Shape::Cube => format!(" of face {}", spell::FACES[slice as usize % 6]),
            Shape::CubeLayered => format!(
                " of face {}, cube {}",
                spell::FACES[slice as usize % 6],
                slice / 6
            ),
            Shape::D1 | Shape::D2 | Shape::D3 => String::new(),
        };
        let level = only_if(layout.levels > 1, format!(", level {}", tap.level));
        spell::tuple(&texel[..axes]) + &image + &level
    };
    TapRow {
        index: spell::tuple(&tap.index[..index_axes]),
        texel: tap.texel.map_or("the border".into(), place),
        weight: tap.weight,
        value: channels
            .iter()
            .map(|&word| number.decimal(word))
            .collect::<Vec<_>>()
            .join(", "),
    }
}
