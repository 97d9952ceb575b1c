//! The steps that map and unmap the tiles of a sparse array, in lists of any order.

use crate::{
    case::{Case, Compile, MapEntry, Mapped, Step, Subresource, Tiling},
    random::Random,
};

/// Cuts a box of tiles into smaller ones, at random.
fn pieces(subresource: Subresource, random: &mut Random) -> Vec<Subresource> {
    let Subresource::Tiles {
        level,
        layer,
        origin,
        size,
    } = subresource
    else {
        return vec![subresource];
    };
    let long: Vec<_> = (0..3).filter(|&axis| size[axis] > 1).collect();
    if long.is_empty() || random.one_in(3) {
        return vec![subresource];
    }
    let (axis, mut halves) = (random.pick(&long), [(origin, size); 2]);
    let first = 1 + random.below(size[axis] - 1);
    halves[0].1[axis] = first;
    (halves[1].0[axis], halves[1].1[axis]) = (origin[axis] + first, size[axis] - first);
    let half = |(origin, size)| Subresource::Tiles {
        level,
        layer,
        origin,
        size,
    };
    halves
        .into_iter()
        .flat_map(|it| pieces(half(it), random))
        .collect()
}

/// The whole array, in boxes of any size and in any order.
fn all_pieces(tiling: &Tiling, random: &mut Random) -> Vec<Subresource> {
    let mut all = tiling.whole();
    if !random.one_in(4) {
        all = all.into_iter().flat_map(|it| pieces(it, random)).collect();
    }
    match random.below(4) {
        0 => {}
        1 => all.reverse(),
        _ => all.sort_by_cached_key(|_| random.bits()),
    }
    all
}

/// Starts a case with the calls that map the whole of its first texture, if that is sparse.
pub fn map_first(case: &mut Case, random: &mut Random) {
    let Some(Mapped { tiling, .. }) = case.textures[0].unmapped() else {
        return;
    };
    let entries: Vec<_> = all_pieces(&tiling, random)
        .into_iter()
        .map(Subresource::mapped)
        .collect();
    let calls = random.pick(&[1, 1, 1, 2, 4]);
    let lists = entries
        .chunks(entries.len().div_ceil(calls))
        .map(|entries| Step::Map {
            texture: 0,
            entries: entries.to_vec(),
        });
    case.steps.splice(..0, lists);
}

/// Perhaps adds lists that unmap and remap parts of the first texture, each with a fetch after it.
pub fn remap(case: &mut Case, random: &mut Random) {
    let Some(Mapped { tiling, .. }) = case.textures[0].unmapped() else {
        return;
    };
    let may_leave_holes =
        !random.one_in(4) && case.kernel.compile.target >= Compile::RESIDENCY_TARGET;
    for round in 0..random.pick(&[0, 0, 0, 1, 1, 2, 2, 3]) {
        let mut entries = Vec::new();
        for subresource in all_pieces(&tiling, random) {
            let unmap = may_leave_holes && random.one_in(2);
            let is_changed = entries.is_empty() || random.one_in(2);
            entries.extend(is_changed.then_some(MapEntry { subresource, unmap }));
        }
        let mut other = case.clone();
        for fetch in other
            .fetches
            .iter_mut()
            .filter(|it| it.textures.contains(&0))
        {
            fetch.form.residency = may_leave_holes && fetch.instruction.op.samples();
        }
        // Without the first mapping, some tiles have never had memory.
        if round == 0 && may_leave_holes && random.one_in(4) {
            other.steps.retain(|step| !matches!(step, Step::Map { .. }));
        }
        other.steps.extend([
            Step::Map {
                texture: 0,
                entries,
            },
            Step::Fetch,
        ]);
        if other.validate().is_ok() {
            *case = other;
        }
    }
}
