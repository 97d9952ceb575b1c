//! Memory that a child shares with its supervisor: the running driver call, and the inputs that
//! it has run or is about to. It outlives the child, however that dies, and touches no disk.
#![allow(unsafe_code)]

use crate::device::driver::Trace;
use memmap2::MmapRaw;
use rustix::fs::{MemfdFlags, memfd_create};
use std::{
    fs::{File, OpenOptions},
    io,
    ops::Range,
    os::fd::AsRawFd,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// The size of an input of the generator, which asserts that its sections fill exactly this.
const INPUT_BYTES: usize = 827;

/// The bytes that the generator makes one case from.
pub type Input = [u8; INPUT_BYTES];

/// What a case is made from.
#[derive(Clone, Copy)]
pub struct JournalEntry {
    pub input: Input,
    /// Whether the case starts with a step that looks for a leak.
    pub probes_leak: bool,
}

/// Holds the journal's path in a child, which also names the parent.
pub(super) const VARIABLE: &str = "TEXFUZZ_JOURNAL";
/// How many of the latest inputs are held.
pub const HELD_INPUTS: u64 = 1 << 15;
/// An input, a byte for the leak probe, and a byte that marks the first input of a batch.
const ENTRY_WORDS: usize = (INPUT_BYTES + 2).div_ceil(8);

/// Made of atomics alone, so zeroed memory is valid and two processes may share it.
#[repr(C)]
pub struct Pages {
    pub trace: Trace,
    /// The number of the batch after the one that is running.
    pub next_batch: AtomicU64,
    /// How many inputs were taken from a feed.
    pub fed: AtomicU64,
    /// Inputs are numbered from 0. These bound the running batch.
    batch: [AtomicU64; 2],
    inputs: [[AtomicU64; ENTRY_WORDS]; HELD_INPUTS as usize],
}

/// Where another process can open a file of this one that has no name.
pub fn path_for_child(file: &impl AsRawFd) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}

pub struct Journal {
    file: File,
    map: MmapRaw,
}

impl Journal {
    pub fn create() -> io::Result<Self> {
        let file = File::from(memfd_create("texfuzz-journal", MemfdFlags::CLOEXEC)?);
        file.set_len(size_of::<Pages>() as u64)?;
        Self::map(file)
    }

    /// The path at which a child finds this journal.
    pub fn path(&self) -> String {
        path_for_child(&self.file)
    }

    pub fn open(path: &str) -> io::Result<Self> {
        Self::map(OpenOptions::new().read(true).write(true).open(path)?)
    }

    fn map(file: File) -> io::Result<Self> {
        let map = MmapRaw::map_raw(&file)?;
        if map.len() != size_of::<Pages>() {
            return Err(io::Error::other(
                "the journal belongs to another build of texfuzz",
            ));
        }
        Ok(Self { file, map })
    }

    pub fn pages(&self) -> &Pages {
        // SAFETY: The map is page-aligned, has the size of `Pages` and lives as long as `self`.
        // Any bytes are valid atomics, and both processes reach them only through `Pages`.
        unsafe { &*self.map.as_ptr().cast() }
    }
}

impl Pages {
    /// Notes the inputs that are about to run together, and returns their numbers.
    pub fn begin_batch(&self, entries: &[JournalEntry]) -> Range<u64> {
        let start = self.batch().end;
        let mut end = start;
        for entry in entries {
            let mut words = [0u64; ENTRY_WORDS];
            let bytes = bytemuck::cast_slice_mut(&mut words);
            bytes[..INPUT_BYTES].copy_from_slice(&entry.input);
            bytes[INPUT_BYTES] = entry.probes_leak.into();
            bytes[INPUT_BYTES + 1] = (end == start).into();
            for (slot, word) in self.slot(end).iter().zip(words) {
                slot.store(word, Relaxed);
            }
            end += 1;
        }
        self.batch[0].store(start, Relaxed);
        self.batch[1].store(end, Relaxed);
        start..end
    }

    /// The numbers of the inputs that ran last.
    pub fn batch(&self) -> Range<u64> {
        self.batch[0].load(Relaxed)..self.batch[1].load(Relaxed)
    }

    /// Those of the numbered inputs that are still held, in the batches that they ran in.
    pub fn batches(&self, numbers: Range<u64>) -> Vec<Vec<JournalEntry>> {
        let oldest = self.batch().end.saturating_sub(HELD_INPUTS);
        let mut batches: Vec<Vec<_>> = Vec::new();
        for number in numbers.start.max(oldest)..numbers.end {
            let words = self.slot(number).each_ref().map(|word| word.load(Relaxed));
            let bytes: &[u8] = bytemuck::cast_slice(&words);
            let entry = JournalEntry {
                input: std::array::from_fn(|index| bytes[index]),
                probes_leak: bytes[INPUT_BYTES] != 0,
            };
            match batches.last_mut() {
                Some(batch) if bytes[INPUT_BYTES + 1] == 0 => batch.push(entry),
                _ => batches.push(vec![entry]),
            }
        }
        batches
    }

    fn slot(&self, number: u64) -> &[AtomicU64; ENTRY_WORDS] {
        &self.inputs[(number % HELD_INPUTS) as usize]
    }
}
