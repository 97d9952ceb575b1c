//! Simplifications of copy steps.

use super::carry::Origin;
use super::edit::{Edit, simpler};
use super::refit::{refit, written_ramp};
use super::search::Search;
use crate::case::{Case, Layout, Memcpy, Shape, Step, Via};

/// Changes the copy step at `index`, if that still is one.
fn change(case: &mut Case, index: usize, change: impl FnOnce(&mut Memcpy)) {
    if let Step::Copy { copy, .. } = &mut case.steps[index] {
        change(copy);
        copy.tidy();
    }
}

/// Gives the texture of the copy at `index` another layout, if that still is a copy.
fn reshape(case: &mut Case, index: usize, change: impl FnOnce(&mut Layout)) {
    if let Step::Copy { texture, .. } = case.steps[index] {
        refit(case, Origin::default(), |case| {
            change(&mut case.textures[texture].layout)
        });
    }
}

/// One form for what can be said in several, so that a bug ends at one signature.
fn preferred_forms(index: usize, copy: &Memcpy) -> Vec<Edit> {
    // No fetch can see a packed array, so reading it back is the plainest check.
    let read = Edit::new(format!("step {index} is a read"), move |case| {
        if let Step::Copy { texture, .. } = case.steps[index]
            && case.textures[texture].layout.is_packed_video()
        {
            let neighbours = false;
            case.steps[index] = Step::Read {
                texture,
                neighbours,
            };
        }
    });
    let slices = Edit::new("layers become the slices of a 3d array", move |case| {
        reshape(case, index, |layout| {
            let slices = layout.layers * layout.shape.faces();
            if slices > 1 {
                (layout.shape, layout.extent[2]) = (Shape::D3, slices);
            }
        })
    });
    // The copies of a batch must not overlap, so no edit of one alone can take their axis away.
    let row = Edit::new("a batch copies the texels of one row", move |case| {
        let call = case.same_call(index);
        if call.len() > 1 {
            reshape(case, index, |layout| {
                (layout.shape, layout.extent[0]) = (Shape::D1, call.len() as u32)
            });
            for (x, step) in (0..).zip(call) {
                change(case, step, |it| {
                    it.region.level = 0;
                    (it.region.origin, it.region.size) = ([x, 0, 0], [1; 3])
                });
            }
        }
    });
    // Room before the box and room after it make a peer's rows and slices longer alike.
    let margin = Edit::new(
        format!("step {index}: peer.origin becomes a margin"),
        move |case| {
            change(case, index, |it| {
                let origin = std::mem::take(&mut it.peer.origin);
                it.peer.margin = [0, 1, 2].map(|axis| it.peer.margin[axis] + origin[axis]);
            })
        },
    );
    let (has_slices, is_joined) = (copy.region.size[2] > 1, copy.joined);
    [
        Some(read),
        has_slices.then_some(slices),
        is_joined.then_some(row),
        Some(margin),
    ]
    .into_iter()
    .flatten()
    .collect()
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
    edits.extend(preferred_forms(index, copy));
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
