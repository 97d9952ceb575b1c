use super::reciprocal::reciprocal;
use super::{ONE, Unit, srgb};
use crate::case::{Case, CaseFile, Limits, Op, Point, Resource, State};
use crate::model::{Grade, LaunchModel, Profile};
use crate::testing::{FAMILIES, random_cases, recorded_corners, recordings};

/// Each recorded corner holds fetches that go wrong without the rule in its title.
#[test]
fn every_recorded_family_and_corner_matches_bit_for_bit() {
    let families = FAMILIES.into_iter().flat_map(recordings);
    for (name, file) in families.chain(recorded_corners()) {
        assert_eq!(file.case.misuse(&Limits::DOCUMENTED), None, "{name}");
        let runs = &file.observed.as_ref().unwrap().observation.runs;
        let (state, fetch) = (State::new(&file.case), &file.case.fetches[0]);
        let unit = Unit::new(state.source(0), fetch.instruction);
        assert!(!runs.is_empty(), "{name}");
        for run in runs {
            for (index, point) in fetch.all_points().enumerate() {
                let recorded = run.words.get(index, 4).unwrap();
                assert_eq!(unit.fetch(&point), recorded, "{name}, fetch {index}");
            }
        }
    }
}

#[test]
fn only_the_sum_of_another_lane_passes_in_place_of_the_usual_one() {
    let text = include_str!("../../../tests/data/anisotropy-depends-on-lane.toml");
    let file = CaseFile::parse(text).unwrap();
    let run = &file.observed.unwrap().observation.runs[0];
    let recorded = run.words.get(7, 4).unwrap();
    let state = State::new(&file.case);
    let model = LaunchModel::new(&state);
    let grade = |words| model.grade(Profile::Hopper, 7, words);
    assert_eq!(grade(model.answer(7)), Grade::Exact);
    assert_ne!(recorded, model.answer(7));
    assert_eq!(grade(recorded), Grade::Exact);
    let [red, green, blue, alpha] = recorded;
    assert_eq!(grade([red, green + 0x2000, blue, alpha]), Grade::Inexact);
}

#[test]
fn the_reciprocal_has_the_hardware_checksum_over_every_fraction() {
    let terms = (0..1 << 23).map(|fraction: u32| {
        let bits = reciprocal(f32::from_bits(0x3f80_0000 | fraction)).to_bits();
        u64::from(bits) * u64::from(2 * fraction + 1)
    });
    assert_eq!(terms.fold(0, u64::wrapping_add), 0x46f4_2047_e2dd_df03);
}

#[test]
fn the_reciprocal_flushes_subnormals() {
    for (value, recorded) in [
        (0x0000_0000, 0x7f80_0000),
        (0x007f_ffff, 0x7f80_0000),
        (0x0080_0000, 0x7e80_0000),
        (0x7e7f_ffff, 0x0080_0001),
        (0x7e80_0000, 0x0080_0000),
        (0x7e80_0001, 0),
        (0x7f80_0000, 0),
    ] {
        let answer = reciprocal(f32::from_bits(value));
        assert_eq!(answer.to_bits(), recorded, "{value:#x}");
    }
}

#[test]
fn srgb_borders_change_code_at_the_recorded_colours() {
    let first_colour_of = |code: u32| {
        let (mut below, mut reaches) = (0, 1f32.to_bits());
        while reaches - below > 1 {
            let middle = below.midpoint(reaches);
            match srgb::encode(f32::from_bits(middle)) < code {
                true => below = middle,
                false => reaches = middle,
            }
        }
        u64::from(reaches)
    };
    assert_eq!(first_colour_of(1), 0x391f_22b5);
    assert_eq!((1..=255).map(first_colour_of).sum::<u64>(), 265_293_395_330);
}

/// Visits the first fetch of generated cases, misuse included, with a few of its points.
fn for_each_generated(seed: u64, mut visit: impl FnMut(&Case, Unit, &[Point])) {
    for case in random_cases(seed, 3000) {
        let (state, fetch) = (State::new(&case), &case.fetches[0]);
        let points: Vec<_> = fetch.all_points().take(32).collect();
        let source = state.source(fetch.textures[0]);
        visit(&case, Unit::new(source, fetch.instruction), &points);
    }
}

#[test]
fn the_bilinear_short_cut_agrees_with_the_general_path() {
    let mut compared = 0;
    for_each_generated(1, |case, unit, points| {
        let Some(bilinear) = unit.bilinear else {
            return;
        };
        for point in points {
            let short = bilinear.sample(&unit, point);
            assert_eq!(short, unit.sample(point), "{point:?} in {case:?}");
            compared += 1;
        }
    });
    assert!(compared > 5000, "{compared}");
}

#[test]
fn a_footprint_lies_in_the_texture_and_weighs_one() {
    let mut weighed = 0;
    for_each_generated(2, |case, unit, points| {
        let texture = &case.textures[case.fetches[0].textures[0]];
        let (layout, op) = (texture.layout, unit.instruction.op);
        let valid = case.misuse(&Limits::DOCUMENTED).is_none();
        for point in points {
            let taps = unit.footprint(point);
            for (tap, texel) in taps.iter().filter_map(|tap| Some((tap, tap.texel?))) {
                let extent = layout.viewed_level_extent(texture.view, tap.level);
                let size = [extent[0], extent[1], layout.level(tap.level).size[2]];
                let inside = tap.level < layout.levels && (0..3).all(|i| texel[i] < size[i]);
                assert!(inside || !valid, "{tap:?} in {case:?}");
            }
            if matches!(op, Op::Tex | Op::Level | Op::Grad) && layout.resource != Resource::Linear {
                let weight: u32 = taps.iter().map(|tap| tap.weight).sum();
                assert_eq!(weight, ONE, "{point:?} in {case:?}");
                weighed += 1;
            }
        }
    });
    assert!(weighed > 30_000, "{weighed}");
}
