//! Simplifications that remove steps, fetches or textures.

use super::carry::Origin;
use super::edit::{Edit, attempt_twice};
use super::refit::refit;
use super::search::{Search, thin_out};
use super::threads::merge_fetches;
use crate::case::{Bound, Branch, Case, State, Step, Texels, Texture};

/// Removes steps, fetches and textures, for as long as the failure stays.
pub fn apply_all(search: &mut Search) {
    let long = |case: &Case| case.steps.len() > 8;
    if long(&search.best) {
        thin_out(search.best.steps.clone(), |kept| {
            search.change(|case| case.steps = kept.to_vec())
        });
    }
    search.until_settled(|search| {
        edits(&search.best).iter().any(|edit| {
            let simpler = edit.applied(&search.best);
            simpler.is_some_and(|case| attempt_twice(search, case))
        });
    });
}

/// The edits that renumber steps, fetches or textures. Each suits only this very case.
pub fn edits(case: &Case) -> Vec<Edit> {
    let mut edits = vec![
        Edit::new("no earlier cases", |case| {
            (case.earlier, case.batched) = (Vec::new(), false)
        }),
        removal("no steps", |case| case.steps = vec![Step::Fetch]),
        removal("no unused textures", |_| {}),
    ];
    let launches: Vec<_> = case.fetch_steps().filter(|&index| index > 0).collect();
    for &index in launches.iter().rev().take(8) {
        edits.push(removal(
            format!("created as at step {index}"),
            move |case| start_at(case, index),
        ));
    }
    for index in (0..case.fetches.len()).filter(|_| case.fetches.len() > 1) {
        edits.push(removal(format!("only fetch {index}"), move |case| {
            case.fetches = vec![case.fetches.swap_remove(index)];
            case.kernel.branch = Branch::None;
        }));
    }
    if case.fetches.len() > 1 {
        edits.push(removal("taps in place of several fetches", merge_fetches));
    }
    for (index, fetch) in case.fetches.iter().enumerate() {
        edits.push(removal(format!("without fetch {index}"), move |case| {
            case.fetches.remove(index);
        }));
        let same_shape =
            |&texture: &usize| case.textures[texture].layout.shape == case.shape_of(fetch);
        let last = *fetch.textures.iter().max().unwrap_or(&0);
        let alone = (0..=last).filter(same_shape).map(|texture| vec![texture]);
        let lists = alone.filter(|list| fetch.textures.len() > 1 || *list < fetch.textures);
        let pair = fetch.textures.get(..2).map(<[usize]>::to_vec);
        for list in lists.chain(pair) {
            edits.push(removal(
                format!("fetch {index} reads texture {list:?}"),
                move |case| {
                    case.fetches[index].textures.clone_from(&list);
                },
            ));
        }
    }
    for (index, step) in case.steps.iter().enumerate().rev() {
        edits.extend(step_removals(index, step));
    }
    edits
}

/// Drops a step, or moves what it does to where the textures are created.
fn step_removals(index: usize, step: &Step) -> Vec<Edit> {
    let mut edits = vec![removal(
        format!("without step {index} ({})", step.name()),
        move |case| {
            case.steps.remove(index);
        },
    )];
    match *step {
        Step::Set { texture, setting } => {
            edits.push(removal(
                format!("created with the setting of step {index}"),
                move |case| {
                    case.steps.remove(index);
                    case.textures[texture].sampler = case.textures[texture].sampler.with(setting);
                },
            ));
        }
        Step::Rebind { texture, to } => {
            edits.push(removal(
                format!("created on the memory of step {index}"),
                move |case| {
                    case.steps.remove(index);
                    let sampler = case.textures[texture].sampler;
                    replace(case, texture, to);
                    case.textures[texture].sampler = sampler;
                },
            ));
        }
        _ => {}
    }
    if let Some(texture @ 1..) = step.texture() {
        edits.push(removal(
            format!("step {index} acts on texture 0"),
            move |case| {
                *textures_of(&mut case.steps[index])[0] = 0;
            },
        ));
        edits.push(removal(
            format!("texture {texture} in place of texture 0"),
            move |case| replace(case, 0, texture),
        ));
    }
    edits
}

/// Puts texture `new` in the place of `old`, along with the steps that act on it.
fn replace(case: &mut Case, old: usize, new: usize) {
    let steps = std::mem::take(&mut case.steps);
    let texture = case.textures[new].clone();
    refit(case, Origin::default(), |case| {
        case.textures[old] = texture.clone()
    });
    (case.textures[old], case.steps) = (texture, steps);
    let named = case.steps.iter_mut().flat_map(textures_of);
    named.filter(|it| **it == new).for_each(|it| *it = old);
}

/// An edit that also drops the textures that nothing reads any more.
fn removal(name: impl Into<String>, change: impl Fn(&mut Case) + 'static) -> Edit {
    Edit::new(name, move |case| {
        change(case);
        for texture in (0..case.textures.len()).rev() {
            let read = case
                .fetches
                .iter()
                .any(|fetch| fetch.textures.contains(&texture));
            let in_step = case
                .steps
                .iter_mut()
                .flat_map(textures_of)
                .any(|it| *it == texture);
            if !read && !in_step {
                case.textures.remove(texture);
                let lanes = case
                    .fetches
                    .iter_mut()
                    .flat_map(|fetch| &mut fetch.textures);
                for other in lanes.chain(case.steps.iter_mut().flat_map(textures_of)) {
                    *other -= usize::from(*other > texture);
                }
            }
        }
    })
}

fn textures_of(step: &mut Step) -> Vec<&mut usize> {
    match step {
        Step::Fetch | Step::SwitchStream => Vec::new(),
        Step::Rebind { texture, to } => vec![texture, to],
        Step::Write { texture, .. }
        | Step::Set { texture, .. }
        | Step::Recreate { texture, .. }
        | Step::Hold { texture, .. }
        | Step::Describe { texture } => vec![texture],
    }
}

/// Creates the textures as they are when a step starts, and only fetches.
fn start_at(case: &mut Case, step: usize) {
    let state = State::before(case, step);
    let texture = |bound: &Bound| {
        let written =
            |step: &Step| matches!(step, Step::Write { texture, .. } if *texture == bound.memory);
        let texels = if case.steps[..step].iter().any(written) {
            Texels::Bytes(state.texels[bound.memory].clone())
        } else {
            case.textures[bound.memory].texels.clone()
        };
        Texture {
            layout: bound.layout,
            texels,
            view: bound.view,
            sampler: bound.sampler,
        }
    };
    case.textures = state.bounds.iter().map(texture).collect();
    case.steps = vec![Step::Fetch];
}
