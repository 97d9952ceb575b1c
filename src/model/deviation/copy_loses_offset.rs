use super::definition::{Culprit, Definition, Symptom};
use crate::case::{CopyEnds, Resource};

pub const DEFINITION: Definition = Definition {
    summary: "a copy that starts 64 KiB or more into a row of a layered mipmapped array starts in the row's first 64 bytes",
    rule: "ARR-12",
    culprit: Culprit::Driver,
    fix: "start the copy less than 64 KiB into the row, such as by copying whole rows",
    seen_on: &[("H100", "580.178.04"), ("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/copy-loses-offset.toml"),
    symptom: Symptom::Copy(lose_offsets),
};

fn lose_offsets(CopyEnds { from, to, .. }: &mut CopyEnds) {
    let has_device_side = from.is_device_memory() || to.is_device_memory();
    for end in [from, to] {
        if let Some(layout) = end.array
            && layout.resource == Resource::Mipmapped
            && (layout.shape.is_layered() || layout.shape.is_cube())
            && (!has_device_side || layout.format.is_compressed())
            && end.x_bytes >= 1 << 16
        {
            end.x_bytes %= 64;
        }
    }
}
