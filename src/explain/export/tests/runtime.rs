//! `repro.cu`, the program for the runtime API.

use crate::{
    case::{Binding, Case, CaseFile, Fetch, Kernel, Launch, Named, Points},
    device::{driver::DriverName, judge::Verdict},
    explain::{
        diagnose::Subject,
        export::{
            Host, cu, export,
            toolchain::{Executable, compile_with_nvcc},
        },
    },
    model::{Profile, deviation::Deviation},
    testing,
};
use std::{collections::BTreeSet, thread};

fn recorded(name: &str) -> CaseFile {
    let deviation: Deviation = Named::from_name(name).unwrap();
    CaseFile::parse(deviation.entry().case).unwrap()
}

fn program_of(name: &str) -> Result<String, &'static str> {
    cu::source(&Subject::from_file(&recorded(name), None), &[])
}

#[test]
fn a_one_texel_program_is_short_and_claims_no_run() {
    let file = recorded("unused-axis-border");
    let exported = export(
        &file,
        &Subject::from_file(&file, None),
        None,
        &Host::default(),
    );
    let text = |name| &exported.files.iter().find(|file| file.0 == name).unwrap().1;
    let source = text("repro.cu");
    assert!(source.lines().count() <= 60, "{source}");
    for part in [
        "nvcc -arch=native repro.cu",
        "tex1D<float4>(texture, 0.5f)",
        "settings.addressMode[1] = cudaAddressModeBorder;",
        "Expected: 1.0 (0x3f800000). Actual: 0.5 (0x3f000000).",
    ] {
        assert!(source.contains(part), "no {part:?} in:\n{source}");
    }
    assert!(text("report.md").contains("repro.cu was not run"));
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
            cu::source(&subject, &[])
                .unwrap_err()
                .starts_with("the runtime refuses"),
            "{text}"
        );
    }
}

#[test]
fn a_kernel_that_may_fault_the_device_gets_no_program() {
    assert!(program_of("gradient-overwrites-lanes").is_err());
}

/// Programs that check Hopper's bits, for generated cases that each bring something new.
fn passing_programs(most: usize) -> Vec<String> {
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
        let passes = subject.verdict == Verdict::Pass;
        let source = passes
            .then(|| {
                cu::source(
                    &subject,
                    &[case
                        .to_toml()
                        .replace('\n', " ")
                        .chars()
                        .take(600)
                        .collect()],
                )
            })?
            .ok()?;
        seen.extend(traits);
        Some(source)
    });
    programs.take(most).collect()
}

/// What went wrong with each program, on as many threads as there are cores.
fn faults_of(
    programs: &[String],
    architecture: &str,
    check: impl Fn(Executable) -> Result<(), String> + Sync,
) -> Vec<String> {
    let each = |source: &String| {
        let built = compile_with_nvcc(&DriverName::Cuda, source, architecture);
        let checked = built.map_err(|it| format!("{it:?}")).and_then(&check);
        let heading: Vec<_> = source
            .lines()
            .take_while(|line| line.starts_with("//"))
            .collect();
        checked
            .err()
            .map(|fault| format!("{}\n{fault}", heading.join("\n")))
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
        "border-not-read-back",
    ];
    programs.extend(named.map(|name| program_of(name).unwrap()));
    let faults = faults_of(&programs, "sm_90", |_| Ok(()));
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
#[ignore = "needs a Hopper GPU and nvcc"]
fn gpu_the_runtime_programs_of_valid_cases_pass() {
    let programs = passing_programs(48);
    let faults = faults_of(&programs, "sm_90", |built| {
        match built.run(0, &[]).unwrap() {
            ending if ending.status == Some(0) && ending.output.starts_with("right") => Ok(()),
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
