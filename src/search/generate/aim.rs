//! Inputs whose cases have some features and lack others.
//!
//! It knows nothing of what a byte means. A search finds a few such inputs, and a random walk from
//! those, which changes as many bytes as it can at each step, gives the rest.

use super::{
    extent::Scale,
    input::{INPUT_BYTES, KERNEL_BYTES, SWARM_BYTES, case, make_sibling},
};
use crate::{
    case::{Case, Features, Limits, features},
    random::Random,
    text::series,
};
use serde::{Deserialize, Serialize};

type Input = [u8; INPUT_BYTES];

/// A search gives up after this many inputs, and so do all later ones together.
const SEARCH_LENGTH: u32 = 60_000;
/// It starts again after this many, since one feature's bytes can stand in the way of another's.
const CLIMB_LENGTH: u32 = 3000;
const MOST_EXAMPLES: usize = 32;
/// One byte in so many changes, at each try of a step.
const TRIES: [u32; 12] = [1, 1, 2, 2, 3, 4, 4, 6, 8, 8, 16, 32];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Aim {
    /// A case needs one feature of each.
    wanted: Vec<Features>,
    skipped: Features,
    examples: Vec<Vec<u8>>,
}

impl Aim {
    /// Values of one key, such as two shapes, are alternatives. There is no aim without features.
    pub fn new(only: &[Features], skip: &[Features]) -> Result<Option<Self>, String> {
        let key = |features: Features| features.names().next()?.split('=').next();
        let skipped = (skip.iter()).fold(Features::default(), |all, &more| all | more);
        let mut wanted: Vec<Features> = Vec::new();
        for &features in only {
            match wanted.iter_mut().find(|it| key(**it) == key(features)) {
                Some(alike) => *alike = *alike | features,
                None => wanted.push(features),
            }
        }
        if wanted.is_empty() && skipped.is_empty() {
            return Ok(None);
        }
        let mut aim = Self {
            wanted,
            skipped,
            examples: Vec::new(),
        };
        if !aim.wanted.iter().any(|it| it.is_subset(skipped)) {
            aim.search();
        }
        match aim.examples.is_empty() {
            true => Err(aim.refusal()),
            false => Ok(Some(aim)),
        }
    }

    fn refusal(&self) -> String {
        let either = |it: &Features| it.names().collect::<Vec<_>>().join(" or ");
        let with = self.wanted.iter().map(|it| format!("has {}", either(it)));
        let without = self.skipped.names().map(|name| format!("lacks {name}"));
        format!(
            "--only and --skip leave nothing to generate: no valid case was found that {}",
            series(with.chain(without))
        )
    }

    pub fn admits(&self, case: &Case) -> bool {
        self.distance(case) == 0
    }

    /// In how many ways a case misses the aim. What one of its textures must have, all must.
    fn distance(&self, case: &Case) -> usize {
        let (all, meets) = (features::of(case), |a: Features, b| !(a & b).is_empty());
        let is_missed = |&&wanted: &&Features| {
            let textures = case.textures.iter().map(features::of_texture);
            let having = textures.filter(|&it| meets(it, wanted)).count();
            !meets(all, wanted) || (1..case.textures.len()).contains(&having)
        };
        self.wanted.iter().filter(is_missed).count() + (all & self.skipped).count()
    }

    fn search(&mut self) {
        let (mut random, mut best) = (Random::new(0), None);
        for tried in 0..SEARCH_LENGTH {
            best = best.filter(|_| tried % CLIMB_LENGTH > 0);
            let (start, least) = best.unwrap_or(([0; INPUT_BYTES], usize::MAX));
            let mut input = changed(&start, 1 << random.below(5), &mut random);
            // High bytes pick the rare choices.
            for _ in 0..random.below(2) * INPUT_BYTES as u32 / 8 {
                input[random.below(INPUT_BYTES as u32) as usize] |= 0xf0 | random.bits() as u8;
            }
            input[SWARM_BYTES].fill(0);
            let case = case(&input, Scale::Campaign);
            match self.distance(&case) {
                distance if distance > least || case.misuse(&Limits::DOCUMENTED).is_some() => {}
                0 => {
                    self.examples.push(input.to_vec());
                    best = None;
                }
                distance => best = Some((input, distance)),
            }
            if self.examples.len() == MOST_EXAMPLES {
                return;
            }
        }
    }

    /// An input on target, with a kernel and a swarm that the random numbers decide.
    pub fn example(&self, random: &mut Random) -> Input {
        let found = &self.examples[random.below(self.examples.len() as u32) as usize];
        let found = std::array::from_fn(|index| found[index]);
        (0..3).fold(found, |input, _| self.walk(&input, random, |_| {}))
    }

    /// The next input on target after `last`, with the same kernel and swarm.
    pub fn step(&self, last: &Input, is_sibling: bool, random: &mut Random) -> Input {
        self.walk(last, random, |input| {
            for range in [KERNEL_BYTES, SWARM_BYTES] {
                input[range.clone()].copy_from_slice(&last[range]);
            }
            if is_sibling {
                make_sibling(input, last);
            }
        })
    }

    fn walk(&self, from: &Input, random: &mut Random, restore: impl Fn(&mut Input)) -> Input {
        let next = TRIES.into_iter().find_map(|one_in| {
            let mut input = changed(from, one_in, random);
            restore(&mut input);
            (self.distance(&case(&input, Scale::Campaign)) == 0).then_some(input)
        });
        next.unwrap_or(*from)
    }
}

fn changed(input: &Input, one_in: u32, random: &mut Random) -> Input {
    input.map(|byte| match random.one_in(one_in) {
        true => random.bits() as u8,
        false => byte,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::{Resource, Shape};
    use std::collections::HashSet;

    fn aim(only: &str, skip: &str) -> Result<Option<Aim>, String> {
        let named = |names: &str| -> Vec<_> {
            let names = names.split_whitespace();
            names.map(|it| Features::named(it).unwrap()).collect()
        };
        Aim::new(&named(only), &named(skip))
    }

    fn walked(aim: &Aim, count: usize) -> Vec<Case> {
        let mut random = Random::new(1);
        let first = Some(aim.example(&mut random));
        let inputs = std::iter::successors(first, |last| Some(aim.step(last, false, &mut random)));
        let cases = inputs.map(|input| case(&input, Scale::Campaign));
        cases.take(count).collect()
    }

    #[test]
    fn every_texture_has_one_of_the_wanted_values_and_the_rest_varies() {
        let aim = aim("shape=cube shape=3d op=grad", "resource=mipmapped");
        let cases = walked(&aim.unwrap().unwrap(), 300);
        let textures = cases.iter().flat_map(|case| &case.textures);
        let kinds = textures.map(|it| (it.layout.resource, it.layout.shape));
        let wanted = [Shape::Cube, Shape::D3].map(|shape| (Resource::Array, shape));
        assert!(kinds.collect::<HashSet<_>>().is_subset(&wanted.into()));
        let features: HashSet<_> = cases.iter().map(features::of).collect();
        let gradient = Features::named("op=grad").unwrap();
        assert!(features.iter().all(|&it| gradient.is_subset(it)));
        assert!(features.len() > 250, "{}", features.len());
    }

    #[test]
    fn rare_features_are_reached_together() {
        let names = [
            "many-objects",
            "format=bc7",
            "factor=counter",
            "view-layers",
        ];
        let wanted = Features::from_names(names).unwrap();
        let cases = walked(&aim(&names.join(" "), "").unwrap().unwrap(), 20);
        assert!(cases.iter().all(|it| wanted.is_subset(features::of(it))));
    }

    #[test]
    fn features_that_exclude_each_other_are_refused() {
        let refusal = aim("shape=cube resource=linear", "").unwrap_err();
        assert!(refusal.ends_with("has shape=cube and has resource=linear"));
        assert!(aim("", "").unwrap().is_none());
    }
}
