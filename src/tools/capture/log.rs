//! The file that the captured program's processes write. `library/log.h` has the same layout.
#![allow(unsafe_code)]

use crate::case::{Named, named_enum};
use crate::device::cuda::{abi::*, decode};
use memmap2::MmapRaw;
use std::{
    fs::{self, File},
    io,
    mem::offset_of,
    path::{Path, PathBuf},
    sync::atomic::AtomicU64,
};

/// Distinct sets of descriptors, and textures alive at once in one process.
pub const RECORDS: usize = 4096;
/// Distinct contents that are kept of one texture.
pub const VERSIONS: usize = 8;
const FORMATS: usize = 256;
const JOURNAL_WORDS: usize = 1 << 19;

/// A struct of numbers, which any bits make valid.
///
/// # Safety
/// Every field is an integer, a float, or an array or struct of those.
pub unsafe trait Plain: Copy {
    /// Reads one from the start of the bytes.
    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let own = bytes.get(..size_of::<Self>())?;
        // SAFETY: the slice is as long as the struct, and any bits make that valid.
        Some(unsafe { own.as_ptr().cast::<Self>().read_unaligned() })
    }
}

macro_rules! plain {
    ($($type:ty),+) => {$(
        // SAFETY: each of these structs holds only numbers.
        unsafe impl Plain for $type {}
    )+};
}
plain!(
    Descriptors,
    Entry,
    Word,
    ArrayDesc,
    ResourceDesc,
    TextureDesc,
    ViewDesc,
    Copy3d,
    BatchCopy,
    MapInfo
);

#[repr(C)]
struct Shared {
    header: Header,
    records: [Record; RECORDS],
    journal: Ring,
}

/// The journal of calls. The counts are of words, and only grow.
#[repr(C)]
pub struct Ring {
    pub claimed: AtomicU64,
    pub read: AtomicU64,
    /// Set by a process that found no room for seconds.
    pub is_abandoned: AtomicU64,
    pub words: [AtomicU64; JOURNAL_WORDS],
}

/// What the journal holds of every call. `journal.rs` says what its numbers mean.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Entry {
    pub kind: u32,
    pub process: u32,
    pub result: u32,
    pub timing: u32,
    pub stream: u64,
    pub numbers: [u64; 4],
    pub call: [u8; 40],
}

/// Eight bytes of a kernel's parameters, whose value may be an object's handle.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Word {
    pub value: u64,
    pub place: ParameterPlace,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParameterPlace {
    /// Counted from 0.
    pub parameter: u32,
    /// Bytes into a parameter that is a struct.
    pub offset: u32,
}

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
#[derive(Clone, Copy, Default)]
pub struct Descriptors {
    pub resource: ResourceDesc,
    pub sampler: TextureDesc,
    pub view: ViewDesc,
    /// Of the array, or of a mipmapped array's level 0.
    pub array: ArrayDesc,
    /// Of the mipmapped array, or of the one that the array is a level of.
    pub levels: u32,
    pub has_view: u32,
    pub is_reference: u32,
    /// The error that creating the object or binding the reference returned, or 0.
    pub refusal: u32,
    pub is_level: u32,
    /// Whether the array is sparse or mapped later, or is a part of such an array.
    pub is_unbacked: u32,
    /// The format of the array that it is a part of, or 0, and which plane of a video array it is.
    pub whole_format: u32,
    pub plane: u32,
}

/// One state of a texture's texels, which are in a file beside the log.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Version {
    pub hash: u64,
    /// Counted from 1 in each process.
    pub launch: u64,
    pub after_graph: u32,
    is_saved: u32,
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
        TakenAway = "taken-away",
    }
}

/// The library numbers both enums from 1.
fn numbered<T: Named>(number: u32) -> Option<T> {
    T::ALL.get((number as usize).checked_sub(1)?).copied()
}

impl Record {
    pub fn versions(&self) -> Vec<Version> {
        let claimed = self.versions.into_iter().take(self.count as usize);
        claimed.filter(|it| it.is_saved != 0).collect()
    }

    /// The moment of the kept texels, and the best one that came.
    pub fn moments(&self) -> [Option<Moment>; 2] {
        [self.moment, self.best_moment].map(numbered)
    }

    pub fn obstacle(&self) -> Option<Obstacle> {
        numbered(self.obstacle)
    }
}

pub struct Log {
    folder: PathBuf,
    map: MmapRaw,
}

impl Log {
    /// Every byte is written now, since a full disk would later kill the program at a page fault.
    pub fn create(folder: &Path, most_bytes: u64, room: u64) -> io::Result<Self> {
        let mut bytes = vec![0; size_of::<Shared>()];
        for (at, value) in [
            (offset_of!(Header, size), size_of::<Shared>() as u64),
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

        let path = folder.join("log");
        fs::write(&path, bytes)?;
        let file = File::options().read(true).write(true).open(path)?;
        Ok(Self {
            folder: folder.into(),
            map: MmapRaw::map_raw(&file)?,
        })
    }

    fn shared(&self) -> *const Shared {
        self.map.as_ptr().cast()
    }

    pub fn header(&self) -> Header {
        // SAFETY: the map is aligned and holds a `Shared`, whose fields any bits make valid.
        unsafe { (&raw const (*self.shared()).header).read_volatile() }
    }

    /// Each finished record, with its number.
    pub fn records(&self) -> impl Iterator<Item = (usize, Record)> {
        // SAFETY: as for the header.
        let read = |number: usize| unsafe {
            (&raw const (*self.shared()).records[number]).read_volatile()
        };
        let all = (0..RECORDS).map(read).enumerate();
        all.filter(|(_, record): &(_, Record)| record.ready != 0)
    }

    pub fn journal(&self) -> &Ring {
        // SAFETY: as for the header. The ring's fields are atomic, so other processes may write them.
        unsafe { &(*self.shared()).journal }
    }

    /// The file with one state of the texels of the record with this number.
    pub fn texels(&self, number: usize, record: &Record, version: &Version) -> PathBuf {
        let name = format!("{number}-{}-{:x}", record.moment, version.hash);
        self.folder.join(name)
    }
}
