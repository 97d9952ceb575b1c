//! Simplifications of surface steps.

use super::edit::{Edit, simpler};
use super::search::{Search, thin_out};
use crate::case::{Case, Layout, Step, Surface, SurfaceInstruction};

/// Changes the surface step at `index`, if that still is one.
fn change(case: &mut Case, index: usize, change: impl FnOnce(&mut Surface, &Layout)) {
    if let Step::Surface { texture, surface } = &mut case.steps[index] {
        change(surface, &case.textures[*texture].layout);
    }
}

/// An edit after which the accesses move to like places.
fn refitting(index: usize, name: String, edit: impl Fn(&mut Surface, &Layout) + 'static) -> Edit {
    Edit::new(format!("step {index}: {name}"), move |case| {
        change(case, index, |surface, layout| {
            let old = surface.clone();
            edit(surface, layout);
            if *surface != old {
                surface.fit((&old, layout), layout);
            }
        });
    })
}

/// Moves to the simplest instruction that `keeps` what is wanted of the present one.
fn lowering(
    index: usize,
    name: String,
    keeps: impl Fn(SurfaceInstruction, SurfaceInstruction) -> bool + 'static,
) -> Edit {
    refitting(index, name, move |surface, layout| {
        let old = surface.instruction;
        let simpler = SurfaceInstruction::all(layout.shape).take_while(|&new| new < old);
        let likeness = |new: &SurfaceInstruction| {
            (
                new.data.bytes() != old.data.bytes(),
                new.boundary != old.boundary,
            )
        };
        surface.instruction = simpler
            .filter(|&new| keeps(old, new))
            .min_by_key(likeness)
            .unwrap_or(old);
    })
}

pub fn edits(index: usize, surface: &Surface) -> Vec<Edit> {
    let mut edits = vec![
        refitting(index, "level = 0".into(), |surface, _| surface.level = 0),
        refitting(index, "ignored = 0".into(), |surface, _| {
            surface.ignored = 0
        }),
        Edit::new(
            format!("step {index}: every access in bounds"),
            move |case| {
                change(case, index, |surface, layout| {
                    let (places, unit) = (surface.places(layout), surface.x_unit());
                    for (axis, at) in surface
                        .accesses
                        .iter_mut()
                        .flat_map(|it| it.at.iter_mut().enumerate())
                    {
                        let last = (places[axis].max(1) - 1).cast_signed();
                        *at = (*at).clamp(0, last * if axis == 0 { unit } else { 1 });
                    }
                });
            },
        ),
    ];
    edits.extend(simpler(surface.instruction.op).map(|op| {
        lowering(index, format!("{op}"), move |old, new| {
            op < old.op && new.op == op
        })
    }));
    macro_rules! lower_each {
        ($($field:ident),+) => {$(
            edits.extend(simpler(surface.instruction.$field).map(|$field| {
                let name = format!("{} = {}", stringify!($field), $field);
                lowering(index, name, move |old, new| new == SurfaceInstruction { $field, ..old })
            }));
        )+};
    }
    lower_each!(data, boundary, cache, reduction, query);
    edits
}

fn surfaces(case: &Case) -> Vec<(usize, Surface)> {
    let surface = |(index, step): (usize, &Step)| match step {
        Step::Surface { surface, .. } => Some((index, surface.clone())),
        _ => None,
    };
    case.steps.iter().enumerate().filter_map(surface).collect()
}

/// Drops the accesses that the failure can do without.
pub fn thin_out_accesses(search: &mut Search) {
    for (index, surface) in surfaces(&search.best) {
        thin_out(surface.accesses, |kept| {
            search.change(|case| change(case, index, |it, _| it.accesses = kept.to_vec()))
        });
    }
}

/// Makes the operands of a lone access easier to read.
pub fn simplify_operands(search: &mut Search) {
    for (index, surface) in surfaces(&search.best) {
        let [access] = surface.accesses[..] else {
            continue;
        };
        for (axis, at) in access.at.into_iter().enumerate() {
            let powers = (0..31)
                .map(|bit| 1 << bit)
                .take_while(|&power| power < at.unsigned_abs());
            let negative = (0..5).map(|bit| -1 << bit).filter(|&it| at < it);
            let mut simpler = [0]
                .into_iter()
                .chain(powers.map(u32::cast_signed))
                .chain(negative);
            simpler.any(|new| {
                new != at
                    && search
                        .change(|case| change(case, index, |it, _| it.accesses[0].at[axis] = new))
            });
        }
        let (count, bytes) = surface.instruction.data.elements();
        for element in (0..count).filter(|_| surface.instruction.op.writes()) {
            let place = element * bytes..(element + 1) * bytes;
            let numbers = [0, 1, u64::MAX].map(u64::to_le_bytes).into_iter();
            numbers
                .take_while(|number| number[..bytes] != access.value[place.clone()])
                .any(|number| {
                    search.change(|case| {
                        change(case, index, |it, _| {
                            it.accesses[0].value[place.clone()].copy_from_slice(&number[..bytes])
                        })
                    })
                });
        }
    }
}
