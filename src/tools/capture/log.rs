//! The file that the captured program's processes write. `library/log.h` has the same layout.
#![allow(unsafe_code)]

use crate::case::{Named, named_enum};
use crate::device::cuda::{abi::*, decode};
use std::{ffi::CStr, fs, io, mem::offset_of, path::Path};

/// Distinct sets of descriptors, and textures alive at once in one process.
pub const RECORDS: usize = 4096;
/// Distinct contents that are kept of one texture.
pub const VERSIONS: usize = 8;
const FORMATS: usize = 256;
const SIZE: usize = size_of::<Header>() + RECORDS * size_of::<Record>();

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Header {
    /// Of the whole file. The library keeps out unless its own layout has this size.
    size: u64,
    /// The largest texture to copy.
    most_bytes: u64,
    /// Bytes of texels that may still be written.
    room: i64,
    /// How many processes loaded the library.
    pub processes: u64,
    claimed: u64,
    /// Textures past [`RECORDS`].
    pub untracked: u64,
    /// Lookups of a driver function that the library could not wrap.
    pub unhooked: u64,
    /// By `CUarray_format` and channel count, so that the library needs no table of formats.
    element_bytes: [[u8; 5]; FORMATS],
    block_edge: [u8; FORMATS],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Descriptors {
    pub resource: ResourceDesc,
    pub sampler: TextureDesc,
    pub view: ViewDesc,
    /// Of the array, or of a mipmapped array's level 0.
    pub array: ArrayDesc,
    pub levels: u32,
    pub has_view: u32,
    pub is_reference: u32,
    /// The error that `cuTexObjectCreate` returned, or 0.
    pub refusal: u32,
}

/// One state of a texture's texels, which are in a file beside the log.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Version {
    hash: u64,
    /// Counted from 1 in each process.
    pub launch: u64,
    pub after_graph: u64,
    kernel: [u8; 64],
}

/// All the textures that one process made from the same descriptors and memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Record {
    pub given: Descriptors,
    versions: [Version; VERSIONS],
    pub made: u64,
    /// How often the best moment came, and how often the texels were not looked at then.
    pub chances: u64,
    pub skipped: u64,
    /// The first launch that was given the object after its memory was freed, or 0.
    pub launch_after_free: u64,
    count: u32,
    moment: u32,
    best_moment: u32,
    obstacle: u32,
    /// The driver's answer to a copy that failed.
    pub error: u32,
    ready: u32,
}

named_enum! {
    /// When texels were copied. Those of a later variant replace those of an earlier one.
    Moment {
        Creation = "creation",
        /// Just before the object was destroyed or its memory freed.
        Release = "release",
        /// Any launch while the texture was alive.
        Launch = "launch",
        /// A launch that has the object's handle among its parameters.
        Passed = "passed",
    }
}

named_enum! {
    /// Why texels were not kept.
    Obstacle {
        TooLarge = "too-large",
        NoRoom = "no-room",
        NotWritten = "not-written",
        Capturing = "capturing",
        Busy = "busy",
        NotCopied = "not-copied",
        NotReadable = "not-readable",
    }
}

/// The library numbers both enums from 1.
fn numbered<T: Named>(number: u32) -> Option<T> {
    T::ALL.get((number as usize).checked_sub(1)?).copied()
}

impl Record {
    pub fn versions(&self) -> &[Version] {
        &self.versions[..VERSIONS.min(self.count as usize)]
    }

    /// The moment of the kept texels, and the best one that came.
    pub fn moments(&self) -> [Option<Moment>; 2] {
        [self.moment, self.best_moment].map(numbered)
    }

    pub fn obstacle(&self) -> Option<Obstacle> {
        numbered(self.obstacle)
    }
}

impl Version {
    pub fn kernel(&self) -> Option<&str> {
        let name = CStr::from_bytes_until_nul(&self.kernel).ok()?;
        name.to_str().ok().filter(|name| !name.is_empty())
    }
}

/// Every byte is written now, since a full disk would later kill the program at a page fault.
pub fn create(folder: &Path, most_bytes: u64, room: u64) -> io::Result<()> {
    let mut bytes = vec![0; SIZE];
    for (at, value) in [
        (offset_of!(Header, size), SIZE as u64),
        (offset_of!(Header, most_bytes), most_bytes),
        (offset_of!(Header, room), room.min(1 << 62)),
    ] {
        bytes[at..][..8].copy_from_slice(&value.to_ne_bytes());
    }
    for (code, channels) in (0..FORMATS).flat_map(|code| (1..=4).map(move |n| (code, n))) {
        if let Some(format) = decode::format(code as u32, channels) {
            bytes[offset_of!(Header, element_bytes) + 5 * code + channels as usize] =
                format.element_bytes(channels) as u8;
            bytes[offset_of!(Header, block_edge) + code] =
                if format.is_compressed() { 4 } else { 1 };
        }
    }
    fs::write(folder.join("log"), bytes)
}

/// The header, and each finished record with its number.
pub fn read(folder: &Path) -> io::Result<(Header, Vec<(usize, Record)>)> {
    let bytes = fs::read(folder.join("log"))?;
    if bytes.len() != SIZE {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let (header, records) = bytes.split_at(size_of::<Header>());
    // SAFETY: the slice is as long as a header, whose fields are numbers that any bits make valid.
    let header = unsafe { header.as_ptr().cast::<Header>().read_unaligned() };
    let records = records.chunks_exact(size_of::<Record>()).map(|record| {
        // SAFETY: as for the header.
        unsafe { record.as_ptr().cast::<Record>().read_unaligned() }
    });
    let finished = records.enumerate().filter(|(_, record)| record.ready != 0);
    Ok((header, finished.collect()))
}

pub fn texels(folder: &Path, record: usize, version: usize) -> io::Result<Vec<u8>> {
    fs::read(folder.join(format!("{record}-{version}")))
}
