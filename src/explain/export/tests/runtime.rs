//! `repro.cu`, the program for the runtime API.

use super::{exported, recorded, text};
use crate::{
    case::{Binding, Case, DataFiles, Fetch, Kernel, Launch, Points, Recipe},
    device::{driver::DriverName, judge::Verdict},
    explain::{
        diagnose::Subject,
        export::{
            checks::Checks,
            draft::Draft,
            source::Program,
            toolchain::{Executable, compile_with_nvcc},
        },
    },
    model::{Profile, deviation},
    testing,
};
use std::{collections::BTreeSet, thread};

fn program_of(subject: &Subject) -> Result<Program, &'static str> {
    let files = DataFiles::default();
    let whole = Draft::new(Checks::new(subject), Recipe::default(), &files).unwrap();
    Ok(whole.runtime(false)?.program)
}

#[test]
fn a_fetch_is_written_as_a_person_would() {
    let exported = exported(&recorded("unused-axis-border"));
    let source = text(&exported, "repro.cu");
    for part in [
        "nvcc -arch=native repro.cu",
        "tex1D<float4>(object, x)",
        "cudaAddressModeBorder;",
    ] {
        assert!(source.contains(part), "no {part:?} in:\n{source}");
    }
}

/// CUDA 13.0 answered each of these with `cudaErrorInvalidFilterSetting` or `cudaErrorInvalidNormSetting`.
#[test]
fn settings_that_only_the_driver_takes_get_no_program() {
    for (texture, sampler, fetch) in [
        (
            "resource = 'linear', format = 'uint4', width = 2",
            "filter = 'linear'",
            "op = 'index', at = [0]",
        ),
        (
            "resource = 'array', format = 'unorm-10-10-10-2', width = 2",
            "",
            "at = [0]",
        ),
        (
            "resource = 'array', format = 'unorm8', channels = 4, width = 2, view = { format = 'uint1' }",
            "",
            "at = [0]",
        ),
        (
            "resource = 'array', format = 'uint2', extent = [2, 2], view = { format = 'bc4' }",
            "",
            "at = [[0, 0]]",
        ),
    ] {
        let text = format!(
            "version = 1\ntexture = {{ {texture}, pattern = 'ramp' }}\nsampler = {{ {sampler} }}\nfetch = {{ {fetch} }}"
        );
        let subject = Subject::predicted(&text.parse().unwrap(), None);
        assert!(
            program_of(&subject)
                .err()
                .unwrap()
                .starts_with("the runtime refuses"),
            "{text}"
        );
    }
}

#[test]
fn a_kernel_that_may_fault_the_device_gets_no_program() {
    assert!(
        exported(&recorded("gradient-overwrites-lanes"))
            .runtime
            .is_err()
    );
}

/// The model alone does not foresee refusals, strays, or the deviations of copies and surfaces.
fn meets_unforeseen_deviation(case: &Case) -> bool {
    let mut strays = false;
    crate::model::for_each_launch(case, |_, model| {
        let mut slots = 0..model.schedule.slots();
        strays |= slots.any(|slot| model.stray_or_race(slot, model.answer(slot)).is_some());
    });
    strays || deviation::refuses(case) || !deviation::rewritten(case).is_empty()
}

/// Programs that check Hopper's bits, for generated cases that each bring something new.
fn passing_programs(most: usize) -> Vec<Program> {
    let mut seen = BTreeSet::new();
    let programs = testing::random_cases(7, 3000).filter_map(|case| {
        let point = |fetch: &Fetch| Points::List(fetch.all_points().take(3).collect());
        let fetches = case.fetches.iter().map(|it| Fetch {
            points: point(it),
            form: Default::default(),
            ..it.clone()
        });
        let case = Case {
            binding: Binding::Object,
            fetches: fetches.collect(),
            kernel: Kernel::default(),
            launch: Launch::default(),
            ..case
        };
        let (texture, instruction) = (&case.textures[0], case.fetches[0].instruction);
        let layout = texture.layout;
        let traits = [
            format!("{} {}", layout.resource, layout.shape),
            format!("{} {}", instruction.op, instruction.offset.is_some()),
            format!("{} {}", layout.format, texture.view.is_some()),
            format!("{:?}", layout.viewed_format(texture.view).0),
            format!(
                "{} {}",
                instruction.result,
                case.steps[case.steps.len() / 2].name()
            ),
        ];
        let news = traits.iter().filter(|it| !seen.contains(*it)).count();
        (news > 0 && layout.bytes() < 1 << 14 && case.validate().is_ok()).then_some(())?;
        let subject = Subject::predicted(&case, Some(Profile::Hopper));
        let passes = subject.verdict == Verdict::Pass && !meets_unforeseen_deviation(&case);
        let program = passes.then(|| program_of(&subject))?.ok()?;
        seen.extend(traits);
        Some(program)
    });
    programs.take(most).collect()
}

/// What went wrong with each program, on as many threads as there are cores.
fn faults_of(
    programs: &[Program],
    architecture: &str,
    check: impl Fn(Executable) -> Result<(), String> + Sync,
) -> Vec<String> {
    let each = |program: &Program| {
        let built = compile_with_nvcc(&DriverName::Cuda, &program.code, architecture);
        let built = built.and_then(|it| it.provide(&program.files).map(|()| it));
        let checked = built.map_err(|it| format!("{it:?}")).and_then(&check);
        checked
            .err()
            .map(|fault| format!("{}\n{fault}", program.code))
    };
    let share = programs
        .len()
        .div_ceil(thread::available_parallelism().unwrap().get());
    thread::scope(|scope| {
        let threads: Vec<_> = programs
            .chunks(share)
            .map(|part| scope.spawn(|| part.iter().filter_map(each).collect::<Vec<_>>()))
            .collect();
        threads
            .into_iter()
            .flat_map(|it| it.join().unwrap())
            .collect()
    })
}

#[test]
#[ignore = "needs nvcc"]
fn nvcc_builds_the_programs() {
    let mut programs = passing_programs(8);
    let named = [
        "negative-offset-border",
        "copy-loses-offset",
        "surface-layer-wraps",
    ];
    programs
        .extend(named.map(|name| program_of(&Subject::from_file(&recorded(name), None)).unwrap()));
    let faults = faults_of(&programs, "sm_90", |_| Ok(()));
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
#[ignore = "needs a Hopper GPU and nvcc"]
fn gpu_the_runtime_programs_of_valid_cases_pass() {
    let programs = passing_programs(48);
    let faults = faults_of(&programs, "sm_90", |built| {
        match built.run(0, &[]).unwrap() {
            ending if ending.status == Some(0) => Ok(()),
            ending => Err(ending.output),
        }
    });
    println!("{} programs", programs.len());
    assert!(
        programs.len() > 40 && faults.is_empty(),
        "{}",
        faults.join("\n\n")
    );
}
