//! `texfuzz bench`

use super::{
    common::{Common, Done, seconds},
    summary,
};
use crate::{
    search::store::DEFAULT_OUT,
    status::Status,
    tools::bench::{Bench, Figure},
};
use std::{path::PathBuf, time::Duration};

/// Measure speeds beside a plain harness and the limits of the driver and the chip
#[derive(clap::Args)]
#[command(after_help = "Example:\n  texfuzz bench --seconds 10")]
pub struct Arguments {
    /// How long to measure the default campaign; the whole takes about ten times as long
    #[arg(long, value_name = "N", default_value = "5", value_parser = seconds)]
    seconds: Duration,
    /// Also measure this build of the cargo-fuzz target
    #[arg(long, value_name = "PATH")]
    fuzz_target: Option<PathBuf>,
    /// Also measure this build of the target, which has the address sanitizer
    #[arg(long, value_name = "PATH", requires = "fuzz_target")]
    sanitized_target: Option<PathBuf>,
    /// Compare the campaigns on the baseline case and the default mix with those of this other texfuzz program
    #[arg(long, value_name = "PATH")]
    against: Option<PathBuf>,
    /// The inputs that the target starts from, which are only read
    #[arg(long, value_name = "DIR", requires = "fuzz_target")]
    fuzz_corpus: Option<PathBuf>,
    /// Where a finding goes, should a campaign make one
    #[arg(long, value_name = "DIR", env = "TEXFUZZ_OUT", default_value = DEFAULT_OUT)]
    out: PathBuf,
}

pub fn run(arguments: &Arguments, common: &Common) -> Done {
    super::output::keep_for_results()?;
    let (settings, environment) = common
        .open()
        .map(|device| (device.settings, device.info.environment))?;
    note!("measuring {environment}");
    let report = |figure: Figure| {
        if common.json {
            let mut line = serde_json::json!(figure);
            line["simulated"] = environment.simulated.into();
            return say!("{line}");
        }
        let Figure {
            what,
            value,
            unit,
            ratio,
        } = figure;
        let value = match value {
            1e6.. => format!("{value:.2e}"),
            100.0.. => format!("{value:.0}"),
            _ => format!("{value:.2}"),
        };
        let ratio = ratio
            .map(|(name, ratio)| format!("{ratio:.2}× the {name}"))
            .unwrap_or_default();
        say!(
            "{}{}",
            summary::mark(environment.simulated),
            format!("{what:36}{value:>9} {unit:18}{ratio}").trim_end()
        );
    };
    let (out, fuzz_target) = (&arguments.out, arguments.fuzz_target.as_deref());
    Bench {
        settings,
        time: arguments.seconds,
        out,
        fuzz_target,
        sanitized_target: arguments.sanitized_target.as_deref(),
        against: arguments.against.as_deref(),
        fuzz_corpus: arguments.fuzz_corpus.as_deref(),
        report: &report,
    }
    .run()?;
    Ok(Status::Clean)
}
