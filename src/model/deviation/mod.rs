//! Known deviations: the places where a healthy GPU and driver leave NVIDIA's documents.
//!
//! Each is one file with a `Definition`, narrow in its conditions and in its value. The rest of
//! texfuzz asks the table here, and names none of them.

mod border_not_read_back;
mod changed_copies;
mod constant_offset_is_stale;
mod copy_ignores_height;
mod copy_loses_offset;
mod cube_view_counts_faces;
mod definition;
mod gradient_overwrites_lanes;
mod level_misplaces_layers;
mod list_ends_at_tail;
mod list_overflows_heap;
mod long_copy_repeats;
mod mirror_offset_saturates;
mod missing_view_read_back;
mod negative_offset_border;
mod nv12_address_refused;
mod packed_copy_loses_data;
mod pitch_not_read_back;
mod query_not_found;
mod set;
mod short_plane_misplaces_texels;
mod sparse_copy_misplaces_rows;
mod spill_misplaces_word;
mod stale_mip_filter;
mod surface_layer_wraps;
#[cfg(test)]
mod tests;
mod unmapped_block_is_opaque;
mod unused_axis_border;
mod view_format_none_refused;

pub use {
    constant_offset_is_stale::at_every_offset,
    definition::{Culprit, Stale},
    list_ends_at_tail::first_dropped,
    list_overflows_heap::{Overrun, first_overrun},
    nv12_address_refused::is_unclamped_nv12,
    set::Deviations,
    short_plane_misplaces_texels::{RIGHT_ROW_BYTES, is_short_plane},
};

use super::hopper::Unit;
use crate::case::{
    Binding, Bound, Case, CopyEnds, Environment, Failure, Fetch, Instruction, Mask, Named, Point,
    Readback, Resource, Source, named_enum,
};
use changed_copies::with_changed_copies;
use definition::{Definition, Overflow, Race, Symptom};

macro_rules! table {
    ($($value:ident = $name:literal in $module:ident,)+) => {
        named_enum!(Deviation { $($value = $name),+ });

        impl Deviation {
            pub fn entry(self) -> &'static Definition {
                match self {
                    $(Self::$value => &$module::DEFINITION),+
                }
            }
        }
    };
}

table! {
    NegativeOffsetBorder = "negative-offset-border" in negative_offset_border,
    UnusedAxisBorder = "unused-axis-border" in unused_axis_border,
    MirrorOffsetSaturates = "mirror-offset-saturates" in mirror_offset_saturates,
    CubeViewCountsFaces = "cube-view-counts-faces" in cube_view_counts_faces,
    StaleMipFilter = "stale-mip-filter" in stale_mip_filter,
    CopyLosesOffset = "copy-loses-offset" in copy_loses_offset,
    CopyIgnoresHeight = "copy-ignores-height" in copy_ignores_height,
    LongCopyRepeats = "long-copy-repeats" in long_copy_repeats,
    LevelMisplacesLayers = "level-misplaces-layers" in level_misplaces_layers,
    SurfaceLayerWraps = "surface-layer-wraps" in surface_layer_wraps,
    ShortPlaneMisplacesTexels = "short-plane-misplaces-texels" in short_plane_misplaces_texels,
    PackedCopyLosesData = "packed-copy-loses-data" in packed_copy_loses_data,
    SparseCopyMisplacesRows = "sparse-copy-misplaces-rows" in sparse_copy_misplaces_rows,
    ListEndsAtTail = "list-ends-at-tail" in list_ends_at_tail,
    UnmappedBlockIsOpaque = "unmapped-block-is-opaque" in unmapped_block_is_opaque,
    GradientOverwritesLanes = "gradient-overwrites-lanes" in gradient_overwrites_lanes,
    SpillMisplacesWord = "spill-misplaces-word" in spill_misplaces_word,
    ViewFormatNoneRefused = "view-format-none-refused" in view_format_none_refused,
    Nv12AddressRefused = "nv12-address-refused" in nv12_address_refused,
    QueryNotFound = "query-not-found" in query_not_found,
    BorderNotReadBack = "border-not-read-back" in border_not_read_back,
    MissingViewReadBack = "missing-view-read-back" in missing_view_read_back,
    PitchNotReadBack = "pitch-not-read-back" in pitch_not_read_back,
    ListOverflowsHeap = "list-overflows-heap" in list_overflows_heap,
    ConstantOffsetIsStale = "constant-offset-is-stale" in constant_offset_is_stale,
}

impl Deviation {
    pub fn summary(self) -> &'static str {
        self.entry().summary
    }

    fn symptoms(self) -> &'static [Symptom] {
        match &self.entry().symptom {
            Symptom::Several(all) => all,
            one => std::slice::from_ref(one),
        }
    }

    pub fn breaks_a_rule(self) -> bool {
        !matches!(self.entry().culprit, Culprit::Nobody)
    }

    /// Whether it need not show in a run, so that a run without it proves nothing.
    pub fn is_erratic(self) -> bool {
        matches!(
            self.entry().symptom,
            Symptom::Race(_) | Symptom::Overflow(_)
        )
    }

    /// Whether it may account for a result of a device with this compute capability.
    pub fn counts_on(self, capability: u32) -> bool {
        !matches!(&self.entry().symptom, Symptom::Race(race) if capability < race.least_capability)
    }
}

fn symptoms() -> impl Iterator<Item = (Deviation, &'static Symptom)> {
    let of_one = |&it: &Deviation| it.symptoms().iter().map(move |symptom| (it, symptom));
    Deviation::ALL.iter().flat_map(of_one)
}

fn find(mut fits: impl FnMut(&Symptom) -> bool) -> Option<Deviation> {
    symptoms().find_map(|(deviation, symptom)| fits(symptom).then_some(deviation))
}

/// The deviations that a fetch of this kind can show.
pub fn possible(source: &Source, instruction: &Instruction) -> Deviations {
    let fits =
        |it: &Symptom| matches!(it, Symptom::Fetch { applies, .. } if applies(source, instruction));
    let fitting = symptoms().filter(|(_, symptom)| fits(symptom));
    fitting.map(|(deviation, _)| deviation).collect()
}

/// The operands that a driver gives Hopper's unit once it has mended these deviations.
pub fn mend<'a>(
    mended: Deviations,
    (mut source, mut instruction, mut point): (Source<'a>, Instruction, Point),
) -> (Source<'a>, Instruction, Point) {
    for deviation in (mended & possible(&source, &instruction)).iter() {
        if let Symptom::Fetch { mend, .. } = deviation.entry().symptom {
            mend(&mut source, &mut instruction, &mut point);
        }
    }
    (source, instruction, point)
}

/// The deviation that gives `words`, which the documents do not allow.
pub fn explains(
    source: &Source,
    instruction: &Instruction,
    point: &Point,
    words: [u32; 4],
    used: impl Into<Mask> + Copy,
) -> Option<Deviation> {
    let (mut source, mut instruction, mut point) = (*source, *instruction, *point);
    find(|symptom| {
        matches!(symptom, Symptom::Fetch { applies, acts_as, .. } if applies(&source, &instruction)
            && acts_as(&mut source, &mut instruction, &mut point)
                .is_some_and(|allowed| allowed.contains(words, used)))
    })
}

/// The other cases that a case may act as: one for each choice of the deviations that change it,
/// since a driver may have mended any of them. The fewest come first, each named by its first.
pub fn rewritten(case: &Case) -> Vec<(Deviation, Case)> {
    let acts_as = |deviation: Deviation, case: &Case| {
        let change = |changed: Option<Case>, symptom: &Symptom| {
            let case = changed.as_ref().unwrap_or(case);
            let further = match *symptom {
                Symptom::Case(acts_as) => acts_as(case),
                Symptom::Copy(change) => with_changed_copies(case, change),
                _ => None,
            };
            further.or(changed)
        };
        deviation.symptoms().iter().fold(None, change)
    };
    // One deviation can move an access to where a later one of the table strikes it.
    let (mut changing, mut so_far) = (Deviations::NONE, None);
    for &deviation in Deviation::ALL {
        let further = so_far.as_ref().and_then(|it| acts_as(deviation, it));
        if let Some(changed) = further.or_else(|| acts_as(deviation, case)) {
            changing.insert(deviation);
            so_far = Some(changed);
        }
    }
    let under = |chosen: Deviations| {
        let apply = |case: Case, deviation| acts_as(deviation, &case).unwrap_or(case);
        let first = chosen.iter().next()?;
        Some((first, chosen.iter().fold(case.alone(), apply)))
    };
    changing.subsets().into_iter().filter_map(under).collect()
}

/// The source and destination of a copy as NVIDIA's driver takes them, but for what is mended.
pub fn copy_ends(mut ends: CopyEnds, mended: Deviations) -> CopyEnds {
    for (deviation, symptom) in symptoms() {
        if let Symptom::Copy(change) = symptom
            && !mended.contains(deviation)
        {
            change(&mut ends);
        }
    }
    ends
}

/// The deviation by which a fetch may return any value.
pub fn strays(source: &Source, instruction: &Instruction, point: &Point) -> Option<Deviation> {
    find(|it| matches!(it, Symptom::Strays(applies) if applies(source, instruction, point)))
}

/// The deviation by which a fetch from unmapped memory gives other words than zeros, and those.
pub fn unmapped(source: &Source, instruction: &Instruction) -> Option<(Deviation, [u32; 4])> {
    symptoms().find_map(|(deviation, symptom)| match symptom {
        Symptom::Unmapped(words) if instruction.op.samples() => {
            Some((deviation, words(source, instruction))).filter(|it| it.1 != [0; 4])
        }
        _ => None,
    })
}

/// The part of a fetch that a deviation may replace with any value, and that deviation.
pub fn stale_part(case: &Case, fetch: &Fetch) -> Option<(Deviation, Stale)> {
    symptoms().find_map(|(deviation, symptom)| match *symptom {
        Symptom::Stale { part, applies } if applies(case, fetch) => Some((deviation, part)),
        _ => None,
    })
}

pub type ChangeUnit = fn(Unit) -> Unit;

/// What becomes of the fetches of a reference that was bound to these in turn.
pub fn after_binds(binds: &[Resource]) -> Option<(Deviation, ChangeUnit)> {
    symptoms().find_map(|(deviation, symptom)| match *symptom {
        Symptom::Rebound { applies, acts_as } if applies(binds) => Some((deviation, acts_as)),
        _ => None,
    })
}

/// The races that a case's kernel is open to.
pub fn races(case: &Case) -> impl Iterator<Item = (Deviation, &'static Race)> {
    symptoms().filter_map(move |(deviation, symptom)| match symptom {
        Symptom::Race(race) if (race.applies)(case) => Some((deviation, race)),
        _ => None,
    })
}

/// The overflow that a case's calls make, and how many bytes it reaches past its block.
pub fn overflow(case: &Case) -> Option<(&'static Overflow, usize)> {
    symptoms().find_map(|(_, symptom)| match symptom {
        Symptom::Overflow(overflow) => Some((overflow, (overflow.most_bytes)(case)?)),
        _ => None,
    })
}

/// Why a case's kernel must not be launched on a device, by texfuzz or by an exported program.
pub fn forbids_launch(case: &Case, device: &Environment) -> Option<&'static str> {
    races(case).find_map(|(_, race)| (race.endangers)(device).then_some(race.reason))
}

/// Why texfuzz's own processes must not run a case on a device, if they must not.
pub fn withholds(case: &Case, device: &Environment) -> Option<&'static str> {
    let overflow = overflow(case).filter(|_| !device.simulated);
    forbids_launch(case, device).or(overflow.map(|(it, _)| it.reason))
}

/// For whoever is about to run the case on a device that texfuzz has not seen.
pub fn warning(case: &Case) -> Option<&'static str> {
    races(case).next().map(|(_, race)| race.warning)
}

/// Whether NVIDIA's driver is known to refuse the case, so that nobody has seen its results.
pub fn refuses(case: &Case) -> bool {
    find(|it| matches!(it, Symptom::Refusal { applies, .. } if applies(case))).is_some()
}

/// The deviation that makes a valid case fail in this way.
pub fn explains_failure(case: &Case, failure: &Failure) -> Option<Deviation> {
    find(|symptom| match (symptom, failure) {
        (
            Symptom::Refusal {
                calls,
                code,
                applies,
            },
            Failure::Error { call, code: got },
        ) => calls.contains(&call.as_str()) && code == got && applies(case),
        (Symptom::Overflow(overflow), Failure::Crash { call }) => {
            call == overflow.call && (overflow.most_bytes)(case).is_some()
        }
        _ => false,
    })
}

/// The deviation that makes a getter return this.
pub fn explains_readback(bound: &Bound, readback: &Readback) -> Option<Deviation> {
    find(|symptom| matches!(symptom, Symptom::ZeroReadBack(applies) if applies(bound, readback)))
        .filter(|_| readback.binding == Binding::Object && readback.got == 0)
}
