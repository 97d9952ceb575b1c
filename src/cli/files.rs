//! Which files a command's paths stand for, and reading them as cases.

use crate::{
    campaign::store::ORIGINALS,
    case::{CaseFile, FileError, printable, read_bytes},
    generate::{self, Scale},
};
use std::{
    fs,
    path::{Path, PathBuf},
};

fn has_ending(path: &Path, ending: &str) -> bool {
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

/// A path for a terminal.
pub fn shown(path: &Path) -> String {
    printable(&path.display().to_string())
}

/// The file itself, or the cases and inputs in a folder and below it, by name. The originals of
/// findings and hidden entries are left out. An error is a folder that cannot be listed.
pub fn expand(path: &Path) -> Vec<Result<PathBuf, (PathBuf, String)>> {
    if !path.is_dir() {
        return vec![Ok(path.into())];
    }
    let mut entries: Vec<_> = match fs::read_dir(path).and_then(Iterator::collect) {
        Ok(entries) => entries,
        Err(error) => return vec![Err((path.into(), format!("{}: {error}", shown(path))))],
    };
    entries.sort_by_key(fs::DirEntry::file_name);
    let wanted = |entry: &fs::DirEntry| {
        let (name, path) = (entry.file_name(), entry.path());
        let is_case = has_ending(&path, "toml") || (path.is_file() && is_raw_input(&path));
        // Links to folders are not followed, since they can form a loop.
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        !name.as_encoded_bytes().starts_with(b".")
            && if is_folder {
                name != ORIGINALS
            } else {
                is_case && !path.is_dir()
            }
    };
    entries
        .into_iter()
        .filter(wanted)
        .flat_map(|entry| expand(&entry.path()))
        .collect()
}
