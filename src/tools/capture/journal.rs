//! The program's calls, as the library notes them. `library/calls.h` says which call gives what.

use super::log::{Descriptors, Entry, Plain, Ring, Word};
use crate::device::cuda::abi::{ArrayDesc, BatchCopy, Copy3d};
use std::{ffi::CStr, sync::atomic::Ordering};

/// `CU_STREAM_LEGACY`. The library gives each thread's default stream a number of its own.
pub const LEGACY_STREAM: u64 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    /// The call takes no stream.
    AtOnce,
    Queued,
    /// It only becomes a node of a graph.
    InGraph,
}

pub struct Call<'a> {
    /// The process's number among those that loaded the library.
    pub process: u32,
    pub name: &'a str,
    pub result: u32,
    pub timing: Timing,
    pub stream: u64,
}

/// A texture object, surface object or texture reference. Each context numbers its own objects.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Handle {
    pub context: u64,
    pub value: u64,
}

pub struct Launch<'a> {
    /// 0 for a graph.
    pub function: u64,
    pub context: u64,
    /// Counted from 1 in each process.
    pub number: u64,
    pub words: Vec<Word>,
    /// Empty if the driver does not tell it.
    pub kernel: &'a str,
}

/// What a call did. A handle that a refused call would have returned is 0.
pub enum Effect<'a> {
    Started {
        pid: u64,
        driver: &'a str,
        visible_devices: &'a str,
    },
    /// Memory from a pool may be shared with another process.
    Allocated {
        address: u64,
        bytes: usize,
        may_be_shared: bool,
    },
    Freed(u64),
    ArrayMade {
        array: u64,
        shape: ArrayDesc,
        levels: Option<u32>,
    },
    /// A level, a plane, or a mapping of another API's resource.
    PartGiven {
        part: u64,
        whole: u64,
        is_level: bool,
        number: u32,
    },
    ArrayDestroyed(u64),
    /// For a reference, this comes at the first launch after a change.
    TextureMade {
        texture: Handle,
        device: u32,
        given: &'a Descriptors,
    },
    Bound {
        reference: u64,
        given: &'a Descriptors,
    },
    /// The handle of a surface reference is 0.
    SurfaceMade {
        surface: Handle,
        array: u64,
        resource_kind: u32,
    },
    ObjectDestroyed {
        object: Handle,
        is_surface: bool,
    },
    /// The release that was noted last did not happen. Its handle is 0 if it was of linear memory.
    NotReleased(u64),
    ContextEnded,
    SettingRefused,
    /// The struct that an object's getter filled in.
    ReadBack {
        texture: Handle,
        got: &'a [u8],
    },
    Copied(Copy3d),
    /// One copy of a batch, or nothing if a batch of several was refused.
    BatchCopied(Option<BatchCopy>),
    Filled {
        address: u64,
        pitch: usize,
        row_bytes: usize,
        rows: usize,
    },
    /// The PTX is empty if the module is binary or very long.
    ModuleLoaded {
        module: u64,
        ptx: &'a str,
    },
    FunctionSought {
        function: u64,
        module: u64,
        name: &'a str,
    },
    Launched(Launch<'a>),
    TexelsSaved {
        record: usize,
        launch: u64,
        kernel: &'a str,
    },
    StreamMade {
        stream: u64,
        flags: u32,
    },
    EventRecorded(u64),
    EventAwaited(u64),
    StreamDone,
    EventDone(u64),
    /// It may have ordered any work before any other.
    UnseenOrder,
    /// It may also have written any memory, or have let something else do so.
    UnseenWrites,
    /// The entries of a list that mapped or unmapped arrays.
    ArraysMapped(&'a [u8]),
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_default()
}

/// The kinds are numbered as `enum kind` in `library/log.h`.
#[rustfmt::skip]
fn effect<'a>(entry: &Entry, details: &'a [u8], given: Option<&'a Descriptors>) -> Option<Effect<'a>> {
    use Effect::*;
    let [first, second, third, fourth] = entry.numbers;
    let handle = Handle { value: first, context: second };
    Some(match entry.kind {
        1 => {
            let (driver, visible_devices) = text(details).split_once('\n').unwrap_or_default();
            Started { pid: first, driver, visible_devices }
        }
        2 => Allocated { address: first, bytes: second as usize, may_be_shared: third != 0 },
        3 => Freed(first),
        4 => ArrayMade { array: first, shape: Plain::from_bytes(details)?, levels: (second != 0).then_some(third as u32) },
        5 => PartGiven { part: first, whole: second, is_level: third != 0, number: fourth as u32 },
        6 => ArrayDestroyed(first),
        7 => TextureMade { texture: handle, device: third as u32, given: given? },
        8 => Bound { reference: first, given: given? },
        9 => SurfaceMade { surface: handle, array: third, resource_kind: fourth as u32 },
        10 => ObjectDestroyed { object: handle, is_surface: third != 0 },
        11 => NotReleased(first),
        12 => ContextEnded,
        13 => SettingRefused,
        14 => ReadBack { texture: handle, got: details },
        15 => Copied(Plain::from_bytes(details)?),
        16 => BatchCopied(Plain::from_bytes(details)),
        17 => Filled { address: first, pitch: second as usize, row_bytes: third as usize, rows: fourth as usize },
        18 => ModuleLoaded { module: first, ptx: text(details) },
        19 => FunctionSought { function: first, module: second, name: text(details) },
        20 => {
            let (words, kernel) = details.split_at_checked(fourth as usize * size_of::<Word>())?;
            let words = words.chunks(size_of::<Word>()).filter_map(Word::from_bytes).collect();
            Launched(Launch { function: first, context: second, number: third, words, kernel: text(kernel) })
        }
        21 => TexelsSaved { record: first as usize, launch: second, kernel: text(details) },
        22 => StreamMade { stream: first, flags: second as u32 },
        23 => EventRecorded(first),
        24 => EventAwaited(first),
        25 => StreamDone,
        26 => EventDone(first),
        27 => UnseenOrder,
        28 => UnseenWrites,
        29 => ArraysMapped(details),
        _ => return None,
    })
}

fn parse(bytes: &[u8], take: &mut impl FnMut(&Call, Effect)) -> Option<()> {
    let (entry, details) = (Entry::from_bytes(bytes)?, &bytes[size_of::<Entry>()..]);
    let call = Call {
        process: entry.process,
        name: text(CStr::from_bytes_until_nul(&entry.call).ok()?.to_bytes()),
        result: entry.result,
        timing: *[Timing::AtOnce, Timing::Queued, Timing::InGraph].get(entry.timing as usize)?,
        stream: entry.stream,
    };
    let given = Descriptors::from_bytes(details);
    take(&call, effect(&entry, details, given.as_ref())?);
    Some(())
}

impl Ring {
    /// Hands over the entries that are whole by now, and says whether there were any. Each starts
    /// with its length in bytes, which is 0 until the rest is written.
    pub fn drain(&self, mut take: impl FnMut(&Call, Effect)) -> bool {
        let word = |number: u64| &self.words[number as usize % self.words.len()];
        let (first, end) = (
            self.read.load(Ordering::Relaxed),
            self.claimed.load(Ordering::Relaxed),
        );
        let (mut next, mut bytes) = (first, Vec::new());
        while next < end {
            let length = word(next).load(Ordering::Acquire);
            // A program that writes wildly may hit the ring too.
            if length == 0 || length > size_of_val(&self.words) as u64 {
                break;
            }
            let after = next + 1 + length.div_ceil(8);
            bytes.clear();
            for word in (next..after).map(word) {
                bytes.extend(word.load(Ordering::Relaxed).to_ne_bytes());
                word.store(0, Ordering::Relaxed);
            }
            next = after;
            self.read.store(next, Ordering::Release);
            if parse(&bytes[8..][..length as usize], &mut take).is_none() {
                self.is_abandoned.store(1, Ordering::Relaxed);
            }
        }
        next > first
    }

    /// Whether every call was noted and has been read.
    pub fn is_complete(&self) -> bool {
        let [claimed, read, is_abandoned] =
            [&self.claimed, &self.read, &self.is_abandoned].map(|it| it.load(Ordering::Relaxed));
        claimed == read && is_abandoned == 0
    }
}
