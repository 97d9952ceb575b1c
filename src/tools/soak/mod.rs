//! Hunts intermittent errors in a card's texture path, by checking fetches on the card itself.
//!
//! A round takes each working-set size in turn, as each kind of memory, with a pattern and its
//! inverse, and walks it in three ways. Filtered fetches follow each size.

mod describe;
mod filter;
mod kernels;
mod points;
mod rates;
mod replay;
mod rig;
mod rounds;
mod supervised;
mod tally;
#[cfg(test)]
mod tests;
mod totals;
mod verdict;

use rounds::calibrated;
pub use {points::SMALLEST_BYTES, rates::*, supervised::*, totals::*, verdict::Verdict};
