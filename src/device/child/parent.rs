//! A child's side: finding its supervisor, and taking the roles that it is given.

use super::{
    allocator,
    journal::{self, Journal, Pages},
    link::{Link, Role, Socket},
    stop::Stop,
};
use rustix::process::{self as os, Resource, Rlimit, Signal};
use std::{any::type_name, env, io, marker::PhantomData, os::fd::AsFd, panic, process, sync::Arc};

/// Why no lock in a child is ever poisoned.
pub const UNPOISONED: &str = "a panic ends the process";

pub struct Parent {
    socket: Arc<Socket>,
    journal: &'static Pages,
    /// The name of a role that was given and is not taken yet.
    given: Option<String>,
}

impl Parent {
    /// Gives nothing unless this process is a supervisor's child.
    pub fn of_process() -> Option<Self> {
        // libFuzzer's own children inherit the variable, and are supervisors in their turn.
        let ours = format!("/proc/{}/", os::getppid()?.as_raw_nonzero());
        let path = env::var(journal::VARIABLE)
            .ok()
            .filter(|path| path.starts_with(&ours))?;
        let socket = Socket::new(io::stdin().as_fd().try_clone_to_owned().ok()?.into());
        let _ = os::set_parent_process_death_signal(Some(Signal::KILL));
        // Minimizing a crash repeats it many times.
        let (current, maximum) = (Some(0), Some(0));
        let _ = os::setrlimit(Resource::Core, Rlimit { current, maximum });
        allocator::report_to(socket.clone());
        let (usual_hook, supervisor) = (panic::take_hook(), socket.clone());
        panic::set_hook(Box::new(move |panic| {
            supervisor.send(&Err::<(), _>(Stop::Internal(panic.to_string())));
            usual_hook(panic);
            process::abort();
        }));
        let journal = Journal::open(&path).unwrap_or_else(|error| {
            socket.send(&Err::<(), _>(Stop::NoJournal(error.to_string())));
            process::exit(2)
        });
        Some(Self {
            socket,
            journal: Box::leak(Box::new(journal)).pages(),
            given: None,
        })
    }

    /// Waits for the next role, and calls `serve` if that is `R`.
    pub fn serve<R: Role, T>(&mut self, serve: impl FnOnce(R, Link<R>) -> T) -> Option<T> {
        self.given = self.given.take().or_else(|| self.socket.receive());
        self.given.take_if(|name| name == type_name::<R>())?;
        let link = Link {
            socket: self.socket.clone(),
            journal: self.journal,
            role: PhantomData,
        };
        Some(serve(self.socket.receive()?, link))
    }
}
