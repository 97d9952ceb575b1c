//! Faults of the optimizer, which depend on the structure of the PTX.

use super::{Fault, Faults};
use crate::{
    case::{self, ResultType},
    device::{
        cuda::code,
        sim::{
            CuResult,
            ptx::{
                Note, Op, Program, Register, Routine,
                special::{SINK, ZERO},
            },
            require,
        },
    },
};
use std::{collections::BTreeSet, ops::Range};

pub struct Miscompiled {
    fails_to_launch: bool,
    /// For each fetch site, whether only a thread's first fetch works there.
    pub(super) works_once: Vec<bool>,
}

impl Miscompiled {
    pub fn new(faults: Faults, program: &Program, optimized: bool) -> Self {
        let mut works_once = vec![false; program.sites.len()];
        if faults.has(Fault::BranchWidths) && optimized && program.target < 90 {
            let routines = program.routines.iter();
            for routine in routines.filter(|it| branches_between_widths(program, it)) {
                fetches(program, routine).for_each(|(_, site)| works_once[site] = true);
            }
        }
        Self {
            fails_to_launch: faults.has(Fault::DoubleLoop)
                && optimized
                && loops(program).any(|body| is_double_loop(program, body)),
            works_once,
        }
    }

    pub fn launch(&self) -> CuResult {
        require(!self.fails_to_launch).or(Err(code::UNKNOWN))
    }
}

/// NVIDIA's compiler loses the last word of a fetch that uses all but its third, in one arm of a branch
/// in a loop. This is a known deviation, and no planted fault.
pub fn misplace_spilled_words(program: &mut Program) {
    let [kernel] = &program.routines[..] else {
        return;
    };
    let is_struck = |&(at, site): &(usize, usize)| {
        let (site, later) = (&program.sites[site], &program.ops[at + 1..]);
        let arm = later
            .iter()
            .take_while(|op| !matches!(op, Op::Branch { .. }));
        let ends_an_arm = matches!(
            later.get(arm.clone().count()),
            Some(Op::Branch { test: ZERO, .. })
        );
        let is_dropped = |word: Register| arm.clone().any(|op| writes(op).contains(&word));
        loops(program).any(|body| body.contains(&at))
            && ends_an_arm
            && site.words.map(is_dropped) == [false, false, true, false]
    };
    for (_, site) in Vec::from_iter(fetches(program, kernel).filter(is_struck)) {
        program.sites[site].words[3] = SINK;
    }
}

/// In a loop, NVIDIA's compiler can leave a stale offset to a fetch of one word, if a wider fetch follows
/// with the same constant offset. This is a known deviation too, which is simulated for an offset of zero.
pub fn leave_offset_stale(program: &mut Program) {
    let has_arms = (program.ops.iter()).any(|op| matches!(op, Op::Branch { test: ZERO, .. }));
    let ([kernel], false) = (&program.routines[..], has_arms) else {
        return;
    };
    let words_stored = |(at, index): (usize, usize)| {
        let (site, later) = (&program.sites[index], program.ops[at + 1..].iter());
        let storing = later.take_while(|op| !matches!(op, Op::Load(_) | Op::Branch { .. }));
        let is_stored = |word: &&Register| {
            (storing.clone()).any(|op| matches!(op, Op::Store(_)) && reads(op).contains(word))
                && !storing.clone().any(|op| writes(op).contains(word))
        };
        let may_be_struck = (site.instruction.op, site.offset) == (case::Op::Tex, Some([ZERO; 3]))
            && site.resident == SINK
            && loops(program).any(|body| body.contains(&at));
        may_be_struck.then(|| (index, site.words.iter().filter(is_stored).count()))
    };
    if let [(site, 1), (_, 2..), ..] =
        Vec::from_iter(fetches(program, kernel).filter_map(words_stored))[..]
    {
        program.sites[site].offset = Some([program.registers.len() as Register, ZERO, ZERO]);
        program.registers.push(1);
    }
}

/// The ops from the target of each backward branch up to the branch.
fn loops(program: &Program) -> impl Iterator<Item = Range<usize>> + '_ {
    (program.ops.iter().enumerate()).filter_map(|(at, op)| match *op {
        Op::Branch { to, .. } if to < at => Some(to..at),
        _ => None,
    })
}

fn is_double_loop(program: &Program, body: Range<usize>) -> bool {
    let (ops, notes) = (&program.ops[body.clone()], &program.notes[body]);
    // The loop ends by comparing its counter.
    let Some(&Op::Compute {
        from: [counter, ..],
        ..
    }) = ops.last()
    else {
        return false;
    };
    let mut from_counter = BTreeSet::from([counter]);
    let mut indexes_constants = false;
    for (op, &note) in ops.iter().zip(notes) {
        let derived = reads(op).iter().any(|it| from_counter.contains(it));
        indexes_constants |= derived && note == Note::ConstantLoad;
        for &register in writes(op) {
            if derived {
                from_counter.insert(register);
            } else {
                from_counter.remove(&register);
            }
        }
    }
    indexes_constants && notes.contains(&Note::DoubleProduct) && notes.contains(&Note::DoubleSum)
}

/// The position and site of each texture instruction in a routine.
fn fetches<'a>(
    program: &'a Program,
    routine: &Routine,
) -> impl Iterator<Item = (usize, usize)> + use<'a> {
    routine.ops.clone().filter_map(|at| match program.ops[at] {
        Op::Fetch { site } => Some((at, site)),
        _ => None,
    })
}

fn branches_between_widths(program: &Program, routine: &Routine) -> bool {
    let body = &program.ops[routine.ops.clone()];
    let loaded_from_table = |handle: Register, at: usize| {
        let mut earlier = (routine.ops.start..at).rev();
        let source = earlier.find(|&at| writes(&program.ops[at]).contains(&handle));
        source.is_some_and(|at| {
            matches!(program.ops[at], Op::Load(_)) && program.notes[at] == Note::Plain
        })
    };
    let widths = fetches(program, routine).filter_map(|(at, site)| {
        let site = &program.sites[site];
        // An arm of a branch ends by jumping over the others.
        let after = &program.ops[at + 1..routine.ops.end];
        let end = after
            .iter()
            .position(|op| matches!(op, Op::Branch { .. }))?;
        let Op::Branch { test: ZERO, .. } = after[end] else {
            return None;
        };
        // A result is used if the routine reads it, and its arm does not overwrite it.
        let used = site.words.iter().filter(|word| {
            body.iter().any(|op| reads(op).contains(word))
                && !after[..end].iter().any(|op| writes(op).contains(word))
        });
        let instruction = site.instruction;
        let whole_words =
            instruction.op != case::Op::Query && instruction.result != ResultType::F16;
        (whole_words && loaded_from_table(site.handle, at)).then(|| used.count())
    });
    widths.collect::<BTreeSet<_>>().len() > 1
}

/// The registers that an op other than a texture instruction reads.
fn reads(op: &Op) -> &[Register] {
    match op {
        Op::Move { from, .. } => std::slice::from_ref(from),
        Op::Compute { from, .. } => from,
        Op::Load(access) => std::slice::from_ref(&access.base),
        Op::Store(access) => &access.values,
        _ => &[],
    }
}

fn writes(op: &Op) -> &[Register] {
    match op {
        Op::Move { to, .. } | Op::Compute { to, .. } => std::slice::from_ref(to),
        Op::Load(access) => &access.values[..access.count.into()],
        _ => &[],
    }
}
