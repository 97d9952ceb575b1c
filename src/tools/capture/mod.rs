//! What is wrong with the textures of an unchanged program, and those textures as cases.
//!
//! The program runs with the library in `library/` preloaded. That notes its calls in a journal,
//! which `watch/` follows, and copies texels, of which `writer.rs` makes cases.
//! `docs/diagnosis.md` says what is seen, and when.

mod cases;
mod journal;
mod log;
mod problem;
mod program;
mod trial;
mod watch;
mod writer;

pub use {problem::Problem, writer::Captured};

use crate::{
    case::MAX_TEXTURE_BYTES, device::isolated::Settings, search::store::shown, text::count,
};
use log::Log;
use problem::Problems;
use program::Listener;
use std::{env, ffi::OsString, fs, path::Path, process::ExitStatus};
use trial::Trials;
use watch::Watch;
use writer::Writer;

pub struct Options<'a> {
    pub out: &'a Path,
    /// Of all texels together.
    pub max_bytes: u64,
    pub max_cases: usize,
    /// For trying whether the program's driver has a known deviation.
    pub trials: Settings,
}

pub struct Capture {
    pub status: ExitStatus,
    pub problems: Vec<Problem>,
    /// What a sound program may do too.
    pub warnings: Vec<Problem>,
    /// The calls that were not checked, and why.
    pub unchecked: Vec<String>,
    pub launches: u64,
    pub textures: Vec<Captured>,
    /// What belongs to none of those textures.
    pub left_out: Vec<String>,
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
    let cannot_use =
        |error| format!("cannot use {temporary}: {error}; set TMPDIR to another folder");
    let folder = program::prepare().map_err(cannot_use)?;
    let log = Log::create(folder.path(), MAX_TEXTURE_BYTES as u64, options.max_bytes)
        .map_err(cannot_use)?;
    let mut watch = Watch::new(&log);
    let ended = program::run(folder.path(), program, arguments, &mut watch)
        .map_err(|error| format!("cannot run {name}: {error}"))?;
    watch.listen();
    let (header, status) = (log.header(), ended.status);
    if header.processes == 0 {
        return Err(format!(
            "{name} did not load the capturing library, and ended with {status}. It may be static or \
             set-user-ID, or lack a library; or {temporary} is mounted noexec, and TMPDIR must name another folder"
        ));
    }
    let mut writer = Writer {
        log: &log,
        kernels: &watch.kernels,
        out: options.out,
        program: Path::new(program)
            .file_name()
            .map_or(name, |name| shown(name.as_ref())),
        room: options.max_cases,
        number: 0,
        dropped: 0,
    };
    let textures = writer.write_all().map_err(cannot_write)?;
    let left_out = reasons([
        (
            writer.dropped > 0,
            format!("{} past --max-cases", count(writer.dropped, "case")),
        ),
        (
            header.untracked > 0,
            format!(
                "the cases of {} past the first {}",
                count(header.untracked, "texture"),
                log::RECORDS
            ),
        ),
        (
            ended.has_children && !ended.has_callers,
            "whatever a child does that is still running, and has not called the driver yet".into(),
        ),
    ]);
    let is_whole = log.journal().is_complete();
    let unchecked = reasons([
        (
            ended.has_callers,
            "the later calls of a child that is still running".into(),
        ),
        (
            !is_whole && !ended.has_callers,
            "the calls after one that could not be noted in time".into(),
        ),
        (
            header.unhooked > 0,
            format!(
                "{} of a later CUDA, which could not be watched",
                count(header.unhooked, "driver function")
            ),
        ),
    ]);
    let (mut found, mut trials) = (Problems::default(), Trials::new(options.trials.clone()));
    for (driver, problems) in watch.problems(is_whole && !ended.has_callers) {
        let proven = problems
            .into_iter()
            .filter(|it| header.unhooked == 0 || !it.rests_on_absence);
        found.extend(proven.map(|problem| trials.on_driver(driver, problem)));
    }
    let (warnings, problems) = found.0.into_iter().partition(|it| it.is_warning);
    Ok(Capture {
        status,
        problems,
        warnings,
        unchecked,
        launches: watch.launches(),
        textures,
        left_out,
    })
}

fn reasons<const N: usize>(all: [(bool, String); N]) -> Vec<String> {
    all.into_iter()
        .filter_map(|(holds, reason)| holds.then_some(reason))
        .collect()
}
