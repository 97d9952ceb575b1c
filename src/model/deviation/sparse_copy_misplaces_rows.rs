use super::definition::{Culprit, Definition, Symptom};
use crate::case::{Allocator, Layout, Region, Tiling};

/// The driver rounds a row up to a multiple of this, where it should round up to whole tiles.
const ROW_UNIT: usize = 64;

pub const DEFINITION: Definition = Definition {
    summary: "in a sparse array whose width ends inside a tile, a copy within the device reaches the wrong texels after the first row of tiles",
    rule: "CPY-1",
    culprit: Culprit::Driver,
    fix: "make the width of every level before the mip tail a multiple of the tile's, or copy through host memory",
    seen_on: &[("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/sparse-copy-misplaces-rows.toml"),
    symptom: Symptom::Copy(|ends| ends.strays |= ends.stays_on_device_with(is_misplaced)),
};

/// Whether a part of the region lies behind the first row of tiles that the driver takes too short.
fn is_misplaced(layout: &Layout, region: &Region) -> bool {
    if layout.allocator != Allocator::Tiled {
        return false;
    }
    let tiling = Tiling::of(layout);
    let bytes = |elements: u32| elements as usize * layout.element_bytes();
    let ends_inside_a_tile = |&level: &u32| {
        let row = bytes(layout.level(level).size[0]).next_multiple_of(ROW_UNIT);
        !row.is_multiple_of(bytes(tiling.tile[0]))
    };
    let passes = |axis: usize| region.origin[axis] + region.size[axis] > tiling.tile[axis];
    let short_level = (0..tiling.first_tail_level).find(ends_inside_a_tile);
    // Nor does the driver round a layer's own tail up to whole tiles.
    let has_short_layers = layout.layers > 1 && (short_level.is_some() || tiling.tails() > 1);
    let is_behind =
        |level| region.level > level || (region.level == level && (passes(1) || passes(2)));
    (has_short_layers && passes(2)) || short_level.is_some_and(is_behind)
}
