//! The values that an exported program looks at, and what each may be.

use super::{checks::Checks, element::Element};
use crate::{
    case::{Bits, Case, Format, Op, Promised, Step, SurfaceOp, UNWRITTEN},
    device::{cuda::call::Kind, kernel::plain::MOST_ACCESSES},
    explain::diagnose::spell::{self, Number},
    model::{self, LaunchModel, dump},
    text::only_if,
};
use std::collections::BTreeSet;

/// How many wrong values of a finding are checked. More would say nothing new.
const WRONG_VALUES: usize = 4;
/// Where no wrong value is known, this many results of a launch or words of memory are checked.
const SAMPLED_SLOTS: usize = 24;
const SAMPLED_WORDS: usize = 64;

/// The place of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// A word of a launch's output.
    Result {
        step: usize,
        slot: usize,
        word: usize,
    },
    /// The element at a byte of the memory that a step reads back.
    Element { step: usize, byte: usize },
}

impl Probe {
    pub fn step(self) -> usize {
        let (Self::Result { step, .. } | Self::Element { step, .. }) = self;
        step
    }

    pub fn at_step(mut self, other: usize) -> Self {
        let (Self::Result { step, .. } | Self::Element { step, .. }) = &mut self;
        *step = other;
        self
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Allowed {
    /// Its bits lie in one of these ranges.
    Ranges(Vec<[u32; 2]>),
    /// All of these hold.
    Fields(Vec<Bits>),
}

#[derive(Clone, Debug)]
pub struct Expectation {
    pub probe: Probe,
    /// Where it lies in the buffer.
    pub byte: usize,
    pub element: Element,
    /// Whether the element's bits are those of a half.
    is_half: bool,
    /// The place and the operands, in words.
    pub what: String,
    pub operands: String,
    pub allowed: Allowed,
    /// The wrong bits of the finding.
    pub observed: Option<u32>,
    /// Whether the right or the wrong bits come from a buffer's "never written" pattern.
    pub involves_unwritten: bool,
}

impl Expectation {
    pub fn spell(&self, bits: u32) -> String {
        match self.is_half {
            true => format!("{} (the half {bits})", Number::Half.decimal(bits)),
            false => self.element.spell(bits),
        }
    }

    /// What is allowed, in the numbers of the format.
    pub fn expected(&self) -> String {
        let range = |&[first, last]: &[u32; 2]| match first == last {
            true => self.spell(first),
            false => format!("{} to {}", self.spell(first), self.spell(last)),
        };
        match &self.allowed {
            Allowed::Ranges(ranges) => {
                // Either zero is the same number to a reader.
                let has_zero = self.element == Element::Float && ranges.contains(&[0, 0]);
                let shown = ranges
                    .iter()
                    .filter(|&&it| !(has_zero && it == [1 << 31; 2]));
                shown.map(range).collect::<Vec<_>>().join(" or ")
            }
            Allowed::Fields(all) => format!("the bits {}", spell::series(all)),
        }
    }

    pub fn admits(&self, bits: u32) -> bool {
        match &self.allowed {
            Allowed::Ranges(ranges) => ranges.iter().any(|it| (it[0]..=it[1]).contains(&bits)),
            Allowed::Fields(all) => all.iter().all(|it| it.admits(bits)),
        }
    }
}

/// What a program checks: the wrong values of its finding, or else a sample of all its values. A
/// control is checked in the same places, where it has them.
pub fn of(checks: Checks, plain_kernel: bool) -> Vec<Expectation> {
    if checks.finding.is_none() {
        return at(checks, &sample(checks.case, plain_kernel));
    }
    let wrong = wrong_values(checks.of_test());
    if !checks.is_control || wrong.is_empty() {
        return wrong;
    }
    let same = at(checks, &Vec::from_iter(wrong.iter().map(|it| it.probe)));
    match same.is_empty() {
        true => at(checks, &sample(checks.case, true))
            .into_iter()
            .take(1)
            .collect(),
        false => same,
    }
}

fn sample(case: &Case, few: bool) -> Vec<Probe> {
    let (schedule, mut probes) = (case.schedule(), Vec::new());
    // An odd stride keeps the sample from falling into step with rows and blocks.
    let spread = |count: usize, most: usize| (0..count).step_by(count.div_ceil(most) | 1);
    for (step, action) in case.steps.iter().enumerate() {
        if let Some(bytes) = action.dumped_bytes(&case.textures) {
            let size = dump_element(case, step).0.bytes();
            let elements = spread(bytes.div_ceil(size), SAMPLED_WORDS);
            probes.extend(elements.map(|it| Probe::Element {
                step,
                byte: it * size,
            }));
        } else if *action == Step::Fetch {
            for slot in spread(
                schedule.slots(),
                if few { MOST_ACCESSES } else { SAMPLED_SLOTS },
            ) {
                // A plain kernel stores whatever a fetch returns in the words that the case drops.
                let fetch = schedule
                    .slot_reads(slot)
                    .next()
                    .map(|read| &case.fetches[read.fetch]);
                let is_made = |&word: &usize| {
                    fetch.is_some_and(|it| {
                        it.mask().has(word) && (word == 0 || it.instruction.op != Op::Query)
                    })
                };
                let words = (0..schedule.width()).filter(|word| !few || is_made(word));
                probes.extend(words.map(|word| Probe::Result { step, slot, word }));
            }
        }
    }
    probes
}

/// The first wrong values of the subject, each with the bits that came back.
fn wrong_values(checks: Checks) -> Vec<Expectation> {
    let (mut seen, mut slots) = (Vec::new(), BTreeSet::new());
    for mismatch in checks.subject.mismatches() {
        let (step, slot) = (mismatch.step, mismatch.slot);
        if slots.len() < WRONG_VALUES && slots.insert((step, slot)) {
            seen.extend(
                (0..4).map(|word| (Probe::Result { step, slot, word }, mismatch.got[word])),
            );
        }
    }
    for wrong in checks.finding.iter().flat_map(|it| &it.wrong_words) {
        let element = dump_element(checks.case, wrong.step).0;
        seen.extend((0..4).step_by(element.bytes()).map(|byte| {
            let probe = Probe::Element {
                step: wrong.step,
                byte: 4 * wrong.word + byte,
            };
            (probe, wrong.got >> (8 * byte) & element.mask())
        }));
    }
    let mut all = at(checks, &Vec::from_iter(seen.iter().map(|it| it.0)));
    for it in &mut all {
        it.observed = seen
            .iter()
            .find(|seen| seen.0 == it.probe)
            .map(|seen| seen.1);
        let unwritten = UNWRITTEN >> (8 * (it.byte % 4)) & it.element.mask();
        it.involves_unwritten |= it.observed == Some(unwritten);
        // Even where any value would be right, the kernel must write one.
        if let (Probe::Result { word: 0, .. }, Some(UNWRITTEN), Allowed::Ranges(ranges)) =
            (it.probe, it.observed, &mut it.allowed)
        {
            *ranges = ranges
                .iter()
                .flat_map(|&it| without_unwritten(it))
                .collect();
        }
    }
    all.retain(|it| it.observed.is_some_and(|bits| !it.admits(bits)));
    // One wrong word tells of a result, and the first element of a wrong run tells of the run.
    let mut end = None;
    all.retain(|it| {
        let (start, next) = match it.probe {
            Probe::Result { slot, .. } => (slot, slot),
            Probe::Element { byte, .. } => (byte, byte + it.element.bytes()),
        };
        end.replace((it.probe.step(), next)) != Some((it.probe.step(), start))
    });
    all.truncate(WRONG_VALUES);
    all
}

fn without_unwritten([first, last]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    let halves = [
        [first, last.min(UNWRITTEN - 1)],
        [first.max(UNWRITTEN + 1), last],
    ];
    halves.into_iter().filter(|[first, last]| first <= last)
}

/// The expectations for those of the probes that the case has, and asks something of.
pub fn at(checks: Checks, probes: &[Probe]) -> Vec<Expectation> {
    let (case, mut all) = (checks.case, Vec::new());
    let of_step = |step: usize| probes.iter().copied().filter(move |it| it.step() == step);
    if probes.iter().any(|it| matches!(it, Probe::Result { .. })) {
        model::for_each_launch(case, |step, model| {
            let own = of_step(step).filter_map(|it| of_result(checks, model, it));
            let mut own: Vec<_> = own.collect();
            // A buffer has one type in the program.
            if own.iter().any(|it| it.element != own[0].element) {
                own.iter_mut().for_each(|it| it.element = Element::U32);
            }
            all.extend(own);
        });
    }
    if probes.iter().any(|it| matches!(it, Probe::Element { .. })) {
        dump::for_each(case, |step, promised| {
            all.extend(of_step(step).filter_map(|it| of_element(case, promised, it)));
        });
    }
    all
}

fn of_result(checks: Checks, model: &LaunchModel, probe: Probe) -> Option<Expectation> {
    let (case, width) = (checks.case, model.schedule.width());
    let Probe::Result { slot, word, .. } = probe else {
        return None;
    };
    (slot < model.schedule.slots() && word < width).then_some(())?;
    let ranges = checks.allowed(model, slot).into_iter().nth(word)?;
    let is_open = ranges == [[0, u32::MAX]] && (checks.finding.is_none() || checks.is_control);
    (!ranges.is_empty() && !is_open).then_some(())?;
    let read = model.first_read(slot);
    let fetch = &case.fetches[read.fetch];
    let (number, shape) = (Number::of(case, fetch), case.shape_of(fetch));
    let result = match model.schedule.slots() {
        1 => "the result".into(),
        _ => format!("result {slot}"),
    };
    let launches: Vec<_> = case.fetch_steps().collect();
    let launch = launches.iter().position(|&it| it == probe.step())?;
    Some(Expectation {
        probe,
        byte: 4 * (width * slot + word),
        element: match number {
            Number::Float => Element::Float,
            Number::Signed => Element::Signed(4),
            Number::Half | Number::Unsigned | Number::Bits => Element::U32,
        },
        is_half: number == Number::Half,
        what: only_if(width > 1, format!("component {word} of "))
            + &result
            + &only_if(launches.len() > 1, format!(" of launch {}", launch + 1)),
        operands: format!(
            "{} at {}",
            spell::instruction(&fetch.instruction, shape),
            spell::point(&fetch.instruction, shape, &fetch.point(read.point))
        ),
        allowed: Allowed::Ranges(ranges),
        observed: None,
        involves_unwritten: false,
    })
}

/// How the memory that a step reads back is best read, and whether that gives halves.
fn dump_element(case: &Case, step: usize) -> (Element, bool) {
    let action = &case.steps[step];
    let layout = case.textures[action.texture().unwrap_or(0)].layout;
    let own = Element::of(layout.format);
    let unit = match action {
        Step::Surface { surface, .. } if surface.instruction.op == SurfaceOp::Query => {
            return (Element::U32, false);
        }
        Step::Surface { surface, .. } => surface.access_bytes(&layout),
        Step::Copy { copy, .. } if copy.outward => copy.peer.skew as usize,
        _ => 0,
    };
    match unit.is_multiple_of(own.bytes()) {
        true => (own, layout.format == Format::F16),
        false => (Element::Unsigned(1), false),
    }
}

fn of_element(case: &Case, promised: &Promised, probe: Probe) -> Option<Expectation> {
    let Probe::Element { step, byte } = probe else {
        return None;
    };
    let (element, is_half) = dump_element(case, step);
    let (byte, word) = (byte - byte % element.bytes(), byte / 4);
    let shift = 8 * (byte % 4);
    let own = |bits: u32| bits >> shift & element.mask();
    let fields = promised.allowed(word).map(|it| Bits {
        mask: own(it.mask),
        least: own(it.least),
        most: own(it.most),
    });
    let fields: Vec<_> = fields.filter(|&it| it != Bits::any(it.mask)).collect();
    let allowed = match fields[..] {
        [] => return None,
        [Bits { mask, least, most }] if mask == element.mask() && least <= most => {
            Allowed::Ranges(vec![[least, most]])
        }
        _ => Allowed::Fields(fields),
    };
    let pairs = promised.words[word]
        .to_le_bytes()
        .into_iter()
        .zip(UNWRITTEN.to_le_bytes());
    let layout = case.textures[case.steps[step].texture().unwrap_or(0)].layout;
    let channels = layout.element_bytes() / element.bytes();
    let place = (promised.place)(byte);
    let channel = only_if(
        channels > 1 && place.starts_with("element"),
        format!("channel {} of ", byte / element.bytes() % channels.max(1)),
    );
    Some(Expectation {
        probe,
        byte,
        element,
        is_half,
        what: channel + &place.replace("byte 0 of the load", "the load"),
        operands: String::new(),
        allowed,
        observed: None,
        involves_unwritten: pairs
            .skip(byte % 4)
            .take(element.bytes())
            .all(|(own, mark)| own == mark),
    })
}

/// The value of a descriptor's field, by its name or as its kind of number.
pub fn spell_field(kind: Kind, bits: u64) -> String {
    match kind {
        Kind::Float => Element::Float.spell(bits as u32),
        Kind::Choice(name) | Kind::Flags(name) => name(bits as u32),
        _ => bits.to_string(),
    }
}
