use crate::common::{Folder, Ran, in_repository};
use std::{fs, process::Command};

fn names(folder: &Folder, subfolder: &str) -> Vec<String> {
    let files = folder.files(subfolder).into_iter();
    files
        .map(|path| path.file_name().unwrap().display().to_string())
        .collect()
}

/// The page's row for a finding, without its tags.
#[track_caller]
pub fn row(page: &str, name: &str) -> String {
    let rows: Vec<_> = page
        .split("<tr>")
        .filter(|row| row.contains(&format!("<code>{name}<")))
        .collect();
    assert_eq!(rows.len(), 1, "{name} in {page}");
    let cells = rows[0].split("</tr>").next().unwrap().split('<');
    let texts = cells.filter_map(|tag| Some(tag.split_once('>')?.1));
    texts.collect::<Vec<_>>().join(" ")
}

/// Only these tags, and no attribute that loads or runs anything.
#[track_caller]
pub fn assert_inert(page: &str) {
    const TAGS: &str = "!DOCTYPE html head meta title style body h1 h2 nav a p ul li pre code div table \
                        tr th td details summary figure figcaption svg rect text";
    for tag in page
        .split('<')
        .skip(1)
        .map(|rest| rest.split('>').next().unwrap())
    {
        let name = tag.trim_start_matches('/').split(' ').next().unwrap();
        assert!(TAGS.split(' ').any(|known| known == name), "{tag}");
        assert!(
            tag.contains("href=") == tag.starts_with("a href=\"#") && !tag.contains("src="),
            "{tag}"
        );
    }
    assert!(!page.contains("url(") && !page.contains("@import"));
    assert!(page.contains("default-src 'none'"));
}

#[test]
fn a_second_run_with_the_same_seed_keeps_the_first_record() {
    let folder = Folder::new();
    let fuzz = |options| folder.run(&format!("fuzz --driver sim --seed 1 --out out {options}"));
    fuzz("--cases 100").exits(0);
    let first = folder.files("out/runs").remove(0);
    let text = folder.read(&first);
    fuzz("--cases 200").exits(0);
    fuzz("--cases 300 --shard 0/1").exits(0);
    assert_eq!(
        (folder.read(first), names(&folder, "out/runs").len()),
        (text, 3)
    );

    folder
        .run("merge out --out merged")
        .exits(0)
        .says("3 runs")
        .says("600 cases");
    assert_eq!(names(&folder, "merged/runs").len(), 3);
    folder
        .run("report out merged --out page.html")
        .exits(0)
        .says("0 findings, 3 runs");
}

#[test]
fn the_page_says_where_when_and_how_often_each_finding_was_seen() {
    let folder = Folder::new();
    for (day, faults) in [
        (1, "wrong-cube-face"),
        (2, "wrong-cube-face,border-as-clamp"),
        (3, "not-supported"),
    ] {
        let out = format!("my nights/{day}");
        folder.run_on(
            &format!("fuzz --driver sim:{faults} --seed {day} --cases 1500 --out"),
            &out,
        );
        let path = folder.files(&format!("{out}/runs")).remove(0);
        let mut record: serde_json::Value = serde_json::from_str(&folder.read(&path)).unwrap();
        record["started"] = format!("2031-05-0{day}T01:30:00Z").into();
        record["driver"] = format!("60{day}.1").into();
        fs::write(path, record.to_string()).unwrap();
    }
    folder
        .run_on("report --out page.html", "my nights")
        .exits(0)
        .says("2 findings, 3 runs");
    let page = folder.read("page.html");
    assert_inert(&page);

    let [cube] = &names(&folder, "my nights/1")[..] else {
        panic!()
    };
    let text = row(&page, cube);
    for fact in [
        "Likely driver",
        "In 2 of 3 runs",
        "601.1",
        "602.1",
        "05-01 01:30",
        "05-02 01:30",
    ] {
        assert!(text.contains(fact), "{fact} in {text}");
    }
    assert!(!text.contains("603.1") && !text.contains("05-03"), "{text}");
    let border = row(&page, "wrong-value+resource=pitch2d+address-x=border.toml");
    assert!(
        border.contains("In 1 of 3 runs") && !border.contains("05-01"),
        "{border}"
    );
    assert_eq!(page.matches("<svg").count(), 2);

    let commands = page
        .split("<pre>")
        .nth(1)
        .unwrap()
        .split("</pre>")
        .next()
        .unwrap();
    for command in commands.lines() {
        let mut shell = Command::new("sh");
        let line = command.replacen("texfuzz", "\"$0\"", 1);
        shell.args(["-c", &line]).arg(crate::common::program());
        Ran::from(shell.current_dir(folder.path("")).output().unwrap()).exits(1);
    }
    assert!(
        folder
            .path("exports/wrong-value+resource=pitch2d+address-x=border/repro.c")
            .exists()
    );

    folder
        .run_on("report --out page.html", "my nights/3")
        .exits(0);
    let page = folder.read("page.html");
    let unreached = page.split("features were never reached:").nth(1).unwrap();
    assert!(
        unreached.contains("format=bc7") && !unreached.contains("format=u8"),
        "{unreached}"
    );
    assert!(page.contains("Unsupported because") && page.contains("NOT_SUPPORTED"));
}

#[test]
fn text_from_files_stays_text() {
    const MARKUP: &str = "<img src=x onerror=alert(1)>";
    let folder = Folder::new();
    let case =
        fs::read_to_string(in_repository("crash-repros/gradient-overwrites-lanes.toml")).unwrap();
    let case = case
        .replace("A 3D gradient", MARKUP)
        .replace("NVIDIA", MARKUP);
    folder.write(&format!("in/{MARKUP}.toml"), case);
    let record = fs::read_dir(in_repository("tests/released/data/run/runs"))
        .unwrap()
        .next();
    let record = fs::read_to_string(record.unwrap().unwrap().path()).unwrap();
    folder.write(
        "in/runs/old.json",
        record
            .replace("Hopper (", MARKUP)
            .replace("wrong-value+", MARKUP),
    );
    folder
        .run("report in --out page.html")
        .exits(2)
        .says("its file is in none of the folders");
    let page = folder.read("page.html");
    assert_inert(&page);
    assert!(page.contains("<p>&lt;img src=x onerror=alert(1)&gt; fetch in one arm"));
}

#[test]
fn the_released_files_make_a_page() {
    let folder = Folder::new();
    let mut report = folder.command("report --out page.html");
    report
        .args(["run", "merged"].map(|name| in_repository(&format!("tests/released/data/{name}"))));
    Ran::from(report.output().unwrap())
        .exits(0)
        .says("3 findings, 1 run.");
    assert!(
        row(&folder.read("page.html"), "wrong-value+shape=cube.toml").contains("the file's date")
    );
}

#[test]
fn what_cannot_be_read_is_named_and_other_files_are_not_replaced() {
    let folder = Folder::new();
    folder
        .run("report absent --out page.html")
        .exits(2)
        .says("absent");
    assert!(!folder.path("page.html").exists());
    folder.run("fuzz --driver sim --cases 50 --out in").exits(0);
    folder.write("in/torn.toml", "version = ");
    folder
        .run("report in --out page.html")
        .exits(2)
        .says("torn.toml");
    assert!(folder.read("page.html").contains("torn.toml"));
    folder.write("notes.html", "mine");
    folder
        .run("report in --out notes.html")
        .exits(2)
        .says("--force");
    assert_eq!(folder.read("notes.html"), "mine");
}
