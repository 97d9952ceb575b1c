//! Passes over the cases that run before the failing one.

use super::search::{Search, thin_out};
use super::{Trial, minimize};
use crate::case::Case;

/// With more earlier cases than this, a failure needs their number rather than their contents.
const MOST_EARLIER_TO_SHRINK: usize = 4;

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
    search.change(|case| case.batched = false);
}

pub fn shrink_each(search: &mut Search) {
    let count = search.best.earlier.len();
    for index in (0..count).filter(|_| count <= MOST_EARLIER_TO_SHRINK) {
        let shrunk = minimize(
            search.best.earlier[index].clone(),
            &mut |earlier| match search.change(|case| case.earlier[index] = earlier.clone()) {
                true => Trial::Fails,
                false if search.is_stopped() => Trial::Stop,
                false => Trial::Passes,
            },
        );
        search.best.earlier[index] = shrunk;
    }
}
