//! Sampler settings that suit a texture. Fields that the texture ignores are filled too.

use super::choices::Choices;
use super::coordinates::SPECIAL_FLOATS;
use crate::case::{Address, Filter, Float, Format, Layout, Resource, ResultType, Sampler, View};
use crate::random::nth;

/// The bytes that [`choose`] reads, at most.
pub const LENGTH: usize = 24;

const ADDRESSES: [(Address, u32); 4] = [
    (Address::Clamp, 72),
    (Address::Border, 72),
    (Address::Wrap, 56),
    (Address::Mirror, 56),
];

/// Beside the ends of what each format holds: halves, and normalized and 8-bit or 16-bit numbers.
#[rustfmt::skip]
const BORDER_FLOATS: [f32; 16] = [
    65_504.0, 65_519.0, 65_520.0, 65_535.0, 32_767.0, 255.0, 256.0, 127.0, 128.0, 0.5,
    1.0 + f32::EPSILON, 1.0 / 16_384.0, 1.0 / 16_777_216.0, 1.0 / 33_554_432.0, 0.5 / 65_535.0,
    0.5 / 1023.0,
];
const BORDER_INTEGERS: [i32; 8] = [1, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff, i32::MAX];
/// Beside the ends of the fixed-point fields that hold a level or a bias.
const LEVELS: [f32; 8] = [
    15.0,
    15.996_094,
    15.998,
    16.0,
    17.0,
    32.0,
    256.0,
    1.0 / 512.0,
];

/// `result` is the 32-bit type that fetches must come back as, if that is settled.
pub fn choose(
    mut choices: Choices,
    layout: &Layout,
    view: Option<View>,
    result: Option<ResultType>,
) -> Sampler {
    let (format, _) = layout.viewed_format(view);
    let mipmapped = layout.resource == Resource::Mipmapped;
    let modes = [(); 3].map(|()| choices.feature(&ADDRESSES));
    let address = if choices.chance(64) {
        [modes[0]; 3]
    } else {
        modes
    };
    let read_as_integer = match (choices.flag("read-as-integer", 72), result) {
        (_, Some(result)) if format.is_promotable() => result != ResultType::F32,
        (wanted, _) => wanted && format.is_plain(),
    };
    let floats = format.result(read_as_integer) == ResultType::F32;
    let filter = |linear| {
        if linear {
            Filter::Linear
        } else {
            Filter::Point
        }
    };
    let has_curve = matches!(format, Format::U8 | Format::Unorm8);
    Sampler {
        address,
        filter: filter(
            choices.flag("filter=linear", 236) && (floats || layout.resource == Resource::Linear),
        ),
        mip_filter: filter(
            choices.flag("mip-filter=linear", if mipmapped { 190 } else { 60 })
                && (floats || !mipmapped),
        ),
        normalized: choices.flag("normalized", 144) || mipmapped,
        read_as_integer,
        srgb: choices.flag("srgb", if has_curve { 136 } else { 12 }) || format.is_srgb(),
        seamless: choices.flag("seamless", 144) && layout.shape.is_cube(),
        disable_trilinear_optimization: choices.chance(if mipmapped { 112 } else { 24 }),
        border: border(&mut choices, floats),
        lod_bias: lod_bias(&mut choices, mipmapped),
        lod_clamp: lod_clamp(&mut choices, layout),
        anisotropy: anisotropy(&mut choices, mipmapped),
    }
}

fn border(choices: &mut Choices, floats: bool) -> [Float; 4] {
    let (coloured, seed) = (choices.chance(208), choices.short());
    if !coloured {
        return [Float::ZERO; 4];
    }
    [0, 1, 2, 3].map(|channel| {
        let noise = nth(seed.into(), channel);
        let bits = (noise >> 32) as u32;
        let unit = (bits >> 8) as f32 / (1 << 24) as f32;
        let (sign, more) = (bits & 1 << 31, (bits >> 8 & 1) as i32);
        match noise % 20 {
            16.. if floats => Float(BORDER_FLOATS[bits as usize % 16].to_bits() | sign),
            16.. => {
                let edge = BORDER_INTEGERS[bits as usize % 8].wrapping_add(more);
                Float(if sign == 0 { edge } else { edge.wrapping_neg() }.cast_unsigned())
            }
            0..6 if !floats => Float(bits >> (8 * (noise >> 4 & 3))),
            0..6 => Float::new(unit),
            6..8 => Float::new(2.5 * unit - 1.25),
            // Halfway between two 8-bit values, where rounding shows.
            8 => Float::new((bits % 511) as f32 / 510.0),
            9..12 => Float::new((bits % 33) as f32 - 16.0),
            12 => Float::new(200.0 * unit - 100.0),
            13 => Float(bits),
            _ => Float(SPECIAL_FLOATS[bits as usize % SPECIAL_FLOATS.len()]),
        }
    })
}

/// A number of levels from `least` to `least + span`, often at a step or a tie of 1/256.
fn levels(bits: u16, least: f32, span: f32) -> Float {
    let value = least + span * f32::from(bits) / 65_536.0;
    let steps = match bits % 32 {
        0..8 => 1.0,
        8..14 => 4.0,
        14..20 => 512.0,
        20..30 => return Float::new(value),
        30 => {
            return Float(
                LEVELS[usize::from(bits / 32) % 8].to_bits() | u32::from(bits >> 15) << 31,
            );
        }
        _ => return Float(SPECIAL_FLOATS[usize::from(bits / 32) % SPECIAL_FLOATS.len()]),
    };
    Float::new((value * steps).round() / steps)
}

fn lod_bias(choices: &mut Choices, mipmapped: bool) -> Float {
    let (biased, bits) = (
        choices.flag("lod-bias", if mipmapped { 136 } else { 40 }),
        choices.short(),
    );
    let reach = if bits % 23 == 22 { 40.0 } else { 2.0 };
    if biased {
        levels(bits, -reach, 2.0 * reach)
    } else {
        Float::ZERO
    }
}

fn lod_clamp(choices: &mut Choices, layout: &Layout) -> [Float; 2] {
    let (style, bits) = (choices.byte(), [choices.short(), choices.short()]);
    let last = (layout.levels - 1) as f32;
    let [first, second] = bits.map(|bits| levels(bits, -0.5, last + 1.5));
    match style {
        0..192 if layout.resource != Resource::Mipmapped => [Float::ZERO; 2],
        0..8 => [Float::ZERO; 2],
        8..96 => [Float::ZERO, Float::new(last)],
        96..176 => [Float::ZERO, Float::new(1000.0)],
        176..244 if first.get() > second.get() => [second, first],
        _ => [first, second],
    }
}

/// The driver clamps it to 1..=16 (LOD-7), so values past that are valid.
fn anisotropy(choices: &mut Choices, mipmapped: bool) -> u32 {
    let wanted = choices.flag("anisotropy", if mipmapped { 164 } else { 40 });
    let values = [
        1,
        2,
        2,
        3,
        4,
        4,
        5,
        6,
        7,
        8,
        8,
        9,
        10,
        11,
        12,
        13,
        14,
        15,
        16,
        16,
        16,
        17,
        1000,
        256,
        65_536,
        1 << 31,
        u32::MAX,
    ];
    choices.pick(&values) * u32::from(wanted)
}
