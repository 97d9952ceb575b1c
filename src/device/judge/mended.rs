//! Which known deviations a recording shows and a new run of its case does not.

use super::Oracle;
use crate::{
    case::{Binding, Case, Observation, Observed},
    model::deviation::{Deviation, Deviations},
};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mended {
    pub deviation: Deviation,
    /// The binding that still shows it, if it is gone only from the other.
    pub remains_for: Option<Binding>,
}

impl fmt::Display for Mended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.deviation)?;
        match self.remains_for {
            Some(binding) => write!(f, " (but {binding}s still show it)"),
            None => Ok(()),
        }
    }
}

impl Mended {
    /// The line that names them, if there are any.
    pub fn describe(all: &[Self]) -> Option<String> {
        let names: Vec<_> = all.iter().map(Self::to_string).collect();
        (!all.is_empty()).then(|| format!("known deviations that are gone: {}", names.join(", ")))
    }
}

impl Oracle {
    /// A deviation counts as gone only if the whole case ran and nothing else was wrong with it.
    pub fn mended(&self, case: &Case, recorded: &Observed, now: &Observation) -> Vec<Mended> {
        let then = Self::for_recording(None, &recorded.environment);
        let before = then.judge(case, &recorded.observation).shown;
        let lenient = Self {
            raises_deviations: false,
            ..*self
        };
        let is_sound = || lenient.judge(case, now).verdict.finding().is_none();
        if before.is_empty() || now.failure.is_some() || !is_sound() {
            return Vec::new();
        }
        let shown: Vec<_> = (case.bindings().iter())
            .filter_map(|&binding| Some((binding, self.shown_through(binding, case, now)?)))
            .collect();
        let mended = |deviation| {
            let is_gone = |&(binding, now): &(Binding, Deviations)| {
                let before = then.shown_through(binding, case, &recorded.observation);
                before.is_some_and(|it| it.contains(deviation)) && !now.contains(deviation)
            };
            let remaining = shown.iter().find(|(_, now)| now.contains(deviation));
            shown.iter().any(is_gone).then(|| Mended {
                deviation,
                remains_for: remaining.map(|&(binding, _)| binding),
            })
        };
        let steady = before.iter().filter(|deviation| !deviation.is_race());
        steady.filter_map(mended).collect()
    }

    /// The deviations in what one binding returned, unless it returned nothing.
    fn shown_through(
        &self,
        binding: Binding,
        case: &Case,
        seen: &Observation,
    ) -> Option<Deviations> {
        let mut own = seen.clone();
        own.runs.retain(|run| run.binding == binding);
        own.dumps.retain(|dump| dump.binding == binding);
        own.readbacks.retain(|read| read.binding == binding);
        let is_empty = own.runs.is_empty() && own.dumps.is_empty() && own.readbacks.is_empty();
        // Getters that return every field as it was set leave nothing but their count.
        let is_empty = is_empty && !(case.fetches.is_empty() && own.fields_read > 0);
        (!is_empty || own.failure.is_some()).then(|| self.judge(case, &own).shown)
    }
}
