//! A program stays safe and valid, whichever of its optional calls are dropped.

use super::programs::{compile, passing_cases, simulator_library};
use crate::{
    case::{DataFiles, Failure, Options, Recipe},
    device::{
        cuda::function::Function,
        judge::{Finding, Kind, Verdict},
    },
    explain::{
        diagnose::Subject,
        export::{checks::Checks, draft::Draft, script::Dropped},
    },
    random::Random,
};

/// The simulator refuses a dead handle or a range outside its allocation, and a kernel that uses
/// either ruins its context. Every call of a program that looks for a failed call is optional.
#[test]
#[ignore = "needs cuda.h"]
fn cuda_h_no_choice_of_dropped_calls_makes_a_call_or_a_kernel_fail() {
    let failure = Failure::Error {
        call: "cuMemGetInfo".into(),
        code: 2,
    };
    let finding = Finding {
        kind: Kind::Error,
        failure: Some(failure),
        ..Finding::default()
    };
    let (mut random, files, mut launches) = (Random::new(1), DataFiles::default(), 0);
    for (index, mut subject) in passing_cases(6, 90).into_iter().enumerate() {
        subject.case.options = [Options::PLAIN, Options::default()][index % 2];
        let subject = Subject {
            verdict: Verdict::Finding(finding.clone()),
            ..subject
        };
        let whole = Draft::new(Checks::new(&subject), Recipe::default(), &files).unwrap();
        let optional =
            (0..whole.script.statements.len()).filter(|&it| whole.script.is_optional(it));
        let optional: Vec<_> = optional.collect();
        let dropped = match index % 3 {
            0 | 1 => {
                // What is most at risk is a launch with nothing but the calls that it needs.
                let launches = |it: &usize| {
                    whole.script.statements[*it].action.function() == Some(Function::cuLaunchKernel)
                };
                let launches: Vec<_> = optional.iter().copied().filter(launches).collect();
                let kept = [&launches, &optional]
                    .map(|it| it.get(random.bits() as usize % it.len().max(1)).copied());
                whole.script.keeping(|index, _| kept.contains(&Some(index)))
            }
            _ => whole
                .script
                .without(&Dropped::new(), [(); 3].map(|()| random.pick(&optional))),
        };
        let mut program = whole.without(dropped).unwrap().program;
        // The wait that would report a kernel's fault may be among the dropped calls.
        program.code = program
            .code
            .replace("puts(\"right", "CHECK(cuCtxSynchronize());\nputs(\"right");
        launches += usize::from(program.code.contains("cuLaunchKernel"));
        let ending = compile(&simulator_library(), &program);
        let ending = ending.run(0, &[]).unwrap();
        assert_eq!(
            ending.status,
            Some(0),
            "{}\n{}",
            ending.output,
            program.code
        );
    }
    assert!(launches > 30, "{launches}");
}
