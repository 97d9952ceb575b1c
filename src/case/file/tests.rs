use super::*;
use crate::testing::{FAMILIES, far_into_narrow_rows, random_cases, recordings};

const CLEAN: &str = r#"version = 1
[texture]
resource = "array"
shape = "1d"
format = "f32"
channels = 1
extent = [2]
hex = "0000803f00000040"
[sampler]
filter = "linear"
address = ["border"]
[fetch]
op = "tex"
result = "f32"
at = [[1.0], [0.25]]
"#;

fn error_of(from: &str, to: &str) -> String {
    assert!(CLEAN.contains(from));
    let error = CaseFile::parse(&CLEAN.replace(from, to)).unwrap_err();
    error.to_string()
}

#[test]
fn recordings_survive_a_round_trip() {
    for (name, file) in FAMILIES.iter().flat_map(|family| recordings(family)) {
        assert_eq!(CaseFile::parse(&file.to_toml()).unwrap(), file, "{name}");
    }
}

#[test]
fn generated_cases_survive_a_round_trip() {
    let mut cases: Vec<_> = random_cases(2, 1500).collect();
    let earlier = cases.split_off(1480);
    cases[0] = Case {
        earlier,
        batched: true,
        options: crate::case::Options::PLAIN,
        title: Some("\"a\" \\ '''\n\u{1b}é".into()),
        ..cases[0].clone()
    };
    for case in cases {
        let text = case.to_toml();
        assert!(
            text.parse::<Case>().is_ok_and(|read| read == case),
            "{:?}\n{text}",
            text.parse::<Case>().err()
        );
    }
}

#[test]
fn other_spellings_read_as_the_clean_file() {
    let clean = CaseFile::parse(CLEAN).unwrap();
    for text in [
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{CLEAN}"),
        CLEAN
            .replace("\"linear\"", "\"LINEAR\"")
            .replace("\"f32\"", "\"F32\"")
            .replace("1d", "1D"),
        CLEAN.replace("[1.0]", "[1]"),
        CLEAN.replace("[1.0]", "[\"0x3F800000\"]"),
        CLEAN.replace("[[1.0], [0.25]]", "[1.0, 0.25]"),
        CLEAN.replace(
            "\"0000803f00000040\"",
            "\"\"\"\r\n00 00 80 3F\r\n\t00000040 \"\"\"",
        ),
        CLEAN.replace("hex = \"0000803f00000040\"", "values = [1, 2.0]"),
        CLEAN.replace("extent = [2]", "extent = [2.0]"),
    ] {
        assert_eq!(CaseFile::parse(&text).unwrap(), clean, "{text}");
    }
}

#[test]
fn errors_name_the_line_key_and_cause() {
    for (from, to, message) in [
        (
            "filter",
            "fliter",
            "line 10: sampler.fliter: unknown key \"fliter\"; did you mean \"filter\"?",
        ),
        (
            "\"border\"",
            "\"boarder\"",
            "line 11: sampler.address: unknown value \"boarder\"; did you mean \"border\"?",
        ),
        (
            "filter = ",
            "filter =\u{a0}",
            "line 10: filter: U+00A0 is no ASCII",
        ),
        (
            "\"linear\"",
            "“linear”",
            "line 10: filter: U+201C is no ASCII",
        ),
        ("[sampler]", "```\n[sampler]", "line 9: ``` is Markdown"),
        (
            "[2]",
            "[3]",
            "line 8: texture.hex: the texels take 12 bytes, but 8 are given",
        ),
        (
            "[2]",
            "[0]",
            "line 7: texture.extent: an extent is at least 1",
        ),
        (
            "[2]",
            "[-2]",
            "line 7: texture.extent: expected a whole number from 0 to 4294967295, found -2",
        ),
        (
            "[2]",
            "[4000000000]",
            "line 7: texture.extent: 16000000000 bytes of texels are past the limit",
        ),
        (
            "[0.25]",
            "[0.25, 1]",
            "line 15: fetch.at: expected a list of 1, found 2",
        ),
        (
            "[0.25]",
            "[0x3f800000]",
            "line 15: fetch.at: expected a decimal number, or a bit pattern in quotes",
        ),
        (
            "[[1.0], [0.25]]",
            "[]",
            "line 15: fetch.at: a fetch needs 1 to",
        ),
        (
            "op = \"tex\"",
            "lod = [1, 2]",
            "line 13: fetch.lod: this goes with op = \"level\"",
        ),
        (
            "version = 1",
            "version = 2\nnovel = 1",
            "line 1: version: this texfuzz reads version 1",
        ),
        ("version = 1", "", "line 1: the key \"version\" is missing"),
        ("channels = 1", "channels = one", "line 6: channels: "),
        (
            "[fetch]",
            "[launch]\nblock = [64, 64]\n[fetch]",
            "line 13: launch.block: a block has 1 to 1024 threads",
        ),
        (
            "[fetch]",
            "[observed]\nwords = [\"0 0 0 0\"]\n[fetch]",
            "line 13: observed.words: expected an entry for each of the 2",
        ),
    ] {
        let error = error_of(from, to);
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn a_sweep_past_the_limit_is_refused_before_it_is_expanded() {
    let error = error_of(
        "at = [[1.0], [0.25]]",
        "sweep = { from = [0], step = [1], count = [4000000000] }",
    );
    assert!(
        error.contains("fetch.sweep: a fetch needs 1 to 33554432 points"),
        "{error}"
    );
}

#[test]
fn the_limit_on_memory_counts_an_allocators_padding() {
    let parse = |allocator| CaseFile::parse(&far_into_narrow_rows(1 << 28, allocator));
    parse("plain").unwrap();
    let error = parse("pitched").unwrap_err().to_string();
    assert!(error.contains("allocator: 4294967808 bytes"), "{error}");
}

#[test]
fn a_load_outside_its_memory_is_refused() {
    let text = CLEAN
        .replace("\"array\"", "\"linear\"")
        .replace("\"tex\"", "\"load\"");
    let error = CaseFile::parse(&text.replace("[[1.0], [0.25]]", "[[2]]")).unwrap_err();
    let (error, cause) = (error.to_string(), "a load must stay inside the extent");
    assert!(error.contains(cause), "{error}");
}

#[test]
fn messages_cannot_steer_a_terminal() {
    assert!(!error_of("\"border\"", "\"\\u001b[2J\"").contains('\x1b'));
}

#[test]
fn recording_keeps_comments() {
    let recorded = recordings("point").remove(0).1;
    let original = format!(
        "# Mine.\n{}",
        CaseFile::from(recorded.case.clone()).to_toml()
    );
    let once = recorded.with_observed_in(&original).unwrap();
    assert!(once.starts_with(&original));
    assert_eq!(CaseFile::parse(&once).unwrap(), recorded);
    assert_eq!(recorded.with_observed_in(&once).unwrap(), once);
}

#[test]
fn a_case_without_a_fetch_must_still_check_something() {
    let start = "version = 1\ntexture = { resource = 'array', format = 'f32', extent = [2], values = [1, 2] }\n";
    let read = |steps: &str| {
        format!("{start}{steps}")
            .parse::<Case>()
            .map_err(|it| it.to_string())
    };
    for steps in [
        "step = [{ do = 'describe' }]",
        "step = [{ do = 'copy', peer.counted = true }]",
    ] {
        let case = read(steps).unwrap();
        assert_eq!(case.to_toml().parse::<Case>().unwrap(), case);
    }
    for (steps, cause) in [
        ("", "fetch"),
        ("step = [{ do = 'fetch' }]", "add a [fetch] table"),
        (
            "step = [{ do = 'switch-stream' }]",
            "nothing would be checked",
        ),
    ] {
        assert!(read(steps).unwrap_err().contains(cause), "{steps}");
    }
}
