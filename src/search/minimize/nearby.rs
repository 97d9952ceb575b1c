//! Cases beside a minimized one, with another texture and many points. They show how far its failure
//! reaches.

use super::{
    carry::{Frame, Origin},
    refit::{add_points, refit},
};
use crate::{
    case::{Case, Fetch, Layout, Op, Pattern, Point, Texture},
    search::generate::probes,
};

const SCATTERED_POINTS: usize = 96;
/// Every texel this close to an end of an axis gets a point, inside the texture and outside.
const NEAR_AN_END: i64 = 12;

/// The case with every texture changed, and the rest of it made to fit.
pub fn relaid(mut case: Case, change: impl Fn(&mut Layout)) -> Case {
    refit(&mut case, Origin::default(), |case| {
        for texture in &mut case.textures {
            change(&mut texture.layout);
        }
    });
    case
}

/// The case with this instruction in every fetch, as far as its textures allow that.
pub fn with_op(mut case: Case, op: Op) -> Case {
    refit(&mut case, Origin::default(), |case| {
        case.fetches
            .iter_mut()
            .for_each(|fetch| fetch.instruction.op = op);
    });
    // A gather needs a flag on its array, which only a change of layout brings.
    relaid(case, |layout| layout.gather |= op == Op::Gather)
}

/// The case with random texels, which differ from texture to texture.
pub fn with_fresh_texels(mut case: Case, seed: u32) -> Case {
    let textures = case.textures.iter_mut().zip(0..);
    for (texture, index) in textures.filter(|(it, _)| !it.must_stay_sparse()) {
        texture.texels = Pattern::Ordinary.texels(8 * seed + index);
    }
    case
}

/// The case with scattered points, and with its first point moved along each axis and through the
/// layers. `also` is one more texel to visit on each axis.
pub fn with_points_everywhere(mut case: Case, also: [Option<i64>; 3]) -> Case {
    add_points(&mut case, |texture, fetch| {
        let mut points = probes(texture, fetch.instruction, SCATTERED_POINTS);
        points.extend(along_the_axes(texture, fetch, also));
        if texture.layout.shape.is_layered() {
            let layers = texels_to_visit(texture.layout.layers);
            let layers = layers.filter_map(|layer| u32::try_from(layer).ok());
            points.extend(layers.map(|layer| Point {
                layer,
                ..fetch.point(0)
            }));
        }
        points
    });
    case
}

fn texels_to_visit(extent: u32) -> impl Iterator<Item = i64> {
    let around = |end: i64| end - NEAR_AN_END..end + NEAR_AN_END;
    let powers = (4..=extent.ilog2()).flat_map(|power| [(1 << power) - 1, 1 << power]);
    around(0).chain(around(extent.into())).chain(powers)
}

fn along_the_axes(texture: &Texture, fetch: &Fetch, also: [Option<i64>; 3]) -> Vec<Point> {
    let (shape, first) = (texture.layout.shape, fetch.point(0));
    if shape.is_cube() || fetch.instruction.op == Op::Query {
        return Vec::new();
    }
    let (frame, mut points) = (Frame::new(texture, fetch.instruction), Vec::new());
    for (axis, also) in also.into_iter().enumerate().take(shape.axes()) {
        // The place within the texel stays, since a filter's weights depend on it.
        let within = frame.position(&first)[axis].rem_euclid(1.0);
        for texel in texels_to_visit(frame.extent[axis]).chain(also) {
            points.push_mut(first).at[axis] = frame.coordinate(axis, texel as f64 + within);
        }
    }
    points
}
