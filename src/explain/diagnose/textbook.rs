//! A fetch as a textbook has it: exact weights, exact sums and the usual formula for the level.

use crate::{
    case::{Filter, Float, Instruction, Op, Point, ResultType, Sampler, Shape, Source},
    model::hopper::Unit,
};

use super::spell::Number;

/// Beyond this many texels from the origin, a float cannot name a texel's centre.
const FARTHEST: f64 = 65_536.0;

/// Nothing where the documents give no formula: anisotropy, seams, or a coordinate that is no number.
pub fn value(source: Source, instruction: Instruction, point: &Point) -> Option<[f64; 4]> {
    let number = Number::fetched_by(&instruction);
    let is_blended = matches!(instruction.op, Op::Tex | Op::Level | Op::Grad)
        && matches!(number, Number::Float | Number::Half);
    if !is_blended || !source.layout.resource.is_array() && source.layout.shape == Shape::D1 {
        let words = Unit::new(source, instruction).fetch(point);
        return Some(words.map(|word| number.value(word)));
    }
    let (source, point) = match source.layout.shape.is_cube() {
        true if instruction.op == Op::Grad => return None,
        true => on_face(source, point)?,
        false => (source, *point),
    };
    let level = level(&source, instruction.op, &point)?;
    let (lower, fraction) = match source.sampler.mip_filter {
        Filter::Point => ((level + 0.5).floor(), 0.0),
        Filter::Linear => (level.floor(), level.fract()),
    };
    let mut sum = [0.0; 4];
    for (level, share) in [(lower, 1.0 - fraction), (lower + 1.0, fraction)] {
        if share > 0.0 {
            add_level(&mut sum, source, instruction, &point, level as u32, share)?;
        }
    }
    Some(sum)
}

fn extent(source: &Source, level: u32) -> [f64; 3] {
    let level = level + source.view.map_or(0, |view| view.levels[0]);
    let sizes = source.layout.viewed_level_extent(source.view, level);
    sizes.map(f64::from)
}

fn level(source: &Source, op: Op, point: &Point) -> Option<f64> {
    let (whole, sampler) = (source.layout.whole_view(), &source.sampler);
    let [first, end] = source.view.unwrap_or(whole).levels;
    let last = end - first;
    let length = |gradient: [Float; 3]| {
        let sizes = extent(source, 0);
        let in_texels = (0..3).map(|axis| f64::from(gradient[axis].get()) * sizes[axis]);
        in_texels.fold(0.0, f64::hypot)
    };
    let bias = f64::from(sampler.lod_bias.get());
    let asked = match op {
        Op::Grad if sampler.anisotropy > 1 => return None,
        _ if last == 0 => return Some(0.0),
        Op::Grad => length(point.dx).max(length(point.dy)).log2() + bias,
        Op::Level => f64::from(point.lod.get()) + bias,
        Op::Tex | Op::Index | Op::Gather | Op::Query | Op::Load => 0.0,
    };
    let [least, most] = sampler.lod_clamp.map(|clamp| f64::from(clamp.get()));
    (!asked.is_nan()).then(|| asked.min(most).max(least).clamp(0.0, last.into()))
}

/// Adds one level's blend, reading each corner by a point fetch at its centre.
fn add_level(
    sum: &mut [f64; 4],
    source: Source,
    instruction: Instruction,
    point: &Point,
    level: u32,
    share: f64,
) -> Option<()> {
    let (sizes, axes) = (extent(&source, level), source.layout.shape.axes());
    let sampler = Sampler {
        filter: Filter::Point,
        mip_filter: Filter::Point,
        anisotropy: 0,
        lod_bias: Float::ZERO,
        lod_clamp: [Float::new(level as f32); 2],
        ..source.sampler
    };
    let plain = Instruction::new(Op::Level, ResultType::F32);
    let unit = Unit::new(Source { sampler, ..source }, plain);
    for corner in 0..1usize << axes {
        let (mut centre, mut weight) = (Point::default(), share);
        centre.layer = point.layer;
        for (axis, size) in sizes.into_iter().enumerate().take(axes) {
            let scale = if sampler.normalized { size } else { 1.0 };
            let at = f64::from(point.floats()[axis]) * scale
                + f64::from(instruction.offset.unwrap_or_default()[axis]);
            let at = Some(at).filter(|at| at.abs() < FARTHEST)?;
            let at = match source.sampler.filter {
                Filter::Linear => at - 0.5,
                Filter::Point => at.floor(),
            };
            let (side, fraction) = (corner >> axis & 1, at - at.floor());
            weight *= [1.0 - fraction, fraction][side];
            centre.at[axis] = (((at.floor() + side as f64 + 0.5) / scale) as f32).to_bits();
        }
        if weight > 0.0 {
            let texel = unit.fetch(&centre).map(f32::from_bits);
            sum.iter_mut()
                .zip(texel)
                .for_each(|(sum, value)| *sum += weight * f64::from(value));
        }
    }
    Some(())
}

/// A cube's faces as layers, and a direction as a place on one of them (CUBE-1).
fn on_face<'a>(mut source: Source<'a>, point: &Point) -> Option<(Source<'a>, Point)> {
    let [x, y, z] = point.floats().map(f64::from);
    let major = x.abs().max(y.abs()).max(z.abs());
    let (face, s, t) = match major {
        _ if z.abs() == major => (4 + u32::from(z < 0.0), x * z.signum(), -y),
        _ if y.abs() == major => (2 + u32::from(y < 0.0), x, z * y.signum()),
        _ => (u32::from(x < 0.0), -z * x.signum(), -y),
    };
    let [s, t] = [s, t].map(|along| (along / major + 1.0) / 2.0);
    let layout = source.layout;
    let margin = 0.5 / f64::from(layout.level_extent(layout.levels - 1)[0]);
    let crosses_seam =
        source.sampler.seamless && [s, t].iter().any(|at| (at - 0.5).abs() > 0.5 - margin);
    if crosses_seam || source.view.is_some() {
        return None;
    }
    (source.layout.shape, source.layout.layers) = (Shape::D2Layered, 6 * layout.layers);
    (source.sampler.normalized, source.sampler.seamless) = (true, false);
    let place = Point {
        layer: 6 * point.layer.min(layout.layers - 1) + face,
        lod: point.lod,
        ..Point::at_floats([s as f32, t as f32, 0.0])
    };
    Some((source, place))
}
