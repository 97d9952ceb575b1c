//! Tests that each of the simulator's steady faults ends at one set of features from any start.

use super::Trial::{Fails, Passes};
use super::minimize;
use crate::case::{Case, Features, features};
use crate::testing::{random_cases, simulator, verdict};

const STARTS: usize = 12;

#[track_caller]
fn assert_ends_at(fault: &str, names: &str) {
    let expected = Features::from_names(names.split(' ')).unwrap();
    let mut runner = simulator(fault);
    let mut fails = |case: &Case| {
        let seen = runner.run(case);
        assert!(!runner.is_ruined(), "{}", case.to_toml());
        verdict(&runner, case, &seen).finding().is_some()
    };
    // Running only the cases with the rarest of the features keeps this quick.
    let rarest = Features::from_names(names.split(' ').take(1)).unwrap();
    let likely = random_cases(7, 100_000).filter(|case| features::of(case).may_shrink_to(rarest));
    let mut ends = Vec::new();
    for start in likely {
        if fails(&start) {
            let mut trial = |case: &Case| if fails(case) { Fails } else { Passes };
            ends.push(features::of(&minimize(start, &mut trial)));
        }
        if ends.len() == STARTS {
            break;
        }
    }
    assert_eq!(ends, [expected; STARTS], "{fault}");
}

#[test]
fn faults_in_sampling() {
    assert_ends_at("border-as-clamp", "resource=pitch2d address-x=border");
    assert_ends_at("low-bit", "shape=2d filter=linear");
    assert_ends_at(
        "reference-mismatch",
        "reference address-x=mirror normalized",
    );
    assert_ends_at("wrong-cube-face", "shape=cube");
    assert_ends_at(
        "wrong-mip-level",
        "op=level resource=mipmapped levels normalized lod-clamp",
    );
}

#[test]
fn faults_in_steps() {
    assert_ends_at("wrong-getter", "step=describe address-x=mirror");
    assert_ends_at("stale-upload", "step=write-host refetch");
    assert_ends_at("stale-setting", "step=set reference refetch");
}

#[test]
fn faults_in_surfaces() {
    assert_ends_at("swapped-channels", "surface=sust-p surface-flag channels=4");
    assert_ends_at(
        "unsigned-reduction",
        "surface-data=s32 surface=sured-b surface-flag reduction=min",
    );
}

#[test]
fn faults_in_copies_and_memory() {
    assert_ends_at("short-batch", "copy-list route=batch step=copy async-copy");
    assert_ends_at(
        "batch-ignores-height",
        "route=batch shape=3d step=copy async-copy",
    );
    assert_ends_at(
        "second-mapping",
        "allocator=virtual resource=linear op=index",
    );
    assert_ends_at(
        "overlapping-pool",
        "step=fill-neighbours shared-pool allocator=deferred",
    );
    assert_ends_at(
        "overlapping-planes",
        "step=fill-neighbours shape=2d format=u8 allocator=video",
    );
}

#[test]
fn faults_in_kernels() {
    assert_ends_at("immediate-offset", "immediate=offset texel-offset");
    assert_ends_at(
        "double-loop",
        "arithmetic=f64 loop accumulate factor=counter",
    );
    assert_ends_at(
        "branch-widths",
        "branch=uniform unused-words several-fetches taps",
    );
    assert_ends_at(
        "divergent-handles",
        "lane-textures shape=3d several-textures",
    );
}
