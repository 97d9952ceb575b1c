//! Compiles an exported program with the system's C compiler or with nvcc, and runs it.

use super::source::Language;
use crate::{case::DataFiles, device::driver::DriverName};
use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    path::PathBuf,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};
use tempfile::TempDir;

/// A program that still runs after this long is ended.
const TIME_LIMIT: Duration = Duration::from_secs(600);
const NO_ROOM: &str = "there was no temporary folder to build it in";

/// Why a program could not be run.
#[derive(Debug)]
pub struct Obstacle {
    pub reason: &'static str,
    /// It may hold local paths, so it stays out of reports.
    pub detail: String,
}

impl From<&'static str> for Obstacle {
    fn from(reason: &'static str) -> Self {
        Self {
            reason,
            detail: String::new(),
        }
    }
}

fn because<E: ToString>(reason: &'static str) -> impl Fn(E) -> Obstacle {
    move |detail| Obstacle {
        reason,
        detail: detail.to_string(),
    }
}

/// Runs a compiler on the source in a new folder.
fn build(
    language: Language,
    source: &str,
    command: &mut Command,
    missing: &'static str,
) -> Result<TempDir, Obstacle> {
    let folder = tempfile::tempdir().map_err(because(NO_ROOM))?;
    fs::write(folder.path().join(language.file()), source).map_err(because(NO_ROOM))?;
    let output = command.current_dir(&folder).stdin(Stdio::null()).output();
    match output.map_err(because(missing))? {
        output if output.status.success() => Ok(folder),
        output => Err(because("it did not compile")(String::from_utf8_lossy(
            &output.stderr,
        ))),
    }
}

pub fn compile_with_nvcc(
    driver: &DriverName,
    source: &str,
    architecture: &str,
) -> Result<Executable, Obstacle> {
    if *driver != DriverName::Cuda {
        return Err("the runtime loads the installed driver, and not this one".into());
    }
    let homes = ["CUDA_HOME", "CUDA_PATH"].into_iter().flat_map(paths_in);
    let folders = homes.map(|home| home.join("bin")).chain(paths_in("PATH"));
    let mut places = folders
        .chain(["/usr/local/cuda/bin".into()])
        .map(|folder| folder.join("nvcc"));
    let missing = "nvcc was not found; set CUDA_HOME or PATH";
    let nvcc = places.find(|path| path.is_file()).ok_or(missing)?;
    let mut command = Command::new(&nvcc);
    // NVIDIA's wheels keep the runtime where their nvcc does not look.
    command.arg("-L").arg(nvcc.with_file_name("../lib"));
    command.args(["-arch", architecture, "repro.cu", "-o", "repro"]);
    Ok(Executable {
        folder: build(Language::Cuda, source, &mut command, missing)?,
        libraries: None,
    })
}

pub struct Toolchain {
    compiler: OsString,
    /// The folder of `cuda.h`.
    include: PathBuf,
    /// The driver, unless it is the installed one.
    library: Option<PathBuf>,
    pub flags: &'static [&'static str],
}

impl Toolchain {
    /// Fails with the reason why no program can be built for this driver.
    pub fn find(driver: &DriverName) -> Result<Self, Obstacle> {
        let library = match driver {
            DriverName::Cuda => None,
            DriverName::Path(path) => Some(
                path.canonicalize()
                    .or(Err("the driver library is not a file to link against"))?,
            ),
            DriverName::Sim(_) => {
                return Err(
                    "the built-in simulator is no library that a C program can link against".into(),
                );
            }
        };
        Ok(Self {
            compiler: env::var_os("CC")
                .filter(|name| !name.is_empty())
                .unwrap_or("cc".into()),
            include: find_header().ok_or("cuda.h was not found; set CUDA_HOME or CPATH")?,
            library,
            flags: &[],
        })
    }

    pub fn compile(&self, source: &str) -> Result<Executable, Obstacle> {
        let mut command = Command::new(&self.compiler);
        command
            .args(self.flags)
            .args(["-o", "repro", "repro.c", "-I"])
            .arg(&self.include);
        match &self.library {
            // Machines without the toolkit have only the versioned name.
            None => command
                .arg("-l:libcuda.so.1")
                .args(library_path().flat_map(|folder| [OsString::from("-L"), folder.into()])),
            Some(library) => command.arg(library),
        };
        let folder = build(
            Language::C,
            source,
            &mut command,
            "no C compiler was found; set CC",
        )?;
        let mut libraries = None;
        // A link under NVIDIA's name also serves a library that calls itself by that name.
        if let Some(library) = &self.library {
            std::os::unix::fs::symlink(library, folder.path().join("libcuda.so.1"))
                .map_err(because(NO_ROOM))?;
            let folders = [folder.path().into()]
                .into_iter()
                .chain(library.parent().map(PathBuf::from));
            libraries = env::join_paths(folders.chain(library_path())).ok();
        }
        Ok(Executable { folder, libraries })
    }
}

fn paths_in(variable: &str) -> Vec<PathBuf> {
    let paths = env::var_os(variable).map(|list| env::split_paths(&list).collect::<Vec<_>>());
    paths
        .into_iter()
        .flatten()
        .filter_map(|path| path.canonicalize().ok())
        .collect()
}

fn library_path() -> impl Iterator<Item = PathBuf> {
    paths_in("LD_LIBRARY_PATH").into_iter()
}

fn find_header() -> Option<PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH"]
        .into_iter()
        .flat_map(paths_in)
        .map(|home| home.join("include"));
    let searched = ["CPATH", "C_INCLUDE_PATH"].into_iter().flat_map(paths_in);
    let compilers = paths_in("PATH")
        .into_iter()
        .filter_map(|folder| folder.join("nvcc").canonicalize().ok());
    let beside_nvcc = compilers.filter_map(|nvcc| Some(nvcc.parent()?.parent()?.join("include")));
    let usual = [
        "/usr/local/cuda/include",
        "/opt/cuda/include",
        "/usr/local/include",
        "/usr/include",
    ]
    .map(PathBuf::from);
    named
        .chain(searched)
        .chain(beside_nvcc)
        .chain(usual)
        .find(|folder| folder.join("cuda.h").is_file())
}

pub struct Executable {
    folder: TempDir,
    libraries: Option<OsString>,
}

/// How a program ended.
#[derive(Clone, Debug)]
pub struct Ending {
    /// Absent if a signal ended it.
    pub status: Option<i32>,
    pub output: String,
}

impl Executable {
    /// Puts the files that the program reads beside it.
    pub fn provide(&self, files: &DataFiles) -> Result<(), Obstacle> {
        let mut files = files.files();
        let written =
            files.try_for_each(|(name, bytes)| fs::write(self.folder.path().join(name), bytes));
        written.map_err(because(NO_ROOM))
    }

    pub fn run(&self, device: u32, variables: &[(&str, &str)]) -> Result<Ending, Obstacle> {
        self.wait_for(device, variables)
            .map_err(because("it did not start"))
    }

    fn wait_for(&self, device: u32, variables: &[(&str, &str)]) -> std::io::Result<Ending> {
        let file = |name: &str| self.folder.path().join(name);
        let mut child = Command::new(file("repro"))
            .arg(device.to_string())
            .current_dir(&self.folder)
            .envs(variables.iter().copied())
            .envs(
                self.libraries
                    .iter()
                    .map(|folders| ("LD_LIBRARY_PATH", folders)),
            )
            .stdin(Stdio::null())
            .stdout(File::create(file("output"))?)
            .stderr(Stdio::null())
            .spawn()?;
        let start = Instant::now();
        while child.try_wait()?.is_none()
            && start.elapsed() < TIME_LIMIT
            && !crate::device::child::interrupted()
        {
            thread::sleep(Duration::from_millis(5));
        }
        child.kill()?;
        let status = child.wait()?.code();
        Ok(Ending {
            status,
            output: String::from_utf8_lossy(&fs::read(file("output"))?).into(),
        })
    }
}
