//! What a fetch must return: pure functions, with no I/O and no `unsafe`.

pub(crate) mod deviation;
pub(crate) mod documented;
pub(crate) mod hopper;
