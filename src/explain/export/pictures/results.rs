//! The results of one launch side by side: expected, observed, and their difference.

use super::svg::{self, NEUTRAL, OUTLINE, Scale, Svg, WRONG, short};
use crate::{
    case::State,
    explain::diagnose::{
        Origin, Subject, Worked, right_words,
        spell::{Number, count},
    },
    model::LaunchModel,
};
use std::collections::BTreeMap;

const LABEL_WIDTH: f64 = 84.0;
/// Up to this many results get a cell that is large enough for its number.
const LABELLED: usize = 10;
const MOST_SHOWN: usize = 256;
const COLUMNS: usize = 64;

struct Cell {
    slot: usize,
    expected: f64,
    observed: f64,
    is_wrong: bool,
    hint: String,
}

pub fn figure(subject: &Subject, worked: &Worked) -> Option<String> {
    let word = worked.words.iter().position(|row| row.wrong).unwrap_or(0);
    let cells = cells(subject, worked, word)?;
    let is_labelled = cells.len() <= LABELLED;
    let ([width, height], wrong_fill) = match is_labelled {
        true => ([76.0, 30.0], "#f8cfae"),
        false => ([12.0, 12.0], WRONG),
    };
    let band = height * cells.len().div_ceil(COLUMNS) as f64 + 8.0;
    let scale = Scale::over(cells.iter().flat_map(|cell| [cell.expected, cell.observed]));
    let mut svg = Svg::default();
    let observed = match subject.origin {
        Origin::Model => "predicted",
        Origin::Run | Origin::Recording => "observed",
    };
    for (row, label) in ["expected", observed, "difference"].into_iter().enumerate() {
        let top = 20.0 + row as f64 * band;
        let middle = top + (band - 8.0) / 2.0;
        svg.text([LABEL_WIDTH - 8.0, middle], "end strong", label);
        for (index, cell) in cells.iter().enumerate() {
            let x = LABEL_WIDTH + (index % COLUMNS) as f64 * width;
            let y = top + (index / COLUMNS) as f64 * height;
            let (value, fill, outline) = match row {
                0 => (cell.expected, scale.shade(cell.expected), OUTLINE),
                1 => (cell.observed, scale.shade(cell.observed), OUTLINE),
                _ if cell.is_wrong => (cell.observed - cell.expected, wrong_fill.into(), WRONG),
                _ => (0.0, NEUTRAL.into(), OUTLINE),
            };
            svg.rectangle([x, y, width, height], &fill, (outline, 1.0), &cell.hint);
            if is_labelled {
                svg.text([x + width / 2.0, y + height / 2.0], "", &short(value));
            }
        }
    }
    for (index, cell) in cells.iter().enumerate().filter(|_| is_labelled) {
        let middle = LABEL_WIDTH + (index as f64 + 0.5) * width;
        svg.text([middle, 9.0], "faint", &format!("result {}", cell.slot));
    }
    let right = LABEL_WIDTH + width * cells.len().min(COLUMNS) as f64 + 2.0;
    let size = [right, 14.0 + 3.0 * band];
    let basis = if subject.deviation().is_some() {
        "one that the documents allow"
    } else {
        "the model's"
    };
    let caption = format!(
        "Word {word} of {} out of {}, wrong ones in orange. The expected value is {basis}.",
        count(cells.len(), "result"),
        subject.case.schedule().slots()
    );
    let picture = svg.finish(size, "Expected, observed and difference");
    Some(svg::figure(&picture, &caption))
}

/// Some wrong results, and as many of their neighbours as the observation holds.
fn cells(subject: &Subject, worked: &Worked, word: usize) -> Option<Vec<Cell>> {
    let (case, width) = (&subject.case, subject.case.schedule().width());
    let (mismatches, run) = (subject.mismatches(), subject.telling_run(worked.step)?);
    let in_run = mismatches
        .iter()
        .filter(|it| it.step == worked.step && run.words.get(it.slot, width) == Some(it.got));
    let wrong: BTreeMap<_, _> = in_run.map(|it| (it.slot, it)).collect();
    let first_wrong = wrong.values().take(MOST_SHOWN / 2);
    let mut shown: BTreeMap<_, _> = first_wrong.map(|it| (it.slot, it.got)).collect();
    let near = run.words.slots(width).filter(|(slot, _)| {
        run.words.count(width) <= MOST_SHOWN || slot + MOST_SHOWN / 4 >= worked.slot
    });
    let right = near.filter(|(slot, _)| !wrong.contains_key(slot));
    shown.extend(right.take(MOST_SHOWN - shown.len()));
    let state = State::before(case, worked.step);
    let model = LaunchModel::new(&state);
    let cell = |(slot, got): (usize, [u32; 4])| {
        let number = Number::of(case, &case.fetches[model.first_read(slot).fetch]);
        let words = wrong
            .get(&slot)
            .map_or(model.answer(slot), |it| right_words(subject, &model, it));
        let expected = number.value(words[word]);
        let hint = format!(
            "result {slot}: expected {expected}, observed {}",
            number.word(got[word])
        );
        Cell {
            slot,
            expected,
            observed: number.value(got[word]),
            is_wrong: wrong.contains_key(&slot),
            hint,
        }
    };
    Some(shown.into_iter().map(cell).collect())
}
