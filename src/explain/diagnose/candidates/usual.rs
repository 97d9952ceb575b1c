//! The usual suspects: how a person's program may differ from their case, likeliest first.

use super::{
    list::Candidate,
    memory::reread,
    suspect::{Print, Suspect, Suspects},
};
use crate::{
    case::{Address, Bound, Float, Layout, Named, Point, Resource, Sampler, Setting, Stored},
    explain::diagnose::spell::{AXES, Number},
    search::sampler_error::{Change, SamplerError},
    text::only_if,
};
use std::rc::Rc;

pub const HALF_TEXEL: &str = "half texel";
/// It differs in several fields, and so adds nothing where one field will do.
pub const WHOLE_DESCRIPTOR: &str = "descriptor";
/// Textures up to this size are copied to try another upload.
const REARRANGED_BYTES: usize = 32 << 20;

/// `reported` is a value to try as the border colour, since no list could hold every one.
pub fn usual_suspects(unchanged: Candidate, reported: [f32; 4]) -> Vec<Suspect> {
    let mut list = Suspects {
        unchanged,
        all: Vec::new(),
    };
    let Bound { layout, view, .. } = list.unchanged.bound;
    let is_plain =
        layout.levels == 1 && !layout.format.is_compressed() && layout.bytes() <= REARRANGED_BYTES;
    // The texels themselves speak for this one.
    if is_plain && view.is_none() {
        list.declared_width();
    }
    list.zeroed_fields();
    list.plain_fetch();
    if !layout.shape.is_cube() {
        list.normalizing();
        list.swapped_axes();
        list.coordinates();
        list.end_samples();
    }
    if is_plain && view.is_none() {
        list.channels();
    }
    list.other_settings(reported);
    if is_plain {
        list.pitches();
        list.source_pitches();
    }
    list.printing();
    list.all
}

impl Suspects {
    fn zeroed_fields(&mut self) {
        let Bound {
            layout,
            view,
            sampler,
            ..
        } = self.unchanged.bound;
        let acts = only_if(
            !sampler.normalized,
            "; without normalized coordinates, wrap acts as clamp",
        );
        for set in 0..layout.shape.axes() {
            let mut modes = sampler.address;
            modes[set..layout.shape.axes()].fill(Address::Wrap);
            let which = if set == 0 {
                "a zeroed descriptor"
            } else {
                "an axis that is left unset"
            };
            self.set(
                Setting::Address(modes),
                &format!(", since {which} means wrap{acts}"),
            );
        }
        let (format, _) = layout.viewed_format(view);
        if format.is_promotable() {
            let largest = largest(self.unchanged.bound);
            self.set(Setting::ReadAsInteger(true), &format!(
                ", the runtime's default, which returns integers as they are and does not divide them by {largest} (CU_TRSF_READ_AS_INTEGER)"
            ));
            self.set(Setting::ReadAsInteger(false), &format!(
                ", which divides each texel by {largest}, as the driver API does without CU_TRSF_READ_AS_INTEGER"
            ));
        }
        if layout.levels > 1 {
            self.set(
                Setting::LodClamp([Float::ZERO; 2]),
                ", as a zeroed descriptor has, so it reads level 0 alone",
            );
        }
    }

    fn swapped_axes(&mut self) {
        let layout = self.unchanged.bound.layout;
        let last = layout.shape.axes() - 1;
        if last == 0 {
            return;
        }
        let mut extent = layout.extent;
        extent.swap(0, last);
        let (size, axis) = (["", "height", "depth"][last], AXES[last]);
        let swap: Rc<dyn Fn(&mut Point)> = Rc::new(move |point: &mut Point| point.at.swap(0, last));
        if extent != layout.extent {
            let sizes = &extent[..=last];
            let it = self.add(
                "extent",
                format!("its width and {size} are swapped, so that its extent is {sizes:?}"),
                format!("give the width first, in the case and in the program; a NumPy or C shape gives the {size} first"),
            );
            it.recipe = Some(format!(
                "swap the width and {size}, to make the extent {sizes:?}"
            ));
            it.fetch.bound.layout.extent = extent;
        }
        let it = self.add(
            "coordinates",
            format!("its coordinates x and {axis} are swapped"),
            "fetch at the column first and then the row, which is the reverse of an array's indices",
        );
        it.recipe = Some(format!("swap x and {axis} in the fetch"));
        it.fetch.redirect = Some(swap.clone());
        if extent != layout.extent {
            let it = self.add(
                "coordinates",
                "its texels are transposed, as a column-major array's are",
                "upload the texels row by row",
            );
            it.recipe = Some("transpose the texels before the upload".into());
            (it.fetch.bound.layout.extent, it.fetch.redirect) = (extent, Some(swap));
        }
    }

    fn coordinates(&mut self) {
        let Bound {
            layout, sampler, ..
        } = self.unchanged.bound;
        if self.unchanged.instruction.op.takes_integers() {
            return;
        }
        let axes = layout.shape.axes();
        let half = if sampler.normalized {
            "0.5 / extent"
        } else {
            "0.5"
        };
        let centres = "texel i has its centre at i + 0.5";
        let alone = (0..axes)
            .filter(|_| axes > 1)
            .map(|axis| (AXES[axis], axis..axis + 1));
        for (which, moved) in [("each coordinate", 0..axes)].into_iter().chain(alone) {
            let (add, take) = (
                format!("add {half} to {which}"),
                format!("take {half} from {which}"),
            );
            for (shift, name, fix, recipe) in [
                (0.5, format!("it adds half a texel to {which}"), &take, &add),
                (-0.5, format!("{which} lacks half a texel"), &add, &take),
            ] {
                let it = self.add(HALF_TEXEL, name, format!("{fix} in the program; {centres}"));
                it.recipe = Some(format!("{recipe}, since {centres}"));
                it.fetch.shift[moved.clone()].fill(shift);
            }
        }
        self.set(Setting::Normalized(!sampler.normalized), "");
    }

    /// Wrap and mirror take effect only so.
    fn normalizing(&mut self) {
        let Bound {
            layout,
            view,
            sampler,
            ..
        } = self.unchanged.bound;
        if !sampler.normalized && !self.unchanged.instruction.op.takes_integers() {
            let sizes = layout.viewed_extent(view);
            let it = self.add(
                "scaled coordinates",
                "it uses normalized coordinates, with which wrap and mirror take effect",
                "set normalizedCoords = 0 in the program, and fetch in texels",
            );
            it.recipe = Some("set normalizedCoords = 1 and divide the coordinates by the extent, since wrap and mirror need that".into());
            it.fetch.bound.sampler.normalized = true;
            it.fetch.redirect = Some(Rc::new(move |point| {
                let at = point.floats();
                point.at = std::array::from_fn(|axis| (at[axis] / sizes[axis] as f32).to_bits());
            }));
        }
    }

    fn pitches(&mut self) {
        let (layout, texels) = (self.unchanged.bound.layout, self.unchanged.texels.clone());
        let (element, row, pitch) = (
            layout.element_bytes(),
            layout.row_bytes(),
            layout.row_stride(),
        );
        let read = |layout: &Layout, pitch| reread(layout, &texels, layout.offset as usize, pitch);
        let mut add = |name: String, fix: String, texels: Stored| {
            self.add("pitch", name, fix).fetch.texels = texels;
        };
        if element > 1 {
            let (width, in_texels) = (row / element, read(&layout, pitch / element));
            // The rest of each row is never written, and new memory usually holds zeros.
            let cut = |texels: &[u8]| {
                let kept =
                    |(index, &byte): (usize, &u8)| if index % row < width { byte } else { 0 };
                texels
                    .iter()
                    .enumerate()
                    .map(kept)
                    .collect::<Vec<_>>()
                    .into()
            };
            let fix = format!("give sizes in bytes: a row is {row} and the pitch {pitch}");
            let name = format!(
                "it gives the pitch in texels, {}, where CUDA takes bytes",
                pitch / element
            );
            add(name, fix.clone(), in_texels.clone());
            let name = "it gives the width of its copy in texels, where CUDA takes bytes";
            add(name.into(), fix.clone(), cut(&texels));
            let name =
                "it gives the width and the pitch of its copy in texels, where CUDA takes bytes";
            add(name.into(), fix, cut(&in_texels));
        }
        if layout.resource == Resource::Pitch2d && pitch > row {
            add(
                format!("it uploads rows without their padding, and reads them at pitch {pitch}"),
                format!("upload with cudaMemcpy2D and a destination pitch of {pitch}"),
                read(&Layout { pitch: 0, ..layout }, pitch),
            );
            add(
                format!("it gives the row's {row} bytes as the pitch"),
                format!("set pitchInBytes = {pitch}, the pitch that the memory has"),
                read(&layout, row),
            );
        }
    }

    /// Every other change of one setting: the catalogue's, and the numbers that programs use.
    fn other_settings(&mut self, reported: [f32; 4]) {
        let Bound {
            layout, sampler, ..
        } = self.unchanged.bound;
        for error in SamplerError::ALL {
            // Address modes and level clamps are tried below, in every combination.
            if let Change::Set(setting) = error.change() {
                self.set(setting, "");
            }
        }
        let mode = |number: usize| Address::ALL[number % 4];
        let mut modes: Vec<_> = (0..64)
            .map(|n| [mode(n), mode(n / 4), mode(n / 16)])
            .collect();
        modes.sort_by_key(|modes| {
            (0..3)
                .filter(|&axis| modes[axis] != sampler.address[axis])
                .count()
        });
        modes
            .into_iter()
            .for_each(|modes| self.set(Setting::Address(modes), ""));
        for color in [[1.0; 4], reported] {
            self.set(Setting::Border(color.map(Float::new)), "");
        }
        (1..=16).for_each(|ratio| self.set(Setting::Anisotropy(ratio), ""));
        let levels = 0..if layout.levels > 1 { layout.levels } else { 0 };
        for (least, most) in levels
            .clone()
            .flat_map(|least| (least..layout.levels).rev().map(move |most| (least, most)))
        {
            self.set(
                Setting::LodClamp([least, most].map(|level| Float::new(level as f32))),
                "",
            );
        }
        for bias in (0..4 * levels.end).flat_map(|n| [n as f32 / 4.0, -0.25 - n as f32 / 4.0]) {
            self.set(Setting::LodBias(Float::new(bias)), "");
        }
        let zeroed = Sampler {
            read_as_integer: layout.format.is_promotable(),
            ..Sampler::zeroed()
        };
        self.sampler(
            WHOLE_DESCRIPTOR,
            zeroed,
            ", as a descriptor has that was zeroed and never filled in",
        );
    }

    /// The fetch is right, and the program then mistakes its type or its scale.
    fn printing(&mut self) {
        let largest = largest(self.unchanged.bound);
        let is_float = matches!(
            Number::fetched_by(&self.unchanged.instruction),
            Number::Float | Number::Half
        );
        let mut add = |name: String, fix: &str, recipe: Option<String>, print: Print| {
            let it = self.add("printing", name, fix);
            (it.recipe, it.print) = (recipe, Some(print));
        };
        let scale = f64::from(largest);
        add(
            format!("it multiplies the result by {largest}"),
            "compare the value that the fetch itself returns",
            Some(format!("multiply the result by {largest}")),
            Rc::new(move |number, word| (number.value(word) as f32 * scale as f32).into()),
        );
        add(
            format!("it divides the result by {largest}"),
            "compare the value that the fetch itself returns",
            Some(format!("divide the result by {largest}")),
            Rc::new(move |number, word| (number.value(word) as f32 / scale as f32).into()),
        );
        let retype =
            "give the fetch, its variable and the printf format the type that the texture returns";
        let mut misread = |name: &str, print: Print| add(name.into(), retype, None, print);
        if is_float {
            misread(
                "it reads the bits of the float as an integer",
                Rc::new(|_, word| word.cast_signed().into()),
            );
            misread(
                "it converts the float to an integer, which drops the fraction",
                Rc::new(|number, word| number.value(word).trunc()),
            );
            misread(
                "it keeps only the low byte of the float's bits",
                Rc::new(|_, word| (word & 0xff).into()),
            );
        } else {
            misread(
                "it reads the bits of the integer as a float",
                Rc::new(|_, word| f32::from_bits(word).into()),
            );
        }
    }
}

/// What promotion divides the texels by. Other formats usually hold the colours of 8-bit images.
fn largest(Bound { layout, view, .. }: Bound) -> u32 {
    let (format, _) = layout.viewed_format(view);
    let bytes = format.channel_bytes().filter(|_| format.is_promotable());
    bytes.map_or(255, |bytes| {
        (1 << (8 * bytes - usize::from(format.is_signed_integer()))) - 1
    })
}
