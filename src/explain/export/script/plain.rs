//! Puts a plain kernel in the place of each kernel that reads its operands from memory.

use super::{Action, Script, Section, number};
use crate::{
    case::{Binding, Case, Step},
    device::{
        cuda::{
            call::{Argument, Value},
            function::{Call, Function},
        },
        kernel::plain::{MOST_ACCESSES, PlainKernel},
        lower::{Contents, Kept, Target, Word},
    },
    explain::export::expectation::{Expectation, Probe},
};
use std::collections::{BTreeSet, HashMap};

/// The device memory that held the operands.
const OPERAND_COPIES: [&str; 3] = ["record_copy", "points_copy", "operands_copy"];

/// Fails if some launch has no plain form.
pub fn rewrite(script: &mut Script, target: &Target, expected: &[Expectation]) -> Option<()> {
    let checked = expected.iter().filter_map(|it| match it.probe {
        Probe::Result { slot, .. } => Some(slot),
        Probe::Element { .. } => None,
    });
    let checked: BTreeSet<_> = checked.collect();
    // The PTX of each module, by its first slot. Launches that share a module must agree on it.
    let (mut modules, mut operands) = (HashMap::new(), Vec::new());
    for statement in &mut script.statements {
        let case = &script.cases[statement.case];
        let (call, binding, step) = match (&statement.action, statement.section) {
            (Action::Fill(data), _) => {
                if let Contents::Words(words, _) = &data.buffer.contents {
                    operands.clone_from(words);
                }
                continue;
            }
            (action, _) if action.function() != Some(Function::cuLaunchKernel) => continue,
            (Action::Call(call), Section::Step(binding, step)) => (call, binding, step),
            _ => return None,
        };
        let kernel = match &case.steps[step] {
            Step::Write { .. } => continue,
            Step::Fetch => fetches(case, binding, target, &operands, &checked)?,
            Step::Surface { texture, surface } => {
                let given = parameters(call);
                let layout = &case.textures[*texture].layout;
                PlainKernel::of_surface(surface, layout, binding, given[0], given[2])?
            }
            _ => return None,
        };
        let (function, stream) = (number(&call.arguments[0]), number(&call.arguments[8]));
        let module = function.slot?.index - Kept::FUNCTION as u32;
        (*modules.entry(module).or_insert_with(|| kernel.ptx()) == kernel.ptx()).then_some(())?;
        statement.action = Action::Launch {
            function,
            stream,
            kernel,
        };
    }
    replace_modules(script, modules);
    remove_operands(script);
    Some(())
}

fn parameters(launch: &Call) -> &[Value] {
    match &launch.arguments[9] {
        Argument::Parameters(values) => values,
        _ => &[],
    }
}

/// `record` is what the launch would have read: the output's address first, and the handles last.
fn fetches(
    case: &Case,
    binding: Binding,
    target: &Target,
    record: &[Word],
    checked: &BTreeSet<usize>,
) -> Option<PlainKernel> {
    let addresses = record.iter().filter_map(|word| match *word {
        Word::Halves(value) => Some(value),
        Word::Number(_) | Word::Quotient(..) => None,
    });
    let addresses: Vec<_> = addresses.collect();
    let slots: Vec<_> = match case.schedule().slots() {
        few @ ..=MOST_ACCESSES => (0..few).collect(),
        slots if checked.is_empty() || checked.last() >= Some(&slots) => vec![0],
        _ => checked.iter().copied().collect(),
    };
    let handles = addresses.get(1 + case.fetches.len()..)?;
    PlainKernel::of_fetches(
        case,
        &target.program(case, binding),
        &slots,
        addresses[0],
        handles,
    )
}

fn replace_modules(script: &mut Script, mut modules: HashMap<u32, String>) {
    // A case without a fetch loads a module only for its references.
    if let [case] = &script.cases[..]
        && case.fetches.is_empty()
        && let Some(module) = script
            .modules
            .first()
            .filter(|it| it.len() > Kept::REFERENCES)
        && !case
            .steps
            .iter()
            .any(|step| matches!(step, Step::Write { .. }))
    {
        let declared = PlainKernel::of_references(case.textures.len());
        modules.entry(module.start).or_insert(declared.ptx());
    }
    for statement in &mut script.statements {
        let Action::Call(call) = &mut statement.action else {
            continue;
        };
        let slot = (call.arguments.first()).and_then(|it| number(it).slot);
        let module =
            slot.and_then(|slot| script.modules.iter().find(|it| it.contains(&slot.index)));
        for argument in &mut call.arguments {
            if let Argument::Text(ptx) = argument
                && let Some(plain) = module.and_then(|it| modules.get(&it.start))
                && ptx.contains('\n')
            {
                ptx.clone_from(plain);
            }
        }
    }
}

/// Removes the operands' buffers, their copies on the device, and the calls that touch either.
fn remove_operands(script: &mut Script) {
    let buffers = (script.host_data()).filter(|it| {
        matches!(
            it.buffer.contents,
            Contents::Points(..) | Contents::Words(..)
        )
    });
    let copies = (script.variables.iter()).filter(|(_, it)| OPERAND_COPIES.contains(&it.name));
    let gone: BTreeSet<_> = (buffers.map(|it| it.buffer.slot.index))
        .chain(copies.map(|(&slot, _)| slot))
        .collect();
    script.statements.retain(|statement| {
        let inputs = statement
            .action
            .inputs()
            .into_iter()
            .filter_map(|it| it.slot);
        let outputs = statement.action.outputs().into_iter().map(|it| it.0);
        !inputs.chain(outputs).any(|slot| gone.contains(&slot.index))
    });
}
