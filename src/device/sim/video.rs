//! Video arrays and their planes.

use super::{CuResult, context::Context, decode, objects::VideoArray, pointer::Out, require};
use crate::{
    case::{Allocator, Layout, Named, Placement, Video},
    device::cuda::{abi::*, code, encode},
};

/// The video format that a descriptor names, if it names one.
pub fn format_of(descriptor: &ArrayDesc) -> Option<Video> {
    let has_code = |video: &Video| encode::video_code(*video).0.value(1) == descriptor.format;
    Video::ALL.iter().copied().find(has_code)
}

impl Context {
    /// A packed array is one array of pixels, and a planar one is an array for each plane.
    pub fn add_video_array(&mut self, video: Video, descriptor: &ArrayDesc) -> CuResult<u64> {
        require(descriptor.channels == encode::video_code(video).1)?;
        let plane = video.plane(0);
        let as_plane = ArrayDesc {
            format: encode::format(plane.format, plane.channels),
            channels: plane.channels,
            ..*descriptor
        };
        let picture = decode::array(&as_plane, None)?;
        require(picture.encodable && picture.allocator == Allocator::Plain)?;
        let first = Layout {
            allocator: Allocator::Video,
            placement: Placement::plane(video, 0),
            ..picture
        };
        require(first.suits_allocator())?;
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

    /// The array of the plane before this one, in the same video array.
    pub fn plane_before(&self, array: u64) -> Option<u64> {
        let owner = |plane: &u64| self.levels.get(*plane).ok().map(|it| it.array);
        let mut pairs = self.videos.iter().flat_map(|(_, it)| it.planes.windows(2));
        owner(&pairs.find(|pair| owner(&pair[1]) == Some(array))?[0])
    }
}
