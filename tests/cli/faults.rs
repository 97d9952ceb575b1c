//! A campaign from an empty corpus finds each planted fault, and saves one file for it.

use crate::{
    causes::{OTHER_FAULTS, SAMPLER_FAULTS},
    common::{Folder, in_parallel},
};
use serde_json::Value;
use std::time::Instant;

/// Each fault, and the signature of its finding.
#[rustfmt::skip]
pub const FAULTS: [(&str, &str); 46] = [
    ("border-as-clamp", "wrong-value+resource=pitch2d+address-x=border"),
    ("low-bit", "inexact+shape=2d+filter=linear"),
    ("rare-low-bit", "unstable+shape=2d+filter=linear"),
    ("weak-multiprocessor", "inexact+shape=2d+filter=linear"),
    ("no-border-colour", "wrong-value+address-x=border+border-colour"),
    ("reference-mismatch", "binding-mismatch+address-x=mirror+normalized+reference"),
    ("wrong-mip-level", "wrong-value+resource=mipmapped+op=level+levels+normalized+lod-clamp"),
    ("wrong-cube-face", "wrong-value+shape=cube"),
    ("wrong-getter", "wrong-value+address-x=mirror+step=describe"),
    ("stale-upload", "wrong-value+step=write-host+refetch"),
    ("queued-copy", "wrong-value+shape=2d"),
    ("copy-overruns", "wrong-value+step=copy+outward-copy+route=2d"),
    ("batch-ignores-height", "wrong-value+shape=3d+step=copy+async-copy+route=batch"),
    ("short-batch", "wrong-value+step=copy+async-copy+copy-list+route=batch"),
    ("overlapping-planes", "wrong-value+shape=2d+format=u8+step=fill-neighbours+allocator=video"),
    ("packed-last-row", "wrong-value+shape=2d+format=u8+channels=2+several-textures+step=read+allocator=video+video=yuy2"),
    ("overlapping-pool", "wrong-value+shared-pool+step=fill-neighbours+allocator=deferred"),
    ("ignored-unmap", "wrong-value+shape=2d+step=map+unmap+residency+allocator=tiled"),
    ("blank-deep-level", "wrong-value+other-level+allocator=mip-level"),
    ("stale-graph", "wrong-value+step=write-host+graph+refetch"),
    ("second-mapping", "wrong-value+resource=linear+op=index+allocator=virtual"),
    ("stale-setting", "binding-mismatch+reference+step=set+refetch"),
    ("shared-texel", "unstable+shape=2d+taps"),
    ("strided-read", "unstable+resource=linear+op=index+taps"),
    ("one-in-ten", "unstable+format=u16"),
    ("double-loop", "error+cuLaunchKernel+999+loop+arithmetic=f64+accumulate+factor=counter"),
    ("branch-widths", "wrong-value+unused-words+several-fetches+taps+branch=uniform"),
    ("divergent-handles", "wrong-value+shape=3d+several-textures+lane-textures"),
    ("surface-clamp-as-zero", "wrong-value+surface-flag+surface=suld+surface-out-of-bounds+surface-mode=clamp"),
    ("surface-spill", "wrong-value+shape=2d+surface-flag+surface=sust-b+surface-out-of-bounds"),
    ("swapped-channels", "wrong-value+channels=4+surface-flag+surface=sust-p"),
    ("unsigned-reduction", "wrong-value+surface-flag+surface=sured-b+surface-data=s32+reduction=min"),
    ("query-of-wrong-level", "wrong-value+resource=mipmapped+levels+surface-flag+normalized+surface=suq+surface-level"),
    ("immediate-offset", "wrong-value+texel-offset+immediate=offset"),
    ("ignored-guard", "wrong-value+guard"),
    ("packed-words", "wrong-value+word-mask"),
    ("mixed-gather", "wrong-value+shape=2d+op=gather+gather-flag+several-fetches+mixed-ops"),
    ("cubin-constants", "wrong-value+arithmetic=f32+factor=fixed+load=cubin"),
    ("library-words", "wrong-value+load=library"),
    ("far-end", "wrong-value+shape=2d+large-extent+large-memory+sparse"),
    ("special-border", "wrong-value+address-x=border+border-colour"),
    ("ruined-context", "error+cuCtxSynchronize+700+shape=3d+address-z=mirror+channels=2"),
    ("sticky-error", "error+cuCtxSynchronize+719+resource=pitch2d+filter=linear+earlier-cases"),
    ("leak", "leak+step=recreate+many-objects"),
    ("crash", "crash+cuTexObjectCreate+shape=2d-layered+format=s16"),
    ("hang", "hang+cuCtxSynchronize+shape=1d-layered+format=f16+filter=linear"),
];

pub fn signature_of(fault: &str) -> &'static str {
    FAULTS.iter().find(|(name, _)| *name == fault).unwrap().1
}

/// The names of the files in `crash-repros`, without their ending.
pub fn saved(folder: &Folder) -> Vec<String> {
    let paths = folder.files("crash-repros").into_iter();
    let mut names: Vec<_> = paths
        .map(|path| path.file_stem().unwrap().to_string_lossy().into_owned())
        .collect();
    names.sort();
    names
}

/// Runs a campaign up to its first finding, checks the file, and returns the record of the run.
fn find(folder: &Folder, fault: &str, seed: u32) -> Value {
    // With more threads, which case fails first is a race.
    let arguments = format!(
        "fuzz --driver sim:{fault} --seed {seed} --threads 1 --cases 200000 --stop-at-first --json"
    );
    let record = folder.run(&arguments).exits(1).json().remove(0);
    let finding = &record["findings"][0];
    assert_eq!(saved(folder), [signature_of(fault)], "{fault}, seed {seed}");
    assert!(
        finding["minimized"] == true && finding["confirmed"] == true,
        "{finding}"
    );
    record
}

#[test]
fn the_table_here_has_every_fault() {
    let incomplete_drivers = [
        "half-missing",
        "not-supported",
        "dead-device",
        "dead-driver",
    ];
    let listed = Folder::new().run("faults").exits(0).out;
    let names = listed
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| !SAMPLER_FAULTS.contains(name) && !OTHER_FAULTS.contains(name));
    assert!(
        names.eq(FAULTS
            .map(|(name, _)| name)
            .into_iter()
            .chain(incomplete_drivers)),
        "{listed}"
    );
}

/// Those that ruin, crash or hang the driver have tests of their own, under `survival`.
#[test]
#[ignore = "slow: three campaigns for each of 41 faults"]
fn slow_each_fault_has_one_signature_and_its_finding_accepts_it_another_night() {
    let elsewhere = [
        "ruined-context",
        "sticky-error",
        "crash",
        "hang",
        "one-in-ten",
    ];
    let mut faults = FAULTS.map(|(fault, _)| fault).to_vec();
    faults.retain(|fault| !elsewhere.contains(fault));
    in_parallel(&faults, |fault| {
        let folders = [1, 2].map(|seed| (Folder::new(), seed));
        for (folder, seed) in &folders {
            find(folder, fault, *seed);
        }
        // That one strikes three kinds of copy, and each is a finding of its own.
        if *fault != "queued-copy" {
            let night = format!(
                "fuzz --driver sim:{fault} --seed 3 --cases 1500 --baseline crash-repros --out night"
            );
            folders[0].0.run(&night).exits(0);
        }
    });
}

/// Arithmetic can make this fault's failure a milder one, so its first cases are of several kinds.
#[test]
fn only_the_simplest_finding_of_a_cause_is_left_in_the_end() {
    let fault = "divergent-handles";
    for seed in 1..=2 {
        let folder = Folder::new();
        let aim = "--only lane-textures --only shape=3d --only filter=linear --cases 256";
        let fuzz = format!("fuzz --driver sim:{fault} --seed {seed} {aim}");
        folder.run(&fuzz).exits(1);
        assert_eq!(saved(&folder), [signature_of(fault)]);
    }
}

#[test]
fn a_fault_in_one_launch_of_ten_is_reported_with_its_rate() {
    let finding = &find(&Folder::new(), "one-in-ten", 1)["findings"][0];
    let rate = finding["failures"].as_f64().unwrap() / finding["trials"].as_f64().unwrap();
    assert!((0.02..0.25).contains(&rate), "{finding}");
}

#[test]
fn three_faults_give_three_findings() {
    let (folder, faults) = (Folder::new(), ["double-loop", "low-bit", "border-as-clamp"]);
    folder
        .run(&format!(
            "fuzz --driver sim:{} --seed 1 --cases 12000",
            faults.join(",")
        ))
        .exits(1);
    assert_eq!(saved(&folder), faults.map(signature_of));
}

#[test]
#[ignore = "measures time; prints the table of docs/simulator.md"]
fn times_to_find() {
    println!(
        "| Fault | Cases, median | Cases, most | Seconds, median | Seconds, most |\n|---|--:|--:|--:|--:|"
    );
    for (fault, _) in FAULTS {
        let run = |seed| {
            let start = Instant::now();
            (
                find(&Folder::new(), fault, seed)["cases"].as_u64().unwrap(),
                start.elapsed(),
            )
        };
        let (mut cases, mut times): (Vec<_>, Vec<_>) = (1..=5).map(run).unzip();
        cases.sort();
        times.sort();
        let [median, most] = [2, 4].map(|place| times[place].as_secs_f64());
        println!(
            "| `{fault}` | {} | {} | {median:.1} | {most:.1} |",
            cases[2], cases[4]
        );
    }
}
