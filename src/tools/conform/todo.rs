//! What a driver's author should do next: each gap or bug, ranked by the cases that it blocks.

use crate::case::{Features, printable};
use serde::Serialize;
use std::{cmp::Reverse, fmt};

/// How many items the table shows.
const MOST_SHOWN: usize = 15;

#[derive(Serialize)]
struct Item {
    what: String,
    /// A case counts for the first thing that stops it.
    cases: usize,
    /// The features that all of those have.
    features: Vec<&'static str>,
    #[serde(skip)]
    shared: Features,
}

#[derive(Default, Serialize)]
pub struct ToDo(Vec<Item>);

impl ToDo {
    pub fn count(&mut self, what: &str, features: Features) {
        let known = self.0.iter().position(|item| item.what == what);
        let place = known.unwrap_or(self.0.len());
        self.0.extend(known.is_none().then(|| Item {
            what: what.into(),
            cases: 0,
            features: Vec::new(),
            shared: features,
        }));
        let item = &mut self.0[place];
        (item.cases, item.shared) = (item.cases + 1, item.shared & features);
        item.features = item.shared.names().collect();
        self.0.sort_by_key(|item| Reverse(item.cases));
    }

    pub fn write(&self, f: &mut fmt::Formatter<'_>, mark: &str) -> fmt::Result {
        if !self.0.is_empty() {
            write!(f, "\n\nTo do, by the cases that each blocks:")?;
        }
        for Item {
            what,
            cases,
            shared,
            ..
        } in self.0.iter().take(MOST_SHOWN)
        {
            write!(f, "\n{cases:>6}  {}", printable(what))?;
            // A few cases share much by chance.
            if *cases >= 10 && !shared.is_empty() {
                write!(f, " (all with {shared})")?;
            }
            f.write_str(mark)?;
        }
        match self.0.len().saturating_sub(MOST_SHOWN) {
            0 => Ok(()),
            more => write!(f, "\n        and {more} more, which --json lists"),
        }
    }
}
