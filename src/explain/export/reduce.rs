//! Makes a program as short as its failure allows, and finds its control.
//!
//! Every step is tried on the device, and kept only if the program still fails in the same way. So
//! the program that comes out is one that has been run. `script::needs` keeps each trial safe.

use super::{
    checks::Checks,
    confirm::{Confirmation, Likeness, Testbed},
    draft::Draft,
    variants,
};
use crate::{
    case::{Control, Recipe},
    device::{
        child::interrupted,
        cuda::function::Function,
        judge::{Kind, Verdict},
        lower::Target,
    },
};
use std::time::{Duration, Instant};

/// The time for dropping calls, and again for finding a control.
const BUDGET: Duration = Duration::from_secs(60);
/// Of the variants that pass, this many are compared, and the nearest few are tried in the program.
const CONTROLS_COMPARED: usize = 12;
const CONTROLS_TRIED: usize = 3;

struct Reducer<'a, 'b, 'c> {
    best: Draft<'a>,
    confirmation: Confirmation,
    testbed: &'b mut Testbed<'c>,
    start: Instant,
    /// Whether a trial could not be run, as when no more device faults are allowed.
    is_stopped: bool,
}

/// `whole` makes the very calls that texfuzz made. `stored` is a control that is known to pass.
pub fn reduce<'a>(
    whole: Draft<'a>,
    stored: Option<&Control>,
    testbed: &mut Testbed,
) -> (Draft<'a>, Confirmation) {
    let (mut confirmation, mut best) = (whole.run(testbed), whole);
    // A stub shows only when it is called.
    if confirmation.stopped_at(&Target::SETTERS)
        && let Some(fewer) = best.following(Recipe {
            fewer_setters: true,
            ..best.recipe.clone()
        })
    {
        (confirmation, best) = (fewer.run(testbed), fewer);
    }
    if !matches!(
        confirmation.likeness(),
        Some(Likeness::Same | Likeness::Similar)
    ) {
        return (best, confirmation);
    }
    let mut reducer = Reducer {
        best,
        confirmation,
        testbed,
        start: Instant::now(),
        is_stopped: false,
    };
    let plain = Recipe {
        plain_kernel: true,
        ..reducer.best.recipe.clone()
    };
    reducer.attempt(reducer.best.following(plain));
    reducer.drop_calls();
    reducer.start = Instant::now();
    if !stored.is_some_and(|it| reducer.attempt(reducer.best.with_control(it))) {
        reducer.find_control();
    }
    (reducer.best, reducer.confirmation)
}

impl<'a> Reducer<'a, '_, '_> {
    fn is_over(&self) -> bool {
        self.is_stopped || self.start.elapsed() > BUDGET || interrupted()
    }

    fn attempt(&mut self, draft: Option<Draft<'a>>) -> bool {
        let Some(draft) = draft.filter(|_| !self.is_over()) else {
            return false;
        };
        if draft.program.code == self.best.program.code {
            self.best = draft;
            return true;
        }
        let run = draft.run(self.testbed);
        self.is_stopped =
            matches!(&run, Confirmation::NotRun(obstacle) if obstacle.detail.is_empty());
        let holds = [Some(Likeness::Same), self.confirmation.likeness()].contains(&run.likeness());
        if holds {
            (self.best, self.confirmation) = (draft, run);
        }
        holds
    }

    /// Tries the boldest cut first, and then each call by itself until none can go.
    fn drop_calls(&mut self) {
        let (script, failed) = (
            self.best.script.clone(),
            self.best.checks.failure().and_then(|it| it.call()),
        );
        let is_failed_call = |index: usize| {
            failed.is_some_and(|name| {
                script.statements[index]
                    .action
                    .function()
                    .is_some_and(|it| it.name() == name)
            })
        };
        let first_failed = (0..script.statements.len()).find(|&it| is_failed_call(it));
        let boldest = script.keeping(|index, _| Some(index) == first_failed);
        if self.attempt(self.best.without(boldest)) {
            return;
        }
        // A call that waits reports the fault of a kernel, and each trial that fails repeats that fault.
        let is_launch = |index: usize| {
            script.statements[index].action.function() == Some(Function::cuLaunchKernel)
        };
        self.attempt(
            self.best
                .without(script.keeping(|index, _| is_launch(index) || is_failed_call(index))),
        );
        let mut has_shrunk = true;
        while std::mem::take(&mut has_shrunk) {
            for index in (0..script.statements.len())
                .rev()
                .filter(|&it| script.is_optional(it))
            {
                let dropped = self.best.dropped();
                if !dropped.contains(&index) && !self.is_over() {
                    has_shrunk |=
                        self.attempt(self.best.without(script.without(&dropped, [index])));
                }
            }
        }
    }

    fn find_control(&mut self) {
        let (checks, mut drafts) = (self.best.checks, Vec::new());
        for control in variants::controls(&checks.subject.case) {
            if drafts.len() < CONTROLS_COMPARED && !self.is_over() && self.passes(checks, &control)
            {
                drafts.extend(self.best.with_control(&control));
            }
        }
        // Where the two bindings disagree, the other one is the control that says most.
        let disagree = checks
            .finding
            .is_some_and(|it| it.kind == Kind::BindingMismatch);
        let case = &checks.subject.case;
        drafts.sort_by_cached_key(|draft| {
            let control = draft.control.as_ref().map_or(case, |it| &it.0.case);
            let has_same_binding = disagree && control.binding == case.binding;
            (
                has_same_binding,
                control.steps.len().abs_diff(case.steps.len()),
                draft.program.code.len(),
            )
        });
        let mut nearest = drafts.into_iter().take(CONTROLS_TRIED);
        nearest.any(|draft| self.attempt(Some(draft)));
    }

    /// A known deviation that the program does not look at is no failure of a control.
    fn passes(&mut self, checks: Checks, control: &Control) -> bool {
        let case = variants::after_earlier(&checks.subject.case, control);
        if !case.earlier.is_empty() {
            self.testbed.bench.refresh();
        }
        match self.testbed.bench.run(&case).map(|trial| trial.verdict) {
            Ok(Verdict::Pass) => true,
            Ok(Verdict::KnownDeviation(other, _)) => Some(other) != checks.subject.deviation(),
            Ok(Verdict::Finding(it)) => {
                it.deviation.is_some() && it.deviation != checks.subject.deviation()
            }
            Ok(_) | Err(_) => false,
        }
    }
}
