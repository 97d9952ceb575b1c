//! What the thread that calls the driver leaves to a worker's other threads.

use super::{batch::Batch, generating::BatchRequest};
use crate::device::run::Staging;
use crossbeam_channel::{Receiver, Sender, select_biased, unbounded};
use std::ops::Range;

pub enum Job {
    Generate(BatchRequest, Staging, Sender<(Batch, Staging)>),
    Judge(Batch, Staging, Range<u64>, Again),
}

/// Where the cases go that must run again, unless they have.
pub type Again = Option<Sender<(Batch, Staging)>>;

/// One end of a queue in which judging goes first, so that no finding waits for the batches ahead.
#[derive(Clone)]
pub struct Jobs<End> {
    judging: End,
    generating: End,
}

pub fn queue() -> (Jobs<Sender<Job>>, Jobs<Receiver<Job>>) {
    let ((judge, judging), (generate, generating)) = (unbounded(), unbounded());
    (
        Jobs {
            judging: judge,
            generating: generate,
        },
        Jobs {
            judging,
            generating,
        },
    )
}

impl Jobs<Sender<Job>> {
    pub fn send(&self, job: Job) {
        let _ = match job {
            Job::Judge(..) => self.judging.send(job),
            Job::Generate(..) => self.generating.send(job),
        };
    }
}

impl Iterator for Jobs<Receiver<Job>> {
    type Item = Job;

    /// Ends once the sender is gone and every job is taken.
    fn next(&mut self) -> Option<Job> {
        select_biased! {
            recv(self.judging) -> job => job.or_else(|_| self.generating.recv()).ok(),
            recv(self.generating) -> job => job.or_else(|_| self.judging.recv()).ok(),
        }
    }
}
