//! `texfuzz capture`

use super::common::Common;
use crate::{
    explain::diagnose::{Block, for_terminal},
    search::store::shown,
    status::Status,
    text::count,
    tools::capture::{self, Capture, Captured, Options, Problem},
};
use std::{error::Error, ffi::OsString, os::unix::process::ExitStatusExt, path::PathBuf};

/// How many problems, warnings or textures the summary lists. `--json` has all.
const MOST_LISTED: usize = 10;
const MOST_TEXTURES_LISTED: usize = 5;

/// Run a program unchanged, say what is wrong with its textures, and save each as a case
#[derive(clap::Args)]
#[command(after_help = "\
The program keeps standard input and output, so the summary goes to standard error, with --json too.
The exit status is the program's, or 2 if it could not be captured. It loads its own driver.

Example:
  texfuzz capture --out cases -- ./blur photo.png
  texfuzz explain cases/texture-001.toml --at 0.5,0.5
  texfuzz capture --out cases --error-exitcode 1 -- ./run-tests")]
pub struct Arguments {
    /// Where the cases go
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Exit with this status if the program succeeded but has a problem, and with 2 if some calls went unchecked
    #[arg(long, value_name = "N")]
    error_exitcode: Option<u8>,
    /// Keep at most this many bytes of texels; later cases have none
    #[arg(long, value_name = "SIZE", default_value = "2G", value_parser = |text: &str| parse_size::Config::new().with_binary().parse_size(text.trim()))]
    max_bytes: u64,
    /// Write at most this many cases
    #[arg(long, value_name = "N", default_value = "1000")]
    max_cases: usize,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// Returns the program's exit status as a shell gives it.
pub fn run(arguments: &Arguments, common: &Common) -> Result<u8, Box<dyn Error>> {
    if common.driver.is_some() {
        note!("The program loads its own driver, so --driver has no effect on it.");
    }
    let options = Options {
        out: &arguments.out,
        max_bytes: arguments.max_bytes,
        max_cases: arguments.max_cases,
        trials: common.settings(0),
    };
    let found = capture::capture(&arguments.command[0], &arguments.command[1..], &options)?;
    let code = (found.status.code()).or(found.status.signal().map(|signal| 128 + signal));
    if common.json {
        for texture in &found.textures {
            note!("{}", serde_json::to_string(texture)?);
        }
        let Capture {
            problems,
            warnings,
            unchecked,
            launches,
            left_out,
            ..
        } = &found;
        let line = serde_json::json!({
            "status": code, "problems": problems, "warnings": warnings, "unchecked": unchecked,
            "launches": launches, "cases": cases(&found), "left_out": left_out,
        });
        note!("{line}");
    } else {
        note!("{}", for_terminal(&summary(&found, arguments)).trim_end());
    }
    Ok(
        match (code, arguments.error_exitcode.filter(|&it| it != 0)) {
            (Some(0), Some(failure)) if !found.problems.is_empty() => failure,
            (Some(0), Some(_)) if !found.unchecked.is_empty() => Status::CouldNotCheck.code(),
            _ => code.map_or(u8::MAX, |code| code as u8),
        },
    )
}

fn cases(found: &Capture) -> usize {
    found.textures.iter().map(|it| it.cases.len()).sum()
}

fn first_of(mut lines: Vec<String>, most: usize) -> Block {
    if lines.len() > most + 1 {
        let more = lines.drain(most..).len();
        lines.push(format!("And {more} more, which --json lists."));
    }
    Block::List(lines)
}

fn summary(found: &Capture, arguments: &Arguments) -> Vec<Block> {
    let listed =
        |all: &[Problem]| first_of(all.iter().map(Problem::to_string).collect(), MOST_LISTED);
    let launches = match found.launches {
        1 => "1 launch".into(),
        number => format!("{number} launches"),
    };
    let mut blocks = vec![
        Block::Heading(match found.problems.len() {
            0 => format!("texfuzz found no problem in {launches}."),
            number => format!("texfuzz found {} in {launches}:", count(number, "problem")),
        }),
        listed(&found.problems),
        Block::List(labelled("Not checked", &found.unchecked).collect()),
    ];
    if !found.warnings.is_empty() {
        let heading = format!(
            "{}, which a sound program may get too:",
            count(found.warnings.len(), "warning")
        );
        blocks.extend([Block::Title(heading), listed(&found.warnings)]);
    }
    let saw_everything = found.left_out.is_empty() && found.unchecked.is_empty();
    blocks.push(Block::Title(
        match found.textures.is_empty() && saw_everything {
            true => "No texture reached the driver. The runtime refuses some itself: check what \
                 cudaCreateTextureObject returns."
                .into(),
            false => format!(
                "Wrote {} to {}.",
                count(cases(found), "case"),
                shown(&arguments.out)
            ),
        },
    ));
    blocks.push(first_of(
        found.textures.iter().filter_map(describe).collect(),
        MOST_TEXTURES_LISTED,
    ));
    let mut left_out: Vec<_> = found
        .textures
        .iter()
        .flat_map(|it| it.left_out.clone())
        .collect();
    left_out.sort();
    left_out.dedup();
    let ending =
        (!found.status.success()).then(|| format!("The program ended with {}.", found.status));
    blocks.push(first_of(
        labelled("Left out", &left_out).collect(),
        MOST_TEXTURES_LISTED,
    ));
    blocks.push(Block::List(
        labelled("Left out", &found.left_out)
            .chain(ending)
            .collect(),
    ));
    blocks
}

fn labelled(label: &str, entries: &[String]) -> impl Iterator<Item = String> {
    entries
        .iter()
        .map(move |entry| format!("{label}: {entry}."))
}

fn describe(captured: &Captured) -> Option<String> {
    let Captured { texture, cases, .. } = captured;
    let name = cases.first()?.file.file_name()?.to_string_lossy();
    let texels = match (&cases[0].texels, cases.len() - 1) {
        (None, 0) => "without its texels".into(),
        (Some(when), 0) => when.clone(),
        (_, more) => format!("with {} for other texels", count(more, "more case")),
    };
    Some(format!("{name}: a {texture}, {texels}."))
}
