//! Shrinks a failing case, knowing only the case and a predicate.
//!
//! Passes run in order, large cuts first, until none changes anything. Findings are named by the
//! features that survive, so one bug should end at one set of features from any start. For that,
//! a simplification that loses the failure gets a second try with fresh texels and many points.
//! A failing trial can cost a new process, so each pass tries its boldest cut first.

mod carry;
mod copy;
mod descriptors;
mod earlier;
mod edit;
mod footprint;
mod ingredients;
mod nearby;
mod placement;
#[cfg(test)]
mod planted;
mod program;
mod refit;
mod removals;
mod search;
mod sizes;
mod steps;
mod surface;
#[cfg(test)]
mod tests;
mod threads;
mod values;

pub use {
    carry::Frame,
    nearby::*,
    refit::refilled,
    search::{Trial, thin_out},
};

use crate::case::{Case, Features};
use search::Search;

/// With more earlier cases than this, a failure needs their number rather than their contents.
const MOST_EARLIER_TO_SHRINK: usize = 4;
const SMALL_EARLIER_BYTES: usize = 64 << 10;

/// The smallest case found that still fails, or `case` itself, which is taken to fail.
///
/// Every case given to `still_fails` is well formed, and breaks no requirement that `case` keeps.
/// None is given twice, and each that fails is the best so far.
pub fn minimize(case: Case, still_fails: &mut dyn FnMut(&Case) -> Trial) -> Case {
    let mut search = Search::new(case, still_fails);
    shrink(&mut search);
    let mut plainer = search.best.options.plainer().into_iter();
    plainer.any(|options| search.change(|case| case.options = options));
    values::spell_out(search.best)
}

fn shrink(search: &mut Search) {
    earlier::drop_most(search);
    // Every trial runs the earlier cases too, so a large one would slow them all.
    let is_large = |it: &Case| {
        it.textures
            .iter()
            .any(|it| it.filled_bytes() > SMALL_EARLIER_BYTES)
    };
    if search.best.earlier.iter().any(is_large) {
        shrink_earlier_cases(search);
    }
    sizes::shrink_if_slow(search);
    search.until_settled(|search| {
        search.until_settled(|search| {
            removals::apply_all(search);
            surface::thin_out_accesses(search);
            placement::thin_out_lists(search);
            edit::apply_all(search, &edits(&search.best));
            threads::spell_out(search);
        });
        copy::shrink(search);
        sizes::shrink(search);
        footprint::fetch_directly(search);
    });
    values::simplify(search);
    surface::simplify_operands(search);
    sizes::shrink(search);
    shrink_earlier_cases(search);
}

fn shrink_earlier_cases(search: &mut Search) {
    let count = search.best.earlier.len();
    for index in (0..count).filter(|_| count <= MOST_EARLIER_TO_SHRINK) {
        let start = search.best.earlier[index].clone();
        let mut still_fails =
            |earlier: &Case| match search.change(|case| case.earlier[index] = earlier.clone()) {
                true => Trial::Fails,
                false if search.is_stopped() => Trial::Stop,
                false => Trial::Passes,
            };
        let mut inner = Search::new(start, &mut still_fails);
        shrink(&mut inner);
        search.best.earlier[index] = values::spell_out(inner.best);
    }
}

/// The edits that keep the number of textures, fetches and steps.
fn edits(case: &Case) -> Vec<edit::Edit> {
    let mut edits = program::edits(case);
    edits.extend(descriptors::edits(case));
    edits.extend(placement::edits(case));
    edits
}

/// The case without each of these features in turn, as far as one edit can do that.
pub fn without_each(case: &Case, unwanted: Features) -> Vec<Case> {
    match unwanted.is_empty() {
        true => Vec::new(),
        false => ingredients::without_each(case, unwanted, edits(case)),
    }
}

/// The case without every feature that it can lose while it still `suffices`.
pub fn stripped(case: Case, suffices: impl Fn(&Case) -> bool) -> Case {
    let edits = edits(&case);
    ingredients::stripped(case, &edits, suffices)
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
