mod arrays;
mod copies;
mod mended;
mod rebinds;

use super::*;
use crate::case::{
    Address, CaseFile, Environment, Observation, Op, Pattern, Query, Run, Shape, UNWRITTEN, Words,
};
use crate::device::judge::{Oracle, Verdict};
use crate::model::{Profile, documented::citation};

fn recorded(deviation: Deviation) -> CaseFile {
    CaseFile::parse(deviation.entry().case).unwrap()
}

/// The verdict on the deviation's recording after `alter`, as for a GPU with no exact profile.
fn verdict_after(deviation: Deviation, alter: impl FnOnce(&mut Case, &mut Observation)) -> Verdict {
    let CaseFile {
        mut case, observed, ..
    } = recorded(deviation);
    let mut observed = observed.unwrap();
    observed.environment.arch = "sm_100".into();
    alter(&mut case, &mut observed.observation);
    Oracle::for_recording(None, &observed.environment)
        .judge(&case, &observed.observation)
        .verdict
}

#[test]
fn each_deviation_has_a_case_from_hardware_and_a_section_in_the_manual() {
    let manual = include_str!("../../../../docs/deviations.md");
    for &deviation in Deviation::ALL {
        let Definition { rule, seen_on, .. } = deviation.entry();
        let (section, row) = (
            format!("\n### {deviation}\n"),
            format!("(#{deviation}) | {rule} |"),
        );
        assert!(
            manual.contains(&section) && manual.contains(&row) == deviation.breaks_a_rule(),
            "{deviation}"
        );
        assert!(citation(rule).is_some(), "{deviation}");
        let CaseFile { case, observed, .. } = recorded(deviation);
        let observed = observed.unwrap();
        let recorded_on = &observed.environment;
        let is_listed =
            |it: &(&str, &str)| recorded_on.device.contains(it.0) && recorded_on.driver == it.1;
        assert!(seen_on.iter().any(is_listed), "{deviation}");
        assert!(!recorded_on.simulated, "{deviation}");
        let verdict = |asked| {
            Oracle::for_recording(asked, &observed.environment)
                .judge(&case, &observed.observation)
                .verdict
        };
        if !deviation.breaks_a_rule() {
            assert_eq!(
                [None, Some(Profile::Documented)].map(verdict),
                [Verdict::Pass, Verdict::Pass]
            );
            continue;
        }
        assert!(
            matches!(verdict(None), Verdict::KnownDeviation(named, _) if named == deviation),
            "{deviation}"
        );
        let raised = verdict(Some(Profile::Documented));
        assert_eq!(
            raised.finding().and_then(|finding| finding.deviation),
            Some(deviation)
        );
    }
}

#[test]
fn another_value_under_the_same_conditions_is_a_finding() {
    // These reach memory whose contents nothing tells, so only their conditions can be narrow.
    let without_one_value = [
        Deviation::ShortPlaneMisplacesTexels,
        Deviation::PackedCopyLosesData,
        Deviation::SparseCopyMisplacesRows,
        Deviation::ListEndsAtTail,
    ];
    let all = Deviation::ALL.iter();
    for &deviation in all.filter(|it| !without_one_value.contains(it)) {
        let unaltered = verdict_after(deviation, |_, _| ());
        assert_eq!(unaltered.finding(), None, "{deviation}");
        let verdict = verdict_after(deviation, |_, observation| {
            if let Some(Failure::Error { code, .. }) = &mut observation.failure {
                *code = 999;
            } else if let Some(Failure::Crash { call }) = &mut observation.failure {
                *call = "cuMemCreate".into();
            } else if let Some(readback) = observation.readbacks.first_mut() {
                readback.got = 12345;
            } else if let Some(dump) = observation.dumps.first_mut() {
                dump.words = Words::All(vec![12345; 4]);
            } else if let Words::All(words) = &mut observation.runs.last_mut().unwrap().words {
                let word = match deviation {
                    // Its first result is already wrong, and its second is right.
                    Deviation::GradientOverwritesLanes => 4,
                    // Any value may stray into the channel that the format has.
                    Deviation::LevelMisplacesLayers => 1,
                    _ => 0,
                };
                words[word] ^= 1 << 29;
            }
        });
        assert!(verdict.finding().is_some(), "{deviation}: {verdict:?}");
    }
}

#[test]
fn a_guard_keeps_a_3d_gradient_fetch_off_hopper_as_a_divergent_branch_does() {
    let text = "version = 1
        texture = { resource = 'array', shape = '3d', format = 'f32', extent = [2, 2, 2], pattern = 'ramp' }
        fetch = [{ op = 'grad', at = [[1, 1, 1]], dx = [[1, 0, 0]], dy = [[0, 1, 0]] }, { at = [[1, 1, 1]] }]";
    let hopper = Environment {
        arch: "sm_90".into(),
        ..Default::default()
    };
    let unguarded: Case = text.parse().unwrap();
    assert_eq!(super::forbids_launch(&unguarded, &hopper), None);
    for fetch in 0..2 {
        let mut guarded = unguarded.clone();
        guarded.fetches[fetch].form.guard = Some(2);
        assert!(super::forbids_launch(&guarded, &hopper).is_some());
    }
}

#[test]
fn the_same_value_without_the_conditions_is_a_finding() {
    type Alteration = fn(&mut Case);
    let alterations: [(Deviation, Alteration); 25] = [
        (Deviation::ShortPlaneMisplacesTexels, |case| {
            case.textures[0].layout.extent[1] = 18
        }),
        (Deviation::PackedCopyLosesData, |case| {
            let layout = &mut case.textures[0].layout;
            *layout = layout.allocated_by(Default::default())
        }),
        (Deviation::SparseCopyMisplacesRows, |case| {
            case.textures[0].layout.extent[0] = 256
        }),
        (Deviation::ListEndsAtTail, |case| {
            if let crate::case::Step::Map { entries, .. } = &mut case.steps[0] {
                entries.reverse();
            }
        }),
        (Deviation::ListOverflowsHeap, |case| {
            if let crate::case::Step::Map { entries, .. } = &mut case.steps[0] {
                entries.pop();
            }
        }),
        (Deviation::UnmappedBlockIsOpaque, |case| {
            case.textures[0].layout.format = crate::case::Format::Bc3
        }),
        (Deviation::Nv12AddressRefused, |case| {
            case.textures[0].layout.placement.video = crate::case::Video::Nv16
        }),
        (Deviation::SpillMisplacesWord, |case| {
            case.kernel.compile.registers = None
        }),
        (Deviation::ConstantOffsetIsStale, |case| {
            case.fetches[0].instruction.offset = None
        }),
        (Deviation::ConstantOffsetIsStale, |case| {
            case.fetches[1].form.immediate = Default::default()
        }),
        (Deviation::ConstantOffsetIsStale, |case| {
            case.kernel.compile.optimization = 0
        }),
        (Deviation::ConstantOffsetIsStale, |case| {
            case.kernel.helper = crate::case::Helper::Called
        }),
        (Deviation::CopyIgnoresHeight, |case| {
            case.textures[0].layout.shape = Shape::D2Layered
        }),
        (Deviation::LevelMisplacesLayers, |case| {
            case.textures[0].layout.allocator = Default::default()
        }),
        (Deviation::LongCopyRepeats, |case| {
            if let crate::case::Step::Copy { copy, .. } = &mut case.steps[0] {
                copy.peer.memory = crate::case::PeerMemory::Pinned;
            }
        }),
        (Deviation::CopyLosesOffset, |case| {
            case.textures[0].layout.resource = Resource::Array
        }),
        (Deviation::GradientOverwritesLanes, |case| {
            case.fetches[1].instruction.op = Op::Tex
        }),
        (Deviation::UnusedAxisBorder, |case| {
            case.textures[0].sampler.address[1] = Address::Clamp
        }),
        (Deviation::UnusedAxisBorder, |case| {
            case.textures[0].layout.shape = Shape::D1Layered
        }),
        (Deviation::NegativeOffsetBorder, |case| {
            case.fetches[0].instruction.offset = Some([1, 0, 0])
        }),
        (Deviation::MirrorOffsetSaturates, |case| {
            case.textures[0].layout.extent[0] = 131_000
        }),
        (Deviation::CubeViewCountsFaces, |case| {
            case.textures[0].view = None
        }),
        (Deviation::ViewFormatNoneRefused, |case| {
            case.textures[0].view = None
        }),
        (Deviation::PitchNotReadBack, |case| {
            let texture = &mut case.textures[0];
            texture.layout.extent[1] = 2;
            texture.texels = Pattern::Zero.texels(0);
        }),
        (Deviation::QueryNotFound, |case| {
            case.fetches[0].instruction.query = Query::Width
        }),
    ];
    for (deviation, alter) in alterations {
        let verdict = verdict_after(deviation, |case, _| alter(case));
        assert!(verdict.finding().is_some(), "{deviation}: {verdict:?}");
    }
}

#[test]
fn the_gradient_race_excuses_no_value_of_an_earlier_architecture() {
    let CaseFile { case, observed, .. } = recorded(Deviation::GradientOverwritesLanes);
    let mut observed = observed.unwrap();
    for (arch, name) in [
        ("sm_89", "finding"),
        ("", "finding"),
        ("sm_120", "known-deviation"),
    ] {
        observed.environment.arch = arch.into();
        let oracle = Oracle::for_recording(None, &observed.environment);
        assert_eq!(
            oracle.judge(&case, &observed.observation).verdict.name(),
            name,
            "{arch}"
        );
    }
}

#[test]
fn a_stray_is_excused_alike_whether_or_not_its_kernel_can_race() {
    let stray = "level-misplaces-layers";
    for (allocator, sums, word, expected) in [
        ("mip-level", true, UNWRITTEN, stray),
        ("mip-level", true, 0x4200_0000, stray),
        ("mip-level", false, 0x4200_0000, stray),
        ("mip-level", false, UNWRITTEN, "finding"),
        ("plain", true, UNWRITTEN, "finding"),
    ] {
        for (guard, arch) in [
            ("", "sm_90"),
            ("guard = 2", "sm_90"),
            ("guard = 2", "sm_86"),
        ] {
            let text = format!(
                "version = 1
                 sampler = {{ binding = 'object' }}
                 kernel = {{ precision = 'f32', accumulate = {sums} }}
                 [texture]
                 resource = 'array'\nshape = 'cube'\nformat = 'f32'\nextent = [1, 1]
                 allocator = '{allocator}'\nvalues = [1, 2, 3, 4, 5, 6]
                 [fetch]
                 op = 'grad'\nat = [[0, 1, 0]]\ndx = [[0, 0, 0]]\ndy = [[0, 0, 0]]\n{guard}"
            );
            let seen = Observation {
                runs: vec![Run {
                    binding: Binding::Object,
                    step: 0,
                    words: Words::All(vec![word]),
                }],
                ..Observation::default()
            };
            let device = Environment {
                arch: arch.into(),
                ..Default::default()
            };
            let oracle = Oracle::for_recording(None, &device);
            let named = match oracle.judge(&text.parse().unwrap(), &seen).verdict {
                Verdict::KnownDeviation(deviation, _) => deviation.to_string(),
                other => other.name().into(),
            };
            assert_eq!(named, expected, "{word:08x} on {arch}: {text}");
        }
    }
}

/// The name of the deviation that the results of an object are laid to, or else the verdict's.
fn named(case: &str, words: &[u32]) -> String {
    let seen = Observation {
        runs: vec![Run {
            binding: Binding::Object,
            step: 0,
            words: Words::All(words.into()),
        }],
        ..Observation::default()
    };
    let hopper = Environment {
        arch: "sm_90".into(),
        ..Default::default()
    };
    let oracle = Oracle::for_recording(None, &hopper);
    match oracle.judge(&case.parse().unwrap(), &seen).verdict {
        Verdict::KnownDeviation(deviation, _) => deviation.to_string(),
        other => other.name().into(),
    }
}

#[test]
fn a_stray_excuses_only_stored_channels_that_are_read_from_a_later_face() {
    let (stray, wrong) = ("level-misplaces-layers", 99f32.to_bits());
    let seamless = "filter = 'linear', seamless = true";
    for (sampler, direction, green, expected) in [
        ("", "[-1, 0, 0]", 0, stray),
        ("", "[-1, 0, 0]", wrong, "finding"),
        ("", "[1, 0, 0]", 0, "finding"),
        ("filter = 'linear'", "[1, 0.5, 0]", 0, "finding"),
        (seamless, "[1, 0.5, 0]", 0, stray),
    ] {
        let case = format!(
            "version = 1
             texture = {{ resource = 'array', shape = 'cube', format = 'f32', extent = [1, 1], allocator = 'mip-level', values = [1, 2, 3, 4, 5, 6] }}
             sampler = {{ {sampler} }}
             fetch = {{ at = [{direction}] }}"
        );
        assert_eq!(named(&case, &[wrong, green, 0, 0]), expected, "{case}");
    }
}

#[test]
fn the_gradient_race_excuses_only_a_plain_fetch_that_returns_its_operands() {
    let case = "version = 1
        texture = [
            { resource = 'array', format = 'f32', extent = [1], values = [1] },
            { resource = 'array', shape = 'cube', format = 'f32', extent = [1, 1], values = [1, 2, 3, 4, 5, 6] },
        ]
        sampler = [{}, {}]
        kernel = { branch = 'divergent' }
        launch = { block = [2] }
        fetch = [
            { texture = 0, at = [[0.5]] },
            { texture = 1, op = 'grad', at = [[0.5, 1, 0]], dx = [[0, 0, 0]], dy = [[0, 0, 0]] },
        ]";
    for (plain, gradient, expected) in [
        (1.0, 3.0, "pass"),
        (0.5, 3.0, "gradient-overwrites-lanes"),
        (7.0, 3.0, "finding"),
        (0.0, 3.0, "finding"),
        (1.0, 4.0, "finding"),
        (1.0, 0.5, "finding"),
    ] {
        let words = [plain, 0.0, 0.0, 0.0, gradient, 0.0, 0.0, 0.0].map(f32::to_bits);
        assert_eq!(named(case, &words), expected, "{plain} {gradient}");
    }
}

#[test]
fn a_stale_offset_excuses_only_the_texels_that_an_offset_reaches() {
    let stale = "constant-offset-is-stale";
    let level = "op = 'level', lod = [1.0], immediate = ['offset', 'lod']";
    for (form, offset) in [("immediate = ['offset']", 0), (level, 0), (level, 3)] {
        let fetch = format!("{form}, offset = [{offset}, 0], at = [[10.5, 1.5]]");
        let right = 30.0 + offset as f32;
        let case = format!(
            "version = 1
             texture = {{ resource = 'array', format = 'f32', extent = [20, 2], values = {:?} }}
             fetch = [{{ {fetch}, used = 1 }}, {{ {fetch}, used = 2 }}]
             kernel = {{ trips = 2 }}",
            Vec::from_iter(0..40)
        );
        for (narrow, wide, expected) in [
            (right, right, "pass"),
            (37.0, right, stale),
            (2.0, right, stale),
            (38.0, right, "finding"),
            (21.0, right, "finding"),
            (30.5, right, "finding"),
            (right, 31.0, "finding"),
        ] {
            let words = [narrow, 0.0, wide, 0.0, right, 0.0, right, 0.0].map(f32::to_bits);
            assert_eq!(named(&case, &words), expected, "{narrow} {wide}: {case}");
        }
    }
}
