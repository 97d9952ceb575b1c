//! The failures that a project has accepted, so that only new ones fail its CI.

use crate::{
    case::{Case, Named, read_text},
    device::judge::{Finding, Kind},
    random::digest,
};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

#[derive(Debug, Default, PartialEq)]
pub struct Baseline {
    pub signatures: BTreeSet<String>,
    /// The [`Fingerprint`] of each case that failed. Lists and the reports of 0.1.0 have none.
    failing_cases: Option<BTreeMap<String, String>>,
    /// The [`name_of`] each case that passed. Lists have none, and older reports only counts.
    passing_cases: Option<BTreeSet<String>>,
    /// The counts of the whole run, under no name, and of each feature.
    counts: BTreeMap<Option<String>, Counts>,
}

/// Cases, by verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub pass: usize,
    pub known_deviation: usize,
    pub finding: usize,
    /// The findings that the baseline accepts.
    pub accepted: usize,
    pub unsupported: usize,
    /// The unsupported cases that passed in the baseline.
    pub lost: usize,
}

impl Counts {
    fn judged(self) -> usize {
        self.pass + self.known_deviation + self.finding
    }
}

/// A digest of a case.
pub fn name_of(case: &Case) -> String {
    format!("{:016x}", digest(case.to_toml().as_bytes()))
}

/// A digest of a case, and one of how it failed.
pub struct Fingerprint(pub String, pub String);

impl Fingerprint {
    pub fn of(case: &Case, finding: &Finding) -> Self {
        let call = finding.failure.as_ref().and_then(|failure| failure.call());
        let (kind, wrong, code) = (finding.kind, finding.wrong, finding.code().unwrap_or(0));
        let mut how = format!("{kind} {wrong} {} {code}", call.unwrap_or_default());
        for it in &finding.mismatches {
            how += &format!(" {} {} {:x?}", it.step, it.slot, it.got);
        }
        for it in &finding.wrong_words {
            how += &format!(" {} {} {:x}", it.step, it.word, it.got);
        }
        if let Some(it) = &finding.readback {
            how += &format!(" {} {} {:x}", it.step, it.field, it.got);
        }
        Self(name_of(case), format!("{:016x}", digest(how.as_bytes())))
    }
}

/// The part of a JSON report that a baseline needs.
#[derive(Deserialize)]
struct Earlier {
    findings: Vec<Accepted>,
    failing_cases: Option<BTreeMap<String, String>>,
    passing_cases: Option<BTreeSet<String>>,
    #[serde(flatten)]
    counts: Counts,
    #[serde(default)]
    features: Vec<EarlierRow>,
}

#[derive(Deserialize)]
struct EarlierRow {
    feature: String,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(Deserialize)]
struct Accepted {
    signature: String,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = read_text(path).map_err(|error| error.to_string())?;
        Self::parse(&text).map_err(|cause| format!("{}: {cause}", path.display()))
    }

    /// Whether it names causes, but not the cases that they failed.
    pub fn is_by_name(&self) -> bool {
        self.failing_cases.is_none() && !self.signatures.is_empty()
    }

    pub(super) fn accepts_by_name(&self, signature: &str) -> bool {
        self.is_by_name() && self.signatures.contains(signature)
    }

    /// Whether it saw this very case fail in this very way.
    pub(super) fn accepts(&self, Fingerprint(case, how): &Fingerprint) -> bool {
        self.failing_cases.as_ref().and_then(|all| all.get(case)) == Some(how)
    }

    /// Whether it saw this very case pass.
    pub(super) fn passed(&self, case: &Case) -> bool {
        (self.passing_cases.as_ref()).is_some_and(|all| all.contains(&name_of(case)))
    }

    /// For a report that does not name its passing cases: how many cases of a feature, or of the
    /// whole run, it must have judged that are now unsupported. A run of fewer cases shows none.
    pub(super) fn lost_by_counts(&self, feature: Option<&str>, now: Counts) -> usize {
        let before = self.counts.get(&feature.map(String::from));
        let before = before.filter(|_| self.passing_cases.is_none());
        before.map_or(0, |before| {
            let fewer = before.judged().saturating_sub(now.judged());
            fewer * usize::from(now.unsupported >= before.unsupported + fewer)
        })
    }

    /// Takes an earlier JSON report, or a signature on each line with `#` for comments.
    fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}');
        if text.trim_start().starts_with('{') {
            let earlier: Earlier = serde_json::from_str(text)
                .map_err(|error| format!("not a report of `texfuzz conform --json`: {error}"))?;
            let accepted = earlier.findings.into_iter();
            let rows = earlier.features.into_iter();
            let mut counts: BTreeMap<_, _> = rows.map(|it| (Some(it.feature), it.counts)).collect();
            counts.extend((earlier.counts.judged() > 0).then_some((None, earlier.counts)));
            return Ok(Self {
                signatures: accepted.map(|it| it.signature).collect(),
                failing_cases: earlier.failing_cases,
                passing_cases: earlier.passing_cases,
                counts,
            });
        }
        let mut accepted = BTreeSet::new();
        for (line, number) in text.lines().zip(1..) {
            let line = line.split('#').next().unwrap_or_default().trim();
            let signature = line.strip_suffix(".toml").unwrap_or(line);
            let kind = signature.split('+').next().unwrap_or_default();
            if Kind::from_name(kind).is_some() && !signature.contains(char::is_whitespace) {
                accepted.insert(signature.to_owned());
            } else if !line.is_empty() {
                return Err(format!(
                    "line {number}: expected a signature such as wrong-value+shape=cube"
                ));
            }
        }
        Ok(Self {
            signatures: accepted,
            ..Self::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_and_a_report_read_alike() {
        let list =
            Baseline::parse("\u{feff}# cubes\r\n\r\n wrong-value+shape=cube.toml # soon\r\n");
        let report = Baseline::parse(
            r#" {"findings": [{"signature": "wrong-value+shape=cube", "cases": 3}]}"#,
        );
        assert!(
            list.as_ref()
                .unwrap()
                .accepts_by_name("wrong-value+shape=cube")
        );
        assert_eq!(report, list);
    }

    #[test]
    fn other_text_is_refused() {
        assert!(
            Baseline::parse("hang\nversion = 1")
                .unwrap_err()
                .starts_with("line 2")
        );
        assert!(
            Baseline::parse("{\"verdict\": 1}")
                .unwrap_err()
                .contains("findings")
        );
    }
}
