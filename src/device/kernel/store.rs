//! The kernels that write texels: by global stores, or through a surface.

use super::{fill, geometry};
use crate::case::{Layout, Region, Shape};

pub const ENTRY: &str = "store";
pub const BLOCK: u32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Store {
    Global,
    Surface { shape: Shape, texel_bytes: usize },
}

impl Store {
    pub fn new(layout: &Layout) -> Self {
        if !layout.resource.is_array() {
            return Self::Global;
        }
        // A cubemap's surface counts its faces as layers.
        let shape = if layout.shape.is_cube() {
            Shape::D2Layered
        } else {
            layout.shape
        };
        Self::Surface {
            shape,
            texel_bytes: layout.element_bytes(),
        }
    }

    pub fn ptx(self) -> String {
        let Self::Surface { shape, texel_bytes } = self else {
            return include_str!("../../../kernels/store.ptx").into();
        };
        let coordinates = match shape {
            Shape::D1 => "%x",
            Shape::D2 => "%x, %y",
            Shape::D3 => "%x, %y, %z, %z",
            Shape::D1Layered => "%z, %x",
            _ => "%z, %x, %y, %y",
        };
        let (element, value) = match texel_bytes {
            1 => ("b8", "{%h}"),
            2 => ("b16", "{%h}"),
            4 => ("b32", "{%w0}"),
            8 => ("v2.b32", "{%w0, %w1}"),
            _ => ("v4.b32", "{%w0, %w1, %w2, %w3}"),
        };
        fill(
            include_str!("../../../kernels/surface.ptx"),
            &[
                ("texel_bytes", &texel_bytes.to_string()),
                ("geometry", geometry(shape)),
                ("coordinates", coordinates),
                ("type", element),
                ("value", value),
            ],
        )
    }

    /// The 32-bit parameters, of which the first is the number of threads. Two 64-bit ones come
    /// before them: the surface or the address of the region's first texel, and the source.
    pub fn parameters(self, layout: &Layout, region: &Region) -> Vec<u32> {
        let ([left, top, front], [width, height, _]) = (region.origin, region.size);
        match self {
            Self::Global => {
                let row_bytes = width * layout.element_bytes() as u32;
                vec![row_bytes * height, row_bytes, layout.pitch]
            }
            Self::Surface { .. } => vec![region.elements() as u32, width, height, left, top, front],
        }
    }
}
