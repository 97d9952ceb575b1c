//! Cases that show no bug, explained from their H100 recordings.

use super::{assert_says, named, said};
use crate::{
    case::{Op, State},
    explain::diagnose::{Explanation, Subject, textbook},
    testing,
};

#[track_caller]
fn assert_teaches(name: &str, start: &str, phrases: &[&str]) {
    let subject = Subject::from_file(&named(name), None);
    let text = said(&subject, &Explanation::new(&subject));
    assert!(text.starts_with(start), "{text}");
    assert_says(&text, phrases);
}

#[test]
fn documented_behaviour_is_named_with_its_source() {
    let teaches = |name, phrases| assert_teaches(name, "Documented behaviour: ", phrases);
    let wrap = [
        "wrap became clamp",
        "it needs normalized coordinates",
        "cudaCreateTextureObject",
    ];
    teaches("wrap-unnormalized", &wrap);
    let border = ["border mode works with unnormalized coordinates"];
    teaches("border-unnormalized", &border);
    let buffer = [
        "ignores the filter mode",
        "ignores address modes",
        "reads 0 outside",
    ];
    teaches("buffer-ignores-sampler", &buffer);
    teaches("double-as-two-words", &["the double 3.141592653589793"]);
    let weights = [
        "8 fraction bits",
        "0.14% off",
        "230/256",
        "26/256",
        "1.1 (0x3f8ccccd)",
        "1.1015625 (0x3f8d0000)",
    ];
    teaches("weights-have-8-bits", &weights);
}

#[test]
fn a_misuse_is_named_with_its_fix() {
    let teaches = |name, phrases| assert_teaches(name, "Your usage: ", phrases);
    let index = [
        "is for linear memory",
        "Fix: Fetch at index + 0.5",
        "only zeros",
        "nothing to report",
    ];
    teaches("index-on-array", &index);
    teaches("index-fetch-on-array", &index);
    let filter = ["linear filtering needs a float result"];
    teaches("filter-on-integers", &filter);
    let pitch = [
        "pitch 84 is no multiple of 32",
        "pitch 96",
        "cuTexObjectCreate returned 1",
    ];
    teaches("pitch-not-aligned", &pitch);
    let promoted = ["20/255", "low byte is 161", "CU_TRSF_READ_AS_INTEGER"];
    teaches("promoted-read-as-integer", &promoted);
}

#[test]
fn a_known_deviation_is_named_with_its_workaround() {
    let phrases = [
        "unused-axis-border",
        "section 19.2",
        "addressMode[1]",
        "(0, -1) the border 64/256 9.0",
    ];
    assert_teaches("unused-axis-border", "Likely driver: ", &phrases);
}

#[test]
fn the_model_alone_claims_no_observation() {
    let subject = Subject::predicted(&named("wrap-unnormalized").case, None);
    let text = said(&subject, &Explanation::new(&subject));
    assert_says(
        &text,
        &["wrap became clamp", "Verdict: not run", "nothing was run"],
    );
    assert!(!text.contains("observed"), "{text}");
}

#[test]
fn every_note_cites_a_rule_of_the_manual() {
    let mut rules = std::collections::BTreeSet::new();
    for case in testing::random_cases(5, 400) {
        let subject = Subject::predicted(&case, None);
        let explanation = Explanation::new(&subject);
        assert!(!said(&subject, &explanation).contains("(; "));
        rules.extend(explanation.settings.into_iter().map(|note| note.rule.id));
    }
    assert!(rules.len() >= 15, "{rules:?}");
}

/// Weights of 8 bits keep the hardware within a fiftieth of the texels' range of the textbook.
#[test]
fn the_textbook_is_close_to_an_h100() {
    for family in [
        "linear-1d",
        "linear-2d",
        "linear-3d",
        "offset",
        "mip-level",
        "cube",
    ] {
        let (mut close, mut all) = (0, 0);
        for (_, file) in testing::recordings(family) {
            let (state, fetch) = (State::new(&file.case), &file.case.fetches[0]);
            let run = &file.observed.as_ref().unwrap().observation.runs[0];
            let number = crate::explain::diagnose::spell::Number::fetched_by(&fetch.instruction);
            let slots = run.words.slots(4);
            let got: Vec<_> = slots.map(|(_, words)| number.value(words[0])).collect();
            let finite = got.iter().filter(|value| value.is_finite());
            let range = finite.fold(0.0, |most: f64, value| most.max(value.abs()));
            for (point, got) in fetch.all_points().zip(got) {
                if got.is_finite()
                    && fetch.instruction.op != Op::Gather
                    && let Some([ideal, ..]) =
                        textbook::value(state.source(0), fetch.instruction, &point)
                {
                    close += usize::from((ideal - got).abs() <= range / 50.0);
                    all += 1;
                }
            }
        }
        // The rest lie on the edge between two texels or levels, or show a known deviation.
        assert!(
            all > 100 && close * 100 >= all * 90,
            "{family}: {close} of {all}"
        );
    }
}
