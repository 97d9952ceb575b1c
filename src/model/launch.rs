//! Both oracles for a whole launch: from an output slot to what it may hold.

use super::{
    deviation::{self, Deviation, Deviations, Stale},
    documented::{Allowed, Bounds},
    lane::Lane,
    profile::{Grade, Profile},
    residency::Residency,
};
use crate::case::{
    Arithmetic, Case, Fetch, Instruction, Point, Points, Read, Schedule, Source, State, UNWRITTEN,
    Words,
};

/// A sum of fetches that has more right answers than this is held to the documents alone.
const MOST_ANSWERS: usize = 256;

pub struct LaunchModel<'a> {
    state: &'a State<'a>,
    case: &'a Case,
    pub schedule: Schedule<'a>,
    direct: bool,
    is_partly_mapped: bool,
    /// By fetch, then by lane.
    lanes: Vec<Vec<Lane<'a>>>,
}

impl<'a> LaunchModel<'a> {
    /// For a launch in the given state. The case is valid, and no misuse.
    pub fn new(state: &'a State<'a>) -> Self {
        let (case, schedule) = (state.case, state.case.schedule());
        let lane = |fetch: &'a Fetch, texture: usize| {
            let points = fetch.point_count();
            let rereads = schedule.fetches() / case.fetches.len() / fetch.textures.len() > points;
            let mapped = state.mapped[state.bounds[texture].memory].as_ref();
            Lane::new(fetch, state.source(texture), mapped, rereads)
        };
        let lanes = case.fetches.iter().map(|fetch| {
            fetch
                .textures
                .iter()
                .map(|&texture| lane(fetch, texture))
                .collect()
        });
        Self {
            state,
            case,
            schedule,
            direct: schedule.is_direct(),
            is_partly_mapped: state.mapped.iter().flatten().any(|it| !it.is_whole()),
            lanes: lanes.collect(),
        }
    }

    /// The same launch, at `step`, through references, if their earlier binds make them deviate.
    pub fn after_binds(&self, step: usize) -> Option<(Deviation, Self)> {
        let change =
            |&texture: &usize| deviation::after_binds(&self.case.binds_before(texture, step));
        let textures = || self.case.fetches.iter().flat_map(|fetch| &fetch.textures);
        let ((deviation, _), mut model) = (textures().find_map(change)?, Self::new(self.state));
        for (lane, texture) in model.lanes.iter_mut().flatten().zip(textures()) {
            lane.change_unit = change(texture).map_or(lane.change_unit, |(_, change)| change);
        }
        Some((deviation, model))
    }

    /// The only read of a slot, or the first of those that it sums.
    pub fn first_read(&self, slot: usize) -> Read {
        let direct = Read {
            thread: slot,
            trip: 0,
            fetch: 0,
            lane: 0,
            point: slot,
        };
        if self.direct {
            direct
        } else {
            self.schedule.slot_reads(slot).next().unwrap_or(direct)
        }
    }

    /// The texture, instruction and point of [`Self::first_read`].
    pub fn first_fetch(&self, slot: usize) -> (Source<'a>, Instruction, Point) {
        let read = self.first_read(slot);
        let Lane { source, fetch, .. } = *self.lane(&read);
        (source, fetch.instruction, fetch.point(read.point))
    }

    fn lane(&self, read: &Read) -> &Lane<'a> {
        &self.lanes[read.fetch][read.lane]
    }

    /// Whether the texels of [`Self::first_read`] are mapped.
    pub fn first_residency(&self, slot: usize) -> Residency {
        let read = self.first_read(slot);
        self.lane(&read).residency(read.point)
    }

    /// Whether a fetch of the slot reads a sparse array where its residency is left open.
    fn has_open_residency(&self, slot: usize) -> bool {
        let is_open = |read: Read| self.lane(&read).residency(read.point) == Residency::Open;
        self.is_partly_mapped && self.schedule.slot_reads(slot).any(is_open)
    }

    /// The kernel's arithmetic on a slot's fetches, unless one of them is not known.
    fn compute(
        &self,
        math: Arithmetic,
        slot: usize,
        fetched: impl Fn(&Lane, usize) -> Option<[u32; 4]>,
    ) -> Option<[u32; 4]> {
        let mut reads = self.schedule.slot_reads(slot);
        reads.try_fold(Arithmetic::START, |sum, read| {
            Some(math.take(sum, fetched(self.lane(&read), read.point)?, read.trip))
        })
    }

    /// What Hopper leaves in a slot, padded with zeros.
    pub fn answer(&self, slot: usize) -> [u32; 4] {
        let Some(math) = self.case.kernel.arithmetic else {
            let read = self.first_read(slot);
            return self.lane(&read).answer(read.point);
        };
        let words = self.compute(math, slot, |lane, point| Some(lane.answer(point)));
        words.unwrap_or_default()
    }

    /// A quick way to learn that every slot of a run is [`Grade::Exact`] where Hopper's
    /// bits are tried. When it is false, the slots need grading one by one.
    pub fn plainly_exact(&self, words: &Words) -> bool {
        let (Words::All(words), true) = (words, self.direct) else {
            return false;
        };
        let lane = &self.lanes[0][0];
        let (fetch, used) = (lane.fetch, lane.fetch.used as usize);
        let is_whole = fetch.form.guard.is_none() && lane.used() == used.into();
        if lane.may_deviate()
            || lane.is_partly_mapped()
            || !is_whole
            || lane.is_load()
            || words.len() != fetch.point_count() * used
        {
            return false;
        }
        let unit = lane.hopper();
        let agrees = |point: &Point, got: &[u32]| {
            unit.fetch(point)
                .iter()
                .zip(got)
                .all(|(right, got)| right == got)
        };
        let mut slots = words.chunks_exact(used).enumerate();
        match &fetch.points {
            Points::List(points) => slots.all(|(slot, got)| agrees(&points[slot], got)),
            Points::Sweep { .. } => slots.all(|(slot, got)| agrees(&fetch.point(slot), got)),
        }
    }

    /// The one value that the documents allow in a slot, if there is just one.
    pub fn promised(&self, slot: usize) -> Option<[u32; 4]> {
        match self.case.kernel.arithmetic {
            Some(math) => {
                self.compute(math, slot, |lane, point| lane.promised(point, math.words()))
            }
            None => {
                let read = self.first_read(slot);
                self.lane(&read).promised(read.point, 4)
            }
        }
    }

    /// The documented set of a slot. There is none for a load, or for arithmetic on a fetch that
    /// may be a known deviation.
    pub fn allowed(&self, slot: usize) -> Option<Allowed> {
        let Some(math) = self.case.kernel.arithmetic else {
            let read = self.first_read(slot);
            let lane = Some(self.lane(&read)).filter(|lane| !lane.is_load())?;
            return Some(lane.allowed(read.point, None).into_owned());
        };
        (self.possible(slot).is_empty()).then(|| self.bounds(math, slot))
    }

    /// What the documents allow after the kernel's arithmetic, if no fetch deviates.
    fn bounds(&self, math: Arithmetic, slot: usize) -> Allowed {
        let mut bounds = Bounds::new(math);
        for read in self.schedule.slot_reads(slot) {
            bounds.take(&self.lane(&read).allowed(read.point, None), read.trip);
        }
        bounds.allowed()
    }

    /// The known deviations that the fetches of a slot can show.
    fn possible(&self, slot: usize) -> Deviations {
        let reads = self.schedule.slot_reads(slot);
        reads.fold(Deviations::NONE, |all, it| all | self.lane(&it).possible)
    }

    /// Everything that Hopper can leave in a slot under a driver that has mended these deviations,
    /// in rising order, unless that is too much to list.
    fn answers(&self, slot: usize, mended: Deviations) -> Option<Vec<[u32; 4]>> {
        let Some(math) = self.case.kernel.arithmetic else {
            let read = self.first_read(slot);
            return Some(self.lane(&read).answers(read.point, mended));
        };
        let mut sums = vec![Arithmetic::START];
        for read in self.schedule.slot_reads(slot) {
            let fetched = self.lane(&read).answers(read.point, mended);
            let with_each = |&sum| fetched.iter().map(move |&it| math.take(sum, it, read.trip));
            sums = sums.iter().flat_map(with_each).collect();
            sums.sort_unstable();
            sums.dedup();
            if sums.len() > MOST_ANSWERS {
                return None;
            }
        }
        Some(sums)
    }

    /// [`Self::answers`] under each driver that could be, starting with the one that was measured.
    fn answers_by_driver(&self, slot: usize) -> impl Iterator<Item = Option<Vec<[u32; 4]>>> {
        let drivers = self.possible(slot).subsets().into_iter();
        drivers.map(move |mended| self.answers(slot, mended))
    }

    /// Whether a slot has more than one right answer on one device, so that two launches may differ.
    pub fn depends_on_lanes(&self, slot: usize) -> bool {
        self.has_open_residency(slot)
            || (self.answers_by_driver(slot)).any(|answers| answers.is_none_or(|it| it.len() > 1))
    }

    /// Whether mending a known deviation would change what a slot holds.
    pub fn depends_on_driver(&self, slot: usize) -> bool {
        let mut by_driver = self.answers_by_driver(slot);
        let measured = by_driver.next();
        by_driver.any(|answers| Some(answers) != measured)
    }

    /// Makes a slot's words comparable: after arithmetic, any NaN stands for a NaN.
    pub fn settle(&self, words: [u32; 4]) -> [u32; 4] {
        self.case
            .kernel
            .arithmetic
            .map_or(words, |math| math.settle(words))
    }

    /// The known deviation by which one of a slot's fetches reads other memory, if that can leave
    /// these words.
    fn stray(&self, slot: usize, words: [u32; 4]) -> Option<Deviation> {
        let (read, math) = (self.first_read(slot), self.case.kernel.arithmetic);
        let could_stray = |_: &Deviation| match math {
            // A sum starts as unwritten memory does, and straying fetches may add only zeros to it.
            Some(math) => words[0] != UNWRITTEN || math.accumulate,
            None => {
                let lane = self.lane(&read);
                words[0] != UNWRITTEN && lane.has_right_absent_channels(read.point, words)
            }
        };
        let stray = self.schedule.slot_reads(slot).find_map(|read| {
            let Lane { source, fetch, .. } = self.lane(&read);
            let point = Some(fetch.point(read.point)).filter(|_| !fetch.skips(read.point))?;
            deviation::strays(source, &fetch.instruction, &point)
        });
        stray.filter(could_stray)
    }

    /// The known deviation by which a part of a slot's fetch is stale, if the rest is right.
    fn stale(&self, slot: usize, mut words: [u32; 4]) -> Option<Deviation> {
        let read = self.first_read(slot);
        let Lane { source, fetch, .. } = *self.lane(&read);
        let (deviation, part) = deviation::stale_part(self.case, fetch)?;
        let is_rest_right = match part {
            Stale::Word(word) => {
                words[word] = self.answer(slot)[word];
                let others = self.grade_by_oracle(Profile::HopperFirst, slot, words);
                !others.is_rejected()
            }
            Stale::Offset => {
                deviation::at_every_offset(source, fetch.instruction, fetch.point(read.point))
                    .any(|fetched| fetch.leaves(read.point, || fetched) == words)
            }
        };
        is_rest_right.then_some(deviation)
    }

    /// What is known to be able to leave these words in a slot. A stray comes first, since a race
    /// counts on some devices only.
    pub fn stray_or_race(&self, slot: usize, words: [u32; 4]) -> Option<Deviation> {
        let stray = self.stray(slot, words);
        stray.or_else(|| self.stale(slot, words)).or_else(|| {
            deviation::races(self.case).find_map(|(deviation, race)| {
                let (source, instruction, point) = self.first_fetch(slot);
                (race.explains)(&source, &instruction, &point, words).then_some(deviation)
            })
        })
    }

    /// `words` is padded with zeros.
    pub fn grade(&self, profile: Profile, slot: usize, words: [u32; 4]) -> Grade {
        match self.grade_by_oracle(profile, slot, self.settle(words)) {
            Grade::Wrong | Grade::Inexact | Grade::Differs
                if let Some(deviation) = self.stray_or_race(slot, words) =>
            {
                Grade::Deviates {
                    deviation,
                    exact: false,
                }
            }
            grade => grade,
        }
    }

    fn grade_by_oracle(&self, profile: Profile, slot: usize, words: [u32; 4]) -> Grade {
        if profile == Profile::Documented || self.has_open_residency(slot) {
            return self.grade_by_documents(slot, words);
        }
        let (is_usual, math) = (self.answer(slot) == words, self.case.kernel.arithmetic);
        if is_usual && (math.is_some() || !self.lane(&self.first_read(slot)).may_deviate()) {
            return Grade::Exact;
        }
        let is_among = |answers: Option<Vec<_>>| answers.is_some_and(|it| it.contains(&words));
        let is_right = is_usual || self.answers_by_driver(slot).any(is_among);
        // The documents take up to a thousand times as long, so they are asked only if that can matter.
        let possible = self.possible(slot);
        match (is_right, self.depends_on_driver(slot)) {
            (true, false) => return Grade::Exact,
            (true, true) if !possible.iter().any(Deviation::breaks_a_rule) => {
                let deviates = |deviation| Grade::Deviates {
                    deviation,
                    exact: true,
                };
                let shown = possible.iter().next().filter(|_| is_usual);
                return shown.map_or(Grade::Exact, deviates);
            }
            (false, false) if !self.has_unknown_bits(slot) && self.stray(slot, words).is_some() => {
                return Grade::Wrong;
            }
            _ => {}
        }
        let by_documents = self.grade_by_documents(slot, words);
        if is_right {
            return match by_documents {
                Grade::Deviates { deviation, .. } => Grade::Deviates {
                    deviation,
                    exact: true,
                },
                _ => Grade::Exact,
            };
        }
        match profile.unlike_hopper(by_documents) {
            Grade::Inexact if self.has_unknown_bits(slot) => by_documents,
            Grade::Inexact if self.suits_a_mended_driver(slot, words) => Grade::Bounded,
            grade => grade,
        }
    }

    fn grade_by_documents(&self, slot: usize, words: [u32; 4]) -> Grade {
        if self.case.kernel.arithmetic.is_none() {
            let read = self.first_read(slot);
            return self.lane(&read).grade_by_documents(read.point, words);
        }
        match self.promised(slot) {
            Some(promised) if promised == words => Grade::Exact,
            Some(_) => Grade::Wrong,
            None => match self.allowed(slot) {
                Some(allowed) if !allowed.contains(words, 4) => Grade::Wrong,
                Some(allowed) if !allowed.is_anything(self.schedule.width()) => Grade::Bounded,
                _ => Grade::Open,
            },
        }
    }

    /// Whether Hopper's bits for a slot were never measured, or are too many to list.
    fn has_unknown_bits(&self, slot: usize) -> bool {
        deviation::refuses(self.case) || self.answers_by_driver(slot).any(|it| it.is_none())
    }

    /// A driver may mend a deviation in another way than ours, which rounds differently. So where a
    /// deviation decides the result, any that keeps within a documented bound is right too.
    fn suits_a_mended_driver(&self, slot: usize, words: [u32; 4]) -> bool {
        let allowed = || match self.case.kernel.arithmetic {
            Some(math) => Some(self.bounds(math, slot)),
            None => self.allowed(slot),
        };
        let holds = |it: Allowed| it.contains(words, 4) && !it.is_anything(self.schedule.width());
        self.depends_on_driver(slot) && allowed().is_some_and(holds)
    }
}
