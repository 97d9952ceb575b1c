//! Whether a known cause explains a failure. Having all that the cause needs is not enough: the cause
//! must predict the values, or the failure must come and go with the cause's features.

use super::{
    cause::Cause,
    known::{KnownCause, Recurs, Symptom, first_outside},
    predict::{is_valid, predicts},
    probes::Probes,
    site::Site,
};
use crate::{
    case::{Case, Options, Run, Step, Words, features},
    device::{
        child::Stop,
        isolated::{Isolated, Trials},
        judge::{Finding, Oracle, Verdict},
    },
    model::deviation,
    search::{
        minimize::{
            Trial, minimize, refilled, relaid, stripped, with_fresh_texels, with_points_everywhere,
            without_each,
        },
        sampler_error::SamplerError,
    },
};
use std::cmp::Reverse;

/// Past this many runs, minimizing the failure is the quicker way to its cause.
const MOST_RUNS: u32 = 64;
/// How often a case must pass, where the cause strikes only now and then.
const INTERMITTENT_TRIALS: u32 = 8;
/// With fewer texels than this on an axis, many failures have no room to show.
const LEAST_TELLING_EXTENT: u32 = 3;

/// What the known causes make of a failure.
pub enum Traced {
    /// The place of the cause that explains it. Where it takes several, one of those.
    To(usize),
    /// None explains it. The inquiry may have met a case that fails without the known causes, which
    /// is then the better one to minimize.
    Unexplained(Option<Case>),
}

/// The place of the cause that explains a failure with no need to run anything.
pub fn predicted<'a>(
    oracle: &Oracle,
    causes: impl IntoIterator<Item = &'a KnownCause>,
    case: &Case,
    finding: &Finding,
) -> Option<usize> {
    let features = features::of(case);
    let resembles = |(_, cause): &(_, &KnownCause)| {
        let can_predict = cause.acts_as.is_some() || finding.deviation.is_some();
        can_predict && cause.resembles(case, features, finding)
    };
    let (places, alike): (Vec<_>, Vec<_>) =
        causes.into_iter().enumerate().filter(resembles).unzip();
    let found = predicting(oracle, &alike, case, finding)?;
    first_outside(&alike, case, finding)
        .is_none()
        .then_some(places[found])
}

/// Of causes that resemble a failure, one whose sampler error gives its values, alone if possible.
fn predicting(
    oracle: &Oracle,
    alike: &[&KnownCause],
    case: &Case,
    finding: &Finding,
) -> Option<usize> {
    if finding.deviation.is_some() {
        return (!alike.is_empty()).then_some(0);
    }
    let errors = alike
        .iter()
        .enumerate()
        .filter_map(|(index, it)| Some((index, it.acts_as?)));
    let (places, errors): (Vec<_>, Vec<_>) = errors.unzip();
    predicts(oracle, &errors, case, finding).then(|| {
        let is_enough = |&error| predicts(oracle, &[error], case, finding);
        let alone = (errors.len() > 1).then(|| errors.iter().position(is_enough));
        places[alone.flatten().unwrap_or(0)]
    })
}

pub fn trace(
    device: &mut Isolated,
    causes: &[&Cause],
    case: &Case,
    finding: &Finding,
) -> Result<Traced, Stop> {
    let causes: Vec<_> = causes.iter().copied().enumerate().collect();
    let mut inquiry = Inquiry {
        device,
        runs: 0,
        lead: None,
    };
    Ok(match inquiry.explains(&causes, case, finding)? {
        Some(place) => Traced::To(place),
        None => Traced::Unexplained(inquiry.lead),
    })
}

/// A cause, with its place among those that the inquiry was given.
type Placed<'a> = (usize, &'a Cause);

fn known<'a>(causes: &[Placed<'a>]) -> Vec<&'a KnownCause> {
    causes.iter().map(|(_, cause)| &cause.known).collect()
}

fn all_but<'a>(causes: &[Placed<'a>], place: usize) -> Vec<Placed<'a>> {
    causes.iter().copied().filter(|it| it.0 != place).collect()
}

struct Inquiry<'a> {
    device: &'a mut Isolated,
    runs: u32,
    /// The first case that was tried and failed in a way that nothing explains.
    lead: Option<Case>,
}

impl Inquiry<'_> {
    fn explains(
        &mut self,
        causes: &[Placed],
        case: &Case,
        finding: &Finding,
    ) -> Result<Option<usize>, Stop> {
        let features = features::of(case);
        let mut alike = causes.to_vec();
        alike.retain(|(_, cause)| cause.known.resembles(case, features, finding));
        // The cause that needs the most is the likeliest, and the quickest to confirm.
        alike.sort_by_key(|(_, cause)| Reverse(cause.known.features.count()));
        let outside = first_outside(&known(&alike), case, finding);
        if let Some(sites) = &outside {
            for &cause in &alike {
                if self.fails_where_it_passed(cause, causes, &sites[0])? {
                    return Ok(None);
                }
            }
        }
        if let Some(found) = predicting(&self.device.oracle, &known(&alike), case, finding) {
            return Ok(Some(alike[found].0));
        }
        for &(place, cause) in &alike {
            let rules_out = |sites: &Vec<Site>| cause.known.rules_out(sites);
            // A cause that can predict values, and did not predict these, has had its say.
            let is_out = cause.known.acts_as.is_some()
                || cause.known.recurs == Recurs::Never
                || outside.iter().any(rules_out)
                || Site::of_failure(case, finding).all(|sites| rules_out(&sites));
            if is_out || self.runs >= MOST_RUNS {
                continue;
            }
            // The needs of another cause may have hidden that a result is outside this one's.
            if outside.is_none()
                && let Some(sites) = first_outside(&[&cause.known], case, finding)
                && self.fails_where_it_passed((place, cause), causes, &sites[0])?
            {
                return Ok(None);
            }
            if self.ends_without(&cause.known, &all_but(causes, place), case, finding)?
                && self.stays_with_only(cause, case, finding)?
            {
                return Ok(Some(place));
            }
        }
        self.beside_a_deviation(&alike, case, finding)
    }

    /// Whether a cause's own case now fails with a value that it spared when it was surveyed.
    fn fails_where_it_passed(
        &mut self,
        (place, cause): Placed,
        causes: &[Placed],
        site: &Site,
    ) -> Result<bool, Stop> {
        let (case, limits) = (&cause.file.case, self.device.oracle.limits);
        let any_kind = cause.known.clone().of_any_kind();
        let probes = Probes {
            case,
            cause: &any_kind,
            limits,
        };
        let unmet = cause
            .known
            .needs()
            .iter()
            .filter(|&&need| !site.meets(need));
        for probe in unmet.flat_map(|need| probes.like(site, need.dimension)) {
            if self.runs < MOST_RUNS
                && let Verdict::Finding(found) = self.run(&probe, &cause.known)?
                && cause.known.symptom.resembles(Symptom::from(&found))
                && first_outside(&[&cause.known], &probe, &found).is_some()
                && self
                    .explains(&all_but(causes, place), &probe, &found)?
                    .is_none()
            {
                self.lead.get_or_insert(probe);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A known deviation in the same case adds wrong values that no cause predicts. Judged as the
    /// case that it acts as, only the cause's are left.
    fn beside_a_deviation(
        &mut self,
        alike: &[Placed],
        case: &Case,
        finding: &Finding,
    ) -> Result<Option<usize>, Stop> {
        let causes = known(alike);
        if !finding.kind.is_about_values() || causes.iter().all(|it| it.acts_as.is_none()) {
            return Ok(None);
        }
        let others = deviation::rewritten(case);
        if others.is_empty() {
            return Ok(None);
        }
        self.runs += 1;
        let again = self.device.repeat(case, Trials::ONE)?;
        // Another run says nothing of a failure that came and went, nor a sample of the other results.
        let is_sampled = |run: &Run| matches!(run.words, Words::Sparse(_));
        if again.finding() != Some(finding) || again.observation.runs.iter().any(is_sampled) {
            return Ok(None);
        }
        let oracle = &self.device.oracle;
        Ok(others.iter().find_map(|(_, other)| {
            let left = oracle.judge(other, &again.observation).verdict;
            Some(alike[predicting(oracle, &causes, other, left.finding()?)?].0)
        }))
    }

    fn run(&mut self, case: &Case, cause: &KnownCause) -> Result<Verdict, Stop> {
        self.runs += 1;
        let trials = match cause.recurs {
            Recurs::Always => Trials::ONE,
            _ => Trials::until_failure(INTERMITTENT_TRIALS),
        };
        Ok(self.device.repeat(case, trials)?.judgement.verdict)
    }

    /// Whether the failure ends when any one of a cause's features is taken away, but for what the
    /// other causes do.
    fn ends_without(
        &mut self,
        cause: &KnownCause,
        others: &[Placed],
        case: &Case,
        finding: &Finding,
    ) -> Result<bool, Stop> {
        let reset = |&setting| SamplerError::applied(&[setting], case, None);
        let plain = (cause.options != Options::PLAIN).then(|| Case {
            options: Options::PLAIN,
            ..case.alone()
        });
        let mut cured: Vec<_> = cause.settings.iter().map(reset).chain(plain).collect();
        cured.extend(without_each(&case.alone(), cause.structure));
        let (oracle, mut is_cured, mut is_shared) = (self.device.oracle, false, false);
        for cured in cured.into_iter().filter(|cured| is_valid(&oracle, cured)) {
            match self.run(&cured, cause)? {
                Verdict::Finding(left) if self.explains(others, &cured, &left)?.is_none() => {
                    self.lead.get_or_insert(cured);
                    return Ok(false);
                }
                Verdict::Finding(_) => (is_cured, is_shared) = (true, true),
                Verdict::Pass | Verdict::KnownDeviation(..) => is_cured = true,
                Verdict::Unsupported(_) | Verdict::Misuse(_) => {}
            }
        }
        if cause.is_milder_than(finding) {
            return Ok(is_shared);
        }
        Ok(is_cured || self.suits_without_a_cure(cause, case, finding)?)
    }

    /// For a cause with no feature that could be taken away.
    fn suits_without_a_cure(
        &mut self,
        cause: &KnownCause,
        case: &Case,
        finding: &Finding,
    ) -> Result<bool, Stop> {
        if let Some(failure) = &finding.failure {
            return Ok(failure.call() == cause.call.as_deref());
        }
        if cause.is_steady() {
            return Ok(true);
        }
        // The cause needs only bad luck, or what ran before. So the case must not fail every time.
        self.runs += 1;
        for is_fresh in [false, true] {
            if is_fresh {
                self.device.refresh();
            }
            if self
                .device
                .repeat(&case.alone(), Trials::ONE)?
                .finding()
                .is_none()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the failure stays when the case has only a cause's features. A bug in the level bias
    /// needs all that a bug in the level clamps does, and would otherwise pass for one.
    fn stays_with_only(
        &mut self,
        cause: &Cause,
        case: &Case,
        finding: &Finding,
    ) -> Result<bool, Stop> {
        let known = &cause.known;
        let is_within = first_outside(&[known], case, finding).is_none();
        // Showing that a device fault stays costs another, and a changed setting must stay a change.
        if !known.is_steady() || known.changes_settings || is_within && known.faults {
            return Ok(true);
        }
        // A doubt about a finding of this run costs a second file. One about an accepted finding would
        // fail the run, so there the kind of texture is not held against a failure.
        if is_within && !cause.accepted {
            return self.shrinks_to(known, case);
        }
        let mut spare = SamplerError::resets_of(case);
        spare.retain(|setting| !known.settings.contains(setting));
        let reset = Some(SamplerError::applied(&spare, case, None));
        let reset = reset.filter(|it| is_valid(&self.device.oracle, it));
        // What a step needs of its operands is no feature, so another feature may be supplying it.
        let has_steps = cause.file.case.steps.iter().any(|it| *it != Step::Fetch);
        let (can_strip, textures) = (!has_steps && !known.has_stand_ins, Site::of_textures(case));
        let suffices = |it: &Case| {
            can_strip && known.has_its_features(it) && Site::of_textures(it) == textures
        };
        let bare = stripped(reset.unwrap_or_else(|| case.alone()), suffices);
        if bare == *case || self.fails(&bare, known)? {
            return Ok(true);
        }
        // Without the other features, its fetches may merely land where the cause does not show.
        let least = cause.file.case.textures[0]
            .layout
            .extent
            .map(|it| it.min(LEAST_TELLING_EXTENT));
        let richer = match is_within {
            true => refilled(bare),
            false => relaid(bare, |it| {
                it.extent = [0, 1, 2].map(|axis| it.extent[axis].max(least[axis]))
            }),
        };
        let richer = with_points_everywhere(richer, [None; 3]);
        Ok(self.fails(&richer, known)? || self.fails(&with_fresh_texels(richer, 0), known)?)
    }

    fn fails(&mut self, case: &Case, cause: &KnownCause) -> Result<bool, Stop> {
        let is_alike = |found: &Finding| cause.symptom.resembles(found.into());
        Ok(is_valid(&self.device.oracle, case)
            && self.run(case, cause)?.finding().is_some_and(is_alike))
    }

    /// Whether the minimizer can take away every feature that a cause lacks. Most often they can all
    /// go at once.
    fn shrinks_to(&mut self, cause: &KnownCause, case: &Case) -> Result<bool, Stop> {
        let suffices =
            |it: &Case| cause.has_its_features(it) && cause.admits(&Site::of_textures(it));
        let bare = stripped(case.alone(), suffices);
        if cause.has_no_other_features(case)
            || cause.has_no_other_features(&bare)
                && (self.fails(&bare, cause)? || self.fails(&refilled(bare), cause)?)
        {
            return Ok(true);
        }
        let (runs, mut reached) = (self.runs, Ok(false));
        minimize(case.alone(), &mut |candidate| {
            if !suffices(candidate) {
                return Trial::Passes;
            }
            match self.fails(candidate, cause) {
                Ok(false) => return Trial::Passes,
                Ok(true) if !cause.has_no_other_features(candidate) => return Trial::Fails,
                ended => reached = ended,
            }
            Trial::Stop
        });
        self.runs = runs;
        reached
    }
}
