//! The steps of a case through one binding. This is the one place that says which calls a step makes.

use super::{
    builder::Builder,
    getters::Getters,
    graph::FetchGraph,
    kept::{Kept, Variable, nth, variable},
    launch::Launcher,
    list::{Contents, Heading, Op, Scope},
    memory::Memory,
};
use crate::{
    case::{Binding, Bound, Case, Layout, Resource, Shape, Step},
    device::{
        cuda::{
            abi::*,
            call::{Handle, Slot, Value},
            encode,
            fields::{self, CStruct},
            function::{self as cu, Call},
            reference::{self, Reference},
        },
        kernel::Program,
    },
};
use std::{collections::BTreeMap, sync::Arc};

/// How a kernel reaches a texture.
#[derive(Clone, Copy)]
pub(super) enum Attachment {
    Object(Handle<CUtexObject>),
    /// With the offset that binding linear memory returns.
    Reference(Reference, Handle<usize>),
    /// A texture that no fetch names has no reference, and a packed video array no object either.
    Unused,
}

pub struct Pass<'a, 'b> {
    pub(super) builder: &'a mut Builder<'b>,
    pub(super) case: &'a Case,
    pub(super) binding: Binding,
    pub(super) memories: &'a [Memory],
    pub(super) program: Arc<Program>,
    pub(super) kernel: Option<(Scope, Slot)>,
    pub(super) bounds: Vec<Bound>,
    pub(super) attached: Vec<Attachment>,
    /// The references that were bound to a 2D mipmapped array.
    met_mipmaps: Vec<usize>,
    /// Whether a launch of this pass may still be running.
    pub(super) launched: bool,
    pub(super) graph: Option<FetchGraph>,
}

impl<'a, 'b> Pass<'a, 'b> {
    /// Loads the kernel, and gives each texture its object or binds its reference. A case that is
    /// not launched has no program, and binds every texture to one reference.
    pub fn new(
        builder: &'a mut Builder<'b>,
        case: &'a Case,
        binding: Binding,
        memories: &'a [Memory],
        program: Option<Program>,
    ) -> Self {
        let launches = program.is_some();
        let program = Arc::new(program.unwrap_or_else(|| Program::bare_references(1)));
        builder.push(Op::Heading(Heading::Pass(binding)));
        let kernel = ((launches && !case.fetches.is_empty()) || binding == Binding::Reference)
            .then(|| builder.keep_aside(Kept::Kernel(program.clone())));
        kernel.inspect(|&(scope, _)| builder.push(Op::Needs(scope)));
        let mut pass = Self {
            builder,
            case,
            binding,
            memories,
            program,
            kernel,
            bounds: case.initial_bounds(),
            attached: Vec::new(),
            met_mipmaps: Vec::new(),
            launched: false,
            graph: None,
        };
        for texture in 0..case.textures.len() {
            let named = if launches { texture } else { 0 };
            let attachment = match kernel {
                _ if case.textures[texture].layout.is_packed_video() => Attachment::Unused,
                _ if binding == Binding::Object => Attachment::Object(pass.objects("object", 1)),
                Some((_, first)) if pass.program.references().contains(&named) => {
                    Attachment::Reference(
                        nth(first, Kept::REFERENCES + named),
                        pass.builder.handle("size_t", "bind_offset"),
                    )
                }
                _ => Attachment::Unused,
            };
            pass.attached.push(attachment);
            let calls = pass.attach(texture);
            pass.builder.repeat(1, calls);
        }
        pass
    }

    /// `points` are the addresses of each fetch's points.
    pub fn run(mut self, launcher: &mut Launcher, points: &[Value]) {
        let (mut copies, mut pools) = (Vec::new(), BTreeMap::new());
        for (index, step) in self.case.steps.iter().enumerate() {
            self.builder.push(Op::Heading(Heading::Step(index)));
            let before = self.bounds.clone();
            self.case.advance(&mut self.bounds, step);
            match *step {
                Step::Fetch => self.fetch(launcher, index, points),
                Step::Write {
                    texture,
                    via,
                    region,
                    ref texels,
                } => {
                    let memory = &self.memories[texture];
                    let contents = Contents::Texels(memory.layout, region, texels.clone());
                    let buffer = self.builder.buffer(
                        "new_texels",
                        memory.layout.written_bytes(region),
                        contents,
                    );
                    self.builder.write(memory, via, region, buffer);
                }
                Step::Set { texture, .. } => match self.attached[texture] {
                    Attachment::Reference(reference, _) => {
                        let mut calls = reference::set(
                            reference,
                            Some(&before[texture].sampler),
                            &self.bounds[texture].sampler,
                        );
                        self.builder.target.drop_needless(
                            &mut calls,
                            self.case,
                            &self.bounds[texture],
                        );
                        self.builder.repeat(1, calls);
                    }
                    Attachment::Object(_) | Attachment::Unused => self.reattach(texture, 1),
                },
                Step::Rebind { texture, .. } => self.reattach(texture, 1),
                Step::Recreate { texture, times } => self.recreate(texture, times),
                Step::Hold { texture, count } => self.hold(texture, count),
                Step::Copy { texture, ref copy } => {
                    copies.push(
                        self.builder
                            .prepare_copy(index, &self.memories[texture], copy),
                    );
                    if !self.case.joins_a_batch(index + 1) {
                        self.builder
                            .copy(self.binding, &std::mem::take(&mut copies));
                    }
                }
                Step::Map { ref entries, .. } if entries.is_empty() => {}
                Step::Map { texture, .. } => {
                    let (builder, memory) = (&mut *self.builder, &self.memories[texture]);
                    let pool = (pools.entry(texture))
                        .or_insert_with(|| builder.pool_for(self.case, texture, memory));
                    builder.map_tiles(self.case, step, memory, pool);
                }
                Step::FillNeighbours { texture } => {
                    self.builder.fill_neighbours(&self.memories[texture])
                }
                Step::Read {
                    texture,
                    neighbours,
                } => self.builder.read(
                    (self.binding, index),
                    &self.memories[texture],
                    &self.case.regions_with_memory(texture, index),
                    neighbours,
                ),
                Step::SwitchStream => self.builder.switch_stream(),
                Step::Describe { texture } => self.describe(index, texture),
                Step::Surface {
                    texture,
                    ref surface,
                } => self.builder.access_surface(
                    self.binding,
                    index,
                    &self.memories[texture],
                    surface,
                    self.case.kernel.compile.optimization,
                ),
            }
        }
        self.builder.return_to_default_stream();
        self.forget_mipmaps();
    }

    /// Declares objects that are destroyed at the end. With several, the loop's counter picks one.
    fn objects(&mut self, name: &'static str, count: u32) -> Handle<CUtexObject> {
        let first = self.builder.declare(
            Variable {
                count,
                ..variable("CUtexObject", name)
            },
            count,
        );
        let each = Handle::of(Slot {
            counted: count > 1,
            ..first
        });
        let destroy = Op::Call(cu::cuTexObjectDestroy(each.freed()));
        self.builder.release(if count > 1 {
            Op::Loop(count, vec![destroy])
        } else {
            destroy
        });
        each
    }

    /// The calls that create a texture's object, or bind its reference.
    fn attach(&mut self, texture: usize) -> Vec<Call> {
        let Bound {
            memory,
            layout,
            view,
            sampler,
        } = self.bounds[texture];
        let memory = self.memories[memory].handle;
        // A graph holds the parameters that it was captured with.
        self.graph.take_if(|_| self.program.handle_parameters() > 0);
        match self.attached[texture] {
            Attachment::Object(object) => vec![cu::cuTexObjectCreate(
                object.result(),
                ResourceDesc::with(fields::resource(&layout, memory)),
                TextureDesc::with(fields::texture(&encode::texture(&sampler))),
                view.map(|view| ViewDesc::with(fields::view(&encode::view(&layout, &view)))),
            )],
            Attachment::Reference(reference, offset) => {
                if (layout.resource, layout.shape) == (Resource::Mipmapped, Shape::D2)
                    && !self.met_mipmaps.contains(&texture)
                {
                    self.met_mipmaps.push(texture);
                    self.builder.keep(Kept::Anchor(4));
                }
                let mut calls = reference::bind(reference, &layout, memory, offset);
                calls.extend(reference::set(reference, None, &sampler));
                self.builder
                    .target
                    .drop_needless(&mut calls, self.case, &self.bounds[texture]);
                calls
            }
            Attachment::Unused => Vec::new(),
        }
    }

    /// Modules outlive cases, and a reference that was bound to a mipmapped array acts partly as
    /// if it still were, on pitched memory, until it is bound to a plain one.
    fn forget_mipmaps(&mut self) {
        for &texture in &self.met_mipmaps {
            let (Attachment::Reference(reference, offset), Some((kernel, _))) =
                (self.attached[texture], self.kernel)
            else {
                continue;
            };
            let plain = Layout {
                resource: Resource::Array,
                ..self.bounds[texture].layout
            };
            self.builder.apart(|builder| {
                builder.push(Op::Needs(kernel));
                let array = builder.keep(Kept::Anchor(4));
                builder.repeat(1, reference::bind(reference, &plain, array.into(), offset));
            });
        }
    }

    fn reattach(&mut self, texture: usize, times: u32) {
        let mut calls = self.attach(texture);
        if let Attachment::Object(object) = self.attached[texture] {
            // An object must outlive the launches that use it.
            if std::mem::take(&mut self.launched) {
                self.builder.wait();
            }
            calls.insert(0, cu::cuTexObjectDestroy(object.freed()));
        }
        self.builder
            .repeat(if calls.is_empty() { 0 } else { times }, calls);
    }

    /// Other programs take and return memory too, so free memory is watched over three ever
    /// longer rounds.
    fn recreate(&mut self, texture: usize, times: u32) {
        if times < Step::LEAK_CHECK_TIMES {
            return self.reattach(texture, times);
        }
        let [short, middle, long] = Step::leak_rounds(times);
        let free = self.builder.declare(
            Variable {
                count: 4,
                ..variable("size_t", "free_bytes")
            },
            4,
        );
        let (total, watched) = (
            self.builder.handle("size_t", "total_bytes"),
            short + middle + long,
        );
        for (place, round) in [times - watched, short, middle, long]
            .into_iter()
            .enumerate()
        {
            self.reattach(texture, round);
            self.builder
                .call(cu::cuMemGetInfo(nth(free, place).result(), total.result()));
        }
        self.builder.push(Op::LeakCheck(free, watched));
    }

    fn hold(&mut self, texture: usize, count: u32) {
        if let Attachment::Object(_) = self.attached[texture] {
            let each = self.objects("held", count);
            self.attached[texture] = Attachment::Object(each);
            let calls = self.attach(texture);
            self.builder.repeat(count, calls);
            self.attached[texture] = Attachment::Object(nth(each.slot(), count as usize - 1));
        }
    }

    fn describe(&mut self, step: usize, texture: usize) {
        let (binding, bound) = (self.binding, self.bounds[texture]);
        let memory = &self.memories[bound.memory];
        let mut getters = Getters {
            builder: self.builder,
            binding,
            step,
        };
        match self.attached[texture] {
            Attachment::Object(object) => getters.of_object(object, bound, memory.handle),
            Attachment::Reference(reference, _) => {
                getters.of_reference(reference, bound, memory.handle)
            }
            Attachment::Unused => {}
        }
        getters.of_array(memory);
    }
}
