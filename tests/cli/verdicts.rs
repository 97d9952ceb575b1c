//! A check that did not run is no pass, our own trouble is no finding, and every run ends.

use crate::common::{Folder, ONE_FETCH, Ran, in_repository, program, wait_for};
use rustix::process::{Pid, Signal, kill_process};
use std::{fs, os::unix::fs::PermissionsExt, process::Command};

#[test]
fn a_soak_whose_kernels_stop_running_is_no_pass() {
    Folder::new()
        .run("soak --driver sim:cuLaunchKernel=0+45 --seconds 100 --memory 64K")
        .exits(2)
        .says("could not have seen an error");
}

#[test]
fn lasting_trouble_is_no_missing_feature() {
    let folder = Folder::new();
    folder
        .run("fuzz --driver sim:cuLaunchKernel=2+400 --seed 1 --cases 1000")
        .exits(2)
        .says("no longer being judged: cuLaunchKernel returned 2");
    folder
        .run("fuzz --driver sim:cuLaunchKernel=801+100 --seed 1 --cases 256")
        .exits(2)
        .says("no longer being judged: cuLaunchKernel returned 801");
    folder
        .run("fuzz --driver sim:cuDeviceGetAttribute=46+10 --cases 256")
        .exits(2)
        .says("cuDeviceGetAttribute returned 46");
    folder
        .run("conform --driver sim:cuTexObjectGetTextureDesc=46 --only step=describe")
        .exits(2)
        .says("CUDA_ERROR_DEVICE_UNAVAILABLE");
    for name in ["a.toml", "b.toml"] {
        folder.write(name, ONE_FETCH);
    }
    // The first case takes one launch through each binding.
    for code in [2, 801] {
        let ran = folder.run(&format!(
            "replay --driver sim:cuLaunchKernel={code}+2 a.toml b.toml"
        ));
        ran.exits(2)
            .says("a.toml: pass")
            .says("b.toml: unsupported");
    }
}

#[test]
fn trouble_in_the_pass_through_references_is_no_pass() {
    let folder = Folder::new();
    folder.write("a.toml", ONE_FETCH);
    for (code, status) in [(2, 2), (46, 2), (801, 0)] {
        let replay = format!("replay --driver sim:cuTexRefSetArray={code} a.toml");
        folder.run(&replay).exits(status);
    }
}

#[test]
fn trouble_that_passes_costs_a_replay_nothing() {
    let folder = Folder::new();
    folder.write("a.toml", ONE_FETCH);
    folder
        .run("replay --driver sim:cuArray3DCreate=2%2 a.toml a.toml")
        .exits(0)
        .says("2 pass");
}

#[test]
fn a_run_that_stops_judging_keeps_its_findings() {
    let folder = Folder::new();
    folder
        .run("fuzz --driver sim:wrong-cube-face,cuLaunchKernel=2+1500 --seed 1 --cases 2500")
        .exits(1)
        .says("no longer being judged");
    assert!(
        folder
            .path("crash-repros/wrong-value+shape=cube.toml")
            .exists()
    );
}

#[test]
fn a_shard_never_falls_back_to_the_simulator() {
    let folder = Folder::new();
    // Where a driver is installed, this hides its devices.
    let mut shard = folder.command("fuzz --shard 0/1 --cases 100 --out shard");
    shard
        .env_remove("TEXFUZZ_DRIVER")
        .env("CUDA_VISIBLE_DEVICES", "");
    Ran::from(shard.output().unwrap()).exits(2);
    folder
        .run("merge shard --out merged")
        .exits(2)
        .says("checked nothing");
}

#[test]
fn a_simulated_shard_is_a_gap_among_those_of_hardware() {
    let folder = Folder::new();
    for index in 0..2 {
        let fuzz = format!("fuzz --driver sim --shard {index}/2 --cases 50 --out {index}");
        folder.run(&fuzz).exits(0);
    }
    let path = folder.files("0/runs").remove(0);
    let record = folder
        .read(&path)
        .replace("\"simulated\": true", "\"simulated\": false");
    fs::write(path, record).unwrap();
    folder
        .run("merge 0 1 --out merged")
        .exits(2)
        .says("ran on the simulator");
}

#[test]
fn a_recording_of_which_nothing_is_promised_has_not_passed() {
    let folder = Folder::new();
    folder.write("open.toml", "version = 1
        texture = { resource = 'mipmapped', format = 'f32', channels = 4, extent = [1024, 1024], levels = 11, pattern = 'ordinary' }
        sampler = { binding = 'object', filter = 'linear', mip_filter = 'linear', normalized = true, anisotropy = 16, address = ['wrap', 'wrap'] }
        fetch = { op = 'grad', at = [[0.1, 0.1]], dx = [[0.3, 0.2]], dy = [[0.0001, -0.0001]] }
        observed = { arch = 'sm_80', words = ['deadbeef 7fc00000 7f7fffff 3e5ac3a5'] }");
    folder.copy_case("wrap-unnormalized");
    folder
        .run("replay --recorded .")
        .exits(2)
        .says("none was judged");
}

#[test]
fn an_architecture_reads_however_it_is_spelt_or_is_refused() {
    let folder = Folder::new();
    let replay = |arch: &str| {
        let case = format!(
            "{ONE_FETCH}sampler = {{ filter = 'linear', normalized = true }}
            observed = {{ arch = '{arch}', words = ['3f8d0001 0 0 0'] }}"
        );
        folder.write("case.toml", case);
        folder.run("replay --recorded case.toml")
    };
    for arch in [
        "sm_90",
        "sm90",
        "SM-90",
        "sm_90a",
        "compute_90",
        "9.0",
        "90",
    ] {
        replay(arch).exits(1).says("inexact");
    }
    for arch in ["hopper", "sm_9", "H100"] {
        replay(arch).exits(2).says("such as \"sm_90\"");
    }
}

#[test]
fn results_that_cannot_be_printed_are_no_pass() {
    let folder = Folder::new();
    folder.write("a.toml", ONE_FETCH);
    for arguments in ["replay --json a.toml", "fuzz --cases 10", "devices"] {
        let mut command = folder.command(&format!("{arguments} --driver sim"));
        command.stdout(fs::File::options().write(true).open("/dev/full").unwrap());
        Ran::from(command.output().unwrap())
            .exits(2)
            .says("cannot print the results");
    }
}

#[test]
fn what_a_driver_prints_stays_out_of_the_json() {
    let folder = Folder::new();
    folder.write("a.toml", ONE_FETCH);
    folder.wrap_simulator("cuCtxSynchronize", r#"write(1, "waiting\n", 8)"#);
    for arguments in [
        "replay a.toml",
        "explain a.toml",
        "fuzz --cases 20",
        "conform --only bc7",
        "soak --seconds 0.001 --memory 64K",
        "bench --seconds 0.001",
    ] {
        let ran = folder.run(&format!("{arguments} --json --driver ./driver.so"));
        assert!(!ran.json().is_empty(), "{arguments}");
    }
}

#[test]
fn the_merge_job_asks_for_no_gpu() {
    let folder = Folder::new();
    folder.write(
        "sbatch",
        "#!/bin/sh\necho \"$* $SBATCH_GPUS\" >>jobs\necho 7\n",
    );
    fs::set_permissions(folder.path("sbatch"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", folder.path("").display(), env!("PATH"));
    let mut submit = Command::new(in_repository("examples/slurm/submit.sh"));
    submit
        .current_dir(folder.path(""))
        .env("PATH", path)
        .env("TEXFUZZ", program())
        .env("SBATCH_GPUS", "h100:1");
    submit
        .args("2 10 out --gpus h100:1 -Gh100:1 --gpus-per-node=h100:1 --partition=big".split(' '));
    Ran::from(submit.output().unwrap()).exits(0);
    let jobs = folder.read("jobs");
    let seen: Vec<_> = jobs
        .lines()
        .map(|it| (it.matches("h100:1").count(), it.contains("=big")))
        .collect();
    assert_eq!(seen, [(4, true), (0, true)], "{jobs}");
}

#[test]
fn running_out_of_memory_is_no_finding() {
    let folder = Folder::new();
    folder.write(
        "big.toml",
        "version = 1
        texture = { resource = 'array', format = 'f32', extent = [16384, 16384], pattern = 'zero' }
        fetch = { at = [[0.5, 0.5]] }",
    );
    for command in ["replay", "explain"] {
        let mut shell = Command::new("sh");
        let script = format!("ulimit -v 1000000; exec \"$0\" {command} --driver sim big.toml");
        shell
            .current_dir(folder.path(""))
            .args(["-c", &script])
            .arg(program());
        Ran::from(shell.output().unwrap())
            .exits(2)
            .says("ran out of memory");
    }
}

#[test]
fn the_limits_add_up_over_earlier_cases() {
    let folder = Folder::new();
    let earlier = "[[earlier]]
        texture = { resource = 'linear', format = 'u8', extent = [33554432], pattern = 'zero' }
        fetch = { op = 'load', sweep = { from = [0], step = [1], count = [33554432] } }\n";
    folder.write("many.toml", ONE_FETCH.to_owned() + &earlier.repeat(20));
    let ran = folder.run("replay --driver sim many.toml");
    ran.exits(2)
        .says("with the earlier cases, 671088641 points are past the limit");

    for (pattern, status) in [("ends", 0), ("zero", 2)] {
        let earlier = format!(
            "[[earlier]]
            texture = {{ resource = 'array', format = 'f32', extent = [16384, 8192], pattern = '{pattern}' }}
            fetch = {{ at = [[0.5, 0.5]] }}\n"
        );
        folder.write("large.toml", ONE_FETCH.to_owned() + &earlier.repeat(3));
        folder.run("replay --driver sim large.toml").exits(status);
    }
}

/// Its failures go on long after the order to finish.
#[test]
fn a_campaign_in_which_nearly_every_case_fails_ends() {
    let fuzz = "fuzz --driver sim:cuArray3DCreate=1,cuMipmappedArrayCreate=1 --seconds 1 --threads 2 --seed 1";
    let run = Folder::new();
    let mut child = run
        .command(fuzz)
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    assert_ne!(wait_for(|| child.try_wait().unwrap()).code(), Some(0));
}

#[test]
fn a_campaign_ends_when_a_batch_of_one_case_fails_as_a_whole() {
    let folder = Folder::new();
    folder.wrap_simulator("cuCtxSynchronize", "if (calls % 2) return 999");
    let fuzz = "fuzz --driver ./driver.so --cases 1 --seed 1";
    let mut child = folder.command(fuzz).spawn().unwrap();
    assert_eq!(wait_for(|| child.try_wait().unwrap()).code(), Some(1));
}

#[test]
fn the_first_signal_ends_a_long_computation() {
    let folder = Folder::new();
    folder.write("slow.toml", format!("{ONE_FETCH}kernel = {{ taps = 32, trips = 65536, precision = 'f32', accumulate = true }}
        launch = {{ block = [256, 1], grid = [1, 1] }}
        observed = {{ arch = 'sm_90', device = 'd', words = [{}] }}", "'0',".repeat(256)));
    let run = folder
        .command("explain --recorded slow.toml")
        .spawn()
        .unwrap();
    wait_for(|| {
        let status = fs::read_to_string(format!("/proc/{}/status", run.id())).ok()?;
        let caught = status.split_once("SigCgt:")?.1.split_whitespace().next()?;
        (u64::from_str_radix(caught, 16).ok()? & 2 != 0).then_some(())
    });
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    Ran::from(run.wait_with_output().unwrap())
        .exits(2)
        .says("interrupted");
}

#[test]
fn processes_that_share_tickets_share_the_limit_on_faults() {
    let folder = Folder::new();
    fs::create_dir(folder.path("tickets")).unwrap();
    let runs = [1, 2, 3].map(|seed| {
        let fuzz = format!("fuzz --driver sim:crash --max-device-faults 1 --seed {seed}");
        folder
            .command(&fuzz)
            .env("TEXFUZZ_FAULT_TICKETS", "tickets")
            .spawn()
            .unwrap()
    });
    let mut codes = runs.map(|run| {
        Ran::from(run.wait_with_output().unwrap())
            .says("limit of 1")
            .code
    });
    codes.sort();
    assert_eq!(
        (codes, folder.files("crash-repros/originals").len()),
        ([1, 2, 2], 1)
    );
}
