//! Video arrays and their planes.

use super::{CuResult, context::Context, objects::VideoArray, pointer::Out, require};
use crate::{
    case::{Layout, Shape},
    device::cuda::{abi::*, code, encode},
};

impl Context {
    /// A packed array is one array of pixels, and a planar one is an array for each plane.
    pub fn add_video_array(&mut self, first: Layout, descriptor: &ArrayDesc) -> CuResult<u64> {
        let video = first.placement.video;
        let allowed = CUDA_ARRAY3D_LAYERED
            | CUDA_ARRAY3D_SURFACE_LDST
            | CUDA_ARRAY3D_TEXTURE_GATHER
            | CUDA_ARRAY3D_VIDEO_ENCODE_DECODE;
        require(descriptor.channels == encode::video_code(video).1)?;
        require(descriptor.flags & !allowed == 0 && first.encodable && first.suits_allocator())?;
        require(!first.gather || first.shape == Shape::D2)?;
        let planes = (0..video.planes()).map(|index| self.add_plain_array(first.part(index)));
        let planes = planes.collect::<CuResult<Vec<_>>>()?;
        Ok(match video.is_packed() {
            true => planes[0],
            false => self.videos.add(VideoArray {
                descriptor: *descriptor,
                planes,
            }),
        })
    }

    pub fn get_plane(&self, plane_array: Out<u64>, array: u64, plane: u32) -> CuResult {
        let video = self.videos.get(array).or(Err(code::INVALID_VALUE))?;
        plane_array.write(
            *video
                .planes
                .get(plane as usize)
                .ok_or(code::INVALID_VALUE)?,
        )
    }
}
