use super::definition::{Culprit, Definition, Symptom};
use crate::case::{CopyEnds, Shape};

pub const DEFINITION: Definition = Definition {
    summary: "a copy between device memory and the layers of a 1D array takes one row for each slice, whatever height it was given",
    rule: "CPY-2",
    culprit: Culprit::Driver,
    fix: "give the device memory a height of 1, and the distance between layers as its pitch",
    seen_on: &[("H100", "580.178.04"), ("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/copy-ignores-height.toml"),
    symptom: Symptom::Copy(ignore_height),
};

fn ignore_height(CopyEnds { from, to, .. }: &mut CopyEnds) {
    let has_layers = from
        .array
        .or(to.array)
        .is_some_and(|it| it.shape == Shape::D1Layered);
    for end in [from, to] {
        end.ignores_height = has_layers && end.is_device_memory();
    }
}
