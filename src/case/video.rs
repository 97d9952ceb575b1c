//! The YUV formats of video arrays, and the planes that each is made of.

use super::{Format, named_enum};

named_enum!(Video {
    Nv12 = "nv12",
    P010 = "p010",
    P016 = "p016",
    Nv16 = "nv16",
    P210 = "p210",
    P216 = "p216",
    SemiPlanar8 = "yuv444-8-semiplanar",
    SemiPlanar16 = "yuv444-16-semiplanar",
    Planar8 = "y444-planar8",
    Planar10 = "y444-planar10",
    Yuy2 = "yuy2",
    Y210 = "y210",
    Y216 = "y216",
    Ayuv = "ayuv",
    Y410 = "y410",
    Y416 = "y416",
});

/// How a format stores its pixels.
enum Planes {
    /// One plane of luma, and one that holds both chroma channels for so many pixels across and down.
    Two([u32; 2]),
    Three,
    /// No planes, and pixels of so many channels.
    Packed(u32),
}

/// One plane of a video array, or the whole of a packed one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plane {
    pub format: Format,
    pub channels: u32,
    /// How many pixels across and down share one of its texels.
    pub subsampling: [u32; 2],
}

impl Video {
    fn facts(self) -> (Format, Planes) {
        use Format::{U8, U16, U32};
        use Planes::{Packed, Three, Two};
        match self {
            Self::Nv12 => (U8, Two([2, 2])),
            Self::P010 | Self::P016 => (U16, Two([2, 2])),
            Self::Nv16 => (U8, Two([2, 1])),
            Self::P210 | Self::P216 => (U16, Two([2, 1])),
            Self::SemiPlanar8 => (U8, Two([1, 1])),
            Self::SemiPlanar16 => (U16, Two([1, 1])),
            Self::Planar8 => (U8, Three),
            Self::Planar10 => (U16, Three),
            Self::Yuy2 => (U8, Packed(2)),
            Self::Y210 | Self::Y216 => (U16, Packed(2)),
            Self::Ayuv => (U8, Packed(4)),
            Self::Y410 => (U32, Packed(1)),
            Self::Y416 => (U16, Packed(4)),
        }
    }

    /// A packed array has no planes to ask for. It can be copied, and is no texture (VID-3).
    pub fn is_packed(self) -> bool {
        matches!(self.facts().1, Planes::Packed(_))
    }

    /// A packed array counts as its own only plane.
    pub fn planes(self) -> u32 {
        match self.facts().1 {
            Planes::Packed(_) => 1,
            Planes::Two(_) => 2,
            Planes::Three => 3,
        }
    }

    pub fn plane(self, index: u32) -> Plane {
        let (format, planes) = self.facts();
        let (channels, subsampling) = match planes {
            Planes::Two(subsampling) if index > 0 => (2, subsampling),
            Planes::Two(_) | Planes::Three => (1, [1, 1]),
            Planes::Packed(channels) => (channels, [1, 1]),
        };
        Plane {
            format,
            channels,
            subsampling,
        }
    }
}
