//! `texfuzz soak`

use super::{
    common::{Common, Devices, Done, fresh_seed, seconds, with_advice},
    progress::{Line, on_each_device},
    summary::{counted, mark},
};
use crate::{
    case::{printable, spell_words},
    device::{child, driver::code, isolated::Isolated},
    search::store::{self, DEFAULT_OUT, cannot_write, shown},
    tools::soak::{SMALLEST_BYTES, SoakRun, Soaker, Verdict, WrongFetch},
};
use indicatif::{HumanBytes, HumanCount};
use serde_json::{Value, json};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::Duration,
};

/// Hunt intermittent hardware errors, with every fetch checked on the GPU itself
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  texfuzz soak --seconds 60\n  texfuzz soak --device all --seconds 3600 --memory 60G --json"
)]
pub struct Arguments {
    /// How long to run
    #[arg(long, value_name = "N", default_value = "60", value_parser = seconds)]
    seconds: Duration,
    /// The largest working set, such as 512M or 40G [default: half of what is free]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<usize>,
    /// Chooses the patterns and the filtered fetches [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Where a case that replays the errors goes
    #[arg(long, value_name = "DIR", env = "TEXFUZZ_OUT", default_value = DEFAULT_OUT)]
    out: PathBuf,
}

/// Bytes, or a number of binary units: `64k`, `1.5G`, `2 GiB`.
fn size(text: &str) -> Result<usize, &'static str> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    // Only the unit, since the crate rounds a fraction of a byte up and refuses `.5` and `+1`.
    let binary = parse_size::Config::new().with_binary();
    let unit = binary.parse_size(format!("1{unit}"));
    let bytes = unit.ok().zip(number.trim().parse::<f64>().ok());
    bytes
        .map(|(unit, number)| (number * unit as f64) as usize)
        .filter(|&bytes| bytes >= SMALLEST_BYTES)
        .ok_or("expected a size of 64K or more, such as 512M or 40G")
}

pub fn run(arguments: &Arguments, common: &Common) -> Done {
    store::check_writable(&arguments.out).map_err(cannot_write(&arguments.out))?;
    child::finish_cleanly_on_signals();
    let ordinals = match common.device {
        Devices::One(ordinal) => vec![ordinal],
        Devices::All => {
            (0..Isolated::device_count(&common.settings(0)).map_err(with_advice)?).collect()
        }
    };
    on_each_device(ordinals, |ordinal, line| {
        soak_device(arguments, common, ordinal, line)
    })
}

fn soak_device(arguments: &Arguments, common: &Common, ordinal: u32, mut line: Line) -> Done {
    let name = match common.device {
        Devices::All => format!("device {ordinal}: "),
        Devices::One(_) => String::new(),
    };
    let soaker = Soaker {
        settings: common.settings(ordinal),
        time: arguments.seconds,
        memory: arguments.memory,
        seed: arguments.seed.unwrap_or_else(fresh_seed),
    };
    let lead = |soaked: &SoakRun| format!("{}{name}", mark(soaked.info.environment.simulated));
    let soaked = soaker.supervise(|soaked| {
        let (lead, seconds) = (lead(soaked), soaked.totals.time.as_secs());
        let fetches = counted(soaked.totals.fetches(), "fetch");
        let errors = counted(soaked.totals.errors, "error");
        line.show(format!("{lead}{seconds} s, {fetches}, {errors}"));
    });
    line.bar.finish_and_clear();
    let soaked = soaked.map_err(|error| format!("{name}{}", with_advice(error)))?;
    let verdict = soaked.verdict();
    let saved = verdict.save(&arguments.out).unwrap_or_else(|error| {
        let out = shown(&arguments.out);
        note!("texfuzz: cannot save the case in {out}: {error}");
        None
    });
    let text = if common.json {
        as_json(&soaked, &verdict, saved.as_deref()).to_string()
    } else {
        let lines = as_lines(&soaked, &verdict, saved.as_deref());
        let marked = lines.iter().map(|line| lead(&soaked) + &printable(line));
        marked.collect::<Vec<_>>().join("\n")
    };
    line.bar.suspend(|| say!("{text}"));
    Ok(verdict.status)
}

fn as_lines(soaked: &SoakRun, verdict: &Verdict, saved: Option<&Path>) -> Vec<String> {
    let (info, options, totals) = (&soaked.info, &soaked.options, &soaked.totals);
    let (seconds, environment) = (totals.time.as_secs_f64(), &info.environment);
    let mut lines = vec![
        format!(
            "{} ({}), driver {}, seed {}",
            environment.device, environment.arch, environment.driver, options.seed
        ),
        format!(
            "{} checked in {seconds:.1} s ({:.1e} a second) on {} of {} multiprocessors",
            counted(totals.fetches(), "fetch"),
            totals.fetches() as f64 / seconds.max(1e-9),
            totals.multiprocessors_reached(),
            info.multiprocessors,
        ),
        format!(
            "{} filtered (checked against {}), {} through references",
            HumanCount(totals.filtered_fetches),
            if options.exact {
                "the Hopper model"
            } else {
                "other multiprocessors"
            },
            HumanCount(totals.by_reference),
        ),
        format!(
            "working sets up to {}, of {} allowed",
            HumanBytes(totals.largest_set_bytes as u64),
            HumanBytes(options.memory as u64)
        ),
    ];
    // Other sizes of the same memory mostly say the same again, and `--json` has them.
    let mut described = BTreeSet::new();
    for group in totals.groups() {
        if described.insert((group.resource, group.filtered)) {
            lines.extend(group.sentences());
        }
    }
    lines.extend(totals.sentences());
    if let Some(failure) = totals.failure.as_ref().filter(|_| totals.errors > 0) {
        let cause = code::describe_failure(failure);
        lines.push(format!("it ended early: {cause}"));
    }
    let (name, summary, kind) = (verdict.name(), &verdict.summary, verdict.kind.as_ref());
    let kind = kind.map_or(String::new(), |kind| format!(" ({kind})"));
    let place = saved.map_or(String::new(), |path| format!("; saved as {}", shown(path)));
    lines.push(format!("{name}{kind}: {summary}{place}"));
    lines
}

fn as_json(soaked: &SoakRun, verdict: &Verdict, saved: Option<&Path>) -> Value {
    let (info, options, totals) = (&soaked.info, &soaked.options, &soaked.totals);
    json!({
        "verdict": verdict.name(),
        "kind": verdict.kind,
        "summary": verdict.summary,
        "file": saved.map(shown),
        "simulated": info.environment.simulated,
        "ordinal": info.ordinal,
        "uuid": info.uuid,
        "device": info.environment.device,
        "arch": info.environment.arch,
        "driver": info.environment.driver,
        "profile": soaked.oracle.profile.to_string(),
        "seed": options.seed,
        "seconds": totals.time.as_secs_f64(),
        "fetches": totals.fetches(),
        "filtered_fetches": totals.filtered_fetches,
        "fetches_through_references": totals.by_reference,
        "multiprocessors": info.multiprocessors,
        "multiprocessors_reached": totals.multiprocessors_reached(),
        "memory": options.memory,
        "largest_working_set": totals.largest_set_bytes,
        "stopped": totals.failure.as_ref().map(code::describe_failure),
        "errors": totals.errors,
        "errors_by_multiprocessor": totals.errors_by_multiprocessor,
        "overflow": totals.overflow,
        "groups": totals.groups(),
        "kept": totals.kept_errors.iter().map(error_as_json).collect::<Vec<_>>(),
    })
}

fn error_as_json(error: &WrongFetch) -> Value {
    let (origin, layout) = (&error.origin, &error.origin.texture.layout);
    let spell = |words: &[u32; 4]| spell_words(&words[..if origin.walk.is_some() { 1 } else { 4 }]);
    json!({
        "pass": error.pass,
        "resource": layout.resource,
        "extent": layout.extent,
        "binding": origin.binding,
        "walk": origin.walk,
        "tile": error.tile,
        "position": error.position,
        "expected": spell(&error.expected),
        "got": spell(&error.got),
        "second_read": spell(&error.second_read),
        "plain_load": error.plain_load.map(|word| spell_words(&[word])),
        "multiprocessor": error.multiprocessor,
        "lane": error.lane,
    })
}

#[cfg(test)]
mod tests {
    use super::size;

    #[test]
    fn sizes_take_binary_units() {
        assert_eq!(
            ["65536", "64k", "1.5G", " 2 GiB", "64KB", "1tb"].map(size),
            [1 << 16, 1 << 16, 3 << 29, 2 << 30, 1 << 16, 1 << 40].map(Ok)
        );
        assert_eq!(
            ["0.7G", ".5m", "+1.M", "1e5", "70000 B"].map(size),
            [751_619_276, 1 << 19, 1 << 20, 100_000, 70_000].map(Ok)
        );
        for text in ["", "40", "-1G", "nan", "1X", "G", "1é"] {
            assert!(size(text).is_err(), "{text}");
        }
    }
}
