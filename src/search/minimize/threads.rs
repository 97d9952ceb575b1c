//! Simplifications of which thread reads which point.
//!
//! An access pattern is only a short way to write down each thread's points. Spelling them out
//! turns every pattern into the plain one, so that a bug does not get a signature for each.

use super::search::{Search, thin_out};
use crate::case::{Access, Branch, Case, Fetch, Point, Points};

/// Launches with more reads than this keep their pattern.
const MOST_READS: usize = 1 << 14;

/// For each thread, for each of its reads, the point of each fetch.
type Reads = Vec<Vec<Vec<Point>>>;

fn reads(case: &Case) -> Option<Reads> {
    let schedule = case.schedule();
    let points = |thread: usize, read: usize| {
        let position = thread * schedule.thread_stride + read * schedule.read_stride;
        let fetches = case.fetches.iter();
        fetches
            .map(|fetch| fetch.point(position % fetch.point_count()))
            .collect()
    };
    let of_thread = |thread| {
        let reads = 0..schedule.reads;
        reads.map(|read| points(thread, read)).collect()
    };
    let few = schedule.threads.saturating_mul(schedule.reads) <= MOST_READS;
    few.then(|| (0..schedule.threads).map(of_thread).collect())
}

/// Makes the launch run exactly these reads, with the plain access pattern.
fn assign(case: &mut Case, threads: &[Vec<Vec<Point>>]) {
    (case.launch.access, case.launch.grid) = (Access::Own, None);
    for (index, fetch) in case.fetches.iter_mut().enumerate() {
        let of_read = |read: usize| threads.iter().map(move |thread| thread[read][index]);
        fetch.points = Points::List((0..threads[0].len()).flat_map(of_read).collect());
    }
}

/// Attempts the same launch with each thread's points in a list, and then with more threads in
/// place of its repeats.
pub fn spell_out(search: &mut Search) {
    let launch = search.best.launch;
    let plain = launch.access == Access::Own && launch.grid.is_none();
    if let Some(threads) = reads(&search.best).filter(|_| !plain) {
        search.change(|case| assign(case, &threads));
    }
    if let Some(threads) = reads(&search.best).filter(|_| launch.repeats > 1) {
        search.change(|case| {
            assign(case, &[&threads[..], &threads].concat());
            case.launch.repeats = 1;
        });
    }
}

/// Lets the first fetch read the points of all, as further taps.
pub fn merge_fetches(case: &mut Case) {
    let alike = case.fetches.iter().all(|fetch| {
        let first = &case.fetches[0];
        let operands = |it: &Fetch| (it.instruction.op, it.instruction.query, case.shape_of(it));
        operands(fetch) == operands(first)
    });
    let Some(threads) = reads(case).filter(|_| alike) else {
        return;
    };
    let one_by_one = |reads: Vec<Vec<Point>>| {
        let points = reads.into_iter().flatten();
        points.map(|point| vec![point]).collect()
    };
    let threads: Reads = threads.into_iter().map(one_by_one).collect();
    case.kernel.taps *= case.fetches.len() as u32;
    case.kernel.branch = Branch::None;
    case.fetches.truncate(1);
    assign(case, &threads);
}

/// Drops whole threads, and then whole reads, so that the rest keep their points.
pub fn shrink(search: &mut Search) {
    let several_reads =
        |case: &Case| case.launch.access == Access::Own && case.schedule().reads > 1;
    let all = |search: &Search| reads(&search.best).filter(|_| several_reads(&search.best));
    if let Some(threads) = all(search).filter(|_| search.best.launch.grid.is_none()) {
        thin_out(threads, |kept| search.change(|case| assign(case, kept)));
    }
    let kernel = search.best.kernel;
    let Some(threads) = all(search).filter(|_| kernel.taps == 1 || kernel.trips == 1) else {
        return;
    };
    thin_out((0..threads[0].len()).collect(), |kept: &[usize]| {
        let keep = |reads: &Vec<Vec<Point>>| kept.iter().map(|&read| reads[read].clone()).collect();
        search.change(|case| {
            if kernel.taps > 1 {
                case.kernel.taps = kept.len() as u32;
            } else {
                case.kernel.trips = kept.len() as u32;
            }
            assign(case, &threads.iter().map(keep).collect::<Reads>());
        })
    });
}
