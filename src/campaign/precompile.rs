//! Compiles kernels a little ahead of need, in another process. NVIDIA's driver keeps what it
//! compiles in a cache on disk, from which the worker then loads in a thirtieth of the time.
//!
//! Nothing depends on it: if it falls behind or dies, the worker compiles by itself.

use super::{
    Settings,
    child::{Child, Inherit, Watched},
    link::Order,
};
use crate::{kernel::Program, run::Prepared};
use crossbeam_channel::{Receiver, Sender, bounded};
use std::{
    collections::HashSet,
    sync::{PoisonError, RwLock},
    thread,
};

/// With more kernels waiting, the worker would get to them first.
const MOST_WAITING: usize = 8;
const MOST_REMEMBERED: usize = 4096;

pub struct Precompiler {
    seen: RwLock<HashSet<Program>>,
    waiting: Sender<Program>,
}

impl Precompiler {
    pub fn start(settings: Settings) -> Self {
        let (waiting, programs) = bounded(MOST_WAITING);
        thread::spawn(move || feed(&settings, &programs));
        Self {
            seen: RwLock::default(),
            waiting,
        }
    }

    pub fn expect(&self, prepared: &Prepared) {
        for program in prepared.programs() {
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

fn feed(settings: &Settings, programs: &Receiver<Program>) -> Option<()> {
    let (mut child, _) = Child::start(settings, Inherit::Nothing).ok()?;
    for program in programs {
        child
            .link
            .send(&Order::Compile(program.ptx(), program.kernel.compile));
        loop {
            match child.watch(settings.timeout).ok()? {
                Watched::Nothing => {}
                Watched::Report(_) => break,
                Watched::Failed(_) | Watched::Ended(_) => return None,
            }
        }
    }
    Some(())
}
