use super::definition::{Culprit, Definition, Symptom};
use crate::case::{CopyEnd, Layout, Video};

pub const DEFINITION: Definition = Definition {
    summary: "a copy between device memory and a packed YUV array succeeds, but reads zeros from the array and writes nothing to it",
    rule: "CPY-1",
    culprit: Culprit::Driver,
    fix: "copy through host memory",
    seen_on: &[("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/packed-copy-loses-data.toml"),
    symptom: Symptom::Copy(|ends| {
        ends.strays |= ends.stays_on_device_with(|layout, _| layout.is_packed_video())
            || [ends.from, ends.to].iter().any(starts_in_a_later_layer);
    }),
};

/// The host's copies miss too, where they start after the first layer of a wide enough YUY2 array.
fn starts_in_a_later_layer(end: &CopyEnd) -> bool {
    let is_such = |it: Layout| it.video() == Some(Video::Yuy2) && it.extent[0] > 16;
    end.array.is_some_and(is_such) && end.region.origin[2] > 0
}
