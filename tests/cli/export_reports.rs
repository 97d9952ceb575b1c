//! The reports that `export` writes, and the folders that they go to.

use crate::common::{Folder, in_repository};
use std::fs;

#[test]
fn the_recorded_deviations_give_reports_that_are_ready_to_send() {
    let (folder, mut lengths) = (Folder::new(), Vec::new());
    folder
        .run_on("export --recorded --out out", in_repository("crash-repros"))
        .exits(0);
    for entry in fs::read_dir(folder.path("out")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let [report, program] =
            ["report.md", "repro.c"].map(|it| folder.read(format!("out/{name}/{it}")));
        match program.lines().count() {
            // Half of this one is an allocator and a crash handler, which no other needs.
            lines if name == "list-overflows-heap" => assert!(lines <= 130),
            // This one needs the whole kernel, of 70 lines, since it depends on how registers are allocated.
            lines if name == "constant-offset-is-stale" => assert!(lines <= 150),
            lines => lengths.push(lines),
        }
        assert!(
            report.starts_with("# CUDA textures: ") && report.contains(", in our words: "),
            "{report}"
        );
        if name == "gradient-overwrites-lanes" {
            assert!(
                report.contains("this very program is unconfirmed") && lengths.last() < Some(&250)
            );
            continue;
        }
        // A change to what `export` prints needs a new run of these programs on a GPU.
        assert!(
            report.contains("It failed the same way (exit status 1), and its control passed."),
            "{report}"
        );
        for gap in [
            "not run",
            "not recorded",
            "Not ",
            "0x",
            "without normalized",
            "It passed",
        ] {
            assert!(!report.contains(gap), "{gap:?} in {report}");
        }
        let steps = report
            .lines()
            .filter_map(|line| line.trim_start().split_once(". cu"));
        let steps: Vec<_> = steps
            .filter(|(number, _)| number.parse::<u32>().is_ok())
            .collect();
        assert_eq!(steps.len(), program.matches("/* step ").count(), "{name}");
        for (number, call) in steps {
            let before = program
                .split_once(&format!("; /* step {number} */"))
                .unwrap()
                .0;
            let function = format!("cu{}(", call.split('(').next().unwrap());
            assert!(
                before.rsplit(';').next().unwrap().contains(&function),
                "{name}: {number}"
            );
        }
        let is_host_only =
            name.contains("copy") || name.ends_with("read-back") || name.ends_with("refused");
        assert!(
            !(is_host_only && program.contains("cuLaunchKernel")),
            "{name}"
        );
    }
    lengths.sort_unstable();
    assert!(
        lengths.len() >= 14 && lengths[lengths.len() / 2] <= 60,
        "{lengths:?}"
    );
}

#[test]
fn a_simulated_report_says_so_and_keeps_the_hardware_recording() {
    let folder = Folder::new();
    folder.copy_case("border-unnormalized");
    let ran = folder
        .run("export border-unnormalized.toml --out out --driver sim:border-as-clamp")
        .exits(1);
    ran.says("repro.c was not run: the built-in simulator");
    let report = folder.read("out/report.md");
    assert!(
        report.starts_with("# \\[SIMULATED\\] CUDA textures: border acts as clamp\n"),
        "{report}"
    );
    assert!(
        report.contains("The case failed in 20 of 20 runs")
            && report.contains("The case passes with this one change")
    );
    assert!(folder.read("out/case.toml").contains("NVIDIA H100"));
    assert!(folder.read("out/kernel.ptx").contains("tex.2d"));
}

#[test]
fn the_host_is_named_only_when_asked() {
    let folder = Folder::new();
    folder.copy_case("unused-axis-border");
    for (flag, named) in [("", false), ("--identify", true)] {
        folder
            .run(&format!(
                "export unused-axis-border.toml --out out --force --driver sim {flag}"
            ))
            .exits(0);
        for name in ["out/report.md", "out/report.html"] {
            assert_eq!(
                ["Host name", "GPU UUID"].map(|label| folder.read(name).contains(label)),
                [named; 2]
            );
        }
    }
}

#[test]
fn files_are_replaced_only_when_asked() {
    let folder = Folder::new();
    folder.copy_case("unused-axis-border");
    folder.write("out/report.html", "mine");
    let command = "export unused-axis-border.toml --recorded --out out";
    folder
        .run(command)
        .exits(2)
        .says("report.html exists")
        .says("--force");
    assert_eq!(
        (folder.files("out").len(), folder.read("out/report.html")),
        (1, "mine".into())
    );
    folder.run(&format!("{command} --force")).exits(0);
    assert_eq!(folder.files("out").len(), 6);
    folder
        .run(&format!("{command}/report.md"))
        .exits(2)
        .says("cannot write");
}

#[test]
fn a_misuse_is_refused_with_its_fix() {
    let folder = Folder::new();
    folder.copy_case("pitch-not-aligned");
    folder
        .run("export pitch-not-aligned.toml --recorded --out out")
        .exits(2)
        .says("misuse")
        .says("use pitch 96");
    assert!(!folder.path("out").exists());
}
