//! Decisions that each take a fixed number of bytes, with the simplest outcome for zeros.

use super::swarm::Swarm;
use crate::case::Named;
use arbitrary::{Arbitrary, Unstructured};

pub struct Choices<'a>(Unstructured<'a>, Swarm);

impl<'a> Choices<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes), Swarm::default())
    }

    pub fn in_swarm(self, swarm: Swarm) -> Self {
        Self(self.0, swarm)
    }

    /// Splits off the next bytes, so that what follows does not depend on how many are read.
    pub fn section(&mut self, length: usize) -> Self {
        debug_assert!(length <= self.0.len(), "a section is too short");
        Self::new(self.0.bytes(length).unwrap_or_default()).in_swarm(self.1)
    }

    fn integer<T: Arbitrary<'a> + Default>(&mut self) -> T {
        debug_assert!(size_of::<T>() <= self.0.len(), "a section is too short");
        self.0.arbitrary().unwrap_or_default()
    }

    pub fn byte(&mut self) -> u8 {
        self.integer()
    }

    pub fn short(&mut self) -> u16 {
        self.integer()
    }

    pub fn word(&mut self) -> u32 {
        self.integer()
    }

    /// True for `in_256` of the byte's values.
    pub fn chance(&mut self, in_256: u8) -> bool {
        !self.byte() < in_256
    }

    /// Whether a case has a feature: as [`Self::chance`], unless the swarm has switched it off.
    pub fn flag(&mut self, name: &str, in_256: u8) -> bool {
        self.chance(in_256) && self.1.allows(name)
    }

    /// A number in `0..bound`, rising with the byte.
    pub fn below(&mut self, bound: u32) -> u32 {
        scaled(self.byte(), bound)
    }

    pub fn pick<T: Copy>(&mut self, values: &[T]) -> T {
        values[self.below(values.len() as u32) as usize]
    }

    pub fn weighted<T: Copy>(&mut self, table: &[(T, u32)]) -> T {
        self.weighted_among(table, |_| true)
    }

    /// As [`Self::weighted`], among the values that the swarm has left on.
    pub fn feature<T: Named>(&mut self, table: &[(T, u32)]) -> T {
        self.feature_among(table, |_| true)
    }

    /// The swarm gives way where it would leave no value.
    pub fn feature_among<T: Named>(
        &mut self,
        table: &[(T, u32)],
        allowed: impl Fn(T) -> bool,
    ) -> T {
        let swarm = self.1;
        let is_on = |value: T| allowed(value) && swarm.allows(value.name());
        let any_on = (table.iter()).any(|&(value, weight)| weight > 0 && is_on(value));
        self.weighted_among(table, |it| if any_on { is_on(it) } else { allowed(it) })
    }

    /// Chooses among the allowed entries, or gives the first entry if there is none.
    pub fn weighted_among<T: Copy>(
        &mut self,
        table: &[(T, u32)],
        allowed: impl Fn(T) -> bool,
    ) -> T {
        let entries = || table.iter().filter(|entry| allowed(entry.0));
        let total = entries().map(|entry| entry.1).sum();
        debug_assert!(total <= 256, "one byte cannot reach every entry");
        let mut rest = self.below(total);
        for &(value, weight) in entries() {
            if rest < weight {
                return value;
            }
            rest -= weight;
        }
        table[0].0
    }
}

/// Maps a byte onto `0..bound`.
pub fn scaled(byte: u8, bound: u32) -> u32 {
    ((u64::from(byte) * u64::from(bound)) >> 8) as u32
}
