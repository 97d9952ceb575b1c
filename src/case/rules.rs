//! The documented requirements. A case that breaks one is a misuse, not a finding.
//! Rule ids are those of `docs/contract.md`.

use super::{
    Binding, Bound, Case, Filter, Format, Instruction, Layout, Limits, Op, Resource, ResultType,
    Setting, Shape, Source, Step, View,
};
use serde::{Deserialize, Serialize};
use std::fmt;

/// A documented requirement that a case breaks. It prints as the problem, the rule and the fix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Misuse {
    pub(crate) rule: String,
    pub(crate) problem: String,
    pub(crate) fix: String,
    /// Whether launching it was measured to do no harm. Other misuse stops after creation.
    pub(crate) harmless: bool,
}

impl std::error::Error for Misuse {}

impl fmt::Display for Misuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}). Fix: {}", self.problem, self.rule, self.fix)
    }
}

/// Collects broken rules. The messages are built only for those that break.
struct Broken(Vec<Misuse>);

macro_rules! require {
    ($broken:expr, $holds:expr, $rule:literal, $problem:literal, $fix:literal) => {
        require!($broken, $holds, $rule, $problem, $fix, harmless: false)
    };
    ($broken:expr, $holds:expr, $rule:literal, $problem:literal, $fix:literal, harmless: $harmless:expr) => {
        let holds: bool = $holds;
        if !holds {
            $broken.0.push(Misuse {
                rule: $rule.into(),
                problem: format!($problem),
                fix: format!($fix),
                harmless: $harmless,
            });
        }
    };
}

impl Case {
    /// The requirement that the case breaks, if any. One that forbids a launch comes first.
    pub(crate) fn misuse(&self, limits: &Limits) -> Option<Misuse> {
        let misuses = self.misuses(limits).into_iter();
        misuses.min_by_key(|misuse| misuse.harmless)
    }

    /// Whether it is well formed and breaks no requirement, so that its results can be judged.
    #[doc(hidden)]
    pub fn is_sound(&self, limits: &Limits) -> bool {
        self.validate().is_ok() && self.misuse(limits).is_none()
    }

    /// Every requirement that the case breaks.
    pub(crate) fn misuses(&self, limits: &Limits) -> Vec<Misuse> {
        let mut broken = Broken(Vec::new());
        let mut bounds = self.initial_bounds();
        for bound in &bounds {
            broken.creation(bound, self.binding, limits);
        }
        for step in &self.steps {
            let before = step.texture().map(|texture| (texture, bounds[texture]));
            self.advance(&mut bounds, step);
            if let Some((texture, _)) = before.filter(|&(texture, old)| old != bounds[texture]) {
                broken.sampler(&bounds[texture]);
            }
            for fetch in self.fetches.iter().filter(|_| *step == Step::Fetch) {
                for &texture in &fetch.textures {
                    broken.pairing(&fetch.instruction, &bounds[texture]);
                    broken.result(&fetch.instruction, &bounds[texture]);
                }
            }
        }
        if let (Binding::Reference, Some(reason)) = (self.binding, self.needs_objects()) {
            require!(
                broken,
                false,
                "REF-13",
                "a texture reference cannot express {reason}",
                "set binding = \"object\""
            );
        }
        broken.0
    }

    /// The bindings that the case runs through, each `Object` or `Reference`.
    pub(crate) fn bindings(&self) -> &'static [Binding] {
        match self.binding {
            Binding::Both if self.needs_objects().is_none() => {
                &[Binding::Object, Binding::Reference]
            }
            Binding::Both | Binding::Object => &[Binding::Object],
            Binding::Reference => &[Binding::Reference],
        }
    }

    /// What in the case a texture reference cannot express.
    pub(crate) fn needs_objects(&self) -> Option<&'static str> {
        let seamless = |step: &Step| matches!(*step, Step::Set { setting, .. } if setting == Setting::Seamless(true));
        if self.textures.iter().any(|texture| texture.view.is_some()) {
            Some("a resource view")
        } else if self.textures.iter().any(|texture| texture.sampler.seamless)
            || self.steps.iter().any(seamless)
        {
            Some("a seamless cubemap")
        } else if self.fetches.iter().any(|fetch| fetch.textures.len() > 1) {
            Some("a different texture in each lane")
        } else {
            None
        }
    }
}

impl Layout {
    /// The requirement that an array of this layout breaks, if any.
    pub(super) fn misuse(&self, limits: &Limits) -> Option<Misuse> {
        let mut broken = Broken(Vec::new());
        broken.memory(self, Binding::Object, limits);
        broken.array_kind(self);
        broken.0.pop()
    }

    /// How many levels store every block that a compressed view of them reads. Halving an odd
    /// count rounds down in the array, but up in the view.
    pub fn levels_of_whole_blocks(&self) -> u32 {
        let stored = |level: &u32| {
            let whole = |n: u32| {
                let texels = n.saturating_mul(4).unbounded_shr(*level);
                texels.div_ceil(4) <= n.unbounded_shr(*level).max(1)
            };
            whole(self.extent[0]) && whole(self.extent[1])
        };
        let levels = 0..self.levels.min(self.max_levels());
        levels.take_while(stored).count() as u32
    }
}

impl Source<'_> {
    /// The first requirement that is broken by making a texture object of this, or by a fetch from it.
    pub fn misuse(&self, instruction: Option<&Instruction>) -> Option<Misuse> {
        let bound = Bound {
            memory: 0,
            layout: self.layout,
            view: self.view,
            sampler: self.sampler,
        };
        let mut broken = Broken(Vec::new());
        broken.creation(&bound, Binding::Object, &Limits::DOCUMENTED);
        if let Some(instruction) = instruction {
            broken.pairing(instruction, &bound);
            broken.result(instruction, &bound);
        }
        broken.0.into_iter().next()
    }
}

impl Broken {
    fn creation(&mut self, bound: &Bound, binding: Binding, limits: &Limits) {
        self.memory(&bound.layout, binding, limits);
        self.array_kind(&bound.layout);
        bound.view.inspect(|view| self.view(&bound.layout, view));
        self.sampler(bound);
    }

    #[rustfmt::skip]
    fn memory(&mut self, layout: &Layout, binding: Binding, limits: &Limits) {
        let Layout { resource, format, channels, pitch, offset, .. } = *layout;
        match format.fixed_channels() {
            Some(fixed) => {
                require!(self, channels == fixed, "FMT-3",
                    "{format} has {fixed} channels, not {channels}", "set channels = {fixed}");
            }
            None => {
                require!(self, channels != 3, "ARR-3",
                    "a texel has 1, 2 or 4 channels, not 3", "pad each texel to 4 channels");
            }
        }
        if let Some((name, size, limit)) = Limits::DOCUMENTED.exceeded(layout) {
            require!(self, false, "LIM-1",
                "the {name} {size} is past the limit of {limit}", "keep the {name} at or below {limit}");
        }
        let alignment = limits.pitch_alignment.max(1);
        let aligned_pitch = u64::from(pitch).next_multiple_of(alignment.into());
        require!(self, pitch % alignment == 0, "OBJ-3",
            "pitch {pitch} is no multiple of {alignment}",
            "use pitch {aligned_pitch}, or allocate with cuMemAllocPitch");
        let alignment = limits.base_alignment.max(1);
        let element = layout.element_bytes() as u32;
        if resource == Resource::Linear && binding == Binding::Reference {
            require!(self, offset % element == 0, "REF-5",
                "the base offset {offset} is no whole number of {element}-byte texels",
                "start the texels at a multiple of {element} bytes");
        } else {
            require!(self, offset % alignment == 0, "OBJ-2",
                "the base offset {offset} is no multiple of {alignment}",
                "start the texture at a multiple of {alignment} bytes and shift the coordinates");
        }
    }

    #[rustfmt::skip]
    fn array_kind(&mut self, layout: &Layout) {
        let Layout { resource, shape, format, extent: [width, height, _], .. } = *layout;
        require!(self, resource.is_array() || format.is_plain() || format == Format::Unorm1010102, "FMT-5",
            "{resource} memory holds only the eight plain formats and 10:10:10:2, not {format}", "use an array");
        require!(self, !shape.is_cube() || width == height, "ARR-2",
            "a cube's face is {width}×{height}", "make the face square");
        require!(self, !layout.gather || (shape == Shape::D2 && resource.is_array()), "ARR-3",
            "the gather flag is for 2d arrays, and this is {resource} {shape}", "drop the gather flag");
        if format.is_compressed() {
            require!(self, shape.axes() > 1, "FMT-6",
                "{format} has 4×4 blocks, which a {shape} array cannot hold", "use a 2d shape");
            require!(self, !layout.surface, "FMT-5",
                "a {format} array cannot be a surface", "drop the surface flag");
        }
    }

    #[rustfmt::skip]
    fn view(&mut self, layout: &Layout, view: &View) {
        let Layout { resource, format, channels, levels, layers, .. } = *layout;
        require!(self, resource.is_array() && !format.is_compressed(), "VIEW-1",
            "a view needs an uncompressed array, and this is {resource} {format}", "drop the view");
        for (name, [first, last], count) in [("level", view.levels, levels), ("layer", view.layers, layers)] {
            require!(self, first <= last && last < count, "VIEW-5",
                "the view takes {name}s {first} to {last} of {count}",
                "give a rising range below {count}");
        }
        let Some((viewed, viewed_channels)) = view.format else { return };
        let (stored_bytes, bytes) = (layout.element_bytes(), viewed.element_bytes(viewed_channels));
        require!(self, stored_bytes == bytes, "VIEW-6",
            "the view reads {bytes}-byte elements from {stored_bytes}-byte texels",
            "view a format of the same size");
        if viewed.is_compressed() {
            let words = bytes / 4;
            require!(self, format == Format::U32 && layout.shape.axes() > 1, "VIEW-3",
                "a {viewed} view cannot read this array of {format}×{channels}",
                "store the blocks in a 2d array of u32×{words}");
            let whole = layout.levels_of_whole_blocks();
            require!(self, levels <= whole, "VIEW-6",
                "level {whole} of the {viewed} view has more blocks than the array stores there",
                "keep to {whole} levels, or make the width and height powers of two");
            let extent = layout.viewed_extent(Some(*view));
            if let Some((name, size, limit)) = Limits::DOCUMENTED.exceeded(&Layout { extent, ..*layout }) {
                require!(self, false, "LIM-1",
                    "the view's {name} {size} is past the limit of {limit}", "store fewer blocks");
            }
        }
    }

    #[rustfmt::skip]
    fn sampler(&mut self, bound: &Bound) {
        let Bound { layout, view, sampler, .. } = *bound;
        let Layout { resource, shape, .. } = layout;
        let (format, _) = layout.viewed_format(view);
        let mipmapped = resource == Resource::Mipmapped;
        require!(self, !mipmapped || sampler.normalized, "OBJ-7",
            "a mipmapped array needs normalized coordinates",
            "set normalized = true and divide the coordinates by the extent");
        require!(self, !sampler.seamless || shape.is_cube(), "OBJ-7",
            "the seamless flag needs a cubemap, and this is {shape}", "drop the flag");
        require!(self, format.is_plain() || !sampler.read_as_integer, "FMT-5",
            "{format} is always read as floats", "drop read_as_integer");
        require!(self, !format.is_srgb() || sampler.srgb, "FMT-12",
            "the driver refuses {format} without the sRGB flag", "set srgb = true (CU_TRSF_SRGB)");
    }

    #[rustfmt::skip]
    fn pairing(&mut self, instruction: &Instruction, bound: &Bound) {
        let Layout { resource, shape, gather, .. } = bound.layout;
        let op = instruction.op;
        match op {
            Op::Index => {
                require!(self, shape != Shape::D1 || resource == Resource::Linear, "ADR-9",
                    "the 1D index fetch (tex1Dfetch) is for linear memory, and this is an array",
                    "fetch at index + 0.5 with tex1D (op = \"tex\"), or bind linear memory",
                    harmless: resource == Resource::Array);
                require!(self, !shape.is_cube(), "PTX-1",
                    "a cubemap takes no integer coordinates", "give a direction in floats");
            }
            Op::Tex | Op::Level | Op::Grad | Op::Gather => {
                require!(self, resource != Resource::Linear, "ADR-9",
                    "linear memory takes integer coordinates only",
                    "fetch with tex1Dfetch (op = \"index\"), or copy the texels to an array",
                    harmless: op == Op::Tex);
            }
            Op::Query | Op::Load => {}
        }
        if op == Op::Gather {
            require!(self, shape.axes() == 2 && (gather || shape != Shape::D2), "GAT-3",
                "gather needs a 2d array with the gather flag, 2d layers or a cubemap",
                "use a 2d array with gather = true");
        }
        if let Some(offset) = instruction.offset {
            require!(self, offset.iter().all(|texels| (-8..=7).contains(texels)), "PTX-3",
                "the texel offset {offset:?} leaves the range -8 to 7", "add it to the coordinates");
            require!(self, !shape.is_cube() && resource != Resource::Linear, "PTX-3",
                "cubemaps and linear memory take no texel offset", "drop the offset");
        }
    }

    #[rustfmt::skip]
    fn result(&mut self, instruction: &Instruction, bound: &Bound) {
        let Instruction { op, result, .. } = *instruction;
        if !op.samples() {
            return;
        }
        let Bound { layout, view, sampler, .. } = *bound;
        let (format, _) = layout.viewed_format(view);
        let suited = format.result(sampler.read_as_integer);
        let harmless = op == Op::Tex && layout.resource == Resource::Array && view.is_none();
        let half = result == ResultType::F16 && suited == ResultType::F32;
        require!(self, result != ResultType::F16 || op != Op::Gather, "PTX-2",
            "gather has no half-precision results", "set result = \"f32\"");
        if format.is_promotable() && suited == ResultType::F32 {
            require!(self, half || result == suited, "FMT-7",
                "{format} texels are promoted to floats, and the fetch reads those bits as {result}",
                "set read_as_integer = true (CU_TRSF_READ_AS_INTEGER), or read the result as f32",
                harmless: harmless && result != ResultType::F16);
        } else {
            require!(self, half || result == suited, "PTX-8",
                "these {format} texels come back as {suited}, and the fetch reads them as {result}",
                "set result = \"{suited}\"");
        }
        let blends = match layout.resource {
            Resource::Linear => false,
            Resource::Mipmapped if sampler.mip_filter == Filter::Linear => true,
            Resource::Array | Resource::Pitch2d | Resource::Mipmapped => sampler.filter == Filter::Linear && op != Op::Gather,
        };
        require!(self, !blends || suited == ResultType::F32, "FLT-6",
            "linear filtering needs a float result, and these {format} texels are read as integers",
            "use filter = \"point\", or read floats: drop read_as_integer on 8- and 16-bit formats",
            harmless: harmless && format.is_promotable());
    }
}
