use crate::common::Folder;

#[test]
fn a_recording_is_explained_without_a_driver() {
    let folder = Folder::new();
    folder.copy_case("wrap-unnormalized");
    let ran = folder
        .run("explain wrap-unnormalized.toml --recorded")
        .exits(0);
    assert!(
        ran.out
            .starts_with("Documented behaviour: wrap became clamp"),
        "{}",
        ran.out
    );
}

#[test]
fn a_finding_exits_1_and_says_that_it_is_simulated() {
    let folder = Folder::new();
    folder.copy_case("border-as-clamp");
    let command = "explain border-as-clamp.toml --driver sim:border-as-clamp";
    folder
        .run(command)
        .exits(1)
        .says("[simulated] Likely driver: border acts as clamp.");
    let [line] = &folder.run(&format!("{command} --json")).exits(1).json()[..] else {
        panic!()
    };
    assert_eq!(
        (&line["verdict"], &line["kind"]),
        (&"finding".into(), &"wrong-value".into())
    );
    assert_eq!(
        (&line["cause"], &line["simulated"]),
        (&"likely driver".into(), &true.into())
    );
}

#[test]
fn controls_stop_at_the_limit_of_device_faults() {
    let folder = Folder::new();
    folder.write(
        "case.toml",
        "version = 1
         texture = { resource = 'array', shape = '2d-layered', format = 's16', extent = [1, 1], values = [1] }
         fetch = { at = [[0.5, 0.5]], layer = [0] }",
    );
    let command = "explain case.toml --driver sim:crash";
    folder
        .run(command)
        .exits(1)
        .says("the process died in cuTexObjectCreate")
        .says("It passes through a reference");
    folder
        .run(&format!("{command} --max-device-faults 1"))
        .exits(1)
        .says("failed in 1 of 1 run")
        .says("not run: ");
}

#[test]
fn a_title_cannot_steer_the_terminal() {
    let folder = Folder::new();
    let text = folder
        .copy_case("wrap-unnormalized")
        .replace("Wrap is", "\\u001b[2J\\n");
    folder.write("case.toml", text);
    folder
        .run("explain case.toml --recorded")
        .exits(0)
        .says("Title: \\u{1b}[2J\\n asked");
}

#[test]
fn what_cannot_be_checked_exits_2() {
    let folder = Folder::new();
    folder.copy_unrecorded("shared-texel");
    folder
        .run("explain missing.toml")
        .exits(2)
        .says("missing.toml");
    folder
        .run("explain shared-texel.toml --recorded")
        .exits(2)
        .says("has no [observed] results");
    folder
        .run("explain shared-texel.toml --driver sim:dead-driver")
        .exits(2)
        .says("did not start");
}
