//! Faults that change what single fetches return, and the access patterns that set them off.

use super::{Fault, Faults, Miscompiled, deep::Sight};
use crate::{
    case::{Filter, Float, Format, Op, Point, Resource, ResultType, Shape},
    device::sim::snapshot::Prepared,
    random::{self, Random},
};
use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    ops::Range,
};

const FAULTS: &[Fault] = &[
    Fault::LowBit,
    Fault::RareLowBit,
    Fault::WeakMultiprocessor,
    Fault::WrongMipLevel,
    Fault::WrongCubeFace,
    Fault::SharedTexel,
    Fault::StridedRead,
    Fault::OneInTen,
    Fault::BranchWidths,
    Fault::DivergentHandles,
];

/// `rare-low-bit` strikes one blend in this many.
const RARITY: u32 = 200;
/// Both reports saw about two dozen bad texels when they read the whole of a large texture.
const ERRORS_A_PASS: u32 = 24;
/// Consecutive indices that make a run.
const SHORTEST_RUN: u32 = 3;
/// These are bad in half of all launches, in every process.
const WEAK_INDICES: [u32; 7] = [7, 43, 300, 1_531, 9_999, 133_067, 2_492_792];

/// The ranges of consecutive indices that threads read from one texture.
#[derive(Default)]
struct Runs {
    thread: u64,
    own: Vec<Range<u32>>,
    /// Those of the thread before.
    neighbours: Vec<Range<u32>>,
}

/// Watches the fetches of one launch.
pub struct FaultInjector<'a> {
    faults: Faults,
    miscompiled: &'a Miscompiled,
    random: Random,
    /// Decides which indices are bad in this launch.
    launch_seed: u64,
    unlucky_launch: bool,
    /// Counted from 1.
    thread: u64,
    multiprocessor: u32,
    lane: u32,
    fetches_of_thread: u32,
    multi_tap: bool,
    /// For each site, the last thread that ran it in lane 0, and what it fetched from.
    lane_zero: HashMap<usize, (u64, usize)>,
    /// For each weak texel, its first reader and whether it is bad in this launch.
    weak_texels: HashMap<(u64, [u32; 3]), (u64, bool)>,
    runs: HashMap<u64, Runs>,
}

impl<'a> FaultInjector<'a> {
    pub fn new(faults: Faults, miscompiled: &'a Miscompiled) -> Option<Self> {
        let has_drawn = faults.ranges[0].is_some() || faults.deep.is_some();
        if !has_drawn && !FAULTS.iter().any(|&fault| faults.has(fault)) {
            return None;
        }
        // The standard library seeds each `RandomState` differently, in every process.
        let mut random = Random::new(RandomState::new().hash_one(0));
        Some(Self {
            faults,
            miscompiled,
            unlucky_launch: faults.has(Fault::OneInTen) && random.one_in(10),
            launch_seed: random.bits(),
            random,
            thread: 0,
            multiprocessor: 0,
            lane: 0,
            fetches_of_thread: 0,
            multi_tap: false,
            lane_zero: HashMap::new(),
            weak_texels: HashMap::new(),
            runs: HashMap::new(),
        })
    }

    pub fn start_thread(&mut self, multiprocessor: u32, lane: u32) {
        (self.thread, self.multiprocessor) = (self.thread + 1, multiprocessor);
        (self.lane, self.fetches_of_thread) = (lane, 0);
    }

    pub fn fetch(&mut self, site: usize, all: &[Prepared], chosen: usize, at: Point) -> [u32; 4] {
        if all[chosen].instruction.op == Op::Query {
            return all[chosen].unit.fetch(&at);
        }
        self.fetches_of_thread += 1;
        self.multi_tap |= self.fetches_of_thread > 1;
        if self.miscompiled.works_once[site] && self.fetches_of_thread > 1 {
            return [0; 4];
        }
        let fetch = &all[self.texture_of_lane(site, all, chosen)];
        let (layout, point) = (&fetch.texture.layout, self.misdirect(fetch, at));
        let mut words = fetch.fetch(&point);
        let is_unlucky =
            self.unlucky_launch && layout.format == Format::U16 && layout.resource.is_array();
        if is_unlucky
            || self
                .faults
                .ranges
                .iter()
                .flatten()
                .any(|it| it.strikes(fetch, &point))
        {
            words[0] ^= 0x4000_4000;
        }
        if (self.faults.deep).is_some_and(|it| it.strikes(&sight(fetch, all))) {
            words = words.map(|word| word ^ 0x4000_4000);
        }
        if fetch.texture.view.is_some() || fetch.instruction.result == ResultType::F16 {
            return words;
        }
        let flips = self.faults.has(Fault::LowBit)
            || (self.faults.has(Fault::RareLowBit) && self.random.one_in(RARITY))
            || (self.faults.has(Fault::WeakMultiprocessor) && self.multiprocessor == 0);
        if flips && is_blend(fetch, &point, words[0]) {
            words[0] ^= 1;
        }
        if self.faults.has(Fault::SharedTexel) {
            words[0] = self.with_bad_texels(fetch, &point, words[0]);
        }
        if self.faults.has(Fault::StridedRead) && self.is_in_own_run(fetch, point.at[0]) {
            words[0] ^= self.strided_flip(point.at[0], layout.extent[0], words[0]);
        }
        words
    }

    fn texture_of_lane(&mut self, site: usize, all: &[Prepared], chosen: usize) -> usize {
        if self.faults.has(Fault::DivergentHandles) && all[chosen].texture.layout.shape == Shape::D3
        {
            match (self.lane, self.lane_zero.get(&site)) {
                (0, _) => drop(self.lane_zero.insert(site, (self.thread, chosen))),
                (1, Some(&(thread, theirs))) if thread + 1 == self.thread => return theirs,
                _ => {}
            }
        }
        chosen
    }

    fn misdirect(&self, fetch: &Prepared, mut point: Point) -> Point {
        if self.faults.has(Fault::WrongMipLevel) && fetch.instruction.op == Op::Level {
            point.lod = Float::new(point.lod.get() + 1.0);
        }
        if self.faults.has(Fault::WrongCubeFace) && fetch.texture.layout.shape.is_cube() {
            let [x, y, z] = point.floats();
            if y.abs() > x.abs().max(z.abs()) {
                point.at = [x, -y, -z].map(f32::to_bits);
            }
        }
        point
    }

    /// A filter blends a bad texel like any other.
    fn with_bad_texels(&mut self, fetch: &Prepared, point: &Point, word: u32) -> u32 {
        let layout = &fetch.texture.layout;
        let [width, height, _] = layout.extent;
        let weak_texels = (width + 1) / 16 * ((height + 57) / 64);
        let suited = layout.resource.is_array() && layout.format == Format::F32;
        if !suited || weak_texels == 0 || fetch.instruction.op == Op::Gather {
            return word;
        }
        let chances = (weak_texels / ERRORS_A_PASS).max(2);
        let taps = fetch.unit.footprint(point);
        let total_weight: u32 = taps.iter().map(|tap| tap.weight).sum();
        taps.iter().fold(word, |word, tap| {
            let weak = tap.texel.filter(|[x, y, _]| (x % 16, y % 64) == (14, 6));
            let shared = weak.is_some_and(|at| self.shares_bad_texel(fetch.handle, at, chances));
            let (good, bad) = (tap.value[0], tap.value[0] | 1 << 19);
            if !shared || good == bad {
                word
            } else if tap.weight == total_weight {
                word | 1 << 19
            } else {
                let share = tap.weight as f32 / total_weight as f32;
                let excess = f32::from_bits(bad) - f32::from_bits(good);
                (f32::from_bits(word) + share * excess).to_bits()
            }
        })
    }

    fn shares_bad_texel(&mut self, handle: u64, texel: [u32; 3], chances: u32) -> bool {
        let entry = self.weak_texels.entry((handle, texel));
        let (reader, bad) = *entry.or_insert_with(|| (self.thread, self.random.one_in(chances)));
        bad && reader != self.thread && self.multi_tap && !self.random.one_in(4)
    }

    fn is_in_own_run(&mut self, fetch: &Prepared, index: u32) -> bool {
        let layout = &fetch.texture.layout;
        if (layout.resource, fetch.instruction.op) != (Resource::Linear, Op::Index)
            || layout.format.channel_bytes() != Some(4)
        {
            return false;
        }
        if index >= layout.extent[0] {
            return false;
        }
        let runs = self.runs.entry(fetch.handle).or_default();
        if runs.thread != self.thread {
            runs.neighbours = std::mem::take(&mut runs.own);
            runs.thread = self.thread;
        }
        let continued = runs.own.pop_if(|run| run.end == index);
        let first = continued.map_or(index, |run| run.start);
        runs.own.push(first..index + 1);
        index + 1 - first >= SHORTEST_RUN
            && !runs.neighbours.is_empty()
            && !runs.neighbours.iter().any(|run| run.contains(&first))
    }

    /// No bit, or one: 24 times in 25 a bit that is set.
    fn strided_flip(&self, index: u32, texels: u32, word: u32) -> u32 {
        let mut luck = Random::new(random::nth(self.launch_seed, index.into()));
        let (chances, start) = if WEAK_INDICES.contains(&index) {
            (2, random::mix(index.into()) as u32 % 32)
        } else {
            ((texels / ERRORS_A_PASS).max(32), luck.below(32))
        };
        if !luck.one_in(chances) {
            return 0;
        }
        let candidates = if luck.one_in(25) { !word } else { word };
        let rotated = candidates.rotate_right(start);
        (rotated & rotated.wrapping_neg()).rotate_left(start)
    }
}

/// `all` are the instructions that the launch has run so far.
fn sight<'a>(fetch: &Prepared<'a>, all: &[Prepared]) -> Sight<'a> {
    Sight {
        source: fetch.source,
        binding: fetch.texture.binding,
        instruction: fetch.instruction,
        ops: Sight::ops(all.iter().map(|it| it.instruction.op)),
    }
}

/// Whether a result lies well inside the range of its texels, so that the documents allow its
/// neighbours too.
fn is_blend(fetch: &Prepared, point: &Point, word: u32) -> bool {
    let (layout, result) = (&fetch.texture.layout, f32::from_bits(word));
    let suited = (layout.resource, layout.shape) == (Resource::Array, Shape::D2)
        && (layout.format, fetch.instruction.op) == (Format::F32, Op::Tex)
        && fetch.texture.sampler.filter == Filter::Linear
        && result.is_normal();
    suited && {
        let taps = fetch.unit.footprint(point);
        let mut texels = taps.iter().map(|tap| f32::from_bits(tap.value[0]));
        let margin = result.abs() / 1024.0;
        texels.clone().any(|texel| texel < result - margin)
            && texels.any(|texel| texel > result + margin)
    }
}
