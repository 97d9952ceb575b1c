//! Case files: TOML, written by hand or by texfuzz. `docs/case-format.md` is the reference.

mod read;
mod read_observed;
mod read_program;
#[cfg(test)]
mod tests;
mod value;
mod write;
mod write_observed;

pub use write::spell_setting;

use super::{Case, FindingFacts, Observed};
use serde::{Deserialize, Serialize};
use std::{
    fmt,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    str::FromStr,
};

pub const MAX_FILE_BYTES: usize = 64 << 20;
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseFile {
    pub case: Case,
    pub observed: Option<Observed>,
    pub finding: Option<FindingFacts>,
}

/// Why a case file cannot be read: the file, line and key where they are known, and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileError {
    path: Option<PathBuf>,
    line: Option<usize>,
    key: String,
    cause: String,
}

impl FileError {
    fn whole_file(path: &Path, cause: impl ToString) -> Self {
        Self {
            path: Some(path.into()),
            line: None,
            key: String::new(),
            cause: cause.to_string(),
        }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match (&self.path, self.line) {
            (Some(path), Some(line)) => format!("{}:{line}: ", path.display()),
            (Some(path), None) => format!("{}: ", path.display()),
            (None, Some(line)) => format!("line {line}: "),
            (None, None) => String::new(),
        };
        let separator = if self.key.is_empty() { "" } else { ": " };
        f.write_str(&printable(&format!(
            "{place}{}{separator}{}",
            self.key, self.cause
        )))
    }
}

impl std::error::Error for FileError {}

/// Text from a file, with what could steer a terminal or reorder a line spelled out instead.
pub fn printable(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let spell = |c: char| {
        if steers(c) {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    text.chars().map(spell).collect()
}

/// Reads a file of at most [`MAX_FILE_BYTES`].
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, FileError> {
    let too_large = || {
        FileError::whole_file(
            path,
            format!("the file is past the limit of {MAX_FILE_BYTES} bytes"),
        )
    };
    let file = File::open(path).map_err(|error| FileError::whole_file(path, error))?;
    if file
        .metadata()
        .is_ok_and(|metadata| metadata.len() > MAX_FILE_BYTES as u64)
    {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    let read = file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|error| FileError::whole_file(path, error))?;
    if bytes.len() > MAX_FILE_BYTES {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

/// Reads UTF-8, or the UTF-16 that Windows tools write with a byte-order mark.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    let bytes = read_bytes(path)?;
    let unit: fn([u8; 2]) -> u16 = match bytes.first_chunk() {
        Some([0xff, 0xfe]) => u16::from_le_bytes,
        Some([0xfe, 0xff]) => u16::from_be_bytes,
        _ => {
            return String::from_utf8(bytes).map_err(|error| {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = Some(value::line_at(valid, valid.len()));
                FileError {
                    line,
                    ..FileError::whole_file(path, "this is not UTF-8 text; save the file as UTF-8")
                }
            });
        }
    };
    let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16(&units).map_err(|error| FileError::whole_file(path, error))
}

impl CaseFile {
    pub fn parse(text: &str) -> Result<Self, FileError> {
        read::file(text.trim_start_matches('\u{feff}'))
    }

    pub fn read(path: &Path) -> Result<Self, FileError> {
        Self::parse(&read_text(path)?).map_err(|error| FileError {
            path: Some(path.into()),
            ..error
        })
    }

    pub fn to_toml(&self) -> String {
        let mut out = write::Out::default();
        out.entry("version", VERSION);
        out.case(&self.case, "");
        self.finding.iter().for_each(|finding| out.finding(finding));
        self.observed
            .iter()
            .for_each(|observed| out.observed(&self.case, observed));
        out.0
    }

    /// The text that this file was read from, with its `[observed]` table made current. Comments
    /// and layout stay as their author left them.
    pub fn with_observed_in(&self, original: &str) -> Result<String, toml_edit::TomlError> {
        let mut document: toml_edit::DocumentMut =
            original.trim_start_matches('\u{feff}').parse()?;
        let removed = document.remove("observed");
        let comments = removed
            .as_ref()
            .and_then(|item| item.as_table()?.decor().prefix()?.as_str());
        let text = document.to_string() + comments.unwrap_or("");
        let mut out = write::Out(text.trim_end().to_owned() + "\n");
        self.observed
            .iter()
            .for_each(|observed| out.observed(&self.case, observed));
        Ok(out.0)
    }
}

impl From<Case> for CaseFile {
    fn from(case: Case) -> Self {
        Self {
            case,
            observed: None,
            finding: None,
        }
    }
}

impl Case {
    /// Reads a case file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, FileError> {
        CaseFile::read(path.as_ref()).map(|file| file.case)
    }

    /// The text of a case file that reads back as this case.
    pub fn to_toml(&self) -> String {
        CaseFile::from(self.clone()).to_toml()
    }
}

impl FromStr for Case {
    type Err = FileError;

    /// Reads the text of a case file.
    fn from_str(text: &str) -> Result<Self, FileError> {
        CaseFile::parse(text).map(|file| file.case)
    }
}
