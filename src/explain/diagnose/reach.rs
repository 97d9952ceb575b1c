//! Two things that a person should hear first about a fetch: that an address mode moved it, and that
//! a known deviation gives its number.

use super::spell::{AXES, series};
use crate::{
    case::{Address, Case, Filter, Instruction, Mask, Point, Resource, Source, State},
    model::{
        LaunchModel,
        deviation::{self, Deviation},
        hopper::Unit,
    },
};
use std::collections::BTreeSet;

/// What the address modes make of a fetch that leaves the texture, or whose filter reaches past its edge.
pub fn moved_by_address(
    (source, instruction, point): (Source, Instruction, Point),
) -> Option<String> {
    let layout = source.layout;
    if layout.shape.is_cube() || layout.resource == Resource::Linear || !instruction.op.samples() {
        return None;
    }
    let mut taps = Unit::new(source, instruction).footprint(&point);
    taps.retain(|tap| tap.weight > 0);
    let first = taps.first()?;
    let sizes = layout.viewed_level_extent(source.view, first.level);
    let on_axis = |axis: usize| {
        let (sampler, size, name) = (source.sampler, sizes[axis], AXES[axis]);
        let position = match instruction.op.takes_integers() {
            true => point.integers()[axis] as f32 + 0.5,
            false => point.floats()[axis] * if sampler.normalized { size as f32 } else { 1.0 },
        } + instruction.offset.map_or(0.0, |offset| offset[axis] as f32);
        let is_filtered = sampler.filter == Filter::Linear && !instruction.op.takes_integers();
        let place = match position {
            _ if !(0.0..size as f32).contains(&position) => "lies outside the texture",
            _ if is_filtered && !(0.5..=size as f32 - 0.5).contains(&position) => {
                "is within half a texel of the edge"
            }
            _ => return None,
        };
        let texels: BTreeSet<_> = taps
            .iter()
            .filter(|it| it.level == first.level)
            .filter_map(|it| Some(it.texel?[axis]))
            .collect();
        let mode = sampler.effective_address(axis);
        let effect = match texels.len() {
            _ if mode == Address::Border => "brings in the border colour".into(),
            0 => return None,
            1 => format!("moves it to texel {}", series(texels)),
            _ => format!("moves it to texels {}", series(texels)),
        };
        Some(format!(
            "{name} {place}, and the address mode {mode} {effect}"
        ))
    };
    let moves: Vec<_> = (0..layout.shape.axes()).filter_map(on_axis).collect();
    (!moves.is_empty()).then(|| format!("the fetch's {}", moves.join("; its ")))
}

/// The known deviation under which a result of the launch at `step` has words that `fits` accepts.
/// The caller knows that the documents do not allow those.
pub fn deviation_giving(
    case: &Case,
    step: usize,
    slot: usize,
    fits: impl Fn([u32; 4]) -> bool,
) -> Option<Deviation> {
    let state = State::before(case, step);
    let model = LaunchModel::new(&state);
    let (source, instruction, point) = model.first_fetch(slot);
    let words = Unit::new(source, instruction).fetch(&point);
    let of_fetch = deviation::explains(&source, &instruction, &point, words, Mask::ALL)
        .filter(|_| fits(words));
    let of_steps = || {
        let gives = |changed: &Case| {
            step < changed.steps.len()
                && fits(LaunchModel::new(&State::before(changed, step)).answer(slot))
        };
        let mut changed = deviation::rewritten(case).into_iter();
        changed.find_map(|(deviation, changed)| gives(&changed).then_some(deviation))
    };
    of_fetch
        .or_else(of_steps)
        .or_else(|| deviation::strays(&source, &instruction, &point))
}
