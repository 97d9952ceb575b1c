//! The known deviations that a program's calls show, by the recognizers that the judge uses.
//!
//! One that needs a certain instruction or operand in the kernel, such as a texel offset, is not seen.

use super::{
    kernels,
    memory::{Memories, Place},
    refusals,
};
use crate::{
    case::{
        Allocator, Binding, Case, CopyEnd, CopyEnds, Failure, Fetch, Filter, Format, Instruction,
        Layout, Mask, Named, Op, Pattern, Point, Points, Query, Readback, Resource, Sampler, Shape,
        Texture, Tiling,
    },
    device::cuda::{abi::*, decode, encode},
    explain::diagnose::spell,
    model::{
        deviation::{self, Deviation, Deviations},
        documented::allows_readback,
        hopper::Unit,
    },
    tools::capture::{
        journal::Call,
        log::Plain,
        problem::{Kind, Problem},
    },
};
use memmap2::MmapMut;

fn met(deviation: Deviation, call: &str, what: &str) -> Problem {
    let message = format!(
        "{call} meets the known deviation {deviation}: {}. It was called for {what}",
        deviation.summary()
    );
    Problem {
        deviation: Some(deviation),
        ..Problem::new(Kind::KnownDeviation, call, message, deviation.entry().fix)
            .warning_if(!deviation.breaks_a_rule())
    }
}

/// For a deviation that shows only in texels, which the calls do not tell to be right or wrong.
fn predicted(deviation: Deviation, call: &str, what: &str) -> Problem {
    Problem {
        needs_trial: deviation.breaks_a_rule(),
        ..met(deviation, call, what)
    }
}

/// Those of a plain fetch from the case's texture, in its last layer. `binds` are the kinds of
/// memory that a reference has been bound to.
pub fn of_texture(case: &Case, call: &str, binds: &[Resource]) -> Vec<Problem> {
    let (texture, fetch) = (&case.textures[0], &case.fetches[0]);
    let Texture {
        layout, sampler, ..
    } = texture;
    // The conditions do not depend on the texels. These zeros take no memory, however many they are.
    let Ok(texels) = MmapMut::map_anon(layout.bytes()) else {
        return Vec::new();
    };
    let (source, instruction) = (texture.bound(0).source(&texels), fetch.instruction);
    let Points::List(points) = &fetch.points else {
        return Vec::new();
    };
    let of_point = |point: &Point| {
        let point = Point {
            layer: layout.layers - 1,
            ..*point
        };
        let explained = || {
            let words = Unit::new(source, instruction).fetch(&point);
            deviation::explains(&source, &instruction, &point, words, Mask::ALL)
        };
        deviation::strays(&source, &instruction, &point).or_else(explained)
    };
    let rebound = deviation::after_binds(binds).filter(|_| sampler.mip_filter == Filter::Linear);
    let all: Deviations = points
        .iter()
        .filter_map(of_point)
        .chain(rebound.map(|it| it.0))
        .collect();
    let what = format!("a texture on {}", spell::layout(layout));
    all.iter()
        .map(|deviation| predicted(deviation, call, &what))
        .collect()
}

/// Whether a deviation's change to the ends makes other bytes arrive.
fn matters(given: &CopyEnds, taken: &CopyEnds, copy: &Copy3d) -> bool {
    let ends = [
        (given.from, taken.from, copy.from),
        (given.to, taken.to, copy.to),
    ];
    let is_moved = |(given, taken, side): (CopyEnd, CopyEnd, CopySide)| {
        given.x_bytes != taken.x_bytes
            || (taken.ignores_height && side.height > 1 && copy.depth > 1)
    };
    // Whether a row is misaligned depends on its number modulo 4 at most.
    let is_repeated = || {
        let rows: Vec<u8> = (0..251)
            .cycle()
            .take(copy.row_bytes * copy.height.min(4))
            .collect();
        taken.repeat.apply(0, rows.clone()) != rows
    };
    taken.strays || ends.into_iter().any(is_moved) || (taken.repeat.period > 0 && is_repeated())
}

pub fn of_copy(call: &Call, copy: &Copy3d, places: [Option<&Place>; 2]) -> Vec<Problem> {
    let sides = [(&copy.from, places[0]), (&copy.to, places[1])];
    let arrays = sides.map(|(_, place)| place.and_then(Place::layout));
    let is_unknown_array = |(side, place): &(&CopySide, Option<&Place>)| {
        side.memory == MEMORY_ARRAY && place.is_none()
    };
    let Some(array) = arrays[0]
        .or(arrays[1])
        .filter(|_| !sides.iter().any(is_unknown_array))
    else {
        return Vec::new();
    };
    let changes = |deviation: Deviation, is_unknown_on_host: bool| {
        let [from, to] = sides.map(|(side, place)| CopyEnd {
            array: place.and_then(Place::layout),
            region: (place
                .and_then(|it| Some(decode::copied(side, copy, &it.layout()?, it.level))))
            .unwrap_or_default(),
            on_host: side.memory == MEMORY_HOST || (place.is_none() && is_unknown_on_host),
            x_bytes: side.x_bytes,
            start: side.device as usize % 512 + side.start(),
            pitch: side.pitch,
            ignores_height: false,
        });
        let given = CopyEnds {
            from,
            to,
            row_bytes: copy.row_bytes,
            repeat: Default::default(),
            strays: false,
        };
        let others = Deviation::ALL.iter().copied().filter(|&it| it != deviation);
        matters(&given, &deviation::copy_ends(given, others.collect()), copy)
    };
    // A pointer that no watched call returned may be to the host or the device, so it must not matter which.
    let all = Deviation::ALL
        .iter()
        .filter(|&&it| changes(it, false) && changes(it, true));
    let what = || {
        format!(
            "{}, where the array is {}",
            refusals::describe_copy(copy),
            spell::layout(&array)
        )
    };
    all.map(|&deviation| predicted(deviation, call.name, &what()))
        .collect()
}

/// `entries` is the list of a `cuMemMapArrayAsync`.
pub fn of_mapping(call: &Call, entries: &[u8], memories: &Memories) -> Vec<Problem> {
    let entries = entries.chunks_exact(size_of::<MapInfo>());
    let entries = Vec::from_iter(entries.filter_map(MapInfo::from_bytes));
    let tails = entries
        .iter()
        .map(|it| it.subresource_kind == SUBRESOURCE_TAIL);
    let dropped = deviation::first_dropped(tails).map(|entry| {
        let what = format!("a list whose first tail is entry {entry}");
        predicted(Deviation::ListEndsAtTail, call.name, &what)
    });
    let tiles = entries.iter().map_while(|entry| {
        let layout = memories.live_array(entry.resource)?.layout();
        let layout = layout.filter(|it| it.allocator == Allocator::Tiled)?;
        Some((Tiling::of(&layout), decode::subresource(&layout, entry)?))
    });
    // No run of texfuzz's own can tell whether this driver still does it.
    let overrun = deviation::first_overrun(tiles).map(|overrun| {
        let what = format!(
            "a list whose entry {} is the first not to fit",
            overrun.entry
        );
        met(Deviation::ListOverflowsHeap, call.name, &what).warning_if(true)
    });
    dropped.into_iter().chain(overrun).collect()
}

/// `case` has the texture or the instruction that the call was refused for.
pub fn of_refusal(call: &Call, case: &Case, what: &str) -> Option<Problem> {
    let failure = Failure::Error {
        call: call.name.into(),
        code: call.result,
    };
    let problem = met(
        deviation::explains_failure(case, &failure)?,
        call.name,
        what,
    );
    Some(problem.warning_if(false))
}

/// For a kernel that is in a module's PTX, and that the driver did not find.
pub fn of_missing_kernel(call: &Call, ptx: &str, name: &str) -> Option<Problem> {
    let (_, body) = kernels::entry(ptx, name)?;
    let queries = [
        (Query::ArraySize, "array_size"),
        (Query::Levels, "num_mipmap_levels"),
        (Query::Normalized, "normalized_coords"),
    ];
    let (query, _) = queries
        .into_iter()
        .find(|(_, word)| body.contains(&format!("txq.{word}")))?;
    // The recognizer takes a case, of which only the instruction is known.
    let layout = Layout::array(Shape::D1, Format::F32, 1, [1; 3]);
    let texture = Texture::new(layout, Pattern::Zero.texels(0), Sampler::default());
    let instruction = Instruction {
        op: Op::Query,
        query,
        ..Instruction::default()
    };
    let case = Case::plain(texture, Fetch::new(instruction, Points::List(Vec::new())));
    of_refusal(
        call,
        &case,
        &format!("the kernel {}", kernels::demangled(name)),
    )
}

/// `got` is the struct that a getter of the texture's object filled in.
pub fn of_getter(call: &Call, texture: &Texture, got: &[u8]) -> Option<Problem> {
    let fields: Vec<(String, u64, u64)> = match call.name {
        "cuTexObjectGetTextureDesc" => {
            let pairs = (0..)
                .zip(encode::texture(&texture.sampler).border)
                .zip(TextureDesc::from_bytes(got)?.border);
            let field = |((index, set), got): ((u32, f32), f32)| {
                (
                    format!("borderColor[{index}]"),
                    set.to_bits().into(),
                    got.to_bits().into(),
                )
            };
            pairs.map(field).collect()
        }
        "cuTexObjectGetResourceDesc" => {
            let got = ResourceDesc::from_bytes(got)?.pitch as u64;
            vec![("pitchInBytes".into(), texture.layout.pitch.into(), got)]
        }
        // The getter of a view that does not exist must fail, and its code counts as a field.
        name => vec![(
            name.into(),
            texture.view.is_none().into(),
            call.result.into(),
        )],
    };
    let bound = texture.bound(0);
    let explain = |(field, set, got)| {
        let readback = Readback {
            binding: Binding::Object,
            step: 0,
            field,
            set,
            got,
        };
        let is_wrong = set != got && !allows_readback(&bound, &readback);
        deviation::explains_readback(&bound, &readback).filter(|_| is_wrong)
    };
    let what = format!("a texture on {}", spell::layout(&texture.layout));
    Some(met(fields.into_iter().find_map(explain)?, call.name, &what))
}
