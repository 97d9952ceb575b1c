//! Parts of a case, and result words, as a person reads them.

use crate::case::{
    Case, Fetch, Float, Instruction, Layout, Op, Point, Precision, Resource, ResultType, Shape,
};
pub use crate::text::{count, sentence, series, tuple};
use half::f16;
use textwrap::WordSplitter;

pub const AXES: [&str; 3] = ["x", "y", "z"];
pub const FACES: [&str; 6] = ["+X", "-X", "+Y", "-Y", "+Z", "-Z"];

/// What a result word stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Float,
    Half,
    Signed,
    Unsigned,
    /// Half of a double, which means nothing alone.
    Bits,
}

impl Number {
    /// Of the words that a kernel stores for a fetch.
    pub fn of(case: &Case, fetch: &Fetch) -> Self {
        match case.kernel.arithmetic.map(|math| math.precision) {
            Some(Precision::Single) => Self::Float,
            Some(Precision::Double) => Self::Bits,
            None => Self::fetched_by(&fetch.instruction),
        }
    }

    pub fn fetched_by(instruction: &Instruction) -> Self {
        match instruction.result {
            _ if !instruction.op.samples() => Self::Unsigned,
            ResultType::F32 => Self::Float,
            ResultType::F16 => Self::Half,
            ResultType::S32 => Self::Signed,
            ResultType::U32 => Self::Unsigned,
        }
    }

    pub fn value(self, word: u32) -> f64 {
        match self {
            Self::Float => f32::from_bits(word).into(),
            Self::Half => f16::from_bits(word as u16).into(),
            Self::Signed => word.cast_signed().into(),
            Self::Unsigned | Self::Bits => word.into(),
        }
    }

    /// The word nearest to a value.
    pub fn bits(self, value: f64) -> u32 {
        match self {
            Self::Float => (value as f32).to_bits(),
            Self::Half => f16::from_f64(value).to_bits().into(),
            _ => value as i64 as u32,
        }
    }

    pub fn decimal(self, word: u32) -> String {
        match self {
            Self::Float | Self::Half => format!("{:?}", self.value(word) as f32),
            _ => self.value(word).to_string(),
        }
    }

    /// Such as `1.5 (0x3fc00000)`.
    pub fn word(self, word: u32) -> String {
        match self {
            Self::Bits => format!("{word:#010x}"),
            _ => format!("{} ({word:#010x})", self.decimal(word)),
        }
    }

    /// A set of words, given as ranges of their bits.
    pub fn ranges(self, ranges: &[[u32; 2]]) -> String {
        let spell = |&[first, last]: &[u32; 2]| match (first, last) {
            _ if first == last => self.word(first),
            (0, u32::MAX) => "anything".into(),
            _ if self == Self::Bits => format!("{first:#010x}..{last:#010x}"),
            _ => format!(
                "{} to {} ({first:#010x}..{last:#010x})",
                self.decimal(first),
                self.decimal(last)
            ),
        };
        ranges.iter().map(spell).collect::<Vec<_>>().join(" or ")
    }
}

/// A lone number as it is, and several in parentheses.
pub fn joined(numbers: impl Iterator<Item = String>) -> String {
    match numbers.collect::<Vec<_>>() {
        lone if lone.len() == 1 => lone.concat(),
        several => tuple(several),
    }
}

pub fn point(instruction: &Instruction, shape: Shape, point: &Point) -> String {
    let floats = |values: &[Float]| {
        tuple(
            values[..shape.coordinates()]
                .iter()
                .map(|value| format!("{:?}", value.get())),
        )
    };
    let mut text = match instruction.op {
        Op::Query => return format!("level {}", point.at[0]),
        Op::Index | Op::Load => tuple(&point.integers()[..shape.coordinates()]),
        Op::Tex | Op::Level | Op::Grad | Op::Gather => floats(&point.at.map(Float)),
    };
    if shape.is_layered() {
        text += &format!(", layer {}", point.layer);
    }
    match instruction.op {
        Op::Level => text + &format!(", level {:?}", point.lod.get()),
        Op::Grad => text + &format!(", dx {}, dy {}", floats(&point.dx), floats(&point.dy)),
        Op::Tex | Op::Index | Op::Gather | Op::Query | Op::Load => text,
    }
}

pub fn instruction(instruction: &Instruction, shape: Shape) -> String {
    let Instruction {
        op,
        result,
        component,
        offset,
        query,
    } = *instruction;
    let geometry = crate::device::kernel::geometry(shape);
    let text = match op {
        Op::Tex => format!("tex.{geometry} as {result}"),
        Op::Index => format!("tex.{geometry} with integer coordinates as {result}"),
        Op::Level | Op::Grad => format!("tex.{op}.{geometry} as {result}"),
        Op::Gather => format!("tld4.{geometry} of channel {component} as {result}"),
        Op::Query => format!("txq for the {query}"),
        Op::Load => "a plain load".into(),
    };
    text + &offset.map_or(String::new(), |offset| {
        format!(", offset {}", tuple(&offset[..shape.axes()]))
    })
}

pub fn layout(layout: &Layout) -> String {
    let Layout {
        resource,
        shape,
        format,
        channels,
        layers,
        levels,
        pitch,
        offset,
        ..
    } = *layout;
    let extent: Vec<_> = layout.extent[..shape.axes()]
        .iter()
        .map(u32::to_string)
        .collect();
    let kind = match resource {
        Resource::Linear => "linear memory".into(),
        Resource::Pitch2d => "pitched memory".into(),
        Resource::Array => format!("a {shape} array"),
        Resource::Mipmapped => format!("a mipmapped {shape} array"),
    };
    let plural = if extent == ["1"] { "" } else { "s" };
    let details = [
        Some(format!(
            "{kind} of {} {format} texel{plural}",
            extent.join(" x ")
        )),
        (channels > 1).then(|| format!("{channels} channels")),
        shape.is_layered().then(|| count(layers, "layer")),
        (resource == Resource::Mipmapped).then(|| count(levels, "level")),
        (pitch > 0).then(|| format!("pitch {pitch}")),
        (offset > 0).then(|| format!("{offset} bytes into its allocation")),
        layout.gather.then(|| "the gather flag".into()),
        layout.surface.then(|| "the surface flag".into()),
    ];
    details.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Breaks text at spaces into lines of at most `columns`, but for words that are longer.
pub fn wrap(text: &str, columns: usize) -> Vec<String> {
    let options = textwrap::Options::new(columns).break_words(false);
    let lines = textwrap::wrap(text, options.word_splitter(WordSplitter::NoHyphenation));
    lines.into_iter().map(String::from).collect()
}
