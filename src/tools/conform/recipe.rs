//! Builds a one-texture case from the names of features.

use crate::case::{
    Binding, Case, Fetch, Filter, Float, Format, Instruction, Layout, Limits, Named, Op, Pattern,
    Point, Points, Query, Resource, ResultType, Sampler, Shape, Step, Texels, Texture, View,
};
use crate::search::generate::{self, probes};

const POINTS: usize = 48;

/// The features without which one would have no effect. Later ones win over earlier ones.
pub fn company(name: &str) -> Vec<&'static str> {
    let (key, value) = name.split_once('=').unwrap_or((name, ""));
    let levels = ["resource=mipmapped", "op=level"];
    let mut company = match (key, value) {
        ("resource", "mipmapped") | ("op", "level") => levels.to_vec(),
        ("levels" | "view-levels" | "mip-filter" | "lod-bias" | "lod-clamp", _) => levels.to_vec(),
        ("op", "grad") => vec!["resource=mipmapped"],
        ("anisotropy" | "trilinear-flag", _) => vec!["shape=2d", "resource=mipmapped", "op=grad"],
        ("layers" | "view-layers", _) => vec!["shape=2d-layered"],
        ("op", "gather" | "index") | ("address-y", _) => vec!["shape=2d"],
        ("format", _) if value.starts_with("bc") => vec!["shape=2d"],
        ("address-z", _) => vec!["shape=3d"],
        ("gather-flag", _) => vec!["shape=2d", "op=gather"],
        ("component", _) => vec!["shape=2d", "channels=4", "op=gather"],
        ("op", "load") | ("base-offset", _) | ("step", "write-kernel") => {
            vec!["resource=pitch2d", "resource=linear"]
        }
        ("unaligned-offset", _) => vec!["resource=linear", "reference"],
        ("padded-pitch", _) => vec!["resource=pitch2d"],
        ("query", _) => vec!["op=query"],
        ("seamless", _) => vec!["shape=cube-layered", "shape=cube"],
        ("srgb", _) => vec!["format=u8", "channels=4"],
        ("read-as-integer", _) => vec!["format=u8"],
        ("border-colour", _) => vec!["address-x=border"],
        ("step", "write-surface") => vec!["surface-flag"],
        _ => vec![],
    };
    match value {
        "wrap" | "mirror" => company.push("normalized"),
        "border" => company.push("border-colour"),
        _ => {}
    }
    company
}

/// The chosen fields of a case. [`Recipe::case`] derives the rest.
#[derive(Clone)]
pub struct Recipe {
    layout: Layout,
    sampler: Sampler,
    instruction: Instruction,
    binding: Binding,
    step: Option<Step>,
    /// Features whose values depend on the other fields.
    extras: Vec<&'static str>,
}

const EXTRAS: [&str; 10] = [
    "layers",
    "levels",
    "large-extent",
    "padded-pitch",
    "view",
    "view-format",
    "view-levels",
    "view-layers",
    "non-finite-texel",
    "non-finite-coordinate",
];

impl Default for Recipe {
    fn default() -> Self {
        Self {
            layout: Layout::array(Shape::D1, Format::F32, 1, [1; 3]),
            sampler: Sampler::default(),
            instruction: Instruction::default(),
            binding: Binding::Object,
            step: None,
            extras: Vec::new(),
        }
    }
}

fn set<T: Named>(field: &mut T, name: &str) -> bool {
    T::from_name(name).map(|value| *field = value).is_some()
}

impl Recipe {
    /// Adds a feature, unless it is none of descriptors, instructions or single steps.
    pub fn add(&mut self, name: &str) -> bool {
        let (layout, sampler) = (&mut self.layout, &mut self.sampler);
        let instruction = &mut self.instruction;
        match name.split_once('=').unwrap_or((name, "")) {
            ("resource", value) => return set(&mut layout.resource, value),
            ("shape", value) => return set(&mut layout.shape, value),
            ("format", value) => return set(&mut layout.format, value),
            ("op", value) => return set(&mut instruction.op, value),
            ("query", value) => return set(&mut instruction.query, value),
            ("address-x", value) => return set(&mut sampler.address[0], value),
            ("address-y", value) => return set(&mut sampler.address[1], value),
            ("address-z", value) => return set(&mut sampler.address[2], value),
            ("step", value) => {
                self.step = generate::typical_step(value, other_texels());
                return self.step.is_some();
            }
            ("channels", "2") => layout.channels = 2,
            ("channels", "4") => layout.channels = 4,
            ("base-offset", _) => layout.offset = Limits::DOCUMENTED.base_alignment,
            ("unaligned-offset", _) => layout.offset = 48,
            ("gather-flag", _) => layout.gather = true,
            ("surface-flag", _) => layout.surface = true,
            ("filter", _) => sampler.filter = Filter::Linear,
            ("mip-filter", _) => sampler.mip_filter = Filter::Linear,
            ("normalized", _) => sampler.normalized = true,
            ("read-as-integer", _) => sampler.read_as_integer = true,
            ("srgb", _) => sampler.srgb = true,
            ("seamless", _) => sampler.seamless = true,
            ("trilinear-flag", _) => sampler.disable_trilinear_optimization = true,
            ("border-colour", _) => sampler.border = [0.3, 0.5, 0.75, 1.0].map(Float::new),
            ("lod-bias", _) => sampler.lod_bias = Float::new(0.75),
            ("lod-clamp", _) => sampler.lod_clamp = [0.5, 1.25].map(Float::new),
            ("anisotropy", _) => sampler.anisotropy = 8,
            ("result", _) => instruction.result = ResultType::F16,
            ("component", _) => instruction.component = 1,
            ("texel-offset", _) => instruction.offset = Some([2, -1, 1]),
            ("reference", _) => self.binding = Binding::Reference,
            _ => {
                let extra = EXTRAS.into_iter().find(|&extra| extra == name);
                self.extras.extend(extra);
                return extra.is_some();
            }
        }
        true
    }

    pub fn samples(&self) -> bool {
        self.instruction.op.samples()
    }

    fn has(&self, extra: &str) -> bool {
        self.extras.iter().any(|it| it.starts_with(extra))
    }

    /// The case, which may well be invalid, or nothing if it would be large.
    pub fn case(&self) -> Option<Case> {
        let texture = self.texture()?;
        let instruction = self.instruction(&texture);
        let mut points = probes(&texture, instruction, POINTS);
        if self.has("non-finite-coordinate") && !instruction.op.takes_integers() {
            let specials = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
            let special = |(point, x): (&mut Point, f32)| point.at[0] = x.to_bits();
            points.iter_mut().zip(specials).for_each(special);
        }
        let mut case = Case::plain(texture, Fetch::new(instruction, Points::List(points)));
        case.binding = self.binding;
        if let Some(step) = &self.step {
            add_step(&mut case, step.clone());
        }
        Some(case)
    }

    fn layout(&self) -> Option<Layout> {
        let mut layout = self.layout;
        layout.shape = layout.resource.fixed_shape().unwrap_or(layout.shape);
        let shape = layout.shape;
        layout.channels = layout.format.fixed_channels().unwrap_or(layout.channels);
        let extent = match (self.has("large-extent"), shape.is_cube()) {
            (true, true) => return None,
            (true, false) => [4099, 2, 2],
            (false, true) => [8, 8, 1],
            (false, false) if layout.format.is_compressed() => [16, 8, 3],
            (false, false) => [7, 5, 3],
        };
        layout.extent[..shape.axes()].copy_from_slice(&extent[..shape.axes()]);
        layout.layers = if shape.is_layered() { 3 } else { 1 };
        if layout.resource == Resource::Mipmapped {
            layout.levels = 3;
        }
        layout.gather |= self.instruction.op == Op::Gather && shape == Shape::D2;
        if layout.resource == Resource::Pitch2d {
            let alignment = Limits::DOCUMENTED.pitch_alignment;
            layout.pitch = (layout.row_bytes() as u32).next_multiple_of(alignment);
            if self.has("padded-pitch") {
                layout.pitch += 2 * alignment;
            }
        }
        Some(layout)
    }

    fn texture(&self) -> Option<Texture> {
        let (mut layout, mut sampler) = (self.layout()?, self.sampler);
        let view = self.has("view").then(|| self.view(&mut layout));
        sampler.srgb |= layout.format.is_srgb();
        if layout.resource == Resource::Mipmapped {
            sampler.normalized = true;
            if sampler.lod_clamp == [Float::ZERO; 2] {
                sampler.lod_clamp[1] = Float::new(1000.0);
            }
        }
        let pattern = if self.has("non-finite-texel") {
            Pattern::Edges
        } else {
            Pattern::Ordinary
        };
        Some(Texture {
            layout,
            texels: pattern.texels(1),
            view,
            sampler,
        })
    }

    /// A view names a plain or compressed format, so other arrays are always read as another one.
    fn view(&self, layout: &mut Layout) -> View {
        let (stored, channels) = (layout.format, layout.channels);
        let format = match stored {
            _ if stored.is_plain() && !self.has("view-format") => None,
            _ if stored.is_compressed() => {
                let words = layout.element_bytes() as u32 / 4;
                (layout.format, layout.channels) = (Format::U32, words);
                layout.levels = layout.levels_of_whole_blocks();
                Some((stored, channels))
            }
            Format::F32 if channels < 4 => Some((Format::F16, 2 * channels)),
            Format::F32 => Some((Format::U32, channels)),
            Format::U32 | Format::S32 => Some((Format::F32, channels)),
            Format::U8 => Some((Format::S8, channels)),
            Format::U16 => Some((Format::F16, channels)),
            _ if stored.channel_bytes() == Some(2) => Some((Format::U16, channels)),
            _ => Some((Format::U8, channels)),
        };
        let range = |extra, count: u32| [u32::from(self.has(extra) && count > 1), count - 1];
        View {
            unnamed: false,
            format,
            levels: range("view-levels", layout.levels),
            layers: range("view-layers", layout.layers),
        }
    }

    fn instruction(&self, texture: &Texture) -> Instruction {
        let mut instruction = self.instruction;
        if instruction.op == Op::Tex && texture.layout.resource == Resource::Linear {
            instruction.op = Op::Index;
        }
        let (format, _) = texture.layout.viewed_format(texture.view);
        instruction.result = match instruction.result {
            _ if !self.samples() => ResultType::U32,
            ResultType::F16 => ResultType::F16,
            _ => format.result(texture.sampler.read_as_integer),
        };
        if let Some(offset) = &mut instruction.offset {
            offset[texture.layout.shape.axes()..].fill(0);
        }
        if instruction.op != Op::Gather {
            instruction.component = 0;
        }
        if instruction.op != Op::Query {
            instruction.query = Query::default();
        }
        instruction
    }
}

fn other_texels() -> Texels {
    Pattern::Ordinary.texels(2)
}

/// Fetches before and after the step.
fn add_step(case: &mut Case, mut step: Step) {
    if step.textures_mut().len() > 1 {
        case.textures.push(Texture {
            texels: other_texels(),
            ..case.textures[0].clone()
        });
    }
    case.steps.extend([step, Step::Fetch]);
}
