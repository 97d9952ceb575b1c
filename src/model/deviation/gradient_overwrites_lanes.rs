use super::definition::{Culprit, Definition, Race, Symptom};
use crate::case::{Branch, Case, Fetch, Op, Point};

pub const DEFINITION: Definition = Definition {
    summary: "a gradient fetch from a 3D texture or cubemap, in one arm of a divergent branch, can overwrite the results of another arm's fetch",
    rule: "PTX-14",
    culprit: Culprit::Compiler,
    fix: "make the gradient fetch outside the divergent branch, or give an explicit level",
    seen_on: &[("H100", "580.178.04")],
    case: include_str!("../../../crash-repros/gradient-overwrites-lanes.toml"),
    symptom: Symptom::Race(Race {
        applies: calls_routine_in_one_arm,
        explains: is_overwritten,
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

/// Old register contents can be anything, but a single flipped bit is still left to be a finding,
/// unless it turns the result into the fetch's own coordinate.
fn is_overwritten(right: [u32; 4], got: [u32; 4], point: &Point) -> bool {
    let flipped: u32 = (0..4)
        .map(|word| (right[word] ^ got[word]).count_ones())
        .sum();
    flipped > 1 || (got[0] == point.at[0] && right[0] != point.at[0])
}
