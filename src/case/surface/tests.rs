use crate::{
    case::{Case, CaseFile, Features, Observation, Observed, Step, UNWRITTEN, Words, features},
    device::judge::{Verdict, condense},
    explain::diagnose::{Explanation, Subject},
    model::{deviation::Deviation, dump},
    search::minimize::{Trial, minimize},
    testing::{random_cases, simulator, verdict},
};

const BYTES: &str =
    r#"format = "u8", shape = "2d", extent = [4, 2], values = [1, 2, 3, 4, 5, 6, 7, 8]"#;

fn parse(texture: &str, step: &str, rest: &str) -> Result<Case, String> {
    let text = format!(
        r#"version = 1
        texture = {{ resource = "array", surface = true, {texture} }}
        fetch = {{ op = "query", at = [[0]] }}
        step = [{{ do = "fetch" }}, {{ do = "surface", {step} }}{rest}]"#
    );
    text.parse().map_err(|error| format!("{error}"))
}

/// Whether the model allows a dump that starts with these words.
fn allows(case: &Case, words: &[u32]) -> bool {
    let mut allows = None;
    dump::for_each(case, |_, promised| {
        let admits = |(word, &got): (_, &u32)| promised.allowed(word).all(|bits| bits.admits(got));
        allows = Some(words.iter().enumerate().all(admits));
    });
    allows.unwrap()
}

/// The right values were worked out from the PTX manual.
#[test]
fn the_model_and_the_simulator_give_the_documented_values() {
    let words = r#"format = "s32", extent = [2], values = [-5, 7]"#;
    let layers =
        r#"format = "u32", shape = "1d-layered", extent = [1], layers = 2, values = [10, 20]"#;
    let half = UNWRITTEN & !0xffff;
    #[rustfmt::skip]
    let table: [(&str, &str, &[u32]); 13] = [
        (BYTES, r#""suld.b.2d.v2.b8.trap", at = [[2, 1]]"#, &[half | 0x0807]),
        (BYTES, r#""suld.b.2d.cg.b16.clamp", at = [[6, -3]]"#, &[half | 0x0403]),
        (BYTES, r#""suld.b.2d.b32.zero", at = [[0, 2]]"#, &[0]),
        (BYTES, r#""sust.b.2d.b16.zero", at = [[2, 0], [4, 0]], values = [0xbbaa, 9]"#, &[0xbbaa_0201, 0x0807_0605]),
        (BYTES, r#""sust.b.2d.b8.clamp", at = [[-1, 9]], values = [-1]"#, &[0x0403_0201, 0x0807_06ff]),
        (BYTES, r#""sust.p.2d.b32.zero", at = [[1, 1]], values = [200]"#, &[0x0403_0201, 0x0807_c805]),
        (BYTES, r#""suq.height.b32""#, &[2]),
        (words, r#""sured.b.add.1d.s32.clamp", at = [4, 8], values = [1, 2]"#, &[-5i32 as u32, 10]),
        (words, r#""sured.b.max.1d.u32.zero", at = [0], values = [3]"#, &[-5i32 as u32, 7]),
        (words, r#""sured.p.max.1d.b32.zero", at = [0], values = [3]"#, &[3, 7]),
        (words, r#""sured.b.add.1d.u64.zero", at = [0], values = [5]"#, &[0, 8]),
        (layers, r#""suld.b.a1d.b32.clamp", at = [0], layer = [2]"#, &[20]),
        (layers, r#""suld.b.a1d.b32.zero", at = [0], layer = [2]"#, &[0]),
    ];
    for (texture, step, right) in table {
        let case = parse(texture, &format!("instruction = {step}"), "").unwrap();
        assert!(allows(&case, right), "{step}");
        assert!(!allows(&case, &[right[0] ^ 1]), "{step}");
        let seen = simulator("").run(&case);
        assert_eq!(seen.dumps.len(), 2, "{step}: {:?}", seen.failure);
        for dump in seen.dumps {
            assert!(
                matches!(dump.words, Words::All(words) if words.starts_with(right)),
                "{step}"
            );
        }
    }
}

#[test]
fn a_formatted_store_may_round_either_way_and_no_further() {
    // What an H200 stored is first.
    #[rustfmt::skip]
    let table: [(&str, &str, &[u32], &[u32]); 7] = [
        ("unorm8", "0.5", &[0x7f, 0x80], &[0x7e, 0x81]),
        ("unorm8", "1.0", &[0xff], &[0xfe]),
        ("snorm8", "-1.0", &[0x81, 0x80], &[0x82, 0x7f]),
        ("snorm8", "-0.001", &[0, 0xff], &[1, 0xfe]),
        ("f16", "1.0009", &[0x3c00, 0x3c01], &[0x3bff, 0x3c02]),
        ("f16", "1e9", &[0x7bff, 0x7c00], &[0x7bfe, 0x7c01]),
        ("u8", "256", &[0xff, 0, 7], &[]),
    ];
    for (format, value, right, wrong) in table {
        let texture = format!(r#"format = "{format}", extent = [4], pattern = "zero""#);
        let step = format!(r#"instruction = "sust.p.1d.b32.zero", at = [0], values = [{value}]"#);
        let case = parse(&texture, &step, "").unwrap();
        assert!(
            right.iter().all(|&word| allows(&case, &[word])),
            "{format} {value}"
        );
        assert!(
            !wrong.iter().any(|&word| allows(&case, &[word])),
            "{format} {value}"
        );
        assert!(
            !allows(&case, &[right[0] | 1 << 16]),
            "the next texel must stay"
        );
    }
}

#[test]
fn no_file_can_express_an_access_that_could_fault_a_gpu() {
    #[rustfmt::skip]
    let table = [
        (r#""suld.b.2d.b16.zero", at = [[1, 0]]"#, "misaligned"),
        (r#""suld.b.2d.v2.b8.clamp", at = [[-1, 0]]"#, "misaligned"),
        (r#""suld.b.2d.b8.trap", at = [[0, 0], [4, 0]]"#, "access 1 is out of bounds"),
        (r#""sust.p.2d.b32.trap", at = [[0, -1]], values = [1]"#, "out of bounds"),
        (r#""suld.b.2d.b64.trap", at = [[0, 0]]"#, "out of bounds"),
        (r#""suld.b.2d.b64.clamp", at = [[0, 0]]"#, "whole number of accesses"),
        (r#""suld.b.a2d.b8.zero", at = [[0, 0]]"#, "has the geometry 2d"),
        (r#""suld.b.2d.b8.zero", at = [[0, 0]], level = 1"#, "must be 0 to 0"),
        (r#""sured.p.add.2d.b32.zero", at = [[0, 0]], values = [1]"#, "integer texels of the size"),
        (r#""suld.b.2d.b8.zer", at = [[0, 0]]"#, "did you mean \"suld.b.2d.b8.zero\""),
        (r#""sust.b.2d.b8.zero", at = [[0, 0]], values = [256]"#, "from -128 to 255"),
        (r#""sust.b.2d.b8.zero", at = [[0, 0]], values = [1, 2]"#, "an entry for each"),
        (r#""suld.b.2d.b8.zero", at = []"#, "1 to 256 accesses"),
    ];
    for (step, cause) in table {
        let error = parse(BYTES, &format!("instruction = {step}"), "").unwrap_err();
        assert!(error.contains(cause), "{step}: {error}");
    }
}

#[test]
fn nothing_follows_stores_that_race() {
    let race = r#"instruction = "sust.b.2d.b8.clamp", at = [[0, 0], [-1, 0]], values = [11, 12]"#;
    let case = parse(BYTES, race, "").unwrap();
    assert!(
        allows(&case, &[0x0403_020b])
            && allows(&case, &[0x0403_020c])
            && !allows(&case, &[0x0403_000c])
    );
    assert!(
        parse(BYTES, race, r#", { do = "fetch" }"#)
            .unwrap_err()
            .contains("must be the last")
    );
}

fn generated() -> impl Iterator<Item = Case> {
    let has_surface = |case: &Case| {
        case.steps
            .iter()
            .any(|step| matches!(step, Step::Surface { .. }))
    };
    random_cases(5, 6000).filter(has_surface)
}

#[test]
fn generated_cases_pass_on_the_simulator_and_survive_a_file() {
    let (mut runner, mut count) = (simulator(""), 0);
    for case in generated() {
        let observation = runner.run(&case);
        let verdict = verdict(&runner, &case, &observation);
        assert!(
            matches!(verdict, Verdict::Pass | Verdict::KnownDeviation(..)),
            "{verdict:?}\n{}",
            case.to_toml()
        );
        count += usize::from(!observation.dumps.is_empty());
        let observation = condense(&case, observation, &verdict);
        let observed = Some(Observed {
            environment: runner.device.info.environment.clone(),
            observation,
        });
        let file = CaseFile {
            case,
            observed,
            finding: None,
            reported: None,
            export: None,
        };
        assert_eq!(CaseFile::parse(&file.to_toml()).unwrap(), file);
    }
    assert!(count > 100, "{count}");
}

#[test]
fn a_stray_write_far_from_the_store_is_found_and_kept_in_a_short_recording() {
    let texture = r#"format = "u32", shape = "2d", extent = [64, 64], pattern = "ramp""#;
    let case = parse(
        texture,
        r#"instruction = "sust.b.2d.b32.zero", at = [[0, 0]], values = [7]"#,
        "",
    )
    .unwrap();
    let mut runner = simulator("");
    let mut seen = runner.run(&case);
    let Words::All(words) = &mut seen.dumps[1].words else {
        panic!("a dump is whole at first")
    };
    words[64 * 40 + 3] ^= 0x100;
    let found = verdict(&runner, &case, &seen);
    assert_eq!(
        found.finding().unwrap().wrong_words[0].place,
        "byte 1 of texel (3, 40)"
    );
    let short: Observation = condense(&case, seen, &found);
    assert_eq!(short.dumps[1].words.count(4), 2);
    assert_eq!(verdict(&runner, &case, &short), found);
}

#[test]
fn a_wrapped_layer_is_known_only_with_the_very_values_that_it_gives() {
    let layers =
        r#"format = "u32", shape = "1d-layered", extent = [1], layers = 3, values = [10, 20, 30]"#;
    let load = r#"instruction = "suld.b.a1d.b32.clamp", at = [0], layer = [65537]"#;
    // Once the layers wrap, these stores race.
    let store =
        r#"instruction = "sust.b.a1d.b32.zero", at = [0, 0], layer = [1, 65537], values = [5, 6]"#;
    for step in [load, store] {
        let (case, mut runner) = (
            parse(layers, step, r#", { do = "fetch" }"#).unwrap(),
            simulator(""),
        );
        let mut seen = runner.run(&case);
        let known = verdict(&runner, &case, &seen);
        assert!(
            matches!(
                known,
                Verdict::KnownDeviation(Deviation::SurfaceLayerWraps, _)
            ),
            "{known:?}"
        );
        let Words::All(words) = &mut seen.dumps[0].words else {
            panic!("a dump is whole at first")
        };
        words[0] = 11;
        assert!(verdict(&runner, &case, &seen).finding().is_some(), "{step}");
    }
}

#[test]
fn an_explanation_says_what_the_access_should_have_done() {
    let evidence = |file: &CaseFile| {
        Explanation::new(&Subject::from_file(file, None))
            .conclusion
            .evidence
            .join(" ")
    };
    let wraps = evidence(&CaseFile::parse(Deviation::SurfaceLayerWraps.entry().case).unwrap());
    assert!(
        wraps.contains("of layer 65536 is out of bounds, so .zero must give zeros"),
        "{wraps}"
    );
    assert!(
        wraps.contains("lies only at byte 0 of texel (0) of layer 0"),
        "{wraps}"
    );

    let case = parse(
        BYTES,
        r#"instruction = "sust.b.2d.b8.zero", at = [[4, 0]], values = [99]"#,
        "",
    )
    .unwrap();
    let mut runner = simulator("surface-spill");
    let (observation, mut file) = (runner.run(&case), CaseFile::from(case));
    file.observed = Some(Observed {
        environment: runner.device.info.environment.clone(),
        observation,
    });
    let spill = evidence(&file);
    assert!(
        spill.contains("byte 0 of texel (0, 1)") && spill.contains("No access should have changed"),
        "{spill}"
    );
    assert!(
        spill.contains("at (4, 0) is out of bounds, so .zero must drop it"),
        "{spill}"
    );
}

#[test]
fn minimizing_loses_the_axis_and_format_that_a_failure_does_not_need() {
    let texture =
        r#"format = "u32", channels = 4, shape = "2d", extent = [2, 2], pattern = "ramp""#;
    #[rustfmt::skip]
    let table = [
        ("surface-clamp-as-zero", r#""suld.b.2d.b32.clamp", at = [[4, -1]]"#, "surface=suld, surface-out-of-bounds, surface-mode=clamp"),
        ("swapped-channels", r#""sust.p.2d.v4.b32.zero", at = [[0, 0]], values = [[9, 8, 7, 6]]"#, "channels=4, surface=sust-p"),
    ];
    for (fault, step, needed) in table {
        let (case, mut runner) = (
            parse(texture, &format!("instruction = {step}"), "").unwrap(),
            simulator(fault),
        );
        let minimized = minimize(case, &mut |case| {
            let seen = runner.run(case);
            match verdict(&runner, case, &seen).finding() {
                Some(_) => Trial::Fails,
                None => Trial::Passes,
            }
        });
        let needed = Features::from_names(needed.split(", ").chain(["surface-flag"])).unwrap();
        assert_eq!(features::of(&minimized), needed);
    }
}
