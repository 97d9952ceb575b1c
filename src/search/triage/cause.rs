//! A minimized finding as the cause of other failures: its file, and what is known of its reach.

use super::{
    known::{KnownCause, covers, first_outside},
    predict::learn,
    survey::survey,
};
use crate::{
    case::{CaseFile, FindingFacts, Named},
    device::{
        child::Stop,
        cuda::code,
        isolated::Isolated,
        judge::{Finding, Oracle},
    },
    model::Profile,
    random,
    search::store,
};
use std::path::Path;

pub struct Cause {
    pub file: CaseFile,
    pub known: KnownCause,
    /// Whether it passes the run.
    pub accepted: bool,
    /// Another form of the same bug, which has the file in its place.
    pub merged_into: Option<usize>,
    pub finding: Finding,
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

    /// Makes a saved finding that still fails ready to accept failures.
    ///
    /// Needs that its file lists were measured on the driver that was accepted, so they vouch for every
    /// shape and resource that failed then. The file of an earlier release lists none. They are measured
    /// now, on a driver that may have new bugs, and so can only narrow what it accepts.
    pub fn prepare_to_accept(
        &mut self,
        device: &mut Isolated,
        known: &[KnownCause],
    ) -> Result<(), Stop> {
        let is_surveyed = self.facts().needs.is_some();
        // The survey of a device fault is cut short, so it may not have tried every shape.
        if is_surveyed && !self.known.faults {
            self.known = self.known.clone().of_any_kind();
        }
        if is_surveyed || !self.known.is_steady() {
            return Ok(());
        }
        if self.known.acts_as.is_none() {
            let errors: Vec<_> = known.iter().filter_map(|cause| cause.acts_as).collect();
            self.known.acts_as = learn(device, &self.file.case, &self.finding, &errors)?;
        }
        self.measure_needs(device, known)
    }

    /// Measures which sizes, positions and kinds of texture it needs, beside the `known` causes.
    pub fn measure_needs(
        &mut self,
        device: &mut Isolated,
        known: &[KnownCause],
    ) -> Result<(), Stop> {
        let (case, facts) = (&self.file.case, self.file.finding.get_or_insert_default());
        let others = known
            .iter()
            .filter(|other| !covers(&[other], case, &self.finding));
        // Another format, shape or resource may fail as well, which only the survey can tell.
        let any_format = self.known.clone().with_needs(Vec::new());
        facts.needs = survey(
            device,
            case,
            &any_format.clone().of_any_kind(),
            others.collect(),
        )?;
        if let Some(needs) = &facts.needs {
            self.known = any_format.with_needs(needs.clone());
        }
        Ok(())
    }

    /// Whether the two are known to be different bugs, even if they have one signature: they act as
    /// different sampler errors, or one fails where the other was seen to pass.
    pub fn differs_from(&self, other: &Self) -> bool {
        let errors = self.known.acts_as.zip(other.known.acts_as);
        let is_outside = |one: &Self, other: &Self| {
            first_outside(&[&other.known], &one.file.case, &one.finding).is_some()
        };
        errors.is_some_and(|(own, theirs)| own != theirs)
            || is_outside(self, other)
            || is_outside(other, self)
    }

    /// Whether a folder has a finding under this one's signature that is known to be another bug.
    pub fn is_named_as_another_in(&self, folder: &Path) -> bool {
        let there = CaseFile::read(&store::path_of(folder, &self.facts())).ok();
        there
            .and_then(Self::of_file)
            .is_some_and(|other| self.differs_from(&other))
    }

    /// Lengthens the signature for as long as another cause has it: by the sampler error that this one
    /// acts as, and then by a digest of what it needs.
    pub fn set_apart(&mut self, is_taken: impl Fn(&Self) -> bool) {
        let settings = self.known.settings.iter().map(|it| it.to_string());
        let needs = self.known.needs().iter().map(|it| it.to_string());
        let digest = random::digest(settings.chain(needs).collect::<String>().as_bytes());
        let error = self.known.acts_as.map(|it| it.to_string());
        for ending in error.into_iter().chain([format!("{:04x}", digest as u16)]) {
            if is_taken(self) {
                self.known.signature += &format!("+{ending}");
                let facts = self.file.finding.get_or_insert_default();
                facts.signature.clone_from(&self.known.signature);
            }
        }
    }
}
