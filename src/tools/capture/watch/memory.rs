//! A process's arrays and allocations, and which of their bytes its calls have written.

use super::kernels::Evidence;
use crate::{
    case::{Bound, Layout},
    device::cuda::abi::{Copy3d, CopySide, MEMORY_ARRAY, MEMORY_HOST},
};
use rangemap::RangeSet;
use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    ops::Range,
    rc::Rc,
};

/// Following more rows than this in one memory would slow the program down.
const MOST_ROWS: usize = 1 << 21;

/// Rows of equal length in an allocation, or in the packed texels of an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Rows {
    pub start: usize,
    pub row_bytes: usize,
    /// The number of rows in a slice, and the bytes from one to the next.
    pub rows: (usize, usize),
    /// The same for the slices.
    pub slices: (usize, usize),
}

impl Rows {
    pub fn flat(start: usize, row_bytes: usize, rows: usize, pitch: usize) -> Self {
        Self {
            start,
            row_bytes,
            rows: (rows, pitch),
            slices: (1, 0),
        }
    }

    pub fn count(&self) -> usize {
        self.rows.0.saturating_mul(self.slices.0)
    }

    pub fn bytes(&self) -> usize {
        self.count().saturating_mul(self.row_bytes)
    }

    /// From the first byte to the last.
    pub fn span(&self) -> Range<usize> {
        let last = |(count, step): (usize, usize)| count.saturating_sub(1).saturating_mul(step);
        let parts = [last(self.rows), last(self.slices), self.row_bytes];
        self.start..parts.into_iter().fold(self.start, usize::saturating_add)
    }

    pub fn each(self) -> impl Iterator<Item = Range<usize>> {
        let starts = (0..self.slices.0).flat_map(move |z| {
            (0..self.rows.0).map(move |y| self.start + z * self.slices.1 + y * self.rows.1)
        });
        starts.map(move |start| start..start + self.row_bytes)
    }

    /// The same bytes, as one row if there are no gaps between them.
    pub fn joined(self) -> Self {
        match self.span().len() == self.bytes() {
            true => Self::flat(self.start, self.bytes(), 1, 0),
            false => self,
        }
    }
}

/// A texture that a launch could read.
pub struct Reader {
    pub bound: Bound,
    /// The first level that it reads.
    pub texels: Rows,
    /// What says that the launch was given the texture. With nothing, the texture was only alive.
    pub evidence: Option<Evidence>,
    pub launch: Option<String>,
    /// Whether nothing at all had been written by then.
    pub was_empty: bool,
}

/// An array with all its levels, or an allocation.
#[derive(Default)]
pub struct Memory {
    /// Absent for an allocation.
    pub layout: Option<Layout>,
    pub bytes: usize,
    /// Absent once something may have written it unseen.
    pub written: Option<RangeSet<usize>>,
    /// The latest call that wrote it, and what that wrote.
    pub last_write: Option<(String, Rows)>,
    followed_rows: usize,
    /// How many launches came before it.
    pub launches_before: u64,
    /// The textures over it that a launch could read.
    pub readers: Vec<Reader>,
    /// The call that ended it.
    pub released_by: Option<String>,
}

impl Memory {
    pub fn write(&mut self, call: &str, rows: Rows) {
        let is_repeat = self.last_write.as_ref().is_some_and(|it| it.1 == rows);
        let Some(written) = self
            .written
            .as_mut()
            .filter(|_| rows.bytes() > 0 && !is_repeat)
        else {
            return;
        };
        self.last_write = Some((call.into(), rows));
        self.followed_rows = self.followed_rows.saturating_add(rows.joined().count());
        if self.followed_rows > MOST_ROWS || rows.span().end > self.bytes {
            self.written = None;
        } else if written.gaps(&rows.span()).next().is_some() {
            written.extend(rows.joined().each());
        }
    }
}

/// What a handle or a pointer stands for.
#[derive(Clone)]
pub struct Place {
    pub memory: Rc<RefCell<Memory>>,
    /// The level of an array.
    pub level: u32,
    /// Bytes into an allocation.
    pub offset: usize,
}

impl Place {
    /// That of the whole array.
    pub fn layout(&self) -> Option<Layout> {
        self.memory.borrow().layout
    }

    pub fn is_released(&self) -> bool {
        self.memory.borrow().released_by.is_some()
    }

    /// Bytes a row, rows and slices of an array's level.
    pub fn level_size(&self) -> Option<[usize; 3]> {
        let layout = self.layout()?;
        let [width, rows, slices] = layout.level(self.level).size.map(|n| n as usize);
        Some([width * layout.element_bytes(), rows, slices])
    }

    /// The bytes that one side of a copy names.
    pub fn rows_of(&self, side: &CopySide, copy: &Copy3d) -> Rows {
        match self.layout().zip(self.level_size()) {
            Some((layout, [pitch, height, _])) => {
                boxed(layout.level_start(self.level), pitch, height, side, copy)
            }
            None => linear_rows(self.offset, side, copy),
        }
    }
}

/// The bytes that one side of a copy names in linear memory. A pitch or a height of 0 means that
/// the box fills its memory.
pub fn linear_rows(start: usize, side: &CopySide, copy: &Copy3d) -> Rows {
    boxed(
        start,
        side.pitch.max(copy.row_bytes),
        side.height.max(copy.height),
        side,
        copy,
    )
}

fn boxed(start: usize, pitch: usize, height: usize, side: &CopySide, copy: &Copy3d) -> Rows {
    let slice = pitch.saturating_mul(height);
    let before = [
        side.z.saturating_mul(slice),
        side.y.saturating_mul(pitch),
        side.x_bytes,
    ];
    Rows {
        start: before.into_iter().fold(start, usize::saturating_add),
        row_bytes: copy.row_bytes,
        rows: (copy.height, pitch),
        slices: (copy.depth, slice),
    }
}

/// Only memory that the process made itself. Nothing is claimed about any other, such as the
/// arrays of another API, and managed or host memory.
#[derive(Default)]
pub struct Memories {
    /// An array that was destroyed stays until its handle is used again.
    arrays: HashMap<u64, Place>,
    allocations: BTreeMap<u64, Rc<RefCell<Memory>>>,
}

impl Memories {
    /// `is_private` says that only the calls in the journal and kernels can write it.
    pub fn add(
        &mut self,
        handle: u64,
        layout: Option<Layout>,
        bytes: usize,
        is_private: bool,
        launches_before: u64,
    ) {
        let written = is_private.then(RangeSet::new);
        let memory = Rc::new(RefCell::new(Memory {
            layout,
            bytes,
            written,
            launches_before,
            ..Memory::default()
        }));
        match layout {
            Some(_) => self.name(
                handle,
                Some(Place {
                    memory,
                    level: 0,
                    offset: 0,
                }),
            ),
            None => drop(self.allocations.insert(handle, memory)),
        }
    }

    /// Says what an array's handle stands for from now on, if that is known.
    pub fn name(&mut self, handle: u64, place: Option<Place>) {
        match place {
            Some(place) => self.arrays.insert(handle, place),
            None => self.arrays.remove(&handle),
        };
    }

    pub fn array(&self, handle: u64) -> Option<Place> {
        self.arrays.get(&handle).cloned()
    }

    /// A handle that the driver has just accepted may have been given out again by an unwatched call.
    pub fn live_array(&self, handle: u64) -> Option<Place> {
        self.array(handle).filter(|place| !place.is_released())
    }

    pub fn at(&self, address: u64) -> Option<Place> {
        let (base, memory) = self.allocations.range(..=address).next_back()?;
        let offset = (address - base) as usize;
        (offset < memory.borrow().bytes).then(|| Place {
            memory: memory.clone(),
            level: 0,
            offset,
        })
    }

    pub fn of_side(&self, side: &CopySide) -> Option<Place> {
        match side.memory {
            MEMORY_HOST => None,
            MEMORY_ARRAY => self.array(side.array as u64),
            _ => self.at(side.device),
        }
    }

    pub fn take_allocation(&mut self, address: u64) -> Option<Rc<RefCell<Memory>>> {
        self.allocations.remove(&address)
    }

    /// An array comes once for each of its handles.
    pub fn all(&self) -> impl Iterator<Item = &Rc<RefCell<Memory>>> {
        let arrays = self.arrays.values().map(|place| &place.memory);
        arrays.chain(self.allocations.values())
    }
}
