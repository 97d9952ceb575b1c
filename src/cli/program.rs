//! The list of commands.

use super::{
    bench, capture,
    common::{Common, status_of},
    conform, devices, explain, export, faults, fuzz, merge, minimize, new, replay, report, soak,
};
use crate::{device::driver::DriverName, search::store, status::Status};
use clap::{CommandFactory, Parser, Subcommand};
use std::process::ExitCode;

/// Checks a CUDA driver's texture fetches against a bit-exact model.
#[derive(Parser)]
#[command(
    name = "texfuzz",
    version,
    after_help = "\
Exit status: 1 if there was a finding, otherwise 2 if something could not be checked, otherwise 0.

Example:
  texfuzz fuzz --seconds 10"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    Fuzz(fuzz::Arguments),
    Replay(replay::Arguments),
    Minimize(minimize::Arguments),
    Explain(explain::Arguments),
    Capture(capture::Arguments),
    New(new::Arguments),
    Export(export::Arguments),
    Conform(conform::Arguments),
    Merge(merge::Arguments),
    Report(report::Arguments),
    Bench(bench::Arguments),
    Soak(soak::Arguments),
    /// List the devices that a driver shows, and the profile that each gets
    #[command(after_help = "Example:\n  texfuzz devices --json")]
    Devices,
    /// List the faults that `--driver sim:FAULT` can plant
    #[command(
        after_help = "Example:\n  texfuzz faults\n  texfuzz fuzz --driver sim:border-as-clamp --stop-at-first"
    )]
    Faults,
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  texfuzz completions bash > ~/.local/share/bash-completion/completions/texfuzz"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// The whole of the `texfuzz` program.
pub fn main() -> ExitCode {
    crate::cli::roles::serve_if_child();
    let Cli { command, common } = Cli::parse();
    if let Some(DriverName::Path(library)) = &common.driver {
        store::protect(library);
    }
    let done = match command {
        Command::Fuzz(arguments) => fuzz::run(&arguments, &common),
        Command::Replay(arguments) => replay::run(&arguments, &common),
        Command::Minimize(arguments) => minimize::run(&arguments, &common),
        Command::Conform(arguments) => conform::run(&arguments, &common),
        Command::Merge(arguments) => merge::run(&arguments, &common),
        Command::Report(arguments) => report::run(&arguments, &common),
        Command::Bench(arguments) => bench::run(&arguments, &common),
        Command::Soak(arguments) => soak::run(&arguments, &common),
        Command::Explain(arguments) => explain::run(&arguments, &common),
        Command::Export(arguments) => export::run(&arguments, &common),
        Command::Capture(arguments) => match capture::run(&arguments, &common) {
            Ok(status) => return status.into(),
            Err(error) => Err(error),
        },
        Command::New(arguments) => new::run(&arguments),
        Command::Devices => devices::run(&common),
        Command::Faults => faults::run(&common),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "texfuzz", &mut script);
            say!("{}", String::from_utf8_lossy(&script).trim_end());
            Ok(Status::Clean)
        }
    };
    status_of(done).code().into()
}
