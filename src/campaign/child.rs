//! Starting this program again as a child, watching it, and being it.

use super::{
    Settings, Stop, interrupted, isolated,
    journal::{Journal, Pages},
    libfuzzer::{self, Feeding},
    link::{Link, Order, Report},
    precompile, worker,
};
use crate::{
    case::Failure,
    driver::{DeviceInfo, Driver, OpenError},
    judge::Oracle,
    run::Runner,
};
use crossbeam_channel::{Receiver, RecvTimeoutError};
use rustix::process::{self as os, Pid, Resource, Rlimit, Signal};
use std::{
    env, io,
    os::{
        fd::{AsFd, OwnedFd},
        unix::{
            net::UnixStream,
            process::{CommandExt, ExitStatusExt},
        },
    },
    process::{self, Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

/// Holds the journal's path, which also names the parent.
const CHILD_VARIABLE: &str = "TEXFUZZ_JOURNAL";
pub const POLL: Duration = Duration::from_millis(20);
/// Calls that compile. Like starting the driver, a busy machine can slow them at will.
const SLOW_CALLS: [&str; 2] = ["cuModuleLoadDataEx", "cuModuleGetFunction"];
const SLOW_CALL_TIME: Duration = Duration::from_secs(120);
/// Even a CPU emulator makes a fetch in this time.
const SECONDS_PER_FETCH: f64 = 2e-6;

pub struct Child {
    process: process::Child,
    pub link: Link,
    reports: Receiver<Report>,
    pub journal: Journal,
    /// The count of driver calls, and when it last moved.
    last_progress: (u64, Instant),
}

/// What watching a child for a moment showed.
pub enum Watched {
    Report(Report),
    Nothing,
    /// It crashed or hung in the driver, and is gone.
    Failed(Failure),
    /// It ended by itself, or somebody killed it.
    Ended(ExitStatus),
}

/// What a child gets of this process's arguments and output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inherit {
    Nothing,
    /// Whatever it or the driver prints goes to standard error.
    Messages,
    /// The arguments too, for libFuzzer.
    Everything,
}

impl Child {
    /// Starts a child and opens the device in it.
    pub fn start(settings: &Settings, inherit: Inherit) -> Result<(Self, DeviceInfo), OpenError> {
        Self::start_with(&Order::Open(settings.clone()), inherit)
    }

    /// Starts a child that only compiles, and so needs none of a runner's buffers.
    pub fn start_compiler(settings: &Settings) -> Result<Self, OpenError> {
        let order = Order::OpenToCompile(settings.clone());
        Self::start_with(&order, Inherit::Nothing).map(|(child, _)| child)
    }

    fn start_with(order: &Order, inherit: Inherit) -> Result<(Self, DeviceInfo), OpenError> {
        Self::ask(order, inherit, |report| match report {
            Report::Opened(opened) => Some(opened.map(|info| *info)),
            _ => None,
        })
    }

    pub fn count_devices(settings: &Settings) -> Result<u32, OpenError> {
        let counted = Self::ask(
            &Order::Count(settings.clone()),
            Inherit::Nothing,
            |report| match report {
                Report::Counted(count) => Some(count),
                _ => None,
            },
        );
        counted.map(|(_, count)| count)
    }

    /// Starts a child that opens no device and runs libFuzzer with this process's arguments.
    pub fn start_libfuzzer(feeding: Feeding) -> io::Result<Self> {
        let child = Self::spawn(Inherit::Everything)?;
        child.link.send(&Order::LibFuzz(feeding));
        Ok(child)
    }

    fn ask<T>(
        order: &Order,
        inherit: Inherit,
        answer: fn(Report) -> Option<Result<T, OpenError>>,
    ) -> Result<(Self, T), OpenError> {
        let failed =
            |cause: String| OpenError::Failed(format!("cannot start a worker process: {cause}"));
        let mut child = Self::spawn(inherit).map_err(|error| failed(error.to_string()))?;
        child.link.send(order);
        loop {
            match child
                .watch(SLOW_CALL_TIME)
                .map_err(|stop| failed(stop.to_string()))?
            {
                Watched::Report(report) => {
                    if let Some(answer) = answer(report) {
                        return Ok((child, answer?));
                    }
                }
                Watched::Failed(failure) => return Err(failure.into()),
                Watched::Ended(status) => return Err(failed(status.to_string())),
                Watched::Nothing if interrupted() => {
                    return Err(failed(Stop::Interrupted.to_string()));
                }
                Watched::Nothing => {}
            }
        }
    }

    fn spawn(inherit: Inherit) -> io::Result<Self> {
        let (journal, (ours, theirs)) = (Journal::create()?, UnixStream::pair()?);
        // This path stays right if the program is replaced on disk meanwhile.
        let mut command = Command::new("/proc/self/exe");
        command.arg0(env::args_os().next().unwrap_or_default());
        // A group of its own keeps the terminal's Ctrl-C away from it.
        command
            .env(CHILD_VARIABLE, journal.path())
            .stdin(OwnedFd::from(theirs))
            .process_group(0);
        match inherit {
            Inherit::Nothing => command.stdout(Stdio::null()).stderr(Stdio::null()),
            Inherit::Messages => command.stdout(io::stderr()),
            Inherit::Everything => command
                .args(libfuzzer::DEFAULT_FLAGS)
                .args(env::args_os().skip(1)),
        };
        let (process, link) = (command.spawn()?, Link::new(ours));
        let ((sender, reports), reader) = (crossbeam_channel::unbounded(), link.clone());
        thread::spawn(move || {
            while reader
                .receive()
                .is_ok_and(|report| sender.send(report).is_ok())
            {}
        });
        Ok(Self {
            process,
            link,
            reports,
            journal,
            last_progress: (0, Instant::now()),
        })
    }

    /// Waits a moment for a report. A driver call may take `timeout`, plus time for its work.
    pub fn watch(&mut self, timeout: Duration) -> Result<Watched, Stop> {
        match self.reports.recv_timeout(POLL) {
            Ok(Report::Panicked(message)) => return Err(Stop::Internal(message)),
            Ok(report) => return Ok(Watched::Report(report)),
            Err(RecvTimeoutError::Disconnected) => return self.cause_of_death(),
            Err(RecvTimeoutError::Timeout) => {}
        }
        let trace = &self.journal.pages().trace;
        let Some(call) = trace
            .call()
            .filter(|_| trace.calls_made() == self.last_progress.0)
        else {
            self.last_progress = (trace.calls_made(), Instant::now());
            return Ok(Watched::Nothing);
        };
        let allowed = match SLOW_CALLS.contains(&call) {
            true => timeout.max(SLOW_CALL_TIME),
            false => timeout + Duration::from_secs_f64(trace.workload() as f64 * SECONDS_PER_FETCH),
        };
        if self.last_progress.1.elapsed() < allowed {
            return Ok(Watched::Nothing);
        }
        self.kill();
        Ok(Watched::Failed(Failure::Hang {
            call: call.into(),
            seconds: timeout.as_secs_f64().ceil() as u32,
        }))
    }

    fn cause_of_death(&mut self) -> Result<Watched, Stop> {
        let status = self
            .process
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

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn interrupt(&self) {
        let _ = os::kill_process(Pid::from_child(&self.process), Signal::INT);
    }

    fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A child's side of things.
pub struct Served {
    pub link: Link,
    pub journal: &'static Pages,
    pub runner: Runner,
    pub oracle: Oracle,
}

/// In a child, follows orders and exits. It returns in any other process, and in a child that was
/// told to go back to libFuzzer.
pub fn serve_if_child() -> Option<(Link, Feeding)> {
    let path = env::var(CHILD_VARIABLE).ok()?;
    // libFuzzer's own children inherit the variable, and are supervisors in their turn.
    let is_ours = || {
        os::getppid()
            .is_some_and(|parent| path.starts_with(&format!("/proc/{}/", parent.as_raw_nonzero())))
    };
    let link = Link::new(
        io::stdin()
            .as_fd()
            .try_clone_to_owned()
            .ok()
            .filter(|_| is_ours())?
            .into(),
    );
    let _ = os::set_parent_process_death_signal(Some(Signal::KILL));
    // Minimizing a crash repeats it many times.
    let _ = os::setrlimit(
        Resource::Core,
        Rlimit {
            current: Some(0),
            maximum: Some(0),
        },
    );
    let (usual_hook, supervisor) = (std::panic::take_hook(), link.clone());
    std::panic::set_hook(Box::new(move |panic| {
        supervisor.send(&Report::Panicked(panic.to_string()));
        usual_hook(panic);
        process::abort();
    }));
    let mut served = match link.receive() {
        Ok(Order::LibFuzz(feeding)) => return Some((link, feeding)),
        first => first.ok().and_then(|order| open(link, order, &path)),
    }
    .unwrap_or_else(|| process::exit(2));
    loop {
        match served.link.receive() {
            Ok(Order::Run(case, trials, recording)) => {
                let outcome = isolated::run_trials(&mut served, &case, trials, recording.as_ref());
                served.link.send(&Report::Outcome(outcome.into()));
            }
            Ok(Order::Fuzz(plan, known)) => worker::fuzz(&mut served, &plan, known),
            Ok(Order::Count(_) | Order::LibFuzz(_) | Order::Open(_)) => {}
            Ok(Order::OpenToCompile(_) | Order::Compile(..)) => {}
            Ok(Order::GoOn(_) | Order::Finish) => {}
            Err(_) => process::exit(0),
        }
    }
}

fn open(link: Link, order: Order, journal_path: &str) -> Option<Served> {
    let journal = Journal::open(journal_path).map(|journal| Box::leak(Box::new(journal)).pages());
    let journal =
        journal.map_err(|error| OpenError::Failed(format!("cannot open the journal: {error}")));
    if let Order::Count(settings) = &order {
        let count = journal
            .and_then(|journal| Driver::load(&settings.driver, &journal.trace)?.device_count());
        link.send(&Report::Counted(count));
        return None;
    }
    if let Order::OpenToCompile(settings) = &order {
        let device = journal.and_then(|journal| {
            Driver::load(&settings.driver, &journal.trace)?.open(settings.device)
        });
        precompile::serve(&link, device);
        return None;
    }
    let Order::Open(settings) = order else {
        return None;
    };
    let opened = journal.and_then(|journal| {
        Ok((
            journal,
            Runner::open(&settings.driver, settings.device, &journal.trace)?,
        ))
    });
    let info = opened
        .as_ref()
        .map(|(_, runner)| runner.device.info.clone().into());
    link.send(&Report::Opened(info.map_err(Clone::clone)));
    let (journal, runner) = opened.ok()?;
    let info = &runner.device.info;
    Some(Served {
        oracle: Oracle::new(settings.profile, &info.environment, info.limits),
        link,
        journal,
        runner,
    })
}
