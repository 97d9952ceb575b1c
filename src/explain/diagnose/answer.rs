//! The conclusion about a value that was typed in. It never blames the vendor: only a run can.

use super::{
    Explanation, Origin, Rule, Subject,
    claim::Claim,
    comparison::{Compared, Comparison, Fit},
    doubt::COMPARED,
    explanation::{Cause, Conclusion},
    spell::{count, sentence, series},
};
use crate::{device::judge::Verdict, model::deviation::Deviation};

const BEYOND_A_CASE: &str = "a case cannot show an upload on another stream that has not finished, an object or its memory \
    destroyed before the launch has run, a reference shared between host threads, or a kernel that writes the texels it fetches";
const ZERO: &str = "0 is also what a program prints when the upload, the object's creation or the launch failed, \
    so check what every call returns";

/// `found` holds the conclusion about the case itself.
pub fn conclude(subject: &Subject, claim: &Claim, found: &Explanation) -> Conclusion {
    let own = found.conclusion.clone();
    let is_observed = subject.origin != Origin::Model;
    let Some(comparison) = &found.reported else {
        let stands = matches!(subject.verdict, Verdict::Misuse(_))
            || is_observed && subject.finding().is_some();
        return match &claim.complaint {
            Some(complaint) if !stands => nothing_fits(
                subject,
                format!("the case is valid, and does not explain that {complaint}"),
            ),
            _ if stands || is_observed => own,
            _ => nothing_fits(subject, "no value is reported".into()),
        };
    };
    let Comparison {
        fetch,
        value,
        got,
        expected,
        ..
    } = comparison;
    let wrong = got.as_ref().filter(|got| !got.agrees);
    let has_suspect = wrong.is_some_and(|got| !got.suspects.is_empty());
    let deviation = got.as_ref().and_then(|got| Some((got.deviation?, got)));
    let mut evidence = vec![format!("{fetch} returns {value} {}", basis(subject))];
    evidence.extend(comparison.moved.clone());
    evidence.extend(reading(found));
    evidence.extend(got.iter().filter(|got| got.agrees).map(|got| {
        format!(
            "that agrees with the reported {}, to the digits that were printed",
            got.printed
        )
    }));
    let mut conclusion = match (&subject.verdict, wrong) {
        (Verdict::Finding(_), _) if is_observed => own,
        (&Verdict::KnownDeviation(shown, _), _)
            if is_observed && (deviation.is_some() || !has_suspect) =>
        {
            Conclusion {
                summary: format!("{}, which is the known deviation {shown}", own.summary),
                ..own
            }
        }
        _ if let Some((deviation, got)) = deviation => deviating(subject, deviation, got),
        (_, Some(got)) if has_suspect => suspected(got),
        (Verdict::Misuse(_), _) => own,
        (_, Some(got)) => unsuspected(subject, comparison, got),
        (_, None) if subject.finding().is_some() && (got.is_some() || expected.is_some()) => {
            Conclusion {
                cause: Cause::NotKnown,
                summary: format!(
                    "the case was not run, and the model of Hopper predicts that {}",
                    own.summary
                ),
                evidence: vec![
                    "run this again on the GPU: only a run can show a fault of the driver".into(),
                ],
                fix: own.fix,
            }
        }
        (_, None) if subject.finding().is_some() => own,
        (_, None) => match &claim.complaint {
            Some(complaint) => nothing_fits(
                subject,
                format!("the case is valid, and does not explain that {complaint}"),
            ),
            None => right(comparison, found),
        },
    };
    evidence.extend(wrong.filter(|got| got.is_zero).map(|_| ZERO.into()));
    evidence.extend(expected.iter().filter(|_| wrong.is_some()).map(|it| {
        match (it.agrees, it.suspects.first()) {
            (true, _) => format!("the expected {} is the case's value", it.printed),
            (false, Some(fit)) => format!(
                "one way to get the expected {} from the case is to {}",
                it.printed, fit.fix
            ),
            (false, None) => format!("the expected {} is not the case's value either", it.printed),
        }
    }));
    evidence.append(&mut conclusion.evidence);
    evidence.extend(
        subject
            .remarks
            .iter()
            .filter(|it| !evidence.contains(it))
            .cloned()
            .collect::<Vec<_>>(),
    );
    Conclusion {
        evidence,
        ..conclusion
    }
}

fn basis(subject: &Subject) -> &'static str {
    match subject.origin {
        _ if subject.observation.runs.is_empty() => "in the model of Hopper",
        Origin::Model => "in the model of Hopper; nothing was run",
        Origin::Run => "on this device",
        Origin::Recording => "in the recording",
    }
}

/// Why the fetch returns what it does.
fn reading(found: &Explanation) -> Option<String> {
    let taps = &found.worked.as_ref()?.taps;
    let weighed: Vec<_> = taps.iter().filter(|tap| tap.weight > 0).collect();
    Some(match weighed[..] {
        [] => "it reads no texel".into(),
        [tap] if tap.texel.starts_with('(') => {
            format!("it reads texel {}, which gives {}", tap.texel, tap.value)
        }
        [tap] => format!("it reads {}, which gives {}", tap.texel, tap.value),
        _ => format!(
            "it reads {}, which the table below lists",
            count(weighed.len(), "tap")
        ),
    })
}

/// The device did not show it, or none was tried.
fn deviating(subject: &Subject, deviation: Deviation, got: &Compared) -> Conclusion {
    let run = match subject.origin {
        Origin::Model => {
            "the case was not run; run this again on the GPU, since only a run can show a fault of the driver"
        }
        Origin::Run | Origin::Recording => {
            "this device did not show it, so the program may have run on another driver"
        }
    };
    let others = got.suspects.iter().take(COMPARED).map(|fit| &fit.change);
    let others = others.map(|change| format!("a program would also print it if {change}"));
    Conclusion {
        cause: Cause::NotKnown,
        summary: format!(
            "the known deviation {deviation} can give {}: {}",
            got.printed,
            deviation.summary()
        ),
        evidence: [run.into()].into_iter().chain(others).collect(),
        fix: deviation.entry().fix.into(),
    }
}

/// What keeps the likeliest change from being certain, as in `3 changes give the expected 60`.
fn uncertainty(compared: &Compared, number: &str) -> Option<String> {
    let doubt = compared.doubt.as_ref()?;
    let several = format!("{} give {number}", count(compared.suspects.len(), "change"));
    Some(match (doubt.is_flat, compared.suspects.len()) {
        (false, _) => several,
        (true, 1) => format!(
            "one change gives {number}, but the texels are too flat to tell that from chance"
        ),
        (true, _) => format!("{several}, but the texels are too flat to tell which is meant"),
    })
}

/// The other changes that give a number, and what each gives at a point that would decide.
fn rivals(compared: &Compared, part: impl Fn(&Fit) -> String) -> Vec<String> {
    let changes = compared.suspects.iter().take(COMPARED).map(part);
    let Some(doubt) = &compared.doubt else {
        let others: Vec<_> = changes.skip(1).collect();
        let alike = format!(
            "the number is the same, here and at every other point tried, {}",
            others.join("; or ")
        );
        return Vec::from_iter((!others.is_empty()).then_some(alike));
    };
    let each = changes
        .zip(&doubt.values)
        .map(|(change, value)| format!("there it is {value} {change}"));
    let deciding = format!(
        "a fetch at {} would decide, where the case gives {}",
        doubt.point, doubt.value
    );
    [deciding].into_iter().chain(each).collect()
}

/// A fix that may be a coincidence comes after the way to make sure.
fn hedged(compared: &Compared, flag: &str, fix: String) -> String {
    match &compared.doubt {
        Some(doubt) => format!(
            "first ask again with --at {} and {flag}. If the likeliest change holds: {}",
            doubt.at,
            sentence(&fix)
        ),
        None => fix,
    }
}

fn suspected(got: &Compared) -> Conclusion {
    let fit = &got.suspects[0];
    // Either may be the one that is mistaken.
    let fix = match &fit.sampler[..] {
        [] => fit.fix.clone(),
        keys => format!(
            "if the program is as you meant it, put {} in the case's [sampler]. Otherwise {}",
            series(keys),
            fit.fix
        ),
    };
    let gives = format!(
        "with that one change it gives {}, which prints as the reported {}",
        fit.value, got.printed
    );
    Conclusion {
        cause: Cause::Usage,
        summary: match uncertainty(got, &got.printed) {
            Some(doubt) => format!(
                "the program differs from this case: {doubt}. Most likely it behaves as if {}",
                fit.change
            ),
            None => format!(
                "the program differs from this case, and behaves as if {}",
                fit.change
            ),
        },
        evidence: [gives]
            .into_iter()
            .chain(rivals(got, |fit| format!("if {}", fit.change)))
            .collect(),
        fix: hedged(got, "--got", fix),
    }
}

fn unsuspected(
    subject: &Subject,
    Comparison { value, .. }: &Comparison,
    got: &Compared,
) -> Conclusion {
    let printed = &got.printed;
    if !got.is_allowed {
        return nothing_fits(
            subject,
            format!(
                "the case gives {value}, and none of the usual mistakes turns that into {printed}"
            ),
        );
    }
    Conclusion {
        cause: Cause::Documented,
        summary: format!("{printed} is not the case's {value}, but NVIDIA's documents allow both"),
        evidence: vec![format!("another GPU may return it, and {BEYOND_A_CASE}")],
        fix: "compare with a tolerance, or fetch with the point filter inside the texture and compute the rest in the kernel".into(),
    }
}

fn nothing_fits(subject: &Subject, summary: String) -> Conclusion {
    let run = match (&subject.verdict, subject.origin) {
        (Verdict::Unsupported(reason), _) => format!("the case could not be run here: {reason}"),
        (_, Origin::Model) => "a typed-in value cannot show a fault of the driver or the GPU; run this again where the program ran, and texfuzz runs the case".into(),
        _ => "the case itself passes on the device, so the program does something that the case does not".into(),
    };
    Conclusion {
        cause: Cause::Usage,
        summary,
        evidence: vec![run, BEYOND_A_CASE.into()],
        fix: "run the program under `texfuzz capture` to see its real descriptors and texels, and synchronize after the upload \
              and before anything is destroyed".into(),
    }
}

/// The reported value, if any, is the case's.
fn right(comparison: &Comparison, found: &Explanation) -> Conclusion {
    let Comparison {
        fetch,
        value,
        got,
        expected,
        centre,
        ..
    } = comparison;
    let stated = got
        .as_ref()
        .map_or(format!("{fetch} returns {value}"), |got| {
            format!("{} is the right value", got.printed)
        });
    let documented = |summary, evidence, fix| Conclusion {
        cause: Cause::Documented,
        summary,
        evidence,
        fix,
    };
    let rule = |id| vec![format!("the rule: {}", Rule::new(id))];
    let hoped = expected.as_ref().filter(|it| !it.agrees);
    match (hoped, hoped.and_then(|it| it.suspects.first()), centre) {
        (Some(hoped), ..) if hoped.is_textbook => documented(
            format!("{stated}, and not the textbook's {}, since the filter's weights have 8 fraction bits", hoped.printed),
            rule("FLT-3"),
            "where that matters, fetch the texels with the point filter and blend them in the kernel".into(),
        ),
        (Some(hoped), Some(fit), _) => {
            let number = format!("the expected {}", hoped.printed);
            let changes = uncertainty(hoped, &number).unwrap_or(format!("one change gives {number}"));
            Conclusion {
                cause: Cause::Usage,
                summary: format!("{stated}, and {changes}"),
                evidence: rivals(hoped, |fit| format!("if you {}", fit.fix)),
                fix: hedged(hoped, "--expected", fit.fix.clone()),
            }
        }
        (Some(hoped), None, _) => documented(
            format!("{stated}, and no single change gives the expected {}", hoped.printed),
            Vec::new(),
            "compare the taps below with the texels that you meant to read".into(),
        ),
        (None, _, Some(centre)) if expected.is_none() => documented(
            format!("{stated}: a whole coordinate lies between texels, so the linear filter blends them"),
            rule("FLT-2"),
            format!("to read one texel, which gives {} here, {}", centre.value, centre.fix),
        ),
        (None, ..) => {
            // A mode matters only to a fetch that leaves the texture.
            let taps = found.worked.iter().flat_map(|worked| &worked.taps);
            let is_inside = taps.clone().all(|tap| tap.texel.starts_with(&tap.index));
            let notes = found.settings.iter().filter(|note| !(is_inside && note.rule.id.starts_with("ADR")));
            let notes: Vec<_> = notes.filter(|note| note.fix.is_some()).collect();
            let reasons = notes.iter().map(|note| note.reason.clone());
            let fixes = series(notes.iter().filter_map(|note| note.fix.as_ref()));
            let fix = match (fixes.is_empty(), expected) {
                (false, None) => fixes,
                (true, None) => "none is needed. Add --expected VALUE to learn what would return another value".into(),
                (_, Some(_)) => "none is needed".into(),
            };
            documented(stated, reasons.collect(), fix)
        }
    }
}
