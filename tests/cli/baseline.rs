//! `fuzz --baseline`, night after night.

use crate::{
    common::{Folder, Ran},
    report::{assert_inert, row},
};
use std::fs;

const BORDER: &str = "wrong-value+resource=pitch2d+address-x=border.toml";
const TWO: &str = "border-as-clamp,wrong-cube-face";

fn fuzz(folder: &Folder, faults: &str, options: &str) -> Ran {
    folder.run(&format!(
        "fuzz --driver sim:{faults} --cases 2500 {options}"
    ))
}

/// Puts the finding that `border-as-clamp` gives in `accepted/`.
fn accept_border(folder: &Folder) {
    folder.copy_case("border-as-clamp");
    let minimize = "minimize border-as-clamp.toml --driver sim:border-as-clamp --out";
    folder
        .run(&format!("{minimize} accepted/{BORDER}"))
        .exits(1);
}

#[test]
fn only_a_third_fault_is_new_and_the_page_names_all_three() {
    let folder = Folder::new();
    fuzz(&folder, TWO, "--seed 1 --out nights/1").exits(1);
    let accepted = folder.files("nights/1");
    assert_eq!(accepted.len(), 2);

    let options = "--baseline nights/1 --junit fuzz.xml --out";
    let second = fuzz(&folder, TWO, &format!("--seed 2 --json {options} nights/2"));
    let record = second.exits(0).json().remove(0);
    for accepted in record["accepted"].as_array().unwrap() {
        let failures = &record["failures_by_finding"][accepted["signature"].as_str().unwrap()];
        assert!(
            accepted["state"] == "reproduces" && failures.as_u64() > Some(0),
            "{record}"
        );
    }
    assert!(folder.files("nights/2").is_empty());
    let xml = folder.read("fuzz.xml");
    assert!(
        xml.contains(r#"tests="3" failures="0" errors="0""#),
        "{xml}"
    );
    assert_eq!(xml.matches("<skipped").count(), 2);

    let third = fuzz(
        &folder,
        &format!("{TWO},wrong-mip-level"),
        &format!("--seed 3 {options} nights/3"),
    );
    third.exits(1).says("] 1 new finding");
    let [new] = &folder.files("nights/3")[..] else {
        panic!()
    };
    folder
        .run_on("replay --driver sim:wrong-mip-level", new)
        .exits(1);
    folder
        .run_on(&format!("replay --driver sim:{TWO}"), new)
        .exits(0);
    assert_eq!(folder.read("fuzz.xml").matches("<failure").count(), 1);

    folder
        .run("report nights --out page.html")
        .exits(0)
        .says("3 findings, 3 runs");
    let page = folder.read("page.html");
    assert_inert(&page);
    for (path, is_accepted) in [(&accepted[0], true), (&accepted[1], true), (new, false)] {
        let text = row(&page, path.file_name().unwrap().to_str().unwrap());
        let runs = if is_accepted {
            "In 3 of 3"
        } else {
            "In 1 of 3"
        };
        assert!(
            text.contains("Accepted") == is_accepted && text.contains(runs),
            "{text}"
        );
    }
}

#[test]
fn an_accepted_bug_is_not_new_beside_a_known_deviation() {
    let folder = Folder::new();
    fuzz(&folder, "no-border-colour", "--seed 1 --out accepted").exits(1);
    // Many of these cases meet `copy-ignores-height` as well.
    let both =
        "--only shape=1d-layered --only peer=device --only address-x=border --only border-colour";
    let options = format!("--seed 2 {both} --baseline accepted --out out");
    fuzz(&folder, "no-border-colour", &options).exits(0);
    assert!(folder.files("out").is_empty());
}

#[test]
fn an_accepted_finding_that_is_fixed_is_named() {
    let folder = Folder::new();
    accept_border(&folder);
    folder
        .run("fuzz --driver sim --cases 10 --baseline accepted --out out")
        .exits(0)
        .says(&format!("accepted/{BORDER} no longer reproduces"));
    folder.run("report accepted out --out page.html").exits(0);
    assert!(row(&folder.read("page.html"), BORDER).contains("no longer reproduces"));
}

#[test]
fn another_bug_with_the_same_ingredients_is_new() {
    let folder = Folder::new();
    accept_border(&folder);
    // The accepted bug becomes one that returned 7, and whose values nothing predicts.
    let path = format!("accepted/{BORDER}");
    let mut file: toml::Table = folder.read(&path).parse().unwrap();
    file["finding"].as_table_mut().unwrap().remove("acts_as");
    let word = file["observed"]["words"][0].as_str().unwrap();
    file["observed"]["words"][0] = format!("40e00000{}", &word[8..]).into();
    folder.write(&path, file.to_string());
    fuzz(
        &folder,
        "border-as-clamp",
        "--seed 1 --baseline accepted --out accepted",
    )
    .exits(1)
    .says("now fails in another way")
    .says("so the next run accepts them");
    assert_eq!(
        (folder.read(path), folder.files("accepted").len()),
        (file.to_string(), 2)
    );
}

#[test]
fn an_accepted_crash_is_avoided_until_it_is_fixed() {
    let folder = Folder::new();
    fuzz(&folder, "crash", "--seed 1 --stop-at-first --out accepted").exits(1);
    let run = |faults, options: &str| {
        let ran = fuzz(
            &folder,
            faults,
            &format!("--seed 1 --json --baseline accepted {options}"),
        );
        let record = ran.exits(0).json().remove(0);
        (
            record["accepted"][0]["state"].clone(),
            record["skipped"] != 0,
        )
    };
    assert_eq!(run("crash", ""), ("reproduces".into(), true));
    assert_eq!(
        run("crash", "--max-device-faults 1"),
        ("not-replayed".into(), true)
    );
    assert_eq!(run("", ""), ("gone".into(), false));
}

#[test]
fn a_baseline_that_cannot_be_read_stops_the_run_and_shows_in_junit() {
    let folder = Folder::new();
    folder.write("torn/a.toml", "version = ");
    folder.write("conform.json", "{}");
    for baseline in ["absent", "torn", "conform.json"] {
        folder.write("fuzz.xml", "last night's");
        let ran = fuzz(
            &folder,
            "",
            &format!("--junit fuzz.xml --baseline {baseline}"),
        );
        assert_eq!(
            ran.exits(2).says("a folder of findings").says(baseline).out,
            ""
        );
        assert!(folder.read("fuzz.xml").contains("<error"));
    }
    fuzz(&folder, "dead-device", "--junit dead.xml").exits(2);
    assert!(folder.read("dead.xml").contains("<error"));

    fs::create_dir(folder.path("empty")).unwrap();
    folder
        .run("fuzz --driver sim --cases 10 --baseline empty")
        .exits(0);
    folder.copy_unrecorded("border-as-clamp");
    fuzz(
        &folder,
        "border-as-clamp",
        "--seed 1 --stop-at-first --baseline border-as-clamp.toml",
    )
    .exits(1)
    .says("accepts no failure");
}

#[test]
fn baselines_read_alike_however_they_were_saved() {
    type Saved = fn(&str) -> Vec<u8>;
    let ways: [Saved; 2] = [
        |text| text.replace('\n', "\r").into(),
        |text| {
            let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        },
    ];
    let folder = Folder::new();
    accept_border(&folder);
    let conform = "conform --driver sim:border-as-clamp --only unaligned-offset,padded-pitch";
    let report = folder.run(&format!("{conform} --json")).exits(1).out;
    let list = format!("# Pitched memory\n{BORDER}\n");
    let finding = folder.read(format!("accepted/{BORDER}"));
    for saved in ways {
        for text in [&report, &list] {
            folder.write("baseline", saved(text));
            folder
                .run(&format!("{conform} --baseline baseline"))
                .exits(0);
        }
        folder.write("saved.toml", saved(&finding));
        folder
            .run("fuzz --driver sim:border-as-clamp --cases 10 --baseline saved.toml")
            .exits(0)
            .says("still reproduces");
    }
}

#[test]
fn an_accepted_finding_of_one_run_in_2000_is_gone_only_after_enough_runs() {
    let folder = Folder::new();
    folder.write(
        "rare.toml",
        "version = 1
        texture = { resource = 'array', format = 'f32', extent = [1], values = [1.0] }
        sampler = { binding = 'object' }
        fetch = { at = [[0.5]] }
        finding = { kind = 'error', signature = 'rare', confirmed = true, failures = 1, trials = 2000 }
        observed = { arch = 'sm_90', device = 'd', simulated = true, failed_call = 'cuTexObjectCreate', code = 1 }",
    );
    for (faults, state) in [
        ("cuTexObjectCreate=1%2000", "still reproduces"),
        ("", "no longer reproduces"),
    ] {
        folder
            .run(&format!(
                "fuzz --driver sim:{faults} --cases 10 --baseline rare.toml"
            ))
            .exits(0)
            .says(&format!("rare.toml {state}"));
    }
}
