//! What a campaign has counted.

use super::{health::Health, steering::Coverage};
use crate::{
    case::{Binding, Case, Failure, Family, Features, Observation, features, printable},
    device::{
        cuda::code,
        judge::{Differences, Judgement, Tally, Verdict},
    },
    model::deviation::Deviation,
    search::triage::KnownCause,
    text::{count, series},
};
use indicatif::HumanCount;
use serde::{Deserialize, Serialize};
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

/// A reason may hold a case's own figures, so there could be any number of them.
const MOST_REASONS: usize = 100;
const REASONS_SHOWN: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stats {
    /// Cases that ran, whatever their verdict.
    pub cases: u64,
    pub through_references: u64,
    pub with_steps: u64,
    pub misuse: u64,
    pub unsupported: u64,
    pub unsupported_because: BTreeMap<String, u64>,
    /// The calls that the driver lacked or called unsupported, even if a case could do without.
    pub refused_calls: BTreeSet<String>,
    /// Cases with a finding, of a new cause or a known one.
    pub failed: u64,
    /// Those that were laid to a finding, by its signature.
    pub failures_by_finding: BTreeMap<String, u64>,
    /// Of those, how many suspected a leak that a control could not confirm. They are no findings.
    pub unchecked_leaks: u64,
    /// Cases left out: they are near a known device fault, or libFuzzer asked for more costly ones
    /// than there is time for.
    pub skipped: u64,
    /// Those that are near a device fault, by its signature.
    pub skipped_by_finding: BTreeMap<String, u64>,
    /// Modules compiled.
    pub kernels: u64,
    pub known_deviations: BTreeMap<Deviation, u64>,
    pub differences: Differences,
    pub families: BTreeMap<Family, Tally>,
    /// Pairs of features that some case had.
    pub feature_pairs: u64,
    /// The deeper combinations of features and sizes that steering has counted, with its corpus's.
    pub combinations: u64,
    /// The features of the cases that were judged.
    #[serde(with = "by_name")]
    pub features: Features,
    /// The host memory of the supervisor, the worker and the compiling process together, at the
    /// last report and at its highest.
    pub resident_bytes: u64,
    pub peak_resident_bytes: u64,
    #[serde(skip)]
    pub(super) health: Health,
}

impl Stats {
    pub(super) fn of_coverage(coverage: &Coverage) -> Self {
        Self {
            feature_pairs: coverage.pair_count(),
            combinations: coverage.combination_count(),
            ..Self::default()
        }
    }

    pub fn count(&mut self, case: &Case, observation: &Observation, judgement: &Judgement) {
        self.cases += 1;
        self.health.count(observation, &judgement.verdict);
        match judgement.verdict {
            Verdict::Pass => {}
            Verdict::Finding(_) => self.failed += 1,
            Verdict::KnownDeviation(deviation, _) => {
                *self.known_deviations.entry(deviation).or_default() += 1
            }
            Verdict::Misuse(_) => return self.misuse += 1,
            Verdict::Unsupported(ref reason) => {
                self.count_reason(reason, 1);
                let refusal = observation
                    .failure
                    .as_ref()
                    .filter(|it| !code::is_trouble(it));
                self.refused_calls
                    .extend(refusal.and_then(Failure::call).map(String::from));
                return self.unsupported += 1;
            }
        }
        self.features = self.features | features::of(case);
        self.through_references += u64::from(
            observation
                .runs
                .iter()
                .any(|run| run.binding == Binding::Reference),
        );
        if judgement.differs() {
            self.differences.count(case);
        }
        self.with_steps += u64::from(case.steps.len() > 1);
        for (fetch, &tally) in case.fetches.iter().zip(&judgement.tallies) {
            *self.families.entry(case.family(fetch)).or_default() += tally;
        }
    }

    fn count_reason(&mut self, reason: &str, cases: u64) {
        let reasons = &mut self.unsupported_because;
        let has_room = reasons.len() < MOST_REASONS || reasons.contains_key(reason);
        let key = if has_room { reason } else { "other reasons" };
        *reasons.entry(key.into()).or_default() += cases;
    }

    pub fn count_for(&mut self, cause: &KnownCause) {
        *self
            .failures_by_finding
            .entry(cause.signature.clone())
            .or_default() += 1;
    }

    pub fn count_skipped_for(&mut self, cause: &KnownCause) {
        self.skipped += 1;
        *self
            .skipped_by_finding
            .entry(cause.signature.clone())
            .or_default() += 1;
    }

    /// Adds what was counted later, or elsewhere.
    pub fn add(&mut self, more: &Self) {
        self.cases += more.cases;
        self.through_references += more.through_references;
        self.with_steps += more.with_steps;
        self.misuse += more.misuse;
        self.unsupported += more.unsupported;
        for (reason, &cases) in &more.unsupported_because {
            self.count_reason(reason, cases);
        }
        self.refused_calls
            .extend(more.refused_calls.iter().cloned());
        self.features = self.features | more.features;
        self.failed += more.failed;
        self.skipped += more.skipped;
        self.kernels += more.kernels;
        self.differences.add(&more.differences);
        self.health.add(&more.health);
        self.unchecked_leaks += more.unchecked_leaks;
        for (own, more) in [
            (&mut self.failures_by_finding, &more.failures_by_finding),
            (&mut self.skipped_by_finding, &more.skipped_by_finding),
        ] {
            for (signature, count) in more {
                *own.entry(signature.clone()).or_default() += count;
            }
        }
        for (&deviation, count) in &more.known_deviations {
            *self.known_deviations.entry(deviation).or_default() += count;
        }
        for (&family, &tally) in &more.families {
            *self.families.entry(family).or_default() += tally;
        }
        self.feature_pairs = self.feature_pairs.max(more.feature_pairs);
        self.combinations = self.combinations.max(more.combinations);
        if more.resident_bytes > 0 {
            self.resident_bytes = more.resident_bytes;
        }
        self.peak_resident_bytes = self
            .peak_resident_bytes
            .max(more.peak_resident_bytes)
            .max(self.resident_bytes);
    }

    /// Why the cases do not add up to a check, if most of the valid ones could not run.
    pub fn shortfall(&self) -> Option<String> {
        let (unsupported, valid) = (self.unsupported, self.cases.saturating_sub(self.misuse));
        let near_faults: u64 = self.skipped_by_finding.values().sum();
        if near_faults > valid.saturating_sub(unsupported) {
            let skipped = HumanCount(near_faults);
            return Some(format!(
                "most cases, {skipped}, were skipped near a known device fault"
            ));
        }
        let mostly = self
            .commonest_reasons()
            .next()
            .map(|(why, _)| format!(", most often because {why}"));
        (2 * unsupported > valid).then(|| {
            let (unsupported, valid) = (HumanCount(unsupported), HumanCount(valid));
            format!(
                "{unsupported} of {valid} valid cases could not run{}",
                mostly.unwrap_or_default()
            )
        })
    }

    fn commonest_reasons(&self) -> impl Iterator<Item = (&String, &u64)> {
        let mut reasons: Vec<_> = self.unsupported_because.iter().collect();
        reasons.sort_by_key(|&(_, cases)| Reverse(cases));
        reasons.into_iter().take(REASONS_SHOWN)
    }

    /// Lines for a summary on what was not checked: the commonest reasons for unsupported cases, every
    /// refused call, the cases that were skipped for each finding, and leaks that are in doubt.
    pub fn omissions(&self) -> Vec<String> {
        let reason = |(why, &cases)| format!("{} unsupported: {why}", HumanCount(cases));
        let calls = (!self.refused_calls.is_empty())
            .then(|| format!("the driver refused {}", series(&self.refused_calls)));
        let skipped = self.skipped_by_finding.iter().map(|(signature, &cases)| {
            format!(
                "{} skipped near the device fault {signature}",
                HumanCount(cases)
            )
        });
        let leaks = (self.unchecked_leaks > 0).then(|| {
            format!(
                "{} could not be checked, since free device memory did not fall with texfuzz's objects alone",
                count(self.unchecked_leaks, "possible leak")
            )
        });
        let lines = self
            .commonest_reasons()
            .map(reason)
            .chain(calls)
            .chain(skipped)
            .chain(leaks);
        lines.map(|line| printable(&line)).collect()
    }

    pub fn failures_of(&self, signature: &str) -> u64 {
        self.failures_by_finding
            .get(signature)
            .map_or(0, |&count| count)
    }

    pub fn fetches(&self) -> Tally {
        self.families.values().copied().sum()
    }
}

/// The numbers of features change from one version to the next, and their names do not.
mod by_name {
    use crate::case::Features;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(features: &Features, to: S) -> Result<S::Ok, S::Error> {
        features.names().collect::<Vec<_>>().serialize(to)
    }

    /// Leaves out the names that only a later version knows.
    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Features, D::Error> {
        let names = Vec::<String>::deserialize(from)?;
        let known = names
            .iter()
            .flat_map(|name| Features::from_names([&**name]));
        Ok(known.flat_map(Features::indices).collect())
    }
}
