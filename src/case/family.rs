//! Families of fetches, by which exactness and coverage are counted.

use super::{Bound, Case, Fetch, Filter, Instruction, Op, Resource, ResultType, Shape, named_enum};

named_enum!(
    /// The first fourteen are the families of the H100 recordings.
    Family {
        Buffer = "buffer",
        Point = "point",
        Linear1d = "linear-1d",
        Linear2d = "linear-2d",
        Linear3d = "linear-3d",
        Offset = "offset",
        NormFormats = "norm-formats",
        Srgb = "srgb",
        Bcn = "bcn",
        Cube = "cube",
        Gather = "gather",
        MipLevel = "mip-level",
        MipGrad = "mip-grad",
        Anisotropic = "anisotropic",
        View = "view",
        HalfResult = "half-result",
        IntegerCoordinates = "integer-coordinates",
        Query = "query",
        Load = "load",
    }
);

impl Family {
    /// A fetch that suits several families counts in the most specialized one. Gradients come
    /// first, so that no other family holds any.
    pub fn of(bound: &Bound, instruction: &Instruction) -> Self {
        let (layout, view, sampler) = (&bound.layout, &bound.view, &bound.sampler);
        match instruction.op {
            Op::Load => Self::Load,
            Op::Query => Self::Query,
            Op::Grad if sampler.anisotropy > 1 => Self::Anisotropic,
            Op::Grad => Self::MipGrad,
            _ if instruction.result == ResultType::F16 => Self::HalfResult,
            _ if view.is_some() => Self::View,
            _ if layout.resource == Resource::Linear => Self::Buffer,
            Op::Index => Self::IntegerCoordinates,
            Op::Gather => Self::Gather,
            Op::Level => Self::MipLevel,
            _ if layout.resource == Resource::Mipmapped => Self::MipLevel,
            _ if layout.shape.is_cube() => Self::Cube,
            _ if layout.format.is_compressed() => Self::Bcn,
            _ if sampler.srgb => Self::Srgb,
            _ if !layout.format.is_plain() => Self::NormFormats,
            _ if instruction.offset.is_some() => Self::Offset,
            _ if sampler.filter == Filter::Point => Self::Point,
            Op::Tex => match layout.shape {
                Shape::D1 | Shape::D1Layered => Self::Linear1d,
                Shape::D2 | Shape::D2Layered => Self::Linear2d,
                Shape::D3 => Self::Linear3d,
                Shape::Cube | Shape::CubeLayered => Self::Cube,
            },
        }
    }
}

impl Case {
    /// The family of a fetch from its first texture, before any step.
    #[doc(hidden)]
    pub fn family(&self, fetch: &Fetch) -> Family {
        let memory = fetch.textures[0];
        Family::of(&self.textures[memory].bound(memory), &fetch.instruction)
    }
}
