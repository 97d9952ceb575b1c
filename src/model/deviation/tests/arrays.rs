//! The deviations of video and sparse arrays apply where an H100 or H200 showed them, and nowhere else.
//! Each row was run there.

use crate::{
    case::{Case, Format, Layout, Shape, Subresource, Tiling},
    model::deviation,
};

fn named(texture: &str, steps: &str) -> Vec<String> {
    let text = format!(
        "version = 1
         texture = {{ {texture}, pattern = 'ramp' }}
         step = [{steps}]"
    );
    let case: Case = text.parse().unwrap();
    let rewritten = deviation::rewritten(&case).into_iter();
    rewritten.map(|(it, _)| it.to_string()).collect()
}

#[test]
fn a_copy_from_a_sparse_array_strays_only_behind_a_row_that_ends_inside_a_tile() {
    let layered = "resource = 'array', shape = '2d-layered', layers = 2";
    let flat = "resource = 'array'";
    for (resource, format, extent, layer, memory, strays) in [
        (flat, "f32", [144, 256], 0, "device", true),
        (flat, "f32", [144, 256], 0, "pageable", false),
        (flat, "f32", [256, 256], 0, "device", false),
        (flat, "f32", [127, 256], 0, "device", false),
        (flat, "f32", [240, 256], 0, "device", true),
        (flat, "u8", [479, 512], 0, "device", false),
        (flat, "u8", [448, 512], 0, "device", true),
        (layered, "f32", [130, 128], 0, "device", false),
        (layered, "f32", [130, 128], 1, "device", true),
        (layered, "f32", [130, 64], 1, "device", false),
    ] {
        let [width, height] = extent;
        let found = named(
            &format!("{resource}, format = '{format}', extent = {extent:?}, allocator = 'tiled'"),
            &format!(
                "{{ do = 'map' }}, {{ do = 'copy', route = '3d', direction = 'out', origin = [0, 0, {layer}], \
                 size = [{width}, {height}, 1], peer.memory = '{memory}' }}"
            ),
        );
        let expected = strays.then_some("sparse-copy-misplaces-rows");
        assert_eq!(found, expected.as_slice(), "{extent:?} {layer} {memory}");
    }
}

#[test]
fn a_list_is_cut_only_if_it_has_a_tail_and_starts_with_none() {
    let (tail, tiles) = (true, false);
    for (list, dropped) in [
        (&[tiles, tail][..], Some(1)),
        (&[tiles, tiles, tail, tiles], Some(2)),
        (&[tail, tiles, tiles, tail], None),
        (&[tiles, tiles], None),
    ] {
        assert_eq!(deviation::first_dropped(list.iter().copied()), dropped);
    }
}

#[test]
fn a_list_overflows_only_where_an_entry_crosses_the_end_of_the_buffer() {
    let tiling = |shape, extent| Tiling::of(&Layout::array(shape, Format::F32, 4, extent));
    let flat = tiling(Shape::D2, [192, 64_000, 1]);
    let deep = tiling(Shape::D3, [48, 96, 9600]);
    let narrow = tiling(Shape::D3, [32, 96, 9600]);
    let spanning = [
        [1, 4],
        [3, 1],
        [4, 7],
        [4, 4],
        [5, 7],
        [5, 7],
        [1, 4],
        [1, 5],
        [5, 3],
    ];
    let spanning = spanning.map(|[height, depth]| [2, height, depth]);
    for (tiling, boxes, bytes) in [
        (flat, &[[1, 34, 1]][..], None),
        (flat, &[[1, 10, 1], [2, 23, 1]], Some(48)),
        (flat, &[[1, 2, 1], [1, 35, 1]], Some(240)),
        (flat, &[[2, 36, 1], [2, 13, 1]], None),
        (flat, &[[2, 23, 1], [2, 9, 1], [1, 36, 1]], None),
        (deep, &[[1, 6, 5], [1, 6, 1]], Some(192)),
        (deep, &[[2, 6, 7], [1, 4, 3], [1, 6, 1]], None),
        (narrow, &spanning, Some(480)),
    ] {
        let tiles = |&size| Subresource::Tiles {
            level: 0,
            layer: 0,
            origin: [0; 3],
            size,
        };
        let overrun = deviation::first_overrun(boxes.iter().map(|it| (tiling, tiles(it))));
        assert_eq!(overrun.map(|it| it.bytes), bytes, "{boxes:?}");
    }
}

#[test]
fn a_fetch_from_a_plane_strays_only_past_64_bytes_of_up_to_16_rows() {
    for (height, x, expected) in [
        (16, 64.5, "short-plane-misplaces-texels"),
        (16, 63.5, "finding"),
        (18, 64.5, "finding"),
    ] {
        let case = format!(
            "version = 1
             texture = {{ resource = 'array', format = 'u8', extent = [200, {height}], video = 'nv12', pattern = 'ramp' }}
             fetch = {{ at = [[{x}, 0.5]] }}"
        );
        assert_eq!(super::named(&case, &[0; 4]), expected, "{height} {x}");
    }
}

#[test]
fn a_stray_write_leaves_the_steps_before_it_to_be_judged() {
    let case: Case = "version = 1
        texture = { resource = 'array', format = 'u8', channels = 4, extent = [2, 2], video = 'ayuv', pattern = 'ramp' }
        step = [
            { do = 'copy', route = '3d', direction = 'out', origin = [0, 0, 0], size = [1, 1, 1], peer.memory = 'device' },
            { do = 'read' },
            { do = 'write', via = 'device', pattern = 'zero' },
            { do = 'read' },
        ]"
    .parse()
    .unwrap();
    let [(_, judged)] = <[_; 1]>::try_from(deviation::rewritten(&case)).unwrap();
    let names: Vec<_> = judged.steps.iter().map(|it| it.name()).collect();
    assert_eq!(names, ["switch-stream", "read"]);
}

#[test]
fn a_stray_copy_takes_its_whole_batch_with_it() {
    let copy =
        "do = 'copy', route = 'batch', asynchronous = true, direction = 'in', size = [1, 1, 1]";
    let case: Case = format!(
        "version = 1
         texture = {{ resource = 'array', format = 'u8', extent = [66, 2], video = 'nv12', pattern = 'ramp' }}
         step = [
             {{ do = 'read' }},
             {{ {copy}, origin = [0, 0, 0], peer.memory = 'pageable' }},
             {{ {copy}, origin = [64, 0, 0], peer.memory = 'device', joined = true }},
         ]"
    )
    .parse()
    .unwrap();
    let [(_, judged)] = <[_; 1]>::try_from(deviation::rewritten(&case)).unwrap();
    assert_eq!(judged.steps, case.steps[..1]);
}

/// These forms differ from the saved cases, and a campaign met each of them.
#[test]
fn the_rarer_forms_that_an_h200_showed_are_recognized() {
    use crate::case::CaseFile;
    use crate::device::judge::{Oracle, Verdict};
    for (text, expected) in [
        (
            include_str!("forms/layer-behind-a-tail.toml"),
            "sparse-copy-misplaces-rows",
        ),
        (
            include_str!("forms/later-yuy2-layer.toml"),
            "packed-copy-loses-data",
        ),
        (
            include_str!("forms/layer-wraps-in-a-short-plane.toml"),
            "surface-layer-wraps",
        ),
    ] {
        let CaseFile { case, observed, .. } = CaseFile::parse(text).unwrap();
        let observed = observed.unwrap();
        let oracle = Oracle::for_recording(None, &observed.environment);
        match oracle.judge(&case, &observed.observation).verdict {
            Verdict::KnownDeviation(named, _) => assert_eq!(named.to_string(), expected),
            other => panic!("{expected}: {other:?}"),
        }
    }
}
