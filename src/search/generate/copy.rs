//! Copy steps, at any place among a case's other steps.

use super::{choices::Choices, large::MOST_BYTES};
use crate::case::{
    Allocator, Case, Layout, Memcpy, Named, Peer, PeerMemory, Region, Route, Shape, Step,
};
use crate::random::Random;

const MOST_STEPS: usize = 2;
const STEP_LENGTH: usize = 52;
/// The bytes that [`add`] reads.
pub const LENGTH: usize = 3 + MOST_STEPS * STEP_LENGTH;
/// What a copy may fill and check, and what a rare one may.
const USUAL_BYTES: usize = 256 << 10;
const RARE_BYTES: usize = 2 << 20;

const ROUTES: [(Route, u32); 6] = [
    (Route::Memcpy3d, 40),
    (Route::Memcpy2d, 48),
    (Route::Unaligned2d, 32),
    (Route::Memcpy1d, 80),
    (Route::Batch, 28),
    (Route::Graph, 20),
];
const PEERS: [(PeerMemory, u32); 5] = [
    (PeerMemory::Pageable, 44),
    (PeerMemory::Pinned, 44),
    (PeerMemory::Device, 56),
    (PeerMemory::Array, 56),
    (PeerMemory::Mipmapped, 56),
];

const ALLOCATORS: [(Allocator, u32); 5] = [
    (Allocator::MipLevel, 64),
    (Allocator::Pitched, 64),
    (Allocator::StreamOrdered, 72),
    (Allocator::Virtual, 32),
    (Allocator::MappedHost, 24),
];

/// Perhaps gives a valid case's memory another allocator, launches it by a graph, and adds copies.
pub fn add(case: &mut Case, mut choices: Choices) {
    let (layout, is_small) = (
        case.textures[0].layout,
        case.textures[0].layout.footprint() <= RARE_BYTES,
    );
    let suits = |allocator| {
        let layout = layout.allocated_by(allocator);
        layout.suits_allocator()
            && layout.allocated_bytes() <= MOST_BYTES.max(layout.footprint())
            && (is_small || allocator != Allocator::MappedHost)
    };
    let varied = choices.chance(if layout.resource.is_array() { 3 } else { 8 });
    let allocator = choices.feature_among(&ALLOCATORS, suits);
    if varied && layout.allocator == Allocator::Plain && suits(allocator) {
        case.textures[0].layout.allocator = allocator;
    }
    case.launch.graph = choices.flag("graph", if case.steps.len() > 1 { 32 } else { 1 });
    for index in 0..MOST_STEPS {
        let mut choices = choices.section(STEP_LENGTH);
        // Only a large texture has far ends to aim at.
        let is_large = layout.extent.iter().any(|&n| n > 4096);
        let chance = if index > 0 {
            80
        } else if is_large {
            32
        } else {
            9
        };
        if !choices.flag("step=copy", chance) {
            return;
        }
        let texture = choices.below(case.textures.len() as u32) as usize;
        let place = choices.below(case.steps.len() as u32 + 1) as usize;
        let Some(copy) = choose(&mut choices, &case.textures[texture].layout, None) else {
            continue;
        };
        case.steps.insert(place, Step::Copy { texture, copy });
        if case.validate().is_err() {
            case.steps.remove(place);
        }
    }
}

/// A copy that a seed chooses.
pub fn any(random: &mut Random, layout: &Layout, route: Option<Route>) -> Option<Memcpy> {
    let mut bytes = [0; STEP_LENGTH];
    random.fill(&mut bytes);
    choose(&mut Choices::new(&bytes), layout, route)
}

/// Mostly gives the last batch of a case more copies, of any direction and with any peer.
pub fn lengthen_batch(case: &mut Case, random: &mut Random) {
    let is_batch =
        |step: &Step| matches!(step, Step::Copy { copy, .. } if copy.route == Route::Batch);
    let Some(mut last) = case.steps.iter().rposition(is_batch) else {
        return;
    };
    for _ in 0..random.pick(&[0, 1, 2, 3, 4, 6]) {
        let texture = random.below(case.textures.len() as u32) as usize;
        let Some(mut copy) = any(random, &case.textures[texture].layout, Some(Route::Batch)) else {
            continue;
        };
        copy.joined = true;
        case.steps.insert(last + 1, Step::Copy { texture, copy });
        match case.validate() {
            Ok(()) => last += 1,
            Err(_) => drop(case.steps.remove(last + 1)),
        }
    }
}

/// A part of an axis, often at or near one of its ends.
fn span(choices: &mut Choices, whole: u32) -> (u32, u32) {
    let (kind, [first, second]) = (
        choices.below(8),
        [choices.short(), choices.byte().into()].map(u64::from),
    );
    let (anywhere, few) = (
        ((first * u64::from(whole)) >> 16) as u32,
        (1 + second as u32 % 4).min(whole),
    );
    let some_of = |room: u32| 1 + ((second * u64::from(room)) >> 8) as u32;
    match kind {
        0 => (0, whole),
        1 => (0, some_of(whole)),
        2 => (whole - few, few),
        3 => (anywhere, whole - anywhere),
        4 | 5 => (anywhere, few.min(whole - anywhere)),
        _ => (anywhere, some_of(whole - anywhere)),
    }
}

/// Mostly nothing or a little, and now and then a distance beside a power of two.
fn gap(choices: &mut Choices, most_bits: u32) -> u32 {
    let (kind, byte) = (choices.below(16), u32::from(choices.byte()));
    match kind {
        0..7 => 0,
        7..14 => 1 + byte % 5,
        _ => (1 << (byte / 4 % (most_bits + 1))) + byte % 4 - 1,
    }
}

/// `route` is the only one that it may take, if there is one.
fn choose(choices: &mut Choices, layout: &Layout, route: Option<Route>) -> Option<Memcpy> {
    let mut region = layout.level(choices.below(layout.levels));
    for (origin, size) in region.origin.iter_mut().zip(&mut region.size) {
        (*origin, *size) = span(choices, *size);
    }
    let mut peer = Peer {
        counted: false,
        memory: choices.feature(&PEERS),
        shape: match (choices.chance(128), choices.pick(Shape::ALL)) {
            (true, any) => any,
            (false, _) => layout.shape,
        },
        level: choices.weighted(&[(0, 128), (1, 80), (2, 32), (5, 16)]),
        retyped: choices.flag("retyped-peer", 48),
        origin: [17, 8, 6].map(|bits| gap(choices, bits)),
        margin: [17, 8, 6].map(|bits| gap(choices, bits)),
        skew: choices.weighted(&[(0, 192), (1, 24), (2, 20), (7, 20)]),
    };
    // Far into a row as long as any kind of array can have.
    let (is_far, x) = (choices.chance(40), u32::from(choices.short() / 2));
    if is_far {
        peer.origin[0] = x >> (peer.level + 2 * u32::from(layout.format.is_compressed()));
    }
    let (asynchronous, outward) = (
        choices.flag("async-copy", 128),
        choices.flag("outward-copy", 128),
    );
    let most_bytes = if choices.chance(32) || is_far {
        RARE_BYTES
    } else {
        USUAL_BYTES
    };
    let by = |route| {
        shrunk(
            Memcpy {
                route,
                asynchronous,
                outward,
                ..Memcpy::new(region, peer)
            },
            layout,
            most_bytes,
        )
    };
    by(route.unwrap_or_else(|| choices.feature_among(&ROUTES, |route| by(route).is_some())))
}

/// The copy with its box cut down until it suits the route and the peer, and is cheap.
fn shrunk(mut copy: Memcpy, layout: &Layout, most_bytes: usize) -> Option<Memcpy> {
    let Peer { memory, shape, .. } = copy.peer;
    let most_rows = if copy.route == Route::Memcpy1d || (memory.is_array() && shape.axes() == 1) {
        1
    } else {
        u32::MAX
    };
    let most_slices = match shape {
        Shape::D1 | Shape::D2 if memory.is_array() => 1,
        Shape::Cube if memory.is_array() => 6,
        Shape::D1
        | Shape::D2
        | Shape::D3
        | Shape::D1Layered
        | Shape::D2Layered
        | Shape::Cube
        | Shape::CubeLayered => u32::MAX,
    };
    let Region { size, .. } = &mut copy.region;
    *size = [size[0], size[1].min(most_rows), size[2].min(most_slices)];
    for attempt in 0..4 {
        copy.tidy();
        let cost = |copy: &Memcpy| {
            copy.peer_side(layout)
                .0
                .bytes()
                .max(copy.dumped_bytes(layout) / 8)
        };
        if copy.is_valid(layout) && cost(&copy) <= most_bytes {
            return Some(copy);
        }
        // The far ends of the rows go last.
        let Memcpy { region, peer, .. } = &mut copy;
        for axis in [1, 2] {
            region.size[axis] = region.size[axis].min(3 - attempt.min(2));
            (peer.origin[axis], peer.margin[axis]) =
                (peer.origin[axis].min(2), peer.margin[axis].min(1));
        }
        if attempt > 0 {
            (region.size[0], peer.level, peer.margin[0]) = (
                region.size[0].min(67),
                peer.level.min(1),
                peer.margin[0].min(3),
            );
        }
        if attempt > 1 {
            peer.origin[0] = peer.origin[0].min(5);
        }
    }
    None
}
