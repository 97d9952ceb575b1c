//! Predicting a failure's values from errors in the sampler's settings, and learning such an error.

use crate::{
    case::{Case, Float, Named, Observation, Shape, Step},
    device::{
        child::Stop,
        isolated::{Isolated, Trials},
        judge::{Finding, Kind, Mismatch, Oracle, Verdict},
    },
    model,
    search::{
        minimize::{refilled, relaid},
        sampler_error::{Change, SamplerError, change_samplers},
    },
};

/// Up to this many errors in one case are tried in every combination.
const MOST_COMBINED: usize = 5;

pub(super) fn is_valid(oracle: &Oracle, case: &Case) -> bool {
    case.is_sound(&oracle.limits)
}

/// Whether the errors give every wrong result. An error may strike only some textures, so each
/// result may come from another combination of them.
pub fn predicts(oracle: &Oracle, errors: &[SamplerError], case: &Case, finding: &Finding) -> bool {
    let mut errors = errors.to_vec();
    errors.retain(|error| error.applies_to(case));
    errors.sort_by_key(|error| error.name());
    errors.dedup();
    let mut left: Vec<&Mismatch> = finding.mismatches.iter().collect();
    if errors.is_empty() || left.is_empty() || finding.kind == Kind::Unstable {
        return false;
    }
    let all = (1u32 << errors.len()) - 1;
    let is_tried = |set: &u32| errors.len() <= MOST_COMBINED || set.count_ones() == 1;
    let fewer = (1..all).rev().filter(is_tried).map(|set| (set, None));
    let textures = (0..case.textures.len()).filter(|_| case.textures.len() > 1);
    let combinations = [(all, None)].into_iter().chain(fewer);
    combinations
        .chain(textures.map(|texture| (all, Some(texture))))
        .any(|(set, texture)| {
            let chosen = errors
                .iter()
                .zip(0..)
                .filter(|(_, bit)| set >> bit & 1 == 1);
            let chosen: Vec<_> = chosen.map(|(&error, _)| error).collect();
            let changed = SamplerError::applied(&chosen, case, texture);
            if is_valid(oracle, &changed) {
                model::for_each_launch(&changed, |step, model| {
                    let grade = |it: &Mismatch| model.grade(oracle.profile, it.slot, it.got);
                    left.retain(|it| it.step != step || grade(it).is_rejected());
                });
            }
            left.is_empty()
        })
}

/// Whether the model of a case gives every result that was seen, perhaps from another case.
pub(super) fn gives(oracle: &Oracle, case: &Case, seen: &Observation) -> bool {
    is_valid(oracle, case)
        && matches!(
            oracle.judge(case, seen).verdict,
            Verdict::Pass | Verdict::KnownDeviation(..)
        )
}

/// Whether an error gives every result of a case, alone or beside the `known` ones.
fn fits(
    oracle: &Oracle,
    error: SamplerError,
    known: &[SamplerError],
    case: &Case,
    seen: &Observation,
) -> bool {
    let with =
        |errors: &[SamplerError]| gives(oracle, &SamplerError::applied(errors, case, None), seen);
    with(&[error]) || with(&[known, &[error]].concat())
}

/// The error that makes a minimized case fail, alone or beside `known` ones. One fetch fits many
/// errors by chance, so it must also fit more points, and other numbers in the sampler.
pub(super) fn learn(
    device: &mut Isolated,
    case: &Case,
    finding: &Finding,
    known: &[SamplerError],
) -> Result<Option<SamplerError>, Stop> {
    let is_set = |step: &Step| matches!(step, Step::Set { .. });
    // A setting that goes stale looks like one that is ignored.
    let Some(first) = (finding.mismatches.first()).filter(|_| !case.steps.iter().any(is_set))
    else {
        return Ok(None);
    };
    let (oracle, mut fitting) = (device.oracle, SamplerError::ALL.to_vec());
    let others = if predicts(&oracle, known, case, finding) {
        &[]
    } else {
        known
    };
    fitting.retain(|&error| predicts(&oracle, &[others, &[error]].concat(), case, finding));
    let case = Case {
        binding: first.binding,
        ..case.clone()
    };
    let mut richer = refilled(case.clone());
    for (richer, own) in richer.textures.iter_mut().zip(&case.textures) {
        richer.sampler = own.sampler;
    }
    let scaled = [0.5, 4.0].map(|factor| {
        let mut case = richer.clone();
        change_samplers(&mut case, None, |it| {
            if it.border != [Float::ZERO; 4] {
                it.border = [0.125, 0.25, 0.375, 0.5].map(Float::new);
            }
            let numbers = it.border.iter_mut().chain(&mut it.lod_clamp);
            numbers
                .chain([&mut it.lod_bias])
                .for_each(|number| *number = Float::new(number.get() * factor));
        });
        case
    });
    for case in [case, richer.clone()].into_iter().chain(scaled) {
        if fitting.is_empty() || !is_valid(&oracle, &case) {
            continue;
        }
        let seen = device.repeat(&case, Trials::ONE)?.observation;
        fitting.retain(|&error| fits(&oracle, error, known, &case, &seen));
    }
    for error in fitting {
        if holds_on_every_axis(device, error, &richer, known)? {
            return Ok(Some(error));
        }
    }
    Ok(None)
}

/// A bug of one axis looks like an error in the address modes until the other axes have that mode too.
/// Such an error would not predict most of the bug's failures.
fn holds_on_every_axis(
    device: &mut Isolated,
    error: SamplerError,
    case: &Case,
    known: &[SamplerError],
) -> Result<bool, Stop> {
    let Change::Replace(mode, _) = error.change() else {
        return Ok(true);
    };
    let (oracle, mut flat) = (device.oracle, case.clone());
    change_samplers(&mut flat, None, |it| it.address = [mode; 3]);
    let volume = refilled(relaid(flat.clone(), |it| it.shape = Shape::D3));
    // The bug may spare 3D textures altogether.
    for (case, may_pass) in [(flat, false), (volume, true)] {
        if is_valid(&oracle, &case) {
            let seen = device.repeat(&case, Trials::ONE)?;
            let is_spared = may_pass && seen.failures == 0;
            if !is_spared && !fits(&oracle, error, known, &case, &seen.observation) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
