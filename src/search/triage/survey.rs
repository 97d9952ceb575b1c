//! Measures which sizes, positions and kinds of texture a minimized failure needs.
//!
//! A need is claimed only where probes outside it have passed. Where the survey cannot tell, it claims
//! nothing, which makes the finding wider and never raises a false alarm.

use super::{
    known::{KnownCause, covers},
    positions::Positions,
    probes::Probes,
    reproduce::Retester,
    site::Site,
};
use crate::{
    case::{Case, Condition, Dimension, Need, features},
    device::{
        child::Stop,
        isolated::{Isolated, Trials},
        judge::{Kind, Verdict},
    },
};

const SIZES: [Dimension; 6] = [
    Dimension::Width,
    Dimension::Height,
    Dimension::Depth,
    Dimension::Layers,
    Dimension::Levels,
    Dimension::Channels,
];
const KINDS: [Dimension; 4] = [
    Dimension::Shape,
    Dimension::Resource,
    Dimension::Format,
    Dimension::Op,
];
/// Round sizes and their odd neighbours.
const LADDER: [i64; 22] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 17, 32, 33, 64, 65, 128, 129, 256, 257, 1000, 1024, 4096,
];
/// So many sizes in a row must pass above an upper bound, which a failure of every nth size does not.
const SIZES_PAST_A_BOUND: i64 = 16;
/// A failure must show with this many sets of random texels, or a passing probe could be luck.
const REFILLS: u32 = 6;
/// Each probe that a device fault strikes is another fault, so it gets few of them.
pub const MOST_SURVEY_FAULTS: u32 = 8;
const MOST_FAULTS_A_KIND: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Probed {
    Struck,
    Spared,
    /// There was no probe, or another cause failed it.
    Unknown,
}

struct Survey<'a> {
    retester: Retester<'a>,
    probes: Probes<'a>,
    /// The other causes, whose failures say nothing of this one.
    others: Vec<&'a KnownCause>,
    positions: Positions,
    /// The device's count of faults at which no more probes run.
    last_fault: u32,
}

/// The needs of a minimized case that fails every time. Gives nothing if they cannot be measured.
pub fn survey(
    device: &mut Isolated,
    case: &Case,
    cause: &KnownCause,
    others: Vec<&KnownCause>,
) -> Result<Option<Vec<Need>>, Stop> {
    // A leak is too slow to probe, and a known deviation has its conditions written down.
    if !cause.is_steady() || cause.symptom.kind == Kind::Leak || cause.symptom.deviation.is_some() {
        return Ok(None);
    }
    let left = device
        .fault_limit()
        .map(|it| it.saturating_sub(device.faults()));
    // Another bug may fault the device under a probe for a wrong value, which ends the survey.
    let wanted = if cause.faults { MOST_SURVEY_FAULTS } else { 1 };
    let mut survey = Survey {
        last_fault: device.faults() + left.map_or(wanted, |left| wanted.min(left.div_ceil(2))),
        probes: Probes {
            case,
            cause,
            limits: device.oracle.limits,
        },
        retester: Retester {
            device,
            symptom: cause.symptom,
        },
        others,
        positions: Positions::default(),
    };
    for seed in (0..REFILLS).filter(|_| !cause.faults) {
        let probe = survey.probes.refilled(seed);
        if survey.run(probe, true)? != Probed::Struck {
            return Ok(None);
        }
    }
    // A larger cubemap may fail on other faces for another reason.
    let mut needs = Vec::from_iter(survey.positions.face());
    for dimension in SIZES {
        needs.extend(survey.least(dimension)?);
        needs.extend(survey.most(dimension)?);
    }
    if case.only_reads() {
        needs.extend(survey.positions.bounds(&needs));
    } else {
        // The wrong texels lie wherever a step wrote them.
        needs.retain(|need| need.dimension != Dimension::Face);
    }
    for dimension in KINDS {
        needs.extend(survey.kinds(dimension)?);
    }
    Ok(Some(needs))
}

impl Survey<'_> {
    /// Runs probes until one is struck. `maps` notes where its results were right and wrong.
    fn run(&mut self, probes: impl IntoIterator<Item = Case>, maps: bool) -> Result<Probed, Stop> {
        let mut results = Vec::new();
        for probe in probes {
            match self.run_one(&probe, maps)? {
                Probed::Struck => return Ok(Probed::Struck),
                result => results.push(result),
            }
        }
        let is_spared = !results.is_empty() && !results.contains(&Probed::Unknown);
        Ok(if is_spared {
            Probed::Spared
        } else {
            Probed::Unknown
        })
    }

    fn run_one(&mut self, probe: &Case, maps: bool) -> Result<Probed, Stop> {
        let features = features::of(probe);
        let would_fault = self.others.iter().any(|it| it.is_near(probe, features));
        if would_fault || self.retester.device.faults() >= self.last_fault {
            return Ok(Probed::Unknown);
        }
        let outcome = self
            .retester
            .run(probe, Trials::ONE, self.retester.timeout())?;
        Ok(match &outcome.judgement.verdict {
            Verdict::Pass => Probed::Spared,
            Verdict::Finding(finding)
                if self.retester.symptom.resembles(finding.into())
                    && !covers(&self.others, probe, finding) =>
            {
                if maps {
                    self.positions.add(probe, finding, &self.others);
                }
                Probed::Struck
            }
            _ => Probed::Unknown,
        })
    }

    fn try_value(&mut self, dimension: Dimension, value: i64) -> Result<Probed, Stop> {
        let probes = self.probes.at(dimension, value);
        self.run(probes, SIZES.contains(&dimension))
    }

    /// The values that the case's own textures have, the lowest first.
    fn own(&self, dimension: Dimension) -> Vec<i64> {
        let sites = Site::of_textures(self.probes.case);
        let mut values: Vec<_> = sites.iter().filter_map(|it| it.get(dimension)).collect();
        values.sort_unstable();
        values
    }

    /// Goes through sizes toward one that is known to be struck, until one is. If any was spared
    /// before that, it gives the farthest size that may still be struck.
    fn edge(
        &mut self,
        dimension: Dimension,
        sizes: Vec<i64>,
        mut struck: i64,
    ) -> Result<Option<i64>, Stop> {
        let mut spared = None;
        for size in sizes {
            match self.try_value(dimension, size)? {
                Probed::Spared => spared = Some(size),
                Probed::Unknown => {}
                Probed::Struck => {
                    struck = size;
                    break;
                }
            }
        }
        let Some(mut spared) = spared else {
            return Ok(None);
        };
        while spared.abs_diff(struck) > 1 {
            let middle = spared.midpoint(struck);
            match self.try_value(dimension, middle)? {
                Probed::Spared => spared = middle,
                Probed::Struck | Probed::Unknown => struck = middle,
            }
        }
        Ok(Some(struck))
    }

    fn least(&mut self, dimension: Dimension) -> Result<Option<Need>, Stop> {
        let own = self.own(dimension)[0];
        let smaller = LADDER.into_iter().filter(|&size| size < own);
        let least = self.edge(dimension, smaller.collect(), own)?;
        Ok(least.map(|least| Need {
            dimension,
            condition: Condition::AtLeast(least),
        }))
    }

    fn most(&mut self, dimension: Dimension) -> Result<Option<Need>, Stop> {
        let own = self.own(dimension).pop().unwrap_or(1);
        let mut larger: Vec<_> = LADDER.into_iter().chain([2 * own, 3 * own]).collect();
        larger.retain(|&size| size > own);
        larger.sort_unstable_by(|left, right| right.cmp(left));
        let Some(most) = self.edge(dimension, larger, own)? else {
            return Ok(None);
        };
        for size in most + 2..=most + SIZES_PAST_A_BOUND {
            if self.try_value(dimension, size)? == Probed::Struck {
                return Ok(None);
            }
        }
        Ok(Some(Need {
            dimension,
            condition: Condition::AtMost(most),
        }))
    }

    fn kinds(&mut self, dimension: Dimension) -> Result<Option<Need>, Stop> {
        let (own, mut spared, mut struck) = (self.own(dimension), 0, 0);
        for value in (0..dimension.choices().len() as i64).filter(|it| !own.contains(it)) {
            match self.try_value(dimension, value)? {
                Probed::Spared => spared |= 1 << value,
                Probed::Struck => struck += 1,
                Probed::Unknown => {}
            }
            if self.probes.cause.faults && struck == MOST_FAULTS_A_KIND {
                break;
            }
        }
        let condition = Condition::NoneOf(spared);
        Ok((spared != 0).then_some(Need {
            dimension,
            condition,
        }))
    }
}
