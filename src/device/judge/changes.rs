//! How a run differs from a recording, whatever the documents allow.

use crate::{
    case::{Case, DUMP_WIDTH, Observation, spell_words},
    device::driver::code,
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
                let differs = |&is: &_| settle(is) != settle(was);
                if let Some(is) = new.words.get(slot, width).filter(differs) {
                    changes.add(|| {
                        let [was, is] = [was, is].map(|words| spell_words(&words[..width]));
                        let (step, binding) = (old.step, old.binding);
                        format!("result {slot} of step {step} ({binding}) was {was}, is {is}")
                    });
                }
            }
        }
        for old in &before.dumps {
            let (step, binding) = (old.step, old.binding);
            let new = now
                .dumps
                .iter()
                .find(|it| (it.step, it.binding) == (step, binding));
            for (slot, was) in old.words.slots(DUMP_WIDTH) {
                if let Some(is) = new
                    .and_then(|it| it.words.get(slot, DUMP_WIDTH))
                    .filter(|&is| is != was)
                {
                    changes.add(|| {
                        let [was, is] = [was, is].map(|words| spell_words(&words));
                        format!(
                            "slot {slot} of the dump of step {step} ({binding}) was {was}, is {is}"
                        )
                    });
                }
            }
        }
        if before.fields_read > 0 && now.fields_read > 0 {
            for (these, others, when) in [(before, now, "no longer"), (now, before, "now")] {
                let is_own = |read: &&_| !others.readbacks.contains(read);
                for read in these.readbacks.iter().filter(is_own) {
                    changes.add(|| format!("{} {when} reads back as {:#x}", read.field, read.got));
                }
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
