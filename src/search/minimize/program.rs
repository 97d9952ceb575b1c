//! Simplifications of the program: the binding, the kernel, its launch and single steps.

use super::edit::{Edit, lowering};
use super::steps;
use crate::case::{Binding, Case, Compile, Kernel, Launch, Named, Operand};

const MOST_TAPS: u32 = 32;

/// The edits of the binding, kernel, launch and steps.
pub fn edits(case: &Case) -> Vec<Edit> {
    let mut edits = vec![
        Edit::new("binding = object", |case| case.binding = Binding::Object),
        Edit::new("binding = reference", |case| {
            if case.binding == Binding::Both {
                case.binding = Binding::Reference;
            }
        }),
        Edit::new("batched = false", |case| case.batched = false),
        Edit::new("repeats = 1", |case| case.launch.repeats = 1),
        Edit::new("graph = false", |case| case.launch.graph = false),
        Edit::new("no grid", |case| case.launch.grid = None),
        Edit::new("the default block", |case| {
            case.launch.block = Launch::default().block
        }),
    ];
    edits.extend(lowering("access", case.launch.access, |case| {
        Some(&mut case.launch.access)
    }));
    edits.extend(kernel_edits(&case.kernel));
    for &operand in Operand::ALL {
        edits.push(Edit::new(format!("no immediate {operand}"), move |case| {
            (case.fetches.iter_mut()).for_each(|it| it.form.immediate[operand as usize] = false);
        }));
    }
    for (index, step) in case.steps.iter().enumerate() {
        edits.extend(steps::edits(index, step));
    }
    edits
}

fn kernel_edits(kernel: &Kernel) -> Vec<Edit> {
    let edit =
        |name: &str, change: fn(&mut Kernel)| Edit::new(name, move |case| change(&mut case.kernel));
    let mut edits = vec![
        edit("the default target", |it| {
            it.compile.target = Compile::default().target
        }),
        edit("full optimization", |it| {
            it.compile.optimization = Compile::default().optimization
        }),
        edit("no register cap", |it| it.compile.registers = None),
        edit("rolled = false", |it| it.rolled = false),
        edit("trips = 1", |it| (it.trips, it.rolled) = (1, false)),
        edit("taps = 1", |it| it.taps = 1),
        edit("taps in place of the loop", |it| {
            (it.taps, it.trips, it.rolled) = (MOST_TAPS.min(it.taps * it.trips), 1, false);
        }),
        edit("a longer loop in place of the taps", |it| {
            if it.trips > 1 {
                (it.taps, it.trips) = (1, it.taps * it.trips);
            }
        }),
        edit("no arithmetic", |it| it.arithmetic = None),
        edit("accumulate = false", |it| {
            it.arithmetic
                .iter_mut()
                .for_each(|it| it.accumulate = false)
        }),
    ];
    if let Some(arithmetic) = kernel.arithmetic {
        edits.extend(lowering("precision", arithmetic.precision, |case| {
            Some(&mut case.kernel.arithmetic.as_mut()?.precision)
        }));
        edits.extend(lowering("factor", arithmetic.factor, |case| {
            Some(&mut case.kernel.arithmetic.as_mut()?.factor)
        }));
    }
    edits.extend(lowering("load", kernel.compile.load, |case| {
        Some(&mut case.kernel.compile.load)
    }));
    edits.extend(lowering("branch", kernel.branch, |case| {
        Some(&mut case.kernel.branch)
    }));
    edits.extend(lowering("helper", kernel.helper, |case| {
        Some(&mut case.kernel.helper)
    }));
    edits.extend(lowering("handles", kernel.handles, |case| {
        Some(&mut case.kernel.handles)
    }));
    edits
}
