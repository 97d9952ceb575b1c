//! The cases in which an architecture steadily differs from Hopper, within the documents.

use crate::case::{Case, features};
use indicatif::HumanCount;
use serde::{Deserialize, Serialize};
use std::{cmp::Reverse, collections::BTreeMap, fmt};

const FEATURES_SHOWN: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Differences {
    pub cases: u64,
    /// How many of them had each feature.
    pub features: BTreeMap<String, u64>,
}

impl Differences {
    pub fn count(&mut self, case: &Case) {
        self.cases += 1;
        for name in features::of(case).names() {
            *self.features.entry(name.into()).or_default() += 1;
        }
    }

    pub fn add(&mut self, more: &Self) {
        self.cases += more.cases;
        for (name, count) in &more.features {
            *self.features.entry(name.clone()).or_default() += count;
        }
    }
}

/// The most frequent features come first, since those that all the cases share point to the cause.
impl fmt::Display for Differences {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut features: Vec<_> = self.features.iter().collect();
        features.sort_by_key(|&(_, count)| Reverse(count));
        let cases = HumanCount(self.cases);
        write!(
            f,
            "steady differences from Hopper, which the documents allow: {cases}"
        )?;
        f.write_str(if self.cases == 1 { " case" } else { " cases" })?;
        for (place, (name, &count)) in features.into_iter().take(FEATURES_SHOWN).enumerate() {
            let lead = if place == 0 { "; by feature," } else { "," };
            write!(f, "{lead} {name} {}", HumanCount(count))?;
        }
        f.write_str(". Samples are in the output folder, under differences/")
    }
}
