//! A fault that needs five or six conditions at once, drawn by a seed: `deep:7` in a list of faults.
//!
//! The conditions are those of one valid fetch, so they can occur together. That fetch is drawn
//! evenly from what CUDA allows, and so owes nothing to what a campaign favours.

use crate::{
    case::{
        Address, Binding, Filter, Float, Format, Instruction, Layout, Named, Op, Resource,
        ResultType, Sampler, Shape, Source, View,
    },
    random::Random,
};
use std::fmt;

/// How many valid fetches show whether one condition follows from another.
const EXAMPLES: usize = 2048;

/// What a driver can see of a fetch.
#[derive(Clone, Copy)]
pub struct Sight<'a> {
    pub source: Source<'a>,
    pub binding: Binding,
    pub instruction: Instruction,
    /// A bit for each operation of the launch.
    pub ops: u32,
}

impl Sight<'_> {
    pub fn ops(all: impl Iterator<Item = Op>) -> u32 {
        all.fold(0, |bits, op| bits | 1 << op as u32)
    }

    fn is_beside(&self, op: Op) -> bool {
        op != self.instruction.op && self.ops & 1 << op as u32 != 0
    }

    fn address(&self, axis: usize) -> Option<u32> {
        let Source {
            layout, sampler, ..
        } = &self.source;
        (axis < layout.shape.axes()).then_some(sampler.address[axis] as u32)
    }

    fn extent(&self, axis: usize) -> Option<u32> {
        let layout = &self.source.layout;
        (axis < layout.shape.axes()).then_some(layout.extent[axis])
    }

    fn format(&self) -> (Format, u32) {
        self.source.layout.viewed_format(self.source.view)
    }
}

enum Property {
    /// It is a condition only where it is set.
    Flag(fn(&Sight) -> bool),
    /// One of some values, and how to name them.
    Choice(fn(&Sight) -> Option<u32>, fn(u32) -> String),
    Size(fn(&Sight) -> Option<u32>),
}

use Property::{Choice, Flag, Size};

fn name<T: Named>(value: u32) -> String {
    T::ALL[value as usize].name().into()
}

fn number(value: u32) -> String {
    value.to_string()
}

#[rustfmt::skip]
const PROPERTIES: &[(&str, Property)] = &[
    ("resource", Choice(|it| Some(it.source.layout.resource as u32), name::<Resource>)),
    ("shape", Choice(|it| Some(it.source.layout.shape as u32), name::<Shape>)),
    ("format", Choice(|it| Some(it.format().0 as u32), name::<Format>)),
    ("channels", Choice(|it| Some(it.format().1), number)),
    ("element bytes", Choice(|it| Some(it.source.layout.element_bytes() as u32), number)),
    ("op", Choice(|it| Some(it.instruction.op as u32), name::<Op>)),
    ("result", Choice(|it| Some(it.instruction.result as u32), name::<ResultType>)),
    ("address x", Choice(|it| it.address(0), name::<Address>)),
    ("address y", Choice(|it| it.address(1), name::<Address>)),
    ("address z", Choice(|it| it.address(2), name::<Address>)),
    ("filter", Choice(|it| Some(it.source.sampler.filter as u32), name::<Filter>)),
    ("width", Size(|it| it.extent(0))),
    ("height", Size(|it| it.extent(1))),
    ("depth", Size(|it| it.extent(2))),
    ("layers", Size(|it| Some(it.source.layout.layers).filter(|&n| n > 1))),
    ("levels", Size(|it| Some(it.source.layout.levels).filter(|&n| n > 1))),
    ("the gather flag", Flag(|it| it.source.layout.gather)),
    ("the surface flag", Flag(|it| it.source.layout.surface)),
    ("a view", Flag(|it| it.source.view.is_some())),
    ("a reference", Flag(|it| it.binding == Binding::Reference)),
    ("a texel offset", Flag(|it| it.instruction.offset.is_some())),
    ("the linear mip filter", Flag(|it| it.source.sampler.mip_filter == Filter::Linear)),
    ("normalized coordinates", Flag(|it| it.source.sampler.normalized)),
    ("the sRGB flag", Flag(|it| it.source.sampler.srgb)),
    ("the seamless flag", Flag(|it| it.source.sampler.seamless)),
    ("a level bias", Flag(|it| it.source.sampler.lod_bias != Float::ZERO)),
    ("anisotropy", Flag(|it| it.source.sampler.anisotropy > 1)),
    ("op tex in the same launch", Flag(|it| it.is_beside(Op::Tex))),
    ("op index in the same launch", Flag(|it| it.is_beside(Op::Index))),
    ("op level in the same launch", Flag(|it| it.is_beside(Op::Level))),
    ("op grad in the same launch", Flag(|it| it.is_beside(Op::Grad))),
    ("op gather in the same launch", Flag(|it| it.is_beside(Op::Gather))),
];

impl Property {
    fn of(&self, sight: &Sight) -> Option<u32> {
        match self {
            Flag(is_set) => is_set(sight).then_some(1),
            Choice(value, _) | Size(value) => value(sight),
        }
    }
}

/// A property lies in a range, a whole number of strides from its start.
#[derive(Clone, Copy)]
struct Condition {
    property: u8,
    stride: u8,
    least: u16,
    most: u16,
}

impl Condition {
    /// One that the fetch meets. That of a size is the size itself, a remainder, or a range around it.
    fn draw(sight: &Sight, random: &mut Random) -> Option<Self> {
        let index = random.below(PROPERTIES.len() as u32);
        let property = &PROPERTIES[index as usize].1;
        let value = property.of(sight)?;
        let (least, most, stride) = match (property, random.below(4)) {
            (Flag(_) | Choice(..), _) | (Size(_), 0) => (value, value, 1),
            (Size(_), 1) => {
                let stride = 2 << random.below(3);
                (value % stride, u16::MAX.into(), stride)
            }
            (Size(_), _) => (
                value - random.below(value.div_ceil(2)),
                value + random.below(value + 1),
                1,
            ),
        };
        Some(Self {
            property: index as u8,
            stride: stride as u8,
            least: least as u16,
            most: most as u16,
        })
    }

    fn holds(self, sight: &Sight) -> bool {
        let (least, most) = (u32::from(self.least), u32::from(self.most));
        let value = PROPERTIES[usize::from(self.property)].1.of(sight);
        value.is_some_and(|value| {
            (least..=most).contains(&value) && (value - least).is_multiple_of(self.stride.into())
        })
    }

    /// Whether it rules out at least a quarter of the fetches that meet the other.
    fn narrows(self, other: Self, examples: &[Sight]) -> bool {
        let met = examples.iter().filter(|it| other.holds(it));
        4 * met.clone().filter(|it| self.holds(it)).count() <= 3 * met.count()
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, property) = &PROPERTIES[usize::from(self.property)];
        let (least, most, stride) = (self.least, self.most, self.stride);
        match property {
            Flag(_) => write!(f, "{key}"),
            Choice(_, name) => write!(f, "{key} {}", name(least.into())),
            Size(_) if stride > 1 => write!(f, "{key} {least} modulo {stride}"),
            Size(_) if least == most => write!(f, "{key} {least}"),
            Size(_) => write!(f, "{key} {least} to {most}"),
        }
    }
}

#[derive(Clone, Copy)]
pub struct DeepFault([Option<Condition>; 6]);

impl DeepFault {
    pub const PREFIX: &str = "deep:";

    pub fn parse(entry: &str) -> Result<Self, String> {
        let seed = entry.trim().strip_prefix(Self::PREFIX);
        let seed = seed.and_then(|seed| seed.parse().ok());
        seed.map(Self::draw)
            .ok_or_else(|| format!("`{entry}` should read like `deep:7`, with a seed"))
    }

    pub fn draw(seed: u64) -> Self {
        let random = &mut Random::new(seed);
        let count = 5 + random.below(2) as usize;
        let valid = std::iter::repeat_with(|| draw_fetch(random)).flatten();
        let examples: Vec<_> = valid.take(EXAMPLES).collect();
        loop {
            let witness = &examples[random.below(EXAMPLES as u32) as usize];
            let mut chosen: Vec<Condition> = Vec::new();
            // Some fetches have too few conditions that do not follow from one another.
            for new in (0..64).filter_map(|_| Condition::draw(witness, random)) {
                let is_apart = |old: &Condition| {
                    old.property != new.property
                        && new.narrows(*old, &examples)
                        && old.narrows(new, &examples)
                };
                if chosen.iter().all(is_apart) {
                    chosen.push(new);
                }
                if chosen.len() == count {
                    chosen.sort_by_key(|it| it.property);
                    return Self(std::array::from_fn(|index| chosen.get(index).copied()));
                }
            }
        }
    }

    pub fn strikes(&self, sight: &Sight) -> bool {
        self.0.iter().flatten().all(|it| it.holds(sight))
    }
}

impl fmt::Display for DeepFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let conditions: Vec<_> = self.0.iter().flatten().map(Condition::to_string).collect();
        write!(f, "a fetch is wrong with {}", conditions.join(", "))
    }
}

/// From 1 to `most`, with each octave as likely as the next.
fn draw_size(random: &mut Random, most: u32) -> u32 {
    f64::from(most + 1).powf(random.unit()) as u32
}

fn draw_layout(random: &mut Random) -> Layout {
    let resource = random.pick(Resource::ALL);
    let shape = resource.fixed_shape().unwrap_or(random.pick(Shape::ALL));
    let format = random.pick(Format::ALL);
    let channels = format.fixed_channels().unwrap_or(random.pick(&[1, 2, 4]));
    let mut layout = Layout::array(shape, format, channels, [1; 3]);
    for extent in &mut layout.extent[..shape.axes()] {
        *extent = draw_size(random, [512, 48, 12][shape.coordinates() - 1]);
    }
    if shape.is_cube() {
        layout.extent[1] = layout.extent[0];
    }
    if shape.is_layered() {
        layout.layers += random.below(5);
    }
    if resource == Resource::Mipmapped {
        layout.levels += random.below(layout.max_levels());
    }
    Layout {
        resource,
        gather: shape == Shape::D2 && resource.is_array() && random.one_in(2),
        surface: resource.is_array() && random.one_in(3),
        ..layout
    }
}

/// Nothing if what was drawn breaks a requirement.
fn draw_fetch(random: &mut Random) -> Option<Sight<'static>> {
    const OPS: [Op; 5] = [Op::Tex, Op::Index, Op::Level, Op::Grad, Op::Gather];
    let layout = draw_layout(random);
    let sampler = Sampler {
        address: [(); 3].map(|()| random.pick(Address::ALL)),
        filter: random.pick(Filter::ALL),
        mip_filter: random.pick(Filter::ALL),
        normalized: random.one_in(2) || layout.resource == Resource::Mipmapped,
        read_as_integer: random.one_in(4),
        srgb: random.one_in(4) || layout.format.is_srgb(),
        seamless: random.one_in(2) && layout.shape.is_cube(),
        lod_bias: Float::new(random.below(2) as f32),
        anisotropy: 1 + random.below(2),
        ..Sampler::default()
    };
    // No format of a view names the normalized and packed ones.
    let view: Option<View> =
        (layout.format.is_plain() && random.one_in(4)).then(|| layout.whole_view());
    let source = Source {
        view,
        ..Source::new(layout, sampler, &[])
    };
    let is_half = source.result() == ResultType::F32 && random.one_in(4);
    let instruction = Instruction {
        offset: random.one_in(3).then_some([0; 3]),
        ..Instruction::new(
            random.pick(&OPS),
            if is_half {
                ResultType::F16
            } else {
                source.result()
            },
        )
    };
    let other = match random.one_in(3) {
        true => Instruction::new(random.pick(&OPS), source.result()),
        false => instruction,
    };
    let by_reference = random.one_in(2) && view.is_none() && !sampler.seamless;
    let is_valid = |it| source.misuse(Some(it)).is_none();
    (is_valid(&instruction) && is_valid(&other)).then(|| Sight {
        source,
        binding: match by_reference {
            true => Binding::Reference,
            false => Binding::Object,
        },
        instruction,
        ops: Sight::ops([instruction.op, other.op].into_iter()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn each_seed_draws_a_fault_of_its_own_with_five_or_six_conditions() {
        let faults: Vec<_> = (0..40).map(DeepFault::draw).collect();
        let counts = faults.iter().map(|it| it.0.iter().flatten().count());
        assert_eq!(counts.collect::<BTreeSet<_>>(), [5, 6].into());
        let described: BTreeSet<_> = faults.iter().map(DeepFault::to_string).collect();
        assert_eq!(described.len(), faults.len());
        let again = DeepFault::parse(" deep:7").unwrap();
        assert_eq!(again.to_string(), faults[7].to_string());
        assert!(DeepFault::parse("deep:seven").is_err());
    }
}
