//! What a campaign has seen, and the inputs that it breeds from.

use super::{
    combinations::{Combinations, Unseen},
    cost::Cost,
    rarity::Rarity,
};
use crate::{case::Features, device::child::journal::Input};
use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

/// Older parents are dropped, since what made them new has been explored since.
const PARENTS_OF_A_COST: usize = 512;

/// What one batch adds to the coverage.
#[derive(Default)]
pub struct Lesson {
    /// The inputs with a new pair of features.
    pub(super) with_pairs: Vec<(Input, Features)>,
    pub(super) unseen: Unseen,
    /// Those of each case.
    pub(super) terms: Vec<Vec<u16>>,
    pub(super) parents: Vec<(Cost, Arc<Input>)>,
}

#[derive(Clone)]
pub struct Coverage {
    pairs: Vec<bool>,
    pub(super) combinations: Combinations,
    pub(super) rarity: Rarity,
    /// The best inputs of recent batches.
    pub(super) parents: BTreeMap<Cost, VecDeque<Arc<Input>>>,
}

impl Default for Coverage {
    fn default() -> Self {
        Self {
            pairs: vec![false; Features::PAIRS],
            combinations: Combinations::default(),
            rarity: Rarity::default(),
            parents: BTreeMap::new(),
        }
    }
}

impl Coverage {
    pub fn pair_count(&self) -> u64 {
        self.pairs.iter().filter(|&&seen| seen).count() as u64
    }

    pub fn combination_count(&self) -> u64 {
        self.combinations.count()
    }

    pub(super) fn lacks_a_pair_of(&self, features: Features) -> bool {
        features.pairs().any(|pair| !self.pairs[pair])
    }

    /// Says whether one of them is new.
    pub(super) fn add_pairs(&mut self, features: Features) -> bool {
        let is_new = self.lacks_a_pair_of(features);
        features.pairs().for_each(|pair| self.pairs[pair] = true);
        is_new
    }

    pub(super) fn add_parent(&mut self, cost: Cost, input: Arc<Input>) {
        let parents = self.parents.entry(cost).or_default();
        if parents.len() == PARENTS_OF_A_COST {
            parents.pop_front();
        }
        parents.push_back(input);
    }

    /// Takes in what breeding needs, and counts nothing as seen.
    pub(super) fn select(&mut self, lessons: &[Lesson]) {
        self.rarity.learn(lessons.iter().flat_map(|it| &it.terms));
        for (cost, input) in lessons.iter().flat_map(|it| &it.parents) {
            self.add_parent(*cost, input.clone());
        }
    }
}
