//! The folder that carries coverage from run to run. It has a file for each input that was the first
//! with some pair of features, and one file of bounded size for the combinations and the parents.

use super::{
    combinations::{Combinations, Seen},
    cost::cost,
    coverage::Coverage,
};
use crate::{
    case::{features, read_bytes},
    search::{
        campaign::{inputs::input_of, options::Workload},
        store::{self, STEERING_STATE},
    },
};
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, io, path::Path};

#[derive(Serialize, Deserialize)]
struct State<'a> {
    seen: Cow<'a, Seen>,
    parents: Vec<Vec<u8>>,
}

/// A state that cannot be read is begun anew: it only says where to look first.
pub fn load(folder: &Path, workload: &Workload) -> Coverage {
    let mut coverage = Coverage::default();
    let bytes = read_bytes(&folder.join(STEERING_STATE)).unwrap_or_default();
    let mut parents = Vec::new();
    if let Ok(state) = postcard::from_bytes::<State>(&bytes)
        && let Some(combinations) = Combinations::resume(state.seen.into_owned())
    {
        (coverage.combinations, parents) = (combinations, state.parents);
    }
    for bytes in store::read_inputs(folder).chain(parents) {
        let input = input_of(&bytes);
        let case = workload.case(&input);
        coverage.add_pairs(features::of(&case));
        if let Some(cost) = cost(&input, &case) {
            coverage.add_parent(cost, input.into());
        }
    }
    coverage
}

pub fn save(folder: &Path, coverage: &Coverage) -> io::Result<()> {
    let parents = coverage.parents.values().flatten();
    let state = State {
        seen: Cow::Borrowed(coverage.combinations.seen()),
        parents: parents.map(|input| input.to_vec()).collect(),
    };
    let bytes = postcard::to_stdvec(&state).map_err(io::Error::other)?;
    store::write_atomically(&folder.join(STEERING_STATE), &bytes)
}
