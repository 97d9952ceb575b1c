//! The one test that tells a leak from what other processes do to the device's free memory.
//!
//! A case that recreates many objects suspects a leak if memory falls in step with them. A neighbour
//! that allocates steadily gives the same picture, so the suspicion needs a control.

use crate::{
    case::{Case, Failure, Observation},
    device::{driver::Called, run::Runner},
};
use std::{
    thread,
    time::{Duration, Instant},
};

/// Starts the reason why a case with a suspected leak has no verdict.
pub const LEAK_IN_DOUBT: &str = "a leak could not be checked";
/// How often the loss must return, each time after a quiet control.
const ROUNDS: u32 = 3;
/// Memory that changes by more than this share of the loss, while nothing runs, spoils the check.
const NOISE_DIVISOR: u64 = 16;

/// Runs a case. A leak in the result is one that passed the test, and one that did not leaves the
/// case unsupported, with the reason.
pub fn run_with_control(runner: &mut Runner, case: &Case) -> Observation {
    let start = Instant::now();
    let seen = runner.run(case);
    let Some(Failure::Leak { bytes, .. }) = seen.failure else {
        return seen;
    };
    let took = start.elapsed();
    match doubt(runner, case, bytes, took) {
        Ok(None) => seen,
        Ok(Some(doubt)) => {
            let reason = format!("{LEAK_IN_DOUBT}: {doubt}");
            Failure::Unsupported { reason }.into()
        }
        Err(failure) => failure.into(),
    }
}

fn doubt(
    runner: &mut Runner,
    case: &Case,
    lost: u64,
    took: Duration,
) -> Called<Option<&'static str>> {
    for _ in 0..ROUNDS {
        let before = runner.device.free_bytes()?;
        thread::sleep(took);
        if before.abs_diff(runner.device.free_bytes()?) as u64 > lost / NOISE_DIVISOR {
            return Ok(Some("another process is changing the device's free memory"));
        }
        match runner.run(case).failure {
            Some(Failure::Leak { .. }) => {}
            Some(other) => return Err(other),
            None => {
                return Ok(Some(
                    "free memory fell in one run of the case and not in the next",
                ));
            }
        }
    }
    Ok(None)
}
