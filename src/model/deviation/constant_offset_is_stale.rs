use super::definition::{Culprit, Definition, Stale, Symptom};
use super::unused_axis_border::make_2d;
use crate::case::{Branch, Case, Fetch, Helper, Instruction, Op, Operand, Point, Source};
use crate::model::hopper::Unit;

pub const DEFINITION: Definition = Definition {
    summary: "in a loop, a fetch of one word can take a stale value in place of its constant offset",
    rule: "PTX-3",
    culprit: Culprit::Compiler,
    fix: "use more than one word of the fetch, or add the offset to the coordinate",
    seen_on: &[("H100", "580.178.04")],
    case: include_str!("../../../crash-repros/constant-offset-is-stale.toml"),
    symptom: Symptom::Stale {
        part: Stale::Offset,
        applies: shares_constants_with_a_wider_fetch,
    },
};

/// The level and the offset lie in a pair of registers. Where two fetches have the same constants there,
/// the compiler can leave it to the wider one to set the offset. Only the machine code tells whether it
/// has, so these are the conditions that every struck kernel was found to have.
fn shares_constants_with_a_wider_fetch(case: &Case, fetch: &Fetch) -> bool {
    let kernel = &case.kernel;
    let words = |fetch: &Fetch| fetch.mask().words().count();
    let own = constants(fetch);
    own.is_some()
        && words(fetch) == 1
        && (case.fetches.iter()).any(|other| words(other) > 1 && constants(other) == own)
        && kernel.compile.optimization > 0
        && (kernel.trips > 1 && kernel.branch == Branch::None)
        && (kernel.helper == Helper::None && kernel.arithmetic.is_none())
}

/// A fetch's level and offset, if both are constants. A plain fetch has a level that it does not name.
fn constants(fetch: &Fetch) -> Option<(Option<u32>, [i32; 3])> {
    let is_constant = |operand: Operand| fetch.form.immediate[operand as usize];
    let offset = (fetch.instruction.offset).filter(|_| is_constant(Operand::Offset))?;
    match fetch.instruction.op {
        Op::Tex => Some((None, offset)),
        Op::Level if is_constant(Operand::Lod) => Some((fetch.immediate(Operand::Lod), offset)),
        _ => None,
    }
}

/// Hopper's words for the fetch at each offset that a register can hold, in four bits an axis.
pub fn at_every_offset(
    mut source: Source,
    mut instruction: Instruction,
    mut point: Point,
) -> impl Iterator<Item = [u32; 4]> {
    make_2d(&mut source, &mut instruction, &mut point);
    (0..1 << (4 * source.layout.shape.axes())).map(move |bits: i32| {
        instruction.offset = Some([0, 1, 2].map(|axis| bits << (28 - 4 * axis) >> 28));
        Unit::new(source, instruction).fetch(&point)
    })
}
