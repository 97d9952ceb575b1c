use super::definition::{Culprit, Definition, Symptom};
use crate::case::Resource;

pub const DEFINITION: Definition = Definition {
    summary: "a reference that goes from a mipmapped array to pitched memory keeps its linear mip filter, so a point fetch passes through the filter's arithmetic",
    rule: "REF-11",
    culprit: Culprit::Nobody,
    fix: "set the reference's mip filter to point before binding pitched memory, or use an object",
    seen_on: &[("H100", "580.178.04")],
    case: include_str!("../../../corpus/cases/stale-mip-filter.toml"),
    symptom: Symptom::Rebound {
        applies: |binds| {
            let last_array = binds.iter().rfind(|resource| resource.is_array());
            binds.last() == Some(&Resource::Pitch2d) && last_array == Some(&Resource::Mipmapped)
        },
        acts_as: |unit| unit.keeping_mip_filter(),
    },
};
