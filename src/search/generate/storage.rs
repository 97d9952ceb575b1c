//! A texture's memory: its kind, placement, view and texels.

use super::choices::{Choices, scaled};
use super::extent::{self, Scale, Sizing};
use super::instruction::TextureNeeds;
use super::{large, misuse, placement::Wish};
use crate::case::{
    Format, Layout, Limits, MOST_DENSE_BYTES, Named, Pattern, Region, Resource, Sampler, Shape,
    Storage, Texels, Texture, View,
};
use crate::random::Random;
use std::sync::Arc;

/// Texels up to this size are held as bytes. Larger ones stay a pattern and a seed.
const MOST_HELD_BYTES: usize = 32 << 10;
/// The bytes that [`kind`] reads.
pub const KIND_LENGTH: usize = 6;

const RESOURCES: [(Resource, u32); 4] = [
    (Resource::Array, 150),
    (Resource::Linear, 24),
    (Resource::Pitch2d, 22),
    (Resource::Mipmapped, 60),
];

const SHAPES: [(Shape, u32); 7] = [
    (Shape::D1, 42),
    (Shape::D2, 68),
    (Shape::D3, 76),
    (Shape::D1Layered, 14),
    (Shape::D2Layered, 22),
    (Shape::Cube, 22),
    (Shape::CubeLayered, 12),
];

fn format_weight(format: Format) -> u32 {
    match format.facts().0 {
        _ if format == Format::F32 => 66,
        _ if format == Format::U8 => 30,
        _ if format == Format::U32 || format == Format::F16 => 20,
        Storage::Plain(_) => 12,
        Storage::Normalized(_) | Storage::Packed => 6,
        Storage::Blocks(..) => 3,
    }
}

/// Whether a driver takes the format in this kind of memory.
fn holds(resource: Resource, shape: Shape, format: Format) -> bool {
    match resource {
        Resource::Linear | Resource::Pitch2d => format.is_plain() || format == Format::Unorm1010102,
        Resource::Array | Resource::Mipmapped => shape.axes() > 1 || !format.is_compressed(),
    }
}

/// A layout of one texel: resource, shape, format and flags.
pub fn kind(choices: &mut Choices, needs: Option<&TextureNeeds>) -> Layout {
    let resource = choices.feature_among(&RESOURCES, |resource| {
        needs.is_none_or(|needs| needs.allows_resource(resource))
    });
    let needed = needs.map(|needs| needs.shape).or(resource.fixed_shape());
    let shape = needed.unwrap_or(choices.feature(&SHAPES));
    let fits = |format: Format, channels| {
        format.fixed_channels().is_none_or(|n| n == channels)
            && needs.is_none_or(|needs| needs.allows_texel(format, channels))
    };
    let formats: [_; Format::ALL.len()] =
        std::array::from_fn(|index| (Format::ALL[index], format_weight(Format::ALL[index])));
    let format = choices.feature_among(&formats, |format| {
        let channels = format.fixed_channels().map_or([1, 2, 4], |n| [n; 3]);
        holds(resource, shape, format) && channels.iter().any(|&n| fits(format, n))
    });
    let channels = choices.weighted_among(&[(1, 120), (2, 56), (4, 80)], |n| fits(format, n));
    let channels = format.fixed_channels().unwrap_or(channels);
    let gather = choices.flag("gather-flag", 112) || needs.is_some_and(TextureNeeds::gathers);
    Layout {
        resource,
        gather: gather && resource.is_array() && shape == Shape::D2,
        surface: choices.flag("surface-flag", 52) && resource.is_array() && !format.is_compressed(),
        ..Layout::array(shape, format, channels, [1; 3])
    }
}

/// Which requirement the memory is to break, if any.
fn flaw(choices: &mut Choices) -> Option<u8> {
    let (flawed, choice) = (choices.chance(4), choices.byte());
    flawed.then_some(choice)
}

/// Whether [`choose`] breaks a requirement with these bytes, when no instruction has needs.
pub fn breaks_a_rule(mut choices: Choices) -> bool {
    flaw(&mut choices).is_some()
}

/// A texture with the default sampler.
pub fn choose(
    mut choices: Choices,
    needs: Option<&TextureNeeds>,
    sizing: Sizing,
    wish: Wish,
) -> Texture {
    let flaw = flaw(&mut choices).filter(|_| needs.is_none());
    let wish = flaw.map_or(wish, |_| Wish::default());
    let mut layout = kind(&mut choices, needs);
    if needs.is_none() {
        wish.suit_kind(&mut layout);
    }
    // A flaw can make texels several times as large.
    let most_bytes = sizing.most_bytes / if flaw.is_some() { 16 } else { 1 };
    extent::choose(
        &mut choices,
        &mut layout,
        Sizing {
            most_bytes,
            ..sizing
        },
    );
    place(&mut choices, &mut layout);
    wish.place(&mut layout);
    let far = choices.chance(if sizing.scale == Scale::Small { 1 } else { 6 });
    let mut random = Random::new(choices.short().into());
    if far && flaw.is_none() && !layout.resource.is_array() {
        large::spread_out(&mut layout, most_bytes, &mut random);
    }
    let mut view_choices = choices.section(4);
    let view = match flaw {
        Some(choice) => {
            misuse::break_layout(&mut layout, choice);
            None
        }
        None => view(&mut view_choices, &mut layout),
    };
    let mut texels = texels(&mut choices, &layout, None, view);
    if layout.footprint() > MOST_DENSE_BYTES {
        texels = Pattern::Ends.texels(random.bits() as u32 >> 8);
    }
    Texture {
        texels: overridden(texels, &mut choices, &layout),
        layout,
        view,
        sampler: Sampler::default(),
    }
}

/// The pitch and base offset of linear and pitched memory.
fn place(choices: &mut Choices, layout: &mut Layout) {
    let limits = &Limits::DOCUMENTED;
    let padding = choices.weighted(&[(0, 140), (1, 60), (2, 20), (7, 20), (15, 16)]);
    let blocks = choices.weighted(&[(0, 170), (1, 50), (2, 20), (7, 16)]);
    let elements = u32::from(choices.byte().saturating_sub(208));
    if layout.resource.is_array() {
        return;
    }
    layout.offset = blocks * limits.base_alignment;
    if layout.resource == Resource::Linear {
        // What a reference binds starts at the aligned address, and must keep to the limit too.
        let elements = elements.min(limits.largest(layout)[0] - layout.extent[0]);
        layout.offset += elements * layout.element_bytes() as u32;
    } else {
        // Padding a tall texture would only cost time.
        let padding = if layout.extent[1] > 1024 { 0 } else { padding };
        let tight = (layout.row_bytes() as u32).next_multiple_of(limits.pitch_alignment);
        layout.pitch = tight + padding * limits.pitch_alignment;
    }
}

/// Perhaps a view. One that changes the format reads the layout's, and the layout gets another.
fn view(choices: &mut Choices, layout: &mut Layout) -> Option<View> {
    let (seen, channels) = (layout.format, layout.channels);
    let wanted = choices.chance(match seen.facts().0 {
        Storage::Blocks(..) => 56,
        Storage::Plain(_) => 26,
        // No view format names these, and NVIDIA's driver refuses a view without one.
        Storage::Normalized(_) | Storage::Packed => 2,
    });
    let stored = choices.byte();
    if !wanted || !layout.resource.is_array() {
        return None;
    }
    let mut format = None;
    if seen.is_compressed() {
        if seen.is_srgb() {
            return None;
        }
        store_blocks_as_words(layout);
        format = Some((seen, channels));
    } else if seen.is_plain() && stored >= 96 {
        let other = same_size_texel(layout.element_bytes(), stored);
        // A plane keeps the format that its video format gives it.
        if layout.video().is_none() {
            (layout.format, layout.channels) = other;
            format = Some((seen, channels));
        }
    }
    let mut range = |count: u32| {
        let byte = choices.byte();
        let first = scaled(byte << 4, count);
        [first, count - 1 - scaled(byte & 0xf0, count - first) / 2]
    };
    Some(View {
        unnamed: false,
        format,
        levels: range(layout.levels),
        layers: range(layout.layers),
    })
}

/// Turns a compressed layout into the array of words that a compressed view reads (VIEW-3).
fn store_blocks_as_words(layout: &mut Layout) {
    let [width, height, _] = layout.level(0).size;
    layout.channels = layout.element_bytes() as u32 / 4;
    layout.format = Format::U32;
    layout.extent = [width, height, layout.extent[2]];
    layout.levels = layout.levels_of_whole_blocks();
}

fn same_size_texel(bytes: usize, choice: u8) -> (Format, u32) {
    let formats = Format::ALL.iter().filter(|format| !format.is_compressed());
    let texels = formats.flat_map(|&format| [1, 2, 4].map(|channels| (format, channels)));
    let texels: Vec<_> = texels
        .filter(|&(format, n)| format.fixed_channels().is_none_or(|fixed| fixed == n))
        .filter(|&(format, n)| format.element_bytes(n) == bytes)
        .collect();
    texels[usize::from(choice) % texels.len()]
}

/// Texels for a region, or for the whole texture. Reads four bytes.
pub fn texels(
    choices: &mut Choices,
    layout: &Layout,
    region: Option<Region>,
    view: Option<View>,
) -> Texels {
    let patterns = [
        (Pattern::Ramp, 20),
        (Pattern::Small, 14),
        (Pattern::Ordinary, 112),
        (Pattern::Random, 50),
        (Pattern::Edges, 58),
        (Pattern::Zero, 2),
    ];
    let pattern = choices.feature(&patterns);
    let seed = u32::from(choices.short()) | u32::from(choices.byte()) << 16;
    let generated = Texels::Generated { pattern, seed };
    if layout.written_bytes(region) > MOST_HELD_BYTES {
        return generated;
    }
    // The pattern's values are for the format that the fetch sees.
    let mut seen = *layout;
    if let Some((format, channels)) = view.and_then(|view| view.format)
        && format.is_plain()
    {
        (seen.format, seen.channels) = (format, channels);
    }
    Texels::Bytes(generated.bytes(&seen, region))
}

/// Lets the input set two channels of the texels directly.
fn overridden(mut texels: Texels, choices: &mut Choices, layout: &Layout) -> Texels {
    let width = layout.format.channel_bytes().unwrap_or(4);
    for _ in 0..2 {
        let (position, value) = (choices.byte().checked_sub(192), choices.word());
        if let (Some(position), Texels::Bytes(bytes)) = (position, &mut texels) {
            let start = usize::from(position) * width % bytes.len();
            Arc::make_mut(bytes)[start..start + width]
                .copy_from_slice(&value.to_le_bytes()[..width]);
        }
    }
    texels
}
