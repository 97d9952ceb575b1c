//! One case from its first call until its work has finished.

use super::{
    Prepared, Runner,
    memory::Memory,
    staging::{Landed, Piece, Staged},
    steps::{Paused, Stepper},
};
use crate::{
    case::{Binding, Failure, Observation},
    driver::{Called, SurfaceObject, TextureObject, code},
    kernel::Program,
};
use std::rc::Rc;

/// It owns whatever unfinished work may still use, also after a call has failed.
pub struct Flight<'a> {
    /// Its place among the flights of the batch.
    pub index: usize,
    pub prepared: &'a Prepared,
    pub staged: &'a Staged,
    pub observation: Observation,
    /// The binding, step and output of each launch.
    pub outputs: Vec<(Binding, usize, Piece)>,
    pub objects: Vec<TextureObject>,
    pub surfaces: Vec<SurfaceObject>,
    /// The last ones are the current memory of each texture.
    memories: Vec<Rc<Memory>>,
    /// The pass that waits for the device, and where it stands.
    paused: Option<(usize, Paused)>,
}

impl<'a> Flight<'a> {
    pub fn start(
        runner: &mut Runner,
        prepared: &'a Prepared,
        staged: &'a Staged,
        earlier: &[Flight],
    ) -> Self {
        let mut flight = Self {
            index: earlier.len(),
            prepared,
            staged,
            observation: Observation::default(),
            outputs: Vec::new(),
            objects: Vec::new(),
            surfaces: Vec::new(),
            memories: Vec::new(),
            paused: None,
        };
        let submitted = match &prepared.lacks {
            Some(reason) => Err(Failure::Unsupported {
                reason: reason.clone(),
            }),
            None if prepared.passes.is_empty() => flight.create_only(runner),
            None => flight.submit(runner, earlier),
        };
        flight.observation.failure = submitted.err();
        flight
    }

    pub fn is_paused(&self) -> bool {
        self.paused.is_some()
    }

    /// Goes on after a pause. The work submitted before it must have finished.
    pub fn resume(&mut self, runner: &mut Runner, earlier: &[Flight]) {
        self.observation.failure = self.submit(runner, earlier).err();
    }

    pub fn memory(&self, texture: usize) -> &Rc<Memory> {
        &self.memories[self.memories.len() - self.prepared.case.textures.len() + texture]
    }

    /// A case that breaks a requirement reaches the create and bind calls, and no further.
    fn create_only(&mut self, runner: &mut Runner) -> Called<()> {
        let case = &self.prepared.case;
        for texture in &case.textures {
            let (layout, sampler) = (&texture.layout, &texture.sampler);
            let memory = Rc::new(runner.allocate(layout)?);
            self.memories.push(memory.clone());
            for binding in case.bindings() {
                if *binding == Binding::Object {
                    self.objects.push(runner.device.texture_object(
                        layout,
                        memory.handle(),
                        texture.view,
                        sampler,
                    )?);
                } else if let Some(reference) = runner
                    .modules
                    .get(&runner.device, &Program::bare_reference())?
                    .reference(0)
                {
                    reference.bind(layout, memory.handle(), sampler)?;
                }
            }
        }
        Ok(())
    }

    fn submit(&mut self, runner: &mut Runner, earlier: &[Flight]) -> Called<()> {
        let prepared = self.prepared;
        let (first, mut paused) = self.paused.take().unzip();
        for (index, pass) in prepared.passes.iter().enumerate().skip(first.unwrap_or(0)) {
            if paused.is_none() && (index == 0 || !prepared.only_reads()) {
                self.create_memory(runner, earlier)?;
            }
            let launched_before = self.outputs.len();
            let stepped = Stepper::run(runner, self, pass, paused.take());
            let returned = runner.return_to_default_stream();
            match stepped.and_then(|pause| returned.map(|()| pause)) {
                Ok(None) => {}
                Ok(Some(pause)) => {
                    self.paused = Some((index, pause));
                    break;
                }
                // "Both" asks for references only where there are any.
                Err(failure) if index > 0 && code::could_not_check(&failure) => {
                    self.outputs.truncate(launched_before)
                }
                Err(failure) => return Err(failure),
            }
        }
        Ok(())
    }

    fn create_memory(&mut self, runner: &mut Runner, earlier: &[Flight]) -> Called<()> {
        let lender = earlier.iter().rfind(|other| other.prepared.only_reads());
        let lender = lender.filter(|other| other.observation.failure.is_none());
        for (index, (texture, image)) in self
            .prepared
            .case
            .textures
            .iter()
            .zip(&self.staged.images)
            .enumerate()
        {
            if let Some(lender) =
                lender.filter(|other| other.staged.images.get(index) == Some(image))
            {
                self.memories.push(lender.memory(index).clone());
                continue;
            }
            let memory = Rc::new(runner.allocate(&texture.layout)?);
            self.memories.push(memory.clone());
            runner.fill(&memory, &texture.layout, image.clone())?;
        }
        Ok(())
    }

    /// Frees everything. All work must have finished.
    pub fn land(self, runner: &mut Runner) -> Landed {
        let Self {
            mut observation,
            mut outputs,
            objects,
            surfaces,
            memories,
            ..
        } = self;
        let received = outputs
            .iter()
            .try_for_each(|(.., piece)| runner.staging.receive(&runner.device, piece));
        if received.is_err() {
            outputs.clear();
        }
        let released = objects
            .into_iter()
            .chain(surfaces)
            .try_for_each(TextureObject::release);
        let freed = memories
            .into_iter()
            .filter_map(Rc::into_inner)
            .try_for_each(Memory::release);
        observation.failure = observation
            .failure
            .or(received.and(released).and(freed).err());
        Landed {
            observation,
            outputs,
        }
    }
}
