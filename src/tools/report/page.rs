//! The page. All text from files goes through [`element`] or [`html`], and so stays text.

use super::{
    history::{FindingHistory, History, place},
    plot::bars,
};
use crate::{
    case::{Family, Features, Named},
    explain::{
        diagnose::Block,
        export::markup::{self, element, html},
    },
    search::campaign::{Stats, record::Record},
    text::{count, only_if, sentence, series},
};
use chrono::{DateTime, Utc};
use indicatif::HumanCount;
use std::{cmp::Reverse, fs, path::Path};

const TITLE: &str = "texfuzz campaign report";
const STYLE: &str = include_str!("page.css");
/// No valid case that is generated has these.
const NEVER_GENERATED: [&str; 3] = ["earlier-cases", "batched", "channels=3"];

/// Whether the file is an earlier page, which can be made again from its folders.
pub fn is_page(path: &Path) -> bool {
    path.is_file()
        && fs::read_to_string(path).is_ok_and(|text| text.contains(&element("title", TITLE)))
}

pub fn page(history: &History) -> String {
    let mut total = Stats::default();
    history.runs.iter().for_each(|run| total.add(&run.stats));
    let bodies = [
        ("Findings", findings(history)),
        ("Coverage and speed", plots(&history.runs)),
        ("What was not checked", html(&gaps(&history.runs, &total))),
        ("Runs", html(&runs(&history.runs))),
    ];
    let shown = bodies.iter().filter(|(_, body)| !body.is_empty()).zip(1..);
    let links = shown
        .clone()
        .map(|((name, _), id)| format!("<a href=\"#part-{id}\">{name}</a> "));
    let sections =
        shown.map(|((name, body), id)| format!("<h2 id=\"part-{id}\">{name}</h2>\n{body}"));
    let parts = [
        html(&opening(history, &total)),
        format!("<nav>{}</nav>\n", links.collect::<String>()),
        sections.collect(),
    ];
    markup::page(TITLE, STYLE, &parts.concat())
}

fn number(value: u64) -> String {
    HumanCount(value).to_string()
}

fn minute(time: DateTime<Utc>) -> String {
    time.format("%F %R").to_string()
}

fn opening(history: &History, total: &Stats) -> Vec<Block> {
    let (runs, findings) = (&history.runs, &history.findings);
    let fetches = total.fetches();
    let work = match runs.len() {
        0 => "The folders hold no record of a run, so this page cannot say what was checked; \
              texfuzz fuzz keeps one when it is given --out."
            .into(),
        recorded => format!(
            "{}, with {} cases and {} judged fetches.",
            count(recorded, "run"),
            number(total.cases),
            number(fetches.exact + fetches.bounded),
        ),
    };
    let accepted = findings.iter().filter(|it| it.accepted.is_some()).count();
    let found = count(findings.len(), "finding")
        + &only_if(accepted > 0, format!(", {accepted} of them accepted"));
    let mut blocks = vec![
        Block::Title(TITLE.into()),
        Block::Text(format!("{found}. {work} Times are in UTC.")),
    ];
    if runs.iter().any(|run| run.environment.simulated) || findings.iter().any(|it| it.is_simulated)
    {
        let warning =
            "What is marked [simulated] is from the simulator, and says nothing of any GPU.";
        blocks.push(Block::Text(warning.into()));
    }
    let troubled = runs.iter().filter(|run| run.trouble().is_some()).count();
    if troubled > 0 {
        let which = count(troubled, "run");
        blocks.push(Block::Text(format!(
            "{which} did not finish or checked too little: see the last table."
        )));
    }
    if !history.problems.is_empty() {
        blocks.push(Block::Heading("Left out of this page".into()));
        blocks.push(Block::List(history.problems.clone()));
    }
    blocks
}

fn findings(history: &History) -> String {
    const COLUMNS: [&str; 6] = [
        "Finding",
        "Cause",
        "How often",
        "Seen on",
        "First seen",
        "Last seen",
    ];
    if history.findings.is_empty() {
        return element("p", "There is none in these folders.");
    }
    let header = COLUMNS.map(|name| element("th", name)).concat();
    let row = |entry| {
        let cells = cells(entry, &history.runs).map(|cell| format!("<td>{cell}</td>"));
        format!("<tr>{}</tr>\n", cells.concat())
    };
    let rows: String = history.findings.iter().map(row).collect();
    format!("<table class=\"findings\"><tr>{header}</tr>\n{rows}</table>\n")
}

fn paragraphs(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let texts = texts.into_iter().filter(|text| !text.as_ref().is_empty());
    texts.map(|text| element("p", text.as_ref())).collect()
}

fn cells(entry: &FindingHistory, runs: &[Record]) -> [String; 6] {
    let (facts, (blamed, what)) = (&entry.facts, &entry.cause);
    let state = entry
        .accepted
        .map(|state| format!("Accepted; it {}.", state.text()));
    let failures: u64 = runs
        .iter()
        .map(|run| run.stats.failures_of(&facts.signature))
        .sum();
    let name = format!(
        "<p>{}</p>{}<details><summary>Replay and export</summary>{}</details>",
        element("code", &entry.name),
        paragraphs([entry.title.clone(), state].iter().flatten()),
        html(&[Block::Code(commands(entry))]),
    );
    let cause = paragraphs([
        sentence(&format!("{blamed}: {what}")),
        only_if(!facts.confirmed, "It was not confirmed in a fresh process."),
        only_if(!facts.minimized, "It is not fully minimized."),
    ]);
    let often = paragraphs([
        only_if(failures > 0, count(failures, "failing case")),
        only_if(
            !entry.runs.is_empty(),
            format!("In {} of {}", entry.runs.len(), count(runs.len(), "run")),
        ),
        only_if(
            facts.trials > 0,
            format!(
                "Fails {} of {}",
                facts.failures,
                count(facts.trials, "replay")
            ),
        ),
    ]);
    let mut starts = entry.runs.iter().filter_map(|&index| runs[index].started);
    let first = starts.next();
    let [first, last] = match (first.zip(starts.next_back().or(first)), entry.written) {
        (Some((first, last)), _) => [first, last].map(minute),
        (None, Some(times)) => times.map(|time| format!("{} (the file's date)", minute(time))),
        (None, None) => Default::default(),
    }
    .map(|text| paragraphs([text]));
    [name, cause, often, paragraphs(&entry.seen_on), first, last]
}

/// They work in the folder where the page was made.
fn commands(entry: &FindingHistory) -> String {
    let quoted = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    let path = entry.path.to_string_lossy();
    let file = quoted(&format!("{}{path}", only_if(path.starts_with('-'), "./")));
    let stem = entry.path.file_stem().unwrap_or_default().to_string_lossy();
    let out = quoted(&format!("exports/{stem}"));
    // A file does not say which fault was planted in the simulator.
    let source = only_if(entry.is_simulated, "--recorded ");
    format!("texfuzz replay {source}{file}\ntexfuzz export {source}{file} --out {out}")
}

fn speed(run: &Record) -> u64 {
    (run.stats.cases as f64 / run.seconds) as u64
}

fn plots(runs: &[Record]) -> String {
    if runs.is_empty() {
        return String::new();
    }
    let coverage =
        "Coverage: pairs of features, such as format=u8 with shape=cube, that some case had";
    [
        bars(runs, coverage, |run| run.stats.feature_pairs),
        bars(runs, "Speed: cases a second", speed),
    ]
    .concat()
}

fn gaps(runs: &[Record], total: &Stats) -> Vec<Block> {
    if runs.is_empty() {
        return Vec::new();
    }
    let mut reasons: Vec<_> = total.unsupported_because.clone().into_iter().collect();
    reasons.sort_by_key(|&(_, cases)| Reverse(cases));
    let explained: u64 = reasons.iter().map(|(_, cases)| cases).sum();
    if let Some(rest @ 1..) = total.unsupported.checked_sub(explained) {
        reasons.push(("the record does not say".into(), rest));
    }
    let mut blocks = vec![Block::Text(format!(
        "Of the cases, {} were unsupported by the driver or device, and {} broke a requirement on \
             purpose. Another {} were skipped, as they might have brought on a known crash or hang.",
        number(total.unsupported),
        number(total.misuse),
        number(total.skipped),
    ))];
    if !reasons.is_empty() {
        let rows = reasons.into_iter().map(|(why, cases)| [why, number(cases)]);
        blocks.push(Block::table(["Unsupported because", "Cases"], rows));
    }
    if !total.refused_calls.is_empty() {
        let calls = series(&total.refused_calls);
        blocks.push(Block::Text(format!("The driver refused {calls}.")));
    }
    let is_unreached = |family: &&Family| {
        let tally = total.families.get(family);
        tally.is_none_or(|tally| tally.exact + tally.bounded == 0)
    };
    let families = Family::ALL.iter().filter(is_unreached).map(|it| it.name());
    let features = (Features::all() - total.features).names();
    let features = features.filter(|name| !NEVER_GENERATED.contains(name));
    let unreached = |what: &str, names: Vec<&str>| match names.is_empty() {
        true => Block::Text(format!("All {what} were reached.")),
        false => Block::Text(format!(
            "These {what} were never reached: {}.",
            series(names)
        )),
    };
    blocks.push(unreached("families of fetch", families.collect()));
    blocks.push(match total.features.is_empty() {
        true => Block::Text("The records name no feature that was reached.".into()),
        false => unreached("features", features.collect()),
    });
    blocks
}

fn runs(runs: &[Record]) -> Vec<Block> {
    const COLUMNS: [&str; 11] = [
        "Started",
        "Device",
        "Seed",
        "Shard",
        "Seconds",
        "Cases",
        "A second",
        "Feature pairs",
        "Deeper combinations",
        "New findings",
        "Trouble",
    ];
    let row = |run: &Record| {
        [
            run.started.map_or("undated".into(), minute),
            place(&run.environment),
            run.seed.to_string(),
            only_if(run.shard.count > 1, run.shard.to_string()),
            format!("{:.1}", run.seconds),
            number(run.stats.cases),
            number(speed(run)),
            number(run.stats.feature_pairs),
            only_if(run.stats.combinations > 0, number(run.stats.combinations)),
            run.findings.len().to_string(),
            run.trouble().unwrap_or_default(),
        ]
    };
    match runs {
        [] => Vec::new(),
        _ => vec![Block::table(COLUMNS, runs.iter().rev().map(row))],
    }
}
