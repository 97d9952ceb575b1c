//! `texfuzz fuzz`

use super::{
    common::{Common, Devices, Done, fresh_seed, seconds, status_of},
    progress::{Line, on_each_device},
    summary,
};
use crate::{
    case::{features::Features, printable},
    device::{child, isolated::Isolated},
    search::{
        campaign::{
            Assignment, Event, Shard, Workload, baseline::Baseline, junit::to_junit, record::Record,
        },
        generate::Aim,
        store::{self, DEFAULT_OUT, cannot_write, shown},
    },
    status::Status,
    text::only_if,
};
use indicatif::HumanCount;
use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    time::Duration,
};

/// Run a campaign, and save one minimized case for each cause of failure
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  texfuzz fuzz --seconds 60\n  texfuzz fuzz --only shape=cube --skip reference\n  texfuzz fuzz --seconds 3600 --baseline accepted --out tonight --junit fuzz.xml\n  texfuzz fuzz --device all --seed 7 --shard 0/4 --seconds 3600 --out results/0"
)]
pub struct Arguments {
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "N", value_parser = seconds)]
    seconds: Option<Duration>,
    /// Stop after this many cases on each device
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// The same seed gives the same cases [default: random; 0 with --shard]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Where findings go; if given, a record of the run goes there too [default: crash-repros]
    #[arg(long, value_name = "DIR", env = "TEXFUZZ_OUT")]
    out: Option<PathBuf>,
    /// A folder of accepted findings; a failure that one of them explains does not fail the run
    #[arg(long, value_name = "PATH", env = "TEXFUZZ_BASELINE")]
    baseline: Option<PathBuf>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Stop after the first new finding
    #[arg(long)]
    stop_at_first: bool,
    /// Do part I of N, counted from 0; a part that was cut short resumes
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Steer toward what earlier runs with this folder have not seen, and add what this run sees
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Generate only cases with this feature, such as shape=cube; may be repeated
    #[arg(long, value_name = "FEATURE", value_delimiter = ',', value_parser = Features::named)]
    only: Vec<Features>,
    /// Generate no case with this feature; may be repeated
    #[arg(long, value_name = "FEATURE", value_delimiter = ',', value_parser = Features::named)]
    skip: Vec<Features>,
    /// Fuzz around the textures of these cases, such as a folder that `capture` wrote
    #[arg(long, value_name = "DIR", conflicts_with_all = ["only", "skip"])]
    from: Option<PathBuf>,
    /// Threads that generate and judge, for each device [default: the spare cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

pub fn run(arguments: &Arguments, common: &Common) -> Done {
    let inputs = [&arguments.from, &arguments.corpus, &arguments.baseline];
    inputs
        .into_iter()
        .flatten()
        .for_each(|path| store::protect_cases(path));
    let (finished, records) = mpsc::channel();
    let Some(path) = &arguments.junit else {
        return fuzz(arguments, common, &finished);
    };
    let write = |records: &[Record]| {
        let text = to_junit(records).map_err(|error| error.to_string())?;
        store::write_atomically(path, text.as_bytes()).map_err(cannot_write(path))
    };
    // A run that is killed must not leave the last one's results for CI to show.
    write(&[Record::of_failure(0, "the run did not finish")])?;
    let done = fuzz(arguments, common, &finished);
    let mut records: Vec<_> = records.try_iter().collect();
    records.extend(
        done.as_ref()
            .err()
            .map(|error| Record::of_failure(0, error)),
    );
    records.sort_by_key(|record| record.ordinal);
    let written = write(&records).map(|()| Status::Clean);
    Ok(status_of(done).max(status_of(written.map_err(Into::into))))
}

/// Reads the baseline of a run whose findings go to `out`.
pub fn read_baseline(path: Option<&Path>, out: &Path) -> Result<Baseline, String> {
    let Some(path) = path else {
        return Ok(Baseline::default());
    };
    let baseline = Baseline::read(path, |text| note!("texfuzz: {text}"))?;
    let existing = out
        .ancestors()
        .find_map(|it| Path::new(".").join(it).canonicalize().ok());
    if existing
        .zip(path.canonicalize().ok())
        .is_some_and(|(out, path)| out.starts_with(path))
    {
        note!("New findings are saved inside the baseline, so the next run accepts them.");
    }
    Ok(baseline)
}

fn fuzz(arguments: &Arguments, common: &Common, finished: &mpsc::Sender<Record>) -> Done {
    let aim = Aim::new(&arguments.only, &arguments.skip)?;
    let workload = match &arguments.from {
        None => Workload::Mixed,
        Some(path) => Workload::Around(store::read_seeds(path, |why| note!("{why}"))?.into()),
    };
    let out = arguments.out.clone().unwrap_or_else(|| DEFAULT_OUT.into());
    store::check_writable(&out).map_err(cannot_write(&out))?;
    if let Some(corpus) = &arguments.corpus {
        fs::create_dir_all(corpus)
            .map_err(|error| format!("cannot use {}: {error}", shown(corpus)))?;
    }
    let baseline = read_baseline(arguments.baseline.as_deref(), &out)?;
    child::finish_cleanly_on_signals();
    let (common, count) = match arguments.shard {
        // Its results are merged with others, where a fallback would pass for a GPU. Without a
        // driver it fails at its first device, and leaves a record of that.
        Some(_) => (
            common.clone(),
            Isolated::device_count(&common.settings(0)).unwrap_or(1),
        ),
        None => common.for_fuzzing(arguments.baseline.is_some() || arguments.junit.is_some())?,
    };
    let ordinals: Vec<u32> = match common.device {
        Devices::One(ordinal) => vec![ordinal],
        Devices::All => (0..count).collect(),
    };
    let assignment = Assignment {
        seed: arguments
            .seed
            .or(arguments.shard.map(|_| 0))
            .unwrap_or_else(fresh_seed),
        shard: arguments.shard,
        place: 0,
        places: ordinals.len() as u32,
        time: arguments.seconds,
        cases: arguments.cases,
        threads: arguments.threads.map(usize::from),
        corpus: arguments.corpus.clone(),
        baseline,
        keeps_record: arguments.out.is_some() || arguments.shard.is_some(),
        out,
        stop_at_first: arguments.stop_at_first,
        workload,
        aim,
    };
    let any_found = AtomicBool::new(false);
    on_each_device(ordinals, |ordinal, line| {
        let mut own = assignment.clone();
        own.place = if own.places > 1 { ordinal } else { 0 };
        let name = only_if(own.places > 1, format!("device {ordinal}: "));
        let record = match Isolated::open(common.settings(ordinal)) {
            Ok(device) => fuzz_device(&own, device, &name, &common, line, &any_found)?,
            Err(error) => {
                own.record_failure_to_start(ordinal, &error);
                Record::of_failure(ordinal, error)
            }
        };
        let status = conclude(&record, &name);
        Ok(finished.send(record).map(|()| status)?)
    })
}

fn fuzz_device(
    assignment: &Assignment,
    device: Isolated,
    name: &str,
    common: &Common,
    mut line: Line,
    any_found: &AtomicBool,
) -> Result<Record, serde_json::Error> {
    let (profile, lead) = (
        device.oracle.profile,
        format!("{}{name}", summary::mark(device.info.environment.simulated)),
    );
    let display = line.bar.clone();
    display.suspend(|| {
        note!(
            "{lead}fuzzing {} with seed {}",
            printable(&device.info.environment.to_string()),
            assignment.seed
        )
    });
    let record = assignment.carry_out(
        device,
        &|| assignment.stop_at_first && any_found.load(Relaxed),
        |event, record| match event {
            Event::Progress(..) => line.show(format!("{lead}{}", status(record))),
            Event::Found(found) => {
                any_found.store(true, Relaxed);
                let text = format!("{lead}{}", summary::found(found));
                display.suspend(|| {
                    if common.json {
                        note!("{text}")
                    } else {
                        say!("{text}")
                    }
                });
            }
            Event::Retired(signature) => display.suspend(|| {
                note!(
                    "{lead}{signature} has the same cause, and moves to {}/",
                    store::ORIGINALS
                )
            }),
            Event::Note(text) => display.suspend(|| note!("{lead}{text}")),
        },
    );
    display.finish_and_clear();
    if common.json {
        say!("{}", serde_json::to_string(&record)?);
    } else {
        let lines = summary::campaign(
            &record.stats,
            profile,
            record.seconds,
            record.findings.len(),
            &record.accepted,
            &record.gone,
        );
        display.suspend(|| say!("{lead}{}", lines.join(&format!("\n{lead}"))));
    }
    Ok(record)
}

fn status(record: &Record) -> String {
    let Record {
        seconds,
        stats,
        findings,
        ..
    } = record;
    format!(
        "{seconds:.0} s, {} ({} a second), {}, {}, {} of {} feature pairs, {}, {} MiB",
        summary::counted(stats.cases, "case"),
        HumanCount((stats.cases as f64 / seconds) as u64),
        summary::counted(stats.fetches().total(), "fetch"),
        summary::counted(findings.len() as u64, "finding"),
        HumanCount(stats.feature_pairs),
        HumanCount(Features::PAIRS as u64),
        summary::counted(stats.combinations, "combination"),
        stats.resident_bytes >> 20,
    )
}

fn conclude(record: &Record, name: &str) -> Status {
    let trouble = record.shortfall();
    trouble
        .as_ref()
        .inspect(|trouble| note!("texfuzz: {name}{trouble}"));
    match (record.findings.is_empty(), trouble) {
        (false, _) => Status::Finding,
        (true, Some(_)) => Status::CouldNotCheck,
        (true, None) => Status::Clean,
    }
}
