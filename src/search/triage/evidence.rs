//! Whether a known cause explains a failure. Having the cause's features is not enough: the cause
//! must predict the values, or taking its ingredients away must make the case pass.

use super::{
    known::{KnownCause, Recurs},
    predict::{is_valid, predicts},
};
use crate::{
    case::{Case, Options, Run, Words, features},
    device::{
        child::Stop,
        isolated::{Isolated, Trials},
        judge::{Finding, Kind, Oracle, Verdict},
    },
    model::deviation,
    search::{
        minimize::{refilled, without_each},
        sampler_error::SamplerError,
    },
};

/// Past this many runs, minimizing the failure is the quicker way to its cause.
const MOST_RUNS: u32 = 48;
/// How often a case must pass, where the cause strikes only now and then.
const INTERMITTENT_TRIALS: u32 = 8;

/// The place of the cause that explains a failure with no need to run anything.
pub fn predicted<'a>(
    oracle: &Oracle,
    causes: impl IntoIterator<Item = &'a KnownCause>,
    case: &Case,
    finding: &Finding,
) -> Option<usize> {
    let features = features::of(case);
    let mut alike: Vec<_> = causes.into_iter().enumerate().collect();
    alike.retain(|(_, cause)| cause.resembles(case, features, finding));
    if finding.deviation.is_some() {
        return alike.first().map(|&(index, _)| index);
    }
    let errors = alike
        .iter()
        .filter_map(|(index, it)| Some((*index, it.acts_as?)));
    let (places, errors): (Vec<_>, Vec<_>) = errors.unzip();
    predicts(oracle, &errors, case, finding).then(|| {
        let is_enough = |&error| predicts(oracle, &[error], case, finding);
        let alone = (errors.len() > 1).then(|| errors.iter().position(is_enough));
        places[alone.flatten().unwrap_or(0)]
    })
}

/// The place of the cause that explains a failure. Where it takes several, one of those.
pub fn explains(
    device: &mut Isolated,
    causes: &[&KnownCause],
    case: &Case,
    finding: &Finding,
) -> Result<Option<usize>, Stop> {
    Inquiry { device, runs: 0 }.explains(causes, case, finding)
}

struct Inquiry<'a> {
    device: &'a mut Isolated,
    runs: u32,
}

impl Inquiry<'_> {
    fn explains(
        &mut self,
        causes: &[&KnownCause],
        case: &Case,
        finding: &Finding,
    ) -> Result<Option<usize>, Stop> {
        let found = predicted(&self.device.oracle, causes.iter().copied(), case, finding);
        if found.is_some() {
            return Ok(found);
        }
        let features = features::of(case);
        let resembles = |cause: &&&KnownCause| cause.resembles(case, features, finding);
        let is_alone = causes.iter().filter(resembles).count() == 1;
        for (index, cause) in causes.iter().enumerate() {
            // A cause that stays within the documents gives no value outside them by itself.
            let is_graver =
                is_alone && (cause.symptom.kind, finding.kind) == (Kind::Inexact, Kind::WrongValue);
            // A cause that can predict values, and did not predict these, has had its say.
            let is_open = cause.acts_as.is_none() && cause.recurs != Recurs::Never && !is_graver;
            if is_open && self.runs < MOST_RUNS && cause.resembles(case, features, finding) {
                let others = [&causes[..index], &causes[index + 1..]].concat();
                if self.needs_ingredients(cause, &others, case, finding)?
                    && self.needs_no_other_setting(cause, case)?
                {
                    return Ok(Some(index));
                }
            }
        }
        self.beside_a_deviation(causes, case, finding)
    }

    /// A known deviation in the same case adds wrong values that no cause predicts. Judged as the
    /// case that it acts as, only the cause's are left.
    fn beside_a_deviation(
        &mut self,
        causes: &[&KnownCause],
        case: &Case,
        finding: &Finding,
    ) -> Result<Option<usize>, Stop> {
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
            predicted(oracle, causes.iter().copied(), other, left.finding()?)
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

    /// Whether the case passes without any one of the ingredients, but for what other causes do.
    fn needs_ingredients(
        &mut self,
        cause: &KnownCause,
        others: &[&KnownCause],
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
        let (oracle, mut is_shown) = (self.device.oracle, false);
        for cured in cured.iter().filter(|cured| is_valid(&oracle, cured)) {
            match self.run(cured, cause)? {
                Verdict::Finding(left) if self.explains(others, cured, &left)?.is_none() => {
                    return Ok(false);
                }
                Verdict::Unsupported(_) | Verdict::Misuse(_) => {}
                _ => is_shown = true,
            }
        }
        Ok(is_shown || self.needs_nothing(cause, case, finding)?)
    }

    /// For a cause with no ingredient to take away.
    fn needs_nothing(
        &mut self,
        cause: &KnownCause,
        case: &Case,
        finding: &Finding,
    ) -> Result<bool, Stop> {
        if let Some(failure) = &finding.failure {
            return Ok(cause.structure.is_empty() && failure.call() == cause.call.as_deref());
        }
        if cause.recurs == Recurs::Always {
            return Ok(false);
        }
        // Its one ingredient is bad luck, or what ran before.
        self.runs += 1;
        if self
            .device
            .repeat(&case.alone(), Trials::ONE)?
            .finding()
            .is_none()
        {
            return Ok(true);
        }
        self.device.refresh();
        Ok(self
            .device
            .repeat(&case.alone(), Trials::ONE)?
            .finding()
            .is_none())
    }

    /// Whether the case still fails with only the cause's settings. An error in the bias needs all
    /// that an error in the level clamps does, and would otherwise pass for one.
    fn needs_no_other_setting(&mut self, cause: &KnownCause, case: &Case) -> Result<bool, Stop> {
        let mut spare = SamplerError::resets_of(case);
        spare.retain(|setting| !cause.settings.contains(setting));
        let bare = SamplerError::applied(&spare, case, None);
        let can_tell = cause.recurs == Recurs::Always && !cause.faults && !cause.changes_settings;
        if spare.is_empty() || !can_tell || !is_valid(&self.device.oracle, &bare) {
            return Ok(true);
        }
        if self.run(&bare, cause)?.finding().is_some() {
            return Ok(true);
        }
        // Without those settings its fetches may merely land where the cause does not show.
        let richer = refilled(bare);
        Ok(is_valid(&self.device.oracle, &richer) && self.run(&richer, cause)?.finding().is_some())
    }
}
