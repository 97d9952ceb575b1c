use super::definition::{Culprit, Definition, Overflow, Symptom};
use crate::case::{Case, Step, Subresource, Tiling};

pub const DEFINITION: Definition = Definition {
    summary: "cuMemMapArrayAsync writes past the end of a block on the host's heap, for some lists whose boxes have more than 32 rows of tiles in all",
    rule: "MAP-2",
    culprit: Culprit::Driver,
    fix: "map each box in a call of its own, or give each entry a single row of tiles",
    seen_on: &[("H100", "580.178.04"), ("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/list-overflows-heap.toml"),
    symptom: Symptom::Overflow(Overflow {
        call: "cuMemMapArrayAsync",
        most_bytes,
        reason: "the known deviation list-overflows-heap would corrupt the host's heap",
    }),
};

/// The driver notes each run of adjacent tiles in a buffer. That grows by multiples of so many
/// runs, but only when an entry finds it exactly full.
const RUNS_AT_ONCE: usize = 32;
const RUN_BYTES: usize = 48;

/// An entry that does not fit the driver's buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overrun {
    pub entry: usize,
    pub buffer_bytes: usize,
    /// How far past the buffer the list is written.
    pub bytes: usize,
}

/// Rows that span their level are adjacent in memory, and so are whole slices.
fn runs(tiling: &Tiling, subresource: Subresource) -> usize {
    let Subresource::Tiles { level, size, .. } = subresource else {
        return 1;
    };
    let ([width, height, depth], grid) = (size.map(|it| it as usize), tiling.grid(level));
    match (width == grid[0] as usize, height == grid[1] as usize) {
        (true, true) => 1,
        (true, false) => depth,
        (false, _) => height * depth,
    }
}

/// The first overrun of a list, each of whose entries is given with the tiling of its array.
pub fn first_overrun(list: impl IntoIterator<Item = (Tiling, Subresource)>) -> Option<Overrun> {
    let runs = Vec::from_iter(list.into_iter().map(|(tiling, it)| runs(&tiling, it)));
    let mut used: usize = 0;
    runs.iter().enumerate().find_map(|(entry, &own)| {
        let room = used.next_multiple_of(RUNS_AT_ONCE);
        let overruns = used < room && room < used + own;
        used += own;
        overruns.then(|| Overrun {
            entry,
            buffer_bytes: RUN_BYTES * room,
            bytes: RUN_BYTES * (runs.iter().sum::<usize>() - room),
        })
    })
}

fn most_bytes(case: &Case) -> Option<usize> {
    let of_step = |step: &Step| {
        let Step::Map { texture, entries } = step else {
            return None;
        };
        let tiling = Tiling::of(&case.textures[*texture].layout);
        first_overrun(entries.iter().map(|it| (tiling, it.subresource))).map(|it| it.bytes)
    };
    case.steps.iter().filter_map(of_step).max()
}
