//! Simplifications of single steps.

use super::carry::Origin;
use super::descriptors::make_simplest;
use super::edit::{Edit, lowering, removal};
use super::refit::{refit, written_ramp};
use crate::case::{Case, Filter, Setting, Step};

/// The number in a step that the minimizer may lower.
pub fn count(step: &mut Step) -> Option<&mut u32> {
    match step {
        Step::Recreate { times: number, .. } | Step::Hold { count: number, .. } => Some(number),
        _ => None,
    }
}

pub fn edits(index: usize, step: &Step) -> Vec<Edit> {
    match *step {
        Step::Write { via, .. } => {
            let key = format!("step {index}: via");
            let ways = lowering(&key, via, move |case| match &mut case.steps[index] {
                Step::Write { via, .. } => Some(via),
                _ => None,
            });
            let whole = Edit::new(format!("step {index} writes every texel"), move |case| {
                if let Step::Write {
                    region: region @ Some(_),
                    texels,
                    ..
                } = &mut case.steps[index]
                {
                    (*region, *texels) = (None, written_ramp(index));
                }
            });
            ways.chain([whole]).collect()
        }
        Step::Surface { ref surface, .. } => super::surface::edits(index, surface),
        Step::Map { .. } => super::placement::list_edits(index),
        Step::Read { .. } => vec![Edit::new(
            format!("step {index} reads no neighbours"),
            move |case| {
                if let Step::Read { neighbours, .. } = &mut case.steps[index] {
                    *neighbours = false;
                }
            },
        )],
        Step::Copy { ref copy, .. } => super::copy::edits(index, copy),
        // Whichever setting goes stale, the filter stands for it, since it needs no other feature.
        Step::Set { texture, .. } => [false, true]
            .map(|simplest| {
                let linear = Step::Set {
                    texture,
                    setting: Setting::Filter(Filter::Linear),
                };
                Edit::new(format!("step {index} sets the filter"), move |case| {
                    if case.steps[index] != linear {
                        case.steps[index] = linear.clone();
                        case.textures[texture].sampler.filter = Filter::Point;
                        if simplest {
                            make_simplest(case);
                        }
                    }
                })
            })
            .into(),
        _ => Vec::new(),
    }
}

/// Drops a step, or moves what it does to where the textures are created.
pub fn removals(index: usize, step: &Step) -> Vec<Edit> {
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
        Step::Map { .. } if index > 0 => {
            let name = format!("step {index} joins the list before it");
            edits.push(removal(name, move |case| {
                super::placement::join_lists(case, index)
            }));
        }
        Step::Read {
            texture,
            neighbours: true,
        } => {
            let name = format!("the neighbour that step {index} reads is the texture");
            edits.push(removal(name, move |case| {
                super::placement::swap_with_neighbour(case, texture)
            }));
        }
        _ => {}
    }
    if let Some(texture @ 1..) = step.texture() {
        edits.push(removal(
            format!("step {index} acts on texture 0"),
            move |case| {
                *case.steps[index].textures_mut()[0] = 0;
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
    let named = case.steps.iter_mut().flat_map(Step::textures_mut);
    named.filter(|it| **it == new).for_each(|it| *it = old);
}
