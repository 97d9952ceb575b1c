//! Runs the suite's cases, and finds the cause of each failure.

use super::{
    baseline::{Baseline, Fingerprint},
    suite::SuiteCase,
};
use crate::{
    case::Case,
    device::{
        child::Stop,
        isolated::{Isolated, Outcome, Trials},
        judge::{Differences, Finding, Verdict},
    },
    search::{
        store,
        triage::{Cause, Causes, Investigated, Placed, Suspect, Traced, file_of, investigate},
    },
};
use std::path::Path;

/// Why a case counts as unsupported although the driver refused nothing.
pub const DID_NOT_RECUR: &str = "a hang did not recur in a fresh process";

/// What became of one case of the suite.
pub enum Checked {
    Pass,
    KnownDeviation(String),
    /// With an index into the causes.
    Finding(usize, Fingerprint),
    Unsupported(String),
    Misuse,
}

pub struct SuiteRun<'a> {
    pub(super) device: &'a mut Isolated,
    pub(super) out: &'a Path,
    pub(super) baseline: &'a Baseline,
    pub(super) causes: Causes,
    pub(super) results: Vec<Checked>,
    pub(super) differences: Differences,
    samples: store::Samples,
    /// Where each failing case goes, if anywhere, and the first error in writing one.
    cases_folder: Option<&'a Path>,
    pub unwritten: Option<String>,
    /// What cut the run short.
    pub(super) stop: Option<Stop>,
    /// The cases that ran since the device last faulted.
    history: Vec<&'a Case>,
}

impl<'a> SuiteRun<'a> {
    /// Runs the cases, and calls `progress` after each.
    pub fn new(
        device: &'a mut Isolated,
        entries: &'a [SuiteCase],
        baseline: &'a Baseline,
        out: &'a Path,
        cases_folder: Option<&'a Path>,
        mut progress: impl FnMut(),
    ) -> Self {
        let mut run = Self {
            samples: store::Samples::new(out, &device.info.environment),
            differences: Differences::default(),
            cases_folder,
            unwritten: None,
            device,
            out,
            baseline,
            causes: Causes::default(),
            results: Vec::new(),
            stop: None,
            history: Vec::new(),
        };
        for entry in entries {
            match run.check(&entry.case) {
                Ok(result) => run.results.push(result),
                Err(stop) => run.stop = Some(stop),
            }
            if run.stop.is_some() {
                break;
            }
            progress();
        }
        run
    }

    fn check(&mut self, case: &'a Case) -> Result<Checked, Stop> {
        let outcome = self.device.repeat(case, Trials::ONE)?;
        self.device.witness(case, &outcome)?;
        self.history.push(case);
        let checked = match &outcome.judgement.verdict {
            Verdict::Pass => Checked::Pass,
            Verdict::KnownDeviation(deviation, _) => Checked::KnownDeviation(deviation.to_string()),
            Verdict::Unsupported(reason) => Checked::Unsupported(reason.clone()),
            Verdict::Misuse(_) => Checked::Misuse,
            Verdict::Finding(finding) => match self.cause_of(case, &outcome, finding)? {
                Some(cause) => Checked::Finding(cause, Fingerprint::of(case, finding)),
                None => Checked::Unsupported(DID_NOT_RECUR.into()),
            },
        };
        if outcome.faulted {
            self.history.clear();
        }
        if let Checked::Finding(..) = checked {
            self.write_case(case, &outcome);
        } else if outcome.judgement.differs() {
            self.differences.count(case);
            // A sample is no finding, so the run goes on without it.
            let _ = self
                .samples
                .offer(case, &outcome.observation, &outcome.judgement);
        }
        Ok(checked)
    }

    /// As it failed, under its number in the run and its own features.
    fn write_case(&mut self, case: &Case, outcome: &Outcome) {
        let Some(folder) = self.cases_folder else {
            return;
        };
        let file = file_of(self.device, case, outcome);
        let signature = file.finding.as_ref().map_or("", |facts| &facts.signature);
        let path = store::path_named(folder, &format!("{:05}+{signature}", self.results.len()));
        if let Err(error) = store::write_case_text(&path, &file.to_toml()) {
            self.unwritten
                .get_or_insert(store::cannot_write(&path)(error));
        }
    }

    fn cause_of(
        &mut self,
        case: &Case,
        outcome: &Outcome,
        finding: &Finding,
    ) -> Result<Option<usize>, Stop> {
        let lead = match self.causes.sort(self.device, case, finding)? {
            Traced::To(index) => return Ok(Some(index)),
            Traced::Unexplained(lead) => lead,
        };
        // The report names any trouble with the folder, when the minimized case meets it too.
        let _ = store::save_original(self.out, &file_of(self.device, case, outcome));
        let suspect = Suspect::alone(case.clone(), outcome.clone());
        let history = |length| {
            let recent = &self.history[self.history.len().saturating_sub(length)..];
            recent.iter().map(|&case| vec![case.clone()]).collect()
        };
        let known = self.causes.known();
        let Investigated::Found(triaged, _) =
            investigate(self.device, &suspect, lead, case, history, &known)
        else {
            return Ok(None);
        };
        self.stop = triaged.stop;
        let is_taken = |cause: &Cause| cause.is_named_as_another_in(self.out);
        let (Placed::Known(index) | Placed::New(index)) =
            self.causes
                .place(self.device, case, triaged.cause, is_taken);
        if self
            .baseline
            .accepts_by_name(&self.causes.all()[index].known.signature)
        {
            self.causes.accept(index);
        }
        Ok(Some(index))
    }
}
