//! Where a failure happened: the value of each dimension at each wrong result.

use crate::{
    case::{Bound, Case, Dimension, Filter, Instruction, Named, Need, Op, Point, Step, Via},
    device::judge::Finding,
    search::minimize::Frame,
};

/// The size of each axis and of the layers, with the position on it from the start and from the end.
pub const AXES: [[Dimension; 3]; 4] = [
    [Dimension::Width, Dimension::X, Dimension::XFromEnd],
    [Dimension::Height, Dimension::Y, Dimension::YFromEnd],
    [Dimension::Depth, Dimension::Z, Dimension::ZFromEnd],
    [Dimension::Layers, Dimension::Layer, Dimension::LayerFromEnd],
];

/// A texture, or one fetch from it. A value that is absent or in doubt meets every need.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Site([Option<i64>; Dimension::ALL.len()]);

impl Site {
    pub fn get(&self, dimension: Dimension) -> Option<i64> {
        self.0[dimension as usize]
    }

    fn set(&mut self, dimension: Dimension, value: impl Into<i64>) {
        self.0[dimension as usize] = Some(value.into());
    }

    pub fn meets(&self, need: Need) -> bool {
        self.get(need.dimension).is_none_or(|it| need.admits(it))
    }

    pub fn meets_all(&self, needs: &[Need]) -> bool {
        needs.iter().all(|&need| self.meets(need))
    }

    pub fn of_texture(Bound { layout, view, .. }: Bound) -> Self {
        let (mut site, (format, channels)) = (Self::default(), layout.viewed_format(view));
        site.set(Dimension::Resource, layout.resource as u32);
        site.set(Dimension::Shape, layout.shape as u32);
        site.set(Dimension::Format, format as u32);
        site.set(Dimension::Channels, channels);
        site.set(Dimension::Layers, layout.layers);
        site.set(Dimension::Levels, layout.levels);
        for ([size, ..], extent) in AXES.into_iter().zip(layout.extent) {
            site.set(size, extent);
        }
        site
    }

    fn of_fetch(bound: Bound, instruction: Instruction, point: Point) -> Self {
        let (mut site, shape) = (Self::of_texture(bound), bound.layout.shape);
        site.set(Dimension::Op, instruction.op as u32);
        if instruction.op == Op::Query {
            return site;
        }
        let frame = Frame::of_bound(bound, instruction);
        let mut place = |[_, from_start, from_end]: [Dimension; 3], at: i64, extent: u32| {
            site.set(from_start, at);
            site.set(from_end, at - i64::from(extent));
        };
        if shape.is_layered() {
            place(AXES[3], point.layer.into(), bound.layout.layers);
        }
        if shape.is_cube() {
            site.0[Dimension::Face as usize] = only_face(bound, instruction, point);
        } else {
            let position = frame.position(&point).into_iter().take(shape.axes());
            for (axis, at) in position.enumerate().filter(|(_, at)| !at.is_nan()) {
                place(AXES[axis], (at.floor() as i32).into(), frame.extent[axis]);
            }
        }
        site
    }

    /// The fetches that make up one result of the launch at `step`: one, unless the kernel sums several.
    pub fn of_result(case: &Case, step: usize, slot: usize) -> Vec<Self> {
        let (schedule, bounds) = (case.schedule(), case.bounds_before(step));
        let sites = schedule.slot_reads(slot).flat_map(|read| {
            let fetch = &case.fetches[read.fetch];
            let bound = bounds[fetch.textures[read.lane]];
            viewed_and_stored(bound)
                .map(move |it| Self::of_fetch(it, fetch.instruction, fetch.point(read.point)))
        });
        sites.collect()
    }

    /// Each texture as it is fetched, and also as it is stored if its view has another format.
    pub fn of_textures(case: &Case) -> Vec<Self> {
        let bounds = case
            .initial_bounds()
            .into_iter()
            .flat_map(viewed_and_stored);
        let mut ops = case.fetches.iter().map(|fetch| fetch.instruction.op as i64);
        // A surface instruction may be what fails, and then the fetch's instruction says nothing.
        let uses_surface = |step: &Step| match step {
            Step::Write { via, .. } => *via == Via::Surface,
            _ => matches!(step, Step::Surface { .. }),
        };
        let has_surface = case.steps.iter().any(uses_surface);
        let only_op = ops
            .next()
            .filter(|&first| !has_surface && ops.all(|op| op == first));
        let mut sites: Vec<_> = bounds.map(Self::of_texture).collect();
        sites
            .iter_mut()
            .for_each(|site| site.0[Dimension::Op as usize] = only_op);
        sites
    }

    /// For each wrong result, the sites that it may come from. Any other failure counts as one
    /// result, which may come from any texture.
    pub fn of_failure<'a>(case: &'a Case, finding: &'a Finding) -> impl Iterator<Item = Vec<Self>> {
        let results = finding.mismatches.iter();
        let whole = finding
            .mismatches
            .is_empty()
            .then(|| Self::of_textures(case));
        results
            .map(|it| Self::of_result(case, it.step, it.slot))
            .chain(whole)
    }
}

fn viewed_and_stored(bound: Bound) -> impl Iterator<Item = Bound> {
    let is_recast = bound.layout.viewed_format(bound.view) != bound.layout.viewed_format(None);
    [bound].into_iter().chain(is_recast.then_some(Bound {
        view: None,
        ..bound
    }))
}

/// The face of a cubemap that a fetch reads, unless it may read a second one as well.
fn only_face(
    Bound {
        layout, sampler, ..
    }: Bound,
    instruction: Instruction,
    point: Point,
) -> Option<i64> {
    let blends = sampler.filter == Filter::Linear || instruction.op == Op::Gather;
    let crosses_seams = blends && sampler.seamless;
    // A face spans two units, so one unit over the extent is half a texel of the smallest level.
    let reach = match instruction.op {
        Op::Grad => return None,
        _ if crosses_seams => 1.0 / layout.level_extent(layout.levels - 1)[0] as f32,
        _ => 0.0,
    };
    let (direction, least) = (point.floats(), 0.99 - reach);
    let dominates = |&axis: &usize| {
        let is_smaller = |other: usize| direction[other].abs() < least * direction[axis].abs();
        direction[axis].is_normal() && is_smaller((axis + 1) % 3) && is_smaller((axis + 2) % 3)
    };
    let axis = (0..3).find(dominates)?;
    Some(2 * axis as i64 + i64::from(direction[axis] < 0.0))
}
