//! A set of known deviations.

use super::Deviation;
use crate::case::Named;
use serde::{Deserialize, Serialize};
use std::ops::{BitAnd, BitOr};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deviations(u64);

impl Deviations {
    pub const NONE: Self = Self(0);

    pub fn insert(&mut self, deviation: Deviation) {
        self.0 |= 1 << deviation as u32;
    }

    pub fn contains(self, deviation: Deviation) -> bool {
        self.0 & 1 << deviation as u32 != 0
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// In the order of the table.
    pub fn iter(self) -> impl Iterator<Item = Deviation> {
        let all = Deviation::ALL.iter().copied();
        all.filter(move |&deviation| self.contains(deviation))
    }

    /// Every subset, from the empty one to the whole.
    pub fn subsets(self) -> Vec<Self> {
        let next = |set: &Self| (*set != self).then(|| Self(set.0.wrapping_sub(self.0) & self.0));
        let mut subsets: Vec<_> = std::iter::successors(Some(Self::NONE), next).collect();
        subsets.sort_by_key(|set| set.0.count_ones());
        subsets
    }
}

impl FromIterator<Deviation> for Deviations {
    fn from_iter<I: IntoIterator<Item = Deviation>>(deviations: I) -> Self {
        let mut set = Self::NONE;
        deviations.into_iter().for_each(|it| set.insert(it));
        set
    }
}

impl BitOr for Deviations {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Deviations {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
