//! Replaces a batch's inputs with children of earlier ones, where those promise more. It knows
//! nothing of what a byte means.

use super::{
    combinations::Place,
    cost::{Cost, cost, memory_calls},
    coverage::{Coverage, Lesson},
    terms,
};
use crate::{
    case::{Case, Features, features},
    device::child::journal::Input,
    random::{Random, nth},
    search::{
        campaign::options::WorkerOptions,
        generate::{INPUT_BYTES, KERNEL_BYTES, SWARM_BYTES, Sketch, is_shaped, make_sibling},
    },
};
use std::{cmp::Reverse, collections::BTreeMap};

/// Each try sketches a case, which is most of what steering costs. The first case of a group
/// decides its siblings' textures, so it gets more tries for each of them, up to a limit.
const SIBLING_TRIES: usize = 1;
const LEADER_TRIES_FOR_EACH: usize = 3;
const MOST_LEADER_TRIES: usize = 32;
/// The textures that score best also give their siblings twice as many copies and surface steps. So
/// a group has an allowance of [`memory_calls`], past which such a sibling is drawn once more.
const SIBLINGS_FOR_A_MEMORY_CALL: usize = 2;
/// How many of a child's bytes are new, in 256ths. With fewer, the parents soon grow alike.
const NEW_BYTES: u8 = 64;
/// One in so many of the cases that are offered becomes a parent.
const PARENTS_ONE_IN: usize = 3;

struct Candidate {
    input: Input,
    sketch: Sketch,
    cost: Option<Cost>,
    terms: Vec<u16>,
    unseen: Vec<Place>,
    score: u32,
}

impl Candidate {
    /// A case that steering leaves alone counts for nothing.
    fn memory_calls(&self) -> usize {
        self.cost.map_or(0, |_| memory_calls(&self.sketch.case))
    }
}

struct Breeder<'a> {
    options: &'a WorkerOptions,
    coverage: &'a Coverage,
    random: Random,
}

/// The inputs that run in place of those that were drawn for a batch, with their cases.
pub fn steer(
    options: &WorkerOptions,
    batch: u64,
    drawn: Vec<Input>,
    coverage: &Coverage,
) -> (Vec<(Input, Case, Features)>, Lesson) {
    let mut lesson = Lesson::default();
    let cases: Vec<_> = if options.steers() {
        let mut breeder = Breeder {
            options,
            coverage,
            random: Random::new(nth(nth(!options.seed, options.part), batch)),
        };
        let groups = drawn.chunks(options.siblings as usize);
        let groups: Vec<_> = groups.map(|group| breeder.group(group)).collect();
        lesson.parents = parents(&groups)
            .map(|(cost, it)| (cost, it.into()))
            .collect();
        let unseen = groups.iter().flatten().flat_map(|it| &it.unseen);
        lesson.unseen = coverage.combinations.note(unseen.copied().collect());
        let take = |it: Candidate| {
            lesson.terms.push(it.terms);
            with_features(it.input, it.sketch.finish())
        };
        groups.into_iter().flatten().map(take).collect()
    } else {
        let generate = |input| with_features(input, options.workload.case(&input));
        drawn.into_iter().map(generate).collect()
    };
    let with_pairs = cases.iter().map(|&(input, _, features)| (input, features));
    (lesson.with_pairs).extend(with_pairs.filter(|it| coverage.lacks_a_pair_of(it.1)));
    (cases, lesson)
}

fn with_features(input: Input, case: Case) -> (Input, Case, Features) {
    let features = features::of(&case);
    (input, case, features)
}

impl Breeder<'_> {
    fn group(&mut self, drawn: &[Input]) -> Vec<Candidate> {
        let tries = (LEADER_TRIES_FOR_EACH * drawn.len()).min(MOST_LEADER_TRIES);
        let leader = self.best(drawn[0], tries, None);
        let (first, mut group) = (leader.input, vec![leader]);
        let mut allowance = drawn.len().div_ceil(SIBLINGS_FOR_A_MEMORY_CALL);
        for &input in &drawn[1..] {
            let mut sibling = self.sibling(input, &first);
            if allowance > 0 {
                allowance = allowance.saturating_sub(sibling.memory_calls());
            } else if sibling.memory_calls() > 0 {
                let mut other = [0; INPUT_BYTES];
                self.random.fill(&mut other);
                other[KERNEL_BYTES].copy_from_slice(&input[KERNEL_BYTES]);
                sibling = self.sibling(other, &first);
            }
            group.push(sibling);
        }
        group
    }

    fn sibling(&mut self, mut input: Input, leader: &Input) -> Candidate {
        make_sibling(&mut input, leader);
        self.best(input, SIBLING_TRIES, Some(leader))
    }

    /// The best of a drawn input and the children that cost the same.
    fn best(&mut self, drawn: Input, tries: usize, leader: Option<&Input>) -> Candidate {
        let mut best = self.candidate(drawn, self.options.workload.sketch(&drawn));
        let Some(parents) = best.cost.and_then(|it| self.coverage.parents.get(&it)) else {
            return best;
        };
        for _ in 0..tries {
            let mut pick = || &*parents[self.random.below(parents.len() as u32) as usize];
            let mut input = child([pick(), pick()], &mut self.random);
            // Kernels are compiled ahead from the seed alone.
            input[KERNEL_BYTES].copy_from_slice(&drawn[KERNEL_BYTES]);
            if let Some(leader) = leader {
                make_sibling(&mut input, leader);
            }
            if is_shaped(&input) == is_shaped(&drawn) {
                let sketch = self.options.workload.sketch(&input);
                let child = (cost(&input, &sketch.case) == best.cost)
                    .then(|| self.candidate(input, sketch));
                best = child.filter(|it| it.score > best.score).unwrap_or(best);
            }
        }
        best
    }

    fn candidate(&self, input: Input, sketch: Sketch) -> Candidate {
        let terms = terms::of(&sketch.case, features::of(&sketch.case));
        let unseen = self.coverage.combinations.unseen_of(&terms);
        Candidate {
            cost: cost(&input, &sketch.case),
            score: self.coverage.rarity.score(&terms, unseen.len()),
            input,
            sketch,
            terms,
            unseen,
        }
    }
}

/// Each byte is from one of the parents, or now and then new.
fn child([first, second]: [&Input; 2], random: &mut Random) -> Input {
    let [mut input, mut sources] = [[0; INPUT_BYTES]; 2];
    random.fill(&mut input);
    random.fill(&mut sources);
    for (at, byte) in input.iter_mut().enumerate() {
        // Arithmetic, since a branch on a random byte would be mispredicted.
        let choose = |is_one: bool, one: u8, other: u8| other ^ ((one ^ other) * u8::from(is_one));
        let inherited = choose(sources[at] % 2 == 0, first[at], second[at]);
        *byte = choose(sources[at] < NEW_BYTES, *byte, inherited);
    }
    // With nothing switched off, a byte means the same in a child as in its own children.
    input[SWARM_BYTES].fill(0);
    input
}

/// Siblings are much alike, so a group offers only its best case of each cost.
fn parents(groups: &[Vec<Candidate>]) -> impl Iterator<Item = (Cost, Input)> {
    let mut offered: BTreeMap<Cost, Vec<&Candidate>> = BTreeMap::new();
    for group in groups {
        let mut ranked: Vec<_> = group.iter().collect();
        ranked.sort_by_key(|it| (it.cost, Reverse(it.score)));
        ranked.dedup_by_key(|it| it.cost);
        for (cost, best) in ranked.into_iter().filter_map(|it| Some((it.cost?, it))) {
            offered.entry(cost).or_default().push(best);
        }
    }
    offered.into_iter().flat_map(|(cost, mut offered)| {
        offered.sort_by_key(|it| Reverse(it.score));
        offered.truncate(offered.len().div_ceil(PARENTS_ONE_IN));
        offered.into_iter().map(move |it| (cost, it.input))
    })
}
