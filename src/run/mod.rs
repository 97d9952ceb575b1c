//! Runs cases on a driver and reports what came back. It judges nothing.

mod describe;
mod flight;
mod memory;
mod modules;
mod prepare;
mod queue;
mod staging;
#[cfg(test)]
mod stale_tests;
mod steps;
#[cfg(test)]
mod tests;

pub use describe::{object_fields, reference_fields};
pub use prepare::{JUNK, Prepared};

use crate::{
    case::{Case, Failure, Format, Layout, Observation, Shape},
    driver::{Array, Called, Device, Driver, DriverName, OpenError, Trace, encode},
};
use flight::{Deferred, Flight};
use modules::Modules;
use queue::Queue;
use staging::{Heap, Staging};

/// Room for one batch's inputs and outputs, and for its linear memory.
const STAGING_BYTES: usize = 32 << 20;

/// A device with the modules and buffers that are kept from case to case.
pub struct Runner {
    modules: Modules,
    queue: Queue,
    staging: Staging,
    heap: Heap,
    /// Creating an array costs 70 µs when none is alive, and 3 µs otherwise.
    anchor: Option<Array>,
    ruined: bool,
    pub device: Device,
}

impl Runner {
    pub fn open(
        driver: &DriverName,
        ordinal: u32,
        trace: &'static Trace,
    ) -> Result<Self, OpenError> {
        let device = Driver::load(driver, trace)?.open(ordinal)?;
        Ok(Self {
            modules: Modules::default(),
            queue: Queue::default(),
            staging: Staging::mapped(&device, STAGING_BYTES)
                .or_else(|_| Staging::copied(&device, STAGING_BYTES))?,
            heap: Heap::new(&device, STAGING_BYTES)?,
            anchor: device
                .array(&encode::array(&Layout::array(
                    Shape::D2,
                    Format::F32,
                    1,
                    [1; 3],
                )))
                .ok(),
            ruined: false,
            device,
        })
    }

    /// Whether the context fails every call, so that only a new process can go on.
    pub fn is_ruined(&self) -> bool {
        self.ruined
    }

    /// How many modules were compiled so far.
    pub fn modules_loaded(&self) -> u64 {
        self.modules.loaded
    }

    /// Whether a case would wait for a kernel that few other cases will use.
    pub fn needs_new_shaped_kernel(&self, prepared: &Prepared) -> bool {
        prepared
            .passes
            .iter()
            .any(|pass| self.modules.lacks_shaped(&pass.program))
    }

    pub fn prepare(&self, case: Case) -> Prepared {
        Prepared::new(case, &self.device.info)
    }

    /// Runs a valid case, after its earlier ones.
    pub fn run(&mut self, case: &Case) -> Observation {
        let cases = case.earlier.iter().chain([case]);
        let all: Vec<_> = cases.map(|case| self.prepare(case.alone())).collect();
        let mut batches = all.chunks(if case.batched { all.len() } else { 1 });
        let last = batches.try_fold(None, |_, batch| {
            self.run_batch(batch).map(|mut seen| seen.pop())
        });
        last.map_or_else(Observation::from, Option::unwrap_or_default)
    }

    /// Runs cases together, sharing launches and uploads where they can. A failure that cannot be
    /// laid to one case, such as one that ruins the context, fails the batch.
    pub fn run_batch(&mut self, batch: &[Prepared]) -> Called<Vec<Observation>> {
        let mut observations = Vec::with_capacity(batch.len());
        while let [first, ..] = &batch[observations.len()..] {
            let (start, rest) = (observations.len(), &batch[observations.len()..]);
            let mut room = Some(STAGING_BYTES);
            let fitting = rest.iter().take_while(|prepared| {
                room = room.and_then(|room| room.checked_sub(prepared.staging_bytes));
                room.is_some()
            });
            match fitting.count() {
                0 => observations.push(self.run_large(first, start)?),
                count => observations.extend(self.run_together(&rest[..count], start)?),
            }
        }
        Ok(observations)
    }

    /// Runs a case that needs buffers of its own.
    fn run_large(&mut self, prepared: &Prepared, position: usize) -> Called<Observation> {
        let large = match Staging::copied(&self.device, prepared.staging_bytes) {
            Ok(large) => large,
            Err(failure) => return Ok(failure.into()),
        };
        let usual = std::mem::replace(&mut self.staging, large);
        let observations = self.run_together(std::slice::from_ref(prepared), position);
        self.staging = usual;
        Ok(observations?.remove(0))
    }

    fn run_together(
        &mut self,
        cases: &[Prepared],
        first_position: usize,
    ) -> Called<Vec<Observation>> {
        let trace = self.device.api().trace;
        trace.set_workload(cases.iter().map(|prepared| prepared.workload).sum());
        self.modules.trim();
        self.staging.clear();
        self.heap.clear();
        let mut flights: Vec<Flight> = Vec::with_capacity(cases.len());
        let mut deferred = Deferred::default();
        for (index, prepared) in cases.iter().enumerate() {
            trace.set_case(first_position + index);
            let flight = Flight::start(self, prepared, flights.last(), deferred.for_flight(index));
            flights.push(flight);
        }
        deferred.launch(self, &mut flights);
        if let Err(failure) = self.device.synchronize() {
            self.ruined = self.device.synchronize().is_err();
            return Err(first_report_of(failure, &flights));
        }
        Ok(flights
            .into_iter()
            .map(|flight| flight.finish(self))
            .collect())
    }
}

/// A sticky error comes back from every later call. The first call to return it is the one to name.
fn first_report_of(last: Failure, flights: &[Flight]) -> Failure {
    let code_of = |failure: &Failure| match *failure {
        Failure::Error { code, .. } => Some(code),
        _ => None,
    };
    let mut earlier = flights
        .iter()
        .filter_map(|flight| flight.observation.failure.as_ref());
    earlier
        .find(|failure| code_of(failure) == code_of(&last))
        .cloned()
        .unwrap_or(last)
}
