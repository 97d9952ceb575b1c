//! A copy as the driver sees it, for the known deviations that change one.

use super::{Layout, Region};

/// The source or the destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CopyEnd {
    pub array: Option<Layout>,
    /// The elements of that array which the copy names.
    pub region: Region,
    /// Also through a device pointer, since the driver looks up where the memory is.
    pub on_host: bool,
    pub x_bytes: usize,
    /// Bytes from an aligned address to the first one copied.
    pub start: usize,
    pub pitch: usize,
    /// Whether one slice follows another at the pitch, whatever the height.
    pub ignores_height: bool,
}

/// Rows whose bytes come again every `period`, where the two sides are misaligned with each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Repeat {
    /// 0 if none do.
    pub period: usize,
    pub row_bytes: usize,
    pub from_x: usize,
    pub to_start: usize,
    pub to_pitch: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct CopyEnds {
    pub from: CopyEnd,
    pub to: CopyEnd,
    pub row_bytes: usize,
    pub repeat: Repeat,
    /// Whether it reaches other memory of an array than it names.
    pub strays: bool,
}

impl CopyEnds {
    /// Whether the host has no part in it, and one of its sides is such a region of an array.
    pub fn stays_on_device_with(&self, fits: impl Fn(&Layout, &Region) -> bool) -> bool {
        let ends = [&self.from, &self.to];
        let is_such = |end: &&CopyEnd| end.array.is_some_and(|it| fits(&it, &end.region));
        ends.iter().all(|end| !end.on_host) && ends.iter().any(is_such)
    }
}

impl CopyEnd {
    pub fn is_device_memory(&self) -> bool {
        self.array.is_none() && !self.on_host
    }
}

impl Repeat {
    /// `moved` is packed rows, from the copy's row `first` on. The bytes before the destination's
    /// first 16-byte boundary, and the last four to seven, stay right.
    pub fn apply(self, first: usize, mut moved: Vec<u8>) -> Vec<u8> {
        let rows = (first..).zip(moved.chunks_mut(self.row_bytes.max(1)));
        for (y, row) in rows.take_while(|_| self.period > 0) {
            let start = (self.to_start + y * self.to_pitch).wrapping_neg() % 16;
            if !(self.from_x + start).is_multiple_of(4) {
                let end = start + (row.len() - start - 4) / 4 * 4;
                (start + self.period..end).for_each(|at| row[at] = row[at - self.period]);
            }
        }
        moved
    }
}
