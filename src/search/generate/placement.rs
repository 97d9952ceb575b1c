//! Arrays that are a part of a larger allocation or are mapped to a pool. Each costs a GPU as much as
//! ten plain cases, so they are rare.

use super::choices::Choices;
use crate::{
    case::{
        Allocator, Layout, MAX_POOLED, MOST_DENSE_BYTES, Named, Placement, Resource, Shape, Tiling,
        Video,
    },
    random::Random,
};

/// The bytes that [`Wish::choose`] reads.
pub const LENGTH: usize = 7;
/// Every byte of a sparse array is written, and mostly read back too.
const MOST_TILED_BYTES: usize = 3 * MOST_DENSE_BYTES / 4;

const ALLOCATORS: [(Allocator, u32); 4] = [
    (Allocator::Plain, 56),
    (Allocator::Video, 72),
    (Allocator::Deferred, 40),
    (Allocator::Tiled, 88),
];

/// What the first texture of a case is to be.
#[derive(Clone, Copy, Default)]
pub struct Wish {
    allocator: Allocator,
    encodable: bool,
    seed: u32,
}

impl Wish {
    pub fn choose(mut choices: Choices) -> Self {
        let (is_rare, allocator) = (choices.chance(1), choices.weighted(&ALLOCATORS));
        let encodable = choices.chance(32);
        match is_rare {
            false => Self::default(),
            true => Self {
                allocator,
                encodable: allocator == Allocator::Plain || (encodable && allocator.has_pool()),
                seed: choices.word(),
            },
        }
    }

    fn plane(self) -> Placement {
        let mut random = Random::new(self.seed.into());
        let planar: Vec<_> = Video::ALL.iter().filter(|it| !it.is_packed()).collect();
        let video = *random.pick(&planar);
        Placement::plane(video, random.below(video.planes()))
    }

    /// Turns a layout of one texel into the nearest kind that its allocator can make.
    pub fn suit_kind(self, layout: &mut Layout) {
        if self.allocator == Allocator::Plain {
            return;
        }
        if !layout.resource.is_array() {
            layout.resource = Resource::Array;
        }
        let is_flat = matches!(layout.shape, Shape::D2 | Shape::D2Layered);
        let flat = match layout.shape.is_layered() || layout.shape.is_cube() {
            true => Shape::D2Layered,
            false => Shape::D2,
        };
        match self.allocator {
            Allocator::Video => {
                let plane = self.plane().video.plane(self.plane().part);
                (layout.resource, layout.shape) = (Resource::Array, flat);
                (layout.format, layout.channels) = (plane.format, plane.channels);
                layout.surface |= self.seed.is_multiple_of(3);
            }
            Allocator::Tiled => {
                layout.surface = false;
                if !is_flat && layout.shape != Shape::D3 {
                    layout.shape = flat;
                }
                if self.seed.is_multiple_of(3) {
                    layout.resource = Resource::Mipmapped;
                }
            }
            _ => {}
        }
    }

    /// Gives a layout its allocator, and an extent that suits that. One that it cannot suit stays
    /// as it is.
    pub fn place(self, layout: &mut Layout) {
        layout.encodable = self.encodable && layout.resource.is_array();
        if self.allocator == Allocator::Plain {
            return;
        }
        let mut random = Random::new(!u64::from(self.seed));
        let mut placed = layout.allocated_by(self.allocator);
        match self.allocator {
            Allocator::Video => {
                placed.placement = self.plane();
                placed = placed.with_even_picture();
            }
            Allocator::Deferred => {
                placed.placement.parts = 1 + random.below(MAX_POOLED as u32);
                placed.placement.part = random.below(placed.placement.parts);
            }
            _ => {
                placed.surface = false;
                if placed.suits_allocator() && !random.one_in(4) {
                    span_tiles(&mut placed, &mut random);
                }
            }
        }
        if self.allocator.has_pool() && random.one_in(3) {
            placed.placement.gap = random.pick(&[1, 2, 3, 30, 31, 32]);
        }
        if placed.suits_allocator() && placed.allocated_bytes() <= MOST_DENSE_BYTES {
            *layout = placed;
        }
    }
}

/// Makes an array a few tiles large, with extents at and beside the edges of tiles.
fn span_tiles(layout: &mut Layout, random: &mut Random) {
    let (tile, axes) = (Tiling::of(layout).tile_texels(), layout.shape.axes());
    for (size, tile) in layout.extent.iter_mut().zip(tile).take(axes) {
        let tiles = random.pick(&[1, 1, 1, 2, 2, 2, 3, 4]);
        *size = match random.below(12) {
            0 => 1 + random.below(tile),
            1 => tiles * tile - 1,
            2 | 3 => tiles * tile + 1,
            4..7 => tiles * tile + random.below(tile),
            _ => tiles * tile,
        };
    }
    if layout.resource == Resource::Mipmapped {
        layout.levels = random.pick(&[1, 2, 2, 3, 3, 4, 5, u32::MAX]);
    }
    loop {
        layout.levels = layout.levels.min(layout.max_levels());
        let longest = (0..axes).max_by_key(|&axis| layout.extent[axis] / tile[axis]);
        match longest {
            _ if layout.bytes() <= MOST_TILED_BYTES => return,
            _ if layout.layers > 3 => layout.layers = 3,
            Some(axis) if layout.extent[axis] >= 2 * tile[axis] => {
                layout.extent[axis] -= tile[axis]
            }
            _ => layout.layers -= 1,
        }
    }
}

/// Moves the array of a mip-level allocator to any level of a chain of any length.
pub fn vary_level(layout: &mut Layout, random: &mut Random) {
    let mut other = *layout;
    other.placement.part = random.pick(&[0, 0, 1, 1, 2, 2, 3, 5]);
    let most = other.enclosing().max_levels();
    other.placement.parts = most.min(other.placement.part + random.pick(&[1, 2, 3, 12]));
    if other.suits_allocator() && other.allocated_bytes() <= MOST_DENSE_BYTES {
        *layout = other;
    }
}
