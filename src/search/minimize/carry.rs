//! Carries texels and points over to a changed texture, so that each point meets the same texels.

use crate::case::{
    Bound, Float, Instruction, Layout, Op, Pattern, Point, Points, Shape, Texels, Texture, features,
};

/// Generated texels up to this size are spelled out in order to move them.
const MOST_BYTES_TO_MOVE: usize = 4 << 20;

/// Where a new texture starts within the old one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Origin {
    /// In texels of the new first level. A compressed format needs multiples of 4.
    pub texel: [u32; 3],
    pub layer: u32,
    pub level: u32,
    pub channel: u32,
}

/// The old texture's texels in the new layout, or others like them if the format changed.
pub fn texels(old: &Texture, layout: &Layout, origin: Origin) -> Texels {
    if old.is_sparse() {
        return old.texels.clone();
    }
    let stored = &old.layout;
    let same_elements = |format| layout.format == format && layout.bytes() == stored.bytes();
    if same_elements(stored.viewed_format(old.view).0) && origin == Origin::default() {
        return if layout.format == stored.format {
            old.texels.clone()
        } else {
            spelled_out(old)
        };
    }
    match old.texels {
        Texels::Generated { .. }
            if origin == Origin::default() || stored.bytes() > MOST_BYTES_TO_MOVE =>
        {
            old.texels.clone()
        }
        _ if layout.format == stored.format => moved(old, layout, origin),
        _ => {
            let special = features::has_non_finite(&old.texels, stored.format);
            let pattern = if special {
                Pattern::Edges
            } else {
                Pattern::Ordinary
            };
            pattern.texels(stored.bytes() as u32)
        }
    }
}

fn spelled_out(texture: &Texture) -> Texels {
    Texels::Bytes(texture.texels.bytes(&texture.layout, None))
}

/// Copies each element from its old place, or from the nearest one that exists.
fn moved(old: &Texture, layout: &Layout, origin: Origin) -> Texels {
    let stored = &old.layout;
    let source = old.texels.bytes(stored, None);
    let block = if layout.format.is_compressed() { 4 } else { 1 };
    let skipped = origin.channel as usize * layout.format.channel_bytes().unwrap_or(0);
    let first_slice = origin.texel[2] + origin.layer * stored.shape.faces();
    let mut bytes = Vec::with_capacity(layout.bytes());
    for region in layout.all_levels() {
        let from = stored.level((region.level + origin.level).min(stored.levels - 1));
        let [left, top] = [0, 1].map(|axis| (origin.texel[axis] >> region.level) / block);
        for (y, slice) in region.rows() {
            for x in 0..region.size[0] {
                let at = [left + x, top + y, first_slice + slice];
                let at = [0, 1, 2].map(|axis| at[axis].min(from.size[axis] - 1));
                let element =
                    &source[stored.element_start(from.level, at)..][..stored.element_bytes()];
                bytes.extend(
                    element
                        .iter()
                        .cycle()
                        .skip(skipped)
                        .take(layout.element_bytes()),
                );
            }
        }
    }
    Texels::Bytes(bytes.into())
}

/// What a fetch's coordinates mean.
#[derive(Clone, Copy)]
pub struct Frame {
    instruction: Instruction,
    shape: Shape,
    /// Of the first level that the view holds.
    pub extent: [u32; 3],
    /// Texels in one unit of each coordinate.
    scale: [f64; 3],
}

impl Frame {
    pub fn new(texture: &Texture, instruction: Instruction) -> Self {
        Self::of_bound(texture.bound(0), instruction)
    }

    pub fn of_bound(bound: Bound, instruction: Instruction) -> Self {
        let first_level = bound.view.map_or(0, |view| view.levels[0]);
        let extent = bound.layout.viewed_extent(bound.view);
        let extent = extent.map(|n| n.unbounded_shr(first_level).max(1));
        let normalized = bound.sampler.normalized && !instruction.op.takes_integers();
        Self {
            instruction,
            shape: bound.layout.shape,
            extent,
            scale: extent.map(|n| if normalized { n.into() } else { 1.0 }),
        }
    }

    fn integers(&self) -> bool {
        self.instruction.op.takes_integers()
    }

    /// Where a point lies, in texels. On a cubemap that is within its face, up to mirroring.
    pub fn position(&self, point: &Point) -> [f64; 3] {
        if self.integers() {
            return point.integers().map(|index| f64::from(index) + 0.5);
        }
        let mut at = point.floats().map(f64::from);
        if !self.shape.is_cube() {
            return [0, 1, 2].map(|axis| at[axis] * self.scale[axis]);
        }
        at.sort_by(|left, right| left.abs().total_cmp(&right.abs()));
        let across = |minor: f64| (minor / at[2] + 1.0) / 2.0 * f64::from(self.extent[0]);
        [across(at[0]), across(at[1]), 0.5]
    }

    /// The bits of the coordinate at a position in texels.
    pub fn coordinate(&self, axis: usize, position: f64) -> u32 {
        match self.instruction.op {
            Op::Load => (position as u32).min(self.extent[axis] - 1),
            Op::Index | Op::Query => (position.floor() as i32).cast_unsigned(),
            Op::Tex | Op::Level | Op::Grad | Op::Gather => {
                ((position / self.scale[axis]) as f32).to_bits()
            }
        }
    }

    /// The level that a point asks for, roughly.
    fn lod(&self, point: &Point) -> f64 {
        if self.instruction.op != Op::Grad {
            return point.lod.get().into();
        }
        let texels = |gradient: [Float; 3], axis: usize| {
            f64::from(gradient[axis].get()).abs() * self.scale[axis]
        };
        let lengths = (0..3).flat_map(|axis| [texels(point.dx, axis), texels(point.dy, axis)]);
        lengths.fold(1.0, f64::max).log2()
    }
}

pub fn points(points: &mut Points, [old, new]: [Frame; 2], origin: Origin) {
    match points {
        Points::List(points) => points
            .iter_mut()
            .for_each(|it| *it = point(it, &old, &new, origin)),
        Points::Sweep { first, step, count } => {
            *first = point(first, &old, &new, origin);
            for axis in 0..3 {
                let texels = match old.integers() {
                    true => f64::from(step[axis].cast_signed()),
                    false => f64::from(f32::from_bits(step[axis])) * old.scale[axis],
                };
                step[axis] = match new.integers() {
                    true => (texels.round() as i32).cast_unsigned(),
                    false => ((texels / new.scale[axis]) as f32).to_bits(),
                };
                if axis >= new.shape.coordinates() {
                    (step[axis], count[axis]) = (0, 1);
                } else if new.extent[axis] < old.extent[axis] {
                    count[axis] = count[axis].min(new.extent[axis]);
                }
            }
        }
    }
}

fn point(point: &Point, old: &Frame, new: &Frame, origin: Origin) -> Point {
    let mut carried = Point::default();
    let Instruction { op, query, .. } = new.instruction;
    if op == Op::Query {
        let asks_level = query.takes_level();
        carried.at[0] = if asks_level {
            point.at[0].saturating_sub(origin.level)
        } else {
            0
        };
        return carried;
    }
    let position = old.position(point);
    let halved = f64::from(1 << origin.level);
    for (axis, position) in position
        .into_iter()
        .enumerate()
        .take(new.shape.coordinates())
    {
        let ratio = old.scale[axis] / halved / new.scale[axis];
        let same_units = old.integers() == new.integers() && !old.shape.is_cube() && ratio == 1.0;
        let unmoved = same_units && origin.texel[axis] == 0 && op != Op::Load;
        carried.at[axis] = if unmoved || new.shape.is_cube() {
            point.at[axis]
        } else {
            new.coordinate(axis, position / halved - f64::from(origin.texel[axis]))
        };
        if op == Op::Grad {
            let rescaled = |it: Float| {
                if ratio == 1.0 {
                    it
                } else {
                    Float::new(it.get() * ratio as f32)
                }
            };
            (carried.dx[axis], carried.dy[axis]) =
                (rescaled(point.dx[axis]), rescaled(point.dy[axis]));
        }
    }
    if new.shape.is_layered() {
        carried.layer = point.layer.saturating_sub(origin.layer);
    }
    if op == Op::Level {
        let kept = old.instruction.op == Op::Level && origin.level == 0;
        let lod = old.lod(point) - f64::from(origin.level);
        carried.lod = if kept {
            point.lod
        } else {
            Float::new(lod as f32)
        };
    }
    carried
}
