use super::*;
use crate::case::{
    Binding, Case, Family, Features, Kernel, Limits, MOST_DENSE_BYTES, Named, Texture, features,
};
use crate::{
    random::Random,
    testing::{FAMILIES, far_into_narrow_rows},
};
use std::ops::Range;

fn random_bytes(seed: u64) -> [u8; INPUT_BYTES] {
    let mut bytes = [0; INPUT_BYTES];
    Random::new(seed).fill(&mut bytes);
    bytes
}

fn cases(count: u64, scale: Scale) -> impl Iterator<Item = Case> {
    (0..count).map(move |seed| case(&random_bytes(seed), scale))
}

fn is_plain(case: &Case) -> bool {
    let [fetch] = case.fetches.as_slice() else {
        return false;
    };
    let [width, height] = case.launch.block;
    case.kernel == Kernel::default()
        && fetch.used == 4
        && fetch.form == Default::default()
        && fetch.textures == [0]
        && width * height <= 256
}

fn fetches(case: &Case) -> usize {
    case.schedule().fetches() * case.fetch_steps().count() * case.launch.repeats as usize
}

#[test]
fn every_input_gives_a_well_formed_case() {
    for seed in 0..30_000 {
        let mut bytes = random_bytes(seed);
        // High bytes pick the rare choices, so this piles them up.
        let high = [0, 0, 0x80, 0xf0][seed as usize % 4];
        bytes
            .iter_mut()
            .step_by(1 + seed as usize % 5)
            .for_each(|byte| *byte |= high);
        let length = if seed % 7 == 0 {
            seed as usize % INPUT_BYTES
        } else {
            INPUT_BYTES
        };
        let case = case(&bytes[..length], Scale::Small);
        assert_eq!(case.validate(), Ok(()), "seed {seed}");
    }
    for byte in 0..=255 {
        assert_eq!(
            case(&[byte; 600], Scale::Campaign).validate(),
            Ok(()),
            "{byte}"
        );
    }
}

#[test]
fn a_case_breaks_one_rule_if_it_is_meant_to_and_else_none() {
    let mut misused = 0;
    for seed in 0..30_000 {
        let input = Input::new(&random_bytes(seed), Scale::Small);
        let outline = Outline::choose(input.section(OUTLINE), Scale::Small);
        let meant = !outline.shaped
            && (outline.misuse.is_some() || storage::breaks_a_rule(input.texture(0).0));
        let case = case(&input.bytes, Scale::Small);
        let broken = case.misuses(&Limits::DOCUMENTED);
        assert_eq!(
            broken.len(),
            usize::from(meant),
            "seed {seed}: {broken:?} in {case:?}"
        );
        misused += u32::from(meant);
    }
    assert!((600..1500).contains(&misused), "{misused} of 30,000");
}

#[test]
fn the_campaign_mix_is_within_its_budget() {
    let count = 20_000;
    let mut sums = [0; 5];
    for case in cases(count, Scale::Campaign) {
        let figures = [
            fetches(&case),
            case.textures.iter().map(Texture::filled_bytes).sum(),
            100 * usize::from(case.bindings().contains(&Binding::Reference)),
            100 * usize::from(case.steps.len() > 1),
            100 * usize::from(is_plain(&case)),
        ];
        sums.iter_mut()
            .zip(figures)
            .for_each(|(sum, figure)| *sum += figure);
    }
    let means = sums.map(|sum| sum as f64 / count as f64);
    let budgets = [
        300.0..400.0,
        5000.0..25_000.0,
        22.0..30.0,
        10.0..13.0,
        86.0..90.0,
    ];
    let within = budgets
        .iter()
        .zip(&means)
        .all(|(budget, mean)| budget.contains(mean));
    assert!(
        within,
        "fetches, bytes, and % with references, steps, plain kernel: {means:?}"
    );
}

#[test]
fn large_textures_reach_each_limit_and_fetches_meet_their_texels() {
    let (mut at_limit, mut largest, mut results) = (std::collections::HashSet::new(), 0, [0; 2]);
    for seed in 0..3000 {
        let mut bytes = random_bytes(seed);
        bytes[OUTLINE.start] = 0;
        // The two bytes that choose the kind of size.
        bytes[STORAGE_BYTES.start + 2 + storage::KIND_LENGTH..][..2].fill(0xff);
        let case = case(&bytes, Scale::Campaign);
        let (texture, layout) = (&case.textures[0], case.textures[0].layout);
        assert_eq!(case.validate(), Ok(()), "seed {seed}");
        if case.misuse(&Limits::DOCUMENTED).is_some() {
            continue;
        }
        assert!(texture.filled_bytes() <= MOST_DENSE_BYTES, "seed {seed}");
        largest = largest.max(layout.bytes());
        let sizes = layout.extent.into_iter().chain([layout.layers]);
        let limits = sizes.zip(Limits::DOCUMENTED.largest(&layout)).enumerate();
        let reached = limits.filter(|(_, (size, limit))| size == limit && *limit > 1);
        at_limit.extend(reached.map(|(axis, _)| (layout.resource.is_array(), layout.shape, axis)));
        if seed < 200 && texture.is_sparse() {
            let words = crate::model::expected(&case).unwrap().remove(0);
            results[0] += words.iter().filter(|it| it.words[0] != 0).count();
            results[1] += words.len();
        }
    }
    assert_eq!(largest, large::MOST_BYTES);
    // Of seventeen dimensions, only the faces of the two kinds of cubemap cannot be at their limit.
    assert_eq!(at_limit.len(), 15, "{at_limit:?}");
    assert!(2 * results[0] > results[1], "{results:?}");
}

#[test]
fn no_allocator_takes_a_case_past_the_most_bytes() {
    let may_be_pitched = |offset| {
        let plain: Case = far_into_narrow_rows(offset, "plain").parse().unwrap();
        (0..=255).any(|choice| {
            let (mut case, mut bytes) = (plain.clone(), [0; copy::LENGTH]);
            bytes[..2].copy_from_slice(&[0xff, choice]);
            copy::add(&mut case, choices::Choices::new(&bytes));
            case.textures[0].layout.allocator == crate::case::Allocator::Pitched
        })
    };
    assert_eq!([31 << 20, 32 << 20].map(may_be_pitched), [true, false]);
}

#[test]
fn small_cases_have_few_points() {
    let points = cases(5000, Scale::Small).map(|case| case.fetches[0].point_count());
    let mean = points.sum::<usize>() / 5000;
    assert!((12..24).contains(&mean), "{mean}");
}

/// Random inputs that share one section.
fn sharing(section: Range<usize>, seed: u64) -> impl Iterator<Item = [u8; INPUT_BYTES]> {
    (0..8).map(move |other| {
        let mut bytes = random_bytes(seed << 32 | other);
        bytes[section.clone()].copy_from_slice(&random_bytes(seed)[section.clone()]);
        bytes
    })
}

#[test]
fn kernel_bytes_alone_decide_a_shaped_kernel() {
    let code = |case: Case| {
        let mut program = crate::device::kernel::Program::new(&case, Binding::Object);
        // How a loaded texel divides into channels is the texture's to say, and whether it may be unmapped.
        for site in &mut program.sites {
            site.loaded = (1, site.loaded.0 as usize * site.loaded.1);
            site.residency = false;
        }
        program
    };
    for seed in 0..1000 {
        let mut codes = sharing(KERNEL_BYTES, seed).map(|mut bytes| {
            bytes[OUTLINE.start] = 0xff;
            code(case(&bytes, Scale::Small))
        });
        let first = codes.next().unwrap();
        codes.for_each(|other| assert_eq!(other, first, "seed {seed}"));
    }
}

#[test]
fn plain_cases_ignore_the_kernel_bytes() {
    for seed in 0..500 {
        let mut bytes = random_bytes(seed);
        bytes[OUTLINE.start] = 0;
        let before = case(&bytes, Scale::Small);
        bytes[KERNEL_BYTES].fill(0);
        assert_eq!(case(&bytes, Scale::Small), before);
    }
}

#[test]
fn storage_bytes_alone_decide_a_plain_texture() {
    for seed in 0..2000 {
        let cases = sharing(STORAGE_BYTES, seed).map(|mut bytes| {
            bytes[SWARM_BYTES].copy_from_slice(&random_bytes(seed)[SWARM_BYTES]);
            bytes[OUTLINE.start] = 0;
            // These may add the surface flag, or choose another allocator.
            bytes[SURFACES.start..].fill(0);
            case(&bytes, Scale::Small)
        });
        let single = cases.filter(|case| case.textures.len() == 1);
        let stored: Vec<_> = single
            .map(|it| (it.textures[0].layout, it.textures[0].texels.clone()))
            .collect();
        assert!(
            stored.iter().all(|other| *other == stored[0]),
            "seed {seed}"
        );
    }
}

#[test]
fn a_changed_sampler_byte_leaves_the_rest_alone() {
    for seed in 0..500 {
        let mut bytes = random_bytes(seed);
        bytes[SWARM_BYTES].fill(0);
        let before = case(&bytes, Scale::Small);
        bytes[STORAGE_BYTES.end] ^= 0x80;
        let mut after = case(&bytes, Scale::Small);
        assert_ne!(
            after.textures[0].sampler.address,
            before.textures[0].sampler.address
        );
        after.textures[0].sampler.address = before.textures[0].sampler.address;
        assert_eq!(
            (after.textures, after.kernel),
            (before.textures, before.kernel)
        );
    }
}

#[test]
fn a_swarm_leaves_out_common_features_and_so_makes_rare_ones_common() {
    // Without a swarm, one case in five has a 3D texture and one in thirty has 1D layers.
    let [common, rare] = ["shape=3d", "shape=1d-layered"].map(|it| Features::named(it).unwrap());
    let counts = |swarm: u64| {
        let plain = (0..200).map(|seed| {
            let mut bytes = random_bytes(seed);
            bytes[SWARM_BYTES].copy_from_slice(&random_bytes(swarm)[SWARM_BYTES]);
            bytes[OUTLINE.start] = 0;
            features::of(&case(&bytes, Scale::Small))
        });
        let all: Vec<_> = plain.collect();
        [common, rare].map(|one| all.iter().filter(|&&it| one.is_subset(it)).count())
    };
    let counts: Vec<_> = (0..100).map(counts).collect();
    let without_common = counts.iter().filter(|it| it[0] == 0).count();
    assert!((8..45).contains(&without_common), "{counts:?}");
    assert!(counts.iter().any(|it| it[1] > 25), "{counts:?}");
}

#[test]
fn zeros_give_the_simplest_case() {
    let simplest = case(&[], Scale::Campaign);
    assert_eq!(features::of(&simplest), Features::default());
    assert_eq!(
        (simplest.textures[0].layout.bytes(), fetches(&simplest)),
        (4, 1)
    );
    assert_eq!(case(&[0; 999], Scale::Small), simplest);
}

#[test]
fn every_feature_is_generated_at_both_scales() {
    let campaign_only = Features::from_names(["earlier-cases", "batched"]).unwrap();
    for scale in [Scale::Small, Scale::Campaign] {
        let (mut seen, mut cases) = (campaign_only, cases(200_000, scale));
        while let Some(case) = cases.next().filter(|_| seen != Features::all()) {
            seen = seen | features::of(&case);
        }
        assert_eq!(Features::all() - seen, Features::default(), "{scale:?}");
    }
}

#[test]
fn every_recorded_family_gets_two_percent_of_the_fetches() {
    let mut counts = [0; Family::ALL.len()];
    let valid = |case: &Case| case.misuse(&Limits::DOCUMENTED).is_none();
    for case in cases(20_000, Scale::Campaign).filter(valid) {
        for fetch in &case.fetches {
            counts[case.family(fetch) as usize] += fetches(&case) / case.fetches.len();
        }
    }
    let total: usize = counts.iter().sum();
    let shares = counts.map(|count| 100.0 * count as f64 / total as f64);
    let shares: Vec<_> = Family::ALL.iter().zip(shares).collect();
    let enough = |&(&family, share): &(&Family, f64)| {
        share
            >= if FAMILIES.contains(&family.name()) {
                2.0
            } else {
                0.5
            }
    };
    assert!(shares.iter().all(enough), "{shares:.1?}");
}

#[test]
fn generated_cases_survive_their_file() {
    for case in cases(3000, Scale::Small) {
        let text = case.to_toml();
        assert_eq!(text.parse().ok(), Some(case), "{text}");
    }
}

/// The features of an input's case, or none if it breaks a requirement.
fn valid_features(bytes: &[u8]) -> Features {
    let case = case(bytes, Scale::Small);
    match case.misuse(&Limits::DOCUMENTED) {
        Some(_) => Features::default(),
        None => features::of(&case),
    }
}

/// An input for each feature, with little else. Mutations of simple seeds are quick to run.
fn seed_inputs() -> Vec<Vec<u8>> {
    let mut pool: Vec<_> = (0..200_000).map(random_bytes).collect();
    pool.sort_by_cached_key(|bytes| valid_features(bytes).count());
    let (mut seen, mut chosen) = (valid_features(&[]), vec![vec![0]]);
    for original in pool {
        while let Some(name) = (valid_features(&original) - seen).names().next() {
            let (wanted, mut bytes) = (Features::from_names([name]).unwrap(), original.to_vec());
            for index in (0..INPUT_BYTES).rev().chain(0..INPUT_BYTES) {
                let byte = std::mem::take(&mut bytes[index]);
                if !wanted.is_subset(valid_features(&bytes)) {
                    bytes[index] = byte;
                }
            }
            while bytes.pop_if(|byte| *byte == 0).is_some() {}
            seen = seen | valid_features(&bytes);
            chosen.push(bytes);
        }
    }
    chosen
}

const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/texture");

#[test]
#[ignore = "rewrites corpus/texture; run it after a change to the generator"]
fn write_the_seed_corpus() {
    let _ = std::fs::remove_dir_all(CORPUS);
    std::fs::create_dir_all(CORPUS).unwrap();
    for (index, bytes) in seed_inputs().iter().enumerate() {
        std::fs::write(format!("{CORPUS}/seed-{index:03}"), bytes).unwrap();
    }
    the_seed_corpus_has_every_feature_of_valid_cases();
}

#[test]
fn the_seed_corpus_has_every_feature_of_valid_cases() {
    let files = std::fs::read_dir(CORPUS).unwrap();
    let inputs = files.map(|file| std::fs::read(file.unwrap().path()).unwrap());
    let beyond = Features::from_names(["earlier-cases", "batched", "channels=3"]).unwrap();
    let seen = inputs.fold(beyond, |seen, bytes| {
        seen | features::of(&case(&bytes, Scale::Small))
    });
    assert_eq!(
        Features::all() - seen,
        Features::default(),
        "see write_the_seed_corpus"
    );
}
