//! A driver that mends a known deviation passes, and is told so.

use super::recorded;
use crate::{
    case::{Address, Binding, Case, Named, Observation, Observed, Op, Words},
    device::judge::{Mended, Oracle},
    model::deviation::{self, Deviation, Deviations},
    testing::{random_cases, simulator},
};

/// One run without a race or a corrupted heap shows nothing.
fn steady() -> impl Iterator<Item = Deviation> {
    Deviation::ALL.iter().copied().filter(|it| !it.is_erratic())
}

/// Runs cases on a simulator with these poses, and gives the oracle that suits it.
fn run(poses: &str, cases: &[Case]) -> (Oracle, Vec<Observation>) {
    let mut runner = simulator(poses);
    let seen = cases.iter().map(|case| runner.run(case)).collect();
    let info = &runner.device.info;
    (Oracle::new(None, &info.environment, info.limits), seen)
}

#[test]
fn each_mended_deviation_is_the_only_one_that_is_gone() {
    let files: Vec<_> = steady().map(recorded).collect();
    let cases: Vec<_> = files.iter().map(|file| file.case.clone()).collect();
    for mended in steady().map(Some).chain([None]) {
        let pose = mended.map_or(String::new(), |it| format!("mended-{it}"));
        let (oracle, seen) = run(&pose, &cases);
        let mut gone = Vec::new();
        for (file, seen) in files.iter().zip(&seen) {
            assert_eq!(
                oracle.judge(&file.case, seen).verdict.finding(),
                None,
                "{pose}"
            );
            gone.extend(oracle.mended(&file.case, file.observed.as_ref().unwrap(), seen));
        }
        // The cases of other getters show one deviation too.
        gone.dedup();
        let expected = mended.map(|deviation| Mended {
            deviation,
            remains_for: None,
        });
        assert_eq!(gone, Vec::from_iter(expected));
    }
}

/// Generated cases have many deviations at once, with steps and arithmetic around them.
#[test]
fn generated_cases_pass_whichever_deviations_are_mended() {
    let can_deviate = |case: &Case| {
        let has_border_rows = |it: &crate::case::Texture| {
            it.layout.shape.axes() == 1 && it.sampler.address[1] == Address::Border
        };
        let is_wide = |it: &crate::case::Texture| it.layout.extent[0] > 131_000;
        let has_view = |it: &crate::case::Texture| it.view.is_some() && it.layout.shape.is_cube();
        let is_small = case.textures.iter().all(|it| it.layout.bytes() < 4 << 20);
        is_small
            && (case
                .textures
                .iter()
                .any(|it| has_border_rows(it) || is_wide(it) || has_view(it))
                || case.fetches.iter().any(|it| it.instruction.op == Op::Query)
                || deviation::refuses(case)
                || !deviation::rewritten(case).is_empty())
    };
    let cases: Vec<_> = random_cases(3, 6000).filter(can_deviate).collect();
    let shown_under = |mended: Deviations| {
        let poses: Vec<_> = mended.iter().map(|it| format!("mended-{it}")).collect();
        let (oracle, seen) = run(&poses.join(","), &cases);
        let mut shown = Deviations::NONE;
        for (case, seen) in cases.iter().zip(&seen) {
            let judgement = oracle.judge(case, seen);
            assert_eq!(
                judgement.verdict.finding(),
                None,
                "{poses:?}\n{}",
                case.to_toml()
            );
            shown = shown | judgement.shown;
        }
        assert_eq!(shown & mended, Deviations::NONE, "{poses:?}");
        shown
    };
    let shown = shown_under(Deviations::NONE);
    assert!(
        shown.iter().count() >= 10,
        "{:?}",
        Vec::from_iter(shown.iter())
    );
    for deviation in shown.iter() {
        shown_under(Deviations::from_iter([deviation]));
    }
    shown_under(steady().collect());
}

#[test]
fn a_driver_may_mend_one_binding_and_round_in_its_own_way_but_not_leave_the_documents() {
    let case: Case = "version = 1
        texture = { resource = 'array', format = 'f32', extent = [2], values = [1, 2] }
        sampler = { filter = 'linear', address = ['clamp', 'border'] }
        fetch = { at = [1.0] }"
        .parse()
        .unwrap();
    let cases = std::slice::from_ref(&case);
    let ((oracle, mut seen), (_, mended)) =
        (run("", cases), run("mended-unused-axis-border", cases));
    let Words::All(right) = &mended[0].runs[0].words else {
        panic!("a run is whole")
    };
    let recording = Observed {
        environment: simulator("").device.info.environment,
        observation: seen[0].clone(),
    };
    let for_objects = Mended {
        deviation: Deviation::UnusedAxisBorder,
        remains_for: Some(Binding::Reference),
    };
    for (error, name, gone) in [
        (0, "known-deviation", &[for_objects][..]),
        (1, "known-deviation", &[for_objects]),
        (1 << 20, "finding", &[]),
    ] {
        let mut words = right.clone();
        words[0] += error;
        seen[0].runs[0].words = Words::All(words);
        assert_eq!(oracle.judge(&case, &seen[0]).verdict.name(), name);
        assert_eq!(oracle.mended(&case, &recording, &seen[0]), gone);
    }
}
