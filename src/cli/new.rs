//! `texfuzz new`

use super::common::Done;
use crate::{
    case::TEMPLATE,
    search::store::{self, shown},
    status::Status,
};
use std::path::PathBuf;

/// Write a commented case to start from
#[derive(clap::Args)]
#[command(after_help = "Example:\n  texfuzz new case.toml")]
pub struct Arguments {
    /// The file to create [default: standard output]
    file: Option<PathBuf>,
}

pub fn run(Arguments { file }: &Arguments) -> Done {
    match file {
        None => say!("{}", TEMPLATE.trim_end()),
        Some(path) => {
            store::create_atomically(path, TEMPLATE.as_bytes())
                .map_err(|error| format!("cannot create {}: {error}", shown(path)))?;
            note!("Wrote {}. Change it to match your program.", shown(path));
        }
    }
    Ok(Status::Clean)
}
