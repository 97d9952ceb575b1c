//! Launches of the fetch kernel. In a batch, cases with one kernel share a launch, and long
//! launches run beside the rest.

use super::{
    builder::{ALIGNMENT, Builder},
    kept::{Kept, nth},
    list::{Contents, Op, Scope, Word},
};
use crate::{
    case::Launch,
    device::cuda::{
        call::{Slot, Value},
        module,
    },
};

/// A thread's fetches take a microsecond or more each. With this many, a launch of a few threads
/// holds its stream for longer than the host needs to submit the next.
const LONG_THREAD: usize = 16;
const SIDE_STREAMS: usize = 7;
/// With more shared launches open, all are made, so that the device works while the host does.
const MOST_OPEN: usize = 4;

/// What one case gives a launch: its kernel's record, and the scope of its results.
pub struct Record {
    pub scope: Scope,
    pub pass: Scope,
    pub words: Vec<Word>,
}

pub struct Fetches {
    /// Where the kernel is kept.
    pub kernel: (Scope, Slot),
    pub shape: Launch,
    pub grid: [u32; 2],
    /// One for each layer of the grid.
    pub records: Vec<Record>,
    pub record_bytes: usize,
    /// Those that the kernel takes as parameters.
    pub handles: Vec<Value>,
    /// The most of any record.
    pub per_thread: usize,
    /// Whether it may run beside later work, because that changes nothing that it reads.
    pub may_overlap: bool,
}

#[derive(Default)]
pub struct Launcher {
    /// Launches put off for a while, for later cases to join.
    open: Vec<Fetches>,
    side_launches: usize,
}

impl Launcher {
    pub fn launch(&mut self, builder: &mut Builder, fetches: Fetches) {
        let (repeats, bytes) = (fetches.shape.repeats, fetches.record_bytes);
        let (first, layers) = (builder.list.buffers.len(), fetches.records.len());
        let total = bytes * layers * repeats as usize;
        for (index, record) in fetches.records.into_iter().enumerate() {
            let (contents, alignment) = (
                Contents::Words(record.words, repeats),
                if index == 0 { ALIGNMENT } else { 1 },
            );
            builder.within(record.scope, |it| {
                it.buffer_aligned("record", total / layers, contents, alignment)
            });
        }
        // A thread reads its record again for each fetch, which takes some 7 µs across the bus.
        let records = match builder.in_mirror(first).filter(|_| fetches.per_thread > 2) {
            Some(copy) => {
                builder.upload(copy, builder.host(first), total);
                copy
            }
            None => builder.on_device("record_copy", first),
        };
        let mut stream = builder.stream();
        if builder.list.pinned
            && builder.batched
            && fetches.may_overlap
            && fetches.per_thread >= LONG_THREAD
        {
            // Nothing waits for a side stream but the wait for the whole device.
            let side = builder.keep(Kept::Stream(1 + self.side_launches % SIDE_STREAMS));
            (stream, self.side_launches) = (nth(side, 0), self.side_launches + 1);
            builder.order(side, stream);
        }
        let (layers, repeats) = match builder.target.spreads {
            true => (layers * repeats as usize, 1),
            false => (layers, repeats),
        };
        let records = records.stepping(if repeats > 1 { bytes } else { 0 });
        let parameters = [records].into_iter().chain(fetches.handles).collect();
        let (function, [across, down]) = (nth(fetches.kernel.1, Kept::FUNCTION), fetches.grid);
        let launch = module::launch(
            function,
            [across, down, layers as u32],
            fetches.shape.block,
            stream,
            parameters,
        );
        builder.repeat(repeats, vec![launch]);
    }

    /// Adds one record to an open launch. That takes pinned memory, where records lie in a row.
    pub fn share(&mut self, builder: &mut Builder, mut fetches: Fetches) {
        let key = |it: &Fetches| (it.kernel, it.shape.block, it.shape.grid);
        if let Some(open) = self.open.iter_mut().find(|open| key(open) == key(&fetches)) {
            // Threads past a record's own count return at once.
            open.grid[0] = open.grid[0].max(fetches.grid[0]);
            open.per_thread = open.per_thread.max(fetches.per_thread);
            return open.records.append(&mut fetches.records);
        }
        if self.open.len() == MOST_OPEN {
            self.launch_shared(builder);
        }
        self.open.push(fetches);
    }

    /// A case that has failed leaves a record of zeros, which has no threads.
    pub fn launch_shared(&mut self, builder: &mut Builder) {
        for fetches in std::mem::take(&mut self.open) {
            let members: Vec<_> = fetches
                .records
                .iter()
                .map(|it| (it.scope, it.pass))
                .collect();
            let shared = builder.new_scope();
            builder.within(shared, |builder| {
                builder.push(Op::Needs(fetches.kernel.0));
                self.launch(builder, fetches);
            });
            for (scope, pass) in members {
                builder.within(scope, |it| it.push(Op::Needs(shared)));
                builder.within(pass, |it| it.push(Op::Needs(scope)));
            }
        }
    }
}
