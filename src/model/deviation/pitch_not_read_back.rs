use super::definition::{Culprit, Definition, Symptom};

pub const DEFINITION: Definition = Definition {
    summary: "the pitch of an object over one row of pitched memory reads back as 0",
    rule: "OBJ-11",
    culprit: Culprit::Driver,
    fix: "keep a copy of the pitch on the host",
    seen_on: &[("H100", "580.178.04"), ("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/pitch-not-read-back.toml"),
    symptom: Symptom::ZeroReadBack(|bound, read| {
        read.field == "pitchInBytes" && bound.layout.extent[1] == 1
    }),
};
