//! The usual suspects among what a program believes of its data: its width, channels and rows, where
//! its first and last samples lie, and which mip level a fetch reads.

use super::suspect::Suspects;
use crate::{
    case::{Bound, Filter, Float, Layout, Op, Region, Resource, Stored, cut},
    explain::diagnose::spell::{AXES, count},
    text::only_if,
};
use std::{collections::BTreeSet, rc::Rc};

const DECLARED_WIDTH: &str = "declared width";
const END_SAMPLES: &str = "end samples";
const LEVEL: &str = "level";
/// The kinds that stand for what a person takes for granted. An expected value is likelier to come
/// from these than from a setting that the person never chose.
pub const BELIEFS: [&str; 3] = [DECLARED_WIDTH, END_SAMPLES, LEVEL];

/// What allocators and image libraries round a row up to.
const ROW_ALIGNMENTS: [usize; 7] = [4, 16, 32, 64, 128, 256, 512];

/// Rows of `row` bytes that start `from` bytes apart, laid out `to` bytes apart, with zeros where
/// there is nothing.
fn repitched(bytes: &[u8], row: usize, from: usize, to: usize, rows: usize) -> Vec<u8> {
    let mut moved = vec![0; rows * to];
    for (number, target) in moved.chunks_mut(to).enumerate() {
        let rest = bytes.get(number * from..).unwrap_or_default();
        let length = rest.len().min(row);
        target[..length].copy_from_slice(&rest[..length]);
    }
    moved
}

/// How many texels of each row come before those that hold only the byte that the texture ends with.
fn width_of_data(layout: &Layout, texels: &[u8]) -> Option<u32> {
    let filler = *texels.last()?;
    let ends = texels
        .chunks(layout.row_bytes())
        .filter_map(|row| row.iter().rposition(|&byte| byte != filler));
    Some((ends.max()? / layout.element_bytes()) as u32 + 1)
}

impl Suspects {
    /// The texture has one level, no view and no blocks.
    pub(super) fn declared_width(&mut self) {
        let layout = self.unchanged.bound.layout;
        let declared = layout.extent[0];
        let width = width_of_data(&layout, &self.unchanged.texels);
        let Some(width) = width.filter(|&it| it < declared && !layout.shape.is_cube()) else {
            return;
        };
        let data = format!(
            "each row holds {} and then only padding",
            count(width, "texel")
        );
        let it = self.add(
            DECLARED_WIDTH,
            format!("its texture is declared {width} wide, since {data}"),
            format!("give the case the width {width} too"),
        );
        it.recipe = Some(format!(
            "declare a width of {width}, not {declared}: {data}, so the address mode does not act there and a fetch reads the padding"
        ));
        let [_, rows, slices] = layout.level(0).size;
        it.fetch.texels = cut(
            &layout,
            &Region::new([0; 3], [width, rows, slices]),
            &it.fetch.texels,
        )
        .into();
        it.fetch.bound.layout.extent[0] = width;
    }

    /// The same bytes with another number of channels a texel. The texture has one level, no view and no blocks.
    pub(super) fn channels(&mut self) {
        let Layout {
            format,
            channels,
            extent: [width, ..],
            shape,
            ..
        } = self.unchanged.bound.layout;
        if format.fixed_channels().is_some() || shape.is_cube() {
            return;
        }
        for other in [4, 2, 1]
            .into_iter()
            .filter(|&it| it != channels && (width * channels).is_multiple_of(it))
        {
            let (wide, [has, needs]) = (
                width * channels / other,
                [channels, other].map(|it| count(it, "channel")),
            );
            let it = self.add(
                "channels",
                format!("its texture has {needs} and is {wide} wide"),
                format!("create the texture with {has} and a width of {width}"),
            );
            it.recipe = Some(format!(
                "create the texture with {needs} and a width of {wide}: it has {has}, and a fetch reads one texel whatever type it asks for"
            ));
            (
                it.fetch.bound.layout.channels,
                it.fetch.bound.layout.extent[0],
            ) = (other, wide);
        }
    }

    /// An upload whose source pitch is below that of its data. The texture has one level and no blocks.
    pub(super) fn source_pitches(&mut self) {
        let (layout, texels) = (self.unchanged.bound.layout, self.unchanged.texels.clone());
        let (row, channels) = (layout.row_bytes(), layout.channels as usize);
        let rows = layout.bytes() / row;
        let mut add = |name: String, fix: String, recipe: Option<String>, texels: Vec<u8>| {
            let it = self.add("source pitch", name, fix);
            (it.recipe, it.fetch.texels) = (recipe, Stored::from(texels));
        };
        if rows == 1 {
            return;
        }
        // A pitch that counts whole texels is a suspect of its own.
        let factors = BTreeSet::from([channels, layout.element_bytes() / channels]);
        for short in factors
            .into_iter()
            .filter(|&it| it > 1 && it < layout.element_bytes())
            .map(|factor| row / factor)
        {
            let name =
                format!("its upload has a source pitch of {short} bytes, where a row has {row}");
            add(
                name,
                format!("give the copy a source pitch of {row}"),
                None,
                repitched(&texels, row, short, row, rows),
            );
        }
        let padded =
            BTreeSet::from(ROW_ALIGNMENTS.map(|alignment| row.next_multiple_of(alignment)));
        for pitch in padded
            .into_iter()
            .filter(|&it| it > row && it * rows <= 2 * texels.len().max(1 << 20))
        {
            let (given, fix) = (
                format!("the row's {row} bytes as its source pitch"),
                format!("give the copy a source pitch of {pitch}"),
            );
            let mut sheared = repitched(&texels, row, row, pitch, rows);
            sheared.truncate(texels.len());
            add(
                format!("its upload gives {given}, and its data has a pitch of {pitch}"),
                fix.clone(),
                None,
                sheared,
            );
            // A captured case already holds what such an upload left.
            add(
                format!("its upload has a source pitch of {pitch}, and its data is packed"),
                format!("give the copy a source pitch of {row}"),
                Some(format!(
                    "{fix}: the texels look as if the upload gave {given}"
                )),
                repitched(&texels, row, pitch, row, rows),
            );
        }
    }

    /// A table whose first and last samples are meant to lie at 0 and 1.
    pub(super) fn end_samples(&mut self) {
        let Bound {
            layout,
            view,
            sampler,
            ..
        } = self.unchanged.bound;
        if !sampler.normalized || self.unchanged.instruction.op.takes_integers() {
            return;
        }
        let (sizes, axes) = (layout.viewed_extent(view), layout.shape.axes());
        let alone = (0..axes)
            .filter(|_| axes > 1)
            .map(|axis| (format!(" on {}", AXES[axis]), axis..axis + 1));
        for (on, moved) in [(String::new(), 0..axes)].into_iter().chain(alone) {
            let formula = format!("(u * (N - 1) + 0.5) / N{on}");
            let it = self.add(
                END_SAMPLES,
                format!("it fetches at {formula}"),
                "give the coordinate that the fetch itself gets",
            );
            it.recipe = Some(format!(
                "fetch at {formula}, for N texels, since 0 and 1 are the texture's outer edges and not its end samples"
            ));
            it.fetch.redirect = Some(Rc::new(move |point| {
                for axis in moved.clone() {
                    let size = sizes[axis] as f32;
                    point.at[axis] = ((point.floats()[axis] * (size - 1.0) + 0.5) / size).to_bits();
                }
            }));
        }
    }

    /// Unlike a shader's, a kernel's plain fetch has no derivatives to choose a level by.
    pub(super) fn plain_fetch(&mut self) {
        let Bound {
            layout, sampler, ..
        } = self.unchanged.bound;
        let reason = "a plain fetch such as tex2D has no derivatives in CUDA, and reads level 0";
        let calls = "tex2DLod or tex2DGrad";
        match self.unchanged.instruction.op {
            _ if layout.resource != Resource::Mipmapped || layout.levels == 1 => {}
            Op::Level | Op::Grad => {
                let it = self.add(
                    LEVEL,
                    format!("its fetch gives no level: {reason}"),
                    format!("fetch with {calls}"),
                );
                it.fetch.instruction.op = Op::Tex;
            }
            Op::Tex => {
                let steps = if sampler.mip_filter == Filter::Linear {
                    2
                } else {
                    1
                };
                for level in
                    (1..=(layout.levels - 1) * steps).map(|step| step as f32 / steps as f32)
                {
                    let it = self.add(
                        LEVEL,
                        format!("it fetches from level {level}"),
                        format!("give the case op = \"level\" and lod = {level}"),
                    );
                    let is_clamped = sampler.lod_clamp[1].get() < level;
                    let raise = only_if(is_clamped, ", and raise maxMipmapLevelClamp");
                    it.recipe = Some(format!(
                        "fetch level {level} with {calls}{raise}, since {reason}"
                    ));
                    it.fetch.instruction.op = Op::Level;
                    it.fetch.redirect = Some(Rc::new(move |point| point.lod = Float::new(level)));
                    if is_clamped {
                        it.fetch.bound.sampler.lod_clamp[1] = Float::new(level.ceil());
                    }
                }
            }
            Op::Index | Op::Gather | Op::Query | Op::Load => {}
        }
    }
}
