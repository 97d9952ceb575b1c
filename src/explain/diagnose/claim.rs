//! Values that a person typed in, compared with the case's and with the usual suspects'.

use super::{
    Origin, Subject,
    candidates::{self, BELIEFS, HALF_TEXEL, Suspect, WHOLE_DESCRIPTOR},
    comparison::{Compared, Comparison, Fit},
    doubt, reach,
    spell::{self, Number, joined},
    textbook,
};
use crate::{
    case::{
        Case, Fetch, Filter, Observation, Op, Point, Points, Printed, Reported, State, Texels,
        Texture, spell_setting,
    },
    device::cuda::code,
    model::LaunchModel,
};

/// How many of a launch's results each suspect is tried on.
const TRIED: usize = 32;

/// A result slot, and the numbers that were printed for its first words.
type Printout = (usize, Vec<Printed>);

/// What a person says of a case.
pub struct Claim {
    /// By the step of their launch.
    launches: Vec<(usize, Vec<Printout>)>,
    expected: Vec<Printed>,
    /// What went wrong apart from values.
    pub complaint: Option<String>,
}

impl Claim {
    /// The case is one that [`Reported::focus`] made.
    pub fn reported(case: &Case, reported: Reported) -> Self {
        let launches = case
            .fetch_steps()
            .map(|step| (step, vec![(0, reported.got.clone())]));
        Self {
            launches: launches.collect(),
            expected: reported.expected,
            complaint: None,
        }
    }

    /// A program's results for each point of a case in the short form.
    pub fn dumped(case: &Case, results: impl Iterator<Item = Vec<Printed>>) -> Self {
        let printouts: Vec<_> = results.enumerate().collect();
        Self {
            launches: Vec::from_iter(case.fetch_steps().map(|step| (step, printouts.clone()))),
            expected: Vec::new(),
            complaint: None,
        }
    }

    /// From an `[observed]` table that names no device, so that no run of texfuzz wrote it.
    pub fn typed(case: &Case, observation: &Observation) -> Self {
        let width = case.schedule().width();
        let printout = |(slot, words): (usize, [u32; 4])| {
            (
                slot,
                words[..width]
                    .iter()
                    .copied()
                    .map(Printed::of_bits)
                    .collect(),
            )
        };
        let runs = observation.runs.iter();
        let getter = observation
            .readbacks
            .first()
            .map(|it| format!("{} read back changed", it.field));
        Self {
            launches: runs
                .map(|run| (run.step, run.words.slots(width).map(printout).collect()))
                .collect(),
            expected: Vec::new(),
            complaint: observation
                .failure
                .as_ref()
                .map(code::describe_failure)
                .or(getter),
        }
    }
}

/// Whether a result prints as a number. `word` is absent where a program has worked on it.
fn prints(printed: &Printed, number: Number, word: Option<u32>, value: f64) -> bool {
    match (printed.bits(), word, number) {
        (Some(bits), Some(word), _) if bits == word => true,
        (Some(bits), None, _) => f64::from(bits) == value,
        (Some(_), _, Number::Half | Number::Signed | Number::Unsigned | Number::Bits) => false,
        (None, Some(_), Number::Signed | Number::Unsigned | Number::Bits) => {
            (printed.value() - value).abs() <= printed.slack()
        }
        _ => printed.shows(value),
    }
}

struct Launch<'a> {
    subject: &'a Subject,
    step: usize,
    state: &'a State<'a>,
    model: LaunchModel<'a>,
}

/// The first result that disagrees, or else the first. Nothing if the case may not be launched.
pub fn compare(subject: &Subject, claim: &Claim) -> Option<Comparison> {
    let misuse = subject.case.misuse(&subject.oracle.limits);
    misuse.is_none_or(|it| it.harmless).then_some(())?;
    let launches = claim.launches.iter().filter_map(|(step, printouts)| {
        let state = State::before(&subject.case, *step);
        let launch = Launch {
            subject,
            step: *step,
            state: &state,
            model: LaunchModel::new(&state),
        };
        launch.compare(printouts, &claim.expected)
    });
    launches.min_by_key(|it| it.got.as_ref().is_none_or(|got| got.agrees))
}

impl Launch<'_> {
    fn number(&self, slot: usize) -> Number {
        let case = &self.subject.case;
        Number::of(case, &case.fetches[self.model.first_read(slot).fetch])
    }

    fn words(&self, slot: usize) -> [u32; 4] {
        let run = self
            .subject
            .telling_run(self.step)
            .filter(|_| self.subject.origin != Origin::Model);
        let seen = run.and_then(|run| run.words.get(slot, self.model.schedule.width()));
        seen.unwrap_or_else(|| self.model.answer(slot))
    }

    fn agrees(&self, (slot, printed): &Printout) -> bool {
        let number = self.number(*slot);
        let mut pairs = printed.iter().zip(self.words(*slot));
        pairs.all(|(printed, word)| prints(printed, number, Some(word), number.value(word)))
    }

    fn compare(&self, printouts: &[Printout], expected: &[Printed]) -> Option<Comparison> {
        let (right, wrong): (Vec<_>, Vec<_>) = printouts.iter().partition(|it| self.agrees(it));
        let (slot, got) = *wrong.first().or(right.first())?;
        let lane = |slot| {
            let read = self.model.first_read(slot);
            (read.fetch, read.lane)
        };
        let alike = |all: &[&Printout]| -> Vec<Printout> {
            let alike = all.iter().filter(|it| lane(it.0) == lane(*slot));
            alike.take(TRIED).map(|&it| it.clone()).collect()
        };
        let (source, instruction, point) = self.model.first_fetch(*slot);
        let used = self.subject.case.fetches[lane(*slot).0].used;
        let channels = match instruction.op == Op::Gather {
            true => used,
            false => source.layout.viewed_format(source.view).1.min(used),
        };
        let width = got.len().max(expected.len());
        let width = if width == 0 { channels as usize } else { width };
        let (number, shape) = (self.number(*slot), source.layout.shape);
        let tried = [alike(&wrong), alike(&right)].concat();
        let hoped = [(*slot, expected.to_vec())];
        Some(Comparison {
            fetch: format!("the fetch at {}", spell::point(&instruction, shape, &point)),
            value: joined(
                self.words(*slot)[..width]
                    .iter()
                    .map(|&word| number.decimal(word)),
            ),
            got: (!got.is_empty()).then(|| self.compared(&tried, false)),
            expected: (!expected.is_empty()).then(|| self.compared(&hoped, true)),
            moved: reach::moved_by_address((source, instruction, point)),
            centre: self.centre(*slot, width),
        })
    }

    /// It is about the first printout, and a suspect must give them all.
    fn compared(&self, printouts: &[Printout], is_hoped: bool) -> Compared {
        let (slot, printed) = &printouts[0];
        let (number, agrees) = (self.number(*slot), self.agrees(&printouts[0]));
        let gives = |suspect: &Suspect, (slot, printed): &Printout| {
            let number = Number::fetched_by(&suspect.fetch.instruction);
            let mut pairs = printed
                .iter()
                .zip(suspect.result(self.model.first_fetch(*slot).2));
            let is_ideal =
                |ideal: [f64; 4]| printed.iter().zip(ideal).all(|(it, ideal)| it.shows(ideal));
            pairs.all(|(printed, (word, value))| prints(printed, number, word, value))
                || is_hoped
                    && suspect
                        .ideal(self.model.first_fetch(*slot).2)
                        .is_some_and(is_ideal)
        };
        let mut fitting = if agrees {
            Vec::new()
        } else {
            self.suspects(*slot, printed)
        };
        fitting.sort_by_key(|it| is_hoped && !BELIEFS.contains(&it.kind));
        let mut kinds = Vec::new();
        fitting.retain(|it| {
            let is_new =
                !kinds.contains(&it.kind) && (it.kind != WHOLE_DESCRIPTOR || kinds.is_empty());
            let fits = is_new
                && (!is_hoped || it.recipe.is_some())
                && printouts.iter().all(|printout| gives(it, printout));
            kinds.extend(fits.then_some(it.kind));
            fits
        });
        let (source, instruction, point) = self.model.first_fetch(*slot);
        let is_plain = self.is_plain(*slot)
            && self
                .subject
                .case
                .misuse(&self.subject.oracle.limits)
                .is_none();
        let ideal = is_plain
            .then(|| textbook::value(source, instruction, &point))
            .flatten();
        let allowed = is_plain.then(|| self.model.allowed(*slot)).flatten();
        let meant = |printed: &Printed| {
            printed
                .bits()
                .map_or(printed.value(), |bits| number.value(bits))
        };
        let allows = |ranges: &[[u32; 2]], printed: &Printed| {
            let (value, slack) = (meant(printed), printed.slack());
            let mut ends = ranges
                .iter()
                .map(|range| range.map(|word| number.value(word)));
            ranges == [[0, u32::MAX]]
                || ends.any(|[one, other]| {
                    one.min(other) <= value + slack && value - slack <= one.max(other)
                })
        };
        let shown = |printed: &Printed| match (printed.bits(), number) {
            (Some(bits), Number::Float) if !f32::from_bits(bits).is_subnormal() => {
                number.decimal(bits)
            }
            _ => printed.to_string(),
        };
        let is_allowed = allowed.map(|it| {
            let mut words = printed.iter().enumerate();
            words.all(|(word, printed)| allows(it.word(word).ranges(), printed))
        });
        let fits = |words: [u32; 4]| {
            (printed.iter().zip(words))
                .all(|(printed, word)| prints(printed, number, Some(word), number.value(word)))
        };
        let is_suspicious = !is_hoped && is_allowed == Some(false);
        // Where many results were given, each suspect has met more points than one.
        let doubt = doubt::weigh((source, instruction, point), &fitting, printed.len());
        Compared {
            doubt: doubt.filter(|it| it.has_rivals || printouts.len() == 1),
            deviation: is_suspicious
                .then(|| reach::deviation_giving(&self.subject.case, self.step, *slot, fits))
                .flatten(),
            printed: joined(printed.iter().map(shown)),
            agrees,
            suspects: fitting
                .iter()
                .map(|it| self.fit(it, point, printed.len(), is_hoped))
                .collect(),
            is_textbook: ideal
                .is_some_and(|ideal| printed.iter().zip(ideal).all(|(it, ideal)| it.shows(ideal))),
            is_allowed: is_allowed == Some(true),
            is_zero: printed.iter().all(|it| meant(it) == 0.0),
        }
    }

    /// Whether the result is what the texture unit returned.
    fn is_plain(&self, slot: usize) -> bool {
        self.subject.case.kernel.arithmetic.is_none() && self.model.first_fetch(slot).1.op.samples()
    }

    /// Those that a driver would launch.
    fn suspects(&self, slot: usize, printed: &[Printed]) -> Vec<Suspect> {
        if !self.is_plain(slot) {
            return Vec::new();
        }
        let (case, read) = (&self.subject.case, self.model.first_read(slot));
        let fetch = &case.fetches[read.fetch];
        let unchanged =
            candidates::unchanged(self.state, fetch.instruction, fetch.textures[read.lane]);
        let color =
            std::array::from_fn(|word| printed.get(word).map_or(0.0, |it| it.value() as f32));
        let mut all = candidates::usual_suspects(unchanged, color);
        all.retain(|suspect| {
            let source = suspect.fetch.source();
            let texture = Texture {
                sampler: source.sampler,
                layout: self.state.source(fetch.textures[read.lane]).layout,
                view: source.view,
                texels: Texels::Bytes(Default::default()),
            };
            let changed = Case {
                binding: case.binding,
                ..Case::plain(
                    texture,
                    Fetch::new(suspect.fetch.instruction, Points::List(Vec::new())),
                )
            };
            changed
                .misuse(&self.subject.oracle.limits)
                .is_none_or(|it| it.harmless)
        });
        // These are values that the case itself has, so they come before any change to it.
        let mix_ups = candidates::mix_ups(
            self.state,
            self.step,
            fetch.instruction,
            fetch.textures[read.lane],
        );
        mix_ups.into_iter().chain(all).collect()
    }

    fn fit(&self, suspect: &Suspect, point: Point, width: usize, is_hoped: bool) -> Fit {
        let settings = suspect.settings.iter();
        Fit {
            change: suspect.fetch.name.clone(),
            fix: suspect
                .recipe
                .clone()
                .filter(|_| is_hoped)
                .unwrap_or(suspect.fix.clone()),
            value: suspect.spelled(point, width),
            sampler: settings
                .map(|&it| format!("{} = {}", it.key(), spell_setting(it)))
                .collect(),
        }
    }

    fn centre(&self, slot: usize, width: usize) -> Option<Fit> {
        let (source, instruction, point) = self.model.first_fetch(slot);
        let sizes = source.layout.viewed_extent(source.view);
        let is_on_edge = |axis: usize| {
            let scale = if source.sampler.normalized {
                sizes[axis] as f32
            } else {
                1.0
            };
            (point.floats()[axis] * scale).fract() == 0.0
        };
        let blends = source.sampler.filter == Filter::Linear && instruction.op == Op::Tex;
        (blends && (0..source.layout.shape.axes()).all(is_on_edge)).then_some(())?;
        let shifted = self
            .suspects(slot, &[])
            .into_iter()
            .find(|it| it.kind == HALF_TEXEL)?;
        let differs = shifted.result(point)[0].0 != Some(self.words(slot)[0]);
        differs.then(|| self.fit(&shifted, point, width, true))
    }
}
