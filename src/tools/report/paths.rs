//! Keeps absolute paths, which often hold a user's name, out of a page that gets mailed.

use super::History;
use std::path::{Path, PathBuf};

impl History {
    /// A finding is then named from the working directory. If it lies elsewhere, it is named from
    /// the parent of the folder that was given.
    pub fn hide_absolute_paths(&mut self, folders: &[PathBuf]) {
        let parents = folders.iter().filter_map(|folder| folder.parent());
        let mut bases: Vec<_> = std::env::current_dir().into_iter().collect();
        bases.retain(|here| here.parent().is_some());
        bases.extend(parents.map(Path::to_owned));
        for entry in &mut self.findings {
            if let Some(below) = bases.iter().find_map(|it| {
                entry
                    .path
                    .strip_prefix(it)
                    .ok()
                    .filter(|it| it.is_relative())
            }) {
                entry.path = below.into();
            }
        }
        let titles = self.findings.iter_mut().flat_map(|it| &mut it.title);
        let stops = self.runs.iter_mut().flat_map(|run| &mut run.stopped);
        for text in titles.chain(stops).chain(&mut self.problems) {
            let absolute = bases
                .iter()
                .filter(|base| base.is_absolute() && base.parent().is_some());
            for base in absolute {
                *text = text.replace(&format!("{}/", base.display()), "");
            }
            *text = without_folders(text);
        }
    }
}

/// Cuts each absolute path in a message down to its last name. A path may hold spaces, so it is
/// taken to last until a colon or a comma.
fn without_folders(message: &str) -> String {
    let shorten = |clause: &str| {
        let starts_path = |&(at, _): &(usize, &str)| {
            (at == 0 || clause[..at].ends_with([' ', '(', '`']))
                && !clause[at + 1..].starts_with(' ')
        };
        match (
            clause.match_indices('/').find(starts_path),
            clause.rfind('/'),
        ) {
            (Some((start, _)), Some(last)) => {
                format!("{}{}", &clause[..start], &clause[last + 1..])
            }
            _ => clause.into(),
        }
    };
    message.split_inclusive([':', ',']).map(shorten).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_absolute_paths_lose_their_folders() {
        for (message, expected) in [
            ("/home/A B/x.toml: line 1/2", "x.toml: line 1/2"),
            (
                "cannot load the driver: /opt/a/libcuda.so: no",
                "cannot load the driver: libcuda.so: no",
            ),
            (
                "From /home/a/blur, at 1 / 2 of nights/mon",
                "From blur, at 1 / 2 of nights/mon",
            ),
        ] {
            assert_eq!(super::without_folders(message), expected);
        }
    }
}
