//! Values that people typed in from their own programs.

use crate::common::{Folder, Ran, in_repository};
use std::fs;

fn with_case(name: &str) -> Folder {
    let folder = Folder::new();
    let text = fs::read(in_repository(&format!("tests/data/reported/{name}.toml")));
    folder.write("case.toml", text.unwrap());
    folder
}

/// The cause, the summary and the fix on a line, and then the evidence.
fn answer(folder: &Folder, arguments: &str) -> (String, String) {
    let ran = folder.run(&format!("explain case.toml --json {arguments}"));
    let line = &ran.exits(0).json()[0];
    let [cause, summary, fix] = ["cause", "summary", "fix"].map(|key| line[key].as_str().unwrap());
    (
        format!("{cause}: {summary}. {fix}"),
        line["evidence"].to_string(),
    )
}

#[test]
fn public_reports_get_their_right_answers() {
    let (usage, documented) = ("your usage", "documented behaviour");
    let read_mode = "cudaReadModeElementType, the runtime's default";
    let half_texel = "dd 0.5 to each coordinate";
    #[rustfmt::skip]
    let reports = [
        ("zeroed-descriptor", "", usage, "a zeroed descriptor means wrap"),
        ("zeroed-descriptor", "--got 1", usage, "set addressMode[0] = cudaAddressModeClamp"),
        ("element-type-default", "", usage, read_mode),
        ("element-type-default", "--at 0.5,0.5 --got 50", usage, read_mode),
        ("integer-read", "", usage, read_mode),
        ("printed-with-six-digits", "", documented, "0.196078 is the right value"),
        ("printed-with-six-digits", "--got 0.196078", documented, "0.196078 is the right value"),
        ("numpy-shape-as-extent", "", usage, "width and height are swapped"),
        ("chroma-too-wide", "", usage, "Declare a width of 4, not 8"),
        ("plain-fetch-skips-mips", "", usage, "Fetch level 2 with tex2DLod or tex2DGrad"),
        ("table-flat-ends", "", usage, "Fetch at (u * (N - 1) + 0.5) / N"),
        ("four-from-one-channel", "", usage, "Create the texture with 4 channels and a width of 2"),
        ("hoped-for-one-texel", "", documented, half_texel),
        ("hoped-for-one-texel", "--got 35 --expected 60", usage, half_texel),
    ];
    for (name, flags, cause, phrase) in reports {
        let source = if flags.is_empty() {
            "--recorded"
        } else {
            "--driver sim"
        };
        let (said, evidence) = answer(&with_case(name), &format!("{flags} {source}"));
        assert!(
            said.starts_with(cause) && said.contains(phrase),
            "{name} {flags}: {said}"
        );
        assert!(!evidence.contains("e-44"), "{evidence}");
    }
    let (said, _) = answer(&with_case("index-fetch-ten-by-one"), "--driver sim");
    assert!(
        said.starts_with("your usage: the 1D index fetch (tex1Dfetch) is for linear memory"),
        "{said}"
    );
}

#[test]
fn a_case_in_the_runtimes_words_lacks_only_its_pitch() {
    let folder = with_case("runtime-names");
    let ran = folder.run("explain case.toml --driver sim").exits(2);
    assert_eq!(
        ran.says("the key \"pitch\" is missing").err.lines().count(),
        1
    );
    let text = folder
        .read("case.toml")
        .replace("width", "pitchInBytes = 32\nwidth");
    folder.write("case.toml", text);
    folder.run("replay case.toml --driver sim").exits(0);
    // The same number is the program's doing on a sound driver, and the driver's where a run shows it.
    let flags = "--at -10.5,1.5 --got 0.196078";
    let (said, _) = answer(&folder, &format!("{flags} --driver sim"));
    assert!(
        said.starts_with("your usage") && said.contains("acts as clamp"),
        "{said}"
    );
    let faulty = format!("explain case.toml {flags} --driver sim:border-as-clamp");
    folder
        .run(&faulty)
        .exits(1)
        .says("Likely driver: border acts as clamp");
}

#[test]
fn the_other_usual_suspects_are_named() {
    let folder = Folder::new();
    let pitched =
        "resource = 'pitch2d', format = 'float', extent = [8, 2], pitch = 32, pattern = 'ramp'";
    let array =
        "resource = 'array', format = 'uint8_t', extent = [2, 2], values = [20, 60, 70, 80]";
    let row = "resource = 'array', format = 'float', extent = [2, 1], values = [1, 2]";
    let pairs = "resource = 'array', format = 'ushort2', extent = [3, 2], values = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]";
    let sheared = "resource = 'array', format = 'uchar', extent = [3, 3], values = [1, 2, 3, 0, 4, 5, 6, 0, 7]";
    #[rustfmt::skip]
    let reports = [
        (pitched, "", "--at 2.5,1.5 --got 5", "the pitch in texels, 8"),
        (pitched, "", "--at 0.5,1.5 --got 2", "coordinates x and y are swapped"),
        (array, "normalized = true", "--at 1.25,1.25 --got 0.235294", "an axis that is left unset means wrap"),
        (array, "read_as_integer = true", "--at 0.5,0.5 --got 0.0784", "divides each texel by 255"),
        (array, "", "--at 0.5,0.5 --got 161", "low byte"),
        (array, "", "--at 0.5,0.5 --expected 20", "Set readMode = cudaReadModeElementType"),
        (row, "filter = 'linear'", "--at 1.5,0.5 --got 1.5", "lacks half a texel"),
        (row, "filter = 'linear'", "--at 0.6,0.5 --expected 1.100", "8 fraction bits"),
        (row, "address = ['wrap']", "--at 2.5,0.5 --expected 1", "Set normalizedCoords = 1"),
        (pairs, "read_as_integer = true", "--at 1.5,1.5 --got 6,7", "a source pitch of 6 bytes, where a row has 12"),
        (sheared, "read_as_integer = true", "--at 2.5,1.5 --expected 6", "a source pitch of 4"),
        (row, "", "--at 1.5,0.5", "the fetch at (1.5, 0.5) returns 2.0"),
    ];
    for (texture, sampler, flags, phrase) in reports {
        let fetch = "fetch = { at = [[0, 0]] }";
        let text =
            format!("version = 1\ntexture = {{ {texture} }}\nsampler = {{ {sampler} }}\n{fetch}");
        folder.write("case.toml", text);
        let (said, _) = answer(&folder, &format!("{flags} --recorded"));
        assert!(said.contains(phrase), "{flags}: {said}");
    }
}

#[test]
fn a_change_that_may_be_a_coincidence_comes_with_a_point_that_decides() {
    for name in [
        "chroma-too-wide",
        "plain-fetch-skips-mips",
        "table-flat-ends",
    ] {
        let folder = with_case(name);
        let (said, evidence) = answer(&folder, "--recorded");
        assert!(
            said.contains("changes give the expected") && evidence.contains("would decide"),
            "{said}"
        );
        assert_eq!(
            said.contains("too flat"),
            name != "table-flat-ends",
            "{said}"
        );
        // Asking there, with what the likeliest change gives, leads to the same change.
        let reported = |flags: &str| {
            folder
                .run(&format!("explain case.toml --json --recorded {flags}"))
                .json()[0]["reported"]["expected"]
                .clone()
        };
        let first = reported("");
        let [at, value] = [&first["doubt"]["at"], &first["doubt"]["values"][0]]
            .map(|it| it.as_str().unwrap().replace(' ', ""));
        let second = reported(&format!("--at {at} --expected {value}"));
        assert_eq!(
            second["suspects"][0]["fix"], first["suspects"][0]["fix"],
            "{second}"
        );
    }
    let (said, _) = answer(&with_case("four-from-one-channel"), "--recorded");
    assert!(
        said.contains("one change gives") && !said.contains("ask again"),
        "{said}"
    );
}

#[test]
fn a_value_from_earlier_texels_or_another_texture_is_named() {
    let folder = Folder::new();
    let texture = |values| {
        format!(
            "[[texture]]\nresource = 'array'\nformat = 'float'\nextent = [2, 1]\nvalues = {values}\n"
        )
    };
    let steps = "[[step]]\ndo = 'write'\nvalues = [5, 6]\n[[step]]\ndo = 'fetch'";
    let case = format!(
        "version = 1\n{}{}[fetch]\nat = [[1.5, 0.5]]\n{steps}",
        texture("[1, 2]"),
        texture("[3, 4]")
    );
    folder.write("case.toml", case);
    for (got, phrase) in [
        (2, "the previous contents"),
        (4, "reads texture 1 in place of 0"),
    ] {
        let (said, _) = answer(&folder, &format!("--got {got} --recorded"));
        assert!(said.contains(phrase), "{said}");
    }
}

#[test]
fn the_first_lines_name_an_address_mode_that_acted_and_a_deviation_that_gives_the_number() {
    let folder = Folder::new();
    let first_lines = |sampler: &str, flags: &str| {
        let texture = "texture = { resource = 'array', format = 'float', extent = [4], values = [10, 20, 30, 40] }";
        folder.write(
            "case.toml",
            format!("version = 1\n{texture}\nsampler = {{ {sampler} }}\nfetch = {{ at = [0] }}"),
        );
        let out = folder
            .run(&format!("explain case.toml {flags}"))
            .exits(0)
            .out;
        out.lines()
            .take(4)
            .map(str::trim)
            .collect::<Vec<_>>()
            .join(" ")
    };
    let table = "filter = 'linear', address = ['border', 'border']";
    #[rustfmt::skip]
    let reports = [
        ("", "--at 9 --got 40 --recorded", "x lies outside the texture, and the address mode clamp moves it to texel 3"),
        ("address = ['wrap'], normalized = true", "--at 1.3 --got 20 --recorded", "wrap moves it to texel 1"),
        ("filter = 'linear', address = ['border']", "--at 0.25 --got 7.5 --recorded", "border brings in the border colour"),
        (table, "--at 1 --got 7.5 --recorded", "Not known: the known deviation unused-axis-border can give 7.5"),
        (table, "--at 1 --got 7.5 --driver sim", "which is the known deviation unused-axis-border"),
        (table, "--at 1 --got 7.5 --driver sim:mended-unused-axis-border", "the known deviation unused-axis-border can give 7.5"),
    ];
    for (sampler, flags, phrase) in reports {
        let said = first_lines(sampler, flags);
        assert!(said.contains(phrase), "{flags}: {said}");
    }
    assert!(!first_lines("", "--at 3.9 --got 40 --recorded").contains("address mode"));
}

#[test]
fn a_number_that_nothing_gives_still_blames_no_vendor() {
    let folder = Folder::new();
    folder.run("new case.toml").exits(0);
    folder.run("new case.toml").exits(2).says("cannot create");
    assert_eq!(folder.run("new").out, folder.read("case.toml"));
    let by_flags = answer(&folder, "--at 1.5,0.5 --got 123.456 --driver sim");
    assert!(by_flags.0.starts_with("your usage"), "{by_flags:?}");
    for phrase in [
        "passes on the device",
        "another stream",
        "destroyed",
        "host threads",
    ] {
        assert!(by_flags.1.contains(phrase), "{by_flags:?}");
    }
    let case = folder.read("case.toml");
    folder.write(
        "case.toml",
        format!("{case}[reported]\nat = [1.5, 0.5]\ngot = 123.456"),
    );
    assert_eq!(answer(&folder, "--driver sim"), by_flags);
    for typed in [
        "words = ['deadbeef']",
        "failed_call = 'cuTexObjectCreate'\ncode = 1",
    ] {
        folder.write(
            "case.toml",
            format!("{case}[observed]\narch = 'sm_90'\n{typed}"),
        );
        assert!(answer(&folder, "--recorded").0.starts_with("your usage"));
        let exported = folder.run("export case.toml --recorded --force --out report");
        exported.exits(0).says("No bug found");
    }
}

#[test]
fn a_question_that_does_not_fit_the_case_is_an_error() {
    let folder = with_case("index-fetch-ten-by-one");
    let refused = |flags: &str| -> Ran {
        folder
            .run(&format!("explain case.toml --recorded {flags}"))
            .exits(2)
    };
    refused("--got 3").says("say which is meant with --at");
    refused("--at 1,2").says("this 1d fetch is at x, and the place has 2 numbers");
    refused("--at 0.5").says("an index is a whole number");
    refused("--at 1 --got 0,5").says("a decimal point is a full stop");
    refused("--at 1 --got three").says("is no number");
}
