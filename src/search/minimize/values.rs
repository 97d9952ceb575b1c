//! Passes that make numbers easier to read: operands, sampler values and texels.

use super::carry::Frame;
use super::search::{Search, thin_out};
use crate::case::{Case, Float, Pattern, Point, Points, Sampler, Texels};

/// Fetches with more points than this keep their operands.
const MOST_POINTS: usize = 4;
/// Generated texels up to this size are written out in the end.
const MOST_BYTES_TO_SPELL_OUT: usize = 256;
const MOST_BYTES_TO_ZERO: usize = 16 << 10;

pub fn simplify(search: &mut Search) {
    for index in 0..search.best.fetches.len() {
        if matches!(&search.best.fetches[index].points, Points::List(it) if it.len() <= MOST_POINTS)
        {
            operands(search, index);
        }
    }
    for index in 0..search.best.textures.len() {
        sampler(search, index);
        texels(search, index);
    }
}

/// Values like `value` with fewer digits, simplest first.
fn rounder(value: f64) -> impl Iterator<Item = f64> {
    let modest = if value.is_nan() {
        0.0
    } else {
        value.clamp(-65_536.0, 65_536.0)
    };
    let steps = [2.0, 4.0, 16.0, 256.0, 512.0].map(|steps| (modest * steps).round() / steps);
    [modest.floor() + 0.5].into_iter().chain(steps)
}

/// Takes the first of some values that keeps the failure, unless the present one comes before it.
fn first_of<T: PartialEq + Copy>(
    search: &mut Search,
    field: impl Fn(&mut Case) -> &mut T,
    values: impl IntoIterator<Item = T>,
) {
    let present = *field(&mut search.best);
    let mut simpler = values.into_iter().take_while(|&value| value != present);
    simpler.any(|value| search.change(|case| *field(case) = value));
}

fn float(search: &mut Search, field: impl Fn(&mut Case) -> &mut Float) {
    let rounder = rounder(field(&mut search.best).get().into());
    let values = [0.0, 1.0].into_iter().chain(rounder);
    first_of(search, field, values.map(|value| Float::new(value as f32)));
}

fn point_of(case: &mut Case, fetch: usize, index: usize) -> &mut Point {
    match &mut case.fetches[fetch].points {
        Points::List(points) => &mut points[index],
        Points::Sweep { first, .. } => first,
    }
}

fn operands(search: &mut Search, fetch: usize) {
    let case = &search.best;
    let (instruction, shape) = (
        case.fetches[fetch].instruction,
        case.shape_of(&case.fetches[fetch]),
    );
    let frame = Frame::new(&case.textures[case.fetches[fetch].textures[0]], instruction);
    for index in 0..case.fetches[fetch].point_count() {
        let point = *point_of(&mut search.best, fetch, index);
        for (axis, position) in frame
            .position(&point)
            .into_iter()
            .enumerate()
            .take(shape.coordinates())
        {
            let values: Vec<_> = if shape.is_cube() {
                let values = [0.0, 1.0, -1.0]
                    .into_iter()
                    .chain(rounder(point.floats()[axis].into()));
                values.map(|value| (value as f32).to_bits()).collect()
            } else {
                let positions = [0.5, -0.5, 1.0, 1.5].into_iter().chain(rounder(position));
                let coordinates = positions.map(|position| frame.coordinate(axis, position));
                // Zero is the simplest value too, and all that a query's coordinate may be.
                Some(0)
                    .filter(|_| point.at[axis] == 0)
                    .into_iter()
                    .chain(coordinates)
                    .collect()
            };
            first_of(
                search,
                |case| &mut point_of(case, fetch, index).at[axis],
                values,
            );
            float(search, |case| &mut point_of(case, fetch, index).dx[axis]);
            float(search, |case| &mut point_of(case, fetch, index).dy[axis]);
        }
        first_of(
            search,
            |case| &mut point_of(case, fetch, index).layer,
            [0, 1, 2],
        );
        float(search, |case| &mut point_of(case, fetch, index).lod);
    }
    if instruction.offset.is_some() {
        let offsets = [[0; 3], [1, 0, 0], [-1, 0, 0]].map(Some);
        first_of(
            search,
            |case| &mut case.fetches[fetch].instruction.offset,
            offsets,
        );
    }
}

fn sampler(search: &mut Search, index: usize) {
    fn of(case: &mut Case, index: usize) -> &mut Sampler {
        &mut case.textures[index].sampler
    }
    let alone = |value| [value, Float::ZERO, Float::ZERO, Float::ZERO];
    let borders = [
        Float::ZERO,
        Float::new(1.0),
        of(&mut search.best, index).border[0],
    ]
    .map(alone);
    first_of(search, |case| &mut of(case, index).border, borders);
    for channel in 0..4 {
        float(search, |case| &mut of(case, index).border[channel]);
    }
    float(search, |case| &mut of(case, index).lod_clamp[0]);
    float(search, |case| &mut of(case, index).lod_bias);
    // A clamp that admits every level plays no part. A rounder one could make the failure lean on a
    // second bug, in the clamps.
    let last = Float::new((search.best.textures[index].layout.levels - 1) as f32);
    let most = of(&mut search.best, index).lod_clamp[1];
    let admits_all = most == last
        || most != Float::ZERO && search.change(|case| of(case, index).lod_clamp[1] = last);
    if !admits_all {
        float(search, |case| &mut of(case, index).lod_clamp[1]);
    }
    first_of(
        search,
        |case| &mut of(case, index).anisotropy,
        [0, 1, 2, 4, 8, 16],
    );
}

/// When a ramp would not do, zeroes the channels that do not matter and shortens the rest.
fn texels(search: &mut Search, index: usize) {
    let texture = &search.best.textures[index];
    let is_ramp = matches!(
        texture.texels,
        Texels::Generated {
            pattern: Pattern::Ramp,
            ..
        }
    );
    if is_ramp || texture.layout.bytes() > MOST_BYTES_TO_ZERO || texture.must_stay_sparse() {
        return;
    }
    let (layout, whole) = (texture.layout, texture.texels.bytes(&texture.layout, None));
    let zero = Pattern::Zero.texels(0);
    if search.change(|case| case.textures[index].texels = zero) {
        return;
    }
    let width = layout.format.channel_bytes().unwrap_or(4);
    let mut kept: Vec<_> = (0..whole.len()).step_by(width).collect();
    let set = |search: &mut Search, bytes: Vec<u8>| {
        search.change(|case| case.textures[index].texels = Texels::Bytes(bytes.into()))
    };
    thin_out(kept.clone(), |starts| {
        let mut bytes = vec![0; whole.len()];
        starts
            .iter()
            .for_each(|&at| bytes[at..at + width].copy_from_slice(&whole[at..at + width]));
        set(search, bytes).then(|| kept = starts.to_vec()).is_some()
    });
    for &start in kept.iter().filter(|_| kept.len() <= 8) {
        (1..width).rev().any(|low_bytes| {
            let mut bytes = search.best.textures[index]
                .texels
                .bytes(&layout, None)
                .to_vec();
            bytes[start..start + low_bytes].fill(0);
            set(search, bytes)
        });
    }
}

/// Writes small generated texels out, so that the file shows them. The case stays the same.
pub fn spell_out(mut case: Case) -> Case {
    for step in &mut case.steps {
        if let Some(((texture, region), texels)) = step.written().zip(step.texels_mut()) {
            let layout = &case.textures[texture].layout;
            if layout.bytes() <= MOST_BYTES_TO_SPELL_OUT {
                *texels = Texels::Bytes(texels.bytes(layout, region));
            }
        }
    }
    for texture in &mut case.textures {
        if texture.layout.bytes() <= MOST_BYTES_TO_SPELL_OUT && !texture.must_stay_sparse() {
            texture.texels = Texels::Bytes(texture.texels.bytes(&texture.layout, None));
        }
    }
    case
}
