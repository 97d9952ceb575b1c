//! Whether the texels that a fetch reads from a sparse array are mapped.
//!
//! The documents do not say which texels count for the predicate (MAP-3). So a fetch is judged only
//! where all the texels that any of their readings could touch are mapped, or none is.

use super::hopper::{Tap, Unit};
use crate::case::{Filter, Float, Instruction, Mapped, Op, Point, Region, Shape, Source};
use std::ops::RangeInclusive;

/// How many texels a filter may reach past those that Hopper's reads, and how many an offset may.
const FILTER_REACH: f64 = 2.0;
const OFFSET_REACH: f64 = 8.0;
/// Up to this index, the rounding of a coordinate moves it by less than a texel.
const MOST_EXACT_INDEX: i64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Residency {
    Mapped,
    Unmapped,
    /// The predicate and the words may be anything.
    Open,
}

impl Residency {
    pub fn of(mapped: &Mapped, source: &Source, instruction: &Instruction, point: &Point) -> Self {
        if mapped.is_whole() || !instruction.op.samples() {
            return Self::Mapped;
        }
        if !has_one_place(source, instruction, point) {
            return Self::Open;
        }
        let mut units = Vec::new();
        for tap in Unit::new(*source, *instruction).footprint(point) {
            let is_exact = tap.index.iter().all(|it| it.abs() < MOST_EXACT_INDEX);
            let Some(texel) = tap.texel.filter(|_| is_exact) else {
                return Self::Open;
            };
            for level in levels(source, instruction, point, &tap) {
                let near = around(source, instruction, (tap.level, texel), level);
                units.extend(near.iter().flat_map(|it| mapped.tiling.units_in(it)));
            }
        }
        let count = units.iter().filter(|unit| mapped.has(unit)).count();
        match count {
            _ if units.is_empty() => Self::Open,
            0 => Self::Unmapped,
            _ if count == units.len() => Self::Mapped,
            _ => Self::Open,
        }
    }
}

/// Whether the documents agree on where in which layer the fetch reads.
fn has_one_place(source: &Source, instruction: &Instruction, point: &Point) -> bool {
    let (layout, sampler) = (&source.layout, &source.sampler);
    let [first, last] = source.view.unwrap_or(layout.whole_view()).layers;
    let is_plain = match instruction.op {
        Op::Index => !sampler.normalized,
        Op::Grad if sampler.anisotropy > 1 => false,
        _ => point
            .floats()
            .iter()
            .all(|at| at.abs() < MOST_EXACT_INDEX as f32),
    };
    is_plain && (!layout.shape.is_layered() || point.layer <= last - first)
}

/// The levels that may be read in the place of a tap's: all of them, unless the level is a whole
/// number under every reading of the documents.
fn levels(
    source: &Source,
    instruction: &Instruction,
    point: &Point,
    tap: &Tap,
) -> RangeInclusive<u32> {
    let (sampler, last) = (&source.sampler, source.layout.levels - 1);
    let [least, most] = sampler.lod_clamp.map(Float::get);
    let is_whole = |level: f32| level.fract() == 0.0;
    let is_named = match instruction.op {
        Op::Level => {
            is_whole(point.lod.get()) && is_whole(least) && is_whole(most) && least <= most
        }
        Op::Grad => false,
        _ => least == 0.0 && most >= 0.0,
    };
    match is_named && sampler.lod_bias.get() == 0.0 {
        // A blend may count the next level although it gives that no weight.
        true => tap.level..=last.min(tap.level + u32::from(sampler.mip_filter == Filter::Linear)),
        false => 0..=last,
    }
}

/// The stored elements of `level` that lie near a texel of another level. They go on at the other end
/// of each axis, as a filter does in wrap mode.
fn around(
    source: &Source,
    instruction: &Instruction,
    (own_level, texel): (u32, [u32; 3]),
    level: u32,
) -> Vec<Region> {
    let (layout, view) = (&source.layout, source.view);
    let [from, to] = [own_level, level].map(|it| layout.viewed_level_extent(view, it));
    let stored = layout.level(level).size;
    let reach = FILTER_REACH + instruction.offset.map_or(0.0, |_| OFFSET_REACH);
    let spans = |axis: usize| {
        if axis == 2 && layout.shape != Shape::D3 {
            return vec![(texel[2], 1)];
        }
        let scale = f64::from(to[axis]) / f64::from(from[axis]);
        let block = if axis < 2 && layout.viewed_format(view).0.is_compressed() {
            4.0
        } else {
            1.0
        };
        let centre = (f64::from(texel[axis]) + 0.5) * scale;
        let radius = reach * (scale + 1.0);
        let [first, last] =
            [centre - radius, centre + radius].map(|it| (it / block).floor() as i64);
        let size = i64::from(stored[axis]);
        let periods =
            [-size, 0, size].map(|shift| ((first + shift).max(0), (last + shift).min(size - 1)));
        let inside = periods.into_iter().filter(|(first, last)| first <= last);
        inside
            .map(|(first, last)| (first as u32, (last - first + 1) as u32))
            .collect()
    };
    let mut regions = Vec::new();
    for (z, depth) in spans(2) {
        for (y, height) in spans(1) {
            regions.extend(spans(0).into_iter().map(|(x, width)| Region {
                level,
                origin: [x, y, z],
                size: [width, height, depth],
            }));
        }
    }
    regions
}
