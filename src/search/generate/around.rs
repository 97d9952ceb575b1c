//! Cases around a person's own: their textures, with other points, texels, settings and calls.

use super::{
    choices::Choices,
    extent::Scale,
    input::{INSTRUCTION, Input, LAUNCH, OUTLINE, Outline, STEPS, Sketch, bind},
    instruction,
    kernel::placeholder_points,
    launch::LaunchChoices,
    sampler, steps,
};
use crate::case::{Case, Fetch, Instruction, Limits, Pattern, Texels, Texture, View};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A larger texture keeps its size only in so many cases that each costs about this much.
const USUAL_BYTES: usize = 64 << 10;

/// Each texture that the given cases fetch from, with the instruction that does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seeds(Vec<(Texture, Instruction)>);

fn plain(texture: Texture, instruction: Instruction) -> Case {
    let mut case = Case::plain(texture, Fetch::new(instruction, placeholder_points()));
    bind(&mut case, Default::default());
    case
}

fn is_sound(case: &Case) -> bool {
    case.is_sound(&Limits::DOCUMENTED)
}

impl Seeds {
    /// Fails with the requirement that the case breaks: no fetch near it has a right answer.
    pub fn add(&mut self, case: &Case) -> Result<(), String> {
        if let Some(misuse) = case.misuse(&Limits::DOCUMENTED) {
            return Err(misuse.to_string());
        }
        let read = case.fetches.iter().flat_map(|fetch| {
            let textures = fetch.textures.iter().map(|&index| &case.textures[index]);
            textures.map(|texture| (texture.clone(), fetch.instruction))
        });
        // A step may have changed the texture to suit the instruction.
        self.0
            .extend(read.filter(|it| is_sound(&plain(it.0.clone(), it.1))));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Of the case that `bytes` stand for. Its format and kind of memory are always a seed's.
    pub fn sketch(&self, bytes: &[u8]) -> Sketch {
        let input = Input::new(bytes, Scale::Campaign);
        let outline = Outline::choose(input.section(OUTLINE), Scale::Campaign);
        let (mut storage, settings) = input.texture(0);
        let (own, instruction) = &self.0[storage.word() as usize % self.0.len()];
        let seed = plain(own.clone(), *instruction);
        let mut case = Some(plain(stored(own, &mut storage), *instruction))
            .filter(is_sound)
            .unwrap_or(seed);

        let mut varied = case.clone();
        let Texture { layout, view, .. } = varied.textures[0];
        // These bytes have no other use here, and siblings do not share them.
        let mut dice = input.texture(1).1;
        let other = sampler::choose(settings, &layout, view, Some(own.bound(0).result()));
        let changes = dice.weighted(&[(0, 128), (32, 96), (255, 32)]);
        let changed = other
            .settings()
            .into_iter()
            .filter(|_| dice.chance(changes));
        varied.textures[0].sampler = changed.fold(own.sampler, |sampler, it| sampler.with(it));
        if storage.chance(96) {
            let result = own.bound(0).result();
            varied.fetches[0].instruction =
                instruction::choose(&mut input.section(INSTRUCTION), &layout, result);
        }
        if is_sound(&varied) {
            case = varied;
        }
        bind(&mut case, outline.binding);
        if outline.stepped && layout.footprint() <= USUAL_BYTES {
            steps::add(&mut case, input.section(STEPS));
        }
        let launch = LaunchChoices::choose(input.section(LAUNCH));
        Sketch::new(case, input, launch, outline.fetches)
    }
}

/// The seed's memory, perhaps smaller, and with its own texels or a pattern.
fn stored(own: &Texture, choices: &mut Choices) -> Texture {
    let mut texture = own.clone();
    let layout = &mut texture.layout;
    let keeps_size = (choices.word() as usize) % layout.footprint() < USUAL_BYTES;
    while !keeps_size && layout.footprint() > USUAL_BYTES {
        layout.extent = layout.extent.map(|n| n.div_ceil(2));
        layout.layers = layout.layers.div_ceil(2);
        layout.levels = layout.levels.min(layout.max_levels());
        layout.offset %= 1 << 12;
        let aligned =
            (layout.row_bytes() as u32).next_multiple_of(Limits::DOCUMENTED.pitch_alignment);
        layout.pitch = layout.pitch.min(aligned);
    }
    let whole = layout.whole_view();
    texture.view = own.view.map(|view| View {
        levels: view.levels.map(|level| level.min(whole.levels[1])),
        layers: view.layers.map(|layer| layer.min(whole.layers[1])),
        ..view
    });
    let patterns = [
        Pattern::Ordinary,
        Pattern::Random,
        Pattern::Edges,
        Pattern::Ramp,
    ];
    let pattern = choices.pick(&patterns).texels(choices.word());
    texture.texels = match &own.texels {
        _ if choices.chance(96) && layout.bytes() <= USUAL_BYTES => pattern,
        Texels::Bytes(bytes) if bytes.len() > layout.bytes() => {
            Texels::Bytes(Arc::from(&bytes[..layout.bytes()]))
        }
        texels => texels.clone(),
    };
    texture
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{random::Random, search::generate::INPUT_BYTES, testing};

    #[test]
    fn cases_around_a_seed_are_valid_and_keep_its_kind() {
        let (mut random, mut bytes) = (Random::new(1), [0; INPUT_BYTES]);
        let (mut same, mut varied) = (0, 0);
        for seed in testing::random_cases(3, 150) {
            let mut seeds = Seeds::default();
            if seeds.add(&seed).is_err() || seeds.is_empty() {
                continue;
            }
            for _ in 0..8 {
                random.fill(&mut bytes);
                let case = seeds.sketch(&bytes).finish();
                assert!(is_sound(&case), "{}", case.to_toml());
                let kind = |it: &Texture| {
                    (
                        it.layout.resource,
                        it.layout.shape,
                        it.layout.format,
                        it.layout.channels,
                    )
                };
                assert!(
                    seed.textures
                        .iter()
                        .any(|it| kind(it) == kind(&case.textures[0]))
                );
                match seed.textures.contains(&case.textures[0]) {
                    true => same += 1,
                    false => varied += 1,
                }
            }
        }
        assert!(same > 200 && varied > 200, "{same} {varied}");
    }
}
