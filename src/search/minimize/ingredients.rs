//! Takes single features out of a case, with the minimizer's own edits.

use super::{edit::Edit, removals, search::is_allowed};
use crate::case::{Case, Features, features};

/// For each of the `unwanted` features, the case that loses the fewest others along with it. A
/// feature that no single edit removes gets none.
pub fn without_each(case: &Case, unwanted: Features, edits: Vec<Edit>) -> Vec<Case> {
    let edits = edits.into_iter().chain(removals::edits(case));
    let edited = edits.filter_map(|edit| edit.applied(case));
    let mut edited: Vec<_> = edited.map(|it| (features::of(&it), it)).collect();
    let own = features::of(case);
    edited.sort_by_key(|(features, _)| (own - *features).count());
    let mut found: Vec<Case> = Vec::new();
    for feature in unwanted.indices().map(|index| Features::from_iter([index])) {
        let lacking = edited
            .iter()
            .find(|(it, case)| !it.may_shrink_to(feature) && is_allowed(case, None));
        if let Some((_, lacking)) =
            lacking.filter(|(_, it)| own.may_shrink_to(feature) && !found.contains(it))
        {
            found.push(lacking.clone());
        }
    }
    found
}

pub fn stripped(case: Case, edits: &[Edit], suffices: impl Fn(&Case) -> bool) -> Case {
    let count = |case: &Case| features::of(case).count();
    edits.iter().fold(case, |case, edit| {
        let is_fit = |it: &Case| is_allowed(it, None) && count(it) < count(&case) && suffices(it);
        edit.applied(&case).filter(is_fit).unwrap_or(case)
    })
}
