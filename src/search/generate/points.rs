//! The points of one fetch: scattered around edges, or sweeping over texel centres.

use super::choices::{Choices, scaled};
use super::coordinates::{Operands, Spread};
use crate::case::{Case, Float, Instruction, Op, Operand, Point, Points, Resource, Shape, Texture};
use crate::random::Random;

/// The bytes that [`fill`] reads, at most.
pub const LENGTH: usize = 36;

/// How far a sweep may exceed the planned number of points to cover its texture.
const SWEEP_SLACK: u32 = 3;

/// Gives fetch `index` about `count` points, and the values of its texel offset.
pub fn fill(case: &mut Case, index: usize, count: u32, mut choices: Choices) {
    let several_reads = case.kernel.taps * case.kernel.trips > 1;
    let fetch = &mut case.fetches[index];
    let target = Target::new(&case.textures[fetch.textures[0]], fetch.instruction);
    let texels = [(); 3].map(|()| i32::from(choices.byte().cast_signed() >> 4));
    let immediates = fetch.point(0);
    if let Some(offset @ [0, 0, 0]) = &mut fetch.instruction.offset
        && !fetch.form.immediate[Operand::Offset as usize]
    {
        let axes = target.shape.axes();
        offset[..axes].copy_from_slice(&texels[..axes]);
    }
    let spreads = [
        (Spread::Inside, 32),
        (Spread::Around, 96),
        (Spread::Far, 64),
        (Spread::Wild, 64),
    ];
    let mut operands = Operands {
        spread: choices.weighted(&spreads),
        random: Random::new(choices.word().into()),
        at_ends: false,
    };
    let sweeps = choices.chance(if several_reads { 150 } else { 12 });
    fetch.points = if sweeps && !target.shape.is_cube() && target.op != Op::Query {
        target.sweep(&mut operands, count)
    } else {
        let mut points: Vec<_> = (0..count).map(|_| target.point(&mut operands)).collect();
        target.override_points(&mut points, &mut choices);
        Points::List(points)
    };
    fetch.share_immediates(immediates, target.shape);
}

/// Finite points in and around a fetch's texture, always the same ones.
pub fn probes(texture: &Texture, instruction: Instruction, count: usize) -> Vec<Point> {
    let target = Target::new(texture, instruction);
    let mut operands = Operands {
        spread: Spread::Far,
        random: Random::new(0),
        at_ends: false,
    };
    (0..count).map(|_| target.point(&mut operands)).collect()
}

/// A texture as an instruction sees it.
struct Target {
    op: Op,
    asks_level: bool,
    shape: Shape,
    /// Of the first level that the view holds.
    extent: [u32; 3],
    levels: u32,
    layers: u32,
    normalized: bool,
    /// The first axis of which only the ends are filled, or 3.
    sparse_from: usize,
}

impl Target {
    fn new(texture: &Texture, Instruction { op, query, .. }: Instruction) -> Self {
        let Texture { layout, view, .. } = *texture;
        let count = |[first, last]: [u32; 2]| last.saturating_sub(first) + 1;
        let first_level = view.map_or(0, |view| view.levels[0]);
        // A load reads the memory itself.
        let extent = layout.viewed_extent(view.filter(|_| op != Op::Load));
        Self {
            op,
            asks_level: query.takes_level(),
            shape: layout.shape,
            extent: extent.map(|n| (n >> first_level).max(1)),
            levels: view.map_or(layout.levels, |view| count(view.levels)),
            layers: view.map_or(layout.layers, |view| count(view.layers)),
            normalized: texture.sampler.normalized,
            sparse_from: match texture.is_sparse() {
                true => usize::from(layout.resource != Resource::Linear),
                false => 3,
            },
        }
    }

    fn point(&self, operands: &mut Operands) -> Point {
        let mut point = Point::default();
        operands.at_ends = false;
        let level = match self.op {
            Op::Query if self.asks_level => {
                point.at[0] = operands.random.below(self.levels);
                return point;
            }
            Op::Query => return point,
            Op::Level => {
                point.lod = operands.lod(self.levels);
                (point.lod.get() as u32).min(self.levels - 1)
            }
            Op::Grad => operands.random.below(self.levels),
            Op::Tex | Op::Index | Op::Gather | Op::Load => 0,
        };
        let extent = self.extent.map(|n| (n >> level).max(1));
        operands.at_ends = self.sparse_from < 3;
        if self.shape.is_cube() {
            point.at = operands.direction(extent[0]);
        } else {
            for (axis, &n) in extent.iter().enumerate().take(self.shape.axes()) {
                operands.at_ends = axis >= self.sparse_from;
                point.at[axis] = match self.op {
                    Op::Load => operands.inside(n),
                    Op::Index => operands.integer(n),
                    Op::Tex | Op::Level | Op::Grad | Op::Gather | Op::Query => {
                        operands.float(n, self.normalized)
                    }
                };
            }
        }
        if self.shape.is_layered() {
            operands.at_ends = self.sparse_from < 3;
            point.layer = operands.layer(self.layers);
        }
        if self.op == Op::Grad {
            let texel = self.texel_size(&point);
            operands.gradients(&mut point, level, &texel[..self.shape.coordinates()]);
        }
        point
    }

    /// How far each coordinate moves from one texel of the first level to the next.
    fn texel_size(&self, point: &Point) -> [f32; 3] {
        if self.shape.is_cube() {
            let major = point.floats().map(f32::abs).into_iter().fold(0.0, f32::max);
            return [2.0 * major / self.extent[0] as f32; 3];
        }
        self.extent
            .map(|n| if self.normalized { 1.0 / n as f32 } else { 1.0 })
    }

    /// Neighbouring texels in storage order: the whole texture if that is not too many, or else a
    /// box somewhere in it.
    fn sweep(&self, operands: &mut Operands, count: u32) -> Points {
        let mut first = self.point(operands);
        let texel = self.texel_size(&first);
        let mut left = count * SWEEP_SLACK;
        let (mut step, mut counts) = ([0; 3], [1; 3]);
        for axis in 0..self.shape.axes() {
            counts[axis] = self.extent[axis].min(left);
            left /= counts[axis];
            let last = self.extent[axis] - counts[axis];
            let ends_there = axis >= self.sparse_from || operands.random.one_in(4);
            let start = if ends_there {
                last
            } else {
                operands.random.below(last + 1)
            };
            (first.at[axis], step[axis]) = if self.op.takes_integers() {
                (start, 1)
            } else {
                let centre = (start as f32 + 0.5) * texel[axis];
                (centre.to_bits(), texel[axis].to_bits())
            };
        }
        Points::Sweep {
            first,
            step,
            count: counts,
        }
    }

    /// Lets the input set the operands of two points directly.
    fn override_points(&self, points: &mut [Point], choices: &mut Choices) {
        for point in points.iter_mut().take(2) {
            let (style, words) = (choices.byte(), [(); 3].map(|()| choices.word()));
            if style < 192 || !self.op.samples() {
                continue;
            }
            let coordinates = self.shape.coordinates();
            for (axis, word) in words.into_iter().enumerate().take(coordinates) {
                // Raw bits are mostly huge or tiny, so three styles in four count texels instead.
                let texels = scaled((word >> 16) as u8, self.extent[axis] + 4).cast_signed() - 2;
                let position = texels as f32 + f32::from(word as u16) / 65_536.0;
                point.at[axis] = match style % 4 {
                    0 => word,
                    _ if self.op.takes_integers() => texels.cast_unsigned(),
                    _ if self.normalized => (position / self.extent[axis] as f32).to_bits(),
                    _ => position.to_bits(),
                };
            }
            if self.op == Op::Level && coordinates < 3 {
                point.lod = Float::new(f32::from(words[2] as i16) / 4096.0);
            }
        }
    }
}
