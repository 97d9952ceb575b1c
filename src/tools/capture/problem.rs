//! What a program's calls show to be wrong.

use crate::{model::deviation::Deviation, text::sentence};
use serde::Serialize;
use std::fmt;

/// A program that repeats a mistake with ever new numbers would otherwise fill the memory.
const MOST_OF_A_KIND: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    KnownDeviation,
    RefusedCall,
    /// The driver accepted it, although it breaks a requirement.
    Misuse,
    UnwrittenTexels,
    UseAfterDestroy,
    UnorderedUpload,
}

#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub kind: Kind,
    /// The driver's function that it is about.
    pub call: String,
    pub message: String,
    pub fix: String,
    pub deviation: Option<Deviation>,
    /// The first launch that it reached, such as `launch 2 (blur)`.
    pub launch: Option<String>,
    pub times: u64,
    /// Whether a sound program may do the same.
    #[serde(skip)]
    pub is_warning: bool,
    /// Whether only a run of the deviation's case can tell if this driver has it.
    #[serde(skip)]
    pub needs_trial: bool,
    /// Whether it rests on having seen every call that writes or orders.
    #[serde(skip)]
    pub rests_on_absence: bool,
}

impl Problem {
    pub fn new(kind: Kind, call: &str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            kind,
            call: call.into(),
            message: message.into(),
            fix: fix.into(),
            deviation: None,
            launch: None,
            times: 1,
            is_warning: false,
            needs_trial: false,
            rests_on_absence: matches!(kind, Kind::UnwrittenTexels | Kind::UnorderedUpload),
        }
    }

    pub fn at(self, launch: String) -> Self {
        Self {
            launch: Some(launch),
            ..self
        }
    }

    pub fn warning_if(self, is_warning: bool) -> Self {
        Self { is_warning, ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", sentence(&self.message))?;
        match (&self.launch, self.times) {
            (None, 1) => {}
            (None, times) => write!(f, " It happened {times} times.")?,
            (Some(launch), 1) => write!(f, " It reached {launch}.")?,
            (Some(launch), times) => write!(f, " It happened {times} times, first at {launch}.")?,
        }
        write!(f, " Fix: {}.", self.fix)
    }
}

/// In the order in which they were first seen.
#[derive(Default)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn add(&mut self, new: Problem) {
        let is_alike = |it: &&mut Problem| {
            (it.kind, it.is_warning, it.deviation) == (new.kind, new.is_warning, new.deviation)
        };
        let mut alike: Vec<_> = self.0.iter_mut().filter(is_alike).collect();
        let has_room = alike.len() < MOST_OF_A_KIND;
        match alike.iter_mut().find(|it| it.message == new.message) {
            Some(known) => known.times += new.times,
            None if has_room => self.0.push(new),
            None => {}
        }
    }
}

impl Extend<Problem> for Problems {
    fn extend<T: IntoIterator<Item = Problem>>(&mut self, problems: T) {
        problems.into_iter().for_each(|problem| self.add(problem));
    }
}
