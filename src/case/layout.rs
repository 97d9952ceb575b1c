//! The kind, size and arrangement of a texture's memory.

use super::check::{Checked, ensure, within};
use super::{Allocator, Format, Placement, named_enum};
use serde::{Deserialize, Serialize};

named_enum!(Resource {
    Array = "array",
    Linear = "linear",
    Pitch2d = "pitch2d",
    Mipmapped = "mipmapped",
});

named_enum!(
    /// Also the geometry of a fetch. Linear memory is `D1` and pitched memory `D2`.
    Shape {
        D1 = "1d",
        D2 = "2d",
        D3 = "3d",
        D1Layered = "1d-layered",
        D2Layered = "2d-layered",
        Cube = "cube",
        CubeLayered = "cube-layered",
    }
);

impl Resource {
    pub fn is_array(self) -> bool {
        self.fixed_shape().is_none()
    }

    /// The shape, for memory that has only one.
    pub fn fixed_shape(self) -> Option<Shape> {
        match self {
            Self::Linear => Some(Shape::D1),
            Self::Pitch2d => Some(Shape::D2),
            Self::Array | Self::Mipmapped => None,
        }
    }
}

impl Shape {
    /// Its axes, its faces, and whether it has layers.
    #[inline]
    fn facts(self) -> (usize, u32, bool) {
        match self {
            Self::D1 => (1, 1, false),
            Self::D2 => (2, 1, false),
            Self::D3 => (3, 1, false),
            Self::D1Layered => (1, 1, true),
            Self::D2Layered => (2, 1, true),
            Self::Cube => (2, 6, false),
            Self::CubeLayered => (2, 6, true),
        }
    }

    /// How many axes the texels span; a cube's face spans two.
    pub fn axes(self) -> usize {
        self.facts().0
    }

    /// How many coordinates a fetch gives, without the layer.
    pub fn coordinates(self) -> usize {
        if self.is_cube() { 3 } else { self.axes() }
    }

    pub fn is_cube(self) -> bool {
        self.faces() > 1
    }

    pub fn is_layered(self) -> bool {
        self.facts().2
    }

    pub fn faces(self) -> u32 {
        self.facts().1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Layout {
    pub resource: Resource,
    pub shape: Shape,
    pub format: Format,
    pub channels: u32,
    /// Texels on x, y and z; 1 on an axis that the shape lacks.
    pub extent: [u32; 3],
    /// Layers, or cubes of a layered cubemap; otherwise 1.
    pub layers: u32,
    /// 1 unless mipmapped.
    pub levels: u32,
    /// Bytes a row of pitched memory; otherwise 0.
    pub pitch: u32,
    /// Bytes from the start of the allocation to linear or pitched texels; otherwise 0.
    pub offset: u32,
    /// The array's gather flag.
    pub gather: bool,
    /// The array's surface flag, which surface stores need.
    pub surface: bool,
    /// The array's flag for video encoding and decoding, which a video array has without asking.
    #[serde(default)]
    pub encodable: bool,
    #[serde(default)]
    pub allocator: Allocator,
    #[serde(default)]
    pub placement: Placement,
}

/// A box of stored elements (texels, or blocks) in one level. The third axis counts slices: the
/// depth of a 3D texture, otherwise layers and faces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Region {
    pub level: u32,
    pub origin: [u32; 3],
    pub size: [u32; 3],
}

impl Region {
    /// In level 0.
    pub fn new(origin: [u32; 3], size: [u32; 3]) -> Self {
        Self {
            level: 0,
            origin,
            size,
        }
    }

    pub fn elements(&self) -> usize {
        let sizes = self.size.iter();
        sizes.fold(1, |product: usize, &n| product.saturating_mul(n as usize))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let starts_before_the_end = |one: &Self, two: &Self| {
            (0..3).all(|axis| one.origin[axis] < two.origin[axis] + two.size[axis])
        };
        self.level == other.level
            && starts_before_the_end(self, other)
            && starts_before_the_end(other, self)
    }

    /// The `(y, slice)` of each row, in storage order.
    pub fn rows(&self) -> impl Iterator<Item = (u32, u32)> + use<> {
        let ([_, top, front], [_, height, slices]) = (self.origin, self.size);
        (front..front + slices).flat_map(move |slice| (top..top + height).map(move |y| (y, slice)))
    }
}

impl Layout {
    /// A plain array with one layer and one level.
    pub fn array(shape: Shape, format: Format, channels: u32, extent: [u32; 3]) -> Self {
        Self {
            resource: Resource::Array,
            shape,
            format,
            channels,
            extent,
            layers: 1,
            levels: 1,
            pitch: 0,
            offset: 0,
            gather: false,
            surface: false,
            encodable: false,
            allocator: Allocator::Plain,
            placement: Placement::default(),
        }
    }

    pub(crate) fn validate_region(&self, region: &Region) -> Checked {
        let Region {
            level,
            origin,
            size,
        } = *region;
        within("level", level as usize, 0, self.levels as usize - 1)?;
        let whole = self.level(level).size;
        ensure!(
            (0..3).all(
                |axis| size[axis] > 0 && origin[axis].saturating_add(size[axis]) <= whole[axis]
            ),
            "size",
            "the region must be a non-empty part of the level's {whole:?} elements"
        );
        Ok(())
    }

    /// Cuts a region down to what the layout has.
    pub fn fit_region(&self, region: &mut Region) {
        region.level = region.level.min(self.levels - 1);
        for (axis, whole) in self.level(region.level).size.into_iter().enumerate() {
            region.origin[axis] = region.origin[axis].min(whole - 1);
            region.size[axis] = region.size[axis].min(whole - region.origin[axis]);
        }
    }

    pub fn element_bytes(&self) -> usize {
        self.format.element_bytes(self.channels)
    }

    /// Bytes of a row of level 0, without padding.
    pub fn row_bytes(&self) -> usize {
        self.level(0).size[0] as usize * self.element_bytes()
    }

    /// The longest mip chain that the extent allows (ARR-7).
    pub fn max_levels(&self) -> u32 {
        self.extent.into_iter().fold(1, u32::max).ilog2() + 1
    }

    /// Texels on each axis of a level (ARR-8).
    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent.map(|n| n.unbounded_shr(level).max(1))
    }

    /// The whole of a level.
    pub fn level(&self, level: u32) -> Region {
        let [width, height, depth] = self.level_extent(level);
        let block = if self.format.is_compressed() { 4 } else { 1 };
        let images = self.layers.saturating_mul(self.shape.faces());
        let slices = depth.saturating_mul(images);
        Region {
            level,
            origin: [0; 3],
            size: [width.div_ceil(block), height.div_ceil(block), slices],
        }
    }

    pub fn all_levels(&self) -> impl Iterator<Item = Region> + '_ {
        (0..self.levels).map(|level| self.level(level))
    }

    /// The region if there is one, otherwise every level.
    pub fn regions(&self, region: Option<Region>) -> impl Iterator<Item = Region> + '_ {
        let all = self.all_levels().filter(move |_| region.is_none());
        region.into_iter().chain(all)
    }

    pub fn region_bytes(&self, region: &Region) -> usize {
        region.elements().saturating_mul(self.element_bytes())
    }

    /// Bytes of the region if there is one, otherwise of all texels.
    pub fn written_bytes(&self, region: Option<Region>) -> usize {
        region.map_or_else(|| self.bytes(), |region| self.region_bytes(&region))
    }

    /// Where a level starts in the packed texels.
    pub fn level_start(&self, level: u32) -> usize {
        let earlier = (0..level).map(|earlier| self.region_bytes(&self.level(earlier)));
        earlier.fold(0, usize::saturating_add)
    }

    /// Where the element at `[x, y, slice]` starts in the packed texels.
    pub fn element_start(&self, level: u32, [x, y, slice]: [u32; 3]) -> usize {
        let [width, height, _] = self.level(level).size.map(|n| n as usize);
        let index = (slice as usize * height + y as usize) * width + x as usize;
        self.level_start(level) + index * self.element_bytes()
    }

    /// Bytes of all texels, packed: level, layer, face or slice, row, texel, channel.
    pub fn bytes(&self) -> usize {
        self.level_start(self.levels)
    }

    /// Bytes from one row of linear or pitched memory to the next.
    pub fn row_stride(&self) -> usize {
        self.row_bytes().max(self.pitch as usize)
    }

    /// Bytes on the device, counting a base offset and row padding.
    pub fn footprint(&self) -> usize {
        if self.resource.is_array() {
            return self.bytes();
        }
        let rows = self.row_stride().saturating_mul(self.extent[1] as usize);
        rows.saturating_add(self.offset as usize)
    }
}
