//! The histogram of flipped bits.

use super::svg::{self, MARK, OUTLINE, Svg, WRONG};
use crate::explain::diagnose::{bits::Analysis, spell};

const BAR: f64 = 22.0;
const HEIGHT: f64 = 64.0;
const TOP: f64 = 18.0;

pub fn figure(analysis: &Analysis) -> String {
    let totals: Vec<_> = (0..32)
        .map(|bit| analysis.rising[bit] + analysis.falling[bit])
        .collect();
    let unit = HEIGHT / totals.iter().fold(1, |most, &total| total.max(most)) as f64;
    let mut svg = Svg::default();
    let baseline = [0.0, TOP + HEIGHT, 32.0 * BAR, 0.5];
    svg.rectangle(baseline, OUTLINE, (OUTLINE, 1.0), "");
    for (bit, &total) in totals.iter().enumerate() {
        let (x, mut y) = ((31 - bit) as f64 * BAR, TOP + HEIGHT);
        svg.text([x + BAR / 2.0, y + 11.0], "faint", &bit.to_string());
        for (count, colour, way) in [
            (analysis.rising[bit], WRONG, "0 to 1"),
            (analysis.falling[bit], MARK, "1 to 0"),
        ] {
            let height = count as f64 * unit;
            y -= height;
            let bar = [x + 2.0, y, BAR - 4.0, height];
            let hint = format!("bit {bit}: {count} from {way}");
            svg.rectangle(bar, colour, ("none", 0.0), &hint);
        }
        if total > 0 {
            svg.text([x + BAR / 2.0, y - 8.0], "", &total.to_string());
        }
    }
    let caption = format!(
        "Flips of each bit in {}: orange from 0 to 1, blue from 1 to 0.",
        spell::count(analysis.errors, "wrong word")
    );
    let size = [32.0 * BAR, TOP + HEIGHT + 22.0];
    svg::figure(&svg.finish(size, "Flipped bits"), &caption)
}
