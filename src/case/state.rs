//! What each texture holds and how it is sampled, from step to step.

use super::{Case, Layout, Region, Resource, Sampler, Source, Step, View};
use std::sync::Arc;

/// What one texture's handle stands for at some step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    /// The texture whose memory it reads.
    pub memory: usize,
    pub layout: Layout,
    pub view: Option<View>,
    pub sampler: Sampler,
}

impl Case {
    /// Each texture's handle before the first step.
    pub(crate) fn initial_bounds(&self) -> Vec<Bound> {
        let textures = self.textures.iter().enumerate();
        textures
            .map(|(memory, texture)| Bound {
                memory,
                layout: texture.layout,
                view: texture.view,
                sampler: texture.sampler,
            })
            .collect()
    }

    /// Whether a texture reads pitched memory at a step, and the last array that it read before
    /// was mipmapped.
    pub(crate) fn is_pitched_after_mipmaps(&self, texture: usize, step: usize) -> bool {
        let rebinds = self.steps[..step].iter().filter_map(|step| match *step {
            Step::Rebind { texture: own, to } if own == texture => Some(to),
            _ => None,
        });
        let memories = std::iter::once(texture).chain(rebinds).rev();
        let mut resources = memories.map(|memory| self.textures[memory].layout.resource);
        resources.next() == Some(Resource::Pitch2d)
            && resources.find(|resource| resource.is_array()) == Some(Resource::Mipmapped)
    }

    /// Moves the handles past a step.
    pub(crate) fn advance(&self, bounds: &mut [Bound], step: &Step) {
        match *step {
            Step::Set { texture, setting } => {
                bounds[texture].sampler = bounds[texture].sampler.with(setting);
            }
            Step::Rebind { texture, to } => {
                let (bound, target) = (&mut bounds[texture], &self.textures[to]);
                (bound.memory, bound.layout, bound.view) = (to, target.layout, target.view);
            }
            _ => {}
        }
    }
}

/// The handles and the texels.
#[derive(Clone, Debug)]
pub struct State<'a> {
    pub case: &'a Case,
    pub bounds: Vec<Bound>,
    /// The packed contents of each texture's memory.
    pub texels: Vec<Arc<[u8]>>,
}

impl<'a> State<'a> {
    pub fn new(case: &'a Case) -> Self {
        let textures = case.textures.iter();
        let texels = textures.map(|texture| texture.texels.bytes(&texture.layout, None));
        Self {
            case,
            bounds: case.initial_bounds(),
            texels: texels.collect(),
        }
    }

    /// The state in which step `index` starts.
    pub fn before(case: &'a Case, index: usize) -> Self {
        let mut state = Self::new(case);
        case.steps[..index]
            .iter()
            .for_each(|step| state.apply(step));
        state
    }

    pub fn apply(&mut self, step: &Step) {
        self.case.advance(&mut self.bounds, step);
        if let Step::Write {
            texture,
            region,
            ref texels,
            ..
        } = *step
        {
            let layout = &self.case.textures[texture].layout;
            let new = texels.bytes(layout, region);
            match region {
                Some(region) => paste(
                    layout,
                    &region,
                    &new,
                    Arc::make_mut(&mut self.texels[texture]),
                ),
                None => self.texels[texture] = new,
            }
        }
    }

    pub fn source(&self, texture: usize) -> Source<'_> {
        let Bound {
            memory,
            layout,
            view,
            sampler,
        } = self.bounds[texture];
        Source {
            layout,
            view,
            sampler,
            texels: &self.texels[memory],
        }
    }
}

/// Copies a region's packed bytes into the packed texels of the whole texture.
pub fn paste(layout: &Layout, region: &Region, new: &[u8], texels: &mut [u8]) {
    let row_bytes = region.size[0] as usize * layout.element_bytes();
    for ((y, slice), row) in region.rows().zip(new.chunks_exact(row_bytes)) {
        let start = layout.element_start(region.level, [region.origin[0], y, slice]);
        texels[start..start + row_bytes].copy_from_slice(row);
    }
}
