//! A supervisor's side: starting a child, and telling when it has crashed or hung.

use super::{
    journal::{self, Journal, Pages},
    link::{Role, Socket},
    stop::{Stop, interrupted},
};
use crate::{case::Failure, device::driver::OpenError};
use crossbeam_channel::{Receiver, RecvTimeoutError};
use rustix::process::{self as os, Pid, Signal};
use std::{
    any::type_name,
    env,
    ffi::OsStr,
    io,
    marker::PhantomData,
    os::{
        fd::OwnedFd,
        unix::{
            net::UnixStream,
            process::{CommandExt, ExitStatusExt},
        },
    },
    process::{self, Command, ExitStatus, Stdio},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

pub const POLL: Duration = Duration::from_millis(20);
/// Calls that compile. Like starting the driver, a busy machine can slow them at will.
const SLOW_CALLS: [&str; 5] = [
    "cuModuleLoad",
    "cuModuleGetFunction",
    "cuLink",
    "cuLibrary",
    "cuKernel",
];
const SLOW_CALL_TIME: Duration = Duration::from_secs(120);
/// Even a CPU emulator makes a fetch in this time.
const SECONDS_PER_FETCH: f64 = 2e-6;

/// Under AddressSanitizer, for a child whose reports nobody would see. Watching the allocations of
/// the driver's compiler slows it several times, and naming the frames of a crash can pass for a hang.
const UNSANITIZED: &str = "malloc_context_size=0:quarantine_size_mb=0:thread_local_quarantine_size_kb=0:\
    max_malloc_fill_size=0:poison_heap=0:replace_str=0:replace_intrin=0:intercept_memcmp=0:symbolize=0";

/// A child in the role `R`. Dropping it ends the process.
pub struct Child<R>(Process, PhantomData<fn(R)>);

struct Process {
    handle: process::Child,
    socket: Arc<Socket>,
    replies: Receiver<Vec<u8>>,
    journal: Journal,
    /// The count of driver calls, and when it last moved.
    last_progress: (u64, Instant),
}

/// What watching a child for a moment showed.
pub enum Watched<T> {
    Reply(T),
    Nothing,
    /// It crashed or hung in the driver, and is gone.
    Failed(Failure),
    /// It ended by itself, or somebody killed it.
    Ended(ExitStatus),
}

/// What a child gets of this process's arguments and output.
#[derive(Clone, Copy)]
pub enum Inherit<'a> {
    Nothing,
    /// Whatever it or the driver prints goes to standard error.
    Messages,
    /// Its output, and its arguments after these. It also gets this variable.
    Everything(&'a [&'a str], (&'a str, &'a OsStr)),
}

impl Child<()> {
    /// Starts a child in a role, and waits for its first reply.
    pub fn start<R: Role<After = ()>>(
        role: &R,
        inherit: Inherit,
    ) -> Result<(Child<R>, R::Reply), OpenError> {
        let failed =
            |cause: String| OpenError::Failed(format!("cannot start a worker process: {cause}"));
        let child = Self::spawn(inherit).map_err(|error| failed(error.to_string()))?;
        let mut child = child.assign(role);
        loop {
            match child.watch(SLOW_CALL_TIME) {
                Ok(Watched::Reply(reply)) => return Ok((child, reply)),
                Ok(Watched::Failed(failure)) => return Err(failure.into()),
                Ok(Watched::Ended(status)) => return Err(failed(status.to_string())),
                Ok(Watched::Nothing) if !interrupted() => {}
                Ok(Watched::Nothing) => return Err(failed(Stop::Interrupted.to_string())),
                Err(stop) => return Err(failed(stop.to_string())),
            }
        }
    }

    pub fn spawn(inherit: Inherit) -> io::Result<Self> {
        let (journal, (ours, theirs)) = (Journal::create()?, UnixStream::pair()?);
        // This path stays right if the program is replaced on disk meanwhile.
        let mut command = Command::new("/proc/self/exe");
        command.arg0(env::args_os().next().unwrap_or_default());
        // A group of its own keeps the terminal's Ctrl-C away from it.
        command
            .env(journal::VARIABLE, journal.path())
            .stdin(OwnedFd::from(theirs))
            .process_group(0);
        match inherit {
            Inherit::Nothing => command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .env("ASAN_OPTIONS", UNSANITIZED),
            Inherit::Messages => command.stdout(io::stderr()),
            Inherit::Everything(flags, (name, value)) => command
                .env(name, value)
                .args(flags)
                .args(env::args_os().skip(1)),
        };
        let (handle, socket) = (command.spawn()?, Socket::new(ours));
        let ((sender, replies), reader) = (crossbeam_channel::unbounded(), socket.clone());
        thread::Builder::new().spawn(move || {
            while reader
                .receive_bytes()
                .is_some_and(|it| sender.send(it).is_ok())
            {}
        })?;
        let process = Process {
            handle,
            socket,
            replies,
            journal,
            last_progress: (0, Instant::now()),
        };
        Ok(Self(process, PhantomData))
    }
}

impl<R> Child<R> {
    pub fn assign<Next: Role<After = R>>(self, role: &Next) -> Child<Next> {
        self.0.socket.send(&type_name::<Next>());
        self.0.socket.send(role);
        Child(self.0, PhantomData)
    }

    pub fn journal(&self) -> &Pages {
        self.0.journal.pages()
    }

    pub fn id(&self) -> u32 {
        self.0.handle.id()
    }

    /// Ends the process, which frees its device. The journal stays.
    pub fn end(&mut self) {
        self.0.kill();
    }

    pub fn interrupt(&self) {
        let _ = os::kill_process(Pid::from_child(&self.0.handle), Signal::INT);
    }
}

impl<R: Role> Child<R> {
    pub fn send(&self, order: R::Order) {
        self.0.socket.send(&order);
    }

    /// Waits a moment for a reply. A driver call may take `timeout`, plus time for its work.
    pub fn watch(&mut self, timeout: Duration) -> Result<Watched<R::Reply>, Stop> {
        match self.0.replies.recv_timeout(POLL) {
            Ok(bytes) => postcard::from_bytes(&bytes)
                .unwrap_or_else(|error| Err(Stop::Internal(error.to_string())))
                .map(Watched::Reply),
            Err(RecvTimeoutError::Disconnected) => self.0.cause_of_death(),
            Err(RecvTimeoutError::Timeout) => Ok(self
                .0
                .hang(timeout)
                .map_or(Watched::Nothing, Watched::Failed)),
        }
    }
}

impl Process {
    /// Ends the process if its driver call has taken too long.
    fn hang(&mut self, timeout: Duration) -> Option<Failure> {
        let trace = &self.journal.pages().trace;
        if trace.call().is_none() || trace.calls_made() != self.last_progress.0 {
            self.last_progress = (trace.calls_made(), Instant::now());
        }
        let call = trace.call()?;
        let allowed = match SLOW_CALLS.iter().any(|slow| call.starts_with(slow)) {
            true => timeout.max(SLOW_CALL_TIME),
            false => timeout + Duration::from_secs_f64(trace.workload() as f64 * SECONDS_PER_FETCH),
        };
        (self.last_progress.1.elapsed() > allowed.max(POLL)).then(|| {
            self.kill();
            let (call, seconds) = (call.into(), timeout.as_secs_f64().ceil() as u32);
            Failure::Hang { call, seconds }
        })
    }

    fn cause_of_death<T>(&mut self) -> Result<Watched<T>, Stop> {
        let status = self
            .handle
            .wait()
            .map_err(|error| Stop::Internal(error.to_string()))?;
        let from_outside = [Signal::KILL, Signal::TERM, Signal::INT, Signal::HUP]
            .map(|signal| Some(signal.as_raw()));
        let call = self.journal.pages().trace.call();
        if from_outside.contains(&status.signal()) || (call.is_none() && status.signal().is_none())
        {
            return Ok(Watched::Ended(status));
        }
        Ok(Watched::Failed(Failure::Crash {
            call: call.unwrap_or("a thread of the driver").into(),
        }))
    }

    fn kill(&mut self) {
        let _ = self.handle.kill();
        let _ = self.handle.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// The host memory that a process holds: none once it is gone.
pub fn resident_bytes(process: u32) -> u64 {
    let memory = procfs::process::Process::new(process.cast_signed()).and_then(|it| it.statm());
    memory.map_or(0, |memory| memory.resident * procfs::page_size())
}
