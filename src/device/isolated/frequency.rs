//! How often a failure happens, and how many runs it therefore takes to see it again.

use crate::case::FindingFacts;
use serde::Serialize;
use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Frequency {
    pub failures: u32,
    pub trials: u32,
}

impl Frequency {
    /// The rate that was stored with a finding.
    pub fn of(facts: &FindingFacts) -> Self {
        Self {
            failures: facts.failures,
            trials: facts.trials,
        }
    }

    pub fn is_intermittent(self) -> bool {
        self.failures < self.trials
    }

    /// How many runs it takes to miss the failure with at most this chance. Few trials say little
    /// of the rate, so it is taken to be half of what was seen.
    pub fn runs_to_see(self, miss: f64) -> u32 {
        let rate = f64::from(self.failures.max(1)) / f64::from(self.trials.max(1)) / 2.0;
        (miss.ln() / (1.0 - rate.min(0.5)).ln()).ceil() as u32
    }

    /// How many runs must pass before any command says that the failure is gone.
    pub fn runs_to_rule_out(self) -> u32 {
        self.runs_to_see(1e-4)
    }
}

impl fmt::Display for Frequency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.trials == 1 { "" } else { "s" };
        write!(f, "{} of {} run{plural}", self.failures, self.trials)
    }
}
