//! Which results are wrong.

use crate::{
    case::{Binding, Case, Fetch, Instruction, Point, Points, State, Texture, padded},
    model::{self, Error, Fetches, Grade, LaunchModel, Profile, hopper::Columns, slices::threads},
};
use std::num::NonZeroUsize;

/// A thread grades this many results at a time. One can take the documented oracle a millisecond.
const RESULTS_A_JOB: usize = 1024;
/// So many wrong results are kept with their operands, for the explanation and the saved case.
const WRONG_KEPT: usize = 256;
/// So many right ones are kept, since a mistake that explains the wrong ones must give these too.
const RIGHT_KEPT: usize = 32;

/// One fetch and its result.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) index: usize,
    pub(super) point: Point,
    pub(super) got: [u32; 4],
    pub(super) expected: [u32; 4],
}

/// What became of a kernel's results.
pub struct Check {
    /// Hopper's words for every fetch.
    pub expected: Vec<u32>,
    /// The indices of the fetches that the profile rejects, in rising order.
    pub wrong: Vec<usize>,
    /// How many results have Hopper's bits.
    pub exact: usize,
    /// How many others the profile allows.
    pub allowed: usize,
    /// How many others were not judged, since nothing is promised or a known deviation applies.
    pub unchecked: usize,
    pub(super) texture: Texture,
    pub(super) instruction: Instruction,
    pub(super) width: usize,
    pub(super) profile: Profile,
    pub(super) first_wrong: Vec<Sample>,
    pub(super) some_right: Vec<Sample>,
}

impl Check {
    /// `got` has the words of each fetch side by side, as the model would return them.
    pub fn new(
        texture: &Texture,
        fetches: &Fetches,
        got: &[u32],
        profile: Profile,
    ) -> Result<Self, Error> {
        let texels = texture.stored();
        let model =
            model::Texture::with_view(texture.layout, texture.view, texture.sampler, &texels)?;
        let (accepted, width) = model.accept(fetches, model.result())?;
        if accepted.count == 0 {
            return Err(Error::Argument("there are no results to check".into()));
        }
        let mut expected = vec![0; got.len()];
        model.fetch_bits(fetches, &mut expected)?;
        let words = |all: &[u32], index: usize| padded(&all[index * width..][..width]);
        let (exact, others): (Vec<_>, Vec<_>) =
            (0..accepted.count).partition(|&index| words(got, index) == words(&expected, index));
        let mut check = Self {
            expected: Vec::new(),
            wrong: Vec::new(),
            exact: exact.len(),
            allowed: 0,
            unchecked: 0,
            texture: texture.clone(),
            instruction: accepted.instruction,
            width,
            profile,
            first_wrong: Vec::new(),
            some_right: Vec::new(),
        };
        let grades = check.grade(&accepted.columns, &others, got, accepted.threads);
        for (index, grade) in others.into_iter().zip(grades) {
            match grade {
                _ if grade.is_rejected() => check.wrong.push(index),
                Grade::Open | Grade::Deviates { .. } => check.unchecked += 1,
                _ => check.allowed += 1,
            }
        }
        let sample = |&index: &usize| Sample {
            index,
            point: accepted.columns.point(index),
            got: words(got, index),
            expected: words(&expected, index),
        };
        let spread = exact
            .iter()
            .step_by(exact.len().div_ceil(RIGHT_KEPT).max(1));
        Ok(Self {
            first_wrong: check.wrong.iter().take(WRONG_KEPT).map(sample).collect(),
            some_right: spread.map(sample).collect(),
            expected,
            ..check
        })
    }

    /// Whether no result is wrong. Results that could not be judged do not make a pass by themselves.
    pub fn passed(&self) -> bool {
        self.wrong.is_empty() && self.exact + self.allowed > 0
    }

    /// Grades some results as the judge would in a case that makes those fetches.
    fn grade(
        &self,
        columns: &Columns,
        indices: &[usize],
        got: &[u32],
        threads: Option<NonZeroUsize>,
    ) -> Vec<Grade> {
        let mut grades = vec![Grade::Wrong; indices.len()];
        let jobs = (indices.chunks(RESULTS_A_JOB)).zip(grades.chunks_mut(RESULTS_A_JOB));
        threads::for_each(jobs, threads, |(indices, grades)| {
            let case = self.case(indices.iter().map(|&index| columns.point(index)));
            let state = State::new(&case);
            let launch = LaunchModel::new(&state);
            for (slot, (index, grade)) in indices.iter().zip(grades).enumerate() {
                let words = padded(&got[index * self.width..][..self.width]);
                *grade = launch.grade(self.profile, slot, words);
            }
        });
        grades
    }

    /// The plain kernel, with a thread for each point.
    pub(super) fn case(&self, points: impl Iterator<Item = Point>) -> Case {
        let fetch = Fetch {
            used: self.width as u32,
            ..Fetch::new(self.instruction, Points::List(points.collect()))
        };
        Case {
            binding: Binding::Object,
            ..Case::plain(self.texture.clone(), fetch)
        }
    }
}
