//! Sharing work among the cores.
//!
//! The threads live for one call. A pool would be lost when a process forks, as Python's
//! `multiprocessing` does, and the next call in the child would wait for it for ever.

use std::{num::NonZeroUsize, sync::Mutex, thread};

/// Does every job, on at most `limit` threads or else on all cores. The caller's thread is one of them.
pub fn for_each<J: Send>(
    jobs: impl ExactSizeIterator<Item = J> + Send,
    limit: Option<NonZeroUsize>,
    work: impl Fn(J) + Sync,
) {
    if jobs.len() <= 1 {
        return jobs.for_each(work);
    }
    let cores = limit.or_else(|| thread::available_parallelism().ok());
    let threads = cores.map_or(1, NonZeroUsize::get).min(jobs.len());
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().ok()?.next();
    let take_jobs = || std::iter::from_fn(next).for_each(&work);
    thread::scope(|scope| {
        for _ in 1..threads {
            // If the system refuses a thread, the others do its share.
            drop(thread::Builder::new().spawn_scoped(scope, take_jobs));
        }
        take_jobs();
    });
}
