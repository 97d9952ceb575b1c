//! From a failure to a finding: reproduced, minimized, confirmed, and told from other causes.
//!
//! A cause is known by all that its minimized case needs: its features, and the sizes, positions and
//! kinds of texture that a `survey` measures. `evidence` decides whether a later failure is its own.

mod cause;
mod causes;
mod evidence;
mod history;
mod intermittent;
mod investigate;
mod known;
mod misread;
mod positions;
mod predict;
mod probes;
mod reproduce;
mod shrink;
mod site;
mod survey;

pub use {
    cause::Cause,
    causes::*,
    evidence::{Traced, predicted},
    investigate::*,
    known::*,
    reproduce::*,
    shrink::*,
    survey::MOST_SURVEY_FAULTS,
};
