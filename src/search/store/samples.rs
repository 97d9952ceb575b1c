//! Samples of an architecture's steady differences: the simplest recorded case of each family.

use super::findings::{path_named, write_case_text};
use crate::{
    case::{Case, CaseFile, Environment, Family, Observation, Observed, features},
    device::judge::{Judgement, Oracle, condense},
    model::Profile,
};
use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
};

/// The subfolder that holds them.
pub const DIFFERENCES: &str = "differences";

pub struct Samples {
    folder: PathBuf,
    environment: Environment,
    /// The size of each family's sample, once it was looked for.
    sizes: BTreeMap<Family, Option<(usize, usize)>>,
}

fn size(case: &Case) -> (usize, usize) {
    (features::of(case).count(), case.schedule().fetches())
}

impl Samples {
    pub fn new(out: &Path, environment: &Environment) -> Self {
        Self {
            folder: out.join(DIFFERENCES),
            environment: environment.clone(),
            sizes: BTreeMap::new(),
        }
    }

    /// Saves a case that differs, unless its family has a sample as simple.
    pub fn offer(
        &mut self,
        case: &Case,
        seen: &Observation,
        judgement: &Judgement,
    ) -> io::Result<()> {
        let mut fetches = case.fetches.iter().zip(&judgement.tallies);
        let Some((fetch, _)) = fetches.find(|(_, tally)| tally.differing > 0) else {
            return Ok(());
        };
        let (family, environment) = (case.family(fetch), &self.environment);
        let mark = if environment.simulated {
            "+simulated"
        } else {
            ""
        };
        let path = path_named(
            &self.folder,
            &format!("{}+{family}{mark}", environment.arch),
        );
        let saved = || Some(size(&CaseFile::read(&path).ok()?.case));
        let least = self.sizes.entry(family).or_insert_with(saved);
        if least.is_some_and(|least| least <= size(case)) {
            return Ok(());
        }
        // Under Hopper's profile the differing results are the wrong ones, which a file keeps.
        let hopper = Oracle::for_recording(Some(Profile::Hopper), environment);
        let verdict = hopper.judge(case, seen).verdict;
        if verdict.finding().is_none() {
            return Ok(());
        }
        *least = Some(size(case));
        let observed = Observed {
            environment: environment.clone(),
            observation: condense(case, seen.clone(), &verdict),
        };
        let file = CaseFile {
            observed: Some(observed),
            ..case.clone().into()
        };
        write_case_text(&path, &file.to_toml())
    }
}
