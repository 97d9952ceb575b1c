//! The rules that decide a verdict, on observations that are written down.

use super::{Kind, Oracle, Verdict};
use crate::case::{
    Binding, Case, CaseFile, Environment, Failure, Observation, Readback, Run, Words,
};
use crate::model::Profile;
use {Binding::*, Kind::*};

/// The blend of 1 and 2 that Hopper gives, one that the documents allow too, and one that they do not.
const EXACT: f32 = 1.5;
const NEAR: f32 = EXACT.next_up();
const FAR: f32 = 3.0;
/// With this, Hopper blends in half of the border colour, and gives 0.75.
const DEVIATING: &str = "address = ['clamp', 'border']";

fn case(setting: &str) -> Case {
    let text = format!(
        "version = 1
         texture = {{ resource = 'array', format = 'f32', extent = [2], values = [1, 2] }}
         fetch = {{ at = [1.0], used = 1 }}
         step = [{{ do = 'fetch' }}, {{ do = 'describe' }}]
         [sampler]\nfilter = 'linear'\n{setting}"
    );
    text.parse().unwrap()
}

fn seen(runs: &[(Binding, f32)]) -> Observation {
    let run = |&(binding, value): &(_, f32)| Run {
        binding,
        step: 0,
        words: Words::All(vec![value.to_bits()]),
    };
    Observation {
        runs: runs.iter().map(run).collect(),
        ..Observation::default()
    }
}

fn oracle(asked: Option<Profile>, arch: &str) -> Oracle {
    let mut device = Environment::default();
    device.arch.push_str(arch);
    Oracle::for_recording(asked, &device)
}

/// The kind of finding, or else the verdict's name.
fn outcome(oracle: Oracle, setting: &str, seen: &Observation) -> String {
    match oracle.judge(&case(setting), seen).verdict {
        Verdict::Finding(finding) => finding.kind.to_string(),
        other => other.name().into(),
    }
}

#[test]
fn the_device_chooses_the_profile_unless_one_is_asked_for() {
    let (hopper, documented) = (Some(Profile::Hopper), Some(Profile::Documented));
    for (asked, arch, setting, value, expected) in [
        (None, "sm_90", "", EXACT, "pass"),
        (None, "sm_90", "", NEAR, "inexact"),
        (None, "sm_90", "", FAR, "wrong-value"),
        (None, "sm_100", "", NEAR, "pass"),
        (None, "sm_86", "", FAR, "wrong-value"),
        (hopper, "sm_86", "", NEAR, "inexact"),
        (documented, "sm_90", "", NEAR, "pass"),
        (None, "sm_90", DEVIATING, 0.75, "known-deviation"),
        (None, "sm_86", DEVIATING, 0.75, "known-deviation"),
        (None, "sm_86", DEVIATING, EXACT, "pass"),
        (documented, "sm_86", DEVIATING, 0.75, "wrong-value"),
        (None, "sm_90", "seamless = true", FAR, "misuse"),
    ] {
        let got = outcome(oracle(asked, arch), setting, &seen(&[(Object, value)]));
        assert_eq!(got, expected, "{asked:?} {arch} {setting} {value}");
    }
}

#[test]
fn only_a_result_that_lacks_hoppers_bits_is_held_to_a_bound() {
    for (value, counts) in [(EXACT, [1, 0, 1, 0]), (NEAR, [0, 1, 0, 1])] {
        let judgement = oracle(None, "sm_86").judge(&case(""), &seen(&[(Object, value)]));
        let it = judgement.tally();
        assert_eq!([it.exact, it.bounded, it.like_hopper, it.differing], counts);
        assert_eq!(judgement.differs(), value == NEAR);
    }
}

#[test]
fn runs_must_agree_and_the_rejected_one_is_blamed() {
    for (arch, runs, kind, blamed) in [
        ("sm_86", [(Object, EXACT), (Object, NEAR)], Unstable, 1),
        ("sm_90", [(Object, FAR), (Object, EXACT)], Unstable, 0),
        ("sm_90", [(Object, FAR), (Reference, EXACT)], WrongValue, 0),
        ("sm_90", [(Object, FAR), (Reference, FAR)], WrongValue, 0),
        ("sm_90", [(Object, NEAR), (Reference, FAR)], WrongValue, 1),
        (
            "sm_86",
            [(Object, EXACT), (Reference, NEAR)],
            BindingMismatch,
            1,
        ),
    ] {
        let verdict = oracle(None, arch).judge(&case(""), &seen(&runs)).verdict;
        let got = verdict.finding().map(|it| (it.kind, it.mismatches[0].run));
        assert_eq!(got, Some((kind, blamed)), "{arch} {runs:?}");
    }
}

#[test]
fn what_was_not_checked_never_passes_and_hides_no_finding() {
    let call = || "cuLaunchKernel".to_owned();
    let error = |code| Some(Failure::Error { call: call(), code });
    let out_of_memory = || error(2);
    for (failure, setting, runs, expected) in [
        (None, "", &[][..], "unsupported"),
        (out_of_memory(), "", &[(Object, EXACT)], "unsupported"),
        (out_of_memory(), DEVIATING, &[(Object, 0.75)], "unsupported"),
        (out_of_memory(), "", &[(Object, FAR)], "wrong-value"),
        (error(719), "", &[(Object, FAR)], "error"),
        (error(702), "", &[], "hang"),
        (error(1), "seamless = true", &[], "misuse"),
        (Some(Failure::Crash { call: call() }), "", &[], "crash"),
    ] {
        let seen = Observation {
            failure,
            ..seen(runs)
        };
        assert_eq!(outcome(oracle(None, "sm_90"), setting, &seen), expected);
    }
}

#[test]
fn a_wrong_getter_outranks_a_known_deviation() {
    let mut seen = seen(&[(Object, 0.75)]);
    seen.readbacks.push(Readback {
        binding: Object,
        step: 1,
        field: "filterMode".into(),
        set: 1,
        got: 0,
    });
    assert_eq!(
        outcome(oracle(None, "sm_90"), DEVIATING, &seen),
        "wrong-value"
    );
}

fn two_right_answers() -> (Case, Observation) {
    let file = CaseFile::parse(include_str!("../../../tests/data/two-right-answers.toml")).unwrap();
    (file.case, file.observed.unwrap().observation)
}

#[test]
fn two_launches_may_differ_only_between_the_sums_that_lanes_give() {
    let (case, recorded) = two_right_answers();
    for (asked, arch) in [
        (None, "sm_90"),
        (None, "sm_86"),
        (Some(Profile::Documented), "sm_90"),
    ] {
        for binding in [Reference, Object] {
            let mut seen = recorded.clone();
            seen.runs[1].binding = binding;
            assert_eq!(
                oracle(asked, arch).judge(&case, &seen).verdict,
                Verdict::Pass
            );

            // Result 0 has one right answer, and result 11 has no third.
            for slot in [0, 11]
                .into_iter()
                .filter(|&it| it == 0 || (asked, arch) == (None, "sm_90"))
            {
                let mut seen = seen.clone();
                if let Words::All(words) = &mut seen.runs[1].words {
                    words[4 * slot] -= 0x2000;
                }
                assert_eq!(
                    oracle(asked, arch).judge(&case, &seen).verdict.name(),
                    "finding"
                );
            }
        }
    }
}

#[test]
fn the_simulator_gives_each_right_answer_and_all_of_them_pass() {
    let (mut plain, _) = two_right_answers();
    plain.launch.repeats = 40;
    let summed: Case = format!(
        "{}\n[kernel]\nprecision = 'f32'\naccumulate = true\ntaps = 12",
        plain.to_toml()
    )
    .parse()
    .unwrap();
    let racing: Case = "version = 1
        texture = { resource = 'array', format = 'u32', extent = [1], surface = true, values = [0] }
        fetch = { at = [0.5] }
        step = [{ do = 'fetch' }, { do = 'surface', instruction = 'sust.b.1d.b32.zero', at = [[0], [0]], values = [[1], [2]] }]"
        .parse()
        .unwrap();
    let mut runner = crate::testing::simulator("");
    for case in [plain, summed, racing] {
        let mut answers = Vec::new();
        for _ in 0..20 {
            let seen = runner.run(&case);
            assert_eq!(
                crate::testing::verdict(&runner, &case, &seen),
                Verdict::Pass
            );
            answers.push(seen.dumps.last().unwrap_or(&seen.runs[0]).words.clone());
        }
        assert!(
            answers.iter().any(|it| *it != answers[0]),
            "{}",
            case.to_toml()
        );
    }
}

#[test]
fn a_refusal_is_a_finding_only_where_the_documents_promise_the_call() {
    for (format, peer, call, code, expected) in [
        ("u32", "device", "cuMemcpy2D", 1, "unsupported"),
        ("u32", "device", "cuMemcpy2DAsync", 1, "unsupported"),
        ("u32", "device", "cuMemcpy2D", 700, "finding"),
        ("u32", "pinned", "cuMemcpy2D", 1, "finding"),
        ("u32", "device", "cuMemcpy3D", 1, "finding"),
        ("bc1", "pinned", "cuMemcpy3D", 1, "unsupported"),
        ("bc1", "pinned", "cuMemcpyDtoH", 1, "finding"),
        ("bc1", "pinned", "cuArray3DCreate", 1, "finding"),
        ("u32", "pinned", "cuMemAllocAsync", 36, "unsupported"),
        ("u32", "pinned", "cuLaunchKernel", 802, "unsupported"),
        ("u32", "pinned", "cuLaunchKernel", 804, "unsupported"),
    ] {
        let text = format!(
            "version = 1
             texture = {{ resource = 'array', format = '{format}', extent = [4, 4], pattern = 'ordinary' }}
             fetch = {{ at = [[0.5, 0.5]] }}
             step = [{{ do = 'copy', route = '2d', peer = {{ memory = '{peer}' }} }}, {{ do = 'fetch' }}]"
        );
        let seen = Failure::Error {
            call: call.into(),
            code,
        };
        let judged = oracle(None, "sm_90").judge(&text.parse().unwrap(), &seen.into());
        assert_eq!(
            judged.verdict.name(),
            expected,
            "{format} {peer} {call} {code}"
        );
    }
}
