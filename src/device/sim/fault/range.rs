//! A fault that strikes a range of sizes or positions: `wrong-at:width:4:9` in a list of faults.

use crate::{
    case::{Dimension, Named, Point, Resource, Shape},
    device::sim::snapshot::Prepared,
};

const DIMENSIONS: [Dimension; 4] = [
    Dimension::Width,
    Dimension::Height,
    Dimension::X,
    Dimension::Y,
];

#[derive(Clone, Copy)]
pub struct WrongRange {
    dimension: Dimension,
    least: i32,
    most: i32,
}

impl WrongRange {
    pub const PREFIX: &str = "wrong-at:";

    /// An end that is left empty is open.
    pub fn parse(entry: &str) -> Result<Self, String> {
        let end = |text: &str, open| {
            if text.is_empty() {
                Some(open)
            } else {
                text.parse().ok()
            }
        };
        let range = || {
            let [_, name, least, most] = entry.trim().split(':').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(Self {
                dimension: Dimension::from_name(name).filter(|it| DIMENSIONS.contains(it))?,
                least: end(least, i32::MIN)?,
                most: end(most, i32::MAX)?,
            })
        };
        range().ok_or_else(|| {
            format!("`{entry}` should read like `wrong-at:width:4:9`, with width, height, x or y")
        })
    }

    /// Whether a fetch from a 2D array lies in the range.
    pub fn strikes(self, fetch: &Prepared, point: &Point) -> bool {
        let (layout, sampler) = (&fetch.texture.layout, &fetch.texture.sampler);
        let position = |axis: usize| match fetch.instruction.op.takes_integers() {
            true => point.integers()[axis],
            false => {
                let scale = if sampler.normalized {
                    layout.extent[axis]
                } else {
                    1
                };
                (f64::from(point.floats()[axis]) * f64::from(scale)).floor() as i32
            }
        };
        let value = match self.dimension {
            Dimension::Width => layout.extent[0].cast_signed(),
            Dimension::Height => layout.extent[1].cast_signed(),
            Dimension::X => position(0),
            _ => position(1),
        };
        (layout.resource, layout.shape) == (Resource::Array, Shape::D2)
            && (self.least..=self.most).contains(&value)
    }
}
