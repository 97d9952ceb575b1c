//! A case's descriptors in the driver's terms. Running a case and exporting it both use these.

use super::abi::*;
use crate::case::{
    Address, Compile, Filter, Float, Format, Layout, Region, Resource, Sampler, Setting, Shape,
    View,
};
use cuda_driver_sys::{CUaddress_mode, CUarray_format, CUfilter_mode};

/// `CUarray_format` (FMT-1 to FMT-3).
pub fn format(format: Format, channels: u32) -> u32 {
    let by_channels = channels / 2;
    match format {
        Format::U8 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8 as u32,
        Format::U16 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT16 as u32,
        Format::U32 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT32 as u32,
        Format::S8 => CUarray_format::CU_AD_FORMAT_SIGNED_INT8 as u32,
        Format::S16 => CUarray_format::CU_AD_FORMAT_SIGNED_INT16 as u32,
        Format::S32 => CUarray_format::CU_AD_FORMAT_SIGNED_INT32 as u32,
        Format::F16 => CUarray_format::CU_AD_FORMAT_HALF as u32,
        Format::F32 => CUarray_format::CU_AD_FORMAT_FLOAT as u32,
        Format::Unorm8 => 0xc0 + by_channels,
        Format::Unorm16 => 0xc3 + by_channels,
        Format::Snorm8 => 0xc6 + by_channels,
        Format::Snorm16 => 0xc9 + by_channels,
        Format::Unorm1010102 => 0x50,
        // The compressed formats are declared in the driver's order.
        _ => 0x91 + (format as u32 - Format::Bc1 as u32),
    }
}

/// `CUresourceViewFormat` (VIEW-2), if views have the format.
pub fn view_format(format: Format, channels: u32) -> Option<u32> {
    use Format::*;
    let plain = [U8, S8, U16, S16, U32, S32, F16, F32];
    let compressed = [
        Bc1, Bc2, Bc3, Bc4, Bc4Signed, Bc5, Bc5Signed, Bc6h, Bc6hSigned, Bc7,
    ];
    let place = |formats: &[Format]| formats.iter().position(|&f| f == format).map(|i| i as u32);
    let plain = place(&plain).map(|place| 1 + 3 * place + channels / 2);
    plain.or(place(&compressed).map(|place| 0x19 + place))
}

pub fn address(mode: Address) -> u32 {
    (match mode {
        Address::Wrap => CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP,
        Address::Clamp => CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP,
        Address::Mirror => CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR,
        Address::Border => CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER,
    }) as u32
}

pub fn filter(filter: Filter) -> u32 {
    (match filter {
        Filter::Point => CUfilter_mode::CU_TR_FILTER_MODE_POINT,
        Filter::Linear => CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
    }) as u32
}

fn flags_of<const N: usize>(flags: [(bool, u32); N]) -> u32 {
    flags
        .into_iter()
        .filter(|(on, _)| *on)
        .map(|(_, bit)| bit)
        .sum()
}

pub fn flags(sampler: &Sampler) -> u32 {
    flags_of([
        (sampler.read_as_integer, CU_TRSF_READ_AS_INTEGER),
        (sampler.normalized, CU_TRSF_NORMALIZED_COORDINATES),
        (sampler.srgb, CU_TRSF_SRGB),
        (
            sampler.disable_trilinear_optimization,
            CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION,
        ),
        (sampler.seamless, CU_TRSF_SEAMLESS_CUBEMAP),
    ])
}

pub fn array(layout: &Layout) -> ArrayDesc {
    let shape = layout.shape;
    let depth = match shape {
        Shape::D1 | Shape::D2 => 0,
        _ => layout.level(0).size[2],
    };
    ArrayDesc {
        width: layout.extent[0] as usize,
        height: if shape.axes() > 1 {
            layout.extent[1] as usize
        } else {
            0
        },
        depth: depth as usize,
        format: format(layout.format, layout.channels),
        channels: layout.channels,
        flags: flags_of([
            (shape.is_layered(), CUDA_ARRAY3D_LAYERED),
            (layout.surface, CUDA_ARRAY3D_SURFACE_LDST),
            (shape.is_cube(), CUDA_ARRAY3D_CUBEMAP),
            (layout.gather, CUDA_ARRAY3D_TEXTURE_GATHER),
        ]),
    }
}

/// `handle` is the array, or the address of the first texel.
pub fn resource(layout: &Layout, handle: u64) -> ResourceDesc {
    let of_array = ResourceDesc {
        handle,
        ..ResourceDesc::default()
    };
    let (format, channels) = (format(layout.format, layout.channels), layout.channels);
    let of_memory = ResourceDesc {
        format,
        channels,
        ..of_array
    };
    match layout.resource {
        Resource::Array => ResourceDesc {
            kind: RESOURCE_ARRAY,
            ..of_array
        },
        Resource::Mipmapped => ResourceDesc {
            kind: RESOURCE_MIPMAPPED,
            ..of_array
        },
        Resource::Linear => ResourceDesc {
            kind: RESOURCE_LINEAR,
            width: layout.bytes(),
            ..of_memory
        },
        Resource::Pitch2d => ResourceDesc {
            kind: RESOURCE_PITCH2D,
            width: layout.extent[0] as usize,
            height: layout.extent[1] as usize,
            pitch: layout.pitch as usize,
            ..of_memory
        },
    }
}

pub fn texture(sampler: &Sampler) -> TextureDesc {
    TextureDesc {
        address: sampler.address.map(address),
        filter: filter(sampler.filter),
        flags: flags(sampler),
        anisotropy: sampler.anisotropy,
        mip_filter: filter(sampler.mip_filter),
        lod_bias: sampler.lod_bias.get(),
        lod_clamp: sampler.lod_clamp.map(Float::get),
        border: sampler.border.map(Float::get),
        reserved: [0; 12],
    }
}

pub fn view(layout: &Layout, view: &View) -> ViewDesc {
    let extent = layout.viewed_extent(Some(*view));
    let viewed = array(&Layout { extent, ..*layout });
    // NVIDIA's driver refuses NONE, which is documented to keep the format, so it is the last resort.
    let (format, channels) = layout.viewed_format(Some(*view));
    ViewDesc {
        format: view_format(format, channels).unwrap_or(0),
        width: viewed.width,
        height: viewed.height,
        depth: viewed.depth,
        levels: view.levels,
        layers: view.layers,
        reserved: [0; 16],
    }
}

/// A copy of packed rows into a region. `memory` is the level's array, or the address of the first
/// texel. The source's kind and address are left to fill in.
pub fn copy(layout: &Layout, memory: u64, region: &Region) -> Copy3d {
    let ([x, y, z], [width, height, depth]) = (
        region.origin.map(|n| n as usize),
        region.size.map(|n| n as usize),
    );
    let row_bytes = width * layout.element_bytes();
    let mut to = CopySide {
        x_bytes: x * layout.element_bytes(),
        y,
        z,
        ..CopySide::default()
    };
    if layout.resource.is_array() {
        (to.memory, to.array) = (MEMORY_ARRAY, memory as usize);
    } else {
        (to.memory, to.device) = (MEMORY_DEVICE, memory);
        (to.pitch, to.height) = (layout.row_stride(), layout.extent[1] as usize);
    }
    let from = CopySide {
        pitch: row_bytes,
        height,
        ..CopySide::default()
    };
    Copy3d {
        from,
        to,
        row_bytes,
        height,
        depth,
    }
}

/// The `CUjit_option`s that differ from the driver's defaults, with their values.
pub fn jit_options(compile: &Compile) -> Vec<(u32, usize)> {
    let changed = compile.optimization != Compile::default().optimization;
    let level = changed.then_some((JIT_OPTIMIZATION_LEVEL, compile.optimization as usize));
    let cap = compile
        .registers
        .map(|cap| (JIT_MAX_REGISTERS, cap as usize));
    level.into_iter().chain(cap).collect()
}

/// One `cuTexRefSet*` call that changes how a reference samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceCall {
    Flags(u32),
    AddressMode { axis: i32, mode: u32 },
    BorderColor([Float; 4]),
    FilterMode(u32),
    MipmapFilterMode(u32),
    MipmapLevelBias(Float),
    MipmapLevelClamp([Float; 2]),
    MaxAnisotropy(u32),
}

fn every_reference_call(sampler: &Sampler) -> [Option<ReferenceCall>; 10] {
    use ReferenceCall::*;
    let mode = |axis: usize| AddressMode {
        axis: axis as i32,
        mode: address(sampler.address[axis]),
    };
    [
        Some(Flags(flags(sampler))),
        Some(mode(0)),
        Some(mode(1)),
        Some(mode(2)),
        // The colour may be set only in border mode (REF-12).
        sampler
            .address
            .contains(&Address::Border)
            .then_some(BorderColor(sampler.border)),
        Some(FilterMode(filter(sampler.filter))),
        Some(MipmapFilterMode(filter(sampler.mip_filter))),
        Some(MipmapLevelBias(sampler.lod_bias)),
        Some(MipmapLevelClamp(sampler.lod_clamp)),
        Some(MaxAnisotropy(sampler.anisotropy)),
    ]
}

/// The calls that follow a bind, which may or may not keep earlier settings (REF-3).
pub fn reference_calls(sampler: &Sampler) -> impl Iterator<Item = ReferenceCall> + use<> {
    every_reference_call(sampler).into_iter().flatten()
}

/// The fewest calls that apply one setting to a bound reference.
pub fn reference_change(
    before: &Sampler,
    setting: Setting,
) -> impl Iterator<Item = ReferenceCall> + use<> {
    let after = every_reference_call(&before.with(setting));
    let pairs = every_reference_call(before).into_iter().zip(after);
    pairs.filter_map(|(before, after)| after.filter(|_| after != before))
}
