//! Reads samplers.

use super::{
    reading::Reading,
    source::FileError,
    value::{Parsed, Table, Value, parse},
};
use crate::case::{Address, Binding, Float, ReadMode, ResultType, Sampler, Setting, Texture};

/// CUDA's fields that no single key of ours stands for.
const SAMPLER_FIELDS: [&str; 4] = [
    "readMode",
    "flags",
    "minMipmapLevelClamp",
    "maxMipmapLevelClamp",
];
#[rustfmt::skip]
const FLAGS: [(&str, Setting); 5] = [
    ("CU_TRSF_READ_AS_INTEGER", Setting::ReadAsInteger(true)),
    ("CU_TRSF_NORMALIZED_COORDINATES", Setting::Normalized(true)),
    ("CU_TRSF_SRGB", Setting::Srgb(true)),
    ("CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION", Setting::DisableTrilinearOptimization(true)),
    ("CU_TRSF_SEAMLESS_CUBEMAP", Setting::Seamless(true)),
];

pub fn setting_keys() -> Vec<&'static str> {
    let keys = Sampler::default().settings().map(|setting| setting.key());
    [&keys[..], &SAMPLER_FIELDS].concat()
}

impl Texture {
    /// Takes its sampler from the text of one `[sampler]` table, which a program wrote. So an error names
    /// its key, but no line.
    pub fn read_sampler(&mut self, text: &str) -> Result<(), FileError> {
        let (reading, root) = (Reading::new(text, None), parse(text)?);
        let read = samplers(Value::root(&reading, &root), std::slice::from_mut(self));
        reading.finish(read).map(drop).map_err(|mut error| {
            error.line = None;
            error.more.iter_mut().for_each(|more| more.line = None);
            error
        })
    }
}

/// Gives each texture its sampler, and returns the binding.
pub fn samplers(value: Value, textures: &mut [Texture]) -> Parsed<Binding> {
    let (given, needed) = (value.entries().len(), textures.len());
    if given != needed {
        return Err(value.error(format!(
            "give one [[sampler]] for each of the {needed} textures, not {given}"
        )));
    }
    let (mut binding, mut textures) = (None, textures.iter_mut());
    value.list(|value| {
        let table = value.table(&[&setting_keys()[..], &["binding"]].concat())?;
        let settings = settings(table)?.into_iter();
        let mut sampler = settings.fold(Sampler::default(), Sampler::with);
        if let Some(texture) = textures.next() {
            // The element type of floats is no integer.
            let (format, _) = texture.layout.viewed_format(texture.view);
            let has_integers = format.result(true) != ResultType::F32;
            sampler.read_as_integer &= has_integers || table.get("readMode").is_none();
            texture.sampler = sampler;
        }
        table.optional("binding", |value| match value.name()? {
            named if *binding.get_or_insert(named) == named => Ok(()),
            _ => Err(value.error("all the samplers of a case have the same binding")),
        })
    })?;
    Ok(binding.unwrap_or_default())
}

/// The settings that a table names.
pub fn settings(table: Table) -> Parsed<Vec<Setting>> {
    let mut settings = Vec::new();
    for kind in Sampler::default().settings() {
        settings.extend(table.optional(kind.key(), |value| setting(kind, value))?);
    }
    for (field, setting) in cuda_settings(table)? {
        if settings.iter().any(|other| other.key() == setting.key()) {
            table.forbid(
                field,
                &format!("another key gives {} too; keep one", setting.key()),
            )?;
        }
        settings.push(setting);
    }
    Ok(settings)
}

fn setting(kind: Setting, value: Value) -> Parsed<Setting> {
    Ok(match kind {
        Setting::Address(_) => {
            Setting::Address(value.padded([0, 3], Address::Clamp, Value::cuda_name)?)
        }
        Setting::Filter(_) => Setting::Filter(value.cuda_name()?),
        Setting::MipFilter(_) => Setting::MipFilter(value.cuda_name()?),
        Setting::Normalized(_) => Setting::Normalized(value.flag()?),
        Setting::ReadAsInteger(_) => Setting::ReadAsInteger(value.flag()?),
        Setting::Srgb(_) => Setting::Srgb(value.flag()?),
        Setting::Seamless(_) => Setting::Seamless(value.flag()?),
        Setting::DisableTrilinearOptimization(_) => {
            Setting::DisableTrilinearOptimization(value.flag()?)
        }
        Setting::Border(_) => Setting::Border(value.array(Value::float)?),
        Setting::LodBias(_) => Setting::LodBias(value.float()?),
        Setting::LodClamp(_) => Setting::LodClamp(value.array(Value::float)?),
        Setting::Anisotropy(_) => Setting::Anisotropy(value.count()?),
    })
}

/// The settings in [`SAMPLER_FIELDS`], each with the field that gave it.
fn cuda_settings(table: Table) -> Parsed<Vec<(&'static str, Setting)>> {
    let [mode, flags, least, most] = SAMPLER_FIELDS;
    let as_integer = |it: ReadMode| Setting::ReadAsInteger(it == ReadMode::ElementType);
    let read_mode = table.optional(mode, Value::cuda_name)?;
    let mut settings = Vec::from_iter(read_mode.map(|it| (mode, as_integer(it))));
    let (names, all): (Vec<_>, Vec<_>) = FLAGS.into_iter().unzip();
    let named: [bool; 5] = table.or_default(flags, |value| {
        value.flags(std::array::from_fn(|index| &names[index..=index]))
    })?;
    let named = all.into_iter().zip(named).filter(|(_, is_named)| *is_named);
    settings.extend(named.map(|(setting, _)| (flags, setting)));
    if let Some(field) = [least, most].into_iter().find(|it| table.get(it).is_some()) {
        let clamp = |key| table.or(key, Float::ZERO, Value::float);
        settings.push((field, Setting::LodClamp([clamp(least)?, clamp(most)?])));
    }
    Ok(settings)
}
