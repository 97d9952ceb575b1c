//! A soak's errors as a case, with the two reads of each as its observation.

use super::{
    kernels::{BLOCK, TAPS},
    totals::{Origin, SoakTotals, Walk, WrongFetch},
};
use crate::case::{
    Access, Case, Fetch, Instruction, Layout, Observation, Op, Point, Points, Resource, Run, Words,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

/// A case reads at most this many texels around its errors. No tile has longer rows.
const BAND_TEXELS: u32 = 1 << 16;
const REPEATS: u32 = 16;

impl WrongFetch {
    /// The number of the texel, row by row, or of the filtered fetch.
    fn number(&self) -> u32 {
        self.position[1] * self.origin.texture.layout.extent[0] + self.position[0]
    }

    fn band(&self) -> (*const Origin, u32) {
        (Arc::as_ptr(&self.origin), self.number() / BAND_TEXELS)
    }
}

impl SoakTotals {
    /// The part of one pass that has the most wrong texels, as a case that reads it the same way.
    /// Point fetches come first, since they show the bits as they were stored, and then errors
    /// that a second read undid, since they show that the fault comes and goes.
    pub fn replay(&self) -> Option<(Case, Observation)> {
        let mut bands = BTreeMap::<_, BTreeSet<_>>::new();
        for error in &self.kept_errors {
            let band = bands.entry(error.band()).or_default();
            band.insert(error.number());
        }
        let chosen = self.kept_errors.iter().max_by_key(|error| {
            let unstable = error.second_read != error.got;
            let wrong_texels = bands[&error.band()].len();
            (error.origin.walk.is_some(), unstable, wrong_texels)
        })?;
        let case = case_around(chosen);
        let has_windows = case.launch.access == Access::Window;
        let slots_a_point = if has_windows { TAPS } else { 1 };
        let slot = |error: &WrongFetch| (error.number() % BAND_TEXELS * slots_a_point) as usize;
        // Of a texel's errors the last stays, so those that a second read undid go last.
        let mut inside: Vec<_> = self.kept_errors.iter().collect();
        inside.retain(|error| error.band() == chosen.band());
        inside.sort_by_key(|error| error.second_read != error.got);
        let by_slot: BTreeMap<_, _> = inside.into_iter().map(|it| (slot(it), it)).collect();
        let run = |read: fn(&WrongFetch) -> [u32; 4]| Run {
            binding: case.binding,
            step: 0,
            words: Words::Sparse(by_slot.iter().map(|(&at, it)| (at, read(it))).collect()),
        };
        let mut runs = vec![run(|error| error.got), run(|error| error.second_read)];
        runs.extend(chosen.origin.voted.then(|| run(|error| error.expected)));
        let observation = Observation {
            runs,
            ..Observation::default()
        };
        Some((case, observation))
    }
}

fn case_around(error: &WrongFetch) -> Case {
    let origin = &error.origin;
    let (texture, walk, points) = (&origin.texture, origin.walk, &origin.points);
    let fetch = match walk {
        Some(_) => band_fetch(&texture.layout, error.number() / BAND_TEXELS * BAND_TEXELS),
        None => Fetch::new(Instruction::default(), Points::List(points.clone())),
    };
    let mut case = Case::plain(texture.clone(), fetch);
    case.title = Some("From texfuzz soak. The recorded runs are its first and second reads".into());
    case.binding = origin.binding;
    case.launch.block = [BLOCK, 1];
    case.launch.repeats = REPEATS;
    case.kernel.taps = TAPS;
    case.launch.access = Access::Window;
    if walk == Some(Walk::Run) {
        // Twice the threads that it takes: the runs of a soak wrap around and meet, too.
        let blocks = 2 * case.fetches[0].point_count() as u32 / (BLOCK * TAPS);
        (case.launch.access, case.launch.grid) = (Access::Run, Some([blocks, 1]));
    }
    case
}

/// Every texel of the band that starts at texel number `first`.
fn band_fetch(layout: &Layout, first: u32) -> Fetch {
    let [width, height, _] = layout.extent;
    let texels = BAND_TEXELS.min(width * height);
    let (op, first, step, count) = if layout.resource == Resource::Linear {
        let first = Point::at_integers([first.cast_signed(), 0, 0]);
        (Op::Index, first, [1, 0, 0], [texels, 1, 1])
    } else {
        let first = Point::at_floats([0.5, (first / width) as f32 + 0.5, 0.0]);
        let step = [1.0, 1.0, 0.0].map(f32::to_bits);
        (Op::Tex, first, step, [width, texels / width, 1])
    };
    let instruction = Instruction::new(op, layout.format.result(false));
    Fetch {
        used: 1,
        ..Fetch::new(instruction, Points::Sweep { first, step, count })
    }
}
