//! Decodes descriptors, refusing what NVIDIA's driver refuses.

use super::{CuResult, require};
use crate::{
    case::{Address, Allocator, Filter, Format, Layout, Limits, Resource, Sampler, Shape, View},
    device::cuda::{
        abi::*,
        code::{INVALID_VALUE, NOT_SUPPORTED},
        decode, encode,
    },
};

const LIMITS: Limits = Limits::DOCUMENTED;

const ARRAY_FLAGS: u32 = CUDA_ARRAY3D_LAYERED
    | CUDA_ARRAY3D_SURFACE_LDST
    | CUDA_ARRAY3D_CUBEMAP
    | CUDA_ARRAY3D_TEXTURE_GATHER
    | CUDA_ARRAY3D_SPARSE
    | CUDA_ARRAY3D_DEFERRED_MAPPING
    | CUDA_ARRAY3D_VIDEO_ENCODE_DECODE;
pub const REFERENCE_FLAGS: u32 = CU_TRSF_READ_AS_INTEGER
    | CU_TRSF_NORMALIZED_COORDINATES
    | CU_TRSF_SRGB
    | CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;

pub fn format(code: u32, channels: u32) -> CuResult<Format> {
    let format = decode::format(code, channels).filter(|&it| decode::has_channels(it, channels));
    format.ok_or(INVALID_VALUE)
}

pub fn address(code: u32) -> CuResult<Address> {
    decode::address(code).ok_or(INVALID_VALUE)
}

pub fn filter(code: u32) -> CuResult<Filter> {
    decode::filter(code).ok_or(INVALID_VALUE)
}

/// `levels` is given for a mipmapped array.
pub fn array(descriptor: &ArrayDesc, levels: Option<u32>) -> CuResult<Layout> {
    let format = format(descriptor.format, descriptor.channels)?;
    let layout = decode::array(descriptor, levels).ok_or(INVALID_VALUE)?;
    let shape = layout.shape;
    require(descriptor.width > 0 && descriptor.flags & !ARRAY_FLAGS == 0)?;
    require(LIMITS.exceeded(&layout).is_none())?;
    require(!layout.gather || shape == Shape::D2)?;
    require(!format.is_compressed() || shape.axes() > 1)?;
    require(!format.is_compressed() || !layout.surface).or(Err(NOT_SUPPORTED))?;
    let may_be_sparse =
        matches!(shape, Shape::D2 | Shape::D2Layered | Shape::D3) && !layout.surface;
    match descriptor.flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING) {
        0 => Ok(layout),
        CUDA_ARRAY3D_SPARSE if may_be_sparse => Ok(layout.allocated_by(Allocator::Tiled)),
        CUDA_ARRAY3D_DEFERRED_MAPPING => Ok(layout.allocated_by(Allocator::Deferred)),
        _ => Err(INVALID_VALUE),
    }
}

/// The layout of linear or pitched memory.
pub fn memory(resource: &ResourceDesc) -> CuResult<Layout> {
    format(resource.format, resource.channels)?;
    let layout = decode::memory(resource).ok_or(INVALID_VALUE)?;
    if layout.resource == Resource::Pitch2d {
        require(layout.pitch.is_multiple_of(LIMITS.pitch_alignment))?;
        require(resource.pitch >= layout.row_bytes())?;
    }
    require(!layout.extent.contains(&0) && LIMITS.exceeded(&layout).is_none())?;
    require(resource.handle.is_multiple_of(LIMITS.base_alignment.into()))?;
    Ok(layout)
}

pub fn sampler(settings: &TextureDesc) -> CuResult<Sampler> {
    require(settings.flags & !(REFERENCE_FLAGS | CU_TRSF_SEAMLESS_CUBEMAP) == 0)?;
    decode::sampler(settings).ok_or(INVALID_VALUE)
}

/// Ranges past the end are accepted here, as by NVIDIA's driver, and refused at a launch.
pub fn view(descriptor: &ViewDesc, layout: &Layout) -> CuResult<View> {
    let view = decode::view(descriptor).ok_or(INVALID_VALUE)?;
    let (format, channels) = view.format.unwrap_or((layout.format, layout.channels));
    if !layout.resource.is_array() {
        return Ok(view);
    }
    let sizes = |view: &ViewDesc| [view.width, view.height, view.depth];
    require(sizes(descriptor) == sizes(&encode::view(layout, &view)))?;
    require(!layout.format.is_compressed())?;
    require(format.element_bytes(channels) == layout.element_bytes())?;
    require(!format.is_compressed() || layout.format == Format::U32)?;
    let in_order = |[first, last]: [u32; 2], exists: bool| first <= last && (exists || last == 0);
    require(in_order(
        view.levels,
        layout.resource == Resource::Mipmapped,
    ))?;
    require(in_order(view.layers, layout.shape.is_layered()))?;
    Ok(view)
}
