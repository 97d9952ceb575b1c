//! The parts of a case.

use super::{Allocator, Binding, Fetch, Kernel, Launch, Layout, Shape, Step, Texture};
use serde::{Deserialize, Serialize};

/// How the host's data reaches the device. No result may depend on that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Options {
    /// Copies are queued from pinned memory, and kernels write their results there.
    pub pinned: bool,
    /// Buffers are carved from one allocation.
    pub shared_heap: bool,
}

impl Default for Options {
    /// The fastest, which a campaign uses.
    fn default() -> Self {
        Self {
            pinned: true,
            shared_heap: true,
        }
    }
}

impl Options {
    pub const PLAIN: Self = Self {
        pinned: false,
        shared_heap: false,
    };

    /// Those with less switched on, the plainest first.
    pub fn plainer(self) -> Vec<Self> {
        let halves = [
            Self {
                pinned: false,
                ..self
            },
            Self {
                shared_heap: false,
                ..self
            },
        ];
        let halves = halves.into_iter().filter(|&half| half != Self::PLAIN);
        [Self::PLAIN]
            .into_iter()
            .chain(halves)
            .filter(|&other| other != self)
            .collect()
    }
}

/// Textures, the fetches that a kernel makes from them, and the calls around the launches.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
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
    /// They hold for the earlier cases too.
    pub(crate) options: Options,
}

impl Case {
    /// The short form: one texture, the plain kernel and one launch.
    #[doc(hidden)]
    pub fn plain(texture: Texture, fetch: Fetch) -> Self {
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
            options: Options::default(),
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

    /// The indices of the steps that launch the kernel.
    pub(crate) fn fetch_steps(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.steps.len()).filter(|&index| self.steps[index] == Step::Fetch)
    }

    /// Whether no step changes a texel, of a texture or of its neighbours.
    #[doc(hidden)]
    pub fn only_reads(&self) -> bool {
        let writes =
            |step: &Step| step.written().is_some() || matches!(step, Step::FillNeighbours { .. });
        !self.steps.iter().any(writes)
    }

    /// Whether a fetch sets the residency predicate.
    #[doc(hidden)]
    pub fn has_residency(&self) -> bool {
        self.fetches.iter().any(|fetch| fetch.form.residency)
    }

    /// Those of the textures, and of the other arrays that the case creates.
    #[doc(hidden)]
    pub fn layouts(&self) -> Vec<Layout> {
        let own = self.textures.iter().map(|texture| texture.layout);
        let beside = own.clone().flat_map(|it| match it.allocator {
            Allocator::MipLevel => vec![it.enclosing()],
            _ => it.neighbours().collect(),
        });
        let peers = self.steps.iter().filter_map(|step| match step {
            Step::Copy { texture, copy } if copy.peer.memory.is_array() => {
                Some(copy.peer_side(&self.textures[*texture].layout).0)
            }
            _ => None,
        });
        own.chain(beside).chain(peers).collect()
    }

    /// The geometry of a fetch.
    pub(crate) fn shape_of(&self, fetch: &Fetch) -> Shape {
        self.textures[fetch.textures[0]].layout.shape
    }
}
