//! What the folders hold: each finding once, with the runs that saw it.

use crate::{
    case::{CaseFile, Environment, FindingFacts, Named},
    explain::diagnose::{Explanation, Subject},
    model::Profile,
    search::{
        campaign::{
            baseline::State,
            gathered::{Gathered, StoredFinding},
            record::Record,
        },
        store,
    },
};
use chrono::{DateTime, Utc};
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
};

#[derive(Default)]
pub struct History {
    /// The oldest comes first.
    pub runs: Vec<Record>,
    /// Those that no baseline accepts come first, and among them the newest.
    pub findings: Vec<FindingHistory>,
    /// What could not be read.
    pub problems: Vec<String>,
}

pub struct FindingHistory {
    pub path: PathBuf,
    pub name: String,
    pub title: Option<String>,
    pub facts: FindingFacts,
    /// Whose fault it is likely to be, and what happens.
    pub cause: (&'static str, String),
    /// What the latest run made of it, if that run's baseline accepted it.
    pub accepted: Option<State>,
    pub is_simulated: bool,
    /// Each device and driver that a copy of the file or a run has it from.
    pub seen_on: BTreeSet<String>,
    /// The runs that saw it, as indices into [`History::runs`].
    pub runs: Vec<usize>,
    /// When the oldest and the newest copy of the file were written.
    pub written: Option<[DateTime<Utc>; 2]>,
}

/// A device and driver, marked if it is the simulator.
pub fn place(environment: &Environment) -> String {
    match environment.simulated {
        true => format!("[simulated] {environment}"),
        false => environment.to_string(),
    }
}

/// The files of one name and signature, with their paths.
type Copies = Vec<(PathBuf, CaseFile)>;

impl History {
    pub fn read(folders: &[PathBuf]) -> Self {
        let gathered = Gathered::read(folders);
        let missing: BTreeSet<_> = gathered.missing_files().map(|(_, name)| name).collect();
        let problem = |name| format!("a run found {name}, but its file is in none of the folders");
        let missing: Vec<_> = missing.into_iter().map(problem).collect();
        let mut history = Self {
            runs: gathered.runs.into_iter().map(|run| run.record).collect(),
            findings: Vec::new(),
            problems: [gathered.problems, missing].concat(),
        };
        let mut files = BTreeMap::<_, Copies>::new();
        for StoredFinding { path, file, facts } in gathered.findings {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let copies = files.entry((name.into_owned(), facts.signature));
            copies.or_default().push((path, file));
        }
        let entries = files.into_iter();
        let entries = entries
            .filter_map(|((name, _), copies)| FindingHistory::new(name, copies, &history.runs));
        history.findings = entries.collect();
        history.findings.sort_by_key(|entry| {
            (
                entry.accepted.is_some(),
                Reverse(entry.runs.first().copied()),
            )
        });
        history
    }
}

impl FindingHistory {
    fn new(name: String, copies: Copies, runs: &[Record]) -> Option<Self> {
        let (path, file) = copies
            .iter()
            .min_by_key(|(_, file)| Reverse(store::worth(file)))?;
        let facts = file.finding.clone()?;
        let signature = &facts.signature;
        let finders: Vec<_> = (0..runs.len())
            .filter(|&it| runs[it].saw(signature))
            .collect();
        // The latest run that names it has the last word.
        let last_word = runs.iter().rev().find_map(|run| {
            let accepted = run.accepted.iter().find(|it| it.signature == *signature);
            (accepted.is_some() || run.saw(signature)).then_some(accepted)
        });
        let recordings = copies.iter().filter_map(|(_, file)| file.observed.as_ref());
        let environments = recordings
            .map(|observed| &observed.environment)
            .chain(finders.iter().map(|&index| &runs[index].environment));
        let modified = |(path, _): &(PathBuf, _)| fs::metadata(path)?.modified();
        let times: BTreeSet<_> = copies.iter().flat_map(modified).collect();
        let written = times.first().copied().zip(times.last().copied());
        let cause = match file.observed {
            Some(_) => {
                let subject = Subject::from_file(file, Profile::from_name(&facts.profile));
                let conclusion = Explanation::new(&subject).conclusion;
                (conclusion.cause.name(), conclusion.summary)
            }
            None => ("not recorded", facts.summary.clone()),
        };
        Some(Self {
            path: path.clone(),
            name,
            title: file.case.title.clone(),
            cause,
            is_simulated: file.observed.is_some() && !store::is_from_hardware(file),
            seen_on: environments.map(place).collect(),
            written: written.map(|(oldest, newest)| [oldest.into(), newest.into()]),
            accepted: last_word.flatten().map(|it| it.state),
            runs: finders,
            facts,
        })
    }
}
