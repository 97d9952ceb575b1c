use super::definition::{Culprit, Definition, Symptom};
use crate::case::{Address, Filter, Float, Instruction, Op, Point, Shape, Source};
use crate::model::documented::Unit;

pub const DEFINITION: Definition = Definition {
    summary: "a linear filter on a 1D array blends in half of the border colour when the y axis, which it lacks, is in border mode",
    rule: "FLT-2",
    culprit: Culprit::Driver,
    fix: "set the address mode of y (addressMode[1]) to clamp on 1D arrays",
    seen_on: &[("H100", "580.178.04"), ("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/unused-axis-border.toml"),
    symptom: Symptom::Fetch {
        applies: |source, instruction| {
            has_border_rows(source, instruction) && source.sampler.filter == Filter::Linear
        },
        acts_as: |source, instruction, point| {
            make_2d(source, instruction, point);
            set_row(instruction, 0);
            Some(Unit::new(*source, *instruction).allowed(point))
        },
        mend: |source, instruction, point| {
            make_2d(source, instruction, point);
            // A fetch that a negative offset moves off the row is the other deviation's.
            if instruction.offset.is_none_or(|[_, row, _]| row == 0) {
                source.sampler.address[1] = Address::Clamp;
            }
        },
    },
};

/// Whether a border lies above and below the only row of a 1D array.
pub fn has_border_rows(source: &Source, instruction: &Instruction) -> bool {
    source.layout.resource.is_array()
        && source.layout.shape == Shape::D1
        && source.sampler.address[1] == Address::Border
        && matches!(instruction.op, Op::Tex | Op::Level | Op::Grad)
}

/// Writes a 1D fetch as the 2D one that the driver makes of it. That is at y = 0, the upper edge of
/// the array's only row, and the sign of a negative offset on x spills into the offset on y.
pub fn make_2d(source: &mut Source, instruction: &mut Instruction, point: &mut Point) {
    if source.layout.shape == Shape::D1 {
        source.layout.shape = Shape::D2;
        (point.at[1], point.dx[1], point.dy[1]) = (0, Float::ZERO, Float::ZERO);
        instruction.offset = instruction.offset.map(|[x, ..]| [x, -i32::from(x < 0), 0]);
    }
}

/// Replaces the offset on y, if there is an offset.
pub fn set_row(instruction: &mut Instruction, row: i32) {
    instruction.offset = instruction.offset.map(|[x, ..]| [x, row, 0]);
}
