//! The buffer that holds a batch's inputs and outputs. Any thread can load and read it, which
//! leaves the one that talks to the driver nothing to copy.

use super::Prepared;
use crate::{
    case::{Binding, Observation, Run, UNWRITTEN, Words},
    driver::{Called, Device, DeviceMemory, MappedMemory},
};
use std::ops::Range;

/// Each piece starts at a multiple of this.
pub const ALIGNMENT: usize = 128;

/// Some bytes of the buffer.
pub type Piece = Range<usize>;

pub struct Staging {
    memory: Memory,
    capacity: usize,
    used: usize,
    /// A copy on the device, from which kernels read their points without crossing the bus.
    mirror: Option<DeviceMemory>,
    /// One for each case that was loaded.
    pub(super) staged: Vec<Staged>,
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

/// Where one case's data lies.
#[derive(Default)]
pub(super) struct Staged {
    /// By texture. Cases that never write to equal textures have the same piece.
    pub images: Vec<Piece>,
    /// By step.
    pub writes: Vec<Piece>,
    /// By fetch: the address on the device.
    pub points: Vec<u64>,
    /// By launch.
    pub outputs: Vec<Piece>,
}

/// A case that has run, with its results still in the buffer.
pub struct Landed {
    pub(super) observation: Observation,
    /// The binding, step and output of each launch.
    pub(super) outputs: Vec<(Binding, usize, Piece)>,
}

impl Staging {
    /// Mapped memory if the driver has that, and can queue copies from it.
    pub fn new(device: &Device, capacity: usize) -> Called<Self> {
        let queues = device.has("cuMemcpyHtoDAsync") && device.has("cuMemcpy3DAsync");
        match queues.then(|| device.allocate_mapped(capacity)) {
            Some(Ok(mapped)) => Ok(Self::of(Memory::Mapped(mapped), capacity)),
            _ => Self::copied(device, capacity),
        }
    }

    /// For batches large enough to repay one more copy.
    pub fn mirrored(device: &Device, capacity: usize) -> Called<Self> {
        let staging = Self::new(device, capacity)?;
        let mirror = staging
            .is_mapped()
            .then(|| device.allocate(capacity))
            .transpose()?;
        Ok(Self { mirror, ..staging })
    }

    pub(super) fn copied(device: &Device, capacity: usize) -> Called<Self> {
        let twin = device.allocate(capacity)?;
        Ok(Self::of(
            Memory::Copied {
                host: vec![0; capacity],
                twin,
                sent: 0,
            },
            capacity,
        ))
    }

    fn of(memory: Memory, capacity: usize) -> Self {
        Self {
            memory,
            capacity,
            used: 0,
            mirror: None,
            staged: Vec::new(),
        }
    }

    /// Replaces the contents with as many of the cases as fit, from the first. No work on the
    /// buffer may be unfinished.
    pub fn load(&mut self, cases: &[Prepared]) {
        self.used = 0;
        self.staged.clear();
        if let Memory::Copied { sent, .. } = &mut self.memory {
            *sent = 0;
        }
        let (mut for_records, mut lender) = (0, None);
        for (index, prepared) in cases.iter().enumerate() {
            if self.used + for_records + prepared.staging_bytes() > self.capacity {
                break;
            }
            for_records += prepared.record_bytes;
            let shares = prepared.only_reads();
            let staged = self.stage(
                prepared,
                lender
                    .filter(|_| shares)
                    .map(|index| (index, &cases[index])),
            );
            self.staged.push(staged);
            lender = if shares { Some(index) } else { lender };
        }
    }

    /// `lender` is an earlier case whose textures this one may share, with its index.
    fn stage(&mut self, prepared: &Prepared, lender: Option<(usize, &Prepared)>) -> Staged {
        let images = prepared.images.iter().enumerate().map(|(texture, image)| {
            match lender.filter(|(_, other)| other.has_texture_of(prepared, texture)) {
                Some((index, _)) => self.staged[index].images[texture].clone(),
                None => self.push(image),
            }
        });
        Staged {
            images: images.collect(),
            writes: prepared
                .writes
                .iter()
                .map(|bytes| bytes.as_ref().map_or(0..0, |bytes| self.push(bytes)))
                .collect(),
            points: prepared
                .points
                .iter()
                .map(|words| self.push_points(words))
                .collect(),
            outputs: (0..prepared.launches)
                .map(|_| self.push_output(prepared.output_words))
                .collect(),
        }
    }

    pub fn read(
        &mut self,
        Landed {
            mut observation,
            outputs,
        }: Landed,
    ) -> Observation {
        observation
            .runs
            .extend(outputs.into_iter().map(|(binding, step, piece)| Run {
                binding,
                step,
                words: Words::All(bytemuck::pod_collect_to_vec(self.host(piece))),
            }));
        observation
    }

    pub(super) fn is_mapped(&self) -> bool {
        matches!(self.memory, Memory::Mapped(_))
    }

    pub(super) fn host(&mut self, piece: Piece) -> &mut [u8] {
        match &mut self.memory {
            Memory::Mapped(mapped) => &mut mapped.bytes_mut()[piece],
            Memory::Copied { host, .. } => &mut host[piece],
        }
    }

    pub(super) fn address(&self, piece: &Piece) -> u64 {
        let base = match &self.memory {
            Memory::Mapped(mapped) => mapped.device,
            Memory::Copied { twin, .. } => twin.raw(),
        };
        base + piece.start as u64
    }

    fn reserve(&mut self, bytes: usize) -> Piece {
        let start = self.used.next_multiple_of(ALIGNMENT);
        self.used = start + bytes;
        start..self.used
    }

    pub(super) fn push(&mut self, bytes: &[u8]) -> Piece {
        let piece = self.reserve(bytes.len());
        self.host(piece.clone()).copy_from_slice(bytes);
        piece
    }

    fn push_points(&mut self, words: &[u32]) -> u64 {
        let piece = self.push(bytemuck::cast_slice(words));
        self.in_mirror(&piece)
            .unwrap_or_else(|| self.address(&piece))
    }

    pub(super) fn in_mirror(&self, piece: &Piece) -> Option<u64> {
        Some(self.mirror.as_ref()?.raw() + piece.start as u64)
    }

    /// Where the mirror is, and what it needs of the loaded bytes.
    pub(super) fn mirror_copy(&self) -> Option<(u64, Piece)> {
        self.mirror
            .as_ref()
            .filter(|_| self.used > 0)
            .map(|mirror| (mirror.raw(), 0..self.used))
    }

    fn push_output(&mut self, words: usize) -> Piece {
        let piece = self.reserve(4 * words);
        self.host(piece.clone())
            .as_chunks_mut()
            .0
            .fill(UNWRITTEN.to_le_bytes());
        piece
    }

    /// Lets the device see all that was pushed.
    pub(super) fn send(&mut self, device: &Device) -> Called<()> {
        if let Memory::Copied { host, twin, sent } = &mut self.memory
            && *sent < self.used
        {
            device.upload(twin.raw() + *sent as u64, &host[*sent..self.used], None)?;
            *sent = self.used;
        }
        Ok(())
    }

    /// Lets the host see an output, once its launch has finished.
    pub(super) fn receive(&mut self, device: &Device, piece: &Piece) -> Called<()> {
        let address = self.address(piece);
        if self.is_mapped() {
            Ok(())
        } else {
            device.download(self.host(piece.clone()), address)
        }
    }
}
