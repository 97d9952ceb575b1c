//! The inputs of a campaign. Batch `n` depends on the seed, on `n`, and on the coverage of the
//! batches a fixed distance before it, and so not on threads or timing.

use super::options::WorkerOptions;
use crate::{
    case::features::Features,
    device::child::journal::Input,
    random::{Random, nth},
    search::generate::{INPUT_BYTES, KERNEL_BYTES, SWARM_BYTES, make_sibling},
};
use serde::{Deserialize, Serialize};
use std::{fmt, ops::Range, str::FromStr};

pub const BATCH_CASES: u64 = 256;

/// One of `count` parts of a campaign, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 0, count: 1 }
    }
}

impl Shard {
    /// Splits the shard further, as among the devices of one machine.
    pub fn part(self, index: u32, count: u32) -> u64 {
        nth(
            u64::from(self.index) << 32 | u64::from(self.count),
            u64::from(index) << 32 | u64::from(count),
        )
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| {
            Some((index.trim().parse().ok()?, count.trim().parse().ok()?))
        });
        let shard = numbers
            .filter(|(index, count)| index < count)
            .map(|(index, count)| Self { index, count });
        shard.ok_or_else(|| "expected I/N with I from 0 to N-1, such as 0/4".into())
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// The pairs of features seen so far, and the inputs that first had them.
#[derive(Clone)]
pub struct Coverage {
    seen: Vec<bool>,
    pub pairs: u64,
    /// They last as long as the worker. Counting references would slow each copy of the coverage.
    corpus: Vec<&'static Input>,
}

impl Default for Coverage {
    fn default() -> Self {
        Self {
            seen: vec![false; Features::PAIRS],
            pairs: 0,
            corpus: Vec::new(),
        }
    }
}

impl Coverage {
    pub fn lacks_a_pair_of(&self, features: Features) -> bool {
        features.pairs().any(|pair| !self.seen[pair])
    }

    /// Says whether the input has a new pair, and if so keeps it for variations.
    pub fn add(&mut self, input: &Input, features: Features) -> bool {
        let new = features
            .pairs()
            .filter(|&pair| !std::mem::replace(&mut self.seen[pair], true))
            .count();
        self.pairs += new as u64;
        // Variations of a case with thousands of objects would take a quarter of the time.
        if new > 0 && !features.has_many_objects() {
            self.corpus.push(Box::leak(Box::new(*input)));
        }
        new > 0
    }

    /// Later entries hold the rarer pairs, and are picked more often.
    fn pick(&self, random: &mut Random) -> Option<&Input> {
        let count = self.corpus.len() as u32;
        self.corpus
            .get(random.below(count).max(random.below(count)) as usize)
            .copied()
    }
}

/// Cuts or pads bytes, as the generator does.
pub fn input_of(bytes: &[u8]) -> Input {
    let (mut input, length) = ([0; INPUT_BYTES], bytes.len().min(INPUT_BYTES));
    input[..length].copy_from_slice(&bytes[..length]);
    input
}

/// The numbers of a batch's cases: none past the last that was asked for.
fn case_numbers(options: &WorkerOptions, batch: u64) -> Range<u64> {
    batch * BATCH_CASES..((batch + 1) * BATCH_CASES).min(options.cases.unwrap_or(u64::MAX))
}

pub fn batch(options: &WorkerOptions, batch: u64, coverage: &Coverage) -> Vec<Input> {
    let stream = nth(options.seed, options.part);
    let mut random = Random::new(nth(stream, batch));
    // The coverage leaves the other draws alone, so that later kernels can be foreseen without it.
    let (mut varying, swarm) = (Random::new(random.bits()), random.bits());
    let mut inputs: Vec<Input> = Vec::with_capacity(BATCH_CASES as usize);
    let (mut parent, mut aimed) = (None, None);
    for number in case_numbers(options, batch) {
        let mut input = [0; INPUT_BYTES];
        random.fill(&mut input);
        Random::new(swarm).fill(&mut input[SWARM_BYTES]);
        let sibling = inputs.last().filter(|_| number % options.siblings > 0);
        if sibling.is_none() {
            let varies = varying.one_in(32) && options.aim.is_none();
            parent = coverage.pick(&mut varying).filter(|_| varies);
        }
        if let Some(parent) = parent {
            // Keep seven bytes in eight: most of the rare features, in new company.
            input
                .iter_mut()
                .zip(parent)
                .filter(|_| !varying.one_in(8))
                .for_each(|(byte, kept)| *byte = *kept);
        }
        if let Some(sibling) = sibling {
            make_sibling(&mut input, sibling);
        }
        let mut kernel = Random::new(nth(!stream, number / options.cases_per_kernel));
        match &options.aim {
            None => kernel.fill(&mut input[KERNEL_BYTES]),
            Some(aim) => {
                let last = aimed.filter(|_| number % options.cases_per_kernel > 0);
                let last = last.unwrap_or_else(|| aim.example(&mut kernel));
                input = *aimed.insert(aim.step(&last, sibling.is_some(), &mut random));
            }
        }
        inputs.push(input);
    }
    inputs
}
