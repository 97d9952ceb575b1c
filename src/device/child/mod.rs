//! Starting this program again as a child, watching it, and being it.

mod allocator;
pub mod journal;
mod link;
mod parent;
mod process;
mod stop;

pub use {allocator::Allocator, link::*, parent::*, process::*, stop::*};
