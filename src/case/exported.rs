//! What `export` learned on a device, so that the same report can be written without one.

use super::Case;
use serde::{Deserialize, Serialize};

/// A file's `[export]` table. The device is the one of its `[observed]` table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExportFacts {
    /// A paragraph for the report's reader, from whoever files it.
    pub note: String,
    /// The nearest variant that passes.
    pub control: Option<Control>,
    /// The operating system and its kernel.
    pub system: String,
    pub kernel: String,
    /// The case failed in `failures` of `trials` runs.
    pub failures: u32,
    pub trials: u32,
    pub recipe: Recipe,
    pub programs: Vec<ProgramRun>,
}

/// A case that differs from a failing one in one respect, and passes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Control {
    /// The change in words, such as `filter = point`.
    pub change: String,
    /// It runs after the failing case's earlier cases, and with its options.
    pub case: Case,
}

/// How a program differs from the calls that texfuzz itself makes for the case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    /// Whether one thread makes the fetches, with their operands as parameters.
    pub plain_kernel: bool,
    /// Whether the setters that a partial driver lacks are left out where they change nothing.
    pub fewer_setters: bool,
    /// Whether the failure comes and goes, so that the program repeats its calls.
    pub intermittent: bool,
    /// The statements that are left out, counted from 0.
    pub dropped: Vec<usize>,
}

/// One run of an exported program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramRun {
    pub file: String,
    /// Of the program and the device. The run says nothing of a program with another digest.
    pub digest: String,
    /// Absent if a signal ended it.
    pub status: Option<u32>,
    pub output: Vec<String>,
}
