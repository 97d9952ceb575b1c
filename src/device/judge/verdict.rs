//! What the judge says of a case.

use crate::{
    case::{Binding, Bits, Failure, Misuse, Observation, Readback, named_enum},
    model::deviation::{Deviation, Deviations},
};
use serde::{Deserialize, Serialize};
use std::ops::AddAssign;

named_enum!(Kind {
    WrongValue = "wrong-value",
    Inexact = "inexact",
    BindingMismatch = "binding-mismatch",
    Unstable = "unstable",
    Error = "error",
    Crash = "crash",
    Hang = "hang",
    Leak = "leak",
});

impl Kind {
    /// Whether the calls worked, and the values are at fault.
    pub fn is_about_values(self) -> bool {
        match self {
            Self::WrongValue | Self::Inexact | Self::BindingMismatch | Self::Unstable => true,
            Self::Error | Self::Crash | Self::Hang | Self::Leak => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Pass,
    Finding(Finding),
    /// With the finding that it would be if it had no name.
    KnownDeviation(Deviation, Finding),
    Misuse(Misuse),
    Unsupported(String),
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Finding(_) => "finding",
            Self::KnownDeviation(..) => "known-deviation",
            Self::Misuse(_) => "misuse",
            Self::Unsupported(_) => "unsupported",
        }
    }

    /// The finding, or the one that a known deviation would be.
    pub fn fault(&self) -> Option<&Finding> {
        match self {
            Self::Finding(finding) | Self::KnownDeviation(_, finding) => Some(finding),
            _ => None,
        }
    }

    pub fn finding(&self) -> Option<&Finding> {
        match self {
            Self::Finding(finding) => Some(finding),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    /// One line for a person.
    pub summary: String,
    /// The call that failed, if that is the finding.
    pub failure: Option<Failure>,
    /// The getter that answered wrongly, if that is the finding.
    pub readback: Option<Readback>,
    /// The first [`Self::MISMATCHES_KEPT`] wrong results.
    pub mismatches: Vec<Mismatch>,
    /// The first wrong words of memory that a step read back, if that is the finding.
    #[serde(default)]
    pub wrong_words: Vec<WrongWord>,
    /// How many results were wrong in all.
    pub wrong: u64,
    /// Set when a known deviation is raised because the documented profile was asked for.
    pub deviation: Option<Deviation>,
}

impl Finding {
    pub const MISMATCHES_KEPT: usize = 4096;

    /// The code of the failed call. A hang is the same whether or not a watchdog ends it.
    pub fn code(&self) -> Option<u32> {
        match self.failure {
            Some(Failure::Error { code, .. }) if self.kind != Kind::Hang => Some(code),
            _ => None,
        }
    }
}

/// One wrong result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mismatch {
    /// An index into the observation's runs.
    pub run: usize,
    pub binding: Binding,
    pub step: usize,
    pub slot: usize,
    /// Hopper's bits. Where a result is allowed but differs from another run's, that run's.
    pub expected: [u32; 4],
    pub got: [u32; 4],
    pub outside_documents: bool,
}

/// One wrong word of a dump.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrongWord {
    pub binding: Binding,
    pub step: usize,
    pub word: usize,
    /// Of its first wrong byte, in words.
    pub place: String,
    /// The rule of `docs/contract.md` that it breaks.
    pub rule: String,
    pub expected: Bits,
    pub got: u32,
}

/// Fetches, by how closely they were checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub exact: u64,
    pub bounded: u64,
    /// Nothing is promised for these.
    pub open: u64,
    /// Where the profile does not demand Hopper's bits: how many had them.
    pub like_hopper: u64,
    /// Of the bounded: how many were held to a bound because they lack Hopper's bits.
    #[serde(default)]
    pub differing: u64,
}

impl Tally {
    pub fn total(&self) -> u64 {
        self.exact + self.bounded + self.open
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        tallies.for_each(|tally| sum += tally);
        sum
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.exact += other.exact;
        self.bounded += other.bounded;
        self.open += other.open;
        self.like_hopper += other.like_hopper;
        self.differing += other.differing;
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judgement {
    pub verdict: Verdict,
    /// One for each of the case's fetches, or none if nothing was judged.
    pub tallies: Vec<Tally>,
    /// The known deviations that were seen, with those that break no rule and so pass.
    pub shown: Deviations,
}

impl Judgement {
    /// For a case that is checked for its own sake: if any result would have done, it has not passed.
    pub fn withhold_empty_pass(&mut self, seen: &Observation) {
        let tally = self.tally();
        let is_empty =
            tally.exact + tally.bounded == 0 && seen.fields_read == 0 && seen.dumps.is_empty();
        if is_empty && self.verdict == Verdict::Pass {
            self.verdict = Verdict::Unsupported(
                "the documents leave every result open, so none was judged".into(),
            );
        }
    }

    pub fn tally(&self) -> Tally {
        self.tallies.iter().copied().sum()
    }

    /// Whether it is no finding, yet some result lacks the bits of Hopper that were tried first.
    /// That is a difference of the architecture only if it holds still when the case runs again.
    pub fn differs(&self) -> bool {
        self.verdict.finding().is_none() && self.tally().differing > 0
    }
}
