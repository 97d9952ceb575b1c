use crate::common::{Folder, Ran};
use serde_json::Value;

fn counts(ran: Ran) -> [Value; 5] {
    let record = ran.exits(0).json().remove(0);
    [
        "cases",
        "families",
        "feature_pairs",
        "misuse",
        "combinations",
    ]
    .map(|key| record[key].clone())
}

#[test]
fn a_clean_run_leaves_nothing_behind_and_says_it_is_simulated() {
    let folder = Folder::new();
    let ran = folder
        .run("fuzz --driver sim --cases 600 --seed 1")
        .exits(0)
        .says("600 cases")
        .says("0 findings");
    assert!(ran.out.lines().all(|line| line.starts_with("[simulated] ")));
    assert!(!folder.path("crash-repros").exists());
}

#[test]
fn the_seed_and_shard_decide_the_cases_and_threads_do_not() {
    let folder = Folder::new();
    let run = |options: &str| {
        counts(folder.run(&format!("fuzz --driver sim --json --cases 6000 {options}")))
    };
    let first = run("--seed 1 --shard 0/2 --threads 1");
    assert_eq!(first, run("--seed 1 --shard 0/2 --threads 5"));
    assert_ne!(first, run("--seed 1 --shard 1/2"));
    assert_ne!(first, run("--seed 2 --shard 0/2"));
}

#[test]
fn only_and_skip_decide_which_faults_a_campaign_can_meet() {
    let run = |aim: &str| {
        let fuzz = "fuzz --driver sim:wrong-cube-face --cases 1500 --stop-at-first";
        Folder::new().run(&format!("{fuzz} {aim}"))
    };
    run("--skip shape=cube --skip Shape=Cube_Layered").exits(0);
    run("--only resource=linear,resource=pitch2d").exits(0);
    run("--only shape=cube --only reference").exits(1);
    run("--only shape=cub").exits(2).says("shape=cube");
    let ran = run("--only shape=cube --skip cube");
    ran.exits(2).says("nothing to generate");
}

/// A library's kernels are compiled ahead, as a GPU's are. This one cannot link on a process's
/// first thread, which is where the worker would.
#[test]
fn the_worker_loads_cubins_that_another_process_linked() {
    let folder = Folder::new();
    folder.wrap_simulator("cuLinkComplete", "if (gettid() == getpid()) return 801");
    let ran = folder.run("fuzz --driver ./driver.so --only load=cubin --cases 256 --json");
    let record = ran.exits(0).json().remove(0);
    assert!(record["kernels"].as_u64() > Some(20), "{record}");
    assert_eq!(record["unsupported"], 0, "{record}");
}

#[test]
fn a_corpus_carries_coverage_into_the_next_run() {
    let folder = Folder::new();
    let pairs = |options: &str| {
        counts(folder.run(&format!("fuzz --driver sim --json {options}")))[2].as_u64()
    };
    let first = pairs("--seed 1 --cases 1000 --corpus corpus");
    assert!(pairs("--seed 2 --cases 50") < first);
    assert!(pairs("--seed 2 --cases 50 --corpus corpus") >= first);
}

#[test]
fn border_as_clamp_shrinks_to_one_fetch_and_keeps_its_original() {
    let folder = Folder::new();
    folder
        .run("fuzz --driver sim:border-as-clamp --seed 1 --cases 20000 --stop-at-first")
        .exits(1);
    let (path, file) = folder.only_finding();
    assert_eq!(file["fetch"]["at"].as_array().unwrap().len(), 1);
    assert!(file["texture"]["values"].as_array().unwrap().len() <= 4);
    assert_eq!(
        path.file_stem().unwrap().to_str(),
        file["finding"]["signature"].as_str()
    );
    assert_eq!(file["finding"]["confirmed"].as_bool(), Some(true));
    assert_ne!(file["finding"]["expected"], file["finding"]["got"]);
    folder
        .run_on("replay --driver sim:border-as-clamp", &path)
        .exits(1);
    folder.run_on("replay --recorded", &path).exits(1);
    folder.run_on("replay --driver sim", &path).exits(0);
    folder
        .run("replay --driver sim:border-as-clamp crash-repros/originals")
        .exits(1);
}

#[test]
fn all_devices_are_those_that_are_visible() {
    let folder = Folder::new();
    let mut command = folder.command("fuzz --driver sim --device all --cases 300 --json");
    let ran: Ran = command
        .env("TEXFUZZ_SIM_DEVICES", "4")
        .env("CUDA_VISIBLE_DEVICES", "3,1")
        .output()
        .unwrap()
        .into();
    let [one, other] = <[Value; 2]>::try_from(ran.exits(0).json()).unwrap();
    assert_ne!(one["uuid"], other["uuid"]);
    assert_ne!(one["families"], other["families"]);
}

#[test]
fn bad_options_are_refused_before_any_work() {
    let folder = Folder::new();
    folder.write("file", "");
    for options in [
        "--seconds 0",
        "--seconds nan",
        "--shard 4/4",
        "--device -1",
        "--profile ampere",
        "--out file/below",
    ] {
        let ran = folder
            .run(&format!("fuzz --driver sim --cases 1 {options}"))
            .exits(2);
        assert_eq!(ran.out, "", "{options}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_campaign_has_no_finding() {
    let record = Folder::new()
        .run("fuzz --driver cuda --cases 20000 --json")
        .exits(0)
        .json()
        .remove(0);
    assert_eq!(
        (&record["cases"], &record["simulated"]),
        (&20_000.into(), &false.into())
    );
}
