//! The run records and findings in folders that campaigns wrote, for `merge` and `report`.

use super::record::{RUNS, Record};
use crate::{
    case::{CaseFile, FindingFacts},
    search::store::{self, DIFFERENCES, ORIGINALS, UNREPRODUCED, shown},
};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

#[derive(Default)]
pub struct Gathered {
    /// Each run once, as far as any copy of its record has it. The oldest comes first.
    pub runs: Vec<Run>,
    /// Every copy of every finding.
    pub findings: Vec<StoredFinding>,
    /// What could not be read.
    pub problems: Vec<String>,
}

pub struct Run {
    pub record: Record,
    /// The result folders that hold a copy of the record.
    pub folders: BTreeSet<PathBuf>,
}

pub struct StoredFinding {
    pub path: PathBuf,
    pub file: CaseFile,
    pub facts: FindingFacts,
}

/// The folder that a campaign was given as `--out`, from one of the files that it wrote there.
fn result_folder(path: &Path) -> &Path {
    let folder = path.parent().unwrap_or(path);
    match folder.ends_with(RUNS) || folder.ends_with(UNREPRODUCED) {
        true => folder.parent().unwrap_or(folder),
        false => folder,
    }
}

impl StoredFinding {
    pub fn folder(&self) -> &Path {
        result_folder(&self.path)
    }
}

impl Gathered {
    /// Searches the folders to any depth. Cases that are no findings are left out.
    pub fn read(folders: &[PathBuf]) -> Self {
        let (mut gathered, mut runs) = (Self::default(), BTreeMap::new());
        for folder in folders {
            if let Err(error) = fs::metadata(folder) {
                gathered
                    .problems
                    .push(format!("{}: {error}", shown(folder)));
                continue;
            }
            for path in store::walk(folder, &[ORIGINALS, DIFFERENCES]) {
                if let Err(problem) = path.and_then(|path| gathered.add(path, &mut runs)) {
                    gathered.problems.push(problem);
                }
            }
        }
        gathered.runs = runs.into_values().collect();
        gathered.runs.sort_by_key(|run| run.record.started);
        gathered
    }

    fn add(&mut self, path: PathBuf, runs: &mut BTreeMap<String, Run>) -> Result<(), String> {
        let is_among_runs = path.parent().is_some_and(|folder| folder.ends_with(RUNS));
        if is_among_runs && store::has_ending(&path, "json") {
            let record = Record::read(&path)?;
            let run = runs.entry(record.identity()).or_insert_with(|| Run {
                record: record.clone(),
                folders: BTreeSet::new(),
            });
            run.folders.insert(result_folder(&path).into());
            if run.record.seconds < record.seconds {
                run.record = record;
            }
        } else if store::has_ending(&path, "toml") {
            let file = CaseFile::read(&path).map_err(|error| error.to_string())?;
            if let Some(facts) = file.finding.clone() {
                self.findings.push(StoredFinding { path, file, facts });
            }
        }
        Ok(())
    }

    /// Each signature that a run found and whose file is in none of the folders, with that run.
    pub fn missing_files(&self) -> impl Iterator<Item = (&Record, &str)> {
        let found = self.runs.iter().flat_map(|Run { record, .. }| {
            let signatures = record.findings.iter().map(|it| it.facts.signature.as_str());
            signatures.map(move |signature| (record, signature))
        });
        found.filter(|(_, name)| self.findings.iter().all(|it| it.facts.signature != *name))
    }
}
