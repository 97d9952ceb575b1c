//! Makes the rest of a case fit again after a change to its textures or instructions.

use super::carry::{self, Frame, Origin};
use crate::case::{
    Allocator, Case, Fetch, Filter, Float, Format, Instruction, Layout, Limits, Named, Op, Operand,
    Pattern, Point, Points, Query, Resource, ResultType, Shape, Step, Texels, Texture,
};
use crate::search::generate::probes;

/// A refilled texture has at least this extent, so that its points have neighbours.
const LEAST_REFILLED_EXTENT: u32 = 5;
const PROBES: usize = 96;
/// Longer lists and sweeps get no probes.
const MOST_POINTS_TO_EXTEND: usize = 4096;

/// Texels that differ between neighbours, and from those of any other texture or write.
pub fn ramp(texture: usize) -> Texels {
    Pattern::Ramp.texels(20 * texture as u32)
}

pub fn written_ramp(step: usize) -> Texels {
    Pattern::Ramp.texels(90 + 10 * step as u32)
}

/// The case with fresh texels and more points, which gives a failure many ways to show.
pub fn refilled(mut case: Case) -> Case {
    refit(&mut case, Origin::default(), |case| {
        for layout in case.textures.iter_mut().map(|texture| &mut texture.layout) {
            // Thickening a long texture would multiply its bytes.
            if layout.extent.iter().all(|&n| n <= 1024) {
                layout.extent = layout.extent.map(|n| n.max(LEAST_REFILLED_EXTENT));
            }
        }
    });
    for (index, texture) in case.textures.iter_mut().enumerate() {
        if !texture.must_stay_sparse() {
            texture.texels = ramp(index);
        }
        let (clamp, last_level) = (&mut texture.sampler.lod_clamp, texture.layout.levels - 1);
        // Narrow clamps can hold every fetch to one level.
        if *clamp != [Float::ZERO; 2] && last_level > 0 {
            *clamp = [Float::ZERO, Float::new(last_level as f32)];
        }
    }
    add_points(&mut case, |texture, fetch| {
        probes(texture, fetch.instruction, PROBES)
    });
    case
}

/// The case with other values in its surface stores and reductions.
pub fn with_fresh_operands(mut case: Case) -> Case {
    for step in &mut case.steps {
        if let Step::Surface { texture, surface } = step {
            surface.refill(&case.textures[*texture].layout);
        }
    }
    case
}

/// Appends to each fetch those of some points that it lacks, unless it has very many.
pub fn add_points(case: &mut Case, more: impl Fn(&Texture, &Fetch) -> Vec<Point>) {
    for fetch in case
        .fetches
        .iter_mut()
        .filter(|it| it.point_count() <= MOST_POINTS_TO_EXTEND)
    {
        let texture = &case.textures[fetch.textures[0]];
        let mut points: Vec<_> = fetch.all_points().collect();
        let mut more = more(texture, fetch);
        more.retain(|point| !points.contains(point));
        points.extend(more);
        let first = points[0];
        fetch.points = Points::List(points);
        fetch.share_immediates(first, texture.layout.shape);
    }
}

/// The simplest fetch that suits a texture.
pub fn plain_fetch(texture: &Texture) -> Fetch {
    let mut instruction = Instruction::default();
    fit_instruction(&mut instruction, texture);
    Fetch::new(instruction, Points::List(probes(texture, instruction, 1)))
}

/// Makes a change that keeps the number of textures and fetches. Then it drops what the new
/// descriptors cannot hold, and carries texels and points over, counted from `origin`.
pub fn refit(case: &mut Case, origin: Origin, change: impl FnOnce(&mut Case)) {
    let old_textures = case.textures.clone();
    let old_instructions: Vec<_> = case.fetches.iter().map(|fetch| fetch.instruction).collect();
    change(case);
    for (index, old) in old_textures.iter().enumerate() {
        let gathers =
            |fetch: &Fetch| fetch.instruction.op == Op::Gather && fetch.textures.contains(&index);
        let texture = &mut case.textures[index];
        if (texture.layout, texture.view) != (old.layout, old.view) {
            fit_layout(
                &mut texture.layout,
                &old.layout,
                case.fetches.iter().any(gathers),
            );
            fit_view_and_sampler(texture);
            texture.texels = carry::texels(old, &texture.layout, origin);
        }
    }
    for (fetch, old) in case.fetches.iter_mut().zip(old_instructions) {
        let (before, after) = (
            &old_textures[fetch.textures[0]],
            &case.textures[fetch.textures[0]],
        );
        let described = |it: &Texture| {
            (
                it.layout,
                it.view,
                it.sampler.normalized,
                it.sampler.read_as_integer,
            )
        };
        if (described(before), old) != (described(after), fetch.instruction) {
            fit_instruction(&mut fetch.instruction, after);
            let origin = if before.layout == after.layout {
                Origin::default()
            } else {
                origin
            };
            let frames = [
                Frame::new(before, old),
                Frame::new(after, fetch.instruction),
            ];
            carry::points(&mut fetch.points, frames, origin);
            let kept: Vec<_> = fetch.immediates(after.layout.shape).collect();
            fetch.form.residency &= fetch.instruction.op.samples();
            fetch.form.immediate = std::array::from_fn(|it| kept.contains(&Operand::ALL[it]));
        }
    }
    for (index, step) in case.steps.iter_mut().enumerate() {
        if let Some(texture) = step.texture() {
            let (old, new) = (&old_textures[texture], &case.textures[texture]);
            step.fit(&old.layout, &new.layout, written_ramp(index));
        }
    }
}

fn fit_layout(layout: &mut Layout, old: &Layout, gathers: bool) {
    layout.shape = layout.resource.fixed_shape().unwrap_or(layout.shape);
    let Layout {
        resource, shape, ..
    } = *layout;
    layout.extent[shape.axes()..].fill(1);
    if shape.is_cube() {
        layout.extent[1] = layout.extent[0];
    }
    if !shape.is_layered() {
        layout.layers = 1;
    }
    let levels = if resource == Resource::Mipmapped {
        layout.max_levels()
    } else {
        1
    };
    layout.levels = layout.levels.min(levels);
    layout.gather = (layout.gather || gathers) && shape == Shape::D2 && resource.is_array();
    layout.surface &= resource.is_array() && !layout.format.is_compressed();
    if resource.is_array() {
        layout.offset = 0;
    }
    let alignment = Limits::DOCUMENTED.pitch_alignment;
    let tight = |layout: &Layout| (layout.row_bytes() as u32).next_multiple_of(alignment);
    let padding = layout.pitch.saturating_sub(tight(old));
    layout.pitch = if resource == Resource::Pitch2d {
        tight(layout) + padding
    } else {
        0
    };
    layout.encodable &= resource.is_array();
    *layout = layout.with_even_picture();
    if layout.allocator == Allocator::MipLevel {
        layout.placement.parts = layout.placement.parts.min(layout.enclosing().max_levels());
    }
    if !layout.suits_allocator() {
        *layout = layout.allocated_by(Allocator::Plain);
    }
    let element = layout.element_bytes() as u32;
    if element != old.element_bytes() as u32 && !layout.offset.is_multiple_of(element) {
        layout.offset = element;
    }
}

fn fit_view_and_sampler(texture: &mut Texture) {
    let Texture {
        layout,
        view,
        sampler,
        ..
    } = texture;
    if !layout.resource.is_array() {
        *view = None;
    }
    if let Some(view) = view {
        view.levels = view.levels.map(|level| level.min(layout.levels - 1));
        view.layers = view.layers.map(|layer| layer.min(layout.layers - 1));
    }
    let (format, _) = layout.viewed_format(*view);
    sampler.seamless &= layout.shape.is_cube();
    sampler.read_as_integer &= format.is_plain();
    sampler.srgb |= format.is_srgb();
    if matches!(format, Format::U32 | Format::S32) && layout.resource != Resource::Linear {
        sampler.filter = Filter::Point;
        if layout.resource == Resource::Mipmapped {
            sampler.mip_filter = Filter::Point;
        }
    }
}

fn fit_instruction(instruction: &mut Instruction, texture: &Texture) {
    let Layout {
        resource, shape, ..
    } = texture.layout;
    let op = match instruction.op {
        Op::Query => Op::Query,
        Op::Load if !resource.is_array() => Op::Load,
        _ if resource == Resource::Linear => Op::Index,
        Op::Index if shape == Shape::D1 || shape.is_cube() => Op::Tex,
        Op::Gather if shape.axes() != 2 || !resource.is_array() => Op::Tex,
        Op::Load => Op::Tex,
        op @ (Op::Tex | Op::Index | Op::Level | Op::Grad | Op::Gather) => op,
    };
    let samples = op.samples();
    let (format, _) = texture.layout.viewed_format(texture.view);
    let result = match format.result(texture.sampler.read_as_integer) {
        _ if !samples => ResultType::U32,
        ResultType::F32 if instruction.result == ResultType::F16 => ResultType::F16,
        suited => suited,
    };
    let mut offset = instruction
        .offset
        .filter(|_| samples && !shape.is_cube() && resource != Resource::Linear);
    if let Some(texels) = &mut offset {
        // An offset on a lost axis moves to x, so that it still offsets something.
        if texels[..shape.axes()].iter().all(|&n| n == 0) {
            texels[0] = texels.iter().copied().find(|&n| n != 0).unwrap_or(0);
        }
        texels[shape.axes()..].fill(0);
    }
    *instruction = Instruction {
        op,
        result,
        component: if op == Op::Gather {
            instruction.component
        } else {
            0
        },
        offset,
        query: if op == Op::Query {
            instruction.query
        } else {
            Query::default()
        },
    };
}
