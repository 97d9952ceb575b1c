//! What `capture` says is wrong with a program, and what it must not say.

use crate::{
    capture::{build, capture, run_in},
    common::{Folder, Ran, in_repository, simulator_library},
};
use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};
use serde_json::Value;
use std::{env, fs, os::unix::fs::symlink};

fn mistakes() -> Folder {
    build("mistakes", "LINKED", None)
}

/// The last line of `--json`.
fn verdict(folder: &Folder, command: &str) -> Value {
    let ran = folder.run(&format!("capture --json --out out {command}"));
    serde_json::from_str(ran.err.lines().last().unwrap()).unwrap_or_else(|_| panic!("{}", ran.err))
}

fn each(verdict: &Value, list: &str, key: &str) -> Vec<String> {
    let all = verdict[list].as_array().unwrap().iter();
    all.filter_map(|it| it[key].as_str().map(String::from))
        .collect()
}

#[test]
fn each_mistake_is_the_one_problem_of_its_program() {
    let folder = mistakes();
    #[rustfmt::skip]
    let scenes = [
        ("short-rows", "unwritten-texels", "cuMemcpy3D wrote only 16 of the 64 bytes in each row of a texture on a 2d array of 4 x 2 f32 texels, 4 channels, as if the size left out the 4 channels. It reached launch 1 (blur). Fix: copy 64 bytes a row"),
        ("pitched-short-rows", "unwritten-texels", "4 of the 16 bytes in each row of a texture on pitched memory"),
        ("never-written", "unwritten-texels", "Nothing wrote the texels of a texture on a 2d array of 4 x 2"),
        ("small-pitch", "refused-call", "cuMemcpy3D returned 1 (CUDA_ERROR_INVALID_VALUE): the source pitch of 4 bytes is below the row's 8."),
        ("wide-copy", "refused-call", "the source pitch of 16 bytes is below the row's 64"),
        ("destroyed-twice", "refused-call", "cuTexObjectDestroy returned 1"),
        ("busy", "refused-call", "the destination spans 8 bytes, but its allocation has 4"),
        ("spaced-layers", "known-deviation", "meets the known deviation copy-ignores-height"),
        ("border-table", "known-deviation", "This driver has the deviation. Fix: set the address mode of y"),
        ("one-level", "known-deviation", "meets the known deviation level-misplaces-layers"),
        ("destroyed-object", "use-after-destroy", "after cuTexObjectDestroy destroyed it (OBJ-1). It reached launch 2"),
        ("destroyed-array", "use-after-destroy", "after cuArrayDestroy released its memory"),
        ("pitched-freed", "use-after-destroy", "after cuMemFree released its memory"),
        ("order-none", "unordered-upload", "in stream 1, and no call orders that before a kernel in stream 2"),
        ("order-early-event", "unordered-upload", "cuMemcpy3DAsync writes a texture object on a 2d array"),
        ("order-wrong-stream", "unordered-upload", "Fix: record an event after the copy"),
    ];
    for (scene, kind, text) in scenes {
        let found = verdict(&folder, &format!("./program {scene}"));
        assert_eq!(each(&found, "problems", "kind"), [kind], "{scene}: {found}");
        let ran = capture(&folder, &format!("--error-exitcode 42 ./program {scene}"));
        assert!(
            ran.err.starts_with("texfuzz found 1 problem"),
            "{}",
            ran.err
        );
        ran.exits(42).says(text);
    }
    assert_eq!(
        capture(&folder, "./program border-table").exits(0).out,
        "7.5\n"
    );
    folder.write("fails", "./program short-rows; exit 7");
    capture(&folder, "--error-exitcode 42 sh fails")
        .exits(7)
        .says("1 problem");
}

#[test]
fn a_sound_program_that_comes_close_to_a_mistake_has_no_problem() {
    let folder = mistakes();
    #[rustfmt::skip]
    let scenes = [
        ("packed-layers", None), ("point-table", None), ("surface", None), ("tiles", None), ("never-given", None),
        ("pitched-after-kernel", None), ("pitched-cleared", None), ("equal-number", None), ("handle-reused", None),
        ("order-same", None), ("order-event", None), ("order-host-event", None), ("order-stream", None),
        ("order-context", None), ("order-legacy", None), ("order-chain", None), ("order-part", None),
        ("padding", Some("only 12 of the 16 bytes in each row")),
        ("late-upload", Some("written only after a launch")),
        ("no-mips", Some("nothing wrote 2 levels (1 and 2)")),
        ("order-flag", Some("no call orders that")),
    ];
    for (scene, warning) in scenes {
        let found = verdict(&folder, &format!("./program {scene}"));
        let warnings = each(&found, "warnings", "message");
        let is_right = found["status"] == 0
            && each(&found, "problems", "kind").is_empty()
            && warnings.len() == warning.iter().len()
            && warning.is_none_or(|text| warnings[0].contains(text));
        assert!(is_right, "{scene}: {found}");
    }
    capture(&folder, "--error-exitcode 42 ./program padding").exits(0);
    let many = folder
        .run("capture --out many ./program many")
        .says("no problem in 30 launches");
    assert!(many.err.lines().count() < 16, "{}", many.err);
    assert_eq!(folder.files("many").len(), 30);
}

#[test]
fn a_refused_call_names_the_requirement_that_it_broke() {
    let found = verdict(&mistakes(), "./program refusals");
    let messages = each(&found, "problems", "message");
    let reasons = [
        "1, 2 or 4 channels, not 3 (ARR-3)",
        "the height 70000 is past the limit of 65536",
        "a surface needs an array",
        "the base offset 4 is no multiple of 512",
        "the texture spans 4096 bytes, but its allocation has 256",
        "the view's size is (2, 4, 0), and the array's is (4, 2, 0)",
        "the known deviation view-format-none-refused",
        "the source spans 528 bytes, but its allocation has 256",
        "the destination array was destroyed by cuArrayDestroy",
    ];
    assert_eq!(messages.len(), reasons.len(), "{messages:#?}");
    for (message, reason) in messages.iter().zip(reasons) {
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn a_deviation_that_the_driver_has_mended_is_no_problem() {
    let folder = mistakes();
    let mut command = folder.command("capture --out out --error-exitcode 1 ./program border-table");
    let ran = Ran::from(
        command
            .env("TEXFUZZ_SIM_FAULT", "mended-unused-axis-border")
            .output()
            .unwrap(),
    );
    assert_eq!(
        ran.exits(0).says("1 warning").says("no problem").out,
        "15\n"
    );
}

#[test]
fn explain_gives_the_value_that_the_program_read_from_a_large_or_a_misread_texture() {
    let folder = mistakes();
    assert_eq!(capture(&folder, "./program volume").exits(0).out, "6\n");
    assert!(
        folder
            .read("out/texture-001.toml")
            .contains("file = \"texture-001.npy\"")
    );
    folder
        .run("explain --driver sim out/texture-001.toml --at 255.5,100.5,200.5")
        .exits(0)
        .says("returns 1055");
    let printed = capture(&folder, "./program one-level").out;
    folder
        .run(&format!(
            "explain --driver sim out/texture-002.toml --at 1,1 --got {printed} --expected 40"
        ))
        .says("Likely driver")
        .says("level-misplaces-layers");
}

#[test]
fn explain_judges_no_value_against_a_case_without_its_texels() {
    let folder = mistakes();
    capture(&folder, "--max-bytes 0 ./program packed-layers").says("without its texels");
    let explain = || {
        folder
            .run("explain --driver sim out/texture-001.toml --at 1,1 --got 40")
            .exits(0)
    };
    assert!(
        !explain()
            .says("Not known: the case does not have the program's texels")
            .out
            .contains("Your usage")
    );
    let case = folder.read("out/texture-001.toml");
    folder.write(
        "out/texture-001.toml",
        case.replace("pattern = \"ramp\"", "values = [10, 20, 30, 40]"),
    );
    explain().says("40 is the right value");
}

#[test]
fn memory_that_another_handle_owns_is_not_read_after_that_is_released() {
    let folder = build("owners", "LINKED", Some("newer"));
    let run = |scene: &str| {
        let ran = capture(
            &folder,
            &format!("--error-exitcode 1 env TEXFUZZ_SIM_DEVICES=2 ./program {scene}"),
        );
        assert!(!ran.err.contains("warning"), "{scene}: {}", ran.err);
        ran.exits(0)
    };
    for scene in [
        "plane",
        "unmapped",
        "unregistered",
        "external",
        "ipc",
        "library",
        "host",
    ] {
        run(scene).says("when the texture or its memory was released");
    }
    assert!(
        folder
            .read("out/texture-001.toml")
            .contains("values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]")
    );
    run("sparse")
        .says("without its texels")
        .says("a sparse array");
    for scene in ["cig", "recapture"] {
        run(scene).says("before launch 2, which was given the texture");
    }
    assert_eq!(
        run("other-context")
            .says("before launch 1, which was given")
            .out,
        "1\n"
    );
    // With a lock held across the wait, the other thread's launch would come only after it timed out.
    let waited = run("waits").says("before launch 1, which was given");
    assert!(!waited.err.contains("Left out"), "{}", waited.err);
}

/// Exports a case to `export/`, and gives its verdict on the simulator.
fn export(folder: &Folder, case: &str) -> Option<String> {
    fs::remove_dir_all(folder.path("export")).ok();
    let ran = folder.run(&format!("export --json --driver sim --out export {case}"));
    Some(ran.json().first()?["verdict"].as_str()?.into())
}

fn capture_export(folder: &Folder) -> Value {
    symlink(simulator_library(), folder.path("export/libcuda.so")).unwrap();
    let include = env::var("CUDA_HOME").map_or(String::new(), |home| format!("-I{home}/include"));
    run_in(
        folder,
        &format!("cc export/repro.c -o export/repro {include} -Lexport -Wl,-rpath,$ORIGIN -lcuda"),
    )
    .exits(0);
    verdict(folder, "--max-bytes 1M env -C export ./repro")
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_no_export_of_a_generated_valid_case_has_a_problem() {
    let (folder, mut random) = (
        Folder::new(),
        TestRng::from_seed(RngAlgorithm::ChaCha, &[25; 32]),
    );
    let wanted = env::var("TEXFUZZ_TEST_EXPORTS").map_or(60, |it| it.parse().unwrap());
    let (mut captured, mut with_cases) = (0, 0);
    while captured < wanted {
        let mut input = [0; 1024];
        random.fill_bytes(&mut input);
        folder.write("input", input);
        if export(&folder, "input").as_deref() != Some("pass") {
            continue;
        }
        // A kernel can miss these two deviations by what it fetches, which no call shows.
        let case = folder.read("export/case.toml");
        if case.contains("mip-level")
            || case.contains("shape = \"1d\"") && case.contains("\"border\"")
        {
            continue;
        }
        let found = capture_export(&folder);
        assert!(
            found["status"] == 0 && each(&found, "problems", "kind").is_empty(),
            "{found:#}\n{case}"
        );
        let warnings = each(&found, "warnings", "kind");
        assert!(
            warnings.iter().all(|kind| kind == "known-deviation"),
            "{found:#}\n{case}"
        );
        with_cases += u32::from(found["cases"] != 0);
        captured += 1;
    }
    assert!(2 * with_cases > wanted, "{with_cases}");
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_each_deviation_that_the_calls_reveal_is_named_in_its_own_program() {
    // These take an instruction or an operand that only the kernel has.
    let hidden = [
        "gradient-overwrites-lanes",
        "mirror-offset-saturates",
        "negative-offset-border",
        "spill-misplaces-word",
        "surface-layer-wraps",
        "unmapped-block-is-opaque",
        "constant-offset-is-stale",
    ];
    let folder = Folder::new();
    let mut named = 0;
    for path in fs::read_dir(in_repository("crash-repros"))
        .unwrap()
        .map(|it| it.unwrap().path())
    {
        let name = path.file_stem().unwrap().to_str().unwrap();
        if !hidden.contains(&name) {
            export(&folder, path.to_str().unwrap());
            let found = capture_export(&folder);
            let all = [
                each(&found, "problems", "deviation"),
                each(&found, "warnings", "deviation"),
            ]
            .concat();
            assert!(all.iter().any(|it| it == name), "{name}: {found}");
            named += 1;
        }
    }
    assert!(named >= 15);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_mistakes_through_the_runtime_are_named_and_a_volume_has_its_texels() {
    let folder = Folder::new();
    folder.write(
        "mistakes.cu",
        include_str!("../../data/capture/mistakes.cu"),
    );
    for flags in ["--default-stream per-thread", ""] {
        run_in(
            &folder,
            &format!("nvcc -O2 -arch=native {flags} mistakes.cu -o program"),
        )
        .exits(0);
        for (scene, kind) in [
            ("sound", None),
            ("padding", None),
            ("equal-number", None),
            ("short-rows", Some("unwritten-texels")),
            ("pitched-short-rows", Some("unwritten-texels")),
            ("never-written", Some("unwritten-texels")),
            ("unordered", Some("unordered-upload")),
            ("border-table", Some("known-deviation")),
            ("level 2 1", Some("known-deviation")),
            ("level 2 0", Some("known-deviation")),
            ("level 1 0", None),
        ] {
            let found = verdict(&folder, &format!("./program {scene}"));
            println!("{flags} {scene}: {found}");
            assert_eq!(found["status"], 0);
            assert_eq!(each(&found, "problems", "kind"), kind.as_slice());
        }
    }
    let printed = folder
        .run("capture --out volume ./program volume")
        .exits(0)
        .out;
    let explained = folder.run(&format!(
        "explain volume/texture-001.toml --at 500.3,100.6,400.9 --got {printed}"
    ));
    println!(
        "{}",
        explained
            .exits(0)
            .says(&format!("{} is the right value", printed.trim()))
            .out
    );
}
