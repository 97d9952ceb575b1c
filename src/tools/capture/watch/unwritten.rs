//! Texels that a launch could read although nothing had written them.
//!
//! They are judged when their memory ends, since a program that writes the rest later is only
//! filling its texture in parts. Padding is common, so only the marks of a slip make a problem.

use super::{
    kernels::Evidence,
    memory::{Memory, Place, Reader, Rows},
};
use crate::{
    case::{Bound, Layout, Resource},
    explain::diagnose::spell,
    text::{count, series},
    tools::capture::problem::{Kind, Problem},
};
use rangemap::RangeSet;
use std::ops::Range;

impl Reader {
    /// Notes that a launch could read a texture over this place.
    pub fn add(
        place: &Place,
        bound: Bound,
        evidence: Option<Evidence>,
        launch: impl FnOnce() -> String,
    ) {
        let layout = bound.layout;
        let mut memory = place.memory.borrow_mut();
        let texels = match memory.layout {
            Some(whole) => {
                let level = place.level + bound.view.map_or(0, |view| view.levels[0]);
                level_rows(&whole, level.min(whole.levels - 1), &bound)
            }
            None => Rows::flat(
                place.offset,
                layout.row_bytes(),
                layout.extent[1] as usize,
                layout.row_stride(),
            ),
        };
        let Some(written) = &memory.written else {
            return;
        };
        let was_empty = !written.overlaps(&texels.span());
        let is_known = |it: &Reader| it.texels == texels && it.evidence >= evidence;
        if texels.span().end <= memory.bytes && !memory.readers.iter().any(is_known) {
            memory.readers.retain(|it| it.texels != texels);
            memory.readers.push(Self {
                bound,
                texels,
                launch: evidence.map(|_| launch()),
                evidence,
                was_empty,
            });
        }
    }
}

/// The rows of an array's level, in the layers that a texture views.
fn level_rows(whole: &Layout, level: u32, bound: &Bound) -> Rows {
    let [width, height, slices] = whole.level(level).size.map(|n| n as usize);
    let row_bytes = width * whole.element_bytes();
    let viewed = bound
        .view
        .filter(|_| whole.shape.is_layered() && !whole.shape.is_cube());
    let [first, last] = viewed.map_or([0, slices - 1], |view| {
        view.layers.map(|it| (it as usize).min(slices - 1))
    });
    let start = whole.level_start(level) + first * height * row_bytes;
    Rows::flat(
        start,
        row_bytes,
        height * (last.saturating_sub(first) + 1),
        row_bytes,
    )
}

fn written_in(written: &RangeSet<usize>, range: Range<usize>) -> usize {
    range.len() - written.gaps(&range).map(|gap| gap.len()).sum::<usize>()
}

/// How many bytes each row has at its start, if all have the same and no others.
fn row_prefix(written: &RangeSet<usize>, texels: Rows, total: usize) -> Option<usize> {
    let prefix = total / texels.count();
    let has_prefix =
        |row: Range<usize>| written_in(written, row.start..row.start + prefix) == prefix;
    (total.is_multiple_of(texels.count()) && texels.each().all(has_prefix)).then_some(prefix)
}

/// What a size leaves out if it is this many times too small, and that is a usual slip.
fn forgotten(layout: &Layout, whole: usize, written: usize) -> Option<String> {
    let (element, channels) = (layout.element_bytes(), layout.channels as usize);
    let is_short_by = |factor: usize| factor > 1 && written * factor == whole;
    match layout.format.channel_bytes()? {
        _ if is_short_by(element) => Some(format!("the {element} bytes of a texel")),
        _ if is_short_by(channels) => Some(format!("the {channels} channels")),
        bytes if is_short_by(bytes) => Some(format!("the {bytes} bytes of a channel")),
        _ => None,
    }
}

impl Reader {
    fn problem(&self, call: &str, message: String, fix: impl Into<String>) -> Problem {
        Problem {
            launch: self.launch.clone(),
            ..Problem::new(Kind::UnwrittenTexels, call, message, fix)
        }
    }

    fn judge(&self, memory: &Memory, written: &RangeSet<usize>) -> Option<Problem> {
        let (layout, texels) = (&self.bound.layout, self.texels);
        let texture = || format!("a texture on {}", spell::layout(layout));
        let total: usize = texels
            .joined()
            .each()
            .map(|row| written_in(written, row))
            .sum();
        // One texel is the usual stand-in for a texture that a kernel is told to ignore.
        if texels.bytes() == layout.element_bytes() {
            return None;
        }
        if total == 0 || self.was_empty {
            // The kernel may itself fill linear memory, or read the texture only in later launches.
            let stays_empty = total == 0 && layout.resource.is_array();
            let is_certain = self.evidence > Some(Evidence::Value);
            let message = match total {
                0 => format!("nothing wrote the texels of {}", texture()),
                _ => format!(
                    "the texels of {} were written only after a launch",
                    texture()
                ),
            };
            let fix = "upload them before the launch, and check what the copy returns, since the runtime refuses some copies itself";
            let problem = self
                .problem("cuLaunchKernel", message, fix)
                .warning_if(!(stays_empty && is_certain));
            if is_certain || (stays_empty && self.evidence.is_some()) {
                return Some(problem);
            }
        }
        let (call, _) = memory.last_write.as_ref().filter(|_| total > 0)?;
        match total == texels.bytes() {
            true => self.missing_levels(memory, written, call),
            false => Some(self.partly_written(written, total, call, &texture())),
        }
    }

    fn partly_written(
        &self,
        written: &RangeSet<usize>,
        total: usize,
        call: &str,
        texture: &str,
    ) -> Problem {
        let (layout, texels) = (&self.bound.layout, self.texels);
        let Rows { row_bytes, .. } = texels;
        let Some(prefix) = row_prefix(written, texels, total) else {
            let message = format!(
                "{call} wrote only {total} of the {} bytes of {texture}",
                texels.bytes()
            );
            let fix = "if the kernel reads the rest, copy every row and layer, and count the width in bytes";
            return self.problem(call, message, fix).warning_if(true);
        };
        let rows = if texels.count() > 1 {
            "in each row of"
        } else {
            "of"
        };
        let message =
            format!("{call} wrote only {prefix} of the {row_bytes} bytes {rows} {texture}");
        match forgotten(layout, row_bytes, prefix) {
            Some(left_out) => {
                // A buffer of a round size may well be a half or a quarter full.
                let may_be_spare =
                    layout.resource == Resource::Linear && row_bytes.is_power_of_two();
                let fix =
                    format!("copy {row_bytes} bytes a row, or declare the width that the data has");
                let message = format!("{message}, as if the size left out {left_out}");
                self.problem(call, message, fix).warning_if(may_be_spare)
            }
            None => {
                let fix = "if a fetch or its filter reaches the rest, fill that too, or declare the width that the data has";
                self.problem(call, message, fix).warning_if(true)
            }
        }
    }

    /// The later levels that the texture's clamps let a fetch reach.
    fn missing_levels(
        &self,
        memory: &Memory,
        written: &RangeSet<usize>,
        call: &str,
    ) -> Option<Problem> {
        let Bound {
            layout,
            view,
            sampler,
            ..
        } = self.bound;
        let whole = memory
            .layout
            .filter(|_| layout.resource == Resource::Mipmapped)?;
        let [first, last] = view.unwrap_or(whole.whole_view()).levels;
        let reached = first.saturating_add(sampler.lod_clamp[1].get().ceil() as u32);
        let is_missing =
            |&level: &u32| !written.overlaps(&level_rows(&whole, level, &self.bound).span());
        let missing: Vec<_> = (first..=last.min(reached).min(whole.levels - 1))
            .filter(is_missing)
            .collect();
        let message = format!(
            "nothing wrote {} ({}) of {}",
            count(missing.len(), "level"),
            series(&missing),
            spell::layout(&layout)
        );
        let fix = "fill every level, since CUDA generates none, or lower maxMipmapLevelClamp";
        (!missing.is_empty()).then(|| self.problem(call, message, fix).warning_if(true))
    }
}

impl Memory {
    /// For memory that will not be written again.
    pub fn unwritten_texels(&mut self) -> Vec<Problem> {
        let readers = std::mem::take(&mut self.readers);
        let judge = |reader: &Reader| reader.judge(self, self.written.as_ref()?);
        readers.iter().filter_map(judge).collect()
    }
}
