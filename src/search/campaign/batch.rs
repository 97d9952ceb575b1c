//! The cases that a worker runs together: new ones, or ones whose results must be seen to hold still.

use super::{precompile::Expected, steering::Lesson};
use crate::{
    case::{Case, Observation},
    device::{
        child::journal::JournalEntry,
        lower::Target,
        run::{Staging, again},
    },
};

#[derive(Default)]
pub struct Batch {
    pub entries: Vec<JournalEntry>,
    pub cases: Vec<Case>,
    pub lesson: Box<Lesson>,
    pub kernels: Expected,
    pub is_past_the_end: bool,
    /// Where the cases run again: each as it was generated, and what it showed then.
    pub first: Vec<(Case, Observation)>,
}

impl Batch {
    pub fn push_again(&mut self, entry: JournalEntry, case: Case, first: Observation) {
        self.entries.push(entry);
        self.cases.push(again::repeated(&case));
        self.first.push((case, first));
    }

    /// For cases that run again, if there are any. The pinned buffers are left to new cases.
    pub fn staged_again(self, target: &Target) -> Option<(Self, Staging)> {
        (!self.cases.is_empty()).then(|| {
            let mut staging = Staging::default();
            staging.load(&self.cases, &again::spreading(target, &self.cases));
            (self, staging)
        })
    }

    /// Each case with all that it has shown, given what the batch showed.
    pub fn with(
        self,
        seen: Vec<Observation>,
    ) -> impl Iterator<Item = (JournalEntry, Case, Observation)> {
        let mut first = self.first.into_iter();
        let each = self.entries.into_iter().zip(self.cases).zip(seen);
        each.map(move |((entry, case), seen)| match first.next() {
            Some((case, mut all)) => {
                again::join(&mut all, seen);
                (entry, case, all)
            }
            None => (entry, case, seen),
        })
    }
}
