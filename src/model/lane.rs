//! Both oracles for one fetch on one texture: from a point to what it may return.

use super::{
    deviation::{self, ChangeUnit, Deviation, Deviations},
    documented::{self, Allowed},
    hopper,
    profile::Grade,
    residency::Residency,
};
use crate::case::{Fetch, Mapped, Mask, NOT_RESIDENT, Op, Point, Source, UNWRITTEN};
use std::{
    borrow::Cow,
    cell::{Cell, OnceCell},
};

/// The documented sets of a fetch with more points are not kept.
const MOST_SETS: usize = 1 << 16;

/// One fetch of the case on one of its textures.
pub(super) struct Lane<'a> {
    pub fetch: &'a Fetch,
    pub source: Source<'a>,
    /// What a sparse array has mapped, unless that is everything.
    partly_mapped: Option<&'a Mapped>,
    /// The known deviation by which the rest of it gives these words, and not zeros.
    unmapped: Option<(Deviation, [u32; 4])>,
    hopper: OnceCell<hopper::Unit<'a>>,
    documented: OnceCell<documented::Unit<'a>>,
    /// The known deviations that its results can show.
    pub possible: Deviations,
    /// What a known deviation makes of the unit.
    pub change_unit: ChangeUnit,
    /// Hopper's answer for each point, kept only when points are read more than once.
    answers: Vec<Cell<Option<[u32; 4]>>>,
    /// The documented set of each of those.
    sets: OnceCell<Vec<OnceCell<Box<Allowed>>>>,
}

impl<'a> Lane<'a> {
    pub fn new(
        fetch: &'a Fetch,
        source: Source<'a>,
        mapped: Option<&'a Mapped>,
        rereads: bool,
    ) -> Self {
        let partly_mapped = mapped.filter(|it| !it.is_whole());
        let unmapped = partly_mapped.and_then(|_| deviation::unmapped(&source, &fetch.instruction));
        Self {
            fetch,
            source,
            partly_mapped,
            unmapped,
            hopper: OnceCell::new(),
            sets: OnceCell::new(),
            documented: OnceCell::new(),
            change_unit: |unit| unit,
            possible: match fetch.instruction.op {
                Op::Load => Deviations::NONE,
                _ => {
                    deviation::possible(&source, &fetch.instruction)
                        | unmapped.iter().map(|it| it.0).collect()
                }
            },
            answers: vec![Cell::new(None); if rereads { fetch.point_count() } else { 0 }],
        }
    }

    pub fn hopper(&self) -> &hopper::Unit<'a> {
        let unit = || hopper::Unit::new(self.source, self.fetch.instruction);
        self.hopper.get_or_init(|| (self.change_unit)(unit()))
    }

    pub fn may_deviate(&self) -> bool {
        !self.possible.is_empty()
    }

    pub fn is_partly_mapped(&self) -> bool {
        self.partly_mapped.is_some()
    }

    pub fn residency(&self, index: usize) -> Residency {
        match self.partly_mapped.filter(|_| !self.fetch.skips(index)) {
            Some(mapped) => {
                let (instruction, point) = (&self.fetch.instruction, &self.fetch.point(index));
                Residency::of(mapped, &self.source, instruction, point)
            }
            None => Residency::Mapped,
        }
    }

    pub fn used(&self) -> Mask {
        self.fetch.mask()
    }

    pub fn is_load(&self) -> bool {
        self.fetch.instruction.op == Op::Load
    }

    /// Hopper's words, with 0 for those that the kernel does not use.
    pub fn answer(&self, index: usize) -> [u32; 4] {
        let kept = self.answers.get(index);
        kept.and_then(Cell::get).unwrap_or_else(|| {
            let point = self.fetch.point(index);
            let words = self.fetch.leaves(index, || match self.is_load() {
                true => self.load(&point),
                false if self.residency(index) == Residency::Unmapped => {
                    self.not_resident(Deviations::NONE)
                }
                false => self.hopper().fetch(&point),
            });
            kept.inspect(|kept| kept.set(Some(words)));
            words
        })
    }

    /// Hopper's words for a fetch from unmapped memory, under a driver that has mended these deviations.
    fn not_resident(&self, mended: Deviations) -> [u32; 4] {
        let deviant = self.unmapped.filter(|it| !mended.contains(it.0));
        self.marked(deviant.map_or([0; 4], |it| it.1))
    }

    /// The words as the kernel leaves them when the residency predicate is false (MAP-3).
    fn marked(&self, mut words: [u32; 4]) -> [u32; 4] {
        words[self.used().words().next().unwrap_or(0)] ^= NOT_RESIDENT;
        words
    }

    /// Every answer that Hopper can give under a driver that has mended these deviations. There is
    /// more than one for the rare fetch that depends on its neighbours in the warp.
    pub fn answers(&self, index: usize, mended: Deviations) -> Vec<[u32; 4]> {
        let has_one = || self.hopper().orders() == 1 && (mended & self.possible).is_empty();
        let residency = self.residency(index);
        if self.is_load() || has_one() || residency == Residency::Open {
            return vec![self.answer(index)];
        }
        if residency == Residency::Unmapped {
            return vec![self.fetch.leaves(index, || self.not_resident(mended))];
        }
        let operands = (self.source, self.fetch.instruction, self.fetch.point(index));
        let (source, instruction, point) = deviation::mend(mended, operands);
        let mut unit = (self.change_unit)(hopper::Unit::new(source, instruction));
        let in_order = |order| {
            unit.take_order(order);
            self.fetch.leaves(index, || unit.fetch(&point))
        };
        let mut answers: Vec<_> = (0..self.hopper().orders()).map(in_order).collect();
        answers.sort_unstable();
        answers.dedup();
        answers
    }

    /// Whether the words that stand for no stored channel are as documented. Not even a fetch from
    /// the wrong memory changes those.
    pub fn has_right_absent_channels(&self, index: usize, words: [u32; 4]) -> bool {
        let stored = match self.fetch.instruction.op {
            Op::Gather => 4,
            _ => self.source.layout.viewed_format(self.source.view).1 as usize,
        };
        words[stored..] == self.answer(index)[stored..] || {
            let allowed = self.allowed(index, None);
            (stored..4).all(|word| allowed.word(word).contains(words[word]))
        }
    }

    fn load(&self, point: &Point) -> [u32; 4] {
        let layout = &self.source.layout;
        let texel =
            &self.source.texels[layout.element_start(0, point.at)..][..layout.element_bytes()];
        let mut channels = texel.chunks(layout.format.channel_bytes().unwrap_or(4));
        std::array::from_fn(|_| channels.next().map_or(0, crate::case::little_endian))
    }

    /// What the documents allow, with 0 for the words that the kernel does not use. Given a result,
    /// it may be only enough of that to show the result to be one of several allowed.
    pub fn allowed(&self, index: usize, result: Option<[u32; 4]>) -> Cow<'_, Allowed> {
        let work_out = |result: Option<[u32; 4]>| {
            let residency = self.residency(index);
            if residency == Residency::Open {
                return Allowed::ANYTHING.using(self.used());
            }
            if self.is_load() || self.fetch.skips(index) {
                return Allowed::exactly(self.answer(index));
            }
            if residency == Residency::Unmapped {
                return Allowed::exactly(self.fetch.leaves(index, || self.marked([0; 4])));
            }
            let unit = || documented::Unit::new(self.source, self.fetch.instruction);
            let unit = self.documented.get_or_init(unit);
            let is_enough = |set: &Allowed| {
                let words = || self.used().words();
                result.is_some_and(|result| words().all(|at| set.word(at).contains(result[at])))
                    && words().any(|at| set.word(at).only().is_none())
            };
            unit.allowed_until(&self.fetch.point(index), &is_enough)
                .using(self.used())
        };
        let empty = || vec![OnceCell::new(); self.answers.len().min(MOST_SETS)];
        match self.sets.get_or_init(empty).get(index) {
            Some(kept) => Cow::Borrowed(kept.get_or_init(|| work_out(None).into())),
            None => Cow::Owned(work_out(result)),
        }
    }

    /// The first `count` words, if the documents leave each only one value.
    pub fn promised(&self, index: usize, count: usize) -> Option<[u32; 4]> {
        let (allowed, mut words) = (self.allowed(index, None), [0; 4]);
        for (word, value) in words.iter_mut().enumerate().take(count) {
            *value = allowed.word(word).only()?;
        }
        (!self.may_deviate()).then_some(words)
    }

    pub fn grade_by_documents(&self, index: usize, words: [u32; 4]) -> Grade {
        let (allowed, used) = (self.allowed(index, Some(words)), self.used());
        if !allowed.contains(words, 4) {
            let (point, instruction) = (self.fetch.point(index), &self.fetch.instruction);
            let explains = || match self.residency(index) {
                Residency::Unmapped => {
                    Some(self.unmapped?.0).filter(|_| words == self.answer(index))
                }
                _ => deviation::explains(&self.source, instruction, &point, words, used),
            };
            let named =
                (self.may_deviate() && !self.fetch.skips(index) && used.keep(words) == words)
                    .then(explains);
            named
                .flatten()
                .map_or(Grade::Wrong, |deviation| Grade::Deviates {
                    deviation,
                    exact: false,
                })
        } else if !self.is_load() && used.words().all(|word| words[word] == UNWRITTEN) {
            Grade::Wrong
        } else if allowed.is_anything(used) {
            Grade::Open
        } else if used.words().all(|word| allowed.word(word).only().is_some()) {
            Grade::Exact
        } else {
            Grade::Bounded
        }
    }
}
