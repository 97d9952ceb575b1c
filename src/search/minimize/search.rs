//! The best case so far, and the ways to search for a smaller list or number.

use crate::case::{Case, Limits, Misuse};
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

const MOST_TRIALS: usize = 4000;
/// A list is not cut into more pieces than this, since each piece is a trial.
const MOST_PIECES: usize = 32;

/// What the predicate found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    /// The case fails in the same way.
    Fails,
    Passes,
    /// Try nothing more, and return the best case so far.
    Stop,
}

pub struct Search<'a> {
    pub best: Case,
    still_fails: &'a mut dyn FnMut(&Case) -> Trial,
    /// The rule that the first case breaks, which candidates may then break too.
    broken_rule: Option<String>,
    tried: HashSet<u64>,
    improvements: usize,
    stopped: bool,
}

/// Whether a case is well formed and breaks no rule but `broken_rule`.
pub fn is_allowed(case: &Case, broken_rule: Option<&str>) -> bool {
    let excused = |misuse: Misuse| Some(misuse.rule.as_str()) == broken_rule;
    case.validate().is_ok() && case.misuse(&Limits::DOCUMENTED).is_none_or(excused)
}

fn hash(case: &Case) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(case)
}

impl<'a> Search<'a> {
    pub fn new(case: Case, still_fails: &'a mut dyn FnMut(&Case) -> Trial) -> Self {
        Self {
            broken_rule: case.misuse(&Limits::DOCUMENTED).map(|misuse| misuse.rule),
            tried: HashSet::from([hash(&case)]),
            best: case,
            still_fails,
            improvements: 0,
            stopped: false,
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped || self.tried.len() > MOST_TRIALS
    }

    pub fn allows(&self, case: &Case) -> bool {
        is_allowed(case, self.broken_rule.as_deref())
    }

    /// Runs a candidate, and keeps it if it fails. One that was tried before is turned down
    /// whatever it did then, so that passes cannot go round in circles.
    pub fn attempt(&mut self, candidate: Case) -> bool {
        if self.is_stopped() || !self.allows(&candidate) || !self.tried.insert(hash(&candidate)) {
            return false;
        }
        let trial = (self.still_fails)(&candidate);
        self.stopped = trial == Trial::Stop;
        if trial == Trial::Fails {
            self.best = candidate;
            self.improvements += 1;
        }
        trial == Trial::Fails
    }

    /// Attempts a change to the best case.
    pub fn change(&mut self, change: impl FnOnce(&mut Case)) -> bool {
        if self.is_stopped() {
            return false;
        }
        let mut candidate = self.best.clone();
        change(&mut candidate);
        self.attempt(candidate)
    }

    pub fn until_settled(&mut self, mut pass: impl FnMut(&mut Self)) {
        loop {
            let before = self.improvements;
            pass(self);
            if self.improvements == before {
                return;
            }
        }
    }
}

/// Finds a low number from 1 up that `accepts`, given that `number` is one. It climbs from below,
/// where most tries are turned down, and then narrows the gap to a sixteenth.
pub fn lower(number: u32, mut accepts: impl FnMut(u32) -> bool) {
    let (mut low, mut high) = (0, number);
    while let Some(next) = Some(low + low.max(1)).filter(|&next| next < high) {
        if accepts(next) {
            high = next
        } else {
            low = next
        }
    }
    while high - low > (high / 16).max(1) {
        let middle = low.midpoint(high);
        if accepts(middle) {
            high = middle
        } else {
            low = middle
        }
    }
}

/// Finds a short sublist that `accepts`, by delta debugging: first one piece alone, then all but
/// one piece.
pub fn thin_out<T: Clone>(mut items: Vec<T>, mut accepts: impl FnMut(&[T]) -> bool) {
    'restart: while items.len() > 1 {
        if accepts(&items[..1]) {
            return;
        }
        for pieces in [MOST_PIECES, 4] {
            let mut pieces = items.chunks(items.len().div_ceil(pieces));
            if let Some(piece) = pieces.find(|piece| accepts(piece)) {
                items = piece.to_vec();
                continue 'restart;
            }
        }
        break;
    }
    let mut length = items.len().div_ceil(2);
    while items.len() > 1 && items.len() <= length * MOST_PIECES {
        // From the end, so that what stays keeps its position for as long as it can.
        for start in (0..items.len()).step_by(length).rev() {
            let end = items.len().min(start + length);
            let rest = [&items[..start], &items[end..]].concat();
            if !rest.is_empty() && accepts(&rest) {
                items = rest;
            }
        }
        if length == 1 {
            return;
        }
        length = length.div_ceil(2);
    }
}
