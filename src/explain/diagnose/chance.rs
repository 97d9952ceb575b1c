//! Probabilities, held as logarithms because those of real patterns underflow an `f64`.

use serde::Serialize;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Chance {
    log10: f64,
}

impl Chance {
    const CERTAIN: Self = Self { log10: 0.0 };

    /// An upper bound on the chance of `count` or more hits in `trials`, each with chance `share`.
    pub fn binomial(count: usize, trials: usize, share: f64) -> Self {
        let (hits, misses) = (count as f64, (trials - count) as f64);
        if count == 0 || hits <= trials as f64 * share {
            return Self::CERTAIN;
        }
        let ways = (1..=count).map(|index| ((misses + index as f64) / index as f64).log10());
        let exactly = ways.sum::<f64>() + hits * share.log10() + misses * (1.0 - share).log10();
        // Above the mean, the terms of the tail fall faster than a series with this ratio.
        let ratio = misses / (hits + 1.0) * share / (1.0 - share);
        Self { log10: exactly }.times((1.0 - ratio).recip())
    }

    /// A bound on the chance of at least one hit in several tries.
    pub fn times(self, tries: f64) -> Self {
        Self {
            log10: (self.log10 + tries.log10()).min(0.0),
        }
    }

    pub fn order(&self, other: &Self) -> std::cmp::Ordering {
        self.log10.total_cmp(&other.log10)
    }

    #[cfg(test)]
    pub fn log10(self) -> f64 {
        self.log10
    }

    pub fn is_below(self, limit: f64) -> bool {
        self.log10 < limit.log10()
    }
}

impl fmt::Display for Chance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "under 1 in 10^{}", (-self.log10).floor())
    }
}
