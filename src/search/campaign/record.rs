//! What one run did on one device, as JSON: `fuzz --json` prints it, a requeued shard resumes from
//! it, and `merge` and `report` read it.

use super::{
    baseline::{Accepted, State},
    inputs::Shard,
    stats::Stats,
};
use crate::{
    case::{Environment, read_text},
    device::judge::Mended,
    search::store::{self, Found, shown},
};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// The subfolder that holds the records.
pub const RUNS: &str = "runs";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub texfuzz: String,
    pub seed: u64,
    pub shard: Shard,
    /// It stays when a shard resumes. The records of texfuzz 0.1.0 lack it.
    pub started: Option<DateTime<Utc>>,
    pub host: String,
    /// The device's number on its host.
    pub ordinal: u32,
    pub uuid: Option<String>,
    #[serde(flatten)]
    pub environment: Environment,
    pub profile: String,
    /// Whether it ran for all the time or cases that it was given.
    pub complete: bool,
    /// Why it ended early.
    pub stopped: Option<String>,
    pub seconds: f64,
    pub next_batch: u64,
    #[serde(flatten)]
    pub stats: Stats,
    /// Those that the baseline does not accept.
    pub findings: Vec<Found>,
    #[serde(default)]
    pub accepted: Vec<Accepted>,
    /// The known deviations that the driver no longer shows.
    #[serde(default)]
    pub gone: Vec<Mended>,
}

impl Record {
    pub const VERSION: u32 = 1;

    /// For a run that could not start.
    pub fn of_failure(ordinal: u32, why: impl ToString) -> Self {
        Self {
            ordinal,
            stopped: Some(why.to_string()),
            ..Self::default()
        }
    }

    /// What the names of its file and of its reruns' files start with. `place` is the device's
    /// among those of one run.
    fn stem(&self, place: u32) -> String {
        let (seed, Shard { index, count }) = (self.seed, self.shard);
        format!("seed-{seed}-shard-{index}-of-{count}-device-{place}")
    }

    /// Gives a new record a file that no other run has: a rerun's name ends in its start time.
    pub fn claim_file(&self, folder: &Path, place: u32) -> PathBuf {
        let (runs, stem) = (folder.join(RUNS), self.stem(place));
        let first = runs.join(format!("{stem}.json"));
        let text = serde_json::to_vec_pretty(self).map_err(io::Error::from);
        if text.is_ok_and(|text| store::create_atomically(&first, &text).is_ok()) {
            return first;
        }
        let time = self.started.unwrap_or_default().format("%Y%m%dT%H%M%S%.9f");
        runs.join(format!("{stem}-{time}.json"))
    }

    /// The latest record in the folder that has this one's seed, shard and place.
    pub fn predecessor(&self, folder: &Path, place: u32) -> Option<(PathBuf, Self)> {
        let stem = self.stem(place);
        let is_of_the_series = |path: &PathBuf| {
            let rest = path
                .file_name()
                .and_then(|name| name.to_str()?.strip_prefix(&stem));
            rest.is_some_and(|rest| rest.starts_with(['.', '-']))
        };
        let entries = fs::read_dir(folder.join(RUNS)).ok()?.flatten();
        let paths = entries.map(|entry| entry.path()).filter(is_of_the_series);
        let records = paths.filter_map(|path| Self::read(&path).ok().map(|record| (path, record)));
        records.max_by_key(|(_, record)| record.started)
    }

    /// The same for all copies of one run's record, however far the run had come in each.
    pub fn identity(&self) -> String {
        let (seed, shard) = (self.seed, self.shard);
        match self.started {
            Some(started) => format!("{seed} {shard} {started}"),
            None => format!(
                "{seed} {shard} {} {} {}",
                self.host, self.ordinal, self.seconds
            ),
        }
    }

    /// An error names the file.
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = read_text(path).map_err(|error| error.to_string())?;
        let cause = match serde_json::from_str::<Self>(&text) {
            Ok(record) if record.version == Self::VERSION => return Ok(record),
            Ok(Self { version, .. }) => format!(
                "this texfuzz reads records of version {}, not {version}",
                Self::VERSION
            ),
            Err(error) => error.to_string(),
        };
        Err(format!("{}: {cause}", shown(path)))
    }

    /// Whether it neither checked a fetch nor found anything.
    pub fn was_idle(&self) -> bool {
        let fetches = self.stats.fetches();
        fetches.exact + fetches.bounded == 0 && self.findings.is_empty()
    }

    /// Why the run cannot exit 0, even with no finding.
    pub fn shortfall(&self) -> Option<String> {
        let idle = || self.was_idle().then(|| "no fetch was checked".into());
        self.stopped
            .clone()
            .or_else(idle)
            .or_else(|| self.stats.shortfall())
    }

    /// Whether the run met the finding, as a new one or as an accepted one.
    pub fn saw(&self, signature: &str) -> bool {
        let reproduces = |it: &Accepted| it.signature == signature && it.state == State::Reproduces;
        self.findings
            .iter()
            .any(|it| it.facts.signature == signature)
            || self.accepted.iter().any(reproduces)
            || self.stats.failures_of(signature) > 0
    }

    /// Why the run does not count as a full check, if it does not.
    pub fn trouble(&self) -> Option<String> {
        let trouble = match (self.was_idle(), self.complete) {
            (true, _) => "checked nothing",
            (false, false) => "did not finish",
            (false, true) => {
                return Some(format!("checked too little: {}", self.stats.shortfall()?));
            }
        };
        let reason = self.stopped.as_ref().map(|reason| format!(": {reason}"));
        Some(format!("{trouble}{}", reason.unwrap_or_default()))
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        store::write_atomically(path, &serde_json::to_vec_pretty(self)?)
    }
}
