//! From a failure to a finding: reproduced, minimized, confirmed, and told from other causes.

mod causes;
mod evidence;
mod intermittent;
mod investigate;
mod known;
mod predict;
mod reproduce;
mod shrink;

pub use {causes::*, evidence::predicted, investigate::*, known::*, reproduce::*, shrink::*};
