//! The calls that allocate and free memory.

use super::{
    CuResult,
    address_space::TOTAL_BYTES,
    context::Context,
    objects::Physical,
    pointer::{In, Out},
    require,
};
use crate::{
    case::Limits,
    device::cuda::{abi::*, code},
};

impl Context {
    fn granularity(&self) -> usize {
        self.pose.limit(Limits::DOCUMENTED).granularity as usize
    }

    pub fn report_granularity(
        &self,
        bytes: Out<usize>,
        properties: In<AllocationProperties>,
        kind: u32,
    ) -> CuResult {
        require(properties.read()?.kind == 1 && kind <= 1)?;
        bytes.write(self.granularity())
    }

    pub fn memory_info(&self, free: Out<usize>, total: Out<usize>) -> CuResult {
        free.offer(self.memory.free_bytes());
        total.offer(TOTAL_BYTES);
        Ok(())
    }

    pub fn allocate(&mut self, address: Out<u64>, bytes: usize) -> CuResult {
        address.write(self.memory.allocate(bytes)?)
    }

    pub fn set_bytes(&mut self, to: u64, value: u8, bytes: usize) -> CuResult {
        if value != 0 || !self.memory.is_blank(to, bytes) {
            self.memory
                .get_mut(to, bytes)
                .ok_or(code::INVALID_VALUE)?
                .fill(value);
        }
        Ok(())
    }

    pub fn free(&mut self, address: u64) -> CuResult {
        if address == 0 {
            return Ok(());
        }
        self.memory.free(address)
    }

    /// Every context has a device of its own, so any number will do.
    pub fn ordinal(&self, device: Out<u32>) -> CuResult {
        device.write(0)
    }

    pub fn allocate_pitched(
        &mut self,
        address: Out<u64>,
        pitch: Out<usize>,
        width: usize,
        height: usize,
        element: u32,
    ) -> CuResult {
        require([4, 8, 16].contains(&element))?;
        let rounded = width
            .checked_next_multiple_of(512)
            .ok_or(code::INVALID_VALUE)?;
        pitch.write(rounded)?;
        self.allocate(address, rounded.saturating_mul(height))
    }

    pub fn allocate_on(&mut self, address: Out<u64>, bytes: usize, stream: u64) -> CuResult {
        self.check_stream(stream)?;
        self.allocate(address, bytes)
    }

    pub fn free_on(&mut self, address: u64, stream: u64) -> CuResult {
        self.check_stream(stream)?;
        self.free(address)
    }

    /// The bytes belong to the reservation. Mappings are only checked.
    pub fn reserve_addresses(
        &mut self,
        address: Out<u64>,
        bytes: usize,
        _alignment: usize,
        _wish: u64,
        flags: u64,
    ) -> CuResult {
        require(bytes.is_multiple_of(self.granularity()) && flags == 0)?;
        self.allocate(address, bytes)
    }

    pub fn free_addresses(&mut self, address: u64, bytes: usize) -> CuResult {
        require(
            self.memory.get(address, bytes).is_some() && self.mapped_bytes(address, bytes) == 0,
        )?;
        self.free(address)
    }

    fn mapped_bytes(&self, address: u64, bytes: usize) -> usize {
        let mappings = self
            .mappings
            .range(address..address.saturating_add(bytes as u64));
        mappings.map(|(_, size)| size).sum()
    }

    pub fn create_physical(
        &mut self,
        physical: Out<u64>,
        bytes: usize,
        properties: In<AllocationProperties>,
        flags: u64,
    ) -> CuResult {
        let properties = properties.read()?;
        require(bytes > 0 && bytes.is_multiple_of(self.granularity()))?;
        require(properties.kind == 1 && flags == 0)?;
        physical.write(self.physical.add(Physical {
            bytes,
            is_tile_pool: properties.usage == CU_MEM_CREATE_USAGE_TILE_POOL,
        }))
    }

    pub fn release_physical(&mut self, physical: u64) -> CuResult {
        require(self.claims_on(physical).next().is_none())?;
        self.physical.remove(physical).map(drop)
    }

    pub fn map(
        &mut self,
        address: u64,
        bytes: usize,
        offset: usize,
        physical: u64,
        flags: u64,
    ) -> CuResult {
        require((offset, flags) == (0, 0) && bytes == self.physical.get(physical)?.bytes)?;
        require(
            self.memory.get(address, bytes).is_some() && self.mapped_bytes(address, bytes) == 0,
        )?;
        self.mappings.insert(address, bytes);
        Ok(())
    }

    pub fn unmap(&mut self, address: u64, bytes: usize) -> CuResult {
        require(self.mappings.remove(&address) == Some(bytes))
    }

    pub fn set_access(
        &self,
        address: u64,
        bytes: usize,
        access: In<AccessDesc>,
        count: usize,
    ) -> CuResult {
        require(
            self.mapped_bytes(address, bytes) == bytes && count == 1 && access.read()?.flags == 3,
        )
    }

    pub fn allocate_pinned(&mut self, pointer: Out<*mut u8>, bytes: usize, flags: u32) -> CuResult {
        require(bytes > 0 && flags < 8)?;
        pointer.write(self.memory.allocate_pinned(bytes)?)
    }

    pub fn map_pinned(&self, address: Out<u64>, host: In<u8>, flags: u32) -> CuResult {
        require(flags == 0)?;
        address.write(
            self.memory
                .mapped(host.address())
                .ok_or(code::INVALID_VALUE)?,
        )
    }

    pub fn free_pinned(&mut self, host: In<u8>) -> CuResult {
        self.memory.free_pinned(host.address())
    }
}
