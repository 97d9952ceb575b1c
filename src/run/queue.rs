//! Submits copies and launches to the current one of two streams.

use super::{Runner, staging::Piece};
use crate::driver::{
    Called, CopySource, DEFAULT_STREAM, Event, Stream,
    abi::{CUfunction, CUstream, Copy3d},
};

#[derive(Default)]
pub struct Queue {
    second: Option<(Stream, Event)>,
    pub in_second: bool,
}

impl Queue {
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
    pub(super) fn send_records(
        &mut self,
        records: &[u32],
        fetches_per_thread: usize,
    ) -> Called<u64> {
        let piece = self.staging.push(bytemuck::cast_slice(records));
        match self.staging.in_mirror(&piece) {
            Some(copy) if fetches_per_thread > 2 => self.upload(copy, piece).map(|()| copy),
            _ => Ok(self.staging.address(&piece)),
        }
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
