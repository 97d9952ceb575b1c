//! Data that tests in several modules share.

use crate::case::CaseFile;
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
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/data/h100-recordings.tar.xz"
    );
    let mut tar = Vec::new();
    lzma_rs::xz_decompress(&mut &std::fs::read(path).unwrap()[..], &mut tar).unwrap();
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
