use crate::driver::{Called, Device, DeviceMemory};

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
