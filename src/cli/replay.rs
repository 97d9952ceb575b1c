//! `texfuzz replay`

use super::{
    common::{Common, Done},
    summary,
};
use crate::{
    case::printable,
    device::judge::{Mended, Verdict},
    model::Profile,
    search::store::{self, shown},
    tools::inspect::replay::{Replayed, Totals},
};
use serde_json::json;
use std::path::PathBuf;

/// Run case files, folders of them, or raw libFuzzer inputs
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  texfuzz replay crash-repros\n  texfuzz replay --recorded corpus/cases"
)]
pub struct Arguments {
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Judge each file's stored results, with no driver
    #[arg(long, conflicts_with = "record")]
    recorded: bool,
    /// Store what this device returns in each file
    #[arg(long)]
    record: bool,
}

pub fn run(arguments: &Arguments, common: &Common) -> Done {
    let paths: Vec<_> = arguments
        .paths
        .iter()
        .flat_map(|path| store::expand(path))
        .collect();
    if paths.is_empty() {
        return Err("there is no case file in these folders".into());
    }
    // Bad files are named even where there is no driver.
    let mut device = (!arguments.recorded).then(|| common.open());
    let mut totals = Totals::default();
    for path in paths {
        let read = path.and_then(|path| {
            Ok((
                store::read_case(&path).map_err(|error| error.to_string())?,
                path,
            ))
        });
        let replayed = match (read, &mut device) {
            (Err(error), _) => Err(error),
            (Ok(_), Some(Err(_))) => continue,
            (Ok((file, path)), None) => Replayed::recorded(path, file, common.profile),
            (Ok((file, path)), Some(Ok(device))) => {
                Replayed::run(path, file, device, arguments.record)
            }
        };
        totals.add(replayed.as_ref().ok());
        match replayed {
            Ok(replayed) => print(&replayed, common.json),
            Err(error) => note!("texfuzz: {error}"),
        }
    }
    device.transpose()?;
    if totals.files > 1 && !common.json {
        print_totals(&totals);
    }
    if let Some(gone) = Mended::describe(&totals.gone).filter(|_| !common.json) {
        say!("{}{gone}", summary::mark(totals.simulated));
    }
    Ok(totals.status())
}

impl Replayed {
    fn text(&self) -> String {
        let verdict = &self.judgement.verdict;
        match verdict {
            Verdict::Pass => format!(
                "pass: {}",
                summary::fetches(self.judgement.tally(), self.profile)
            ),
            Verdict::Finding(finding) => format!("finding ({}): {}", finding.kind, finding.summary),
            Verdict::KnownDeviation(deviation, _) => {
                format!("known-deviation ({deviation}): {}", deviation.summary())
            }
            Verdict::Misuse(misuse) => format!("misuse: {misuse}"),
            Verdict::Unsupported(reason) => format!("unsupported: {reason}"),
        }
    }

    fn json(&self) -> serde_json::Value {
        let (verdict, tally) = (&self.judgement.verdict, self.judgement.tally());
        let mut line = json!({
            "file": self.path.to_string_lossy(), "verdict": verdict.name(), "simulated": self.environment.simulated,
            "profile": self.profile, "fetches": tally, "message": self.text(),
        });
        match verdict {
            Verdict::Finding(finding) => {
                (line["kind"], line["wrong"]) = (json!(finding.kind), json!(finding.wrong));
                if let Some(failure) = &finding.failure {
                    line["failed_call"] = json!(failure.call());
                    line["code"] = json!(finding.code());
                }
                if let Some(deviation) = finding.deviation {
                    line["deviation"] = json!(deviation);
                }
            }
            Verdict::KnownDeviation(deviation, _) => line["deviation"] = json!(deviation),
            Verdict::Misuse(misuse) => {
                (line["rule"], line["fix"]) = (json!(misuse.rule), json!(misuse.fix))
            }
            Verdict::Pass | Verdict::Unsupported(_) => {}
        }
        if let Some((environment, changes)) = &self.since {
            line["changed"] = json!(changes.count);
            line["changes"] = json!(changes.first);
            line["recorded_on"] = json!(environment);
            line["gone"] = json!(self.gone);
        }
        line
    }
}

fn print(replayed: &Replayed, as_json: bool) {
    let (mark, path) = (
        summary::mark(replayed.environment.simulated),
        shown(&replayed.path),
    );
    if as_json {
        say!("{}", replayed.json());
    } else {
        say!("{mark}{path}: {}", printable(&replayed.text()));
        if let Some((environment, changes)) = replayed.changes() {
            let (count, place) = (changes.count, printable(&environment.to_string()));
            say!("{mark}  {count} changed since the recording on {place}");
            for change in &changes.first {
                say!("{mark}    {}", printable(change));
            }
        }
    }
    if replayed.environment.device.is_empty() && replayed.judgement.verdict.fault().is_some() {
        note!(
            "{path} names no device. Values that were typed in show no fault of a driver; ask `explain`."
        );
    }
    if let Some(reason) = &replayed.unsaved {
        note!("texfuzz: {path}: not recorded: {reason}");
    }
}

fn print_totals(totals: &Totals) {
    let counts = totals.verdicts.iter();
    let verdicts: Vec<_> = counts
        .map(|(name, count)| format!("{count} {name}"))
        .collect();
    let changed = match totals.changed {
        0 => String::new(),
        count => format!("; {count} changed since recorded"),
    };
    let profile = match totals.any_under_hopper {
        true => Profile::Hopper,
        false => Profile::Documented,
    };
    let (mark, files) = (summary::mark(totals.simulated), totals.files);
    let (verdicts, fetches) = (verdicts.join(", "), summary::fetches(totals.tally, profile));
    say!("{mark}{files} files: {verdicts}; {fetches}{changed}");
}
