//! A case is a small program: textures, a kernel that fetches from them, and steps.
//!
//! This folder defines a case, checks it against the requirements of CUDA, names its features, and
//! reads and writes its file. It uses no other folder.

mod allocator;
mod check;
mod copy;
mod copy_ends;
mod copy_rules;
mod cuda_names;
mod definition;
mod dump;
mod exported;
mod family;
pub mod features;
mod fetch;
mod fetch_form;
mod file;
mod float;
mod form;
mod format;
mod kernel;
mod layout;
mod limits;
mod mapped;
mod named;
mod need;
mod observed;
mod order;
mod placement;
mod reported;
mod rules;
mod sampler;
mod schedule;
mod scramble;
mod sparse;
mod state;
mod step;
mod stored;
mod surface;
mod texels;
mod texture;
mod tiles;
mod totals;
mod validate;
mod video;

pub(crate) use named::named_enum;
pub use {allocator::*, cuda_names::*, exported::*, placement::*, reported::*, tiles::*, video::*};
pub use {
    check::Invalid, copy::*, copy_ends::*, definition::*, dump::*, family::*, features::Features,
    fetch::*, file::*, float::*, form::*, format::*, kernel::*, layout::*, limits::*,
    mapped::Mapped, named::Named, need::*, observed::*, rules::*, sampler::*, schedule::*,
    scramble::*, sparse::END_ROWS, state::*, step::*, stored::*, surface::*, texels::*, texture::*,
    totals::*, validate::*,
};
