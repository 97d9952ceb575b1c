//! Whether a campaign is still judging its cases.

use crate::{
    case::Observation,
    device::{child::Stop, cuda::code, judge::Verdict},
};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// Trouble is over once this many cases in a row have been spared.
const CASES_TO_RECOVER: u64 = 20_000;
/// A neighbour may hold the memory or the device for this long.
const LONGEST_TROUBLE: Duration = Duration::from_secs(30);
/// A driver that lacks features leaves gaps between the judged cases. One this many times as long
/// as usual is no chance, even though siblings are unsupported together.
const LONGEST_GAP: u64 = 512;

/// How a stretch of cases ended. Stretches add up in the order in which they ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Health {
    judged: u64,
    unjudged: u64,
    /// The cases since the last that was judged, and why the latest of them was not.
    gap: Option<(u64, String)>,
    /// The cases since the last trouble with the machine, and what that was.
    trouble: Option<(u64, String)>,
}

impl Health {
    pub fn count(&mut self, observation: &Observation, verdict: &Verdict) {
        match verdict {
            Verdict::Misuse(_) => return,
            Verdict::Unsupported(reason) => {
                self.unjudged += 1;
                self.gap = Some((self.gap.as_ref().map_or(0, |gap| gap.0) + 1, reason.clone()));
                if observation.failure.as_ref().is_some_and(code::is_trouble) {
                    return self.trouble = Some((0, reason.clone()));
                }
            }
            _ => (self.judged, self.gap) = (self.judged + 1, None),
        }
        self.trouble.iter_mut().for_each(|since| since.0 += 1);
    }

    /// For a batch that was lost as a whole, to no finding.
    pub fn of_lost_batch(reason: &str) -> Self {
        Self {
            trouble: Some((0, reason.into())),
            ..Self::default()
        }
    }

    pub fn add(&mut self, later: &Self) {
        let open = self.gap.take().filter(|_| later.judged == 0);
        let before = open.as_ref().map_or(0, |gap| gap.0);
        self.gap = later
            .gap
            .clone()
            .map(|(cases, why)| (before + cases, why))
            .or(open);
        let passed = |(since, why)| (since + later.judged + later.unjudged, why);
        self.trouble = later.trouble.clone().or(self.trouble.take().map(passed));
        (self.judged, self.unjudged) = (self.judged + later.judged, self.unjudged + later.unjudged);
    }

    /// Fails if cases were being lost when the stretch ended.
    pub fn check(&self) -> Result<(), Stop> {
        let is_unusual = |(gap, _): &&(u64, String)| {
            self.judged > 0 && gap * self.judged > LONGEST_GAP * (self.judged + self.unjudged - gap)
        };
        let trouble = self.trouble.as_ref().filter(|it| it.0 < CASES_TO_RECOVER);
        let cause = trouble.or(self.gap.as_ref().filter(is_unusual));
        cause.map_or(Ok(()), |(_, why)| Err(Stop::NotJudging(why.clone())))
    }
}

/// The health of a whole run, and since when it has been bad.
#[derive(Default)]
pub(super) struct Watch {
    pub health: Health,
    bad_since: Option<Instant>,
}

impl Watch {
    /// Fails once cases have been lost for too long.
    pub fn add(&mut self, later: &Health) -> Result<(), Stop> {
        self.health.add(later);
        let state = self.health.check();
        let is_lasting = self
            .bad_since
            .is_some_and(|since| since.elapsed() > LONGEST_TROUBLE);
        self.bad_since = state
            .is_err()
            .then(|| self.bad_since.unwrap_or_else(Instant::now));
        let goes_on = later.trouble.is_some() || later.gap.is_some();
        if is_lasting && goes_on { state } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::Failure;

    /// Stretches of so many cases, which pass for code 0 and otherwise fail with the code.
    fn state(stretches: &[(u32, u64)]) -> Result<(), Stop> {
        let (mut whole, mut summed) = (Health::default(), Health::default());
        for &(code, cases) in stretches {
            let (call, mut part) = ("cuLaunchKernel".into(), Health::default());
            let (observation, verdict) = match code {
                0 => (Observation::default(), Verdict::Pass),
                _ => (
                    Failure::Error { call, code }.into(),
                    Verdict::Unsupported(code.to_string()),
                ),
            };
            for _ in 0..cases {
                whole.count(&observation, &verdict);
                part.count(&observation, &verdict);
            }
            summed.add(&part);
        }
        assert_eq!(whole, summed);
        whole.check()
    }

    #[test]
    fn trouble_counts_until_the_run_has_recovered() {
        let stopped = Err(Stop::NotJudging("2".into()));
        assert_eq!(state(&[(0, 900), (2, 1), (0, 500), (801, 3)]), stopped);
        assert_eq!(state(&[(0, 900), (2, 5000), (0, CASES_TO_RECOVER)]), Ok(()));
    }

    #[test]
    fn a_gap_counts_only_if_it_is_unusual_for_the_driver() {
        let stopped = Err(Stop::NotJudging("801".into()));
        assert_eq!(state(&[(0, 900), (801, 400), (801, 400)]), stopped);
        assert_eq!(state(&[(801, 900), (0, 100), (801, 800)]), Ok(()));
        assert_eq!(state(&[(0, 900), (801, 800), (0, 1)]), Ok(()));
    }
}
