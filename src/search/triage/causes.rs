//! The causes that a run has found or was given, and which of them a failure belongs to.

use super::{
    cause::Cause,
    evidence::{Traced, trace},
    known::{KnownCause, Recurs, covers},
    misread::misread_alike,
};
use crate::{
    case::Case,
    device::{
        child::Stop,
        isolated::Isolated,
        judge::{Finding, Kind},
    },
};

#[derive(Default)]
pub struct Causes(Vec<Cause>);

/// Where a minimized finding went.
pub enum Placed {
    Known(usize),
    New(usize),
}

/// Whether the `second` minimized finding is a form of the `first`, judged without running either.
fn is_plainly_a_form(first: &Cause, second: &Cause) -> bool {
    let (own, theirs) = (&first.known, &second.known);
    if own.recurs == Recurs::Never || theirs.recurs == Recurs::Never {
        return own.signature == theirs.signature;
    }
    if own.signature == theirs.signature {
        return own.settings == theirs.settings && !first.differs_from(second);
    }
    // One sampler error shows in many kinds of case. Only a simpler case says that it reaches further,
    // and one with the same features may differ in a size, which takes a run to tell.
    own.acts_as.is_some()
        && own.acts_as == theirs.acts_as
        && !theirs.features.is_subset(own.features)
        && !own.has_its_features(&second.file.case)
        && (theirs.only_references || !own.only_references)
}

/// Which of the causes a minimized finding is a form of.
fn form_of(device: &mut Isolated, causes: &[&Cause], found: &Cause) -> Option<usize> {
    let plain = causes.iter().position(|it| is_plainly_a_form(it, found));
    if plain.is_some() || found.known.recurs == Recurs::Never {
        return plain;
    }
    // A device that may not be used any more leaves only the plain cases to go by.
    match trace(device, causes, &found.file.case, &found.finding) {
        Ok(Traced::To(place)) => Some(place),
        Ok(Traced::Unexplained(_)) | Err(_) => None,
    }
}

/// Of two forms of one bug, the lower gets the file: one that breaks the documents, then the simpler.
fn rank(cause: &Cause) -> (bool, usize) {
    (
        cause.finding.kind == Kind::Inexact,
        cause.known.features.count(),
    )
}

impl Causes {
    pub fn all(&self) -> &[Cause] {
        &self.0
    }

    pub fn accept(&mut self, index: usize) {
        self.0[index].accepted = true;
    }

    /// Adds a saved finding that passes the run.
    pub fn add_accepted(&mut self, cause: Cause) {
        self.0.push(Cause {
            accepted: true,
            ..cause
        });
    }

    /// Those that no simpler one has replaced, with their places.
    pub fn standing(&self) -> impl Iterator<Item = (usize, &Cause)> {
        let all = self.0.iter().enumerate();
        all.filter(|(_, cause)| cause.merged_into.is_none())
    }

    /// The cause that has a file, for one that may have been merged into it.
    pub fn root(&self, mut index: usize) -> usize {
        while let Some(next) = self.0[index].merged_into {
            index = next;
        }
        index
    }

    /// Every form of every cause, under the signature of the form that has the file.
    pub fn known(&self) -> Vec<KnownCause> {
        let named = |(index, form): (usize, &Cause)| {
            let mut known = form.known.clone();
            known
                .signature
                .clone_from(&self.0[self.root(index)].known.signature);
            known
        };
        self.0.iter().enumerate().map(named).collect()
    }

    /// Whether a failure has all that known causes need, which is no evidence that it is theirs.
    pub fn may_explain(&self, case: &Case, finding: &Finding) -> bool {
        let known: Vec<_> = self.0.iter().map(|cause| &cause.known).collect();
        covers(&known, case, finding)
    }

    /// The cause that a failure is counted for. Without one, it is to be minimized.
    pub fn sort(
        &mut self,
        device: &mut Isolated,
        case: &Case,
        finding: &Finding,
    ) -> Result<Traced, Stop> {
        let causes: Vec<_> = self.0.iter().collect();
        Ok(match trace(device, &causes, case, finding)? {
            Traced::To(found) => {
                self.0[found].known.take_in_fault(case);
                Traced::To(self.root(found))
            }
            unexplained => unexplained,
        })
    }

    /// A cause that misreads the sampler as a new finding does. If the two have the same features, they
    /// were told apart by a size or a position, and stay apart.
    fn sibling_of(&self, device: &mut Isolated, new: &Cause) -> Option<usize> {
        let is_sibling = |old: &Cause| {
            old.known.features != new.known.features && misread_alike(device, old, new) == Ok(true)
        };
        self.0.iter().position(is_sibling).map(|it| self.root(it))
    }

    /// Files what the failure of `original` was minimized to. `is_taken` says whether the signature of
    /// a cause stands for another one outside this run.
    pub fn place(
        &mut self,
        device: &mut Isolated,
        original: &Case,
        mut new: Cause,
        is_taken: impl Fn(&Cause) -> bool,
    ) -> Placed {
        let causes: Vec<_> = self.0.iter().collect();
        if let Some(found) = form_of(device, &causes, &new) {
            let known = &mut self.0[found].known;
            known.learn_from(original, &new.known);
            known.take_in_fault(&new.file.case);
            return Placed::Known(self.root(found));
        }
        // A device that stops here leaves the finding without needs, and stops the run next.
        let is_confirmed =
            new.facts().confirmed && new.measure_needs(device, &self.known()).is_ok();
        let sibling = self.sibling_of(device, &new).filter(|_| is_confirmed);
        if let Some(index) =
            sibling.filter(|&it| self.0[it].accepted || rank(&self.0[it]) <= rank(&new))
        {
            // It stays as a form of that cause, so that failures like it need no minimizing.
            (new.merged_into, new.accepted) = (Some(index), self.0[index].accepted);
            self.0.push(new);
            return Placed::Known(index);
        }
        let (replaced, others): (Vec<_>, Vec<_>) = self.standing().partition(|&(index, old)| {
            let is_a_form =
                |device| sibling == Some(index) || form_of(device, &[&new], old).is_some();
            is_confirmed && !old.accepted && is_a_form(&mut *device)
        });
        let namesake = |cause: &Cause| {
            let mut others = others.iter();
            let found = others.find(|(_, old)| old.known.signature == cause.known.signature);
            found.map(|&(index, _)| index)
        };
        new.set_apart(|cause| namesake(cause).is_some() || is_taken(cause));
        if let Some(index) = namesake(&new) {
            return Placed::Known(index);
        }
        let (index, replaced) = (self.0.len(), Vec::from_iter(replaced.iter().map(|it| it.0)));
        for old in replaced {
            self.0[old].merged_into = Some(index);
        }
        self.0.push(new);
        Placed::New(index)
    }
}
