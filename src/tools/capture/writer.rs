//! Writes a case for each distinct state of each texture.

use super::{
    cases,
    log::{Log, Record},
};
use crate::{
    case::{Case, Layout, Limits, Texels, Values, spell_setting},
    explain::diagnose::{WITHOUT_TEXELS, settings, spell},
};
use npyz::{DType, WriteOptions, WriterBuilder};
use serde::Serialize;
use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

/// More texels than this go into a NumPy file beside the case.
const MOST_INLINE_BYTES: usize = 256 << 10;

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

/// The texels as `numpy.load` gives them: layers, faces, slices, rows, texels and channels, without
/// the axes of length 1. Mip levels, blocks and packed texels have no such shape.
fn write_numpy(layout: &Layout, texels: &Path, to: File) -> io::Result<()> {
    let kind = match layout.format.facts().1 {
        Values::Float if layout.format.channel_bytes().is_some() => 'f',
        Values::Signed => 'i',
        _ => 'u',
    };
    let ([width, height, depth], size) = (layout.extent, layout.format.channel_bytes());
    let axes = [
        layout.layers,
        layout.shape.faces(),
        depth,
        height,
        width,
        layout.channels,
    ];
    let shape: Vec<u64> = match size {
        Some(_) if layout.levels == 1 => axes
            .into_iter()
            .filter(|&it| it > 1)
            .map(u64::from)
            .collect(),
        _ => vec![(layout.bytes() / size.unwrap_or(1)) as u64],
    };
    let dtype = format!("<{kind}{}", size.unwrap_or(1))
        .parse()
        .map_err(io::Error::other)?;
    let options = WriteOptions::new_header_only()
        .dtype(DType::Plain(dtype))
        .shape(&shape);
    io::copy(
        &mut File::open(texels)?,
        &mut options.writer(to).write_header_only()?,
    )
    .map(drop)
}

/// One state of a texture's texels.
struct State {
    file: PathBuf,
    digest: u64,
    when: String,
}

pub struct Writer<'a> {
    pub log: &'a Log,
    /// The kernel of a launch, by record and launch.
    pub kernels: &'a HashMap<(usize, u64), String>,
    pub out: &'a Path,
    pub program: String,
    /// How many more cases may be written.
    pub room: usize,
    /// Of the latest file.
    pub number: usize,
    pub dropped: u64,
}

impl Writer<'_> {
    pub fn write_all(&mut self) -> io::Result<Vec<Captured>> {
        let mut textures = Vec::new();
        for (number, record) in self.log.records() {
            self.add(&mut textures, number, &record)?;
        }
        textures.retain(|texture| texture.case.is_none() || !texture.cases.is_empty());
        Ok(textures)
    }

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
                    left_out: vec![format!("a whole texture: {why}")],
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
        add_new(&mut captured.left_out, cases::left_out(record));
        if record.versions().is_empty() {
            return self.save(captured, case, None);
        }
        for version in record.versions() {
            let state = State {
                file: self.log.texels(number, record, &version),
                digest: version.hash,
                when: cases::when(
                    record,
                    &version,
                    self.kernels.get(&(number, version.launch)),
                ),
            };
            self.save(captured, case.clone(), Some(&state))?;
            // The temporary folder may be on the same disk, or in memory.
            fs::remove_file(state.file)?;
        }
        Ok(())
    }

    fn save(
        &mut self,
        captured: &mut Captured,
        mut case: Case,
        state: Option<&State>,
    ) -> io::Result<()> {
        let digest = state.map(|it| it.digest);
        if captured.cases.iter().any(|saved| saved.digest == digest) {
            return Ok(());
        }
        let Some(room) = self.room.checked_sub(1) else {
            self.dropped += 1;
            return Ok(());
        };
        case.title = Some(match state {
            Some(State { when, .. }) => {
                format!("From {}, with the texels as they were {when}", self.program)
            }
            None => format!("From {}, {WITHOUT_TEXELS}", self.program),
        });
        let (path, file) = self.next_file()?;
        // A full disk must not leave an empty or torn file.
        write_case(case, state, &path, file).inspect_err(|_| {
            let _ = ["toml", "npy"].map(|ending| fs::remove_file(path.with_extension(ending)));
        })?;
        self.room = room;
        captured.cases.push(Saved {
            file: path,
            texels: state.map(|it| it.when.clone()),
            digest,
        });
        Ok(())
    }

    /// The files of an earlier capture stay.
    fn next_file(&mut self) -> io::Result<(PathBuf, File)> {
        loop {
            self.number += 1;
            let path = self.out.join(format!("texture-{:03}.toml", self.number));
            if path.with_extension("npy").exists() {
                continue;
            }
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => return Ok((path, file?)),
            }
        }
    }
}

/// Writes a case into the open file at `path`, and its texels beside it if they are many.
fn write_case(
    mut case: Case,
    state: Option<&State>,
    path: &Path,
    mut file: File,
) -> io::Result<()> {
    let layout = case.textures[0].layout;
    let text = match state {
        None => case.to_toml(),
        Some(state) if layout.bytes() <= MOST_INLINE_BYTES => {
            case.textures[0].texels = Texels::Bytes(fs::read(&state.file)?.into());
            case.to_toml()
        }
        Some(state) => {
            let beside = path.with_extension("npy");
            write_numpy(&layout, &state.file, File::create_new(&beside)?)?;
            let mut text: toml_edit::DocumentMut =
                case.to_toml().parse().map_err(io::Error::other)?;
            text["texture"]["pattern"] = toml_edit::Item::None;
            text["texture"]["file"] =
                toml_edit::value(&*beside.file_name().unwrap_or_default().to_string_lossy());
            text.to_string()
        }
    };
    let advice = "# The program's coordinates are not captured. Give your own in [fetch], or with explain --at.";
    write!(file, "{advice}\n{text}")
}
