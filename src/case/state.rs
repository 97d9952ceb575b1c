//! What each texture holds and how it is sampled, from step to step.

use super::{
    Bound, Case, Invalid, Mapped, Resource, Source, Step, Stored, Texels, Texture,
    texture::layout_of,
};

impl Case {
    /// Each texture's handle before the first step.
    pub(crate) fn initial_bounds(&self) -> Vec<Bound> {
        let textures = self.textures.iter().enumerate();
        textures.map(|(index, it)| it.bound(index)).collect()
    }

    /// Each texture's handle when a step starts.
    #[doc(hidden)]
    pub fn bounds_before(&self, step: usize) -> Vec<Bound> {
        let mut bounds = self.initial_bounds();
        for step in &self.steps[..step] {
            self.advance(&mut bounds, step);
        }
        bounds
    }

    /// The handle whose getters a step calls.
    #[doc(hidden)]
    pub fn described(&self, step: usize) -> Option<Bound> {
        let texture = self.steps.get(step)?.texture()?;
        Some(self.bounds_before(step)[texture])
    }

    /// The kinds of memory that a texture's handle has read before a step, the latest last.
    pub(crate) fn binds_before(&self, texture: usize, step: usize) -> Vec<Resource> {
        let mut bounds = self.initial_bounds();
        let mut binds = vec![bounds[texture].layout.resource];
        for step in &self.steps[..step] {
            self.advance(&mut bounds, step);
            let latest = bounds[texture].layout.resource;
            binds.retain(|&kind| kind != latest);
            binds.push(latest);
        }
        binds
    }

    /// What a handle reads in the last launch. Without an index, it is the first fetch's handle.
    #[doc(hidden)]
    pub fn texture_at_last_launch(&self, index: Option<usize>) -> Result<Texture, Invalid> {
        let index = index.unwrap_or(self.fetches.first().map_or(0, |fetch| fetch.textures[0]));
        layout_of(&self.textures, "texture", index)?;
        let state = State::before(self, self.fetch_steps().last().unwrap_or(0));
        let source = state.source(index);
        Ok(Texture {
            view: source.view,
            ..Texture::new(
                source.layout,
                Texels::Bytes(source.texels.into()),
                source.sampler,
            )
        })
    }

    /// Moves the handles past a step.
    pub(crate) fn advance(&self, bounds: &mut [Bound], step: &Step) {
        step.change_handles(&self.textures, bounds);
    }
}

/// The handles and the texels.
#[derive(Clone, Debug)]
pub struct State<'a> {
    pub case: &'a Case,
    pub bounds: Vec<Bound>,
    /// The packed contents of each texture's memory.
    pub texels: Vec<Stored>,
    /// What each sparse array has mapped. Its texels elsewhere mean nothing.
    pub mapped: Vec<Option<Mapped>>,
}

impl<'a> State<'a> {
    pub fn new(case: &'a Case) -> Self {
        Self {
            case,
            bounds: case.initial_bounds(),
            texels: case.textures.iter().map(Texture::stored).collect(),
            mapped: case.textures.iter().map(Texture::unmapped).collect(),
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
        step.change_texels(&self.case.textures, &mut self.texels);
        step.change_mappings(&mut self.mapped);
    }

    pub fn source(&self, texture: usize) -> Source<'_> {
        let bound = self.bounds[texture];
        bound.source(&self.texels[bound.memory])
    }
}
