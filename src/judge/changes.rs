//! How a run differs from a recording, whatever the documents allow.

use crate::{
    case::{Case, Observation, spell_words},
    driver::code,
};
use serde::{Deserialize, Serialize};

const CHANGES_LISTED: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes {
    pub count: u64,
    /// The first few, in words.
    pub first: Vec<String>,
}

impl Changes {
    pub fn between(case: &Case, before: &Observation, now: &Observation) -> Self {
        let mut changes = Self::default();
        if before.failure != now.failure {
            let [before, now] = [before, now].map(|seen| {
                seen.failure
                    .as_ref()
                    .map_or("every call worked".into(), code::describe_failure)
            });
            changes.add(|| format!("before, {before}; now, {now}"));
        }
        let width = case.schedule().width();
        let settle = |words| {
            case.kernel
                .arithmetic
                .map_or(words, |math| math.settle(words))
        };
        for (index, old) in before.runs.iter().enumerate() {
            let is_peer =
                |run: &&crate::case::Run| (run.binding, run.step) == (old.binding, old.step);
            let first_of_its_kind = !before.runs[..index].iter().any(|run| is_peer(&run));
            let Some(new) = now.runs.iter().find(is_peer).filter(|_| first_of_its_kind) else {
                continue;
            };
            for (slot, was) in old.words.slots(width) {
                if let Some(is) = new
                    .words
                    .get(slot, width)
                    .filter(|&is| settle(is) != settle(was))
                {
                    let (was, is) = (&was[..width], &is[..width]);
                    changes.add(|| {
                        format!(
                            "result {slot} of step {} ({}) was {}, is {}",
                            old.step,
                            old.binding,
                            spell_words(was),
                            spell_words(is)
                        )
                    });
                }
            }
        }
        if before.fields_read > 0 && now.fields_read > 0 {
            for old in before
                .readbacks
                .iter()
                .filter(|old| !now.readbacks.contains(old))
            {
                changes.add(|| format!("{} no longer reads back as {:#x}", old.field, old.got));
            }
            for new in now
                .readbacks
                .iter()
                .filter(|new| !before.readbacks.contains(new))
            {
                changes.add(|| format!("{} now reads back as {:#x}", new.field, new.got));
            }
        }
        changes
    }

    fn add(&mut self, describe: impl FnOnce() -> String) {
        self.count += 1;
        if self.first.len() < CHANGES_LISTED {
            self.first.push(describe());
        }
    }
}
