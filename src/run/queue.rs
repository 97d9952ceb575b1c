//! Submits copies and launches to the current one of a case's two streams, or to a side stream.

use super::{Runner, staging::Piece};
use crate::driver::{
    Called, CopySource, DEFAULT_STREAM, Event, Stream,
    abi::{CUfunction, CUstream, Copy3d},
};
use std::collections::VecDeque;

/// A thread's fetches take a microsecond or more each. With this many, a launch of a few threads
/// holds its stream for longer than the host needs to submit the next.
const LONG_THREAD: usize = 16;
const SIDE_STREAMS: usize = 7;

#[derive(Default)]
pub struct Queue {
    second: Option<(Stream, Event)>,
    in_second: bool,
    /// The one that was used longest ago is first.
    sides: VecDeque<(Stream, Event)>,
}

/// A launch of the fetch kernel.
pub struct Fetches<'a> {
    pub function: CUfunction,
    pub grid: [u32; 3],
    pub block: [u32; 2],
    pub records: &'a [u32],
    /// Those that the kernel takes as parameters.
    pub handles: &'a [u64],
    /// The most of any record.
    pub per_thread: usize,
    /// Whether it may run beside later work, because that changes nothing that it reads.
    pub may_overlap: bool,
}

impl Queue {
    #[cfg(test)]
    pub fn side_streams(&self) -> usize {
        self.sides.len()
    }

    pub fn is_in_second(&self) -> bool {
        self.in_second
    }

    fn stream(&self) -> CUstream {
        self.second
            .as_ref()
            .filter(|_| self.in_second)
            .map_or(DEFAULT_STREAM, |(stream, _)| stream.raw())
    }
}

impl Runner {
    pub(super) fn switch_stream(&mut self) -> Called<()> {
        if self.queue.second.is_none() {
            self.queue.second = Some((self.device.stream()?, self.device.event()?));
        }
        let previous = self.queue.stream();
        self.queue.in_second ^= true;
        self.queue
            .second
            .iter()
            .try_for_each(|(_, event)| event.order(previous, self.queue.stream()))
    }

    pub(super) fn return_to_default_stream(&mut self) -> Called<()> {
        if self.queue.in_second {
            self.switch_stream()
        } else {
            Ok(())
        }
    }

    /// Runs a copy that cannot be queued. It belongs to the default stream and may return early
    /// (COH-3), so the second stream has to be ordered against it by waiting.
    fn unqueued(&mut self, copy: impl FnOnce(&mut Self) -> Called<()>) -> Called<()> {
        if !self.queue.in_second {
            return copy(self);
        }
        self.device.synchronize()?;
        copy(self)?;
        self.device.synchronize()
    }

    /// Runs a copy from staging, queued if it can be.
    fn transfer(
        &mut self,
        copy: impl FnOnce(&mut Self, Option<CUstream>) -> Called<()>,
    ) -> Called<()> {
        if self.staging.is_mapped() {
            copy(self, Some(self.queue.stream()))
        } else {
            self.unqueued(|runner| copy(runner, None))
        }
    }

    pub(super) fn upload(&mut self, to: u64, from: Piece) -> Called<()> {
        self.transfer(|runner, stream| runner.device.upload(to, runner.staging.host(from), stream))
    }

    pub(super) fn copy_from_host(&mut self, copy: Copy3d, from: Piece) -> Called<()> {
        self.transfer(|runner, stream| {
            runner
                .device
                .copy(copy, CopySource::Host(runner.staging.host(from)), stream)
        })
    }

    pub(super) fn copy_from_device(&mut self, copy: Copy3d, from: u64) -> Called<()> {
        self.transfer(|runner, stream| runner.device.copy(copy, CopySource::Device(from), stream))
    }

    /// Returns where a launch finds its records. A thread reads its record again for each fetch,
    /// which takes some 7 µs across the bus, so long threads get a copy on the device.
    fn send_records(&mut self, fetches: &Fetches) -> Called<u64> {
        let piece = self.staging.push(bytemuck::cast_slice(fetches.records));
        match self.staging.in_mirror(&piece) {
            Some(copy) if fetches.per_thread > 2 => self.upload(copy, piece).map(|()| copy),
            _ => Ok(self.staging.address(&piece)),
        }
    }

    pub(super) fn launch_fetches(&mut self, fetches: &Fetches) -> Called<()> {
        let Fetches {
            function,
            grid,
            block,
            ..
        } = *fetches;
        let parameters = [&[self.send_records(fetches)?], fetches.handles].concat();
        let is_long = fetches.may_overlap && fetches.per_thread >= LONG_THREAD;
        match is_long.then(|| self.side_stream()).flatten() {
            Some(side) => self.device.launch(function, grid, block, side, &parameters),
            None => self.launch(function, grid, block, &parameters),
        }
    }

    /// A stream whose next work comes after all that the current one holds, if there is one to be
    /// had. Nothing waits for it but the wait for the whole device.
    fn side_stream(&mut self) -> Option<CUstream> {
        if !self.staging.is_mapped() {
            return None;
        }
        if self.queue.sides.len() < SIDE_STREAMS {
            let side = (self.device.stream().ok()?, self.device.event().ok()?);
            self.queue.sides.push_front(side);
        }
        self.queue.sides.rotate_left(1);
        let (side, event) = self.queue.sides.back()?;
        event.order(self.queue.stream(), side.raw()).ok()?;
        Some(side.raw())
    }

    pub(super) fn launch(
        &mut self,
        function: CUfunction,
        grid: [u32; 3],
        block: [u32; 2],
        parameters: &[u64],
    ) -> Called<()> {
        if !self.staging.is_mapped() {
            self.unqueued(|runner| runner.staging.send(&runner.device))?;
        }
        self.device
            .launch(function, grid, block, self.queue.stream(), parameters)
    }
}
