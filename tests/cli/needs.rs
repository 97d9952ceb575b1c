//! Bugs are told apart by all that they need: sizes, positions and kinds of texture, as well as features.

use crate::{
    common::{Folder, Ran, in_parallel, in_repository},
    faults::saved,
};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

const SAMPLER_BUGS: [&str; 8] = [
    "sampler:half-bias",
    "sampler:whole-least-level",
    "sampler:higher-most-level",
    "sampler:low-anisotropy",
    "sampler:blue-as-alpha",
    "sampler:positive-red",
    "sampler:y-wrap-as-border",
    "sampler:z-mirror-as-x",
];

/// A folder whose `./driver.so` is `tests/data/drivers/planted.c`.
fn with_planted_driver() -> Folder {
    let folder = Folder::new();
    let source = std::fs::read_to_string(in_repository("tests/data/drivers/planted.c"));
    folder.build_driver(&source.unwrap());
    folder
}

fn run_planted(folder: &Folder, bugs: &str, arguments: &str) -> Ran {
    let mut command = folder.command(&format!("{arguments} --driver ./driver.so"));
    command.env("PLANTED", bugs).output().unwrap().into()
}

fn needs_of(folder: &Folder, out: &str) -> Vec<String> {
    let [path] = &folder.files(out)[..] else {
        panic!("{:?}", folder.files(out))
    };
    let file: toml::Table = folder.read(path).parse().unwrap();
    file["finding"]["needs"].clone().try_into().unwrap()
}

#[test]
fn a_bug_of_wide_cubemaps_is_new_beside_one_of_two_faces_and_merge_keeps_both() {
    let folder = Folder::new();
    let fuzz = |faults: &str, options: &str| {
        folder.run(&format!(
            "fuzz --driver sim:{faults} --cases 1000 {options}"
        ))
    };
    fuzz("wrong-cube-face", "--seed 1 --out faces").exits(1);
    assert!(needs_of(&folder, "faces").contains(&"face = +y, -y".into()));
    fuzz("wrong-cube-face", "--seed 2 --baseline faces --out same").exits(0);

    // The files of earlier releases list no needs.
    let path = folder.files("faces").remove(0);
    let mut file: toml::Table = folder.read(path).parse().unwrap();
    file["finding"].as_table_mut().unwrap().remove("needs");
    folder.write("earlier/cube.toml", file.to_string());
    for baseline in ["faces", "earlier"] {
        let out = format!("new-to-{baseline}");
        let options = format!("--seed 2 --baseline {baseline} --out {out}");
        fuzz("wrong-cube-face,blank-wide-cubes", &options)
            .exits(1)
            .says("] 1 new finding");
        folder
            .run(&format!("replay --driver sim:wrong-cube-face {out}"))
            .exits(0);
        folder
            .run(&format!("replay --driver sim:blank-wide-cubes {out}"))
            .exits(1);
    }

    fuzz("blank-wide-cubes", "--seed 1 --out wide").exits(1);
    assert!(needs_of(&folder, "wide").contains(&"width >= 4".into()));
    fuzz("blank-wide-cubes", "--seed 2 --out wide-again").exits(1);
    for merge in ["faces wide wide-again --out merged", "wide --out merged"] {
        folder.run(&format!("merge {merge}")).exits(1);
        let findings = folder.files("merged").into_iter();
        let findings = findings.filter(|path| path.extension().unwrap() == "toml");
        assert_eq!(findings.count(), 2, "{merge}");
    }
}

#[test]
fn a_baseline_of_either_of_two_bugs_that_differ_in_a_size_or_position_fails_only_on_the_other() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
    let pairs = ["width", "height", "x", "y"].map(|dimension| {
        let most = random.random_range(1..6);
        let least = most + random.random_range(1..6);
        let bugs = [
            format!("wrong-at:{dimension}::{most}"),
            format!("wrong-at:{dimension}:{least}:"),
        ];
        (bugs, random.random::<u16>())
    });
    in_parallel(&pairs, |(bugs, seed)| {
        let folder = Folder::new();
        let fuzz = |faults: &str, options: String| {
            let aim = "--only shape=2d --cases 256 --threads 1";
            folder.run(&format!("fuzz --driver sim:{faults} {aim} {options}"))
        };
        for (own, other) in [(0, 1), (1, 0)] {
            fuzz(&bugs[own], format!("--seed {seed} --out {own}"))
                .exits(1)
                .says("] 1 finding");
            let night = |out: &str| format!("--seed {seed}1 --baseline {own} --out {own}-{out}");
            fuzz(&bugs[own], night("same")).exits(0);
            for (faults, out) in [(bugs[other].clone(), "other"), (bugs.join(","), "both")] {
                fuzz(&faults, night(out) + " --stop-at-first").exits(1);
                let replay = format!("replay {own}-{out} --driver sim:");
                folder.run(&format!("{replay}{}", bugs[other])).exits(1);
                folder.run(&format!("{replay}{}", bugs[own])).exits(0);
            }
        }
        let names =
            ["0", "1"].map(|out| folder.files(out).remove(0).file_name().unwrap().to_owned());
        assert_eq!(names[0], names[1], "{bugs:?} must have the same features");
    });
}

#[test]
#[ignore = "slow: hundreds of failures that nothing predicts"]
fn slow_eight_sampler_bugs_that_no_catalogue_lists_get_a_finding_each() {
    let folder = with_planted_driver();
    run_planted(
        &folder,
        &SAMPLER_BUGS.join(","),
        "fuzz --seed 1 --threads 1 --cases 2500",
    )
    .exits(1);
    let saved = saved(&folder);
    assert!(saved.len() <= 16, "{saved:#?}");
    for bug in SAMPLER_BUGS {
        let ran = run_planted(&folder, bug, "replay crash-repros");
        assert_eq!(ran.code, 1, "none of {saved:#?} shows {bug}");
    }
}

#[test]
fn an_accepted_crash_of_one_texel_textures_costs_few_cases() {
    let folder = with_planted_driver();
    let fuzz = |options: &str| run_planted(&folder, "one-texel-crash", &format!("fuzz {options}"));
    fuzz("--seed 1 --cases 100000 --stop-at-first --out accepted").exits(1);
    assert!(needs_of(&folder, "accepted").contains(&"width <= 1".into()));

    let night = "--seed 1 --cases 8000 --baseline accepted --out night";
    fuzz(night)
        .exits(0)
        .says("skipped near the device fault crash+");
    let record: Value = serde_json::from_str(&folder.read(&folder.files("night/runs")[0])).unwrap();
    let signature = record["accepted"][0]["signature"].as_str().unwrap();
    assert_eq!(record["skipped_by_finding"][signature], record["skipped"]);
    assert!(
        (1..=400).contains(&record["skipped"].as_u64().unwrap()),
        "{record}"
    );
}

#[test]
fn a_finding_of_an_earlier_release_accepts_its_own_bug() {
    let baseline = in_repository("tests/data/earlier-findings");
    let fuzz = "fuzz --driver sim:border-as-clamp --only resource=pitch2d --seed 1 --cases 2000 --baseline";
    Folder::new()
        .run_on(fuzz, baseline)
        .exits(0)
        .says("still reproduces; it explains");
}

#[test]
#[ignore = "slow: ten campaigns"]
fn slow_a_failure_that_needs_the_calls_before_it_is_minimized_with_them() {
    let seeds: Vec<u32> = (1..=10).collect();
    in_parallel(&seeds, |seed| {
        let folder = with_planted_driver();
        let fuzz = format!("fuzz --seed {seed} --threads 1 --cases 100000 --stop-at-first");
        run_planted(&folder, "stale-mirror", &fuzz).exits(1);
        let (_, file) = folder.only_finding();
        let earlier = file
            .get("earlier")
            .map_or(0, |it| it.as_array().unwrap().len());
        assert!(
            earlier <= 3 && file["finding"]["minimized"].as_bool() == Some(true),
            "{file}"
        );
        run_planted(&folder, "stale-mirror", "replay crash-repros").exits(1);
        run_planted(&folder, "", "replay crash-repros").exits(0);
    });
}

#[test]
fn no_command_takes_a_steady_neighbour_for_a_leak_and_each_says_that_it_could_not_check() {
    let folder = with_planted_driver();
    folder.write(
        "many.toml",
        "version = 1
        texture = { resource = 'array', format = 'f32', extent = [1], values = [1.0] }
        sampler = { binding = 'object' }
        fetch = { at = [[0.5]] }
        step = [{ do = 'fetch' }, { do = 'recreate', times = 20000 }]",
    );
    let fuzz = "fuzz --only many-objects --only step=recreate --seed 1 --cases 16";
    run_planted(&folder, "neighbour", fuzz)
        .exits(0)
        .says("possible leaks could not be checked");
    assert!(!folder.path("crash-repros").exists());
    for command in ["replay", "explain"] {
        run_planted(&folder, "neighbour", &format!("{command} many.toml"))
            .exits(2)
            .says("a leak could not be checked");
        folder
            .run(&format!("{command} many.toml --driver sim:leak"))
            .exits(1);
    }
}
