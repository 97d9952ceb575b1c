//! Which thread reads which point, and where its result lands.
//!
//! Threads are numbered row by row over the whole grid. A thread makes `taps × trips` reads. Each
//! read runs every fetch, or one of them if the kernel branches. Each fetch that runs fills one
//! slot of the output, in that order, unless the kernel accumulates into one slot a thread.

use super::{Access, Arithmetic, Branch, Case, Precision};

/// What every output word holds before a launch, so that "never written" differs from zero. As a
/// float or half a double it is small, so a sum can start from it.
pub const UNWRITTEN: u32 = 0x3e5a_c3a5;

#[derive(Clone, Copy, Debug)]
pub struct Schedule<'a> {
    case: &'a Case,
    pub threads: usize,
    /// Reads a thread.
    pub reads: usize,
    pub thread_stride: usize,
    pub read_stride: usize,
}

/// One fetch that a thread runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Read {
    pub thread: usize,
    /// The loop counter.
    pub trip: usize,
    /// An index into the case's fetches.
    pub fetch: usize,
    /// An index into that fetch's textures.
    pub lane: usize,
    /// An index into that fetch's points.
    pub point: usize,
}

impl Case {
    pub(crate) fn schedule(&self) -> Schedule<'_> {
        let reads = self.kernel.taps as usize * self.kernel.trips as usize;
        let points = self.fetches.iter().map(|fetch| fetch.point_count());
        let points = points.max().unwrap_or(0);
        let launch = &self.launch;
        let threads = match (launch.grid, launch.access) {
            (Some(grid), _) => (grid.iter().chain(&launch.block))
                .fold(1, |product: usize, &n| product.saturating_mul(n as usize)),
            (None, Access::Own | Access::Run) => points.div_ceil(reads),
            (None, Access::Same | Access::Window) => points,
        };
        let (thread_stride, read_stride) = match launch.access {
            Access::Own => (1, threads),
            Access::Same => (0, 1),
            Access::Window => (1, 1),
            Access::Run => (reads, 1),
        };
        Schedule {
            case: self,
            threads,
            reads,
            thread_stride,
            read_stride,
        }
    }
}

impl Arithmetic {
    /// How many words of a fetch it uses.
    pub(crate) fn words(self) -> usize {
        match self.precision {
            Precision::Single => 1,
            Precision::Double => 2,
        }
    }
}

impl Schedule<'_> {
    /// Blocks on x and y.
    pub fn grid(&self) -> [u32; 2] {
        let [width, height] = self.case.launch.block;
        let just_enough = (self.threads as u32).div_ceil(width * height);
        self.case.launch.grid.unwrap_or([just_enough, 1])
    }

    fn fetches_per_read(&self) -> usize {
        match self.case.kernel.branch {
            Branch::None => self.case.fetches.len(),
            Branch::Uniform | Branch::Divergent => 1,
        }
    }

    pub fn fetches_per_thread(&self) -> usize {
        self.reads * self.fetches_per_read()
    }

    /// Fetches that one launch runs.
    pub fn fetches(&self) -> usize {
        self.threads.saturating_mul(self.fetches_per_thread())
    }

    pub fn fetches_per_slot(&self) -> usize {
        match self.case.kernel.arithmetic {
            Some(arithmetic) if arithmetic.accumulate => self.fetches_per_thread(),
            _ => 1,
        }
    }

    pub fn slots(&self) -> usize {
        self.fetches() / self.fetches_per_slot().max(1)
    }

    /// Words a slot. A fetch that uses fewer stores zeros after them.
    pub fn width(&self) -> usize {
        let used = self.case.fetches.iter().map(|fetch| fetch.used as usize);
        let arithmetic = self.case.kernel.arithmetic;
        arithmetic.map_or_else(|| used.fold(1, usize::max), Arithmetic::words)
    }

    /// Whether slot `i` simply holds point `i` of the only fetch, from one texture.
    pub fn is_direct(&self) -> bool {
        matches!(self.case.fetches.as_slice(), [fetch]
            if fetch.textures.len() == 1 && fetch.point_count() == self.threads)
            && self.reads == 1
            && self.thread_stride == 1
            && self.case.kernel.arithmetic.is_none()
    }

    /// The fetches that make up a slot, in order: one, unless the kernel accumulates.
    pub fn slot_reads(&self, slot: usize) -> impl Iterator<Item = Read> + '_ {
        let count = self.fetches_per_slot();
        (slot * count..(slot + 1) * count).map(|index| self.read(index))
    }

    fn read(&self, index: usize) -> Read {
        let (per_thread, per_read) = (self.fetches_per_thread(), self.fetches_per_read());
        let (thread, rest) = (index / per_thread, index % per_thread);
        let read = rest / per_read;
        let fetches = &self.case.fetches;
        let fetch = match self.case.kernel.branch {
            Branch::None => rest % per_read,
            Branch::Uniform => read % fetches.len(),
            Branch::Divergent => (thread + read) % fetches.len(),
        };
        let position = thread * self.thread_stride + read * self.read_stride;
        Read {
            thread,
            trip: read / self.case.kernel.taps as usize,
            fetch,
            lane: thread % fetches[fetch].textures.len(),
            point: position % fetches[fetch].point_count(),
        }
    }
}
