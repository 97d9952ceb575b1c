//! Device memory and pinned host memory, in one checked address space.
//!
//! An address holds a stamp, a slot and an offset. The stamp changes when a slot is used again, so
//! a freed address stays bad, and no offset reaches from one allocation into another.

use super::{CuResult, new_handle, require};
use crate::{
    case::{Layout, MOST_DENSE_BYTES, Stored},
    device::cuda::code,
};
use memmap2::MmapMut;
use std::{collections::BTreeMap, mem::ManuallyDrop};

pub const TOTAL_BYTES: usize = 4 << 30;
const OFFSET_BITS: u32 = 33;
const SLOT_BITS: u32 = 16;
const STAMPS: u64 = (1 << (63 - OFFSET_BITS - SLOT_BITS)) - 1;

enum Storage {
    Device(Stored),
    /// Only `cuMemFreeHost` unmaps it, since its pointer may outlive a simulator that is reset.
    Pinned(ManuallyDrop<MmapMut>),
}

struct Block {
    base: u64,
    storage: Storage,
}

#[derive(Default)]
pub struct Memory {
    blocks: Vec<Option<Block>>,
    free_slots: Vec<usize>,
    /// The device address and length of each pinned block, by host address.
    pub pinned: BTreeMap<usize, (u64, usize)>,
    /// Bytes of allocations, arrays and leaks.
    pub used: usize,
}

/// New memory holds junk, unless it is so large that touching it would cost more than it shows.
pub fn fresh_bytes(bytes: usize) -> Stored {
    match bytes <= MOST_DENSE_BYTES {
        true => vec![0xcd; bytes].into(),
        false => Stored::zeros(bytes),
    }
}

#[inline(always)]
fn slot_of(address: u64) -> usize {
    (address >> OFFSET_BITS) as usize % (1 << SLOT_BITS)
}

impl Memory {
    #[inline(always)]
    pub fn get(&self, address: u64, bytes: usize) -> Option<&[u8]> {
        let block = self.blocks.get(slot_of(address))?.as_ref()?;
        let start = address.wrapping_sub(block.base) as usize;
        let all: &[u8] = match &block.storage {
            Storage::Device(all) => all,
            Storage::Pinned(all) => all,
        };
        all.get(start..start.checked_add(bytes)?)
    }

    #[inline(always)]
    pub fn get_mut(&mut self, address: u64, bytes: usize) -> Option<&mut [u8]> {
        let block = self.blocks.get_mut(slot_of(address))?.as_mut()?;
        let start = address.wrapping_sub(block.base) as usize;
        let range = start..start.checked_add(bytes)?;
        match &mut block.storage {
            Storage::Device(all) => (range.end <= all.len()).then(|| all.range_mut(range)),
            Storage::Pinned(all) => all.get_mut(range),
        }
    }

    /// The device allocation that holds a range, and where the range starts in it.
    fn allocation(&self, address: u64, bytes: usize) -> Option<(&Stored, usize)> {
        self.get(address, bytes)?;
        let block = self.blocks[slot_of(address)].as_ref()?;
        match &block.storage {
            Storage::Device(all) => Some((all, (address - block.base) as usize)),
            Storage::Pinned(_) => None,
        }
    }

    pub fn is_blank(&self, address: u64, bytes: usize) -> bool {
        let allocation = self.allocation(address, bytes);
        allocation.is_some_and(|(all, start)| all.is_blank(start..start + bytes))
    }

    /// The packed texels of linear or pitched memory.
    pub fn texels(&self, address: u64, layout: &Layout) -> Option<Stored> {
        let (row_bytes, stride) = (layout.row_bytes(), layout.row_stride());
        let rows = layout.extent[1] as usize;
        let span = (rows - 1) * stride + row_bytes;
        Some(match self.allocation(address, span) {
            Some((all, start)) => all.rows(start, row_bytes, stride, rows),
            None => {
                Stored::from(self.get(address, span)?.to_vec()).rows(0, row_bytes, stride, rows)
            }
        })
    }

    pub fn reserve(&mut self, bytes: usize) -> CuResult {
        require(bytes <= self.free_bytes()).or(Err(code::OUT_OF_MEMORY))?;
        self.used += bytes;
        Ok(())
    }

    pub fn free_bytes(&self) -> usize {
        TOTAL_BYTES.saturating_sub(self.used)
    }

    pub fn allocate(&mut self, bytes: usize) -> CuResult<u64> {
        require(bytes > 0)?;
        self.reserve(bytes)?;
        let address = self.insert(Storage::Device(fresh_bytes(bytes)));
        address.inspect_err(|_| self.used -= bytes)
    }

    pub fn free(&mut self, address: u64) -> CuResult {
        let storage = self.take(address, |storage| matches!(storage, Storage::Device(_)))?;
        if let Storage::Device(bytes) = storage {
            self.used -= bytes.len();
        }
        Ok(())
    }

    fn insert(&mut self, storage: Storage) -> CuResult<u64> {
        let slot = self.free_slots.pop().unwrap_or(self.blocks.len());
        require(slot < 1 << SLOT_BITS).or(Err(code::OUT_OF_MEMORY))?;
        if slot == self.blocks.len() {
            self.blocks.push(None);
        }
        let stamp = 1 + new_handle() % STAMPS;
        let base = (stamp << SLOT_BITS | slot as u64) << OFFSET_BITS;
        self.blocks[slot] = Some(Block { base, storage });
        Ok(base)
    }

    fn take(&mut self, base: u64, suits: fn(&Storage) -> bool) -> CuResult<Storage> {
        let slot = self.blocks.get_mut(slot_of(base));
        let block = slot.and_then(|slot| slot.take_if(|it| it.base == base && suits(&it.storage)));
        let block = block.ok_or(code::INVALID_VALUE)?;
        self.free_slots.push(slot_of(base));
        Ok(block.storage)
    }

    pub fn allocate_pinned(&mut self, bytes: usize) -> CuResult<*mut u8> {
        require(bytes <= TOTAL_BYTES).or(Err(code::OUT_OF_MEMORY))?;
        let mut map = MmapMut::map_anon(bytes).or(Err(code::OUT_OF_MEMORY))?;
        let host = map.as_mut_ptr();
        let base = self.insert(Storage::Pinned(ManuallyDrop::new(map)))?;
        self.pinned.insert(host.addr(), (base, bytes));
        Ok(host)
    }

    pub fn free_pinned(&mut self, host: usize) -> CuResult {
        let (base, _) = self.pinned.remove(&host).ok_or(code::INVALID_VALUE)?;
        if let Storage::Pinned(map) = self.take(base, |_| true)? {
            drop(ManuallyDrop::into_inner(map));
        }
        Ok(())
    }

    /// The device's address for a byte of pinned memory.
    pub fn mapped(&self, host: usize) -> Option<u64> {
        let (start, &(base, bytes)) = self.pinned.range(..=host).next_back()?;
        (host - start < bytes).then(|| base + (host - start) as u64)
    }

    pub fn is_pinned(&self, address: u64) -> bool {
        let block = self.blocks.get(slot_of(address)).and_then(Option::as_ref);
        block.is_some_and(|it| matches!(it.storage, Storage::Pinned(_)))
    }

    /// Refuses a host range that is null, or that runs off the end of a pinned block.
    pub fn check_host(&self, host: usize, bytes: usize) -> CuResult {
        let overruns = |address| self.get(address, bytes).is_none();
        require(host != 0 && host.checked_add(bytes).is_some())?;
        require(!self.mapped(host).is_some_and(overruns))
    }
}
