//! A short cut for the commonest fetch, a linear filter on a 1D or 2D texture of one level. It
//! follows the general rules, with all that cannot vary worked out once.

use super::axis::{Axis, coordinate};
use super::blend::{Shares, Sum};
use super::encoding::Encoding;
use super::quad::{Probe, split};
use super::{ONE, Unit};
use crate::case::{Filter, Op, Point, Resource, Shape};

#[derive(Clone, Copy)]
pub struct Bilinear {
    axes: [Axis; 2],
    channel_bytes: usize,
}

impl Bilinear {
    pub fn new(unit: &Unit) -> Option<Self> {
        let image = &unit.image;
        let suited = matches!(unit.instruction.op, Op::Tex | Op::Level)
            && matches!(image.shape, Shape::D1 | Shape::D2 | Shape::D2Layered)
            && image.resource != Resource::Linear
            && image.levels == 1
            && unit.sampler.filter == Filter::Linear;
        let channel_bytes = image.format.channel_bytes().filter(|_| suited)?;
        let [x, y, _] = unit.axes(&Probe::default(), Filter::Linear);
        Some(Self {
            axes: [x, y],
            channel_bytes,
        })
    }

    #[inline]
    pub fn sample(&self, unit: &Unit, point: &Point) -> [u32; 4] {
        match self.channel_bytes {
            1 => self.sample_width::<1>(unit, point),
            2 => self.sample_width::<2>(unit, point),
            _ => self.sample_width::<4>(unit, point),
        }
    }

    #[inline(always)]
    fn sample_width<const BYTES: usize>(&self, unit: &Unit, point: &Point) -> [u32; 4] {
        let ([across, down], image) = (&self.axes, &unit.image);
        let [s, t, _] = point.floats();
        let (x, a) = across.pair(coordinate(s), true);
        let (y, b) = down.pair(coordinate(t), true);
        let columns = [across.resolve(x), across.resolve(x + 1)];
        let rows = [down.resolve(y), down.resolve(y + 1)];
        let slice = image.first_slice(point.layer);
        let start =
            |corner: usize| Some(image.start(0, [columns[corner & 1]?, rows[corner >> 1]?, slice]));
        let starts = [start(0), start(1), start(2), start(3)];
        let shares = Shares::new(split(ONE, a, b), a, b);
        let mut words = [0; 4];
        for (channel, word) in words.iter_mut().enumerate().take(image.channels as usize) {
            let code = |corner: usize| match starts[corner] {
                Some(start) => image.read::<BYTES>(start + channel * BYTES),
                None => unit.border[channel],
            };
            let codes = [code(0), code(1), code(2), code(3)];
            *word = match unit.encodings[channel] {
                // Naming the encoding lets the compiler drop the rest of the sum.
                Encoding::Float => Sum::of_quad(Encoding::Float, codes, &shares),
                Encoding::Half => Sum::of_quad(Encoding::Half, codes, &shares),
                other => Sum::of_quad(other, codes, &shares),
            };
        }
        words
    }
}
