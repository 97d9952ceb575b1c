use rayon::prelude::*;
use serde_json::Value;
use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    thread,
    time::{Duration, Instant},
};
use tempfile::TempDir;

pub const ONE_FETCH: &str = "version = 1
    texture = { resource = 'array', format = 'f32', extent = [2], values = [1.0, 2.0] }
    fetch = { at = [[0.3]] }\n";

/// The variables let the tests run on a machine other than the one that built them.
pub fn program() -> PathBuf {
    std::env::var_os("TEXFUZZ_TEST_PROGRAM")
        .map_or(env!("CARGO_BIN_EXE_texfuzz").into(), PathBuf::from)
}

/// `libsim_driver.so`, which `cargo build --example sim_driver` leaves near the program.
pub fn simulator_library() -> PathBuf {
    program().with_file_name("examples/libsim_driver.so")
}

pub fn in_repository(path: &str) -> PathBuf {
    std::env::var_os("TEXFUZZ_TEST_ROOT")
        .map_or(env!("CARGO_MANIFEST_DIR").into(), PathBuf::from)
        .join(path)
}

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            code: output.status.code().unwrap_or(-1),
            out,
            err,
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self
    }

    /// Standard output or standard error holds the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.out.contains(text) || self.err.contains(text),
            "no {text:?} in:\n{}{}",
            self.out,
            self.err
        );
        self
    }

    pub fn json(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

/// An empty folder to run texfuzz in.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// The arguments are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(program());
        command
            .current_dir(&self.0)
            .args(arguments.split_whitespace());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    pub fn run_on(&self, arguments: &str, path: impl AsRef<OsStr>) -> Ran {
        self.command(arguments).arg(path).output().unwrap().into()
    }

    /// Runs a shell script in a mount namespace of its own, with texfuzz as `$0`.
    pub fn run_with_mounts(&self, script: &str) -> Ran {
        let mut command = Command::new("unshare");
        command
            .current_dir(&self.0)
            .args(["--map-root-user", "--mount", "sh", "-c", script])
            .arg(program());
        command.output().unwrap().into()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Builds `./driver.so`: the simulator, in which the C statement `before` precedes each call
    /// of `function`. It can read `calls`, which counts them from 1.
    pub fn wrap_simulator(&self, function: &str, before: &str) {
        let source = format!(
            r#"#include <dlfcn.h>
            #include <signal.h>
            #include <stdlib.h>
            #include <unistd.h>
            int {function}(long a, long b, long c, long d) {{
                static int calls, (*next)(long, long, long, long);
                if (!next) next = dlsym(RTLD_NEXT, "{function}");
                calls++;
                {before};
                return next(a, b, c, d);
            }}"#
        );
        self.build_driver(&source);
    }

    /// Builds `./driver.so` from C that wraps functions of the simulator.
    pub fn build_driver(&self, source: &str) {
        self.write("driver.c", source);
        // Rust itself links with `cc`.
        let flags = "-shared -fPIC -D_GNU_SOURCE driver.c -o driver.so -Wl,--no-as-needed -ldl -lm";
        let mut compiler = Command::new("cc");
        compiler.current_dir(&self.0).args(flags.split(' '));
        Ran::from(compiler.arg(simulator_library()).output().unwrap()).exits(0);
    }

    /// Copies `corpus/cases/NAME.toml` here, and returns its text.
    pub fn copy_case(&self, name: &str) -> String {
        let text = fs::read_to_string(in_repository(&format!("corpus/cases/{name}.toml"))).unwrap();
        self.write(&format!("{name}.toml"), &text);
        text
    }

    /// Copies a case without its recorded results.
    pub fn copy_unrecorded(&self, name: &str) {
        let text = self.copy_case(name);
        let case = text.split("[observed]").next().unwrap();
        self.write(&format!("{name}.toml"), case);
    }

    /// The files directly in a subfolder, hidden ones too, by name.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut paths: Vec<_> = entries
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_file())
            .collect();
        paths.sort();
        paths
    }

    /// The one finding in `crash-repros`, with its contents.
    #[track_caller]
    pub fn only_finding(&self) -> (PathBuf, toml::Table) {
        let [path] = <[PathBuf; 1]>::try_from(self.files("crash-repros")).unwrap();
        let table = self.read(&path).parse().unwrap();
        (path, table)
    }
}

/// Maps on all cores, for a test that would outlast the others by far.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], each: impl Fn(&T) -> R + Sync) -> Vec<R> {
    items.par_iter().with_max_len(1).map(&each).collect()
}

/// Waits for something that is bound to happen. The limit only keeps a broken build from hanging.
#[track_caller]
pub fn wait_for<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = poll() {
            return value;
        }
        assert!(
            start.elapsed() < Duration::from_secs(300),
            "it never happened"
        );
        thread::sleep(Duration::from_millis(5));
    }
}
