//! The single changes that might explain a wrong fetch, likeliest first.

mod data;
mod list;
mod memory;
mod sampling;
mod suspect;
mod usual;

pub use data::BELIEFS;
pub use list::{Area, Candidate};
pub use suspect::Suspect;
pub use usual::{HALF_TEXEL, WHOLE_DESCRIPTOR, usual_suspects};

use crate::case::{Bound, Instruction, Op, State, Step, UNWRITTEN};
use list::List;

/// How many of the latest steps may have been missed.
const MISSED_STEPS: usize = 8;

/// The fetch as the case has it.
pub fn unchanged(state: &State, instruction: Instruction, texture: usize) -> Candidate {
    let bound = state.bounds[texture];
    Candidate {
        name: String::new(),
        area: Area::Descriptor,
        rule: None,
        bound,
        texels: state.texels[bound.memory].clone(),
        instruction,
        shift: [0.0; 3],
        redirect: None,
        constant: None,
        is_unguarded: false,
    }
}

/// The candidates for one instruction on one texture, in the launch at `step`.
pub fn candidates(
    state: &State,
    step: usize,
    instruction: Instruction,
    texture: usize,
    lanes: &[usize],
) -> Vec<Candidate> {
    let bound = state.bounds[texture];
    let mut list = List {
        unchanged: unchanged(state, instruction, texture),
        all: Vec::new(),
    };
    let unwritten = list.add("the result is never written", Area::Kernel, None);
    unwritten.constant = Some([UNWRITTEN; 4]);
    if state.case.fetches.iter().any(|it| it.form.guard.is_some()) {
        list.add("the fetch ignores its guard", Area::Kernel, None)
            .is_unguarded = true;
    }
    if instruction.op != Op::Load {
        list.missed_steps(state, step, texture);
        list.other_textures(state, texture, lanes);
        list.sampler_errors();
    }
    // Many changes of memory give zeros by accident, so the plain account comes before them.
    let zeros = list.add("the fetch returns zeros", Area::Kernel, None);
    zeros.constant = Some([0; 4]);
    if instruction.op != Op::Load {
        list.images();
        list.faces();
        list.formats();
        list.rows();
        list.coordinates();
    }
    // The result type is only a name for the bits, so it follows the format.
    for candidate in &mut list.all {
        if candidate.bound.result() != bound.result() {
            candidate.instruction.result = candidate.bound.result();
        }
    }
    list.all
}

/// The suspects that take the rest of a case: what a texture held before, and the other textures.
pub fn mix_ups(
    state: &State,
    step: usize,
    instruction: Instruction,
    texture: usize,
) -> Vec<Suspect> {
    let mut list = List {
        unchanged: unchanged(state, instruction, texture),
        all: Vec::new(),
    };
    list.missed_steps(state, step, texture);
    list.other_textures(state, texture, &[]);
    let suspect = |mut fetch: Candidate| {
        let (kind, fix, recipe) = match fetch.area {
            Area::Staleness => (
                "earlier state",
                "make the change before the launch, and in its stream or one that it waits for",
                "launch before that change",
            ),
            _ => (
                "other texture",
                "check which object the kernel is given",
                "give the kernel that texture",
            ),
        };
        if fetch.bound.result() != list.unchanged.bound.result() {
            fetch.instruction.result = fetch.bound.result();
        }
        let recipe = Some(format!("{recipe}, since it is the value if {}", fetch.name));
        Suspect {
            kind,
            fetch,
            fix: fix.into(),
            recipe,
            settings: Vec::new(),
            print: None,
        }
    };
    list.all.into_iter().map(suspect).collect()
}

impl List {
    fn missed_steps(&mut self, state: &State, step: usize, texture: usize) {
        let (case, now) = (state.case, self.unchanged.bound);
        let (memory, sampler) = (now.memory, now.sampler);
        let handle = |index| case.bounds_before(index)[texture];
        let writes = |index: usize| case.steps[index].written().is_some_and(|it| it.0 == memory);
        let matters = |&index: &usize| writes(index) || handle(index) != handle(index + 1);
        for index in (0..step).rev().filter(matters).take(MISSED_STEPS) {
            let (area, then, next) = (Area::Staleness, handle(index), handle(index + 1));
            if writes(index) {
                let change = match case.steps[index] {
                    Step::Map { .. } => "change of mapping",
                    _ => "write",
                };
                let name = format!(
                    "the fetch sees the previous contents, from before the {change} at step {index}"
                );
                let texels = State::before(case, index).texels.swap_remove(memory);
                self.add(name, area, Some("COH-2")).texels = texels;
            } else if let Some(old) = then.sampler.unlike(next.sampler).next() {
                let key = old.key();
                let name = format!("the fetch uses the previous {key}, from before step {index}");
                self.add(name, area, None).bound.sampler = sampler.with(old);
            } else {
                let name = format!("the fetch reads the previous memory, from before step {index}");
                let it = self.add(name, area, Some("REF-3"));
                it.bound = Bound { sampler, ..then };
                it.texels = state.texels[then.memory].clone();
            }
        }
    }

    fn other_textures(&mut self, state: &State, texture: usize, lanes: &[usize]) {
        for (other, &bound) in state.bounds.iter().enumerate() {
            if other != texture && bound.layout.shape == self.unchanged.bound.layout.shape {
                let change = format!("{other} in place of {texture}");
                let (whose, area) = match lanes.contains(&other) {
                    true => ("another lane's texture:", Area::Kernel),
                    false => ("texture", Area::Descriptor),
                };
                let name = format!("the fetch reads {whose} {change}");
                let it = self.add(name, area, Some("PTX-13"));
                (it.bound, it.texels) = (bound, state.texels[bound.memory].clone());
            }
        }
    }
}
