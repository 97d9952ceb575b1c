//! Named simplifications, and the search for all of them that a failure survives.

use super::refit::{refilled, with_fresh_operands};
use super::search::Search;
use crate::case::{Case, Named, Step};
use std::fmt::Display;

pub struct Edit {
    pub name: String,
    change: Box<dyn Fn(&mut Case)>,
}

impl Edit {
    /// `change` must only ever make a case simpler, whatever other edits came before it.
    pub fn new(name: impl Into<String>, change: impl Fn(&mut Case) + 'static) -> Self {
        Self {
            name: name.into(),
            change: Box::new(change),
        }
    }

    /// The edited case, unless nothing changed.
    pub fn applied(&self, case: &Case) -> Option<Case> {
        let mut edited = case.clone();
        (self.change)(&mut edited);
        (edited != *case).then_some(edited)
    }
}

/// The values that are simpler than `value`, simplest first.
pub fn simpler<T: Named + Ord>(value: T) -> impl Iterator<Item = T> {
    T::ALL.iter().copied().filter(move |&other| other < value)
}

/// An edit for each simpler value of a field.
pub fn lowering<T: Named + Ord + Display>(
    key: &str,
    value: T,
    field: impl Fn(&mut Case) -> Option<&mut T> + Copy + 'static,
) -> impl Iterator<Item = Edit> {
    simpler(value).map(move |simple| {
        Edit::new(format!("{key} = {simple}"), move |case| {
            if let Some(value) = field(case) {
                *value = simple.min(*value);
            }
        })
    })
}

/// Attempts a candidate as it is, and then with fresh texels, points and operands.
pub fn attempt_twice(search: &mut Search, candidate: Case) -> bool {
    search.attempt(candidate.clone())
        || (!search.is_stopped()
            && search.allows(&candidate)
            && search.attempt(with_fresh_operands(refilled(candidate))))
}

/// Makes all the edits at once, or else each half in the same way.
pub fn apply_all(search: &mut Search, edits: &[Edit]) {
    if search.is_stopped() {
        return;
    }
    let edited = edits.iter().fold(None, |so_far: Option<Case>, edit| {
        let edited = edit.applied(so_far.as_ref().unwrap_or(&search.best));
        edited.filter(|case| search.allows(case)).or(so_far)
    });
    if edited.is_some_and(|case| !attempt_twice(search, case)) && edits.len() > 1 {
        let (first, second) = edits.split_at(edits.len() / 2);
        apply_all(search, first);
        apply_all(search, second);
    }
}

/// An edit that also drops the textures that nothing reads any more.
pub fn removal(name: impl Into<String>, change: impl Fn(&mut Case) + 'static) -> Edit {
    Edit::new(name, move |case| {
        change(case);
        let lanes = case.fetches.iter_mut().flat_map(|it| &mut it.textures);
        let in_steps = case.steps.iter_mut().flat_map(Step::textures_mut);
        let mut named: Vec<_> = lanes.chain(in_steps).collect();
        for texture in (0..case.textures.len()).rev() {
            if named.iter().all(|it| **it != texture) {
                case.textures.remove(texture);
                for index in &mut named {
                    **index -= usize::from(**index > texture);
                }
            }
        }
    })
}
