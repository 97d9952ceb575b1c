use crate::common::{Folder, Ran, in_parallel, simulator_library, wait_for};
use rustix::process::{Pid, Signal, kill_process};
use std::{fs, path::PathBuf, process::Child, thread, time::Duration};

const FAULTY: &str = "fuzz --driver sim:border-as-clamp,ruined-context,wrong-cube-face";

fn children_of(parent: u32) -> Vec<u32> {
    let processes = fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    processes
        .filter(|&process| living_parent(process) == Some(parent))
        .collect()
}

/// The parent of a process that is not a zombie.
fn living_parent(process: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields
        .next()
        .filter(|state| *state != "Z")
        .and(fields.next()?.parse().ok())
}

/// A process that has ended meanwhile needs no signal.
fn signal(process: u32, signal: Signal) {
    let _ = kill_process(Pid::from_raw(process.cast_signed()).unwrap(), signal);
}

/// A run that is stopped before it has judged anything exits with 2.
fn wait_for_judged_cases(folder: &Folder) {
    wait_for(|| {
        let record = fs::read(folder.files("out/runs").pop()?).ok()?;
        let record: serde_json::Value = serde_json::from_slice(&record).ok()?;
        record["cases"].as_u64().filter(|&cases| cases > 0)
    });
}

fn assert_whole(folder: &Folder) -> Vec<PathBuf> {
    for path in [
        folder.files("crash-repros"),
        folder.files("crash-repros/originals"),
    ]
    .concat()
    {
        folder
            .run_on("replay --recorded", &path)
            .exits(1)
            .says("finding (");
    }
    folder.files("crash-repros")
}

fn assert_survives(fault: &str, kind: &str, call: &str, trigger: &str) {
    let (folder, driver) = (Folder::new(), format!("--driver sim:{fault} --timeout 0.5"));
    let record = folder
        .run(&format!("fuzz {driver} --seed 1 --cases 6000 --json"))
        .exits(1)
        .json()
        .remove(0);
    assert!(
        record["cases"].as_u64() > Some(1000) && record["complete"] == true,
        "{record}"
    );
    let (path, file) = folder.only_finding();
    assert_eq!(
        (
            file["finding"]["kind"].as_str(),
            file["observed"]["failed_call"].as_str()
        ),
        (Some(kind), Some(call))
    );
    assert!(
        path.to_str().unwrap().ends_with(&format!("{trigger}.toml")),
        "{path:?}"
    );

    // The case after it must still be checked.
    folder.copy_case("wrap-unnormalized");
    let replayed = folder
        .run(&format!(
            "replay --json {driver} crash-repros wrap-unnormalized.toml"
        ))
        .exits(1)
        .json();
    assert_eq!(
        (&replayed[0]["kind"], &replayed[1]["verdict"]),
        (&kind.into(), &"pass".into())
    );
    folder
        .run_on("replay --recorded", &path)
        .exits(1)
        .says(&format!("finding ({kind})"));
    folder.run_on("replay --driver sim", &path).exits(0);
}

#[test]
fn a_ruined_context_is_minimized_to_its_trigger() {
    assert_survives(
        "ruined-context",
        "error",
        "cuCtxSynchronize",
        "+700+shape=3d+address-z=mirror+channels=2",
    );
}

#[test]
fn a_crash_is_minimized_to_its_trigger() {
    assert_survives(
        "crash",
        "crash",
        "cuTexObjectCreate",
        "+shape=2d-layered+format=s16",
    );
}

#[test]
#[ignore = "slow: waits for many hangs"]
fn slow_a_hang_is_minimized_to_its_trigger() {
    assert_survives(
        "hang",
        "hang",
        "cuCtxSynchronize",
        "+shape=1d-layered+format=f16+filter=linear",
    );
}

#[test]
fn a_failure_that_needs_an_earlier_case_is_saved_with_it() {
    let folder = Folder::new();
    folder
        .run("fuzz --driver sim:sticky-error --seed 1 --cases 20000 --stop-at-first")
        .exits(1);
    let (path, file) = folder.only_finding();
    let [earlier] = &file["earlier"].as_array().unwrap()[..] else {
        panic!("{file}")
    };
    assert_eq!(earlier["texture"]["shape"].as_str(), Some("cube"));
    folder
        .run_on("replay --driver sim:sticky-error", path)
        .exits(1);
}

#[test]
fn a_neighbour_whose_memory_often_looks_like_a_leak_is_no_finding() {
    let folder = Folder::new();
    // What it holds doubles ten times and is freed, so most checks see a doubling loss.
    let neighbour =
        "int result = next(a, b, c, d); *(long *)a -= 65536L << calls % 11; return result";
    folder.wrap_simulator("cuMemGetInfo_v2", neighbour);
    let fuzz =
        "fuzz --driver ./driver.so --only many-objects --only step=recreate --seed 1 --cases 16";
    let ran = folder.run(fuzz);
    ran.exits(0)
        .says("could not be checked, since free device memory did not fall");
}

#[test]
fn a_crash_in_the_leak_probe_is_saved_with_the_probe() {
    const BATCH_WITH_PROBE: u64 = 16_383;
    let folder = Folder::new();
    // No batch destroys as many objects without the probe.
    folder.wrap_simulator("cuTexObjectDestroy", "if (calls == 60000) abort()");
    let fuzz = "fuzz --driver ./driver.so --shard 0/1 --max-device-faults 2 --cases";
    folder.run(&format!("{fuzz} 64")).exits(0);
    let path = folder.files("crash-repros/runs").remove(0);
    let mut record: serde_json::Value = serde_json::from_str(&folder.read(&path)).unwrap();
    (record["complete"], record["next_batch"]) = (false.into(), BATCH_WITH_PROBE.into());
    fs::write(path, record.to_string()).unwrap();

    folder
        .run(&format!("{fuzz} {}", BATCH_WITH_PROBE * 256 + 16))
        .exits(1);
    let (path, file) = folder.only_finding();
    assert_eq!(file["step"][0]["times"].as_integer(), Some(100_000));
    assert!(!file.contains_key("earlier"), "{file}");
    folder
        .run_on("replay --driver ./driver.so", path)
        .exits(1)
        .says("died in cuTexObjectDestroy");
}

/// Only a campaign on the installed driver compiles ahead, so the simulator stands in for that.
fn start_compiling_ahead(folder: &Folder, fault: &str) -> Child {
    std::os::unix::fs::symlink(simulator_library(), folder.path("libcuda.so.1")).unwrap();
    folder
        .command("fuzz --driver cuda --seed 1 --seconds 300 --out out")
        .env("LD_LIBRARY_PATH", folder.path(""))
        .env("TEXFUZZ_SIM_FAULT", fault)
        .spawn()
        .unwrap()
}

fn grandchildren_of(process: u32) -> impl Iterator<Item = u32> {
    children_of(process).into_iter().flat_map(children_of)
}

#[test]
fn the_compiling_process_makes_way_for_a_failure_and_comes_back() {
    let folder = Folder::new();
    let campaign = start_compiling_ahead(&folder, "low-bit");
    let first = wait_for(|| grandchildren_of(campaign.id()).next());
    wait_for(|| grandchildren_of(campaign.id()).find(|&next| next != first));
    assert_eq!(living_parent(first), None);
    wait_for(|| folder.files("out").pop());
    signal(campaign.id(), Signal::INT);
    Ran::from(campaign.wait_with_output().unwrap()).exits(1);
}

#[test]
fn a_campaign_keeps_a_compiling_process_busy_and_outlives_it() {
    let folder = Folder::new();
    let campaign = start_compiling_ahead(&folder, "");
    let waits = |process: u32| -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        let count = status.split_once("\nvoluntary_ctxt_switches:")?.1;
        count.split_whitespace().next()?.parse().ok()
    };
    // It waits once for each kernel.
    let compiling =
        wait_for(|| grandchildren_of(campaign.id()).find(|&process| waits(process) > Some(200)));
    let worker = living_parent(compiling).unwrap();
    signal(compiling, Signal::KILL);
    wait_for(|| waits(compiling).is_none().then_some(()));
    assert_eq!(children_of(campaign.id()), [worker]);
    wait_for_judged_cases(&folder);
    signal(campaign.id(), Signal::INT);
    Ran::from(campaign.wait_with_output().unwrap())
        .exits(0)
        .says("0 findings");
}

#[test]
fn the_limit_on_device_faults_saves_the_case_and_stops() {
    let folder = Folder::new();
    let ran = folder.run("fuzz --driver sim:ruined-context --seed 1 --max-device-faults 1");
    ran.exits(1).says("limit of 1 device faults");
    let (path, file) = folder.only_finding();
    assert_eq!(file["finding"]["confirmed"].as_bool(), Some(false));
    folder
        .run_on("replay --driver sim:ruined-context", path)
        .exits(1);
}

#[test]
fn a_failed_batch_is_saved_whole_however_large_its_textures_are() {
    let runs = Vec::from_iter((1..=8).flat_map(|seed| [(seed, "crash"), (seed, "ruined-context")]));
    let saved = in_parallel(&runs, |(seed, fault)| {
        let (folder, driver) = (Folder::new(), format!("--driver sim:{fault}"));
        let fuzz = format!("fuzz {driver} --seed {seed} --max-device-faults 1");
        folder.run(&fuzz).exits(1);
        let [original] = &folder.files("crash-repros/originals")[..] else {
            panic!("{fault} with seed {seed}");
        };
        let replay = format!("replay {driver}");
        folder.run_on(&replay, original).exits(1);
        let text = folder.read(original);
        let cases = text.matches("[[earlier]]").count() + 1;
        assert!(cases >= 256, "{fault} with seed {seed}: {cases} cases");
        // A batch is large if it would be past the limit with its textures filled whole.
        let filled = text.replace("pattern = \"ends\"", "pattern = \"zero\"");
        let refusal = filled.parse::<texfuzz::Case>().err();
        refusal.is_some_and(|it| it.to_string().contains("with the earlier cases"))
    });
    assert!(saved.contains(&true), "no batch was large");
}

#[test]
fn a_signal_ends_the_run_with_a_summary_and_no_process() {
    for sent in [Signal::INT, Signal::TERM] {
        let folder = Folder::new();
        let run = folder
            .command("fuzz --driver sim --out out")
            .spawn()
            .unwrap();
        wait_for_judged_cases(&folder);
        let workers = children_of(run.id());
        signal(run.id(), sent);
        Ran::from(run.wait_with_output().unwrap())
            .exits(0)
            .says("0 findings");
        assert!(
            !workers.is_empty()
                && workers
                    .into_iter()
                    .all(|worker| living_parent(worker).is_none())
        );
    }
}

#[test]
fn killed_workers_are_replaced_and_are_no_finding() {
    let folder = Folder::new();
    let run = folder
        .command("fuzz --driver sim --out out")
        .spawn()
        .unwrap();
    wait_for(|| folder.files("out/runs").pop());
    let mut killed = Vec::new();
    for pause in [130, 470, 290] {
        let worker = wait_for(|| {
            children_of(run.id())
                .into_iter()
                .find(|worker| !killed.contains(worker))
        });
        thread::sleep(Duration::from_millis(pause));
        signal(worker, Signal::KILL);
        killed.push(worker);
    }
    wait_for(|| {
        children_of(run.id())
            .into_iter()
            .find(|worker| !killed.contains(worker))
    });
    wait_for_judged_cases(&folder);
    signal(run.id(), Signal::TERM);
    Ran::from(run.wait_with_output().unwrap())
        .exits(0)
        .says("starting another")
        .says("0 findings");
}

#[test]
#[ignore = "slow: eight campaigns"]
fn slow_killing_at_any_moment_tears_no_file_and_loses_no_finding() {
    let (folder, mut saved) = (Folder::new(), Vec::new());
    for round in 0..8u64 {
        let mut run = folder
            .command(&format!("{FAULTY} --seed {round}"))
            .spawn()
            .unwrap();
        let originals = folder.files("crash-repros/originals").len();
        wait_for(|| (folder.files("crash-repros/originals").len() > originals).then_some(()));
        thread::sleep(Duration::from_millis(round * round * 37 % 900));
        children_of(run.id())
            .into_iter()
            .filter(|_| round % 2 == 1)
            .for_each(|worker| signal(worker, Signal::KILL));
        if round == 4 {
            wait_for(|| folder.files("crash-repros").pop());
        }
        let orphans = children_of(run.id());
        run.kill().unwrap();
        run.wait().unwrap();
        wait_for(|| {
            orphans
                .iter()
                .all(|&orphan| living_parent(orphan).is_none())
                .then_some(())
        });
        let now = assert_whole(&folder);
        assert!(
            saved.iter().all(|path| now.contains(path)),
            "{saved:?} became {now:?}"
        );
        saved = now;
    }
    assert!(!saved.is_empty());
}

#[test]
fn two_campaigns_share_a_folder() {
    let folder = Folder::new();
    let runs = [1, 2].map(|seed| {
        folder
            .command(&format!("{FAULTY} --seed {seed} --cases 3000"))
            .spawn()
            .unwrap()
    });
    for run in runs {
        Ran::from(run.wait_with_output().unwrap())
            .exits(1)
            .says("3 findings");
    }
    assert_eq!(assert_whole(&folder).len(), 3);
}

#[test]
#[ignore = "needs a mount namespace"]
fn mount_a_full_disk_tears_no_file_and_loses_no_finding() {
    let folder = Folder::new();
    let script = r#"mkdir disk rescue kept && mount -t tmpfs -o size=256k tmpfs disk
        "$0" fuzz --driver sim:wrong-cube-face --seed 1 --stop-at-first --out disk/out
        cp disk/out/*.toml kept
        cat /dev/zero > disk/filler
        TMPDIR=$PWD/rescue "$0" fuzz --driver sim:border-as-clamp --seed 1 --stop-at-first --out disk/out
        status=$?; cp -r disk/out crash-repros; exit $status"#;
    folder
        .run_with_mounts(script)
        .exits(1)
        .says("No space left on device");
    assert_whole(&folder);
    assert_eq!(
        folder.read(folder.only_finding().0),
        folder.read(&folder.files("kept")[0])
    );
    folder
        .run("replay --driver sim:border-as-clamp rescue")
        .exits(1)
        .says("resource=pitch2d");
}
