//! What a step needs of the steps before it: mapped memory, filled neighbours, and a batch in which
//! no copy depends on another.

use super::check::{Checked, ensure};
use super::{Allocator, Case, Mapped, Memcpy, Region, Route, Step, Texture};
use std::ops::Range;

impl Texture {
    /// What it has mapped before the first step, if it is a sparse array.
    pub fn unmapped(&self) -> Option<Mapped> {
        (self.layout.allocator == Allocator::Tiled).then(|| Mapped::nothing(&self.layout))
    }
}

impl Step {
    /// Moves what each texture has mapped past this step.
    pub fn change_mappings(&self, mapped: &mut [Option<Mapped>]) {
        if let Self::Map { texture, entries } = self
            && let Some(mapped) = &mut mapped[*texture]
        {
            mapped.apply(entries);
        }
    }
}

impl Case {
    /// What a texture has mapped when a step starts, if it is a sparse array.
    #[doc(hidden)]
    pub fn mapped_before(&self, texture: usize, step: usize) -> Option<Mapped> {
        let mut mapped: Vec<_> = self.textures.iter().map(Texture::unmapped).collect();
        (self.steps[..step].iter()).for_each(|step| step.change_mappings(&mut mapped));
        mapped.swap_remove(texture)
    }

    /// The regions of a texture that have memory when a step starts.
    #[doc(hidden)]
    pub fn regions_with_memory(&self, texture: usize, step: usize) -> Vec<Region> {
        match self.mapped_before(texture, step) {
            Some(mapped) => mapped.regions(),
            None => self.textures[texture].layout.all_levels().collect(),
        }
    }

    fn batch_copy(&self, step: usize) -> Option<(usize, &Memcpy)> {
        match self.steps.get(step)? {
            Step::Copy { texture, copy } if copy.route == Route::Batch => Some((*texture, copy)),
            _ => None,
        }
    }

    /// Whether a step's copy goes into the call of the step before.
    pub(crate) fn joins_a_batch(&self, step: usize) -> bool {
        self.batch_copy(step).is_some_and(|(_, copy)| copy.joined)
            && step > 0
            && self.batch_copy(step - 1).is_some()
    }

    /// The steps that share one call with this one, itself among them.
    pub(crate) fn same_call(&self, step: usize) -> Range<usize> {
        let earlier = (0..=step).rev().take_while(|&it| self.joins_a_batch(it));
        let later = (step + 1..).take_while(|&it| self.joins_a_batch(it));
        step - earlier.count()..step + 1 + later.count()
    }

    pub(super) fn validate_order(&self) -> Checked {
        let has_tiles = (self.textures.iter()).any(|it| it.layout.allocator == Allocator::Tiled);
        for (index, step) in self.steps.iter().enumerate() {
            let at_step =
                |checked: Checked| checked.map_err(|it| it.inside(&format!("step.{index}")));
            if has_tiles {
                at_step(self.validate_memory(index))?;
            }
            match *step {
                Step::Copy { .. } => at_step(self.validate_batch(index))?,
                Step::Read {
                    texture,
                    neighbours: true,
                } => {
                    ensure!(
                        self.steps[..index].contains(&Step::FillNeighbours { texture }),
                        format!("step.{index}.neighbours"),
                        "they hold nothing yet; add a step with do = \"fill-neighbours\" before this one"
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Only a fetch with the residency predicate has a documented result where nothing is mapped.
    fn validate_memory(&self, index: usize) -> Checked {
        let (texture, touched) = match &self.steps[index] {
            Step::Write {
                texture, region, ..
            } => {
                let regions = self.textures[*texture].layout.regions(*region);
                (*texture, regions.collect())
            }
            Step::Copy { texture, copy } if copy.outward => (*texture, vec![copy.region]),
            Step::Copy { texture, copy } => {
                (*texture, copy.checked(&self.textures[*texture].layout))
            }
            Step::Fetch => return self.validate_fetched_memory(index),
            _ => return Ok(()),
        };
        let mapped = self.mapped_before(texture, index);
        ensure!(
            mapped.is_none_or(|mapped| touched.iter().all(|it| mapped.covers(it))),
            "do",
            "this step writes or reads back texels of texture {texture} that are not mapped; map them first, with do = \"map\""
        );
        Ok(())
    }

    fn validate_fetched_memory(&self, index: usize) -> Checked {
        let bounds = self.bounds_before(index);
        let blind =
            (self.fetches.iter()).filter(|it| it.instruction.op.samples() && !it.form.residency);
        for memory in blind
            .flat_map(|it| &it.textures)
            .map(|&it| bounds[it].memory)
        {
            ensure!(
                self.mapped_before(memory, index)
                    .is_none_or(|it| it.is_whole()),
                "do",
                "texture {memory} is not wholly mapped; map it before this fetch, with do = \"map\", or give the fetch residency = true"
            );
        }
        Ok(())
    }

    /// The copies of a batch run in any order (CPY-5).
    fn validate_batch(&self, index: usize) -> Checked {
        let Some((texture, copy)) = self.batch_copy(index) else {
            return Ok(());
        };
        let earlier = (self.same_call(index).start..index).filter_map(|it| self.batch_copy(it));
        for (_, other) in earlier.filter(|it| it.0 == texture) {
            ensure!(
                (copy.outward && other.outward) || !copy.region.overlaps(&other.region),
                "joined",
                "one copy of this batch writes texels that another touches"
            );
        }
        Ok(())
    }
}
