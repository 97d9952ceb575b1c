//! CUDA's structs member by member, for passing, printing and reading them back.

use super::{
    abi::*,
    call::{Argument, Field, Kind, Kind::*, Struct, Typed, Value},
    encode, names,
};
use crate::case::{Layout, Resource};
use std::mem::offset_of;

pub type Fields = Vec<(&'static Field, Value)>;

/// One of CUDA's structs.
pub trait CStruct: Sized {
    const C_TYPE: &str;

    fn of(mut fields: Fields) -> Struct {
        fields
            .retain(|(field, value)| matches!(field.kind, Choice(_)) || *value != Value::default());
        Struct {
            c_type: Self::C_TYPE,
            bytes: size_of::<Self>(),
            fields,
        }
    }

    /// A pointer to one with these members.
    fn with(fields: Fields) -> Typed<*const Self> {
        Typed::new(Argument::Struct(Self::of(fields)))
    }

    /// A pointer to the first of one or more.
    fn list(entries: Vec<Fields>) -> Typed<*const Self> {
        match <[_; 1]>::try_from(entries) {
            Ok([only]) => Self::with(only),
            Err(all) => Typed::new(Argument::Structs(all.into_iter().map(Self::of).collect())),
        }
    }
}

macro_rules! c_structs {
    ($($type:ty = $name:literal,)+) => {$(impl CStruct for $type { const C_TYPE: &str = $name; })+};
}

c_structs! {
    ArrayDesc = "CUDA_ARRAY3D_DESCRIPTOR",
    FlatArrayDesc = "CUDA_ARRAY_DESCRIPTOR",
    ResourceDesc = "CUDA_RESOURCE_DESC",
    TextureDesc = "CUDA_TEXTURE_DESC",
    ViewDesc = "CUDA_RESOURCE_VIEW_DESC",
    Copy3d = "CUDA_MEMCPY3D",
    Copy2d = "CUDA_MEMCPY2D",
    BatchCopy = "CUDA_MEMCPY3D_BATCH_OP",
    AllocationProperties = "CUmemAllocationProp",
    AccessDesc = "CUmemAccessDesc",
    MemoryRequirements = "CUDA_ARRAY_MEMORY_REQUIREMENTS",
    SparseProperties = "CUDA_ARRAY_SPARSE_PROPERTIES",
    MapInfo = "CUarrayMapInfo",
}

/// Each member's C name, kind and place. Its value is the struct's, unless another is given.
macro_rules! fields {
    ($of:ident: $type:ty { $($name:literal: $kind:expr => $($member:ident).+ $([$index:literal])? $(= $value:expr)?,)+ }) => {
        vec![$({
            const KIND: Kind = $kind;
            const FIELD: Field = Field { name: $name, offset: offset_of!($type, $($member).+) $(+ KIND.bytes() * $index)?, kind: KIND };
            (&FIELD, [$($value,)? Value::from($of.$($member).+$([$index])?.bits())][0])
        }),+]
    };
}

pub(super) use fields;

pub(super) trait Bits {
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($type:ty => $bits:expr),+) => {$(impl Bits for $type { fn bits(self) -> u64 { $bits(self) as u64 } })+};
}

bits!(u16 => u16::from, u32 => u32::from, u64 => u64::from, usize => usize::from, f32 => f32::to_bits);

pub fn array(it: &ArrayDesc) -> Fields {
    fields!(it: ArrayDesc {
        "Width": Wide => width,
        "Height": Wide => height,
        "Depth": Wide => depth,
        "Format": Choice(names::format) => format,
        "NumChannels": Count => channels,
        "Flags": Flags(names::array_flags) => flags,
    })
}

pub fn flat_array(layout: &Layout) -> Fields {
    let it = encode::array(layout);
    fields!(it: FlatArrayDesc {
        "Width": Wide => width,
        "Height": Wide => height,
        "Format": Choice(names::format) => format,
        "NumChannels": Count => channels,
    })
}

/// `memory` is the array, or the address of the first texel.
pub fn resource(layout: &Layout, memory: Value) -> Fields {
    let it = encode::resource(layout);
    let mut all = fields!(it: ResourceDesc { "resType": Choice(names::resource_type) => kind, });
    all.extend(match layout.resource {
        Resource::Array => {
            fields!(it: ResourceDesc { "res.array.hArray": Wide => handle = memory, })
        }
        Resource::Mipmapped => {
            fields!(it: ResourceDesc { "res.mipmap.hMipmappedArray": Wide => handle = memory, })
        }
        Resource::Linear => fields!(it: ResourceDesc {
            "res.linear.devPtr": Wide => handle = memory,
            "res.linear.format": Choice(names::format) => format,
            "res.linear.numChannels": Count => channels,
            "res.linear.sizeInBytes": Wide => width,
        }),
        Resource::Pitch2d => fields!(it: ResourceDesc {
            "res.pitch2D.devPtr": Wide => handle = memory,
            "res.pitch2D.format": Choice(names::format) => format,
            "res.pitch2D.numChannels": Count => channels,
            "res.pitch2D.width": Wide => width,
            "res.pitch2D.height": Wide => height,
            "res.pitch2D.pitchInBytes": Wide => pitch,
        }),
    });
    all
}

pub fn texture(it: &TextureDesc) -> Fields {
    fields!(it: TextureDesc {
        "addressMode[0]": Choice(names::address) => address[0],
        "addressMode[1]": Choice(names::address) => address[1],
        "addressMode[2]": Choice(names::address) => address[2],
        "filterMode": Choice(names::filter) => filter,
        "flags": Flags(names::sampler_flags) => flags,
        "maxAnisotropy": Count => anisotropy,
        "mipmapFilterMode": Flags(names::filter) => mip_filter,
        "mipmapLevelBias": Float => lod_bias,
        "minMipmapLevelClamp": Float => lod_clamp[0],
        "maxMipmapLevelClamp": Float => lod_clamp[1],
        "borderColor[0]": Float => border[0],
        "borderColor[1]": Float => border[1],
        "borderColor[2]": Float => border[2],
        "borderColor[3]": Float => border[3],
    })
}

pub fn view(it: &ViewDesc) -> Fields {
    fields!(it: ViewDesc {
        "format": Choice(names::view_format) => format,
        "width": Wide => width,
        "height": Wide => height,
        "depth": Wide => depth,
        "firstMipmapLevel": Count => levels[0],
        "lastMipmapLevel": Count => levels[1],
        "firstLayer": Count => layers[0],
        "lastLayer": Count => layers[1],
    })
}

/// `from` and `to` are addresses or arrays, as each side's type of memory says.
pub fn copy(it: &Copy3d, from: Value, to: Value) -> Fields {
    let source = |memory| {
        if it.from.memory == memory {
            from
        } else {
            0.into()
        }
    };
    let target = |memory| if it.to.memory == memory { to } else { 0.into() };
    fields!(it: Copy3d {
        "srcMemoryType": Choice(names::memory_type) => from.memory,
        "srcHost": HostAddress => from.host = source(MEMORY_HOST),
        "srcDevice": Wide => from.device = source(MEMORY_DEVICE),
        "srcArray": Wide => from.array = source(MEMORY_ARRAY),
        "srcXInBytes": Wide => from.x_bytes,
        "srcY": Wide => from.y,
        "srcZ": Wide => from.z,
        "srcPitch": Wide => from.pitch,
        "srcHeight": Wide => from.height,
        "dstMemoryType": Choice(names::memory_type) => to.memory,
        "dstHost": HostAddress => to.host = target(MEMORY_HOST),
        "dstDevice": Wide => to.device = target(MEMORY_DEVICE),
        "dstArray": Wide => to.array = target(MEMORY_ARRAY),
        "dstXInBytes": Wide => to.x_bytes,
        "dstY": Wide => to.y,
        "dstZ": Wide => to.z,
        "dstPitch": Wide => to.pitch,
        "dstHeight": Wide => to.height,
        "WidthInBytes": Wide => row_bytes,
        "Height": Wide => height,
        "Depth": Wide => depth,
    })
}

/// The same copy, of one slice, for the 2D calls.
pub fn flat_copy(whole: &Copy3d, from: Value, to: Value) -> Fields {
    let it = Copy2d::default();
    let places = fields!(it: Copy2d {
        "srcMemoryType": Choice(names::memory_type) => from.memory,
        "srcHost": HostAddress => from.host,
        "srcDevice": Wide => from.device,
        "srcArray": Wide => from.array,
        "srcXInBytes": Wide => from.x_bytes,
        "srcY": Wide => from.y,
        "srcPitch": Wide => from.pitch,
        "dstMemoryType": Choice(names::memory_type) => to.memory,
        "dstHost": HostAddress => to.host,
        "dstDevice": Wide => to.device,
        "dstArray": Wide => to.array,
        "dstXInBytes": Wide => to.x_bytes,
        "dstY": Wide => to.y,
        "dstPitch": Wide => to.pitch,
        "WidthInBytes": Wide => row_bytes,
        "Height": Wide => height,
    });
    let moved = |(field, value): (&Field, Value)| {
        Some((places.iter().find(|it| it.0.name == field.name)?.0, value))
    };
    copy(whole, from, to)
        .into_iter()
        .filter_map(moved)
        .collect()
}

/// The same copy for the batch call. That counts in an array's elements, or else in bytes.
pub fn batch_copy(whole: &Copy3d, element: usize, from: Value, to: Value) -> Fields {
    let unit = if [whole.from.memory, whole.to.memory].contains(&MEMORY_ARRAY) {
        element
    } else {
        1
    };
    let operand = |side: &CopySide| match side.memory {
        MEMORY_ARRAY => Operand {
            kind: OPERAND_ARRAY,
            handle: 0,
            numbers: [side.x_bytes / unit, side.y, side.z],
        },
        _ => Operand {
            kind: OPERAND_POINTER,
            handle: 0,
            numbers: [side.pitch / unit, side.height, 0],
        },
    };
    let extent = [whole.row_bytes / unit, whole.height, whole.depth];
    let it = BatchCopy {
        from: operand(&whole.from),
        to: operand(&whole.to),
        extent,
        order: ACCESS_IN_STREAM_ORDER,
        flags: 0,
    };
    macro_rules! side {
        ($side:ident, $memory:ident: $kind:literal; $array:literal, $x:literal, $y:literal, $z:literal; $pointer:literal, $row:literal, $layer:literal) => {
            match it.$side.kind {
                OPERAND_ARRAY => fields!(it: BatchCopy {
                    $kind: Choice(names::operand_type) => $side.kind,
                    $array: Wide => $side.handle = $memory,
                    $x: Wide => $side.numbers[0],
                    $y: Wide => $side.numbers[1],
                    $z: Wide => $side.numbers[2],
                }),
                _ => fields!(it: BatchCopy {
                    $kind: Choice(names::operand_type) => $side.kind,
                    $pointer: AnyAddress => $side.handle = $memory.plus(whole.$side.start()),
                    $row: Wide => $side.numbers[0],
                    $layer: Wide => $side.numbers[1],
                }),
            }
        };
    }
    let source = side!(from, from: "src.type";
        "src.op.array.array", "src.op.array.offset.x", "src.op.array.offset.y", "src.op.array.offset.z";
        "src.op.ptr.ptr", "src.op.ptr.rowLength", "src.op.ptr.layerHeight");
    let target = side!(to, to: "dst.type";
        "dst.op.array.array", "dst.op.array.offset.x", "dst.op.array.offset.y", "dst.op.array.offset.z";
        "dst.op.ptr.ptr", "dst.op.ptr.rowLength", "dst.op.ptr.layerHeight");
    let rest = fields!(it: BatchCopy {
        "extent.width": Wide => extent[0],
        "extent.height": Wide => extent[1],
        "extent.depth": Wide => extent[2],
        "srcAccessOrder": Choice(|_| "CU_MEMCPY_SRC_ACCESS_ORDER_STREAM".into()) => order,
    });
    [source, target, rest].concat()
}

/// Physical memory on a device.
pub fn allocation(device: Value) -> Fields {
    let it = AllocationProperties::on_device(0);
    fields!(it: AllocationProperties {
        "type": Choice(|_| "CU_MEM_ALLOCATION_TYPE_PINNED".into()) => kind,
        "location.type": Choice(|_| "CU_MEM_LOCATION_TYPE_DEVICE".into()) => location_kind,
        "location.id": Count => device = device,
    })
}

pub fn access(device: Value) -> Fields {
    let it = AccessDesc {
        location_kind: 1,
        device: 0,
        flags: 3,
    };
    fields!(it: AccessDesc {
        "location.type": Choice(|_| "CU_MEM_LOCATION_TYPE_DEVICE".into()) => location_kind,
        "location.id": Count => device = device,
        "flags": Choice(|_| "CU_MEM_ACCESS_FLAGS_PROT_READWRITE".into()) => flags,
    })
}
