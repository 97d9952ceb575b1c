//! A device, with all that is kept from case to case.
#![allow(unsafe_code)]

use super::{
    again,
    execute::{HostMemory, execute},
    keeper::{Keeper, SHAPED_KEPT},
    staging::{Loaded, Staging},
};
use crate::{
    case::{Case, Observation},
    device::{
        cuda::function::Function,
        driver::{Called, Device, Driver, DriverName, MappedMemory, OpenError, Trace},
        lower::{self, Kept, STAGING_BYTES, Target},
    },
};
use std::sync::Arc;

pub struct Runner {
    keeper: Keeper,
    /// For the lists that were not loaded into pinned memory ahead. It is made at its first use,
    /// as in an exported program.
    pinned: Option<Called<MappedMemory>>,
    ruined: bool,
    pub device: Device,
}

impl Runner {
    pub fn open(
        driver: &DriverName,
        ordinal: u32,
        trace: &'static Trace,
    ) -> Result<Self, OpenError> {
        let device = Driver::load(driver, trace)?.open(ordinal)?;
        Ok(Self {
            keeper: Keeper::new(device.api()),
            pinned: None,
            ruined: false,
            device,
        })
    }

    /// Whether the context fails every call, so that only a new process can go on.
    pub fn is_ruined(&self) -> bool {
        self.ruined
    }

    /// How many modules were compiled so far.
    pub fn modules_loaded(&self) -> u64 {
        self.keeper.kernels_loaded
    }

    /// Spares the next batch the linking of these kernels.
    pub fn offer_cubins(&mut self, cubins: impl Iterator<Item = (Kept, Arc<[u8]>)>) {
        self.keeper.cubins = cubins.collect();
    }

    fn pinned(&mut self) -> Called<&mut MappedMemory> {
        let made = self
            .pinned
            .get_or_insert_with(|| self.device.allocate_mapped(STAGING_BYTES));
        made.as_mut().map_err(|failure| failure.clone())
    }

    /// What to lower cases for. Pinned memory is looked for only if it is wanted.
    pub fn target(&mut self, pinned: bool) -> Target {
        let lacking = self.lacking();
        let queues = !Target::QUEUES.iter().any(|it| lacking.contains(it));
        let (can_pin, info) = (pinned && queues && self.pinned().is_ok(), &self.device.info);
        Target {
            can_pin,
            limits: info.limits,
            capability: info.capability,
            guarded: Some(info.environment.clone()),
            version: info.version,
            has_watchdog: info.has_watchdog,
            lacking,
            spreads: false,
        }
    }

    fn lacking(&self) -> Vec<Function> {
        let optional = Target::QUEUES.into_iter().chain(Target::SETTERS);
        optional.filter(|&it| !self.device.api().has(it)).collect()
    }

    /// A stub shows only when it is called. The work is then done again, without it.
    fn around_stubs<T>(&mut self, mut work: impl FnMut(&mut Self) -> T) -> T {
        loop {
            let (lacking, done) = (self.lacking(), work(self));
            if self.ruined || self.lacking() == lacking {
                return done;
            }
        }
    }

    /// With pinned memory of its own, if the device has that.
    pub fn staging(&mut self, bytes: usize) -> Called<Staging> {
        let pinned = self
            .target(true)
            .can_pin
            .then(|| self.device.allocate_mapped(bytes));
        Ok(Staging {
            pinned: pinned.transpose()?,
            ..Staging::default()
        })
    }

    /// Runs a case, after its earlier ones. A malformed case reaches no driver call, and is reported
    /// as unsupported.
    pub fn run(&mut self, case: &Case) -> Observation {
        self.around_stubs(|runner| {
            let target = runner.target(case.options.pinned);
            runner.run_for(case, &target)
        })
    }

    /// Adds more runs of a case to its observation, made side by side on different multiprocessors.
    pub fn run_again(&mut self, case: &Case, first: &mut Observation) {
        let (again, target) = ([again::repeated(case)], self.target(case.options.pinned));
        again::join(
            first,
            self.run_for(&again[0], &again::spreading(&target, &again)),
        );
    }

    fn run_for(&mut self, case: &Case, target: &Target) -> Observation {
        let (cases, lists) = lower::sequence(case, target);
        let (mut staging, mut rest, mut last) = (Staging::default(), &cases[..], None);
        for list in lists {
            let own = rest.split_off(..list.cases.len()).unwrap_or_default();
            staging.load_lists(own, vec![list]);
            if let Err(failure) = self.run_loaded(&mut staging) {
                return failure.into();
            }
            last = staging.read(own).pop();
        }
        last.unwrap_or_default()
    }

    /// Runs the cases that a staging was loaded with. A failure that cannot be laid to one case, such as one that ruins the
    /// context, fails all of it.
    pub fn run_batch(&mut self, staging: &mut Staging, cases: &[Case]) -> Called<()> {
        self.around_stubs(|runner| {
            if staging.lacking != runner.lacking() {
                staging.load(cases, &runner.target(true));
            }
            runner.run_loaded(staging)
        })
    }

    fn run_loaded(&mut self, staging: &mut Staging) -> Called<()> {
        let mut first = 0;
        for loaded in &mut staging.lists {
            self.keeper.trim(SHAPED_KEPT);
            let ran = self.run_list(loaded, staging.pinned.as_mut(), first);
            ran.inspect_err(|_| self.ruined = self.device.synchronize().is_err())?;
            first += loaded.list.cases.len();
        }
        Ok(())
    }

    fn run_list(
        &mut self,
        loaded: &mut Loaded,
        in_place: Option<&mut MappedMemory>,
        first: usize,
    ) -> Called<()> {
        let host_bytes = loaded.list.host_bytes;
        let of_pinned = |it: &mut MappedMemory, start: usize| HostMemory {
            start: it.first_bytes(start + host_bytes)[start..].as_mut_ptr(),
            mapped: it.device + start as u64,
        };
        let Loaded {
            list,
            pageable,
            start,
            executed,
        } = loaded;
        let host = match (pageable.as_mut(), in_place) {
            (Some(bytes), _) if list.pinned => {
                self.pinned()?
                    .first_bytes(host_bytes)
                    .copy_from_slice(bytes);
                of_pinned(self.pinned()?, 0)
            }
            (Some(bytes), _) => HostMemory {
                start: bytes.as_mut_ptr(),
                mapped: 0,
            },
            (None, pinned) => of_pinned(pinned.expect("the list was loaded into it"), *start),
        };
        // SAFETY: the memory was filled for this list, is pinned if it asks, and is borrowed here.
        *executed =
            Some(unsafe { execute(self.device.api(), &mut self.keeper, list, host, first)? });
        if let Some(bytes) = pageable.as_mut().filter(|_| list.pinned) {
            let pinned = self.pinned()?.first_bytes(host_bytes);
            for buffer in list.buffers.iter().filter(|buffer| buffer.is_written()) {
                bytes[buffer.at..][..buffer.bytes]
                    .copy_from_slice(&pinned[buffer.at..][..buffer.bytes]);
            }
        }
        Ok(())
    }
}
