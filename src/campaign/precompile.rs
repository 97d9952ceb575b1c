//! Compiles kernels a little ahead of need, in another process. NVIDIA's driver keeps what it
//! compiles in a cache on disk, from which the worker then loads in a thirtieth of the time.
//!
//! Nothing depends on it: if it falls behind or dies, the worker compiles by itself.

use super::{
    Settings,
    child::{Child, POLL, Watched},
    link::{Link, Order, Report},
    resident_bytes,
};
use crate::{
    driver::{Device, OpenError},
    kernel::Program,
};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use std::{
    collections::HashSet,
    sync::{
        Arc, PoisonError, RwLock,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

/// With more kernels waiting, the worker would get to them first.
const MOST_WAITING: usize = 8;
const MOST_REMEMBERED: usize = 4096;

pub struct Precompiler {
    seen: RwLock<HashSet<Program>>,
    waiting: Sender<Program>,
    process: Arc<Process>,
}

#[derive(Default)]
struct Process {
    /// 0 while there is none.
    id: AtomicU32,
    is_paused: AtomicBool,
}

impl Precompiler {
    pub fn start(settings: Settings) -> Self {
        let (waiting, programs) = bounded(MOST_WAITING);
        let process = Arc::new(Process::default());
        let fed = process.clone();
        thread::spawn(move || {
            while fed.feed(&settings, &programs).is_some() {
                fed.id.store(0, Relaxed);
                while fed.is_paused.load(Relaxed) {
                    thread::sleep(POLL);
                }
            }
        });
        Self {
            seen: RwLock::default(),
            waiting,
            process,
        }
    }

    /// A pause ends the process, which leaves its memory to the one that looks into a failure.
    pub fn set_paused(&self, is_paused: bool) {
        self.process.is_paused.store(is_paused, Relaxed);
    }

    pub fn resident_bytes(&self) -> u64 {
        resident_bytes(self.process.id.load(Relaxed))
    }

    pub fn expect<'a>(&self, programs: impl IntoIterator<Item = &'a Program>) {
        for program in programs {
            if !self
                .seen
                .read()
                .unwrap_or_else(PoisonError::into_inner)
                .contains(program)
            {
                let mut seen = self.seen.write().unwrap_or_else(PoisonError::into_inner);
                if seen.len() == MOST_REMEMBERED {
                    seen.retain(Program::is_plain);
                }
                if seen.insert(program.clone()) {
                    let _ = self.waiting.try_send(program.clone());
                }
            }
        }
    }
}

impl Process {
    /// Starts it and keeps it busy until a pause. Gives nothing if it is not to be started again.
    fn feed(&self, settings: &Settings, programs: &Receiver<Program>) -> Option<()> {
        let mut child = Child::start_compiler(settings).ok()?;
        self.id.store(child.id(), Relaxed);
        // A kernel is finished first, so that none is left half written in the cache.
        while !self.is_paused.load(Relaxed) {
            match programs.recv_timeout(POLL) {
                Ok(program) => compile(&mut child, &program, settings.timeout)?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return None,
            }
        }
        Some(())
    }
}

fn compile(child: &mut Child, program: &Program, timeout: Duration) -> Option<()> {
    child
        .link
        .send(&Order::Compile(program.ptx(), program.kernel.compile));
    loop {
        match child.watch(timeout).ok()? {
            Watched::Nothing => {}
            Watched::Report(_) => return Some(()),
            Watched::Failed(_) | Watched::Ended(_) => return None,
        }
    }
}

/// The other process's side.
pub(super) fn serve(link: &Link, device: Result<Device, OpenError>) {
    let info = device.as_ref().map(|device| device.info.clone().into());
    link.send(&Report::Opened(info.map_err(Clone::clone)));
    let Ok(device) = device else { return };
    while let Ok(Order::Compile(ptx, options)) = link.receive() {
        drop(device.module(&ptx, &options));
        link.send(&Report::Finished);
    }
}
