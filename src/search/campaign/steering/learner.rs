//! Turns the lessons of batches into the coverage that later batches are steered by. They are taken
//! in order and at fixed batches, so that neither threads nor timing matter.

use super::{
    breeding::steer,
    corpus,
    coverage::{Coverage, Lesson},
};
use crate::search::{
    campaign::{inputs, options::WorkerOptions},
    store,
};
use std::{
    path::PathBuf,
    sync::{Arc, LazyLock},
};

/// The coverage is copied once for so many batches.
const LESSONS_AT_ONCE: usize = 8;
/// About 20 s on a GPU, which is all that a run loses if it is killed.
const BATCHES_BETWEEN_SAVES: usize = 4096;
const REHEARSED_BATCHES: u64 = 8;

/// The first thread to need it works it out, which spares the thread that calls the driver.
pub type Learned = Arc<LazyLock<Coverage, Box<dyn FnOnce() -> Coverage + Send>>>;

pub struct Learner {
    learned: Learned,
    lessons: Vec<Lesson>,
    batches: usize,
    corpus: Option<PathBuf>,
    steers: bool,
}

impl Learner {
    pub fn new(options: &WorkerOptions) -> Self {
        let load = |folder| corpus::load(folder, &options.workload);
        let mut first: Coverage = options.corpus.as_deref().map(load).unwrap_or_default();
        if options.steers() {
            rehearse(options, &mut first);
        }
        Self {
            learned: Arc::new(LazyLock::new(Box::new(|| first))),
            lessons: Vec::new(),
            batches: 0,
            corpus: options.corpus.clone(),
            steers: options.steers(),
        }
    }

    pub fn learned(&self) -> Learned {
        self.learned.clone()
    }

    pub fn add(&mut self, lesson: Lesson) {
        self.lessons.push(lesson);
        self.batches += 1;
        if self.lessons.len() == LESSONS_AT_ONCE {
            self.learn(self.batches.is_multiple_of(BATCHES_BETWEEN_SAVES));
        }
    }

    /// The coverage after all the lessons, which is saved in the corpus.
    pub fn finish(mut self) -> Learned {
        self.learn(true);
        LazyLock::force(&self.learned);
        self.learned
    }

    fn learn(&mut self, saves: bool) {
        let (before, lessons) = (self.learned(), std::mem::take(&mut self.lessons));
        let (folder, saves) = (self.corpus.clone(), saves && self.steers);
        self.learned = Arc::new(LazyLock::new(Box::new(move || {
            let mut coverage = Coverage::clone(&before);
            coverage.select(&lessons);
            let unseen = lessons.iter().map(|lesson| &lesson.unseen);
            coverage.combinations.learn(unseen, LESSONS_AT_ONCE);
            for lesson in lessons {
                for (input, features) in lesson.with_pairs {
                    if let (true, Some(folder)) = (coverage.add_pairs(features), &folder) {
                        store::write_input(folder, &input);
                    }
                }
            }
            if let (true, Some(folder)) = (saves, &folder) {
                // A full disk is no reason to stop fuzzing, and the earlier state stays whole.
                let _ = corpus::save(folder, &coverage);
            }
            coverage
        })));
    }
}

/// Breeds a few batches that never run. The first lessons of a run come only after the batches that
/// are generated ahead, and those would otherwise go unsteered.
fn rehearse(options: &WorkerOptions, coverage: &mut Coverage) {
    let options = WorkerOptions {
        part: !options.part,
        cases: None,
        siblings: 1,
        cases_per_kernel: 1,
        ..options.clone()
    };
    for number in 0..REHEARSED_BATCHES {
        let (_, lesson) = steer(&options, number, inputs::batch(&options, number), coverage);
        coverage.select(&[lesson]);
    }
}
