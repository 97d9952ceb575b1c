//! Where a copy far into a row of an array lands.

use crate::{
    case::{Case, CaseFile, Format, Named, Words},
    device::{
        judge::{Oracle, Verdict},
        run::Runner,
    },
    model::deviation::Deviation,
    testing::{gpu, simulator, verdict},
};

const LIMIT: usize = 1 << 16;

/// Copies one element to `offset` bytes into the second layer or row, and fetches that element and
/// the one at `offset` modulo 64.
fn copying([resource, shape, format, via]: [&str; 4], offset: usize) -> Case {
    let parsed = Format::from_name(format).unwrap();
    let channels = parsed.fixed_channels().unwrap_or(4);
    let element = parsed.element_bytes(channels);
    let block = if parsed.is_compressed() { 4 } else { 1 };
    let elements = (LIMIT + 1024) / element;
    let (x, width) = (offset / element, elements * block);
    let [right, wrong] = [offset, offset % 64].map(|at| (at / element) as f64 + 0.5);
    let [right, wrong] = [right, wrong].map(|centre| centre / elements as f64);
    let (extent, origin, points) = match shape {
        "1d-layered" => (
            format!("[{width}], layers = 2"),
            "0, 1",
            format!("[[{right}], [{wrong}]], layer = [1, 1]"),
        ),
        "2d-layered" => (
            format!("[{width}, {block}], layers = 2"),
            "0, 1",
            format!("[[{right}, 0.5], [{wrong}, 0.5]], layer = [1, 1]"),
        ),
        _ => (
            format!("[{width}, {}]", 2 * block),
            "1, 0",
            format!("[[{right}, 0.75], [{wrong}, 0.75]]"),
        ),
    };
    let text = format!(
        "version = 1
         texture = {{ resource = '{resource}', shape = '{shape}', format = '{format}', channels = {channels}, extent = {extent}, pattern = 'ordinary', seed = 1 }}
         sampler = {{ normalized = true }}
         fetch = {{ at = {points} }}
         step = [
             {{ do = 'write', via = '{via}', origin = [{x}, {origin}], size = [1, 1, 1], pattern = 'ordinary', seed = 2 }},
             {{ do = 'fetch' }},
         ]"
    );
    text.parse().unwrap()
}

fn assert_copies_land_as_described(runner: &mut Runner) {
    let mut surprises = Vec::new();
    for (copy, is_prone) in [
        (["mipmapped", "1d-layered", "f32", "host"], true),
        (["mipmapped", "2d-layered", "f16", "host"], true),
        (["mipmapped", "2d-layered", "unorm8", "host"], true),
        (["mipmapped", "2d-layered", "bc7", "host"], true),
        (["mipmapped", "2d-layered", "bc7", "device"], true),
        (["mipmapped", "2d-layered", "bc3", "device"], true),
        (["mipmapped", "1d-layered", "f32", "device"], false),
        (["mipmapped", "2d-layered", "u8", "device"], false),
        (["mipmapped", "2d-layered", "unorm8", "device"], false),
        (["mipmapped", "2d", "f32", "host"], false),
        (["array", "2d-layered", "f32", "host"], false),
    ] {
        for offset in [LIMIT - 16, LIMIT, LIMIT + 128 + 48] {
            let case = copying(copy, offset);
            let seen = runner.run(&case);
            match (verdict(runner, &case, &seen), is_prone && offset >= LIMIT) {
                (Verdict::KnownDeviation(Deviation::CopyLosesOffset, _), true) => {}
                (Verdict::Pass, false) => {}
                (other, _) => surprises.push((copy, offset, other)),
            }
        }
    }
    assert!(surprises.is_empty(), "{surprises:#?}");
}

fn assert_mapped_memory_counts_as_the_host(runner: &mut Runner) {
    let far = ("f32", 1, "'mipmapped', shape = '1d-layered'", 16388);
    let long = ("u8", 33306, "'array', shape = '1d'", 1);
    let mut surprises = Vec::new();
    for allocator in ["plain", "stream-ordered", "virtual", "mapped-host"] {
        let on_host = allocator == "mapped-host";
        let lost = on_host.then_some(Deviation::CopyLosesOffset);
        for (copy, direction, expected) in [
            (far, "in", lost),
            (far, "out", lost),
            (long, "in", (!on_host).then_some(Deviation::LongCopyRepeats)),
            (long, "out", None),
        ] {
            let (format, width, peer, x) = copy;
            let text = format!(
                "version = 1
                 texture = {{ resource = 'linear', format = '{format}', extent = [34816], allocator = '{allocator}', pattern = 'ramp' }}
                 fetch = {{ op = 'index', at = [[0]] }}
                 step = [
                     {{ do = 'copy', route = '3d', direction = '{direction}', origin = [0, 0, 0], size = [{width}, 1, 1], peer = {{ memory = {peer}, origin = [{x}, 0, 0] }} }},
                     {{ do = 'fetch' }},
                 ]"
            );
            let case: Case = text.parse().unwrap();
            let seen = runner.run(&case);
            match verdict(runner, &case, &seen) {
                Verdict::KnownDeviation(named, _) if Some(named) == expected => {}
                Verdict::Pass if expected.is_none() => {}
                other => surprises.push((allocator, copy, direction, other)),
            }
        }
    }
    assert!(surprises.is_empty(), "{surprises:#?}");
}

#[test]
fn copies_land_as_described() {
    let runner = &mut simulator("");
    assert_copies_land_as_described(runner);
    assert_mapped_memory_counts_as_the_host(runner);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_copies_land_as_described() {
    let runner = &mut gpu();
    assert_copies_land_as_described(runner);
    assert_mapped_memory_counts_as_the_host(runner);
}

#[test]
fn a_copy_that_is_lost_or_lands_twice_is_a_finding_and_a_mended_one_passes() {
    let runner = &mut simulator("");
    let mut words_after = |via| {
        let case = copying(["mipmapped", "1d-layered", "f32", via], LIMIT);
        let seen = runner.run(&case);
        let Words::All(words) = seen.runs[0].words.clone() else {
            panic!("a run is whole")
        };
        (case, seen, words)
    };
    let ((.., right), (case, mut seen, misplaced)) = (words_after("device"), words_after("host"));
    for (at_target, at_start, name) in [
        (&misplaced, &misplaced, "known-deviation"),
        (&misplaced, &right, "finding"),
        (&right, &misplaced, "finding"),
        (&right, &right, "pass"),
    ] {
        for run in &mut seen.runs {
            run.words = Words::All([&at_target[..4], &at_start[4..]].concat());
        }
        assert_eq!(verdict(runner, &case, &seen).name(), name);
    }
}

#[test]
fn an_h100_lost_the_offset_of_a_copy_into_mapped_host_memory() {
    let CaseFile { case, observed, .. } = CaseFile::parse(include_str!(
        "../../../../tests/data/mapped-host-loses-offset.toml"
    ))
    .unwrap();
    let observed = observed.unwrap();
    let oracle = Oracle::for_recording(None, &observed.environment);
    let verdict = |case: &Case| oracle.judge(case, &observed.observation).verdict;
    assert!(matches!(
        verdict(&case),
        Verdict::KnownDeviation(Deviation::CopyLosesOffset, _)
    ));
    let mut on_device = case.clone();
    on_device.textures[0].layout.allocator = Default::default();
    assert!(verdict(&on_device).finding().is_some());
}
