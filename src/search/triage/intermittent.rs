//! The rate of a failure that comes and goes, and a case that shows it in one replay.

use super::{
    known::signature,
    reproduce::{RARE_TRIALS, Retester, file_of},
};
use crate::{
    case::{Case, CaseFile, FindingFacts},
    device::{
        child::Stop,
        isolated::{Frequency, Isolated, Outcome, Trials},
        judge::Kind,
    },
};
use std::time::Duration;

/// Trials that measure the rate of an intermittent failure.
pub const RATE_TRIALS: u32 = 400;
/// The chance that triage accepts of missing an intermittent failure in the runs of one case.
pub const MISS: f64 = 1e-3;
/// With fewer failures than this, the rate is measured for longer. Each fault costs a process.
const LEAST_FAILURES: u32 = 6;
const LEAST_FAULTS: u32 = 3;

/// Runs an intermittent case until its rate is known, however low that is.
pub fn measure(
    retester: &mut Retester,
    case: &Case,
    faults: bool,
    timeout: Duration,
) -> Result<Option<Outcome>, Stop> {
    let first = retester.try_case(case, Trials::all(RATE_TRIALS), timeout)?;
    if retester.symptom.kind == Kind::Hang {
        return Ok(first);
    }
    let (mut failures, mut trials) = first
        .as_ref()
        .map_or((0, RATE_TRIALS), |it| (it.failures, it.trials));
    let mut seen = first;
    let wanted = if faults { LEAST_FAULTS } else { LEAST_FAILURES };
    while failures < wanted {
        let enough_failures = wanted - failures;
        let Some(mut more) = retester.try_case(
            case,
            Trials {
                enough_failures,
                ..RARE_TRIALS
            },
            timeout,
        )?
        else {
            break;
        };
        more.first_failure += trials;
        let (is_last, counted) = (!more.faulted, (more.failures, more.trials));
        (failures, trials) = (failures + counted.0, trials + counted.1);
        seen = seen.or(Some(more));
        if is_last {
            break;
        }
    }
    Ok(seen.map(|seen| {
        // A driver that wears out fails often, but only after many runs.
        let is_late = seen.first_failure > Frequency { failures, trials }.runs_to_see(MISS);
        let (failures, trials) = if is_late {
            (1, seen.first_failure)
        } else {
            (failures, trials)
        };
        Outcome {
            failures,
            trials,
            ..seen
        }
    }))
}

/// Makes an intermittent case repeat its launch until one replay shows results that differ.
pub fn show_instability(device: &mut Isolated, file: &mut CaseFile, rate: &Outcome) {
    let mut repeated = file.case.clone();
    let rarer = rate
        .failures
        .min(rate.trials - rate.failures)
        .max(if rate.varied { rate.failures } else { 0 });
    let rarer = Frequency {
        failures: rarer,
        trials: rate.trials,
    };
    repeated.launch.repeats = rarer.runs_to_see(MISS).clamp(repeated.launch.repeats, 4096);
    while repeated.validate().is_err() && repeated.launch.repeats > 1 {
        repeated.launch.repeats /= 2;
    }
    let Ok(outcome) = device.repeat(&repeated, Trials::until_failure(4)) else {
        return;
    };
    let Some(unstable) = outcome
        .finding()
        .filter(|finding| finding.kind == Kind::Unstable)
    else {
        return;
    };
    let (before, mut shown) = (
        file.finding.take().unwrap_or_default(),
        file_of(device, &repeated, &outcome),
    );
    shown.finding = shown.finding.map(|facts| FindingFacts {
        signature: signature(&file.case, unstable),
        minimized: before.minimized,
        confirmed: before.confirmed,
        failures: rate.failures,
        trials: rate.trials,
        ..facts
    });
    *file = shown;
}
