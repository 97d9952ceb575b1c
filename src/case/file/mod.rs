//! Case files: TOML, written by hand or by texfuzz. `docs/case-format.md` is the reference.

mod copy;
mod cuda_keys;
#[cfg(test)]
mod cuda_tests;
mod data_files;
mod exported;
mod form;
mod mapping;
#[cfg(test)]
mod mapping_tests;
mod names;
mod read;
mod read_observed;
mod read_program;
mod read_sampler;
mod reading;
mod reported;
mod source;
mod step;
mod suggest;
mod surface;
#[cfg(test)]
mod tests;
mod texel_file;
mod value;
mod write;
mod write_observed;

pub use data_files::DataFiles;
pub use source::{FileError, MAX_FILE_BYTES, printable, read_bytes, read_text};

use super::{
    Binding, Case, Control, ExportFacts, FindingFacts, Kernel, Launch, MAX_EARLIER, Observed,
    Reported, Sampler, Shape, Step,
};
use read::Known;
use reading::Reading;
use serde::{Deserialize, Serialize};
use std::{path::Path, str::FromStr};
use value::{Parsed, Table, Value};
use write::{Out, quoted};

/// A commented case to start from.
pub const TEMPLATE: &str = include_str!("template.toml");

const VERSION: u32 = 1;
const CASE_KEYS: [&str; 7] = [
    "title", "texture", "sampler", "fetch", "kernel", "launch", "step",
];
const FILE_KEYS: [&str; 8] = [
    "version",
    "earlier",
    "batched",
    "pinned",
    "shared_heap",
    "observed",
    "finding",
    "export",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseFile {
    pub case: Case,
    pub observed: Option<Observed>,
    pub finding: Option<FindingFacts>,
    pub reported: Option<Reported>,
    #[serde(default)]
    pub export: Option<Box<ExportFacts>>,
}

impl CaseFile {
    pub fn parse(text: &str) -> Result<Self, FileError> {
        read_in(text, None)
    }

    pub fn read(path: &Path) -> Result<Self, FileError> {
        read_in(&read_text(path)?, path.parent()).map_err(|error| FileError {
            path: Some(path.into()),
            ..error
        })
    }

    pub fn to_toml(&self) -> String {
        self.written(Out::default()).text
    }

    /// The same, but large texels go to `files`, which must be saved in the text's folder.
    pub fn to_toml_beside(&self, files: &mut DataFiles) -> String {
        let out = self.written(Out {
            files: Some(std::mem::take(files)),
            ..Out::default()
        });
        *files = out.files.unwrap_or_default();
        out.text
    }

    fn written(&self, mut out: Out) -> Out {
        out.entry("version", VERSION);
        out.changed("pinned", self.case.options.pinned, true);
        out.changed("shared_heap", self.case.options.shared_heap, true);
        out.case(&self.case, "");
        self.reported.iter().for_each(|it| out.reported(it));
        self.finding.iter().for_each(|finding| out.finding(finding));
        self.observed
            .iter()
            .for_each(|observed| out.observed(&self.case, observed));
        (self.export.iter()).for_each(|facts| out.exported(facts, Out::case));
        out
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
        let mut out = Out {
            text: text.trim_end().to_owned() + "\n",
            files: None,
        };
        self.observed
            .iter()
            .for_each(|observed| out.observed(&self.case, observed));
        Ok(out.text)
    }
}

impl From<Case> for CaseFile {
    fn from(case: Case) -> Self {
        Self {
            case,
            observed: None,
            finding: None,
            reported: None,
            export: None,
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

fn read_in(text: &str, folder: Option<&Path>) -> Parsed<CaseFile> {
    let reading = Reading::new(text.trim_start_matches('\u{feff}'), folder);
    let root = value::parse(reading.text)?;
    reading.finish(read_file(Value::root(&reading, &root)))
}

fn read_file(root: Value) -> Parsed<CaseFile> {
    // A later version may have keys that this one lacks, so it is told apart first.
    if let Some(version) = root.peek("version")
        && version.count()? != VERSION
    {
        return Err(version.error(format!(
            "this texfuzz reads version {VERSION}; a later one may read this file"
        )));
    }
    let top = root.table(&[&CASE_KEYS[..], &FILE_KEYS, &["reported"]].concat())?;
    let missing = || top.error("the key \"version\" is missing; start the file with version = 1");
    top.recover(top.get("version").ok_or_else(|| missing().certain()))?;
    let mut read = read_case(top, root.reading)?;
    read.batched = top.or_default("batched", Value::flag)?;
    read.options.pinned = top.or("pinned", true, Value::flag)?;
    read.options.shared_heap = top.or("shared_heap", true, Value::flag)?;
    if let Some(earlier) = top.get("earlier") {
        if earlier.entries().len() > MAX_EARLIER {
            return Err(earlier.error(format!("a case has at most {MAX_EARLIER} earlier ones")));
        }
        read.earlier =
            earlier.list(|earlier| read_case(earlier.table(&CASE_KEYS)?, root.reading))?;
    }
    // The checks of the whole case stop at their first error, so these two are also made apart.
    let is_whole = !root.reading.has_errors();
    let checks = [
        (read.kernel.validate(), true),
        (read.launch.validate(), true),
        (read.validate(), is_whole),
    ];
    for (checked, counts) in checks {
        root.reading.is_guessing.set(!counts);
        top.recover(checked.map_err(|invalid| top.locate(invalid)))?;
    }
    // Results can be counted only against a valid case.
    let is_valid = !root.reading.has_errors();
    root.reading.is_guessing.set(false);
    Ok(CaseFile {
        reported: top.optional("reported", reported::read)?,
        observed: match is_valid {
            true => top.optional("observed", |it| read_observed::observed(it, &read))?,
            false => None,
        },
        finding: top.optional("finding", read_observed::finding)?,
        export: top.optional("export", read_export)?,
        case: read,
    })
}

fn read_export(value: Value) -> Parsed<Box<ExportFacts>> {
    let mut facts = exported::read(value)?;
    if let Some(control) = value.peek("control") {
        let table = control.table(&[&CASE_KEYS[..], &["change"]].concat())?;
        let case = read_case(table, value.reading)?;
        if !value.reading.has_errors() {
            case.validate().map_err(|invalid| table.locate(invalid))?;
        }
        let change = table.require("change")?.string()?;
        facts.control = Some(Control { change, case });
    }
    Ok(facts.into())
}

fn read_case(top: Table, reading: &Reading) -> Parsed<Case> {
    let read = top.needed("texture", |value| value.list(read::texture))?;
    if read.as_ref().is_some_and(Vec::is_empty) {
        return Err(top.require("texture")?.error("a case needs a texture"));
    }
    let read = read.unwrap_or_else(|| vec![(read::guessed(Shape::D1), Known::Nothing)]);
    let (mut textures, known): (Vec<_>, Vec<_>) = read.into_iter().unzip();
    let known = known.into_iter().min().unwrap_or(Known::Layout);
    let resting_on = |needed: Known| reading.is_guessing.set(known < needed);
    resting_on(Known::Shape);
    let binding = top.or_default("sampler", |it| read_sampler::samplers(it, &mut textures))?;
    resting_on(Known::Shape);
    read_program::flatten_rows(top, &mut textures);
    let read_fetches = |all: Value| all.list(|fetch| read_program::fetch(fetch, &textures));
    // Without steps of its own a case launches the kernel once, so it needs a fetch.
    let fetches = match top.get("step") {
        Some(_) => top.optional("fetch", read_fetches)?,
        None => top.needed("fetch", read_fetches)?,
    };
    resting_on(Known::Layout);
    let steps = top.optional("step", |steps| {
        steps.list(|step| step::read(step, &textures))
    })?;
    resting_on(Known::Nothing);
    let kernel = top.or_default("kernel", read_program::kernel)?;
    resting_on(Known::Nothing);
    Ok(Case {
        title: top.optional("title", Value::string)?,
        binding,
        fetches: fetches.unwrap_or_default(),
        kernel,
        launch: top.or_default("launch", read_program::launch)?,
        steps: steps.unwrap_or_else(|| vec![Step::Fetch]),
        textures,
        earlier: Vec::new(),
        batched: false,
        options: Default::default(),
    })
}

impl Out {
    /// `prefix` goes before each table's name.
    fn case(&mut self, case: &Case, prefix: &str) {
        self.optional("title", case.title.as_deref().map(quoted));
        self.changed("batched", case.batched, false);
        let several = case.textures.len() > 1;
        for (index, texture) in case.textures.iter().enumerate() {
            self.header(&format!("{prefix}texture"), several);
            self.texture(texture);
            let binding = if index == 0 {
                case.binding
            } else {
                Binding::Both
            };
            if several || texture.sampler != Sampler::default() || binding != Binding::Both {
                self.header(&format!("{prefix}sampler"), several);
                self.changed_name("binding", binding);
                self.sampler(&texture.sampler);
            }
        }
        for fetch in &case.fetches {
            self.header(&format!("{prefix}fetch"), case.fetches.len() > 1);
            self.fetch(fetch, case.shape_of(fetch));
        }
        if case.kernel != Kernel::default() {
            self.header(&format!("{prefix}kernel"), false);
            self.kernel(&case.kernel);
        }
        if case.launch != Launch::default() {
            self.header(&format!("{prefix}launch"), false);
            self.launch(&case.launch);
        }
        if case.steps != [Step::Fetch] {
            for step in &case.steps {
                self.header(&format!("{prefix}step"), true);
                self.step(step, case);
            }
        }
        for earlier in &case.earlier {
            self.header("earlier", true);
            self.case(earlier, "earlier.");
        }
    }
}
