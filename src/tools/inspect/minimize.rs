//! Minimizing a stored case into a file.

use crate::{
    case::{CaseFile, printable},
    device::{
        isolated::{Isolated, Trials},
        judge::Verdict,
    },
    model::Profile,
    search::{
        store::{self, Found, shown},
        triage::shrink,
    },
    status::Status,
};
use std::{error::Error, path::Path};

/// Enough runs to catch an intermittent failure.
const TRIALS: u32 = 200;

pub fn check_output(out: &Path, force: bool) -> Result<(), String> {
    let name = shown(out);
    if out.exists() && !force {
        return Err(format!(
            "{name} exists; give another name, or --force to replace it"
        ));
    }
    store::check_writable(out.parent().unwrap_or(out))
        .map_err(|error| format!("cannot write {name}: {error}"))
}

/// Shrinks a failure or a known deviation. If `out` cannot be written, `warn` gets the case.
pub fn minimize(
    mut device: Isolated,
    (original, CaseFile { case, finding, .. }): (&Path, CaseFile),
    out: &Path,
    warn: impl Fn(String),
) -> Result<(Status, Option<Found>), Box<dyn Error>> {
    let (name, simulated) = (shown(out), device.info.environment.simulated);
    if simulated && CaseFile::read(out).is_ok_and(|file| store::is_from_hardware(&file)) {
        Err(format!(
            "{name} holds results from hardware, which simulated ones never replace"
        ))?;
    }
    let trials = finding
        .as_ref()
        .and_then(Trials::to_rule_out)
        .filter(|it| it.most > TRIALS);
    let mut outcome = device.repeat(&case, trials.unwrap_or(Trials::until_failure(TRIALS)))?;
    let status = match &outcome.judgement.verdict {
        Verdict::Finding(_) => Status::Finding,
        // The documents alone make a finding of it.
        Verdict::KnownDeviation(..) => {
            device.settings.profile = Some(Profile::Documented);
            device.close();
            device = Isolated::open(device.settings.clone())?;
            outcome = device.repeat(&case, Trials::ONE)?;
            Status::Clean
        }
        Verdict::Pass => Err(format!(
            "the case passed {} times on this device; there is nothing to minimize",
            outcome.trials
        ))?,
        Verdict::Misuse(misuse) => Err(format!("the case is a misuse, not a failure: {misuse}"))?,
        Verdict::Unsupported(why) => Err(format!("the case cannot run here: {}", printable(why)))?,
    };
    let mut triaged = shrink(&mut device, case, outcome, &[])
        .ok_or("the failure did not recur in a fresh process")?;
    if triaged.stop.is_none() {
        triaged.stop = triaged.cause.measure_needs(&mut device, &[]).err();
    }
    if let Some(facts) = &mut triaged.cause.file.finding {
        facts.original = store::name_from(out.parent().unwrap_or(out), original);
    }
    if let Some(stop) = &triaged.stop {
        warn(format!("{stop}; this is the best case so far"));
    }
    if let Some(other) = &device.other_fault {
        let kept = match store::save_original(out.parent().unwrap_or(out), other) {
            Ok(path) => format!("; saved as {}", shown(&path)),
            Err(_) => format!(":\n{}", other.to_toml()),
        };
        warn(format!("a trial faulted the device in another way{kept}"));
    }
    let text = triaged.cause.file.to_toml();
    if let Err(error) = store::write_case_text(out, &text) {
        warn(format!(
            "cannot write {name}: {error}; the case follows\n{text}"
        ));
        return Ok((status.max(Status::CouldNotCheck), None));
    }
    let (file, facts) = (Some(out.into()), triaged.cause.facts());
    Ok((status, Some(Found { file, facts })))
}
