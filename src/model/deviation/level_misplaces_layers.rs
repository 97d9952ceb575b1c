use super::definition::{Culprit, Definition, Symptom};
use crate::case::{Allocator, Instruction, Point, Source};

pub const DEFINITION: Definition = Definition {
    summary: "a texture over one level of a mipmapped array reads other memory for every layer or face but the first",
    rule: "ARR-13",
    culprit: Culprit::Driver,
    fix: "make the texture over the whole mipmapped array, and choose the level with a view or in the fetch",
    seen_on: &[("H100", "580.178.04")],
    case: include_str!("../../../crash-repros/level-misplaces-layers.toml"),
    symptom: Symptom::Strays(leaves_first_layer),
};

fn leaves_first_layer(source: &Source, instruction: &Instruction, point: &Point) -> bool {
    let (layout, first) = (source.layout, source.view.map_or(0, |view| view.layers[0]));
    layout.allocator == Allocator::MipLevel
        && instruction.op.samples()
        && (layout.shape.is_cube() || (layout.layers > 1 && (first, point.layer) != (0, 0)))
}
