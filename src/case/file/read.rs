//! Reads textures.

use super::{
    mapping::{self, PLACEMENT_KEYS},
    texel_file,
    value::{Parsed, Table, Value},
};
use crate::case::{
    Allocator, FloatKind, Format, Invalid, Layout, Pattern, Resource, Sampler, Shape, Texels,
    Texture, View,
};
use half::f16;

const LAYOUT_KEYS: [&str; 13] = [
    "resource",
    "shape",
    "format",
    "channels",
    "extent",
    "layers",
    "levels",
    "pitch",
    "offset",
    "gather",
    "surface",
    "encodable",
    "view",
];
/// CUDA's fields that no single key of ours stands for.
const LAYOUT_FIELDS: [&str; 5] = ["width", "height", "depth", "sizeInBytes", "flags"];
pub const TEXEL_KEYS: [&str; 5] = ["values", "hex", "file", "pattern", "seed"];

/// How much of a texture was read without a guess.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Known {
    Nothing,
    Shape,
    Layout,
}

/// What stands in for a texture that cannot be read.
pub fn guessed(shape: Shape) -> Texture {
    Texture {
        layout: Layout::array(shape, Format::F32, 1, [1; 3]),
        texels: Pattern::Zero.texels(0),
        view: None,
        sampler: Sampler::default(),
    }
}

pub fn texture(value: Value) -> Parsed<(Texture, Known)> {
    let table = value.table(
        &[
            &LAYOUT_KEYS[..],
            &PLACEMENT_KEYS,
            &LAYOUT_FIELDS,
            &TEXEL_KEYS,
        ]
        .concat(),
    )?;
    let (layout, shape) = layout(table)?;
    let checked = layout.validate().map_err(|Invalid { key, cause }| {
        match table
            .get(&key)
            .or(table.get("width").filter(|_| key == "extent"))
        {
            Some(value) => value.error(cause),
            None => table.error(format!("{key}: {cause}")),
        }
    });
    let mut texture = guessed(layout.shape);
    if table.recover(checked)?.is_some() {
        texture.layout = layout;
    }
    let known = match (shape, value.reading.is_guessing.get()) {
        (None, _) => Known::Nothing,
        (Some(_), true) => Known::Shape,
        (Some(_), false) => Known::Layout,
    };
    let layout = texture.layout;
    let read = texels_of(table, layout.format, layout.bytes(), Some(&layout));
    texture.texels = table.recover(read)?.unwrap_or(texture.texels);
    texture.view = table.optional("view", |value| view(value, &layout))?;
    Ok((texture, known))
}

/// A format, with the channel count if its name holds one.
pub fn format(value: Value, text: &str) -> Parsed<(Format, Option<u32>)> {
    if ["double", "f64", "float64"].contains(&text.trim()) {
        let cause = "textures hold no doubles; programs store each one as an \"int2\"";
        return Err(value.error(cause).certain());
    }
    let names = |format: Format| format.cuda_spellings().into_iter().map(|it| it.0).collect();
    let format = value.name_or(text, names)?;
    let mut spellings = format.cuda_spellings().into_iter();
    let named = spellings.find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
    Ok((format, named.and_then(|(_, channels)| channels)))
}

/// A table's `format` and `channels`, as far as it gives them.
fn texel(table: Table) -> Parsed<(Option<Format>, Option<u32>)> {
    let (format, implied) = (table.optional("format", |it| format(it, it.text()?))?).unzip();
    let channels = table.optional("channels", |value| match (value.count()?, implied) {
        (given, Some(Some(implied))) if given != implied => {
            Err(value.error(format!("the format's name says {implied}, not {given}")))
        }
        (given, _) => Ok(given),
    })?;
    let usual = format.and_then(Format::fixed_channels);
    Ok((format, channels.or(implied.flatten()).or(usual)))
}

/// The layout with guesses in it, and its shape if that is no guess.
fn layout(table: Table) -> Parsed<(Layout, Option<Shape>)> {
    let resource: Option<Resource> = table.needed("resource", Value::cuda_name)?;
    let (allocator, placement) = mapping::placement(table)?;
    // A plane's format and channels follow from its video format.
    let plane = (allocator == Allocator::Video).then(|| placement.video.plane(placement.part));
    if plane.is_none() {
        table.needed("format", Ok)?;
    }
    let (format, channels) = texel(table)?;
    let (format, channels) = (
        format.or(plane.map(|it| it.format)),
        channels.or(plane.map(|it| it.channels)),
    );
    let [layered, cube, gather, surface, encodable, _] = table.or_default("flags", |value| {
        value.flags([
            &["cudaArrayLayered", "CUDA_ARRAY3D_LAYERED"],
            &["cudaArrayCubemap", "CUDA_ARRAY3D_CUBEMAP"],
            &["cudaArrayTextureGather", "CUDA_ARRAY3D_TEXTURE_GATHER"],
            &["cudaArraySurfaceLoadStore", "CUDA_ARRAY3D_SURFACE_LDST"],
            &["CUDA_ARRAY3D_VIDEO_ENCODE_DECODE"],
            &["cudaArrayDefault"],
        ])
    })?;
    let format = format.unwrap_or_default();
    let mut layout = Layout {
        resource: resource.unwrap_or_default(),
        layers: table.or("layers", 1, Value::count)?,
        levels: table.or("levels", 1, Value::count)?,
        offset: table.or_default("offset", Value::count)?,
        gather: table.or("gather", gather, Value::flag)?,
        surface: table.or("surface", surface, Value::flag)?,
        encodable: table.or("encodable", encodable, Value::flag)?,
        allocator,
        placement,
        ..Layout::array(Shape::D1, format, channels.unwrap_or(1), [1; 3])
    };
    let pitch = match layout.resource {
        Resource::Pitch2d => table.needed("pitch", Value::count)?,
        _ => table.optional("pitch", Value::count)?,
    };
    layout.pitch = pitch.unwrap_or(0);
    let sized = table.recover(size(table, &mut layout, [layered, cube]))?;
    Ok((layout, sized.map(|()| layout.shape)))
}

/// Fills in the shape and the extent. The flags say whether the array is layered, and a cubemap.
fn size(table: Table, layout: &mut Layout, flags: [bool; 2]) -> Parsed<()> {
    let count = |key| table.get(key).map(Value::count).transpose();
    let width = match table.get("sizeInBytes") {
        Some(bytes) if layout.resource == Resource::Linear && table.get("width").is_none() => {
            Some(bytes.count()? / layout.element_bytes().max(1) as u32)
        }
        Some(bytes) => return Err(bytes.error("only linear memory has this, in place of a width")),
        None => count("width")?,
    };
    // CUDA gives 0 for an axis that an array lacks.
    let [height, depth] = [count("height")?, count("depth")?].map(|n| n.filter(|&n| n > 0));
    let listed = match (table.get("extent"), width) {
        (None, Some(_)) => None,
        (Some(extent), _) if width.or(height).or(depth).is_some() => {
            return Err(extent.error("give either \"extent\", or width, height and depth"));
        }
        (None, None) if height.or(depth).is_some() => Some(table.require("width")?),
        _ => Some(table.require("extent")?),
    };
    let axes = match listed {
        Some(extent) => extent.entries().len(),
        None => 1 + usize::from(height.is_some()) + usize::from(depth.is_some() && !flags[0]),
    };
    let implied = layout
        .resource
        .fixed_shape()
        .unwrap_or(match (flags, axes) {
            ([true, true], _) => Shape::CubeLayered,
            ([false, true], _) => Shape::Cube,
            ([true, false], 1) => Shape::D1Layered,
            ([true, false], _) => Shape::D2Layered,
            ([false, false], 1) => Shape::D1,
            ([false, false], 2) if listed.is_some() || depth.is_none() => Shape::D2,
            ([false, false], _) => Shape::D3,
        });
    let shape = table.get("shape").map_or(Ok(implied), Value::cuda_name)?;
    let least = if shape.is_cube() { 1 } else { shape.axes() };
    layout.shape = shape;
    layout.extent = match listed {
        Some(extent) => extent.padded([least, shape.axes()], 1, Value::count)?,
        None => [width, height, depth].map(|n| n.unwrap_or(1)),
    };
    if shape.is_cube() && listed.map_or(height.is_none(), |_| axes == 1) {
        layout.extent[1] = layout.extent[0];
    }
    // The depth of CUDA's layered arrays and cubemaps counts layers and faces.
    if let Some(depth) = depth.filter(|_| shape.is_layered() || shape.is_cube()) {
        if depth % shape.faces() != 0 || table.get("layers").is_some() {
            let cause = "this counts the layers in place of \"layers\", with 6 for each cube";
            return Err(table.require("depth")?.error(cause));
        }
        (layout.extent[2], layout.layers) = (1, depth / shape.faces());
    }
    Ok(())
}

fn view(value: Value, layout: &Layout) -> Parsed<View> {
    let table = value.table(&["format", "channels", "levels", "layers"])?;
    let is_none = |it: Value| {
        let name = it.text().unwrap_or_default().to_ascii_lowercase();
        ["none", "cu_res_view_format_none", "cudaresviewformatnone"].contains(&name.as_str())
    };
    let unnamed = table.get("format").is_some_and(is_none);
    let (format, channels) = match unnamed {
        true => {
            table.forbid(
                "channels",
                "a view without a format has its array's channels",
            )?;
            (None, None)
        }
        false => texel(table)?,
    };
    let changed = format.is_some() || channels.is_some();
    let (whole, range) = (layout.whole_view(), |list: Value| list.array(Value::count));
    Ok(View {
        format: changed.then(|| {
            (
                format.unwrap_or(layout.format),
                channels.unwrap_or(layout.channels),
            )
        }),
        unnamed,
        levels: table.or("levels", whole.levels, range)?,
        layers: table.or("layers", whole.layers, range)?,
    })
}

/// Reads whichever of `values`, `hex`, `file` and `pattern` the table has.
pub fn texels(table: Table, format: Format, bytes: usize) -> Parsed<Texels> {
    texels_of(table, format, bytes, None)
}

/// `whole` is given if they fill a texture.
fn texels_of(table: Table, format: Format, bytes: usize, whole: Option<&Layout>) -> Parsed<Texels> {
    if table.get("pattern").is_none() {
        table.forbid("seed", "a seed goes with a pattern")?;
    }
    match ["values", "hex", "file", "pattern"].map(|key| table.get(key)) {
        [Some(values), None, None, None] => channel_values(values, format, bytes),
        [None, Some(hex), None, None] => {
            let digits: String = hex.text()?.split_whitespace().collect();
            let read = hex::decode(&digits).map_err(|error| hex.error(error.to_string()))?;
            let texels = Texels::Bytes(read.into());
            texels.validate(bytes).map_err(|it| hex.error(it.cause))?;
            Ok(texels)
        }
        [None, None, Some(file), None] => texel_file::read(file, format, bytes, whole),
        [None, None, None, Some(pattern)] => {
            let pattern: Pattern = pattern.name()?;
            Ok(pattern.texels(table.or_default("seed", Value::count)?))
        }
        _ => Err(table.error(
            "give the texels by exactly one of \"values\", \"hex\", \"file\" and \"pattern\"",
        )),
    }
}

fn channel_values(values: Value, format: Format, bytes: usize) -> Parsed<Texels> {
    let width = format
        .channel_bytes()
        .ok_or_else(|| values.error(format!("give {format} texels as \"hex\"")))?;
    // Rows and texels may be lists of their own, as NumPy prints them.
    let mut entries: Vec<_> = values.entries().collect();
    while entries.iter().any(|entry| entry.is_list()) {
        entries = entries.into_iter().flat_map(Value::entries).collect();
    }
    let (needed, given) = (bytes / width, entries.len());
    if given != needed {
        return Err(values.error(format!(
            "the texels take {needed} values, but {given} are given"
        )));
    }
    let span = 1i128 << (8 * width);
    let least = if format.is_signed_integer() {
        -span / 2
    } else {
        0
    };
    let mut read = Vec::with_capacity(bytes);
    for value in entries {
        let bits = match (format.float(), value.bit_pattern()) {
            (Some(FloatKind::Single), _) => value.float()?.0,
            (Some(FloatKind::Half), Some((bits, ..=4))) => bits as u32,
            (Some(FloatKind::Half), _) => f16::from_f32(value.float()?.get()).to_bits().into(),
            (None, _) => value.whole_in(least, least + span - 1)? as u32,
        };
        read.extend_from_slice(&bits.to_le_bytes()[..width]);
    }
    Ok(Texels::Bytes(read.into()))
}
