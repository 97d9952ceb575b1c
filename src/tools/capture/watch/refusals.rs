//! The requirement that a refused call broke.

use super::memory::{Memories, Place, linear_rows};
use crate::{
    case::{Limits, MAX_TEXTURE_BYTES},
    device::cuda::{abi::*, code, decode, encode},
    explain::diagnose::spell,
    text::{count, tuple},
    tools::capture::{
        cases,
        journal::Call,
        log::Descriptors,
        problem::{Kind, Problem},
    },
};

/// What is wrong, and the fix.
pub type Broken = (String, String);

fn broken(problem: String, fix: impl Into<String>) -> Option<Broken> {
    Some((problem, fix.into()))
}

/// Other codes tell of the machine, or of a kernel that faulted earlier.
pub fn is_refused(call: &Call) -> bool {
    [
        code::INVALID_VALUE,
        code::INVALID_HANDLE,
        code::NOT_SUPPORTED,
    ]
    .contains(&call.result)
}

/// `asked` says what the call was given, in case no requirement is known to be broken.
pub fn refused(call: &Call, asked: &str, broken: Option<Broken>) -> Problem {
    let Call { name, result, .. } = *call;
    let answer = code::describe(result);
    let (message, fix) = match broken {
        Some((problem, fix)) => (format!("{name} returned {answer}: {problem}"), fix),
        None => (
            format!("{name} returned {answer} for {asked}"),
            format!("compare the arguments with what cuda.h requires of {name}"),
        ),
    };
    Problem::new(Kind::RefusedCall, name, message, fix)
}

fn destroyed(role: &str, place: Option<&Place>, handle: u64) -> Option<Broken> {
    if handle == 0 {
        return broken(
            format!("the {role} is null"),
            "check what the call that should have made it returned",
        );
    }
    let call = place?.memory.borrow().released_by.clone()?;
    broken(
        format!("the {role} was destroyed by {call}"),
        "destroy it after its last use",
    )
}

pub fn describe_array(shape: &ArrayDesc) -> String {
    let ArrayDesc {
        width,
        height,
        depth,
        format,
        channels,
        flags,
    } = *shape;
    format!(
        "a size of {width} x {height} x {depth}, format {format:#x}, {} and flags {flags:#x}",
        count(channels, "channel")
    )
}

pub fn of_array(shape: &ArrayDesc, levels: Option<u32>) -> Option<Broken> {
    let ArrayDesc {
        width,
        height,
        depth,
        channels,
        flags,
        ..
    } = *shape;
    let (is_cube, is_layered) = (
        flags & CUDA_ARRAY3D_CUBEMAP != 0,
        flags & CUDA_ARRAY3D_LAYERED != 0,
    );
    if width == 0 {
        broken("the width is 0".into(), "give a width of at least 1")
    } else if !(1..=4).contains(&channels) {
        broken(
            format!("a texel has 1, 2 or 4 channels, not {channels} (ARR-3)"),
            "set NumChannels",
        )
    } else if is_cube && width != height {
        broken(
            format!("a cube's face is {width} x {height} (ARR-2)"),
            "make the face square",
        )
    } else if is_cube && (depth == 0 || depth % 6 != 0 || (depth > 6 && !is_layered)) {
        broken(
            format!("a cubemap's depth is {depth} (ARR-2)"),
            "give a depth of 6 for each cube",
        )
    } else if is_layered && depth == 0 {
        broken(
            "a layered array has a depth of 0".into(),
            "give the number of layers as the depth",
        )
    } else if !is_layered && height == 0 && depth > 0 {
        broken(
            format!("the depth is {depth}, but the height is 0"),
            "give a height, or set the layered flag",
        )
    } else {
        let mut given = Descriptors {
            array: *shape,
            levels: levels.unwrap_or(0),
            ..Descriptors::default()
        };
        given.resource.kind = levels.map_or(RESOURCE_ARRAY, |_| RESOURCE_MIPMAPPED);
        // A sampler that every array allows.
        given.sampler.flags = CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_SRGB;
        misuse(&given)
    }
}

fn misuse(given: &Descriptors) -> Option<Broken> {
    let misuse = cases::decoded(given).ok()?.misuse(&Limits::DOCUMENTED)?;
    (!misuse.harmless).then(|| (format!("{} ({})", misuse.problem, misuse.rule), misuse.fix))
}

pub fn describe_texture(given: &Descriptors) -> String {
    cases::layout(given).map_or("a texture".into(), |it| {
        format!("a texture on {}", spell::layout(&it))
    })
}

pub fn of_texture(given: &Descriptors, memories: &Memories) -> Option<Broken> {
    let ResourceDesc {
        kind,
        handle,
        format,
        channels,
        ..
    } = given.resource;
    let TextureDesc {
        address,
        filter,
        mip_filter,
        ..
    } = given.sampler;
    let is_array = kind <= RESOURCE_MIPMAPPED;
    if kind > RESOURCE_PITCH2D {
        return broken(
            format!("{kind} is no resource type"),
            "zero the resource descriptor, and set resType",
        );
    } else if let Some(gone) = destroyed(
        "texture's memory",
        memories.array(handle).filter(|_| is_array).as_ref(),
        handle,
    ) {
        return Some(gone);
    } else if decode::sampler(&given.sampler).is_none() {
        let problem = format!(
            "the address modes {address:?} or the filters {filter} and {mip_filter} are not CUDA's"
        );
        return broken(problem, "zero the texture descriptor before filling it in");
    } else if !is_array && (format == 0 || channels == 0) {
        return broken(
            "the memory has no format or no channels".into(),
            "set the format and the channel count in the resource descriptor",
        );
    }
    let layout = cases::layout(given).ok()?;
    let (row_bytes, pitch) = (layout.row_bytes(), layout.pitch as usize);
    if layout.extent.contains(&0) {
        return broken(
            "the texture has no texels".into(),
            "give a size of at least one texel; linear memory counts it in bytes",
        );
    } else if kind == RESOURCE_PITCH2D && pitch < row_bytes {
        return broken(
            format!("a row takes {row_bytes} bytes, more than the pitch of {pitch}"),
            "give the width in texels and the pitch in bytes",
        );
    }
    let past_end = || {
        let place = memories
            .at(handle)
            .filter(|_| !is_array && layout.footprint() <= MAX_TEXTURE_BYTES)?;
        let span = (layout.extent[1] as usize - 1) * layout.row_stride() + row_bytes;
        overrun("texture", &place, span)
    };
    let wrong_view = || {
        let wanted = encode::view(
            &layout,
            &decode::view(&given.view).filter(|_| is_array && given.has_view != 0)?,
        );
        let [has, needs] = [given.view, wanted].map(|it| tuple([it.width, it.height, it.depth]));
        broken(
            format!("the view's size is {has}, and the array's is {needs}"),
            "give the view the array's size",
        )
        .filter(|_| has != needs)
    };
    misuse(given).or_else(past_end).or_else(wrong_view)
}

pub fn of_surface(array: u64, resource_kind: u32, memories: &Memories) -> Option<Broken> {
    if resource_kind != RESOURCE_ARRAY {
        return broken(
            format!("the resource type is {resource_kind}, and a surface needs an array"),
            "give an array, or one level of a mipmapped array",
        );
    }
    let place = memories.array(array);
    destroyed("array", place.as_ref(), array).or_else(|| {
        let layout = place?.layout().filter(|it| !it.surface)?;
        broken(
            format!("{} lacks the surface flag", spell::layout(&layout)),
            "create the array with CUDA_ARRAY3D_SURFACE_LDST (cudaArraySurfaceLoadStore)",
        )
    })
}

pub fn of_level(whole: u64, level: u32, memories: &Memories) -> Option<Broken> {
    let place = memories.array(whole);
    destroyed("mipmapped array", place.as_ref(), whole).or_else(|| {
        let levels = place?.layout()?.levels;
        broken(
            format!("there is no level {level} among {levels} (ARR-7)"),
            format!("ask for a level below {levels}"),
        )
        .filter(|_| level >= levels)
    })
}

/// `span` is counted from the place.
fn overrun(role: &str, place: &Place, span: usize) -> Option<Broken> {
    let room = place.memory.borrow().bytes - place.offset;
    let problem =
        format!("the {role} spans {span} bytes, but its allocation has {room} from there");
    broken(
        problem,
        "check the sizes and the pitch against the allocation's",
    )
    .filter(|_| span > room)
}

pub fn describe_copy(copy: &Copy3d) -> String {
    let side = |it: &CopySide| match it.memory {
        MEMORY_ARRAY => "an array".into(),
        _ if it.pitch == 0 => "linear memory".into(),
        _ if copy.depth == 1 => format!("memory of pitch {}", it.pitch),
        _ => format!("memory of pitch {} and height {}", it.pitch, it.height),
    };
    let rows = match (copy.height, copy.depth) {
        (1, 1) => String::new(),
        (rows, 1) => format!("{} of ", count(rows, "row")),
        (rows, slices) => format!("{} of {} of ", count(slices, "slice"), count(rows, "row")),
    };
    format!(
        "a copy of {rows}{} from {} to {}",
        count(copy.row_bytes, "byte"),
        side(&copy.from),
        side(&copy.to)
    )
}

pub fn of_copy(copy: &Copy3d, memories: &Memories) -> Option<Broken> {
    let of_side = |role, side: &CopySide| match (side.memory, memories.of_side(side)) {
        (MEMORY_ARRAY, place) => {
            destroyed(&format!("{role} array"), place.as_ref(), side.array as u64)
                .or_else(|| of_array_side(role, side, copy, &place?))
        }
        (0 | 5.., _) => broken(
            format!("the {role}'s memory type is {}", side.memory),
            "set it to host, device, array or unified",
        ),
        (_, place) => of_linear_side(role, side, copy, place),
    };
    of_side("source", &copy.from).or_else(|| of_side("destination", &copy.to))
}

fn of_array_side(role: &str, side: &CopySide, copy: &Copy3d, place: &Place) -> Option<Broken> {
    let ([row_bytes, rows, slices], element) =
        (place.level_size()?, place.layout()?.element_bytes());
    let axes = [
        (
            side.x_bytes,
            copy.row_bytes,
            row_bytes,
            "byte",
            " a row",
            "the runtime's cudaMemcpy3D counts the width in texels, and every other copy in bytes",
        ),
        (
            side.y,
            copy.height,
            rows,
            "row",
            "",
            "check the height and the y offset",
        ),
        (
            side.z,
            copy.depth,
            slices,
            "slice",
            "",
            "check the depth and the z offset",
        ),
    ];
    for (start, size, limit, unit, each, hint) in axes {
        if start.saturating_add(size) > limit {
            let problem = format!(
                "the copy takes {}{each} from {start} on, but the {role} array has {limit}",
                count(size, unit)
            );
            return broken(problem, format!("keep the copy inside the array; {hint}"));
        }
    }
    let (x, width) = (side.x_bytes, copy.row_bytes);
    let problem = format!(
        "{width} bytes from byte {x} on are no whole {element}-byte texels of the {role} array (ARR-12)"
    );
    broken(problem, "give the width and the x offset in bytes")
        .filter(|_| x % element != 0 || width % element != 0)
}

fn of_linear_side(
    role: &str,
    side: &CopySide,
    copy: &Copy3d,
    place: Option<Place>,
) -> Option<Broken> {
    let CopySide { pitch, height, .. } = *side;
    let (right, bottom) = (
        side.x_bytes.saturating_add(copy.row_bytes),
        side.y.saturating_add(copy.height),
    );
    let address = if side.memory == MEMORY_HOST {
        side.host as u64
    } else {
        side.device
    };
    let short_pitch = || {
        broken(
            format!("the {role} pitch of {pitch} bytes is below the row's {right}"),
            format!("give the pitch in bytes, at least {right}"),
        )
    };
    if address == 0 {
        destroyed(&format!("{role} pointer"), None, 0)
    } else if (1..right).contains(&pitch) {
        short_pitch()
    } else if (1..bottom).contains(&height) {
        let problem = format!(
            "the {role} height of {} is below the copy's {bottom}",
            count(height, "row")
        );
        broken(
            problem,
            format!("give the rows of one slice as the height, at least {bottom}"),
        )
    } else {
        place.and_then(|place| overrun(role, &place, linear_rows(0, side, copy).span().end))
    }
}
