//! One bug never hides another.

use crate::{
    common::{Folder, in_parallel},
    faults::{FAULTS, saved},
};
use serde_json::Value;

pub const OTHER_FAULTS: [&str; 4] = [
    "no-1d-layers",
    "no-cubes",
    "blank-wide-cubes",
    "rare-object",
];
pub const SAMPLER_FAULTS: [&str; 8] = [
    "no-bias",
    "no-least-clamp",
    "no-most-clamp",
    "no-anisotropy",
    "no-mip-filter",
    "no-srgb",
    "no-seamless",
    "swapped-border",
];

/// Runs a campaign with all the faults. Each alone must then fail one of the saved cases.
fn assert_a_finding_for_each(faults: &[&str], cases: u32, most_files: usize) {
    let (folder, all) = (Folder::new(), faults.join(","));
    let fuzz = format!("fuzz --driver sim:{all} --seed 1 --threads 1 --cases {cases}");
    folder.run(&fuzz).exits(1);
    let saved = saved(&folder);
    assert!(saved.len() <= most_files, "{saved:?}");
    for fault in faults {
        let ran = folder.run(&format!("replay --driver sim:{fault} crash-repros"));
        assert_eq!(ran.code, 1, "none of {saved:?} shows {fault}");
    }
}

#[test]
fn eight_alike_faults_get_a_finding_each() {
    assert_a_finding_for_each(&SAMPLER_FAULTS, 1000, 12);
}

/// No error in the sampler predicts the first, and the second has all its features.
#[test]
fn a_fault_is_not_taken_for_one_with_fewer_ingredients() {
    assert_a_finding_for_each(&["wrong-mip-level", "no-bias"], 1000, 3);
}

/// Minimizing turns a cubemap into 1D layers, which fail in the same way.
#[test]
fn a_fault_is_not_minimized_into_another() {
    assert_a_finding_for_each(&["no-1d-layers", "no-cubes"], 300, 2);
}

/// A query alone passes, but a surface step beside it meets the same fault as a fetch.
#[test]
fn a_surface_step_beside_a_query_is_no_second_finding() {
    let folder = Folder::new();
    let fuzz = |options: &str| {
        folder.run(&format!(
            "fuzz --driver sim:no-1d-layers --cases 64 --seed 1 --only shape=1d-layered {options}"
        ))
    };
    fuzz("--only op=level").exits(1);
    for step in ["surface=suld", "step=write-surface"] {
        fuzz(&format!(
            "--only op=query --only {step} --baseline crash-repros --out night"
        ))
        .exits(0);
    }
}

/// The documents leave open what a steep anisotropic fetch blends, and a layer past the last.
#[test]
fn a_gross_fault_is_not_left_as_an_inexact_one() {
    for (shape, sampler, fetch) in [
        (
            "cube",
            "anisotropy = 2",
            "op = 'grad', dx = [[0, 0, 0]], dy = [[0, 15.5, 0]]",
        ),
        ("cube-layered", "", "layer = [1]"),
    ] {
        let folder = Folder::new();
        let case = format!(
            "version = 1
            texture = {{ resource = 'array', shape = '{shape}', format = 'f32', extent = [1, 1], values = [0, 0, 2, 0, 0, 0] }}
            sampler = {{ {sampler} }}
            fetch = {{ at = [[0, 3.5, 0]], {fetch} }}"
        );
        folder.write("loose.toml", case);
        let run = |command| folder.run(&format!("{command} --driver sim:wrong-cube-face"));
        run("replay loose.toml").exits(1).says("inexact");
        run("minimize loose.toml --out small.toml").exits(1);
        let small: toml::Table = folder.read("small.toml").parse().unwrap();
        let signature = small["finding"]["signature"].as_str();
        assert_eq!(signature, Some("wrong-value+shape=cube"));
    }
}

fn conform(folder: &Folder, faults: &str, options: &str, code: i32) -> Value {
    let ran = folder.run(&format!("conform --json --driver sim:{faults} {options}"));
    ran.exits(code).json().remove(0)
}

#[test]
fn a_baseline_accepts_no_alike_fault() {
    for (first, second, only) in [
        ("no-least-clamp", "no-bias", "--only lod-bias"),
        ("no-1d-layers", "no-cubes", "--only format=snorm8"),
    ] {
        let (folder, both) = (Folder::new(), format!("{first},{second}"));
        let mut report = conform(&folder, first, only, 1);
        let options = format!("{only} --baseline accepted.json");
        folder.write("accepted.json", report.to_string());
        let again = conform(&folder, first, &options, 0);
        assert_eq!(again["accepted"], report["finding"]);
        let worse = conform(&folder, &both, &options, 1);
        assert!(worse["accepted"].as_u64() <= report["finding"].as_u64());

        // Version 0.1.0 wrote only the signatures.
        report.as_object_mut().unwrap().remove("failing_cases");
        folder.write("accepted.json", report.to_string());
        let ran = folder.run(&format!("conform --driver sim:{both} {options}"));
        let ran = ran.exits(1).says("Accepted: ");
        assert_eq!(ran.err.matches("holds only signatures").count(), 1);
    }
}

/// A baseline can accept a run only if it lists every case that fails in it. For each such pair,
/// `conform` runs with that baseline. It must then fail, as it does for any case that is not listed.
#[test]
#[ignore = "slow: runs all of conform with each fault"]
fn slow_a_baseline_of_one_fault_accepts_no_other() {
    let planted = FAULTS.map(|(fault, _)| fault);
    let faults = [&planted[..], &SAMPLER_FAULTS, &OTHER_FAULTS].concat();
    let run = |fault: &str, baseline: &str| {
        let folder = Folder::new();
        folder.write("baseline", baseline);
        let options = "--json --timeout 1 --baseline baseline";
        folder.run(&format!("conform --driver sim:{fault} {options}"))
    };
    let mut seen = in_parallel(&faults, |&fault| (fault, run(fault, "").json().remove(0)));
    assert!(seen.iter().all(|(_, report)| report["not_run"] == 0));
    seen.retain(|(_, report)| report["finding"] != 0);
    assert!(seen.len() > 40, "conform sees only {} faults", seen.len());

    let mut close = Vec::new();
    for (first, baseline) in &seen {
        for (second, report) in seen.iter().filter(|(second, _)| second != first) {
            let mut failing = report["failing_cases"].as_object().unwrap().keys();
            if failing.all(|case| baseline["failing_cases"].get(case).is_some()) {
                close.push((first, second, baseline));
            }
        }
    }
    assert!(!close.is_empty());
    let accepted = in_parallel(&close, |&(first, second, baseline)| {
        (run(second, &baseline.to_string()).code != 1).then_some((first, second))
    });
    let accepted: Vec<_> = accepted.into_iter().flatten().collect();
    assert!(accepted.is_empty(), "{accepted:?}");
    println!("{} faults, {} close pairs", seen.len(), close.len());
}
