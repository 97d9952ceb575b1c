//! Whether the expected results depend on a write or a launch. The model answers that: it is given
//! other texels in the written place, and its expectations either change or stay.

use super::{Action, Claim, Script, Section, Statement};
use crate::{
    case::{Case, Pattern, Region, Step, Texels, Via},
    device::cuda::function::Function,
    explain::export::{
        checks::Checks,
        expectation::{self, Expectation},
    },
};
use std::collections::HashMap;

/// A larger write is taken to matter, since the model would need too long to tell.
const MOST_BYTES: usize = 256 << 20;
/// Expectations that stay the same under each of these do not depend on the texels.
const OTHER_TEXELS: [Pattern; 3] = [Pattern::Ordinary, Pattern::Random, Pattern::Zero];

pub struct Relevance<'a> {
    script: &'a Script,
    checks: Checks<'a>,
    expectations: &'a [Expectation],
    /// How many regions each section has written so far.
    written: HashMap<Section, usize>,
    zero_fills: HashMap<usize, bool>,
}

impl<'a> Relevance<'a> {
    pub fn new(script: &'a Script, checks: Checks<'a>, expectations: &'a [Expectation]) -> Self {
        Self {
            script,
            checks,
            expectations,
            written: HashMap::new(),
            zero_fills: HashMap::new(),
        }
    }

    fn is_judged(&self, statement: &Statement) -> bool {
        statement.case + 1 == self.script.cases.len()
    }

    /// Whether it belongs to a step that looks for a leak, whose rounds all count.
    pub fn watches_memory(&self, statement: &Statement) -> bool {
        matches!(statement.action, Action::Loop(..))
            && self.script.checks().any(|check| {
                matches!(check.claim, Claim::NoLeak(_))
                    && statement.section == Section::Step(check.binding, check.step)
            })
    }

    /// For each write and launch of the script, in order.
    pub fn matters(&mut self, statement: &Statement) -> bool {
        if !self.is_judged(statement) || self.script.checks().next().is_none() {
            return false;
        }
        let case = &self.script.cases[statement.case];
        // Whole launches are compared there, and the model is asked about a few results only.
        if self.checks.finding.is_none() || self.checks.compares_runs() {
            return true;
        }
        match statement.section {
            Section::Texture(texture) => self.first_fill_matters(case, texture, statement),
            Section::Step(binding, step) => {
                let reads = |it: &Claim| matches!(it, Claim::Value(..));
                let same_call = case.same_call(step);
                let is_checked = (self.script.checks()).any(|it| {
                    it.binding == binding && same_call.contains(&it.step) && reads(&it.claim)
                });
                match (&case.steps[step], case.steps[step].written()) {
                    _ if same_call.len() > 1 => true,
                    (&Step::FillNeighbours { texture }, _) => self.reads_neighbours(case, texture),
                    (map @ Step::Map { texture, .. }, _) => {
                        let regions = map.mapped_regions(&case.textures[*texture].layout);
                        let region = self.next_region(statement, regions);
                        self.contents_matter(case, step + 1, *texture, region)
                    }
                    (Step::Copy { copy, .. }, _) if is_checked && copy.outward => {
                        !self.reads_host_texels(statement) || self.peer_matters(case, step)
                    }
                    _ if is_checked => true,
                    (Step::Write { region, .. }, Some((texture, _))) => {
                        let regions = case.textures[texture].layout.regions(*region).collect();
                        let region = self.next_region(statement, regions);
                        self.contents_matter(case, step + 1, texture, region)
                    }
                    (_, Some((texture, region))) => {
                        self.contents_matter(case, step + 1, texture, region)
                    }
                    (_, None) => false,
                }
            }
            Section::Lasting | Section::Attach(_) | Section::Other => true,
        }
    }

    /// Whether a checked value lies in a neighbour of the texture.
    fn reads_neighbours(&self, case: &Case, texture: usize) -> bool {
        let read = Step::Read {
            texture,
            neighbours: true,
        };
        let own_bytes = case.textures[texture].layout.bytes();
        (self.expectations.iter())
            .any(|it| case.steps[it.probe.step()] == read && it.byte >= own_bytes)
    }

    /// Lowering writes the regions of a section in order, with one call each.
    fn next_region(&mut self, statement: &Statement, regions: Vec<Region>) -> Option<Region> {
        let count = self.written.entry(statement.section).or_default();
        *count += 1;
        Some(regions[(*count - 1) % regions.len()])
    }

    fn reads_host_texels(&self, statement: &Statement) -> bool {
        let source = statement
            .action
            .transfer()
            .and_then(|(_, from, _)| from.slot);
        self.script
            .host_data()
            .any(|it| Some(it.buffer.slot) == source)
    }

    fn first_fill_matters(&mut self, case: &Case, texture: usize, statement: &Statement) -> bool {
        let (own, function) = (&case.textures[texture], statement.action.function());
        let region = match own.texels.at_ends() {
            _ if matches!(
                function,
                Some(Function::cuMemcpyHtoD | Function::cuMemcpyHtoDAsync)
            ) =>
            {
                None
            }
            Some(_) if !self.reads_host_texels(statement) => {
                return self.zeros_matter(case, texture);
            }
            Some(_) => self.next_region(statement, own.layout.ends()),
            None => self.next_region(statement, own.layout.all_levels().collect()),
        };
        self.contents_matter(case, 0, texture, region)
    }

    /// Whether it matters what a region holds when a step starts.
    fn contents_matter(
        &self,
        case: &Case,
        step: usize,
        texture: usize,
        region: Option<Region>,
    ) -> bool {
        case.textures[texture].layout.written_bytes(region) > MOST_BYTES
            || OTHER_TEXELS.into_iter().any(|pattern| {
                let mut other = case.clone();
                other
                    .steps
                    .insert(step, write(texture, region, pattern.texels(1)));
                self.differ(&other, |it| it + usize::from(it >= step))
            })
    }

    /// Whether the zeros between the ends of a sparse texture matter.
    fn zeros_matter(&mut self, case: &Case, texture: usize) -> bool {
        if let Some(&known) = self.zero_fills.get(&texture) {
            return known;
        }
        let own = &case.textures[texture];
        let (mut other, ends) = (case.clone(), own.layout.ends());
        other.textures[texture].texels = Pattern::Random.texels(1);
        let writes =
            (ends.iter()).filter_map(|&end| Some(write(texture, Some(end), own.texels.at_ends()?)));
        other.steps.splice(..0, writes);
        let matters = own.layout.bytes() > MOST_BYTES || self.differ(&other, |it| it + ends.len());
        self.zero_fills.insert(texture, matters);
        matters
    }

    /// Whether it matters what the destination of a copy held before.
    fn peer_matters(&self, case: &Case, step: usize) -> bool {
        let mut other = case.clone();
        if let Step::Copy { copy, .. } = &mut other.steps[step] {
            copy.peer.counted ^= true;
        }
        self.differ(&other, |it| it)
    }

    /// `moved` gives the place in `other` of each of the case's steps.
    fn differ(&self, other: &Case, moved: impl Fn(usize) -> usize) -> bool {
        let probes = self.expectations.iter();
        let probes: Vec<_> = probes
            .map(|it| it.probe.at_step(moved(it.probe.step())))
            .collect();
        let others = expectation::at(self.checks.of_variant(other), &probes);
        let own = self.expectations.iter().map(|it| &it.allowed);
        !own.eq(others.iter().map(|it| &it.allowed))
    }
}

fn write(texture: usize, region: Option<Region>, texels: Texels) -> Step {
    Step::Write {
        texture,
        via: Via::Host,
        region,
        texels,
    }
}
