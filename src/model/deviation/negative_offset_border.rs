use super::definition::{Culprit, Definition, Symptom};
use super::unused_axis_border::{border_row, fetch_in_2d};

pub const DEFINITION: Definition = Definition {
    summary: "a negative offset on a 1D array reads the border colour when the y axis, which it lacks, is in border mode",
    rule: "PTX-3",
    culprit: Culprit::Driver,
    fix: "set the address mode of y (addressMode[1]) to clamp on 1D arrays",
    seen_on: &[("H100", "580.178.04")],
    case: include_str!("../../../crash-repros/negative-offset-border.toml"),
    symptom: Symptom::Fetch {
        applies: |source, instruction| border_row(source, instruction) == Some(-1),
        acts_as: fetch_in_2d,
    },
};
