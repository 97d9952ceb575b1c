//! `texfuzz export`

use super::{
    common::{Common, Done},
    explain::{self, Input},
    summary,
};
use crate::{
    case::{CaseFile, printable},
    explain::{
        diagnose::spell::count,
        export::{self, CASE_FILE, Confirmation, Export, Host, Testbed},
    },
    search::store::{self, cannot_write, shown},
    tools::inspect::examine::{Examined, status},
};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// Write a C reproducer and a bug report for a case
#[derive(clap::Args)]
#[command(after_help = "\
It writes repro.c, report.md, report.html and case.toml, and repro.cu where the runtime API can express
the case. Given a C compiler and cuda.h (see CC and CUDA_HOME), it drops the calls that the failure does
not need, adds a control, and runs the program. case.toml keeps the outcome for a later --recorded.

Example:
  texfuzz export corpus/cases/unused-axis-border.toml --out report")]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The folder to write to; each case of a folder gets a subfolder of its name
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace the files of an earlier export
    #[arg(long)]
    force: bool,
    /// Put the host name and the GPU's UUID in the report
    #[arg(long)]
    identify: bool,
}

pub fn run(arguments: &Arguments, common: &Common) -> Done {
    arguments.input.for_each(|input, name| {
        let below = name.map(|name| arguments.out.join(name.with_extension("")));
        export_case(
            input,
            below.as_ref().unwrap_or(&arguments.out),
            arguments,
            common,
        )
    })
}

fn export_case(input: &Input, out: &Path, arguments: &Arguments, common: &Common) -> Done {
    let Arguments {
        force, identify, ..
    } = arguments;
    check_folder(out, *force)?;
    let Examined {
        file,
        mut subject,
        not_seen,
        mut device,
        claim,
    } = input.examine(Default::default(), common)?;
    if claim.is_some() {
        note!(
            "The values that were typed in are no evidence for a report; `explain` looks into them."
        );
    }
    if let (Some(mut recorded), Some(here)) = (not_seen, &subject.environment) {
        let result = subject
            .frequency
            .map_or("could not be checked".into(), |seen| {
                format!("passed {}", count(seen.trials, "run"))
            });
        note!("The case {result} here, so the report is of the failure that the file records.");
        recorded
            .remarks
            .push(format!("on {here} the case {result}"));
        subject = recorded;
    }
    if let Some(reason) = export::refusal(&subject) {
        return Err(printable(&reason).into());
    }
    let held = CaseFile::read(&out.join(CASE_FILE));
    if subject.is_simulated()
        && !store::is_from_hardware(&file)
        && held.is_ok_and(|held| store::is_from_hardware(&held))
    {
        return Err(format!(
            "{} holds results from hardware, which simulated ones never replace",
            shown(out)
        )
        .into());
    }
    let uuid = device
        .as_ref()
        .and_then(|device| device.isolated.info.uuid.clone());
    let host = if *identify {
        Host::identified(uuid)
    } else {
        Host::anonymous()
    };
    let target = device.as_mut().map(|device| {
        let settings = device.isolated.settings.clone();
        Testbed {
            bench: device,
            driver: settings.driver,
            device: settings.device,
        }
    });
    let exported = export::export(&file, &subject, target, &host);
    // The runs take a while, and another export may have finished meanwhile.
    check_folder(out, *force)?;
    write(out, &exported)?;

    let names: Vec<_> = exported.files.iter().map(|file| file.0.as_str()).collect();
    if common.json {
        let line = serde_json::json!({
            "title": exported.title, "out": out.display().to_string(), "files": names, "reproducer": exported.confirmation.name(),
            "runtime_reproducer": exported.runtime.as_ref().ok().map(Confirmation::name),
        });
        say!("{}", explain::json(input, &subject, line));
    } else {
        let mark = summary::mark(subject.is_simulated());
        say!("{}", printable(&exported.title));
        say!("{mark}Wrote {} to {}.", names.join(", "), shown(out));
        for line in &exported.outcomes {
            say!("{mark}{}", printable(line));
        }
    }
    for confirmation in [&exported.confirmation]
        .into_iter()
        .chain(&exported.runtime)
    {
        if let Confirmation::NotRun(obstacle) = confirmation {
            obstacle
                .detail
                .lines()
                .for_each(|line| note!("{}", printable(line)));
        }
    }
    Ok(status(&subject))
}

/// The files in a folder that an export would replace or remove.
fn earlier_files(out: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(out).into_iter().flatten().flatten();
    let own = entries.filter(|it| it.file_name().to_str().is_some_and(export::is_file_name));
    let mut paths: Vec<_> = own.map(|it| it.path()).collect();
    paths.sort();
    paths
}

fn check_folder(out: &Path, force: bool) -> Result<(), String> {
    let taken = earlier_files(out);
    for path in &taken {
        store::refuse_input(path).map_err(cannot_write(path))?;
    }
    match taken.first() {
        Some(path) if !force => Err(format!(
            "{} exists; give another folder, or --force to replace it",
            shown(path)
        )),
        _ => store::check_writable(out).map_err(cannot_write(out)),
    }
}

fn write(out: &Path, exported: &Export) -> Result<(), String> {
    let is_replaced = |path: &PathBuf| exported.files.iter().any(|file| path.ends_with(&file.0));
    let mut stale = earlier_files(out);
    stale.retain(|path| !is_replaced(path));
    for (name, bytes) in &exported.files {
        let path = out.join(name);
        let written = match name == CASE_FILE {
            true => store::write_case_text(&path, &String::from_utf8_lossy(bytes)),
            false => store::write_atomically(&path, bytes),
        };
        written.map_err(cannot_write(&path))?;
    }
    // They belong to the export that this one replaces.
    (stale.iter()).try_for_each(|path| fs::remove_file(path).map_err(cannot_write(path)))
}
