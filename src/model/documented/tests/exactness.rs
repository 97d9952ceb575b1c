//! How many single-bit errors in the H100's recorded answers the judge catches.

use crate::case::{CaseFile, Limits, Op, Words};
use crate::device::judge::{Oracle, Tally, Verdict};
use crate::model::Profile;
use crate::random::Random;
use crate::testing::{FAMILIES, recordings};

/// Known deviations are not raised, so that they do not count as catches.
fn oracle(profile: Profile) -> Oracle {
    Oracle {
        profile,
        raises_deviations: false,
        limits: Limits::DOCUMENTED,
        capability: 90,
    }
}

/// The result words that hold a channel of the texture.
fn present_words(file: &CaseFile) -> usize {
    let channels = file.case.textures[0].layout.channels;
    let instruction = file.case.fetches[0].instruction;
    match instruction.op {
        Op::Gather if instruction.component < channels => 4,
        Op::Gather => 0,
        _ => channels as usize,
    }
}

/// Flips one of the lowest `bits` bits in each recorded word in turn, and gives the percentage of
/// flips that make a finding.
fn caught(files: &[CaseFile], profile: Profile, bits: u32) -> f64 {
    let (mut flips, mut caught, mut random) = (0, 0, Random::new(5));
    for file in files {
        let recorded = &file.observed.as_ref().unwrap().observation;
        let mut observation = recorded.clone();
        for (slot, words) in recorded.runs[0].words.slots(4) {
            for word in 0..present_words(file) {
                let mut flipped = words;
                flipped[word] ^= 1 << random.below(bits);
                observation.runs[0].words = Words::Sparse(vec![(slot, flipped)]);
                let verdict = oracle(profile).judge(&file.case, &observation).verdict;
                caught += u32::from(verdict.finding().is_some());
                flips += 1;
            }
        }
    }
    100.0 * f64::from(caught) / f64::from(flips)
}

fn judged_exactly(files: &[CaseFile], profile: Profile) -> f64 {
    let mut tally = Tally::default();
    for file in files {
        let judgement =
            oracle(profile).judge(&file.case, &file.observed.as_ref().unwrap().observation);
        let verdict = &judgement.verdict;
        let is_right = matches!(verdict, Verdict::Pass | Verdict::KnownDeviation(..));
        assert!(is_right, "{judgement:?}");
        tally += judgement.tally();
    }
    100.0 * tally.exact as f64 / tally.total() as f64
}

#[test]
fn bit_flips_are_caught_in_every_recorded_family() {
    println!(
        "| Family | `hopper`: exact | lowest bit | any bit | `documented`: exact | lowest bit | any bit |"
    );
    let mut manual_is_current = true;
    for family in FAMILIES {
        let (_, files): (Vec<_>, Vec<_>) = recordings(family).into_iter().unzip();
        let [hopper, documented] = [Profile::Hopper, Profile::Documented].map(|profile| {
            let [lowest, any] = [1, 32].map(|bits| caught(&files, profile, bits));
            [judged_exactly(&files, profile), lowest, any]
        });
        let percents = hopper.iter().chain(&documented);
        let cells = percents.map(|percent| format!("{percent:.1}%"));
        let row = format!("| `{family}` | {} |", cells.collect::<Vec<_>>().join(" | "));
        println!("{row}");
        manual_is_current &= include_str!("../../../../docs/exactness.md").contains(&row);
        assert_eq!(hopper, [100.0; 3], "{family}");
        let floor = if family == "anisotropic" { 15.0 } else { 30.0 };
        assert!(documented[2] >= floor, "{family}");
    }
    assert!(manual_is_current, "copy this table to docs/exactness.md");
}
