//! Simplifications that remove steps, fetches or textures.

use super::edit::{Edit, attempt_twice, removal};
use super::refit::plain_fetch;
use super::search::{Search, thin_out};
use super::steps;
use super::threads::merge_fetches;
use crate::case::{Bound, Branch, Case, Fetch, State, Step, Texels, Texture};

/// Removes steps, fetches and textures, for as long as the failure stays.
pub fn apply_all(search: &mut Search) {
    let long = |case: &Case| case.steps.len() > 8;
    if long(&search.best) {
        thin_out(search.best.steps.clone(), |kept| {
            search.change(|case| case.steps = kept.to_vec())
        });
    }
    search.change(move_launch);
    search.until_settled(|search| {
        edits(&search.best).iter().any(|edit| {
            let simpler = edit.applied(&search.best);
            simpler.is_some_and(|case| attempt_twice(search, case))
        });
    });
}

/// Leaves one launch, where it is least in the way. After a read-back, it may make that needless.
/// Before a last surface step, it lets that step leave texels open, as the simplest stores do.
fn move_launch(case: &mut Case) {
    let reads_back = |step: &Step| matches!(step, Step::Read { .. } | Step::Surface { .. });
    if case.steps.iter().any(reads_back) {
        case.steps.retain(|step| *step != Step::Fetch);
        let surface = case.steps.pop_if(|it| matches!(it, Step::Surface { .. }));
        case.steps.push(Step::Fetch);
        case.steps.extend(surface);
    }
}

/// The edits that renumber steps, fetches or textures. Each suits only this very case.
pub fn edits(case: &Case) -> Vec<Edit> {
    let mut edits = vec![
        Edit::new("no earlier cases", |case| {
            (case.earlier, case.batched) = (Vec::new(), false)
        }),
        removal("no steps", only_fetch),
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
    // A fetch may matter only by being in the kernel, and then any texture will do for it.
    for (index, fetch) in case
        .fetches
        .iter()
        .enumerate()
        .filter(|_| case.textures.len() > 1)
    {
        let others = case.fetches.iter().map(|other| other.textures[0]);
        let in_steps = case.steps.iter().filter_map(Step::texture);
        let others = others.chain(in_steps.filter(|&it| it < fetch.textures[0]));
        for texture in others.filter(|it| !fetch.textures.contains(it)) {
            edits.push(removal(
                format!("fetch {index} is a plain one of texture {texture}"),
                move |case| {
                    case.fetches[index] = Fetch {
                        textures: vec![texture],
                        ..plain_fetch(&case.textures[texture])
                    };
                },
            ));
        }
    }
    // Every other removal drops a texture that nothing reads, but creating it may be what fails.
    let is_read = |index: &usize| case.fetches.iter().any(|it| it.textures.contains(index));
    for index in (0..case.textures.len()).filter(|index| !is_read(index)) {
        edits.push(Edit::new(format!("only texture {index}"), move |case| {
            let texture = case.textures.swap_remove(index);
            (case.fetches, case.steps) = (vec![plain_fetch(&texture)], vec![Step::Fetch]);
            (case.textures, case.kernel) = (vec![texture], Default::default());
            case.launch = Default::default();
        }));
    }
    for (index, step) in case.steps.iter().enumerate().rev() {
        edits.extend(steps::removals(index, step));
    }
    edits
}

/// Creates the textures as they are when a step starts, and only fetches.
fn start_at(case: &mut Case, step: usize) {
    let state = State::before(case, step);
    let texture = |bound: &Bound| {
        let written = |step: &Step| step.written().is_some_and(|it| it.0 == bound.memory);
        let texels = if case.steps[..step].iter().any(written)
            && !case.textures[bound.memory].must_stay_sparse()
        {
            Texels::Bytes(state.texels[bound.memory][..].into())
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
    only_fetch(case);
}

/// Leaves the one launch, and what a sparse array needs before it.
fn only_fetch(case: &mut Case) {
    let map = |(texture, own): (usize, &Texture)| {
        let entries = own.unmapped()?.tiling.plain_list();
        Some(Step::Map { texture, entries })
    };
    let maps = case.textures.iter().enumerate().filter_map(map);
    case.steps = maps.chain([Step::Fetch]).collect();
}
