//! The part of a case that decides its PTX. Cases with equal programs share one module.

use crate::case::{Binding, Branch, Case, Fetch, Handles, Instruction, Kernel, Op, Shape};

/// Up to this many threads, a block fits whatever registers the compiler takes.
const NARROW_BLOCK: u32 = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    pub kernel: Kernel,
    pub sites: Vec<Site>,
    /// Words an output slot.
    pub width: usize,
    pub wide_block: bool,
}

/// One fetch instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// Its offset, if any, is zeroed: the real one is read at run time.
    pub instruction: Instruction,
    pub shape: Shape,
    pub used: u32,
    /// How many handles the lanes choose between.
    pub lanes: usize,
    /// The texture whose reference it names, unless it takes a handle.
    pub reference: Option<usize>,
    /// For a load: channels, and bytes a channel. A packed texel is one channel.
    pub loaded: (u32, usize),
}

impl Site {
    fn new(case: &Case, fetch: &Fetch, binding: Binding) -> Self {
        let layout = &case.textures[fetch.textures[0]].layout;
        let is_load = fetch.instruction.op == Op::Load;
        let word = layout.format.channel_bytes().unwrap_or(4);
        let offset = fetch.instruction.offset.map(|_| [0; 3]);
        Self {
            instruction: Instruction {
                offset,
                ..fetch.instruction
            },
            shape: layout.shape,
            used: fetch.used,
            lanes: fetch.textures.len(),
            reference: (binding == Binding::Reference && !is_load).then_some(fetch.textures[0]),
            loaded: if is_load {
                ((layout.element_bytes() / word) as u32, word)
            } else {
                (0, 0)
            },
        }
    }
}

impl Program {
    /// `binding` is `Object` or `Reference`.
    pub fn new(case: &Case, binding: Binding) -> Self {
        let sites: Vec<_> = case
            .fetches
            .iter()
            .map(|fetch| Site::new(case, fetch, binding))
            .collect();
        let mut kernel = case.kernel;
        if kernel.branch == Branch::Divergent {
            // The record says which, so that the compiler cannot fold a uniform branch.
            kernel.branch = Branch::Uniform;
        }
        if binding == Binding::Reference {
            kernel.handles = Handles::Table;
        }
        let wide_block = case.launch.block[0] * case.launch.block[1] > NARROW_BLOCK;
        Self {
            kernel,
            sites,
            width: case.schedule().width(),
            wide_block,
        }
    }

    /// A program that only declares the reference of texture 0, for binds without a launch.
    pub fn bare_reference() -> Self {
        let site = Site {
            instruction: Instruction::default(),
            shape: Shape::D1,
            used: 4,
            lanes: 1,
            reference: Some(0),
            loaded: (0, 0),
        };
        Self {
            kernel: Kernel::default(),
            sites: vec![site],
            width: 4,
            wide_block: false,
        }
    }

    /// Whether it is one of the few hundred kernels that make one whole fetch a thread.
    pub fn is_plain(&self) -> bool {
        matches!(
            self.sites[..],
            [Site {
                used: 4,
                lanes: 1,
                reference: None | Some(0),
                ..
            }]
        ) && self.kernel == Kernel::default()
            && !self.wide_block
    }

    /// The textures whose references the module declares, in rising order.
    pub fn references(&self) -> Vec<usize> {
        let mut textures: Vec<_> = self
            .sites
            .iter()
            .filter_map(|site| site.reference)
            .collect();
        textures.sort_unstable();
        textures.dedup();
        textures
    }

    /// Handles are numbered site by site, then lane by lane. This is a site's first.
    pub fn first_handle(&self, site: usize) -> usize {
        self.sites[..site].iter().map(|site| site.lanes).sum()
    }

    pub fn handle_count(&self) -> usize {
        self.first_handle(self.sites.len())
    }

    /// How many handles follow the first parameter of the kernel.
    pub fn handle_parameters(&self) -> usize {
        if self.kernel.handles == Handles::Parameter {
            self.handle_count()
        } else {
            0
        }
    }
}
