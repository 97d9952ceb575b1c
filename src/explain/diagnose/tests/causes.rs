//! Planted faults, explained on the simulator.

use super::{Simulated, assert_says, named, said};
use crate::{
    case::{Case, CaseFile, Observed, UNWRITTEN, Words},
    device::judge::condense,
    explain::diagnose::{Explanation, Subject},
    testing,
};

fn explained(fault: &'static str, case: &Case) -> String {
    let mut bench = Simulated::new(fault);
    let subject = bench.subject(case);
    let mut explanation = Explanation::new(&subject);
    explanation.narrow(&subject, &mut bench);
    explanation.experiment(&subject, &mut bench);
    said(&subject, &explanation)
}

/// A founding report at a smaller size.
fn shrunk(name: &str, changes: &[(&str, &str)]) -> Case {
    let mut text = named(name).case.to_toml();
    for (from, to) in changes {
        assert!(text.contains(from), "no {from:?} in {text}");
        text = text.replace(from, to);
    }
    text.parse().unwrap()
}

#[test]
fn border_acts_as_clamp_and_wrap_became_clamp() {
    let text = explained("border-as-clamp", &named("border-as-clamp").case);
    assert_says(&text, &["[simulated] Likely driver: border acts as clamp."]);
    assert_says(&text, &["finding (wrong-value)"]);
    assert_says(&text, &["by plain loads of the same memory passes"]);
    let wrap = shrunk("border-as-clamp", &[("\"border\"", "\"wrap\"")]);
    assert_says(
        &explained("border-as-clamp", &wrap),
        &["Documented behaviour: wrap became clamp", "Verdict: pass"],
    );
}

#[test]
fn the_double_loop_needs_its_four_ingredients() {
    let text = explained("double-loop", &named("double-loop").case);
    let phrases = [
        "Likely compiler: ",
        "finding (error)",
        "with optimization off passes",
        "trips = 1 passes",
        "factor = fixed passes",
        "accumulate = false passes",
        "precision = f32 passes",
    ];
    assert_says(&text, &phrases);
}

#[test]
fn shared_texels_flip_bit_19_on_a_lattice() {
    let smaller = [
        ("3072, 1536", "96, 204"),
        ("[192, 128]", "[6, 17]"),
        ("taps = 17", "taps = 3"),
    ];
    let subject = Simulated::new("shared-texel").subject(&shrunk("shared-texel", &smaller));
    let phrases = [
        "Likely hardware: bit 19",
        "(unstable)",
        "always from 0 to 1",
        "x mod 16 = 14",
        "y mod 64 = 6",
        "not interpolation",
    ];
    assert_says(&said(&subject, &Explanation::new(&subject)), &phrases);
}

#[test]
fn strided_reads_flip_single_bits_in_the_texture_path() {
    let smaller = [
        ("4194304", "16384"),
        ("repeats = 2", "repeats = 40"),
        ("trips = 1024", "trips = 64"),
    ];
    let case = shrunk("strided-read", &smaller);
    let mut subject = Simulated::new("strided-read").subject(&case);
    // As a file would hold it: the wrong results, and only a few of the right ones.
    subject.observation = condense(&case, subject.observation, &subject.verdict);
    subject.recurrences.clear();
    let phrases = [
        "Likely hardware: single bits",
        "(unstable)",
        "flips go from 1 to 0",
        "plain loads of memory are clean",
        "addresses recur in several runs",
        "1531, 9999",
    ];
    assert_says(&said(&subject, &Explanation::new(&subject)), &phrases);
}

/// The single changes that explain the first twelve generated cases that a fault makes fail.
fn change_for(fault: &'static str) -> Vec<String> {
    let mut bench = Simulated::new(fault);
    let fails = |case: &Case| {
        let trial = super::Bench::run(&mut bench, case).unwrap();
        trial.verdict.finding().is_some()
    };
    let failing = testing::random_cases(11, 20_000).filter(fails);
    let cases: Vec<_> = failing.take(12).collect();
    let subjects = cases.iter().map(|case| bench.subject(case));
    subjects
        .filter_map(|subject| Some(Explanation::new(&subject).change?.change))
        .collect()
}

#[test]
fn each_planted_change_is_found_in_generated_cases() {
    for (fault, change) in [
        ("reference-mismatch", "mirror acts as wrap"),
        ("wrong-mip-level", "the next mip level"),
        ("wrong-cube-face", "faces +Y and -Y"),
        ("stale-upload", "the previous contents"),
        ("stale-setting", "uses the previous"),
        ("divergent-handles", "another lane's texture"),
    ] {
        let found = change_for(fault);
        let right = found.iter().filter(|name| name.contains(change));
        assert!(
            right.count() >= 4.max(found.len() / 2 + 1),
            "{fault}: {found:?}"
        );
    }
}

#[test]
fn changes_that_one_texel_cannot_tell_apart_are_not_passed_off_as_one() {
    let case = "version = 1
        texture = { resource = 'array', format = 'f32', extent = [2], values = [0, 1] }
        sampler = { address = ['mirror'], normalized = true }
        fetch = { at = [[1.25]] }";
    let case: Case = case.parse().unwrap();
    let subject = Simulated::new("reference-mismatch").subject(&case);
    let unsure = said(&subject, &Explanation::new(&subject));
    assert_says(&unsure, &["or a change that gives the same values"]);
    assert_says(&unsure, &["mirror acts as wrap"]);
    let narrowed = explained("reference-mismatch", &case);
    assert_says(
        &narrowed,
        &["Likely driver: through a reference, mirror acts as wrap."],
    );
}

const PITCHED: &str = "version = 1
    texture = { resource = 'pitch2d', format = 'u8', extent = [40, 4], pitch = 64, pattern = 'random', seed = 1 }
    sampler = { filter = 'linear', binding = 'object' }
    fetch = { at = [[1.3, 1.4], [7.7, 2.2], [20.1, 0.9]] }";

/// What explains a recording of `PITCHED` whose results are those of a changed case.
fn change_behind(words: impl FnOnce(&mut Vec<u32>), from: &str, to: &str) -> Option<String> {
    let changed: Case = PITCHED.replace(from, to).parse().unwrap();
    let mut subject = Simulated::new("").subject(&changed);
    if let Words::All(all) = &mut subject.observation.runs[0].words {
        words(all);
    }
    let mut file = CaseFile::parse(PITCHED).unwrap();
    file.observed = Some(Observed {
        environment: subject.environment?,
        observation: subject.observation,
    });
    let explanation = Explanation::new(&Subject::from_file(&file, None));
    Some(explanation.change?.change)
}

#[test]
fn each_kind_of_single_change_is_found() {
    let points = "[[1.3, 1.4], [7.7, 2.2], [20.1, 0.9]]";
    let shifted = "[[1.8, 1.9], [8.2, 2.7], [20.6, 1.4]]";
    let next_rows = "[[1.3, 2.4], [7.7, 3.2], [20.1, 1.9]]";
    for (from, to, change) in [
        ("'linear'", "'point'", "the linear filter acts as point"),
        ("'u8'", "'s8'", "the u8×1 texels are read as s8×1"),
        (
            "binding",
            "srgb = true, binding",
            "the srgb flag acts as on",
        ),
        (
            points,
            shifted,
            "the coordinate is half a texel too high on x and y",
        ),
        (
            points,
            next_rows,
            "the coordinate is one texel too high on y",
        ),
    ] {
        assert_eq!(change_behind(|_| {}, from, to).unwrap(), change);
    }
    let filled = |word| change_behind(|words| words.fill(word), "", "").unwrap();
    assert_eq!(filled(UNWRITTEN), "the result is never written");
    assert_eq!(filled(0), "the fetch returns zeros");
    assert_eq!(change_behind(|words| words[4] = 0x1234_5678, "", ""), None);
}

#[test]
fn another_pitch_and_another_layer_are_found() {
    let recorded = |texture: &str, fetch: &str, words: &str| {
        let text = format!(
            "version = 1\ntexture = {{ format = 'u32', pattern = 'ramp', seed = 0, {texture} }}\nfetch = {{ {fetch} }}\n\
             observed = {{ arch = 'sm_90', device = 'a', driver = 'b', words = ['{words} 00000000 00000000 00000000'] }}"
        );
        let subject = Subject::from_file(&CaseFile::parse(&text).unwrap(), None);
        Explanation::new(&subject).change.unwrap().change
    };
    // The ramp holds 1 + x + 17 y + 59 layer.
    let pitch = recorded(
        "resource = 'pitch2d', extent = [16, 4], pitch = 64",
        "at = [[2.5, 1.5]]",
        "0000000b",
    );
    assert_eq!(pitch, "rows are read at pitch 32 in place of 64");
    let layer = recorded(
        "resource = 'array', shape = '1d-layered', extent = [4], layers = 4",
        "at = [[0.5]], layer = [1]",
        "00000077",
    );
    assert_eq!(layer, "the fetch reads the next layer");
}

#[test]
fn a_failure_that_comes_and_goes_without_a_pattern_is_not_blamed_on_anyone() {
    let case = "version = 1
        texture = { resource = 'array', format = 'u16', extent = [2], values = [1, 2] }
        sampler = { binding = 'object' }
        fetch = { at = [[0.5]] }";
    assert_says(
        &explained("one-in-ten", &case.parse().unwrap()),
        &["Not known: the same fetch gives different results"],
    );
}

#[test]
fn a_tile_that_stays_mapped_and_a_plane_that_is_overwritten_name_their_rules() {
    let sparse = "version = 1
        texture = { resource = 'array', format = 'f32', extent = [8, 8], allocator = 'tiled', pattern = 'ramp' }
        fetch = { residency = true, at = [[4.5, 4.5]] }
        step = [{ do = 'map' }, { do = 'map', entries = [{ unmap = true, tail = true }] }, { do = 'fetch' }]";
    assert_says(
        &explained("ignored-unmap", &sparse.parse().unwrap()),
        &["Likely driver", "Its texels are not mapped"],
    );
    let video = "version = 1
        texture = { resource = 'array', format = 'u8', extent = [4, 4], video = 'nv12', pattern = 'ramp' }
        step = [{ do = 'fill-neighbours' }, { do = 'read' }]";
    assert_says(
        &explained("overlapping-planes", &video.parse().unwrap()),
        &["Likely driver", "element (0, 3, 0)"],
    );
    for (fault, case, rule) in [
        ("ignored-unmap", sparse, "MAP-3"),
        ("overlapping-planes", video, "VID-1"),
    ] {
        let subject = Simulated::new(fault).subject(&case.parse().unwrap());
        assert_eq!(Explanation::new(&subject).rule.unwrap().id, rule);
    }
}
