//! Texels from a NumPy or raw file beside the case.

use super::value::{Parsed, Value};
use crate::{
    case::{Format, Layout, MAX_TEXTURE_BYTES, Texels, Values},
    text::tuple,
};
use npyz::{DType, Endianness, NpyHeader, Order};
use std::{
    error::Error,
    fs::{self, File},
    io::{Read, Seek},
    path::{Component, Path},
};

/// `layout` is given if the texels fill a whole texture.
pub fn read(value: Value, format: Format, bytes: usize, layout: Option<&Layout>) -> Parsed<Texels> {
    let (name, reading) = (value.text()?, value.reading);
    let folder = (reading.folder)
        .ok_or_else(|| value.error("only a case that is read from a file can name another"))?;
    // A case from a stranger must not pull other files into a report.
    let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !Path::new(name).components().all(is_inside) {
        return Err(value.error("the file must be in the case's folder, or below it"));
    }
    reading.file_bytes.update(|sum| sum.saturating_add(bytes));
    if reading.file_bytes.get() > MAX_TEXTURE_BYTES {
        let cause = format!("the files of a case hold at most {MAX_TEXTURE_BYTES} bytes");
        return Err(value.error(cause));
    }
    let texels = load(&folder.join(name), format, bytes, layout);
    let texels = texels.map_err(|error| value.error(format!("{name}: {error}")))?;
    Ok(Texels::Bytes(texels.into()))
}

fn load(
    path: &Path,
    format: Format,
    bytes: usize,
    layout: Option<&Layout>,
) -> Result<Vec<u8>, Box<dyn Error>> {
    let facts = fs::metadata(path)?;
    if !facts.is_file() {
        return Err("this is no plain file".into());
    }
    let mut file = File::open(path)?;
    let is_numpy = (path.extension()).is_some_and(|ending| ending.eq_ignore_ascii_case("npy"));
    let header = is_numpy.then(|| NpyHeader::from_reader(&mut file));
    let swapped = (header.transpose()?).map(|header| check(&header, format, layout));
    let swapped = swapped.transpose()?.unwrap_or(1);
    let held = facts.len() - file.stream_position()?;
    if held != bytes as u64 {
        return Err(format!(
            "the texels take {bytes} bytes, without row padding, but the file has {held}"
        )
        .into());
    }
    let mut texels = vec![0; bytes];
    file.read_exact(&mut texels)?;
    texels.chunks_mut(swapped).for_each(<[u8]>::reverse);
    Ok(texels)
}

/// Returns how many bytes at a time must be reversed to make the array little-endian.
fn check(
    header: &NpyHeader,
    format: Format,
    layout: Option<&Layout>,
) -> Result<usize, Box<dyn Error>> {
    let DType::Plain(stored) = header.dtype() else {
        return Err("the array holds records, not numbers".into());
    };
    let (kind, size) = (stored.type_char().to_str(), stored.size_field() as usize);
    let (wanted, word) = match format.facts().1 {
        Values::Float => ("f", "float"),
        Values::Signed => ("i", "int"),
        Values::Unsigned | Values::Srgb => ("u", "uint"),
    };
    // Blocks and packed texels are only bytes, in whatever type.
    if let Some(width) = format.channel_bytes() {
        if (kind, size) != (wanted, width) {
            return Err(format!(
                "the array's dtype is {stored}, and the format is {format}; save array.astype(numpy.{word}{})",
                8 * width
            )
            .into());
        }
        layout.map_or(Ok(()), |layout| check_shape(header.shape(), layout))?;
    }
    if header.order() == Order::Fortran {
        return Err("the array is in Fortran order; save numpy.ascontiguousarray(array)".into());
    }
    Ok(match stored.endianness() {
        Endianness::Big => size.max(1),
        Endianness::Little | Endianness::Irrelevant => 1,
    })
}

/// An array may join neighbouring axes of the texture, but not swap them.
fn check_shape(shape: &[u64], layout: &Layout) -> Result<(), Box<dyn Error>> {
    let [width, height, depth] = layout.extent;
    let (layers, faces) = (layout.layers, layout.shape.faces());
    let axes = [layers, faces, depth, height, width, layout.channels].map(u64::from);
    let strides = |sizes: &[u64]| -> Vec<u64> {
        let product = |from: usize| sizes[from..].iter().copied().fold(1, u64::saturating_mul);
        (0..=sizes.len()).map(product).collect()
    };
    let own = strides(&axes);
    if layout.levels > 1 || strides(shape).iter().all(|stride| own.contains(stride)) {
        return Ok(());
    }
    Err(format!(
        "the array's shape is {}, and this texture's is {}. NumPy gives the height before the width, and an extent gives the width first",
        tuple(shape),
        tuple(axes.into_iter().filter(|&size| size > 1))
    )
    .into())
}
