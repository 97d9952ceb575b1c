//! The keywords of a texture, which have the names and values of a case file.

use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::{PyDict, PyString},
};
use texfuzz::case::{self, Float, Format, Named, Sampler, Setting, Storage, Values};

/// What `cudaMallocPitch` would round a row up to.
const USUAL_PITCH_ALIGNMENT: usize = 512;

pub fn named<T: Named>(keyword: &str, name: &str) -> PyResult<T> {
    T::from_name(name).ok_or_else(|| {
        let known = Vec::from_iter(T::ALL.iter().map(|it| it.name())).join(", ");
        PyValueError::new_err(format!("unknown {keyword} {name:?}; use one of {known}"))
    })
}

/// A format's own name, the dtype of its arrays, its channels if they are fixed, and the bytes of a
/// block if it is compressed.
#[pyfunction]
pub fn format_facts(name: &str) -> PyResult<(&'static str, String, Option<u32>, Option<usize>)> {
    let format: Format = named("format", name)?;
    let (dtype, block_bytes) = match format.facts() {
        (Storage::Blocks(bytes, _), _) => ("<u1".into(), Some(bytes)),
        (Storage::Packed, _) => ("<u4".into(), None),
        (Storage::Plain(bytes) | Storage::Normalized(bytes), values) => match values {
            Values::Float => (format!("<f{bytes}"), None),
            Values::Signed => (format!("<i{bytes}"), None),
            Values::Unsigned | Values::Srgb => (format!("<u{bytes}"), None),
        },
    };
    Ok((format.name(), dtype, format.fixed_channels(), block_bytes))
}

/// The fields of `texfuzz._texels.Layout`.
#[derive(FromPyObject, IntoPyObject)]
pub struct Layout {
    resource: String,
    shape: String,
    format: String,
    channels: u32,
    extent: (u32, u32, u32),
    layers: u32,
    levels: u32,
    pitch: Option<u32>,
    gather: bool,
}

impl Layout {
    pub fn read(&self) -> PyResult<case::Layout> {
        let (shape, format) = (named("shape", &self.shape)?, named("format", &self.format)?);
        let mut layout = case::Layout {
            resource: named("resource", &self.resource)?,
            layers: self.layers,
            levels: self.levels,
            gather: self.gather,
            ..case::Layout::array(shape, format, self.channels, self.extent.into())
        };
        layout.pitch = self.pitch.unwrap_or(match layout.resource {
            case::Resource::Pitch2d => {
                layout.row_bytes().next_multiple_of(USUAL_PITCH_ALIGNMENT) as u32
            }
            _ => 0,
        });
        Ok(layout)
    }
}

impl From<case::Layout> for Layout {
    fn from(layout: case::Layout) -> Self {
        Self {
            resource: layout.resource.to_string(),
            shape: layout.shape.to_string(),
            format: layout.format.to_string(),
            channels: layout.channels,
            extent: layout.extent.into(),
            layers: layout.layers,
            levels: layout.levels,
            pitch: Some(layout.pitch).filter(|&pitch| pitch > 0),
            gather: layout.gather,
        }
    }
}

/// Keywords as the text of a `[sampler]` table, so that the reader of case files can judge them.
pub fn sampler_text(keywords: &Bound<PyDict>) -> PyResult<String> {
    let mut table = toml::Table::new();
    for (key, value) in keywords {
        let key: String = key.extract()?;
        let refuse = |_| {
            let wanted = "a name, a flag, a number or a list of those";
            PyTypeError::new_err(format!("{key} takes {wanted}, not {value:?}"))
        };
        let entries = value
            .try_iter()
            .ok()
            .filter(|_| !value.is_instance_of::<PyString>());
        let read = match entries {
            Some(entries) => (entries.map(|entry| scalar(&entry?)))
                .collect::<PyResult<_>>()
                .map(toml::Value::Array),
            None => scalar(&value),
        };
        let read = read.map_err(refuse)?;
        table.insert(key, read);
    }
    Ok(table.to_string())
}

fn scalar(value: &Bound<PyAny>) -> PyResult<toml::Value> {
    (value.extract().map(toml::Value::Boolean))
        .or_else(|_| value.extract().map(toml::Value::String))
        .or_else(|_| value.extract().map(toml::Value::Integer))
        .or_else(|_| value.extract().map(toml::Value::Float))
}

/// The keywords that make a sampler.
pub fn sampler_keywords<'py>(py: Python<'py>, sampler: Sampler) -> PyResult<Bound<'py, PyDict>> {
    let keywords = PyDict::new(py);
    for setting in sampler.settings() {
        let key = setting.key();
        match setting {
            Setting::Address(modes) => keywords.set_item(key, modes.map(Named::name)),
            Setting::Filter(it) | Setting::MipFilter(it) => keywords.set_item(key, it.name()),
            Setting::Normalized(on)
            | Setting::ReadAsInteger(on)
            | Setting::Srgb(on)
            | Setting::Seamless(on)
            | Setting::DisableTrilinearOptimization(on) => keywords.set_item(key, on),
            Setting::Border(color) => keywords.set_item(key, color.map(Float::get)),
            Setting::LodBias(bias) => keywords.set_item(key, bias.get()),
            Setting::LodClamp(range) => keywords.set_item(key, range.map(Float::get)),
            Setting::Anisotropy(ratio) => keywords.set_item(key, ratio),
        }?;
    }
    Ok(keywords)
}
