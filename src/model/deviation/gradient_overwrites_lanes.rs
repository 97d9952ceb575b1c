use super::definition::{Culprit, Definition, Race, Symptom};
use crate::case::{Branch, Case, Fetch, Instruction, Op, Point, Shape, Source};

pub const DEFINITION: Definition = Definition {
    summary: "a gradient fetch from a 3D texture or cubemap, in one arm of a divergent branch, can overwrite the results of another arm's fetch",
    rule: "PTX-14",
    culprit: Culprit::Compiler,
    fix: "make the gradient fetch outside the divergent branch, or give an explicit level",
    seen_on: &[("H100", "580.178.04")],
    case: include_str!("../../../crash-repros/gradient-overwrites-lanes.toml"),
    symptom: Symptom::Race(Race {
        applies: calls_routine_in_one_arm,
        explains: holds_operands,
        least_capability: 90,
        // What the routine overwrites can be an address.
        endangers: |device| !device.simulated && device.capability() >= Some(90),
        reason: "the known deviation gradient-overwrites-lanes may fault the device",
        warning: "Warning: on Hopper this program may fault the device, since a divergent gradient fetch can overwrite an address. Run it only on a GPU that is yours alone.",
    }),
};

/// Whether one arm of a divergent branch has a fetch that Hopper's driver does in a routine of its
/// own. That routine can undo a fetch or load that lanes in another arm still wait for. A guard on
/// any fetch counts, since the compiler may make a branch of it and need not join the lanes after.
fn calls_routine_in_one_arm(case: &Case) -> bool {
    let calls_routine =
        |fetch: &Fetch| fetch.instruction.op == Op::Grad && case.shape_of(fetch).coordinates() == 3;
    let diverges = (case.kernel.branch == Branch::Divergent && case.fetches.len() > 1)
        || case.fetches.iter().any(|fetch| fetch.form.guard.is_some());
    diverges && case.fetches.iter().any(calls_routine)
}

/// The race has been seen only in plain 1D fetches, whose registers then still held their operands:
/// the coordinate, a y of 0, and in some lanes the level of a plain fetch. A coordinate of 0 would
/// make that a blank result, which any bug can give.
fn holds_operands(
    source: &Source,
    instruction: &Instruction,
    point: &Point,
    words: [u32; 4],
) -> bool {
    let (x, plain_level) = (point.at[0], (-32.0f32).to_bits());
    (source.layout.shape, instruction.op) == (Shape::D1, Op::Tex)
        && x != 0
        && [[x, 0, 0, 0], [x, 0, plain_level, 0]].contains(&words)
}
