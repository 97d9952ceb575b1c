//! Judges the memory that steps read back.

use super::{Finding, Kind, WrongWord};
use crate::{
    case::{Case, DUMP_WIDTH, Promised, Run, Words},
    model::{deviation, dump},
    text::only_if,
};
use std::collections::BTreeSet;

/// How many wrong words a finding names.
const WORDS_KEPT: usize = 8;
/// A dump with more slots than this is stored as so many of its wrong ones.
const SLOTS_STORED: usize = 256;

/// Each word that is not as promised, with its index.
fn wrong_words<'a>(
    promised: &'a Promised,
    dump: &'a Run,
) -> impl Iterator<Item = (usize, u32)> + 'a {
    let is_right = matches!(&dump.words, Words::All(words) if *words == promised.words);
    let slots = dump.words.slots(DUMP_WIDTH).take_while(move |_| !is_right);
    let words = slots.flat_map(|(slot, words)| (DUMP_WIDTH * slot..).zip(words));
    words.filter(|&(word, got)| {
        promised.words.get(word) != Some(&got)
            && !promised.allowed(word).all(|bits| bits.admits(got))
    })
}

/// Visits each dump with what it should hold.
fn for_each(case: &Case, dumps: &[Run], mut visit: impl FnMut(&Promised, &Run)) {
    if !dumps.is_empty() {
        dump::for_each(case, |step, promised| {
            let here = dumps.iter().filter(|dump| dump.step == step);
            here.for_each(|dump| visit(promised, dump));
        });
    }
}

/// The first dump that is wrong. Later ones may only repeat its damage.
pub fn judge(case: &Case, dumps: &[Run]) -> Option<Finding> {
    let mut finding = None;
    for_each(case, dumps, |promised, dump| {
        finding = finding.take().or_else(|| judge_one(case, promised, dump));
    });
    finding
}

fn judge_one(case: &Case, promised: &Promised, dump: &Run) -> Option<Finding> {
    let describe = |(word, got): (usize, u32)| {
        let expected = promised.allowed(word).find(|bits| !bits.admits(got))?;
        let first_byte = ((got ^ expected.least) & expected.mask).trailing_zeros() as usize / 8;
        Some(WrongWord {
            binding: dump.binding,
            step: dump.step,
            word,
            place: (promised.place)(4 * word + first_byte),
            rule: promised.rule.into(),
            expected,
            got,
        })
    };
    let mut wrong = wrong_words(promised, dump);
    let kept: Vec<_> = wrong
        .by_ref()
        .take(WORDS_KEPT)
        .filter_map(describe)
        .collect();
    let (
        WrongWord {
            step,
            place,
            expected,
            got,
            ..
        },
        count,
    ) = (kept.first()?, kept.len() + wrong.count());
    let more = only_if(count > 1, format!(" (and {} more)", count - 1));
    let action = &case.steps[*step];
    Some(Finding {
        kind: Kind::WrongValue,
        summary: format!(
            "the word that holds {place} is {got:08x}, expected {expected}{more}, after step {step}: {action}"
        ),
        wrong: count as u64,
        wrong_words: kept,
        ..Finding::default()
    })
}

/// Cuts long dumps down to the slots that decide the verdict: those that are wrong for the case,
/// or for one that it may act as.
pub fn condense(case: &Case, dumps: &mut [Run]) {
    let is_long = |dump: &Run| matches!(&dump.words, Words::All(words) if words.len() > DUMP_WIDTH * SLOTS_STORED);
    if !dumps.iter().any(is_long) {
        return;
    }
    let (mut kept, others) = (BTreeSet::new(), deviation::rewritten(case));
    for case in [case]
        .into_iter()
        .chain(others.iter().map(|(_, other)| other))
    {
        for_each(case, dumps, |promised, dump| {
            let slots = wrong_words(promised, dump).map(|(word, _)| word / DUMP_WIDTH);
            kept.extend(
                slots
                    .take(SLOTS_STORED)
                    .chain([0])
                    .map(|slot| (dump.step, slot)),
            );
        });
    }
    for dump in dumps.iter_mut().filter(|dump| is_long(dump)) {
        let slots = kept.range((dump.step, 0)..(dump.step + 1, 0));
        let held = slots.filter_map(|&(_, slot)| Some((slot, dump.words.get(slot, DUMP_WIDTH)?)));
        dump.words = Words::Sparse(held.collect());
    }
}
