//! Sets of result words.

use crate::case::Mask;
use std::fmt;

/// The results that the documents allow for one fetch, word by word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allowed(pub(super) [WordSet; 4]);

impl Allowed {
    pub(super) const NOTHING: Self = Self([WordSet::EMPTY; 4]);
    pub const ANYTHING: Self = Self([WordSet::ANY; 4]);

    pub fn exactly(words: [u32; 4]) -> Self {
        Self(words.map(WordSet::of))
    }

    /// The other words are 0.
    pub fn using(mut self, used: impl Into<Mask>) -> Self {
        let used = used.into();
        let unused = (0..4).filter(|&word| !used.has(word));
        unused.for_each(|word| self.0[word] = WordSet::of(0));
        self
    }

    /// Whether the used words are all allowed.
    pub fn contains(&self, words: [u32; 4], used: impl Into<Mask>) -> bool {
        (used.into().words()).all(|word| self.0[word].contains(words[word]))
    }

    pub fn word(&self, index: usize) -> WordSet {
        self.0[index]
    }

    /// Whether the documents say nothing about the used words.
    pub fn is_anything(&self, used: impl Into<Mask>) -> bool {
        used.into().words().all(|word| self.0[word].is_anything())
    }
}

const CAPACITY: usize = 12;

/// Bit patterns, as separate rising ranges. Past its capacity it joins the two closest, so it may
/// grow beyond what was inserted but never loses a pattern.
#[derive(Clone, Copy, Debug)]
pub struct WordSet {
    /// One spare, for the moment between inserting and joining.
    ranges: [[u32; 2]; CAPACITY + 1],
    count: usize,
}

impl WordSet {
    pub(super) const EMPTY: Self = Self {
        ranges: [[0; 2]; CAPACITY + 1],
        count: 0,
    };
    pub(super) const ANY: Self = Self {
        ranges: [[0, u32::MAX]; CAPACITY + 1],
        count: 1,
    };

    fn of(word: u32) -> Self {
        Self {
            ranges: [[word; 2]; CAPACITY + 1],
            count: 1,
        }
    }

    /// The first and last pattern of each range, both included.
    pub fn ranges(&self) -> &[[u32; 2]] {
        &self.ranges[..self.count]
    }

    pub fn contains(&self, word: u32) -> bool {
        let mut ranges = self.ranges().iter();
        ranges.any(|&[first, last]| (first..=last).contains(&word))
    }

    pub fn only(&self) -> Option<u32> {
        match *self.ranges() {
            [[first, last]] if first == last => Some(first),
            _ => None,
        }
    }

    pub fn is_anything(&self) -> bool {
        *self == Self::ANY
    }

    pub(super) fn insert(&mut self, word: u32) {
        self.insert_range(word, word);
    }

    pub(super) fn insert_range(&mut self, mut first: u32, mut last: u32) {
        let mut start = 0;
        while start < self.count && self.ranges[start][1].saturating_add(1) < first {
            start += 1;
        }
        let mut end = start;
        while end < self.count && self.ranges[end][0] <= last.saturating_add(1) {
            first = first.min(self.ranges[end][0]);
            last = last.max(self.ranges[end][1]);
            end += 1;
        }
        if end < self.count {
            self.ranges.copy_within(end..self.count, start + 1);
        }
        self.ranges[start] = [first, last];
        self.count = self.count + 1 - (end - start);
        if self.count > CAPACITY {
            let gaps = self.ranges.windows(2).map(|pair| [pair[0][1], pair[1][0]]);
            if let Some([from, to]) = gaps.min_by_key(|[from, to]| to - from) {
                self.insert_range(from, to);
            }
        }
    }
}

impl PartialEq for WordSet {
    fn eq(&self, other: &Self) -> bool {
        self.ranges() == other.ranges()
    }
}

impl Eq for WordSet {}

impl fmt::Display for WordSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_anything() {
            return f.write_str("anything");
        }
        for (index, &[first, last]) in self.ranges().iter().enumerate() {
            write!(f, "{}{first:08x}", if index == 0 { "" } else { " or " })?;
            if last > first {
                write!(f, "..{last:08x}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn a_set_is_exact_up_to_its_capacity_and_never_loses_a_word() {
        let mut random = Random::new(1);
        for inserts in (1..40).cycle().take(400) {
            let (mut set, mut truth) = (WordSet::EMPTY, [false; 200]);
            for _ in 0..inserts {
                let first = random.below(196);
                let last = first + random.below(4);
                set.insert_range(first, last);
                truth[first as usize..=last as usize].fill(true);
            }
            for (word, inserted) in (0..).zip(truth) {
                assert!(set.contains(word) == inserted || (!inserted && inserts > CAPACITY));
            }
            assert!(
                set.ranges()
                    .windows(2)
                    .all(|pair| pair[0][1] + 1 < pair[1][0])
            );
        }
    }

    #[test]
    fn a_set_prints_its_ranges() {
        let mut set = WordSet::EMPTY;
        set.insert_range(0xffff_fff0, u32::MAX);
        set.insert(7);
        assert_eq!(set.to_string(), "00000007 or fffffff0..ffffffff");
        set.insert_range(0, 0xffff_ffef);
        assert_eq!(set.to_string(), "anything");
    }
}
