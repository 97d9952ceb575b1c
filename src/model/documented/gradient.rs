//! What gradients may make of the level and the footprint. The documents give no formula (LOD-4)
//! and no anisotropic footprint (LOD-7), so these bounds cover the usual ones.

use super::{cube, cube::Face, interval::Interval};
use crate::case::Point;

/// The error of an approximate logarithm, in levels; a straight line between powers of two has 0.09.
const LOG_ERROR: f64 = 0.1;
/// How far an approximate vector length may overshoot.
const LENGTH_ERROR: f64 = 1.1;
/// Gradients may be taken again as differences of `f32` coordinates.
const DIFFERENCE_PRECISION: f64 = 1.0 / (1 << 21) as f64;

/// The size of each component of both gradients, in the units of the coordinates on the image.
#[derive(Clone, Copy, Debug)]
pub struct Gradients([[Interval; 3]; 2]);

const ANY_SIZE: Interval = Interval::new(0.0, f64::INFINITY);

impl Gradients {
    pub fn flat(point: &Point, axes: usize) -> Self {
        let mut sizes = [[Interval::ZERO; 3]; 2];
        for (axis, at) in point.floats().into_iter().enumerate().take(axes) {
            let pair = [point.dx[axis], point.dy[axis]].map(|d| f64::from(d.get()).abs());
            let error = (f64::from(at).abs() + pair[0] + pair[1]) * DIFFERENCE_PRECISION;
            for (sizes, size) in sizes.iter_mut().zip(pair) {
                sizes[axis] = match error < 1e30 {
                    true => Interval::exactly(size).widened(error).clamped(ANY_SIZE),
                    false => ANY_SIZE,
                };
            }
        }
        Self(sizes)
    }

    /// On a cube's face, a gradient is the derivative of the projection or the step between two
    /// projected points, with or without the change in the major component.
    pub fn on_face(point: &Point, face: Face) -> Self {
        let direction = point.floats().map(f64::from);
        let [s, t, major] = face.local(direction);
        let steps = [point.dx, point.dy].map(|step| face.local(step.map(|d| d.get().into())));
        let travel = |component: usize| steps[0][component].abs() + steps[1][component].abs();
        let nearest = major - travel(2);
        let is_small = nearest > major / 2.0 && (travel(0) + travel(1)).is_finite();
        if !cube::is_regular(direction) || !is_small {
            return Self([[ANY_SIZE, ANY_SIZE, Interval::ZERO]; 2]);
        }
        let stays_on_face = s.abs() + travel(0) < nearest && t.abs() + travel(1) < nearest;
        Self(steps.map(|[ds, dt, dm]| {
            let size = |minor: f64, step: f64| {
                let projected = (step - minor / major * dm).abs();
                let sizes = match stays_on_face {
                    true => Interval::new(projected.min(step.abs()), projected.max(step.abs())),
                    false => Interval::new(0.0, step.abs() + dm.abs()),
                };
                let on_face =
                    Interval::new(sizes.lo / (major + travel(2)), sizes.hi / nearest) * 0.5;
                on_face.widened(DIFFERENCE_PRECISION).clamped(ANY_SIZE)
            };
            [size(s, ds), size(t, dt), Interval::ZERO]
        }))
    }

    /// The level before bias and clamps. The length of the gradients in texels is at least their
    /// largest component. It is at most the sum of one gradient's components, or the length of
    /// all components as one vector, which bounds the footprint's ellipse. Anisotropy may divide
    /// it by the number of probes.
    pub fn level(&self, extent: [f64; 3], probes: u32) -> Interval {
        let (mut least, mut most, mut squares) = (0.0_f64, 0.0_f64, 0.0);
        for sizes in &self.0 {
            let mut sum = 0.0;
            for (&size, texels) in sizes.iter().zip(extent) {
                let size = size * texels;
                least = least.max(size.lo);
                sum += size.hi;
                squares += size.hi * size.hi;
            }
            most = most.max(sum);
        }
        let most = most.max(LENGTH_ERROR * squares.sqrt());
        Interval::new((least / f64::from(probes)).log2(), most.log2()).widened(LOG_ERROR)
    }

    /// How far an anisotropic probe may lie from the coordinate on an axis: anywhere in the
    /// parallelogram that the gradients span around it.
    pub fn probe_distance(&self, axis: usize) -> f64 {
        LENGTH_ERROR * (self.0[0][axis].hi + self.0[1][axis].hi) / 2.0
    }
}
