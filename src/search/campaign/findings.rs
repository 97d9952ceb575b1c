//! What a campaign does with a failure: it counts it for a known cause, or saves a new finding.

use super::{
    health::Health,
    options::Workload,
    stats::Stats,
    supervisor::{Campaign, Event, batches_in},
};
use crate::{
    case::{Case, CaseFile, FindingFacts},
    device::{
        child::{Stop, journal::Pages},
        cuda::code,
        isolated::{Outcome, Trials},
        judge::Kind,
    },
    search::{
        store::{self, Found},
        triage::{
            Cause, Investigated, Placed, Suspect, Traced, Triaged, file_of, investigate, sequence,
        },
    },
};
use std::{
    io,
    path::{Path, PathBuf},
};

impl Campaign<'_> {
    pub(super) fn examine(
        &mut self,
        suspect: &Suspect,
        journal: &Pages,
        workload: &Workload,
    ) -> Result<(), Stop> {
        let end = suspect.batch.end;
        let history =
            |length| batches_in(journal, end.saturating_sub(length as u64)..end, workload);
        if suspect.outcome.faulted {
            self.device.count_fault();
        }
        let Some(finding) = suspect.outcome.finding() else {
            return self.excuse(&suspect.case, &suspect.outcome);
        };
        let (mut original, mut lead) = (suspect.case.clone(), None);
        // A worker only suspects a leak. The test that every command uses decides.
        if finding.kind == Kind::Leak && self.device.repeat(&original, Trials::ONE)?.failures == 0 {
            let stats = Stats {
                unchecked_leaks: 1,
                ..Stats::default()
            };
            return self.add(stats, &Health::default());
        }
        if suspect.certain {
            match self.causes.sort(&mut self.device, &suspect.case, finding)? {
                Traced::To(index) => return self.count_for(index),
                Traced::Unexplained(found) => lead = found,
            }
        } else {
            let mut batch = history(suspect.batch.clone().count()).concat();
            let is_misuse = |case: &Case| case.misuse(&self.device.oracle.limits).is_some();
            // A misuse at the end would hide the failure behind its own verdict.
            if batch.last().is_some_and(is_misuse) {
                batch.push(suspect.case.clone());
            }
            original = sequence(&batch, true).unwrap_or(original);
            original.title = Some(format!(
                "A batch whose failure was noticed at its case {}, counted from 0",
                suspect.position
            ));
        }
        let saved = self.save(
            &file_of(&self.device, &original, &suspect.outcome),
            store::save_original,
        );
        let known = self.causes.known();
        let investigated = investigate(&mut self.device, suspect, lead, &original, history, &known);
        self.device.close();
        match investigated {
            Investigated::Found(mut triaged, culprit) => {
                if let Some((facts, path)) = triaged.cause.file.finding.as_mut().zip(saved) {
                    facts.original = store::name_from(&self.out, &path);
                }
                self.culprit = culprit;
                self.keep(*triaged, &suspect.case)
            }
            Investigated::Misuse(misuse) => self.excuse(&misuse, &suspect.outcome),
            Investigated::Nothing => {
                let reason = format!("{}, but not steadily in a fresh process", finding.summary);
                self.tell(Event::Note(format!("{reason}: no finding")));
                Ok(())
            }
        }
    }

    /// Keeps and names a misuse that failed as in `outcome`. The driver owes it nothing. Any other
    /// failure that is no finding has cost its batch.
    fn excuse(&mut self, case: &Case, outcome: &Outcome) -> Result<(), Stop> {
        self.device.close();
        let misuse = case.misuse(&self.device.oracle.limits);
        match (misuse, &outcome.observation.failure) {
            (Some(misuse), Some(failure)) => {
                let seen = Outcome::new(&self.device.oracle, case, failure.clone().into(), true);
                let saved = self.save(&file_of(&self.device, case, &seen), store::save_original);
                let saved = saved.map(|path| format!("; saved as {}", path.display()));
                self.tell(Event::Note(format!(
                    "{}, but on a misuse: no finding{}\n  {misuse}",
                    code::describe_failure(failure),
                    saved.unwrap_or_default()
                )));
            }
            (None, Some(failure)) => self.lose_batch(&code::describe_failure(failure))?,
            (_, None) => {}
        }
        self.device.check()
    }

    /// Saves a finding, unless this run already has its cause.
    fn keep(&mut self, Triaged { cause, stop }: Triaged, original: &Case) -> Result<(), Stop> {
        let is_taken = |cause: &Cause| {
            self.changed.contains(&cause.known.signature) || cause.is_named_as_another_in(&self.out)
        };
        let index = match self
            .causes
            .place(&mut self.device, original, cause, is_taken)
        {
            Placed::Known(index) => index,
            Placed::New(index) => {
                self.save_cause(index);
                index
            }
        };
        if let Some(other) = self.device.other_fault.take()
            && let Some(path) = self.save(&other, store::save_original)
        {
            self.tell(Event::Note(format!(
                "a trial faulted the device in another way; saved as {}",
                path.display()
            )));
        }
        self.count_for(index)?;
        stop.map_or(Ok(()), Err)
    }

    fn save_cause(&mut self, index: usize) {
        let cause = &self.causes.all()[index];
        let (file, facts) = (cause.file.clone(), cause.facts());
        // A file that an earlier run left stays where it is.
        let replaced = self.made.iter().map(|&old| &self.causes.all()[old]);
        let replaced = replaced
            .filter(|old| old.merged_into == Some(index))
            .map(Cause::facts);
        let (namesakes, others): (Vec<_>, Vec<_>) =
            replaced.partition(|old| old.signature == facts.signature);
        self.retire(&namesakes);
        if !store::path_of(&self.out, &facts).exists() {
            self.made.push(index);
        }
        let path = self.save(&file, store::save_finding);
        if path.is_some() {
            self.retire(&others);
        }
        self.tell(Event::Found(Found { file: path, facts }.into()));
    }

    fn retire(&mut self, findings: &[FindingFacts]) {
        for facts in findings {
            if store::retire(&self.out, facts).is_ok() {
                self.tell(Event::Retired(facts.signature.clone()));
            }
        }
    }

    /// If the folder fails, as on a full disk, tries the temporary folder and then the terminal.
    fn save(
        &mut self,
        file: &CaseFile,
        save: fn(&Path, &CaseFile) -> io::Result<PathBuf>,
    ) -> Option<PathBuf> {
        let error = match save(&self.out, file) {
            Ok(path) => return Some(path),
            Err(error) => format!("cannot save to {}: {error}", self.out.display()),
        };
        let rescue = std::env::temp_dir().join(format!("texfuzz-{}", std::process::id()));
        let rescued = save(&rescue, file).ok();
        self.tell(Event::Note(match &rescued {
            Some(path) => format!("{error}; saved as {} instead", path.display()),
            None => format!("{error}; the case follows\n{}", file.to_toml()),
        }));
        rescued
    }
}
