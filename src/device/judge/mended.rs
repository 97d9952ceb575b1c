//! A known deviation that a recording shows and a new run of its case does not.

use crate::{case::Binding, model::deviation::Deviation};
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
