//! From the driver's descriptors back to a case's terms. Misuse is kept: `None` means only that no
//! case can express a descriptor.

use super::{abi::*, encode};
use crate::case::{
    Address, Allocator, Filter, Float, Format, Layout, Named, Placement, Region, Resource, Sampler,
    Shape, Subresource, Tiling, Video, View,
};

fn find<T: Named>(matches: impl Fn(T) -> bool) -> Option<T> {
    T::ALL.iter().copied().find(|&value| matches(value))
}

fn narrow(size: usize) -> Option<u32> {
    size.try_into().ok()
}

/// Whether the driver has the format with this many channels.
pub fn has_channels(format: Format, channels: u32) -> bool {
    let fixed = format.fixed_channels();
    fixed.map_or(matches!(channels, 1 | 2 | 4), |fixed| channels == fixed)
}

pub fn format(code: u32, channels: u32) -> Option<Format> {
    find(|format| (1..=4).contains(&channels) && encode::format(format, channels) == code)
}

pub fn address(code: u32) -> Option<Address> {
    find(|mode| encode::address(mode) == code)
}

pub fn filter(code: u32) -> Option<Filter> {
    find(|filter| encode::filter(filter) == code)
}

/// `levels` is given for a mipmapped array.
pub fn array(descriptor: &ArrayDesc, levels: Option<u32>) -> Option<Layout> {
    let flag = |bit: u32| descriptor.flags & bit != 0;
    let (width, height) = (narrow(descriptor.width)?, narrow(descriptor.height)?);
    let depth = narrow(descriptor.depth)?;
    let (cube, layered) = (flag(CUDA_ARRAY3D_CUBEMAP), flag(CUDA_ARRAY3D_LAYERED));
    let (shape, layers) = match (cube, layered, height, depth) {
        (false, false, 0, 0) => (Shape::D1, 1),
        (false, false, 1.., 0) => (Shape::D2, 1),
        (false, false, 1.., 1..) => (Shape::D3, 1),
        (false, true, 0, 1..) => (Shape::D1Layered, depth),
        (false, true, 1.., 1..) => (Shape::D2Layered, depth),
        (true, false, _, 6) if width == height => (Shape::Cube, 1),
        (true, true, _, 6..) if width == height && depth % 6 == 0 => {
            (Shape::CubeLayered, depth / 6)
        }
        _ => return None,
    };
    let format = format(descriptor.format, descriptor.channels)?;
    let depth = if shape == Shape::D3 { depth } else { 1 };
    let extent = [width, height.max(1), depth];
    let mut layout = Layout {
        layers,
        gather: flag(CUDA_ARRAY3D_TEXTURE_GATHER),
        surface: flag(CUDA_ARRAY3D_SURFACE_LDST),
        encodable: flag(CUDA_ARRAY3D_VIDEO_ENCODE_DECODE),
        ..Layout::array(shape, format, descriptor.channels, extent)
    };
    if let Some(levels) = levels {
        layout.resource = Resource::Mipmapped;
        layout.levels = levels.clamp(1, layout.max_levels());
    }
    Some(layout)
}

/// The layout of the first plane of a video array, if the descriptor names a video format.
pub fn video(descriptor: &ArrayDesc) -> Option<Layout> {
    let video = video_format(descriptor.format)?;
    let plane = video.plane(0);
    let as_plane = ArrayDesc {
        format: encode::format(plane.format, plane.channels),
        channels: plane.channels,
        ..*descriptor
    };
    Some(Layout {
        allocator: Allocator::Video,
        placement: Placement::plane(video, 0),
        ..array(&as_plane, None)?
    })
}

pub fn video_format(code: u32) -> Option<Video> {
    find(|video| encode::video_code(video).0.value(1) == code)
}

/// The elements of an array's level that one side of a copy names.
pub fn copied(side: &CopySide, copy: &Copy3d, layout: &Layout, level: u32) -> Region {
    let element = layout.element_bytes();
    Region {
        level,
        origin: [side.x_bytes / element, side.y, side.z].map(|it| it as u32),
        size: [copy.row_bytes / element, copy.height, copy.depth].map(|it| it as u32),
    }
}

/// The layout of linear or pitched memory, without its base offset.
pub fn memory(resource: &ResourceDesc) -> Option<Layout> {
    let format = format(resource.format, resource.channels)?;
    let mut layout = Layout::array(Shape::D1, format, resource.channels, [1; 3]);
    if resource.kind == RESOURCE_LINEAR {
        layout.resource = Resource::Linear;
        layout.extent[0] = narrow(resource.width / layout.element_bytes())?;
    } else {
        (layout.resource, layout.shape) = (Resource::Pitch2d, Shape::D2);
        layout.extent = [narrow(resource.width)?, narrow(resource.height)?, 1];
        layout.pitch = narrow(resource.pitch)?;
    }
    Some(layout)
}

pub fn sampler(settings: &TextureDesc) -> Option<Sampler> {
    let flag = |bit: u32| settings.flags & bit != 0;
    let [x, y, z] = settings.address.map(address);
    Some(Sampler {
        address: [x?, y?, z?],
        filter: filter(settings.filter)?,
        mip_filter: filter(settings.mip_filter)?,
        normalized: flag(CU_TRSF_NORMALIZED_COORDINATES),
        read_as_integer: flag(CU_TRSF_READ_AS_INTEGER),
        srgb: flag(CU_TRSF_SRGB),
        seamless: flag(CU_TRSF_SEAMLESS_CUBEMAP),
        disable_trilinear_optimization: flag(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION),
        border: settings.border.map(Float::new),
        lod_bias: Float::new(settings.lod_bias),
        lod_clamp: settings.lod_clamp.map(Float::new),
        anisotropy: settings.anisotropy,
    })
}

/// A view without its extent, which a case derives. The format `NONE` is the array's own.
pub fn view(descriptor: &ViewDesc) -> Option<View> {
    let pairs = Format::ALL
        .iter()
        .flat_map(|&format| (1..=4).map(move |n| (format, n)));
    let mut pairs = pairs.filter(|&(format, channels)| has_channels(format, channels));
    let format =
        pairs.find(|&(format, n)| encode::view_format(format, n) == Some(descriptor.format));
    (format.is_some() || descriptor.format == 0).then_some(View {
        format,
        unnamed: false,
        levels: descriptor.levels,
        layers: descriptor.layers,
    })
}

/// The tiles or the tail that an entry of `cuMemMapArrayAsync` names in a sparse array.
pub fn subresource(layout: &Layout, entry: &MapInfo) -> Option<Subresource> {
    let tiling = Tiling::of(layout);
    let named = match (entry.subresource_kind, entry.subresource) {
        (SUBRESOURCE_TAIL, [layer, _, 0, 0, ..]) => Subresource::Tail { layer },
        (0, [level, layer, x, y, z, width, height, depth]) if level < layout.levels => {
            let (tile, extent) = (tiling.tile_texels(), layout.level_extent(level));
            let (first, count) = ([x, y, z], [width, height, depth]);
            let is_aligned = |axis: usize| {
                let end = first[axis].saturating_add(count[axis]);
                let ends_well =
                    end == extent[axis] || (end < extent[axis] && end % tile[axis] == 0);
                first[axis] % tile[axis] == 0 && ends_well
            };
            (0..3).all(is_aligned).then(|| Subresource::Tiles {
                level,
                layer,
                origin: [0, 1, 2].map(|axis| first[axis] / tile[axis]),
                size: [0, 1, 2].map(|axis| count[axis].div_ceil(tile[axis])),
            })?
        }
        _ => return None,
    };
    tiling.has(named).then_some(named)
}
