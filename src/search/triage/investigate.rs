//! The whole way from a suspect to a cause.

use super::{
    causes::Cause,
    known::{KnownCause, Symptom},
    reproduce::{Retester, Suspect, file_of, unreproduced},
    shrink::{Triaged, shrink},
};
use crate::{
    case::Case,
    device::{isolated::Isolated, judge::Kind},
};

/// How many cases a failure that did not recur keeps from before it.
const KEPT_HISTORY: usize = 512;

pub enum Investigated {
    /// With the case that brings it on, before minimizing, if that is known.
    Found(Box<Triaged>, Option<Case>),
    /// A misuse brings it on, so the driver owes it nothing.
    Misuse(Case),
    /// A hang that did not recur or a leak that comes and goes, which a neighbour can cause.
    Nothing,
}

/// `history` gives up to so many cases, ending with the suspect's batch. `original` is what to
/// save if the device may not be used any more.
pub fn investigate(
    device: &mut Isolated,
    suspect: &Suspect,
    original: &Case,
    history: impl Fn(usize) -> Vec<Case> + Copy,
    known: &[KnownCause],
) -> Investigated {
    let Some(finding) = suspect.outcome.finding() else {
        return Investigated::Nothing;
    };
    let symptom = Symptom::from(finding);
    let mut retester = Retester { device, symptom };
    let mut reproduced = retester.reproduce(suspect, history);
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
        Ok(Some((case, _))) => Some(case.alone()),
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
        let cases = suspect.last_of(history(KEPT_HISTORY));
        let cause = unreproduced(device, &cases, &suspect.outcome)?;
        Some(Triaged { cause, stop: None })
    });
    triaged.map_or(Investigated::Nothing, |it| {
        Investigated::Found(it.into(), culprit)
    })
}
