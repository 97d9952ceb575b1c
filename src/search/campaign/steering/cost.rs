//! What makes a case slow on a GPU. Steering puts a case only in the place of one that costs the
//! same, so the costly ones keep the share that the generator gives them.

use crate::{
    case::{Allocator, Binding, Case, Limits, Query, Step, Texture},
    device::child::journal::Input,
    search::generate::is_shaped,
};

/// Textures past this size take long to generate and upload.
const SMALL_BYTES: usize = 16 << 10;
const MOST_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    shaped: bool,
    /// A view keeps a whole group from references, and so decides which kernels are compiled ahead.
    viewed: bool,
    by_reference: bool,
    /// A query or a plain load ignores its sampler, whose rare settings would still raise its score.
    samples: bool,
    repeats: bool,
    large: bool,
    /// Each doubling of the steps is a class.
    steps: usize,
    reads_back: bool,
}

/// Nothing for a case that is too costly to be varied more often, or that cannot be judged.
pub fn cost(input: &Input, case: &Case) -> Option<Cost> {
    let (textures, steps) = (case.textures.iter(), || case.steps.iter());
    let bytes: usize = textures.clone().map(|it| it.layout.footprint()).sum();
    let dumps = || steps().filter_map(|step| step.dumped_bytes(&case.textures));
    let is_plain = |texture: &Texture| texture.layout.allocator == Allocator::Plain;
    // NVIDIA's driver refuses the kernel each time, which costs a module load.
    let refused = [Query::ArraySize, Query::Levels, Query::Normalized];
    let is_left_alone = bytes.max(dumps().sum()) > MOST_BYTES
        || !textures.clone().all(is_plain)
        || steps().any(Step::creates_many_objects)
        || case.launch.graph
        || (case.fetches.iter()).any(|it| refused.contains(&it.instruction.query))
        || case.misuse(&Limits::DOCUMENTED).is_some();
    (!is_left_alone).then(|| Cost {
        shaped: is_shaped(input),
        viewed: textures.clone().any(|it| it.view.is_some()),
        by_reference: case.bindings().contains(&Binding::Reference),
        samples: case.fetches.iter().any(|it| it.instruction.op.samples()),
        repeats: case.launch.repeats > 1,
        large: bytes > SMALL_BYTES,
        steps: case.steps.len().next_power_of_two().min(8),
        reads_back: dumps().next().is_some(),
    })
}

/// About how many driver calls a case makes to write and read back memory. One that writes cannot share
/// its group's textures, so each of its bindings creates and fills them anew.
pub fn memory_calls(case: &Case) -> usize {
    let is_dumped = |step: &&Step| step.dumped_bytes(&case.textures).is_some();
    let dumps = 4 * case.steps.iter().filter(is_dumped).count();
    let own = |texture: &Texture| 4 + texture.layout.levels as usize;
    let textures: usize = case.textures.iter().map(own).sum();
    case.bindings().len() * (dumps + if case.only_reads() { 0 } else { textures })
}
