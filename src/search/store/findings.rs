//! The folder of findings. A file appears whole or not at all, and none is ever deleted.

use super::protected::refuse_input;
use crate::{
    case::{CaseFile, FindingFacts, MAX_FILE_BYTES, printable},
    random,
};
use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use serde::{Deserialize, Serialize};
use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    os::{fd::AsRawFd, unix::fs::PermissionsExt},
    path::{Path, PathBuf},
};
use tempfile::{Builder, TempPath};

pub const DEFAULT_OUT: &str = "crash-repros";
/// Holds each failing case as it was first seen, and findings that a better one replaced.
pub const ORIGINALS: &str = "originals";
/// Holds the failures that could not be made to happen again.
pub const UNREPRODUCED: &str = "unreproduced";

/// A finding of this run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    /// Where it is saved, if anywhere could be found.
    pub file: Option<PathBuf>,
    #[serde(flatten)]
    pub facts: FindingFacts,
}

/// A path for a terminal.
pub fn shown(path: &Path) -> String {
    printable(&path.display().to_string())
}

pub fn cannot_write(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("cannot write to {}: {error}", shown(path))
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Writes a file with no name and then names it, so that not even a kill leaves part of one.
fn write_unnamed(folder: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let mut file = File::from(rustix::fs::open(folder, flags, Mode::from(0o666))?);
    file.write_all(bytes)?;
    file.sync_all()?;
    let source = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link = |name: &Path| {
        Ok(rustix::fs::linkat(
            CWD,
            &source,
            CWD,
            name,
            AtFlags::SYMLINK_FOLLOW,
        )?)
    };
    Ok(Builder::new().make_in(folder, link)?.into_temp_path())
}

/// For file systems without unnamed files, such as NFS.
fn write_hidden(folder: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    let mut file = Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file.into_temp_path())
}

fn write_aside(folder: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    fs::create_dir_all(folder)?;
    write_unnamed(folder, bytes).or_else(|_| write_hidden(folder, bytes))
}

/// Creates a file in one step, and fails if the name is taken.
pub fn create_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Ok(write_aside(folder_of(path), bytes)?.persist_noclobber(path)?)
}

/// Creates or replaces a file in one step, and its folder if need be.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    refuse_input(path)?;
    // Through a link, it is the file behind it that changes.
    let path = &path.canonicalize().unwrap_or_else(|_| path.into());
    let (folder, old) = (folder_of(path), fs::metadata(path));
    if old.as_ref().is_ok_and(|old| !old.is_file()) {
        return Err(io::Error::other("it exists and is not a plain file"));
    }
    let written = write_aside(folder, bytes)?;
    if let Ok(old) = old {
        fs::set_permissions(&written, old.permissions())?;
    }
    Ok(written.persist(path)?)
}

/// Writes the text of a case file, unless it is too long to be read back.
pub fn write_case_text(path: &Path, text: &str) -> io::Result<()> {
    if text.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!(
            "the case would be past the limit of {MAX_FILE_BYTES} bytes a file"
        )));
    }
    write_atomically(path, text.as_bytes())
}

/// Fails if files could not be made in the folder. It creates nothing.
pub fn check_writable(folder: &Path) -> io::Result<()> {
    let existing = folder
        .ancestors()
        .find(|ancestor| ancestor.exists())
        .unwrap_or(Path::new("."));
    tempfile::tempfile_in(existing).map(drop)
}

/// Saves a failing case as it was first seen.
pub fn save_original(folder: &Path, file: &CaseFile) -> io::Result<PathBuf> {
    let text = file.to_toml();
    let kind = file_name(file.finding.as_ref().map_or("case", |facts| &facts.kind));
    let name = format!("{kind}-{:016x}.toml", random::digest(text.as_bytes()));
    let path = folder.join(ORIGINALS).join(name);
    write_case_text(&path, &text).map(|()| path)
}

/// How a finding in `folder` names its original. A path from elsewhere could hold a user's name,
/// and findings get sent to others.
pub fn name_from(folder: &Path, original: &Path) -> String {
    let below = original
        .strip_prefix(folder)
        .ok()
        .filter(|path| path.is_relative());
    let name = below.map_or(original.file_name().unwrap_or_default(), Path::as_os_str);
    name.display().to_string()
}

/// Keeps text from a file from naming another folder.
fn file_name(text: &str) -> String {
    text.replace(
        |c: char| !c.is_ascii_alphanumeric() && !"+-=_".contains(c),
        "_",
    )
}

pub fn path_named(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{}.toml", file_name(name)))
}

pub fn path_of(folder: &Path, facts: &FindingFacts) -> PathBuf {
    match facts.unreproduced {
        true => path_named(&folder.join(UNREPRODUCED), &facts.signature),
        false => path_named(folder, &facts.signature),
    }
}

pub fn is_from_hardware(file: &CaseFile) -> bool {
    file.observed
        .as_ref()
        .is_some_and(|observed| !observed.environment.simulated)
}

/// Of two files with one signature, the higher is kept. Hardware comes first.
pub fn worth(file: &CaseFile) -> (bool, bool, bool, usize) {
    let facts = file.finding.as_ref();
    (
        is_from_hardware(file),
        facts.is_some_and(|facts| facts.confirmed),
        facts.is_some_and(|facts| facts.minimized),
        facts.map_or(0, |facts| facts.seen_on.len()),
    )
}

/// Saves a finding under its signature, unless as good a one is there. Returns that path.
pub fn save_finding(folder: &Path, file: &CaseFile) -> io::Result<PathBuf> {
    let path = match &file.finding {
        Some(facts) => path_of(folder, facts),
        None => folder.join("finding.toml"),
    };
    fs::create_dir_all(folder)?;
    // Other campaigns may share the folder. Where locks are missing, writes are still atomic.
    let lock = File::open(folder)?;
    let _ = lock.lock();
    match CaseFile::read(&path) {
        Ok(present) if worth(&present) >= worth(file) => return Ok(path),
        _ if path.exists() => keep_copy(folder, &path)?,
        _ => {}
    }
    write_case_text(&path, &file.to_toml()).map(|()| path)
}

fn keep_copy(folder: &Path, path: &Path) -> io::Result<()> {
    let bytes = fs::read(path)?;
    let name = format!("replaced-{:016x}.toml", random::digest(&bytes));
    write_atomically(&folder.join(ORIGINALS).join(name), &bytes)
}

/// Moves a finding among the originals, because a simpler one has the same cause.
pub fn retire(folder: &Path, facts: &FindingFacts) -> io::Result<()> {
    let path = &path_of(folder, facts);
    refuse_input(path)?;
    keep_copy(folder, path)?;
    fs::remove_file(path)
}
