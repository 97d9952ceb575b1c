//! Faults of the compiler and the loader that change a program once and for all.

use super::{Fault, Faults};
use crate::{
    case::{self, Load},
    device::sim::ptx::{
        Op, Program,
        special::{SINK, ZERO},
    },
};

impl Faults {
    pub fn rewrite(self, program: &mut Program, load: Load) {
        let is_gather = |op| op == case::Op::Gather;
        let mixes = (program.sites.iter()).any(|it| !is_gather(it.instruction.op));
        for at in 1..program.ops.len() {
            let Op::Fetch { site } = program.ops[at] else {
                continue;
            };
            let site = &mut program.sites[site];
            if self.has(Fault::ImmediateOffset) {
                for texels in site.offset.iter_mut().flatten() {
                    // Only a constant has a value before the kernel runs.
                    if program.registers[*texels as usize].cast_signed() < 0 {
                        *texels = ZERO;
                    }
                }
            }
            if self.has(Fault::IgnoredGuard)
                && matches!(program.ops[at - 1], Op::Branch { to, .. } if to == at + 1)
            {
                program.ops[at - 1] = Op::Move {
                    to: SINK,
                    from: ZERO,
                };
            }
            let [first, second, third, fourth] = site.words;
            if self.has(Fault::PackedWords)
                && matches!(program.ops[at + 1], Op::Compute { to, .. } if to == first)
            {
                site.words = [second, third, fourth, SINK];
            }
            if (self.has(Fault::MixedGather) && mixes && is_gather(site.instruction.op))
                || (self.has(Fault::LibraryWords) && load == Load::Library)
            {
                site.words.swap(0, 1);
            }
        }
        if self.has(Fault::CubinConstants) && load == Load::Cubin {
            let variables = program.variables.iter_mut();
            variables.for_each(|it| it.bytes.fill(0));
        }
    }
}
