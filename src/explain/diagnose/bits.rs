//! Patterns in wrong words: which bits flip, in which direction, and where.
//!
//! Each pattern is tested against errors that strike at random, and its chance is multiplied by the
//! number of patterns of its kind that were tried. Only those below [`SIGNIFICANT`] are kept.

pub use super::exposure::Exposure;

use super::chance::Chance;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

const SIGNIFICANT: f64 = 1e-5;
const MAX_MODULUS_BITS: u32 = 16;
/// Each costs a pass over the reads.
const MOST_PERSISTENT_TRIED: usize = 4096;
const AXES: [char; 3] = ['x', 'y', 'z'];

/// One result word that came back wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WordError {
    /// The texel, or `[index, 0, 0]`.
    pub position: [u32; 3],
    pub run: u32,
    pub expected: u32,
    pub got: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "pattern", rename_all = "kebab-case")]
pub enum Pattern {
    /// One bit is flipped in `count` of `of` errors, `rising` times from 0 to 1.
    Bit {
        bit: u32,
        count: usize,
        rising: usize,
        of: usize,
    },
    /// `count` of `of` single-bit flips go the same way.
    Direction {
        rising: bool,
        count: usize,
        of: usize,
    },
    Position {
        axis: char,
        modulus: u32,
        residue: u32,
        count: usize,
        of: usize,
    },
    /// Positions that were wrong in more than one run.
    Recurring { positions: Vec<[u32; 3]> },
}

/// A pattern, and how often random errors would show one of its kind as strongly.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Significant {
    #[serde(flatten)]
    pub pattern: Pattern,
    pub chance: Chance,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Analysis {
    /// Wrong words, counting once those that several reads of one run share.
    pub errors: usize,
    /// How many of them differ in exactly one bit.
    pub single_bit: usize,
    /// For each bit, its flips from 0 to 1.
    pub rising: [usize; 32],
    /// For each bit, its flips from 1 to 0.
    pub falling: [usize; 32],
    pub patterns: Vec<Significant>,
}

pub fn analyze(errors: &[WordError], exposure: Exposure) -> Analysis {
    let errors = errors.iter().filter(|error| error.expected != error.got);
    let errors: BTreeSet<_> = errors.copied().collect();
    let mut analysis = Analysis::default();
    for error in &errors {
        analysis.errors += 1;
        analysis.single_bit += usize::from(error.flipped().is_power_of_two());
        for bit in 0..32 {
            analysis.rising[bit] += ((error.flipped() & error.got) >> bit & 1) as usize;
            analysis.falling[bit] += ((error.flipped() & error.expected) >> bit & 1) as usize;
        }
    }
    // The same error in another run is a recurrence, not fresh evidence about bits or positions.
    let fresh = errors.iter().map(|&error| WordError { run: 0, ..error });
    let fresh: BTreeSet<_> = fresh.collect();
    let positions: BTreeSet<_> = errors.iter().map(|error| error.position).collect();
    let candidates = [commonest_bit(&fresh), direction(&fresh)]
        .into_iter()
        .chain([0, 1, 2].map(|axis| position(&positions, axis, exposure)))
        .chain([recurring(&errors, exposure)]);
    let is_significant = |found: &Significant| found.chance.is_below(SIGNIFICANT);
    analysis.patterns = candidates.flatten().filter(is_significant).collect();
    analysis
}

impl WordError {
    fn flipped(&self) -> u32 {
        self.expected ^ self.got
    }
}

fn mean_share_of_ones(words: impl ExactSizeIterator<Item = u32>) -> f64 {
    let bits = 32.0 * words.len() as f64;
    words.map(|word| f64::from(word.count_ones())).sum::<f64>() / bits
}

fn commonest_bit(errors: &BTreeSet<WordError>) -> Option<Significant> {
    let flipping = |bit: u32| errors.iter().filter(move |it| it.flipped() >> bit & 1 == 1);
    let (count, bit) = (0..32).map(|bit| (flipping(bit).count(), bit)).max()?;
    let rising = flipping(bit).filter(|it| it.got >> bit & 1 == 1).count();
    let share = mean_share_of_ones(errors.iter().map(WordError::flipped));
    let of = errors.len();
    Some(Significant {
        pattern: Pattern::Bit {
            bit,
            count,
            rising,
            of,
        },
        chance: Chance::binomial(count, of, share).times(32.0),
    })
}

fn direction(errors: &BTreeSet<WordError>) -> Option<Significant> {
    let flips = errors.iter().filter(|it| it.flipped().is_power_of_two());
    let flips: Vec<_> = flips.collect();
    let of = flips.len();
    let up = flips.iter().filter(|flip| flip.got > flip.expected).count();
    // A random flip falls as often as the data has ones.
    let ones = mean_share_of_ones(flips.iter().map(|flip| flip.expected));
    let both = [(true, up, 1.0 - ones), (false, of - up, ones)];
    let (rising, count, share) = both.into_iter().find(|way| 2 * way.1 > of)?;
    Some(Significant {
        pattern: Pattern::Direction { rising, count, of },
        chance: Chance::binomial(count, of, share).times(2.0),
    })
}

/// The least likely residue of one coordinate, modulo any power of two.
fn position(
    positions: &BTreeSet<[u32; 3]>,
    axis: usize,
    exposure: Exposure,
) -> Option<Significant> {
    let of = positions.len();
    let candidates = (1..=MAX_MODULUS_BITS).filter_map(|bits| {
        let modulus = 1 << bits;
        let mut counts = BTreeMap::<u32, usize>::new();
        for position in positions {
            *counts.entry(position[axis] % modulus).or_default() += 1;
        }
        let (residue, count) = counts.into_iter().max_by_key(|entry| entry.1)?;
        let share = exposure.share(axis, modulus, residue);
        let tried = f64::from(modulus * MAX_MODULUS_BITS * 3);
        // A residue that was never read means that the exposure is wrong, not the hardware.
        (share > 0.0).then(|| Significant {
            pattern: Pattern::Position {
                axis: AXES[axis],
                modulus,
                residue,
                count,
                of,
            },
            chance: Chance::binomial(count, of, share).times(tried),
        })
    });
    candidates.min_by(|a, b| a.chance.order(&b.chance))
}

fn recurring(errors: &BTreeSet<WordError>, exposure: Exposure) -> Option<Significant> {
    let struck: BTreeSet<_> = errors.iter().map(|it| (it.position, it.run)).collect();
    let (mut by_position, mut by_run) = (BTreeMap::new(), BTreeMap::new());
    for &(position, run) in &struck {
        *by_position.entry(position).or_insert(0usize) += 1;
        *by_run.entry(run).or_insert(0f64) += 1.0;
    }
    let returns = struck.len() - by_position.len();
    by_position.retain(|_, runs| *runs > 1);
    if by_position.is_empty() {
        return None;
    }
    // Among many errors some addresses recur by chance, and then only the persistent ones count.
    let tried = exposure.collision().recip();
    let mut persistent = Vec::new();
    for (&position, &runs) in by_position.iter().take(MOST_PERSISTENT_TRIED) {
        let chance = Chance::binomial(runs, struck.len(), exposure.share_of(position)).times(tried);
        if chance.is_below(SIGNIFICANT) {
            persistent.push((position, chance));
        }
    }
    let (mut positions, chances): (Vec<_>, Vec<_>) = persistent.into_iter().unzip();
    let likeliest = chances.into_iter().max_by(Chance::order);
    let chance = likeliest.unwrap_or_else(|| {
        positions = by_position.into_keys().collect();
        let within_runs: f64 = by_run.values().map(|count| count * count).sum();
        let pairs = ((struck.len() as f64).powi(2) - within_runs) / 2.0;
        // Each error meets this many errors of other runs, on average, at its own position.
        let meetings = pairs * exposure.collision() / struck.len() as f64;
        Chance::binomial(returns, struck.len(), meetings)
    });
    let pattern = Pattern::Recurring { positions };
    Some(Significant { pattern, chance })
}

impl Analysis {
    /// Whether nearly every wrong word differs in one bit, as with a weak memory cell or wire.
    pub fn is_single_bit_flips(&self) -> bool {
        self.errors > 0 && 10 * self.single_bit >= 9 * self.errors
    }

    /// The findings as sentences, the count of single-bit flips first.
    pub fn sentences(&self) -> Vec<String> {
        let (errors, single_bit) = (self.errors, self.single_bit);
        let flips = format!("{single_bit} of {errors} wrong words are single-bit flips.");
        let mut lines = vec![flips];
        lines.extend(self.patterns.iter().map(ToString::to_string));
        if self.patterns.is_empty() {
            lines.push("No pattern of bit, direction or position stands out from chance.".into());
        }
        lines
    }
}

impl fmt::Display for Significant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (by chance: {}).", self.pattern, self.chance)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let way = |rising| if rising { "0 to 1" } else { "1 to 0" };
        match *self {
            Self::Bit {
                bit,
                count,
                rising,
                of,
            } => {
                write!(
                    f,
                    "Bit {bit} is flipped in {count} of {of} distinct errors, "
                )?;
                if rising == 0 || rising == count {
                    write!(f, "always from {}", way(rising > 0))
                } else {
                    write!(f, "{rising} times from 0 to 1")
                }
            }
            Self::Direction { rising, count, of } => {
                let way = way(rising);
                write!(f, "{count} of {of} single-bit flips go from {way}")
            }
            Self::Position {
                axis,
                modulus,
                residue,
                count,
                of,
            } => {
                write!(
                    f,
                    "{count} of {of} wrong positions have {axis} mod {modulus} = {residue}"
                )
            }
            Self::Recurring { ref positions } => write_recurring(f, positions),
        }
    }
}

fn write_recurring(f: &mut fmt::Formatter<'_>, positions: &[[u32; 3]]) -> fmt::Result {
    const SHOWN: usize = 8;
    let last_used = |at: &[u32; 3]| at.iter().rposition(|&n| n > 0);
    let last_axis = positions.iter().filter_map(last_used).max();
    let spell = |[x, y, z]: &[u32; 3]| match last_axis {
        Some(2) => format!("({x}, {y}, {z})"),
        Some(1) => format!("({x}, {y})"),
        _ => x.to_string(),
    };
    let shown: Vec<_> = positions.iter().take(SHOWN).map(spell).collect();
    let more = if positions.len() > SHOWN { ", …" } else { "" };
    let shown = shown.join(", ");
    match positions.len() {
        1 => write!(f, "1 address recurs in several runs: {shown}"),
        count => write!(f, "{count} addresses recur in several runs: {shown}{more}"),
    }
}
