//! Simplifications of where an array lies in its allocation, and of the lists that map its tiles.

use super::carry::Origin;
use super::edit::{Edit, simpler};
use super::refit::{refit, written_ramp};
use super::search::{Search, thin_out};
use crate::case::{Allocator, Case, Layout, MapEntry, Placement, Step, Tiling, Via, Video};

fn of_layout(texture: usize, name: &str, change: impl Fn(&mut Layout) + 'static) -> Edit {
    Edit::new(name, move |case| {
        refit(case, Origin::default(), |case| {
            change(&mut case.textures[texture].layout)
        });
    })
}

/// Moves a layout to another plane, whose format and channels it takes on.
fn move_to_plane(layout: &mut Layout, placement: Placement) {
    let plane = placement.video.plane(placement.part);
    (layout.format, layout.channels, layout.placement) = (plane.format, plane.channels, placement);
}

pub fn edits(case: &Case) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (texture, own) in case.textures.iter().map(|it| it.layout).enumerate() {
        let prefix = match case.textures.len() {
            1 => String::new(),
            _ => format!("texture {texture}: "),
        };
        let mut add = |name: String, change: Box<dyn Fn(&mut Layout)>| {
            // An earlier edit may have changed the allocator.
            let change = move |it: &mut Layout| {
                if it.allocator == own.allocator {
                    change(it);
                }
            };
            edits.push(of_layout(texture, &(prefix.clone() + &name), change));
        };
        let is_alike = |video: &Video| video.is_packed() == own.placement.video.is_packed();
        match own.allocator {
            Allocator::Video => {
                for video in simpler(own.placement.video).filter(is_alike) {
                    let change = move |it: &mut Layout| {
                        let part = it.placement.part.min(video.planes() - 1);
                        move_to_plane(it, Placement::plane(video.min(it.placement.video), part));
                    };
                    add(format!("video = {video}"), Box::new(change));
                }
                for part in 0..own.placement.part {
                    let change = move |it: &mut Layout| {
                        move_to_plane(
                            it,
                            Placement::plane(it.placement.video, part.min(it.placement.part)),
                        );
                    };
                    add(format!("plane {part}"), Box::new(change));
                }
            }
            Allocator::MipLevel => {
                add(
                    "level 1 of 2".into(),
                    Box::new(|it| it.placement = Placement::default()),
                );
                for level in 2..own.placement.part {
                    let change =
                        move |it: &mut Layout| it.placement.part = level.min(it.placement.part);
                    add(format!("level {level}"), Box::new(change));
                }
                let last = |it: &mut Layout| {
                    it.placement.parts = it.placement.parts.min(it.placement.part + 1)
                };
                add("no later levels".into(), Box::new(last));
            }
            Allocator::Deferred => {
                for parts in 1..own.placement.parts {
                    let change = move |it: &mut Layout| {
                        it.placement.parts = it.placement.parts.min(parts);
                        it.placement.part = it.placement.part.min(parts - 1);
                    };
                    add(format!("parts = {parts}"), Box::new(change));
                }
                add(
                    "first in its pool".into(),
                    Box::new(|it| it.placement.part = 0),
                );
            }
            _ => {}
        }
        if own.placement.gap > 0 {
            add("gap = 0".into(), Box::new(|it| it.placement.gap = 0));
        }
    }
    edits
}

/// If writing a texture spoils the part before it, then writing the neighbours spoils that part when
/// it is the texture. One fetch shows that, with no write or read-back.
pub fn swap_with_neighbour(case: &mut Case, texture: usize) {
    let Layout {
        allocator,
        mut placement,
        ..
    } = case.textures[texture].layout;
    if placement.part > 0 && matches!(allocator, Allocator::Video | Allocator::Deferred) {
        placement.part -= 1;
        case.steps = vec![Step::FillNeighbours { texture }, Step::Fetch];
        refit(case, Origin::default(), |case| match allocator {
            Allocator::Video => move_to_plane(&mut case.textures[texture].layout, placement),
            _ => case.textures[texture].layout.placement = placement,
        });
    }
}

fn change_list(case: &mut Case, index: usize, change: impl FnOnce(&mut Vec<MapEntry>, Tiling)) {
    if let Step::Map { texture, entries } = &mut case.steps[index]
        && case.textures[*texture].layout.allocator == Allocator::Tiled
    {
        change(entries, Tiling::of(&case.textures[*texture].layout));
    }
}

/// A map step also uploads texels, and a failure may need only that.
fn write_in_place_of_maps(case: &mut Case, index: usize) {
    let Step::Map { texture, .. } = case.steps[index] else {
        return;
    };
    let layout = &mut case.textures[texture].layout;
    *layout = layout.allocated_by(Allocator::Plain);
    for (index, step) in case.steps.iter_mut().enumerate() {
        if matches!(step, Step::Map { texture: own, .. } if *own == texture) {
            *step = Step::Write {
                texture,
                via: Via::Host,
                region: None,
                texels: written_ramp(index),
            };
        }
    }
    for fetch in &mut case.fetches {
        fetch.form.residency = false;
    }
}

/// For the map step at `index`.
pub fn list_edits(index: usize) -> Vec<Edit> {
    let edit = |name: &str, change: fn(&mut Vec<MapEntry>, Tiling)| {
        Edit::new(format!("step {index}: {name}"), move |case| {
            change_list(case, index, change)
        })
    };
    vec![
        Edit::new("a plain array, written where it was mapped", move |case| {
            refit(case, Origin::default(), |case| {
                write_in_place_of_maps(case, index)
            })
        }),
        edit("each level whole, and the tails last", |list, tiling| {
            let units = |list: &[MapEntry]| -> usize {
                let mapped = list.iter().filter(|it| !it.unmap);
                mapped.map(|it| it.subresource.units().len()).sum()
            };
            if units(list) == units(&tiling.plain_list()) {
                *list = tiling.plain_list();
            }
        }),
        edit("the entries in the order of the levels", |list, _| {
            list.sort_by_key(|it| it.subresource)
        }),
    ]
}

/// Moves the entries of a map step into the list of the step before it.
pub fn join_lists(case: &mut Case, index: usize) {
    if let [
        Step::Map { texture, entries },
        Step::Map {
            texture: other,
            entries: later,
        },
    ] = &mut case.steps[index - 1..=index]
        && texture == other
    {
        entries.append(later);
        case.steps.remove(index);
    }
}

/// Drops the entries that the failure does not need.
pub fn thin_out_lists(search: &mut Search) {
    for index in 0..search.best.steps.len() {
        if let Step::Map { entries, .. } = &search.best.steps[index] {
            thin_out(entries.clone(), |kept| {
                search.change(|case| change_list(case, index, |list, _| *list = kept.to_vec()))
            });
        }
    }
}
