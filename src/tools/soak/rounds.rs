//! The order of a soak's passes, and how long each launch takes.

use super::{
    filter::{self, Table},
    points::{SMALLEST_BYTES, Sweep, WorkingSet},
    rig::Rig,
    totals::{SoakTotals, Walk},
};
use crate::{
    case::{Binding, Named, Resource, SCRAMBLE_INVERTED},
    device::driver::{Called, Device},
    random::Random,
};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// Each working set is this many times the one before.
const GROWTH: usize = 8;
/// A launch this long hides its own cost, and is far from any display watchdog.
const LAUNCH_TIME: Duration = Duration::from_millis(5);
/// A size whose eighteen passes would take longer is too large for the device.
const LONGEST_SIZE_TIME: Duration = Duration::from_secs(30);
const MAX_TRIPS: u32 = 4096;
/// Runs and random reads use a cache line a lane, and are about this much slower than windows.
const SCATTER_COST: u32 = 8;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SoakOptions {
    /// The smallest working set is checked in every way even if that takes longer.
    pub time: Duration,
    /// Bytes of the largest working set.
    pub memory: usize,
    /// Whether the Hopper model gives the answers of filtered fetches.
    pub exact: bool,
    pub seed: u64,
}

/// Runs until the time is up, a call fails, or `go_on` says to stop. It sees each pass's totals.
pub fn soak(
    device: &Device,
    options: SoakOptions,
    go_on: &mut dyn FnMut(&SoakTotals) -> bool,
) -> SoakTotals {
    let (mut totals, began) = (SoakTotals::default(), Instant::now());
    let outcome = Rig::new(device).and_then(|mut rig| {
        rig.proves = true;
        let mut soak = Soak {
            rig,
            options,
            began,
            random: Random::new(options.seed),
            point_trips: None,
            filter_trips: [None; filter::KINDS.len()],
            totals: &mut totals,
            go_on,
            stopped: false,
            sizes_done: 0,
        };
        soak.run()
    });
    totals.failure = outcome.err();
    totals.time = began.elapsed();
    totals
}

struct Soak<'a> {
    rig: Rig<'a>,
    options: SoakOptions,
    began: Instant,
    random: Random,
    /// Trips that take [`LAUNCH_TIME`], once they are measured.
    point_trips: Option<u32>,
    filter_trips: [Option<u32>; filter::KINDS.len()],
    totals: &'a mut SoakTotals,
    go_on: &'a mut dyn FnMut(&SoakTotals) -> bool,
    stopped: bool,
    sizes_done: usize,
}

impl Soak<'_> {
    fn run(&mut self) -> Called<()> {
        let memory = self.options.memory;
        let smaller =
            std::iter::successors(Some(SMALLEST_BYTES), |bytes| bytes.checked_mul(GROWTH));
        let smaller = smaller.take_while(|&bytes| bytes < memory);
        let sizes: Vec<_> = smaller.chain([memory]).collect();
        while !self.is_over() {
            let mut time_a_byte = 0.0;
            for &bytes in &sizes {
                // A single pass cannot be cut short, so a size is skipped unless a few fit.
                let left = self.options.time.saturating_sub(self.began.elapsed());
                let allowed = (4 * left).min(LONGEST_SIZE_TIME).as_secs_f64();
                if self.is_over() || time_a_byte * bytes as f64 > allowed {
                    break;
                }
                let start = Instant::now();
                for resource in [Resource::Array, Resource::Linear, Resource::Pitch2d] {
                    self.check_points(resource, bytes)?;
                }
                time_a_byte = start.elapsed().as_secs_f64() / bytes as f64;
                self.check_filters()?;
                self.sizes_done += 1;
            }
        }
        Ok(())
    }

    fn is_over(&self) -> bool {
        self.stopped || (self.sizes_done > 0 && self.began.elapsed() >= self.options.time)
    }

    fn show_progress(&mut self) {
        self.totals.time = self.began.elapsed();
        self.stopped = !(self.go_on)(self.totals);
    }

    /// Objects and references take turns, if the driver has references.
    fn binding(&self, turn: usize) -> Binding {
        let by_reference = (self.sizes_done + turn) % 2 == 1;
        if by_reference && self.rig.device.has("cuModuleGetTexRef") {
            Binding::Reference
        } else {
            Binding::Object
        }
    }

    fn check_points(&mut self, resource: Resource, bytes: usize) -> Called<()> {
        if self.is_over() {
            return Ok(());
        }
        let mut set = WorkingSet::new(self.rig.device, resource, bytes)?;
        let seed = self.random.bits() as u32;
        for (turn, seed) in [seed, seed ^ SCRAMBLE_INVERTED].into_iter().enumerate() {
            set.fill(&mut self.rig, seed)?;
            for &walk in Walk::ALL {
                if self.is_over() {
                    return Ok(());
                }
                let sweep = Sweep::new(walk, self.binding(turn), self.random.bits() as u32);
                let rig = &mut self.rig;
                let trips = calibrated(&mut self.point_trips, |trips| {
                    set.sweep(rig, sweep.lasting(trips, false)).map(drop)
                })?;
                let cost = if walk == Walk::Window {
                    1
                } else {
                    SCATTER_COST
                };
                let pass = set.sweep(rig, sweep.lasting(trips / cost, true))?;
                self.totals.add_points(pass, sweep.binding, set.bytes());
                self.show_progress();
            }
        }
        Ok(())
    }

    fn check_filters(&mut self) -> Called<()> {
        for kind in 0..filter::KINDS.len() {
            if self.is_over() {
                break;
            }
            let (binding, rig) = (self.binding(kind), &mut self.rig);
            let table = Table::new(rig, kind, binding, self.options.exact, &mut self.random)?;
            let trips = calibrated(&mut self.filter_trips[kind], |trips| {
                table.repeat(rig, trips, false).map(drop)
            })?;
            self.totals
                .add_filtered(table.repeat(rig, trips, true)?, binding);
            self.show_progress();
        }
        Ok(())
    }
}

/// The trips at which a launch takes [`LAUNCH_TIME`], measured unless they are known.
pub(super) fn calibrated(
    known: &mut Option<u32>,
    mut launch: impl FnMut(u32) -> Called<()>,
) -> Called<u32> {
    if let Some(trips) = *known {
        return Ok(trips);
    }
    // The first launch waits for the compiler.
    launch(1)?;
    let mut trips = 1;
    loop {
        let start = Instant::now();
        launch(trips)?;
        if start.elapsed() >= LAUNCH_TIME || trips == MAX_TRIPS {
            return Ok(*known.insert(trips));
        }
        trips *= 2;
    }
}
