use super::definition::{Culprit, Definition, Symptom};
use crate::case::{CopyEnds, Repeat, Shape};

pub const DEFINITION: Definition = Definition {
    summary: "a misaligned copy of long rows from a 1D or 2D array to device memory repeats each row's first 32 KiB",
    rule: "CPY-1",
    culprit: Culprit::Driver,
    fix: "copy at most 32 KiB at a time, or keep both starts and the pitch multiples of 4 bytes",
    seen_on: &[("H100", "580.178.04"), ("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/long-copy-repeats.toml"),
    symptom: Symptom::Copy(repeat),
};

fn repeat(copy: &mut CopyEnds) {
    let (
        CopyEnds {
            from,
            to,
            row_bytes,
            ..
        },
        period,
    ) = (*copy, 32 << 10);
    let is_flat = from
        .array
        .is_some_and(|it| matches!(it.shape, Shape::D1 | Shape::D2));
    if is_flat && to.is_device_memory() && row_bytes > period {
        copy.repeat = Repeat {
            period,
            row_bytes,
            from_x: from.x_bytes,
            to_start: to.start,
            to_pitch: to.pitch,
        };
    }
}
