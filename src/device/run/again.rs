//! Running a case again, to learn whether its results hold still.

use crate::{
    case::{Case, Observation},
    device::lower::Target,
};

const COPIES: u32 = 3;

/// The case with each launch repeated, if the limits allow that.
pub fn repeated(case: &Case) -> Case {
    let mut again = case.clone();
    again.launch.repeats = COPIES;
    if again.validate().is_ok() {
        again
    } else {
        case.clone()
    }
}

/// The target that runs the repeats of these cases side by side, if that is safe.
pub fn spreading(target: &Target, cases: &[Case]) -> Target {
    Target {
        spreads: cases
            .iter()
            .all(|case| target.is_brief(case, case.launch.repeats)),
        ..target.clone()
    }
}

/// The judge holds the later runs against the first.
pub fn join(first: &mut Observation, later: Observation) {
    first.runs.extend(later.runs);
    first.failure = first.failure.take().or(later.failure);
}
