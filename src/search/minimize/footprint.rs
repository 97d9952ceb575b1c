//! Fetches the texels that a sampler reached, without the sampler.
//!
//! A failure at one texel survives no single change to an offset, a filter or an address mode, since
//! each moves the fetch away from that texel.

use super::search::{Search, is_allowed};
use crate::case::{Case, Instruction, Point, Points, Sampler, State};
use crate::model::hopper::Unit;
use std::cmp::Reverse;

/// Longer lists and sweeps are thinned out first.
const MOST_POINTS: usize = 64;
/// How many of the texels of a footprint are tried.
const CHOICES: usize = 8;

/// Attempts to move each point to the centre of a texel that it reads. The points keep their number
/// and order, so each thread keeps its own.
pub fn fetch_directly(search: &mut Search) {
    let mut cases = direct_cases(&search.best).into_iter().flatten();
    cases.any(|it| search.attempt(it));
}

/// One for each choice of texels.
fn direct_cases(case: &Case) -> Option<Vec<Case>> {
    let ([texture], [fetch]) = (&case.textures[..], &case.fetches[..]) else {
        return None;
    };
    let (layout, result) = (texture.layout, fetch.instruction.result);
    let instruction = Instruction {
        result,
        ..Instruction::default()
    };
    let sampler = Sampler {
        read_as_integer: texture.sampler.read_as_integer,
        ..Sampler::default()
    };
    let is_one_image = layout.levels == 1 && !layout.shape.is_cube() && !layout.shape.is_layered();
    let is_direct = (texture.sampler, fetch.instruction) == (sampler, instruction);
    let is_small = !texture.must_stay_sparse() && fetch.point_count() <= MOST_POINTS;
    // The model says nothing of a case that breaks a requirement.
    if is_direct || !is_one_image || !is_small || !is_allowed(case, None) {
        return None;
    }
    let state = State::new(case);
    let unit = Unit::new(state.source(0), fetch.instruction);
    let footprint = |point: Point| {
        let taps = unit.footprint(&point).into_iter();
        Vec::from_iter(taps.filter_map(|tap| tap.texel.filter(|_| tap.weight > 0)))
    };
    let footprints: Vec<_> = fetch.all_points().map(footprint).collect();
    // Where footprints overlap, the failure may need them to meet, so shared texels come first.
    let readers = |texel: &[u32; 3]| footprints.iter().filter(|it| it.contains(texel)).count();
    let ranked = |footprint: &Vec<[u32; 3]>| {
        let mut texels = footprint.clone();
        texels.sort_by_key(|texel| (Reverse(readers(texel)), *texel));
        texels.dedup();
        texels
    };
    let ranked: Vec<_> = footprints.iter().map(ranked).collect();
    let centre = |texel: [u32; 3]| {
        let is_used = |axis| axis < layout.shape.axes();
        Point::at_floats([0, 1, 2].map(|axis| match is_used(axis) {
            true => texel[axis] as f32 + 0.5,
            false => 0.0,
        }))
    };
    let direct = |choice: usize| {
        let chosen = |texels: &Vec<_>| {
            texels
                .iter()
                .copied()
                .cycle()
                .nth(choice)
                .unwrap_or_default()
        };
        let points = ranked.iter().map(chosen).map(centre).collect();
        let mut direct = case.clone();
        direct.textures[0].sampler = sampler;
        let fetch = &mut direct.fetches[0];
        (fetch.instruction, fetch.points) = (instruction, Points::List(points));
        fetch.form = Default::default();
        direct
    };
    Some((0..CHOICES).map(direct).collect())
}
