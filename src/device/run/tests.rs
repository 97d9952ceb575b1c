use super::*;
use crate::{
    case::{Allocator, Case, Failure, Named, Observation, Options},
    device::{
        driver::{DriverName, Trace},
        judge::Verdict,
        lower::{self, Contents, Kept, Op},
    },
    testing::{FAMILIES, gpu, random_cases, recordings, simulator, verdict},
};

fn run_batch(runner: &mut Runner, cases: &[Case]) -> Vec<Observation> {
    let mut staging = Staging::default();
    staging.load(cases, &runner.target(true));
    runner.run_batch(&mut staging, cases).unwrap();
    staging.read(cases)
}

fn lowered(cases: &[Case]) -> lower::CallList {
    let target = simulator("").target(true);
    lower::lists(cases, Options::default(), &target, lower::STAGING_BYTES).remove(0)
}

fn assert_no_finding(runner: &mut Runner, count: usize, batch_size: usize) {
    let cases: Vec<_> = random_cases(1, count).collect();
    let mut passed = 0;
    for batch in cases.chunks(batch_size) {
        for (case, observation) in batch.iter().zip(run_batch(runner, batch)) {
            match verdict(runner, case, &observation) {
                Verdict::Finding(finding) => {
                    panic!("{}\n{}", finding.summary, case.to_toml())
                }
                other => passed += usize::from(other == Verdict::Pass),
            }
        }
    }
    assert!(passed > count / 2, "only {passed} of {count} passed");
}

fn assert_recordings_repeat(runner: &mut Runner) {
    for (name, file) in FAMILIES.iter().flat_map(|family| recordings(family)) {
        let (recorded, seen) = (file.observed.unwrap().observation, runner.run(&file.case));
        assert_eq!(
            (seen.failure, seen.runs.len()),
            (None, file.case.bindings().len()),
            "{name}"
        );
        assert!(
            seen.runs
                .iter()
                .all(|run| run.words == recorded.runs[0].words),
            "{name}"
        );
    }
}

#[test]
fn a_batched_case_is_cut_into_the_lists_that_a_campaign_ran() {
    let case = |seed| {
        let text = format!(
            "version = 1
            texture = {{ resource = 'array', format = 'f32', extent = [512, 512], pattern = 'ramp', seed = {seed} }}
            fetch = {{ at = [[0.5, 0.5]] }}"
        );
        text.parse::<Case>().unwrap()
    };
    let cases: Vec<_> = (0..24).map(case).collect();
    let mut runner = simulator("");
    let mut staging = runner.staging(lower::BATCH_STAGING_BYTES).unwrap();
    staging.load(&cases, &runner.target(true));
    let batched = Case {
        earlier: cases[..23].to_vec(),
        batched: true,
        ..cases[23].clone()
    };
    let (_, replayed) = lower::sequence(&batched, &runner.target(true));
    let ran = Vec::from_iter(staging.lists.iter().map(|it| it.list.cases.len()));
    assert_eq!(ran, [15, 9]);
    assert!(replayed.iter().map(|it| it.cases.len()).eq(ran));
}

#[test]
fn random_cases_pass_alone_and_in_batches() {
    assert_no_finding(&mut simulator(""), 1500, 1);
    assert_no_finding(&mut simulator(""), 3000, 256);
}

#[test]
fn cases_free_all_that_they_make_whichever_call_is_refused() {
    let mut cases: Vec<_> = random_cases(6, 200).collect();
    for &allocator in Allocator::ALL {
        cases.extend(crate::testing::cases_with_allocator(7, allocator).take(4));
    }
    for faults in [
        "",
        "cuTexObjectCreate=1",
        "cuLaunchKernel=1",
        "cuMemMap=2",
        "cuMemSetAccess=1",
        "cuMipmappedArrayGetLevel=1",
        "cuArrayGetPlane=1",
        "cuArrayGetMemoryRequirements=1",
        "cuArrayGetSparseProperties=1",
        "cuMemCreate=2",
        "cuMemMapArrayAsync=1",
        "cuMemHostGetDevicePointer=1+1",
    ] {
        let mut runner = simulator(faults);
        // The first round also makes what is kept from case to case.
        let [first, second] = [(); 2].map(|()| {
            cases.iter().for_each(|case| drop(runner.run(case)));
            let mut staging = Staging::default();
            staging.load(&cases, &runner.target(true));
            let _ = runner.run_batch(&mut staging, &cases);
            crate::device::sim::held()
        });
        assert_eq!(first, second, "{faults}");
    }
}

#[test]
fn cases_that_replace_an_object_share_their_wait() {
    let trace: &Trace = Box::leak(Box::default());
    let mut runner = Runner::open(&DriverName::Sim(String::new()), 0, trace).unwrap();
    let mut calls = |change: &str, cases: usize| {
        let text = format!(
            r#"version = 1
            texture = {{ resource = "linear", format = "u32", extent = [4], pattern = "random" }}
            sampler = {{ binding = "object" }}
            fetch = {{ op = "index", at = [1] }}
            step = [{{ do = "fetch" }}, {{ {change} }}, {{ do = "fetch" }}]"#
        );
        let batch = vec![text.parse().unwrap(); cases];
        let before = trace.calls_made();
        let seen = run_batch(&mut runner, &batch);
        assert!(seen.iter().all(|seen| seen.runs.len() == 2));
        trace.calls_made() - before
    };
    // Both make two objects a case, but holding one needs no wait.
    let (hold, recreate) = (r#"do = "hold", count = 1"#, r#"do = "recreate", times = 1"#);
    calls(hold, 2);
    for cases in [1, 20] {
        assert_eq!(calls(recreate, cases), calls(hold, cases) + 1);
    }
}

#[test]
fn only_long_launches_that_later_cases_cannot_disturb_go_to_a_side_stream() {
    let side_streams = |binding: &str, more: &str, cases: usize| {
        let text = format!(
            r#"version = 1
            texture = {{ resource = "linear", format = "u32", extent = [4], pattern = "random" }}
            sampler = {{ binding = "{binding}" }}
            fetch = {{ op = "index", at = [1] }}
            {more}"#
        );
        let mut runner = simulator("");
        let batch = vec![text.parse().unwrap(); cases];
        let seen = run_batch(&mut runner, &batch);
        assert!(seen.iter().all(|seen| seen.failure.is_none()));
        let is_side = |(_, op): &&(_, Op)| matches!(op, Op::Keep(Kept::Stream(1..), _));
        lowered(&batch).ops.iter().filter(is_side).count()
    };
    let long = r#"kernel = { trips = 16, handles = "parameter" }"#;
    assert_eq!(side_streams("object", long, 3), 3);
    assert_eq!(side_streams("object", "kernel = { trips = 16 }", 3), 1);

    assert_eq!(side_streams("object", long, 1), 0);
    assert_eq!(side_streams("object", "kernel = { trips = 16 }", 1), 0);
    assert_eq!(side_streams("object", &long.replace("16", "2"), 3), 0);
    assert_eq!(side_streams("reference", "kernel = { trips = 16 }", 3), 0);
    assert_eq!(
        side_streams("object", &long.replace("parameter", "constant"), 3),
        0
    );
    let write = r#"step = [{ do = "fetch" }, { do = "write", pattern = "zero" }]"#;
    assert_eq!(side_streams("object", &format!("{long}\n{write}"), 3), 0);
}

#[test]
fn no_result_depends_on_the_options() {
    let mut runner = simulator("");
    let cases: Vec<_> = random_cases(2, 400).collect();
    for (index, case) in cases.iter().enumerate() {
        let earlier = cases[index.saturating_sub(index % 3)..index].to_vec();
        let usual = runner.run(case);
        for options in case.options.plainer() {
            let other = Case {
                options,
                earlier: earlier.clone(),
                batched: true,
                ..case.clone()
            };
            let seen = runner.run(&other);
            assert_eq!(
                (&seen.runs, &seen.failure),
                (&usual.runs, &usual.failure),
                "{}",
                other.to_toml()
            );
        }
    }
}

#[test]
fn a_case_that_may_fault_a_gpu_or_corrupt_the_heap_is_not_run_on_one() {
    for text in [
        include_str!("../../../crash-repros/gradient-overwrites-lanes.toml"),
        include_str!("../../../crash-repros/list-overflows-heap.toml"),
    ] {
        let (case, mut runner): (Case, _) = (text.parse().unwrap(), simulator(""));
        let has_results = |seen: &Observation| !seen.runs.is_empty() || !seen.dumps.is_empty();
        assert!(has_results(&runner.run(&case)));
        runner.device.info.environment.simulated = false;
        let seen = runner.run(&case);
        assert!(!has_results(&seen) && matches!(seen.failure, Some(Failure::Unsupported { .. })));
    }
}

#[test]
fn the_simulator_returns_the_recorded_bits() {
    assert_recordings_repeat(&mut simulator(""));
}

#[test]
fn a_case_larger_than_the_buffers_gets_its_own() {
    let case: Case = r#"version = 1
        texture = { resource = "linear", format = "u32", extent = [9000000], pattern = "random" }
        sampler = { binding = "object" }
        fetch = { op = "index", at = [0, 8999999] }"#
        .parse()
        .unwrap();
    let expected = crate::model::expected(&case).unwrap()[0]
        .iter()
        .flat_map(|slot| slot.words)
        .collect();
    assert_eq!(
        simulator("").run(&case).runs[0].words,
        crate::case::Words::All(expected)
    );
}

#[test]
fn a_batch_counts_an_allocators_padding() {
    let fitting = ["plain", "pitched"].map(|allocator| {
        let case = |nth: u32| crate::testing::far_into_narrow_rows(nth << 22, allocator);
        let cases = [5, 6, 7].map(|nth| case(nth).parse().unwrap());
        lowered(&cases).cases.len()
    });
    assert_eq!(fitting, [3, 2]);
}

#[test]
fn the_kernels_named_ahead_are_those_that_are_launched() {
    let (target, mut counts) = (
        simulator("").target(true),
        std::collections::BTreeSet::new(),
    );
    for case in random_cases(5, 500) {
        let (named, list) = (target.programs(&case), lowered(&[case]));
        let loaded = list.ops.iter().filter_map(|(_, op)| match op {
            Op::Keep(Kept::Kernel(program), _) if !program.sites.is_empty() => Some(&**program),
            _ => None,
        });
        assert!(named.is_empty() || loaded.clone().all(|it| named.contains(it)));
        assert!(
            named
                .iter()
                .all(|it| loaded.clone().any(|other| other == it))
        );
        counts.insert(named.len());
    }
    assert_eq!(counts, [0, 1, 2].into());
}

#[test]
fn cases_in_a_row_share_equal_texels_and_no_others() {
    let case = |extent: &str, pattern: &str, filter: &str| -> Case {
        format!(
            r#"version = 1
            texture = {{ resource = "array", shape = "2d", format = "u8", channels = 1, extent = {extent}, pattern = "{pattern}" }}
            sampler = {{ binding = "object", filter = "{filter}" }}
            fetch = {{ op = "tex", at = [[0.5, 0.5]] }}"#
        )
        .parse()
        .unwrap()
    };
    for (next, shares) in [
        (case("[64, 32]", "ramp", "linear"), true),
        (case("[32, 64]", "ramp", "point"), false),
        (case("[64, 32]", "random", "point"), false),
    ] {
        let never_launched = case("[200000, 1]", "ramp", "point");
        let list = lowered(&[case("[64, 32]", "ramp", "point"), never_launched, next]);
        let texels = list
            .buffers
            .iter()
            .filter(|it| matches!(it.contents, Contents::Texels(..)));
        assert_eq!(texels.count(), if shares { 1 } else { 2 });
    }
    let patterns = ["ramp", "random", "ramp"];
    let interrupted = lowered(&patterns.map(|pattern| case("[64, 32]", pattern, "point")));
    let is_texels = |it: &&lower::Buffer| matches!(it.contents, Contents::Texels(..));
    assert_eq!(interrupted.buffers.iter().filter(is_texels).count(), 2);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_passes_random_cases_alone_and_in_batches() {
    assert_no_finding(&mut gpu(), 1500, 1);
    assert_no_finding(&mut gpu(), 3000, 256);
}

#[test]
#[ignore = "needs a Hopper GPU"]
fn gpu_returns_the_recorded_bits() {
    assert_recordings_repeat(&mut gpu());
}
