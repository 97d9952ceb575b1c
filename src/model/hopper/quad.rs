//! From a position in a level to 2×2 texels with integer weights.

use super::axis::{self, Axis};
use super::blend::Shares;
use super::image::Place;
use super::probe::{ONE, Probe};
use super::{Unit, cube};
use crate::case::{Address, Filter, Point, Shape};

/// The corners of a quad in the order of a gather's result words.
pub const GATHER_ORDER: [usize; 4] = [2, 3, 1, 0];

/// Four neighbours in one slice. Bit 0 of a corner's number steps x, and bit 1 steps y.
pub struct Quad {
    level: u32,
    /// Corner 0, before the address mode.
    origin: [i32; 3],
    texels: [Option<[u32; 3]>; 4],
    pub shares: Shares,
    /// The tap that lies past a corner of a seamless cube.
    missing: Option<usize>,
}

impl Quad {
    #[inline]
    pub fn place(&self, corner: usize) -> Place {
        Place {
            level: self.level,
            texel: self.texels[corner],
        }
    }

    pub fn index(&self, corner: usize) -> [i32; 3] {
        let [x, y, z] = self.origin;
        [x + (corner & 1) as i32, y + (corner >> 1) as i32, z]
    }
}

/// A fraction of a weight, rounded half up.
#[inline(always)]
pub fn share(weight: u32, fraction: u32) -> u32 {
    (weight * fraction + ONE / 2) / ONE
}

/// Splits a weight by x, then each side by y. The parts always add up to the whole.
#[inline(always)]
pub fn split(weight: u32, a: u32, b: u32) -> [u32; 4] {
    let right = share(weight, a);
    let left = weight - right;
    let (top_left, bottom_right) = (share(left, ONE - b), share(right, b));
    [
        top_left,
        right - bottom_right,
        left - top_left,
        bottom_right,
    ]
}

impl Unit<'_> {
    /// Visits a probe's quads: one, or two between the slices of a 3D texture.
    #[inline(always)]
    pub(super) fn cover(&self, probe: &Probe, visit: &mut impl FnMut(&Quad)) {
        let axes = self.axes(probe, self.sampler.filter);
        let locate = |axis: usize| match self.sampler.filter {
            Filter::Linear => axes[axis].pair(probe.at[axis], true),
            Filter::Point => (axes[axis].nearest(probe.at[axis]), 0),
        };
        let shape = self.image.shape;
        let (x, a) = locate(0);
        let (y, b) = if shape == Shape::D1Layered {
            (0, 0)
        } else {
            locate(1)
        };
        let (z, c) = if shape == Shape::D3 {
            locate(2)
        } else {
            (0, 0)
        };
        let [(x, a), (y, b)] = if self.sampler.seamless && shape.is_cube() {
            cube::within_reach([(x, a), (y, b)], axes[0].extent)
        } else {
            [(x, a), (y, b)]
        };
        let near = share(probe.weight, ONE - c);

        for (step, weight) in [(0, near), (1, probe.weight - near)] {
            if weight > 0 {
                let shares = Shares {
                    halvings: probe.seat.halvings,
                    same_batch: probe.seat.same_batch || (step == 1 && near > 0),
                    ..Shares::new(split(weight, a, b), a, b)
                };
                visit(&self.quad(probe, &axes, [x, y, z + step], shares));
            }
        }
    }

    pub(super) fn gather_quad(&self, point: &Point) -> Quad {
        let probe = self.centre(point);
        let axes = self.axes(&probe, Filter::Linear);
        let [x, y] = [0, 1].map(|axis| axes[axis].pair(probe.at[axis], false).0);
        let shares = Shares {
            live: [true; 4],
            ..Shares::default()
        };
        self.quad(&probe, &axes, [x, y, 0], shares)
    }

    #[inline(always)]
    pub(super) fn axes(&self, probe: &Probe, filter: Filter) -> [Axis; 3] {
        let (shape, sampler) = (self.image.shape, &self.sampler);
        let extents = self.image.extent(probe.level);
        let shifts = [probe.seat.shift[0], probe.seat.shift[1], 0];
        let mut offsets = self.instruction.offset.unwrap_or_default();
        if shape == Shape::D1 {
            // A 1D fetch is a 2D fetch at y = 0. The compiler does not mask its one offset, so
            // the sign spills into the four bits that hold y's.
            offsets[1] = offsets[0] >> 4;
        }
        let fraction_bits = axis::fraction_bits(extents, self.image.single);
        let normalized = sampler.normalized || shape.is_cube();
        let axis = |index: usize| {
            let mode = match filter {
                Filter::Linear if sampler.seamless => Address::Border,
                Filter::Point if sampler.seamless => Address::Clamp,
                _ if shape.is_cube() => sampler.address[index],
                _ => sampler.effective_address(index),
            };
            let offset = offsets[index] * 128 + shifts[index];
            let bits = normalized.then_some(fraction_bits[index]);
            Axis::new(extents[index], mode, bits, offset)
        };
        [axis(0), axis(1), axis(2)]
    }

    #[inline(always)]
    fn quad(&self, probe: &Probe, axes: &[Axis; 3], origin: [i32; 3], shares: Shares) -> Quad {
        let first_slice = self.image.first_slice(probe.layer);
        let [x, y, z] = origin;
        let columns = [axes[0].resolve(x), axes[0].resolve(x + 1)];
        let rows = [axes[1].resolve(y), axes[1].resolve(y + 1)];
        let slice = axes[2].resolve(z).map(|z| first_slice + probe.face + z);
        let texel = |corner: usize| Some([columns[corner & 1]?, rows[corner >> 1]?, slice?]);
        let mut quad = Quad {
            level: probe.level,
            origin,
            texels: [texel(0), texel(1), texel(2), texel(3)],
            shares,
            missing: None,
        };
        if self.sampler.seamless && self.image.shape.is_cube() {
            quad.cross_seams(probe.face, axes[0].extent, first_slice);
        }
        quad
    }
}

impl Quad {
    /// Moves taps that left a face to its neighbours. No texel lies beyond a corner of the cube,
    /// so the other three share that tap's weight.
    fn cross_seams(&mut self, face: u32, extent: u32, first_slice: u32) {
        for corner in 0..4 {
            if self.texels[corner].is_some() {
                continue;
            }
            let [x, y, _] = self.index(corner);
            if let Some([x, y, face]) = cube::across_edge(face, [x, y], extent) {
                self.texels[corner] = Some([x, y, first_slice + face]);
                continue;
            }
            self.missing = Some(corner);
            // The three are then all read, whatever their weights.
            self.shares.live = [0, 1, 2, 3].map(|other| other != corner);
            self.shares.weights = share_out(self.shares.weights, corner);
        }
    }

    /// The weights that make one word of a gather.
    pub fn gather_shares(&self, corner: usize) -> Shares {
        let mut weights = [0; 4];
        weights[corner] = ONE;
        let weights = self
            .missing
            .map_or(weights, |missing| share_out(weights, missing));
        Shares {
            weights,
            live: weights.map(|weight| weight > 0),
            ..Shares::default()
        }
    }
}

/// Gives a third of a tap's weight to each neighbour, and what remains to the tap opposite.
fn share_out(mut weights: [u32; 4], corner: usize) -> [u32; 4] {
    let whole = std::mem::take(&mut weights[corner]);
    let third = (whole + 1) / 3;
    weights[corner ^ 1] += third;
    weights[corner ^ 2] += third;
    weights[corner ^ 3] += whole - 2 * third;
    weights
}
