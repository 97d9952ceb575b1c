//! The causes that a run has found or was given, and which of them a failure belongs to.

use super::{
    evidence::explains,
    known::{KnownCause, Recurs},
};
use crate::{
    case::{Case, CaseFile, Features, FindingFacts, Named, features},
    device::{
        child::Stop,
        cuda::code,
        isolated::Isolated,
        judge::{Finding, Oracle},
    },
    model::Profile,
};

/// After this many failures that looked new and were minimized to one cause, only a sample is.
const MOST_IN_VAIN: u64 = 16;
/// From this failure of a cause on, each power of two is minimized whatever the evidence.
const FIRST_SPOT_CHECK: u64 = 8;

/// A finding, with what the run has learned of it since.
pub struct Cause {
    pub file: CaseFile,
    pub known: KnownCause,
    /// Whether it passes the run. No failure joins such a cause without evidence.
    pub accepted: bool,
    /// A simpler cause, found later, that this one is a form of.
    pub merged_into: Option<usize>,
    pub finding: Finding,
    explained: u64,
    doubted: u64,
    in_vain: u64,
}

impl Cause {
    pub fn new(file: CaseFile, finding: Finding, faults: bool) -> Self {
        let facts = file.finding.clone().unwrap_or_default();
        Self {
            known: KnownCause::new(&file.case, &facts, &finding, faults),
            file,
            finding,
            accepted: false,
            merged_into: None,
            explained: 0,
            doubted: 0,
            in_vain: 0,
        }
    }

    /// From a saved finding. Gives nothing unless its recording shows a failure.
    pub fn of_file(file: CaseFile) -> Option<Self> {
        let (observed, facts) = (file.observed.as_ref()?, file.finding.as_ref());
        let judge = |profile| {
            let oracle = Oracle::for_recording(profile, &observed.environment);
            let verdict = oracle.judge(&file.case, &observed.observation).verdict;
            verdict.finding().cloned()
        };
        let finding = judge(None).or_else(|| judge(Profile::from_name(&facts?.profile)))?;
        let faults = finding.failure.as_ref().is_some_and(code::faults_device);
        Some(Self::new(file, finding, faults))
    }

    pub fn facts(&self) -> FindingFacts {
        self.file.finding.clone().unwrap_or_default()
    }

    /// Whether another minimized finding is a form of this one.
    fn covers(&self, device: &mut Isolated, other: &Self) -> bool {
        let (own, theirs) = (&self.known, &other.known);
        let is_twin = own.signature == theirs.signature
            && (own.acts_as, &own.settings) == (theirs.acts_as, &theirs.settings);
        let is_lost = |it: &KnownCause| it.recurs == Recurs::Never;
        if is_lost(own) || is_lost(theirs) {
            return own.signature == theirs.signature;
        }
        // An error shows in many places. Only a simpler case says that it reaches further.
        if own.acts_as.is_some() && own.acts_as == theirs.acts_as {
            let is_simpler =
                own.features != theirs.features && theirs.features.is_subset(own.features);
            return !is_simpler && (theirs.only_references || !own.only_references);
        }
        let is_shown = |device| {
            let found = explains(device, &[own], &other.file.case, &other.finding);
            // A device that may not be used any more leaves only the name to go by.
            found.map_or(own.signature == theirs.signature, |it| it.is_some())
        };
        is_twin || (own.is_within(theirs) && is_shown(device))
    }
}

#[derive(Default)]
pub struct Causes(Vec<Cause>);

/// Where a minimized finding went.
pub enum Placed {
    Known(usize),
    New(usize),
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

    pub fn known(&self) -> Vec<KnownCause> {
        self.standing().map(|(_, it)| it.known.clone()).collect()
    }

    /// The first cause with a failure's symptom and ingredients, which is no evidence.
    pub fn resembling(&self, case: &Case, finding: &Finding) -> Option<usize> {
        let features = features::of(case);
        let resembles = |(_, it): &(_, &Cause)| it.known.resembles(case, features, finding);
        self.standing().find(resembles).map(|(index, _)| index)
    }

    /// The cause that a failure is counted for. Without one, it is to be minimized.
    pub fn sort(
        &mut self,
        device: &mut Isolated,
        case: &Case,
        finding: &Finding,
    ) -> Result<Option<usize>, Stop> {
        let (places, known): (Vec<_>, Vec<_>) = self
            .standing()
            .map(|(index, it)| (index, &it.known))
            .unzip();
        if let Some(found) = explains(device, &known, case, finding)? {
            let cause = &mut self.0[places[found]];
            cause.explained += 1;
            let is_by_removal = cause.known.acts_as.is_none() && finding.deviation.is_none();
            let is_due = cause.explained >= FIRST_SPOT_CHECK && cause.explained.is_power_of_two();
            let is_checked = is_due && is_by_removal && !cause.known.faults;
            return Ok(
                (!is_checked || cause.known.recurs != Recurs::Always).then_some(places[found])
            );
        }
        // Otherwise a frequent cause that the evidence often misses would take all the time.
        Ok(self.resembling(case, finding).filter(|&index| {
            let cause = &mut self.0[index];
            cause.doubted += 1;
            let is_sampled = cause.doubted.is_multiple_of(cause.in_vain);
            !cause.accepted && cause.in_vain > MOST_IN_VAIN && !is_sampled
        }))
    }

    /// Files what the failure of `original` was minimized to. `is_taken` says whether the name in
    /// some facts stands for another cause outside this run.
    pub fn place(
        &mut self,
        device: &mut Isolated,
        original: &Case,
        mut new: Cause,
        is_taken: impl Fn(&FindingFacts) -> bool,
    ) -> Placed {
        let covering = self.standing().find(|(_, it)| it.covers(device, &new));
        if let Some(index) = covering.map(|(index, _)| index) {
            let (cause, features) = (&mut self.0[index], features::of(original));
            cause.in_vain += 1;
            // What minimizing brought in, such as a simpler format, is no ingredient.
            let had = |&it: &usize| features.may_shrink_to(Features::from_iter([it]));
            cause.known.structure = cause.known.structure.indices().filter(had).collect();
            cause.known.settings.retain(|it| it.applies_to(original));
            return Placed::Known(index);
        }
        // Two causes that strike one fetch can hold each other in the minimized case.
        let within = self
            .standing()
            .filter(|(_, it)| it.known.is_within(&new.known));
        let (places, parts): (Vec<_>, Vec<_>) =
            within.map(|(index, it)| (index, &it.known)).unzip();
        if parts.len() > 1
            && let Ok(Some(found)) = explains(device, &parts, &new.file.case, &new.finding)
        {
            return Placed::Known(places[found]);
        }
        let is_confirmed = new.facts().confirmed;
        let (replaced, others): (Vec<_>, Vec<_>) = self
            .standing()
            .partition(|(_, old)| is_confirmed && !old.accepted && new.covers(device, old));
        let namesake = |facts: &FindingFacts| {
            let found = others
                .iter()
                .find(|(_, old)| old.known.signature == facts.signature);
            found.map(|&(index, _)| index)
        };
        let facts = new.file.finding.get_or_insert_default();
        if namesake(facts).is_some() || is_taken(facts) {
            let settings = new.known.settings.iter().map(|it| it.name());
            facts.set_apart(&settings.collect::<String>());
            new.known.signature.clone_from(&facts.signature);
        }
        if let Some(index) = namesake(facts) {
            return Placed::Known(index);
        }
        let (index, replaced) = (self.0.len(), Vec::from_iter(replaced.iter().map(|it| it.0)));
        replaced
            .into_iter()
            .for_each(|old| self.0[old].merged_into = Some(index));
        self.0.push(new);
        Placed::New(index)
    }
}
