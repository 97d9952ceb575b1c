//! What a user sees of steering. How well it steers is tested beside its code.

use crate::common::Folder;
use std::fs;

#[test]
fn a_campaign_finds_a_deep_fault_and_its_finding_replays_only_there() {
    let folder = Folder::new();
    let listed = folder.run("faults --driver sim:deep:7").exits(0);
    listed.says("a fetch is wrong with ");
    // About half of all such faults show within so many cases. Which ones changes with the generator.
    let is_found = |driver: &String| {
        folder.run(&format!(
            "fuzz {driver} --seed 1 --cases 4000 --stop-at-first"
        ));
        folder.path("crash-repros").exists()
    };
    let mut drivers = (1..=24).map(|seed| format!("--driver sim:deep:{seed}"));
    let driver = drivers.find(is_found).expect("one of them is found");
    let (path, _) = folder.only_finding();
    folder.run_on(&format!("replay {driver}"), &path).exits(1);
    folder.run_on("replay --driver sim", &path).exits(0);
    let refused = folder.run("fuzz --driver sim:deep:seven --cases 1");
    refused.exits(2).says("deep:7");
}

#[test]
fn a_corpus_carries_combinations_and_a_damaged_state_is_begun_anew() {
    let folder = Folder::new();
    let combinations = |options: &str| {
        let ran = folder.run(&format!("fuzz --driver sim --json --corpus kept {options}"));
        ran.exits(0).json()[0]["combinations"].as_u64().unwrap()
    };
    let first = combinations("--seed 1 --cases 1000");
    let state = folder.path("kept/steering.state");
    let saved = fs::read(&state).unwrap();
    combinations("--seed 2 --cases 50 --only shape=cube");
    assert!(fs::read(&state).unwrap() == saved, "an aim is not steered");
    assert!(combinations("--seed 2 --cases 50") > first);
    fs::write(&state, &saved[..saved.len() / 2]).unwrap();
    assert!((1..first).contains(&combinations("--seed 2 --cases 50")));
}
