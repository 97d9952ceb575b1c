//! The hooks of the cargo-fuzz target. Its options come from the environment.

use super::{common::Common, fuzz::read_baseline, summary};
use crate::{
    cli::roles,
    device::child::{self, Stop},
    search::{
        campaign::{Campaign, Event, Stats, libfuzzer},
        store::{self, DEFAULT_OUT, cannot_write},
    },
    status::Status,
};
use clap::Parser;
use std::{error::Error, path::PathBuf, time::Instant};

pub use crate::device::child::Allocator;
pub use libfuzzer::{COUNTERS, RawInput, mutate, submit_input};

#[derive(Parser)]
struct Options {
    #[arg(long, env = "TEXFUZZ_OUT", default_value = DEFAULT_OUT)]
    out: PathBuf,
    #[arg(long, env = "TEXFUZZ_BASELINE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

/// Returns only in the process that is to run libFuzzer's loop.
pub fn start() {
    // `cargo fuzz fmt` sets this, and then the input is only printed.
    let only_prints = std::env::var_os("RUST_LIBFUZZER_DEBUG_PATH").is_some();
    if !only_prints && !roles::serve_if_child() {
        std::process::exit(supervise().unwrap_or_else(|error| {
            note!("texfuzz: {error}");
            Status::CouldNotCheck.code().into()
        }));
    }
}

fn supervise() -> Result<i32, Box<dyn Error>> {
    let Options {
        out,
        baseline,
        common,
    } = Options::parse_from(["texture"]);
    store::check_writable(&out).map_err(cannot_write(&out))?;
    baseline.iter().for_each(|path| store::protect_cases(path));
    let is_gate = baseline.is_some();
    let baseline = read_baseline(baseline.as_deref(), &out)?;
    child::finish_cleanly_on_signals();
    let mut device = common.for_fuzzing(is_gate)?.0.open()?;
    let (profile, mark) = (
        device.oracle.profile,
        summary::mark(device.info.environment.simulated),
    );
    note!("{mark}fuzzing {}", device.info.environment);
    // Under -fork every job starts here, and each would repeat the faults.
    let (accepted, replayed) = baseline.replay(&mut device, false);
    let (started, mut stats, mut findings) = (Instant::now(), Stats::default(), 0);
    let mut campaign = Campaign::new(device, out, true, |event| match event {
        Event::Progress(more, _) => stats.add(&more),
        Event::Found(found) => {
            findings += 1;
            say!("{mark}{}", summary::found(&found));
        }
        Event::Note(text) => note!("{mark}{text}"),
        Event::Retired(_) => {}
    });
    campaign.accept(replayed);
    let ended = campaign.run_libfuzzer();
    drop(campaign);
    let seconds = started.elapsed().as_secs_f64();
    if common.json {
        say!(
            "{}",
            serde_json::json!({ "seconds": seconds, "stats": stats, "accepted": accepted })
        );
    } else if stats.cases > 0 {
        summary::campaign(&stats, profile, seconds, findings, &accepted, &[])
            .iter()
            .for_each(|line| say!("{mark}{line}"));
    }
    super::output::check()?;
    match ended {
        _ if findings > 0 => {
            ended.err().iter().for_each(|stop| note!("texfuzz: {stop}"));
            Ok(Status::Finding.code().into())
        }
        Ok(0) | Err(Stop::Interrupted) => stats.shortfall().map_or(Ok(0), |why| Err(why.into())),
        ended => Ok(ended?),
    }
}
