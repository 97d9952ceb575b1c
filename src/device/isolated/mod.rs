//! A device that is used through a child process, so that no failure costs more than its case.

mod device;
mod frequency;
mod tickets;
mod trials;

pub use {device::Isolated, frequency::Frequency, tickets::TICKETS_VARIABLE, trials::*};
