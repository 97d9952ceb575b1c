//! The programs that `export` writes, built and run.

use crate::{
    common::{Folder, Ran, in_repository, simulator_library},
    faults::FAULTS,
};
use std::{env, fs, path::PathBuf, process::Command};

/// Builds a program as its opening comment says, with the simulator as `libcuda`.
fn compile_file(folder: &Folder, file: &str) {
    std::os::unix::fs::symlink(simulator_library(), folder.path("libcuda.so")).ok();
    let mut compiler = Command::new("cc");
    compiler
        .current_dir(folder.path(""))
        .args(["-Wall", "-Werror", file, "-lcuda", "-L."]);
    compiler.args(env::var("CUDA_HOME").map(|home| format!("-I{home}/include")));
    assert!(
        compiler.status().unwrap().success(),
        "{}",
        folder.read(file)
    );
}

fn compile(folder: &Folder) {
    compile_file(folder, "out/repro.c");
}

/// The program's exit status and output. `skipped` is for [`with_skippable_calls`].
fn run_with(folder: &Folder, fault: &str, skipped: usize) -> (Option<i32>, String) {
    let mut repro = Command::new(folder.path("a.out"));
    repro
        .current_dir(folder.path("out"))
        .env("LD_LIBRARY_PATH", folder.path(""))
        .env("TEXFUZZ_SIM_FAULT", fault)
        .env("SKIPPED", skipped.to_string());
    let output = repro.output().unwrap();
    (
        output.status.code(),
        String::from_utf8_lossy(&output.stdout).into(),
    )
}

fn status_with(folder: &Folder, fault: &str) -> Option<i32> {
    run_with(folder, fault, 0).0
}

fn export_with(folder: &Folder, arguments: &str, fault: &str) -> Ran {
    let mut command = folder.command(&format!("export {arguments} --driver"));
    command
        .arg(simulator_library())
        .env("TEXFUZZ_SIM_FAULT", fault);
    Ran::from(command.output().unwrap())
}

/// The same program without its control. Its test leaves out the call that the variable `SKIPPED` counts to.
fn with_skippable_calls(source: &str) -> String {
    let hook = r#"
        #define SKIP(call) (atoi(getenv("SKIPPED")) == __COUNTER__ + 1 \
            && printf("skipped %s\n", #call) && !fflush(stdout))
        #define SKIP_CHECK(call) do { if (!SKIP(call)) CHECK(call); } while (0)
        #define SKIP_TRY(flag, call) do { if (!SKIP(call)) TRY(flag, call); } while (0)
        #define SKIP_RELEASE(handle, call) do { if (!SKIP(call)) { RELEASE(handle, call); } } while (0)
    "#;
    let start = ["static int run(", "static int test("].map(|it| source.find(it));
    let (head, rest) = source.split_at(start.into_iter().flatten().next().unwrap());
    let (body, main) = rest.split_at(rest.find("int main(").unwrap());
    let skippable =
        |body: String, name: &str| body.replace(&format!(" {name}("), &format!(" SKIP_{name}("));
    let body = ["CHECK", "TRY", "RELEASE"]
        .into_iter()
        .fold(body.into(), skippable);
    // The control would leave its handles on the stack, where a test that makes none finds them.
    let main = main.replace("    if (", "    if (0 && ");
    // A kernel that faults without a call needs that call, even if the program never waits for it.
    let main = ["return run(0)", "return test()"]
        .iter()
        .fold(main, |main, last| {
            main.replace(last, &format!("{last} || cuCtxSynchronize()"))
        });
    [head, hook, "\n", &body, &main].concat()
}

/// Whether a call only orders work, frees something, opens mapped memory, fills the buffers of the
/// batch kernel, or gives a new reference a setting that `cuda.h` leaves open. The simulator can do
/// without these, since its new memory holds zeros, but a valid program cannot.
fn is_set_up_or_clean_up(call: &str) -> bool {
    let starts = [
        "cuEventRecord",
        "cuCtxGetDevice",
        "cuMemSetAccess",
        "cuStreamWaitEvent",
        "cuCtxSynchronize",
        "cuTexRefSetFlags",
        "cuTexRefSetFilterMode",
        "cuTexRefSetAddressMode",
    ];
    let name = call.split('(').next().unwrap();
    let fills = |buffer: &str| call.starts_with(&format!("cuMemcpyHtoD_v2({buffer}"));
    ["points_copy", "record_copy", "output"]
        .into_iter()
        .any(fills)
        || starts.contains(&name)
        || name.contains("Destroy")
        || name.contains("Free")
}

/// The calls without which the program still shows the same failure, and passes without the fault.
fn needless_calls(folder: &Folder, fault: &str) -> Vec<String> {
    let source = with_skippable_calls(&folder.read("out/repro.c"));
    folder.write("skippable.c", &source);
    compile_file(folder, "skippable.c");
    let is_steady = !source.contains("round++");
    let wrong_lines = |output: &str| {
        let lines = output
            .lines()
            .filter(|line| is_steady && (line.contains("WRONG") || line.contains("observed")));
        lines.map(String::from).collect::<Vec<_>>()
    };
    let whole = wrong_lines(&run_with(folder, fault, 0).1);
    let needless = |skipped: usize| {
        let (status, output) = run_with(folder, "", skipped);
        let call = output.lines().find_map(|it| it.strip_prefix("skipped "))?;
        (status == Some(0) && !is_set_up_or_clean_up(call)).then_some(())?;
        let (status, faulty) = run_with(folder, fault, skipped);
        (status == Some(1) && wrong_lines(&faulty) == whole).then(|| call.to_owned())
    };
    (1..=source.matches(" SKIP_").count())
        .filter_map(needless)
        .collect()
}

/// What is amiss with the export of a planted fault's finding.
fn flaws_of_export(fault: &str) -> Option<String> {
    let folder = Folder::new();
    let fuzz = format!(
        "fuzz --driver sim:{fault} --seed 1 --threads 1 --stop-at-first --cases 200000 --timeout 2"
    );
    folder.run(&fuzz).exits(1);
    fs::copy(folder.only_finding().0, folder.path("finding.toml")).unwrap();
    let ran = export_with(&folder, "finding.toml --out out --timeout 2", fault);
    ran.exits(1)
        .says("It failed the same way (exit status 1), and its control passed");
    compile(&folder);
    let statuses = [fault, "", "dead-device"].map(|planted| status_with(&folder, planted));
    let needless = needless_calls(&folder, fault);
    // Without a driver, the stored finding gives the same program and says how it went.
    let again = folder.run("export out/case.toml --recorded --out again");
    again
        .exits(1)
        .says("It failed the same way (exit status 1), and its control passed");
    let [source, again] = ["out/repro.c", "again/repro.c"].map(|it| folder.read(it));
    let is_same =
        source.split_once("#include").unwrap().1 == again.split_once("#include").unwrap().1;
    (statuses != [1, 0, 2].map(Some) || !needless.is_empty() || !is_same).then(|| {
        format!("{fault}: {statuses:?}, needless: {needless:?}, same again: {is_same}\n{source}")
    })
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_every_planted_fault_goes_from_fuzzing_to_a_program_that_needs_each_call() {
    let flaws: Vec<_> = FAULTS
        .iter()
        .filter_map(|(fault, _)| flaws_of_export(fault))
        .collect();
    assert!(flaws.is_empty(), "{}", flaws.join("\n"));
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_the_report_says_whether_the_program_failed_too() {
    let folder = Folder::new();
    folder.copy_unrecorded("border-as-clamp");
    let export = |arguments: &str, fault: &str| export_with(&folder, arguments, fault);
    export("border-as-clamp.toml --out bad", "border-as-clamp")
        .exits(1)
        .says("It failed the same way");
    assert!(folder.read("bad/report.md").contains("Test:\n"));
    export("bad/case.toml --out mended", "")
        .exits(1)
        .says("It passed, so it does not reproduce the failure");
    export("border-as-clamp.toml --out good", "")
        .exits(0)
        .says("No bug found")
        .says("It passed, as the case did");
}

/// Exports each case of `crash-repros`, which holds the known deviations.
fn assert_deviations_fail_as_reported(driver: PathBuf) {
    let paths = fs::read_dir(in_repository("crash-repros"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|ending| ending == "toml"))
        // The simulator does not have this race, and on a GPU it is not launched.
        .filter(|path| !path.ends_with("gradient-overwrites-lanes.toml"))
        .collect();
    assert!(!paths.is_empty());
    let export = |path: &PathBuf| {
        let folder = Folder::new();
        let ran = folder
            .run_on(
                &format!("export --json --out out --driver {}", driver.display()),
                path,
            )
            .exits(0);
        let (line, report) = (&ran.json()[0], folder.read("out/report.md"));
        // Only the exported program can make these calls without harm.
        let source = match path.ends_with("list-overflows-heap.toml") {
            true => "recording",
            false => "run",
        };
        assert_eq!(
            (&line["source"], &line["verdict"]),
            (&source.into(), &"known-deviation".into()),
            "{report}"
        );
        assert_eq!(line["reproducer"], "failed-the-same-way", "{report}");
        // The runtime loads only the installed driver, and it hides a few of the deviations.
        let (name, runtime) = (&line["deviation"], &line["runtime_reproducer"]);
        println!("{name}: {}; repro.cu: {runtime}", line["reproducer"]);
        let shown = [
            "unused-axis-border",
            "negative-offset-border",
            "mirror-offset-saturates",
        ];
        if driver.as_os_str() == "cuda" && shown.iter().any(|it| name == it) {
            assert_eq!(runtime, "failed-the-same-way", "{report}");
        }
    };
    std::thread::scope(|scope| {
        paths
            .iter()
            .for_each(|path| drop(scope.spawn(move || export(path))))
    });
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_each_known_deviation_fails_as_its_report_says() {
    assert_deviations_fail_as_reported(simulator_library());
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_the_program_of_a_heap_overflow_passes_on_a_driver_that_has_mended_it() {
    let folder = Folder::new();
    let case = in_repository("crash-repros/list-overflows-heap.toml");
    fs::copy(case, folder.path("case.toml")).unwrap();
    export_with(&folder, "case.toml --out out", "mended-list-overflows-heap")
        .exits(0)
        .says("It passed, so it does not reproduce the failure");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_each_known_deviation_fails_as_its_report_says() {
    assert_deviations_fail_as_reported("cuda".into());
}

/// The checklist of `docs/filing-a-bug.md`, on a machine with no GPU.
#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_a_program_tells_a_weak_multiprocessor_from_another_architecture() {
    let folder = Folder::new();
    let fuzz = "fuzz --driver sim:sm_86,weak-multiprocessor --seed 1 --stop-at-first";
    folder.run(fuzz).exits(1);
    let export = folder.run_on("export --recorded --out out", folder.only_finding().0);
    export.exits(1);
    compile(&folder);
    let planted = ["sm_86,weak-multiprocessor", "sm_86,low-bit", "sm_86"];
    assert_eq!(
        planted.map(|it| status_with(&folder, it)),
        [1, 0, 0].map(Some)
    );
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_a_program_does_without_the_setters_that_are_stubs() {
    let folder = Folder::new();
    folder.copy_unrecorded("border-as-clamp");
    export_with(
        &folder,
        "border-as-clamp.toml --out out",
        "stubs,border-as-clamp",
    )
    .exits(1)
    .says("It failed the same way");
    compile(&folder);
    let statuses = ["stubs,border-as-clamp", "stubs"].map(|it| status_with(&folder, it));
    assert_eq!(statuses, [Some(1), Some(0)]);
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_large_texels_go_to_a_file_beside_the_program() {
    let folder = Folder::new();
    let texels = (0..256 * 256 * 256).flat_map(|index: u32| (index as f32).to_le_bytes());
    fs::write(folder.path("volume.raw"), texels.collect::<Vec<_>>()).unwrap();
    let case = "version = 1
        texture = { resource = 'array', format = 'f32', extent = [256, 256, 256], file = 'volume.raw' }
        sampler = { binding = 'object' }
        fetch = { at = [[255.5, 200.5, 100.5]] }";
    folder.write("volume.toml", case);
    folder.run("export volume.toml --out out").exits(0);
    assert!(folder.read("out/repro.c").len() + folder.read("out/case.toml").len() < 20_000);
    assert_eq!(
        folder
            .files("out")
            .iter()
            .filter(|it| it.extension().unwrap() == "bin")
            .count(),
        1
    );
    compile(&folder);
    let (status, output) = run_with(&folder, "", 0);
    assert_eq!(status, Some(0), "{output}");
    assert!(
        output.contains("expected 6605055, observed 6605055"),
        "{output}"
    );
    folder.run("replay --driver sim out/case.toml").exits(0);

    // The next export takes the file away, and without it the program cannot check.
    folder.copy_case("unused-axis-border");
    folder
        .run("export unused-axis-border.toml --recorded --out out --force")
        .exits(0);
    assert_eq!(status_with(&folder, ""), Some(2));
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_a_stored_run_holds_only_for_the_program_that_was_run() {
    let folder = Folder::new();
    folder.copy_unrecorded("border-as-clamp");
    export_with(&folder, "border-as-clamp.toml --out out", "border-as-clamp").exits(1);
    let stored = folder.read("out/case.toml");
    let (case, export) = stored.split_once("[export]").unwrap();
    let edits = [
        stored.replace("plain_kernel = true", ""),
        stored.replace("dropped = [", "dropped = [0, "),
        stored.replace("dropped = [", "dropped = [9999, "),
        stored.replace("\ndriver = \"", "\ndriver = \"2"),
        stored.split("[export.control]").next().unwrap().into(),
        case.replace("pinned = false", "") + "[export]" + export,
    ];
    for edited in edits {
        assert_ne!(edited, stored);
        folder.write("edited.toml", &edited);
        let ran = folder.run("export edited.toml --recorded --out edited --force");
        ran.exits(1)
            .says("repro.c was not run: the stored run is of another program");
    }
}
