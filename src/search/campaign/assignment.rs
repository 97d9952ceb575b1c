//! One device's share of a run: from what was asked for to the record of what was done.

use super::{
    baseline::Baseline,
    inputs::Shard,
    options::{WorkerOptions, Workload},
    record::Record,
    supervisor::{Campaign, Event},
};
use crate::{
    device::{
        child::{Stop, interrupted},
        driver::OpenError,
        isolated::Isolated,
    },
    search::generate::Aim,
};
use std::{
    path::PathBuf,
    time::{Duration, Instant, SystemTime},
};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub struct Assignment {
    pub seed: u64,
    pub shard: Option<Shard>,
    /// This device's place among those of the run, and their number.
    pub place: u32,
    pub places: u32,
    pub time: Option<Duration>,
    pub cases: Option<u64>,
    pub threads: Option<usize>,
    pub corpus: Option<PathBuf>,
    pub out: PathBuf,
    pub baseline: Baseline,
    pub keeps_record: bool,
    pub stop_at_first: bool,
    pub workload: Workload,
    pub aim: Option<Aim>,
}

impl Assignment {
    fn shard(&self) -> Shard {
        self.shard.unwrap_or_default()
    }

    /// A new record, or that of a shard that was cut short, and its file if it is to be kept.
    fn record(&self, ordinal: u32) -> (Record, Option<PathBuf>) {
        let new = Record {
            version: Record::VERSION,
            texfuzz: env!("CARGO_PKG_VERSION").into(),
            seed: self.seed,
            shard: self.shard(),
            started: Some(SystemTime::now().into()),
            host: rustix::system::uname().nodename().to_string_lossy().into(),
            ordinal,
            ..Record::default()
        };
        let unfinished = self
            .shard
            .and_then(|_| new.predecessor(&self.out, self.place))
            .filter(|(_, record)| !record.complete);
        let Some((path, unfinished)) = unfinished else {
            let path = self
                .keeps_record
                .then(|| new.claim_file(&self.out, self.place));
            return (new, path);
        };
        let resumed = Record {
            started: unfinished.started.or(new.started),
            host: new.host,
            ordinal,
            stopped: None,
            ..unfinished
        };
        (resumed, Some(path))
    }

    /// Leaves word for a merge that this device did not run.
    pub fn record_failure_to_start(&self, ordinal: u32, error: &OpenError) {
        if let Some((mut record, Some(path))) = self.shard.map(|_| self.record(ordinal)) {
            record.stopped = Some(error.to_string());
            // The error itself is reported in any case, and a merge names a shard with no record.
            let _ = record.write(&path);
        }
    }

    fn options(&self, device: &Isolated, first_batch: u64) -> WorkerOptions {
        let usual = WorkerOptions::new(device, self.workload.clone(), self.places);
        WorkerOptions {
            seed: self.seed,
            part: self.shard().part(self.place, self.places),
            first_batch,
            cases: self.cases,
            threads: self.threads.unwrap_or(usual.threads),
            corpus: self.corpus.clone(),
            aim: self.aim.clone(),
            ..usual
        }
    }

    fn look_for_mended(&self, device: &mut Isolated, record: &mut Record) {
        // Before the campaign has run, a finding is left for it to come upon and save.
        let Record {
            stats, accepted, ..
        } = record;
        let has_known_bugs = stats.cases == 0 || stats.failed > 0 || !accepted.is_empty();
        let is_aimed_at = |case: &_| self.aim.as_ref().is_none_or(|aim| aim.admits(case));
        match device.mended(is_aimed_at, has_known_bugs || !record.findings.is_empty()) {
            Ok(gone) => record.gone = gone,
            Err(fault) => record.stopped = Some(fault),
        }
    }

    /// Runs the campaign. `observe` sees each event with the record as it then stands.
    pub fn carry_out(
        &self,
        mut device: Isolated,
        cancelled: &dyn Fn() -> bool,
        mut observe: impl FnMut(&Event, &Record),
    ) -> Record {
        let (mut record, path) = self.record(device.info.ordinal);
        (record.uuid, record.environment) =
            (device.info.uuid.clone(), device.info.environment.clone());
        record.profile = device.oracle.profile.to_string();
        let options = self.options(&device, record.next_batch);
        if record.next_batch > 0 {
            observe(
                &Event::Note(format!(
                    "resuming after {:.0} s and {} cases",
                    record.seconds, record.stats.cases
                )),
                &record,
            );
        }
        let replayed;
        (record.accepted, replayed) = self.baseline.replay(&mut device, true);
        // The recorded cases of the known deviations run last, so that they cannot use up the
        // campaign's device faults. A run that only a signal ends has no time for them then.
        let (settings, has_an_end) = (
            device.settings.clone(),
            self.time.is_some() || self.cases.is_some(),
        );
        let awaits_signal = !has_an_end && !self.stop_at_first;
        if awaits_signal {
            self.look_for_mended(&mut device, &mut record);
        }
        let (started, resumed_at) = (Instant::now(), record.seconds);
        let seconds = || resumed_at + started.elapsed().as_secs_f64();
        let time_is_up = || {
            cancelled()
                || self
                    .time
                    .is_some_and(|time| seconds() >= time.as_secs_f64())
        };
        let mut saved: Option<Instant> = None;
        let mut campaign = Campaign::new(device, self.out.clone(), self.stop_at_first, |event| {
            record.seconds = seconds();
            record.note(&event);
            let due = !matches!(event, Event::Progress(..))
                || saved.is_none_or(|saved| saved.elapsed() > CHECKPOINT_INTERVAL);
            if due && let Some(path) = &path {
                // The last write reports a folder that stays unwritable.
                let _ = record.write(path);
                saved = Some(Instant::now());
            }
            observe(&event, &record);
        });
        campaign.accept(replayed);
        let ended = campaign.run(options, &time_is_up);
        drop(campaign);
        record.seconds = seconds();
        if ended.is_ok()
            && !awaits_signal
            && !interrupted()
            && let Ok(mut device) = Isolated::open(settings)
        {
            self.look_for_mended(&mut device, &mut record);
        }
        let stop = ended.err().filter(|stop| *stop != Stop::Interrupted);
        record.stopped = stop.map(|stop| stop.to_string()).or(record.stopped);
        record.complete = record.stopped.is_none() && !(interrupted() && has_an_end);
        if let Some(path) = &path
            && let Err(error) = record.write(path)
        {
            record.stopped = Some(format!("cannot write {}: {error}", path.display()));
        }
        record
    }
}

impl Record {
    fn note(&mut self, event: &Event) {
        match event {
            Event::Progress(stats, next_batch) => {
                self.stats.add(stats);
                self.next_batch = *next_batch;
            }
            Event::Found(found) => {
                self.findings
                    .retain(|earlier| earlier.facts.signature != found.facts.signature);
                self.findings.push((**found).clone());
            }
            Event::Retired(signature) => self
                .findings
                .retain(|found| found.facts.signature != *signature),
            Event::Note(_) => {}
        }
    }
}
