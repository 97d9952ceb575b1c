//! Simplifications of textures, samplers and instructions.

use super::carry::Origin;
use super::edit::{Edit, simpler};
use super::refit::{ramp, refit, written_ramp};
use crate::case::{
    Address, Allocator, Case, Float, Form, Format, Instruction, Layout, Limits, Points, Resource,
    ResultType, Sampler, Setting, Shape, Texels, Texture, View,
};

/// What "small extents" cuts each axis to.
const SMALL_EXTENT: u32 = 16;
/// Padding costs nothing until it becomes texels, which every later trial must upload.
const MOST_LINEARIZED_BYTES: usize = 1 << 20;

/// Which of the textures or fetches an edit changes.
#[derive(Clone, Copy)]
struct Which(Option<usize>);

impl Which {
    /// All together, since lanes and rebinds need textures to agree, and then each alone.
    fn each(count: usize) -> impl Iterator<Item = Self> {
        let alone = (0..count).filter(move |_| count > 1).map(Some);
        [None].into_iter().chain(alone).map(Self)
    }

    fn of<T>(self, items: &mut [T]) -> &mut [T] {
        match self.0 {
            Some(index) => &mut items[index..=index],
            None => items,
        }
    }

    fn name(self, table: &str, change: impl AsRef<str>) -> String {
        let prefix = self.0.map(|index| format!("{table} {index}: "));
        prefix.unwrap_or_default() + change.as_ref()
    }

    fn texture(self, name: impl AsRef<str>, change: impl Fn(&mut Texture) + 'static) -> Edit {
        Edit::new(self.name("texture", name), move |case| {
            refit(case, Origin::default(), |case| {
                self.of(&mut case.textures).iter_mut().for_each(&change)
            });
        })
    }

    fn form(self, name: &str, change: impl Fn(&mut Form) + 'static) -> Edit {
        Edit::new(self.name("fetch", name), move |case| {
            (self.of(&mut case.fetches).iter_mut()).for_each(|fetch| change(&mut fetch.form));
        })
    }

    fn instruction(
        self,
        name: impl AsRef<str>,
        change: impl Fn(&mut Instruction) + 'static,
    ) -> Edit {
        Edit::new(self.name("fetch", name), move |case| {
            refit(case, Origin::default(), |case| {
                self.of(&mut case.fetches)
                    .iter_mut()
                    .for_each(|fetch| change(&mut fetch.instruction));
            });
        })
    }
}

pub fn edits(case: &Case) -> Vec<Edit> {
    let mut edits = Vec::new();
    for which in Which::each(case.fetches.len()) {
        edits.extend(instruction_edits(which, case));
    }
    for which in Which::each(case.textures.len()) {
        edits.extend(view_edits(which));
        edits.extend(kind_edits(which, case));
        edits.extend(memory_edits(which));
        edits.extend(sampler_edits(which));
    }
    edits.push(Edit::new("texels that count up", count_up));
    edits.push(Edit::new("finite coordinates", make_finite));
    edits
}

/// Makes every texture and instruction the simplest, and leaves the program as it is.
pub fn make_simplest(case: &mut Case) {
    refit(case, Origin::default(), |case| {
        for texture in &mut case.textures {
            texture.layout = Layout::array(Shape::D1, Format::F32, 1, texture.layout.extent);
            (texture.view, texture.sampler) = (None, Sampler::default());
        }
        case.fetches
            .iter_mut()
            .for_each(|fetch| fetch.instruction = Instruction::default());
    });
}

fn instruction_edits(which: Which, case: &Case) -> Vec<Edit> {
    let mut edits = vec![
        Edit::new(which.name("fetch", "used = 4"), move |case| {
            which
                .of(&mut case.fetches)
                .iter_mut()
                .for_each(|fetch| fetch.use_words([true; 4]));
        }),
        which.form("no gaps among the used words", |it| it.dropped = [false; 3]),
        Edit::new(
            which.name("fetch", "the used words come first"),
            move |case| {
                for fetch in which.of(&mut case.fetches) {
                    let count = fetch.mask().words().count();
                    fetch.use_words(std::array::from_fn(|word| word < count));
                }
            },
        ),
        which.form("no guard", |it| it.guard = None),
        which.form("no residency predicate", |it| it.residency = false),
        which.form("guard = 2", |it| it.guard = it.guard.and(Some(2))),
        which.instruction("no texel offset", |it| it.offset = None),
        which.instruction("component = 0", |it| it.component = 0),
        which.instruction("result = f32", |it| {
            if it.result == ResultType::F16 {
                it.result = ResultType::F32;
            }
        }),
    ];
    for (axis, letter) in ["x", "y", "z"].into_iter().enumerate() {
        edits.push(
            which.instruction(format!("texel offset on {letter} = 0"), move |it| {
                it.offset.iter_mut().for_each(|texels| texels[axis] = 0)
            }),
        );
    }
    for added in 0..4 {
        let name = which.name("fetch", format!("word {added} is used too"));
        edits.push(Edit::new(name, move |case| {
            for fetch in which.of(&mut case.fetches) {
                let used: Vec<_> = fetch.mask().words().chain([added]).collect();
                fetch.use_words(std::array::from_fn(|word| used.contains(&word)));
            }
        }));
    }
    let instructions = || case.fetches.iter().map(|fetch| fetch.instruction);
    for op in simpler(instructions().map(|it| it.op).max().unwrap_or_default()) {
        edits.push(which.instruction(format!("op = {op}"), move |it| it.op = op.min(it.op)));
    }
    for query in simpler(instructions().map(|it| it.query).max().unwrap_or_default()) {
        edits.push(which.instruction(format!("query = {query}"), move |it| {
            it.query = query.min(it.query)
        }));
    }
    edits
}

fn view_edits(which: Which) -> Vec<Edit> {
    let view = |name: &str, change: fn(&mut View, View)| {
        which.texture(format!("the view {name}"), move |it| {
            let whole = it.layout.whole_view();
            it.view.iter_mut().for_each(|view| change(view, whole))
        })
    };
    vec![
        which.texture("no view", |it| it.view = None),
        which.texture("stored as viewed", |it| {
            it.layout.extent = it.layout.viewed_extent(it.view);
            (it.layout.format, it.layout.channels) = it.layout.viewed_format(it.view.take());
        }),
        view("keeps the format", |view, _| view.format = None),
        view("takes every level", |view, all| view.levels = all.levels),
        view("takes every layer", |view, all| view.layers = all.layers),
    ]
}

fn kind_edits(which: Which, case: &Case) -> Vec<Edit> {
    let layouts = || case.textures.iter().map(|texture| texture.layout);
    let mut edits = Vec::new();
    for resource in simpler(layouts().map(|it| it.resource).max().unwrap_or_default()) {
        edits.push(which.texture(format!("resource = {resource}"), move |it| {
            it.layout.resource = resource.min(it.layout.resource);
        }));
    }
    for shape in simpler(layouts().map(|it| it.shape).max().unwrap_or_default()) {
        edits.push(which.texture(format!("shape = {shape}"), move |it| reshape(it, shape)));
    }
    for format in simpler(layouts().map(|it| it.format).max().unwrap_or_default()) {
        edits.push(which.texture(format!("format = {format}"), move |it| reformat(it, format)));
    }
    edits.push(which.texture("a plain 2d array of as many bytes", flatten));
    edits.push(which.texture("linear f32 memory of as many bytes", linearize));
    edits
}

/// A failure far into a large texture needs its bytes, which each simpler shape or format would lose.
fn flatten(texture: &mut Texture) {
    let side = texture.layout.bytes().div_ceil(4).isqrt() as u32 + 1;
    let plain = Layout::array(Shape::D2, Format::F32, 1, [side, side, 1]);
    let is_plain = Layout {
        extent: plain.extent,
        ..texture.layout
    } == plain;
    if texture.must_stay_sparse() && !is_plain {
        (texture.layout, texture.view) = (plain, None);
    }
}

/// So does a failure some way into linear or pitched memory, where padding and offsets count too.
fn linearize(texture: &mut Texture) {
    let layout = &mut texture.layout;
    if !layout.resource.is_array() && layout.footprint() <= MOST_LINEARIZED_BYTES {
        layout.extent = [layout.footprint().div_ceil(4) as u32, 1, 1];
        (layout.resource, layout.offset) = (Resource::Linear, 0);
        (layout.format, layout.channels) = (Format::F32, 1);
    }
}

/// Lowers the shape, and keeps what the old one implied.
fn reshape(texture: &mut Texture, shape: Shape) {
    let layout = &mut texture.layout;
    if shape < layout.shape {
        // A cube's faces wrap and mirror whatever the flag says.
        texture.sampler.normalized |= layout.shape.is_cube();
        layout.extent[0] = layout.extent[0].max(1 << (layout.levels - 1));
        layout.shape = shape;
    }
}

/// Lowers the format. Integer reads stay integer reads where the new format has them.
fn reformat(texture: &mut Texture, format: Format) {
    let Texture {
        layout,
        view,
        sampler,
        ..
    } = texture;
    if format >= layout.format {
        return;
    }
    let (seen, _) = layout.viewed_format(*view);
    if format.is_promotable() {
        sampler.read_as_integer = seen.result(sampler.read_as_integer) != ResultType::F32;
    }
    layout.format = format;
    layout.channels = format
        .fixed_channels()
        .unwrap_or(layout.channels.next_power_of_two());
    // A view that changes the format goes on doing so, if only to the array's own.
    if let Some(viewed) = view.as_mut().and_then(|view| view.format.as_mut())
        && viewed.0.element_bytes(viewed.1) != layout.element_bytes()
    {
        *viewed = (format, layout.channels);
    }
}

fn memory_edits(which: Which) -> Vec<Edit> {
    let channels = |most: u32| {
        which.texture(format!("channels = {most}"), move |it| {
            if it.layout.channels > most && it.layout.format.fixed_channels().is_none() {
                it.layout.channels = most;
                let viewed = it.view.iter_mut().flat_map(|view| &mut view.format);
                viewed.for_each(|viewed| *viewed = (it.layout.format, most));
            }
        })
    };
    vec![
        channels(1),
        channels(2),
        which.texture("levels = 1", |it| it.layout.levels = 1),
        which.texture("layers = 1", |it| it.layout.layers = 1),
        which.texture("small extents", |it| {
            it.layout.extent = it.layout.extent.map(|n| n.min(SMALL_EXTENT))
        }),
        which.texture("allocator = plain", |it| {
            it.layout = it.layout.allocated_by(Allocator::Plain)
        }),
        which.texture("no base offset", |it| it.layout.offset = 0),
        which.texture("an aligned base offset", |it| {
            it.layout.offset = it
                .layout
                .offset
                .next_multiple_of(Limits::DOCUMENTED.base_alignment);
        }),
        which.texture("no row padding", |it| it.layout.pitch = 0),
        which.texture("gather = false", |it| it.layout.gather = false),
        which.texture("encodable = false", |it| it.layout.encodable = false),
        which.texture("surface = false", |it| it.layout.surface = false),
    ]
}

fn sampler_edits(which: Which) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (axis, letter) in ["x", "y", "z"].into_iter().enumerate() {
        for mode in simpler(Address::Mirror) {
            edits.push(
                which.texture(format!("address on {letter} = {mode}"), move |it| {
                    it.sampler.address[axis] = mode.min(it.sampler.address[axis]);
                }),
            );
        }
        for (lower, lower_letter) in ["x", "y"].into_iter().enumerate().take(axis) {
            let name = format!("the address mode of {letter} on {lower_letter}");
            edits.push(which.texture(name, move |it| {
                if it.sampler.address[lower] == Address::Clamp {
                    it.sampler.address.swap(lower, axis);
                }
            }));
        }
    }
    for setting in Sampler::default().settings() {
        let value = match setting {
            Setting::Address(_) => continue,
            Setting::Filter(_) | Setting::MipFilter(_) => "point",
            Setting::Border(_)
            | Setting::LodBias(_)
            | Setting::LodClamp(_)
            | Setting::Anisotropy(_) => "0",
            _ => "false",
        };
        let name = format!("{} = {value}", setting.key());
        edits.push(which.texture(name, move |it| it.sampler = it.sampler.with(setting)));
    }
    edits.push(which.texture("least lod_clamp = 0", |it| {
        it.sampler.lod_clamp[0] = Float::ZERO
    }));
    edits
}

fn count_up(case: &mut Case) {
    let replace = |texels: &mut Texels, ramp: Texels, layout: &Layout, region| {
        if !matches!(texels, Texels::Bytes(bytes) if *bytes == ramp.bytes(layout, region)) {
            *texels = ramp;
        }
    };
    for (index, texture) in case.textures.iter_mut().enumerate() {
        if !texture.must_stay_sparse() {
            replace(&mut texture.texels, ramp(index), &texture.layout, None);
        }
    }
    for (index, step) in case.steps.iter_mut().enumerate() {
        if let Some(((texture, region), texels)) = step.written().zip(step.texels_mut()) {
            let layout = &case.textures[texture].layout;
            replace(texels, written_ramp(index), layout, region);
        }
    }
}

fn make_finite(case: &mut Case) {
    let floats = case
        .fetches
        .iter_mut()
        .filter(|fetch| !fetch.instruction.op.takes_integers());
    let points = floats.flat_map(|fetch| match &mut fetch.points {
        Points::List(points) => points.as_mut_slice(),
        Points::Sweep { first, .. } => std::slice::from_mut(first),
    });
    for at in points.flat_map(|point| &mut point.at) {
        if !Float(*at).get().is_finite() {
            *at = 0;
        }
    }
}
