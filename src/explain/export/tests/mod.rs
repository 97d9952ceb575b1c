mod programs;
mod reports;
mod runtime;
mod safety;

use super::{Export, Host, checks::Checks, draft::Draft, export, source::Program};
use crate::{
    case::{CaseFile, DataFiles, Named, Recipe},
    explain::diagnose::Subject,
    model::deviation::Deviation,
};

/// The C program that makes the very calls of a run.
fn whole_program(subject: &Subject) -> Program {
    let (checks, files) = (Checks::new(subject), DataFiles::default());
    let recipe = Recipe {
        intermittent: checks.is_intermittent,
        ..Recipe::default()
    };
    Draft::new(checks, recipe, &files).unwrap().program
}

/// A deviation's file in `crash-repros`.
fn recorded(name: &str) -> CaseFile {
    let deviation: Deviation = Named::from_name(name).unwrap();
    CaseFile::parse(deviation.entry().case).unwrap()
}

/// As on a machine with no driver.
fn exported(file: &CaseFile) -> Export {
    let host = Host::identified(Some("cafe".into()));
    export(file, &Subject::from_file(file, None), None, &host)
}

fn text<'a>(export: &'a Export, name: &str) -> &'a str {
    str::from_utf8(&export.files.iter().find(|file| file.0 == name).unwrap().1).unwrap()
}
