//! The structs of the calls that map arrays to tile pools, member by member.

use super::{
    abi::*,
    call::{Field, Kind, Kind::*, Value},
    fields::{Bits, Fields, fields},
    names,
};
use crate::case::{Layout, Resource, Subresource, Tiling};
use std::mem::offset_of;

/// The members `size` and `alignment` of `CUDA_ARRAY_MEMORY_REQUIREMENTS`.
pub fn requirements() -> [&'static Field; 2] {
    let it = MemoryRequirements::default();
    let all = fields!(it: MemoryRequirements {
        "size": Wide => size,
        "alignment": Wide => alignment,
    });
    [all[0].0, all[1].0]
}

pub fn tail_size() -> &'static Field {
    let it = SparseProperties::default();
    fields!(it: SparseProperties { "miptailSize": Wide => tail_bytes, })[0].0
}

/// The sparse properties of an array that is tiled as a case assumes, but for the size of its tail.
pub fn properties(layout: &Layout) -> SparseProperties {
    let tiling = Tiling::of(layout);
    SparseProperties {
        tile: tiling.tile_texels(),
        first_tail_level: match layout.resource {
            Resource::Mipmapped => tiling.first_tail_level,
            _ => 0,
        },
        flags: u32::from(tiling.has_single_tail()) * CU_ARRAY_SPARSE_PROPERTIES_SINGLE_MIPTAIL,
        ..SparseProperties::default()
    }
}

/// Those of the [`properties`] that the documents define for such an array.
pub fn assumed_properties(layout: &Layout) -> Fields {
    let it = properties(layout);
    let mut all = fields!(it: SparseProperties {
        "tileExtent.width": Count => tile[0],
        "tileExtent.height": Count => tile[1],
        "tileExtent.depth": Count => tile[2],
        "flags": Count => flags,
        "miptailFirstLevel": Count => first_tail_level,
    });
    all.pop_if(|_| Tiling::of(layout).tails() == 0);
    all
}

/// Where an entry finds its memory.
#[derive(Clone, Copy)]
pub struct PoolPlace {
    pub pool: Value,
    pub offset: Value,
}

/// An entry of `cuMemMapArrayAsync`. It unmaps if it has no place, and a deferred array's has no
/// `subresource`.
pub fn entry(
    layout: &Layout,
    array: Value,
    subresource: Fields,
    place: Option<PoolPlace>,
    device_mask: Value,
) -> Fields {
    let is_mipmapped = layout.resource == Resource::Mipmapped;
    let it = MapInfo {
        resource_kind: [RESOURCE_ARRAY, RESOURCE_MIPMAPPED][usize::from(is_mipmapped)],
        operation: place.map_or(OPERATION_UNMAP, |_| OPERATION_MAP),
        ..MapInfo::default()
    };
    let (pool, offset) = place.map(|it| (it.pool, it.offset)).unwrap_or_default();
    let kind =
        fields!(it: MapInfo { "resourceType": Choice(names::resource_type) => resource_kind, });
    let resource = match is_mipmapped {
        true => fields!(it: MapInfo { "resource.mipmap": Wide => resource = array, }),
        false => fields!(it: MapInfo { "resource.array": Wide => resource = array, }),
    };
    let memory = fields!(it: MapInfo {
        "memOperationType": Choice(names::map_operation) => operation,
        "memHandle.memHandle": Wide => pool = pool,
        "offset": Wide => offset = offset,
        "deviceBitMask": Count => device_mask = device_mask,
    });
    [kind, resource, subresource, memory].concat()
}

/// A box ends with its level, where that is no multiple of the tile (MAP-5).
pub fn subresource(layout: &Layout, subresource: Subresource, tail_bytes: Value) -> Fields {
    match subresource {
        Subresource::Tail { layer } => {
            let it = MapInfo {
                subresource_kind: SUBRESOURCE_TAIL,
                subresource: [layer, 0, 0, 0, 0, 0, 0, 0],
                ..MapInfo::default()
            };
            fields!(it: MapInfo {
                "subresourceType": Choice(names::subresource_type) => subresource_kind,
                "subresource.miptail.layer": Count => subresource[0],
                "subresource.miptail.size": Wide => subresource[2] = tail_bytes,
            })
        }
        Subresource::Tiles {
            level,
            layer,
            origin,
            size,
        } => {
            let (tile, extent) = (Tiling::of(layout).tile_texels(), layout.level_extent(level));
            let first = [0, 1, 2].map(|axis| origin[axis] * tile[axis]);
            let [width, height, depth] =
                [0, 1, 2].map(|axis| (size[axis] * tile[axis]).min(extent[axis] - first[axis]));
            let [x, y, z] = first;
            let it = MapInfo {
                subresource: [level, layer, x, y, z, width, height, depth],
                ..MapInfo::default()
            };
            fields!(it: MapInfo {
                "subresourceType": Choice(names::subresource_type) => subresource_kind,
                "subresource.sparseLevel.level": Count => subresource[0],
                "subresource.sparseLevel.layer": Count => subresource[1],
                "subresource.sparseLevel.offsetX": Count => subresource[2],
                "subresource.sparseLevel.offsetY": Count => subresource[3],
                "subresource.sparseLevel.offsetZ": Count => subresource[4],
                "subresource.sparseLevel.extentWidth": Count => subresource[5],
                "subresource.sparseLevel.extentHeight": Count => subresource[6],
                "subresource.sparseLevel.extentDepth": Count => subresource[7],
            })
        }
    }
}

/// Physical memory on a device, for arrays to be mapped to.
pub fn tile_pool(device: Value) -> Fields {
    let it = AllocationProperties {
        usage: CU_MEM_CREATE_USAGE_TILE_POOL,
        ..AllocationProperties::default()
    };
    let usage = fields!(it: AllocationProperties {
        "allocFlags.usage": Short(|_| "CU_MEM_CREATE_USAGE_TILE_POOL".into()) => usage,
    });
    [super::fields::allocation(device), usage].concat()
}
