//! `texfuzz capture`

use super::common::Common;
use crate::{
    explain::diagnose::{Block, for_terminal},
    search::store::shown,
    text::{count, sentence},
    tools::capture::{self, Capture, Captured, Options},
};
use std::{error::Error, ffi::OsString, os::unix::process::ExitStatusExt, path::PathBuf};

/// Run a program unchanged, and save a case for each distinct texture that it makes
#[derive(clap::Args)]
#[command(after_help = "\
The program keeps standard input and output, so the summary goes to standard error, with --json too.
The exit status is the program's, or 2 if it could not be captured. It loads its own driver.

Example:
  texfuzz capture --out cases -- ./blur photo.png
  texfuzz explain cases/texture-001.toml --at 0.5,0.5")]
pub struct Arguments {
    /// Where the cases go
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Keep at most this many bytes of texels; later cases get a pattern in their place
    #[arg(long, value_name = "SIZE", default_value = "256M", value_parser = |text: &str| parse_size::Config::new().with_binary().parse_size(text.trim()))]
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
    };
    let Capture {
        status,
        textures,
        left_out,
    } = capture::capture(&arguments.command[0], &arguments.command[1..], &options)?;
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    let cases: usize = textures.iter().map(|texture| texture.cases.len()).sum();
    if common.json {
        for texture in &textures {
            note!("{}", serde_json::to_string(texture)?);
        }
        note!(
            "{}",
            serde_json::json!({ "status": code, "cases": cases, "left_out": left_out })
        );
    } else {
        let mut blocks: Vec<_> = textures.iter().flat_map(describe).collect();
        blocks.push(Block::Heading(
            match textures.is_empty() && left_out.is_empty() {
                true => {
                    "No texture reached the driver. The runtime refuses some itself: check what \
                     cudaCreateTextureObject returns."
                        .into()
                }
                false => format!(
                    "Wrote {} to {}.",
                    count(cases, "case"),
                    shown(&arguments.out)
                ),
            },
        ));
        let ending = (!status.success()).then(|| format!("The program ended with {status}."));
        blocks.push(Block::List(
            labelled("Left out", &left_out).chain(ending).collect(),
        ));
        note!("{}", for_terminal(&blocks).trim_end());
    }
    Ok(code.map_or(u8::MAX, |code| code as u8))
}

fn labelled(label: &str, entries: &[String]) -> impl Iterator<Item = String> {
    entries
        .iter()
        .map(move |entry| format!("{label}: {entry}."))
}

fn describe(captured: &Captured) -> [Block; 2] {
    let cases = captured.cases.iter().map(|saved| match &saved.texels {
        Some(when) => format!("{} has the texels as they were {when}.", shown(&saved.file)),
        None => format!(
            "{} has a pattern in place of the texels.",
            shown(&saved.file)
        ),
    });
    let requested = (!captured.cases.is_empty()).then(|| match captured.requested.is_empty() {
        true => "Requested: clamp, the point filter and no flags.".into(),
        false => format!("Requested: {}.", captured.requested.join(", ")),
    });
    let effective = captured.settings.iter().map(|note| {
        let fix = note.fix.as_ref().map(|fix| format!(" Fix: {fix}."));
        format!(
            "Effective: {} -> {}. {}{}",
            note.requested,
            note.effective,
            sentence(&format!("{} ({})", note.reason, note.rule.id)),
            fix.unwrap_or_default()
        )
    });
    let lines = (cases.chain(requested).chain(effective))
        .chain(labelled("Misuse", &captured.misuse))
        .chain(labelled("Left out", &captured.left_out));
    let again = (captured.made > 1).then(|| format!(", made {} times", captured.made));
    [
        Block::Heading(format!(
            "A {}{}",
            captured.texture,
            again.unwrap_or_default()
        )),
        Block::List(lines.collect()),
    ]
}
