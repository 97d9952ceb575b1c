//! Launches put off for a while, so that cases with one kernel share one.

use super::{Runner, modules::Loaded, queue::Fetches};
use crate::case::{Case, Failure, Launch};
use std::rc::Rc;

/// With more than this many open, all are launched, so that the device works while the host does.
const MOST_OPEN: usize = 4;

#[derive(Default)]
pub struct SharedLaunches {
    open: Vec<SharedLaunch>,
    /// The flights whose launch was refused.
    pub refused: Vec<(usize, Failure)>,
}

struct SharedLaunch {
    loaded: Rc<Loaded>,
    shape: Launch,
    grid: [u32; 2],
    records: Vec<u32>,
    /// The most of any record.
    fetches_per_thread: usize,
    /// The flight of each record.
    flights: Vec<usize>,
}

impl Runner {
    pub(super) fn share_launch(
        &mut self,
        flight: usize,
        case: &Case,
        loaded: &Rc<Loaded>,
        record: &[u32],
    ) {
        let schedule = case.schedule();
        let (shape, grid) = (case.launch, schedule.grid());
        let suits = |open: &SharedLaunch| {
            Rc::ptr_eq(&open.loaded, loaded)
                && (open.shape.block, open.shape.grid) == (shape.block, shape.grid)
        };
        let index = self.shared.open.iter().position(suits).unwrap_or_else(|| {
            if self.shared.open.len() == MOST_OPEN {
                self.launch_shared();
            }
            self.shared.open.push(SharedLaunch {
                loaded: loaded.clone(),
                shape,
                grid,
                records: Vec::new(),
                fetches_per_thread: 0,
                flights: Vec::new(),
            });
            self.shared.open.len() - 1
        });
        let launch = &mut self.shared.open[index];
        // Threads past a record's own count return at once.
        launch.grid[0] = launch.grid[0].max(grid[0]);
        launch.fetches_per_thread = launch.fetches_per_thread.max(schedule.fetches_per_thread());
        launch.records.extend_from_slice(record);
        launch.flights.push(flight);
    }

    pub(super) fn launch_shared(&mut self) {
        for SharedLaunch {
            loaded,
            shape,
            grid: [across, down],
            records,
            fetches_per_thread,
            flights,
        } in std::mem::take(&mut self.shared.open)
        {
            let launched = self.launch_fetches(&Fetches {
                function: loaded.function,
                grid: [across, down, flights.len() as u32],
                block: shape.block,
                records: &records,
                handles: &[],
                per_thread: fetches_per_thread,
                may_overlap: flights != [0],
            });
            if let Err(failure) = launched {
                self.shared
                    .refused
                    .extend(flights.into_iter().map(|flight| (flight, failure.clone())));
            }
        }
    }
}
