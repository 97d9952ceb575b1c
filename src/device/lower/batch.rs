//! Cases to lists: as many in each as its host memory holds, sharing textures where they can.

use super::{
    builder::Builder,
    kept::STAGING_BYTES,
    launch::Launcher,
    list::{CallList, Contents, Heading, LoweredCase, Op, Scope},
    memory::{Memory, first_contents},
    pass::Pass,
    target::Target,
};
use crate::{
    case::{Allocator, Case, Failure, MAX_TEXTURE_BYTES, Options, Texture},
    device::{cuda::call::Value, kernel::record},
};

/// The pinned memory that a campaign runs a batch in. Cases that do not fit take a slower way.
pub const BATCH_STAGING_BYTES: usize = 16 << 20;

/// So many of the latest textures are looked through for an equal one. A group's own must outlast a
/// case or two with others.
const UPLOADS_COMPARED: usize = 12;

/// The lists that run a case, after its earlier ones, with the cases that they hold in order. A
/// batch is cut where a campaign cuts it, since that decides the order of its cases' steps.
pub fn sequence(case: &Case, target: &Target) -> (Vec<Case>, Vec<CallList>) {
    let cases: Vec<_> = case.earlier.iter().chain([case]).map(Case::alone).collect();
    let batches = cases.chunks(if case.batched { cases.len() } else { 1 });
    let lists = batches
        .flat_map(|batch| lists(batch, case.options, target, BATCH_STAGING_BYTES))
        .collect();
    (cases, lists)
}

/// The lists that run cases as a batch. The first keeps to `room` bytes of host memory if
/// it can. A case too large for any pinned list gets a pageable one to itself.
pub fn lists(
    mut cases: &[Case],
    mut options: Options,
    target: &Target,
    mut room: usize,
) -> Vec<CallList> {
    options.pinned &= target.can_pin;
    let (mut lists, mut count) = (Vec::new(), cases.len());
    while !cases.is_empty() {
        let list = match lower(&cases[..count], options, target, room) {
            Err(0) if room == STAGING_BYTES => lower(
                &cases[..1],
                Options {
                    pinned: false,
                    ..options
                },
                target,
                usize::MAX,
            ),
            Err(0) => {
                (room, count) = (STAGING_BYTES, cases.len());
                continue;
            }
            other => other,
        };
        match list {
            Ok(list) => {
                cases = &cases[list.cases.len()..];
                (room, count) = (STAGING_BYTES, cases.len());
                lists.push(list);
            }
            Err(fitting) => count = fitting,
        }
    }
    lists
}

/// The error is how many of the cases may fit, if not all do.
fn lower(
    cases: &[Case],
    options: Options,
    target: &Target,
    room: usize,
) -> Result<CallList, usize> {
    let mut batch = Batch {
        builder: Builder::new(target, options, cases.len() > 1),
        launcher: Launcher::default(),
        uploaded: Vec::new(),
    };
    for (index, case) in cases.iter().enumerate() {
        (batch.builder.case, batch.builder.phase) = (index, 0);
        let lowered = batch.add(case);
        batch.builder.list.cases.push(lowered);
        if index + 1 == cases.len() {
            batch.builder.phase = 0;
            batch.launcher.launch_shared(&mut batch.builder);
        }
        let is_greedy = index > 0 && batch.builder.device_bytes > MAX_TEXTURE_BYTES;
        if batch.builder.list.host_bytes > room || is_greedy {
            return Err(index);
        }
    }
    Ok(batch.builder.finish())
}

struct Batch<'a> {
    builder: Builder<'a>,
    launcher: Launcher,
    uploaded: Vec<Uploaded>,
}

/// A buffer of texels, and memory that holds them and that no step writes.
struct Uploaded {
    /// Its place among a case's textures, no two of which may share memory.
    texture: usize,
    buffer: usize,
    unwritten: Option<(Scope, Memory)>,
}

impl Batch<'_> {
    fn add(&mut self, case: &Case) -> LoweredCase {
        let mut lowered = LoweredCase::default();
        let checked = case
            .validate()
            .map_err(|invalid| format!("the case is malformed: {invalid}"));
        let launches = match checked.and_then(|()| self.builder.target.launches(case)) {
            Ok(launches) => launches,
            Err(reason) => {
                return LoweredCase {
                    withheld: Some(Failure::Unsupported { reason }),
                    ..lowered
                };
            }
        };
        let (mut memories, mut points) = (Vec::new(), Vec::new());
        for &binding in case.bindings() {
            let scope = self.builder.new_scope();
            (self.builder.pass, self.builder.scope) = (scope, scope);
            lowered
                .passes
                .first()
                .inspect(|first| self.builder.push(Op::Needs(first.1)));
            lowered.passes.push((binding, scope));
            if memories.is_empty() || (launches && !case.only_reads()) {
                let memory = |(index, texture): (usize, &Texture)| {
                    self.builder.push(Op::Heading(Heading::Texture(index)));
                    // A sparse array has no memory to fill yet.
                    match launches && texture.layout.allocator != Allocator::Tiled {
                        true => self.filled(index, texture, case.only_reads()),
                        false => self.builder.create(&texture.layout),
                    }
                };
                memories = case.textures.iter().enumerate().map(memory).collect();
            }
            if launches && points.is_empty() {
                points = (0..case.fetches.len())
                    .map(|fetch| self.points(case, fetch))
                    .collect();
            }
            let program = launches.then(|| self.builder.target.program(case, binding));
            let pass = Pass::new(&mut self.builder, case, binding, &memories, program);
            if launches {
                pass.run(&mut self.launcher, &points);
            }
        }
        lowered
    }

    /// Nearby cases with equal textures share the texels on the host, and the memory too unless they
    /// write.
    fn filled(&mut self, index: usize, texture: &Texture, only_reads: bool) -> Memory {
        let (builder, contents) = (&mut self.builder, first_contents(texture));
        let is_equal = |known: &Uploaded| {
            known.texture == index && builder.list.buffers[known.buffer].contents == contents
        };
        let oldest = self.uploaded.len().saturating_sub(UPLOADS_COMPARED);
        let latest = match self.uploaded[oldest..].iter().rposition(is_equal) {
            Some(place) => self.uploaded.remove(oldest + place),
            None => Uploaded {
                texture: index,
                buffer: builder.buffer("texels", texture.filled_bytes(), contents),
                unwritten: None,
            },
        };
        let Uploaded {
            buffer, unwritten, ..
        } = self.uploaded.push_mut(latest);
        let create = |builder: &mut Builder| builder.create_filled(&texture.layout, *buffer);
        match *unwritten {
            _ if !only_reads || !builder.batched => create(builder),
            Some((scope, memory)) => {
                builder.push(Op::Needs(scope));
                memory
            }
            None => unwritten.insert(builder.apart(create)).1,
        }
    }

    fn points(&mut self, case: &Case, index: usize) -> Value {
        let (builder, fetch) = (&mut self.builder, &case.fetches[index]);
        let bytes = 4 * fetch.point_count() * record::point_words(fetch.instruction.op);
        let buffer = builder.buffer("points", bytes, Contents::Points(builder.case, index));
        builder
            .in_mirror(buffer)
            .unwrap_or_else(|| builder.on_device("points_copy", buffer))
    }
}
