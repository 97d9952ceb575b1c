//! Each driver call in turn fails, with each class of error, under each command that judges.

use crate::common::{Folder, Ran, in_parallel, in_repository, wait_for};
use serde_json::Value;
use std::{collections::BTreeMap, fs::File};

const COMMANDS: [&str; 4] = [
    "fuzz --seed 1 --threads 1 --cases 256 --stop-at-first",
    "replay cases",
    "conform --only step=hold",
    "soak --seconds 0.001 --memory 64K --seed 1",
];
/// Lack of memory, a lost device, a missing feature, a refusal, and a fault.
const CODES: [u32; 5] = [2, 46, MISSING, REFUSAL, FAULT];
const MISSING: u32 = 801;
const REFUSAL: u32 = 1;
const FAULT: u32 = 700;
/// texfuzz can check as much without an answer from these.
const OPTIONAL: [&str; 5] = [
    "cuDriverGetVersion",
    "cuDeviceGetUuid",
    "cuDeviceGetTexture1DLinearMaxWidth",
    "cuMemHostAlloc",
    "cuMemHostGetDevicePointer",
];

/// The names in the table of the calls that texfuzz makes.
fn calls() -> Vec<String> {
    let table = std::fs::read_to_string(in_repository("src/device/cuda/function.rs")).unwrap();
    let rows = table.lines().filter(|line| line.starts_with("    cu"));
    let names = rows.filter_map(|row| row.trim().split([' ', '(']).next());
    names.map(String::from).collect()
}

fn run(folder: &Folder, command: &str, faults: &str, log: Option<&str>) -> Ran {
    let mut command = folder.command(&format!(
        "{command} --json --max-device-faults 2 --driver sim:{faults}"
    ));
    let [out, err] = ["out", "err"].map(|name| File::create(folder.path(name)).unwrap());
    command.envs(log.map(|log| ("TEXFUZZ_SIM_LOG", log)));
    let mut child = command.stdout(out).stderr(err).spawn().unwrap();
    let code = wait_for(|| child.try_wait().unwrap()).code().unwrap_or(-1);
    Ran {
        code,
        out: folder.read("out"),
        err: folder.read("err"),
    }
}

/// How many cases a run judged, how many it did not, and how many fetches it judged if it says so.
fn counts(ran: &Ran) -> [u64; 3] {
    let of_line = |line: Value| {
        let families = line["families"].as_object().into_iter().flatten();
        let tallies = families.map(|(_, tally)| tally).chain([&line["fetches"]]);
        let fetches = tallies.filter_map(|tally| tally["exact"].as_u64()).sum();
        match line["unsupported"].as_u64() {
            Some(unsupported) => {
                let unjudged = unsupported + line["not_run"].as_u64().unwrap_or(0);
                [
                    line["cases"].as_u64().unwrap() - unjudged,
                    unjudged,
                    fetches,
                ]
            }
            None if line["verdict"] == "unsupported" => [0, 1, fetches],
            None => [1, 0, fetches],
        }
    };
    let lines = ran.json().into_iter().map(of_line);
    lines.fold([0; 3], |sum, more| [0, 1, 2].map(|it| sum[it] + more[it]))
}

fn folder_with_cases() -> Folder {
    let folder = Folder::new();
    for name in ["wrap-unnormalized", "border-as-clamp", "unused-axis-border"] {
        let case = folder.copy_case(name);
        folder.write(&format!("cases/{name}.toml"), case);
    }
    folder
}

#[test]
#[ignore = "slow: over a thousand runs"]
fn slow_every_call_fails_in_turn_with_every_class_of_error() {
    let (calls, mut trials) = (calls(), Vec::new());
    assert!(calls.len() > 60 && calls.iter().any(|it| it == "cuLaunchKernel"));
    for command in COMMANDS {
        let folder = folder_with_cases();
        let clean = counts(&run(&folder, command, "", Some("log")).exits(0));
        let mut made = BTreeMap::<String, usize>::new();
        for line in folder.read("log").lines() {
            *made
                .entry(line.split([' ', '_']).next().unwrap().into())
                .or_default() += 1;
        }
        for (call, &made) in calls.iter().filter_map(|it| made.get_key_value(it)) {
            trials.extend(CODES.map(|code| (command, call.clone(), code, made, clean)));
        }
    }
    let trials: Vec<_> = trials.into_iter().enumerate().collect();
    let endings = in_parallel(
        &trials,
        |&(turn, (command, ref call, code, made, clean))| {
            // From the first call, or from one a third of the way through.
            let working = turn % 2 * made / 3;
            let fault = format!("{call}={code}+{working}");
            let ran = run(&folder_with_cases(), command, &fault, None);
            let is_error = matches!(code, REFUSAL | FAULT) && !means_missing(call, code);
            // Such an error is a finding, unless it came while no case was running.
            let ran_no_case = [
                "the driver did not start",
                "the case of the known deviation",
            ]
            .iter()
            .any(|text| ran.err.contains(text));
            // The documents allow a driver to refuse some copies.
            let is_allowed = code == REFUSAL && ran.err.contains("(CPY-");
            let is_right = match ran.code {
                0 if means_missing(call, code) => counts(&ran)[0] > 0,
                // A late failure may never come, or not again in a fresh process.
                0 => {
                    counts(&ran) == clean
                        && (!is_error || working > 0 || is_harmless(command, call, code))
                }
                1 => is_error,
                2 => !is_error || ran_no_case || is_allowed,
                _ => false,
            };
            match is_right && !ran.err.contains("bug in texfuzz") {
                true => Ok(ran.code),
                false => Err(format!(
                    "{command} with {fault}: exit {}: {}{}",
                    ran.code, ran.out, ran.err
                )),
            }
        },
    );
    let wrong: Vec<_> = endings.iter().filter_map(|it| it.clone().err()).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    let counted = [0, 1, 2].map(|code| endings.iter().filter(|it| **it == Ok(code)).count());
    assert!(!counted[1..].contains(&0), "{counted:?}");
    println!("runs that ended with 0, 1 and 2: {counted:?}");
}

/// Whether a run may pass although every such call gives an error.
fn is_harmless(command: &str, call: &str, code: u32) -> bool {
    let frees = ["Free", "Destroy", "Unload"]
        .iter()
        .any(|it| call.contains(it));
    // A soak frees what it holds once its checks are over, and so does a campaign its pinned memory.
    OPTIONAL.contains(&call)
        || (frees && (command.starts_with("soak") || call == "cuMemFreeHost"))
        // An object that has no view is documented to give this code.
        || (call, code) == ("cuTexObjectGetResourceViewDesc", REFUSAL)
}

fn means_missing(call: &str, code: u32) -> bool {
    match call {
        "cuLaunchKernel" | "cuCtxSynchronize" => false,
        // This is how a driver says that it does not know a limit.
        "cuDeviceGetAttribute" | "cuMemGetAllocationGranularity" if code == REFUSAL => true,
        _ => code == MISSING,
    }
}
