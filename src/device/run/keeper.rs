//! What a context keeps from list to list. Loading a kernel costs as much as a thousand cases.
#![allow(unsafe_code)]

use crate::{
    case::Failure,
    device::{
        cuda::{
            call::{Argument, Slot},
            code,
            function::Call,
        },
        driver::{Api, Called, Frame},
        lower::Kept,
    },
};
use lru::LruCache;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::Arc;

/// How many shaped kernels stay loaded. The plain ones are a fixed set, and all stay.
pub const SHAPED_KEPT: usize = 128;

/// What the driver refused is not asked for again either.
struct KeptItem {
    frame: Frame,
    made: Called<()>,
}

pub struct Keeper {
    api: &'static Api,
    lasting: FxHashMap<Kept, KeptItem>,
    shaped: LruCache<Kept, KeptItem, FxBuildHasher>,
    pub kernels_loaded: u64,
    /// Kernels that were linked ahead, for the next lists.
    pub cubins: FxHashMap<Kept, Arc<[u8]>>,
}

/// Whether a call frees a handle, and if so whether that is live.
pub fn frees_live(call: &Call, frame: &Frame) -> Option<bool> {
    match call.arguments.first()? {
        Argument::Freed(slot) => Some(frame.live[frame.index(*slot)]),
        _ => None,
    }
}

impl KeptItem {
    fn make(api: &Api, kept: &Kept, cubin: Option<&[u8]>) -> Self {
        let cubin = cubin.map(|it| (it.as_ptr().expose_provenance() as u64).into());
        let mut frame = Frame::new(kept.variables().len());
        // SAFETY: these calls take only the handles that those before them returned, and the cubin.
        let made = kept
            .calls_with(Slot::at(0), cubin)
            .iter()
            .try_for_each(|call| unsafe { frame.make(api, call) });
        Self { frame, made }
    }

    fn release(mut self, api: &Api, kept: &Kept) {
        for call in kept.releases(Slot::at(0)) {
            if frees_live(&call, &self.frame) == Some(true) {
                // SAFETY: the handle is live, and a list waits for its work before it ends.
                let _ = unsafe { self.frame.make(api, &call) };
            }
        }
    }
}

impl Keeper {
    pub fn new(api: &'static Api) -> Self {
        Self {
            api,
            lasting: FxHashMap::default(),
            shaped: LruCache::unbounded_with_hasher(FxBuildHasher),
            kernels_loaded: 0,
            cubins: FxHashMap::default(),
        }
    }

    /// Makes it if need be, and copies its handles into the slots.
    pub fn lend(&mut self, kept: &Kept, slots: &mut [u64]) -> Called<()> {
        let is_shaped = matches!(kept, Kept::Kernel(program) if !program.is_plain());
        let mut lend = |entry: &KeptItem| {
            slots[..entry.frame.words.len()].copy_from_slice(&entry.frame.words);
            entry.made.clone()
        };
        if let Some(entry) = if is_shaped {
            self.shaped.get(kept)
        } else {
            self.lasting.get(kept)
        } {
            return lend(entry);
        }
        self.kernels_loaded += u64::from(matches!(kept, Kept::Kernel(_)));
        let entry = KeptItem::make(self.api, kept, self.cubins.get(kept).map(|it| &it[..]));
        let lent = lend(&entry);
        match lent {
            // A neighbour may give the memory back.
            Err(Failure::Error {
                code: code::OUT_OF_MEMORY,
                ..
            }) => entry.release(self.api, kept),
            _ if is_shaped => drop(self.shaped.put(kept.clone(), entry)),
            _ => drop(self.lasting.insert(kept.clone(), entry)),
        }
        lent
    }

    /// Unloads the shaped kernels that were used longest ago. No list may be running.
    pub fn trim(&mut self, most: usize) {
        while self.shaped.len() > most
            && let Some((kept, entry)) = self.shaped.pop_lru()
        {
            entry.release(self.api, &kept);
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.trim(0);
        self.lasting
            .drain()
            .for_each(|(kept, entry)| entry.release(self.api, &kept));
    }
}
