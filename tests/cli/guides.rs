//! Runs the commands of the README and of each guide on the simulator, as a reader would type them.
//!
//! A command must exit 0, or as its comment `# exits N` says. In a `console` block, the lines below
//! it must appear in its output in that order, with `…` for any text.

use crate::common::{Folder, Ran, in_repository, program, simulator_library};
use std::{fs, os::unix::fs::symlink, process::Command};

struct Typed {
    line: String,
    prints: String,
}

fn commands(page: &str) -> Vec<Typed> {
    let text = fs::read_to_string(in_repository(page)).unwrap();
    let mut commands: Vec<Typed> = Vec::new();
    for block in text.split("```").skip(1).step_by(2) {
        let (language, lines) = block.split_once('\n').unwrap();
        for line in lines.lines() {
            match (language, line.strip_prefix("$ ")) {
                ("console", None) => commands.last_mut().unwrap().prints += &format!("{line}…"),
                ("sh" | "console", typed) => commands.push(Typed {
                    line: typed.unwrap_or(line).into(),
                    prints: String::new(),
                }),
                _ => {}
            }
        }
    }
    commands
}

/// Bounds a run by its work instead of the clock, so that it is quick and needs no luck.
fn shortened(line: &str) -> String {
    let mut words: Vec<_> = line.split_whitespace().collect();
    let lacks = |flag, text| if line.contains(flag) { "" } else { text };
    let (seed, memory) = (
        lacks("--seed", "--seed 1"),
        lacks("--memory", "--memory 64K"),
    );
    let time = words.iter().position(|&word| word == "--seconds");
    match (words[1..].first(), time) {
        (Some(&"fuzz"), Some(at)) => drop(words.splice(at..at + 2, ["--cases 1500", seed])),
        (Some(&"soak"), Some(at)) => drop(words.splice(at..at + 2, ["--seconds 0.1", memory])),
        // Another test runs the whole suite.
        (Some(&"conform"), _) => words.insert(2, lacks("--only", "--only pitch2d")),
        _ => {}
    }
    words.join(" ")
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Commands that start with one of `left_out` are not run.
fn follow(page: &str, left_out: &[&str]) {
    let folder = Folder::new();
    for name in ["corpus/cases", "crash-repros", "examples"] {
        let entries = fs::read_dir(in_repository(name)).unwrap();
        for entry in entries.flatten().filter(|entry| entry.path().is_file()) {
            let copy = format!("{name}/{}", entry.file_name().display());
            folder.write(&copy, fs::read(entry.path()).unwrap());
        }
    }
    symlink(program(), folder.path("texfuzz")).unwrap();
    symlink(simulator_library(), folder.path("libcuda.so")).unwrap();
    let mut exports = "export PATH=$PWD:$PATH TEXFUZZ_DRIVER=sim CPATH=$CUDA_HOME/include \
                       LIBRARY_PATH=$PWD LD_LIBRARY_PATH=$PWD\n"
        .to_owned();
    let mut ran = 0;
    for Typed { line, prints } in commands(page) {
        if line.starts_with("export ") {
            exports += &format!("{line}\n");
        } else if !left_out.iter().any(|start| line.starts_with(start)) {
            println!("$ {line}");
            let mut shell = Command::new("bash");
            shell.args(["-c", &format!("{exports}{}", shortened(&line))]);
            let code = line
                .split_once("# exits ")
                .map_or(0, |it| it.1[..1].parse().unwrap());
            let output =
                Ran::from(shell.current_dir(folder.path("")).output().unwrap()).exits(code);
            // `capture` prints its summary to standard error, after the program's own output.
            let printed = output.out + &output.err;
            let mut rest = &*squeezed(&printed);
            for piece in prints.split('…').map(squeezed) {
                let after = rest.split_once(&piece);
                rest = after
                    .unwrap_or_else(|| panic!("no {piece:?} in:\n{printed}"))
                    .1;
            }
            ran += 1;
        }
    }
    assert!(ran > 1, "{page} has no commands");
}

#[test]
fn the_readme_works() {
    // `.ci/run` and `tests/install.sh` run those.
    follow("README.md", &["cargo "]);
}

#[test]
fn why_is_my_value_wrong() {
    let captured = [
        "cc ",
        "texfuzz capture",
        "texfuzz explain cases",
        "texfuzz fuzz --from",
    ];
    follow("docs/wrong-value.md", &captured);
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_why_is_my_value_wrong_from_a_program() {
    follow("docs/wrong-value.md", &[]);
}

#[test]
fn is_this_card_sound() {
    follow("docs/soak.md", &[]);
}

#[test]
fn fuzz_a_driver_every_night() {
    follow("docs/nightly.md", &[]);
}

#[test]
fn test_your_own_libcuda() {
    follow("docs/conformance.md", &[]);
}

#[test]
fn file_a_bug() {
    follow("docs/filing-a-bug.md", &["cc ", "./repro"]);
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_file_a_bug_and_run_its_program() {
    follow("docs/filing-a-bug.md", &[]);
}
