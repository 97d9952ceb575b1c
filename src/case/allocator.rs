//! Where a texture's memory comes from, and which part of that allocation it is.

use super::{Video, named_enum};
use serde::{Deserialize, Serialize};

named_enum!(
    /// Where a texture's memory comes from. No result may depend on that.
    Allocator {
        Plain = "plain",
        /// The array is one level of a mipmapped one.
        MipLevel = "mip-level",
        Pitched = "pitched",
        StreamOrdered = "stream-ordered",
        /// Reserved addresses, with two physical allocations mapped to them.
        Virtual = "virtual",
        MappedHost = "mapped-host",
        /// The array is one plane of a video array, or the whole of a packed one.
        Video = "video",
        /// The array is created without memory, and then mapped whole to a tile pool.
        Deferred = "deferred",
        /// A sparse array. It has no memory until steps map its tiles.
        Tiled = "tiled",
    }
);

/// Which part of what its allocator makes an array is. The other parts are its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Placement {
    /// The level, the plane, or the array's place in its pool.
    pub part: u32,
    /// How many levels or planes there are, or arrays in the pool.
    pub parts: u32,
    /// The tiles of a pool that are left free before each array.
    pub gap: u32,
    pub video: Video,
}

/// That of a mip level: the second of two. Allocators that make no parts leave it so.
impl Default for Placement {
    fn default() -> Self {
        Self {
            part: 1,
            parts: 2,
            gap: 0,
            video: Video::default(),
        }
    }
}

impl Placement {
    pub fn plane(video: Video, part: u32) -> Self {
        Self {
            part,
            parts: video.planes(),
            gap: 0,
            video,
        }
    }
}

impl Allocator {
    /// The placement of an array for which a case gives none.
    pub fn usual_placement(self) -> Placement {
        match self {
            Self::Video => Placement::plane(Video::default(), 0),
            Self::Deferred | Self::Tiled => Placement {
                part: 0,
                parts: 1,
                ..Placement::default()
            },
            _ => Placement::default(),
        }
    }

    /// What a person calls one of its parts, if it makes several.
    pub fn part_name(self) -> Option<&'static str> {
        match self {
            Self::MipLevel => Some("level"),
            Self::Video => Some("plane"),
            Self::Deferred => Some("pooled array"),
            _ => None,
        }
    }

    pub fn has_pool(self) -> bool {
        matches!(self, Self::Deferred | Self::Tiled)
    }
}
