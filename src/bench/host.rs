//! The parts that the host's processor and memory bound.

use super::{Measured, rate};
use crate::{
    campaign::{Settings, resident_bytes},
    case::{Case, State},
    driver::Trace,
    generate,
    judge::{Oracle, Verdict},
    model::hopper,
    run::Runner,
};
use std::{
    convert::Infallible,
    fs,
    hint::black_box,
    time::{Duration, Instant},
};

/// Fetches a second, on the baseline case cut to one channel.
pub fn model(time: Duration) -> f64 {
    let mut case = generate::baseline(&[]);
    let mut state = State::new(&case).texels;
    case.textures[0].layout.channels = 1;
    case.textures[0].texels =
        crate::case::Texels::Bytes(state.remove(0)[..case.textures[0].layout.bytes()].into());
    let (state, fetch) = (State::new(&case), &case.fetches[0]);
    let Ok(rate) = rate(time, || {
        let unit = hopper::Unit::new(state.source(0), fetch.instruction);
        fetch
            .all_points()
            .for_each(|point| _ = black_box(unit.fetch(black_box(&point))));
        Ok::<_, Infallible>(fetch.point_count())
    });
    rate
}

pub struct Cost {
    pub seconds: f64,
    pub mebibytes: f64,
}

fn peak_resident_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(1024 * line.split_whitespace().next()?.parse::<u64>().ok()?)
}

/// What it costs to run and judge a bilinear fetch of every texel of two million, then of twenty.
pub fn scaling(settings: &Settings) -> Measured<[Cost; 2]> {
    let mut runner = Runner::open(&settings.driver, settings.device, Trace::unwatched())?;
    let oracle = Oracle::new(
        settings.profile,
        &runner.device.info.environment,
        runner.device.info.limits,
    );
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
        let (start, before) = (Instant::now(), resident_bytes());
        let verdict = oracle.judge(&case, &runner.run(&case)).verdict;
        if verdict != Verdict::Pass {
            return Err(format!("the large case gave the verdict {}", verdict.name()).into());
        }
        let grown = peak_resident_bytes()
            .ok_or("the peak memory is not known")?
            .saturating_sub(before);
        Ok(Cost {
            seconds: start.elapsed().as_secs_f64(),
            mebibytes: (grown >> 20) as f64,
        })
    };
    measure(1)?;
    Ok([measure(1024)?, measure(10_240)?])
}
