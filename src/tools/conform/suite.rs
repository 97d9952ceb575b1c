//! The built-in cases: the same on every run of one version.

use super::{arrays, copies, large, pairs, surfaces};
use crate::case::{Binding, Case, CaseFile, Features, Limits, Op, Points, features};
use crate::random::Random;
use crate::search::generate::{self, INPUT_BYTES, Scale};
use include_dir::{Dir, include_dir};
use std::collections::HashSet;

static CORPUS: Dir = include_dir!("$CARGO_MANIFEST_DIR/corpus/cases");

/// The sweeps of a named case are cut until it runs no more fetches than this.
const MOST_FETCHES: usize = 1 << 20;
const GENERATED: usize = 2000;
const MOST_SEEDS: u64 = 50_000;
/// Each has a kernel of its own, which costs a compilation.
const MOST_SHAPED: usize = 120;

pub struct SuiteCase {
    pub case: Case,
    pub features: Features,
}

/// Every case, those with the fewest features first. Each runs through one binding.
pub fn entries() -> Vec<SuiteCase> {
    let pairs = pairs::cases()
        .into_iter()
        .chain(surfaces::cases())
        .chain(copies::cases())
        .chain(arrays::cases())
        .chain(large::cases());
    let mut seen = HashSet::new();
    let mut entries = Vec::new();
    for case in pairs.chain(named(&CORPUS)).chain(generated()) {
        // A kernel of plain loads has no reference, and must not count as a pass for them.
        let only_loads = case
            .fetches
            .iter()
            .all(|fetch| fetch.instruction.op == Op::Load);
        for &binding in case
            .bindings()
            .iter()
            .filter(|&&it| it == Binding::Object || !only_loads)
        {
            let case = Case {
                binding,
                ..case.clone()
            };
            if seen.insert(case.clone()) {
                entries.push(SuiteCase {
                    features: features::of(&case),
                    case,
                });
            }
        }
    }
    entries.sort_by_key(|entry| entry.features.count());
    entries
}

fn named(folder: &Dir) -> Vec<Case> {
    let is_case =
        |file: &&include_dir::File| file.path().extension().is_some_and(|it| it == "toml");
    let cases = folder.files().filter(is_case).map(|file| {
        let parsed = CaseFile::parse(file.contents_utf8().unwrap_or_default());
        let case = parsed.expect("a test reads every built-in case").case;
        cut_down(case)
    });
    cases.chain(folder.dirs().flat_map(named)).collect()
}

/// Keeps the textures and kernel of a large case, but only the start of its sweeps.
fn cut_down(mut case: Case) -> Case {
    let excess = case.schedule().fetches().div_ceil(MOST_FETCHES) as u32;
    if excess > 1 {
        case.launch.grid = None;
        for fetch in &mut case.fetches {
            if let Points::Sweep { count, .. } = &mut fetch.points
                && let Some(slowest) = count.iter_mut().rfind(|count| **count > 1)
            {
                *slowest = slowest.div_ceil(excess);
            }
        }
    }
    case
}

/// Valid cases from fixed seeds, for kernel shapes, step sequences and wider mixes of features.
/// Past the usual number, seeds are taken only for a feature that none has had yet.
fn generated() -> Vec<Case> {
    let ungenerated = Features::from_names(["channels=3", "earlier-cases", "batched"]);
    let mut missing = Features::all() - ungenerated.unwrap_or_default();
    let (mut cases, mut shaped) = (Vec::new(), 0);
    for seed in 0..MOST_SEEDS {
        let mut bytes = [0; INPUT_BYTES];
        Random::new(seed).fill(&mut bytes);
        let case = generate::case(&bytes, Scale::Small);
        let (features, is_shaped) = (features::of(&case), case.kernel != Default::default());
        let has_room = cases.len() < GENERATED && (!is_shaped || shaped < MOST_SHAPED);
        if (has_room || !(features & missing).is_empty())
            && case.misuse(&Limits::DOCUMENTED).is_none()
        {
            (missing, shaped) = (missing - features, shaped + usize::from(is_shaped));
            cases.push(case);
        }
        if cases.len() >= GENERATED && missing.is_empty() {
            break;
        }
    }
    cases
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_named_case_and_every_feature_is_in_the_suite() {
        let entries = entries();
        assert!(entries.iter().all(|entry| entry.case.validate().is_ok()));
        let on_disk =
            std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/cases")).unwrap();
        let paths = on_disk.map(|file| file.unwrap().path());
        for path in paths.filter(|path| path.extension().is_some_and(|it| it == "toml")) {
            let textures = CaseFile::read(&path).unwrap().case.textures;
            assert!(
                entries.iter().any(|entry| entry.case.textures == textures),
                "{path:?}"
            );
        }
        let beyond = Features::from_names(["channels=3", "earlier-cases", "batched"]).unwrap();
        let seen = entries
            .iter()
            .fold(beyond, |seen, entry| seen | entry.features);
        assert_eq!(Features::all() - seen, Features::default());
    }

    /// The generator knows nothing of the recipes, so it shows which pairs can exist.
    #[test]
    fn every_pair_that_the_generator_makes_has_a_case() {
        let mut covered = vec![false; Features::PAIRS];
        for case in pairs::cases() {
            features::of(&case)
                .pairs()
                .for_each(|pair| covered[pair] = true);
        }
        let descriptors = Features::from_names(pairs::descriptor_features()).unwrap();
        let of_texels = descriptors
            .names()
            .filter(|it| it.starts_with("format") || it.starts_with("channels"));
        let of_texels = Features::from_names(of_texels).unwrap();
        let mut missing = std::collections::BTreeSet::new();
        for seed in 0..100_000 {
            let mut bytes = [0; INPUT_BYTES];
            Random::new(seed).fill(&mut bytes);
            let case = generate::case(&bytes, Scale::Small);
            let ([texture], [_]) = (&case.textures[..], &case.fetches[..]) else {
                continue;
            };
            let mut features = features::of(&case) & descriptors;
            // Such a view has two formats at once.
            if texture.view.is_some_and(|view| view.format.is_some()) {
                features = features - of_texels;
            }
            if features.pairs().all(|pair| covered[pair])
                || case.misuse(&Limits::DOCUMENTED).is_some()
            {
                continue;
            }
            for pair in features
                .names()
                .flat_map(|first| features.names().map(move |second| [first, second]))
            {
                let both = Features::from_names(pair).unwrap();
                if pairs::is_meaningful(pair[0], pair[1]) && !both.pairs().all(|pair| covered[pair])
                {
                    missing.insert(both);
                }
            }
        }
        assert!(missing.is_empty(), "{missing:?}");
    }
}
