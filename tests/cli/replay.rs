use crate::common::{Folder, in_repository};
use std::fs;

const VERDICTS: [(&str, &str, &str); 10] = [
    ("border-unnormalized", "pass", ""),
    ("buffer-ignores-sampler", "pass", ""),
    ("double-as-two-words", "pass", ""),
    ("weights-have-8-bits", "pass", ""),
    ("wrap-unnormalized", "pass", ""),
    ("unused-axis-border", "known-deviation", ""),
    ("index-fetch-on-array", "misuse", "bind linear memory"),
    (
        "promoted-read-as-integer",
        "misuse",
        "set read_as_integer = true",
    ),
    ("pitch-not-aligned", "misuse", "use pitch 96"),
    ("filter-on-integers", "misuse", "use filter = \"point\""),
];

fn assert_verdicts(how: &str, simulated: bool) {
    let folder = Folder::new();
    for (name, verdict, fix) in VERDICTS {
        folder.copy_case(name);
        let line = &folder
            .run(&format!("replay --json {how} {name}.toml"))
            .exits(0)
            .json()[0];
        assert_eq!(
            (&line["verdict"], &line["simulated"]),
            (&verdict.into(), &simulated.into()),
            "{name}"
        );
        assert!(line["fix"].as_str().unwrap_or("").contains(fix), "{line}");
        assert_eq!(line["changed"].as_u64().unwrap_or(0), 0, "{line}");
    }
    let strict = folder.run(&format!(
        "replay --json {how} --profile documented unused-axis-border.toml"
    ));
    assert_eq!(strict.exits(1).json()[0]["kind"], "wrong-value");
}

#[test]
fn reported_cases_get_their_verdicts() {
    assert_verdicts("--recorded", false);
    assert_verdicts("--driver sim", true);
}

#[test]
#[ignore = "needs a Hopper GPU"]
fn gpu_gives_reported_cases_their_verdicts() {
    assert_verdicts("--driver cuda", false);
}

#[test]
fn every_committed_case_is_recorded_and_raises_no_finding() {
    let folder = Folder::new();
    folder
        .run_on("replay --recorded", in_repository("corpus/cases"))
        .exits(0);
    for line in folder
        .run_on("replay --recorded --json", in_repository("crash-repros"))
        .exits(0)
        .json()
    {
        assert_eq!(
            (&line["verdict"], &line["simulated"]),
            (&"known-deviation".into(), &false.into()),
            "{line}"
        );
    }
}

#[test]
fn recordings_of_another_architecture_are_compared_with_hopper() {
    let folder = Folder::new();
    let case = |word| {
        format!(
            r#"version = 1
            texture = {{ resource = "array", format = "f32", extent = [2], values = [1.0, 2.0] }}
            sampler = {{ binding = "object", filter = "linear" }}
            fetch = {{ at = [1.0] }}
            observed = {{ arch = "sm_86", words = ["{word} 00000000 00000000 00000000"] }}"#
        )
    };
    folder.write("same.toml", case("3fc00000"));
    folder.write("one-bit-off.toml", case("3fc00001"));
    let bounded = folder.run("replay --recorded .").exits(0);
    bounded.says("1 fetch judged exactly, 1 by bounds; 50.00% have Hopper's bits");
    let exact = folder.run("replay --recorded --profile hopper .").exits(1);
    exact.says("1 finding, 1 pass");
}

#[test]
fn a_bad_file_does_not_stop_a_folder() {
    let folder = Folder::new();
    let good = folder.copy_case("border-unnormalized");
    folder.write("a-bad.toml", good.replace("filter", "filtre"));
    folder.write("empty.toml", "");
    folder.write("not-text.toml", [0xc3, 0x28]);
    let ran = folder
        .run("replay --recorded --json . absent.toml")
        .exits(2);
    let ran = ran
        .says("a-bad.toml:13: sampler.filtre: unknown key")
        .says("empty.toml:1")
        .says("not UTF-8")
        .says("absent.toml");
    assert_eq!(ran.json().len(), 1);
    folder
        .run("replay --driver sim:border-as-clamp .")
        .exits(1)
        .says("1 finding, 3 not checked");
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let folder = Folder::new();
    fs::File::create(folder.path("huge.toml"))
        .unwrap()
        .set_len(1 << 32)
        .unwrap();
    folder
        .run("replay --recorded huge.toml")
        .exits(2)
        .says("past the limit");
}

#[test]
fn a_driver_that_does_not_start_is_never_replaced_by_the_simulator() {
    let folder = Folder::new();
    folder.copy_case("wrap-unnormalized");
    for command in [
        "replay wrap-unnormalized.toml",
        "fuzz --cases 10",
        "devices",
    ] {
        folder
            .run(&format!("{command} --driver sim:dead-driver"))
            .exits(2)
            .says("cuInit");
        folder
            .run(&format!("{command} --driver ./absent.so"))
            .exits(2)
            .says("absent.so");
        folder
            .run(&format!("{command} --driver sim:border-as-clam"))
            .exits(2)
            .says("border-as-clamp");
    }
    folder
        .run("fuzz --cases 10 --driver sim --device 3")
        .exits(2)
        .says("no device 3");
}

#[test]
fn a_run_with_only_unsupported_cases_is_no_pass() {
    let folder = Folder::new();
    folder.write(
        "case.toml",
        format!(
            "{}\n",
            folder
                .copy_case("wrap-unnormalized")
                .replace("[sampler]", "[sampler]\nbinding = \"reference\"")
        ),
    );
    folder
        .run("replay --driver sim:half-missing case.toml")
        .exits(2)
        .says("unsupported");
    folder
        .run("replay --driver sim:half-missing wrap-unnormalized.toml")
        .exits(0)
        .says("pass: 2 fetches");
}

#[test]
fn recording_stores_results_but_never_simulated_over_real() {
    let folder = Folder::new();
    let real = folder.copy_case("border-unnormalized");
    folder
        .run("replay --record --driver sim border-unnormalized.toml")
        .exits(2)
        .says("never replace");
    assert_eq!(folder.read("border-unnormalized.toml"), real);

    let bare = format!("# Mine.\n{}", real.split("[observed]").next().unwrap());
    folder.write("case.toml", &bare);
    folder
        .run("replay --recorded case.toml")
        .exits(2)
        .says("no [observed]");
    folder
        .run("replay --record --driver sim:border-as-clamp case.toml")
        .exits(1);
    assert!(folder.read("case.toml").starts_with(&bare));
    folder
        .run("replay --recorded case.toml")
        .exits(1)
        .says("[simulated] case.toml: finding (wrong-value)");
}

#[test]
fn replay_lists_what_changed_where_the_documents_are_silent() {
    let folder = Folder::new();
    let recorded = folder.copy_case("index-fetch-on-array");
    folder.write("old.toml", recorded.replacen("\"00000000", "\"3f800000", 1));
    let ran = folder
        .run("replay --driver sim old.toml")
        .exits(0)
        .says("1 changed since the recording on NVIDIA H100");
    ran.says("result 0 of step 0 (object) was 3f800000");
}

#[test]
fn raw_inputs_replay() {
    let folder = Folder::new();
    folder.write("crash-1", b"");
    folder
        .run("replay --driver sim crash-1")
        .exits(0)
        .says("pass");
    let seeds = folder.run_on(
        "replay --driver sim --json",
        in_repository("corpus/texture/seed-001"),
    );
    assert_eq!(seeds.exits(0).json().len(), 1);
}

#[test]
fn minimize_takes_findings_and_deviations_and_overwrites_nothing() {
    let folder = Folder::new();
    let original = folder.copy_case("border-unnormalized");
    let minimize = "minimize border-unnormalized.toml --driver sim";
    folder
        .run(&format!("{minimize} --out small.toml"))
        .exits(2)
        .says("nothing to minimize");
    folder
        .run(&format!("{minimize}:border-as-clamp --out small.toml"))
        .exits(1);
    assert!(folder.read("small.toml").contains("extent = [1, 1]"));
    folder
        .run(&format!("{minimize}:border-as-clamp --out small.toml"))
        .exits(2)
        .says("--force");
    folder
        .run(&format!(
            "{minimize}:border-as-clamp --out border-unnormalized.toml --force"
        ))
        .exits(2);
    assert_eq!(folder.read("border-unnormalized.toml"), original);

    folder.copy_case("unused-axis-border");
    folder
        .run("minimize unused-axis-border.toml --driver sim --out named.toml")
        .exits(0);
    assert!(folder.read("named.toml").contains("extent = [1]"));
    folder
        .run("replay --recorded named.toml")
        .exits(0)
        .says("known-deviation (unused-axis-border)");
}

#[test]
fn minimize_drops_a_step_that_only_spares_the_objects() {
    let folder = Folder::new();
    // A new setting makes a new object, which sees the new texels. The reference stays stale.
    folder.write(
        "stale.toml",
        "version = 1
        texture = { resource = 'array', format = 'f32', extent = [1], values = [1.0] }
        fetch = { at = [[0.5]] }
        step = [{ do = 'fetch' }, { do = 'write', values = [101.0] }, { do = 'set', filter = 'linear' }, { do = 'fetch' }]",
    );
    let run =
        |command: &str| folder.run(&format!("{command} stale.toml --driver sim:stale-upload"));
    run("replay").exits(1).says("binding-mismatch");
    run("minimize --out small.toml").exits(1);
    let signature = "signature = \"wrong-value+step=write-host+refetch\"";
    assert!(folder.read("small.toml").contains(signature));
}

#[test]
fn every_command_has_an_example_and_completions_know_it() {
    let folder = Folder::new();
    let (help, script) = (
        folder.run("--help").exits(0).out,
        folder.run("completions bash").exits(0).out,
    );
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect();
    assert!(commands.contains(&"replay"));
    for command in commands {
        folder
            .run(&format!("{command} --help"))
            .exits(0)
            .says("Example")
            .says(&format!("  texfuzz {command}"));
        assert!(script.contains(command));
    }
}
