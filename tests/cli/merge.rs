use crate::common::Folder;

fn shard(folder: &Folder, index: u32, faults: &str) {
    let ran = folder.run(&format!(
        "fuzz --driver sim:{faults} --shard {index}/4 --cases 1500 --out shard-{index}"
    ));
    assert!(
        folder.path(format!("shard-{index}/runs")).exists(),
        "{}",
        ran.err
    );
}

#[test]
fn a_merge_tells_one_card_from_all_and_names_the_gaps() {
    let folder = Folder::new();
    shard(&folder, 0, "wrong-cube-face");
    shard(&folder, 1, "wrong-cube-face,border-as-clamp");
    shard(&folder, 2, "dead-device");
    let merged = folder
        .run("merge shard-0 shard-1 shard-2 shard-1 --out merged --json")
        .exits(1)
        .json()
        .remove(0);
    assert_eq!(
        (&merged["runs"], &merged["cards"], &merged["stats"]["cases"]),
        (&3.into(), &2.into(), &3000.into())
    );
    let [border, cube] = &merged["findings"].as_array().unwrap()[..] else {
        panic!("{merged}")
    };
    assert!(border["suggests"].as_str().unwrap().contains("hardware"));
    assert!(
        border["seen_on"][0]
            .as_str()
            .unwrap()
            .starts_with("shard 1/4")
            && border["seen_on"][1].is_null()
    );
    assert!(cube["suggests"].as_str().unwrap().contains("the driver"));
    let report = folder.read("merged/report.txt");
    assert!(
        report.contains("shard 3/4 of seed 0 is missing") && report.contains("checked nothing"),
        "{report}"
    );
    folder
        .run("replay --recorded merged")
        .exits(1)
        .says("2 finding");

    let again = folder
        .run("merge merged --out again --json")
        .exits(1)
        .json()
        .remove(0);
    assert_eq!(
        (&again["stats"], &again["findings"][0]["seen_on"]),
        (&merged["stats"], &border["seen_on"])
    );
}

#[test]
fn a_merge_is_clean_only_if_every_shard_checked_something() {
    let folder = Folder::new();
    folder
        .run("fuzz --driver sim --shard 0/2 --cases 100 --out a")
        .exits(0);
    folder
        .run("merge a --out merged")
        .exits(2)
        .says("shard 1/2 of seed 0 is missing");
    folder
        .run("fuzz --driver sim --shard 1/2 --cases 100 --out b")
        .exits(0);
    folder
        .run("merge a b --out merged")
        .exits(0)
        .says("200 cases");
    folder
        .run("merge a b absent --out merged")
        .exits(2)
        .says("absent");
    folder.write("b/runs/torn.json", "{");
    folder
        .run("merge a b --out merged")
        .exits(2)
        .says("torn.json");
}
