//! The documented oracle against recordings, against the Hopper model and against wrong answers.

mod arithmetic;
mod exactness;
mod examples;
mod soundness;
mod tightness;

use super::{Allowed, Unit, allowed::WordSet};
use crate::case::{Case, Instruction, Limits, Op, Point, Source, State, Step};

use crate::model::deviation;
use crate::testing::random_cases;

/// Points to take from a fetch: all that a recording has.
const POINTS: usize = 48;

/// Seeded cases from the whole generator that break no requirement.
fn valid_cases(seed: u64, count: usize) -> impl Iterator<Item = Case> {
    random_cases(seed, count).filter(|case| case.misuse(&Limits::DOCUMENTED).is_none())
}

/// Visits each texture instruction of each launch, with the texture and its points.
fn each_instruction(case: &Case, mut visit: impl FnMut(Source, Instruction, &[Point])) {
    let mut state = State::new(case);
    for step in &case.steps {
        state.apply(step);
        let fetches = case.fetches.iter().filter(|_| *step == Step::Fetch);
        for fetch in fetches.filter(|fetch| fetch.instruction.op != Op::Load) {
            let points: Vec<_> = fetch.all_points().take(POINTS).collect();
            for &texture in &fetch.textures {
                visit(state.source(texture), fetch.instruction, &points);
            }
        }
    }
}

/// The allowed set, if `words` are outside it and no known deviation gives them.
fn rejects(
    source: Source,
    instruction: Instruction,
    point: &Point,
    words: [u32; 4],
) -> Option<Allowed> {
    let allowed = Unit::new(source, instruction).allowed(point);
    let is_known = || deviation::explains(&source, &instruction, point, words, 4).is_some();
    (!allowed.contains(words, 4) && !is_known()).then_some(allowed)
}
