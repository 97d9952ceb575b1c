//! What a soak found.

use super::tally::{CAPACITY, Drained, Record};
use crate::{
    case::{Binding, Failure, Point, Texture, named_enum},
    device::driver::Called,
    random,
};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
    time::Duration,
};

/// Errors are kept up to these counts, so that one bad pass leaves room for later ones.
const KEPT_A_PASS: usize = 512;
const KEPT: usize = 16_384;

named_enum!(
    /// Which texels a thread reads.
    Walk {
        /// Sixteen neighbours, of which the next thread shares fifteen.
        Window = "window",
        /// A long run of its own.
        Run = "run",
        Random = "random",
    }
);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SoakTotals {
    /// Fetches checked, as the device counted them.
    pub point_fetches: u64,
    pub filtered_fetches: u64,
    pub by_reference: u64,
    /// The numbers of the multiprocessors that checked each kind.
    point_multiprocessors: BTreeSet<usize>,
    filter_multiprocessors: BTreeSet<usize>,
    pub largest_set_bytes: usize,
    /// Every wrong fetch, kept or not.
    pub errors: u64,
    pub errors_by_multiprocessor: BTreeMap<usize, u64>,
    /// Errors that found the device's buffer full, and so were only counted.
    pub overflow: u64,
    /// These go to another process apart, since many share one origin.
    #[serde(skip)]
    pub kept_errors: Vec<WrongFetch>,
    /// The call that ended the run early.
    pub failure: Option<Failure>,
    pub time: Duration,
    passes: u32,
}

/// One wrong fetch. A point fetch has one word, and zeros after it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrongFetch<O = Arc<Origin>> {
    pub origin: O,
    /// Which texture of the working set.
    pub tile: u32,
    /// x and y of a texel, or the number of a filtered fetch and 0.
    pub position: [u32; 2],
    pub expected: [u32; 4],
    pub got: [u32; 4],
    /// The same fetch, made again at once by the same thread.
    pub second_read: [u32; 4],
    /// The texel, read without the texture path.
    pub plain_load: Option<u32>,
    pub multiprocessor: u32,
    pub lane: u32,
    /// Counted from 1 when it is added to the totals.
    pub pass: u32,
}

impl<O> WrongFetch<O> {
    pub(super) fn with_origin<P>(&self, origin: P) -> WrongFetch<P> {
        WrongFetch {
            origin,
            tile: self.tile,
            position: self.position,
            expected: self.expected,
            got: self.got,
            second_read: self.second_read,
            plain_load: self.plain_load,
            multiprocessor: self.multiprocessor,
            lane: self.lane,
            pass: self.pass,
        }
    }
}

/// What a pass read, and how.
#[derive(Debug, Serialize, Deserialize)]
pub struct Origin {
    pub texture: Texture,
    pub binding: Binding,
    /// `None` for filtered fetches, which have `points` instead.
    pub walk: Option<Walk>,
    pub points: Vec<Point>,
    /// Textures in the working set.
    pub tiles: u32,
    /// Whether the expected words are what most multiprocessors returned.
    pub voted: bool,
}

/// The result of one pass.
pub(super) struct Checked {
    /// Like the next, by multiprocessor number.
    pub fetches: Vec<u64>,
    errors_by_multiprocessor: Vec<u64>,
    pub errors: u64,
    pub kept_errors: Vec<WrongFetch>,
}

impl Checked {
    /// An error that one multiprocessor repeats is described once.
    pub fn new(
        drained: Drained,
        describe: impl Fn(&Record) -> Called<Option<WrongFetch>>,
    ) -> Called<Self> {
        let mut seen = HashSet::new();
        let mut distinct: Vec<_> = (drained.records.iter())
            .filter(|it| seen.insert((it.tile, it.position, it.first, it.multiprocessor)))
            .zip(0..)
            .collect();
        // Shuffled, so that those that are kept are a fair sample.
        distinct.sort_by_key(|&(_, order)| random::mix(order));
        let kept = distinct.into_iter().take(KEPT_A_PASS);
        let kept_errors = kept.filter_map(|(record, _)| describe(record).transpose());
        Ok(Self {
            kept_errors: kept_errors.collect::<Called<_>>()?,
            fetches: drained.fetches,
            errors: drained.errors.iter().sum(),
            errors_by_multiprocessor: drained.errors,
        })
    }

    pub fn total(&self) -> u64 {
        self.fetches.iter().sum()
    }

    pub fn multiprocessors(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.fetches.len()).filter(|&number| self.fetches[number] > 0)
    }
}

impl SoakTotals {
    pub fn fetches(&self) -> u64 {
        self.point_fetches + self.filtered_fetches
    }

    /// How many multiprocessors checked both point and filtered fetches.
    pub fn multiprocessors_reached(&self) -> usize {
        (&self.point_multiprocessors & &self.filter_multiprocessors).len()
    }

    pub(super) fn add_points(&mut self, pass: Checked, binding: Binding, set_bytes: usize) {
        self.point_fetches += pass.total();
        self.point_multiprocessors.extend(pass.multiprocessors());
        self.largest_set_bytes = self.largest_set_bytes.max(set_bytes);
        self.add(pass, binding);
    }

    pub(super) fn add_filtered(&mut self, pass: Checked, binding: Binding) {
        self.filtered_fetches += pass.total();
        self.filter_multiprocessors.extend(pass.multiprocessors());
        self.add(pass, binding);
    }

    fn add(&mut self, pass: Checked, binding: Binding) {
        if binding == Binding::Reference {
            self.by_reference += pass.total();
        }
        self.errors += pass.errors;
        self.overflow += pass.errors.saturating_sub(CAPACITY as u64);
        let struck = pass.errors_by_multiprocessor.into_iter().enumerate();
        for (number, errors) in struck.filter(|&(_, errors)| errors > 0) {
            *self.errors_by_multiprocessor.entry(number).or_default() += errors;
        }
        let room = KEPT - self.kept_errors.len();
        self.passes += 1;
        for mut error in pass.kept_errors.into_iter().take(room) {
            error.pass = self.passes;
            self.kept_errors.push(error);
        }
    }
}
