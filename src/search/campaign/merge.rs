//! Joins the result folders of many runs: each cause once, with the cards that it appeared on.

use super::{
    gathered::Gathered,
    inputs::Shard,
    record::{RUNS, Record},
    stats::Stats,
};
use crate::{
    case::{CaseFile, read_bytes},
    random,
    search::{
        store::{self, ORIGINALS},
        triage::Cause,
    },
};
use serde::Serialize;
use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Path, PathBuf},
};

/// How many missing shards of one seed are named one by one.
const MISSING_NAMED: usize = 64;

#[derive(Default)]
pub struct Merge {
    records: Vec<Record>,
    /// By signature: the best file, and the records of the runs that found it.
    findings: BTreeMap<String, (CaseFile, BTreeSet<usize>)>,
    /// Where the originals that the findings name are.
    originals: Vec<PathBuf>,
    problems: Vec<String>,
}

#[derive(Serialize)]
pub struct Merged {
    pub runs: usize,
    /// Cards that checked something.
    pub cards: usize,
    pub simulated: bool,
    pub stats: Stats,
    pub findings: Vec<MergedFinding>,
    /// Shards that are missing, unfinished or checked nothing, and files that cannot be read.
    pub problems: Vec<String>,
}

#[derive(Serialize)]
pub struct MergedFinding {
    pub signature: String,
    pub kind: String,
    pub summary: String,
    pub file: PathBuf,
    pub simulated: bool,
    pub seen_on: Vec<String>,
    pub suggests: &'static str,
}

impl Record {
    /// What tells its card from others. Every simulator is a card of its own.
    fn card(&self) -> String {
        let slot = format!("{} {}", self.host, self.ordinal);
        match self.environment.simulated {
            true => format!("{slot} {} {}", self.seed, self.shard),
            false => self.uuid.clone().unwrap_or(slot),
        }
    }

    /// Without the host, which stays out of case files.
    fn place(&self) -> String {
        format!("shard {}, device {}", self.shard, self.ordinal)
    }

    fn label(&self) -> String {
        format!("{} of {}", self.place(), self.host)
    }
}

impl Merge {
    /// `out` may hold the findings of an earlier merge, whose names are taken.
    pub fn of(folders: &[PathBuf], out: &Path) -> Self {
        let gathered = Gathered::read(folders);
        let mut merge = Self {
            records: gathered.runs.iter().map(|it| it.record.clone()).collect(),
            problems: gathered.problems.clone(),
            ..Self::default()
        };
        for folder in folders.iter().filter(|folder| folder.exists()) {
            let mut with_records = gathered.runs.iter().flat_map(|run| &run.folders);
            if !with_records.any(|it| it.starts_with(folder)) {
                let problem = format!("{} holds no record of a run", folder.display());
                merge.problems.push(problem);
            }
        }
        for (record, signature) in gathered.missing_files() {
            let problem = format!("{} found {signature}, but its file is gone", record.label());
            merge.problems.push(problem);
        }
        for found in &gathered.findings {
            let is_beside = |&index: &usize| gathered.runs[index].folders.contains(found.folder());
            let beside: Vec<_> = (0..gathered.runs.len()).filter(is_beside).collect();
            let original = Path::new(&found.facts.original).file_name();
            let original = original.map(|name| found.folder().join(ORIGINALS).join(name));
            merge.originals.extend(original);
            merge.add_finding(found.file.clone(), &beside, out);
        }
        merge
    }

    /// `here` are the records beside the file. A lone one made it, even if it died before saying so.
    fn add_finding(&mut self, mut file: CaseFile, here: &[usize], out: &Path) {
        let Some(signature) = file.finding.as_ref().map(|facts| facts.signature.clone()) else {
            return;
        };
        let found_it = |&index: &usize| {
            let record = &self.records[index];
            (here.len() == 1 && !record.complete)
                || record
                    .findings
                    .iter()
                    .any(|found| found.facts.signature == signature)
        };
        let finders: Vec<usize> = here.iter().copied().filter(found_it).collect();
        let mut signature = signature.clone();
        if let Some(mut cause) = Cause::of_file(file.clone()) {
            cause.set_apart(|cause| {
                let namesake = self.findings.get(&cause.known.signature);
                let namesake = namesake.and_then(|it| Cause::of_file(it.0.clone()));
                namesake.is_some_and(|it| it.differs_from(cause))
                    || cause.is_named_as_another_in(out)
            });
            (signature, file) = (cause.known.signature, cause.file);
        }
        let (best, all_finders) = self
            .findings
            .entry(signature)
            .or_insert_with(|| (file.clone(), BTreeSet::new()));
        all_finders.extend(finders);
        if store::worth(&file) > store::worth(best) {
            *best = file;
        }
    }

    fn missing_shards(&self) -> Vec<String> {
        let mut campaigns: BTreeMap<(u64, u32), BTreeSet<u32>> = BTreeMap::new();
        for record in &self.records {
            campaigns
                .entry((record.seed, record.shard.count))
                .or_default()
                .insert(record.shard.index);
        }
        let mut missing = Vec::new();
        for ((seed, count), present) in campaigns {
            let absent = (0..count)
                .filter(|index| !present.contains(index))
                .take(MISSING_NAMED);
            missing.extend(absent.map(|index| {
                format!("shard {} of seed {seed} is missing", Shard { index, count })
            }));
            if let Some(more @ 1..) = (count as usize).checked_sub(present.len() + MISSING_NAMED) {
                missing.push(format!("{more} more shards of seed {seed} are missing"));
            }
        }
        missing
    }

    fn working(&self) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(|record| !record.was_idle())
    }

    fn suggestion(&self, finders: &BTreeSet<usize>) -> &'static str {
        let seen: BTreeSet<_> = finders
            .iter()
            .map(|&index| self.records[index].card())
            .collect();
        let spared: Vec<_> = self
            .working()
            .filter(|record| !seen.contains(&record.card()))
            .collect();
        let has_twin = |record: &&Record| {
            finders
                .iter()
                .any(|&index| self.records[index].environment == record.environment)
        };
        match (seen.len(), spared.is_empty()) {
            (0, _) => "no record says where it appeared",
            (1, true) => "only one card ran, so this tells nothing of hardware or driver",
            (_, true) => "on every card, which suggests the driver",
            _ if !spared.iter().any(has_twin) => {
                "on every card of its model and driver, and no other: it may be either"
            }
            (1, false) => "on one card only, which suggests its hardware",
            _ => "on some cards; replay it on the others to tell hardware from driver",
        }
    }

    /// Writes the findings and the records to `out`, which can then be merged in its turn.
    pub fn finish(self, out: &Path) -> io::Result<Merged> {
        let (mut stats, mut findings) = (Stats::default(), Vec::new());
        let mut problems = [self.missing_shards(), self.problems.clone()].concat();
        let is_of_hardware = self.working().any(|it| !it.environment.simulated);
        for record in &self.records {
            if is_of_hardware && record.environment.simulated {
                problems.push(format!(
                    "{} ran on the simulator, and checked no GPU",
                    record.label()
                ));
            }
            stats.add(&record.stats);
            problems.extend(
                record
                    .trouble()
                    .map(|it| format!("{} {it}", record.label())),
            );
            let name = random::digest(record.identity().as_bytes());
            record.write(&out.join(RUNS).join(format!("{name:016x}.json")))?;
        }
        // No run's last report is the last of all.
        stats.resident_bytes = stats.peak_resident_bytes;
        for (signature, (file, finders)) in &self.findings {
            let (mut file, records) = (file.clone(), finders.iter().map(|&it| &self.records[it]));
            let facts = file.finding.get_or_insert_default();
            let place = |record: &Record| format!("{}: {}", record.place(), record.environment);
            facts.seen_on = records.clone().map(place).collect();
            findings.push(MergedFinding {
                signature: signature.clone(),
                kind: facts.kind.clone(),
                summary: facts.summary.clone(),
                simulated: !store::is_from_hardware(&file),
                file: store::save_finding(out, &file)?,
                seen_on: records.map(Record::label).collect(),
                suggests: self.suggestion(finders),
            });
        }
        for path in &self.originals {
            // People often pass on a finding without its original.
            if let Some((bytes, name)) = read_bytes(path).ok().zip(path.file_name()) {
                store::write_atomically(&out.join(ORIGINALS).join(name), &bytes)?;
            }
        }
        let cards: BTreeSet<_> = self.working().map(Record::card).collect();
        Ok(Merged {
            runs: self.records.len(),
            cards: cards.len(),
            simulated: self.records.iter().any(|it| it.environment.simulated),
            stats,
            findings,
            problems,
        })
    }
}
