//! A buffer's contents as C: literals where they are few, and the code that makes them otherwise.

use super::{
    symbols::Symbols,
    text::{self, list},
};
use crate::{
    case::{
        Case, Fetch, Float, Format, Layout, Op, Pattern, Points, Region, SCRAMBLE_FACTOR, Texels,
        UNWRITTEN, little_endian, special_value,
    },
    device::{
        kernel::record,
        lower::{Buffer, Contents, Word},
    },
    explain::diagnose::spell,
};

/// Generated texels and swept points are written out up to these sizes.
const LITERAL_BYTES: usize = 256;
const LITERAL_POINTS: usize = 16;

pub enum Data {
    /// An array's qualified element type, and the lines of its initializer.
    Literal(String, Vec<String>),
    /// Statements that write it to `$`.
    Computed(Vec<String>),
}

pub fn of(buffer: &Buffer, cases: &[Case], symbols: &mut Symbols) -> Data {
    let count = buffer.bytes / 4;
    match buffer.contents {
        Contents::Texels(ref layout, region, Texels::Generated { pattern, seed })
            if buffer.bytes > LITERAL_BYTES =>
        {
            Data::Computed(generated(
                layout,
                layout.regions(region),
                pattern,
                seed,
                symbols,
            ))
        }
        Contents::Ends(ref layout, Texels::Generated { pattern, seed }) => Data::Computed(
            generated(layout, layout.ends().into_iter(), pattern, seed, symbols),
        ),
        Contents::Image(ref layout, ref texels) if buffer.bytes > LITERAL_BYTES => {
            let mut lines = match *texels {
                Texels::Generated { pattern, seed } => {
                    generated(layout, layout.all_levels(), pattern, seed, symbols)
                }
                Texels::Bytes(ref bytes) => {
                    let (name, (kind, values)) =
                        (symbols.fresh("rows"), literal(layout.format, bytes));
                    vec![
                        format!("{kind} {name}[] = {{{values}}};"),
                        format!("memcpy($, {name}, sizeof {name});"),
                    ]
                }
            };
            let sizes = [
                layout.row_bytes(),
                layout.extent[1] as usize,
                layout.offset as usize,
                layout.row_stride(),
            ];
            lines.push(format!("spread($, {});", list(sizes)));
            Data::Computed(lines)
        }
        Contents::Texels(ref layout, ..)
        | Contents::Image(ref layout, _)
        | Contents::Ends(ref layout, _) => {
            let mut bytes = vec![0; buffer.bytes];
            buffer.fill(cases, &mut bytes);
            let (kind, values) = literal(layout.format, &bytes);
            Data::Literal(kind, vec![values])
        }
        Contents::Points(case, fetch) => points(&cases[case], &cases[case].fetches[fetch]),
        Contents::Unwritten if count <= 4 => {
            let words = list(vec![text::word(UNWRITTEN); count]);
            Data::Literal(
                "uint32_t".into(),
                vec![format!("{words} /* never written */")],
            )
        }
        Contents::Unwritten => Data::Computed(vec![format!(
            "for (size_t i = 0; i < {count}; i++) ((uint32_t *)$)[i] = {UNWRITTEN:#x}; /* never written */"
        )]),
        Contents::Words(ref words, copies) => {
            let words = list(words.iter().map(|word| match *word {
                Word::Number(number) => number.cast_signed().to_string(),
                Word::Halves(value) => format!("HALVES({})", symbols.value(value)),
                Word::Quotient(value, divisor) => format!("{} / {divisor}", symbols.value(value)),
            }));
            let each = buffer.bytes / copies as usize;
            match copies {
                1 => Data::Literal("uint32_t".into(), vec![words]),
                _ => Data::Computed(vec![format!(
                    "for (size_t i = 0; i < {copies}; i++) memcpy((char *)$ + {each} * i, (uint32_t[]){{{words}}}, {each});"
                )]),
            }
        }
    }
}

fn generated(
    layout: &Layout,
    regions: impl Iterator<Item = Region>,
    pattern: Pattern,
    seed: u32,
    symbols: &mut Symbols,
) -> Vec<String> {
    let function = format!("{pattern}_{}", layout.format).replace('-', "_");
    symbols
        .patterns
        .insert(function.clone(), pattern_value(pattern, layout.format));
    let width = layout.format.channel_bytes().unwrap_or(4);
    let (channels, mut end) = (layout.element_bytes() / width, 0);
    let generate = |region: Region| {
        let (start, level, origin, size) =
            (end, region.level, list(region.origin), list(region.size));
        end += layout.region_bytes(&region);
        format!(
            "generate((char *)$ + {start}, {function}, {seed}, {channels}, {width}, (struct box){{{level}, {{{origin}}}, {{{size}}}}});"
        )
    };
    regions.map(generate).collect()
}

/// The element type and the values. Bytes that make no whole channels stay bytes.
fn literal(format: Format, bytes: &[u8]) -> (String, String) {
    let width = Some(format.channel_bytes().unwrap_or(4))
        .filter(|&width| bytes.len().is_multiple_of(width));
    let values = || bytes.chunks(width.unwrap_or(1)).map(little_endian);
    if format == Format::F32
        && width.is_some()
        && values().all(|bits| f32::from_bits(bits).is_finite())
    {
        return (
            "static const float".into(),
            list(values().map(|bits| text::float(Float(bits)))),
        );
    }
    let spell = if format == Format::F16 {
        |bits| format!("{bits:#06x}")
    } else {
        text::word
    };
    (
        format!("static const uint{}_t", 8 * width.unwrap_or(1)),
        list(values().map(spell)),
    )
}

/// The C twin of `Pattern::value`. The tests hold the two together by running it.
fn pattern_value(pattern: Pattern, format: Format) -> String {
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
    match pattern {
        Pattern::Ramp => whole("rank % 251 + 1"),
        Pattern::Small => whole("noise % 16"),
        Pattern::Ordinary | Pattern::Ends => ordinary.into(),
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
    }
}

fn points(case: &Case, fetch: &Fetch) -> Data {
    let (op, layout) = (
        fetch.instruction.op,
        &case.textures[fetch.textures[0]].layout,
    );
    let (words, spell) = (record::point_words(op), |point| {
        spell::point(&fetch.instruction, layout.shape, &point)
    });
    let (&Points::Sweep { first, step, count }, true) =
        (&fetch.points, fetch.point_count() > LITERAL_POINTS)
    else {
        let all = record::points(case, fetch);
        let rows = all
            .chunks(words)
            .map(|row| list(row.iter().copied().map(text::word)));
        let rows = rows
            .zip(fetch.all_points())
            .map(|(row, point)| format!("{row}, /* {} */", spell(point)));
        return Data::Literal("static const uint32_t".into(), rows.collect());
    };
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
    Data::Computed(vec![
        format!("/* A grid of points from {}. */", spell(first)),
        format!(
            "sweep($, (struct sweep){{.first = {{{start}}}, .words = {words}, .step = {{{step}}}, \
            .count = {{{count}}}, .is_integer = {}, .x_scale = {x_scale}, .y_scale = {y_scale}}});",
            u8::from(op.takes_integers())
        ),
    ])
}
