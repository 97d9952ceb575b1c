//! `texfuzz conform`

use super::common::{Common, Done};
use crate::{
    case::{Features, features, printable},
    device::child,
    search::store::{self, DEFAULT_OUT, cannot_write},
    status::Status,
    tools::conform::{self, Baseline, SuiteResults, SuiteRun},
};
use indicatif::ProgressBar;
use std::{ops::BitOr, path::PathBuf};

/// Run the built-in suite, and print a table of features
#[derive(clap::Args)]
#[command(after_help = "Examples:
  texfuzz conform --driver ./libcuda.so --junit conform.xml
  texfuzz conform --only shape=cube --only srgb
  texfuzz conform --json > accepted.json; texfuzz conform --baseline accepted.json")]
pub struct Arguments {
    /// Run only the cases with this feature, such as format=u8, format or border; may be repeated
    #[arg(long, value_name = "FEATURE", value_delimiter = ',', value_parser = Features::named)]
    only: Vec<Features>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Failures to accept: an earlier --json report, or one signature a line
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Also write each failing case there, as it is in the suite
    #[arg(long, value_name = "DIR")]
    write_cases: Option<PathBuf>,
    /// Where the minimized cases go
    #[arg(long, value_name = "DIR", env = "TEXFUZZ_OUT", default_value = DEFAULT_OUT)]
    out: PathBuf,
}

pub fn run(arguments: &Arguments, common: &Common) -> Done {
    let Arguments {
        only,
        junit,
        baseline,
        write_cases,
        out,
    } = arguments;
    baseline.iter().for_each(|path| store::protect(path));
    if let Some(path) = junit {
        // A run that is killed or cannot start must not leave the last one's results for CI to show.
        let text = SuiteResults::junit_of_failure("the run did not finish")?;
        store::write_atomically(path, text.as_bytes()).map_err(cannot_write(path))?;
    }
    let baseline = baseline
        .as_deref()
        .map(Baseline::read)
        .transpose()?
        .unwrap_or_default();
    if baseline.is_by_name() {
        note!(
            "the baseline holds only signatures, so it accepts every case with those causes; one that `conform --json` writes now accepts only the cases that failed"
        );
    }
    for folder in [out].into_iter().chain(write_cases) {
        store::check_writable(folder).map_err(cannot_write(folder))?;
    }
    child::finish_cleanly_on_signals();
    let mut device = common.open()?;
    let wanted = only
        .iter()
        .copied()
        .fold(Features::default(), Features::bitor);
    let mut entries = conform::entries();
    let is_wanted = |features: Features| only.is_empty() || !(features & wanted).is_empty();
    entries.retain(|entry| is_wanted(entry.features));

    let bar = ProgressBar::new(entries.len() as u64);
    let run = SuiteRun::new(
        &mut device,
        &entries,
        &baseline,
        out,
        write_cases.as_deref(),
        || bar.inc(1),
    );
    let (mut report, unwritten) = (SuiteResults::new(&run, &entries), run.unwritten);
    if report.stopped.is_none() {
        let has_known_bugs = !(report.findings.is_empty() && baseline.signatures.is_empty());
        match device.mended(|case| is_wanted(features::of(case)), has_known_bugs) {
            Ok(gone) => report.gone = gone,
            Err(fault) => report.stopped = Some(fault),
        }
    }
    bar.finish_and_clear();
    if common.json {
        say!("{}", serde_json::to_string(&report)?);
    } else {
        say!("{report}");
    }

    let mut troubles: Vec<_> = report.shortfall().into_iter().collect();
    if only.is_empty() && troubles.is_empty() {
        let is_gone = |accepted: &&String| {
            report
                .findings
                .iter()
                .all(|it| it.facts.signature != **accepted)
        };
        for signature in baseline.signatures.iter().filter(is_gone) {
            note!(
                "the baseline accepts {}, which did not fail",
                printable(signature)
            );
        }
    }
    troubles.extend(unwritten);
    if let Some(path) = junit {
        let written = store::write_atomically(path, report.to_junit()?.as_bytes());
        troubles.extend(written.err().map(cannot_write(path)));
    }
    troubles
        .iter()
        .for_each(|trouble| note!("texfuzz: {trouble}"));
    Ok(match troubles.is_empty() {
        _ if report.has_regressed() => Status::Finding,
        true => Status::Clean,
        false => Status::CouldNotCheck,
    })
}
