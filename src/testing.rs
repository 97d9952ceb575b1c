//! Data and helpers that tests in several modules share.

use crate::{
    case::{Allocator, Case, CaseFile, Observation},
    device::{
        driver::{DriverName, Trace},
        judge::{Oracle, Verdict},
        run::Runner,
    },
    random::Random,
    search::generate::{self, INPUT_BYTES, Scale},
};
use std::{io::Read, sync::LazyLock};

/// The folders of the H100 recordings.
pub const FAMILIES: [&str; 14] = [
    "buffer",
    "point",
    "linear-1d",
    "linear-2d",
    "linear-3d",
    "mip-level",
    "cube",
    "gather",
    "offset",
    "srgb",
    "norm-formats",
    "bcn",
    "mip-grad",
    "anisotropic",
];

static RECORDINGS: LazyLock<Vec<(String, CaseFile)>> = LazyLock::new(|| {
    let mut packed: &[u8] = include_bytes!("../tests/data/h100-recordings.tar.xz");
    let mut tar = Vec::new();
    lzma_rs::xz_decompress(&mut packed, &mut tar).unwrap();
    let mut files = Vec::new();
    for entry in tar::Archive::new(&tar[..]).entries().unwrap() {
        let (mut entry, mut text) = (entry.unwrap(), String::new());
        let name = entry.path().unwrap().display().to_string();
        if name.ends_with(".toml") {
            entry.read_to_string(&mut text).unwrap();
            let file = CaseFile::parse(&text).unwrap_or_else(|error| panic!("{name}: {error}"));
            files.push((name.trim_start_matches("./").to_owned(), file));
        }
    }
    files
});

/// The recorded cases of a family, with their file names.
pub fn recordings(family: &str) -> Vec<(String, CaseFile)> {
    let of_family = |(name, _): &&(String, CaseFile)| name.split('/').next() == Some(family);
    let files: Vec<_> = RECORDINGS.iter().filter(of_family).cloned().collect();
    assert!(!files.is_empty(), "no recordings of {family}");
    files
}

/// The cases that each pin one rule of the model, with their paths.
pub fn recorded_corners() -> Vec<(String, CaseFile)> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/cases/model");
    let files: Vec<_> = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .map(|path| (path.display().to_string(), CaseFile::read(&path).unwrap()))
        .collect();
    assert!(files.len() > 40);
    files
}

/// Generated cases, the same for the same seed.
pub fn random_cases(seed: u64, count: usize) -> impl Iterator<Item = Case> {
    let mut random = Random::new(seed);
    (0..count).map(move |_| {
        let mut bytes = [0; INPUT_BYTES];
        random.fill(&mut bytes);
        generate::case(&bytes, Scale::Campaign)
    })
}

/// Generated cases whose first texture has this allocator. Most allocators are too rare to come by chance.
pub fn cases_with_allocator(seed: u64, allocator: Allocator) -> impl Iterator<Item = Case> {
    random_cases(seed, usize::MAX)
        .filter(move |case| case.textures[0].layout.allocator == allocator)
}

/// This thread's simulator, reset, with a comma-separated list of faults.
pub fn simulator(faults: &str) -> Runner {
    Runner::open(&DriverName::Sim(faults.into()), 0, Trace::unwatched()).unwrap()
}

pub fn gpu() -> Runner {
    Runner::open(&DriverName::Cuda, 0, Trace::unwatched()).unwrap()
}

/// Under the profile that suits the runner's device.
pub fn verdict(runner: &Runner, case: &Case, observation: &Observation) -> Verdict {
    let info = &runner.device.info;
    Oracle::new(None, &info.environment, info.limits)
        .judge(case, observation)
        .verdict
}

/// A case whose one texel lies `offset` bytes into narrow rows, each of which `cuMemAllocPitch`
/// pads to 16 times its length.
pub fn far_into_narrow_rows(offset: u32, allocator: &str) -> String {
    format!(
        "version = 1
        texture = {{ resource = 'pitch2d', format = 'f32', extent = [1, 1], pattern = 'ends', \
        pitch = 32, offset = {offset}, allocator = '{allocator}' }}
        fetch = {{ at = [[0.5, 0.5]] }}"
    )
}
