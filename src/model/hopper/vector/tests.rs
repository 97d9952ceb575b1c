use super::{Columns, Unit, Vector};
use crate::{
    case::{
        Address, Filter, Float, Format, Instruction, Layout, Named, Op, Pattern, Sampler, Shape,
        Source, State, special_value,
    },
    random::Random,
    testing::random_cases,
};

/// Compares the two paths, and returns how many fetches the vector path finished by itself.
fn compare(
    source: Source,
    instruction: Instruction,
    operands: &[Vec<u32>; 4],
    width: usize,
) -> usize {
    let unit = Unit::new(source, instruction);
    let Some(vector) = Vector::new(&unit) else {
        return 0;
    };
    let [x, y, z, layer] = operands;
    let columns = Columns {
        at: [x, y, z],
        layer,
        ..Columns::default()
    };
    let mut results = vec![0; x.len() * width];
    let left = vector.fetch(&columns, 0, width, &mut results);
    for (index, result) in results.chunks(width).enumerate() {
        let (point, layout, sampler) = (columns.point(index), source.layout, source.sampler);
        let scalar = &unit.fetch(&point)[..width];
        assert_eq!(
            result, scalar,
            "{point:?} {instruction:?} {layout:?} {sampler:?}"
        );
    }
    x.len() - left
}

#[test]
fn the_vector_path_has_the_scalar_bits_in_generated_cases() {
    let mut finished = 0;
    for case in random_cases(3, 6000) {
        let (state, fetch) = (State::new(&case), &case.fetches[0]);
        let points: Vec<_> = fetch.all_points().take(200).collect();
        let operands = [0, 1, 2, 3].map(|operand| {
            let entries = points
                .iter()
                .map(|it| *it.at.get(operand).unwrap_or(&it.layer));
            entries.collect()
        });
        finished += compare(
            state.source(fetch.textures[0]),
            fetch.instruction,
            &operands,
            4,
        );
    }
    assert!(finished > 20_000, "{finished}");
}

/// Floats of both signs whose exponents lie close to one that may be at either end of the range, so
/// that sums cancel, overflow and become subnormal.
fn clustered_floats(random: &mut Random, layout: &Layout) -> Vec<u8> {
    let (bytes, fraction_bits, top) = match layout.format {
        Format::F32 => (4, 23, 254),
        _ => (2, 10, 30),
    };
    let (anywhere, spread) = (random.below(top), random.pick(&[1, 3, 12]));
    let lowest = random.pick(&[0, top + 1 - spread, anywhere]);
    let kept = random.pick(&[0, 7 << (fraction_bits - 3), (1 << fraction_bits) - 1]);
    let mut float = || {
        let exponent = (lowest + random.below(spread)).min(top);
        random.below(2) << (8 * bytes - 1) | exponent << fraction_bits | random.bits() as u32 & kept
    };
    let floats = (0..layout.bytes() / bytes).map(|_| float().to_le_bytes());
    floats
        .flat_map(|float| float.into_iter().take(bytes))
        .collect()
}

fn random_coordinate(random: &mut Random, extent: u32, normalized: bool) -> u32 {
    let texels = match random.below(16) {
        0 => return special_value(Format::F32, 4, random.below(16)),
        1 => return random.bits() as u32,
        // Centres and edges leave some taps without a weight.
        2..8 => f64::from(random.below(2 * extent + 5)) / 2.0 - 1.0,
        8 => (random.unit() * 8.0 - 4.0) * f64::from(extent),
        _ => random.unit() * f64::from(extent + 2) - 1.0,
    };
    ((texels / if normalized { extent.into() } else { 1.0 }) as f32).to_bits()
}

#[test]
fn the_vector_path_has_the_scalar_bits_at_special_values() {
    use {Format::*, Pattern::*, Shape::*};
    let (mut random, mut finished, mut total) = (crate::random::Random::new(4), 0, 0);
    for seed in 0..20_000 {
        let shape = random.pick(&[D1, D2, D2, D3, D3, D1Layered, D2Layered]);
        let format = random.pick(&[F32, F32, F32, F16, F16, U8, S8, U16, S16, U32, Snorm8]);
        let on_axes = |axis| axis < shape.axes();
        let extent = [0, 1, 2].map(|axis| {
            if on_axes(axis) {
                1 + random.below(7)
            } else {
                1
            }
        });
        let layout = Layout {
            layers: if shape.is_layered() { 3 } else { 1 },
            ..Layout::array(shape, format, random.pick(&[1, 2, 4]), extent)
        };
        let texels = match random.pick(&[Edges, Random, Ordinary, Small, Zero]) {
            _ if format.float().is_some() && random.one_in(2) => {
                clustered_floats(&mut random, &layout)
            }
            pattern => pattern.texels(seed).bytes(&layout, None).to_vec(),
        };
        let sampler = Sampler {
            address: [(); 3].map(|()| random.pick(Address::ALL)),
            filter: if random.one_in(5) {
                Filter::Point
            } else {
                Filter::Linear
            },
            normalized: random.one_in(2),
            read_as_integer: random.one_in(8),
            srgb: random.one_in(4),
            border: [0; 4].map(|_| match random.one_in(4) {
                true => Float(special_value(F32, 4, random.below(16))),
                false => Float::new(random.unit() as f32),
            }),
            ..Sampler::default()
        };
        let offset = [0, 1, 2].map(|axis| (random.below(16) as i32 - 8) * i32::from(on_axes(axis)));
        let source = Source::new(layout, sampler, &texels);
        let instruction = Instruction {
            offset: random.one_in(4).then_some(offset),
            ..Instruction::new(Op::Tex, source.result())
        };
        let count = 1 + random.below(200) as usize;
        let operands = [0, 1, 2, 3].map(|operand| match operand {
            3 if shape.is_layered() => (0..count)
                .map(|_| random.below(5).wrapping_sub(1))
                .collect(),
            axis if on_axes(axis) => (0..count)
                .map(|_| random_coordinate(&mut random, extent[axis], sampler.normalized))
                .collect(),
            _ => Vec::new(),
        });
        finished += compare(source, instruction, &operands, 1 + random.below(4) as usize);
        total += count;
    }
    // Both the vector path's own results and its marks were put to the test.
    assert!(
        (total * 6 / 10..total * 95 / 100).contains(&finished),
        "{finished} of {total}"
    );
}

#[test]
fn plain_data_never_leaves_the_vector_path() {
    let mut random = Random::new(5);
    for &mode in Address::ALL {
        for pattern in [Pattern::Ordinary, Pattern::Zero] {
            let layout = Layout::array(Shape::D3, Format::F32, 1, [9, 8, 7]);
            let texels = pattern.texels(1).bytes(&layout, None);
            let sampler = Sampler {
                address: [mode; 3],
                filter: Filter::Linear,
                normalized: true,
                ..Sampler::default()
            };
            let mut column = || {
                (0..1000)
                    .map(|_| (random.unit() as f32 * 6.0 - 3.0).to_bits())
                    .collect()
            };
            let operands = [column(), column(), column(), Vec::new()];
            let source = Source::new(layout, sampler, &texels);
            assert_eq!(
                compare(source, Instruction::default(), &operands, 1),
                1000,
                "{mode}"
            );
        }
    }
}
