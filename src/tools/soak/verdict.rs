//! What a soak comes to, and the case that it leaves.

use super::supervised::SoakRun;
use crate::{
    case::{CaseFile, Failure, FindingFacts, Observed},
    device::{driver::code, judge::Kind},
    search::{store, triage::signature},
    status::Status,
};
use indicatif::HumanCount;
use std::{
    io,
    path::{Path, PathBuf},
};

pub struct Verdict {
    pub status: Status,
    pub kind: Option<String>,
    pub summary: String,
    file: Option<CaseFile>,
}

impl SoakRun {
    pub fn verdict(&self) -> Verdict {
        let (totals, file) = (&self.totals, self.case_file());
        let finding = |kind: Kind| (Status::Finding, Some(kind.to_string()));
        let (status, mut kind) = match &totals.failure {
            _ if totals.errors > 0 => finding(Kind::Unstable),
            Some(Failure::Crash { .. }) => finding(Kind::Crash),
            Some(Failure::Hang { .. }) => finding(Kind::Hang),
            // A neighbour can use up the watchdog's time, and a soak repeats no hang.
            Some(Failure::Error {
                code: code::LAUNCH_TIMEOUT,
                ..
            }) => (Status::CouldNotCheck, None),
            Some(failure) if !code::could_not_check(failure) => finding(Kind::Error),
            None if totals.multiprocessors_reached() > 0 => (Status::Clean, None),
            _ => (Status::CouldNotCheck, None),
        };
        if let Some(facts) = file.as_ref().and_then(|file| file.finding.as_ref()) {
            kind = Some(facts.kind.clone());
        }
        let kept = HumanCount(totals.kept_errors.len() as u64);
        let summary = match (totals.errors, &totals.failure) {
            (0, Some(failure)) => code::describe_failure(failure),
            (0, None) if status == Status::Clean => "no wrong fetch".into(),
            (0, None) => "it ended before it had checked every kind of fetch".into(),
            (1, _) => format!("1 wrong fetch, {kept} kept"),
            (errors, _) => format!("{} wrong fetches, {kept} kept", HumanCount(errors)),
        };
        Verdict {
            status,
            kind,
            summary,
            file,
        }
    }

    /// The case that replays the errors, with the verdict that its recording gets.
    fn case_file(&self) -> Option<CaseFile> {
        let (case, observation) = self.totals.replay()?;
        let verdict = self.oracle.judge(&case, &observation).verdict;
        let facts = verdict.finding().map(|finding| FindingFacts {
            signature: format!("{}+soak", signature(&case, finding)),
            kind: finding.kind.to_string(),
            summary: finding.summary.clone(),
            profile: self.oracle.profile.to_string(),
            texfuzz: env!("CARGO_PKG_VERSION").into(),
            ..FindingFacts::default()
        });
        Some(CaseFile {
            reported: None,
            export: None,
            case,
            observed: Some(Observed {
                environment: self.info.environment.clone(),
                observation,
            }),
            finding: facts,
        })
    }
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self.status {
            Status::Clean => "pass",
            Status::CouldNotCheck => "unsupported",
            Status::Finding => "finding",
        }
    }

    /// Gives the copy that is certainly this run's: an earlier soak may hold the signature's name.
    pub fn save(&self, out: &Path) -> io::Result<Option<PathBuf>> {
        let Some(file) = &self.file else {
            return Ok(None);
        };
        let original = store::save_original(out, file)?;
        let path = store::save_finding(out, file)?;
        let is_ours = CaseFile::read(&path).is_ok_and(|there| there == *file);
        Ok(Some(if is_ours { path } else { original }))
    }
}
