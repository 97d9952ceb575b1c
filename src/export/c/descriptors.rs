//! The descriptors that [`encode`] makes, spelled with the names of `cuda.h`.

use super::text::{float, list};
use crate::{
    case::{Float, Layout, Region, Resource, Sampler, View},
    driver::{
        abi,
        encode::{self, ReferenceCall},
    },
};

/// The name of a `CUarray_format`.
pub fn format(code: u32) -> String {
    const COMPRESSED: [&str; 14] = [
        "1_UNORM",
        "1_UNORM_SRGB",
        "2_UNORM",
        "2_UNORM_SRGB",
        "3_UNORM",
        "3_UNORM_SRGB",
        "4_UNORM",
        "4_SNORM",
        "5_UNORM",
        "5_SNORM",
        "6H_UF16",
        "6H_SF16",
        "7_UNORM",
        "7_UNORM_SRGB",
    ];
    const NORMALIZED: [&str; 4] = ["UNORM_INT8", "UNORM_INT16", "SNORM_INT8", "SNORM_INT16"];
    let code = code as usize;
    let name = match code {
        0x01..=0x03 => format!("UNSIGNED_INT{}", 4 << code),
        0x08..=0x0a => format!("SIGNED_INT{}", 8 << (code - 0x08)),
        0x10 => "HALF".into(),
        0x20 => "FLOAT".into(),
        0x50 => "UNORM_INT_101010_2".into(),
        0x91..=0x9e => format!("BC{}", COMPRESSED[code - 0x91]),
        0xc0..=0xcb => format!(
            "{}X{}",
            NORMALIZED[(code - 0xc0) / 3],
            1 << ((code - 0xc0) % 3)
        ),
        _ => return format!("(CUarray_format){code:#x}"),
    };
    format!("CU_AD_FORMAT_{name}")
}

fn view_format(code: u32) -> String {
    const PLAIN: [(&str, u32); 8] = [
        ("UINT", 8),
        ("SINT", 8),
        ("UINT", 16),
        ("SINT", 16),
        ("UINT", 32),
        ("SINT", 32),
        ("FLOAT", 16),
        ("FLOAT", 32),
    ];
    const COMPRESSED: [&str; 10] = [
        "UNSIGNED_BC1",
        "UNSIGNED_BC2",
        "UNSIGNED_BC3",
        "UNSIGNED_BC4",
        "SIGNED_BC4",
        "UNSIGNED_BC5",
        "SIGNED_BC5",
        "UNSIGNED_BC6H",
        "SIGNED_BC6H",
        "UNSIGNED_BC7",
    ];
    let name = match code as usize {
        0 => "NONE".into(),
        code @ 0x01..=0x18 => {
            let (kind, bits) = PLAIN[(code - 1) / 3];
            format!("{kind}_{}X{bits}", 1 << ((code - 1) % 3))
        }
        code => COMPRESSED[code - 0x19].into(),
    };
    format!("CU_RES_VIEW_FORMAT_{name}")
}

fn address(code: u32) -> String {
    format!(
        "CU_TR_ADDRESS_MODE_{}",
        ["WRAP", "CLAMP", "MIRROR", "BORDER"][code as usize]
    )
}

fn filter(code: u32) -> String {
    format!("CU_TR_FILTER_MODE_{}", ["POINT", "LINEAR"][code as usize])
}

/// The names of the flags that are set, joined by `|`.
macro_rules! flags {
    ($bits:expr, $($flag:ident),+) => {{
        let all = [$((abi::$flag, stringify!($flag))),+].into_iter();
        let set: Vec<_> = all.filter(|(flag, _)| $bits & flag != 0).map(|(_, name)| name).collect();
        if set.is_empty() { "0".to_owned() } else { set.join(" | ") }
    }};
}

fn sampler_flags(bits: u32) -> String {
    flags!(
        bits,
        CU_TRSF_READ_AS_INTEGER,
        CU_TRSF_NORMALIZED_COORDINATES,
        CU_TRSF_SRGB,
        CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION,
        CU_TRSF_SEAMLESS_CUBEMAP
    )
}

/// A designated initializer. C makes the fields that it leaves out zero.
macro_rules! initializer {
    ($($field:literal = $value:expr),+ $(,)?) => {
        nonzero_fields(&[$(($field, $value.to_string())),+])
    };
}

fn nonzero_fields(fields: &[(&str, String)]) -> String {
    let is_zero = |value: &str| matches!(value, "0" | "0.0f" | "{0.0f, 0.0f, 0.0f, 0.0f}");
    let kept = fields.iter().filter(|(_, value)| !is_zero(value));
    format!(
        "{{{}}}",
        list(kept.map(|(field, value)| format!(".{field} = {value}")))
    )
}

pub fn array(layout: &Layout) -> String {
    let array = encode::array(layout);
    initializer!(
        "Width" = array.width,
        "Height" = array.height,
        "Depth" = array.depth,
        "Format" = format(array.format),
        "NumChannels" = array.channels,
        "Flags" = flags!(
            array.flags,
            CUDA_ARRAY3D_LAYERED,
            CUDA_ARRAY3D_SURFACE_LDST,
            CUDA_ARRAY3D_CUBEMAP,
            CUDA_ARRAY3D_TEXTURE_GATHER
        ),
    )
}

pub fn array_resource(array: &str) -> String {
    initializer!(
        "resType" = "CU_RESOURCE_TYPE_ARRAY",
        "res.array.hArray" = array
    )
}

pub fn resource(layout: &Layout, memory: &str) -> String {
    let resource = encode::resource(layout, 0);
    let (format, channels) = (format(resource.format), resource.channels);
    match layout.resource {
        Resource::Array => array_resource(memory),
        Resource::Mipmapped => initializer!(
            "resType" = "CU_RESOURCE_TYPE_MIPMAPPED_ARRAY",
            "res.mipmap.hMipmappedArray" = memory,
        ),
        Resource::Linear => initializer!(
            "resType" = "CU_RESOURCE_TYPE_LINEAR",
            "res.linear" = initializer!(
                "devPtr" = memory,
                "format" = format,
                "numChannels" = channels,
                "sizeInBytes" = resource.width
            ),
        ),
        Resource::Pitch2d => initializer!(
            "resType" = "CU_RESOURCE_TYPE_PITCH2D",
            "res.pitch2D" = initializer!(
                "devPtr" = memory,
                "format" = format,
                "numChannels" = channels,
                "width" = resource.width,
                "height" = resource.height,
                "pitchInBytes" = resource.pitch,
            ),
        ),
    }
}

fn floats(values: &[Float]) -> String {
    list(values.iter().map(|&value| float(value)))
}

pub fn sampler(sampler: &Sampler) -> String {
    let texture = encode::texture(sampler);
    initializer!(
        "addressMode" = format!("{{{}}}", list(texture.address.map(address))),
        "filterMode" = filter(texture.filter),
        "flags" = sampler_flags(texture.flags),
        "maxAnisotropy" = texture.anisotropy,
        "mipmapFilterMode" = if texture.mip_filter == 0 {
            "0".into()
        } else {
            filter(texture.mip_filter)
        },
        "mipmapLevelBias" = float(sampler.lod_bias),
        "minMipmapLevelClamp" = float(sampler.lod_clamp[0]),
        "maxMipmapLevelClamp" = float(sampler.lod_clamp[1]),
        "borderColor" = format!("{{{}}}", floats(&sampler.border)),
    )
}

pub fn view(layout: &Layout, view: &View) -> String {
    let view = encode::view(layout, view);
    initializer!(
        "format" = view_format(view.format),
        "width" = view.width,
        "height" = view.height,
        "depth" = view.depth,
        "firstMipmapLevel" = view.levels[0],
        "lastMipmapLevel" = view.levels[1],
        "firstLayer" = view.layers[0],
        "lastLayer" = view.layers[1],
    )
}

/// A `CUDA_MEMCPY3D` of packed rows into a region.
pub fn copy(layout: &Layout, region: &Region, to: &str, from: &str, from_host: bool) -> String {
    let (copy, to_array) = (encode::copy(layout, 0, region), layout.resource.is_array());
    let either = |chosen: bool, value| if chosen { value } else { "0" };
    initializer!(
        "srcMemoryType" = if from_host {
            "CU_MEMORYTYPE_HOST"
        } else {
            "CU_MEMORYTYPE_DEVICE"
        },
        "srcHost" = either(from_host, from),
        "srcDevice" = either(!from_host, from),
        "srcPitch" = copy.from.pitch,
        "srcHeight" = copy.from.height,
        "dstMemoryType" = if to_array {
            "CU_MEMORYTYPE_ARRAY"
        } else {
            "CU_MEMORYTYPE_DEVICE"
        },
        "dstArray" = either(to_array, to),
        "dstDevice" = either(!to_array, to),
        "dstXInBytes" = copy.to.x_bytes,
        "dstY" = copy.to.y,
        "dstZ" = copy.to.z,
        "dstPitch" = copy.to.pitch,
        "dstHeight" = copy.to.height,
        "WidthInBytes" = copy.row_bytes,
        "Height" = copy.height,
        "Depth" = copy.depth,
    )
}

/// The calls that bind a reference, in the order of `Reference::bind`.
pub fn bind_calls(reference: &str, layout: &Layout, memory: &str, offset: &str) -> Vec<String> {
    let array = encode::array(layout);
    let (format, channels) = (format(array.format), array.channels);
    let set_format = format!("cuTexRefSetFormat({reference}, {format}, {channels})");
    let flat = initializer!(
        "Width" = array.width,
        "Height" = array.height,
        "Format" = format,
        "NumChannels" = channels
    );
    let (bytes, pitch) = (layout.bytes(), layout.pitch);
    match layout.resource {
        Resource::Array => vec![format!(
            "cuTexRefSetArray({reference}, {memory}, CU_TRSA_OVERRIDE_FORMAT)"
        )],
        Resource::Mipmapped => vec![format!(
            "cuTexRefSetMipmappedArray({reference}, {memory}, CU_TRSA_OVERRIDE_FORMAT)"
        )],
        Resource::Linear => vec![
            set_format,
            format!("cuTexRefSetAddress(&{offset}, {reference}, {memory}, {bytes})"),
        ],
        Resource::Pitch2d => vec![
            set_format,
            format!(
                "cuTexRefSetAddress2D({reference}, &(CUDA_ARRAY_DESCRIPTOR){flat}, {memory}, {pitch})"
            ),
        ],
    }
}

pub fn reference_call(reference: &str, call: ReferenceCall) -> String {
    let (setting, arguments) = match call {
        ReferenceCall::Flags(bits) => ("Flags", sampler_flags(bits)),
        ReferenceCall::AddressMode { axis, mode } => {
            ("AddressMode", format!("{axis}, {}", address(mode)))
        }
        ReferenceCall::BorderColor(color) => {
            ("BorderColor", format!("(float[]){{{}}}", floats(&color)))
        }
        ReferenceCall::FilterMode(mode) => ("FilterMode", filter(mode)),
        ReferenceCall::MipmapFilterMode(mode) => ("MipmapFilterMode", filter(mode)),
        ReferenceCall::MipmapLevelBias(bias) => ("MipmapLevelBias", float(bias)),
        ReferenceCall::MipmapLevelClamp(range) => ("MipmapLevelClamp", floats(&range)),
        ReferenceCall::MaxAnisotropy(ratio) => ("MaxAnisotropy", ratio.to_string()),
    };
    format!("cuTexRefSet{setting}({reference}, {arguments})")
}

pub fn jit_option(option: u32) -> String {
    match option {
        abi::JIT_MAX_REGISTERS => "CU_JIT_MAX_REGISTERS".into(),
        abi::JIT_OPTIMIZATION_LEVEL => "CU_JIT_OPTIMIZATION_LEVEL".into(),
        other => format!("(CUjit_option){other}"),
    }
}
