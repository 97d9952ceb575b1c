//! A copy between a texture's memory and a peer: memory that is made for that one copy.

use super::{Format, Layout, Pattern, Region, Resource, Shape, Texels, cut, named_enum};
use super::{Repeat, placement::ALLOCATED_PITCH};
use crate::text::tuple;
use serde::{Deserialize, Serialize};
use std::fmt;

/// A peer is filled and read back whole.
pub const MAX_PEER_BYTES: usize = 64 << 20;
/// Of a larger texture, only the rows around a copy are read back.
const MOST_CHECKED_BYTES: usize = 2 << 20;

named_enum!(
    /// The family of calls that makes a copy.
    Route {
        Memcpy3d = "3d",
        Memcpy2d = "2d",
        Unaligned2d = "2d-unaligned",
        /// `cuMemcpyHtoA`, `AtoH`, `DtoA`, `AtoD` or `AtoA`, as the two sides ask.
        Memcpy1d = "1d",
        Batch = "batch",
        /// A memcpy node.
        Graph = "graph",
    }
);

named_enum!(PeerMemory {
    Pageable = "pageable",
    Pinned = "pinned",
    Device = "device",
    Array = "array",
    Mipmapped = "mipmapped",
});

impl PeerMemory {
    pub fn is_host(self) -> bool {
        matches!(self, Self::Pageable | Self::Pinned)
    }

    pub fn is_array(self) -> bool {
        matches!(self, Self::Array | Self::Mipmapped)
    }
}

/// Its size follows from the copy's, so that it fits whatever becomes of the texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Peer {
    pub memory: PeerMemory,
    /// The shape and level of an array.
    pub shape: Shape,
    pub level: u32,
    /// Whether an array holds unsigned integers, in elements of the same size as the texture's.
    pub retyped: bool,
    /// The elements, rows and slices before the copied box, and those after it.
    pub origin: [u32; 3],
    pub margin: [u32; 3],
    /// Bytes added to the start and the pitch of host memory, which need no alignment.
    pub skew: u32,
    /// Whether it holds 1, 2, 3 and so on in the texture's format, in place of random bits.
    #[serde(default)]
    pub counted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Memcpy {
    pub route: Route,
    /// Whether it is the call's `Async` form. Batches and graphs have only that.
    pub asynchronous: bool,
    /// Whether the texture is the source.
    pub outward: bool,
    pub region: Region,
    pub peer: Peer,
    /// Whether it goes into the call of the step before, where both are batch copies.
    #[serde(default)]
    pub joined: bool,
    /// Only in the case that another acts as, under a known deviation.
    #[serde(skip)]
    pub repeat: Repeat,
}

impl Memcpy {
    /// What the peer holds before the copy, in the layout that [`Self::filled_as`] gives.
    pub fn peer_texels(&self, texture: &Layout) -> Texels {
        match self.peer.counted {
            true => Texels::counted(texture.format, self.peer_side(texture).0.bytes()),
            false => Pattern::Random.texels(7),
        }
    }

    /// A plain `cuMemcpy3D` into a region.
    pub fn new(region: Region, peer: Peer) -> Self {
        Self {
            route: Route::Memcpy3d,
            asynchronous: false,
            outward: false,
            region,
            peer,
            joined: false,
            repeat: Repeat::default(),
        }
    }

    /// The peer's memory, and the copied box in it. Memory that is no array counts as a volume of
    /// bytes, whose width is its pitch.
    pub fn peer_side(&self, texture: &Layout) -> (Layout, Region) {
        let (
            Peer {
                memory,
                shape,
                level,
                origin,
                margin,
                skew,
                ..
            },
            size,
        ) = (self.peer, self.region.size);
        let [x, y, z] = [0, 1, 2].map(|axis| {
            origin[axis]
                .saturating_add(size[axis])
                .saturating_add(margin[axis])
        });
        let element = texture.element_bytes() as u32;
        if !memory.is_array() {
            let bytes = |elements: u32| elements.saturating_mul(element);
            let is_allocated = (self.route, memory) == (Route::Memcpy2d, PeerMemory::Device);
            let pitch = bytes(x)
                .saturating_add(skew)
                .min(1 << 30)
                .next_multiple_of(if is_allocated { ALLOCATED_PITCH } else { 1 });
            let (origin, size) = (
                [bytes(origin[0]).saturating_add(skew), origin[1], origin[2]],
                [bytes(size[0]), size[1], size[2]],
            );
            return (
                Layout::array(Shape::D3, Format::U8, 1, [pitch, y, z]),
                Region {
                    level: 0,
                    origin,
                    size,
                },
            );
        }
        let (format, channels) = match (self.peer.retyped, element) {
            (false, _) => (texture.format, texture.channels),
            (true, ..=2) => (Format::U8, element),
            (true, _) => (Format::U32, element / 4),
        };
        let block = if format.is_compressed() { 4 } else { 1 };
        let (extent, layers) = match shape {
            Shape::D1 | Shape::D2 | Shape::D3 => ([x, y, z], 1),
            Shape::D1Layered | Shape::D2Layered => ([x, y, 1], z),
            Shape::Cube | Shape::CubeLayered => ([x.max(y), x.max(y), 1], z.div_ceil(6)),
        };
        let at_base = |axis: usize| match axis < shape.axes() {
            true => extent[axis]
                .saturating_mul(if axis < 2 { block } else { 1 })
                .saturating_mul(1 << level.min(31)),
            false => extent[axis],
        };
        let mut layout = Layout {
            layers,
            ..Layout::array(shape, format, channels, [0, 1, 2].map(at_base))
        };
        if memory == PeerMemory::Mipmapped {
            // The next level is there to show a copy that strays into it.
            (layout.resource, layout.levels) = (
                Resource::Mipmapped,
                level.saturating_add(2).min(layout.max_levels()),
            );
        }
        (
            layout,
            Region {
                level,
                origin,
                size,
            },
        )
    }

    /// The source and the destination.
    pub fn sides(&self, texture: &Layout) -> [(Layout, Region); 2] {
        let (own, peer) = ((*texture, self.region), self.peer_side(texture));
        if self.outward {
            [own, peer]
        } else {
            [peer, own]
        }
    }

    /// The parts of the destination that are read back.
    pub fn checked(&self, texture: &Layout) -> Vec<Region> {
        let [_, (layout, mut around)] = self.sides(texture);
        if self.outward || layout.bytes() <= MOST_CHECKED_BYTES {
            return layout.all_levels().collect();
        }
        // An array's rows stay whole, so that reading them back is the plainest of copies.
        let beside = [
            if layout.resource.is_array() {
                u32::MAX
            } else {
                1024
            },
            1,
            1,
        ];
        for (axis, whole) in layout.level(around.level).size.into_iter().enumerate() {
            let end = (around.origin[axis] + around.size[axis])
                .saturating_add(beside[axis])
                .min(whole);
            around.origin[axis] = around.origin[axis].saturating_sub(beside[axis]);
            around.size[axis] = end - around.origin[axis];
        }
        vec![around]
    }

    pub fn dumped_bytes(&self, texture: &Layout) -> usize {
        let [_, (layout, _)] = self.sides(texture);
        self.checked(texture)
            .iter()
            .map(|it| layout.region_bytes(it))
            .sum()
    }

    /// The layout whose [`Self::peer_texels`] fill the peer. It does not depend on how the rows of
    /// linear memory are counted into slices.
    pub fn filled_as(&self, mut peer: Layout) -> Layout {
        if !self.peer.memory.is_array() {
            peer.extent = [peer.extent[0], peer.extent[1] * peer.extent[2], 1];
        }
        peer
    }

    /// The packed bytes that an inward copy brings.
    pub fn incoming(&self, texture: &Layout) -> Vec<u8> {
        let ((layout, region), texels) = (self.peer_side(texture), self.peer_texels(texture));
        if let Texels::Bytes(bytes) = &texels {
            return self.repeat.apply(0, cut(&layout, &region, bytes));
        }
        let ([x, y, front], [width, height, slices]) = (region.origin, region.size);
        // A peer can be thousands of times larger than the box, so only the box is generated.
        let slice = |z: u32| {
            let origin = match self.peer.memory.is_array() {
                true => [x, y, z],
                false => [x, y + z * layout.extent[1], 0],
            };
            let part = Region {
                origin,
                size: [width, height, 1],
                ..region
            };
            texels.bytes(&layout, Some(part))
        };
        let slices: Vec<_> = (front..front + slices).map(slice).collect();
        self.repeat.apply(0, slices.concat())
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (origin, shape) = (tuple(self.origin), self.shape);
        match self.memory {
            PeerMemory::Array => write!(f, "{origin} of a {shape} array"),
            PeerMemory::Mipmapped => write!(
                f,
                "{origin} of level {} of a {shape} mipmapped array",
                self.level
            ),
            PeerMemory::Pageable | PeerMemory::Pinned | PeerMemory::Device => {
                write!(f, "{origin} of {} memory", self.memory)
            }
        }
    }
}
