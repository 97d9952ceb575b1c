//! Runs a program with the library in `library/` preloaded.

use super::log;
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::{
    consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    iterator::Signals,
};
use std::{
    env,
    ffi::OsString,
    fs, io,
    path::{self, Path},
    process::{Command, ExitStatus},
};
use tempfile::TempDir;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/capture.so"));
const LIBRARY_NAME: &str = "libtexfuzz-capture.so";

/// A temporary folder with the library and an empty log.
pub fn prepare(most_bytes: u64, room: u64) -> io::Result<TempDir> {
    let parent = path::absolute(env::temp_dir())?;
    if parent.to_string_lossy().contains([' ', ':']) {
        return Err(io::Error::other(
            "LD_PRELOAD cannot hold a path with a space or a colon",
        ));
    }
    let folder = TempDir::with_prefix_in("texfuzz-", parent)?;
    fs::write(folder.path().join(LIBRARY_NAME), LIBRARY)?;
    log::create(folder.path(), most_bytes, room)?;
    Ok(folder)
}

/// Ours comes first in a list that the user may have begun.
fn prepend(command: &mut Command, variable: &str, ours: impl Into<OsString>) {
    let mut list = ours.into();
    if let Some(theirs) = env::var_os(variable) {
        list.extend([":".into(), theirs]);
    }
    command.env(variable, list);
}

/// The program shares our input and output. We outlive any signal that ends it, to save its cases.
pub fn run(folder: &Path, program: &OsString, arguments: &[OsString]) -> io::Result<ExitStatus> {
    let mut command = Command::new(program);
    command.args(arguments).env("TEXFUZZ_CAPTURE", folder);
    prepend(&mut command, "LD_PRELOAD", folder.join(LIBRARY_NAME));
    // AddressSanitizer otherwise refuses to start behind a preloaded library.
    prepend(&mut command, "ASAN_OPTIONS", "verify_asan_link_order=0");
    let mut child = command.spawn()?;
    // Only now, so that the program inherits a signal that was ignored, as under nohup.
    let mut signals = Signals::new([SIGCHLD, SIGINT, SIGQUIT, SIGHUP, SIGTERM])?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        // A terminal sends the other signals to the program itself.
        if signals.wait().any(|signal| signal == SIGTERM) {
            kill_process(Pid::from_child(&child), Signal::TERM)?;
        }
    }
}
