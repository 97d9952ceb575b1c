//! Which layouts an allocator can make, and what else lies in the same allocation.

use super::check::{Checked, ensure, within};
use super::{Allocator, Layout, Limits, Pattern, Placement, Resource, Shape, Texels, Video};

/// What `cuMemAllocPitch` rounds a pitch up to.
pub(super) const ALLOCATED_PITCH: u32 = 512;
/// How many deferred arrays can share a pool.
pub const MAX_POOLED: usize = 3;
/// The largest array that is a part of a larger allocation, or is mapped to a pool.
const MAX_PART_BYTES: usize = 16 << 20;
const MAX_CHAIN_EXTENT: u32 = 4096;

impl Allocator {
    fn requirement(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::MipLevel => {
                "an array of up to 2048 texels a side and 16 MiB, in a mipmapped one of up to 4096 texels a side that has so many levels"
            }
            Self::Pitched => "pitch2d memory",
            Self::StreamOrdered | Self::Virtual | Self::MappedHost => "linear or pitch2d memory",
            Self::Video => {
                "a 2d or 2d-layered array of up to 16 MiB with its plane's format and channels, in a picture whose width and height are even"
            }
            Self::Deferred => "an array of up to 16 MiB",
            Self::Tiled => "a 2d, 2d-layered or 3d array of up to 16 MiB that is no surface",
        }
    }
}

impl Layout {
    /// The same texels from another allocator, at its usual place.
    pub fn allocated_by(self, allocator: Allocator) -> Self {
        Self {
            allocator,
            placement: allocator.usual_placement(),
            ..self
        }
    }

    /// The format of the video array that it is a plane of.
    pub fn video(&self) -> Option<Video> {
        (self.allocator == Allocator::Video).then_some(self.placement.video)
    }

    pub fn is_packed_video(&self) -> bool {
        self.video().is_some_and(Video::is_packed)
    }

    /// The array that is created for it: the mipmapped array of a level, and otherwise itself.
    /// That of a plane is the first plane, which has the extent of the picture.
    pub fn enclosing(&self) -> Self {
        let Placement { part, parts, .. } = self.placement;
        match self.allocator {
            Allocator::MipLevel => {
                let mut extent = self.extent;
                for size in &mut extent[..self.shape.axes()] {
                    *size = size.saturating_mul(1 << part.min(31));
                }
                Self {
                    resource: Resource::Mipmapped,
                    levels: parts,
                    extent,
                    ..self.allocated_by(Allocator::Plain)
                }
            }
            Allocator::Video => self.part(0),
            _ => *self,
        }
    }

    /// The layout of one of the parts of its allocation.
    pub fn part(&self, index: u32) -> Self {
        let own = self.placement;
        let mut other = *self;
        other.placement.part = index;
        match self.allocator {
            Allocator::MipLevel => other.extent = self.enclosing().level_extent(index),
            Allocator::Video => {
                let [from, to] = [own.part, index].map(|it| own.video.plane(it));
                other.channels = to.channels;
                for (axis, size) in other.extent.iter_mut().enumerate().take(2) {
                    *size = size.saturating_mul(from.subsampling[axis]) / to.subsampling[axis];
                }
            }
            // The next arrays in a pool are of the other kind, so that one call maps both kinds.
            Allocator::Deferred if index.abs_diff(own.part) == 1 => {
                let fits = self.extent.iter().all(|&size| size <= MAX_CHAIN_EXTENT);
                (other.resource, other.levels) = match self.resource {
                    Resource::Array if fits => (Resource::Mipmapped, self.max_levels().min(2)),
                    _ => (Resource::Array, 1),
                };
            }
            _ => {}
        }
        other
    }

    /// The same, a texel wider or higher where a plane's picture would otherwise have an odd extent.
    pub fn with_even_picture(mut self) -> Self {
        if let Some(video) = self.video() {
            let subsampling = video.plane(self.placement.part).subsampling;
            for (size, factor) in self.extent.iter_mut().zip(subsampling) {
                *size = size.next_multiple_of(2 / factor);
            }
        }
        self
    }

    /// The other parts of its allocation, in order.
    pub fn neighbours(&self) -> impl Iterator<Item = Self> + '_ {
        let Placement { part, parts, .. } = self.placement;
        let count = self.allocator.part_name().map_or(0, |_| parts);
        let others = (0..count).filter(move |&index| index != part);
        others.map(|index| self.part(index))
    }

    pub fn neighbour_bytes(&self) -> usize {
        let sizes = self.neighbours().map(|neighbour| neighbour.bytes());
        sizes.fold(0, usize::saturating_add)
    }

    /// What a step fills a neighbour of this layout with.
    pub fn neighbour_texels(&self) -> Texels {
        Pattern::Ramp.texels(150 + 30 * self.placement.part)
    }

    /// Whether its allocator can make such memory.
    pub fn suits_allocator(&self) -> bool {
        let is_small_array = || self.resource.is_array() && self.bytes() <= MAX_PART_BYTES;
        let (whole, is_flat) = (
            || self.enclosing(),
            matches!(self.shape, Shape::D2 | Shape::D2Layered),
        );
        match self.allocator {
            Allocator::Plain => true,
            Allocator::MipLevel => {
                self.resource == Resource::Array
                    && self.extent.iter().all(|&size| size <= 2048)
                    && is_small_array()
                    && whole().extent.iter().all(|&size| size <= MAX_CHAIN_EXTENT)
                    && whole().levels <= whole().max_levels()
                    && whole().level_start(1) <= 8 * MAX_PART_BYTES
            }
            Allocator::Pitched => self.resource == Resource::Pitch2d,
            Allocator::StreamOrdered | Allocator::Virtual | Allocator::MappedHost => {
                !self.resource.is_array()
            }
            Allocator::Video => {
                let plane = self.placement.video.plane(self.placement.part);
                (self.resource, self.format, self.channels)
                    == (Resource::Array, plane.format, plane.channels)
                    && is_flat
                    && is_small_array()
                    && whole().extent[..2].iter().all(|size| size % 2 == 0)
                    && Limits::DOCUMENTED.exceeded(&whole()).is_none()
            }
            Allocator::Deferred => is_small_array(),
            Allocator::Tiled => {
                is_small_array() && (is_flat || self.shape == Shape::D3) && !self.surface
            }
        }
    }

    pub(super) fn validate_placement(&self) -> Checked {
        let (allocator, usual) = (self.allocator, self.allocator.usual_placement());
        let Placement {
            part,
            parts,
            gap,
            video,
        } = self.placement;
        match allocator {
            Allocator::MipLevel => within("parts", parts as usize, 1, 13)?,
            Allocator::Video => {
                let planes = video.planes();
                ensure!(parts == planes, "parts", "{video} has {planes}");
            }
            Allocator::Deferred => within("parts", parts as usize, 1, MAX_POOLED)?,
            _ => {
                ensure!(
                    (part, parts) == (usual.part, usual.parts),
                    if part == usual.part { "parts" } else { "part" },
                    "only the mip-level, video and deferred allocators make parts"
                );
            }
        }
        within("part", part as usize, 0, parts as usize - 1)?;
        ensure!(
            gap == 0 || allocator.has_pool(),
            "gap",
            "only the deferred and tiled allocators have a pool to leave a gap in"
        );
        within("gap", gap as usize, 0, 1024)?;
        ensure!(
            video == usual.video || allocator == Allocator::Video,
            "video",
            "this goes with allocator = \"video\""
        );
        ensure!(
            self.suits_allocator(),
            "allocator",
            "{allocator} does not suit this {} texture, since it is for {}",
            self.resource,
            allocator.requirement()
        );
        Ok(())
    }

    /// Its footprint, and what its allocator adds: its neighbours, or padding on every row.
    pub(crate) fn allocated_bytes(&self) -> usize {
        match self.allocator {
            Allocator::Pitched => {
                let width = self.row_stride();
                let pitch = width.next_multiple_of(ALLOCATED_PITCH as usize);
                self.footprint().div_ceil(width).saturating_mul(pitch)
            }
            _ => self.footprint().saturating_add(self.neighbour_bytes()),
        }
    }
}
