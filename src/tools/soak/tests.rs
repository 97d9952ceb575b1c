use super::{
    filter::{KINDS, Table},
    kernels::{FILTER_POINTS, Kernel, Variant},
    points::{Sweep, WorkingSet},
    rig::Rig,
    rounds::{SoakOptions, soak},
    *,
};
use crate::{
    case::{Binding, Case, Compile, Named, Region, Resource, Shape},
    device::{
        driver::{Device, Driver, DriverName, Trace},
        judge::{Kind, Oracle},
        kernel::tests::assemble,
    },
    random::Random,
    testing::simulator,
};
use std::{collections::BTreeSet, time::Duration};

fn open(driver: &str) -> Device {
    let name: DriverName = driver.parse().unwrap();
    let driver = Driver::load(&name, Trace::unwatched()).unwrap();
    driver.open(0).unwrap()
}

fn shortest_soak(device: &Device, exact: bool) -> SoakTotals {
    let options = SoakOptions {
        time: Duration::ZERO,
        memory: SMALLEST_BYTES,
        exact,
        seed: 1,
    };
    soak(device, options, &mut |_| true)
}

fn assert_sound(device: &Device) {
    for exact in [true, false] {
        let totals = shortest_soak(device, exact);
        let first = totals.kept_errors.first();
        assert_eq!((totals.errors, &totals.failure), (0, &None), "{first:?}");
        let all = device.info.multiprocessors as usize;
        assert_eq!(totals.multiprocessors_reached(), all);
        assert!(totals.point_fetches > 0 && totals.filtered_fetches > 0);
        assert!(0 < totals.by_reference && totals.by_reference < totals.fetches());
    }
}

#[test]
fn a_sound_simulator_gives_no_error() {
    assert_sound(&open("sim"));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_gives_no_error() {
    assert_sound(&open("cuda"));
}

#[test]
fn a_driver_without_references_is_soaked_through_objects() {
    let totals = shortest_soak(&open("sim:half-missing"), true);
    assert_eq!((totals.errors, totals.by_reference), (0, 0));
    assert_eq!(totals.failure, None);
    assert!(totals.filtered_fetches > 0);
}

fn texel([x, y]: [u32; 2]) -> Region {
    Region::new([x, y, 0], [1; 3])
}

/// Flips a bit in both corners of the set and in four texels between them.
fn corrupt(device: &Device, set: &WorkingSet) -> BTreeSet<(u32, [u32; 2], u32)> {
    let mut random = Random::new(7);
    let (tiles, [width, height, _]) = (set.tiles.len() as u32, set.tiles[0].layout().extent);
    let mut places = vec![(0, [0, 0]), (tiles - 1, [width - 1, height - 1])];
    for _ in 0..4 {
        let tile = random.below(tiles);
        places.push((tile, [random.below(width), random.below(height)]));
    }
    let flip = |((number, at), bit): ((u32, [u32; 2]), u32)| {
        let tile = &set.tiles[number as usize];
        let bytes = (tile.read(device, at).unwrap() ^ 1 << bit).to_le_bytes();
        tile.write(device, &texel(at), &bytes).unwrap();
        (number, at, 1 << bit)
    };
    let bits = [0, 31, 7, 12, 19, 22];
    places.into_iter().zip(bits).map(flip).collect()
}

fn assert_reports_exactly_the_corrupted_texels(device: &Device, bytes: usize) {
    let rig = &mut Rig::new(device).unwrap();
    for resource in [Resource::Array, Resource::Linear, Resource::Pitch2d] {
        let mut set = WorkingSet::new(device, resource, bytes).unwrap();
        for (binding, seed) in [(Binding::Object, 5), (Binding::Reference, u32::MAX)] {
            set.fill(rig, seed).unwrap();
            let corrupted = corrupt(device, &set);
            for &walk in Walk::ALL {
                let pass = set.sweep(rig, Sweep::new(walk, binding, 12_345)).unwrap();
                let reported = pass.kept_errors.iter().map(|error| {
                    assert_eq!(error.second_read, error.got);
                    assert_eq!(error.plain_load, Some(error.got[0]));
                    (error.tile, error.position, error.got[0] ^ error.expected[0])
                });
                let reported: BTreeSet<_> = reported.collect();
                if walk == Walk::Random {
                    assert!(
                        reported.is_subset(&corrupted),
                        "{resource} {binding}: {reported:?}"
                    );
                } else {
                    assert_eq!(reported, corrupted, "{resource} {binding} {walk}");
                }
            }
        }
    }
}

#[test]
fn exactly_the_corrupted_texels_are_reported() {
    assert_reports_exactly_the_corrupted_texels(&open("sim"), 2 * SMALLEST_BYTES + 1);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_reports_exactly_the_corrupted_texels() {
    assert_reports_exactly_the_corrupted_texels(&open("cuda"), 768 << 20);
}

fn assert_filter_checks_see_a_corrupted_texel(device: &Device) {
    let rig = &mut Rig::new(device).unwrap();
    for (kind, exact) in (0..KINDS.len()).zip([true, false].into_iter().cycle()) {
        let table = Table::new(rig, kind, Binding::Object, exact, &mut Random::new(3)).unwrap();
        let zeros = vec![0; table.texture.layout().element_bytes()];
        table.texture.write(device, &texel([5, 5]), &zeros).unwrap();
        let pass = table.repeat(rig, 2, true).unwrap();
        let blocks = u64::from(rig.blocks());
        assert_eq!(pass.total(), 2 * blocks * u64::from(FILTER_POINTS));
        // Every block repeats each wrong fetch.
        assert_ne!(pass.errors, 0);
        assert_eq!(pass.errors % (2 * blocks), 0);
        assert!(!pass.kept_errors.is_empty());
        for error in &pass.kept_errors {
            assert_ne!(error.got, error.expected, "{error:?}");
            assert_eq!(error.second_read, error.got, "{error:?}");
        }
    }
}

#[test]
fn filter_checks_see_a_corrupted_texel() {
    assert_filter_checks_see_a_corrupted_texel(&open("sim"));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_filter_checks_see_a_corrupted_texel() {
    assert_filter_checks_see_a_corrupted_texel(&open("cuda"));
}

#[test]
fn errors_past_the_buffer_are_counted() {
    let device = open("sim");
    let rig = &mut Rig::new(&device).unwrap();
    let mut set = WorkingSet::new(&device, Resource::Linear, SMALLEST_BYTES).unwrap();
    set.fill(rig, 1).unwrap();
    let (tile, zeros) = (&set.tiles[0], [0; SMALLEST_BYTES]);
    tile.write(&device, &tile.layout().level(0), &zeros)
        .unwrap();
    let sweep = Sweep::new(Walk::Random, Binding::Object, 0);
    let pass = set.sweep(rig, sweep).unwrap();
    assert_eq!(pass.errors, pass.total());
    let mut totals = SoakTotals::default();
    totals.add_points(pass, Binding::Object, SMALLEST_BYTES);
    assert_eq!(totals.overflow, totals.errors - tally::CAPACITY as u64);
    // The kept errors all come from the first block, and the counts from every one.
    assert!(totals.kept_errors.iter().all(|it| it.multiprocessor == 0));
    assert_eq!(totals.errors_by_multiprocessor.len(), 4);
}

/// Soaks a faulty simulator, and checks that the saved case shows the fault, recorded and live.
fn soak_and_replay(fault: &str, kind: Kind) -> SoakTotals {
    let totals = shortest_soak(&open(&format!("sim:{fault}")), true);
    let (mut case, recorded) = totals.replay().expect("the fault shows");
    assert_eq!(case.to_toml().parse::<Case>().unwrap(), case);
    let mut runner = simulator(fault);
    let oracle = Oracle::for_recording(None, &runner.device.info.environment);
    let verdict = oracle.judge(&case, &recorded).verdict;
    let finding = verdict.finding().expect("the recording is a finding");
    assert_eq!(finding.kind, kind);
    for mismatch in &finding.mismatches {
        let mut kept = totals.kept_errors.iter();
        assert!(kept.any(|error| error.expected == mismatch.expected));
    }
    case.launch.repeats = 4;
    let live = oracle.judge(&case, &runner.run(&case));
    assert!(live.verdict.finding().is_some());
    drop(runner);
    let healthy = oracle.judge(&case, &simulator("").run(&case));
    assert_eq!(healthy.verdict.name(), "pass");
    totals
}

#[test]
fn finds_the_shared_texel_fault() {
    let totals = soak_and_replay("shared-texel", Kind::Unstable);
    let errors = totals.kept_errors.iter();
    for error in errors.filter(|error| error.origin.walk.is_some()) {
        assert_eq!((error.position[0] % 16, error.position[1] % 64), (14, 6));
        assert_eq!(error.got[0], error.expected[0] | 1 << 19);
        assert_eq!(error.plain_load, Some(error.expected[0]));
    }
}

#[test]
fn finds_the_strided_read_fault() {
    for error in soak_and_replay("strided-read", Kind::Unstable).kept_errors {
        assert_eq!(error.origin.texture.layout.resource, Resource::Linear);
        assert_eq!((error.got[0] ^ error.expected[0]).count_ones(), 1);
        assert_eq!(error.plain_load, Some(error.expected[0]));
    }
}

#[test]
fn finds_a_filter_that_is_one_bit_off() {
    let totals = soak_and_replay("low-bit", Kind::Inexact);
    assert!(totals.kept_errors.iter().all(|it| it.origin.walk.is_none()));
}

#[test]
fn a_ruined_context_ends_the_run_with_its_failure() {
    let totals = shortest_soak(&open("sim:ruined-context"), true);
    assert_eq!(totals.failure.unwrap().call(), Some("cuCtxSynchronize"));
}

#[test]
fn the_benchmark_times_kernels_that_really_check() {
    let device = open("sim:shared-texel");
    let [points, filtered] = rates(&device, 4 * SMALLEST_BYTES, Duration::ZERO).unwrap();
    assert!(points.errors > 0 && points.checked > 0.0 && points.unchecked > 0.0);
    assert!(filtered.checked > 0.0 && filtered.unchecked > 0.0);
}

#[test]
#[ignore = "needs ptxas"]
fn ptxas_accepts_soak_kernels() {
    let mut kernels = vec![Kernel::Fill];
    for (by_reference, checked) in [(false, false), (false, true), (true, false), (true, true)] {
        let variant = |shape| Variant {
            shape,
            by_reference,
            checked,
        };
        for &walk in Walk::ALL {
            kernels
                .extend([Shape::D1, Shape::D2].map(|shape| Kernel::Points(walk, variant(shape))));
        }
        for make in [Kernel::Filter, Kernel::Answers] {
            kernels.extend([Shape::D2, Shape::D3].map(|shape| make(variant(shape))));
        }
    }
    for kernel in kernels {
        assemble(&kernel.ptx(), &Compile::default());
    }
}
