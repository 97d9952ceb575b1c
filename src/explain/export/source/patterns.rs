//! The texel patterns of a case as C expressions.

use super::text::list;
use crate::case::{Format, Pattern, Region, SCRAMBLE_FACTOR, special_value};

/// Channel `i` of a region under [`Pattern::Ramp`].
pub fn ramp(region: &Region, channels: usize, seed: u32) -> String {
    let ([x, y, z], [columns, rows, slices]) = (
        region.origin.map(u64::from),
        region.size.map(|n| n as usize),
    );
    let first = (u64::from(seed) + x + 17 * y + 59 * z + 101 * u64::from(region.level)) % 251;
    let axes = [
        (37, 1, channels),
        (1, channels, columns),
        (17, channels * columns, rows),
        (59, channels * columns * rows, slices),
    ];
    let term = |(factor, stride, size): (usize, usize, usize)| {
        let parts = [
            (stride > 1).then(|| format!(" / {stride}")),
            (stride * size < channels * region.elements()).then(|| format!(" % {size}")),
            (factor > 1).then(|| format!(" * {factor}")),
        ];
        "i".to_owned() + &parts.into_iter().flatten().collect::<String>()
    };
    let terms = axes.into_iter().filter(|axis| axis.2 > 1).map(term);
    match &terms
        .chain((first > 0).then(|| first.to_string()))
        .collect::<Vec<_>>()[..]
    {
        [] => "1".into(),
        [only] => format!("{only} % 251 + 1"),
        several => format!("({}) % 251 + 1", several.join(" + ")),
    }
}

/// The C twin of `Pattern::value`. The tests hold the two together by running it.
pub fn pattern_body(pattern: Pattern, format: Format) -> String {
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
        Pattern::Ordinary | Pattern::Ends => ordinary.into(),
        Pattern::Random => "noise".into(),
        Pattern::Zero => "0".into(),
        Pattern::Scrambled => format!("scramble(rank, {SCRAMBLE_FACTOR:#x})"),
        Pattern::Edges => {
            let width = format.channel_bytes().unwrap_or(4);
            let special =
                list((0..16).map(|choice| format!("{:#x}", special_value(format, width, choice))));
            return format!(
                "static const uint32_t special[] = {{{special}}};\n    \
                 return noise >> 32 & 1 ? {ordinary} : special[noise >> 33 & 15];"
            );
        }
    };
    format!("return {value};")
}
