//! The results that NVIDIA's documents allow, on any GPU and driver.
//!
//! Every uncertain quantity (a coordinate, a level, a weight, a decoded texel) is an interval.
//! Where the documents can be read in several ways, each reading is worked out apart and the
//! results are joined, so that the values between two readings stay outside the set. Rule ids
//! and the assumptions made here are listed in `docs/contract.md`.

mod allowed;
mod axis;
mod blend;
mod block;
mod border;
mod channel;
mod citation;
mod cube;
mod footprint;
mod gradient;
mod image;
mod interval;
mod level;
mod number;
mod output;
mod query;
mod readback;
mod sampling;
mod srgb;
#[cfg(test)]
mod tests;

pub use allowed::Allowed;
pub use citation::{citation, statement};
pub use readback::allows_readback;

use crate::case::{Filter, Instruction, Op, Point, Resource, ResultType, Sampler, Shape, Source};
use channel::Channel;
use image::Image;
use interval::Interval;
use number::Number;
use sampling::Sampling;
use srgb::Conversion;

/// A texture and an instruction, ready to be asked about any point.
pub struct Unit<'a> {
    /// `None` where the documents promise nothing, as for most misuse.
    image: Option<Image<'a>>,
    sampler: Sampler,
    instruction: Instruction,
    /// The channel that each result word holds.
    channels: [Channel; 4],
    /// Takes the place of each point's first coordinate.
    x: Option<Interval>,
}

impl<'a> Unit<'a> {
    pub fn new(source: Source<'a>, instruction: Instruction) -> Self {
        let Source {
            layout,
            view,
            sampler,
            ..
        } = source;
        let (format, count) = layout.viewed_format(view);
        let is_gather = instruction.op == Op::Gather;
        let channels = std::array::from_fn(|word| {
            let index = if is_gather {
                instruction.component as usize
            } else {
                word
            };
            let number = Number::of(format, index, sampler.read_as_integer);
            Channel {
                index,
                is_present: index < count as usize,
                number,
                srgb: match number {
                    Number::Unorm { .. } => {
                        Conversion::of((format, count), index, &sampler, &instruction)
                    }
                    _ => Conversion::Never,
                },
                border: sampler.border[index],
                result: instruction.result,
                through_filter: is_gather
                    || sampler.anisotropy > 1
                    || [sampler.filter, sampler.mip_filter].contains(&Filter::Linear),
            }
        });
        Self {
            image: Image::new(&source).filter(|_| is_promised(&source, &instruction)),
            sampler,
            instruction,
            channels,
            x: None,
        }
    }

    /// Counts a layered cubemap view's first layer in faces, whether or not the view holds whole
    /// cubes that way.
    pub(super) fn counting_faces(mut self) -> Self {
        self.image.iter_mut().for_each(Image::count_faces);
        self
    }

    /// Puts every fetch somewhere in a range of x, with no offset on that axis.
    pub(super) fn with_x(mut self, [lo, hi]: [f64; 2]) -> Self {
        self.x = Some(Interval::new(lo, hi));
        self.instruction.offset = self.instruction.offset.map(|[_, y, z]| [0, y, z]);
        self
    }

    pub fn allowed(&self, point: &Point) -> Allowed {
        match (&self.image, self.instruction.op) {
            (None, _) => Allowed::ANYTHING,
            (Some(image), Op::Query) => {
                query::allowed(image, &self.sampler, self.instruction.query, point)
            }
            (Some(image), _) => Sampling::allowed(self, image, point),
        }
    }
}

/// Whether the instruction suits the resource and the result type suits the format (PTX-8).
fn is_promised(source: &Source, instruction: &Instruction) -> bool {
    let Source {
        layout,
        view,
        sampler,
        ..
    } = *source;
    let is_linear_memory = layout.resource == Resource::Linear;
    let suits_resource = match instruction.op {
        Op::Query => return true,
        Op::Load => false,
        Op::Index => is_linear_memory || (layout.shape != Shape::D1 && !layout.shape.is_cube()),
        Op::Gather => layout.shape.axes() == 2,
        Op::Tex | Op::Level | Op::Grad => !is_linear_memory,
    };
    let suited = layout.viewed_format(view).0.result(sampler.read_as_integer);
    let narrowed = instruction.result == ResultType::F16 && suited == ResultType::F32;
    suits_resource && (narrowed || instruction.result == suited)
}
