//! The wrong fetches of a check as a case file.

use super::Check;
use crate::{
    case::{CaseFile, MAX_FILE_BYTES, Op, Pattern, Printed, Reported},
    search::store::{cannot_write, shown, write_atomically, write_case_text},
};
use std::{error::Error, io, path::Path};

/// More texels go into a file of their own, since their hex would bring the case near its limit.
const MOST_INLINE_BYTES: usize = MAX_FILE_BYTES / 4;

impl Check {
    /// The first wrong result goes into `[reported]`, where no command takes it for a device's.
    pub fn save(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        let first = self.first_wrong.first();
        let first = first.ok_or("no result is wrong, so there is nothing to save")?;
        if CaseFile::read(path).is_ok_and(|held| held.observed.is_some()) {
            Err(format!(
                "{} holds a recording; give another name",
                shown(path)
            ))?;
        }
        let case = self.case(self.first_wrong.iter().map(|it| it.point));
        case.validate()
            .map_err(|it| format!("a case cannot hold this: {}", it.cause))?;
        let (shape, op) = (self.texture.layout.shape, self.instruction.op);
        let mut at = first.point.at[..shape.coordinates()].to_vec();
        at.extend(shape.is_layered().then_some(first.point.layer));
        at.extend((op == Op::Level).then_some(first.point.lod.0));
        let mut file = CaseFile {
            reported: Some(Reported {
                at: at.into_iter().map(Printed::of_bits).collect(),
                got: self.printout(first),
                ..Reported::default()
            }),
            ..case.into()
        };
        let texels = self.texture.stored();
        let text = if texels.len() <= MOST_INLINE_BYTES {
            file.to_toml()
        } else {
            let beside = path.with_added_extension("texels");
            let name = beside.file_name().and_then(|name| name.to_str());
            let name = name.ok_or("the file needs a name in UTF-8")?;
            write_atomically(&beside, &texels).map_err(unwritable(&beside))?;
            file.case.textures[0].texels = Pattern::Zero.texels(0);
            naming_texel_file(&file.to_toml(), name)?
        };
        Ok(write_case_text(path, &text).map_err(unwritable(path))?)
    }
}

/// The text of a case, with a file in place of its texture's pattern.
fn naming_texel_file(text: &str, name: &str) -> Result<String, toml_edit::TomlError> {
    let mut document: toml_edit::DocumentMut = text.parse()?;
    if let Some(texture) = document["texture"].as_table_mut() {
        texture.retain(|key, _| !["pattern", "seed"].contains(&key));
        texture["file"] = toml_edit::value(name);
    }
    Ok(document.to_string())
}

/// Names the file, and stays an I/O error so that the caller can tell it from a refusal.
fn unwritable(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), cannot_write(path)(error))
}
