//! A reference that goes from a mipmapped array to pitched memory keeps its mip filter.

use crate::{
    case::{Case, Words},
    device::{
        judge::{Kind, Verdict},
        run::Runner,
    },
    testing::{gpu, simulator, verdict},
};

const MIPMAPPED: &str = "resource = 'mipmapped', shape = '2d', levels = 1";
const PITCHED: &str = "resource = 'pitch2d', pitch = 32";
const ARRAY: &str = "resource = 'array', shape = '2d'";
/// The signed byte 1 as it is, and after the filter's arithmetic.
const UNFILTERED: u32 = 0x3c01_0204;
const FILTERED: u32 = 0x3c01_0102;

/// Binds each kind of memory in turn, then makes one point fetch.
fn binding_in_turn(kinds: &[&str]) -> Case {
    let samplers = "{ normalized = true, mip_filter = 'linear' },".repeat(kinds.len());
    let texture = |kind| format!("{{ {kind}, format = 's8', extent = [1, 1], values = [1] }}");
    let textures: Vec<_> = kinds.iter().map(texture).collect();
    let rebinds: Vec<_> = (1..kinds.len())
        .map(|to| format!("{{ do = 'rebind', to = {to} }},"))
        .collect();
    let (textures, rebinds) = (textures.join(", "), rebinds.concat());
    let text = format!(
        "version = 1
         texture = [{textures}]
         sampler = [{samplers}]
         fetch = {{ at = [[0.5, 0.5]] }}
         step = [{rebinds} {{ do = 'fetch' }}]"
    );
    text.parse().unwrap()
}

fn words(word: u32) -> Words {
    Words::All(vec![word, 0, 0, 0])
}

fn assert_only_rebinds_within_a_case_deviate(runner: &mut Runner) {
    let stale = binding_in_turn(&[MIPMAPPED, PITCHED]);
    let seen = runner.run(&stale);
    assert_eq!(seen.runs[0].words, words(UNFILTERED));
    assert_eq!(seen.runs[1].words, words(FILTERED));
    assert_eq!(verdict(runner, &stale, &seen), Verdict::Pass);

    // These share the first case's module, and so its reference.
    for kinds in [
        &[PITCHED][..],
        &[MIPMAPPED, ARRAY, PITCHED],
        &[MIPMAPPED],
        &[PITCHED],
    ] {
        let case = binding_in_turn(kinds);
        let seen = runner.run(&case);
        assert_eq!(verdict(runner, &case, &seen), Verdict::Pass, "{kinds:?}");
    }
}

#[test]
fn only_rebinds_within_a_case_deviate() {
    assert_only_rebinds_within_a_case_deviate(&mut simulator(""));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_only_rebinds_within_a_case_deviate() {
    assert_only_rebinds_within_a_case_deviate(&mut gpu());
}

#[test]
fn the_deviation_excuses_no_other_value_bind_or_binding() {
    let runner = &mut simulator("");
    let (direct, broken) = (&[MIPMAPPED, PITCHED][..], &[MIPMAPPED, ARRAY, PITCHED]);
    for (kinds, run, word, kind) in [
        (direct, 1, FILTERED + 1, Kind::BindingMismatch),
        (broken, 1, FILTERED, Kind::BindingMismatch),
        (direct, 0, FILTERED, Kind::Inexact),
    ] {
        let case = binding_in_turn(kinds);
        let mut seen = runner.run(&case);
        seen.runs[run].words = words(word);
        let verdict = verdict(runner, &case, &seen);
        let found = verdict.finding().map(|finding| finding.kind);
        assert_eq!(found, Some(kind), "{verdict:?}");
    }
}
