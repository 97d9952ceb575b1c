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
    case::{Allocator, Layout, Mapped, Resource, Stored},
    device::cuda::{self, abi::*, code, encode},
};

impl Context {
    pub fn create_array(&mut self, array: Out<u64>, descriptor: In<ArrayDesc>) -> CuResult {
        let descriptor = descriptor.read()?;
        array.write(match cuda::decode::video(&descriptor) {
            Some(first) => self.add_video_array(first, &descriptor)?,
            None => self.add_plain_array(decode::array(&descriptor, None)?)?,
        })
    }

    pub fn create_mipmapped(
        &mut self,
        array: Out<u64>,
        descriptor: In<ArrayDesc>,
        levels: u32,
    ) -> CuResult {
        array.write(self.add_array(decode::array(&descriptor.read()?, Some(levels))?)?)
    }

    /// Returns its `CUarray`.
    pub fn add_plain_array(&mut self, layout: Layout) -> CuResult<u64> {
        let array = self.add_array(layout)?;
        Ok(self.arrays.get(array)?.levels[0])
    }

    fn add_array(&mut self, layout: Layout) -> CuResult<u64> {
        self.pose.admit(&layout, &Default::default())?;
        self.faults.admit_array(&layout)?;
        self.memory.reserve(layout.bytes())?;
        let mapped = (layout.allocator == Allocator::Tiled).then(|| Mapped::nothing(&layout));
        let array = self.arrays.add(Array {
            layout,
            texels: match mapped {
                Some(_) => Stored::zeros(layout.bytes()),
                None => fresh_bytes(layout.bytes()),
            },
            mapped,
            claims: Vec::new(),
            lost: Vec::new(),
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
        descriptor.write(match self.videos.get(array) {
            Ok(video) => video.descriptor,
            Err(_) => encode::described_array(&self.level_layout(array)?),
        })
    }

    pub fn destroy_array(&mut self, array: u64) -> CuResult {
        if let Ok(video) = self.videos.remove(array) {
            let mut planes = video.planes.into_iter();
            return planes.try_for_each(|it| self.destroy_mipmapped(self.levels.get(it)?.array));
        }
        let owner = self.levels.get(array)?.array;
        let layout = self.arrays.get(owner)?.layout;
        let is_plane = layout.video().is_some_and(|video| !video.is_packed());
        require(layout.resource == Resource::Array && !is_plane)?;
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
