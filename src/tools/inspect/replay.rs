//! Judging stored cases again, on a device or from their recordings.

use crate::{
    case::{CaseFile, Environment, Failure, Observed, read_text},
    device::{
        child::Stop,
        cuda::code,
        isolated::{Isolated, Outcome, Trials},
        judge::{Changes, Judgement, Mended, Oracle, Tally, Verdict},
    },
    model::Profile,
    search::store::{self, shown},
    status::Status,
};
use std::{
    collections::BTreeMap,
    error::Error,
    path::{Path, PathBuf},
};

pub struct Replayed {
    pub path: PathBuf,
    pub judgement: Judgement,
    pub profile: Profile,
    pub environment: Environment,
    /// Where the file's results were recorded, and how this run's differ.
    pub since: Option<(Environment, Changes)>,
    /// The known deviations that the recording shows and this run does not.
    pub gone: Vec<Mended>,
    /// Why `--record` stored nothing.
    pub unsaved: Option<String>,
    /// Whether it is `unsupported` for another reason than a feature that the driver lacks.
    unchecked: bool,
}

#[derive(Default)]
pub struct Totals {
    pub files: u64,
    pub verdicts: BTreeMap<&'static str, u64>,
    pub tally: Tally,
    pub changed: u64,
    pub gone: Vec<Mended>,
    pub any_under_hopper: bool,
    pub simulated: bool,
    troubled: bool,
}

impl Replayed {
    pub fn recorded(
        path: PathBuf,
        file: CaseFile,
        profile: Option<Profile>,
    ) -> Result<Self, String> {
        let missing = "there is no [observed] table to judge; store one with `replay --record`";
        let observed = file
            .observed
            .ok_or(format!("{}: {missing}", shown(&path)))?;
        let oracle = Oracle::for_recording(profile, &observed.environment);
        let mut judgement = oracle.judge(&file.case, &observed.observation);
        let failure = observed.observation.failure.as_ref();
        let lacks_feature = failure.is_some_and(|it| !code::is_trouble(it));
        judgement.withhold_empty_pass(&observed.observation);
        Ok(Self {
            path,
            unchecked: matches!(judgement.verdict, Verdict::Unsupported(_)) && !lacks_feature,
            judgement,
            profile: oracle.profile,
            environment: observed.environment,
            since: None,
            gone: Vec::new(),
            unsaved: None,
        })
    }

    pub fn run(
        path: PathBuf,
        file: CaseFile,
        device: &mut Isolated,
        record: bool,
    ) -> Result<Self, String> {
        let recording = file.observed.as_ref();
        let (mut outcome, doubt) = match run_enough(&file, device) {
            Ok(ran) => ran,
            Err(Stop::NotJudging(reason)) => {
                let failure = Failure::Unsupported {
                    reason: reason.clone(),
                };
                (
                    Outcome::new(&device.oracle, &file.case, failure.into(), false),
                    Some(reason),
                )
            }
            Err(stop) => return Err(format!("{}: not run: {stop}", shown(&path))),
        };
        let recorded_on = recording.map(|it| it.environment.clone());
        let gone = recording.map_or(Vec::new(), |recorded| {
            (device.oracle).mended(&file.case, recorded, &outcome.observation)
        });
        let unsaved = match &outcome.judgement.verdict {
            _ if !record => None,
            Verdict::Unsupported(_) => Some("the case did not run".into()),
            _ => store_results(&path, file, device.observed(&outcome)).err(),
        };
        let unchecked = doubt.is_some();
        outcome.judgement.verdict = doubt.map_or(outcome.judgement.verdict, Verdict::Unsupported);
        outcome.judgement.withhold_empty_pass(&outcome.observation);
        Ok(Self {
            path,
            unchecked,
            judgement: outcome.judgement,
            profile: device.oracle.profile,
            environment: device.info.environment.clone(),
            gone,
            since: recorded_on.zip(outcome.changes),
            unsaved: unsaved.map(|error| error.to_string()),
        })
    }

    pub fn changes(&self) -> Option<&(Environment, Changes)> {
        self.since.as_ref().filter(|(_, changes)| changes.count > 0)
    }
}

/// Runs a case as often as its finding's rate asks. Says why, if its passing proves nothing.
fn run_enough(file: &CaseFile, device: &mut Isolated) -> Result<(Outcome, Option<String>), Stop> {
    let (case, facts) = (&file.case, file.finding.as_ref());
    let recording = file.observed.as_ref().map(|it| &it.observation);
    let mut outcome = device.run(case, recording)?;
    device.witness(case, &outcome)?;
    let passed = |it: &Outcome| {
        matches!(
            it.judgement.verdict,
            Verdict::Pass | Verdict::KnownDeviation(..)
        )
    };
    let mut doubt = None;
    if let Some(trials) = facts
        .and_then(Trials::to_rule_out)
        .filter(|_| passed(&outcome))
    {
        outcome = device.order(case, trials, 2 * device.settings.timeout, recording)?;
        let (made, needed) = (outcome.trials, trials.most);
        doubt = (made < needed)
            .then(|| format!("there was time for {made} of the {needed} runs that its rate needs"));
    }
    if facts.is_some_and(|facts| facts.unreproduced) {
        doubt = Some("its failure was never reproduced, so passing shows nothing".into());
    }
    let doubt = doubt.filter(|_| passed(&outcome));
    Ok((outcome, doubt))
}

fn store_results(
    path: &Path,
    mut file: CaseFile,
    observed: Observed,
) -> Result<(), Box<dyn Error>> {
    if store::is_raw_input(path) {
        return Err("a raw input has no place for results".into());
    }
    if observed.environment.simulated && store::is_from_hardware(&file) {
        return Err("simulated results never replace those from hardware".into());
    }
    file.observed = Some(observed);
    let text = file.with_observed_in(&read_text(path)?)?;
    Ok(store::write_case_text(path, &text)?)
}

impl Totals {
    /// Counts a file, which could not be checked if there is nothing.
    pub fn add(&mut self, replayed: Option<&Replayed>) {
        let verdict = replayed.map_or("not checked", |it| it.judgement.verdict.name());
        *self.verdicts.entry(verdict).or_default() += 1;
        self.files += 1;
        self.troubled |= replayed.is_none_or(|it| it.unsaved.is_some() || it.unchecked);
        if let Some(replayed) = replayed {
            self.tally += replayed.judgement.tally();
            self.changed += u64::from(replayed.changes().is_some());
            for &mended in &replayed.gone {
                if !self.gone.contains(&mended) {
                    self.gone.push(mended);
                }
            }
            self.any_under_hopper |= replayed.profile == Profile::Hopper;
            self.simulated |= replayed.environment.simulated;
        }
    }

    pub fn status(&self) -> Status {
        if self.verdicts.contains_key("finding") {
            Status::Finding
        } else if self.troubled || self.verdicts.get("unsupported") == Some(&self.files) {
            Status::CouldNotCheck
        } else {
            Status::Clean
        }
    }
}
