//! What is kept of a finding to tell its cause from others, and the signature that names it.

use super::site::Site;
use crate::{
    case::{
        Binding, Case, Condition, Dimension, FindingFacts, Named, Need, Options, Step, features,
        features::Features,
    },
    device::judge::{Finding, Kind, Mismatch},
    model::deviation::Deviation,
    random,
    search::sampler_error::SamplerError,
};
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

/// Leaves room in a file name for an ending.
const LONGEST_SIGNATURE: usize = 200;

static FORMATS: LazyLock<Features> = LazyLock::new(|| with_keys(Features::all(), &["format="]));

fn with_keys(features: Features, keys: &[&str]) -> Features {
    let has_a_key = |name: &&str| keys.iter().any(|key| name.starts_with(key));
    Features::from_names(features.names().filter(has_a_key)).unwrap_or_default()
}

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
    /// The sampler's settings that it needs, each as the error that takes it away.
    pub(super) settings: Vec<SamplerError>,
    /// The other features that it needs.
    pub(super) structure: Features,
    /// Whether a failure without one of those features turned out to have this cause. Some other
    /// feature stood in for it, and there is no telling which.
    pub(super) has_stand_ins: bool,
    /// The sizes, positions and kinds of texture that it needs.
    needs: Vec<Need>,
    pub(super) options: Options,
    /// The call that fails, if that is its symptom.
    pub(super) call: Option<String>,
    /// Whether it spares texture objects.
    pub(super) only_references: bool,
    /// Whether its case has a step that changes a setting.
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
        let cause = Self {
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
            has_stand_ins: false,
            needs: Vec::new(),
        };
        match &facts.needs {
            Some(needs) => cause.with_needs(needs.clone()),
            None => cause,
        }
    }

    /// Needs that were measured say which formats fail, so the format of the case is no need itself.
    pub(super) fn with_needs(self, needs: Vec<Need>) -> Self {
        Self {
            structure: self.structure - *FORMATS,
            needs,
            ..self
        }
    }

    /// The same for the shape, the resource and the instruction, which the survey has tried in turn as well.
    pub(super) fn of_any_kind(mut self) -> Self {
        self.structure =
            self.structure - with_keys(self.structure, &["shape=", "resource=", "op="]);
        self
    }

    pub(super) fn needs(&self) -> &[Need] {
        &self.needs
    }

    pub(super) fn is_steady(&self) -> bool {
        self.recurs == Recurs::Always
    }

    fn has_features(&self, case: &Case, features: Features) -> bool {
        features.may_shrink_to(self.structure) && self.settings.iter().all(|it| it.applies_to(case))
    }

    pub(super) fn has_its_features(&self, case: &Case) -> bool {
        self.has_features(case, features::of(case))
    }

    /// Whether a case has no feature that this cause lacks. Its needs speak for the format.
    pub(super) fn has_no_other_features(&self, case: &Case) -> bool {
        (features::of(case) - *FORMATS).is_subset(self.features)
    }

    /// Whether one of the sites that a result may come from meets all its needs.
    pub(super) fn admits(&self, sites: &[Site]) -> bool {
        sites.iter().any(|site| site.meets_all(&self.needs))
    }

    /// Whether a result lies outside a need that no other feature can make up for. Other features can
    /// move a fetch to a texel that this cause strikes, or give a narrow texture as many bytes as a wide
    /// one. They cannot change its face, shape, resource or instruction, and only mip levels make it smaller.
    pub(super) fn rules_out(&self, sites: &[Site]) -> bool {
        let is_firm = |need: &Need, site: &Site| match (need.dimension, need.condition) {
            (Dimension::Face | Dimension::Shape | Dimension::Resource | Dimension::Op, _) => true,
            (Dimension::Width | Dimension::Height | Dimension::Depth, Condition::AtMost(_)) => {
                site.get(Dimension::Levels) == Some(1)
            }
            _ => false,
        };
        sites.iter().all(|site| {
            self.needs
                .iter()
                .any(|need| is_firm(need, site) && !site.meets(*need))
        })
    }

    /// A bug that stays within the documents gives no value outside them by itself.
    pub(super) fn is_milder_than(&self, finding: &Finding) -> bool {
        self.is_steady() && (self.symptom.kind, finding.kind) == (Kind::Inexact, Kind::WrongValue)
    }

    /// Whether a failure has this cause's symptom and features. That alone is no evidence.
    pub(super) fn resembles(&self, case: &Case, features: Features, finding: &Finding) -> bool {
        let symptom = Symptom::from(finding);
        let by_reference = |it: &Mismatch| it.binding == Binding::Reference;
        self.symptom.resembles(symptom)
            && (symptom.deviation.is_some()
                || self.recurs == Recurs::Never
                || self.has_features(case, features))
            && (!self.only_references
                || finding.mismatches.iter().all(by_reference)
                || symptom.deviation.is_some())
    }

    /// Whether this is a device fault that the case, which has these features, may set off.
    pub fn is_near(&self, case: &Case, features: Features) -> bool {
        self.faults && self.has_features(case, features) && self.admits(&Site::of_textures(case))
    }

    /// Whether this is a device fault that every case is near.
    pub fn is_near_everything(&self) -> bool {
        self.faults && self.features.is_empty() && self.needs.is_empty()
    }

    /// Widens the needs of a device fault to a case that it struck, so that the like of that case is
    /// skipped and does not fault the device again.
    pub(super) fn take_in_fault(&mut self, case: &Case) {
        let unmet = |site: &Site| self.needs.iter().filter(|&&need| !site.meets(need)).count();
        let nearest = Site::of_textures(case).into_iter().min_by_key(unmet);
        if let Some(site) = nearest.filter(|_| self.faults) {
            for need in &mut self.needs {
                site.get(need.dimension).inspect(|&value| need.widen(value));
            }
        }
    }

    /// After the failure of `original` was minimized to a `form` of this cause: a feature that only
    /// minimizing brought in, such as a simpler kind of step, is not one that the cause needs.
    pub(super) fn learn_from(&mut self, original: &Case, form: &Self) {
        if form.options == Options::PLAIN {
            self.options = Options::PLAIN;
        }
        let features = features::of(original);
        let had = |&it: &usize| features.may_shrink_to(Features::from_iter([it]));
        let kept = self.structure.indices().filter(had).collect();
        self.has_stand_ins |= kept != self.structure;
        self.structure = kept;
        if !self.is_known_by_its_settings() {
            self.settings.retain(|it| it.applies_to(original));
        }
    }

    /// A sampler error says more than the settings do, and where a step changes a setting, the filter
    /// stands for any.
    fn is_known_by_its_settings(&self) -> bool {
        self.acts_as.is_none() && !self.changes_settings
    }

    /// Whether minimizing could take a case to this cause only by changing what the case is: its
    /// resource, shape, format, instruction or address modes, or a size or position.
    pub(super) fn is_foreign_to(&self, case: &Case, finding: &Finding) -> bool {
        let kinds = with_keys(self.structure, &["resource=", "shape=", "format=", "op="]);
        let is_of_another_kind = !features::of(case).may_shrink_to(kinds)
            || !self.settings.iter().all(|it| it.applies_to(case));
        self.recurs != Recurs::Never
            && self.symptom.deviation.is_none()
            && (is_of_another_kind && self.is_known_by_its_settings()
                || first_outside(&[self], case, finding).is_some())
    }
}

/// The sites of the first wrong result that meets the needs of none of the causes.
pub(super) fn first_outside(
    causes: &[&KnownCause],
    case: &Case,
    finding: &Finding,
) -> Option<Vec<Site>> {
    if causes.iter().any(|cause| cause.needs.is_empty()) {
        return None;
    }
    Site::of_failure(case, finding).find(|sites| !causes.iter().any(|cause| cause.admits(sites)))
}

/// Whether each wrong result has all that one of the causes needs, features included.
pub(super) fn covers(causes: &[&KnownCause], case: &Case, finding: &Finding) -> bool {
    let (features, mut alike) = (features::of(case), causes.to_vec());
    alike.retain(|it| {
        it.recurs != Recurs::Never
            && !it.is_milder_than(finding)
            && it.resembles(case, features, finding)
    });
    !alike.is_empty() && first_outside(&alike, case, finding).is_none()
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
