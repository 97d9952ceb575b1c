//! What a soak's errors have in common.

use super::totals::{SoakTotals, WrongFetch};
use crate::{
    case::{Format, Resource},
    explain::diagnose::bits::{Analysis, Exposure, Pattern, WordError, analyze},
};
use serde::Serialize;
use std::collections::BTreeMap;

/// The kept errors from one kind and size of texture, among which positions can be compared.
#[derive(Debug, Serialize)]
pub struct Group {
    pub resource: Resource,
    pub format: Format,
    pub extent: [u32; 3],
    /// Textures in the working set. The analysis has them as its z.
    pub tiles: u32,
    pub filtered: bool,
    pub kept: usize,
    pub second_reads_right: usize,
    pub plain_loads_right: usize,
    pub analysis: Analysis,
}

impl SoakTotals {
    /// What holds for all the errors, kept or not.
    pub fn sentences(&self) -> Vec<String> {
        let struck = &self.errors_by_multiprocessor;
        let worst = struck.iter().max_by_key(|(_, errors)| *errors);
        let spread = worst.map(|(number, errors)| match struck.len() {
            1 => format!("Every error was on multiprocessor {number}."),
            count => format!(
                "Errors were on {count} multiprocessors, the most ({errors}) on number {number}."
            ),
        });
        let overflow = (self.overflow > 0).then(|| {
            format!(
                "{} errors found the buffer full and were only counted, so a pattern of positions \
                 may reflect the order of reading.",
                self.overflow
            )
        });
        spread.into_iter().chain(overflow).collect()
    }

    /// The group with the most errors comes first.
    pub fn groups(&self) -> Vec<Group> {
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for error in &self.kept_errors {
            let (origin, layout) = (&error.origin, &error.origin.texture.layout);
            let kind = (layout.resource, layout.format, layout.extent, origin.tiles);
            kinds.entry(kind).or_default().push(error);
        }
        let mut groups: Vec<_> = kinds.values().map(|errors| Group::new(errors)).collect();
        groups.sort_by_key(|group| (group.filtered, std::cmp::Reverse(group.analysis.errors)));
        groups
    }
}

fn word_errors(error: &WrongFetch) -> [WordError; 4] {
    let [x, y] = error.position;
    // A point fetch's other words are equal, and so are no errors.
    [0, 1, 2, 3].map(|word| WordError {
        position: [x, y + word as u32, error.tile],
        run: error.pass,
        expected: error.expected[word],
        got: error.got[word],
    })
}

impl Group {
    fn new(kept_errors: &[&WrongFetch]) -> Self {
        let (origin, layout) = (&kept_errors[0].origin, kept_errors[0].origin.texture.layout);
        let filtered = origin.walk.is_none();
        let exposed = if filtered {
            [origin.points.len() as u32, layout.channels, 1]
        } else {
            [layout.extent[0], layout.extent[1], origin.tiles]
        };
        let errors: Vec<_> = kept_errors.iter().copied().flat_map(word_errors).collect();
        let mut analysis = analyze(&errors, Exposure::Extent(exposed));
        // A filtered fetch's place in its table means nothing.
        let about_bits =
            |pattern: &Pattern| matches!(pattern, Pattern::Bit { .. } | Pattern::Direction { .. });
        if filtered {
            analysis.patterns.retain(|found| about_bits(&found.pattern));
        }
        let count = |holds: fn(&WrongFetch) -> bool| {
            kept_errors.iter().filter(|error| holds(error)).count()
        };
        Self {
            resource: layout.resource,
            format: layout.format,
            extent: layout.extent,
            tiles: origin.tiles,
            filtered,
            kept: kept_errors.len(),
            second_reads_right: count(|error| error.second_read == error.expected),
            plain_loads_right: count(|error| error.plain_load == Some(error.expected[0])),
            analysis,
        }
    }

    /// A heading, and then the sentences under it, indented.
    pub fn sentences(&self) -> Vec<String> {
        let (resource, format, kept) = (self.resource, self.format, self.kept);
        let used = self.extent.iter().filter(|&&size| size > 1);
        let extent: Vec<_> = used.map(u32::to_string).collect();
        let fetches = if self.filtered { "Filtered" } else { "Point" };
        let mut lines = vec![format!(
            "{fetches} fetches from {format} {resource} memory of {} texels, {kept} errors kept:",
            extent.join("×")
        )];
        lines.extend(self.analysis.sentences());
        let right = self.second_reads_right;
        lines.push(format!("A second read was right in {right} of {kept}."));
        if !self.filtered {
            let meaning = match self.plain_loads_right {
                0 => ": the memory itself holds the wrong bits",
                right if right == kept => {
                    ": the memory is intact, and the texture path is at fault"
                }
                _ => "",
            };
            let right = self.plain_loads_right;
            lines.push(format!(
                "A plain load was right in {right} of {kept}{meaning}."
            ));
        }
        lines[1..].iter_mut().for_each(|it| it.insert_str(0, "  "));
        lines
    }
}
