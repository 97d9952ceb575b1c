//! Calls between launches, with a fetch after most of them.

use super::choices::{Choices, scaled};
use super::{sampler, storage};
use crate::case::{
    Address, Case, Layout, Limits, Memcpy, Named, Region, Setting, Step, StepKind, Texels, Texture,
    Via,
};
use crate::random::Random;

const MOST_CHANGES: usize = 5;
const CHANGE_LENGTH: usize = 12;
/// The bytes that [`add`] reads, at most.
pub const LENGTH: usize = MOST_CHANGES * CHANGE_LENGTH;

/// A fetch stands for no change.
const CHANGES: [(StepKind, u32); 8] = [
    (StepKind::Fetch, 100),
    (StepKind::Write, 46),
    (StepKind::Set, 36),
    (StepKind::Rebind, 26),
    (StepKind::Recreate, 16),
    (StepKind::Hold, 10),
    (StepKind::SwitchStream, 10),
    (StepKind::Describe, 12),
];

/// Appends steps to a valid case. A step that would break a requirement is left out.
pub fn add(case: &mut Case, mut choices: Choices) {
    for index in 0..MOST_CHANGES {
        let mut choices = choices.section(CHANGE_LENGTH);
        let change = choices.feature_among(&CHANGES, |change| match change {
            StepKind::Fetch => index > 0,
            StepKind::Rebind => case.textures.len() > 1,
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

fn step(case: &Case, change: StepKind, texture: usize, choices: &mut Choices) -> Option<Step> {
    Some(match change {
        StepKind::Fetch | StepKind::Copy | StepKind::Surface => return None,
        StepKind::Map | StepKind::FillNeighbours | StepKind::Read => return None,
        StepKind::Write => write(&case.textures[texture], texture, choices),
        StepKind::Set => set(case, texture, choices)?,
        StepKind::Rebind => {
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
        StepKind::Recreate => {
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
        StepKind::Hold => {
            let counts = [(1, 120), (3, 80), (17, 42), (130, 10), (1100, 3), (4200, 1)];
            Step::Hold {
                texture,
                count: object_count(choices, &counts, 32),
            }
        }
        StepKind::SwitchStream => Step::SwitchStream,
        StepKind::Describe => Step::Describe { texture },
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
    let via = choices.feature_among(&ways, |via| via.problem(layout).is_none());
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
    let bound = case.bounds_before(case.steps.len())[texture];
    let mut bytes = [0; sampler::LENGTH];
    Random::new(choices.word().into()).fill(&mut bytes);
    let other = sampler::choose(Choices::new(&bytes), &bound.layout, bound.view, None);
    let settings: Vec<_> = other.unlike(bound.sampler).collect();
    let setting = *settings.get(choices.below(settings.len() as u32) as usize)?;
    Some(Step::Set { texture, setting })
}

/// A typical step on texture 0, for the feature `step=NAME`. If it needs a second texture, that is 1.
pub fn typical_step(name: &str, texels: Texels) -> Option<Step> {
    let (kind, via) = match name.strip_prefix("write-") {
        Some(via) => (StepKind::Write, Via::from_name(via)?),
        None => (StepKind::from_name(name)?, Via::Host),
    };
    let (texture, setting) = (0, Setting::Address([Address::Border; 3]));
    Some(match kind {
        StepKind::Fetch | StepKind::Surface | StepKind::Map | StepKind::FillNeighbours => {
            return None;
        }
        StepKind::Read => Step::Read {
            texture,
            neighbours: false,
        },
        StepKind::Copy => Step::Copy {
            texture,
            copy: Memcpy::new(
                Region {
                    level: 0,
                    origin: [0; 3],
                    size: [1; 3],
                },
                Default::default(),
            ),
        },
        StepKind::Write => Step::Write {
            texture,
            via,
            region: None,
            texels,
        },
        StepKind::Set => Step::Set { texture, setting },
        StepKind::Rebind => Step::Rebind { texture, to: 1 },
        StepKind::Recreate => Step::Recreate { texture, times: 2 },
        StepKind::Hold => Step::Hold { texture, count: 3 },
        StepKind::SwitchStream => Step::SwitchStream,
        StepKind::Describe => Step::Describe { texture },
    })
}
