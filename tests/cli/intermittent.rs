//! Failures that come rarely, late or only once: how they are saved, and how often they are tried.

use crate::common::{Folder, ONE_FETCH};

#[test]
#[ignore = "slow: tens of thousands of trials"]
fn slow_a_failure_of_one_object_in_thousands_replays() {
    let folder = Folder::new();
    let fuzz = "fuzz --driver sim:rare-object --seed 1 --cases 1000000 --stop-at-first";
    folder.run(fuzz).exits(1);
    let (path, file) = folder.only_finding();
    let count = |key| file["finding"][key].as_integer().unwrap();
    assert!(
        0 < count("failures") && count("failures") < count("trials"),
        "{file}"
    );
    folder
        .run_on("replay --driver sim:rare-object", &path)
        .exits(1);
}

#[test]
fn each_command_repeats_a_finding_as_its_rate_asks() {
    let folder = Folder::new();
    folder.write("rare.toml", format!("{ONE_FETCH}sampler = {{ binding = 'object' }}
        finding = {{ failures = 2, trials = 1200 }}
        observed = {{ arch = 'sm_90', device = 'd', simulated = true, failed_call = 'cuTexObjectCreate', code = 999 }}"));
    let driver = "--driver sim:cuTexObjectCreate=999%600";
    for command in ["replay", "minimize --out small.toml", "explain"] {
        folder
            .run(&format!("{command} {driver} rare.toml"))
            .exits(1);
    }
    folder.run(&format!("replay {driver} small.toml")).exits(1);
    folder
        .run("export --recorded rare.toml --out report")
        .exits(1);
    let program = folder.read("report/repro.c");
    let rounds = program.split_once("round < ").unwrap().1;
    let rounds: u32 = rounds.split(' ').next().unwrap().parse().unwrap();
    assert!(rounds > 6000, "{program}");
}

#[test]
fn a_driver_that_wears_out_is_saved_with_enough_runs() {
    let (folder, driver) = (Folder::new(), "--driver sim:cuLaunchKernel=0+45");
    folder
        .run(&format!(
            "fuzz {driver} --seed 1 --cases 300 --stop-at-first"
        ))
        .exits(1);
    folder
        .run(&format!("replay {driver} crash-repros"))
        .exits(1);
}

#[test]
#[ignore = "slow: tries for 30 s to reproduce it"]
fn slow_a_failure_that_never_recurs_says_so_and_is_kept_apart() {
    let folder = Folder::new();
    folder.wrap_simulator(
        "cuTexObjectDestroy",
        r#"if (calls == 9 && !symlink("x", "once")) return 999"#,
    );
    // An aimed campaign has no misuse, in which a failing call would be no finding.
    let ran = folder
        .run("fuzz --driver ./driver.so --seed 1 --cases 16 --skip srgb --out out --timeout 2");
    ran.exits(1).says("could not be reproduced");
    let [path] = <[_; 1]>::try_from(folder.files("out/unreproduced")).unwrap();
    let text = folder.read(&path);
    assert!(
        text.contains("unreproduced = true") && text.contains("[[earlier]]"),
        "{text}"
    );
    assert!(folder.files("out").is_empty());
    folder
        .run_on("replay --driver sim", path)
        .exits(2)
        .says("never reproduced");
    folder.run("merge out --out merged").exits(1);
    assert_eq!(folder.files("merged/unreproduced").len(), 1);
}
