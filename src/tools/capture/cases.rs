//! From a record of the log to a case, and to words about what it lacks.

use super::log::{Descriptors, Moment, Obstacle, Record, VERSIONS, Version};
use crate::{
    case::{
        Allocator, Binding, Case, Fetch, Instruction, Layout, Limits, Op, Pattern, Placement,
        Point, Points, Resource, Texels, Texture, View,
    },
    device::cuda::{abi::*, code, decode},
};

pub fn layout(given: &Descriptors) -> Result<Layout, String> {
    let (resource, array) = (&given.resource, &given.array);
    let (layout, format, channels) = match resource.kind {
        RESOURCE_ARRAY | RESOURCE_MIPMAPPED if array.width == 0 => {
            return Err("the driver did not describe its array".into());
        }
        RESOURCE_ARRAY | RESOURCE_MIPMAPPED => {
            let levels = (resource.kind == RESOURCE_MIPMAPPED).then_some(given.levels);
            let mut layout = decode::array(array, levels);
            if let Some(level) = layout.as_mut().filter(|_| is_one_of_several_levels(given)) {
                level.allocator = Allocator::MipLevel;
            }
            if let Some((plane, video)) = layout
                .as_mut()
                .zip(decode::video_format(given.whole_format))
            {
                plane.allocator = Allocator::Video;
                plane.placement = Placement::plane(video, given.plane);
            }
            (layout, array.format, array.channels)
        }
        RESOURCE_LINEAR | RESOURCE_PITCH2D => {
            let offset = (resource.handle % u64::from(Limits::DOCUMENTED.base_alignment)) as u32;
            let layout = decode::memory(resource).map(|layout| Layout { offset, ..layout });
            (layout, resource.format, resource.channels)
        }
        kind => return Err(format!("{kind} is no resource type")),
    };
    layout.ok_or(format!(
        "a case cannot hold its format ({format:#x} with {channels} channels) or its extent"
    ))
}

/// The only level of a mipmapped array lies in memory as a plain array does. Level 0 of several does not.
fn is_one_of_several_levels(given: &Descriptors) -> bool {
    given.resource.kind == RESOURCE_ARRAY && given.is_level != 0 && given.levels > 1
}

/// A program's coordinates are not seen. These are the first texel's centre, a place between
/// texels, the last texel's centre and a place outside.
fn sample_fetch(texture: &Texture) -> Fetch {
    let Texture {
        layout, sampler, ..
    } = texture;
    let extent = layout.viewed_extent(texture.view);
    let on_axes = |place: fn(f32) -> f32| {
        Point::at_floats(std::array::from_fn(|axis| {
            let size = extent[axis] as f32;
            match (axis < layout.shape.axes(), sampler.normalized) {
                (false, _) => 0.0,
                (true, false) => place(size),
                (true, true) => place(size) / size,
            }
        }))
    };
    let points = if layout.resource == Resource::Linear {
        [0, extent[0] / 2, extent[0].saturating_sub(1)]
            .map(|index| Point::at_integers([index.cast_signed(), 0, 0]))
            .into()
    } else if layout.shape.is_cube() {
        [[1.0, 0.25, 0.5], [0.5, -1.0, 0.25], [0.25, 0.5, 1.0]]
            .map(Point::at_floats)
            .into()
    } else {
        [|_| 0.5, |n| n / 2.0 + 0.25, |n| n - 0.5, |n| n + 0.5]
            .map(on_axes)
            .into()
    };
    let instruction = Instruction {
        op: match layout.resource {
            Resource::Linear => Op::Index,
            Resource::Mipmapped => Op::Level,
            Resource::Array | Resource::Pitch2d => Op::Tex,
        },
        result: texture.bound(0).result(),
        ..Instruction::default()
    };
    Fetch::new(instruction, Points::List(points))
}

/// The descriptors in a case's terms, or why there are none. The case may be too large to be valid.
pub fn decoded(given: &Descriptors) -> Result<Case, String> {
    let TextureDesc {
        address,
        filter,
        mip_filter,
        ..
    } = given.sampler;
    let view = (given.has_view != 0).then(|| {
        decode::view(&given.view).ok_or(format!("{:#x} is no view format", given.view.format))
    });
    let layout = layout(given)?;
    if layout.extent.contains(&0) {
        return Err("it has no texels. Fix: give it a size of at least one texel".into());
    }
    let texture = Texture {
        layout,
        texels: Texels::Generated {
            pattern: Pattern::Ramp,
            seed: 0,
        },
        view: view.transpose()?.map(|view| View {
            unnamed: view.format.is_none(),
            ..view
        }),
        sampler: decode::sampler(&given.sampler).ok_or(format!(
            "the address modes {address:?} or the filters {filter} and {mip_filter} are not CUDA's. \
             Fix: zero the texture descriptor before filling it in"
        ))?,
    };
    let fetch = sample_fetch(&texture);
    Ok(Case {
        binding: match given.is_reference {
            0 => Binding::Object,
            _ => Binding::Reference,
        },
        ..Case::plain(texture, fetch)
    })
}

/// The case with a pattern in place of its texels, or why there is none.
pub fn without_texels(given: &Descriptors) -> Result<Case, String> {
    let mut case = decoded(given)?;
    let layout = &mut case.textures[0].layout;
    if !layout.suits_allocator() {
        *layout = layout.allocated_by(Allocator::Plain);
    }
    case.validate().map_err(|invalid| invalid.cause)?;
    Ok(case)
}

/// Such as `before launch 2 (blur)`.
pub fn when(record: &Record, version: &Version, kernel: Option<&String>) -> String {
    let number = version.launch;
    let launch = match (version.after_graph, kernel) {
        (0, None) => format!("before launch {number}"),
        (0, Some(kernel)) => format!("before launch {number} ({kernel})"),
        _ => format!("after launch {number}, which was a graph"),
    };
    match record.moments()[0] {
        None | Some(Moment::Creation) => "when the texture was created".into(),
        Some(Moment::Release) => "when the texture or its memory was released".into(),
        Some(Moment::Launch) => launch,
        Some(Moment::Passed) => format!("{launch}, which was given the texture"),
    }
}

/// The texels that the program used, or may have used, and that no case holds.
pub fn left_out(record: &Record) -> Vec<String> {
    let why = record.obstacle().map(|obstacle| match obstacle {
        Obstacle::TooLarge => "a case holds at most 1 GiB".into(),
        Obstacle::NoRoom => "--max-bytes was used up".into(),
        Obstacle::NotWritten => "memory or the temporary folder was full".into(),
        Obstacle::Capturing => "a stream was being captured into a graph".into(),
        Obstacle::Busy => "the stream's earlier work did not end in time".into(),
        Obstacle::NotCopied => format!("copying them returned {}", code::describe(record.error)),
        Obstacle::NotReadable => "a sparse array, or one that is mapped later, is not read".into(),
        Obstacle::TakenAway => "another thread released their memory".into(),
    });
    let [kept, best] = record.moments();
    let which = match record.versions()[..] {
        [] => "the texels",
        _ if kept < best => "the texels at the time of use",
        _ => "some states of the texels",
    };
    let unseen = (record.skipped > 0).then(|| match record.versions().len() {
        0 => "the texels, since no launch followed the creation of so large a texture".into(),
        VERSIONS => format!("states of the texels after the first {VERSIONS}"),
        _ => "any change to the texels at launches that were not looked at".into(),
    });
    let is_plain =
        |layout: Layout| layout.allocator == Allocator::MipLevel && !layout.suits_allocator();
    let plain = layout(&record.given).is_ok_and(is_plain);
    let plain = plain.then(|| {
        "that the array is a mip level, which a case can say only of a smaller one".into()
    });
    let missing = why.map(|why: String| format!("{which}, since {why}"));
    missing.or(unseen).into_iter().chain(plain).collect()
}
