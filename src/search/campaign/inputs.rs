//! The inputs that a campaign draws. They depend on the seed alone, so later kernels can be foreseen.

use super::options::WorkerOptions;
use crate::{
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

pub fn batch(options: &WorkerOptions, batch: u64) -> Vec<Input> {
    let stream = nth(options.seed, options.part);
    let mut random = Random::new(nth(stream, batch));
    let swarm = random.bits();
    let mut inputs: Vec<Input> = Vec::with_capacity(BATCH_CASES as usize);
    let mut aimed = None;
    for number in case_numbers(options, batch) {
        let mut input = [0; INPUT_BYTES];
        random.fill(&mut input);
        Random::new(swarm).fill(&mut input[SWARM_BYTES]);
        let sibling = inputs.last().filter(|_| number % options.siblings > 0);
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
