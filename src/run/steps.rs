//! Carries out the steps of a case through one binding.

use super::{Runner, describe, flight::Flight, modules::Loaded, prepare::Pass, queue::Fetches};
use crate::{
    case::{Binding, Bound, Case, Failure, Handles, Op, Resource, Setting, Step},
    driver::{Called, encode},
};
use std::rc::Rc;

pub struct Stepper<'a, 'f> {
    runner: &'a mut Runner,
    flight: &'a mut Flight<'f>,
    case: &'f Case,
    pass: &'f Pass,
    loaded: Rc<Loaded>,
    bounds: Vec<Bound>,
    /// For each texture: its place among the flight's objects, or its reference's bind offset.
    attached: Vec<usize>,
    /// Whether a launch of this pass may still be running.
    launched: bool,
}

/// A pass that has stopped until the device is idle, so that one wait can serve many cases.
pub struct Paused {
    next_step: usize,
    bounds: Vec<Bound>,
    attached: Vec<usize>,
}

impl<'a, 'f> Stepper<'a, 'f> {
    /// Starts a pass, or goes on with one whose launches have finished.
    pub fn run(
        runner: &'a mut Runner,
        flight: &'a mut Flight<'f>,
        pass: &'f Pass,
        paused: Option<Paused>,
    ) -> Called<Option<Paused>> {
        let case = &flight.prepared.case;
        let loaded = runner.modules.get(&runner.device, &pass.program)?;
        let is_new = paused.is_none();
        let Paused {
            next_step,
            bounds,
            attached,
        } = paused.unwrap_or_else(|| Paused {
            next_step: 0,
            bounds: case.initial_bounds(),
            attached: vec![0; case.textures.len()],
        });
        let mut stepper = Self {
            runner,
            flight,
            case,
            pass,
            loaded,
            bounds,
            attached,
            launched: false,
        };
        if is_new {
            for texture in 0..case.textures.len() {
                stepper.forget_earlier_mipmaps(texture)?;
                stepper.attach(texture)?;
            }
        }
        for index in next_step..case.steps.len() {
            if stepper.pauses_before(&case.steps[index]) {
                return Ok(Some(Paused {
                    next_step: index,
                    bounds: stepper.bounds,
                    attached: stepper.attached,
                }));
            }
            stepper.step(index)?;
        }
        Ok(None)
    }

    /// Work in the second stream is waited for at once, since other cases are not ordered after it.
    fn pauses_before(&self, step: &Step) -> bool {
        let replaces = matches!(
            step,
            Step::Set { .. } | Step::Rebind { .. } | Step::Recreate { .. }
        );
        replaces && self.uses_objects() && self.launched && !self.runner.queue.is_in_second()
    }

    fn step(&mut self, index: usize) -> Called<()> {
        let step = &self.case.steps[index];
        if let Step::Set { texture, setting } = *step {
            self.change_reference(texture, setting)?;
        }
        self.case.advance(&mut self.bounds, step);
        match *step {
            Step::Fetch => (0..self.case.launch.repeats).try_for_each(|_| self.fetch(index)),
            Step::Write {
                texture,
                via,
                region,
                ..
            } => {
                let (memory, layout) = (
                    self.flight.memory(texture).clone(),
                    &self.case.textures[texture].layout,
                );
                let bytes = self.flight.staged.writes[index].clone();
                self.runner.write(
                    &memory,
                    layout,
                    via,
                    region,
                    bytes,
                    &mut self.flight.surfaces,
                )
            }
            Step::Set { .. } | Step::Hold { .. } if !self.uses_objects() => Ok(()),
            Step::Set { texture, .. } | Step::Rebind { texture, .. } => self.reattach(texture, 1),
            Step::Recreate { texture, times } if times >= Step::LEAK_CHECK_TIMES => {
                self.watch_for_leak(texture, times)
            }
            Step::Recreate { texture, times } => self.reattach(texture, times),
            Step::Hold { texture, count } => (0..count).try_for_each(|_| self.attach(texture)),
            Step::SwitchStream => self.runner.switch_stream(),
            Step::Describe { texture } => self.describe(index, texture),
        }
    }

    fn uses_objects(&self) -> bool {
        self.pass.binding == Binding::Object
    }

    /// Modules outlive cases, and a reference that was bound to a mipmapped array acts partly as
    /// if it still were until it is bound to a plain one.
    fn forget_earlier_mipmaps(&self, texture: usize) -> Called<()> {
        let pitched = self.bounds[texture].layout.resource == Resource::Pitch2d;
        match (self.loaded.reference(texture), self.runner.anchors.first()) {
            (Some(reference), Some(anchor)) if pitched && self.loaded.met_mipmaps.get() => {
                reference.bind_array(anchor.raw())
            }
            _ => Ok(()),
        }
    }

    /// Creates an object for a texture, or binds its reference.
    fn attach(&mut self, texture: usize) -> Called<()> {
        let Bound {
            memory,
            layout,
            view,
            sampler,
        } = self.bounds[texture];
        let memory = self.flight.memory(memory).handle();
        if self.uses_objects() {
            self.attached[texture] = self.flight.objects.len();
            self.flight.objects.push(
                self.runner
                    .device
                    .texture_object(&layout, memory, view, &sampler)?,
            );
        } else if let Some(reference) = self.loaded.reference(texture) {
            if layout.resource == Resource::Mipmapped {
                self.loaded.met_mipmaps.set(true);
            }
            self.attached[texture] = reference.bind(&layout, memory, &sampler)? as usize;
        }
        Ok(())
    }

    fn reattach(&mut self, texture: usize, times: u32) -> Called<()> {
        if !self.uses_objects() {
            return (0..times).try_for_each(|_| self.attach(texture));
        }
        // An object must outlive the launches that use it.
        if std::mem::take(&mut self.launched) {
            self.runner.device.synchronize()?;
        }
        for _ in 0..times {
            let place = self.attached[texture];
            self.flight.objects.swap_remove(place).release()?;
            let moved = self.flight.objects.len();
            self.attached
                .iter_mut()
                .filter(|other| **other == moved)
                .for_each(|other| *other = place);
            self.attach(texture)?;
        }
        Ok(())
    }

    fn change_reference(&mut self, texture: usize, setting: Setting) -> Called<()> {
        let Some(reference) = self.loaded.reference(texture) else {
            return Ok(());
        };
        encode::reference_change(&self.bounds[texture].sampler, setting)
            .try_for_each(|call| reference.call(call))
    }

    /// Other programs take and return memory too, so a loss counts only if it grows in step with
    /// three ever longer rounds.
    fn watch_for_leak(&mut self, texture: usize, times: u32) -> Called<()> {
        let rounds = Step::leak_rounds(times);
        self.reattach(texture, times - rounds.iter().sum::<u32>())?;
        let mut losses = [0; 3];
        for (loss, round) in losses.iter_mut().zip(rounds) {
            let before = self.runner.device.free_bytes()?;
            self.reattach(texture, round)?;
            *loss = before.saturating_sub(self.runner.device.free_bytes()?) as u64;
        }
        let doubles =
            |pair: &[u64]| pair[0] > 0 && (3 * pair[0]..=5 * pair[0]).contains(&(2 * pair[1]));
        if losses.windows(2).all(doubles) {
            return Err(Failure::Leak {
                iterations: rounds.iter().sum(),
                bytes: losses.iter().sum(),
            });
        }
        Ok(())
    }

    fn describe(&mut self, step: usize, texture: usize) -> Called<()> {
        let bound = &self.bounds[texture];
        let fields = if self.uses_objects() {
            let object = &self.flight.objects[self.attached[texture]];
            describe::object(object, bound, self.flight.memory(bound.memory).handle())?
        } else if let Some(reference) = self.loaded.reference(texture) {
            describe::reference(&reference, bound)?
        } else {
            return Ok(());
        };
        describe::note(
            &mut self.flight.observation,
            self.pass.binding,
            step,
            fields,
        );
        Ok(())
    }

    fn fetch(&mut self, step: usize) -> Called<()> {
        let (case, program) = (self.case, &self.pass.program);
        let output = self.flight.staged.outputs[self.flight.outputs.len()].clone();
        let handles = self.handles();
        let record = self.record(self.runner.staging.address(&output), &handles);
        let only_launch = case.steps.len() == 1 && case.launch.repeats == 1;
        if only_launch && self.uses_objects() && program.kernel.handles == Handles::Table {
            self.runner
                .share_launch(self.flight.index, case, &self.loaded, &record);
        } else {
            if let Some(constants) = self.loaded.constants {
                let table = self.runner.staging.push(bytemuck::cast_slice(&handles));
                self.runner.upload(constants, table)?;
            }
            let schedule = case.schedule();
            let [across, down] = schedule.grid();
            self.runner.launch_fetches(&Fetches {
                function: self.loaded.function,
                grid: [across, down, 1],
                block: case.launch.block,
                records: &record,
                handles: &handles[..program.handle_parameters()],
                per_thread: schedule.fetches_per_thread(),
                may_overlap: self.may_overlap(),
            })?;
        }
        self.launched = true;
        self.flight.outputs.push((self.pass.binding, step, output));
        Ok(())
    }

    /// A case that runs alone keeps to its own streams, as its exported program does. The next case
    /// would change a module's references and constants.
    fn may_overlap(&self) -> bool {
        self.flight.index > 0
            && self.uses_objects()
            && self.loaded.constants.is_none()
            && self.flight.prepared.only_reads()
    }

    fn handles(&self) -> Vec<u64> {
        let fetches = self.case.fetches.iter();
        let lanes = fetches.flat_map(|fetch| {
            fetch
                .textures
                .iter()
                .map(|&texture| (fetch.instruction.op, texture))
        });
        lanes
            .map(|(op, texture)| match op {
                Op::Load => self.flight.memory(texture).handle(),
                _ if self.uses_objects() => self.flight.objects[self.attached[texture]].raw(),
                _ => 0,
            })
            .collect()
    }

    fn record(&self, output: u64, handles: &[u64]) -> Vec<u32> {
        let (program, mut record) = (&self.pass.program, self.pass.record.clone());
        program.place(&mut record, output, &self.flight.staged.points, handles);
        for (index, site) in program.sites.iter().enumerate() {
            record[program.bind_offset_at(index) / 4] = site
                .reference
                .map_or(0, |texture| self.attached[texture] as u32);
        }
        record
    }
}
