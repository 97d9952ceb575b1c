//! What each step's dump must hold.

use crate::case::{Case, Promised, State, Step};

/// For the state in which step `index` starts.
fn promised(state: &State, index: usize) -> Option<Promised> {
    let case = state.case;
    match &case.steps[index] {
        Step::Surface { texture, surface } => {
            Some(super::surface::promised(state, *texture, surface))
        }
        Step::Copy { texture, copy } => {
            let same_call = &case.steps[index..case.same_call(index).end];
            Some(super::copy::promised(state, *texture, copy, same_call))
        }
        &Step::Read {
            texture,
            neighbours,
        } => Some(super::read::promised(state, index, texture, neighbours)),
        _ => None,
    }
}

/// Visits each step that has a dump, with its index.
pub fn for_each(case: &Case, mut visit: impl FnMut(usize, &Promised)) {
    let mut state = State::new(case);
    for (index, step) in case.steps.iter().enumerate() {
        if let Some(promised) = promised(&state, index) {
            visit(index, &promised);
        }
        state.apply(step);
    }
}
