//! One figure of each run, as a bar chart.

use super::history::place;
use crate::{
    explain::export::pictures::svg::{OUTLINE, Svg, figure},
    search::campaign::record::Record,
};
use indicatif::HumanCount;

/// Okabe and Ito's colours, which stay apart without red-green vision.
const COLOURS: [&str; 6] = [
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00",
];
const LEFT: f64 = 64.0;
const TOP: f64 = 10.0;
const WIDTH: f64 = 480.0;
const HEIGHT: f64 = 160.0;
const WIDEST_BAR: f64 = 48.0;
const LINE: f64 = 18.0;

/// The day on which a run started.
fn day(run: &Record) -> String {
    run.started
        .map_or("undated".into(), |time| time.format("%F").to_string())
}

/// The least of an even multiple of a power of ten that is at least `most`, so that its half is round.
fn top_of_axis(most: u64) -> u64 {
    let power = 10_u64.pow(most.max(1).ilog10());
    let steps = [2, 4, 6, 8, 10].map(|step| power.saturating_mul(step));
    steps.into_iter().find(|&top| top >= most).unwrap_or(most)
}

/// A bar for each run, coloured by its device and driver.
pub fn bars(runs: &[Record], caption: &str, value: impl Fn(&Record) -> u64) -> String {
    let (mut svg, mut places) = (Svg::default(), Vec::new());
    let top = top_of_axis(runs.iter().map(&value).max().unwrap_or(0));
    let height_of = |value: u64| HEIGHT * value as f64 / top as f64;
    let mut block = |area: [f64; 4], colour: &str, hint: &str| {
        svg.rectangle(area, colour, ("none", 0.0), hint);
    };
    let ticks = [0, top / 2, top].map(|tick| (tick, TOP + HEIGHT - height_of(tick)));
    for (_, y) in ticks {
        block([LEFT, y, WIDTH, 1.0], OUTLINE, "");
    }
    let stride = (WIDTH / runs.len() as f64).min(WIDEST_BAR);
    for (index, run) in runs.iter().enumerate() {
        let own = place(&run.environment);
        let known = places.iter().position(|place| *place == own);
        let colour = COLOURS[known.unwrap_or(places.len()) % COLOURS.len()];
        let hint = format!("{}, {own}: {}", day(run), HumanCount(value(run)));
        places.extend(known.is_none().then_some(own));
        let (x, height) = (LEFT + stride * index as f64, height_of(value(run)));
        let width = (0.8 * stride).max(0.1);
        block([x, TOP + HEIGHT - height, width, height], colour, &hint);
    }
    let below = |line: usize| TOP + HEIGHT + LINE * (line + 1) as f64;
    for (index, colour) in (0..places.len()).zip(COLOURS.iter().cycle()) {
        block([LEFT, below(index + 1) - 5.0, 10.0, 10.0], colour, "");
    }
    for (index, place) in places.iter().enumerate() {
        svg.text([LEFT + 16.0, below(index + 1)], "start", place);
    }
    for (tick, y) in ticks {
        svg.text([LEFT - 6.0, y], "end faint", &HumanCount(tick).to_string());
    }
    if let Some((first, last)) = runs.first().zip(runs.last()) {
        let span = format!("One bar a run, from {} to {}", day(first), day(last));
        svg.text([LEFT, below(0) - 4.0], "start faint", &span);
    }
    let size = [LEFT + WIDTH, below(places.len()) + LINE / 2.0];
    figure(&svg.finish(size, caption), caption)
}
