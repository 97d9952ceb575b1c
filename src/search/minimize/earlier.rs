//! Passes over the cases that run before the failing one.

use super::search::{Search, thin_out};
use crate::case::Case;

pub fn drop_most(search: &mut Search) {
    search.change(|case| (case.earlier, case.batched) = (Vec::new(), false));
    search.change(|case| case.batched = false);
    thin_out(search.best.earlier.clone(), |kept| {
        search.change(|case| case.earlier = kept.to_vec())
    });
    // A launch that ruins the context may be blamed on a case after it.
    search.until_settled(|search| {
        if let [earlier @ .., last] = search.best.earlier.as_slice() {
            let (earlier, batched) = (earlier.to_vec(), search.best.batched && !earlier.is_empty());
            search.attempt(Case {
                earlier,
                batched,
                ..last.clone()
            });
        }
    });
    // A batch interleaves its cases' steps up to where it is cut, so most of them may only hold that cut
    // in its place. The one that matters then does without a batch.
    if search.best.batched {
        let mut earlier = search.best.earlier.clone().into_iter().rev();
        let suffices =
            |one| search.change(|case| (case.earlier, case.batched) = (vec![one], false));
        if !earlier.any(suffices) {
            search.change(|case| case.batched = false);
        }
    }
}
