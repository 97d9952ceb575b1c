//! One form of a finding's programs: a recipe, perhaps a control, and the code that they give.

use super::{
    checks::Checks,
    confirm::{Confirmation, Testbed},
    script::{self, Action, Dropped, Script},
    source::{self, Half, Language, Line, Program},
    variants,
};
use crate::case::{Case, Control, DataFiles, Failure, Form, Kernel, Options, Recipe};
use std::rc::Rc;

#[derive(Clone)]
pub struct Draft<'a> {
    pub checks: Checks<'a>,
    pub recipe: Recipe,
    pub script: Rc<Script>,
    pub control: Option<(Control, Rc<Script>)>,
    /// `repro.c`.
    pub program: Program,
    /// The files that the case's own text has put beside it.
    files: &'a DataFiles,
}

/// `repro.cu`, with the scripts of its test and its control.
pub struct Runtime {
    pub program: Program,
    pub scripts: Vec<Script>,
}

impl<'a> Draft<'a> {
    /// There is none if the recipe does not suit the case, as a stored one may not.
    pub fn new(checks: Checks<'a>, recipe: Recipe, files: &'a DataFiles) -> Option<Self> {
        let script = Rc::new(script::build(checks, &recipe)?);
        let dropped: Dropped = recipe.dropped.iter().copied().collect();
        let may_go = |&index: &usize| script.statements.get(index).is_some_and(|it| !it.required);
        let is_sound = dropped.iter().all(may_go) && script.without(&dropped, []) == dropped;
        is_sound.then_some(())?;
        Self::printed(checks, recipe, script, None, files)
    }

    fn printed(
        checks: Checks<'a>,
        recipe: Recipe,
        script: Rc<Script>,
        control: Option<(Control, Rc<Script>)>,
        files: &'a DataFiles,
    ) -> Option<Self> {
        let dropped = &recipe.dropped.iter().copied().collect();
        let of_control = control
            .as_ref()
            .map(|(_, it)| (it, it.keeping_like(&script, dropped)));
        let other = of_control
            .as_ref()
            .map(|(script, dropped)| Half { script, dropped });
        other
            .is_none_or(|half| checks_something(checks, half))
            .then_some(())?;
        let test = Half {
            script: &script,
            dropped,
        };
        let program = source::program(Language::C, checks, test, other, files).ok()?;
        Some(Self {
            checks,
            recipe,
            script,
            control,
            program,
            files,
        })
    }

    pub fn following(&self, recipe: Recipe) -> Option<Self> {
        Self::new(self.checks, recipe, self.files)
    }

    pub fn dropped(&self) -> Dropped {
        self.recipe.dropped.iter().copied().collect()
    }

    pub fn without(&self, dropped: Dropped) -> Option<Self> {
        let recipe = Recipe {
            dropped: dropped.into_iter().collect(),
            ..self.recipe.clone()
        };
        Self::printed(self.checks, recipe, self.script.clone(), None, self.files)
    }

    pub fn with_control(&self, control: &Control) -> Option<Self> {
        let case = variants::after_earlier(&self.checks.subject.case, control);
        case.is_sound(&self.checks.subject.oracle.limits)
            .then_some(())?;
        let script = script::build(self.checks.of_control(&case), &self.recipe)?;
        let control = Some((control.clone(), Rc::new(script)));
        Self::printed(
            self.checks,
            self.recipe.clone(),
            self.script.clone(),
            control,
            self.files,
        )
    }

    pub fn run(&self, testbed: &mut Testbed) -> Confirmation {
        let control = self.control.as_ref().map(|it| &*it.1);
        let scripts: Vec<_> = [&*self.script].into_iter().chain(control).collect();
        testbed.run(&self.program, &scripts, self.checks)
    }

    /// The same calls for the runtime API, or why they cannot show the failure there. `is_reduced`
    /// says that the plain kernel has been tried.
    pub fn runtime(&self, is_reduced: bool) -> Result<Runtime, &'static str> {
        let (checks, case) = (self.checks, &self.checks.subject.case);
        let launches = (self.script.remaining(&self.dropped()).iter()).any(|it| {
            it.action
                .function()
                .is_some_and(|it| it.name() == "cuLaunchKernel")
        });
        let may_need_kernel = is_reduced
            || case.kernel != Kernel::default()
            || case.fetches.iter().any(|it| it.form != Form::default());
        let is_refusal =
            |it: &Failure| matches!(it, Failure::Error { call, .. } if call == "cuTexObjectCreate");
        let obstacles = [
            (
                launches && !self.recipe.plain_kernel && may_need_kernel
                    || checks.warning().is_some(),
                "it needs the very PTX of repro.c",
            ),
            (
                !case.earlier.is_empty()
                    || self.recipe.intermittent
                    || checks.compares_runs() && checks.finding.is_some(),
                "it needs many runs, or earlier cases",
            ),
            (
                checks.failure().is_some_and(|it| !is_refusal(it)),
                "the failure is one of a driver call that the runtime hides",
            ),
        ];
        obstacles
            .into_iter()
            .try_for_each(|(holds, reason)| if holds { Err(reason) } else { Ok(()) })?;

        let recipe = Recipe {
            plain_kernel: true,
            ..Recipe::default()
        };
        let build = |checks: Checks, case: &Case| {
            let case = Case {
                options: Options::PLAIN,
                ..checks.once_through_objects(case)
            };
            let script = script::build(checks.of_variant(&case), &recipe);
            let script = script.ok_or("it needs the very PTX of repro.c")?;
            let dropped = script.keeping_like(&self.script, &self.dropped());
            Ok((script, dropped))
        };
        let test = build(checks, case)?;
        let control = (self.control.as_ref())
            .and_then(|(it, _)| build(checks.of_control(&it.case), &it.case).ok());
        let print = |control: Option<&(Script, Dropped)>| {
            let control = control.map(|(script, dropped)| Half { script, dropped });
            let test = Half {
                script: &test.0,
                dropped: &test.1,
            };
            source::program(Language::Cuda, checks, test, control, self.files)
        };
        // The control of a reference has no runtime form, but the test is worth having alone.
        let program = print(control.as_ref()).or_else(|_| print(None))?;
        let is_check = |it: &Line| it.in_test && it.is_check();
        let has_checks = program.lines.iter().any(is_check) || checks.failure().is_some();
        has_checks
            .then_some(())
            .ok_or("the runtime API does not return what is to be checked")?;
        let control = control.filter(|_| program.has_control);
        let scripts = [test].into_iter().chain(control).map(|it| it.0).collect();
        Ok(Runtime { program, scripts })
    }
}

/// Whether a control makes the call that failed, or checks a result. One that does neither would
/// pass on any driver.
fn checks_something(checks: Checks, half: Half) -> bool {
    let mut actions = half
        .script
        .remaining(half.dropped)
        .into_iter()
        .map(|it| &it.action);
    match checks.failure().and_then(Failure::call) {
        Some(failed) => actions.any(|it| it.function().is_some_and(|it| it.name() == failed)),
        None => actions.any(|it| matches!(it, Action::Check(_))),
    }
}
