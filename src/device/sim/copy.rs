//! Copies between host memory, device memory and arrays. Each trusts that the host memory it is
//! given has the size that the call states, as any driver does.
#![allow(unsafe_code, clippy::missing_safety_doc)]

use super::{
    CuResult,
    context::Context,
    fault::Fault,
    log,
    pointer::{In, Out, read_host, write_host},
    require,
};
use crate::{
    case::{CopyEnd, CopyEnds, Region, Route},
    device::cuda::{
        abi::*,
        code::{ILLEGAL_ADDRESS, INVALID_VALUE},
        decode,
    },
    model::deviation,
};

/// One end of a box copy, checked against its memory.
struct End {
    place: Place,
    /// Bytes to the box's first byte, to the next row, and to the next slice.
    start: usize,
    pitch: usize,
    slice: usize,
}

#[derive(Clone, Copy)]
enum Place {
    Host(usize),
    Device(u64),
    Array(u64),
}

impl End {
    fn rows(&self, copy: &Copy3d) -> impl Iterator<Item = usize> + use<> {
        let (start, pitch, slice, height) = (self.start, self.pitch, self.slice, copy.height);
        (0..copy.depth).flat_map(move |z| (0..height).map(move |y| start + z * slice + y * pitch))
    }
}

impl Context {
    pub unsafe fn upload(&mut self, to: u64, from: In<u8>, bytes: usize) -> CuResult {
        if bytes > 0 {
            self.memory.check_host(from.address(), bytes)?;
            let to = self.memory.get_mut(to, bytes).ok_or(INVALID_VALUE)?;
            // SAFETY: the caller's promise.
            unsafe { read_host(from.address(), to) };
            log::bytes(to);
        }
        Ok(())
    }

    pub unsafe fn download(&self, to: Out<u8>, from: u64, bytes: usize) -> CuResult {
        self.synchronize()?;
        if bytes > 0 {
            self.memory.check_host(to.address(), bytes)?;
            // SAFETY: the caller's promise.
            unsafe {
                write_host(
                    to.address(),
                    self.memory.get(from, bytes).ok_or(INVALID_VALUE)?,
                )
            };
        }
        Ok(())
    }

    pub unsafe fn upload_on(
        &mut self,
        to: u64,
        from: In<u8>,
        bytes: usize,
        stream: u64,
    ) -> CuResult {
        self.check_stream(stream)?;
        // SAFETY: the caller's promise.
        unsafe { self.upload(to, from, bytes) }
    }

    pub unsafe fn copy_box_on(&mut self, copy: In<Copy3d>, stream: u64) -> CuResult {
        self.check_stream(stream)?;
        let mut copy = copy.read()?;
        if copy.to.memory == MEMORY_ARRAY {
            copy.height = self.faults.queued_rows(copy.height);
        }
        // SAFETY: the caller's promise.
        unsafe { self.copy(copy, Route::Memcpy3d) }
    }

    pub unsafe fn copy_box(&mut self, copy: In<Copy3d>) -> CuResult {
        // SAFETY: the caller's promise.
        unsafe { self.copy(copy.read()?, Route::Memcpy3d) }
    }

    pub fn fits(&self, copy: &Copy3d) -> bool {
        self.end(&copy.from, copy)
            .and(self.end(&copy.to, copy))
            .is_ok()
    }

    pub unsafe fn copy(&mut self, mut copy: Copy3d, route: Route) -> CuResult {
        if [copy.row_bytes, copy.height, copy.depth].contains(&0) {
            return Ok(());
        }
        if self.faults.has(Fault::BatchIgnoresHeight)
            && route == Route::Batch
            && copy.from.memory != MEMORY_ARRAY
        {
            copy.from.height = copy.height;
        }
        let mut ends = [self.end(&copy.from, &copy)?, self.end(&copy.to, &copy)?];
        if !(self.has_memory(&copy.from, &copy) && self.has_memory(&copy.to, &copy)) {
            return Err(*self.ruined.insert(ILLEGAL_ADDRESS));
        }
        if let Place::Array(array) = ends[1].place {
            copy.height = self
                .faults
                .copied_rows(&self.arrays.get(array)?.layout, copy.height);
        }
        let given = [(&ends[0], copy.from), (&ends[1], copy.to)].map(|(end, side)| {
            let (array, on_host) = match end.place {
                Place::Host(_) => (None, true),
                Place::Device(address) => (None, self.memory.is_pinned(address)),
                Place::Array(array) => (self.arrays.get(array).ok().map(|it| it.layout), false),
            };
            let start = end.start + side.device as usize % 512;
            CopyEnd {
                array,
                region: self.box_of(&side, &copy).unwrap_or_default().1,
                on_host,
                x_bytes: side.x_bytes,
                start,
                pitch: end.pitch,
                ignores_height: false,
            }
        });
        let CopyEnds {
            from,
            to,
            repeat,
            strays,
            ..
        } = deviation::copy_ends(
            CopyEnds {
                from: given[0],
                to: given[1],
                row_bytes: copy.row_bytes,
                repeat: Default::default(),
                strays: false,
            },
            self.pose.mended,
        );
        for ((end, given), taken) in ends.iter_mut().zip(given).zip([from, to]) {
            end.start -= given.x_bytes - taken.x_bytes;
            end.slice = if taken.ignores_height {
                end.pitch
            } else {
                end.slice
            };
        }
        let [from, to] = ends;
        // Zeroing a large array would touch all of its pages.
        if self.is_blank(&from, &copy) && self.is_blank(&to, &copy) {
            return Ok(());
        }
        let mut row = vec![0; copy.row_bytes];
        for (y, (from_at, to_at)) in from.rows(&copy).zip(to.rows(&copy)).enumerate() {
            // SAFETY: the caller's promise, as each row lies in the box.
            unsafe {
                self.read_row(from.place, from_at, &mut row)?;
                row = repeat.apply(y, row);
                // Where a stray copy lands is not known. This one brings zeros.
                if strays {
                    row.fill(0);
                }
                self.write_row(to.place, to_at, &row)?;
            }
            log::bytes(&row);
        }
        if let Place::Array(array) = to.place {
            let lost = self
                .arrays
                .get(array)?
                .lost
                .iter()
                .map(|&region| (array, region));
            for (array, region) in Vec::from_iter(lost.chain(self.damage_beside(array))) {
                self.arrays.get_mut(array)?.fill(&region, 0);
            }
        }
        Ok(())
    }

    /// The array on one side of a copy, and the elements that the copy names in it.
    fn box_of(&self, side: &CopySide, copy: &Copy3d) -> Option<(u64, Region)> {
        let level = self.levels.get(side.array as u64).ok();
        let level = level.filter(|_| side.memory == MEMORY_ARRAY)?;
        let layout = &self.arrays.get(level.array).ok()?.layout;
        Some((
            level.array,
            decode::copied(side, copy, layout, level.number),
        ))
    }

    /// False if one side of a copy lies where an array is not mapped.
    fn has_memory(&self, side: &CopySide, copy: &Copy3d) -> bool {
        self.box_of(side, copy).is_none_or(|(array, region)| {
            (self.arrays.get(array)).is_ok_and(|array| array.has_memory(&region))
        })
    }

    fn is_blank(&self, end: &End, copy: &Copy3d) -> bool {
        let span = (copy.depth - 1) * end.slice + (copy.height - 1) * end.pitch + copy.row_bytes;
        match end.place {
            Place::Host(_) => false,
            Place::Device(address) => self.memory.is_blank(address + end.start as u64, span),
            Place::Array(array) => (self.arrays.get(array))
                .is_ok_and(|it| it.texels.is_blank(end.start..end.start + span)),
        }
    }

    fn end(&self, side: &CopySide, copy: &Copy3d) -> CuResult<End> {
        let reach = |from: usize, count: usize| from.checked_add(count).ok_or(INVALID_VALUE);
        let right = reach(side.x_bytes, copy.row_bytes)?;
        let (bottom, back) = (reach(side.y, copy.height)?, reach(side.z, copy.depth)?);
        require(side.lod == 0 && side.reserved == 0)?;
        let (place, first, pitch, rows) = match side.memory {
            MEMORY_HOST => (Place::Host(side.host), 0, side.pitch, side.height),
            MEMORY_DEVICE => (Place::Device(side.device), 0, side.pitch, side.height),
            MEMORY_ARRAY => {
                let level = self.levels.get(side.array as u64)?;
                let layout = &self.arrays.get(level.array)?.layout;
                let [width, rows, slices] = layout.level(level.number).size.map(|n| n as usize);
                let element = layout.element_bytes();
                require(side.x_bytes.is_multiple_of(element) && right.is_multiple_of(element))?;
                require(back <= slices)?;
                let first = layout.level_start(level.number);
                (Place::Array(level.array), first, width * element, rows)
            }
            _ => return Err(INVALID_VALUE),
        };
        // A pitch or height of 0 means that the box fills its memory.
        let pitch = if pitch == 0 { copy.row_bytes } else { pitch };
        let rows = if rows == 0 { copy.height } else { rows };
        require(right <= pitch && bottom <= rows)?;
        let slice = pitch.checked_mul(rows).ok_or(INVALID_VALUE)?;
        slice.checked_mul(back).ok_or(INVALID_VALUE)?;
        let span = (back - 1) * slice + (bottom - 1) * pitch + right;
        match place {
            Place::Host(address) => self.memory.check_host(address, span)?,
            Place::Device(address) => require(self.memory.get(address, span).is_some())?,
            Place::Array(_) => {}
        }
        Ok(End {
            place,
            start: first + side.z * slice + side.y * pitch + side.x_bytes,
            pitch,
            slice,
        })
    }

    unsafe fn read_row(&self, place: Place, at: usize, row: &mut [u8]) -> CuResult {
        match place {
            // SAFETY: the caller's promise.
            Place::Host(address) => unsafe { read_host(address + at, row) },
            Place::Device(address) => {
                let from = self.memory.get(address + at as u64, row.len());
                row.copy_from_slice(from.ok_or(INVALID_VALUE)?);
            }
            Place::Array(array) => {
                row.copy_from_slice(&self.arrays.get(array)?.texels[at..at + row.len()]);
            }
        }
        Ok(())
    }

    unsafe fn write_row(&mut self, place: Place, at: usize, row: &[u8]) -> CuResult {
        match place {
            // SAFETY: the caller's promise.
            Place::Host(address) => unsafe { write_host(address + at, row) },
            Place::Device(address) => {
                let to = self.memory.get_mut(address + at as u64, row.len());
                to.ok_or(INVALID_VALUE)?.copy_from_slice(row);
            }
            Place::Array(array) => {
                let array = self.arrays.get_mut(array)?;
                array.write(at, row);
                array.copied_last = true;
            }
        }
        Ok(())
    }
}
