//! The textures of an unchanged program, as cases. `docs/diagnosis.md` says what is seen, and when.

mod cases;
mod log;
mod program;

use crate::{
    case::{Case, Limits, MAX_FILE_BYTES, Texels, spell_setting},
    explain::diagnose::{settings, spell},
    random::digest,
    search::store::shown,
    text::count,
};
use log::Record;
use serde::Serialize;
use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitStatus,
};

/// In hex with its line breaks, more would pass the limit of a case file.
const MOST_TEXEL_BYTES: u64 = MAX_FILE_BYTES as u64 / 64 * 31;

pub struct Options<'a> {
    pub out: &'a Path,
    /// Of all texels together.
    pub max_bytes: u64,
    pub max_cases: usize,
}

pub struct Capture {
    pub status: ExitStatus,
    pub textures: Vec<Captured>,
    /// What belongs to none of those textures.
    pub left_out: Vec<String>,
}

/// All the textures that had the same descriptors.
#[derive(Default, Serialize)]
pub struct Captured {
    pub texture: String,
    /// How many objects were created, or how often a reference was launched with new settings.
    pub made: u64,
    pub cases: Vec<Saved>,
    /// The settings that are not a case's defaults, as its file has them.
    pub requested: Vec<String>,
    pub settings: Vec<settings::Note>,
    pub misuse: Vec<String>,
    pub left_out: Vec<String>,
    /// Without texels. Absent if no case can hold the descriptors.
    #[serde(skip)]
    case: Option<Case>,
}

#[derive(Serialize)]
pub struct Saved {
    pub file: PathBuf,
    /// When its texels were copied. Absent if a pattern stands in for them.
    pub texels: Option<String>,
    #[serde(skip)]
    digest: Option<u64>,
}

pub fn capture(
    program: &OsString,
    arguments: &[OsString],
    options: &Options,
) -> Result<Capture, String> {
    let name = shown(Path::new(program));
    let cannot_write = |error| format!("cannot write to {}: {error}", shown(options.out));
    fs::create_dir_all(options.out)
        .and_then(|()| tempfile::tempfile_in(options.out))
        .map_err(cannot_write)?;
    let temporary = shown(&env::temp_dir());
    let folder = program::prepare(MOST_TEXEL_BYTES, options.max_bytes).map_err(|error| {
        format!("cannot use {temporary}: {error}; set TMPDIR to another folder")
    })?;
    let folder = folder.path();
    let status = program::run(folder, program, arguments)
        .map_err(|error| format!("cannot run {name}: {error}"))?;
    let (header, records) = log::read(folder)
        .map_err(|error| format!("cannot read what was captured in {temporary}: {error}"))?;
    if header.processes == 0 {
        return Err(format!(
            "{name} did not load the capturing library, and ended with {status}. It may be static or \
             set-user-ID, or lack a library; or {temporary} is mounted noexec, and TMPDIR must name another folder"
        ));
    }
    let mut writer = Writer {
        options,
        folder,
        program: Path::new(program)
            .file_name()
            .map_or(name, |name| shown(name.as_ref())),
        number: 0,
        written: 0,
        dropped: 0,
    };
    let mut textures = Vec::new();
    for (number, record) in &records {
        writer
            .add(&mut textures, *number, record)
            .map_err(cannot_write)?;
    }
    textures.retain(|texture| texture.case.is_none() || !texture.cases.is_empty());
    let left_out = [
        (writer.dropped, "case", "past --max-cases".into()),
        (
            header.untracked,
            "texture",
            format!("past the first {}", log::RECORDS),
        ),
        (
            header.unhooked,
            "driver function",
            "of a later CUDA, which could not be watched".into(),
        ),
    ];
    let left_out = left_out.into_iter().filter(|(number, ..)| *number > 0);
    Ok(Capture {
        status,
        textures,
        left_out: left_out
            .map(|(number, noun, why)| format!("{} {why}", count(number, noun)))
            .collect(),
    })
}

impl Captured {
    fn of(case: Case) -> Self {
        let texture = &case.textures[0];
        let misuses = case.misuses(&Limits::DOCUMENTED);
        let runs = misuses.iter().all(|misuse| misuse.harmless);
        let viewed = if texture.view.is_some() {
            ", through a view"
        } else {
            ""
        };
        let requested = texture.sampler.unlike(Default::default());
        Self {
            texture: format!(
                "texture {} on {}{viewed}",
                case.binding,
                spell::layout(&texture.layout)
            ),
            requested: requested
                .map(|it| format!("{} = {}", it.key(), spell_setting(it)))
                .collect(),
            settings: if runs {
                settings::notes(&case)
            } else {
                Vec::new()
            },
            misuse: misuses.iter().map(ToString::to_string).collect(),
            case: Some(case),
            ..Self::default()
        }
    }
}

fn add_new(list: &mut Vec<String>, entries: Vec<String>) {
    for entry in entries {
        if !list.contains(&entry) {
            list.push(entry);
        }
    }
}

struct Writer<'a> {
    options: &'a Options<'a>,
    folder: &'a Path,
    program: String,
    /// Of the latest file.
    number: usize,
    written: usize,
    dropped: u64,
}

impl Writer<'_> {
    fn add(
        &mut self,
        textures: &mut Vec<Captured>,
        number: usize,
        record: &Record,
    ) -> io::Result<()> {
        let case = match cases::without_texels(&record.given) {
            Ok(case) => case,
            Err(why) => {
                textures.push(Captured {
                    texture: "texture that no case can hold".into(),
                    made: record.made,
                    misuse: cases::misuse(record),
                    left_out: vec![format!("all of it: {why}")],
                    ..Captured::default()
                });
                return Ok(());
            }
        };
        let known = textures
            .iter()
            .position(|it| it.case.as_ref() == Some(&case));
        let index = known.unwrap_or_else(|| {
            textures.push(Captured::of(case.clone()));
            textures.len() - 1
        });
        let captured = &mut textures[index];
        captured.made += record.made;
        add_new(&mut captured.misuse, cases::misuse(record));
        add_new(&mut captured.left_out, cases::left_out(record));
        if record.versions().is_empty() {
            return self.save(captured, case, None);
        }
        for (index, version) in record.versions().iter().enumerate() {
            let texels = log::texels(self.folder, number, index)?;
            self.save(
                captured,
                case.clone(),
                Some((texels, cases::when(record, version))),
            )?;
        }
        Ok(())
    }

    fn save(
        &mut self,
        captured: &mut Captured,
        mut case: Case,
        texels: Option<(Vec<u8>, String)>,
    ) -> io::Result<()> {
        let (bytes, when) = texels.unzip();
        let digest = bytes.as_deref().map(digest);
        if captured.cases.iter().any(|saved| saved.digest == digest) {
            return Ok(());
        }
        if self.written == self.options.max_cases {
            self.dropped += 1;
            return Ok(());
        }
        case.title = Some(match &when {
            Some(when) => format!("From {}, with the texels as they were {when}", self.program),
            None => format!(
                "From {}, with a pattern in place of its texels",
                self.program
            ),
        });
        if let Some(bytes) = bytes {
            case.textures[0].texels = Texels::Bytes(bytes.into());
        }
        let (path, mut file) = self.next_file()?;
        let advice = "# The program's coordinates are not captured. Give your own in [fetch], or with explain --at.";
        writeln!(file, "{advice}").and_then(|()| file.write_all(case.to_toml().as_bytes()))?;
        self.written += 1;
        captured.cases.push(Saved {
            file: path,
            texels: when,
            digest,
        });
        Ok(())
    }

    /// The files of an earlier capture stay.
    fn next_file(&mut self) -> io::Result<(PathBuf, File)> {
        loop {
            self.number += 1;
            let path = self
                .options
                .out
                .join(format!("texture-{:03}.toml", self.number));
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => return Ok((path, file?)),
            }
        }
    }
}
