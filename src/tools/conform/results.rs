//! The result of a conformance run, as data and as a table.

use super::{
    baseline::{Counts, name_of},
    causes::{Checked, DID_NOT_RECUR, SuiteRun},
    suite::SuiteCase,
    todo::ToDo,
};
use crate::{
    case::{Environment, Features, FindingFacts, printable},
    device::{
        cuda::function::Function,
        isolated::LEAK_IN_DOUBT,
        judge::{Differences, Mended},
        lower::NOT_LAUNCHED,
    },
    model::deviation,
    search::{store, triage::Cause},
    text::{count, only_if, series},
};
use serde::Serialize;
use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
};

/// How many reasons for unsupported cases the table shows, beside those that name a call.
const MOST_REASONS: usize = 12;
const FEATURES_NAMED: usize = 3;

#[derive(Serialize)]
pub struct Row {
    pub feature: &'static str,
    #[serde(flatten)]
    pub counts: Counts,
}

/// One cause of failures.
#[derive(Serialize)]
pub struct Group {
    #[serde(flatten)]
    pub facts: FindingFacts,
    /// How many of the suite's cases it failed.
    pub cases: usize,
    /// Those that the baseline does not accept.
    pub new_cases: usize,
    pub accepted: bool,
    pub file: Option<PathBuf>,
    /// Why there is no file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub save_error: Option<String>,
}

#[derive(Default, Serialize)]
pub struct SuiteResults {
    texfuzz: &'static str,
    #[serde(flatten)]
    pub environment: Environment,
    profile: String,
    pub cases: usize,
    #[serde(flatten)]
    pub counts: Counts,
    /// Named cases that break a requirement on purpose. They show only that the driver survives.
    misuse: usize,
    pub not_run: usize,
    /// Why the run ended early.
    pub stopped: Option<String>,
    pub features: Vec<Row>,
    pub findings: Vec<Group>,
    known_deviations: BTreeMap<String, usize>,
    /// The known deviations that the driver no longer shows.
    pub gone: Vec<Mended>,
    pub(super) unsupported_because: BTreeMap<String, usize>,
    differences: Differences,
    to_do: ToDo,
    /// For a later run to take as its baseline.
    failing_cases: BTreeMap<String, String>,
    passing_cases: Vec<String>,
}

impl SuiteResults {
    /// Counts the results of a suite, and saves the causes that no simpler one replaced.
    pub fn new(run: &SuiteRun, entries: &[SuiteCase]) -> Self {
        let (device, causes, cases) = (&run.device, run.causes.all(), entries.len());
        let row = |feature| Row {
            feature,
            counts: Counts::default(),
        };
        let mut results = Self {
            texfuzz: env!("CARGO_PKG_VERSION"),
            environment: device.info.environment.clone(),
            profile: device.oracle.profile.to_string(),
            cases,
            differences: run.differences.clone(),
            not_run: cases - run.results.len(),
            stopped: run.stop.as_ref().map(ToString::to_string),
            features: Features::all().names().map(row).collect(),
            ..Self::default()
        };
        let mut groups = vec![0; causes.len()];
        for (index, cause) in run.causes.standing() {
            groups[index] = results.findings.len();
            results.findings.push(Group::save(cause, run.out));
        }
        for index in 0..causes.len() {
            groups[index] = groups[run.causes.root(index)];
        }
        for (entry, checked) in entries.iter().zip(&run.results) {
            results.count(run, entry, checked, &groups);
        }
        results.counts.lost += run.baseline.lost_by_counts(None, results.counts);
        for row in &mut results.features {
            row.counts.lost += run.baseline.lost_by_counts(Some(row.feature), row.counts);
        }
        results
            .features
            .retain(|row| row.counts != Counts::default());
        results
    }

    fn count(&mut self, run: &SuiteRun, entry: &SuiteCase, checked: &Checked, groups: &[usize]) {
        let features = entry.features;
        let mut add = |one: &dyn Fn(&mut Counts)| {
            one(&mut self.counts);
            features
                .indices()
                .for_each(|index| one(&mut self.features[index].counts));
        };
        match checked {
            Checked::Pass => {
                add(&|counts| counts.pass += 1);
                self.passing_cases.push(name_of(&entry.case));
            }
            Checked::Misuse => self.misuse += 1,
            Checked::KnownDeviation(name) => {
                add(&|counts| counts.known_deviation += 1);
                *self.known_deviations.entry(name.clone()).or_default() += 1;
                // A driver may mend a refusal by calling the feature unsupported.
                if !deviation::refuses(&entry.case) {
                    self.passing_cases.push(name_of(&entry.case));
                }
            }
            Checked::Unsupported(reason) => {
                let own_reasons = [NOT_LAUNCHED, DID_NOT_RECUR, LEAK_IN_DOUBT];
                let is_refused = !own_reasons.iter().any(|own| reason.starts_with(own));
                let is_lost = is_refused && run.baseline.passed(&entry.case);
                add(&|counts| counts.unsupported += 1);
                add(&|counts| counts.lost += usize::from(is_lost));
                *self.unsupported_because.entry(reason.clone()).or_default() += 1;
                if is_refused {
                    self.to_do.count(reason, features);
                }
            }
            Checked::Finding(cause, fingerprint) => {
                let group = &mut self.findings[groups[*cause]];
                let accepted = run.baseline.accepts(fingerprint)
                    || run.baseline.accepts_by_name(&group.facts.signature);
                group.cases += 1;
                self.to_do
                    .count(&format!("fix {}", group.facts.signature), features);
                group.new_cases += usize::from(!accepted);
                group.accepted = group.new_cases == 0;
                add(&|counts| counts.finding += 1);
                add(&|counts| counts.accepted += usize::from(accepted));
                self.failing_cases
                    .insert(fingerprint.0.clone(), fingerprint.1.clone());
            }
        }
    }

    /// Why the run does not show that the driver is sound, findings apart.
    pub fn shortfall(&self) -> Option<String> {
        // A known deviation does not count, since some are refusals that fetch nothing.
        let checked = self.counts.pass + self.counts.finding;
        match &self.stopped {
            Some(why) if self.not_run == 0 => Some(why.clone()),
            Some(why) => Some(format!("{} cases did not run: {why}", self.not_run)),
            None => (checked == 0).then(|| "no case could be checked".into()),
        }
    }

    /// Whether something fails that the baseline does not accept, or no longer runs.
    pub fn has_regressed(&self) -> bool {
        self.findings.iter().any(|group| !group.accepted) || self.loss().is_some()
    }

    /// What the baseline passed and the driver now refuses, in words.
    pub(super) fn loss(&self) -> Option<String> {
        let mut rows: Vec<_> = self
            .features
            .iter()
            .filter(|row| row.counts.lost > 0)
            .collect();
        // The features that lost the greatest share point to the cause.
        let share = |it: Counts| it.lost * 1000 / (it.lost + it.pass + it.known_deviation);
        rows.sort_by_key(|row| std::cmp::Reverse((share(row.counts), row.counts.lost)));
        let lost = rows
            .iter()
            .map(|row| row.counts.lost)
            .fold(self.counts.lost, usize::max);
        let names = rows.iter().take(FEATURES_NAMED).map(|row| row.feature);
        let mostly = only_if(
            !rows.is_empty(),
            format!(", above all of {}", series(names)),
        );
        let cases = count(lost, "case");
        (lost > 0).then(|| format!("the driver refuses {cases} that the baseline passed{mostly}"))
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (pass, known, finding) = (self.pass, self.known_deviation, self.finding);
        write!(f, "{pass} pass, {known} known-deviation, {finding} finding")
    }
}

impl Group {
    fn save(cause: &Cause, out: &Path) -> Self {
        let facts = cause.facts();
        let saved = store::save_finding(out, &cause.file);
        Self {
            cases: 0,
            new_cases: 0,
            accepted: false,
            save_error: saved
                .as_ref()
                .err()
                .map(|error| format!("cannot save to {}: {error}", out.display())),
            file: saved.ok(),
            facts,
        }
    }
}

impl fmt::Display for SuiteResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = match self.environment.simulated {
            true => " [simulated]",
            false => "",
        };
        let environment = printable(&self.environment.to_string());
        writeln!(f, "{environment}, profile {}{mark}\n", self.profile)?;
        writeln!(f, "{:<27}pass deviation finding unsupported", "feature")?;
        let rows = self.features.iter().map(|row| (row.feature, row.counts));
        for (name, counts) in rows.chain([("all cases", self.counts)]) {
            writeln!(
                f,
                "{name:<24} {:>6} {:>9} {:>7} {:>11}{mark}",
                counts.pass, counts.known_deviation, counts.finding, counts.unsupported
            )?;
        }
        list(f, "Known deviations", &self.known_deviations, mark)?;
        if let Some(gone) = Mended::describe(&self.gone) {
            writeln!(f, "\n{gone}{mark}")?;
        }
        list(f, "Unsupported", &self.unsupported_because, mark)?;
        if self.differences.cases > 0 {
            writeln!(f, "\n{}{mark}", self.differences)?;
        }
        for group in &self.findings {
            let state = match group.accepted {
                true => "Accepted",
                false => "Finding",
            };
            let (signature, cases) = (&group.facts.signature, group.cases);
            let new = group.new_cases;
            let part = only_if(
                0 < new && new < cases,
                format!(", {new} of them not in the baseline"),
            );
            writeln!(f, "\n{state}: {signature} ({cases} cases{part}){mark}")?;
            writeln!(f, "  {}", printable(&group.facts.summary))?;
            let file = group.file.as_ref().map(|file| file.display().to_string());
            for line in file.iter().chain(&group.save_error) {
                writeln!(f, "  {line}")?;
            }
        }
        if let Some(loss) = self.loss() {
            writeln!(f, "\nLost: {loss}{mark}")?;
        }
        let new = self.findings.iter().filter(|group| !group.accepted).count();
        write!(
            f,
            "\n{} cases: {}, {} unsupported, {} misuse, {} not run. Causes: {new} new, {} accepted.{mark}",
            self.cases,
            self.counts,
            self.counts.unsupported,
            self.misuse,
            self.not_run,
            self.findings.len() - new,
        )?;
        self.to_do.write(f, mark)
    }
}

/// Prints the most frequent entries.
fn list(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    counts: &BTreeMap<String, usize>,
    mark: &str,
) -> fmt::Result {
    let mut entries: Vec<_> = counts.iter().collect();
    entries.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    if !entries.is_empty() {
        writeln!(f, "\n{title}:")?;
    }
    let names_call = |text: &str| text.split(' ').any(|word| Function::NAMES.contains(&word));
    let mut rarer = entries.split_off(MOST_REASONS.min(entries.len()));
    entries.extend(rarer.extract_if(.., |(text, _)| names_call(text)));
    for (text, count) in entries {
        writeln!(f, "{count:>6}  {}{mark}", printable(text))?;
    }
    match rarer.len() {
        0 => Ok(()),
        more => writeln!(f, "        and {more} more, which --json lists"),
    }
}
