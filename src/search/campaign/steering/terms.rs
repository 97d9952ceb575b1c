//! The **terms** that steering combines: a case's features, the classes of its sizes, and its mix of
//! instructions. The last two are kept out of the features, since those name findings.

use crate::{
    case::{Case, Features, Named, Step, named_enum},
    random::{digest, nth},
};

/// The most that one key has.
const CLASSES: usize = 128;
pub const COUNT: usize = Features::COUNT + Key::ALL.len() * CLASSES;

named_enum!(
/// What has classes: two kinds of choice, and then the sizes.
Key {
    Simplest = "simplest",
    Ops = "ops",
    Width = "width",
    WidthRemainder = "width-remainder",
    Height = "height",
    HeightRemainder = "height-remainder",
    Depth = "depth",
    DepthRemainder = "depth-remainder",
    Layers = "layer-count",
    Levels = "level-count",
    ElementBytes = "element-bytes",
    Steps = "steps",
    BoxLevel = "box-level",
    BoxX = "box-x",
    BoxBytes = "box-bytes",
    BoxRemainder = "box-remainder",
    BoxRows = "box-rows",
    BoxSlices = "box-slices",
});

fn octave(size: u32) -> u32 {
    size.checked_ilog2().map_or(0, |log| log + 1)
}

/// Counts are small as a rule, and then each is a class.
fn count(count: u32) -> u32 {
    if count < 8 { count } else { 8 + octave(count) }
}

/// A name for each term that stays the same when features are added.
pub fn names() -> impl Iterator<Item = u64> {
    let features = Features::all().names().map(|it| digest(it.as_bytes()));
    let classes = |key: &Key| {
        let name = digest(key.name().as_bytes());
        (0..CLASSES as u64).map(move |class| nth(name, class))
    };
    features.chain(Key::ALL.iter().flat_map(classes))
}

/// Whether a term is the class of a size, and not a feature or a choice.
pub fn is_size(term: usize) -> bool {
    term >= Features::COUNT + Key::Width as usize * CLASSES
}

/// The number of each term that a case has, below [`COUNT`].
pub fn of(case: &Case, features: Features) -> Vec<u16> {
    let mut terms = Vec::with_capacity(64);
    terms.extend(features.indices().map(|index| index as u16));
    classify(case, |key, class| {
        terms.push((Features::COUNT + key as usize * CLASSES + class as usize % CLASSES) as u16);
    });
    terms
}

/// Gives the class of each key. Those of a texture are the first texture's, and a box is what a
/// step copies or writes. An octave and a remainder together tell all small extents apart.
fn classify(case: &Case, mut class: impl FnMut(Key, u32)) {
    let layout = &case.textures[0].layout;
    let axes = [
        (Key::Width, Key::WidthRemainder),
        (Key::Height, Key::HeightRemainder),
        (Key::Depth, Key::DepthRemainder),
    ];
    for ((size, remainder), extent) in axes.into_iter().zip(layout.extent) {
        class(size, octave(extent));
        class(remainder, extent % 8);
    }
    class(Key::Layers, count(layout.layers));
    class(Key::Levels, count(layout.levels));
    class(Key::ElementBytes, layout.element_bytes() as u32);
    // The simplest value of a choice is no feature, and would otherwise be steered away from.
    let (sampler, instruction) = (&case.textures[0].sampler, case.fetches[0].instruction);
    let choices = [
        layout.resource as u32,
        layout.shape as u32 * u32::from(layout.resource.is_array()),
        layout.format as u32,
        if layout.format.fixed_channels().is_some() {
            0
        } else {
            layout.channels - 1
        },
        instruction.op as u32,
        sampler.address[0] as u32,
        sampler.address[1] as u32,
        sampler.address[2] as u32,
        sampler.filter as u32,
    ];
    for (choice, _) in (0..).zip(choices).filter(|&(_, value)| value == 0) {
        class(Key::Simplest, choice);
    }
    let ops = case.fetches.iter().map(|it| 1 << it.instruction.op as u32);
    if case.fetches.len() > 1 {
        class(Key::Ops, ops.fold(0, |all, op| all | op));
    }
    class(Key::Steps, count(case.steps.len() as u32));
    let first_box = case.steps.iter().find_map(|step| match step {
        Step::Copy { texture, copy } => Some((*texture, copy.region)),
        _ => (step.written()).and_then(|(texture, region)| Some((texture, region?))),
    });
    if let Some((texture, region)) = first_box {
        let element = case.textures[texture].layout.element_bytes() as u32;
        let bytes = region.size[0].wrapping_mul(element);
        class(Key::BoxLevel, count(region.level));
        class(Key::BoxX, octave(region.origin[0].wrapping_mul(element)));
        class(Key::BoxBytes, octave(bytes));
        class(Key::BoxRemainder, bytes % 16);
        class(Key::BoxRows, octave(region.size[1]));
        class(Key::BoxSlices, octave(region.size[2]));
    }
}
