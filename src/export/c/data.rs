//! Texels and points as C: literals where they are few, and the code that makes them otherwise.

use super::{
    Globals,
    text::{self, Code, list, put},
};
use crate::{
    case::{
        Case, Fetch, Float, Format, Layout, Op, Pattern, Points, Region, SCRAMBLE_FACTOR, Texels,
        little_endian, special_value,
    },
    diagnose::spell,
    kernel::record,
};

/// Generated texels and swept points are written out up to these sizes.
const LITERAL_BYTES: usize = 256;
const LITERAL_POINTS: usize = 16;

/// Declares packed texels under a name, and returns whether they are on the heap.
pub fn texels(
    code: &mut Code,
    globals: &mut Globals,
    name: &str,
    layout: &Layout,
    region: Option<Region>,
    texels: &Texels,
) -> bool {
    let width = layout.format.channel_bytes().unwrap_or(4);
    let total: usize = layout
        .regions(region)
        .map(|region| layout.region_bytes(&region))
        .sum();
    let (&Texels::Generated { pattern, seed }, true) = (texels, total > LITERAL_BYTES) else {
        literal(code, name, layout.format, &texels.bytes(layout, region));
        return false;
    };
    let function = format!("{pattern}_{}", layout.format).replace('-', "_");
    globals
        .patterns
        .insert(function.clone(), pattern_body(pattern, layout.format));
    put!(code, "char *{name} = allocate({total});");
    let (channels, mut start) = (layout.element_bytes() / width, 0);
    for region in layout.regions(region) {
        let (level, origin, size) = (region.level, list(region.origin), list(region.size));
        put!(
            code,
            "generate({name} + {start}, {function}, {seed}, {channels}, {width}, (struct box){{{level}, {{{origin}}}, {{{size}}}}});"
        );
        start += layout.region_bytes(&region);
    }
    true
}

fn literal(code: &mut Code, name: &str, format: Format, bytes: &[u8]) {
    let width = format.channel_bytes().unwrap_or(4);
    let values = || bytes.chunks(width).map(little_endian);
    let (kind, values) = match format {
        Format::F32 if values().all(|bits| f32::from_bits(bits).is_finite()) => (
            "float".into(),
            list(values().map(|bits| text::float(Float(bits)))),
        ),
        Format::F16 => (
            "uint16_t".into(),
            list(values().map(|bits| format!("{bits:#06x}"))),
        ),
        _ => (
            format!("uint{}_t", 8 * width),
            list(values().map(text::word)),
        ),
    };
    put!(code, "static const {kind} {name}[] = {{{values}}};");
}

/// The C twin of `Pattern::value`. The tests hold the two together by running it.
fn pattern_body(pattern: Pattern, format: Format) -> String {
    let whole = |number: &str| match format {
        Format::F32 => format!("bits_of({number})"),
        Format::F16 => format!("half_of({number})"),
        _ if format.channel_bytes().is_none() => format!("({number}) * 0x01010101"),
        _ => number.into(),
    };
    let ordinary = match format {
        Format::F32 => "(noise & 0x807fffff) | (123 + (noise >> 61)) << 23",
        Format::F16 => "(noise & 0x83ff) | (11 + (noise >> 61)) << 10",
        _ => "noise",
    };
    let value = match pattern {
        Pattern::Ramp => whole("rank % 251 + 1"),
        Pattern::Small => whole("noise % 16"),
        Pattern::Ordinary => ordinary.into(),
        Pattern::Random => "noise".into(),
        Pattern::Zero => "0".into(),
        Pattern::Scrambled => format!("scramble(rank, {SCRAMBLE_FACTOR:#x})"),
        Pattern::Edges => {
            let width = format.channel_bytes().unwrap_or(4);
            let special =
                list((0..16).map(|choice| format!("{:#x}", special_value(format, width, choice))));
            format!(
                "noise >> 32 & 1 ? {ordinary} : (const uint32_t[]){{{special}}}[noise >> 33 & 15]"
            )
        }
    };
    format!("return {value};")
}

/// Uploads the points of a fetch, and declares their address as `points<index>`.
pub fn points(code: &mut Code, case: &Case, index: usize) {
    let fetch = &case.fetches[index];
    let (op, layout) = (
        fetch.instruction.op,
        &case.textures[fetch.textures[0]].layout,
    );
    let words = record::point_words(op);
    if let Points::Sweep { first, step, count } = fetch.points
        && fetch.point_count() > LITERAL_POINTS
    {
        let mut start = record::points(
            case,
            &Fetch {
                points: Points::List(vec![first]),
                ..fetch.clone()
            },
        );
        start[0] = first.at[0];
        let (x_scale, y_scale) = if op == Op::Load {
            (layout.element_bytes(), layout.pitch)
        } else {
            (1, 0)
        };
        let (start, step, count) = (
            list(start.into_iter().map(text::word)),
            list(step.map(text::word)),
            list(count),
        );
        put!(
            code,
            "/* A grid of points from {}. */",
            spell::point(&fetch.instruction, layout.shape, &first)
        );
        put!(
            code,
            "CUdeviceptr points{index} = sweep((struct sweep){{.first = {{{start}}}, .words = {words}, \
            .step = {{{step}}}, .count = {{{count}}}, .is_integer = {}, .x_scale = {x_scale}, .y_scale = {y_scale}}});",
            u8::from(op.takes_integers())
        );
        return;
    }
    put!(code, "static const uint32_t at{index}[] = {{");
    for (row, point) in record::points(case, fetch)
        .chunks(words)
        .zip(fetch.all_points())
    {
        let row = list(row.iter().copied().map(text::word));
        put!(
            code,
            "{row}, /* {} */",
            spell::point(&fetch.instruction, layout.shape, &point)
        );
    }
    code.line("};");
    put!(
        code,
        "CUdeviceptr points{index} = upload(at{index}, sizeof at{index});"
    );
}
