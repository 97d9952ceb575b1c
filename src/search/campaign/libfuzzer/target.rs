//! What libFuzzer's process does with each input.

use super::budget::TimeBudget;
use crate::{
    case::{Case, features, features::Features},
    device::child::{Link, NoOrder, Role, journal::Input},
    model,
    search::campaign::{feed, inputs::input_of, options::Workload, worker::REPORT_INTERVAL},
};
use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};
use std::{
    cell::RefCell,
    collections::HashSet,
    fmt,
    fs::File,
    hint::black_box,
    io::{BufWriter, Write},
    path::PathBuf,
    time::Instant,
};

/// How many coverage counters [`submit_input`] takes: one for each feature.
pub const COUNTERS: usize = Features::COUNT;

struct Target {
    link: Link<LibFuzzer>,
    feed: Option<BufWriter<File>>,
    budget: TimeBudget,
    skipped: u64,
    reported: Instant,
    /// The corpus gets one input for each, or mutations of misuse would crowd out valid cases.
    rules_broken: HashSet<String>,
}

thread_local! {
    /// It is dropped when libFuzzer exits, which sends the last inputs.
    static TARGET: RefCell<Option<Target>> = const { RefCell::new(None) };
}

/// Opens no device, and goes back to libFuzzer's own loop.
#[derive(Serialize, Deserialize)]
pub struct LibFuzzer {
    /// None while libFuzzer merges corpora, which needs only coverage.
    pub(super) feed: Option<PathBuf>,
    pub(super) simulated: bool,
}

impl Role for LibFuzzer {
    type After = ();
    type Order = NoOrder;
    /// How many more inputs it has skipped.
    type Reply = u64;
}

impl LibFuzzer {
    /// Makes this child ready for [`submit_input`].
    pub fn serve(self, link: Link<Self>) {
        TARGET.set(Some(Target {
            link,
            feed: self.feed.as_deref().map(feed::open_to_send),
            budget: TimeBudget::new(self.simulated),
            skipped: 0,
            reported: Instant::now(),
            rules_broken: HashSet::new(),
        }));
    }
}

/// All the bytes of an input. `cargo fuzz fmt` prints it as the case file that it stands for.
pub struct RawInput<'a>(pub &'a [u8]);

impl<'a> Arbitrary<'a> for RawInput<'a> {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        bytes.bytes(bytes.len()).map(Self)
    }
}

impl fmt::Debug for RawInput<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            Workload::LibFuzzer
                .case(&input_of(self.0))
                .to_toml()
                .trim_end(),
        )
    }
}

/// Sends one input to be run and judged, and says whether it is worth keeping. `generated` is
/// called before the model runs, and `cover` with the number of each of the case's features.
pub fn submit_input(bytes: &[u8], generated: impl FnOnce(), cover: impl FnMut(usize)) -> bool {
    TARGET.with_borrow_mut(|target| {
        let target = target
            .as_mut()
            .expect("the target's init hook starts texfuzz");
        let input = input_of(bytes);
        let case = Workload::LibFuzzer.case(&input);
        let features = target.send(&input, &case).then(|| features::of(&case));
        generated();
        features.is_some_and(|features| {
            features.indices().for_each(cover);
            // The model's branches stand in for the chip's, which no coverage can see.
            match black_box(model::expected(&case)) {
                Ok(_) => true,
                Err(misuse) => target.rules_broken.insert(misuse.rule),
            }
        })
    })
}

impl Target {
    /// False for an input that there is no time for.
    fn send(&mut self, input: &Input, case: &Case) -> bool {
        if let Some(feed) = &mut self.feed {
            if !self.budget.admits(case) {
                self.skip();
                return false;
            }
            feed.write_all(input).expect(feed::IS_OPEN);
        }
        true
    }

    fn skip(&mut self) {
        self.skipped += 1;
        if self.reported.elapsed() > REPORT_INTERVAL {
            self.report_skipped();
        }
    }

    fn report_skipped(&mut self) {
        self.link.send(std::mem::take(&mut self.skipped));
        self.reported = Instant::now();
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        self.report_skipped();
    }
}
