use super::definition::{Culprit, Definition, Symptom};
use super::unused_axis_border::{has_border_rows, make_2d, set_row};
use crate::model::documented::Unit;

pub const DEFINITION: Definition = Definition {
    summary: "a negative offset on a 1D array reads the border colour when the y axis, which it lacks, is in border mode",
    rule: "PTX-3",
    culprit: Culprit::Driver,
    fix: "set the address mode of y (addressMode[1]) to clamp on 1D arrays",
    seen_on: &[("H100", "580.178.04"), ("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/negative-offset-border.toml"),
    symptom: Symptom::Fetch {
        applies: |source, instruction| {
            has_border_rows(source, instruction) && instruction.offset.is_some_and(|[x, ..]| x < 0)
        },
        // The operands stay as they are, for a driver that has the later deviations without this one.
        acts_as: |&mut mut source, &mut mut instruction, &mut mut point| {
            make_2d(&mut source, &mut instruction, &mut point);
            Some(Unit::new(source, instruction).allowed(&point))
        },
        mend: |source, instruction, point| {
            make_2d(source, instruction, point);
            set_row(instruction, 0);
        },
    },
};
