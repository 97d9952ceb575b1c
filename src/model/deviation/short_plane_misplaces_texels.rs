use super::{
    changed_copies::unjudged_from,
    definition::{Culprit, Definition, Symptom},
};
use crate::case::{Case, CopyEnds, Instruction, Layout, Point, Region, Source, Step, Via};
use crate::model::hopper::{Tap, Unit};

/// Of a short plane, so many bytes of each row of the first layer are found where they are.
pub const RIGHT_ROW_BYTES: usize = 64;
const MOST_ROWS: u32 = 16;

pub const DEFINITION: Definition = Definition {
    summary: "in a video plane of up to 16 rows, a kernel reaches other memory past the first 64 bytes of a row, and in every layer but the first",
    rule: "VID-1",
    culprit: Culprit::Driver,
    fix: "give each plane more than 16 rows, which takes a picture of 34 rows in a 4:2:0 format",
    seen_on: &[("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/short-plane-misplaces-texels.toml"),
    symptom: Symptom::Several(&[
        Symptom::Strays(fetches_astray),
        Symptom::Case(without_stray_surfaces),
        Symptom::Copy(copy_astray),
    ]),
};

pub fn is_short_plane(layout: &Layout) -> bool {
    layout.video().is_some_and(|it| !it.is_packed()) && layout.extent[1] <= MOST_ROWS
}

fn is_misplaced(layout: &Layout, region: &Region) -> bool {
    let end = |axis: usize| (region.origin[axis] + region.size[axis]) as usize;
    is_short_plane(layout) && (end(0) * layout.element_bytes() > RIGHT_ROW_BYTES || end(2) > 1)
}

fn fetches_astray(source: &Source, instruction: &Instruction, point: &Point) -> bool {
    let layout = &source.layout;
    let texel = |origin| Region {
        level: 0,
        origin,
        size: [1; 3],
    };
    let is_elsewhere = |tap: &Tap| tap.texel.is_some_and(|it| is_misplaced(layout, &texel(it)));
    is_short_plane(layout)
        && instruction.op.samples()
        && (Unit::new(*source, *instruction).footprint(point).iter()).any(is_elsewhere)
}

fn without_stray_surfaces(case: &Case) -> Option<Case> {
    unjudged_from(case, |layout, step| match step {
        Step::Surface { surface, .. } if is_short_plane(layout) => {
            let (row, bytes) = (layout.row_bytes(), surface.access_bytes(layout));
            let accesses = surface.accesses.iter();
            let mut starts = accesses.filter_map(|it| surface.landing(layout, it).start());
            starts.any(|start| {
                start % row + bytes > RIGHT_ROW_BYTES || start / row >= layout.extent[1] as usize
            })
        }
        Step::Write {
            via: Via::Surface,
            region,
            ..
        } => layout.regions(*region).any(|it| is_misplaced(layout, &it)),
        _ => false,
    })
}

fn copy_astray(ends: &mut CopyEnds) {
    ends.strays |= ends.stays_on_device_with(is_misplaced);
}
