//! Other GPUs, drivers and machines, which the simulator poses as.

use crate::{
    common::Folder,
    faults::{saved, signature_of},
};
use serde_json::Value;

fn campaign(folder: &Folder, driver: &str, more: &str, code: i32) -> Value {
    let arguments = format!("fuzz --driver sim:{driver} --seed 1 --threads 1 --json {more}");
    folder.run(&arguments).exits(code).json().remove(0)
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

/// Levels and planes have deviations with no one value, which count as bounded.
#[test]
fn a_gpu_with_hoppers_bits_needs_no_bounds() {
    let record = campaign(
        &Folder::new(),
        "sm_86",
        "--cases 2000 --skip allocator=mip-level --skip allocator=video",
        0,
    );
    assert_eq!(record["profile"], "hopper-first");
    assert_eq!(record["differences"]["cases"], 0);
    for (family, tally) in record["families"].as_object().unwrap() {
        assert_eq!(tally["bounded"], 0, "{family}");
        assert_eq!(tally["like_hopper"], tally["exact"], "{family}");
    }
}

#[test]
fn a_low_bit_that_changes_with_the_run_or_the_multiprocessor_is_unstable() {
    for fault in ["rare-low-bit", "weak-multiprocessor"] {
        let (folder, driver) = (Folder::new(), format!("sm_86,{fault}"));
        let record = campaign(&folder, &driver, "--cases 200000 --stop-at-first", 1);
        let finding = &record["findings"][0];
        assert_eq!(finding["kind"], "unstable", "{finding}");
        assert!(
            finding["minimized"] == true && finding["confirmed"] == true,
            "{finding}"
        );
        folder.run("replay --recorded crash-repros").exits(1);
    }
}

#[test]
fn a_steady_low_bit_is_counted_and_sampled_and_fails_nothing() {
    let folder = Folder::new();
    let record = campaign(&folder, "sm_86,low-bit", "--cases 6000", 0);
    let (differences, cases) = (&record["differences"], &record["differences"]["cases"]);
    assert!(count(cases) > 0 && record["cases"] == 6000, "{record}");
    // A few get that filter from a step.
    assert!(10 * count(&differences["features"]["filter=linear"]) > 9 * count(cases));
    assert!(saved(&folder).is_empty());

    let sample = "crash-repros/differences/sm_86+linear-2d+simulated.toml";
    folder.run(&format!("replay --recorded {sample}")).exits(0);
    let exactly = format!("replay --recorded --profile hopper {sample}");
    folder.run(&exactly).exits(1).says("inexact");
    let again = format!("replay --driver sim:sm_86,low-bit {sample}");
    folder.run(&again).exits(0);
    let weak = format!("replay --driver sim:sm_86,weak-multiprocessor {sample}");
    folder.run(&weak).exits(1).says("unstable");
}

#[test]
fn an_older_driver_is_given_only_what_it_has() {
    for (driver, lacked) in [
        (
            "cuda-11.4,sm_86",
            &["bc1", "unorm8", "unorm-10-10-10-2", "seamless"][..],
        ),
        ("cuda-12.2", &["unorm-10-10-10-2"]),
        ("cuda-12.4", &["unorm-10-10-10-2"]),
        ("cuda-13.0,sm_52", &[]),
    ] {
        let record = campaign(&Folder::new(), driver, "--cases 3000", 0);
        let reasons = record["unsupported_because"].to_string();
        assert!(count(&record["unsupported"]) < 1500, "{reasons}");
        assert_eq!(
            reasons.contains("needs CUDA"),
            !lacked.is_empty(),
            "{reasons}"
        );
        assert!(
            lacked.iter().all(|what| reasons.contains(what)),
            "{reasons}"
        );
    }
}

#[test]
fn trouble_that_does_not_recur_is_no_finding() {
    // This short a campaign ends before it counts as having recovered from a lost server.
    for (pose, code) in [("watchdog", 0), ("mps", 2)] {
        let folder = Folder::new();
        let record = campaign(&folder, pose, "--cases 3000", code);
        assert!(
            count(&record["cases"]) > 2000 && saved(&folder).is_empty(),
            "{record}"
        );
        assert!(folder.path(".texfuzz-simulated-trouble").exists());

        let folder = Folder::new();
        folder
            .run(&format!("conform --driver sim:{pose} --only gather-flag"))
            .exits(0);
        assert!(folder.path(".texfuzz-simulated-trouble").exists());
    }
}

#[test]
fn a_launch_that_could_outlast_the_watchdog_is_withheld() {
    let folder = Folder::new();
    let case = "version = 1
        texture = { resource = 'array', format = 'f32', extent = [2], values = [1, 2] }
        fetch = { at = [0.5], used = 1 }
        kernel = { taps = 4, trips = 40000 }";
    folder.write("long.toml", case);
    folder.run("replay --driver sim long.toml").exits(0);
    let watched = folder.run("replay --driver sim:watchdog long.toml");
    watched
        .exits(2)
        .says("could outlast the display's watchdog");
}

#[test]
fn a_fault_is_confirmed_and_minimized_on_an_exclusive_device() {
    for fault in ["border-as-clamp", "ruined-context"] {
        let (folder, driver) = (Folder::new(), format!("exclusive,{fault}"));
        let record = campaign(&folder, &driver, "--cases 200000 --stop-at-first", 1);
        let finding = &record["findings"][0];
        assert!(
            finding["minimized"] == true && finding["confirmed"] == true,
            "{finding}"
        );
        assert_eq!(saved(&folder), [signature_of(fault)]);
    }
}

#[test]
fn functions_are_found_through_cu_get_proc_address() {
    let listed = Folder::new().run("devices --driver sim:proc-address --json");
    assert_eq!(
        listed.exits(0).json()[0]["missing_functions"],
        serde_json::json!([])
    );
    let record = campaign(&Folder::new(), "proc-address", "--cases 300", 0);
    assert!(count(&record["through_references"]) > 0, "{record}");
}

#[test]
fn a_dropped_border_colour_fails_on_every_architecture() {
    for arch in ["sm_86", "sm_90"] {
        let folder = Folder::new();
        let driver = format!("sim:{arch},no-border-colour");
        folder
            .run(&format!("conform --driver {driver} --only border-colour"))
            .exits(1);
        assert!(
            saved(&folder)
                .iter()
                .all(|name| name.contains("border-colour"))
        );
    }
}

#[test]
fn a_malformed_pose_is_refused() {
    let refused = |pose| {
        Folder::new()
            .run(&format!("devices --driver sim:{pose}"))
            .exits(2)
    };
    refused("sm_8.6").says("`sm_86`");
    refused("cuda-12").says("`cuda-12.2`");
}

#[test]
fn a_driver_with_stubs_gets_the_plain_calls_and_a_list_of_what_to_do() {
    let folder = Folder::new();
    let report = &folder
        .run("conform --driver sim:stubs --json")
        .exits(0)
        .json()[0];
    assert!(
        5 * count(&report["pass"]) >= 4 * count(&report["cases"]),
        "{}",
        report["pass"]
    );
    let to_do = report["to_do"].as_array().unwrap();
    let blocked: Vec<_> = to_do.iter().map(|item| count(&item["cases"])).collect();
    assert!(blocked.is_sorted_by(|a, b| a >= b), "{to_do:?}");
    let names = |call| {
        to_do
            .iter()
            .find(|item| item["what"].as_str().unwrap().contains(call))
    };
    let features = names("cuTexRefSetMaxAnisotropy").unwrap()["features"].to_string();
    assert!(features.contains("reference"), "{to_do:?}");

    let record = campaign(&folder, "stubs", "--cases 1500", 0);
    assert!(count(&record["unsupported"]) < 150 && count(&record["through_references"]) > 100);
}

#[test]
fn conform_writes_each_failing_case_and_reports_steady_differences() {
    let folder = Folder::new();
    let arguments =
        "conform --driver sim:sm_86,low-bit,wrong-cube-face --only seamless,gather-flag";
    let ran = folder
        .run(&format!("{arguments} --write-cases failing"))
        .exits(1);
    let last = ran.out.lines().last().unwrap().to_owned();
    let blocked = folder.files("failing").len();
    assert!(
        last.trim()
            .starts_with(&format!("{blocked}  fix wrong-value+shape=cube")),
        "{last}"
    );
    ran.says("steady differences from Hopper");
    assert!(!folder.files("crash-repros/differences").is_empty());
    let replayed = |driver| folder.run(&format!("replay --driver {driver} failing"));
    replayed("sim:sm_86,wrong-cube-face")
        .exits(1)
        .says(&format!("{blocked} files: {blocked} finding"));
    replayed("sim").exits(0);
    folder.write("file", "");
    folder
        .run("conform --driver sim --write-cases file")
        .exits(2)
        .says("cannot write to file");
}
