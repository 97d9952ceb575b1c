//! The cases that a campaign fuzzes around.

use super::{
    cases::{expand, read_case},
    findings::shown,
};
use crate::search::generate::Seeds;
use std::path::Path;

/// The textures of the cases at a path. `left_out` is told of each case that is a misuse.
pub fn read_seeds(path: &Path, mut left_out: impl FnMut(String)) -> Result<Seeds, String> {
    let mut seeds = Seeds::default();
    for path in expand(path) {
        let path = path?;
        let file = read_case(&path).map_err(|error| error.to_string())?;
        if let Err(misuse) = seeds.add(&file.case) {
            left_out(format!(
                "{} is left out as a misuse: {misuse}",
                shown(&path)
            ));
        }
    }
    match seeds.is_empty() {
        true => Err(format!("there is no valid case in {}", shown(path))),
        false => Ok(seeds),
    }
}
