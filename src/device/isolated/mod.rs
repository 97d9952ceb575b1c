//! A device that is used through a child process, so that no failure costs more than its case.

mod device;
mod frequency;
mod leak;
mod tickets;
mod trials;

pub use {
    device::Isolated, frequency::Frequency, leak::LEAK_IN_DOUBT, tickets::TICKETS_VARIABLE,
    trials::*,
};
