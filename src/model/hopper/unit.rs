//! What the texture unit works out once for an instruction, and how it reads one texel.

use super::axis::{self, Axis};
use super::image::{Image, Place};
use super::probe::{ONE, Probe};
use super::{cube, encoding::Encoding, gradient::Gradients, level::Levels};
use crate::case::{Instruction, Point, Sampler};

/// The texture unit, set up for one instruction on one texture.
pub struct Unit<'a> {
    pub(super) image: Image<'a>,
    pub(super) sampler: Sampler,
    pub(super) instruction: Instruction,
    pub(super) levels: Levels,
    pub(super) gradients: Option<Gradients>,
    pub(super) encodings: [Encoding; 4],
    /// The border colour as a texel's codes.
    pub(super) border: [u32; 4],
    /// Whether texels pass through the filter's arithmetic, even when there is only one.
    pub(super) blends: bool,
    pub(super) bilinear: Option<Bilinear>,
}

/// What the short cut for bilinear fetches needs.
#[derive(Clone, Copy)]
pub struct Bilinear {
    pub(super) axes: [Axis; 2],
    pub(super) channel_bytes: usize,
}

impl Unit<'_> {
    /// How many orders of summing [`Self::take_order`] has for this unit's fetches.
    pub fn orders(&self) -> u32 {
        match self.gradients {
            Some(_) if self.sampler.anisotropy > 1 => 4,
            _ => 1,
        }
    }

    /// Lanes with like gradients share the anisotropic filter's adder, which changes the order of a
    /// float sum and so, rarely, its last bit. Order 0 is that of a lane on its own.
    pub fn take_order(&mut self, order: u32) {
        if let Some(gradients) = &mut self.gradients {
            gradients.short_first = [order & 1 != 0, order & 2 != 0];
        }
    }

    /// A whole fetch as one probe in level 0. A cube's direction becomes coordinates on a face,
    /// and other shapes have only face 0.
    #[inline]
    pub(super) fn centre(&self, point: &Point) -> Probe {
        let (at, face) = if self.image.shape.is_cube() {
            let (face, [s, t]) = cube::project(point.floats());
            ([s, t, 0.0], face)
        } else {
            (point.floats().map(axis::coordinate), 0)
        };
        Probe {
            at,
            face,
            layer: point.layer,
            weight: ONE,
            ..Probe::default()
        }
    }

    #[inline]
    pub(super) fn codes(&self, place: Place) -> [u32; 4] {
        match place.texel {
            Some(texel) => self.image.codes(place.level, texel),
            None => self.border,
        }
    }

    pub(super) fn unfiltered(&self, place: Place) -> [u32; 4] {
        let codes = self.codes(place);
        std::array::from_fn(|channel| self.encodings[channel].unfiltered(codes[channel]))
    }
}
