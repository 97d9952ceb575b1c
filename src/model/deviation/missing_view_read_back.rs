use super::definition::{Culprit, Definition, Symptom};

pub const DEFINITION: Definition = Definition {
    summary: "asking for the view of an object that has none succeeds",
    rule: "OBJ-10",
    culprit: Culprit::Driver,
    fix: "remember on the host whether an object has a view",
    seen_on: &[("H100", "580.178.04"), ("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/missing-view-read-back.toml"),
    symptom: Symptom::ZeroReadBack(|_, read| read.field == "cuTexObjectGetResourceViewDesc"),
};
