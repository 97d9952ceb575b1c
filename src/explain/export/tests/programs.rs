//! Exported programs, compiled and run.

use super::whole_program;
use crate::{
    case::{
        Allocator, Case, CaseFile, DataFiles, Environment, Limits, Named, Observed, Options,
        Pattern, Recipe, Step, SurfaceOp, Words,
    },
    device::{
        driver::DriverName,
        judge::{Oracle, Verdict},
    },
    explain::{
        diagnose::{
            Subject,
            tests::{Simulated, named},
        },
        export::{
            checks::Checks,
            draft::Draft,
            source::Program,
            toolchain::{Executable, Toolchain},
        },
    },
    model::Profile,
    testing,
};

const STRICT: &[&str] = &["-Wall", "-Werror"];

/// `libsim_driver.so`, which `cargo build --example sim_driver` leaves beside the test binaries.
pub(super) fn simulator_library() -> DriverName {
    let executable = std::env::current_exe().unwrap();
    DriverName::Path(
        executable
            .ancestors()
            .nth(2)
            .unwrap()
            .join("examples/libsim_driver.so"),
    )
}

fn compile_headed(driver: &DriverName, program: &Program, heading: &[String]) -> Executable {
    let mut toolchain = Toolchain::find(driver).unwrap();
    toolchain.flags = STRICT;
    let built = toolchain.compile(&program.source(heading));
    let built = built.unwrap_or_else(|error| panic!("{}: {}", error.reason, error.detail));
    built.provide(&program.files).unwrap();
    built
}

pub(super) fn compile(driver: &DriverName, program: &Program) -> Executable {
    compile_headed(driver, program, &[])
}

/// Generated cases that pass on the simulator, each with Hopper's bits as its oracle.
pub(super) fn passing_cases(seed: u64, count: usize) -> Vec<Subject> {
    passing_among(testing::random_cases(seed, usize::MAX), count)
}

fn passing_among(cases: impl Iterator<Item = Case>, count: usize) -> Vec<Subject> {
    let mut runner = testing::simulator("");
    let hopper = Environment {
        arch: "sm_90".into(),
        ..Environment::default()
    };
    let oracle = Oracle::new(None, &hopper, Limits::DOCUMENTED);
    let passes = |case: &Case| oracle.judge(case, &runner.run(case)).verdict == Verdict::Pass;
    let cases = cases
        .filter(|case| crate::model::deviation::warning(case).is_none())
        .filter(passes)
        .take(count);
    cases
        .map(|case| Subject {
            oracle,
            ..Subject::predicted(&case, None)
        })
        .collect()
}

fn assert_all_pass(driver: &DriverName, subjects: &[Subject]) {
    let threads = std::thread::available_parallelism().map_or(1, |count| count.get().min(8));
    let check = |subject: &Subject| {
        let ending = compile(driver, &whole_program(subject))
            .run(0, &[])
            .unwrap();
        assert_eq!(
            ending.status,
            Some(0),
            "{}\n{}",
            ending.output,
            subject.case.to_toml()
        );
    };
    std::thread::scope(|scope| {
        for share in subjects.chunks(subjects.len().div_ceil(threads)) {
            scope.spawn(move || share.iter().for_each(check));
        }
    });
    println!("{} exported programs passed", subjects.len());
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_exports_of_random_cases_pass() {
    assert_all_pass(&simulator_library(), &passing_cases(1, 150));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_exports_of_random_cases_pass() {
    assert_all_pass(&DriverName::Cuda, &passing_cases(1, 100));
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_any_case_can_run_earlier() {
    let mut subjects = passing_cases(3, 4);
    for (seed, subject) in (0..).zip(&mut subjects) {
        subject.case.earlier = testing::random_cases(seed, 40).collect();
        subject.case.batched = seed % 2 == 1;
    }
    assert_all_pass(&simulator_library(), &subjects);
}

/// The simulator's log, without the calls that open a device.
fn logged_calls(log: &std::path::Path) -> Vec<String> {
    let opens = [
        "cuInit",
        "cuDriver",
        "cuDevice",
        "cuCtxSetCurrent",
        "cuMemGetAllocationGranularity",
    ];
    let text = std::fs::read_to_string(log).unwrap();
    std::fs::remove_file(log).unwrap();
    let calls = text
        .lines()
        .filter(|line| !opens.iter().any(|name| line.starts_with(name)));
    calls.map(String::from).collect()
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_a_program_makes_the_calls_that_the_run_made() {
    let folder = tempfile::tempdir().unwrap();
    let (file, log) = (folder.path().join("case.toml"), folder.path().join("log"));
    let texfuzz = std::env::current_exe()
        .unwrap()
        .ancestors()
        .nth(2)
        .unwrap()
        .join("texfuzz");
    let options = [Options::default().plainer(), vec![Options::default()]].concat();
    let mut subjects = passing_cases(4, 60);
    for &allocator in Allocator::ALL {
        subjects.extend(passing_among(
            testing::cases_with_allocator(5, allocator),
            1,
        ));
    }
    for (index, mut subject) in subjects.into_iter().enumerate() {
        subject.case.options = options[index % options.len()];
        if index % 5 == 0 {
            subject.case.earlier = testing::random_cases(index as u64, 6).collect();
            subject.case.batched = index % 3 > 0;
        }
        std::fs::write(&file, subject.case.to_toml()).unwrap();
        let mut replay = std::process::Command::new(&texfuzz);
        replay
            .args(["replay", "--driver", "sim"])
            .arg(&file)
            .env("TEXFUZZ_SIM_LOG", &log);
        assert!(replay.output().unwrap().status.success());
        let mut run = logged_calls(&log);

        let program = compile(&simulator_library(), &whole_program(&subject));
        program
            .run(0, &[("TEXFUZZ_SIM_LOG", log.to_str().unwrap())])
            .unwrap();
        let exported = logged_calls(&log);
        // The program leaves to its exit what a context keeps from case to case.
        let frees = ["Unload", "Destroy", "Free"];
        while run.len() > exported.len() && frees.iter().any(|it| run[run.len() - 1].contains(it)) {
            run.pop();
        }
        assert!(run.iter().any(|call| call.starts_with("cuLaunchKernel")));
        for (run, exported) in run.iter().zip(&exported) {
            assert_eq!(run, exported, "{}", subject.case.to_toml());
        }
        assert_eq!(run.len(), exported.len());
    }
}

#[test]
fn millions_of_texels_and_points_stay_short() {
    let subject = Subject::predicted(&named("strided-read").case, None);
    let code = whole_program(&subject).code;
    assert!(code.len() < 24_000, "{code}");
}

/// Those of the subjects that a plain kernel can run must pass with it too.
fn assert_plain_kernels_pass(driver: &DriverName, subjects: &[Subject]) {
    let (files, mut kinds) = (DataFiles::default(), std::collections::BTreeSet::new());
    let recipe = Recipe {
        plain_kernel: true,
        ..Recipe::default()
    };
    for subject in subjects {
        let subject = &mut subject.clone();
        for step in &mut subject.case.steps {
            if let Step::Surface { surface, .. } = step {
                surface.accesses.truncate(3);
            }
        }
        // NVIDIA's driver refuses whole modules for some queries of a surface.
        let queries = |step: &Step| matches!(step, Step::Surface { surface, .. } if surface.instruction.op == SurfaceOp::Query);
        if *driver == DriverName::Cuda && subject.case.steps.iter().any(queries) {
            continue;
        }
        let Some(draft) = Draft::new(Checks::new(subject), recipe.clone(), &files) else {
            continue;
        };
        let words = draft
            .program
            .modules
            .iter()
            .flat_map(|ptx| ptx.split([' ', '\n']));
        let opcodes = words.filter(|it| {
            ["tex.", "tld4.", "txq.", "suld.", "sust.", "sured.", "suq."]
                .iter()
                .any(|own| it.starts_with(own))
        });
        let opcodes: Vec<_> = opcodes
            .map(|it| it.split('.').take(2).collect::<Vec<_>>().join("."))
            .collect();
        if opcodes
            .into_iter()
            .filter(|it| kinds.insert(it.clone()))
            .count()
            > 0
        {
            let ending = compile(driver, &draft.program).run(0, &[]).unwrap();
            assert_eq!(
                ending.status,
                Some(0),
                "{}\n{}",
                ending.output,
                draft.program.code
            );
        }
    }
    for kind in [
        "tex.2d",
        "tex.level",
        "tex.grad",
        "tld4.r",
        "suld.b",
        "sust.b",
    ] {
        assert!(kinds.contains(kind), "no {kind} among {kinds:?}");
    }
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_plain_kernels_give_the_results_of_the_batch_kernel() {
    assert_plain_kernels_pass(&simulator_library(), &passing_cases(2, 1500));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_plain_kernels_give_the_results_of_the_batch_kernel() {
    assert_plain_kernels_pass(&DriverName::Cuda, &passing_cases(2, 1500));
}

/// The exit status of a subject's program on the simulator, with these faults planted.
fn status(subject: &Subject, faults: &str) -> Option<i32> {
    let program = compile(&simulator_library(), &whole_program(subject));
    program
        .run(0, &[("TEXFUZZ_SIM_FAULT", faults)])
        .unwrap()
        .status
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_every_pattern_makes_the_same_texels_in_c() {
    let formats = ["f32", "f16", "u8", "s16", "u32", "unorm-10-10-10-2"];
    let case = |pattern: &Pattern, format: &str| {
        format!(
            "version = 1\n\
             texture = {{ resource = 'array', shape = '3d', format = '{format}', extent = [9, 7, 5], pattern = '{pattern}', seed = 4000000000 }}\n\
             fetch = {{ op = 'index', sweep = {{ from = [0, 1, 0], step = [1, 2, 2], count = [9, 3, 3] }} }}"
        )
    };
    let cases = Pattern::ALL
        .iter()
        .flat_map(|pattern| formats.map(|format| case(pattern, format)));
    let subjects =
        cases.map(|text| Subject::predicted(&text.parse().unwrap(), Some(Profile::Hopper)));
    assert_all_pass(&simulator_library(), &subjects.collect::<Vec<_>>());
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_a_program_demands_no_more_than_its_oracle() {
    let case: Case = "version = 1
        texture = { resource = 'array', format = 'f32', extent = [2, 2], values = [1, 2, 4, 8] }
        sampler = { filter = 'linear' }
        fetch = { at = [[0.9, 1.2]] }"
        .parse()
        .unwrap();
    let inexact = Simulated::new("low-bit").subject(&case);
    assert_eq!(status(&inexact, "low-bit"), Some(1));
    assert_eq!(status(&inexact, "dead-device"), Some(2));

    // A driver that mends a wrong value may still round in its own way.
    let mut file = CaseFile::from(case);
    let mut observation = inexact.observation.clone();
    observation
        .runs
        .iter_mut()
        .for_each(|run| run.words = Words::All(vec![0; 4]));
    file.observed = Some(Observed {
        environment: inexact.environment.unwrap(),
        observation,
    });
    assert_eq!(status(&Subject::from_file(&file, None), "low-bit"), Some(0));
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_a_title_stays_a_comment() {
    let subject = Subject::predicted(&named("weights-have-8-bits").case, None);
    let titles = [
        "*/ #error x /*",
        "a *\\\n/ #error x",
        "/*/ ??/\n\0 \u{202e}",
        "**// \\",
    ]
    .map(String::from);
    let program = compile_headed(&simulator_library(), &whole_program(&subject), &titles);
    assert_eq!(program.run(0, &[]).unwrap().status, Some(0));
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_a_program_checks_what_a_surface_step_did() {
    for binding in ["object", "reference"] {
        let text = format!(
            "version = 1
            texture = {{ resource = 'array', format = 'unorm8', channels = 4, extent = [3], surface = true, pattern = 'ramp' }}
            sampler = {{ binding = '{binding}' }}
            fetch = {{ at = [0.5] }}
            step = [
                {{ do = 'fetch' }},
                {{ do = 'surface', instruction = 'suq.width.b32' }},
                {{ do = 'surface', instruction = 'sust.p.1d.v4.b32.clamp', at = [7], values = [[0.5, 0.1, 0.9, 1]] }},
            ]"
        );
        for faults in ["", "swapped-channels"] {
            let subject = Simulated::new(faults).subject(&text.parse().unwrap());
            assert_eq!(status(&subject, ""), Some(0));
            assert_eq!(status(&subject, "swapped-channels"), Some(1));
        }
    }
}

#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_a_program_accepts_either_sum_that_lanes_can_give() {
    let case = include_str!("../../../../tests/data/two-right-answers.toml").parse();
    let subjects = passing_among(case.into_iter(), 1);
    assert_eq!(subjects.len(), 1);
    assert_all_pass(&simulator_library(), &subjects);
}
