//! `texfuzz merge`

use super::{
    common::{Common, Done},
    summary,
};
use crate::{
    case::printable,
    model::Profile,
    search::{
        campaign::merge::{Merge, Merged},
        store::{self, cannot_write},
    },
    status::Status,
};
use std::path::PathBuf;

/// Join the findings of many runs, and say on which GPUs each appeared
#[derive(clap::Args)]
#[command(after_help = "Example:\n  texfuzz merge results/shard-* --out merged")]
pub struct Arguments {
    /// Folders that `fuzz --out` or an earlier merge wrote
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Where the findings and report.txt go
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(arguments: &Arguments, common: &Common) -> Done {
    let (out, merge) = (
        &arguments.out,
        Merge::of(&arguments.folders, &arguments.out),
    );
    let merged = merge.finish(out).map_err(cannot_write(out))?;
    let report = report(&merged);
    match common.json {
        true => say!("{}", serde_json::to_string(&merged)?),
        false => say!("{report}"),
    }
    store::write_atomically(&out.join("report.txt"), (report + "\n").as_bytes())
        .map_err(cannot_write(out))?;
    Ok(match (&merged.findings[..], &merged.problems[..]) {
        ([], []) => Status::Clean,
        ([], _) => Status::CouldNotCheck,
        _ => Status::Finding,
    })
}

fn report(merged: &Merged) -> String {
    let mut lines = vec![format!(
        "{}{} on {}: {}, {}; {}",
        summary::mark(merged.simulated),
        summary::counted(merged.runs as u64, "run"),
        summary::counted(merged.cards as u64, "card"),
        summary::counted(merged.stats.cases, "case"),
        summary::fetches(merged.stats.fetches(), Profile::Hopper),
        summary::counted(merged.findings.len() as u64, "finding"),
    )];
    lines.extend(merged.stats.omissions());
    for finding in &merged.findings {
        let mark = summary::mark(finding.simulated);
        let (file, summary) = (finding.file.display(), &finding.summary);
        lines.push(format!("{mark}{file}: {summary}"));
        lines.push(format!("{mark}  {}", finding.suggests));
        for card in &finding.seen_on {
            lines.push(format!("{mark}  seen by {card}"));
        }
    }
    for problem in &merged.problems {
        lines.push(format!("not checked: {problem}"));
    }
    let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
    lines.join("\n")
}
