use super::definition::{Culprit, Definition, Symptom};

pub const DEFINITION: Definition = Definition {
    summary: "an object's border colour reads back as zeros",
    rule: "OBJ-9",
    culprit: Culprit::Driver,
    fix: "keep a copy of the border colour on the host",
    seen_on: &[("H100", "580.178.04"), ("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/border-not-read-back.toml"),
    symptom: Symptom::ZeroReadBack(|_, read| read.field.starts_with("borderColor")),
};
