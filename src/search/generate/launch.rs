//! Launch shapes, sized so that a case runs about as many fetches as planned.

use super::choices::Choices;
use crate::case::{Access, Branch, Case, Launch};

#[rustfmt::skip]
const BLOCKS: [[u32; 2]; 16] = [
    [64, 1], [32, 1], [1, 1], [2, 1], [7, 1], [31, 1], [33, 1], [96, 1],
    [128, 1], [256, 1], [8, 8], [16, 12], [16, 16], [5, 3], [1, 40], [32, 4],
];
const LARGE_BLOCKS: [[u32; 2]; 4] = [[512, 1], [1024, 1], [32, 32], [19, 17]];

/// A thread that reads much still needs neighbours, whatever the planned number of fetches.
const LEAST_THREADS: u32 = 4;

/// The launch that the bytes ask for.
pub struct LaunchChoices {
    /// Whether the launch differs from the default.
    varied: bool,
    launch: Launch,
    large_block: [u32; 2],
    /// Blocks on y, when the grid is given.
    rows: Option<u32>,
}

impl LaunchChoices {
    pub fn choose(mut choices: Choices) -> Self {
        let accesses = [
            (Access::Own, 76),
            (Access::Same, 24),
            (Access::Window, 84),
            (Access::Run, 72),
        ];
        Self {
            varied: choices.chance(24),
            launch: Launch {
                block: choices.pick(&BLOCKS),
                grid: None,
                graph: false,
                access: choices.feature(&accesses),
                repeats: choices.weighted(&[(1, 208), (2, 36), (3, 8), (8, 4)]),
            },
            large_block: choices.pick(&LARGE_BLOCKS),
            rows: choices.weighted(&[(None, 200), (Some(1), 28), (Some(2), 20), (Some(3), 8)]),
        }
    }

    /// A shaped kernel always gets a launch of its own.
    pub fn shape(&mut self, large_block: bool) {
        self.varied = true;
        if large_block {
            self.launch.block = self.large_block;
        }
    }

    fn launch(&self) -> Launch {
        if self.varied {
            self.launch
        } else {
            Launch::default()
        }
    }

    /// How many fetches a thread runs over all the launches of the case.
    fn fetches_per_thread(&self, case: &Case) -> u32 {
        let per_read = if case.kernel.branch == Branch::None {
            case.fetches.len()
        } else {
            1
        };
        let launches = case.fetch_steps().count() as u32 * self.launch().repeats;
        case.kernel.taps * case.kernel.trips * per_read as u32 * launches
    }

    /// How many points make about `fetches` fetches.
    pub fn point_count(&self, case: &Case, fetches: u32) -> u32 {
        let reads = case.kernel.taps * case.kernel.trips;
        let least = if reads > 1 { LEAST_THREADS } else { 1 };
        let threads = (fetches / self.fetches_per_thread(case)).max(least);
        match self.launch().access {
            Access::Own | Access::Run => threads * reads,
            Access::Same | Access::Window => threads,
        }
    }

    pub fn apply(&self, case: &mut Case, fetches: u32) {
        case.launch = Launch {
            graph: case.launch.graph,
            ..self.launch()
        };
        let Some(rows) = self.rows.filter(|_| self.varied) else {
            return;
        };
        let column = case.launch.block[0] * case.launch.block[1] * rows;
        // A grid runs whole blocks, which must not multiply the work.
        if column * self.fetches_per_thread(case) <= 4 * fetches.max(16) {
            let threads = case.schedule().threads as u32;
            case.launch.grid = Some([threads.div_ceil(column), rows]);
        }
    }
}
