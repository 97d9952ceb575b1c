//! The conclusions that need no inquiry: a misuse, a pass, and a deviation that has a name.

use super::{
    Explanation, Origin, Rule, Subject,
    explanation::{Cause, Conclusion},
    spell::{Number, count, series},
};
use crate::{
    case::{Format, Misuse, State},
    device::driver::code,
    model::{
        LaunchModel, Profile,
        deviation::{Culprit, Deviation},
    },
    text::only_if,
};

/// A model this far from the textbook, as a share of the value, looks like a bug to a user.
const NOTICEABLE: f64 = 1e-5;

pub fn of_misuse(subject: &Subject, misuse: &Misuse, found: &Explanation) -> Conclusion {
    let mut evidence = vec![format!("the rule: {}", Rule::new(&misuse.rule))];
    let returned = if subject.origin == Origin::Model {
        "Hopper returns"
    } else {
        "the device returned"
    };
    match (&subject.observation.failure, first_result(subject)) {
        (Some(failure), _) => evidence.push(format!(
            "{}, and no error code says which field is at fault",
            code::describe_failure(failure)
        )),
        (None, Some((number, words))) => {
            let all_zero = subject.observation.runs.iter().all(|run| {
                run.words
                    .slots(subject.case.schedule().width())
                    .all(|slot| slot.1 == [0; 4])
            });
            let values = if all_zero {
                "only zeros".into()
            } else {
                format!("{} for the first fetch", number.word(words[0]))
            };
            evidence.push(format!("no call reports the mistake: {returned} {values}, and another GPU may return something else"));
            if misuse.rule == "FMT-7" {
                evidence.extend(promoted_bits(subject, found, words[0]));
            }
        }
        (None, None) if subject.origin == Origin::Model => {}
        (None, None) => evidence.push(
            "the driver accepted it, but the case was not launched, since its result is undefined"
                .into(),
        ),
    }
    evidence.push(
        "it is no bug in the driver or the GPU, so there is nothing to report to the vendor".into(),
    );
    Conclusion {
        cause: Cause::Usage,
        summary: misuse.problem.clone(),
        evidence,
        fix: misuse.fix.clone(),
    }
}

/// The first result of the first launch.
fn first_result(subject: &Subject) -> Option<(Number, [u32; 4])> {
    let (case, run) = (&subject.case, subject.observation.runs.first()?);
    let (slot, words) = run.words.slots(case.schedule().width()).next()?;
    let read = case.schedule().slot_reads(slot).next()?;
    Some((Number::of(case, &case.fetches[read.fetch]), words))
}

/// Shows how a promoted texel turns into a strange integer, and what one flag makes of it.
fn promoted_bits(subject: &Subject, found: &Explanation, word: u32) -> Option<String> {
    let worked = found.worked.as_ref()?;
    let mut state = State::before(&subject.case, worked.step);
    // Another GPU need not have promoted the texel.
    (LaunchModel::new(&state).answer(0)[0] == word).then_some(())?;
    state.bounds[worked.texture].sampler.read_as_integer = true;
    let format = state.bounds[worked.texture].layout.format;
    let texel = LaunchModel::new(&state).answer(0)[0].cast_signed();
    let largest =
        (1u32 << (8 * format.channel_bytes()? - usize::from(format.is_signed_integer()))) - 1;
    Some(format!(
        "{word:#010x} is the float {:?}, which is {texel}/{largest}, and its low byte is {}. With read_as_integer the fetch returns {texel}",
        f32::from_bits(word),
        word & 0xff,
    ))
}

pub fn of_pass(subject: &Subject, found: &Explanation) -> Conclusion {
    let is_observed = subject.origin != Origin::Model;
    let mut evidence = vec![match (is_observed, subject.oracle.profile) {
        (false, _) => "the case meets every documented requirement. It was not run, so the values are the model's".into(),
        (true, Profile::Hopper) => "every result has the bits that the model of Hopper gives".into(),
        (true, Profile::Documented | Profile::HopperFirst) => "every result is one that NVIDIA's documents allow".into(),
    }];
    evidence.extend(
        subject
            .frequency
            .filter(|_| subject.origin == Origin::Run)
            .map(|seen| format!("it passed {}", count(seen.trials, "run"))),
    );
    evidence.extend(joined_double(subject));
    let rows = found.worked.iter().flat_map(|worked| &worked.words);
    let off = rows.map(|row| row.off_textbook).fold(0.0, f64::max);
    let note = |id: &str| found.settings.iter().find(|note| note.rule.id == id);
    let surprise = found.settings.first().filter(|note| note.fix.is_some());
    let (summary, note, fix) = match (surprise, note("X-1"), note("FLT-3").filter(|_| off > NOTICEABLE)) {
        (Some(note), ..) => (format!("{} became {}: {}", note.requested, note.effective, note.reason), Some(note), note.fix.clone()),
        (_, Some(note), _) => (note.reason.clone(), Some(note), None),
        (.., Some(note)) => (
            format!("{}, so a blend is {:.2}% off the textbook value here", note.reason, 100.0 * off),
            Some(note),
            Some("where that matters, fetch the texels with the point filter and blend them in the kernel".into()),
        ),
        _ if is_observed => ("every fetch returned what it should".into(), None, None),
        _ => ("the case is valid, and nothing was observed".into(), None, Some("run it with a driver, or give what your program printed with --at and --got".into())),
    };
    evidence.extend(note.map(|note| format!("the rule: {}", note.rule)));
    let cause = if is_observed || note.is_some() {
        Cause::Documented
    } else {
        Cause::NotKnown
    };
    Conclusion {
        cause,
        summary,
        evidence,
        fix: fix.unwrap_or("none is needed".into()),
    }
}

/// Textures hold no doubles, so two 32-bit channels usually stand for one.
fn joined_double(subject: &Subject) -> Option<String> {
    let (case, (_, [low, high, ..])) = (&subject.case, first_result(subject)?);
    let layout = case.textures[case.fetches[0].textures[0]].layout;
    let is_pair = matches!(layout.format, Format::S32 | Format::U32)
        && layout.channels == 2
        && case.kernel.arithmetic.is_none();
    let double = f64::from_bits(u64::from(high) << 32 | u64::from(low));
    (is_pair && (1e-30..1e30).contains(&double.abs())).then(|| {
        format!("textures hold no doubles, but the first result's two words, joined as by __hiloint2double(y, x), are the double {double:?}")
    })
}

pub fn of_deviation(subject: &Subject, deviation: Deviation, symptom: &str) -> Conclusion {
    let seen = only_if(
        subject.origin == Origin::Model,
        "it was not run, but on Hopper ",
    );
    let entry = deviation.entry();
    let devices = entry.seen_on.iter();
    let devices = series(devices.map(|(device, driver)| format!("{device} with driver {driver}")));
    let evidence = vec![
        format!("{seen}{symptom}"),
        format!("it breaks a documented rule: {}", Rule::new(entry.rule)),
        format!("it is the known deviation {deviation}, seen on a healthy {devices}"),
    ];
    Conclusion {
        cause: match entry.culprit {
            Culprit::Driver => Cause::Driver,
            Culprit::Compiler => Cause::Compiler,
            Culprit::Nobody => Cause::Documented,
        },
        summary: entry.summary.into(),
        evidence,
        fix: entry.fix.into(),
    }
}
