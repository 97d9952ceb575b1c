//! Simplifications of copy steps.

use super::edit::{Edit, simpler};
use super::refit::written_ramp;
use super::search::Search;
use crate::case::{Case, Memcpy, Step, Via};

/// Changes the copy step at `index`, if that still is one.
fn change(case: &mut Case, index: usize, change: impl FnOnce(&mut Memcpy)) {
    if let Step::Copy { copy, .. } = &mut case.steps[index] {
        change(copy);
        copy.tidy();
    }
}

pub fn edits(index: usize, copy: &Memcpy) -> Vec<Edit> {
    let plain = Edit::new(format!("step {index} is a plain write"), move |case| {
        if let Step::Copy { texture, copy } = case.steps[index]
            && !copy.outward
        {
            let (region, texels) = (Some(copy.region), written_ramp(index));
            case.steps[index] = Step::Write {
                texture,
                via: Via::Host,
                region,
                texels,
            };
        }
    });
    let mut edits = vec![plain];
    let mut add = |name: String, edit: Box<dyn Fn(&mut Memcpy)>| {
        edits.push(Edit::new(format!("step {index}: {name}"), move |case| {
            change(case, index, &edit)
        }));
    };
    macro_rules! lower_each {
        ($($($field:ident).+),+) => {$(
            for value in simpler(copy.$($field).+) {
                let name = format!("{} = {value}", stringify!($($field).+));
                add(name, Box::new(move |it| it.$($field).+ = value.min(it.$($field).+)));
            }
        )+};
    }
    lower_each!(route, peer.memory, peer.shape);
    macro_rules! clear_each {
        ($($name:literal => $($field:ident).+),+) => {$(
            add($name.into(), Box::new(|it| it.$($field).+ = Default::default()));
        )+};
    }
    clear_each!(
        "asynchronous = false" => asynchronous,
        "a call of its own" => joined,
        "direction = in" => outward,
        "level = 0" => region.level,
        "origin = [0, 0, 0]" => region.origin,
        "peer.level = 0" => peer.level,
        "peer.retyped = false" => peer.retyped,
        "peer.origin = [0, 0, 0]" => peer.origin,
        "peer.margin = [0, 0, 0]" => peer.margin,
        "peer.skew = 0" => peer.skew
    );
    add("one element".into(), Box::new(|it| it.region.size = [1; 3]));
    edits
}

/// Lowers each number of each copy as far as the failure allows.
pub fn shrink(search: &mut Search) {
    type Triple = fn(&mut Memcpy) -> &mut [u32; 3];
    let triples: [(Triple, u32); 4] = [
        (|it| &mut it.region.size, 1),
        (|it| &mut it.peer.margin, 0),
        (|it| &mut it.peer.origin, 0),
        (|it| &mut it.region.origin, 0),
    ];
    for index in 0..search.best.steps.len() {
        for ((triple, least), axis) in triples
            .into_iter()
            .flat_map(|it| [(it, 2), (it, 1), (it, 0)])
        {
            let Step::Copy { mut copy, .. } = search.best.steps[index] else {
                break;
            };
            let now = triple(&mut copy)[axis];
            let round = (0..31).flat_map(|bit| [1 << bit, 3 << bit >> 1]);
            let mut smaller = [0]
                .into_iter()
                .chain(round)
                .filter(|&it| least <= it && it < now);
            smaller
                .any(|new| search.change(|case| change(case, index, |it| triple(it)[axis] = new)));
        }
    }
}
