//! `texfuzz report`

use super::{
    common::{Common, Done},
    summary::counted,
};
use crate::{
    case::printable,
    search::store::{self, cannot_write, shown},
    status::Status,
    tools::{
        inspect::minimize::check_output,
        report::{self, History},
    },
};
use std::path::PathBuf;

/// Write the findings and runs of campaigns as one HTML page that opens offline
#[derive(clap::Args)]
#[command(after_help = "\
It runs no case, so it exits 0 whatever the findings are, and 2 if a file had to be left out.

Example:
  texfuzz report nights accepted --out report.html")]
pub struct Arguments {
    /// Folders that hold findings or records of runs, at any depth
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The page to write; an earlier page is replaced
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace FILE even if it is something else
    #[arg(long)]
    force: bool,
}

pub fn run(arguments: &Arguments, common: &Common) -> Done {
    let out = &arguments.out;
    let files = (arguments.folders.iter()).flat_map(|folder| store::walk(folder, &[]));
    let is_read = |file: &PathBuf| {
        ["toml", "json"]
            .iter()
            .any(|it| store::has_ending(file, it))
    };
    files
        .flatten()
        .filter(is_read)
        .for_each(|file| store::protect(&file));
    store::refuse_input(out).map_err(cannot_write(out))?;
    check_output(out, arguments.force || report::is_page(out))?;
    let mut history = History::read(&arguments.folders);
    let (runs, findings, problems) = (
        history.runs.len(),
        history.findings.len(),
        history.problems.clone(),
    );
    for problem in &problems {
        note!("texfuzz: {}", printable(problem));
    }
    if runs + findings == 0 && !problems.is_empty() {
        return Err("nothing could be read, so no page was written".into());
    }
    history.hide_absolute_paths(&arguments.folders);
    store::write_atomically(out, report::page(&history).as_bytes()).map_err(cannot_write(out))?;
    if common.json {
        let out = out.to_string_lossy();
        say!(
            "{}",
            serde_json::json!({ "out": out, "runs": runs, "findings": findings, "problems": problems })
        );
    } else {
        let (findings, runs) = (
            counted(findings as u64, "finding"),
            counted(runs as u64, "run"),
        );
        say!("Wrote {}: {findings}, {runs}.", shown(out));
    }
    Ok(match problems.is_empty() {
        true => Status::Clean,
        false => Status::CouldNotCheck,
    })
}
