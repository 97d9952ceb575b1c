//! The pictures of a report, as inline SVG.

mod flips;
mod footprint;
mod results;
pub mod svg;

use crate::explain::diagnose::{Explanation, Subject};

/// Each picture that the case has, as an HTML figure.
pub fn figures(subject: &Subject, explanation: &Explanation) -> String {
    let worked = explanation.worked.as_ref();
    let all = [
        worked.and_then(|worked| footprint::figure(subject, worked)),
        worked.and_then(|worked| results::figure(subject, worked)),
        explanation
            .errors
            .as_ref()
            .filter(|errors| errors.analysis.errors > 0)
            .map(|errors| flips::figure(&errors.analysis)),
    ];
    all.into_iter().flatten().collect()
}
