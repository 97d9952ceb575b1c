//! The buffers that a batch carves its inputs, outputs and linear memory from.

use crate::{
    case::{Failure, UNWRITTEN},
    driver::{Called, Device, DeviceMemory, MappedMemory},
};
use std::ops::Range;

/// Bytes that the host writes and the device reads, or the other way round.
pub struct Staging {
    memory: Memory,
    used: usize,
}

enum Memory {
    /// Kernels use the host's bytes in place, and copies can be queued.
    Mapped(MappedMemory),
    /// The device has a twin, of which the first `sent` bytes are current.
    Copied {
        host: Vec<u8>,
        twin: DeviceMemory,
        sent: usize,
    },
}

impl Staging {
    pub fn mapped(device: &Device, bytes: usize) -> Called<Self> {
        if !device.has("cuMemcpyHtoDAsync") || !device.has("cuMemcpy3DAsync") {
            return Err(Failure::Unsupported {
                reason: "the driver cannot queue copies".into(),
            });
        }
        Ok(Self {
            memory: Memory::Mapped(device.allocate_mapped(bytes)?),
            used: 0,
        })
    }

    pub fn copied(device: &Device, bytes: usize) -> Called<Self> {
        let twin = device.allocate(bytes)?;
        Ok(Self {
            memory: Memory::Copied {
                host: vec![0; bytes],
                twin,
                sent: 0,
            },
            used: 0,
        })
    }

    pub fn is_mapped(&self) -> bool {
        matches!(self.memory, Memory::Mapped(_))
    }

    /// No work may be unfinished.
    pub fn clear(&mut self) {
        self.used = 0;
        if let Memory::Copied { sent, .. } = &mut self.memory {
            *sent = 0;
        }
    }

    pub fn host(&mut self, piece: Range<usize>) -> &mut [u8] {
        match &mut self.memory {
            Memory::Mapped(mapped) => &mut mapped.bytes_mut()[piece],
            Memory::Copied { host, .. } => &mut host[piece],
        }
    }

    pub fn address(&self, piece: &Range<usize>) -> u64 {
        let base = match &self.memory {
            Memory::Mapped(mapped) => mapped.device,
            Memory::Copied { twin, .. } => twin.raw(),
        };
        base + piece.start as u64
    }

    fn reserve(&mut self, bytes: usize) -> Range<usize> {
        let start = self.used.next_multiple_of(128);
        self.used = start + bytes;
        start..self.used
    }

    pub fn push(&mut self, bytes: &[u8]) -> Range<usize> {
        let piece = self.reserve(bytes.len());
        self.host(piece.clone()).copy_from_slice(bytes);
        piece
    }

    /// Returns the words' address on the device.
    pub fn push_words(&mut self, words: &[u32]) -> u64 {
        let piece = self.push(bytemuck::cast_slice(words));
        self.address(&piece)
    }

    pub fn push_output(&mut self, words: usize) -> Range<usize> {
        let piece = self.reserve(4 * words);
        self.host(piece.clone())
            .as_chunks_mut()
            .0
            .fill(UNWRITTEN.to_le_bytes());
        piece
    }

    /// Lets the device see all that was pushed.
    pub fn send(&mut self, device: &Device) -> Called<()> {
        if let Memory::Copied { host, twin, sent } = &mut self.memory
            && *sent < self.used
        {
            device.upload(twin.raw() + *sent as u64, &host[*sent..self.used], None)?;
            *sent = self.used;
        }
        Ok(())
    }

    /// Reads an output, once its launch has finished.
    pub fn read(&mut self, device: &Device, piece: Range<usize>) -> Called<Vec<u32>> {
        if self.is_mapped() {
            return Ok(bytemuck::pod_collect_to_vec(self.host(piece)));
        }
        let mut words = vec![0; piece.len() / 4];
        device.download(bytemuck::cast_slice_mut(&mut words), self.address(&piece))?;
        Ok(words)
    }
}

/// Device memory for linear and pitched textures. Allocating each would cost more than its case.
pub struct Heap {
    memory: DeviceMemory,
    bytes: usize,
    used: usize,
    /// Allocations for what did not fit.
    overflow: Vec<DeviceMemory>,
}

impl Heap {
    pub fn new(device: &Device, bytes: usize) -> Called<Self> {
        Ok(Self {
            memory: device.allocate(bytes)?,
            bytes,
            used: 0,
            overflow: Vec::new(),
        })
    }

    /// No work may be unfinished.
    pub fn clear(&mut self) {
        self.used = 0;
        self.overflow.clear();
    }

    /// Returns an address that is aligned for a texture.
    pub fn take(&mut self, device: &Device, bytes: usize) -> Called<u64> {
        let alignment = u64::from(device.info.limits.base_alignment).max(16);
        let address = (self.memory.raw() + self.used as u64).next_multiple_of(alignment);
        let end = (address - self.memory.raw()) as usize + bytes;
        if end <= self.bytes {
            self.used = end;
            return Ok(address);
        }
        let own = device.allocate(bytes + alignment as usize)?;
        let address = own.raw().next_multiple_of(alignment);
        self.overflow.push(own);
        Ok(address)
    }
}
