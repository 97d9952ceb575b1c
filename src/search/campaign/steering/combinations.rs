//! Which combinations of three to six terms have been seen.
//!
//! There are too many to list, so they are sampled. A **projection** picks some of the terms, and
//! has a bit for each combination of those, at a hashed place. One that is used up gives way to the
//! next of an endless series, so the memory is fixed and there is always something left to find.

use super::terms;
use crate::random::{mix, nth};
use prefetch_index::prefetch_index;
use serde::{Deserialize, Serialize};

/// As many as a word has bits.
const PROJECTIONS: usize = 64;
const BITS: usize = 1 << 19;
/// So many projections in a row share out all the terms.
const PARTS: u64 = 12;
const LEAST_TERMS: usize = 3;
const MOST_TERMS: usize = 6;

/// A projection and a bit of it.
pub type Place = (u32, u32);

#[derive(Clone, Serialize, Deserialize)]
struct Projection {
    /// Its place in the series, which decides its terms.
    number: u64,
    seen: Vec<u64>,
}

impl Projection {
    fn new(number: u64) -> Self {
        Self {
            number,
            seen: vec![0; BITS / 64],
        }
    }

    fn has(&self, term: u64) -> bool {
        nth(term, self.number / PARTS) % PARTS == self.number % PARTS
    }

    /// Past half, most new combinations would be taken for old ones.
    fn is_full(&self) -> bool {
        let set: u32 = self.seen.iter().map(|word| word.count_ones()).sum();
        set as usize > BITS / 2
    }
}

#[derive(Clone, Copy)]
struct Term {
    name: u64,
    /// A bit for each projection that has it.
    projections: u64,
}

/// The combinations that a batch was the first to have, as far as it knew.
#[derive(Default)]
pub struct Unseen {
    /// The numbers of the projections that it was judged by.
    numbers: Vec<u64>,
    places: Vec<Place>,
}

/// What is kept from run to run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Seen {
    projections: Vec<Projection>,
    /// With those of the projections that have given way.
    count: u64,
}

impl Seen {
    fn terms(&self) -> Vec<Term> {
        let term = |name| {
            let having = self.projections.iter().rev().map(|it| it.has(name));
            Term {
                name,
                projections: having.fold(0, |bits, has| bits << 1 | u64::from(has)),
            }
        };
        terms::names().map(term).collect()
    }
}

#[derive(Clone)]
pub struct Combinations {
    seen: Seen,
    terms: Vec<Term>,
}

impl Default for Combinations {
    fn default() -> Self {
        let seen = Seen {
            projections: (0..PROJECTIONS as u64).map(Projection::new).collect(),
            count: 0,
        };
        let terms = seen.terms();
        Self { seen, terms }
    }
}

impl Combinations {
    /// Nothing if it is not of this version's sizes.
    pub fn resume(seen: Seen) -> Option<Self> {
        let fits = |it: &Projection| it.seen.len() == BITS / 64 && it.number < u64::MAX / 2;
        (seen.projections.len() == PROJECTIONS && seen.projections.iter().all(fits)).then(|| Self {
            terms: seen.terms(),
            seen,
        })
    }

    pub fn seen(&self) -> &Seen {
        &self.seen
    }

    pub fn count(&self) -> u64 {
        self.seen.count
    }

    /// The combinations of a case's terms that have not been seen.
    pub fn unseen_of(&self, terms: &[u16]) -> Vec<Place> {
        let mut projected = [(0, [0u64; MOST_TERMS]); PROJECTIONS];
        for term in terms.iter().map(|&index| self.terms[usize::from(index)]) {
            let mut projections = term.projections;
            while projections != 0 {
                let (count, names) = &mut projected[projections.trailing_zeros() as usize];
                if let Some(free) = names.get_mut(*count) {
                    (*free, *count) = (term.name, *count + 1);
                }
                projections &= projections - 1;
            }
        }
        let (mut places, mut sums) = (Vec::new(), [0u64; 1 << MOST_TERMS]);
        for (index, (count, names)) in projected.iter().enumerate() {
            let seen = &self.seen.projections[index].seen;
            for subset in 1..1usize << count {
                let (first, rest) = (subset.trailing_zeros() as usize, subset & (subset - 1));
                sums[subset] = names[first] ^ sums[rest];
                if subset.count_ones() as usize >= LEAST_TERMS {
                    let bit = mix(sums[subset]) as usize % BITS;
                    // The bits are too many for a core's cache, so all are asked for before any is read.
                    prefetch_index(seen, bit / 64);
                    places.push((index as u32, bit as u32));
                }
            }
        }
        places.retain(|&(index, bit)| {
            let seen = &self.seen.projections[index as usize].seen;
            seen[bit as usize / 64] >> (bit % 64) & 1 == 0
        });
        places
    }

    /// For places that [`Self::unseen_of`] gave.
    pub fn note(&self, places: Vec<Place>) -> Unseen {
        let numbers = self.seen.projections.iter().map(|it| it.number).collect();
        Unseen { numbers, places }
    }

    /// Takes in what some batches had. A projection gives way once it is full, or once `patience`
    /// batches together have had next to nothing new in it.
    pub fn learn<'a>(&mut self, batches: impl Iterator<Item = &'a Unseen>, patience: usize) {
        let Seen { projections, count } = &mut self.seen;
        let (mut asked, mut found) = ([0; PROJECTIONS], [0; PROJECTIONS]);
        for Unseen { numbers, places } in batches {
            // A batch is generated well before it is learned from, so its projections may be gone.
            for (index, &number) in numbers.iter().enumerate() {
                asked[index] += usize::from(projections[index].number == number);
            }
            for &(index, bit) in places {
                let (index, mask) = (index as usize, 1 << (bit % 64));
                if projections[index].number == numbers[index] {
                    let word = &mut projections[index].seen[bit as usize / 64];
                    found[index] += usize::from(*word & mask == 0);
                    *word |= mask;
                }
            }
        }
        *count = count.saturating_add(found.iter().sum::<usize>() as u64);
        let latest = projections.iter().map(|it| it.number).max().unwrap_or(0);
        let mut next = latest;
        for (index, projection) in projections.iter_mut().enumerate() {
            let is_exhausted = asked[index] >= patience && 2 * found[index] < asked[index];
            if is_exhausted || projection.is_full() {
                next += 1;
                *projection = Projection::new(next);
            }
        }
        if next > latest {
            self.terms = self.seen.terms();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_projection_with_nothing_new_gives_way_and_late_batches_leave_the_next_alone() {
        let (mut all, terms) = (Combinations::default(), Vec::from_iter(0..40));
        let first = all.note(all.unseen_of(&terms));
        all.learn([&first].into_iter(), 2);
        let count = all.count();
        assert!(count > 0 && all.unseen_of(&terms).is_empty());
        let barren = all.note(Vec::new());
        all.learn([&barren, &barren].into_iter(), 2);
        let unseen = all.unseen_of(&terms);
        assert!(!unseen.is_empty() && unseen != first.places);
        all.learn([&first, &barren].into_iter(), 2);
        assert_eq!((all.count(), all.unseen_of(&terms)), (count, unseen));
    }

    #[test]
    fn a_full_projection_gives_way_and_what_it_counted_stays() {
        let (mut all, past_half) = (Combinations::default(), BITS as u32 / 2 + 1);
        for rounds in 1..=2 {
            let batch = all.note((0..past_half).map(|bit| (0, bit)).collect());
            all.learn([&batch].into_iter(), 2);
            assert_eq!(all.count(), rounds * u64::from(past_half));
        }
    }
}
