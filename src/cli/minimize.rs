//! `texfuzz minimize`

use super::{
    common::{Common, Done},
    folder::for_each_case,
    summary,
};
use crate::{
    device::child,
    search::store::{self, cannot_write, read_case},
    status::Status,
    tools::inspect::minimize::{check_output, minimize},
};
use std::path::{Path, PathBuf};

/// Shrink a failing case, or a known deviation
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  texfuzz minimize corpus/cases/unused-axis-border.toml --out small.toml"
)]
pub struct Arguments {
    /// A case file, a raw libFuzzer input, or a folder of them
    case: PathBuf,
    /// Where to write the minimized case; for a folder, the folder of the minimized cases
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// Replace a minimized case if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(arguments: &Arguments, common: &Common) -> Done {
    for_each_case(&arguments.case, |path, name| {
        let below = name.map(|name| arguments.out.join(name).with_extension("toml"));
        run_one(
            path,
            below.as_ref().unwrap_or(&arguments.out),
            arguments.force,
            common,
        )
    })
}

fn run_one(path: &Path, out: &Path, force: bool, common: &Common) -> Done {
    let case = read_case(path)?;
    store::refuse_input(out).map_err(cannot_write(out))?;
    check_output(out, force)?;
    child::finish_cleanly_on_signals();
    let device = common.open()?;
    let simulated = device.info.environment.simulated;
    let (status, saved) = minimize(device, (path, case), out, |text| note!("texfuzz: {text}"))?;
    let Some(found) = saved else {
        return Ok(status);
    };
    if common.json {
        let mut line = serde_json::to_value(&found)?;
        line["verdict"] = if status == Status::Finding {
            "finding"
        } else {
            "known-deviation"
        }
        .into();
        line["simulated"] = simulated.into();
        say!("{line}");
    } else {
        say!("{}{}", summary::mark(simulated), summary::found(&found));
    }
    Ok(status)
}
