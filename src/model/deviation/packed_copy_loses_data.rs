use super::definition::{Culprit, Definition, Symptom};

pub const DEFINITION: Definition = Definition {
    summary: "a copy between device memory and a packed YUV array succeeds, but reads zeros from the array and writes nothing to it",
    rule: "CPY-1",
    culprit: Culprit::Driver,
    fix: "copy through host memory",
    seen_on: &[("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/packed-copy-loses-data.toml"),
    symptom: Symptom::Copy(|ends| {
        ends.strays |= ends.stays_on_device_with(|layout, _| layout.is_packed_video());
    }),
};
