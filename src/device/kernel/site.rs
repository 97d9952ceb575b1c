//! The part of a case that decides its PTX. Cases with equal programs share one module.

use crate::case::{
    Binding, Branch, Case, Fetch, Handles, Instruction, Kernel, Mask, Named, Op, Operand, Shape,
};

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
    /// Its offset is zeroed, unless it is an immediate: the real one is read at run time.
    pub instruction: Instruction,
    pub shape: Shape,
    pub mask: Mask,
    pub guard: Option<u32>,
    pub residency: bool,
    /// By [`Operand`]: the bits of an immediate, or 0 for an immediate offset.
    pub immediates: [Option<u32>; Operand::ALL.len()],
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
        let mut immediates = [None; Operand::ALL.len()];
        for operand in fetch.immediates(layout.shape) {
            immediates[operand as usize] = Some(fetch.immediate(operand).unwrap_or(0));
        }
        let is_immediate = immediates[Operand::Offset as usize].is_some();
        let offset = (fetch.instruction.offset).map(|it| if is_immediate { it } else { [0; 3] });
        Self {
            instruction: Instruction {
                offset,
                ..fetch.instruction
            },
            shape: layout.shape,
            mask: fetch.mask(),
            guard: fetch.form.guard,
            residency: fetch.form.residency,
            immediates,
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
        if case.fetches.is_empty() {
            return Self::bare_references(case.textures.len());
        }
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
        Self {
            kernel,
            sites,
            width: case.schedule().width(),
            wide_block: case.launch.has_wide_block(),
        }
    }

    /// A program that only declares the references of so many textures, for binds without a launch.
    pub fn bare_references(count: usize) -> Self {
        let site = |texture| Site {
            instruction: Instruction::default(),
            shape: Shape::D1,
            mask: Mask::ALL,
            guard: None,
            residency: false,
            immediates: [None; _],
            lanes: 1,
            reference: Some(texture),
            loaded: (0, 0),
        };
        Self {
            kernel: Kernel::default(),
            sites: (0..count).map(site).collect(),
            width: 4,
            wide_block: false,
        }
    }

    /// Whether it is one of the few hundred kernels that make one whole fetch a thread.
    pub fn is_plain(&self) -> bool {
        matches!(
            self.sites[..],
            [Site {
                mask: Mask::ALL,
                guard: None,
                immediates: [None, None, None, None, None, None],
                lanes: 1,
                reference: None | Some(0),
                ..
            }]
        ) && self.kernel == Kernel::default()
            && !self.wide_block
    }

    pub fn has_residency(&self) -> bool {
        self.sites.iter().any(|site| site.residency)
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
