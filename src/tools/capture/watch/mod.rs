//! Follows the calls of a program's processes while it runs, and finds what they show to be wrong.
//!
//! It claims only what the calls prove. Wherever something unseen may have written a texel, ordered
//! a stream or given out a handle, it assumes that this happened.

mod calls;
mod copies;
mod deviations;
mod kernels;
mod launches;
mod memory;
mod order;
mod process;
mod refusals;
mod unwritten;

use super::{
    journal::{Call, Effect},
    log::Log,
    problem::Problem,
    program::Listener,
};
use process::Process;
use rustix::process::Pid;
use std::collections::{BTreeMap, HashMap};

/// The driver that a process loaded, and the device that it last made a texture on.
#[derive(Clone, Default, PartialEq)]
pub struct UsedDriver {
    pub path: String,
    pub visible_devices: String,
    pub device: u32,
}

#[derive(Default)]
struct Watched {
    pid: Option<Pid>,
    driver: UsedDriver,
    process: Process,
}

pub struct Watch<'a> {
    log: &'a Log,
    processes: BTreeMap<u32, Watched>,
    /// The kernel of each launch before which texels were saved, by record and launch.
    pub kernels: HashMap<(usize, u64), String>,
}

impl Listener for Watch<'_> {
    fn listen(&mut self) -> bool {
        self.log
            .journal()
            .drain(|call, effect| self.follow(call, effect))
    }

    fn callers(&self) -> Vec<Pid> {
        self.processes.values().filter_map(|it| it.pid).collect()
    }
}

impl<'a> Watch<'a> {
    pub fn new(log: &'a Log) -> Self {
        Self {
            log,
            processes: BTreeMap::new(),
            kernels: HashMap::new(),
        }
    }

    fn follow(&mut self, call: &Call, effect: Effect) {
        let Watched {
            pid,
            driver,
            process,
        } = self.processes.entry(call.process).or_default();
        match effect {
            Effect::Started {
                pid: number,
                driver: path,
                visible_devices,
            } => {
                *pid = Pid::from_raw(number as i32);
                (driver.path, driver.visible_devices) = (path.into(), visible_devices.into());
            }
            Effect::TexelsSaved {
                record,
                launch,
                kernel,
            } => {
                self.kernels
                    .insert((record, launch), kernels::demangled(kernel));
            }
            Effect::TextureMade { device, .. } => driver.device = device,
            _ => {}
        }
        process.follow(call, effect);
    }

    pub fn launches(&self) -> u64 {
        self.processes.values().map(|it| it.process.launches).sum()
    }

    /// The problems of each process. Memory that is still alive is judged only if `has_ended` says
    /// that no later call can write it.
    pub fn problems(
        &mut self,
        has_ended: bool,
    ) -> impl Iterator<Item = (&UsedDriver, Vec<Problem>)> {
        self.processes.values_mut().map(
            move |Watched {
                      driver, process, ..
                  }| {
                if has_ended {
                    process.end_contexts();
                }
                (&*driver, std::mem::take(&mut process.problems.0))
            },
        )
    }
}
