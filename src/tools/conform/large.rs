//! Each kind of memory with each dimension at its limit, and as large as the generator makes it.

use crate::{
    case::{
        Case, Fetch, Filter, Float, Format, Instruction, Layout, Named, Op, Pattern, Points,
        Resource, ResultType, Sampler, Shape, Texture,
    },
    search::generate::{large, probes},
};

const POINTS: usize = 96;

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for &resource in Resource::ALL {
        let has_shape = |shape: &&Shape| resource.fixed_shape().is_none_or(|it| it == **shape);
        for &shape in Shape::ALL.iter().filter(has_shape) {
            let least = Layout {
                resource,
                ..Layout::array(shape, Format::F16, 1, [1; 3])
            };
            let mut dimensions = large::dimensions(&least);
            for _ in 0..dimensions.len() {
                let grow = |layout, &dimension: &usize| {
                    let most = large::most(layout, dimension, large::MOST_BYTES);
                    large::resized(layout, dimension, most)
                };
                cases.push(case(dimensions.iter().fold(least, grow)));
                dimensions.rotate_left(1);
            }
        }
    }
    cases
}

fn case(mut layout: Layout) -> Case {
    let op = match layout.resource {
        Resource::Linear => Op::Index,
        Resource::Array | Resource::Pitch2d => Op::Tex,
        Resource::Mipmapped => Op::Level,
    };
    if layout.resource == Resource::Pitch2d {
        layout.pitch = (layout.row_bytes() as u32).next_multiple_of(64);
    }
    let texture = Texture {
        layout,
        texels: Pattern::Ends.texels(1),
        view: None,
        sampler: Sampler {
            filter: if op == Op::Index {
                Filter::Point
            } else {
                Filter::Linear
            },
            normalized: op == Op::Level,
            lod_clamp: [0, layout.levels - 1].map(|level| Float::new(level as f32)),
            ..Sampler::default()
        },
    };
    let instruction = Instruction::new(op, ResultType::F32);
    let points = Points::List(probes(&texture, instruction, POINTS));
    Case::plain(texture, Fetch::new(instruction, points))
}
