//! What the checks cost: each kernel beside its twin that only fetches.

use super::{
    Checked, Walk, calibrated,
    filter::Table,
    points::{Sweep, WorkingSet},
    rig::Rig,
};
use crate::{
    case::{Binding, Resource},
    device::driver::{Called, Device},
    random::Random,
};
use serde::Serialize;
use std::time::{Duration, Instant};

/// Fetches a second.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Rates {
    pub checked: f64,
    pub unchecked: f64,
    /// Errors that the checked kernel counted. With any, its rate includes their reporting.
    pub errors: u64,
}

/// The rates of point fetches in windows over an array of `bytes`, and of bilinear fetches of
/// four `f32` channels. Each pair takes about `time`.
pub fn rates(device: &Device, bytes: usize, time: Duration) -> Called<[Rates; 2]> {
    let rig = &mut Rig::new(device)?;
    let mut set = WorkingSet::new(device, Resource::Array, bytes)?;
    set.fill(rig, 1)?;
    let sweep = Sweep::new(Walk::Window, Binding::Object, 0);
    let points = compare(time, |trips, checked| {
        set.sweep(rig, sweep.lasting(trips, checked))
    })?;
    let table = Table::new(rig, 0, Binding::Object, false, &mut Random::new(1))?;
    let filtered = compare(time, |trips, checked| table.repeat(rig, trips, checked))?;
    Ok([points, filtered])
}

/// The two kernels take turns, so that clocks and neighbours affect both alike.
fn compare(time: Duration, mut run: impl FnMut(u32, bool) -> Called<Checked>) -> Called<Rates> {
    run(1, true)?;
    let trips = calibrated(&mut None, |trips| run(trips, false).map(drop))?;
    let (began, mut totals, mut errors) = (Instant::now(), [(0, Duration::ZERO); 2], 0);
    loop {
        for (checked, (fetches, spent)) in [true, false].into_iter().zip(&mut totals) {
            let start = Instant::now();
            let pass = run(trips, checked)?;
            *spent += start.elapsed();
            *fetches += pass.total();
            errors += pass.errors;
        }
        if began.elapsed() >= time {
            break;
        }
    }
    let [checked, unchecked] = totals.map(|(fetches, spent)| fetches as f64 / spent.as_secs_f64());
    Ok(Rates {
        checked,
        unchecked,
        errors,
    })
}
