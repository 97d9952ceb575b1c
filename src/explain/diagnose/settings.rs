//! Requested against effective settings: what the documents make of a sampler.

use super::{
    Rule,
    spell::{AXES, series},
};
use crate::case::{
    Address, Binding, Bound, Case, Filter, Float, Format, Instruction, Op, Resource, ResultType,
    Step,
};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Note {
    pub texture: usize,
    pub requested: String,
    pub effective: String,
    pub reason: String,
    pub rule: Rule,
    /// How to get what was probably meant, if the setting takes a user by surprise.
    pub fix: Option<String>,
}

/// The notes on every texture at every launch, those that surprise first.
pub fn notes(case: &Case) -> Vec<Note> {
    let (mut bounds, mut notes) = (case.initial_bounds(), Vec::new());
    for step in &case.steps {
        case.advance(&mut bounds, step);
        let fetches = case.fetches.iter().filter(|_| *step == Step::Fetch);
        for fetch in fetches.filter(|fetch| fetch.instruction.op.samples()) {
            for &texture in &fetch.textures {
                let mut reader = Reader {
                    texture,
                    bound: &bounds[texture],
                    instruction: fetch.instruction,
                    notes: &mut notes,
                };
                if reader.bound.layout.resource == Resource::Linear {
                    reader.linear_memory(case.binding);
                } else {
                    reader.addressing();
                    reader.filtering();
                    reader.levels();
                }
                reader.format();
            }
        }
    }
    notes.sort_by_key(|note| note.fix.is_none());
    notes
}

struct Reader<'a> {
    texture: usize,
    bound: &'a Bound,
    instruction: Instruction,
    notes: &'a mut Vec<Note>,
}

/// Adds a note if its condition holds: requested => effective, reason, rule, and perhaps a fix.
macro_rules! note {
    ($reader:expr, $holds:expr, $requested:literal => $effective:literal, $reason:literal, $rule:literal $(, $fix:literal)?) => {
        if $holds {
            let note = Note {
                texture: $reader.texture,
                requested: format!($requested),
                effective: format!($effective),
                reason: format!($reason),
                rule: Rule::new($rule),
                fix: None$(.or(Some(format!($fix))))?,
            };
            if !$reader.notes.contains(&note) {
                $reader.notes.push(note);
            }
        }
    };
}

#[rustfmt::skip]
impl Reader<'_> {
    fn linear_memory(&mut self, binding: Binding) {
        let Bound { layout, sampler, .. } = *self.bound;
        let (mode, offset) = (sampler.address[0], layout.offset);
        note!(self, sampler.filter == Filter::Linear, "the linear filter" => "no filter",
            "linear memory ignores the filter mode", "OBJ-5",
            "to filter or clamp, copy the texels to an array and fetch at float coordinates");
        note!(self, mode != Address::Clamp || sampler.filter == Filter::Linear, "{mode}" => "no address mode",
            "linear memory ignores address modes, and Hopper reads 0 outside it", "OBJ-5",
            "keep indices inside the buffer, or copy the texels to an array");
        note!(self, sampler.normalized, "normalized coordinates" => "indices",
            "linear memory is read by index", "ADR-9");
        note!(self, binding == Binding::Reference && offset % 512 != 0,
            "texels {offset} bytes into the allocation" => "an aligned base and a bind offset",
            "the kernel adds the offset that the bind returned", "REF-5");
    }

    fn addressing(&mut self) {
        let Bound { layout, sampler, .. } = *self.bound;
        let (axes, shape) = (layout.shape.axes(), layout.shape);
        let on = |mode: Address| series((0..axes).filter(|&axis| sampler.address[axis] == mode).map(|axis| AXES[axis]));
        if self.instruction.op == Op::Index {
            note!(self, sampler.address[..axes].iter().any(|&mode| mode != Address::Border),
                "address modes" => "none on Hopper, which reads 0 outside",
                "the documents do not say how integer coordinates are addressed", "PTX-8");
            return;
        }
        if sampler.seamless {
            note!(self, sampler.address[..2] != [Address::Clamp; 2], "address modes" => "none",
                "a seamless cubemap ignores them", "CUBE-3");
            return;
        }
        for mode in [Address::Wrap, Address::Mirror] {
            let axes = on(mode);
            note!(self, !axes.is_empty() && !sampler.normalized && !shape.is_cube(), "{mode}" => "clamp",
                "{mode} acts as clamp on {axes}: it needs normalized coordinates", "ADR-4",
                "set normalized = true (CU_TRSF_NORMALIZED_COORDINATES) and divide the coordinates by the extent");
        }
        let has_border = !on(Address::Border).is_empty();
        note!(self, has_border && !sampler.normalized, "border" => "border",
            "border mode works with unnormalized coordinates, although cuda.h allows only clamp there", "X-1");
        note!(self, !has_border && sampler.border != [Float::ZERO; 4], "a border colour" => "none",
            "no axis of the texture is in border mode", "ADR-5", "set the address mode to border");
        let unused = series((axes..3).filter(|&axis| sampler.address[axis] != Address::Clamp).map(|axis| AXES[axis]));
        note!(self, !unused.is_empty(), "an address mode on {unused}" => "none, by the documents",
            "a {shape} texture has no coordinate on {unused}", "ADR-1");
    }

    fn filtering(&mut self) {
        let (sampler, op) = (self.bound.sampler, self.instruction.op);
        let (linear, ratio) = (sampler.filter == Filter::Linear, sampler.anisotropy);
        note!(self, linear && op == Op::Gather, "the linear filter" => "no filter",
            "gather returns the four texels unblended", "GAT-1");
        note!(self, linear && op == Op::Index, "the linear filter" => "no filter on Hopper",
            "integer coordinates name one texel", "PTX-8");
        note!(self, linear && matches!(op, Op::Tex | Op::Level | Op::Grad), "the linear filter" => "weights in 256ths",
            "the filter's weights have 8 fraction bits", "FLT-3");
        note!(self, ratio > 16, "anisotropy {ratio}" => "16", "anisotropy is clamped", "LOD-7");
        note!(self, ratio > 1 && op != Op::Grad, "anisotropy {ratio}" => "one footprint",
            "only a fetch with gradients has a direction to filter along", "LOD-7");
    }

    fn levels(&mut self) {
        let Bound { layout, view, sampler, .. } = *self.bound;
        let last = view.map_or(layout.levels - 1, |view| view.levels[1].saturating_sub(view.levels[0]));
        let asks = matches!(self.instruction.op, Op::Level | Op::Grad);
        let [least, most] = sampler.lod_clamp.map(Float::get);
        let has_settings = sampler.mip_filter == Filter::Linear || sampler.lod_bias != Float::ZERO || least != 0.0;
        note!(self, layout.resource != Resource::Mipmapped && (asks || has_settings), "a mip level" => "level 0",
            "the texture has no other level", "LOD-1");
        note!(self, asks && last > 0 && most == 0.0 && least == 0.0, "a mip level" => "level 0",
            "the upper level clamp is 0, which is its default", "LOD-2",
            "set lod_clamp = [0, {last}] (maxMipmapLevelClamp)");
        note!(self, last > 0 && self.instruction.op == Op::Tex, "a mipmapped fetch" => "level 0, or the lower clamp",
            "a kernel's plain fetch has no gradients to choose a level by", "LOD-1");
        let optimizes = sampler.anisotropy > 1 && !sampler.disable_trilinear_optimization;
        note!(self, last > 0 && optimizes && sampler.mip_filter == Filter::Linear,
            "the linear mip filter" => "a steeper blend", "the trilinear optimization is on", "LOD-5",
            "set disable_trilinear_optimization = true");
    }

    fn format(&mut self) {
        let Bound { layout, view, sampler, .. } = *self.bound;
        let (format, _) = layout.viewed_format(view);
        let (as_integer, is_float) = (sampler.read_as_integer, format.result(true) == ResultType::F32);
        let range = if format.is_signed_integer() { "[-1, 1]" } else { "[0, 1]" };
        note!(self, format.is_promotable() && !as_integer, "{format} texels" => "floats in {range}",
            "integers are promoted unless read_as_integer (CU_TRSF_READ_AS_INTEGER) is set", "FMT-7");
        note!(self, matches!(format, Format::U32 | Format::S32) && !as_integer, "promotion to floats" => "integers",
            "32-bit integers are never promoted", "FMT-8");
        note!(self, is_float && as_integer, "read_as_integer" => "floats", "{format} texels are no integers", "FMT-7");
        let never = matches!(format, Format::F32 | Format::F16 | Format::U32 | Format::S32) || format.is_signed_integer();
        note!(self, sampler.srgb && (never || as_integer), "sRGB" => "no conversion on Hopper",
            "only unsigned 8-bit colours that are read as floats are converted", "FMT-12");
    }
}
