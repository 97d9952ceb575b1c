//! Shrinks a failing case, knowing only the case and a predicate.
//!
//! Passes run in order, large cuts first, until none changes anything. Findings are named by the
//! features that survive, so one bug should end at one set of features from any start. For that,
//! a simplification that loses the failure gets a second try with fresh texels and many points.
//! A failing trial can cost a new process, so each pass tries its boldest cut first.

mod carry;
mod descriptors;
mod earlier;
mod edit;
#[cfg(test)]
mod planted;
mod program;
mod refit;
mod removals;
mod search;
mod sizes;
#[cfg(test)]
mod tests;
mod threads;
mod values;

pub use refit::refilled;

use crate::case::Case;
use search::Search;

/// What the predicate found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    /// The case fails in the same way.
    Fails,
    Passes,
    /// Try nothing more, and return the best case so far.
    Stop,
}

/// The smallest case found that still fails, or `case` itself, which is taken to fail.
///
/// Every case given to `still_fails` is well formed, and breaks no requirement that `case` keeps.
/// None is given twice, and each that fails is the best so far.
pub fn minimize(case: Case, still_fails: &mut dyn FnMut(&Case) -> Trial) -> Case {
    let mut search = Search::new(case, still_fails);
    earlier::drop_most(&mut search);
    sizes::shrink_if_slow(&mut search);
    search.until_settled(|search| {
        search.until_settled(|search| {
            removals::apply_all(search);

            edit::apply_all(search, &edits(&search.best));
            threads::spell_out(search);
        });
        sizes::shrink(search);
    });
    values::simplify(&mut search);
    sizes::shrink(&mut search);
    earlier::shrink_each(&mut search);
    values::spell_out(search.best)
}

/// The edits that keep the number of textures, fetches and steps.
fn edits(case: &Case) -> Vec<edit::Edit> {
    let mut edits = program::edits(case);
    edits.extend(descriptors::edits(case));
    edits
}

/// A case that is simpler than another in one respect.
#[derive(Clone, Debug)]
pub struct Simplification {
    /// The change, such as `filter = point`.
    pub name: String,
    pub case: Case,
}

/// Every valid case that is one simplification away. Those of a minimized case all pass, and so
/// show what the failure needs.
pub fn simplifications(case: &Case) -> Vec<Simplification> {
    let mut found: Vec<Simplification> = Vec::new();
    for edit in removals::edits(case).into_iter().chain(edits(case)) {
        let simpler = edit.applied(case).filter(|it| search::is_allowed(it, None));
        if let Some(case) = simpler.filter(|it| found.iter().all(|known| known.case != *it)) {
            found.push(Simplification {
                name: edit.name,
                case,
            });
        }
    }
    found
}
