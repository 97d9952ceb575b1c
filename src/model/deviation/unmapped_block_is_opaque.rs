use super::definition::{Culprit, Definition, Symptom};
use crate::case::{Address, Instruction, Layout, Op, Point, Sampler, Shape, Source};
use crate::model::hopper::Unit;

pub const DEFINITION: Definition = Definition {
    summary: "a fetch from an unmapped tile of a BC1, BC4, BC5 or BC6H array has an alpha of 1, although its residency predicate is false",
    rule: "MAP-3",
    culprit: Culprit::Compiler,
    fix: "use the words of a fetch only where its residency predicate is true",
    seen_on: &[("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/unmapped-block-is-opaque.toml"),
    symptom: Symptom::Unmapped(from_a_block_of_zeros),
};

/// Unmapped memory reads as zeros, and the unit decodes those like any other block.
fn from_a_block_of_zeros(source: &Source, instruction: &Instruction) -> [u32; 4] {
    let (format, channels) = source.layout.viewed_format(source.view);
    if !format.is_compressed() {
        return [0; 4];
    }
    let layout = Layout::array(Shape::D2, format, channels, [4, 4, 1]);
    let block = Source {
        layout,
        view: None,
        sampler: Sampler {
            address: [Address::Clamp; 3],
            ..source.sampler
        },
        texels: &[0; 16][..layout.bytes()],
    };
    let instruction = Instruction {
        op: match instruction.op {
            Op::Gather => Op::Gather,
            _ => Op::Tex,
        },
        ..*instruction
    };
    Unit::new(block, instruction).fetch(&Point::default())
}
