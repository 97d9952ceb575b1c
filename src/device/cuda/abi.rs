//! The driver's structs and codes.
//!
//! `cuda-driver-sys` declares codes as Rust enums, where an unlisted value is undefined behaviour,
//! and it predates several formats and flags. So the structs that hold codes are mirrored here
//! with integers, and their layouts are checked against the crate's at compile time.

use cuda_driver_sys as sys;
use std::mem::offset_of;

pub use sys::{
    CU_MEMHOSTALLOC_DEVICEMAP, CU_TRSA_OVERRIDE_FORMAT, CU_TRSF_NORMALIZED_COORDINATES,
    CU_TRSF_READ_AS_INTEGER, CU_TRSF_SRGB, CUDA_ARRAY3D_CUBEMAP, CUDA_ARRAY3D_LAYERED,
    CUDA_ARRAY3D_SURFACE_LDST, CUDA_ARRAY3D_TEXTURE_GATHER, CUarray, CUcontext, CUdevice,
    CUdevice_attribute as Attribute, CUdeviceptr, CUevent, CUfunction, CUgraph, CUgraphExec,
    CUgraphNode, CUlinkState, CUmipmappedArray, CUmodule, CUstream, CUsurfObject, CUsurfref,
    CUtexObject, CUtexref,
};

pub const CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION: u32 = 0x20;
pub const CU_TRSF_SEAMLESS_CUBEMAP: u32 = 0x40;

pub const CUDA_ARRAY3D_SPARSE: u32 = 0x40;
pub const CUDA_ARRAY3D_DEFERRED_MAPPING: u32 = 0x80;
pub const CUDA_ARRAY3D_VIDEO_ENCODE_DECODE: u32 = 0x100;
pub const CU_ARRAY_SPARSE_PROPERTIES_SINGLE_MIPTAIL: u32 = 1;
pub const CU_MEM_CREATE_USAGE_TILE_POOL: u16 = 1;
pub const SUBRESOURCE_TAIL: u32 = 1;
pub const OPERATION_MAP: u32 = 1;
pub const OPERATION_UNMAP: u32 = 2;

pub const RESOURCE_ARRAY: u32 = sys::CUresourcetype::CU_RESOURCE_TYPE_ARRAY as u32;
pub const RESOURCE_MIPMAPPED: u32 = sys::CUresourcetype::CU_RESOURCE_TYPE_MIPMAPPED_ARRAY as u32;
pub const RESOURCE_LINEAR: u32 = sys::CUresourcetype::CU_RESOURCE_TYPE_LINEAR as u32;
pub const RESOURCE_PITCH2D: u32 = sys::CUresourcetype::CU_RESOURCE_TYPE_PITCH2D as u32;

pub const MEMORY_HOST: u32 = sys::CUmemorytype::CU_MEMORYTYPE_HOST as u32;
pub const MEMORY_DEVICE: u32 = sys::CUmemorytype::CU_MEMORYTYPE_DEVICE as u32;
pub const MEMORY_ARRAY: u32 = sys::CUmemorytype::CU_MEMORYTYPE_ARRAY as u32;

pub const JIT_INPUT_PTX: u32 = sys::CUjitInputType::CU_JIT_INPUT_PTX as u32;
pub const OPERAND_POINTER: u32 = 1;
pub const OPERAND_ARRAY: u32 = 2;
pub const ACCESS_IN_STREAM_ORDER: u32 = 1;
pub const CAPTURE_RELAXED: u32 = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED as u32;

pub const JIT_MAX_REGISTERS: u32 = sys::CUjit_option::CU_JIT_MAX_REGISTERS as u32;
pub const JIT_OPTIMIZATION_LEVEL: u32 = sys::CUjit_option::CU_JIT_OPTIMIZATION_LEVEL as u32;
pub const CU_STREAM_NON_BLOCKING: u32 = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
pub const CU_EVENT_DISABLE_TIMING: u32 = sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;

pub enum Library {}
pub enum LibraryKernel {}
pub type CUlibrary = *mut Library;
pub type CUkernel = *mut LibraryKernel;

/// `CUDA_ARRAY3D_DESCRIPTOR`
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ArrayDesc {
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub format: u32,
    pub channels: u32,
    pub flags: u32,
}

/// `CUDA_ARRAY_DESCRIPTOR`
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FlatArrayDesc {
    pub width: usize,
    pub height: usize,
    pub format: u32,
    pub channels: u32,
}

/// `CUDA_RESOURCE_DESC`, with its union laid out as the pitched member, which contains the others.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ResourceDesc {
    pub kind: u32,
    /// An array, a mipmapped array or a device pointer.
    pub handle: u64,
    pub format: u32,
    pub channels: u32,
    /// Bytes of linear memory, or texels of a pitched row.
    pub width: usize,
    pub height: usize,
    pub pitch: usize,
    pub reserved: [u32; 22],
    pub flags: u32,
}

/// `CUDA_TEXTURE_DESC`
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct TextureDesc {
    pub address: [u32; 3],
    pub filter: u32,
    pub flags: u32,
    pub anisotropy: u32,
    pub mip_filter: u32,
    pub lod_bias: f32,
    pub lod_clamp: [f32; 2],
    pub border: [f32; 4],
    pub reserved: [u32; 12],
}

/// `CUDA_RESOURCE_VIEW_DESC`
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ViewDesc {
    pub format: u32,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub levels: [u32; 2],
    pub layers: [u32; 2],
    pub reserved: [u32; 16],
}

/// The source or destination half of [`Copy3d`].
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct CopySide {
    pub x_bytes: usize,
    pub y: usize,
    pub z: usize,
    pub lod: usize,
    pub memory: u32,
    pub host: usize,
    pub device: CUdeviceptr,
    pub array: usize,
    pub reserved: usize,
    pub pitch: usize,
    pub height: usize,
}

/// `CUDA_MEMCPY3D`
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Copy3d {
    pub from: CopySide,
    pub to: CopySide,
    pub row_bytes: usize,
    pub height: usize,
    pub depth: usize,
}

impl CopySide {
    /// Bytes from the start of linear memory to the copied box.
    pub fn start(&self) -> usize {
        (self.z * self.height + self.y) * self.pitch + self.x_bytes
    }
}

/// The source or destination half of [`Copy2d`].
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct FlatCopySide {
    pub x_bytes: usize,
    pub y: usize,
    pub memory: u32,
    pub host: usize,
    pub device: CUdeviceptr,
    pub array: usize,
    pub pitch: usize,
}

/// `CUDA_MEMCPY2D`
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Copy2d {
    pub from: FlatCopySide,
    pub to: FlatCopySide,
    pub row_bytes: usize,
    pub height: usize,
}

/// `CUmemcpy3DOperand`: an array and an offset, or a pointer, its row length and its layer height.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Operand {
    pub kind: u32,
    pub handle: u64,
    pub numbers: [usize; 3],
}

/// `CUDA_MEMCPY3D_BATCH_OP`
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct BatchCopy {
    pub from: Operand,
    pub to: Operand,
    pub extent: [usize; 3],
    pub order: u32,
    pub flags: u32,
}

/// `CUmemAllocationProp`
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct AllocationProperties {
    pub kind: u32,
    pub shared_as: u32,
    pub location_kind: u32,
    pub device: u32,
    pub windows_handle: u64,
    pub hints: [u8; 2],
    pub usage: u16,
    pub reserved: u32,
}

impl AllocationProperties {
    /// Pinned memory of a device.
    pub fn on_device(device: CUdevice) -> Self {
        Self {
            kind: 1,
            location_kind: 1,
            device: device.cast_unsigned(),
            ..Self::default()
        }
    }
}

/// `CUmemAccessDesc`
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct AccessDesc {
    pub location_kind: u32,
    pub device: u32,
    pub flags: u32,
}

/// `CUDA_ARRAY_MEMORY_REQUIREMENTS`
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryRequirements {
    pub size: usize,
    pub alignment: usize,
    pub reserved: [u32; 4],
}

/// `CUDA_ARRAY_SPARSE_PROPERTIES`
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct SparseProperties {
    pub tile: [u32; 3],
    pub first_tail_level: u32,
    pub tail_bytes: u64,
    pub flags: u32,
    pub reserved: [u32; 4],
}

/// `CUarrayMapInfo`
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MapInfo {
    pub resource_kind: u32,
    pub resource: u64,
    pub subresource_kind: u32,
    pub padding: u32,
    /// A level, a layer, an offset and an extent. For a tail: a layer, padding, and a 64-bit offset
    /// and size.
    pub subresource: [u32; 8],
    pub operation: u32,
    pub pool_kind: u32,
    pub pool: u64,
    pub offset: u64,
    pub device_mask: u32,
    pub reserved: [u32; 3],
}

macro_rules! assert_mirrors {
    ($($ours:ty = $theirs:ty { $($($field:ident).+ = $($their_field:ident).+),+ })+) => {$(
        const _: () = {
            assert!(size_of::<$ours>() == size_of::<$theirs>());
            $(assert!(offset_of!($ours, $($field).+) == offset_of!($theirs, $($their_field).+));)+
        };
    )+};
}

assert_mirrors! {
    ArrayDesc = sys::CUDA_ARRAY3D_DESCRIPTOR { depth = Depth, format = Format, flags = Flags }
    FlatArrayDesc = sys::CUDA_ARRAY_DESCRIPTOR { format = Format, channels = NumChannels }
    ResourceDesc = sys::CUDA_RESOURCE_DESC {
        handle = res.array.hArray, format = res.linear.format, width = res.linear.sizeInBytes,
        pitch = res.pitch2D.pitchInBytes, flags = flags
    }
    TextureDesc = sys::CUDA_TEXTURE_DESC {
        flags = flags, anisotropy = maxAnisotropy, mip_filter = mipmapFilterMode,
        lod_clamp = minMipmapLevelClamp, border = borderColor
    }
    ViewDesc = sys::CUDA_RESOURCE_VIEW_DESC { depth = depth, levels = firstMipmapLevel, layers = firstLayer }
    Copy2d = sys::CUDA_MEMCPY2D { from.array = srcArray, to.memory = dstMemoryType, row_bytes = WidthInBytes }
    Copy3d = sys::CUDA_MEMCPY3D {
        from.memory = srcMemoryType, from.array = srcArray, from.pitch = srcPitch,
        to.x_bytes = dstXInBytes, to.device = dstDevice, row_bytes = WidthInBytes
    }
}
