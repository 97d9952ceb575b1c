//! The common fetches, many at a time: point and linear filters on a texture of one level that is no
//! cubemap and has whole bytes in each channel.
//!
//! Each stage is a loop without branches over a block of fetches, which the compiler turns into vector
//! instructions. The block is compiled for several instruction sets, and the processor's best is chosen
//! at run time. A fetch that the stages cannot finish, such as one that meets a NaN, is marked and
//! left to [`Unit::fetch`].

mod sums;
#[cfg(test)]
mod tests;

use super::{
    axis::{Axis, coordinate},
    columns::{Columns, entries},
    probe::{ONE, Probe},
    quad::{share, split},
    unit::Unit,
};
use crate::case::{Filter, Op, Resource, ResultType, Shape};
use sums::{LANES, Lanes, Quads};

/// The place of a tap in the border. It lies past all texels, and stays there under saturating sums.
const BORDER: u32 = u32::MAX;

/// What the vector path works out once for a unit. Places count channels from the level's start.
pub struct Vector<'a> {
    unit: &'a Unit<'a>,
    axes: [Axis; 3],
    /// From one texel, row and slice to the next.
    strides: [u32; 3],
    level: &'a [u8],
    channel_bytes: usize,
}

/// Where a block's taps lie on one axis.
struct Taps {
    /// The part that this axis adds to the places of the first and the second tap.
    places: [Lanes; 2],
    /// The second tap's weight, in 256ths.
    fraction: Lanes,
}

impl<'a> Vector<'a> {
    pub fn new(unit: &'a Unit<'a>) -> Option<Self> {
        let (image, filter) = (&unit.image, unit.sampler.filter);
        let suited = matches!(unit.instruction.op, Op::Tex | Op::Level)
            && unit.instruction.result != ResultType::F16
            && !image.shape.is_cube()
            && image.resource != Resource::Linear
            && image.levels == 1
            && unit.blends == (filter == Filter::Linear);
        let channel_bytes = image.format.channel_bytes().filter(|_| suited)?;
        let level = image.first_level_bytes()?;
        let stride = |step| (image.start(0, step) - image.start(0, [0; 3])) / channel_bytes;
        (level.len() / channel_bytes < BORDER as usize).then(|| Self {
            unit,
            axes: unit.axes(&Probe::default(), filter),
            strides: [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map(|step| stride(step) as u32),
            level,
            channel_bytes,
        })
    }

    /// Fills `results` with `width` words for each fetch from `first` on. Returns how many of them
    /// were left to the scalar path.
    pub fn fetch(
        &self,
        columns: &Columns,
        first: usize,
        width: usize,
        results: &mut [u32],
    ) -> usize {
        let mut left = 0;
        let blocks = results.chunks_mut(LANES * width);
        for (first, results) in (first..).step_by(LANES).zip(blocks) {
            let Some(marks) = fetch_block(self, columns, first, width, results) else {
                continue;
            };
            for (lane, result) in results.chunks_exact_mut(width).enumerate() {
                if marks[lane] != 0 {
                    let words = self.unit.fetch(&columns.point(first + lane));
                    result.copy_from_slice(&words[..width]);
                    left += 1;
                }
            }
        }
        left
    }

    #[inline(always)]
    fn taps(&self, axis: usize, column: &[u32], first: usize, marks: &mut Lanes) -> Taps {
        let (rules, stride) = (self.axes[axis], self.strides[axis]);
        let bits: Lanes = entries(column, first);
        let at = |lane: usize| coordinate(f32::from_bits(bits[lane]));
        let (mut indices, mut fraction) = ([0; LANES], [0; LANES]);
        if self.unit.blends {
            for lane in 0..LANES {
                (indices[lane], fraction[lane]) = rules.pair(at(lane), true);
            }
        } else {
            for (lane, index) in indices.iter_mut().enumerate() {
                *index = rules.nearest(at(lane));
            }
        }
        let mut places = [[0; LANES]; 2];
        for (step, places) in (0..).zip(&mut places) {
            for lane in 0..LANES {
                let index = rules.fold_once(indices[lane] + step);
                let is_inside = index < rules.extent;
                places[lane] = if is_inside { index * stride } else { BORDER };
                marks[lane] |= u32::from(!is_inside & !rules.has_border());
            }
        }
        Taps { places, fraction }
    }

    /// The taps on the axis that picks a slice or a layer.
    #[inline(always)]
    fn slices(&self, columns: &Columns, first: usize, marks: &mut Lanes) -> Taps {
        let image = &self.unit.image;
        if image.shape == Shape::D3 {
            return self.taps(2, columns.at[2], first, marks);
        }
        let mut places: Lanes = entries(columns.layer, first);
        for layer in &mut places {
            *layer = image.first_slice(*layer) * self.strides[2];
        }
        Taps {
            places: [places; 2],
            fraction: [0; LANES],
        }
    }

    /// The codes of one channel at some places.
    #[inline(always)]
    fn read(&self, places: &Lanes, channel: usize, codes: &mut Lanes) {
        let border = self.unit.border[channel];
        let level = &self.level[channel * self.channel_bytes..];
        match self.channel_bytes {
            1 => gather::<1>(level, places, border, codes),
            2 => gather::<2>(level, places, border, codes),
            _ => gather::<4>(level, places, border, codes),
        }
    }
}

#[inline(always)]
fn gather<const BYTES: usize>(level: &[u8], places: &Lanes, border: u32, codes: &mut Lanes) {
    let (stored, _) = level.as_chunks::<BYTES>();
    for (code, &place) in codes.iter_mut().zip(places) {
        *code = stored.get(place as usize).map_or(border, |bytes| {
            let mut word = [0; 4];
            word[..BYTES].copy_from_slice(bytes);
            u32::from_le_bytes(word)
        });
    }
}

/// Returns a mark for each fetch that it could not finish, if there is one.
#[multiversion::multiversion(targets = "simd")]
fn fetch_block(
    vector: &Vector,
    columns: &Columns,
    first: usize,
    width: usize,
    results: &mut [u32],
) -> Option<Lanes> {
    let (unit, mut marks) = (vector.unit, [0; LANES]);
    let x = vector.taps(0, columns.at[0], first, &mut marks);
    let y = match unit.image.shape {
        Shape::D1Layered => Taps {
            places: [[0; LANES]; 2],
            fraction: [0; LANES],
        },
        _ => vector.taps(1, columns.at[1], first, &mut marks),
    };
    let taps = [x, y, vector.slices(columns, first, &mut marks)];
    match (unit.blends, unit.image.shape) {
        (false, _) => nearest(vector, &taps, width, results),
        (true, Shape::D3) => blend::<2>(vector, &taps, width, results, &mut marks),
        (true, _) => blend::<1>(vector, &taps, width, results, &mut marks),
    }
    (marks.iter().fold(0, |any, mark| any | mark) != 0).then_some(marks)
}

/// The places of the tap that is so many steps along each axis.
#[inline(always)]
fn locate([x, y, z]: &[Taps; 3], steps: [usize; 3], places: &mut Lanes) {
    let [x, y, z] = [
        &x.places[steps[0]],
        &y.places[steps[1]],
        &z.places[steps[2]],
    ];
    for lane in 0..LANES {
        places[lane] = x[lane].saturating_add(y[lane]).saturating_add(z[lane]);
    }
}

#[inline(always)]
fn store(words: &Lanes, channel: usize, width: usize, results: &mut [u32]) {
    if width == 1 {
        return results.copy_from_slice(&words[..results.len()]);
    }
    for (result, word) in results.chunks_exact_mut(width).zip(words) {
        result[channel] = *word;
    }
}

#[inline(always)]
fn nearest(vector: &Vector, taps: &[Taps; 3], width: usize, results: &mut [u32]) {
    let (mut places, mut words) = ([0; LANES], [0; LANES]);
    locate(taps, [0; 3], &mut places);
    for channel in 0..width {
        if channel < vector.unit.image.channels as usize {
            vector.read(&places, channel, &mut words);
        }
        sums::unfiltered(vector.unit.encodings[channel], &mut words);
        store(&words, channel, width, results);
    }
}

/// A linear filter over one quad in each of `SLICES` slices.
#[inline(always)]
fn blend<const SLICES: usize>(
    vector: &Vector,
    taps: &[Taps; 3],
    width: usize,
    results: &mut [u32],
    marks: &mut Lanes,
) {
    let [a, b, c] = [&taps[0].fraction, &taps[1].fraction, &taps[2].fraction];
    let mut places = [[[0; LANES]; 4]; SLICES];
    let mut quads = Quads::<SLICES> {
        codes: [[[0; LANES]; 4]; SLICES],
        weights: [[[0; LANES]; 4]; SLICES],
    };
    for (slice, weights) in quads.weights.iter_mut().enumerate() {
        for lane in 0..LANES {
            let near = share(ONE, ONE - c[lane]);
            let parts = split(if slice == 0 { near } else { ONE - near }, a[lane], b[lane]);
            for (weights, part) in weights.iter_mut().zip(parts) {
                weights[lane] = part;
            }
        }
        for (corner, places) in places[slice].iter_mut().enumerate() {
            locate(taps, [corner & 1, corner >> 1, slice], places);
        }
    }
    for channel in 0..width {
        if channel < vector.unit.image.channels as usize {
            for (places, codes) in places
                .as_flattened()
                .iter()
                .zip(quads.codes.as_flattened_mut())
            {
                vector.read(places, channel, codes);
            }
        }
        let words = quads.sum(vector.unit.encodings[channel], marks);
        store(&words, channel, width, results);
    }
}
