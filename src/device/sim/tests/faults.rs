//! Each fault shows on a case with its ingredients, and not once any of them is taken away.

use crate::{
    case::Case,
    device::judge::{Kind, Oracle, Verdict},
    testing::simulator,
};

fn verdict(faults: &str, text: &str) -> Verdict {
    let text = format!("version = 1\n{text}");
    let case: Case = text
        .parse()
        .unwrap_or_else(|error| panic!("{error} in\n{text}"));
    let mut runner = simulator(faults);
    Oracle::for_recording(None, &runner.device.info.environment)
        .judge(&case, &runner.run(&case))
        .verdict
}

/// Each of `cures` is a replacement in the case's text.
pub fn assert_fault(fault: &str, kind: Kind, case: &str, cures: &[(&str, &str)]) {
    let found = verdict(fault, case);
    assert_eq!(found.finding().map(|it| it.kind), Some(kind), "{found:?}");
    assert_eq!(verdict("", case), Verdict::Pass);
    for (ingredient, harmless) in cures {
        assert!(case.contains(ingredient), "{ingredient}");
        let cured = verdict(fault, &case.replace(ingredient, harmless));
        assert_eq!(cured, Verdict::Pass, "{ingredient} -> {harmless}");
    }
}

#[test]
fn border_as_clamp() {
    let case = "texture = { resource = 'pitch2d', pitch = 32, format = 'u8', extent = [2, 2], pattern = 'ramp' }
        sampler = { address = ['border', 'border'], normalized = false }
        fetch = { op = 'tex', at = [[-2, 0.25]] }";
    let cures = [
        ("'pitch2d', pitch = 32", "'array', shape = '2d'"),
        ("false", "true"),
        ("border", "wrap"),
    ];
    assert_fault("border-as-clamp", Kind::WrongValue, case, &cures);
}

const ARRAY: &str = "texture = { resource = 'array', shape = '2d', format = 'f32', extent = [4, 4], pattern = 'ramp' }\n";

#[test]
fn low_bit() {
    let case = format!(
        "{ARRAY}sampler = {{ filter = 'linear' }}\nfetch = {{ op = 'tex', at = [[1.2, 1.3]] }}"
    );
    let cures = [
        ("linear", "point"),
        ("f32", "f16"),
        ("1.2, 1.3", "1.5, 1.5"),
    ];
    assert_fault("low-bit", Kind::Inexact, &case, &cures);
    assert_fault("weak-multiprocessor", Kind::Inexact, &case, &cures);
    let often = format!("{case}\nlaunch = {{ repeats = 4096 }}");
    assert_fault("rare-low-bit", Kind::Unstable, &often, &cures);
}

#[test]
fn no_border_colour() {
    let case = format!(
        "{ARRAY}sampler = {{ address = 'border', border = [9, 0, 0, 0] }}\nfetch = {{ at = [[-1.5, 0.5]] }}"
    );
    let cures = [("[9,", "[0,"), ("-1.5", "1.5"), ("'border'", "'clamp'")];
    assert_fault("no-border-colour", Kind::WrongValue, &case, &cures);
}

#[test]
fn reference_mismatch() {
    let case = format!(
        "{ARRAY}sampler = {{ binding = 'both', address = ['mirror'], normalized = true }}
        fetch = {{ op = 'tex', at = [[1.1, 0.1]] }}"
    );
    assert_fault(
        "reference-mismatch",
        Kind::BindingMismatch,
        &case,
        &[("both", "object"), ("mirror", "wrap")],
    );
}

#[test]
fn wrong_mip_level() {
    let case = "texture = { resource = 'mipmapped', shape = '1d', levels = 3, format = 'f32', extent = [4], pattern = 'ramp' }
        sampler = { normalized = true, lod_clamp = [0, 2] }
        fetch = { op = 'level', lod = [0], at = [[0.1]] }";
    assert_fault(
        "wrong-mip-level",
        Kind::WrongValue,
        case,
        &[("'level', lod = [0]", "'tex'")],
    );
}

#[test]
fn wrong_cube_face() {
    let case = "texture = { resource = 'array', shape = 'cube', format = 'f32', extent = [1, 1], pattern = 'ramp' }
        sampler = { normalized = true }
        fetch = { op = 'tex', at = [[0, 1, 0]] }";
    assert_fault(
        "wrong-cube-face",
        Kind::WrongValue,
        case,
        &[("0, 1, 0", "1, 0, 0")],
    );
}

/// One fetch from [`ARRAY`], before and after a step.
fn around(step: &str, sampler: &str) -> String {
    format!(
        "{ARRAY}sampler = {{ {sampler} }}\nfetch = {{ op = 'tex', at = [[0.3, 0.3]] }}
        step = [{{ do = 'fetch' }}, {{ {step} }}, {{ do = 'fetch'}}]"
    )
}

#[test]
fn wrong_getter() {
    let case = around(
        "do = 'describe'",
        "binding = 'reference', address = ['mirror'], normalized = true",
    );
    assert_fault(
        "wrong-getter",
        Kind::WrongValue,
        &case,
        &[("mirror", "wrap"), ("describe", "recreate")],
    );
}

#[test]
fn queued_copy() {
    let case = format!("pinned = true\n{ARRAY}fetch = {{ op = 'tex', at = [[0.5, 3.5]] }}");
    assert_fault(
        "queued-copy",
        Kind::WrongValue,
        &case,
        &[("true", "false"), ("3.5", "2.5")],
    );
}

#[test]
fn stale_upload() {
    let case = around("do = 'write', pattern = 'zero'", "");
    assert_fault(
        "stale-upload",
        Kind::WrongValue,
        &case,
        &[("{ do = 'fetch' },", "")],
    );
}

#[test]
fn stale_setting() {
    let case = around(
        "do = 'set', filter = 'linear'",
        "binding = 'reference', normalized = true",
    );
    assert_fault(
        "stale-setting",
        Kind::WrongValue,
        &case,
        &[("reference", "object"), ("{ do = 'fetch' },", "")],
    );
}

#[test]
fn leak() {
    let case = around("do = 'recreate', times = 256", "binding = 'object'");
    assert_fault("leak", Kind::Leak, &case, &[("object", "reference")]);
}

#[test]
fn shared_texel() {
    let case = "texture = { resource = 'array', shape = '2d', format = 'f32', extent = [32, 8], pattern = 'small' }
        sampler = { binding = 'reference' }
        fetch = { op = 'tex', sweep = { from = [0.5, 6.5], step = [1, 1], count = [32, 1] } }
        kernel = { taps = 4 }
        launch = { access = 'window', repeats = 32 }";
    let cures = [
        ("window", "run"),
        ("6.5", "5.5"),
        ("f32", "u32"),
        (
            "4 }\n        launch = { access = 'window'",
            "1 }\nlaunch = { grid = [2, 1]",
        ),
    ];
    assert_fault("shared-texel", Kind::Unstable, case, &cures);
}

#[test]
fn strided_read() {
    let case =
        "texture = { resource = 'linear', format = 'u32', extent = [256], pattern = 'random' }
        fetch = { op = 'index', sweep = { from = [0], step = [1], count = [256] } }
        kernel = { trips = 8 }
        launch = { access = 'run', repeats = 8 }";
    let cures = [
        ("'run'", "'own'"),
        ("'run'", "'window'"),
        ("'run'", "'same'"),
        ("index", "load"),
        ("u32", "u16"),
    ];
    assert_fault("strided-read", Kind::Unstable, case, &cures);
}

#[test]
fn one_in_ten() {
    let case = ARRAY.replace("f32", "u16")
        + "fetch = { op = 'tex', at = [[1.5, 1.5]] }\nlaunch = { repeats = 200 }";
    assert_fault("one-in-ten", Kind::Unstable, &case, &[("u16", "s16")]);
}

#[test]
fn double_loop() {
    let case = "texture = { resource = 'linear', format = 's32', channels = 2, extent = [4], pattern = 'ramp' }
        fetch = { op = 'index', used = 2, at = [[0], [1]] }
        kernel = { trips = 2, precision = 'f64', factor = 'counter', accumulate = true, optimization = 1 }";
    let cures = [
        ("trips", "taps"),
        ("f64", "f32"),
        ("counter", "fixed"),
        ("true", "false"),
        ("optimization = 1", "optimization = 0"),
    ];
    assert_fault("double-loop", Kind::Error, case, &cures);
}

#[test]
fn branch_widths() {
    let case = format!(
        "{ARRAY}sampler = {{ binding = 'object' }}
        fetch = [{{ op = 'tex', used = 1, at = [[0.5, 0.5]] }}, {{ op = 'tex', used = 2, at = [[1.5, 0.5]] }}]
        kernel = {{ taps = 2, branch = 'uniform', handles = 'table', target = 'sm_86', optimization = 3 }}"
    );
    let cures = [
        ("used = 1", "used = 2"),
        ("taps = 2", "taps = 1"),
        ("uniform", "none"),
        ("table", "constant"),
        ("table", "parameter"),
        ("object", "reference"),
        ("sm_86", "sm_90"),
        ("optimization = 3", "optimization = 0"),
    ];
    assert_fault("branch-widths", Kind::WrongValue, &case, &cures);
    let in_a_helper = case.replace("taps = 2,", "taps = 2, helper = 'called',");
    assert_fault("branch-widths", Kind::WrongValue, &in_a_helper, &cures);
}

const VOLUME: &str = "{ resource = 'array', shape = '3d', format = 'f32', channels = 2, extent = [2, 2, 2], pattern = 'ramp' }";

#[test]
fn divergent_handles() {
    let case = format!(
        "texture = [{VOLUME}, {}]
        fetch = {{ op = 'tex', texture = [0, 1], at = [[0.5, 0.5, 0.5], [0.5, 0.5, 0.5]] }}",
        VOLUME.replace("ramp", "zero")
    );
    assert_fault(
        "divergent-handles",
        Kind::WrongValue,
        &case,
        &[("[0, 1]", "[1, 1]")],
    );
}

#[test]
fn ruined_context() {
    let case = format!(
        "texture = {VOLUME}\nsampler = {{ address = ['clamp', 'clamp', 'mirror'] }}
        fetch = {{ op = 'tex', at = [[0.5, 0.5, 0.5]] }}"
    );
    assert_fault(
        "ruined-context",
        Kind::Error,
        &case,
        &[("mirror", "wrap"), ("channels = 2", "channels = 4")],
    );
}

#[test]
fn sticky_error() {
    let case = "texture = { resource = 'pitch2d', pitch = 32, format = 'f32', extent = [2, 2], pattern = 'ramp' }
        sampler = { filter = 'linear' }
        fetch = { op = 'tex', at = [[1, 1]] }
        [[earlier]]
        texture = { resource = 'array', shape = 'cube', format = 'f32', extent = [1, 1], pattern = 'ramp' }
        fetch = { op = 'tex', at = [[0, 1, 0]] }";
    let cures = [
        ("linear", "point"),
        (
            "'cube', format = 'f32', extent = [1, 1]",
            "'3d', format = 'f32', extent = [1, 1, 1]",
        ),
    ];
    assert_fault("sticky-error", Kind::Error, case, &cures);
}

#[test]
fn faults_of_arrays_that_share_an_allocation() {
    let steps = "step = [{ do = 'fill-neighbours' }, { do = 'read', neighbours = true }]";
    let array = |keys: &str| {
        format!(
            "texture = {{ resource = 'array', format = 'u8', extent = [4, 4], {keys}, pattern = 'ramp' }}\n"
        )
    };
    let cure = [(
        "{ do = 'fill-neighbours' }, { do = 'read', neighbours = true }",
        "{ do = 'read' }",
    )];
    for (fault, keys) in [
        ("overlapping-planes", "video = 'nv12'"),
        ("overlapping-pool", "allocator = 'deferred', parts = 2"),
    ] {
        assert_fault(fault, Kind::WrongValue, &(array(keys) + steps), &cure);
    }
    let level = array("allocator = 'mip-level', part = 2") + "fetch = { at = [[0.5, 0.5]] }";
    assert_fault(
        "blank-deep-level",
        Kind::WrongValue,
        &level,
        &[("part = 2", "part = 1")],
    );
    let packed = array("channels = 2, video = 'yuy2'") + "step = [{ do = 'read' }]";
    assert_fault(
        "packed-last-row",
        Kind::WrongValue,
        &packed,
        &[(", video = 'yuy2'", "")],
    );
}

#[test]
fn faults_of_lists() {
    let sparse = "texture = { resource = 'array', format = 'f32', extent = [256, 128], allocator = 'tiled', pattern = 'ramp' }
        fetch = { residency = true, at = [[200.5, 64.5]] }
        step = [{ do = 'map' }, { do = 'map', entries = [{ unmap = true, origin = [1, 0] }] }, { do = 'fetch' }]";
    let cures = [("200.5", "50.5"), ("unmap = true, ", "")];
    assert_fault("ignored-unmap", Kind::WrongValue, sparse, &cures);
    let copy = "do = 'copy', route = 'batch', asynchronous = true, direction = 'out', origin = [0, 0, 0], size = [2, 2, 1], peer.memory = 'device'";
    let batch = format!("{ARRAY}step = [{{ {copy} }}, {{ {copy}, joined = true }}]");
    assert_fault(
        "short-batch",
        Kind::WrongValue,
        &batch,
        &[(", joined = true", "")],
    );
}
