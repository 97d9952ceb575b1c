//! The taps of one fetch, drawn over the texels and what lies outside them.

use super::svg::{self, MARK, NEUTRAL, OUTLINE, Scale, Svg, short};
use crate::{
    case::{Instruction, Layout, Op, Point, Resource, ResultType, Shape, Source, State, View},
    explain::diagnose::{Subject, Worked, texel_number},
    model::hopper::{Tap, Unit},
    text::only_if,
};
use std::ops::RangeInclusive;

const CELL: [f64; 2] = [68.0, 46.0];
const MARGIN: [f64; 2] = [40.0, 44.0];
/// The most columns and rows of a panel.
const WINDOW: [i64; 2] = [11, 7];
const MOST_PANELS: usize = 4;

/// The taps in one image: a level, and in 3D one slice of it.
struct Panel<'a> {
    source: Source<'a>,
    worked: &'a Worked,
    taps: &'a [Tap],
    extent: [i64; 3],
    channel: usize,
}

pub fn figure(subject: &Subject, worked: &Worked) -> Option<String> {
    let state = State::before(&subject.case, worked.step);
    let source = state.source(worked.texture);
    let mut taps = Unit::new(source, worked.instruction).footprint(&worked.point);
    let image = |tap: &Tap| (tap.level, tap.index[2]);
    taps.sort_by_key(image);
    let channel = match worked.instruction.op == Op::Gather {
        true => worked.instruction.component as usize % 4,
        false => worked.words.iter().position(|row| row.wrong).unwrap_or(0),
    };
    let (layout, mut panels) = (source.layout, String::new());
    for taps in taps.chunk_by(|a, b| image(a) == image(b)).take(MOST_PANELS) {
        let extent = layout.viewed_level_extent(source.view, taps[0].level);
        let panel = Panel {
            source,
            worked,
            taps,
            extent: extent.map(i64::from),
            channel,
        };
        panels += &panel.draw();
    }
    let caption = format!(
        "The footprint of result {} in the model of Hopper, channel {channel}. Framed cells are taps, with \
         their weights in 256ths. Grey cells lie outside the texture. The dot is the coordinate.",
        worked.slot
    );
    (!panels.is_empty()).then(|| svg::figure(&panels, &caption))
}

impl Panel<'_> {
    fn is_inside(&self, [x, y]: [i64; 2]) -> bool {
        (0..self.extent[0]).contains(&x) && (0..self.extent[1]).contains(&y)
    }

    /// The indices to show on an axis: a small texture whole, and otherwise what surrounds the taps.
    fn window(&self, axis: usize) -> RangeInclusive<i64> {
        let indices = || self.taps.iter().map(|tap| tap.index[axis]);
        let (first, last) = (indices().min().unwrap_or(0), indices().max().unwrap_or(0));
        let whole = first.min(-1)..=last.max(self.extent[axis]);
        match whole.end() - whole.start() < WINDOW[axis] {
            _ if axis >= self.source.layout.shape.axes() => first.min(0)..=last.max(0),
            true => whole,
            false => first - 1..=(last + 1).min(first + WINDOW[axis] - 2),
        }
    }

    /// The texel at an index, read as one layer of a plain array so that any shape will do.
    fn texel(&self, [x, y]: [i64; 2]) -> Option<f64> {
        let (layout, level) = (self.source.layout, self.taps[0].level);
        let is_own = |tap: &&Tap| self.is_inside([tap.index[0], tap.index[1]]);
        let mut own_first = self.taps.iter().filter(is_own).chain(self.taps);
        let ([width, height, _], layers) =
            (layout.level_extent(level), layout.level(level).size[2]);
        let slice = own_first.find_map(|tap| Some(tap.texel?[2]));
        let slice = slice
            .or((layers == 1).then_some(0))
            .filter(|_| self.is_inside([x, y]))?;
        let flat = Source {
            layout: Layout {
                resource: Resource::Array,
                shape: Shape::D2Layered,
                extent: [width, height, 1],
                layers,
                levels: 1,
                ..layout
            },
            view: self.source.view.map(|view| View {
                levels: [0, 0],
                layers: [0, layers - 1],
                ..view
            }),
            texels: &self.source.texels[layout.level_start(level)..],
            ..self.source
        };
        let unit = Unit::new(flat, Instruction::new(Op::Index, ResultType::F32));
        let words = unit.fetch(&Point {
            layer: slice,
            ..Point::at_integers([x as i32, y as i32, 0])
        });
        Some(texel_number(&self.source).value(words[self.channel]))
    }

    /// The coordinate in texels. A cube's is a direction, so its taps' centre of weight stands in.
    fn coordinate(&self, axis: usize) -> f64 {
        let (instruction, point) = (&self.worked.instruction, &self.worked.point);
        let layout = &self.source.layout;
        let weights: f64 = self.taps.iter().map(|tap| f64::from(tap.weight)).sum();
        let moment = |tap: &Tap| f64::from(tap.weight) * (tap.index[axis] as f64 + 0.5);
        if layout.shape.is_cube() || instruction.op.takes_integers() || axis >= layout.shape.axes()
        {
            return self.taps.iter().map(moment).sum::<f64>() / weights;
        }
        let scale = if self.source.sampler.normalized {
            self.extent[axis] as f64
        } else {
            1.0
        };
        f64::from(point.floats()[axis]) * scale
            + f64::from(instruction.offset.unwrap_or_default()[axis])
    }

    fn draw(&self) -> String {
        let (columns, rows, mut svg) = (self.window(0), self.window(1), Svg::default());
        let corner = |[x, y]: [f64; 2]| {
            [
                MARGIN[0] + (x - *columns.start() as f64) * CELL[0],
                MARGIN[1] + (y - *rows.start() as f64) * CELL[1],
            ]
        };
        let cells: Vec<_> = rows
            .clone()
            .flat_map(|y| columns.clone().map(move |x| [x, y]))
            .collect();
        let scale = Scale::over(cells.iter().filter_map(|&cell| self.texel(cell)));
        for &cell in &cells {
            let at = corner(cell.map(|index| index as f64));
            self.draw_cell(&mut svg, cell, at, &scale);
        }
        for x in columns.clone() {
            let [middle, _] = corner([x as f64 + 0.5, 0.0]);
            svg.text([middle, MARGIN[1] - 10.0], "faint", &x.to_string());
        }
        for y in rows.clone() {
            let [_, middle] = corner([0.0, y as f64 + 0.5]);
            svg.text([MARGIN[0] - 6.0, middle], "faint end", &short(y as f64));
        }
        let [right, bottom] = corner([*columns.end() as f64 + 1.0, *rows.end() as f64 + 1.0]);
        let [x, y] = corner([self.coordinate(0), self.coordinate(1)]);
        if (MARGIN[0]..=right).contains(&x) && (MARGIN[1]..=bottom).contains(&y) {
            svg.dot([x, y]);
        }
        let Tap { level, index, .. } = self.taps[0];
        let is_3d = self.source.layout.shape == Shape::D3;
        let slice = only_if(is_3d, format!(", z = {}", index[2]));
        let label = format!("Texture {}, level {level}{slice}", self.worked.texture);
        svg.text([0.0, 10.0], "start strong", &label);
        svg.finish([right.max(200.0) + 4.0, bottom + 4.0], &label)
    }

    fn draw_cell(&self, svg: &mut Svg, cell: [i64; 2], [x, y]: [f64; 2], scale: &Scale) {
        let taps = || self.taps.iter().filter(|tap| tap.index[..2] == cell);
        let texel = self.texel(cell);
        let fill = match texel {
            Some(value) => scale.shade(value),
            None if self.is_inside(cell) => "#fff".into(),
            None => NEUTRAL.into(),
        };
        let middle = x + CELL[0] / 2.0;
        let hint = format!("index ({}, {})", cell[0], cell[1]);
        let Some(tap) = taps().next() else {
            svg.rectangle([x, y, CELL[0], CELL[1]], &fill, (OUTLINE, 1.0), &hint);
            let value = texel.map_or(String::new(), short);
            return svg.text([middle, y + CELL[1] / 2.0], "", &value);
        };
        let frame = [x + 1.5, y + 1.5, CELL[0] - 3.0, CELL[1] - 3.0];
        svg.rectangle(frame, &fill, (MARK, 2.5), &hint);
        let value = short(texel_number(&self.source).value(tap.value[self.channel]));
        let border = only_if(tap.texel.is_none() && value.len() < 4, "border ");
        svg.text([middle, y + 12.0], "", &(border + &value));
        let weight = format!("{}/256", taps().map(|tap| tap.weight).sum::<u32>());
        svg.text([middle, y + CELL[1] - 12.0], "strong", &weight);
    }
}
