//! What a team gates on: a sound driver passes, a check that did not run fails, and no input is lost.

use crate::common::{Folder, Ran, in_repository, program};
use serde_json::{Value, json};
use std::process::Command;

const NO_OBJECTS: &str = "--driver sim:cuTexObjectCreate=801";
const GONE: &str = "known deviations that are gone";

fn fuzz(folder: &Folder, options: &str) -> Ran {
    folder.run(&format!("fuzz --seed 1 --threads 1 --cases 512 {options}"))
}

#[track_caller]
fn lacks(ran: Ran, text: &str) {
    assert!(!ran.out.contains(text), "{}", ran.out);
}

#[test]
fn each_command_names_the_deviations_that_are_gone() {
    let (folder, repros) = (Folder::new(), in_repository("crash-repros"));
    let mended = "--driver sim:mended-unused-axis-border,mended-copy-loses-offset";
    let both = format!("{GONE}: unused-axis-border, copy-loses-offset\n");
    fuzz(&folder, mended).exits(0).says(&both);
    folder
        .run_on(&format!("replay {mended}"), &repros)
        .exits(0)
        .says(&format!("{GONE}: copy-loses-offset, unused-axis-border\n"));
    folder
        .run(&format!("conform {mended} --only address-y=border"))
        .exits(0)
        .says(&format!("{GONE}: unused-axis-border ["));
    let record = fuzz(&folder, &format!("{mended} --skip border --json"));
    let gone = json!([{ "deviation": "copy-loses-offset", "remains_for": null }]);
    assert_eq!(record.exits(0).json()[0]["gone"], gone);

    lacks(fuzz(&folder, "--driver sim").exits(0), GONE);
    lacks(folder.run_on("replay --driver sim", &repros).exits(0), GONE);
}

#[test]
fn a_call_that_needs_a_newer_driver_is_named_and_is_no_finding() {
    let folder = Folder::new();
    fuzz(
        &folder,
        "--driver sim:cuTexRefSetAddress=36,cuStreamCreate=36",
    )
    .exits(0)
    .says("cuTexRefSetAddress returned 36 (CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER)")
    .says("the driver refused cuStreamCreate and cuTexRefSetAddress");
    for (code, name) in [
        (802, "SYSTEM_NOT_READY"),
        (804, "COMPAT_NOT_SUPPORTED_ON_DEVICE"),
    ] {
        let ran = fuzz(&folder, &format!("--driver sim:cuInit={code}"));
        ran.exits(2).says(&format!("{code} (CUDA_ERROR_{name})"));
    }
}

#[test]
fn limits_and_identities_come_from_the_driver() {
    let folder = Folder::new();
    let with = |texture: &str| {
        format!(
            "version = 1
             texture = {{ format = 'f32', pattern = 'ramp', {texture} }}
             fetch = {{ at = [[0.5, 0.5]] }}"
        )
    };
    let surface = "resource = 'array', extent = [8, 2], surface = true";
    let mapped = "resource = 'pitch2d', extent = [8, 2], pitch = 32, allocator = 'virtual'";
    folder.write("surface.toml", with(surface));
    folder.write("virtual.toml", with(mapped));
    folder
        .run("replay --driver sim:other-limits surface.toml virtual.toml")
        .exits(0)
        .says("surface.toml: unsupported: this device limits the width")
        .says("virtual.toml: pass");

    let mut instances = folder.command("fuzz --driver sim:mig --device all --cases 256 --json");
    instances.env("TEXFUZZ_SIM_DEVICES", "2");
    let records = Ran::from(instances.output().unwrap()).exits(0).json();
    assert_ne!(records[0]["uuid"], records[1]["uuid"]);
}

#[test]
fn a_feature_that_passed_in_the_baseline_may_not_become_unsupported() {
    let folder = Folder::new();
    let conform = |options: &str| folder.run(&format!("conform --only bc7 {options}"));
    let partial = "--driver sim:cuMipmappedArrayCreate=801";
    let mut report = conform(&format!("{partial} --json"))
        .exits(0)
        .json()
        .remove(0);
    folder.write("new.json", report.to_string());
    // Earlier releases stored only the counts.
    report.as_object_mut().unwrap().remove("passing_cases");
    folder.write("old.json", report.to_string());
    for baseline in ["new.json", "old.json"] {
        let options = format!("--baseline {baseline} --junit results.xml");
        conform(&format!("{partial} {options}")).exits(0);
        assert!(!folder.read("results.xml").contains("<failure"));
        conform(&format!("{NO_OBJECTS} {options}"))
            .exits(1)
            .says("cases that the baseline passed")
            .says("cuTexObjectCreate returned 801");
        assert!(folder.read("results.xml").contains("<failure"));
    }
    conform("--driver sim:dead-driver --junit results.xml").exits(2);
    assert!(folder.read("results.xml").contains("<error"));
}

#[test]
fn a_campaign_that_could_not_run_most_cases_is_no_pass() {
    let folder = Folder::new();
    let options = format!("{NO_OBJECTS} --junit fuzz.xml --out run");
    fuzz(&folder, &options)
        .exits(2)
        .says("valid cases could not run")
        .says("the driver refused cuTexObjectCreate");
    let junit = folder.read("fuzz.xml");
    assert!(junit.contains("<error") && junit.contains("cuTexObjectCreate"));
    folder
        .run("merge run --out merged")
        .exits(2)
        .says("the driver refused cuTexObjectCreate");
}

#[test]
fn a_gate_never_falls_back_to_the_simulator() {
    let folder = Folder::new();
    let has_driver = !folder.run("devices").err.contains("no CUDA driver");
    fuzz(&folder, "--driver sim:border-as-clamp --out accepted").exits(1);
    for options in ["--baseline accepted", "--junit fuzz.xml"] {
        let ran = fuzz(&folder, options).exits(if has_driver { 0 } else { 2 });
        lacks(ran, "[simulated]");
    }
    assert_eq!(folder.read("fuzz.xml").contains("<error"), !has_driver);
}

#[test]
fn no_output_replaces_an_input() {
    let folder = Folder::new();
    let case = folder.copy_case("border-as-clamp");
    let driver = "--driver sim:border-as-clamp";
    folder.write("b.json", r#"{"findings": []}"#);
    folder.write("in/case.toml", &case);
    folder.write("lib.so", "a driver");
    std::os::unix::fs::symlink("in", folder.path("link")).unwrap();
    for (command, input) in [
        ("conform --baseline b.json --junit ./b.json", "b.json"),
        ("fuzz --baseline in --junit link/case.toml", "in/case.toml"),
        ("fuzz --from in --junit in/case.toml", "in/case.toml"),
        ("minimize in --out link --force", "in/case.toml"),
        ("export in/case.toml --out in --force", "in/case.toml"),
        ("report in --out in/case.toml --force", "in/case.toml"),
        ("conform --junit lib.so --driver ./lib.so", "lib.so"),
    ] {
        let before = folder.read(input);
        let driver = if input == "lib.so" { "" } else { driver };
        let ran = folder.run(&format!("{command} {driver}"));
        ran.exits(2).says("this command reads that file");
        assert_eq!(folder.read(input), before, "{command}");
    }
}

#[test]
fn a_file_that_cannot_be_written_is_not_left_empty() {
    let folder = Folder::new();
    // With no room for a byte, files can still be created, as on a full disk.
    let script = r#"trap '' XFSZ; ulimit -f 0; exec "$0" new case.toml"#;
    let mut shell = Command::new("sh");
    shell.current_dir(folder.path("")).args(["-c", script]);
    Ran::from(shell.arg(program()).output().unwrap())
        .exits(2)
        .says("cannot create case.toml");
    assert_eq!(folder.files(""), [] as [std::path::PathBuf; 0]);
}

#[test]
fn the_page_holds_no_absolute_path() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    fuzz(&folder, "--driver sim:border-as-clamp --out nights/mon").exits(1);
    folder.write("nights/torn.toml", "version = ");
    let path = folder.files("nights/mon/runs").remove(0);
    let mut record: Value = serde_json::from_str(&folder.read(&path)).unwrap();
    record["stopped"] = format!("cannot write {}: no space", path.display()).into();
    record["complete"] = false.into();
    std::fs::write(path, record.to_string()).unwrap();
    for place in [&folder, &elsewhere] {
        let ran = place.run_on("report --out page.html", folder.path("nights"));
        ran.exits(2);
        let page = place.read("page.html");
        let name = folder.path("").file_name().unwrap().to_owned();
        assert!(!page.contains(name.to_str().unwrap()), "{page}");
        for text in ["nights/mon/wrong-value", "nights/torn.toml", "no space"] {
            assert!(page.contains(text), "{text} in {page}");
        }
    }
}

#[test]
fn a_capture_that_cannot_end_spoils_no_other_case() {
    for (code, status) in [(801, 0), (2, 2)] {
        let options = format!("--driver sim:cuStreamEndCapture={code}");
        fuzz(&Folder::new(), &options)
            .exits(status)
            .says("cuStreamEndCapture returned");
    }
}

#[test]
fn a_deviation_whose_case_fails_in_another_way_is_no_pass() {
    let folder = Folder::new();
    // No one of so few cases makes this call.
    let fuzz = "fuzz --driver sim:cuTexObjectGetTextureDesc=1 --seed 1 --cases 1";
    folder
        .run(fuzz)
        .exits(2)
        .says("border-not-read-back fails in another way");
}

#[test]
#[ignore = "needs a mount namespace"]
fn mount_a_capture_leaves_no_empty_file_on_a_full_disk() {
    let folder = crate::capture::build("program", "LINKED", None);
    let script = r#"mkdir disk && mount -t tmpfs -o size=4k tmpfs disk
        cat /dev/zero > disk/filler
        "$0" capture --out disk ./program plain
        status=$?; cp -r disk kept; exit $status"#;
    folder
        .run_with_mounts(script)
        .exits(2)
        .says("No space left on device");
    assert_eq!(folder.files("kept"), [folder.path("kept/filler")]);
}
