//! A case with its results, from a device, a recording or the model, for `explain` and `export`.

use crate::{
    case::{Case, CaseFile, Environment, Printed, Reported, printable},
    device::{
        isolated::{Isolated, Trials},
        judge::{Oracle, Verdict},
    },
    explain::diagnose::{Bench, Claim, Explanation, Origin, Subject, Trial, spell},
    model::Profile,
    status::Status,
};

pub struct Examined {
    pub file: CaseFile,
    pub subject: Subject,
    /// The file's own failure, if the case has just been run and did not show it.
    pub not_seen: Option<Subject>,
    pub device: Option<Device>,
    /// What a person typed in, which no verdict rests on.
    pub claim: Option<Claim>,
}

/// Takes out of a file what was typed in, and cuts its case down to a reported fetch. `flags` go
/// before the file's `[reported]` table.
pub fn take_claim(file: &mut CaseFile, flags: Reported) -> Result<Option<Claim>, String> {
    let typed = file.observed.take_if(|it| it.environment.device.is_empty());
    let mut reported = flags.or(file.reported.clone().unwrap_or_default());
    if reported == Reported::default() {
        return Ok(typed.map(|it| Claim::typed(&file.case, &it.observation)));
    }
    let focused = reported.focus(&file.case)?;
    if focused != file.case {
        (file.observed, file.finding, file.case) = (None, None, focused);
    } else if let Some(typed) = typed.filter(|_| reported.got.is_empty()) {
        let (runs, width) = (typed.observation.runs, file.case.schedule().width());
        let words = runs.first().and_then(|run| run.words.get(0, width));
        reported.got = words
            .iter()
            .flat_map(|words| &words[..width])
            .copied()
            .map(Printed::of_bits)
            .collect();
    }
    Ok(Some(Claim::reported(&file.case, reported)))
}

impl Examined {
    pub fn new(
        file: CaseFile,
        claim: Option<Claim>,
        device: Option<Isolated>,
        profile: Option<Profile>,
    ) -> Result<Self, String> {
        // A rare failure has proved itself before, and would not recur at once in a fresh process.
        let saved = file.finding.as_ref().filter(|it| it.failures < it.trials);
        let is_rare = saved.is_some_and(|it| it.kind != "hang" && it.kind != "leak");
        let mut device = device.map(|isolated| Device {
            isolated,
            has_failed: is_rare,
        });
        let subject = match &mut device {
            Some(device) => Subject::from_runs(&file, device)?,
            None => Subject::from_file(&file, profile),
        };
        let passed = subject.origin == Origin::Run
            && !matches!(subject.verdict, Verdict::Misuse(_))
            && subject.finding().is_none();
        let recorded =
            (passed && file.observed.is_some()).then(|| Subject::from_file(&file, profile));
        Ok(Self {
            not_seen: recorded.filter(|it| it.finding().is_some()),
            file,
            subject,
            device,
            claim,
        })
    }

    /// Calls `announce` before it runs more cases.
    pub fn explain(self, announce: impl FnOnce()) -> (Subject, Explanation) {
        let mut subject = self.subject;
        if let Some(recorded) = self.not_seen {
            let label = printable(&recorded.label());
            subject.remarks.push(spell::sentence(&format!(
                "the file records a {label} that did not occur here; --recorded explains that"
            )));
        }
        let mut explanation = Explanation::new(&subject);
        if let Some(mut device) = self.device.filter(|_| subject.finding().is_some()) {
            announce();
            explanation.narrow(&subject, &mut device);
            explanation.experiment(&subject, &mut device);
        }
        if let Some(claim) = &self.claim {
            explanation.answer(&subject, claim);
        }
        (subject, explanation)
    }
}

pub struct Device {
    pub isolated: Isolated,
    has_failed: bool,
}

impl Bench for Device {
    fn environment(&self) -> Environment {
        self.isolated.info.environment.clone()
    }

    fn oracle(&self) -> Oracle {
        self.isolated.oracle
    }

    fn run(&mut self, case: &Case) -> Result<Trial, String> {
        // Only the first failure must prove that no neighbour caused it.
        let outcome = if self.has_failed {
            self.isolated.repeat(case, Trials::ONE)
        } else {
            self.isolated.run(case, None)
        };
        let outcome = outcome.map_err(|stop| stop.to_string())?;
        self.has_failed |= outcome.finding().is_some();
        Ok(Trial {
            observation: outcome.observation,
            verdict: outcome.judgement.verdict,
            faulted: outcome.faulted,
        })
    }

    fn refresh(&mut self) {
        self.isolated.refresh();
    }

    fn spend_fault(&mut self) -> bool {
        self.isolated
            .check()
            .map(|()| self.isolated.count_fault())
            .is_ok()
    }
}

pub fn status(subject: &Subject) -> Status {
    match subject.verdict {
        Verdict::Finding(_) if subject.origin != Origin::Model => Status::Finding,
        Verdict::Unsupported(_) => Status::CouldNotCheck,
        _ => Status::Clean,
    }
}
