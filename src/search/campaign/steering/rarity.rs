//! How rare each term has been of late. The few unseen combinations that are sampled say little
//! about one case, and a case with many rare terms has many more than those.

use super::terms;

/// In 1024ths. Terms that are rarer than this weigh much alike, or the rarest would crowd out the rest.
const RARE_SHARE: u64 = 112;

#[derive(Clone)]
pub struct Rarity {
    cases: u64,
    counts: Vec<u64>,
    weights: Vec<u32>,
}

impl Default for Rarity {
    fn default() -> Self {
        Self {
            cases: 0,
            counts: vec![0; terms::COUNT],
            weights: vec![0; terms::COUNT],
        }
    }
}

impl Rarity {
    /// Takes in the terms of some cases. Earlier ones fade.
    pub fn learn<'a>(&mut self, cases: impl Iterator<Item = &'a Vec<u16>>) {
        for count in self.counts.iter_mut().chain([&mut self.cases]) {
            *count /= 2;
        }
        for terms in cases {
            self.cases += 1;
            for &term in terms {
                self.counts[usize::from(term)] += 1;
            }
        }
        for (term, weight) in self.weights.iter_mut().enumerate() {
            let share = 1024 * self.counts[term] / self.cases.max(1);
            let surprise = logarithm(1024).saturating_sub(logarithm(share + RARE_SHARE));
            // A size has many classes, of which the large ones would always be rare.
            *weight = surprise / if terms::is_size(term) { 3 } else { 1 };
        }
    }

    /// How much a case promises, given its terms and how many of its combinations are unseen.
    pub fn score(&self, terms: &[u16], unseen: usize) -> u32 {
        let weights = terms.iter().map(|&term| self.weights[usize::from(term)]);
        weights.sum::<u32>() + 2 * logarithm(1 + unseen as u64)
    }
}

/// In eighths of a bit. Integers make a seed mean the same on every machine.
fn logarithm(number: u64) -> u32 {
    u128::from(number).saturating_pow(8).ilog2()
}
