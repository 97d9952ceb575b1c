//! Reads and writes the keys of a fetch's form.

use super::value::{Parsed, Table, Value};
use super::write::{Out, quoted};
use crate::case::{Fetch, Named, Operand, Shape};
use crate::text::list;

pub fn read(table: Table, shape: Shape, mut fetch: Fetch) -> Parsed<Fetch> {
    match table.get("used") {
        Some(words) if words.is_list() => {
            let words = words.list(|word| word.whole_in(0, 3))?;
            fetch.use_words([0, 1, 2, 3].map(|word| words.contains(&word)));
        }
        Some(count) => fetch.used = count.count()?,
        None => {}
    }
    fetch.form.guard = table.optional("guard", Value::count)?;
    fetch.form.residency = table.or_default("residency", Value::flag)?;
    for value in table.get("immediate").into_iter().flat_map(Value::entries) {
        let operand: Operand = value.name()?;
        if !fetch.has_operand(operand, shape) {
            return Err(value.error(format!("this fetch has no {operand} to make immediate")));
        }
        fetch.form.immediate[operand as usize] = true;
    }
    Ok(fetch)
}

impl Out {
    pub(super) fn form(&mut self, fetch: &Fetch, shape: Shape) {
        match fetch.form.dropped.contains(&true) {
            true => self.entry("used", list(fetch.mask().words())),
            false => self.changed("used", fetch.used, 4),
        }
        self.optional("guard", fetch.form.guard);
        self.changed("residency", fetch.form.residency, false);
        let immediates = fetch.immediates(shape).map(|it| quoted(it.name()));
        self.changed("immediate", list(immediates), "[]".into());
    }
}
