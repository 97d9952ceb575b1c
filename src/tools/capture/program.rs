//! Runs a program with the library in `library/` preloaded.

use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, test_kill_process, wait,
};
use signal_hook::{
    consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    iterator::Signals,
};
use std::{
    env,
    ffi::OsString,
    fs, io,
    os::unix::process::ExitStatusExt,
    path::{self, Path},
    process::{Command, ExitStatus},
    thread,
    time::{Duration, Instant},
};
use tempfile::TempDir;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/capture.so"));
const LIBRARY_NAME: &str = "libtexfuzz-capture.so";
/// How long a child that outlives the program has to call the driver. One that does not may be a
/// daemon, which never ends.
const GRACE: Duration = Duration::from_secs(5);

/// What reads the program's calls while it runs.
pub trait Listener {
    /// Takes the calls that have come, and says whether there were any.
    fn listen(&mut self) -> bool;
    /// The processes that have called the driver.
    fn callers(&self) -> Vec<Pid>;
}

pub struct Ended {
    pub status: ExitStatus,
    /// Whether any of the program's children is still running.
    pub has_children: bool,
    /// Whether one of those has called the driver.
    pub has_callers: bool,
}

/// A temporary folder with the library.
pub fn prepare() -> io::Result<TempDir> {
    let parent = path::absolute(env::temp_dir())?;
    if parent.to_string_lossy().contains([' ', ':']) {
        return Err(io::Error::other(
            "LD_PRELOAD cannot hold a path with a space or a colon",
        ));
    }
    let folder = TempDir::with_prefix_in("texfuzz-", parent)?;
    fs::write(folder.path().join(LIBRARY_NAME), LIBRARY)?;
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

/// The program shares our input and output. We outlive any signal that ends it, to save its cases,
/// and then wait for its children.
pub fn run(
    folder: &Path,
    program: &OsString,
    arguments: &[OsString],
    listener: &mut impl Listener,
) -> io::Result<Ended> {
    let mut command = Command::new(program);
    command.args(arguments).env("TEXFUZZ_CAPTURE", folder);
    prepend(&mut command, "LD_PRELOAD", folder.join(LIBRARY_NAME));
    // AddressSanitizer otherwise refuses to start behind a preloaded library.
    prepend(&mut command, "ASAN_OPTIONS", "verify_asan_link_order=0");
    // The program's orphans become our children. Where the system refuses, they are not waited for.
    set_child_subreaper(Some(getpid())).ok();
    let main = Pid::from_child(&command.spawn()?);
    // Only now, so that the program inherits a signal that was ignored, as under nohup.
    // Were SIGCHLD left ignored, the system would discard the exit status.
    let mut signals = Signals::new([SIGCHLD, SIGINT, SIGQUIT, SIGHUP, SIGTERM])?;
    let (mut status, mut last_needed, mut is_interrupted) = (None, Instant::now(), false);
    loop {
        for signal in signals.pending() {
            is_interrupted |= signal != SIGCHLD;
            // A terminal sends the other signals to the program itself.
            if signal == SIGTERM && status.is_none() {
                kill_process(main, Signal::TERM)?;
            }
        }
        let has_children = loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, ended))) if pid == main => {
                    status = Some(ExitStatus::from_raw(ended.as_raw()))
                }
                Ok(Some(_)) => {}
                Ok(None) => break true,
                Err(_) => break false,
            }
        };
        let was_busy = listener.listen();
        let is_running = |pid| test_kill_process(pid).is_ok();
        let has_callers =
            status.is_some() && has_children && listener.callers().into_iter().any(is_running);
        if status.is_none() || has_callers {
            last_needed = Instant::now();
        }
        let is_over = !has_children || is_interrupted || last_needed.elapsed() > GRACE;
        match status {
            Some(status) if is_over => {
                return Ok(Ended {
                    status,
                    has_children,
                    has_callers,
                });
            }
            None if !has_children => return Err(io::Error::other("its exit status was lost")),
            _ if !was_busy => thread::sleep(Duration::from_millis(2)),
            _ => {}
        }
    }
}
