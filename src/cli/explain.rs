//! `texfuzz explain`

use super::{
    common::{Common, Done},
    folder::for_each_case,
};
use crate::{
    case::{Printed, Reported},
    device::{child, judge::Verdict},
    explain::diagnose::{self, Origin, Subject},
    search::store::{read_case, shown},
    tools::inspect::examine::{Examined, status, take_claim},
};
use std::{
    error::Error,
    path::{Path, PathBuf},
};

/// Say what a case should return, what came back, and why
#[derive(clap::Args)]
#[command(after_help = "\
With no driver installed, it works from the case's recording, or else from the model alone.

Example:
  texfuzz explain case.toml --at 1.5,0.5 --got 0.196078 --expected 50
  texfuzz explain corpus/cases/wrap-unnormalized.toml
  texfuzz explain corpus/cases/border-as-clamp.toml --driver sim:border-as-clamp")]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Explain the fetch at these coordinates; a layer and a level follow them
    #[arg(long, value_name = "X,Y,Z", value_parser = Printed::list, allow_hyphen_values = true)]
    at: Option<Numbers>,
    /// What your program printed for that fetch, with commas between channels
    #[arg(long, value_name = "VALUE", value_parser = Printed::list, allow_hyphen_values = true)]
    got: Option<Numbers>,
    /// What you expected it to print
    #[arg(long, value_name = "VALUE", value_parser = Printed::list, allow_hyphen_values = true)]
    expected: Option<Numbers>,
}

/// The alias makes clap take the list as one value.
type Numbers = Vec<Printed>;

/// The case, and where its results are to come from.
#[derive(clap::Args)]
pub struct Input {
    /// A case file, a raw libFuzzer input, or a folder of them
    pub case: PathBuf,
    /// Use the stored [observed] results, and no driver
    #[arg(long)]
    recorded: bool,
}

impl Input {
    /// As [`for_each_case`].
    pub fn for_each(&self, mut run: impl FnMut(&Self, Option<&Path>) -> Done) -> Done {
        for_each_case(&self.case, |case, name| {
            run(
                &Self {
                    case: case.into(),
                    ..*self
                },
                name,
            )
        })
    }

    pub fn examine(&self, flags: Reported, common: &Common) -> Result<Examined, Box<dyn Error>> {
        let mut file = read_case(&self.case)?;
        let claim = take_claim(&mut file, flags)
            .map_err(|error| format!("{}: {error}", shown(&self.case)))?;
        if self.recorded && file.observed.is_none() && claim.is_none() {
            let path = shown(&self.case);
            return Err(format!(
                "{path} has no [observed] results; drop --recorded to use a driver or the model"
            )
            .into());
        }
        child::give_up_soon_after_signals();
        let opened = if self.recorded {
            None
        } else {
            common.open_if_installed()?
        };
        if opened.is_none() && !self.recorded {
            let basis = if file.observed.is_some() {
                "the case's recording"
            } else {
                "the model alone"
            };
            note!("No CUDA driver is installed, so this works from {basis}.");
        }
        Ok(Examined::new(file, claim, opened, common.profile)?)
    }
}

/// The fields that every JSON line about a subject has.
pub fn json(input: &Input, subject: &Subject, mut line: serde_json::Value) -> serde_json::Value {
    line["file"] = input.case.display().to_string().into();
    let is_predicted =
        subject.origin == Origin::Model && !matches!(subject.verdict, Verdict::Misuse(_));
    line["verdict"] = (!is_predicted).then(|| subject.verdict.name()).into();
    line["kind"] = serde_json::json!(subject.verdict.finding().map(|finding| finding.kind));
    line["deviation"] = serde_json::json!(subject.deviation());
    line["simulated"] = subject.is_simulated().into();
    line["source"] = serde_json::json!(subject.origin);
    line["frequency"] = serde_json::json!(subject.frequency);
    line
}

pub fn run(arguments: &Arguments, common: &Common) -> Done {
    arguments.input.for_each(|input, name| {
        let has_heading = name.is_some() && !common.json;
        has_heading.then(|| say!("{}:", shown(&input.case)));
        let done = explain(input, arguments, common);
        has_heading.then(|| say!(""));
        done
    })
}

fn explain(input: &Input, arguments: &Arguments, common: &Common) -> Done {
    let flags = Reported {
        at: arguments.at.clone().unwrap_or_default(),
        got: arguments.got.clone().unwrap_or_default(),
        expected: arguments.expected.clone().unwrap_or_default(),
    };
    let (subject, explanation) = input
        .examine(flags, common)?
        .explain(|| note!("Running the controls and the nearest variants."));
    if common.json {
        say!(
            "{}",
            json(input, &subject, serde_json::to_value(&explanation)?)
        );
    } else {
        say!(
            "{}",
            diagnose::for_terminal(&explanation.blocks(&subject)).trim_end()
        );
    }
    Ok(status(&subject))
}
