//! Finds the single change to a case under which the model returns the wrong values.

use super::{
    Bench, Subject,
    candidates::{Area, Candidate, candidates},
};
use crate::{
    case::{Arithmetic, Case, Read, State, UNWRITTEN},
    device::judge::{Kind, Mismatch},
    model::{Grade, LaunchModel, Profile, Residency, documented, hopper},
    search::minimize,
};
use serde::Serialize;

/// How many wrong results, and how many right ones, each change is tried on.
const TRIED: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SingleChange {
    pub change: String,
    pub area: Area,
    #[serde(skip)]
    pub rule: Option<&'static str>,
    /// It gives every one of this many wrong results.
    pub wrong: usize,
    /// How many right results were tried too, and how many of them it leaves right.
    pub right: usize,
    pub right_kept: usize,
    /// Other changes that the results cannot tell from it.
    pub rivals: Vec<String>,
}

/// A slot and what it held.
type Held = (usize, [u32; 4]);

struct Search<'a> {
    case: &'a Case,
    state: &'a State<'a>,
    model: &'a LaunchModel<'a>,
    /// The first wrong read. Changes apply to its fetch and lane.
    suspect: Read,
    /// Whether the device's rounding is its own, so that only a documented set can be asked for.
    is_loose: bool,
}

pub fn single_change(subject: &Subject) -> Option<SingleChange> {
    let (case, finding) = (&subject.case, subject.finding()?);
    let first = finding.mismatches.first()?;
    let state = State::before(case, first.step);
    let model = LaunchModel::new(&state);
    // Every candidate reads texels, so each would fit an unmapped fetch that returns some.
    if model.first_residency(first.slot) != Residency::Mapped {
        return None;
    }
    let suspect = model.first_read(first.slot);
    let is_loose = subject.oracle.profile != Profile::Hopper && finding.kind != Kind::Inexact;
    let search = Search {
        case,
        state: &state,
        model: &model,
        suspect,
        is_loose,
    };

    let alike = |it: &&Mismatch| {
        (it.step, it.binding) == (first.step, first.binding)
            && search.is_suspect(&model.first_read(it.slot))
    };
    let wrong: Vec<Held> = finding
        .mismatches
        .iter()
        .filter(alike)
        .take(TRIED)
        .map(|it| (it.slot, it.got))
        .collect();
    let is_right = |&(slot, words): &Held| {
        search.is_suspect(&model.first_read(slot))
            && matches!(
                model.grade(subject.oracle.profile, slot, words),
                Grade::Exact | Grade::Bounded | Grade::Differs
            )
    };
    let (width, run) = (model.schedule.width(), subject.telling_run(first.step));
    let right: Vec<Held> = run
        .iter()
        .flat_map(|run| run.words.slots(width))
        .filter(is_right)
        .take(TRIED)
        .collect();

    let fetch = &case.fetches[suspect.fetch];
    let all = candidates(
        &state,
        first.step,
        fetch.instruction,
        fetch.textures[suspect.lane],
        &fetch.textures,
    );
    let fitting = all
        .iter()
        .filter(|candidate| wrong.iter().all(|held| search.gives(candidate, held)));
    let kept = |candidate| {
        right
            .iter()
            .filter(|held| search.gives(candidate, held))
            .count()
    };
    let mut fitting: Vec<_> = fitting
        .map(|candidate| (candidate, kept(candidate)))
        .collect();
    // A change to a descriptor would act on every fetch, so a right one that it spoils refutes it.
    fitting.retain(|&(candidate, kept)| candidate.area != Area::Descriptor || kept == right.len());
    fitting.sort_by_key(|&(_, kept)| kept < right.len());
    let (best, right_kept) = *fitting.first()?;
    Some(SingleChange {
        change: best.name.clone(),
        area: best.area,
        rule: best.rule,
        wrong: wrong.len(),
        right: right.len(),
        right_kept,
        rivals: fitting[1..]
            .iter()
            .filter(|rival| rival.1 >= right_kept)
            .map(|rival| rival.0.name.clone())
            .collect(),
    })
}

/// A minimized case has too few texels to tell some changes apart. This runs it with more, and
/// keeps the change that still fits.
pub fn narrowed(
    found: &SingleChange,
    subject: &Subject,
    bench: &mut dyn Bench,
) -> Option<SingleChange> {
    let richer = minimize::refilled(subject.case.clone());
    let is_sound = richer.is_sound(&subject.oracle.limits);
    let trial = is_sound.then(|| bench.run(&richer))?.ok()?;
    let mut again = single_change(&Subject::bare(
        &richer,
        subject.oracle,
        trial.observation,
        trial.verdict,
    ))?;
    let fitted_before = |name: &String| *name == found.change || found.rivals.contains(name);
    again.rivals.retain(fitted_before);
    fitted_before(&again.change).then_some(again)
}

impl Search<'_> {
    fn is_suspect(&self, read: &Read) -> bool {
        (read.fetch, read.lane) == (self.suspect.fetch, self.suspect.lane)
    }

    fn gives(&self, candidate: &Candidate, &(slot, got): &Held) -> bool {
        let (width, read) = (self.model.schedule.width(), self.model.first_read(slot));
        if candidate.constant == Some([UNWRITTEN; 4]) {
            return got[..width].iter().all(|&word| word == UNWRITTEN);
        }
        if let Some(math) = self.case.kernel.arithmetic {
            let reads = self.model.schedule.slot_reads(slot);
            let sum = reads.fold(Arithmetic::START, |sum, read| {
                math.take(sum, self.fetched(candidate, &read), read.trip)
            });
            return sum == math.settle(got);
        }
        let (fetch, is_fetched) = (&self.case.fetches[read.fetch], candidate.constant.is_none());
        let used = fetch.mask();
        let is_allowed = || {
            let unit = documented::Unit::new(candidate.source(), candidate.instruction);
            let allowed = unit.allowed(&candidate.moved(fetch.point(read.point)));
            allowed.contains(got, used) && !allowed.is_anything(used)
        };
        self.fetched(candidate, &read) == used.keep(got)
            || (self.is_loose && is_fetched && !fetch.skips(read.point) && is_allowed())
    }

    fn fetched(&self, candidate: &Candidate, read: &Read) -> [u32; 4] {
        let fetch = &self.case.fetches[read.fetch];
        let point = fetch.point(read.point);
        if !self.is_suspect(read) {
            let source = self.state.source(fetch.textures[read.lane]);
            return fetch.leaves(read.point, || {
                hopper::Unit::new(source, fetch.instruction).fetch(&point)
            });
        }
        let changed = || {
            hopper::Unit::new(candidate.source(), candidate.instruction)
                .fetch(&candidate.moved(point))
        };
        let fetched = || candidate.constant.unwrap_or_else(changed);
        match candidate.is_unguarded {
            true => fetch.mask().keep(fetched()),
            false => fetch.leaves(read.point, fetched),
        }
    }
}
