//! Campaigns that generate their cases and run none. A deep fault's conditions are held against each
//! case as the simulator holds them against each fetch.

use super::{Learner, corpus, steer, terms};
use crate::{
    case::{Allocator, Binding, Case, Limits, Step, features},
    device::{
        child::journal::Input,
        sim::deep::{DeepFault, Sight},
    },
    search::{
        campaign::{
            inputs,
            options::{WorkerOptions, Workload},
        },
        generate::{KERNEL_BYTES, is_shaped, make_sibling},
    },
};
use std::{
    collections::{HashSet, VecDeque},
    ops::Range,
};

fn as_on_the_simulator(seed: u64, cases: u64) -> WorkerOptions {
    WorkerOptions {
        seed,
        cases: Some(cases),
        cases_per_kernel: 8,
        siblings: 2,
        batches_ahead: 12,
        ..WorkerOptions::default()
    }
}

fn as_on_a_gpu(seed: u64, cases: u64) -> WorkerOptions {
    WorkerOptions {
        cases_per_kernel: 64,
        siblings: 64,
        batches_ahead: 24,
        ..as_on_the_simulator(seed, cases)
    }
}

fn batches(options: &WorkerOptions) -> impl Iterator<Item = Vec<Input>> {
    let all = (0..).map(|number| inputs::batch(options, number));
    all.take_while(|batch| !batch.is_empty())
}

type Campaign = fn(&WorkerOptions, &mut dyn FnMut(&Input, &Case));

fn unsteered(options: &WorkerOptions, each: &mut dyn FnMut(&Input, &Case)) {
    for input in batches(options).flatten() {
        each(&input, &options.workload.case(&input));
    }
}

/// It learns as late as a worker does.
fn steered(options: &WorkerOptions, each: &mut dyn FnMut(&Input, &Case)) {
    let (mut learner, mut ahead) = (Learner::new(options), VecDeque::new());
    for (number, drawn) in (0..).zip(batches(options)) {
        let (cases, lesson) = steer(options, number, drawn, &learner.learned());
        cases.iter().for_each(|(input, case, _)| each(input, case));
        ahead.push_back(lesson);
        if ahead.len() as u64 == options.batches_ahead {
            learner.add(ahead.pop_front().unwrap());
        }
    }
    ahead.into_iter().for_each(|lesson| learner.add(lesson));
    learner.finish();
}

/// Those of the first launch, if no step comes before it.
fn sights(case: &Case) -> Vec<Sight<'static>> {
    let (mut all, bounds) = (Vec::new(), case.initial_bounds());
    let ops = Sight::ops(case.fetches.iter().map(|it| it.instruction.op));
    for fetch in case.fetches.iter().filter(|it| it.instruction.op.samples()) {
        for &texture in &fetch.textures {
            all.extend(case.bindings().iter().map(|&binding| Sight {
                source: bounds[texture].source(&[]),
                binding,
                instruction: fetch.instruction,
                ops,
            }));
        }
    }
    all
}

/// For each fault, the number of the first case that it strikes, or else the number of cases.
fn cases_to_find(campaign: Campaign, options: &WorkerOptions, faults: &[DeepFault]) -> Vec<u64> {
    let (mut first, mut number) = (vec![None; faults.len()], 0);
    campaign(options, &mut |_, case| {
        number += 1;
        if case.misuse(&Limits::DOCUMENTED).is_none() {
            let sights = sights(case);
            for (first, fault) in first.iter_mut().zip(faults).filter(|it| it.0.is_none()) {
                *first = sights.iter().any(|it| fault.strikes(it)).then_some(number);
            }
        }
    });
    first.iter().map(|it| it.unwrap_or(number)).collect()
}

fn median(mut values: Vec<u64>) -> u64 {
    values.sort_unstable();
    values[values.len() / 2]
}

#[test]
fn deep_faults_take_fewer_cases_to_find() {
    let faults: Vec<_> = (1..=500).map(DeepFault::draw).collect();
    let [without, with] = [unsteered as Campaign, steered].map(|campaign| {
        let find = |seed| cases_to_find(campaign, &as_on_the_simulator(seed, 10_000), &faults);
        median((1..=4).flat_map(find).collect())
    });
    println!("{with} cases against {without}");
    assert!(5 * with <= 3 * without);
}

#[test]
fn steering_keeps_the_share_of_cases_that_sample_nothing() {
    let [before, after] = [unsteered as Campaign, steered].map(|campaign| {
        let mut count = 0u32;
        campaign(&as_on_the_simulator(1, 20_000), &mut |_, case| {
            count += u32::from(!case.fetches.iter().any(|it| it.instruction.op.samples()));
        });
        count
    });
    assert!(after.abs_diff(before) < before / 5, "{before}, {after}");
}

#[test]
fn every_batch_fits_into_one_case_file() {
    for options in [as_on_a_gpu(1, 20_480), as_on_the_simulator(1, 5120)] {
        let mut cases = Vec::new();
        steered(&options, &mut |_, case| cases.push(case.clone()));
        for batch in cases.chunks(inputs::BATCH_CASES as usize) {
            assert_eq!(batch[0].room_for(batch), batch.len());
        }
    }
}

#[test]
fn steering_keeps_siblings_kernels_and_the_share_of_costly_cases() {
    let options = as_on_a_gpu(1, 40_960);
    let [(drawn, before), (bred, after)] = [unsteered as Campaign, steered].map(|campaign| {
        let (mut inputs, mut counts) = (Vec::new(), [0; 8]);
        campaign(&options, &mut |input, case| {
            let layouts = || case.textures.iter().map(|it| it.layout);
            let costs = [
                case.steps.len() > 1,
                !case.only_reads(),
                (case.steps.iter()).any(|it| it.dumped_bytes(&case.textures).is_some()),
                case.bindings().contains(&Binding::Reference),
                layouts().any(|it| it.allocator != Allocator::Plain),
                layouts().any(|it| it.footprint() > 1 << 20),
                case.steps.iter().any(Step::creates_many_objects),
                case.misuse(&Limits::DOCUMENTED).is_some(),
            ];
            for (count, has) in counts.iter_mut().zip(costs) {
                *count += u32::from(has);
            }
            inputs.push(*input);
        });
        (inputs, counts)
    });
    println!("{before:?} become {after:?}");
    // The rarest are a few dozen, and vary by chance with the textures of their groups.
    assert!((before.iter().zip(after)).all(|(before, after)| after <= before * 3 / 2 + 16));
    // Those with steps, with writes and with read-backs are thousands.
    assert!((0..3).all(|kind| after[kind].abs_diff(before[kind]) < before[kind] / 4));
    let kernel = |input: &Input| (is_shaped(input), input[KERNEL_BYTES].to_vec());
    assert!(drawn.iter().map(kernel).eq(bred.iter().map(kernel)));
    assert_ne!(drawn, bred);
    for group in bred.chunks(64) {
        for input in group {
            let mut sibling = *input;
            make_sibling(&mut sibling, &group[0]);
            assert_eq!(sibling, *input);
        }
    }
}

/// How many combinations a second night has that the first had not: without its corpus, and with it.
fn new_in_the_second_night(seed: u64) -> [usize; 2] {
    let folder = tempfile::tempdir().unwrap();
    let night = |seed, keeps: bool| WorkerOptions {
        corpus: keeps.then(|| folder.path().into()),
        ..as_on_the_simulator(seed, 20_000)
    };
    steered(&night(seed, true), &mut |_, _| {});
    let first = corpus::load(folder.path(), &Workload::Mixed).combinations;
    assert!(first.count() > 0);
    [false, true].map(|keeps| {
        let mut new = HashSet::new();
        steered(&night(!seed, keeps), &mut |_, case| {
            new.extend(first.unseen_of(&terms::of(case, features::of(case))));
        });
        new.len()
    })
}

#[test]
fn a_night_with_the_last_ones_corpus_reaches_more_new_combinations() {
    let nights = [1, 2, 3, 4].map(new_in_the_second_night);
    println!("without the corpus and with it: {nights:?}");
    let [without, with] = [0, 1].map(|side| nights.iter().map(|it| it[side]).sum::<usize>());
    assert!(with > without);
}

/// Steering's constants were chosen on faults 1 to 600 and on campaign seeds up to 12, so this
/// measures others.
#[test]
#[ignore = "takes minutes; prints the table of docs/steering.md"]
fn cases_to_find_deep_faults() {
    let faults = Vec::from_iter((1..=10).chain(1001..=1600).map(DeepFault::draw));
    let simulator = Vec::from_iter((13..=21).map(|seed| as_on_the_simulator(seed, 30_000)));
    let gpu = Vec::from_iter((13..=21).map(|seed| as_on_a_gpu(seed, 120_000)));
    for (grouping, runs) in [("simulator", simulator), ("GPU", gpu)] {
        let cases = [unsteered as Campaign, steered].map(|campaign| {
            Vec::from_iter(runs.iter().map(|it| cases_to_find(campaign, it, &faults)))
        });
        let medians = |set: Range<usize>| {
            let of_set = |runs: &Vec<Vec<u64>>| {
                Vec::from_iter(runs.iter().flat_map(|run| &run[set.clone()]).copied())
            };
            cases.each_ref().map(of_set).map(median)
        };
        let tens = (10..faults.len())
            .step_by(10)
            .map(|it| medians(it..it + 10));
        let halved = tens.filter(|[without, with]| 2 * with <= *without).count();
        let (first, others) = (medians(0..10), medians(10..faults.len()));
        println!("{grouping}: 1 to 10 {first:?}, the others {others:?}, {halved} tens halved");
    }
}
