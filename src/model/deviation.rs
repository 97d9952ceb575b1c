//! Known deviations: the places where a healthy GPU and driver leave NVIDIA's documents.
//!
//! Each is narrow in its conditions and in its value. One about a value rewrites the fetch into
//! the one that the hardware really makes, and asks the documented oracle about that.

#[cfg(test)]
mod tests;

use super::documented;
use crate::case::{
    Address, Binding, Bound, Branch, Case, Environment, Failure, Fetch, Filter, Float, Instruction,
    Layout, Op, Point, Query, Readback, Resource, Shape, Source, Step, Texels, Texture, Via,
    named_enum,
};

named_enum!(Deviation {
    UnusedAxisBorder = "unused-axis-border",
    NegativeOffsetBorder = "negative-offset-border",
    MirrorOffsetSaturates = "mirror-offset-saturates",
    CubeViewCountsFaces = "cube-view-counts-faces",
    StaleMipFilter = "stale-mip-filter",
    CopyLosesOffset = "copy-loses-offset",
    GradientOverwritesLanes = "gradient-overwrites-lanes",
    ViewFormatNoneRefused = "view-format-none-refused",
    QueryNotFound = "query-not-found",
    BorderNotReadBack = "border-not-read-back",
    MissingViewReadBack = "missing-view-read-back",
    PitchNotReadBack = "pitch-not-read-back",
});

impl Deviation {
    pub fn summary(self) -> &'static str {
        match self {
            Self::UnusedAxisBorder => {
                "a linear filter on a 1D array blends in half of the border colour when the y axis, which it lacks, is in border mode"
            }
            Self::NegativeOffsetBorder => {
                "a negative offset on a 1D array reads the border colour when the y axis, which it lacks, is in border mode"
            }
            Self::MirrorOffsetSaturates => {
                "under mirror mode on the widest textures, an offset or anisotropic probe cannot carry a fetch past the end of the period"
            }
            Self::CubeViewCountsFaces => {
                "a view of a layered cubemap counts its first layer in faces but its length in cubes, so its cubes are made of the wrong faces"
            }
            Self::StaleMipFilter => {
                "a reference that goes from a mipmapped array to pitched memory keeps its linear mip filter, so a point fetch passes through the filter's arithmetic"
            }
            Self::CopyLosesOffset => {
                "a copy that starts 64 KiB or more into a row of a layered mipmapped array lands in the row's first 64 bytes"
            }
            Self::GradientOverwritesLanes => {
                "a gradient fetch from a 3D texture or cubemap, in one arm of a divergent branch, can overwrite the results of another arm's fetch"
            }
            Self::ViewFormatNoneRefused => {
                "a view that keeps its array's format by naming the format NONE is refused"
            }
            Self::QueryNotFound => {
                "a kernel that asks txq for the layer count, level count or normalized flag compiles, but cannot be found in its module"
            }
            Self::BorderNotReadBack => "an object's border colour reads back as zeros",
            Self::PitchNotReadBack => {
                "the pitch of an object over one row of pitched memory reads back as 0"
            }
            Self::MissingViewReadBack => "asking for the view of an object that has none succeeds",
        }
    }

    /// The rule of `docs/contract.md` that it breaks.
    pub fn rule(self) -> &'static str {
        match self {
            Self::UnusedAxisBorder => "FLT-2",
            Self::NegativeOffsetBorder | Self::MirrorOffsetSaturates => "PTX-3",
            Self::CubeViewCountsFaces => "VIEW-4",
            Self::StaleMipFilter => "REF-11",
            Self::CopyLosesOffset => "ARR-12",
            Self::GradientOverwritesLanes => "PTX-1",
            Self::ViewFormatNoneRefused => "VIEW-2",
            Self::QueryNotFound => "PTX-10",
            Self::BorderNotReadBack | Self::PitchNotReadBack => "OBJ-9",
            Self::MissingViewReadBack => "OBJ-10",
        }
    }
}

/// Whether any fetch of this kind can be a known deviation.
pub fn possible(source: &Source, instruction: &Instruction) -> bool {
    skips_cubes(source)
        || may_saturate(source, instruction)
        || second_axis(source, instruction).is_some()
}

/// The deviation that gives `words`, which the documents do not allow.
pub fn explains(
    source: &Source,
    instruction: &Instruction,
    point: &Point,
    words: [u32; 4],
    used: usize,
) -> Option<Deviation> {
    if skips_cubes(source) {
        let unit = documented::Unit::new(*source, *instruction).counting_faces();
        return unit
            .allowed(point)
            .contains(words, used)
            .then_some(Deviation::CubeViewCountsFaces);
    }
    let (mut source, mut instruction, mut point) = (*source, *instruction, *point);
    if let Some(deviation) = second_axis(&source, &instruction) {
        source.layout.shape = Shape::D2;
        (point.at[1], point.dx[1], point.dy[1]) = (0, Float::ZERO, Float::ZERO);
        let row = -i32::from(deviation == Deviation::NegativeOffsetBorder);
        instruction.offset = instruction.offset.map(|[x, ..]| [x, row, 0]);
        if documented::Unit::new(source, instruction)
            .allowed(&point)
            .contains(words, used)
        {
            return Some(deviation);
        }
    }
    let x = saturated_x(&source, &instruction, &point)?;
    let allowed = documented::Unit::new(source, instruction)
        .with_x(x)
        .allowed(&point);
    allowed
        .contains(words, used)
        .then_some(Deviation::MirrorOffsetSaturates)
}

/// A tap's index has 18 bits, which the two halves of the widest mirror period fill. This is the
/// centre of the last texel that it can name.
const LAST_POSITION: f64 = (1 << 18) as f64 - 0.5;

/// How many texels past its coordinate an anisotropic probe may lie.
fn probe_reach(source: &Source, instruction: &Instruction) -> f64 {
    if instruction.op == Op::Grad && source.sampler.anisotropy > 1 {
        8.0
    } else {
        0.0
    }
}

fn x_offset(instruction: &Instruction) -> f64 {
    instruction.offset.map_or(0.0, |[x, ..]| x.into())
}

fn may_saturate(source: &Source, instruction: &Instruction) -> bool {
    let period = 2.0 * f64::from(source.layout.viewed_extent(source.view)[0]);
    period + x_offset(instruction) + probe_reach(source, instruction) > LAST_POSITION
        && source.sampler.effective_address(0) == Address::Mirror
        && source.layout.resource != Resource::Linear
        && !instruction.op.takes_integers()
}

/// The range of normalized x, offset included, that a saturated fetch reads around.
fn saturated_x(source: &Source, instruction: &Instruction, point: &Point) -> Option<[f64; 2]> {
    let width = f64::from(source.layout.viewed_extent(source.view)[0]);
    let u = f64::from(point.floats()[0]);
    let x = (u - 2.0 * (u / 2.0).floor()) * width + x_offset(instruction);
    let reach = probe_reach(source, instruction);
    // Only some of a line of probes may be stopped.
    let centre = if reach > 0.0 { x } else { LAST_POSITION };
    let ends = [centre.min(LAST_POSITION), centre.max(LAST_POSITION)];
    (may_saturate(source, instruction) && x + reach > LAST_POSITION)
        .then(|| ends.map(|end| end / width - 2.0))
}

fn skips_cubes(source: &Source) -> bool {
    source.layout.shape == Shape::CubeLayered && source.view.is_some_and(|view| view.layers[0] > 0)
}

/// A 1D array is fetched as a 2D one at y = 0, which is the upper edge of its only row. The sign
/// of a negative offset spills into the y offset, and moves the fetch off that row.
fn second_axis(source: &Source, instruction: &Instruction) -> Option<Deviation> {
    let Source {
        layout, sampler, ..
    } = source;
    let has_border_rows = layout.resource.is_array()
        && layout.shape == Shape::D1
        && sampler.address[1] == Address::Border
        && matches!(instruction.op, Op::Tex | Op::Level | Op::Grad);
    if !has_border_rows {
        None
    } else if instruction.offset.is_some_and(|[x, ..]| x < 0) {
        Some(Deviation::NegativeOffsetBorder)
    } else {
        (sampler.filter == Filter::Linear).then_some(Deviation::UnusedAxisBorder)
    }
}

/// How many bytes into a row a copy really starts, if that is not the `offset` it was given.
pub fn misplaced_offset(layout: &Layout, via: Via, offset: usize) -> Option<usize> {
    let is_prone = layout.resource == Resource::Mipmapped
        && matches!(layout.shape, Shape::D1Layered | Shape::D2Layered)
        && (via == Via::Host || (via == Via::Device && layout.format.is_compressed()));
    (is_prone && offset >= 1 << 16).then_some(offset % 64)
}

/// The case with each copy where NVIDIA's driver puts it, if it misplaces any.
pub fn with_misplaced_copies(case: &Case) -> Option<Case> {
    let mut moved = None;
    for (index, step) in case.steps.iter().enumerate() {
        let Step::Write {
            texture,
            via,
            region: Some(mut region),
            ref texels,
        } = *step
        else {
            continue;
        };
        let layout = &case.textures[texture].layout;
        let element = layout.element_bytes();
        if let Some(offset) = misplaced_offset(layout, via, region.origin[0] as usize * element) {
            // A pattern would give other bytes in another place.
            let texels = Texels::Bytes(texels.bytes(layout, Some(region)));
            region.origin[0] = (offset / element) as u32;
            moved.get_or_insert_with(|| case.alone()).steps[index] = Step::Write {
                texture,
                via,
                region: Some(region),
                texels,
            };
        }
    }
    moved
}

/// Whether one arm of a divergent branch has a fetch that Hopper's driver does in a routine of its
/// own. That routine can undo a fetch or load that lanes in another arm still wait for.
pub fn gradient_overwrites_lanes(case: &Case) -> bool {
    let calls_routine =
        |fetch: &Fetch| fetch.instruction.op == Op::Grad && case.shape_of(fetch).coordinates() == 3;
    case.kernel.branch == Branch::Divergent
        && case.fetches.len() > 1
        && case.fetches.iter().any(calls_routine)
}

/// Why a case must not be launched on a device, if it must not. What the gradient routine
/// overwrites can be an address.
pub fn forbids_launch(case: &Case, device: &Environment) -> Option<&'static str> {
    (gradient_overwrites_lanes(case) && !device.simulated && device.capability() >= Some(90))
        .then_some("the known deviation gradient-overwrites-lanes may fault the device")
}

/// The deviation that makes a valid case fail in this way.
pub fn explains_failure(case: &Case, failure: &Failure) -> Option<Deviation> {
    const INVALID_VALUE: u32 = 1;
    const NOT_FOUND: u32 = 500;
    let is_unlinked_query = |fetch: &Fetch| {
        let Instruction { op, query, .. } = fetch.instruction;
        op == Op::Query && matches!(query, Query::ArraySize | Query::Levels | Query::Normalized)
    };
    // A plain format has a code of its own for views, which is sent instead.
    let names_no_format = |texture: &Texture| {
        !texture.layout.format.is_plain() && texture.view.is_some_and(|view| view.format.is_none())
    };
    let Failure::Error { call, code } = failure else {
        return None;
    };
    match (call.as_str(), *code) {
        ("cuModuleGetFunction", NOT_FOUND) if case.fetches.iter().any(is_unlinked_query) => {
            Some(Deviation::QueryNotFound)
        }
        ("cuTexObjectCreate", INVALID_VALUE) if case.textures.iter().any(names_no_format) => {
            Some(Deviation::ViewFormatNoneRefused)
        }
        _ => None,
    }
}

/// The deviation that makes a getter return this. A getter's code is a field named after it.
pub fn explains_readback(bound: &Bound, readback: &Readback) -> Option<Deviation> {
    if readback.binding != Binding::Object || readback.got != 0 {
        return None;
    }
    match readback.field.as_str() {
        "cuTexObjectGetResourceViewDesc" => Some(Deviation::MissingViewReadBack),
        "pitchInBytes" if bound.layout.extent[1] == 1 => Some(Deviation::PitchNotReadBack),
        field if field.starts_with("borderColor") => Some(Deviation::BorderNotReadBack),
        _ => None,
    }
}
