//! Layouts that reach far: long rows, and hundreds of megabytes, at and beside round numbers.

use crate::{
    case::{Layout, Limits, MOST_DENSE_BYTES, Resource},
    random::Random,
};

pub const MOST_BYTES: usize = 512 << 20;

/// Sizes that people choose, and at which a field of some width runs out.
#[rustfmt::skip]
const ROUND: [u32; 16] = [
    100, 192, 384, 720, 1000, 1080, 1920, 3840, 10_000, 12_288, 49_152, 65_000, 100_000,
    1_000_000, 10_000_000, 100_000_000,
];

/// A number up to `most`, and seldom far below: that itself, a round one or its neighbour, or any.
pub fn round_number(random: &mut Random, most: u32) -> u32 {
    let any = most - random.below(most - most / 4);
    let round = match random.below(8) {
        0 | 1 => most,
        2..5 => 1 << (any + any / 2).min(most).ilog2(),
        5 => ROUND.into_iter().rfind(|&it| it <= most).unwrap_or(most),
        _ => return any,
    };
    let beside = [0, 0, 1, -1][random.below(4) as usize];
    round.saturating_add_signed(beside).clamp(1, most)
}

/// About what it takes on a GPU, which pads an array's rows to 64 bytes and its slices to 8 rows.
fn padded_bytes(layout: &Layout) -> usize {
    let is_array = layout.resource.is_array();
    let bytes = layout.all_levels().map(|level| {
        let [width, height, slices] = level.size.map(|n| n as usize);
        let row = (width * layout.element_bytes()).next_multiple_of(64);
        row.saturating_mul(height.next_multiple_of(if is_array { 8 } else { 1 }) * slices)
    });
    bytes.fold(0, usize::saturating_add)
}

/// The dimensions that a layout has. 0 to 2 are its axes, and 3 is its layers.
pub fn dimensions(layout: &Layout) -> Vec<usize> {
    let shape = layout.shape;
    let axes = if shape.is_cube() { 1 } else { shape.axes() };
    (0..axes).chain(shape.is_layered().then_some(3)).collect()
}

/// A mipmapped layout gets every level.
pub fn resized(mut layout: Layout, dimension: usize, size: u32) -> Layout {
    match dimension {
        3 => layout.layers = size,
        _ if layout.shape.is_cube() => layout.extent = [size, size, 1],
        axis => layout.extent[axis] = size,
    }
    if layout.resource == Resource::Mipmapped {
        layout.levels = layout.max_levels();
    }
    layout
}

/// The most that a dimension can be within the device's limits and `bytes`, with ends that are
/// cheap to fill.
pub fn most(layout: Layout, dimension: usize, bytes: usize) -> u32 {
    let fits = |layout: Layout| {
        Limits::DOCUMENTED.exceeded(&layout).is_none()
            && padded_bytes(&layout) <= bytes
            && layout.bytes_at_ends() <= MOST_DENSE_BYTES
    };
    let (mut low, mut high) = (1, MOST_BYTES as u32);
    while high - low > 1 {
        let middle = low.midpoint(high);
        match fits(resized(layout, dimension, middle)) {
            true => low = middle,
            false => high = middle,
        }
    }
    low
}

/// Grows a layout of one texel towards `bytes`. Each dimension in turn takes a share of the room
/// that is left, or all that it can.
pub fn grow(layout: &mut Layout, bytes: usize, random: &mut Random) {
    let mut left = dimensions(layout);
    while !left.is_empty() {
        let dimension = left.swap_remove(random.below(left.len() as u32) as usize);
        let mut most = most(*layout, dimension, bytes);
        if !left.is_empty() && !random.one_in(3) {
            let texels = bytes / layout.bytes();
            let sides = left.len() + 1 + usize::from(layout.shape.is_cube());
            most = most.min(2 << (texels.max(1).ilog2() / sides as u32));
        }
        *layout = resized(*layout, dimension, round_number(random, most));
    }
}

/// Gives a layout of one texel rows of 16 KiB or more, and few enough of them to fill whole.
pub fn widen(layout: &mut Layout, random: &mut Random) {
    for dimension in dimensions(layout).into_iter().skip(1) {
        *layout = resized(*layout, dimension, 1 + random.below(3));
    }
    let rows =
        layout.level(0).elements() * (1 + usize::from(layout.resource == Resource::Mipmapped));
    let row_bytes = (MOST_DENSE_BYTES / 2 / rows).min(32 << 10 << random.below(5));
    let block = if layout.format.is_compressed() { 4 } else { 1 };
    let width = (block * row_bytes / layout.element_bytes()) as u32;
    let width = width.min(Limits::DOCUMENTED.largest(layout)[0]);
    *layout = resized(*layout, 0, round_number(random, width));
}

/// Perhaps gives linear or pitched memory a far base or a wide pitch, within `bytes`.
pub fn spread_out(layout: &mut Layout, bytes: usize, random: &mut Random) {
    let limits = &Limits::DOCUMENTED;
    let room = bytes.saturating_sub(layout.footprint()) as u32;
    if layout.resource == Resource::Pitch2d && !random.one_in(4) {
        let widest = (layout.pitch + room / layout.extent[1]).min(limits.pitch2d[2]);
        let units = (widest >> random.below(6)) / limits.pitch_alignment;
        let pitch = round_number(random, units.max(1)) * limits.pitch_alignment;
        layout.pitch = layout.pitch.max(pitch);
    } else if room >= limits.base_alignment {
        let units = (room >> random.below(14)) / limits.base_alignment;
        layout.offset += round_number(random, units.max(1)) * limits.base_alignment;
    }
}
