//! Where the results of a survey's probes were right and wrong, and the needs that follow from that.

use super::{
    known::KnownCause,
    site::{AXES, Site},
};
use crate::{
    case::{Case, Condition, Dimension, Need, Pattern, Texels, Texture, features},
    device::judge::Finding,
};
use std::{cmp::Reverse, collections::HashSet};

/// A bound takes this many right results beyond it.
const LEAST_SPARED: usize = 8;
/// This share of the results within the bounds must be wrong. A failure that shows less often may
/// have spared the others by chance.
const LEAST_STRUCK_SHARE: f64 = 0.75;

#[derive(Default)]
pub struct Positions {
    struck: Vec<Site>,
    spared: Vec<Site>,
}

fn values(sites: &[Site], dimension: Dimension) -> impl Iterator<Item = i64> + Clone {
    sites.iter().filter_map(move |site| site.get(dimension))
}

impl Positions {
    /// Notes each result of a probe that failed, except those that one of the `others` may explain.
    pub fn add(&mut self, probe: &Case, finding: &Finding, others: &[&KnownCause]) {
        let (schedule, is_whole) = (
            probe.schedule(),
            finding.wrong == finding.mismatches.len() as u64,
        );
        let Some(first) = finding
            .mismatches
            .first()
            .filter(|_| schedule.is_direct() && is_whole)
        else {
            return;
        };
        // Among texels that were carried over from a smaller texture, many are equal and hide a failure.
        let is_random = |it: &Texture| {
            matches!(
                it.texels,
                Texels::Generated {
                    pattern: Pattern::Ordinary,
                    ..
                }
            )
        };
        if !probe.textures.iter().all(is_random) {
            return;
        }
        let wrong: HashSet<_> = finding.mismatches.iter().map(|it| it.slot).collect();
        let features = features::of(probe);
        let mut others = others.to_vec();
        others.retain(|other| other.resembles(probe, features, finding));
        for slot in 0..schedule.slots() {
            let sites = Site::of_result(probe, first.step, slot);
            if !wrong.contains(&slot) {
                self.spared.extend(sites);
            } else if !others.iter().any(|other| other.admits(&sites)) {
                self.struck.extend(sites);
            }
        }
    }

    fn is_mostly_struck(&self, needs: &[Need]) -> bool {
        let is_measured = |site: &&Site| needs.iter().all(|it| site.get(it.dimension).is_some());
        let within = |sites: &[Site]| {
            let measured = sites.iter().filter(is_measured);
            measured.filter(|site| site.meets_all(needs)).count() as f64
        };
        let (struck, spared) = (within(&self.struck), within(&self.spared));
        struck > 0.0 && struck >= LEAST_STRUCK_SHARE * (struck + spared)
    }

    /// The faces of a cubemap that were struck, if others were spared.
    pub fn face(&self) -> Option<Need> {
        let dimension = Dimension::Face;
        let count = |sites, face| values(sites, dimension).filter(|&it| it == face).count();
        let is_spared = |&face: &i64| {
            count(&self.struck, face) == 0 && count(&self.spared, face) >= LEAST_SPARED
        };
        let spared = (0..6)
            .filter(is_spared)
            .fold(0, |bits, face| bits | 1 << face);
        let need = Need {
            dimension,
            condition: Condition::NoneOf(spared),
        };
        (spared != 0 && self.is_mostly_struck(&[need])).then_some(need)
    }

    /// The bounds on the coordinates, within the needs that are `known` already. The bound that
    /// accounts for the most right results is taken first, so that no other gets the credit for those.
    pub fn bounds(&self, known: &[Need]) -> Vec<Need> {
        let (mut needs, mut spared) = (known.to_vec(), self.spared.clone());
        loop {
            spared.retain(|site| site.meets_all(&needs));
            let beyond = |need: Need| spared.iter().filter(|site| !site.meets(need)).count();
            let candidates = AXES
                .into_iter()
                .flat_map(|axis| self.candidates(axis, &spared));
            // Of equal ones the first wins, which counts from the start of an axis.
            match candidates.min_by_key(|&need| Reverse(beyond(need))) {
                Some(need) if beyond(need) >= LEAST_SPARED => needs.push(need),
                _ if self.is_mostly_struck(&needs) => return needs.split_off(known.len()),
                _ => return Vec::new(),
            }
        }
    }

    /// The widest bounds on one axis that leave out every spared site beyond the struck ones.
    fn candidates(
        &self,
        [size, from_start, from_end]: [Dimension; 3],
        spared: &[Site],
    ) -> Vec<Need> {
        // Near the far end of the longest axis that was probed, a bound may be that end itself.
        let half = values(&self.struck, size).max().unwrap_or(0) / 2;
        let mut needs = Vec::new();
        for dimension in [from_start, from_end] {
            let (struck, spared) = (values(&self.struck, dimension), values(spared, dimension));
            let Some((least, most)) = struck.clone().min().zip(struck.max()) else {
                continue;
            };
            let below = spared.clone().filter(|&it| it < least).max();
            let below = below.filter(|&it| dimension == from_start || it > -half);
            let above = spared.filter(|&it| it > most).min();
            let above = above.filter(|&it| dimension == from_end || it < half);
            let conditions = [
                below.map(|it| Condition::AtLeast(it + 1)),
                above.map(|it| Condition::AtMost(it - 1)),
            ];
            needs.extend(conditions.into_iter().flatten().map(|condition| Need {
                dimension,
                condition,
            }));
        }
        needs
    }
}
