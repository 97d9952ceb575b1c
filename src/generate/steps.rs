//! Calls between launches, with a fetch after most of them.

use super::choices::{Choices, scaled};
use super::{sampler, storage};
use crate::case::{Case, Layout, Limits, Region, Step, Texture, Via};
use crate::random::Random;

const MOST_CHANGES: usize = 5;
const CHANGE_LENGTH: usize = 12;
/// The bytes that [`add`] reads, at most.
pub const LENGTH: usize = MOST_CHANGES * CHANGE_LENGTH;

#[derive(Clone, Copy, PartialEq)]
enum Change {
    None,
    Write,
    Set,
    Rebind,
    Recreate,
    Hold,
    SwitchStream,
    Describe,
}

const CHANGES: [(Change, u32); 8] = [
    (Change::None, 100),
    (Change::Write, 46),
    (Change::Set, 36),
    (Change::Rebind, 26),
    (Change::Recreate, 16),
    (Change::Hold, 10),
    (Change::SwitchStream, 10),
    (Change::Describe, 12),
];

/// Appends steps to a valid case. A step that would break a requirement is left out.
pub fn add(case: &mut Case, mut choices: Choices) {
    for index in 0..MOST_CHANGES {
        let mut choices = choices.section(CHANGE_LENGTH);
        let change = choices.weighted_among(&CHANGES, |change| match change {
            Change::None => index > 0,
            Change::Rebind => case.textures.len() > 1,
            _ => true,
        });
        let flags = choices.byte();
        let Some(step) = step(case, change, pick_texture(case, flags), &mut choices) else {
            continue;
        };
        let before = case.steps.len();
        case.steps.extend([step, Step::Fetch]);
        if case.validate().is_err() || case.misuse(&Limits::DOCUMENTED).is_some() {
            case.steps.truncate(before);
        } else if flags % 4 == 3 {
            // Without the fetch in between, two calls come in a row, or one before any launch.
            case.steps.remove(before - 1);
        }
    }
}

/// Mostly a texture that some fetch reads.
fn pick_texture(case: &Case, byte: u8) -> usize {
    let read = case.fetches.iter().flat_map(|fetch| &fetch.textures);
    let read = read.max().map_or(1, |last| last + 1);
    let count = if byte % 32 >= 24 {
        case.textures.len()
    } else {
        read
    };
    scaled(byte, count as u32) as usize
}

fn step(case: &Case, change: Change, texture: usize, choices: &mut Choices) -> Option<Step> {
    Some(match change {
        Change::None => return None,
        Change::Write => write(&case.textures[texture], texture, choices),
        Change::Set => set(case, texture, choices)?,
        Change::Rebind => {
            let count = case.textures.len();
            let others = (1..=count).map(|distance| (texture + distance) % count);
            let shape = |index: usize| case.textures[index].layout.shape;
            let alike: Vec<_> = others
                .filter(|&other| shape(other) == shape(texture))
                .collect();
            // The last is the texture's own memory, which undoes an earlier rebind.
            let (back, choice) = (choices.chance(48), choices.below(alike.len() as u32 - 1));
            let to = if back {
                texture
            } else {
                alike[choice as usize]
            };
            Step::Rebind { texture, to }
        }
        Change::Recreate => {
            let many = Step::LEAK_CHECK_TIMES;
            let times = [
                (1, 140),
                (2, 60),
                (5, 32),
                (17, 12),
                (many, 10),
                (4 * many, 2),
            ];
            Step::Recreate {
                texture,
                times: object_count(choices, &times, 64),
            }
        }
        Change::Hold => {
            let counts = [(1, 120), (3, 80), (17, 42), (130, 10), (1100, 3), (4200, 1)];
            Step::Hold {
                texture,
                count: object_count(choices, &counts, 32),
            }
        }
        Change::SwitchStream => Step::SwitchStream,
        Change::Describe => Step::Describe { texture },
    })
}

/// An object costs a fifth of a case on a GPU, so hundreds need a second chance, in 256ths.
fn object_count(choices: &mut Choices, counts: &[(u32, u32)], chance: u8) -> u32 {
    let count = choices.weighted(counts);
    if choices.chance(chance) {
        count
    } else {
        count.min(17)
    }
}

fn write(target: &Texture, texture: usize, choices: &mut Choices) -> Step {
    let layout = &target.layout;
    let ways = [
        (Via::Host, 40),
        (Via::Device, 32),
        (Via::Kernel, 56),
        (Via::Surface, 128),
    ];
    let via = choices.weighted_among(&ways, |via| match via {
        Via::Host | Via::Device => true,
        Via::Kernel => !layout.resource.is_array(),
        Via::Surface => layout.surface,
    });
    let partial = choices.chance(128);
    let region = Some(region(layout, choices)).filter(|_| partial);
    let texels = storage::texels(choices, layout, region, target.view);
    Step::Write {
        texture,
        via,
        region,
        texels,
    }
}

fn region(layout: &Layout, choices: &mut Choices) -> Region {
    let mut region = layout.level(choices.below(layout.levels));
    for (origin, size) in region.origin.iter_mut().zip(&mut region.size) {
        let byte = choices.byte();
        *origin = scaled(byte << 4, *size);
        *size -= *origin + scaled(byte & 0xf0, *size - *origin);
    }
    region
}

/// Takes one setting from another sampler that suits the texture.
fn set(case: &Case, texture: usize, choices: &mut Choices) -> Option<Step> {
    let mut bounds = case.initial_bounds();
    case.steps
        .iter()
        .for_each(|step| case.advance(&mut bounds, step));
    let bound = bounds[texture];
    let mut bytes = [0; sampler::LENGTH];
    Random::new(choices.word().into()).fill(&mut bytes);
    let other = sampler::choose(Choices::new(&bytes), &bound.layout, bound.view, None);
    let mut settings = other.settings().to_vec();
    settings.retain(|&setting| bound.sampler.with(setting) != bound.sampler);
    let setting = *settings.get(choices.below(settings.len() as u32) as usize)?;
    Some(Step::Set { texture, setting })
}
