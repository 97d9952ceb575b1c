//! Keeps inputs that cost as much as hundreds of others from taking all the time. Most mutations of
//! a shaped kernel make a new one, and thousands of objects or a large texture are slow too.

use crate::{
    case::{Case, Step},
    device::{kernel::Program, run::SHAPED_KEPT},
};
use std::{collections::VecDeque, time::Instant};

/// Costly inputs get this many seconds, and this share of the time.
const ALLOWANCE: f64 = 1.0;
const SHARE: f64 = 0.1;
const LARGE_TEXTURE_BYTES: usize = 16 << 10;

/// Rough costs in seconds. The worker's real ones are known too late.
const KERNEL: f64 = 15e-3;
const SIMULATED_KERNEL: f64 = 0.5e-3;
const OBJECT: f64 = 5e-6;
const TEXTURE_BYTE: f64 = 10e-9;
const TILE_POOL: f64 = 0.5e-3;

pub struct TimeBudget {
    started: Instant,
    spent: f64,
    kernel_cost: f64,
    /// The shaped kernels that the worker has loaded, the one used last first.
    loaded: VecDeque<Program>,
}

impl TimeBudget {
    pub fn new(simulated: bool) -> Self {
        Self {
            started: Instant::now(),
            spent: 0.0,
            kernel_cost: if simulated { SIMULATED_KERNEL } else { KERNEL },
            loaded: VecDeque::new(),
        }
    }

    /// Whether there is time for a case. If so, it is charged.
    pub fn admits(&mut self, case: &Case) -> bool {
        let programs = case
            .bindings()
            .iter()
            .map(|&binding| Program::new(case, binding));
        let shaped: Vec<_> = programs.filter(|program| !program.is_plain()).collect();
        let new = shaped.iter().filter(|it| !self.loaded.contains(it)).count();
        let cost = new as f64 * self.kernel_cost + cost_of_size(case);
        if cost > 0.0 && self.spent > ALLOWANCE + SHARE * self.started.elapsed().as_secs_f64() {
            return false;
        }
        self.spent += cost;
        for program in shaped {
            self.loaded.retain(|other| *other != program);
            self.loaded.push_front(program);
        }
        self.loaded.truncate(SHAPED_KEPT);
        true
    }
}

/// Nothing, for a case of the usual size.
fn cost_of_size(case: &Case) -> f64 {
    let sizes = case
        .textures
        .iter()
        .map(|texture| texture.filled_bytes() + texture.layout.footprint() / 1024);
    let moved = case.steps.iter().map(|step| {
        let peer = match step {
            Step::Copy { texture, copy } => {
                copy.peer_side(&case.textures[*texture].layout).0.bytes()
            }
            _ => 0,
        };
        peer + step.dumped_bytes(&case.textures).unwrap_or(0)
    });
    let bytes: usize = sizes
        .chain(moved)
        .filter(|&bytes| bytes > LARGE_TEXTURE_BYTES)
        .sum();
    let counts = case.steps.iter().map(|step| match *step {
        Step::Recreate { times: count, .. } | Step::Hold { count, .. } => count,
        _ => 0,
    });
    let objects: u32 = counts
        .filter(|&count| count >= Step::LEAK_CHECK_TIMES)
        .sum();
    let pooled = case
        .textures
        .iter()
        .filter(|it| it.layout.allocator.has_pool());
    bytes as f64 * TEXTURE_BYTE + f64::from(objects) * OBJECT + pooled.count() as f64 * TILE_POOL
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(more: &str) -> Case {
        let text = format!(
            r#"version = 1
            texture = {{ resource = "linear", format = "u32", extent = [4], pattern = "random" }}
            sampler = {{ binding = "object" }}
            fetch = {{ op = "index", at = [1] }}
            {more}"#
        );
        text.parse().unwrap()
    }

    #[test]
    fn only_costly_cases_are_turned_away_when_time_is_short() {
        let shaped = |taps| case(&format!("kernel = {{ taps = {taps} }}"));
        let many_objects = case(r#"step = [{ do = "hold", count = 4200 }, { do = "fetch" }]"#);
        let copy = |x| {
            case(&format!(
                "step = [{{ do = 'copy', peer.origin = [{x}] }}, {{ do = 'fetch' }}]"
            ))
        };
        let mut budget = TimeBudget::new(false);
        assert!(budget.admits(&shaped(2)) && budget.admits(&many_objects));
        budget.spent = f64::INFINITY;
        assert!(budget.admits(&case("")) && budget.admits(&shaped(2)));
        assert!(!budget.admits(&shaped(3)) && !budget.admits(&many_objects));
        assert!(budget.admits(&copy(10)) && !budget.admits(&copy(100_000)));
    }
}
