//! The keys of planes, pools and tiles: what they mean when left out, and what is refused.

use crate::case::{Allocator, Case, Step, Subresource};

const SPARSE: &str =
    "resource = 'mipmapped', format = 'f32', extent = [384, 256], levels = 3, allocator = 'tiled'";

fn read(texture: &str, fetch: &str, steps: &str) -> Result<Case, String> {
    let text = format!(
        "version = 1
         texture = {{ {texture}, pattern = 'ramp' }}
         sampler = {{ normalized = true }}
         fetch = {{ {fetch} at = [[0.5, 0.5]] }}
         step = [{steps}]"
    );
    text.parse().map_err(|error| format!("{error}"))
}

#[test]
fn a_video_format_implies_its_allocator_and_its_other_planes() {
    let keys = "resource = 'array', format = 'u16', channels = 2, extent = [5, 3], video = 'P010', part = 1";
    let case = read(keys, "", "{ do = 'fetch' }").unwrap();
    let layout = case.textures[0].layout;
    assert_eq!(layout.allocator, Allocator::Video);
    let others: Vec<_> = (layout.neighbours().map(|it| (it.extent, it.channels))).collect();
    assert_eq!(others, [([10, 6, 1], 1)]);
    assert_eq!(case.to_toml().parse::<Case>().unwrap(), case);
}

#[test]
fn an_entry_runs_to_the_end_of_its_level_and_a_step_without_any_maps_everything() {
    let listed = |step: &str| {
        let steps = format!("{step}, {{ do = 'fetch' }}");
        let case = read(SPARSE, "residency = true,", &steps).unwrap();
        assert_eq!(case.to_toml().parse::<Case>().unwrap(), case);
        let Step::Map { entries, .. } = &case.steps[0] else {
            panic!("{:?}", case.steps)
        };
        Vec::from_iter(entries.iter().map(|it| it.subresource))
    };
    let tiles = |level, origin, size| Subresource::Tiles {
        level,
        layer: 0,
        origin,
        size,
    };
    assert_eq!(
        listed("{ do = 'map', entries = [{ origin = [1, 1] }] }"),
        [tiles(0, [1, 1, 0], [2, 1, 1])]
    );
    assert_eq!(
        listed("{ do = 'map' }"),
        [
            tiles(0, [0; 3], [3, 2, 1]),
            tiles(1, [0; 3], [2, 1, 1]),
            Subresource::Tail { layer: 0 }
        ]
    );
}

#[test]
fn whatever_could_touch_unmapped_memory_is_refused_with_its_cause() {
    let first_tile = "{ do = 'map', entries = [{ size = [1, 1] }] }";
    let mapping = |entries: &str| format!("{{ do = 'map', entries = [{entries}] }}");
    for (steps, cause) in [
        (first_tile.into(), "not wholly mapped"),
        (
            format!("{first_tile}, {{ do = 'write', pattern = 'zero' }}"),
            "not mapped",
        ),
        (
            mapping("{ level = 0 }, { origin = [2, 1] }"),
            "the same tile or tail",
        ),
        (mapping("{ level = 2 }"), "map that with tail = true"),
        (
            mapping("{ origin = [2, 0], size = [2, 1] }"),
            "non-empty part",
        ),
        (mapping("{ origin = [4294967295, 0] }"), "non-empty part"),
        (mapping("{ level = 40 }"), "level"),
        (mapping("{ tail = true, level = 2 }"), "mapped whole"),
        (mapping("{ tail = true, layer = 1 }"), "layer"),
    ] {
        let error = read(SPARSE, "", &format!("{steps}, {{ do = 'fetch' }}")).unwrap_err();
        assert!(error.contains(cause), "{steps}: {error}");
    }
}

#[test]
fn a_placement_that_cannot_be_made_is_refused_with_its_cause() {
    let fetch = "{ do = 'fetch' }";
    let neighbours = "{ do = 'read', neighbours = true }";
    for (keys, steps, cause) in [
        ("extent = [3, 2], video = 'nv12'", fetch, "are even"),
        (
            "extent = [4, 2], video = 'nv12', part = 1, channels = 1",
            fetch,
            "its plane's format and channels",
        ),
        ("extent = [4, 2], video = 'nv12', part = 2", fetch, "part"),
        (
            "extent = [4, 2], video = 'nv12'",
            neighbours,
            "fill-neighbours",
        ),
        ("extent = [4, 2], gap = 1", fetch, "have a pool"),
        (
            "extent = [4, 2], part = 4294967295, allocator = 'deferred'",
            fetch,
            "parts",
        ),
        (
            "extent = [4, 2], allocator = 'tiled', surface = true",
            fetch,
            "no surface",
        ),
        ("extent = [4, 2]", "{ do = 'map' }", "has tiles to map"),
    ] {
        let texture = format!("resource = 'array', format = 'u8', {keys}");
        let error = read(&texture, "", steps).unwrap_err();
        assert!(error.contains(cause), "{keys}: {error}");
    }
}
