//! What libFuzzer's process does with each input.

use super::{Feeding, ration::Ration};
use crate::{
    campaign::{
        Stats, Workload, feed,
        inputs::input_of,
        journal::Input,
        link::{Link, Report},
        worker::REPORT_INTERVAL,
    },
    case::{features, features::Features},
    model,
};
use std::{cell::RefCell, collections::HashSet, hint::black_box, time::Instant};

/// How many coverage counters [`run_input`] takes: one for each pair of features.
pub const COUNTERS: usize = Features::PAIRS;

struct Target {
    link: Link,
    feed: Option<feed::Sender>,
    ration: Ration,
    skipped: u64,
    reported: Instant,
    /// The corpus gets one input for each, or mutations of misuse would crowd out valid cases.
    rules_broken: HashSet<String>,
}

thread_local! {
    /// It is dropped when libFuzzer exits, which sends the last inputs.
    static TARGET: RefCell<Option<Target>> = const { RefCell::new(None) };
}

const FEED_IS_OPEN: &str = "the supervisor holds the feed open";

/// Makes this child ready for [`run_input`].
pub fn enter(link: Link, feeding: &Feeding) {
    let feed = feeding.feed.as_deref().map(feed::Sender::open);
    TARGET.set(Some(Target {
        link,
        feed: feed.transpose().expect(FEED_IS_OPEN),
        ration: Ration::new(feeding.simulated),
        skipped: 0,
        reported: Instant::now(),
        rules_broken: HashSet::new(),
    }));
}

/// Sends one input to be run and judged, and says whether it is worth keeping.
pub fn run_input(bytes: &[u8], mut cover: impl FnMut(usize)) -> bool {
    TARGET.with_borrow_mut(|target| {
        let target = target
            .as_mut()
            .expect("the target's init hook starts texfuzz");
        target
            .run(&input_of(bytes))
            .map(|features| features.pairs().for_each(&mut cover))
            .is_some()
    })
}

impl Target {
    /// The features of an input that is worth keeping.
    fn run(&mut self, input: &Input) -> Option<Features> {
        let case = Workload::LibFuzzer.case(input);
        if let Some(feed) = &mut self.feed {
            if !self.ration.admits(&case) {
                self.skip();
                return None;
            }
            feed.send(input).expect(FEED_IS_OPEN);
        }
        // The model's branches stand in for the chip's, which no coverage can see.
        let is_worth_keeping = match black_box(model::expected(&case)) {
            Ok(_) => true,
            Err(misuse) => self.rules_broken.insert(misuse.rule),
        };
        is_worth_keeping.then(|| features::of(&case))
    }

    fn skip(&mut self) {
        self.skipped += 1;
        if self.reported.elapsed() > REPORT_INTERVAL {
            self.report_skipped();
        }
    }

    fn report_skipped(&mut self) {
        let stats = Stats {
            skipped: std::mem::take(&mut self.skipped),
            ..Stats::default()
        };
        self.link.send(&Report::Progress(stats.into()));
        self.reported = Instant::now();
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        self.report_skipped();
    }
}
