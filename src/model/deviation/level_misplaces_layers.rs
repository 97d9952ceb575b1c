use super::definition::{Culprit, Definition, Symptom};
use crate::case::{Allocator, Instruction, Point, Source};
use crate::model::hopper::{Tap, Unit};

pub const DEFINITION: Definition = Definition {
    summary: "a texture over one level of a mipmapped array reads other memory for every layer or face but the first",
    rule: "ARR-13",
    culprit: Culprit::Driver,
    fix: "make the texture over the whole mipmapped array, and choose the level with a view or in the fetch",
    seen_on: &[("H100", "580.178.04"), ("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/level-misplaces-layers.toml"),
    symptom: Symptom::Strays(leaves_first_layer),
};

/// Whether the fetch reads a texel of any layer or face but the first.
fn leaves_first_layer(source: &Source, instruction: &Instruction, point: &Point) -> bool {
    let layout = source.layout;
    let is_elsewhere = |tap: &Tap| tap.texel.is_some_and(|[.., slice]| slice > 0);
    layout.allocator == Allocator::MipLevel
        && layout.placement.parts > 1
        && (layout.shape.is_cube() || layout.layers > 1)
        && instruction.op.samples()
        && (Unit::new(*source, *instruction).footprint(point).iter()).any(is_elsewhere)
}
