//! What is kept of a finding to tell its cause from others, and the signature that names it.

use crate::{
    case::{Binding, Case, FindingFacts, Named, Options, Step, features, features::Features},
    device::judge::{Finding, Kind, Mismatch},
    model::deviation::Deviation,
    random,
    search::sampler_error::SamplerError,
};
use serde::{Deserialize, Serialize};

/// Leaves room in a file name for an ending.
const LONGEST_SIGNATURE: usize = 200;
const SWAPPED_KEYS: [&str; 4] = ["resource=", "shape=", "format=", "op="];
/// So many findings that differ only in those keys show that the cause does not depend on them.
const MOST_SIBLINGS: usize = 3;

/// The part of a failure that minimizing holds fixed. The call is not part of it, since a sticky
/// error comes back from whichever call is next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symptom {
    pub kind: Kind,
    code: Option<u32>,
    pub(super) deviation: Option<Deviation>,
    in_getter: bool,
}

impl From<&Finding> for Symptom {
    fn from(finding: &Finding) -> Self {
        Self {
            kind: finding.kind,
            code: finding.code(),
            deviation: finding.deviation,
            in_getter: finding.readback.is_some(),
        }
    }
}

impl Symptom {
    /// Whether one cause could give both. A wrong value is of one kind or another according to
    /// its size, its binding and whether a second run saw it.
    pub fn resembles(self, other: Self) -> bool {
        let both_values = self.kind.is_about_values() && other.kind.is_about_values();
        self == if both_values {
            Self {
                kind: self.kind,
                ..other
            }
        } else {
            other
        }
    }
}

/// What a finding says of its cause: enough to tell whether another failure has the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KnownCause {
    pub signature: String,
    pub symptom: Symptom,
    pub features: Features,
    /// Whether it ruins the context, crashes or hangs, so that a campaign steers clear of it.
    pub faults: bool,
    /// The error that predicts its values.
    pub(super) acts_as: Option<SamplerError>,
    /// Its ingredients: the sampler's settings, each as what removes it, and the other features.
    pub(super) settings: Vec<SamplerError>,
    pub(super) structure: Features,
    pub(super) options: Options,
    pub(super) call: Option<String>,
    pub(super) only_references: bool,
    pub(super) changes_settings: bool,
    pub(super) recurs: Recurs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Recurs {
    Always,
    /// By chance, or after other cases.
    Sometimes,
    Never,
}

impl KnownCause {
    pub(super) fn new(case: &Case, facts: &FindingFacts, finding: &Finding, faults: bool) -> Self {
        let is_steady = facts.failures == facts.trials && finding.kind != Kind::Unstable;
        let recurs = match is_steady && case.earlier.is_empty() {
            _ if facts.unreproduced => Recurs::Never,
            true => Recurs::Always,
            false => Recurs::Sometimes,
        };
        let mut created = case.alone();
        created
            .steps
            .retain(|step| !matches!(step, Step::Set { .. }));
        let settings = SamplerError::resets_of(&created);
        let features = features::of(&case.alone());
        let first = finding.mismatches.first();
        Self {
            signature: facts.signature.clone(),
            symptom: Symptom::from(finding),
            features,
            faults: faults && recurs != Recurs::Never,
            acts_as: SamplerError::from_name(&facts.acts_as),
            structure: features & features::of(&SamplerError::applied(&settings, case, None)),
            settings,
            options: case.options,
            call: finding
                .failure
                .as_ref()
                .and_then(|it| it.call())
                .map(String::from),
            only_references: first.is_some_and(|it| it.binding == Binding::Reference),
            changes_settings: created.steps.len() < case.steps.len(),
            recurs,
        }
    }

    /// Whether a failure has this cause's symptom and ingredients. That alone is no evidence.
    pub(super) fn resembles(&self, case: &Case, features: Features, finding: &Finding) -> bool {
        let symptom = Symptom::from(finding);
        let has_ingredients = || {
            features.may_shrink_to(self.structure)
                && self.settings.iter().all(|it| it.applies_to(case))
        };
        let by_reference = |it: &Mismatch| it.binding == Binding::Reference;
        self.symptom.resembles(symptom)
            && (symptom.deviation.is_some() || self.recurs == Recurs::Never || has_ingredients())
            && (!self.only_references
                || finding.mismatches.iter().all(by_reference)
                || symptom.deviation.is_some())
    }

    /// Whether another minimized finding has all that this one needs.
    pub(super) fn is_within(&self, other: &Self) -> bool {
        self.symptom.resembles(other.symptom)
            && (self.symptom.deviation.is_some() || self.features.is_subset(other.features))
    }
}

/// The features that the minimizer swaps for others of their key, and does not merely drop.
fn swappable(features: Features) -> Features {
    let is_swapped = |name: &&str| SWAPPED_KEYS.iter().any(|key| name.starts_with(key));
    Features::from_names(features.names().filter(is_swapped)).unwrap_or_default()
}

/// The features of the causes that a failure must not be minimized into. A cubemap that fails would
/// otherwise become 1D layers, if those fail for a reason of their own.
pub(super) fn out_of_reach(known: &[KnownCause], case: &Case, finding: &Finding) -> Vec<Features> {
    let (features, symptom) = (features::of(case), Symptom::from(finding));
    let alike = || {
        known
            .iter()
            .filter(|it| it.symptom.resembles(symptom) && it.recurs != Recurs::Never)
    };
    let rest = |it: &KnownCause| it.features - swappable(it.features);
    let is_apart = |cause: &&KnownCause| {
        let siblings = alike().filter(|other| rest(other) == rest(cause)).count();
        let is_foreign = !features.may_shrink_to(swappable(cause.structure));
        is_foreign
            && cause.acts_as.is_none()
            && symptom.deviation.is_none()
            && siblings < MOST_SIBLINGS
    };
    alike().filter(is_apart).map(|it| it.features).collect()
}

/// The kind, the failed call and code if any, and the features of the minimized case. For a named
/// deviation, its name stands in for the rest.
pub fn signature(case: &Case, finding: &Finding) -> String {
    let mut parts = vec![finding.kind.to_string()];
    if let Some(deviation) = finding.deviation {
        parts.push(deviation.to_string());
    } else {
        parts.extend(
            finding
                .failure
                .as_ref()
                .and_then(|failure| failure.call())
                .map(|call| call.replace(' ', "-")),
        );
        parts.extend(finding.code().map(|code| code.to_string()));
        parts.extend(features::of(case).names().map(String::from));
    }
    let mut signature = parts.join("+");
    if signature.len() > LONGEST_SIGNATURE {
        let digest = format!("+{:016x}", random::digest(signature.as_bytes()));
        signature.replace_range(LONGEST_SIGNATURE - digest.len().., &digest);
    }
    signature
}
