//! The names that `cuda.h` gives to the numbers in a call.

use super::{
    abi,
    encode::{FormatCode, format_codes, video_code},
};
use crate::case::{Format, Named, Video};

/// Spells a number in C.
pub type Naming = fn(u32) -> String;

fn format_among(code: u32, of: fn(Format) -> Option<FormatCode>) -> Option<String> {
    let codes = Format::ALL.iter().filter_map(|&format| of(format));
    let mut named = codes.flat_map(|it| [1, 2, 4].map(|channels| (it, channels)));
    let (found, channels) = named.find(|(it, channels)| it.value(*channels) == code)?;
    Some(found.name(channels))
}

pub fn format(code: u32) -> String {
    let name = format_among(code, |format| Some(format_codes(format).0));
    let mut videos = Video::ALL.iter().map(|&video| video_code(video).0);
    let name = name.or_else(|| videos.find(|it| it.value(1) == code).map(|it| it.name(1)));
    name.map_or(code.to_string(), |name| format!("CU_AD_FORMAT_{name}"))
}

pub fn view_format(code: u32) -> String {
    let name = format_among(code, |format| format_codes(format).1);
    format!("CU_RES_VIEW_FORMAT_{}", name.as_deref().unwrap_or("NONE"))
}

/// For enumerators that count from 0.
macro_rules! enumerators {
    ($($naming:ident = $prefix:literal $names:expr;)+) => {$(
        pub fn $naming(code: u32) -> String {
            let name = $names.get(code as usize).filter(|name| !name.is_empty());
            name.map_or(code.to_string(), |name| format!("{}{name}", $prefix))
        }
    )+};
}

enumerators! {
    address = "CU_TR_ADDRESS_MODE_" ["WRAP", "CLAMP", "MIRROR", "BORDER"];
    filter = "CU_TR_FILTER_MODE_" ["POINT", "LINEAR"];
    jit_input = "CU_JIT_INPUT_" ["CUBIN", "PTX"];
    resource_type = "CU_RESOURCE_TYPE_" ["ARRAY", "MIPMAPPED_ARRAY", "LINEAR", "PITCH2D"];
    operand_type = "CU_MEMCPY_OPERAND_TYPE_" ["", "POINTER", "ARRAY"];
    map_operation = "CU_MEM_OPERATION_TYPE_" ["", "MAP", "UNMAP"];
    subresource_type = "CU_ARRAY_SPARSE_SUBRESOURCE_TYPE_" ["SPARSE_LEVEL", "MIPTAIL"];
    memory_type = "CU_MEMORYTYPE_" ["", "HOST", "DEVICE", "ARRAY", "UNIFIED"];
}

pub fn jit_option(option: u32) -> String {
    match option {
        abi::JIT_MAX_REGISTERS => "CU_JIT_MAX_REGISTERS".into(),
        abi::JIT_OPTIMIZATION_LEVEL => "CU_JIT_OPTIMIZATION_LEVEL".into(),
        other => other.to_string(),
    }
}

macro_rules! flags {
    ($($naming:ident = $($flag:ident)|+;)+) => {$(
        pub fn $naming(bits: u32) -> String {
            let all = [$((abi::$flag, stringify!($flag))),+].into_iter();
            let set: Vec<_> = all.filter(|(flag, _)| bits & flag != 0).map(|(_, name)| name).collect();
            if set.is_empty() { "0".into() } else { set.join(" | ") }
        }
    )+};
}

flags! {
    sampler_flags = CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_SRGB
        | CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION | CU_TRSF_SEAMLESS_CUBEMAP;
    array_flags = CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_CUBEMAP
        | CUDA_ARRAY3D_TEXTURE_GATHER | CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING
        | CUDA_ARRAY3D_VIDEO_ENCODE_DECODE;
    pinning_flags = CU_MEMHOSTALLOC_DEVICEMAP;
    stream_flags = CU_STREAM_NON_BLOCKING;
    event_flags = CU_EVENT_DISABLE_TIMING;
}
