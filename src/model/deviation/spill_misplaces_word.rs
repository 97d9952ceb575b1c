use super::definition::{Culprit, Definition, Stale, Symptom};
use crate::case::{Branch, Case, Fetch, Helper, ResultType};

pub const DEFINITION: Definition = Definition {
    summary: "in a kernel that is short of registers, a fetch whose third word is unused can return a stale value for its fourth",
    rule: "PTX-14",
    culprit: Culprit::Compiler,
    fix: "use all four words of the fetch, or leave the registers uncapped in blocks of up to 256 threads",
    seen_on: &[("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/spill-misplaces-word.toml"),
    symptom: Symptom::Stale {
        part: Stale::Word(3),
        applies: may_be_spilled_packed,
    },
};

/// The fetch returns its three words in a row, and the compiler spills them so. It then reloads the
/// last from a fourth slot. Only the machine code tells whether a kernel spills, so these are the
/// conditions that every struck kernel was found to have.
fn may_be_spilled_packed(case: &Case, fetch: &Fetch) -> bool {
    let kernel = &case.kernel;
    let lacks_registers = kernel.compile.registers.is_some() || case.launch.has_wide_block();
    fetch.mask().words().eq([0, 1, 3])
        && fetch.instruction.op.samples()
        && fetch.instruction.result != ResultType::F16
        && lacks_registers
        && kernel.compile.optimization > 0
        && (kernel.branch != Branch::None && case.fetches.len() > 1)
        && (kernel.trips > 1 && kernel.helper == Helper::None && kernel.arithmetic.is_none())
}
