//! How time and memory grow with the size of a case.

use super::timing::Measured;
use crate::{
    case::Case,
    device::{
        child::resident_bytes,
        driver::Trace,
        isolated::Settings,
        judge::{Oracle, Verdict},
        run::Runner,
    },
};
use procfs::process::Process;
use std::{fs, time::Instant};

pub struct Cost {
    pub seconds: f64,
    pub mebibytes: f64,
}

/// What it costs to run and judge a bilinear fetch of every texel of two million, then of twenty.
pub fn costs(settings: &Settings) -> Measured<[Cost; 2]> {
    let mut runner = Runner::open(&settings.driver, settings.device, Trace::unwatched())?;
    let info = &runner.device.info;
    let oracle = Oracle::new(settings.profile, &info.environment, info.limits);
    let mut measure = |rows: u32| -> Measured<Cost> {
        let case: Case = format!(
            r#"version = 1
            texture = {{ resource = "array", format = "f32", extent = [2048, {rows}], pattern = "ordinary" }}
            sampler = {{ binding = "object", filter = "linear" }}
            fetch = {{ sweep = {{ from = [0.3, 0.6], step = [1, 1], count = [2048, {rows}] }} }}"#
        )
        .parse()?;
        // This resets the peak.
        fs::write("/proc/self/clear_refs", "5")?;
        let (start, before) = (Instant::now(), resident_bytes(std::process::id()));
        let verdict = oracle.judge(&case, &runner.run(&case)).verdict;
        if verdict != Verdict::Pass {
            return Err(format!("the large case gave the verdict {}", verdict.name()).into());
        }
        let peak_kib = Process::myself()?.status()?.vmhwm;
        let grown = (1024 * peak_kib.ok_or("the peak memory is not known")?).saturating_sub(before);
        Ok(Cost {
            seconds: start.elapsed().as_secs_f64(),
            mebibytes: (grown >> 20) as f64,
        })
    };
    measure(1)?;
    Ok([measure(1024)?, measure(10_240)?])
}
