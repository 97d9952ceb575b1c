//! What each call does to a process.

use super::{
    deviations,
    memory::{Place, Rows},
    process::{Object, Process},
    refusals::{self, Broken},
};
use crate::{
    case::{Allocator, Format, Layout, Resource},
    device::cuda::{abi::*, code, decode},
    tools::capture::{
        cases,
        journal::{Call, Effect, Handle, Timing},
        log::Descriptors,
    },
};

/// With any other flag, an array is sparse, mapped later, or open to another API.
const PRIVATE_ARRAY_FLAGS: u32 = CUDA_ARRAY3D_LAYERED
    | CUDA_ARRAY3D_SURFACE_LDST
    | CUDA_ARRAY3D_CUBEMAP
    | CUDA_ARRAY3D_TEXTURE_GATHER;

impl Process {
    pub fn follow(&mut self, call: &Call, effect: Effect) {
        // A node of a graph does nothing until the graph runs.
        let is_now = call.timing != Timing::InGraph;
        match effect {
            Effect::Started { .. } | Effect::TexelsSaved { .. } => {}
            Effect::Allocated {
                address,
                bytes,
                may_be_shared,
            } => {
                self.enqueue(call);
                if is_now {
                    self.memories
                        .add(address, None, bytes, !may_be_shared, self.launches);
                }
            }
            Effect::Freed(address) => self.freed(call, address),
            Effect::ArrayMade {
                array,
                shape,
                levels,
            } => self.array_made(call, array, &shape, levels),
            Effect::PartGiven {
                part,
                whole,
                is_level,
                number,
            } => match self.plane_of(whole, number).filter(|_| part != 0) {
                Some(plane) => {
                    (self.memories).add(part, Some(plane), plane.bytes(), false, self.launches)
                }
                None => self.part_given(call, part, whole, is_level.then_some(number)),
            },
            Effect::ArrayDestroyed(array) => {
                self.order.all_done();
                self.memories
                    .array(array)
                    .inspect(|place| self.release(call, &place.memory));
            }
            Effect::TextureMade { texture, given, .. } => self.texture_made(call, texture, given),
            Effect::Bound { reference, given } => self.bound(call, reference, given),
            Effect::SurfaceMade {
                surface,
                array,
                resource_kind,
            } => self.surface_made(call, surface, array, resource_kind),
            Effect::ObjectDestroyed { object, is_surface } => {
                if let Some(it) =
                    (self.objects.get_mut(&object)).filter(|it| it.is_surface == is_surface)
                {
                    it.destroyed_by = Some(call.name.into());
                    self.unlaunched.remove(&object);
                }
            }
            Effect::NotReleased(handle) => self.not_released(call, handle),
            Effect::ContextEnded => self.end_contexts(),
            Effect::SettingRefused => self.refuse(call, "a setting of a texture reference", None),
            Effect::ReadBack { texture, got } => {
                let case = self.objects.get(&texture).and_then(|it| it.case.as_ref());
                self.problems.extend(
                    case.and_then(|case| deviations::of_getter(call, &case.textures[0], got)),
                );
            }
            Effect::Copied(copy) => self.copied(call, &copy),
            Effect::BatchCopied(batch) => self.batch_copied(call, batch),
            Effect::Filled {
                address,
                pitch,
                row_bytes,
                rows,
            } => self.filled(call, address, Rows::flat(0, row_bytes, rows, pitch)),
            Effect::ModuleLoaded { module, ptx: "" } => drop(self.kernels.modules.remove(&module)),
            Effect::ModuleLoaded { module, ptx } => {
                drop(self.kernels.modules.insert(module, ptx.into()))
            }
            Effect::FunctionSought {
                function: 0,
                module,
                name,
            } => {
                let ptx = self.kernels.modules.get(&module);
                self.problems
                    .extend(ptx.and_then(|ptx| deviations::of_missing_kernel(call, ptx, name)));
            }
            Effect::FunctionSought {
                function,
                module,
                name,
            } => self.kernels.found(function, module, name),
            Effect::Launched(launch) => self.launched(call, &launch),
            Effect::StreamMade { stream, flags } => self.order.stream_made(stream, flags),
            Effect::EventRecorded(event) if is_now => self.order.record(event, call.stream),
            Effect::EventAwaited(event) if is_now => self.order.wait(call.stream, event),
            Effect::EventRecorded(_) | Effect::EventAwaited(_) => {}
            Effect::StreamDone => self.order.stream_done(call.stream),
            Effect::EventDone(event) => self.order.event_done(event),
            Effect::UnseenOrder => self.order.all_done(),
            Effect::UnseenWrites => self.unseen_writes(),
            Effect::ArraysMapped(list) => {
                self.problems
                    .extend(deviations::of_mapping(call, list, &self.memories))
            }
        }
    }

    fn refuse(&mut self, call: &Call, asked: &str, broken: Option<Broken>) {
        if refusals::is_refused(call) {
            self.problems.add(refusals::refused(call, asked, broken));
        }
    }

    fn freed(&mut self, call: &Call, address: u64) {
        match call.timing {
            Timing::AtOnce => self.order.all_done(),
            Timing::Queued => self.enqueue(call),
            Timing::InGraph => {}
        }
        let memory = self.memories.take_allocation(address);
        memory
            .filter(|_| call.timing != Timing::InGraph)
            .inspect(|memory| self.release(call, memory));
    }

    /// What the failed call was to release may live on, and must not count as destroyed.
    fn not_released(&mut self, call: &Call, handle: u64) {
        self.objects.retain(|_, object| {
            object.destroyed_by.is_none() && !object.place.as_ref().is_some_and(Place::is_released)
        });
        // Many programs destroy a null handle and ignore the answer.
        if handle != 0 {
            let problem =
                "the handle is not a live one of this context, or is a part of another array"
                    .into();
            self.refuse(
                call,
                "",
                Some((
                    problem,
                    "destroy each object and array once, and no level by itself".into(),
                )),
            );
        }
    }

    fn array_made(&mut self, call: &Call, array: u64, shape: &ArrayDesc, levels: Option<u32>) {
        if call.result != code::SUCCESS {
            return self.refuse(
                call,
                &refusals::describe_array(shape),
                refusals::of_array(shape, levels),
            );
        }
        let is_private = shape.flags & !PRIVATE_ARRAY_FLAGS == 0;
        let as_made = |layout: Layout| match shape.flags & CUDA_ARRAY3D_SPARSE {
            0 => layout,
            _ => layout.allocated_by(Allocator::Tiled),
        };
        match decode::video(shape).or(decode::array(shape, levels).map(as_made)) {
            Some(layout) => self.memories.add(
                array,
                Some(layout),
                layout.bytes(),
                is_private,
                self.launches,
            ),
            None => self.memories.name(array, None),
        }
    }

    fn plane_of(&self, whole: u64, number: u32) -> Option<Layout> {
        let first = self.memories.live_array(whole)?.layout()?;
        (number < first.video()?.planes()).then(|| first.part(number))
    }

    fn part_given(&mut self, call: &Call, part: u64, whole: u64, level: Option<u32>) {
        if call.result == code::SUCCESS {
            let place = self.memories.live_array(whole).zip(level);
            let place =
                place.filter(|(place, level)| place.layout().is_some_and(|it| *level < it.levels));
            self.memories
                .name(part, place.map(|(place, level)| Place { level, ..place }));
        } else if refusals::is_refused(call) {
            // Asking until the answer is no is the only way to count the parts of a mapped array.
            let broken = level.and_then(|level| refusals::of_level(whole, level, &self.memories));
            let is_warning = broken.is_none();
            self.problems.add(
                refusals::refused(call, "a part that the array may lack", broken)
                    .warning_if(is_warning),
            );
        }
    }

    fn texture_refused(&mut self, call: &Call, given: &Descriptors) {
        let (asked, broken) = (
            refusals::describe_texture(given),
            refusals::of_texture(given, &self.memories),
        );
        let mut case = cases::decoded(given).ok().filter(|_| broken.is_none());
        // A case's view sends the format NONE only if views have no code for its array's format.
        if let Some(case) = case
            .as_mut()
            .filter(|_| given.has_view != 0 && given.view.format == 0)
        {
            case.textures[0].layout.format = Format::Unorm8;
        }
        match case.and_then(|case| deviations::of_refusal(call, &case, &asked)) {
            Some(known) => self.problems.add(known),
            None => self.refuse(call, &asked, broken),
        }
    }

    fn texture_made(&mut self, call: &Call, texture: Handle, given: &Descriptors) {
        if call.result != code::SUCCESS {
            return self.texture_refused(call, given);
        }
        let ResourceDesc { kind, handle, .. } = given.resource;
        let bind = self
            .binds
            .get(&texture.value)
            .filter(|_| given.is_reference != 0);
        let object = Object {
            case: cases::decoded(given).ok().map(Box::new),
            place: match kind {
                RESOURCE_ARRAY | RESOURCE_MIPMAPPED => self.memories.live_array(handle),
                _ => self.memories.at(handle),
            },
            is_ambiguous: (self.objects.get(&texture))
                .is_some_and(|it| it.is_ambiguous || it.is_surface && it.destroyed_by.is_none()),
            made_by: bind.map_or(call.name, |it| &it.1).into(),
            ..Object::default()
        };
        self.objects.insert(texture, object);
        self.unlaunched.insert(texture);
    }

    fn bound(&mut self, call: &Call, reference: u64, given: &Descriptors) {
        if call.result != code::SUCCESS {
            return self.texture_refused(call, given);
        }
        let kind = match given.resource.kind {
            RESOURCE_ARRAY => Resource::Array,
            RESOURCE_MIPMAPPED => Resource::Mipmapped,
            RESOURCE_LINEAR => Resource::Linear,
            _ => Resource::Pitch2d,
        };
        let (kinds, latest) = self.binds.entry(reference).or_default();
        kinds.retain(|&earlier| earlier != kind);
        kinds.push(kind);
        *latest = call.name.into();
    }

    fn surface_made(&mut self, call: &Call, surface: Handle, array: u64, resource_kind: u32) {
        if call.result != code::SUCCESS {
            return self.refuse(
                call,
                "a surface",
                refusals::of_surface(array, resource_kind, &self.memories),
            );
        }
        let place = self.memories.live_array(array);
        // From now on a kernel may write the array.
        place
            .iter()
            .for_each(|place| place.memory.borrow_mut().written = None);
        match (self.objects.get_mut(&surface))
            .filter(|it| it.is_ambiguous || !it.is_surface && it.destroyed_by.is_none())
        {
            Some(texture) => texture.is_ambiguous = true,
            None => drop(self.objects.insert(
                surface,
                Object {
                    place,
                    is_surface: true,
                    ..Object::default()
                },
            )),
        }
    }
}
