//! Cases near a failing one: plainer ones that may fail too, and controls that may pass.

use super::confirm::faults_device;
use crate::{
    case::{Binding, Case, Control, Kernel, Launch, Pattern, Step, Texels},
    device::judge::Finding,
    explain::diagnose::{Bench, Subject},
    search::minimize,
};

/// Up to this many bytes of texels are replaced by 1, 2, 3 and so on.
const MOST_COUNTED_BYTES: usize = 256;

/// The subject in the plainest form that still fails on the device: without a fetch, with texels
/// that a reader can follow, and with data that reaches the device in the plainest way.
pub fn plainest(subject: &Subject, bench: &mut dyn Bench) -> Subject {
    let failure = subject.finding().and_then(|it| it.failure.as_ref());
    // The minimizer has tried, and another try would cost a device fault.
    if failure.is_some_and(faults_device) {
        return subject.clone();
    }
    let mut case = subject.case.clone();
    let mut attempt = |case: &mut Case, other: Case| {
        let holds = other != *case
            && other.validate().is_ok()
            && bench
                .run(&other)
                .is_ok_and(|it| match (it.verdict.fault(), subject.finding()) {
                    (Some(one), Some(two)) => {
                        it.verdict.name() == subject.verdict.name() && is_alike(one, two)
                    }
                    _ => it.verdict == subject.verdict,
                });
        holds.then(|| *case = other).is_some()
    };
    let mut options = case.options.plainer().into_iter();
    options.any(|options| {
        let other = Case {
            options,
            ..case.clone()
        };
        attempt(&mut case, other)
    });
    if subject.finding().is_some() && !subject.is_intermittent() {
        for edit in [without_fetches, with_counted_texels] {
            let other = edit(&case);
            attempt(&mut case, other);
        }
    }
    let same_results = Case {
        options: case.options,
        ..subject.case.clone()
    } == case;
    let again = (!same_results)
        .then(|| Subject::from_runs(&case.clone().into(), bench).ok())
        .flatten();
    match again.filter(|it| it.finding().is_some() && it.deviation() == subject.deviation()) {
        Some(again) => Subject {
            minimized: subject.minimized,
            ..again
        },
        None => Subject {
            case: Case {
                options: case.options,
                ..subject.case.clone()
            },
            ..subject.clone()
        },
    }
}

fn is_alike(one: &Finding, other: &Finding) -> bool {
    let traits = |it: &Finding| {
        let field = it.readback.as_ref().map(|it| it.field.clone());
        (
            it.kind,
            it.code(),
            field,
            it.mismatches.is_empty(),
            it.wrong_words.is_empty(),
        )
    };
    traits(one) == traits(other)
}

fn without_fetches(case: &Case) -> Case {
    let steps = case.steps.iter().filter(|step| **step != Step::Fetch);
    Case {
        fetches: Vec::new(),
        steps: steps.cloned().collect(),
        kernel: Kernel::default(),
        launch: Launch::default(),
        ..case.clone()
    }
}

fn with_counted_texels(case: &Case) -> Case {
    let mut case = case.clone();
    let is_followed = |texels: &Texels| {
        matches!(
            texels,
            Texels::Generated {
                pattern: Pattern::Zero,
                ..
            }
        )
    };
    // Several textures must differ, and so must a texture and what a step puts into it.
    let is_alone = case.textures.len() == 1 && case.only_reads();
    for texture in &mut case.textures {
        if is_alone && texture.layout.bytes() <= MOST_COUNTED_BYTES && !is_followed(&texture.texels)
        {
            texture.texels = Texels::counted(texture.layout.format, texture.layout.bytes());
        }
    }
    for step in &mut case.steps {
        if let Step::Copy { texture, copy } = step {
            let is_small =
                copy.peer_side(&case.textures[*texture].layout).0.bytes() <= MOST_COUNTED_BYTES;
            copy.peer.counted |= is_small && !copy.outward;
        }
    }
    case
}

/// The valid cases that differ from a failing one in one respect, but have its steps.
pub fn controls(case: &Case) -> Vec<Control> {
    let mut unoptimized = case.clone();
    unoptimized.kernel.compile.optimization = 0;
    let through = |binding| Case {
        binding,
        ..case.clone()
    };
    let others = [
        (
            "a texture object in place of the reference",
            through(Binding::Object),
        ),
        (
            "a texture reference in place of the object",
            through(Binding::Reference),
        ),
        ("optimization off", unoptimized),
    ];
    let simpler = minimize::simplifications(case)
        .into_iter()
        .map(|it| (it.name, it.case));
    let others = others.into_iter().map(|(name, case)| (name.into(), case));
    let mut all: Vec<(String, Case)> = simpler.chain(others).collect();
    all.retain(|(_, it)| it != case && (&it.earlier, it.options) == (&case.earlier, case.options));
    // A control that has lost a step no longer shows that the step can work.
    all.sort_by_key(|(_, it)| it.steps.len() != case.steps.len());
    let control = |(change, case): (String, Case)| Control {
        change: in_words(&change),
        case: Case {
            title: None,
            options: Default::default(),
            ..case.alone()
        },
    };
    all.into_iter().map(control).collect()
}

/// The minimizer names a change by the step of the case, which is no step of the report.
fn in_words(change: &str) -> String {
    match (change.split_once(": "), change.split_once(" (")) {
        (Some((step, rest)), _) if step.starts_with("step ") => rest.into(),
        (_, Some((start, kind))) if start.starts_with("without step") => {
            format!("one {} less", kind.trim_end_matches(')'))
        }
        _ if change == "no steps" => "one launch, and nothing changed before it".into(),
        _ => change.replace("step ", "the case's step "),
    }
}

/// A control as it runs: after the failing case's earlier ones, and with its options.
pub fn after_earlier(failing: &Case, control: &Control) -> Case {
    Case {
        earlier: failing.earlier.clone(),
        batched: failing.batched,
        options: failing.options,
        ..control.case.clone()
    }
}
