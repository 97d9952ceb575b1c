use super::definition::{Culprit, Definition, Symptom};
use crate::case::{Address, Filter, Float, Instruction, Op, Point, Shape, Source};
use crate::model::documented::{Allowed, Unit};

pub const DEFINITION: Definition = Definition {
    summary: "a linear filter on a 1D array blends in half of the border colour when the y axis, which it lacks, is in border mode",
    rule: "FLT-2",
    culprit: Culprit::Driver,
    fix: "set the address mode of y (addressMode[1]) to clamp on 1D arrays",
    seen_on: &[("H100", "580.178.04")],
    case: include_str!("../../../crash-repros/unused-axis-border.toml"),
    symptom: Symptom::Fetch {
        applies: |source, instruction| {
            border_row(source, instruction) == Some(0) && source.sampler.filter == Filter::Linear
        },
        acts_as: fetch_in_2d,
    },
};

/// A 1D array is fetched as a 2D one at y = 0, which is the upper edge of its only row. This is
/// that fetch's offset on y, if a border lies above and below the row. The sign of a negative
/// offset on x spills into it.
pub fn border_row(source: &Source, instruction: &Instruction) -> Option<i32> {
    let has_border_rows = source.layout.resource.is_array()
        && source.layout.shape == Shape::D1
        && source.sampler.address[1] == Address::Border
        && matches!(instruction.op, Op::Tex | Op::Level | Op::Grad);
    has_border_rows.then(|| -i32::from(instruction.offset.is_some_and(|[x, ..]| x < 0)))
}

pub fn fetch_in_2d(
    source: &mut Source,
    instruction: &mut Instruction,
    point: &mut Point,
) -> Option<Allowed> {
    let row = border_row(source, instruction)?;
    source.layout.shape = Shape::D2;
    (point.at[1], point.dx[1], point.dy[1]) = (0, Float::ZERO, Float::ZERO);
    instruction.offset = instruction.offset.map(|[x, ..]| [x, row, 0]);
    Some(Unit::new(*source, *instruction).allowed(point))
}
