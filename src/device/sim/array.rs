//! Arrays and mipmapped arrays.

use super::{
    CuResult,
    address_space::fresh_bytes,
    context::Context,
    decode,
    objects::{Array, Level},
    pointer::{In, Out},
    require,
};
use crate::{
    case::{Layout, Resource},
    device::cuda::{abi::*, code, encode},
};

impl Context {
    pub fn create_array(&mut self, array: Out<u64>, descriptor: In<ArrayDesc>) -> CuResult {
        let handle = self.add_array(decode::array(&descriptor.read()?, None)?)?;
        array.write(self.arrays.get(handle)?.levels[0])
    }

    pub fn create_mipmapped(
        &mut self,
        array: Out<u64>,
        descriptor: In<ArrayDesc>,
        levels: u32,
    ) -> CuResult {
        array.write(self.add_array(decode::array(&descriptor.read()?, Some(levels))?)?)
    }

    fn add_array(&mut self, layout: Layout) -> CuResult<u64> {
        self.pose.admit(&layout, &Default::default())?;
        self.faults.admit_array(&layout)?;
        self.memory.reserve(layout.bytes())?;
        let array = self.arrays.add(Array {
            layout,
            texels: fresh_bytes(layout.bytes()),
            copied_last: false,
            levels: Vec::new(),
        });
        let levels = (0..layout.levels).map(|number| self.levels.add(Level { array, number }));
        self.arrays.get_mut(array)?.levels = levels.collect();
        Ok(array)
    }

    pub fn get_level(&self, level_array: Out<u64>, array: u64, level: u32) -> CuResult {
        let levels = &self.arrays.get(array)?.levels;
        level_array.write(*levels.get(level as usize).ok_or(code::INVALID_VALUE)?)
    }

    pub fn describe_array(&self, descriptor: Out<ArrayDesc>, array: u64) -> CuResult {
        descriptor.write(encode::array(&self.level_layout(array)?))
    }

    pub fn destroy_array(&mut self, array: u64) -> CuResult {
        let owner = self.levels.get(array)?.array;
        require(self.arrays.get(owner)?.layout.resource == Resource::Array)?;
        self.destroy_mipmapped(owner)
    }

    pub fn destroy_mipmapped(&mut self, array: u64) -> CuResult {
        let array = self.arrays.remove(array)?;
        self.memory.used -= array.layout.bytes();
        let mut levels = array.levels.into_iter();
        levels.try_for_each(|level| self.levels.remove(level).map(drop))
    }

    /// The layout of a `CUarray` by itself, though it may be one level of a larger whole.
    pub fn level_layout(&self, handle: u64) -> CuResult<Layout> {
        let level = self.levels.get(handle)?;
        let whole = self.arrays.get(level.array)?.layout;
        Ok(Layout {
            resource: Resource::Array,
            extent: whole.level_extent(level.number),
            levels: 1,
            ..whole
        })
    }
}
