//! The files that a command reads, which none of its outputs may replace.

use std::{
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

/// They belong to the process, so that every place that writes a file heeds them.
fn inputs() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    static INPUTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes that a file is an input of this command.
pub fn protect(file: &Path) {
    inputs().extend(file.canonicalize());
}

/// Fails if the path leads to an input, however it is spelled.
pub fn refuse_input(path: &Path) -> io::Result<()> {
    match path.canonicalize() {
        Ok(file) if inputs().contains(&file) => Err(io::Error::other(
            "this command reads that file, so it needs another name for its output",
        )),
        _ => Ok(()),
    }
}
