//! A small case for each plane of each video format, and for each way to give an array its memory.

use crate::case::{Case, Named, Video};

const NEIGHBOURS: &str =
    "{ do = 'fill-neighbours' }, { do = 'fetch' }, { do = 'read', neighbours = true }";

/// `texture` and `fetch` are keys of their tables, and `steps` is a list without its brackets.
fn case(texture: &str, fetch: &str, steps: &str) -> Case {
    let text = format!(
        "version = 1
        texture = {{ {texture}, pattern = 'ramp' }}
        sampler = {{ binding = 'object', normalized = true, lod_clamp = [0, 9] }}
        fetch = [{fetch}]
        step = [{steps}]"
    );
    text.parse().expect("it is well formed")
}

/// The first and the last texel, in the last of `layers`.
fn corners(axes: usize, layers: u32, more: &str) -> String {
    let [first, last] = [0.001, 0.999].map(|at| vec![at; axes]);
    let layer = match layers {
        1 => String::new(),
        _ => format!("layer = [0, {}], ", layers - 1),
    };
    format!("{{ {more}{layer}at = [{first:?}, {last:?}] }}")
}

fn planes() -> impl Iterator<Item = Case> {
    let all = Video::ALL.iter();
    let all = all.flat_map(|&video| (0..video.planes()).map(move |part| (video, part)));
    all.map(|(video, part)| {
        let plane = video.plane(part);
        let texture = format!(
            "resource = 'array', extent = [70, 18], video = '{video}', part = {part}, format = '{}', channels = {}",
            plane.format, plane.channels
        );
        match video.is_packed() {
            true => case(&texture, "", "{ do = 'read' }"),
            false => case(&texture, &corners(2, 1, ""), NEIGHBOURS),
        }
    })
}

/// The keys of each shape, with its axes and layers. Each has two levels of tiles and then a tail.
const SHAPES: [(&str, usize, u32); 3] = [
    ("shape = '2d', extent = [256, 256]", 2, 1),
    (
        "shape = '2d-layered', extent = [256, 256], layers = 2",
        2,
        2,
    ),
    ("shape = '3d', extent = [64, 64, 32]", 3, 1),
];

fn mapped() -> Vec<Case> {
    let mut cases = Vec::new();
    for (shape, axes, layers) in SHAPES {
        for resource in ["resource = 'array'", "resource = 'mipmapped', levels = 4"] {
            let texture = |more: &str| format!("{resource}, {shape}, format = 'f32', {more}");
            for part in 0..3 {
                let place = format!("allocator = 'deferred', part = {part}, parts = 3");
                cases.push(case(
                    &texture(&place),
                    &corners(axes, layers, ""),
                    NEIGHBOURS,
                ));
            }
            // One call for each layer and level, so that no case depends on the order of a list.
            let layers_of = |entry: &str| {
                let step =
                    |it| format!("{{ do = 'map', entries = [{{ {entry}, layer = {it} }}] }}, ");
                (0..layers).map(step).collect::<String>()
            };
            let whole = match resource.contains("levels") {
                true => ["level = 0", "level = 1", "tail = true"]
                    .map(layers_of)
                    .concat(),
                false => layers_of("level = 0"),
            };
            let (tiled, check) = (
                texture("allocator = 'tiled'"),
                "{ do = 'fetch' }, { do = 'read' }",
            );
            let unmap = "{ do = 'map', entries = [{ unmap = true, level = 0 }] }";
            let [plain, resident] = ["", "residency = true, "].map(|it| corners(axes, layers, it));
            cases.extend([
                case(&tiled, &plain, &format!("{whole}{check}")),
                case(&tiled, &plain, &format!("{{ do = 'map' }}, {check}")),
                case(
                    &tiled,
                    &plain,
                    &format!("{whole}{{ do = 'map', entries = [{{ level = 0 }}] }}, {check}"),
                ),
                case(&tiled, &resident, "{ do = 'fetch' }"),
                case(&tiled, &resident, &format!("{whole}{unmap}, {check}")),
            ]);
        }
    }
    cases
}

fn levels() -> impl Iterator<Item = Case> {
    (0..4).map(|part| {
        let texture = format!(
            "resource = 'array', extent = [9, 5], format = 'f32', allocator = 'mip-level', part = {part}, parts = 4"
        );
        case(&texture, &corners(2, 1, ""), NEIGHBOURS)
    })
}

pub fn cases() -> impl Iterator<Item = Case> {
    planes().chain(mapped()).chain(levels())
}
