//! What a driver did with a case.

use super::{Binding, Need};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Environment {
    /// Such as `sm_90`.
    pub arch: String,
    pub device: String,
    pub driver: String,
    pub simulated: bool,
}

impl Environment {
    /// 90 for `sm_90`.
    pub fn capability(&self) -> Option<u32> {
        self.arch.strip_prefix("sm_")?.parse().ok()
    }
}

impl fmt::Display for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}), driver {}", self.device, self.arch, self.driver)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observation {
    pub runs: Vec<Run>,
    /// The memory that steps read back, in slots of [`DUMP_WIDTH`](super::DUMP_WIDTH) words.
    #[serde(default)]
    pub dumps: Vec<Run>,
    /// The descriptor fields that a getter returned changed.
    pub readbacks: Vec<Readback>,
    /// How many fields the getters returned in all.
    pub fields_read: u32,
    /// What stopped the case early.
    pub failure: Option<Failure>,
}

/// The output of one launch. Repeats are further runs with the same binding and step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// `Object` or `Reference`.
    pub binding: Binding,
    pub step: usize,
    pub words: Words,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Words {
    /// Every slot, [`Schedule::width`](super::Schedule::width) words each.
    All(Vec<u32>),
    /// Some slots, in rising order, padded with zeros to four words.
    Sparse(Vec<(usize, [u32; 4])>),
}

/// Up to four words, padded with zeros.
pub fn padded(words: &[u32]) -> [u32; 4] {
    std::array::from_fn(|index| words.get(index).copied().unwrap_or(0))
}

/// Words as case files and messages spell them.
pub fn spell_words(words: &[u32]) -> String {
    let words: Vec<_> = words.iter().map(|word| format!("{word:08x}")).collect();
    words.join(" ")
}

impl Words {
    /// How many slots are held.
    pub fn count(&self, width: usize) -> usize {
        match self {
            Self::All(words) => words.len() / width,
            Self::Sparse(slots) => slots.len(),
        }
    }

    /// Each slot that is held, with its words.
    pub fn slots(&self, width: usize) -> impl Iterator<Item = (usize, [u32; 4])> + '_ {
        (0..self.count(width)).map(move |index| match self {
            Self::All(words) => (index, padded(&words[index * width..][..width])),
            Self::Sparse(slots) => slots[index],
        })
    }

    pub fn get(&self, slot: usize, width: usize) -> Option<[u32; 4]> {
        match self {
            Self::All(words) => words.get(slot * width..(slot + 1) * width).map(padded),
            Self::Sparse(slots) => {
                let found = slots.binary_search_by_key(&slot, |entry| entry.0);
                found.ok().map(|index| slots[index].1)
            }
        }
    }
}

/// A descriptor field that did not read back as it was set.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Readback {
    pub binding: Binding,
    pub step: usize,
    /// The field's name in `cuda.h`, such as `addressMode[1]`.
    pub field: String,
    pub set: u64,
    pub got: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Failure {
    /// A call returned an error code.
    Error {
        call: String,
        code: u32,
    },
    /// The process died inside a call.
    Crash {
        call: String,
    },
    Hang {
        call: String,
        seconds: u32,
    },
    /// Memory went down in step with the objects created and destroyed.
    Leak {
        iterations: u32,
        bytes: u64,
    },
    /// The driver or device lacks something, so the case did not run.
    Unsupported {
        reason: String,
    },
}

impl Failure {
    pub fn call(&self) -> Option<&str> {
        match self {
            Self::Error { call, .. } | Self::Crash { call } | Self::Hang { call, .. } => Some(call),
            Self::Leak { .. } | Self::Unsupported { .. } => None,
        }
    }
}

impl From<Failure> for Observation {
    fn from(failure: Failure) -> Self {
        Self {
            failure: Some(failure),
            ..Self::default()
        }
    }
}

/// An observation and where it was made: a file's `[observed]` table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observed {
    pub environment: Environment,
    pub observation: Observation,
}

/// What a campaign learned about a finding: a file's `[finding]` table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindingFacts {
    pub kind: String,
    pub signature: String,
    pub summary: String,
    /// The oracle that raised it.
    pub profile: String,
    /// The version of texfuzz.
    pub texfuzz: String,
    pub minimized: bool,
    /// Whether it failed again in a fresh process.
    pub confirmed: bool,
    /// It failed in `failures` of `trials` single runs.
    pub failures: u32,
    pub trials: u32,
    /// The first wrong result: what was right, and what came back.
    pub expected: String,
    pub got: String,
    /// The file that it was minimized from.
    #[serde(default)]
    pub original: String,
    /// The devices that it appeared on, after a merge.
    pub seen_on: Vec<String>,
    /// The error in the sampler's settings that predicts its values, such as `bias-ignored`.
    #[serde(default)]
    pub acts_as: String,
    /// The sizes, positions and kinds of texture that it needs, if those could be measured.
    #[serde(default)]
    pub needs: Option<Vec<Need>>,
    /// Whether every attempt to make it fail again passed.
    #[serde(default)]
    pub unreproduced: bool,
}
