//! How large a texture is: mostly tiny, often at an awkward size, now and then at the limit.

use super::choices::{Choices, scaled};
use super::large;
use crate::case::{Layout, Limits, MOST_DENSE_BYTES, Resource, Shape, little_endian};
use crate::random::Random;

/// Thin textures, which are filled whole, stop here.
const LONGEST: u32 = 1 << 18;

/// How much a case holds on average. Both scales reach the same features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Tiny textures and about 16 points, for libFuzzer's instrumented build.
    Small,
    /// A few kilobytes of texels and a few hundred fetches.
    Campaign,
}

#[derive(Clone, Copy)]
pub struct Sizing {
    pub scale: Scale,
    /// Shaped kernels get more texels, for their windows and runs to cover.
    pub roomy: bool,
    pub most_bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Size {
    /// At most this many texels an axis, for one, two and three axes.
    Within([u32; 3]),
    /// One long dimension, up to this, and the others thin.
    Long(u32),
    AtLimit,
    /// Few rows of many kilobytes.
    Wide,
    /// Megabytes, of which only the ends are filled.
    Sparse,
}

const TINY: Size = Size::Within([9, 5, 3]);
const SMALL: Size = Size::Within([65, 17, 6]);
const MEDIUM: Size = Size::Within([1025, 48, 12]);
const LARGE: Size = Size::Within([65_537, 257, 33]);

impl Sizing {
    fn choose(self, choices: &mut Choices) -> Size {
        let [tiny, small, medium, rare] = match (self.scale, self.roomy) {
            (Scale::Small, false) => [196, 56, 2, 2],
            (Scale::Small, true) => [150, 80, 24, 2],
            (Scale::Campaign, false) => [74, 130, 36, 16],
            (Scale::Campaign, true) => [38, 82, 130, 6],
        };
        let common = [
            (Some(TINY), tiny),
            (Some(SMALL), small),
            (Some(MEDIUM), medium),
            (None, rare),
        ];
        let common = choices.weighted(&common);
        let [costly, wide, sparse] = match self.scale {
            Scale::Small => [4, 4, 8],
            Scale::Campaign => [8, 152, 44],
        };
        let rare = choices.weighted(&[
            (Size::Long(4097), 256 - 3 * costly - wide - sparse),
            (Size::Long(LONGEST), costly),
            (LARGE, costly),
            (Size::Wide, wide),
            (Size::AtLimit, costly),
            (Size::Sparse, sparse),
        ]);
        common.unwrap_or(rare)
    }
}

/// Gives a layout its extent, layers and levels.
pub fn choose(choices: &mut Choices, layout: &mut Layout, sizing: Sizing) {
    let size = sizing.choose(choices);
    let bytes = [(); 3].map(|()| choices.byte());
    let layers = choices.weighted(&[(1, 32), (2, 96), (3, 80), (4, 24), (5, 16), (9, 8)]);
    let levels = choices.weighted(&[(1, 16), (2, 72), (3, 80), (4, 32), (u32::MAX, 56)]);
    let shape = layout.shape;
    if let Size::Within(caps) = size {
        let block = if layout.format.is_compressed() { 2 } else { 1 };
        let cap = caps[shape.coordinates() - 1] * block;
        let cap = if shape == Shape::D1Layered {
            cap.div_ceil(2)
        } else {
            cap
        };
        for (extent, byte) in layout.extent.iter_mut().zip(bytes).take(shape.axes()) {
            *extent = edge_extent(byte, cap);
        }
        layout.layers = if shape.is_layered() { layers } else { 1 };
    } else if matches!(size, Size::Wide | Size::Sparse) {
        let mut random = Random::new(little_endian(&bytes).into());
        match size {
            Size::Sparse => large::grow(
                layout,
                sizing.most_bytes >> random.below(9).saturating_sub(3),
                &mut random,
            ),
            _ if shape.is_cube() => large::grow(layout, MOST_DENSE_BYTES / 2, &mut random),
            _ => large::widen(layout, &mut random),
        }
        // The deepest levels lie at the far end.
        if random.one_in(2) {
            return;
        }
    } else {
        let [dimension, length, thickness] = bytes;
        stretch(
            layout,
            dimension,
            1 + u32::from(thickness % 2),
            |limit| match size {
                Size::Long(cap) => long_extent(length, cap.min(limit)),
                _ => limit.min(LONGEST) - u32::from(length % 4 == 3),
            },
        );
    }
    if shape.is_cube() {
        layout.extent[1] = layout.extent[0];
    }
    if layout.resource == Resource::Mipmapped {
        layout.levels = levels.min(layout.max_levels());
    }
}

/// Makes one dimension long, given its limit, and the others thin. A cube's face cannot be thin,
/// so a cubemap stretches its layers, if it has any.
pub fn stretch(layout: &mut Layout, choice: u8, thickness: u32, length: impl Fn(u32) -> u32) {
    let shape = layout.shape;
    let limits = Limits::DOCUMENTED.largest(layout);
    let axes = if shape.is_cube() { 0 } else { shape.axes() };
    layout.extent[..shape.axes()].fill(thickness);
    layout.layers = 1;
    let dimension = scaled(choice, axes as u32 + u32::from(shape.is_layered())) as usize;
    if dimension < axes {
        layout.extent[dimension] = length(limits[dimension]);
    } else if shape.is_layered() {
        layout.layers = length(limits[3]);
    }
}

/// 1 to `cap`: half evenly spread, and half powers of two or their neighbours.
fn edge_extent(byte: u8, cap: u32) -> u32 {
    let even = 1 + scaled(byte, cap);
    let power = 1 << (even + even / 2).ilog2();
    let extent = match byte % 8 {
        0..4 => even,
        4 | 5 => power,
        6 => power + 1,
        _ => power - 1,
    };
    extent.clamp(1, cap)
}

/// Up to `cap`, spread over its top five octaves.
fn long_extent(byte: u8, cap: u32) -> u32 {
    edge_extent(byte, (cap >> (byte % 5)).max(1))
}
