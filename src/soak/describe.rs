//! What a soak's errors have in common.

use super::{Miss, Report};
use crate::{
    case::{Format, Resource},
    diagnose::bits::{Analysis, Exposure, Pattern, WordError, analyze},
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

impl Report {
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
        for miss in &self.misses {
            let (origin, layout) = (&miss.origin, &miss.origin.texture.layout);
            let kind = (layout.resource, layout.format, layout.extent, origin.tiles);
            kinds.entry(kind).or_default().push(miss);
        }
        let mut groups: Vec<_> = kinds.values().map(|misses| Group::new(misses)).collect();
        groups.sort_by_key(|group| (group.filtered, std::cmp::Reverse(group.analysis.errors)));
        groups
    }
}

fn word_errors(miss: &Miss) -> [WordError; 4] {
    let [x, y] = miss.position;
    // A point fetch's other words are equal, and so are no errors.
    [0, 1, 2, 3].map(|word| WordError {
        position: [x, y + word as u32, miss.tile],
        run: miss.pass,
        expected: miss.expected[word],
        got: miss.got[word],
    })
}

impl Group {
    fn new(misses: &[&Miss]) -> Self {
        let (origin, layout) = (&misses[0].origin, misses[0].origin.texture.layout);
        let filtered = origin.walk.is_none();
        let exposed = if filtered {
            [origin.points.len() as u32, layout.channels, 1]
        } else {
            [layout.extent[0], layout.extent[1], origin.tiles]
        };
        let errors: Vec<_> = misses.iter().copied().flat_map(word_errors).collect();
        let mut analysis = analyze(&errors, Exposure::Extent(exposed));
        // A filtered fetch's place in its table means nothing.
        let about_bits =
            |pattern: &Pattern| matches!(pattern, Pattern::Bit { .. } | Pattern::Direction { .. });
        analysis
            .patterns
            .retain(|found| !filtered || about_bits(&found.pattern));
        let count = |holds: fn(&Miss) -> bool| misses.iter().filter(|miss| holds(miss)).count();
        Self {
            resource: layout.resource,
            format: layout.format,
            extent: layout.extent,
            tiles: origin.tiles,
            filtered,
            kept: misses.len(),
            second_reads_right: count(|miss| miss.second_read == miss.expected),
            plain_loads_right: count(|miss| miss.plain_load == Some(miss.expected[0])),
            analysis,
        }
    }

    /// A heading, and then the sentences under it.
    pub fn sentences(&self) -> Vec<String> {
        let Self {
            resource,
            format,
            kept,
            ..
        } = *self;
        let used = self.extent.iter().filter(|&&size| size > 1);
        let extent: Vec<_> = used.map(u32::to_string).collect();
        let fetches = if self.filtered { "Filtered" } else { "Point" };
        let mut lines = vec![format!(
            "{fetches} fetches from {format} {resource} memory of {} texels, {kept} errors kept:",
            extent.join("×")
        )];
        lines.extend(self.analysis.sentences());
        lines.push(format!(
            "A second read was right in {} of {kept}.",
            self.second_reads_right
        ));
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
        lines
    }
}
