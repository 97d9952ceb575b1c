//! Figures that come from running a program: a cargo-fuzz target, `conform`, or another release.

use super::timing::Measured;
use crate::{device::isolated::Settings, search::campaign::Stats};
use serde::Deserialize;
use serde_json::Value;
use std::{
    io::{BufRead, BufReader},
    path::{self, Path},
    process::{Command, Stdio},
    time::{Duration, Instant},
};
use tempfile::TempDir;

pub const BASELINE_CAMPAIGN: &str = "campaign, baseline case";
pub const MIXED_CAMPAIGN: &str = "campaign, default mix";

/// Runs programs with a kernel cache of their own, which starts empty.
pub struct Scratch<'a> {
    folder: TempDir,
    settings: &'a Settings,
    out: &'a Path,
}

impl<'a> Scratch<'a> {
    pub fn new(settings: &'a Settings, out: &'a Path) -> Measured<Self> {
        let folder = tempfile::tempdir()?;
        Ok(Self {
            folder,
            settings,
            out,
        })
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .env("CUDA_CACHE_PATH", self.folder.path().join("cache"))
            .env("TEXFUZZ_JSON", "true")
            .env("TEXFUZZ_DRIVER", self.settings.driver.to_string())
            .env("TEXFUZZ_DEVICE", self.settings.device.to_string())
            .env("TEXFUZZ_OUT", self.out)
            .stderr(Stdio::null());
        command
    }

    fn output(mut command: Command) -> Measured<Vec<u8>> {
        let output = command.output()?;
        if !output.status.success() {
            let (program, said) = (
                command.get_program(),
                String::from_utf8_lossy(&output.stdout),
            );
            return Err(format!("{} failed ({}): {said}", program.display(), output.status).into());
        }
        Ok(output.stdout)
    }

    /// Cases that a cargo-fuzz target ran and judged a second, over its whole run.
    pub fn libfuzzer(&self, target: &Path, seeds: Option<&Path>, time: Duration) -> Measured<f64> {
        #[derive(Deserialize)]
        struct Summary {
            seconds: f64,
            stats: Stats,
        }
        let (mut command, corpus) = (self.command(&path::absolute(target)?), tempfile::tempdir()?);
        // libFuzzer adds its inputs to the first folder.
        command.arg(corpus.path()).args(seeds);
        command.arg(format!(
            "-artifact_prefix={}/",
            self.folder.path().display()
        ));
        command.arg(format!("-max_total_time={}", time.as_secs().max(1)));
        let summary: Summary = serde_json::from_slice(&Self::output(command)?)?;
        Ok(summary.stats.cases as f64 / summary.seconds)
    }

    /// The seconds that the whole of `conform` takes.
    pub fn conform(&self) -> Measured<f64> {
        let (mut command, start) = (self.command(&std::env::current_exe()?), Instant::now());
        command.arg("conform");
        Self::output(command).map(|_| start.elapsed().as_secs_f64())
    }

    /// Cases a second in another release's campaigns, on the baseline case and on the default mix. Its
    /// benchmark is ended once it has given those figures.
    pub fn released(&self, program: &Path, time: Duration) -> Measured<[f64; 2]> {
        let mut command = self.command(&path::absolute(program)?);
        command.args(["bench", "--seconds", &time.as_secs_f64().to_string()]);
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let lines = child.stdout.take().map(|out| BufReader::new(out).lines());
        let mut figures = lines
            .into_iter()
            .flatten()
            .map_while(|line| serde_json::from_str::<Value>(&line.ok()?).ok());
        let rates = [BASELINE_CAMPAIGN, MIXED_CAMPAIGN]
            .map(|what| figures.find(|figure| figure["what"] == what)?["value"].as_f64());
        child.kill().and_then(|()| child.wait())?;
        match rates {
            [Some(baseline), Some(mix)] => Ok([baseline, mix]),
            _ => Err(format!("{} did not measure its campaigns", program.display()).into()),
        }
    }
}
