//! A case's descriptors in the driver's terms.

use super::abi::*;
use crate::case::{
    Address, Allocator, Filter, Float, Format, Layout, Region, Resource, Sampler, Shape, Video,
    View,
};
use cuda_driver_sys::{CUaddress_mode, CUfilter_mode};

/// `CUarray_format` (FMT-1 to FMT-3).
pub fn format(format: Format, channels: u32) -> u32 {
    format_codes(format).0.value(channels)
}

/// `CUresourceViewFormat` (VIEW-2), if views have the format.
pub fn view_format(format: Format, channels: u32) -> Option<u32> {
    format_codes(format).1.map(|code| code.value(channels))
}

/// An enumerator of `cuda.h`, or three in a row if its name has a `#` for 1, 2 and 4 channels.
#[derive(Clone, Copy)]
pub struct FormatCode(u32, &'static str);

impl FormatCode {
    pub fn value(self, channels: u32) -> u32 {
        self.0
            + if self.1.contains('#') {
                channels / 2
            } else {
                0
            }
    }

    /// Without the prefix that all share.
    pub fn name(self, channels: u32) -> String {
        self.1.replace('#', &channels.to_string())
    }
}

/// A format's code for arrays, and for views.
pub fn format_codes(format: Format) -> (FormatCode, Option<FormatCode>) {
    let both =
        |array, name, view, view_name| (FormatCode(array, name), Some(FormatCode(view, view_name)));
    let no_view = |array, name| (FormatCode(array, name), None);
    match format {
        Format::U8 => both(0x01, "UNSIGNED_INT8", 0x01, "UINT_#X8"),
        Format::U16 => both(0x02, "UNSIGNED_INT16", 0x07, "UINT_#X16"),
        Format::U32 => both(0x03, "UNSIGNED_INT32", 0x0d, "UINT_#X32"),
        Format::S8 => both(0x08, "SIGNED_INT8", 0x04, "SINT_#X8"),
        Format::S16 => both(0x09, "SIGNED_INT16", 0x0a, "SINT_#X16"),
        Format::S32 => both(0x0a, "SIGNED_INT32", 0x10, "SINT_#X32"),
        Format::F16 => both(0x10, "HALF", 0x13, "FLOAT_#X16"),
        Format::F32 => both(0x20, "FLOAT", 0x16, "FLOAT_#X32"),
        Format::Unorm8 => no_view(0xc0, "UNORM_INT8X#"),
        Format::Unorm16 => no_view(0xc3, "UNORM_INT16X#"),
        Format::Snorm8 => no_view(0xc6, "SNORM_INT8X#"),
        Format::Snorm16 => no_view(0xc9, "SNORM_INT16X#"),
        Format::Unorm1010102 => no_view(0x50, "UNORM_INT_101010_2"),
        Format::Bc1 => both(0x91, "BC1_UNORM", 0x19, "UNSIGNED_BC1"),
        Format::Bc1Srgb => no_view(0x92, "BC1_UNORM_SRGB"),
        Format::Bc2 => both(0x93, "BC2_UNORM", 0x1a, "UNSIGNED_BC2"),
        Format::Bc2Srgb => no_view(0x94, "BC2_UNORM_SRGB"),
        Format::Bc3 => both(0x95, "BC3_UNORM", 0x1b, "UNSIGNED_BC3"),
        Format::Bc3Srgb => no_view(0x96, "BC3_UNORM_SRGB"),
        Format::Bc4 => both(0x97, "BC4_UNORM", 0x1c, "UNSIGNED_BC4"),
        Format::Bc4Signed => both(0x98, "BC4_SNORM", 0x1d, "SIGNED_BC4"),
        Format::Bc5 => both(0x99, "BC5_UNORM", 0x1e, "UNSIGNED_BC5"),
        Format::Bc5Signed => both(0x9a, "BC5_SNORM", 0x1f, "SIGNED_BC5"),
        Format::Bc6h => both(0x9b, "BC6H_UF16", 0x20, "UNSIGNED_BC6H"),
        Format::Bc6hSigned => both(0x9c, "BC6H_SF16", 0x21, "SIGNED_BC6H"),
        Format::Bc7 => both(0x9d, "BC7_UNORM", 0x22, "UNSIGNED_BC7"),
        Format::Bc7Srgb => no_view(0x9e, "BC7_UNORM_SRGB"),
    }
}

/// A video format's code, and the only number of channels that NVIDIA's driver takes with it (VID-2).
pub fn video_code(video: Video) -> (FormatCode, u32) {
    let (code, name, channels) = match video {
        Video::Nv12 => (0xb0, "NV12", 3),
        Video::P010 => (0x9f, "P010", 3),
        Video::P016 => (0xa1, "P016", 3),
        Video::Nv16 => (0xa2, "NV16", 3),
        Video::P210 => (0xa3, "P210", 3),
        Video::P216 => (0xa4, "P216", 3),
        Video::SemiPlanar8 => (0xb4, "YUV444_8bit_SemiPlanar", 3),
        Video::SemiPlanar16 => (0xb5, "YUV444_16bit_SemiPlanar", 3),
        Video::Planar8 => (0xb2, "Y444_PLANAR8", 3),
        Video::Planar10 => (0xb3, "Y444_PLANAR10", 3),
        Video::Yuy2 => (0xa5, "YUY2", 4),
        Video::Y210 => (0xa6, "Y210", 2),
        Video::Y216 => (0xa7, "Y216", 2),
        Video::Ayuv => (0xa8, "AYUV", 4),
        Video::Y410 => (0xa9, "Y410", 1),
        Video::Y416 => (0xb1, "Y416", 4),
    };
    (FormatCode(code, name), channels)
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

/// The descriptor that creates an array. For a plane, it is that of the whole video array.
pub fn created_array(layout: &Layout) -> ArrayDesc {
    let Some((code, channels)) = layout.video().map(video_code) else {
        return array(layout);
    };
    ArrayDesc {
        format: code.value(channels),
        channels,
        ..array(&layout.enclosing())
    }
}

/// The descriptor that the getter gives for an array or a plane.
pub fn described_array(layout: &Layout) -> ArrayDesc {
    match layout.is_packed_video() {
        true => created_array(layout),
        false => array(layout),
    }
}

/// The array as a texture sees it.
pub fn array(layout: &Layout) -> ArrayDesc {
    let shape = layout.shape;
    let depth = match shape {
        Shape::D1 | Shape::D2 => 0,
        Shape::D3 | Shape::D1Layered | Shape::D2Layered | Shape::Cube | Shape::CubeLayered => {
            layout.level(0).size[2]
        }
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
            (layout.allocator == Allocator::Tiled, CUDA_ARRAY3D_SPARSE),
            (
                layout.allocator == Allocator::Deferred,
                CUDA_ARRAY3D_DEFERRED_MAPPING,
            ),
            (
                layout.encodable || layout.video().is_some(),
                CUDA_ARRAY3D_VIDEO_ENCODE_DECODE,
            ),
        ]),
    }
}

/// The array, or the address of the first texel, is left to fill in.
pub fn resource(layout: &Layout) -> ResourceDesc {
    let of_array = ResourceDesc::default();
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
        format: view_format(format, channels)
            .filter(|_| !view.sends_none())
            .unwrap_or(0),
        width: viewed.width,
        height: viewed.height,
        depth: viewed.depth,
        levels: view.levels,
        layers: view.layers,
        reserved: [0; 16],
    }
}

/// A region of a texture's memory as one side of a copy. The address or array is left to fill in.
pub fn copy_side(layout: &Layout, region: &Region) -> CopySide {
    let [x, y, z] = region.origin.map(|n| n as usize);
    let side = CopySide {
        x_bytes: x * layout.element_bytes(),
        y,
        z,
        memory: MEMORY_ARRAY,
        ..CopySide::default()
    };
    match layout.resource.is_array() {
        true => side,
        false => CopySide {
            memory: MEMORY_DEVICE,
            pitch: layout.row_stride(),
            height: layout.extent[1] as usize,
            ..side
        },
    }
}

/// A copy of packed rows, in memory of the given type, into a region.
pub fn copy(layout: &Layout, region: &Region, from_memory: u32) -> Copy3d {
    let [width, height, depth] = region.size.map(|n| n as usize);
    let row_bytes = width * layout.element_bytes();
    let from = CopySide {
        memory: from_memory,
        pitch: row_bytes,
        height,
        ..CopySide::default()
    };
    Copy3d {
        from,
        to: copy_side(layout, region),
        row_bytes,
        height,
        depth,
    }
}
