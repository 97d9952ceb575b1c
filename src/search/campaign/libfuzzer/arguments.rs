//! The few of libFuzzer's arguments that concern the supervisor, and the artifact that they place.

use crate::{
    device::child::journal::Input,
    random,
    search::{campaign::inputs::input_of, store},
};
use std::{
    env,
    ffi::{OsStr, OsString},
    fs, io,
    os::unix::ffi::OsStrExt,
    path::PathBuf,
    time::SystemTime,
};

#[derive(Default)]
pub struct Arguments {
    pub merges: bool,
    minimizes: bool,
    artifact_prefix: OsString,
    exact_artifact: Option<PathBuf>,
    /// If it is a folder, libFuzzer adds its inputs to it.
    first_path: Option<PathBuf>,
}

impl Arguments {
    pub fn of_process() -> Self {
        Self::new(env::args_os().skip(1))
    }

    fn new(arguments: impl Iterator<Item = OsString>) -> Self {
        let mut own = Self::default();
        for argument in arguments {
            let value = |flag: &str| {
                let rest = argument.as_bytes().strip_prefix(flag.as_bytes());
                rest.map(OsStr::from_bytes)
            };
            if let Some(prefix) = value("-artifact_prefix=") {
                own.artifact_prefix = prefix.into();
            } else if let Some(path) = value("-exact_artifact_path=") {
                own.exact_artifact = Some(path.into());
            } else if let Some(mode) = value("-merge_inner=") {
                own.merges = mode != "0";
            } else if let Some(mode) = value("-minimize_crash_internal_step=") {
                own.minimizes = mode != "0";
            } else if value("-").is_none() {
                own.first_path.get_or_insert(argument.into());
            }
        }
        own
    }

    /// Whether libFuzzer only runs the files given, so that a failing input is saved already.
    pub fn replays(&self) -> bool {
        !self.minimizes && self.first_path.as_ref().is_some_and(|path| path.is_file())
    }

    /// Saves a failing input where libFuzzer would. If libFuzzer has added it to the corpus since
    /// `started`, it leaves the corpus, or every later run would end at it.
    pub fn save_artifact(&self, input: &Input, started: SystemTime) -> io::Result<PathBuf> {
        // `cargo fuzz tmin` wants a shorter file each time, so the padding goes.
        let length = input.iter().rposition(|&byte| byte != 0).unwrap_or(0) + 1;
        let path = self.exact_artifact.clone().unwrap_or_else(|| {
            let mut path = self.artifact_prefix.clone();
            path.push(format!("crash-{:016x}", random::digest(input)));
            path.into()
        });
        store::write_atomically(&path, &input[..length])?;
        let corpus = self.first_path.iter().flat_map(fs::read_dir);
        for file in corpus.flatten().flatten().map(|entry| entry.path()) {
            let modified = fs::metadata(&file).and_then(|file| file.modified());
            if modified.is_ok_and(|time| time > started)
                && file.file_name() != path.file_name()
                && fs::read(&file).is_ok_and(|bytes| input_of(&bytes) == *input)
            {
                // It is saved already, and a corpus that stays as it is does little harm.
                let _ = fs::remove_file(file);
            }
        }
        Ok(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn a_failing_input_moves_from_this_runs_corpus_to_the_artifacts() {
        let folder = tempfile::tempdir().unwrap();
        let (corpus, root) = (folder.path().join("corpus"), folder.path().display());
        fs::create_dir(&corpus).unwrap();
        for (name, bytes) in [("old", [7, 0]), ("new", [7, 0]), ("other", [7, 1])] {
            fs::write(corpus.join(name), bytes).unwrap();
        }
        let old = fs::File::open(corpus.join("old")).unwrap();
        old.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let save = |line: String| {
            let started = SystemTime::now() - Duration::from_secs(3600);
            let arguments = Arguments::new(line.split(' ').map(OsString::from));
            arguments.save_artifact(&input_of(&[7]), started).unwrap()
        };

        let path = save(format!(
            "-artifact_prefix=x -artifact_prefix={root}/a- {root}/corpus more"
        ));
        let prefix = format!("{root}/a-crash-");
        assert!(path.to_str().unwrap().starts_with(&prefix));
        assert_eq!(fs::read(path).unwrap(), [7]);
        let left = ["old", "new", "other"].map(|name| corpus.join(name).exists());
        assert_eq!(left, [true, false, true]);

        let path = save(format!(
            "-exact_artifact_path={root}/exact -artifact_prefix=x"
        ));
        assert_eq!(path, folder.path().join("exact"));
    }
}
