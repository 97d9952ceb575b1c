//! The steps that look at the whole of an allocation, and the packed video arrays that have no others.

use super::{copy, placement};
use crate::{
    case::{
        Allocator, Case, Layout, MOST_DENSE_BYTES, Named, Pattern, Placement, Sampler, Shape, Step,
        Texture, Video,
    },
    random::Random,
};

/// Adds steps at these places, one after another, unless the case would be invalid with them.
fn try_steps(case: &mut Case, steps: impl IntoIterator<Item = (usize, Step)>) {
    let before = case.steps.clone();
    (steps.into_iter()).for_each(|(place, step)| case.steps.insert(place, step));
    if case.validate().is_err() {
        case.steps = before;
    }
}

/// Mostly has an array from any other allocator than the plain one read back, with its neighbours.
pub fn check_allocation(case: &mut Case, random: &mut Random) {
    let (texture, layout) = (0, &mut case.textures[0].layout);
    if layout.allocator == Allocator::MipLevel && !random.one_in(4) {
        placement::vary_level(layout, random);
    }
    let layout = *layout;
    let is_special =
        layout.encodable || (layout.resource.is_array() && layout.allocator != Allocator::Plain);
    let is_wanted = if is_special {
        !random.one_in(5)
    } else {
        random.one_in(1024)
    };
    if !is_wanted || layout.allocated_bytes() > MOST_DENSE_BYTES {
        return;
    }
    let end = case.steps.len();
    let neighbours = layout.neighbours().next().is_some() && !random.one_in(5);
    let filled_at = if random.one_in(3) {
        random.below(end as u32 + 1)
    } else {
        0
    };
    let fill = neighbours.then_some((filled_at as usize, Step::FillNeighbours { texture }));
    let read = (
        end,
        Step::Read {
            texture,
            neighbours,
        },
    );
    try_steps(case, [read].into_iter().chain(fill));
    if is_special && random.one_in(4) {
        try_steps(case, [(case.steps.len(), Step::Describe { texture })]);
    }
}

/// Gives a case one more texture, which is a packed video array, and steps that copy and read it.
pub fn add_packed_video(case: &mut Case, random: &mut Random) {
    let packed: Vec<_> = Video::ALL.iter().filter(|it| it.is_packed()).collect();
    let video = *random.pick(&packed);
    let (plane, is_layered) = (video.plane(0), random.one_in(4));
    let [width, height] =
        [random.pick(&[4, 40, 300]), random.pick(&[2, 20])].map(|it| 2 + 2 * random.below(it));
    let shape = if is_layered {
        Shape::D2Layered
    } else {
        Shape::D2
    };
    let layout = Layout {
        layers: if is_layered { 1 + random.below(3) } else { 1 },
        surface: random.one_in(4),
        allocator: Allocator::Video,
        placement: Placement::plane(video, 0),
        ..Layout::array(shape, plane.format, plane.channels, [width, height, 1])
    };
    let (texture, mut other) = (case.textures.len(), case.clone());
    let texels = Pattern::Random.texels(random.bits() as u32);
    other
        .textures
        .push(Texture::new(layout, texels, Sampler::default()));
    let copies: Vec<_> = (0..2)
        .filter_map(|_| copy::any(random, &layout, None))
        .collect();
    let read = Step::Read {
        texture,
        neighbours: false,
    };
    let copies = copies.into_iter().map(|copy| Step::Copy { texture, copy });
    other
        .steps
        .splice(..0, copies.chain([read, Step::Describe { texture }]));
    if other.validate().is_ok() {
        *case = other;
    }
}
