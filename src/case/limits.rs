//! Device limits on textures.

use super::{Layout, Resource, Shape};
use serde::{Deserialize, Serialize};

/// The largest extents, with layers as the last entry where a shape has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub base_alignment: u32,
    pub pitch_alignment: u32,
    /// For texels of 1, 2, 4, 8 and 16 bytes.
    pub linear: [u32; 5],
    /// Width, height and pitch.
    pub pitch2d: [u32; 3],
    pub d1: u32,
    pub d2: [u32; 2],
    pub d3: [u32; 3],
    /// A volume that is no surface may keep to these instead (ARR-3).
    pub d3_alternate: [u32; 3],
    pub d1_layered: [u32; 2],
    pub d2_layered: [u32; 3],
    pub cube: u32,
    /// The face, and layers counted in faces.
    pub cube_layered: [u32; 2],
    pub gather: [u32; 2],
    pub d1_mipmapped: u32,
    pub d2_mipmapped: [u32; 2],
    pub surface: SurfaceLimits,
    /// The bytes of virtual memory that are mapped at a time, or 0 if the driver does not say.
    pub granularity: u32,
}

/// An array that is also a surface must keep within these too (ARR-3).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SurfaceLimits {
    pub d1: u32,
    pub d2: [u32; 2],
    pub d3: [u32; 3],
    pub d1_layered: [u32; 2],
    pub d2_layered: [u32; 3],
    pub cube: u32,
    /// The face, and layers counted in faces.
    pub cube_layered: [u32; 2],
}

impl SurfaceLimits {
    /// The largest width, height, depth and layer count.
    fn largest(&self, shape: Shape) -> [u32; 4] {
        match shape {
            Shape::D1 => [self.d1, 1, 1, 1],
            Shape::D2 => [self.d2[0], self.d2[1], 1, 1],
            Shape::D3 => [self.d3[0], self.d3[1], self.d3[2], 1],
            Shape::D1Layered => [self.d1_layered[0], 1, 1, self.d1_layered[1]],
            Shape::D2Layered => {
                let [width, height, layers] = self.d2_layered;
                [width, height, 1, layers]
            }
            Shape::Cube => [self.cube, self.cube, 1, 1],
            Shape::CubeLayered => {
                let [face, faces] = self.cube_layered;
                [face, face, 1, faces / 6]
            }
        }
    }
}

impl Limits {
    /// The programming guide's figures (LIM-1, LIM-2), and an H100's where it gives none (LIM-3).
    pub const DOCUMENTED: Self = Self {
        base_alignment: 512,
        pitch_alignment: 32,
        linear: [1 << 28; 5],
        pitch2d: [131_072, 65_000, 2_097_120],
        d1: 131_072,
        d2: [131_072, 65_536],
        d3: [16_384; 3],
        d3_alternate: [8192, 8192, 32_768],
        d1_layered: [32_768, 2048],
        d2_layered: [32_768, 32_768, 2048],
        cube: 32_768,
        cube_layered: [32_768, 2046],
        gather: [32_768; 2],
        d1_mipmapped: 32_768,
        d2_mipmapped: [32_768; 2],
        surface: SurfaceLimits {
            d1: 32_768,
            d2: [131_072, 65_536],
            d3: [16_384; 3],
            d1_layered: [32_768, 2048],
            d2_layered: [32_768, 32_768, 2048],
            cube: 32_768,
            cube_layered: [32_768, 2046],
        },
        granularity: 2 << 20,
    };

    pub fn linear_width(&self, texel_bytes: usize) -> u32 {
        self.linear[(texel_bytes.next_power_of_two().ilog2() as usize).min(4)]
    }

    /// The largest width, height, depth and layer count for a layout's kind.
    pub fn largest(&self, layout: &Layout) -> [u32; 4] {
        let flat = |[width, height]: [u32; 2]| [width, height, 1, 1];
        let largest = match (layout.resource, layout.shape) {
            (Resource::Linear, _) => flat([self.linear_width(layout.element_bytes()), 1]),
            (Resource::Pitch2d, _) => flat([self.pitch2d[0], self.pitch2d[1]]),
            (_, Shape::D2) if layout.gather => flat(self.gather),
            (Resource::Mipmapped, Shape::D1) => flat([self.d1_mipmapped, 1]),
            (Resource::Mipmapped, Shape::D2) => flat(self.d2_mipmapped),
            (_, Shape::D1) => flat([self.d1, 1]),
            (_, Shape::D2) => flat(self.d2),
            (_, Shape::D3) => {
                let ([width, height, depth], [across, down, deeper]) = (self.d3, self.d3_alternate);
                let thin =
                    layout.extent[0] <= across && layout.extent[1] <= down && !layout.surface;
                [
                    width,
                    height,
                    if thin { depth.max(deeper) } else { depth },
                    1,
                ]
            }
            (_, Shape::D1Layered) => [self.d1_layered[0], 1, 1, self.d1_layered[1]],
            (_, Shape::D2Layered) => [
                self.d2_layered[0],
                self.d2_layered[1],
                1,
                self.d2_layered[2],
            ],
            (_, Shape::Cube) => flat([self.cube; 2]),
            (_, Shape::CubeLayered) => {
                let [face, faces] = self.cube_layered;
                [face, face, 1, faces / 6]
            }
        };
        let of_surface = layout.surface.then(|| self.surface.largest(layout.shape));
        std::array::from_fn(|at| of_surface.map_or(largest[at], |it| it[at].min(largest[at])))
    }

    /// Whether a layout has a dimension at its limit.
    pub fn is_reached(&self, layout: &Layout) -> bool {
        let sizes = layout.extent.into_iter().chain([layout.layers]);
        layout.pitch == self.pitch2d[2]
            || (sizes.zip(self.largest(layout))).any(|(size, limit)| size > 1 && size == limit)
    }

    /// The first dimension of a layout that is past its limit: its name, size and limit.
    pub fn exceeded(&self, layout: &Layout) -> Option<(&'static str, u32, u32)> {
        let [width, height, depth, layers] = self.largest(layout);
        let pitch = if layout.resource == Resource::Pitch2d {
            self.pitch2d[2]
        } else {
            0
        };
        let dimensions = [
            ("width", layout.extent[0], width),
            ("height", layout.extent[1], height),
            ("depth", layout.extent[2], depth),
            ("layer count", layout.layers, layers),
            ("pitch", layout.pitch, pitch),
        ];
        dimensions.into_iter().find(|(_, size, limit)| size > limit)
    }
}
