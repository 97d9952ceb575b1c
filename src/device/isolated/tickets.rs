//! A limit on device faults that several processes share, as libFuzzer's jobs do.
//!
//! A folder has a file for each fault that is allowed. A process uses the device only while it
//! holds the lock on an empty one, and fills it when the device faults. So jobs that fault at the
//! same moment cannot pass the limit, and one that is killed gives its ticket back.

use crate::device::child::{POLL, Stop, interrupted};
use std::{
    cell::RefCell,
    env,
    fs::{File, TryLockError},
    io,
    path::PathBuf,
    thread,
};

/// Names the folder.
pub const TICKETS_VARIABLE: &str = "TEXFUZZ_FAULT_TICKETS";

pub struct Tickets {
    folder: PathBuf,
    held: RefCell<Option<File>>,
}

impl Tickets {
    pub fn of_process() -> Option<Self> {
        let folder = env::var_os(TICKETS_VARIABLE)?.into();
        Some(Self {
            folder,
            held: RefCell::default(),
        })
    }

    /// Waits while other processes hold all the tickets that are left.
    pub fn hold(&self, limit: u32) -> Result<(), Stop> {
        let failed = |error| Stop::Unusable(format!("{}: {error}", self.folder.display()));
        while self.held.borrow().is_none() && !interrupted() {
            match self.try_take(limit).map_err(failed)? {
                (None, false) => return Err(Stop::FaultLimit(limit)),
                (None, true) => thread::sleep(POLL),
                (ticket, _) => drop(self.held.replace(ticket)),
            }
        }
        Ok(())
    }

    /// A ticket, or else whether any is held elsewhere.
    fn try_take(&self, limit: u32) -> io::Result<(Option<File>, bool)> {
        let mut is_any_held = false;
        for number in 0..limit.max(1) {
            let path = self.folder.join(number.to_string());
            let file = File::options().create(true).append(true).open(path)?;
            match file.try_lock() {
                Ok(()) if file.metadata()?.len() == 0 => return Ok((Some(file), false)),
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => is_any_held = true,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        Ok((None, is_any_held))
    }

    pub fn spend(&self) {
        // A length takes no room on the disk, and this process keeps its own count besides.
        let _ = self.held.take().map(|ticket| ticket.set_len(1));
    }
}
