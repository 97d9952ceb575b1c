//! Passes that lower counts: points, reads, objects and extents.

use super::carry::{Frame, Origin};
use super::refit::refit;
use super::search::{Search, lower, thin_out};
use super::steps;
use super::threads;
use crate::case::{Case, Fetch, Layout, Points};

/// A sweep with no more points than this becomes a list.
const MOST_POINTS_TO_LIST: usize = 64;
/// How many parts of a sweep's axis are each tried alone.
const SWEEP_PARTS: [u32; 2] = [16, 2];

/// Past this many fetches or bytes of texels, trials are slow.
const MANY: usize = 1 << 16;

/// Crops a large case before anything else, since that makes every later trial quick. A crop
/// takes the sweeps along, and the small crops that are tried first cost little.
pub fn shrink_if_slow(search: &mut Search) {
    let is_slow = |case: &Case| {
        let bytes = case.textures.iter().map(|texture| texture.layout.bytes());
        bytes.sum::<usize>().max(case.schedule().fetches()) > MANY
    };
    if is_slow(&search.best) {
        search.change(|case| case.launch.grid = None);
        (0..search.best.textures.len()).for_each(|texture| crop(search, texture));
    }
    if is_slow(&search.best) {
        shrink(search);
    }
}

pub fn shrink(search: &mut Search) {
    threads::shrink(search);
    counts(search);
    search.change(|case| {
        for fetch in &mut case.fetches {
            fetch.points = Points::List(vec![fetch.point(0)]);
        }
    });
    for fetch in 0..search.best.fetches.len() {
        sweep(search, fetch);
        list(search, fetch);
    }
    for texture in 0..search.best.textures.len() {
        parts(search, texture);
        crop(search, texture);
    }
}

/// Lowers a number in the case, if it is there.
fn lower_field(search: &mut Search, field: impl Fn(&mut Case) -> Option<&mut u32>) {
    let Some(&mut number) = field(&mut search.best) else {
        return;
    };
    lower(number, |less| {
        search.change(|case| field(case).into_iter().for_each(|it| *it = less))
    });
}

fn counts(search: &mut Search) {
    lower_field(search, |case| Some(&mut case.launch.repeats));
    lower_field(search, |case| Some(&mut case.kernel.trips));
    lower_field(search, |case| Some(&mut case.kernel.taps));
    for axis in 0..2 {
        lower_field(search, |case| Some(&mut case.launch.grid.as_mut()?[axis]));
    }
    for index in 0..search.best.steps.len() {
        lower_field(search, |case| steps::count(&mut case.steps[index]));
    }
}

/// Keeps `length` steps of a sweep's axis, from step `start` on.
fn narrow(fetch: &mut Fetch, axis: usize, start: u32, length: u32) {
    let Points::Sweep { count, .. } = fetch.points else {
        return;
    };
    let stride: u32 = count[..axis].iter().product();
    let new_first = fetch.point((start * stride) as usize);
    if let Points::Sweep { first, count, .. } = &mut fetch.points {
        (*first, count[axis]) = (new_first, length.min(count[axis] - start));
    }
}

fn sweep(search: &mut Search, index: usize) {
    let count = |search: &Search, axis: usize| match search.best.fetches[index].points {
        Points::Sweep { count, .. } => count[axis],
        Points::List(_) => 1,
    };
    for axis in (0..3).rev() {
        let keep = |search: &mut Search, start, length| {
            search.change(|case| narrow(&mut case.fetches[index], axis, start, length))
        };
        search.until_settled(|search| {
            let count = count(search, axis);
            let mut lengths = SWEEP_PARTS.into_iter().map(|parts| count.div_ceil(parts));
            lengths.any(|length| {
                let mut starts = (0..count).step_by(length as usize);
                starts.any(|start| keep(search, start, length))
            });
        });
        lower(count(search, axis), |length| keep(search, 0, length));
    }
}

fn list(search: &mut Search, index: usize) {
    let fetch = &search.best.fetches[index];
    if matches!(fetch.points, Points::List(_)) || fetch.point_count() <= MOST_POINTS_TO_LIST {
        let points: Vec<_> = fetch.all_points().collect();
        // The same points as a list are the same case, so that needs no trial.
        search.best.fetches[index].points = Points::List(points.clone());
        thin_out(points, |kept| {
            search.change(|case| case.fetches[index].points = Points::List(kept.to_vec()))
        });
    }
}

fn resize(
    search: &mut Search,
    texture: usize,
    origin: Origin,
    change: impl Fn(&mut Layout),
) -> bool {
    search.change(|case| {
        refit(case, origin, |case| {
            change(&mut case.textures[texture].layout)
        })
    })
}

/// The first fetch that reads a texture.
fn reader(case: &Case, texture: usize) -> Option<&Fetch> {
    case.fetches
        .iter()
        .find(|fetch| fetch.textures.contains(&texture))
}

/// Keeps fewer levels, layers and channels, from the front or from further in.
fn parts(search: &mut Search, texture: usize) {
    let layout = |search: &Search| search.best.textures[texture].layout;
    let start = Origin::default();
    (1..layout(search).levels).rev().any(|level| {
        resize(search, texture, Origin { level, ..start }, |it| {
            (it.extent, it.levels) = (it.level_extent(level), it.levels - level);
        })
    });
    lower(layout(search).levels, |levels| {
        resize(search, texture, start, |it| it.levels = levels)
    });
    let layer = reader(&search.best, texture).map_or(0, |fetch| fetch.point(0).layer);
    let layer = layer.min(layout(search).layers - 1);
    if layer > 0 {
        resize(search, texture, Origin { layer, ..start }, |it| {
            it.layers = 1
        });
    }
    lower(layout(search).layers, |layers| {
        resize(search, texture, start, |it| it.layers = layers)
    });
    (1..layout(search).channels).any(|channel| {
        search.change(|case| {
            refit(case, Origin { channel, ..start }, |case| {
                let texture = &mut case.textures[texture];
                texture.layout.channels = 1;
                texture.sampler.border.rotate_left(channel as usize);
            });
        })
    });
}

/// Crops to the texels at the start, or to those around the first point.
fn crop(search: &mut Search, texture: usize) {
    let keep = |search: &mut Search, lengths: [u32; 3]| {
        let old = search.best.textures[texture].layout.extent;
        let extent = [0, 1, 2].map(|axis| lengths[axis].min(old[axis]));
        let around = around_first_point(&search.best, texture, extent);
        let mut crop_at = |origin| resize(search, texture, origin, |it| it.extent = extent);
        extent != old && (crop_at(Origin::default()) || crop_at(around))
    };
    [1, 2].into_iter().any(|length| keep(search, [length; 3]));
    for axis in (0..3).rev() {
        let extent = search.best.textures[texture].layout.extent;
        lower(extent[axis], |length| {
            let mut lengths = [u32::MAX; 3];
            lengths[axis] = length;
            keep(search, lengths)
        });
    }
}

fn around_first_point(case: &Case, index: usize, extent: [u32; 3]) -> Origin {
    let texture = &case.textures[index];
    let layout = &texture.layout;
    let movable = !layout.shape.is_cube() && layout.viewed_extent(texture.view) == layout.extent;
    let Some(fetch) = reader(case, index).filter(|_| movable) else {
        return Origin::default();
    };
    let position = Frame::new(texture, fetch.instruction).position(&fetch.point(0));
    let texel = [0, 1, 2].map(|axis| {
        let centred = (position[axis] - f64::from(extent[axis] - 1) / 2.0) as u32;
        let first = centred.min(layout.extent[axis] - extent[axis]);
        if layout.format.is_compressed() && axis < 2 {
            first / 4 * 4
        } else {
            first
        }
    });
    Origin {
        texel,
        ..Origin::default()
    }
}
