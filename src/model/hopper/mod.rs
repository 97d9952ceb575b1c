//! What a Hopper GPU returns, bit for bit. `docs/model.md` gives the same rules in prose.
//!
//! A fetch picks one or more probes (`level`, `gradient`), each probe covers one or two
//! quads of texels with integer weights (`axis`, `cube`, `quad`), and all quads form one sum
//! (`blend`). `vector` makes the common fetches many at a time, with the same results.

mod axis;
mod bilinear;
mod blend;
mod block;
mod columns;
mod cube;
mod direct;
mod encoding;
mod gradient;
mod image;
mod level;
mod probe;
mod quad;
mod reciprocal;
mod srgb;
#[cfg(test)]
mod tests;
mod unit;
mod vector;

pub use {columns::Columns, unit::Unit};

use crate::case::{Filter, Instruction, Op, Point, Resource, ResultType, Shape, Source};
use blend::Sum;
use encoding::Encoding;
use gradient::Gradients;
use half::f16;
use image::{Image, Place};
use level::Levels;
use probe::ONE;
use quad::Quad;
use unit::Bilinear;
use vector::Vector;

/// One texel that a fetch reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tap {
    /// The level in the stored array.
    pub level: u32,
    /// x, y and slice in the stored array, or `None` for the border.
    pub texel: Option<[u32; 3]>,
    /// The index on each axis before the address mode.
    pub index: [i64; 3],
    /// In 256ths; the finer weights of an anisotropic filter are rounded so that they keep their
    /// sum. A gather's four taps are its four words, and each weighs 256.
    pub weight: u32,
    /// The texel as a point fetch would return it.
    pub value: [u32; 4],
}

impl<'a> Unit<'a> {
    pub fn new(source: Source<'a>, instruction: Instruction) -> Self {
        let image = Image::new(&source);
        let sampler = source.sampler;
        let levels = Levels::new(&source, image.levels);
        let encodings = Encoding::of_channels(&source);
        let mut unit = Self {
            bilinear: None,
            border: std::array::from_fn(|i| encodings[i].border(sampler.border[i].get())),
            blends: sampler.filter == Filter::Linear
                || levels.blends()
                || (sampler.anisotropy > 1 && image.shape != Shape::D3),
            gradients: (instruction.op == Op::Grad).then(|| Gradients::new(&image, &sampler)),
            image,
            sampler,
            instruction,
            levels,
            encodings,
        };
        unit.bilinear = Bilinear::new(&unit);
        unit
    }

    /// With the mip filter on, whatever the memory. A linear one sends even a point fetch through
    /// the filter.
    #[must_use]
    pub fn keeping_mip_filter(mut self) -> Self {
        self.blends |= self.sampler.mip_filter == Filter::Linear;
        self
    }

    /// The four result words.
    #[inline]
    pub fn fetch(&self, point: &Point) -> [u32; 4] {
        let words = match self.instruction.op {
            Op::Query => [self.query(point), 0, 0, 0],
            Op::Index | Op::Load => match self.indexed(point) {
                Some(place) => self.unfiltered(place),
                None => self.encodings.map(|encoding| encoding.unfiltered(0)),
            },
            _ if self.image.resource == Resource::Linear => [0; 4],
            Op::Gather => self.gather(point),
            Op::Tex | Op::Level | Op::Grad => match &self.bilinear {
                Some(bilinear) => bilinear.sample(self, point),
                None => self.sample(point),
            },
        };
        if self.instruction.result == ResultType::F16 && self.instruction.op != Op::Query {
            words.map(to_half)
        } else {
            words
        }
    }

    /// Fills `results` with the first `width` words of each fetch from `first` on.
    pub fn fetch_many(&self, columns: &Columns, first: usize, width: usize, results: &mut [u32]) {
        if let Some(vector) = Vector::new(self) {
            vector.fetch(columns, first, width, results);
            return;
        }
        for (index, result) in (first..).zip(results.chunks_exact_mut(width)) {
            result.copy_from_slice(&self.fetch(&columns.point(index))[..width]);
        }
    }

    /// The texels that a fetch reads, with their weights.
    pub fn footprint(&self, point: &Point) -> Vec<Tap> {
        let mut taps = Vec::new();
        let mut record = |place: Place, index: [i32; 3], weight: u32| {
            taps.push(Tap {
                level: self.image.first_level + place.level,
                texel: place.texel,
                index: index.map(i64::from),
                weight,
                value: self.unfiltered(place),
            });
        };
        match self.instruction.op {
            Op::Query => {}
            Op::Index | Op::Load => {
                if let Some(place) = self.indexed(point) {
                    record(place, self.offset_index(point), ONE);
                }
            }
            _ if self.image.resource == Resource::Linear => {}
            Op::Gather => {
                let quad = self.gather_quad(point);
                for corner in quad::GATHER_ORDER {
                    record(quad.place(corner), quad.index(corner), ONE);
                }
            }
            Op::Tex | Op::Level | Op::Grad => {
                let mut quarters = 2;
                self.quads(point, |quad| {
                    for corner in (0..4).filter(|&corner| quad.shares.live[corner]) {
                        quarters += quad.shares.in_1024ths()[corner];
                        record(quad.place(corner), quad.index(corner), quarters / 4);
                        quarters %= 4;
                    }
                });
            }
        }
        taps
    }

    /// Visits the quads of a filtered or point fetch, in the order of their summing.
    #[inline]
    fn quads(&self, point: &Point, mut visit: impl FnMut(&Quad)) {
        let lod = match self.instruction.op {
            Op::Level => level::to_fixed(point.lod.get()),
            Op::Tex | Op::Index | Op::Grad | Op::Gather | Op::Query | Op::Load => {
                level::PLAIN_FETCH
            }
        };
        let centre = self.centre(point);
        if let Some(gradients) = &self.gradients {
            return gradients.probes(point, &self.levels, centre, |probe| {
                self.cover(probe, &mut visit)
            });
        }
        for (level, weight) in self.levels.select(lod) {
            if weight > 0 {
                self.cover(&centre.in_level(level, weight), &mut visit);
            }
        }
    }

    #[inline(never)]
    fn sample(&self, point: &Point) -> [u32; 4] {
        if !self.blends {
            let mut words = [0; 4];
            self.quads(point, |quad| words = self.unfiltered(quad.place(0)));
            return words;
        }
        let mut sums = [Sum::EMPTY; 4];
        let channels = self.image.channels as usize;
        self.quads(point, |quad| {
            let texels = self.quad_codes(quad);
            for (channel, sum) in sums.iter_mut().enumerate().take(channels) {
                let codes = [0, 1, 2, 3].map(|corner| texels[corner][channel]);
                sum.add(self.encodings[channel], codes, &quad.shares);
            }
        });
        std::array::from_fn(|channel| sums[channel].finish(self.encodings[channel]))
    }

    #[inline(never)]
    fn gather(&self, point: &Point) -> [u32; 4] {
        let channel = self.instruction.component as usize % 4;
        let encoding = self.encodings[channel];
        let quad = self.gather_quad(point);
        let texels = self.quad_codes(&quad);
        let codes = texels.map(|texel| texel[channel]);
        quad::GATHER_ORDER.map(|corner| Sum::of_quad(encoding, codes, &quad.gather_shares(corner)))
    }

    #[inline]
    fn quad_codes(&self, quad: &Quad) -> [[u32; 4]; 4] {
        let mut texels = [[0; 4]; 4];
        for (corner, codes) in texels.iter_mut().enumerate() {
            if quad.shares.live[corner] {
                *codes = self.codes(quad.place(corner));
            }
        }
        texels
    }
}

/// A half result is the float result, converted afterwards by an ordinary instruction.
fn to_half(word: u32) -> u32 {
    match f32::from_bits(word) {
        value if value.is_nan() => 0x7fff,
        value => f16::from_f32(value).to_bits().into(),
    }
}
