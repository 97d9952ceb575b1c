//! What the pictures are drawn with.

use crate::explain::export::markup::html_text;

/// Colours that stay apart without red-green vision.
pub const WRONG: &str = "#d55e00";
pub const MARK: &str = "#0060a8";
pub const NEUTRAL: &str = "#eef0f3";
pub const OUTLINE: &str = "#c3c9d2";

pub fn figure(pictures: &str, caption: &str) -> String {
    let caption = html_text(caption);
    format!("<figure>{pictures}<figcaption>{caption}</figcaption></figure>\n")
}

#[derive(Default)]
pub struct Svg(String);

impl Svg {
    pub fn rectangle(&mut self, area: [f64; 4], fill: &str, stroke: (&str, f64), hint: &str) {
        let [x, y, width, height] = area;
        let (colour, thickness, hint) = (stroke.0, stroke.1, html_text(hint));
        self.0 += &format!(
            "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" fill=\"{fill}\" \
             stroke=\"{colour}\" stroke-width=\"{thickness}\"><title>{hint}</title></rect>"
        );
    }

    pub fn text(&mut self, [x, y]: [f64; 2], class: &str, text: &str) {
        let text = html_text(text);
        self.0 += &format!("<text x=\"{x:.1}\" y=\"{y:.1}\" class=\"{class}\">{text}</text>");
    }

    pub fn dot(&mut self, [x, y]: [f64; 2]) {
        self.0 += &format!(
            "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"5\" fill=\"{WRONG}\" stroke=\"#fff\" stroke-width=\"1.5\"/>"
        );
    }

    pub fn finish(self, [width, height]: [f64; 2], label: &str) -> String {
        let (label, shapes) = (html_text(label), self.0);
        format!(
            "<svg role=\"img\" aria-label=\"{label}\" width=\"{width:.0}\" viewBox=\"0 0 {width:.0} {height:.0}\">{shapes}</svg>\n"
        )
    }
}

/// Shades values from pale to blue, light enough for dark text.
pub struct Scale {
    least: f64,
    most: f64,
}

impl Scale {
    pub fn over(values: impl Iterator<Item = f64>) -> Self {
        let finite = values.filter(|value| value.is_finite());
        let (least, most) = finite.fold((f64::MAX, f64::MIN), |(least, most), value| {
            (value.min(least), value.max(most))
        });
        Self { least, most }
    }

    pub fn shade(&self, value: f64) -> String {
        if !value.is_finite() {
            return "#e3c8ee".into();
        }
        let share = if self.most > self.least {
            (value - self.least) / (self.most - self.least)
        } else {
            0.5
        };
        format!("hsl(205 70% {:.0}%)", 95.0 - 30.0 * share)
    }
}

/// A value in few enough letters to fit a cell.
pub fn short(value: f64) -> String {
    let fixed = |places: usize| {
        let text = format!("{value:.places$}");
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    };
    match value.abs() {
        0.0 => "0".into(),
        0.001..10.0 => fixed(4),
        10.0..1000.0 => fixed(3),
        1000.0..1e7 => fixed(1),
        _ => format!("{value:.2e}"),
    }
}
