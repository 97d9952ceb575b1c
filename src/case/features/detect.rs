//! Which features a case has.

use super::Features;
use super::catalog::*;
use crate::case::{
    Allocator, Binding, Case, Compile, Fetch, Filter, Float, FloatKind, Format, Kernel, Launch,
    Layout, Limits, Named, Operand, Pattern, Point, Points, Precision, ResultType, Sampler, Shape,
    Step, Surface, Texels, Texture,
};

/// Past this extent a normalized coordinate needs more than the usual precision.
const LARGEST_ORDINARY_EXTENT: u32 = 4096;
const LARGE_MEMORY: usize = 16 << 20;

/// The features of a well-formed case. Those of its earlier cases do not count, and nor do the
/// values that steps set.
pub fn of(case: &Case) -> Features {
    let of_textures = case.textures.iter().map(of_texture);
    let mut features = of_textures.fold(Features::default(), |all, more| all | more);
    case.fetches
        .iter()
        .for_each(|fetch| features.fetch(fetch, case.shape_of(fetch)));
    for step in &case.steps {
        features.step(step);
        if let Step::Surface { texture, surface } = step {
            features.surface(surface, &case.textures[*texture].layout);
        }
    }
    features.kernel(&case.kernel);
    features.launch(&case.launch);
    let maps = |step: &&Step| matches!(step, Step::Map { entries, .. } if entries.iter().any(|it| !it.unmap));
    features.flags([
        (
            Flag::Reference,
            case.bindings().contains(&Binding::Reference),
        ),
        (Flag::SeveralTextures, case.textures.len() > 1),
        (Flag::SeveralFetches, case.fetches.len() > 1),
        (
            Flag::MixedOps,
            (case.fetches.iter()).any(|it| it.instruction.op != case.fetches[0].instruction.op),
        ),
        (Flag::Refetch, case.fetch_steps().count() > 1),
        (
            Flag::CopyList,
            (0..case.steps.len()).any(|step| case.joins_a_batch(step)),
        ),
        (Flag::Remap, (case.steps.iter().filter(maps)).count() > 1),
        (Flag::EarlierCases, !case.earlier.is_empty()),
        (Flag::Batched, case.batched && !case.earlier.is_empty()),
    ]);
    features
}

/// The features that a texture gives its case.
pub fn of_texture(texture: &Texture) -> Features {
    let mut features = Features::default();
    features.layout(&texture.layout);
    features.contents(texture);
    features.sampler(&texture.sampler);
    features
}

impl Features {
    fn value<T: Named + PartialEq>(&mut self, group: Group<T>, value: T) {
        group.index(value).inspect(|&index| self.insert(index));
    }

    fn flags<const N: usize>(&mut self, flags: [(Flag, bool); N]) {
        for (flag, _) in flags.into_iter().filter(|&(_, present)| present) {
            self.insert(FIRST_FLAG + flag as usize);
        }
    }

    fn layout(&mut self, layout: &Layout) {
        self.value(RESOURCE, layout.resource);
        self.value(FORMAT, layout.format);
        self.placement(layout);
        if layout.resource.is_array() {
            self.value(SHAPE, layout.shape);
        }
        let channels = |n| layout.channels == n && layout.format.fixed_channels() != Some(n);
        let limits = &Limits::DOCUMENTED;
        let aligned = layout.offset.is_multiple_of(limits.base_alignment);
        let tight_pitch = layout
            .row_bytes()
            .next_multiple_of(limits.pitch_alignment as usize);
        self.flags([
            (Flag::Channels2, channels(2)),
            (Flag::Channels3, channels(3)),
            (Flag::Channels4, channels(4)),
            (Flag::Layers, layout.layers > 1),
            (Flag::Levels, layout.levels > 1),
            (
                Flag::LargeExtent,
                layout.extent.iter().any(|&n| n > LARGEST_ORDINARY_EXTENT),
            ),
            (Flag::AtLimit, limits.is_reached(layout)),
            (Flag::LargeMemory, layout.footprint() > LARGE_MEMORY),
            (Flag::BaseOffset, layout.offset > 0 && aligned),
            (Flag::UnalignedOffset, !aligned),
            (Flag::PaddedPitch, layout.pitch as usize > tight_pitch),
            (Flag::Gatherable, layout.gather),
            (Flag::Surface, layout.surface),
            (Flag::Encodable, layout.encodable),
        ]);
    }

    fn placement(&mut self, layout: &Layout) {
        let (allocator, placement) = (layout.allocator, layout.placement);
        let is_unusual = placement != allocator.usual_placement();
        self.value(ALLOCATOR, allocator);
        self.value(VIDEO, placement.video);
        self.flags([
            (
                Flag::LaterPlane,
                allocator == Allocator::Video && placement.part > 0,
            ),
            (
                Flag::OtherLevel,
                allocator == Allocator::MipLevel && is_unusual,
            ),
            (
                Flag::SharedPool,
                allocator == Allocator::Deferred && placement.parts > 1,
            ),
            (Flag::PoolGap, placement.gap > 0),
        ]);
    }

    fn contents(&mut self, texture: &Texture) {
        let layout = &texture.layout;
        let (format, _) = layout.viewed_format(texture.view);
        self.flags([
            (
                Flag::NonFiniteTexel,
                has_non_finite(&texture.texels, format),
            ),
            (Flag::Sparse, texture.is_sparse()),
        ]);
        let Some(view) = texture.view else { return };
        self.value(FORMAT, format);
        self.flags([
            (Flag::View, true),
            (Flag::ViewFormat, view.format.is_some()),
            (Flag::ViewLevels, view.levels != [0, layout.levels - 1]),
            (Flag::ViewLayers, view.layers != [0, layout.layers - 1]),
        ]);
    }

    fn sampler(&mut self, sampler: &Sampler) {
        self.value(ADDRESS_X, sampler.address[0]);
        self.value(ADDRESS_Y, sampler.address[1]);
        self.value(ADDRESS_Z, sampler.address[2]);
        self.flags([
            (Flag::Linear, sampler.filter == Filter::Linear),
            (Flag::MipLinear, sampler.mip_filter == Filter::Linear),
            (Flag::Normalized, sampler.normalized),
            (Flag::ReadAsInteger, sampler.read_as_integer),
            (Flag::Srgb, sampler.srgb),
            (Flag::Seamless, sampler.seamless),
            (Flag::FullTrilinear, sampler.disable_trilinear_optimization),
            (Flag::BorderColour, sampler.border != [Float::ZERO; 4]),
            (Flag::LodBias, sampler.lod_bias != Float::ZERO),
            (Flag::LodClamp, sampler.lod_clamp != [Float::ZERO; 2]),
            (Flag::Anisotropy, sampler.anisotropy > 0),
        ]);
    }

    fn fetch(&mut self, fetch: &Fetch, shape: Shape) {
        let instruction = &fetch.instruction;
        self.value(OP, instruction.op);
        self.value(QUERY, instruction.query);
        let points = match &fetch.points {
            _ if instruction.op.takes_integers() => &[],
            Points::List(points) => points.as_slice(),
            Points::Sweep { first, .. } => std::slice::from_ref(first),
        };
        let non_finite = |point: &Point| !point.floats().iter().all(|at| at.is_finite());
        self.flags([
            (Flag::HalfResult, instruction.result == ResultType::F16),
            (Flag::Component, instruction.component > 0),
            (Flag::TexelOffset, instruction.offset.is_some()),
            (Flag::NonFiniteCoordinate, points.iter().any(non_finite)),
            (Flag::UnusedWords, fetch.used < 4),
            (Flag::WordMask, fetch.form.dropped.contains(&true)),
            (Flag::Guard, fetch.form.guard.is_some()),
            (Flag::Residency, fetch.form.residency),
            (Flag::LaneTextures, fetch.textures.len() > 1),
        ]);
        for operand in fetch.immediates(shape) {
            let flag = match operand {
                Operand::Offset => Flag::ImmediateOffset,
                Operand::Lod => Flag::ImmediateLod,
                Operand::X | Operand::Y | Operand::Z => Flag::ImmediateCoordinate,
                Operand::Layer => Flag::ImmediateLayer,
            };
            self.flags([(flag, true)]);
        }
    }

    fn kernel(&mut self, kernel: &Kernel) {
        self.value(BRANCH, kernel.branch);
        self.value(HELPER, kernel.helper);
        self.value(HANDLES, kernel.handles);
        self.value(LOAD, kernel.compile.load);
        let (compile, plain) = (kernel.compile, Compile::default());
        self.flags([
            (Flag::Taps, kernel.taps > 1),
            (Flag::Loop, kernel.trips > 1),
            (Flag::Rolled, kernel.rolled),
            (Flag::Target, compile.target != plain.target),
            (
                Flag::Optimization,
                compile.optimization != plain.optimization,
            ),
            (Flag::RegisterCap, compile.registers.is_some()),
        ]);
        if let Some(arithmetic) = kernel.arithmetic {
            self.value(FACTOR, arithmetic.factor);
            self.flags([
                (Flag::Single, arithmetic.precision == Precision::Single),
                (Flag::Double, arithmetic.precision == Precision::Double),
                (Flag::Accumulate, arithmetic.accumulate),
            ]);
        }
    }

    fn launch(&mut self, launch: &Launch) {
        self.value(ACCESS, launch.access);
        self.flags([
            (Flag::Block, launch.block != Launch::default().block),
            (Flag::Grid, launch.grid.is_some()),
            (Flag::Graph, launch.graph),
            (Flag::Repeats, launch.repeats > 1),
        ]);
    }

    fn surface(&mut self, surface: &Surface, layout: &Layout) {
        let instruction = surface.instruction;
        self.value(SURFACE_DATA, instruction.data);
        self.value(BOUNDARY, instruction.boundary);
        self.value(CACHE, instruction.cache);
        self.value(REDUCTION, instruction.reduction);
        self.value(SURFACE_QUERY, instruction.query);
        let is_outside = |access| surface.is_out_of_bounds(layout, access);
        self.flags([
            (Flag::SurfaceLevel, surface.level > 0),
            (Flag::OutOfBounds, surface.accesses.iter().any(is_outside)),
        ]);
    }

    fn step(&mut self, step: &Step) {
        Flag::of_step(step).inspect(|&flag| self.flags([(flag, true)]));
        if let Step::Copy { copy, .. } = step {
            self.value(ROUTE, copy.route);
            self.value(PEER, copy.peer.memory);
            self.value(PEER_SHAPE, copy.peer.shape);
            return self.flags([
                (Flag::AsyncCopy, copy.asynchronous),
                (Flag::OutwardCopy, copy.outward),
                (Flag::RetypedPeer, copy.peer.retyped),
                (Flag::PeerOrigin, copy.peer.origin != [0; 3]),
            ]);
        }
        if let Step::Map { entries, .. } = step {
            self.flags([
                (Flag::MapList, entries.len() > 1),
                (
                    Flag::MapTiles,
                    entries.iter().any(|it| !it.subresource.is_tail()),
                ),
                (Flag::Unmap, entries.iter().any(|it| it.unmap)),
            ]);
        }
        let region = step.written().and_then(|(_, region)| region);
        self.flags([
            (Flag::PartialWrite, region.is_some()),
            (
                Flag::ReadNeighbours,
                matches!(
                    step,
                    Step::Read {
                        neighbours: true,
                        ..
                    }
                ),
            ),
            (Flag::ManyObjects, step.creates_many_objects()),
        ]);
    }
}

/// Whether texels of a float format hold an infinity or a NaN, or their pattern may.
pub fn has_non_finite(texels: &Texels, format: Format) -> bool {
    match (texels, format.float()) {
        (_, None) => false,
        (Texels::Generated { pattern, .. }, _) => {
            matches!(pattern, Pattern::Random | Pattern::Edges)
        }
        (Texels::Bytes(bytes), Some(FloatKind::Single)) => {
            let mut texels = bytes.as_chunks().0.iter();
            texels.any(|&texel| !f32::from_le_bytes(texel).is_finite())
        }
        (Texels::Bytes(bytes), Some(FloatKind::Half)) => {
            let mut texels = bytes.as_chunks().0.iter();
            texels.any(|&texel| !half::f16::from_le_bytes(texel).is_finite())
        }
    }
}
