//! The checks of the memory that steps read back.

use super::{
    symbols::Symbols,
    text::{self, Code, put},
};
use crate::{explain::export::checks::Checks, model::dump};

/// Where the wrong words are not known, up to this many are checked, evenly spread.
const MOST_WORDS: usize = 1024;

/// A table for each step whose dump is checked.
pub fn tables(checks: Checks, symbols: &mut Symbols) -> String {
    let (subject, mut code) = (checks.subject, Code::default());
    let wrong = subject.finding().map(|finding| &finding.wrong_words[..]);
    if wrong.is_some_and(<[_]>::is_empty) {
        return code.text;
    }
    dump::for_each(&subject.case, |step, promised| {
        let known = wrong.into_iter().flatten().filter(|it| it.step == step);
        let mut rows: Vec<_> = known
            .map(|it| (it.word, it.expected, it.place.clone()))
            .collect();
        if wrong.is_none() || subject.is_intermittent() {
            let count = promised.words.len();
            for word in (0..count).step_by(count.div_ceil(MOST_WORDS) | 1) {
                rows.extend(
                    promised
                        .allowed(word)
                        .map(|bits| (word, bits, String::new())),
                );
            }
        }
        if rows.is_empty() {
            return;
        }
        put!(code, "static const struct bits expected{step}[] = {{");
        for (word, bits, place) in &rows {
            let (mask, least, most, place) =
                (bits.mask, bits.least, bits.most, text::string(place));
            put!(
                code,
                "{{{word}, {mask:#x}, {least:#x}, {most:#x}, {place}}},"
            );
        }
        code.line("};");
        symbols.table_rows.insert(step, rows.len());
    });
    code.text
}
