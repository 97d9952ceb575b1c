//! Whether one fetch can tell which change gave a number, and where to fetch if it cannot.

use super::{
    candidates::Suspect,
    spell::{self, Number},
};
use crate::{
    case::{Instruction, Point, Source},
    model::hopper::Unit,
};
use serde::Serialize;
use std::collections::HashSet;

/// How many of the likeliest changes a point should tell apart.
pub const COMPARED: usize = 4;
/// In a smaller texture every value is a large share of all.
const LEAST_FLAT: usize = 4;

/// Why the likeliest change that gives a number may do so by chance.
#[derive(Clone, Debug, Serialize)]
pub struct Doubt {
    /// Whether another change gives the number too, and acts otherwise somewhere.
    pub has_rivals: bool,
    /// Whether half of the texture or more gives the number, or the case's own.
    pub is_flat: bool,
    /// The point that tells the most, such as `(6.5, 0.5)`.
    pub point: String,
    /// The same, as `--at` takes it.
    pub at: String,
    /// What the case gives there.
    pub value: String,
    /// What each of the likeliest changes gives there.
    pub values: Vec<String>,
}

/// Positions along an axis, in texels: centres, and then places between texels and outside.
fn positions(size: u32) -> [Vec<f32>; 2] {
    let mut texels: Vec<_> = (0..8)
        .map(|eighth| u64::from(size - 1) * eighth / 7)
        .collect();
    texels.dedup();
    let edge = size as f32;
    [
        texels.into_iter().map(|it| it as f32 + 0.5).collect(),
        vec![(edge / 2.0).floor() + 0.25, -0.75, edge + 0.75],
    ]
}

/// Points all over the texture with the other operands of `like`: the texels' centres if
/// `has_edges` is false.
fn probes(source: &Source, instruction: &Instruction, like: Point, has_edges: bool) -> Vec<Point> {
    let (shape, sizes) = (
        source.layout.shape,
        source.layout.viewed_extent(source.view),
    );
    let mut points = vec![like];
    for (axis, size) in sizes.into_iter().enumerate().take(shape.coordinates()) {
        let [centres, edges] = positions(size);
        let scale = if source.sampler.normalized {
            size as f32
        } else {
            1.0
        };
        let all = centres
            .into_iter()
            .chain(edges.into_iter().filter(|_| has_edges));
        let words: Vec<_> = match () {
            _ if shape.is_cube() => [-1.0f32, -0.375, 0.25, 0.875].map(f32::to_bits).into(),
            _ if instruction.op.takes_integers() => {
                all.map(|it| (it.floor() as i32).cast_unsigned()).collect()
            }
            _ => all.map(|it| (it / scale).to_bits()).collect(),
        };
        let moved = |mut point: Point, word| {
            point.at[axis] = word;
            point
        };
        points = points
            .iter()
            .flat_map(|&point| words.iter().map(move |&word| moved(point, word)))
            .collect();
    }
    points
}

/// `suspects` all give a number at the fetch's point, the likeliest first, and `width` of its words
/// were printed. Gives nothing if that point settles it, or if no other would tell more.
pub fn weigh(
    (source, instruction, point): (Source, Instruction, Point),
    suspects: &[Suspect],
    width: usize,
) -> Option<Doubt> {
    let (likeliest, compared) = (suspects.first()?, &suspects[..suspects.len().min(COMPARED)]);
    let (unit, number) = (
        Unit::new(source, instruction),
        Number::fetched_by(&instruction),
    );
    let of_case = |point: &Point| {
        spell::joined(
            unit.fetch(point)[..width]
                .iter()
                .map(|&word| number.decimal(word)),
        )
    };
    let centres = probes(&source, &instruction, point, false);
    let everywhere: Vec<_> = centres.iter().map(of_case).collect();
    let share = |value: &String| everywhere.iter().filter(|&it| it == value).count();
    let is_common = |value: &String| share(value) >= LEAST_FLAT.max(everywhere.len().div_ceil(2));
    let is_flat = is_common(&of_case(&point)) || is_common(&likeliest.spelled(point, width));

    let outcomes = probes(&source, &instruction, point, true)
        .into_iter()
        .map(|probe| {
            let values: Vec<_> = compared.iter().map(|it| it.spelled(probe, width)).collect();
            (probe, of_case(&probe), values)
        });
    let telling = outcomes.min_by_key(|(probe, own, values)| {
        let like_likeliest = values.iter().filter(|&it| *it == values[0]).count();
        let distinct: HashSet<_> = values.iter().chain([own]).collect();
        (
            like_likeliest,
            *own == values[0],
            // A person knows best what to expect at the centre of a texel.
            !centres.contains(probe),
            std::cmp::Reverse(distinct.len()),
            share(own) + share(&values[0]),
        )
    });
    let (probe, value, values) = telling?;
    let has_rivals = values.iter().any(|it| *it != values[0]);
    let count = source.layout.shape.coordinates();
    let at: Vec<_> = match instruction.op.takes_integers() {
        true => probe.integers()[..count]
            .iter()
            .map(i32::to_string)
            .collect(),
        false => probe.floats()[..count].iter().map(f32::to_string).collect(),
    };
    (has_rivals || is_flat).then(|| Doubt {
        has_rivals,
        is_flat,
        point: spell::point(&instruction, source.layout.shape, &probe),
        at: at.join(","),
        value,
        values,
    })
}
