//! Compiles kernels a little ahead of need, in another process. NVIDIA's driver keeps what it
//! compiles in a cache on disk, from which the worker then loads in a thirtieth of the time.
//!
//! Nothing depends on it: if it falls behind or dies, the worker compiles by itself.

use super::{
    Settings,
    child::{Child, Watched},
    link::{Link, Order, Report},
    resident_bytes,
};
use crate::{
    driver::{Device, OpenError},
    kernel::Program,
};
use crossbeam_channel::{Receiver, Sender, bounded};
use std::{
    collections::HashSet,
    sync::{Arc, OnceLock, PoisonError, RwLock},
    thread,
    time::Duration,
};

/// With more kernels waiting, the worker would get to them first.
const MOST_WAITING: usize = 8;
const MOST_REMEMBERED: usize = 4096;

pub struct Precompiler {
    seen: RwLock<HashSet<Program>>,
    waiting: Sender<Program>,
    /// The id of the process, once it has started.
    process: Arc<OnceLock<u32>>,
}

impl Precompiler {
    pub fn start(settings: Settings) -> Self {
        let (waiting, programs) = bounded(MOST_WAITING);
        let process = Arc::new(OnceLock::new());
        let started = process.clone();
        thread::spawn(move || {
            let child = Child::start_compiler(&settings).ok()?;
            started.get_or_init(|| child.id());
            feed(child, settings.timeout, &programs)
        });
        Self {
            seen: RwLock::default(),
            waiting,
            process,
        }
    }

    pub fn resident_bytes(&self) -> u64 {
        self.process.get().map_or(0, |&id| resident_bytes(id))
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

fn feed(mut child: Child, timeout: Duration, programs: &Receiver<Program>) -> Option<()> {
    for program in programs {
        child
            .link
            .send(&Order::Compile(program.ptx(), program.kernel.compile));
        loop {
            match child.watch(timeout).ok()? {
                Watched::Nothing => {}
                Watched::Report(_) => break,
                Watched::Failed(_) | Watched::Ended(_) => return None,
            }
        }
    }
    Some(())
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
