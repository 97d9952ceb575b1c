//! A case is a small program: textures, a kernel that fetches from them, and steps.

mod family;
pub mod features;
mod fetch;
mod file;
mod float;
mod format;
mod kernel;
mod layout;
mod limits;
mod named;
mod observed;
mod rules;
mod sampler;
mod schedule;
mod scramble;
mod state;
mod step;
mod texels;
mod texture;
mod validate;

pub(crate) use named::named_enum;
pub use {
    family::*, features::Features, fetch::*, file::*, float::*, format::*, kernel::*, layout::*,
    limits::*, named::Named, observed::*, rules::*, sampler::*, schedule::*, scramble::*, state::*,
    step::*, texels::*, texture::*, validate::*,
};

use serde::{Deserialize, Serialize};

/// Textures, the fetches that a kernel makes from them, and the calls around the launches.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Case {
    pub(crate) title: Option<String>,
    pub(crate) binding: Binding,
    pub(crate) textures: Vec<Texture>,
    pub(crate) fetches: Vec<Fetch>,
    pub(crate) kernel: Kernel,
    pub(crate) launch: Launch,
    pub(crate) steps: Vec<Step>,
    /// Cases that run first in the same context, unjudged, because a failure needs them.
    pub(crate) earlier: Vec<Case>,
    /// Whether the earlier cases run in one batch with this one.
    pub(crate) batched: bool,
}

impl Case {
    /// The short form: one texture, the plain kernel and one launch.
    pub(crate) fn plain(texture: Texture, fetch: Fetch) -> Self {
        Self {
            title: None,
            binding: Binding::Both,
            textures: vec![texture],
            fetches: vec![fetch],
            kernel: Kernel::default(),
            launch: Launch::default(),
            steps: vec![Step::Fetch],
            earlier: Vec::new(),
            batched: false,
        }
    }

    /// The case without its earlier ones.
    pub(crate) fn alone(&self) -> Self {
        Self {
            title: self.title.clone(),
            textures: self.textures.clone(),
            fetches: self.fetches.clone(),
            steps: self.steps.clone(),
            earlier: Vec::new(),
            batched: false,
            ..*self
        }
    }

    /// The bindings that the case runs through, each `Object` or `Reference`.
    pub(crate) fn bindings(&self) -> &'static [Binding] {
        match self.binding {
            Binding::Both if self.needs_objects().is_none() => {
                &[Binding::Object, Binding::Reference]
            }
            Binding::Both | Binding::Object => &[Binding::Object],
            Binding::Reference => &[Binding::Reference],
        }
    }

    /// The indices of the steps that launch the kernel.
    pub(crate) fn fetch_steps(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.steps.len()).filter(|&index| self.steps[index] == Step::Fetch)
    }

    /// The geometry of a fetch.
    pub(crate) fn shape_of(&self, fetch: &Fetch) -> Shape {
        self.textures[fetch.textures[0]].layout.shape
    }
}
