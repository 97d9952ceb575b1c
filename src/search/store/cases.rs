//! Which files a command's paths stand for, and reading them as cases.

use super::{
    findings::{ORIGINALS, UNREPRODUCED, shown},
    protected::protect,
    samples::DIFFERENCES,
};
use crate::{
    case::{CaseFile, FileError, read_bytes},
    random,
    search::generate::{self, Scale},
};
use std::{
    fs,
    path::{Path, PathBuf},
};
use walkdir::{DirEntry, WalkDir};

pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension()
        .is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

/// libFuzzer gives its inputs no ending.
pub fn is_raw_input(path: &Path) -> bool {
    let looks_like_a_case = || {
        read_bytes(path)
            .is_ok_and(|bytes| str::from_utf8(&bytes).is_ok_and(|text| text.contains("texture")))
    };
    (path.extension().is_none() || has_ending(path, "bin")) && !looks_like_a_case()
}

/// Reads a case file, or a raw libFuzzer input.
pub fn read_case(path: &Path) -> Result<CaseFile, FileError> {
    if is_raw_input(path) {
        Ok(generate::case(&read_bytes(path)?, Scale::Small).into())
    } else {
        CaseFile::read(path)
    }
}

/// The subfolders whose cases are not findings that can be replayed.
pub const SET_ASIDE: &[&str] = &[ORIGINALS, UNREPRODUCED, DIFFERENCES];

/// The file itself, or the files in a folder and below it, by name. Hidden entries and the
/// subfolders `left_out` are left out. An error is a folder that cannot be listed.
pub fn walk(path: &Path, left_out: &[&str]) -> Vec<Result<PathBuf, String>> {
    if !path.is_dir() {
        return vec![Ok(path.into())];
    }
    let is_left_out = |entry: &DirEntry| {
        let name = entry.file_name();
        name.as_encoded_bytes().starts_with(b".")
            || left_out.iter().any(|it| name == *it) && entry.file_type().is_dir()
    };
    // Links to folders are not followed, since they can form a loop.
    let walk = WalkDir::new(path)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter();
    walk.filter_entry(|entry| !is_left_out(entry))
        .map(|entry| entry.map(DirEntry::into_path).map_err(unlisted))
        .filter(|path| !path.as_ref().is_ok_and(|path| path.is_dir()))
        .collect()
}

/// The file itself, or the cases and inputs in a folder, but for those that are set aside.
pub fn expand(path: &Path) -> Vec<Result<PathBuf, String>> {
    let is_case = |file: &PathBuf| {
        file == path || has_ending(file, "toml") || file.is_file() && is_raw_input(file)
    };
    let mut files = walk(path, SET_ASIDE);
    files.retain(|file| file.as_ref().map_or(true, is_case));
    files
}

/// Keeps a command's outputs from replacing the cases that a path stands for.
pub fn protect_cases(path: &Path) {
    expand(path).iter().flatten().for_each(|file| protect(file));
}

fn unlisted(error: walkdir::Error) -> String {
    match error.path().zip(error.io_error()) {
        Some((path, cause)) => format!("{}: {cause}", shown(path)),
        None => error.to_string(),
    }
}

/// The one file in a corpus folder that is no input.
pub const STEERING_STATE: &str = "steering.state";

/// The inputs in a corpus folder, in the order of their names.
pub fn read_inputs(folder: &Path) -> impl Iterator<Item = Vec<u8>> {
    let entries = WalkDir::new(folder).max_depth(1).sort_by_file_name();
    let files = entries
        .into_iter()
        .flatten()
        .filter(|entry| entry.path().is_file() && entry.file_name() != STEERING_STATE);
    files.filter_map(|file| read_bytes(file.path()).ok())
}

/// Any bytes are an input, so a torn or missing one does no harm and is not worth a wait.
pub fn write_input(folder: &Path, input: &[u8]) {
    let path = folder.join(format!("{:016x}", random::digest(input)));
    // A full disk would leave an empty file.
    if !path.exists() && fs::write(&path, input).is_err() {
        let _ = fs::remove_file(path);
    }
}
