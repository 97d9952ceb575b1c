//! Runs a command that takes one case on each case of a folder.

use super::common::{Done, status_of};
use crate::{
    case::printable,
    device::child::interrupted,
    search::store::{self, shown},
    status::Status,
};
use std::path::Path;

/// Calls `run` with a file, or with each case in a folder and its name below that folder. One bad
/// file does not stop the rest, and the worst status counts.
pub fn for_each_case(path: &Path, mut run: impl FnMut(&Path, Option<&Path>) -> Done) -> Done {
    store::protect_cases(path);
    if !path.is_dir() {
        return run(path, None);
    }
    let mut worst = None;
    for case in store::expand(path) {
        if interrupted() {
            note!("texfuzz: interrupted before the last case");
            return Ok(worst.unwrap_or(Status::Clean).max(Status::CouldNotCheck));
        }
        let done = case.map_err(Into::into).and_then(|case| {
            run(&case, case.strip_prefix(path).ok()).map_err(|error| {
                let (name, text) = (shown(&case), printable(&error.to_string()));
                if text.contains(&name) {
                    text
                } else {
                    format!("{name}: {text}")
                }
                .into()
            })
        });
        worst = worst.max(Some(status_of(done)));
    }
    worst.ok_or_else(|| format!("there is no case file in {}", shown(path)).into())
}
