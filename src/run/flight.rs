//! One case from its first call until its results are read, and the launches that cases share.

use super::{Prepared, Runner, memory::Memory, modules::Loaded, steps::Stepper};
use crate::{
    case::{Binding, Observation, Run, Words},
    driver::{Called, SurfaceObject, TextureObject, code},
    kernel::Program,
};
use std::{collections::HashMap, ops::Range, rc::Rc};

/// It owns whatever unfinished work may still use, also after a call has failed.
pub struct Flight<'a> {
    pub prepared: &'a Prepared,
    pub observation: Observation,
    /// The binding, step and piece of staging of each launch.
    pub outputs: Vec<(Binding, usize, Range<usize>)>,
    /// The address of each fetch's points.
    pub points: Vec<u64>,
    pub objects: Vec<TextureObject>,
    pub surfaces: Vec<SurfaceObject>,
    /// The last ones are the current memory of each texture.
    memories: Vec<Rc<Memory>>,
}

impl<'a> Flight<'a> {
    pub fn start(
        runner: &mut Runner,
        prepared: &'a Prepared,
        previous: Option<&Flight>,
        defer: Deferring,
    ) -> Self {
        let mut flight = Self {
            prepared,
            observation: Observation::default(),
            outputs: Vec::new(),
            points: Vec::new(),
            objects: Vec::new(),
            surfaces: Vec::new(),
            memories: Vec::new(),
        };
        let submitted = match &prepared.lacks {
            Some(reason) => Err(crate::case::Failure::Unsupported {
                reason: reason.clone(),
            }),
            None if prepared.passes.is_empty() => flight.create_only(runner),
            None => flight.submit(runner, previous, defer),
        };
        flight.observation.failure = submitted.err();
        flight
    }

    pub fn memory(&self, texture: usize) -> Rc<Memory> {
        self.memories[self.memories.len() - self.prepared.case.textures.len() + texture].clone()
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

    fn submit(
        &mut self,
        runner: &mut Runner,
        previous: Option<&Flight>,
        mut defer: Deferring,
    ) -> Called<()> {
        let prepared = self.prepared;
        self.points = prepared
            .points
            .iter()
            .map(|words| runner.staging.push_words(words))
            .collect();
        for (index, pass) in prepared.passes.iter().enumerate() {
            if index == 0 || self.writes() {
                self.create_memory(runner, previous)?;
            }
            let launched_before = self.outputs.len();
            let stepped = Stepper::run(runner, self, pass, &mut defer);
            match stepped.and(runner.return_to_default_stream()) {
                // "Both" asks for references only where there are any.
                Err(failure) if index > 0 && code::could_not_check(&failure) => {
                    self.outputs.truncate(launched_before)
                }
                other => other?,
            }
        }
        Ok(())
    }

    fn writes(&self) -> bool {
        self.prepared.writes.iter().any(Option::is_some)
    }

    fn create_memory(&mut self, runner: &mut Runner, previous: Option<&Flight>) -> Called<()> {
        let prepared = self.prepared;
        if let Some(previous) = previous.filter(|previous| self.can_share(previous)) {
            self.memories.push(previous.memory(0));
            return Ok(());
        }
        for (texture, image) in prepared.case.textures.iter().zip(&prepared.images) {
            let memory = Rc::new(runner.allocate(&texture.layout)?);
            self.memories.push(memory.clone());
            runner.fill(&memory, &texture.layout, image)?;
        }
        Ok(())
    }

    /// Whether both have the same single texture and leave it as it is.
    fn can_share(&self, other: &Flight) -> bool {
        let (ours, theirs) = (self.prepared, other.prepared);
        matches!((&ours.case.textures[..], &theirs.case.textures[..]), ([a], [b]) if a.layout == b.layout)
            && ours.images == theirs.images
            && other.observation.failure.is_none()
            && !self.writes()
            && !other.writes()
    }

    /// Reads the outputs and frees everything. All work must have finished.
    pub fn finish(mut self, runner: &mut Runner) -> Observation {
        let mut observation = std::mem::take(&mut self.observation);
        let collected = self.collect(runner, &mut observation.runs);
        observation.failure = observation.failure.or(collected.err());
        observation
    }

    fn collect(self, runner: &mut Runner, runs: &mut Vec<Run>) -> Called<()> {
        for (binding, step, piece) in self.outputs {
            runs.push(Run {
                binding,
                step,
                words: Words::All(runner.staging.read(&runner.device, piece)?),
            });
        }
        self.objects
            .into_iter()
            .chain(self.surfaces)
            .try_for_each(TextureObject::release)?;
        self.memories
            .into_iter()
            .filter_map(Rc::into_inner)
            .try_for_each(Memory::release)
    }
}

/// Launches put off until the end of the batch, so that cases with one kernel share one.
#[derive(Default)]
pub struct Deferred {
    launches: Vec<SharedLaunch>,
    by_shape: HashMap<(*const Loaded, [u32; 2], Option<[u32; 2]>), usize>,
}

struct SharedLaunch {
    loaded: Rc<Loaded>,
    grid: [u32; 2],
    block: [u32; 2],
    records: Vec<u32>,
    /// The flight of each record.
    flights: Vec<usize>,
}

/// The deferred launches, as one flight adds to them.
pub struct Deferring<'a> {
    all: &'a mut Deferred,
    flight: usize,
}

impl Deferring<'_> {
    pub fn add(&mut self, prepared: &Prepared, loaded: &Rc<Loaded>, record: &[u32]) {
        let Deferred { launches, by_shape } = self.all;
        let (block, grid) = (prepared.case.launch.block, prepared.case.schedule().grid());
        let key = (Rc::as_ptr(loaded), block, prepared.case.launch.grid);
        let index = *by_shape.entry(key).or_insert_with(|| {
            launches.push(SharedLaunch {
                loaded: loaded.clone(),
                grid,
                block,
                records: Vec::new(),
                flights: Vec::new(),
            });
            launches.len() - 1
        });
        let launch = &mut launches[index];
        // Threads past a record's own count return at once.
        launch.grid[0] = launch.grid[0].max(grid[0]);
        launch.records.extend_from_slice(record);
        launch.flights.push(self.flight);
    }
}

impl Deferred {
    pub fn for_flight(&mut self, flight: usize) -> Deferring<'_> {
        Deferring { all: self, flight }
    }

    pub fn launch(self, runner: &mut Runner, flights: &mut [Flight]) {
        for SharedLaunch {
            loaded,
            grid: [across, down],
            block,
            records,
            flights: members,
        } in self.launches
        {
            let records = runner.staging.push_words(&records);
            if let Err(failure) = runner.launch(
                loaded.function,
                [across, down, members.len() as u32],
                block,
                &[records],
            ) {
                for member in members {
                    flights[member].outputs.clear();
                    flights[member].observation.failure = Some(failure.clone());
                }
            }
        }
    }
}
