use super::{
    changed_copies::unjudged_from,
    definition::{Culprit, Definition, Symptom},
};
use crate::case::Step;

pub const DEFINITION: Definition = Definition {
    summary: "a list for cuMemMapArrayAsync that starts with tiles is dropped from its first mip tail on, although the call succeeds",
    rule: "MAP-2",
    culprit: Culprit::Driver,
    fix: "put a mip tail first in the list, or map the tails in a call of their own",
    seen_on: &[("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/list-ends-at-tail.toml"),
    symptom: Symptom::Case(|case| {
        unjudged_from(case, |_, step| {
            matches!(step, Step::Map { entries, .. }
                if first_dropped(entries.iter().map(|it| it.subresource.is_tail())).is_some())
        })
    }),
};

/// The index of the first entry that the driver drops, given whether each entry is a tail.
pub fn first_dropped(tails: impl IntoIterator<Item = bool>) -> Option<usize> {
    let first_tail = tails.into_iter().position(|is_tail| is_tail);
    first_tail.filter(|&index| index > 0)
}
