//! The whole way from a suspect to a cause.

use super::{
    cause::Cause,
    known::{KnownCause, Symptom},
    reproduce::{History, Retester, Suspect, file_of, sequence},
    shrink::{Triaged, shrink},
};
use crate::{
    case::{Case, MAX_FILE_BYTES},
    device::{
        isolated::{Isolated, Outcome},
        judge::Kind,
    },
};

/// How many cases a failure that did not recur keeps from before it.
const KEPT_HISTORY: usize = 512;

pub enum Investigated {
    /// With the case that brings it on, before minimizing, if that is known.
    Found(Box<Triaged>, Option<Case>),
    /// A misuse brings it on, so the driver owes it nothing.
    Misuse(Case),
    /// A hang or a leak that did not recur, which a neighbour can cause.
    Nothing,
}

/// `lead` is a case that failed alike while the known causes were ruled out, and is tried first.
/// `original` is what to save if the device may not be used any more.
pub fn investigate(
    device: &mut Isolated,
    suspect: &Suspect,
    lead: Option<Case>,
    original: &Case,
    history: impl History,
    known: &[KnownCause],
) -> Investigated {
    let Some(finding) = suspect.outcome.finding() else {
        return Investigated::Nothing;
    };
    let symptom = Symptom::from(finding);
    let mut retester = Retester { device, symptom };
    let mut reproduced = retester.fails(lead, 1);
    let follows_lead = matches!(reproduced, Ok(Some(_)));
    if matches!(reproduced, Ok(None)) {
        reproduced = retester.reproduce(suspect, history);
    }
    if matches!(reproduced, Ok(None)) && !suspect.certain && finding.kind != Kind::Hang {
        match retester.misuse_behind(suspect, history) {
            Ok(Some(misuse)) => return Investigated::Misuse(misuse),
            Ok(None) => {}
            Err(stop) => reproduced = Err(stop),
        }
    }
    if matches!(reproduced, Ok(None)) {
        reproduced = retester.persist(&suspect.case);
    }
    let culprit = match &reproduced {
        Ok(Some((case, _))) if !follows_lead => Some(case.alone()),
        _ => suspect.certain.then(|| suspect.case.clone()),
    };
    let triaged = match reproduced {
        Ok(failing) => failing.and_then(|(case, outcome)| shrink(device, case, outcome, known)),
        Err(stop) => {
            let mut file = file_of(device, original, &suspect.outcome);
            if let Some(facts) = &mut file.finding {
                facts.signature = format!("{}+unconfirmed", facts.kind);
            }
            let (cause, stop) = (Cause::new(file, finding.clone(), false), Some(stop));
            Some(Triaged { cause, stop })
        }
    };
    let triaged = triaged.or_else(|| {
        if matches!(finding.kind, Kind::Hang | Kind::Leak) {
            return None;
        }
        let cases = suspect.among(history(KEPT_HISTORY)).up_to_judged();
        let cause = unreproduced(device, &cases, &suspect.outcome)?;
        Some(Triaged { cause, stop: None })
    });
    triaged.map_or(Investigated::Nothing, |it| {
        Investigated::Found(it.into(), culprit)
    })
}

/// A failure that did not recur, as a cause that says so. `history` ends with its case.
fn unreproduced(device: &Isolated, mut history: &[Case], outcome: &Outcome) -> Option<Cause> {
    let mut file = file_of(device, &sequence(history, false)?, outcome);
    while history.len() > 1 && file.to_toml().len() > MAX_FILE_BYTES / 2 {
        history = &history[history.len() / 2..];
        file.case = sequence(history, false)?;
    }
    let facts = file.finding.as_mut()?;
    (facts.signature, facts.unreproduced) = (format!("{}+unconfirmed", facts.kind), true);
    Some(Cause::new(file, outcome.finding()?.clone(), false))
}
