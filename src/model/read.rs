//! What a step that reads a whole texture back must find, in it and in its neighbours.

use super::copy::locate;
use crate::{
    case::{Allocator, Layout, Promised, Region, State, UNWRITTEN, cut},
    text::{only_if, tuple},
};

/// For the state in which step `index` starts. The regions that have memory come first, packed. Each
/// neighbour follows where the whole texture would end.
pub fn promised(state: &State, index: usize, texture: usize, neighbours: bool) -> Promised {
    let own = state.case.textures[texture].layout;
    let regions = state.case.regions_with_memory(texture, index);
    let parts = regions
        .iter()
        .map(|it| cut(&own, it, &state.texels[texture]));
    let mut bytes = parts.collect::<Vec<_>>().concat();
    let read = bytes.len();
    bytes.extend((read..own.bytes()).map(|byte| UNWRITTEN.to_le_bytes()[byte % 4]));
    for neighbour in own.neighbours().filter(|_| neighbours) {
        bytes.extend_from_slice(&neighbour.neighbour_texels().bytes(&neighbour, None));
    }
    let rule = match own.allocator {
        Allocator::MipLevel => "ARR-13",
        Allocator::Video if !own.is_packed_video() => "VID-1",
        Allocator::Deferred => "MAP-1",
        Allocator::Tiled => "MAP-2",
        _ if own.format.is_compressed() => "CPY-4",
        _ => "CPY-1",
    };
    Promised::new(&bytes, rule, move |byte| {
        match byte.checked_sub(own.bytes()) {
            None if byte < read => element(&own, &regions, byte),
            None => "the host's memory, past the end of the copy".into(),
            Some(byte) => in_neighbour(&own, byte),
        }
    })
}

fn element(layout: &Layout, regions: &[Region], byte: usize) -> String {
    let (level, at) = locate(regions, byte / layout.element_bytes());
    let level = only_if(layout.levels > 1, format!(" of level {level}"));
    format!("element {}{level}", tuple(at))
}

fn in_neighbour(own: &Layout, mut byte: usize) -> String {
    for neighbour in own.neighbours() {
        let Some(later) = byte.checked_sub(neighbour.bytes()) else {
            let name = own.allocator.part_name().unwrap_or_default();
            let place = element(&neighbour, &Vec::from_iter(neighbour.all_levels()), byte);
            return format!("{name} {} at {place}", neighbour.placement.part);
        };
        byte = later;
    }
    unreachable!("a dump's places end with its bytes")
}
