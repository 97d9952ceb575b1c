//! Which statements of a script can be left out, and what must go with each.
//!
//! A shortened program runs on a real device, so it must be safe and valid by construction. A
//! statement *needs* those that make its handles, fill its kernel's operands and map its memory,
//! and never stays without them. It is *required* if the documents promise the expected results only
//! with it. Any other is dropped if the failure stays.

use super::{Action, Check, Claim, Script, Section, Statement, number, relevance::Relevance};
use crate::{
    case::Step,
    device::{
        cuda::{
            call::{Field, Slot, Value},
            function::Function::{self, *},
            reference,
        },
        lower::{Buffer, Contents, Kept},
    },
    explain::export::{checks::Checks, expectation::Expectation},
};
use std::collections::{BTreeSet, HashMap, HashSet};

/// With more earlier cases than this, a failure needs their number rather than any one call.
const MOST_EARLIER: usize = 4;

/// Indices of statements. Whatever needs one of them is among them.
pub type Dropped = BTreeSet<usize>;

/// Sets each statement's `needs` and `required`.
pub fn analyse(script: &mut Script, checks: Checks, expectations: &[Expectation]) {
    let case = checks.case;
    if case.batched || case.earlier.len() > MOST_EARLIER {
        return (script.statements.iter_mut()).for_each(|it| it.required = true);
    }
    let mut flow = Flow {
        script,
        buffers: script
            .host_data()
            .map(|it| (it.buffer.slot.index, (&it.buffer, it.marked)))
            .collect(),
        shapers: HashMap::new(),
        last_wait: None,
    };
    let mut relevance = Relevance::new(script, checks, expectations);
    let orders_work = flow.is_asynchronous() || script.rounds > 1;
    let mut found = Vec::new();
    for (index, statement) in script.statements.iter().enumerate() {
        let needs = flow.needs(index, statement);
        let required = match flow.note(index, statement) {
            Role::Check | Role::Mapping => true,
            Role::Wait => orders_work,
            Role::Effect => relevance.matters(statement),
            Role::Other => relevance.watches_memory(statement),
        };
        found.push((needs, required));
    }
    for (statement, (needs, required)) in script.statements.iter_mut().zip(found) {
        (statement.needs, statement.required) = (needs, required);
    }
    let required = script.with_needs(|_, it| it.required);
    let statements = script.statements.iter_mut().zip(required);
    statements.for_each(|(statement, required)| statement.required = required);
}

enum Role {
    Check,
    /// It gives arrays their memory or takes it away, which every later use of them relies on.
    Mapping,
    /// It orders work, which nothing else shows a need for.
    Wait,
    /// It changes texels or launches a kernel.
    Effect,
    Other,
}

/// Follows the variables through a script.
struct Flow<'a> {
    script: &'a Script,
    /// By slot, with whether each is marked as never written.
    buffers: HashMap<u32, (&'a Buffer, bool)>,
    /// By variable: the statement that made it, and those that have changed it since.
    shapers: HashMap<u32, Vec<usize>>,
    last_wait: Option<usize>,
}

impl Flow<'_> {
    fn is_asynchronous(&self) -> bool {
        let mut functions = (self.script.statements.iter()).filter_map(|it| it.action.function());
        functions.any(|it| {
            it.name().ends_with("Async")
                || matches!(it, cuStreamCreate | cuGraphLaunch | cuMemHostAlloc)
        })
    }

    fn shapers_of(&self, slot: Slot) -> impl Iterator<Item = usize> + '_ {
        let shapers = self.shapers.get(&self.script.variable(slot).0);
        shapers.into_iter().flatten().copied()
    }

    fn action(&self, index: usize) -> &Action {
        &self.script.statements[index].action
    }

    /// The buffer that an address lies in, if that is the device's address of pinned memory.
    fn mapped_buffer(&self, list: usize, value: Value) -> Option<Slot> {
        (self.script.variable(value.slot?).1.name == "mapped").then_some(())?;
        let own = self.script.statements.iter().filter(|it| it.list == list);
        own.into_iter().find_map(|it| match &it.action {
            Action::Fill(data) => {
                let Buffer {
                    at, bytes, slot, ..
                } = data.buffer;
                (at..at + bytes)
                    .contains(&(value.offset as usize))
                    .then_some(slot)
            }
            _ => None,
        })
    }

    fn needs(&self, index: usize, statement: &Statement) -> Vec<usize> {
        let (action, function) = (&statement.action, statement.action.function());
        if let Action::Check(check) = action {
            return self.needs_of_check(&check.claim);
        }
        let mut slots = Vec::new();
        for value in action.inputs() {
            slots.extend(value.slot);
            slots.extend(self.mapped_buffer(statement.list, value));
        }
        // A kernel also reads the references and constants of its module.
        if let (Some(cuLaunchKernel), Some(kernel)) = (function, self.kernel_of(action)) {
            let module = self
                .script
                .modules
                .iter()
                .find(|it| it.contains(&kernel.index));
            let is_read = |place: usize| {
                [Kept::CONSTANTS, Kept::SURFACE_REFERENCE].contains(&place)
                    || place >= Kept::REFERENCES
            };
            let places = module.cloned().into_iter().flatten().enumerate();
            slots.extend(places.filter(|it| is_read(it.0)).map(|it| Slot::at(it.1)));
        }
        let name = function.map_or("", Function::name);
        let is_needed = |&other: &usize| match self.action(other).function() {
            Some(setter) if name.starts_with("cuTexRef") => bears_on(setter, name),
            // Memory can be freed, or written again, whatever was copied into it.
            Some(cuMemcpyHtoD | cuMemcpyHtoDAsync) => !action.is_release(),
            _ => true,
        };
        let shapers = slots.into_iter().flat_map(|slot| self.shapers_of(slot));
        let mut needs: BTreeSet<_> = shapers.filter(is_needed).collect();
        // Nothing is freed while a kernel may still use it.
        needs.extend(self.last_wait.filter(|_| action.is_release()));
        // The call before the end of a capture is the launch that it captures.
        needs.extend(
            (function == Some(cuStreamEndCapture))
                .then(|| {
                    let launches = |&it: &usize| self.action(it).function() == Some(cuLaunchKernel);
                    (0..index).rev().find(launches)
                })
                .flatten(),
        );
        needs.into_iter().collect()
    }

    fn kernel_of(&self, action: &Action) -> Option<Slot> {
        match action {
            Action::Launch { function, .. } => function.slot,
            _ => number(action.calls().first()?.arguments.first()?).slot,
        }
    }

    fn needs_of_check(&self, claim: &Claim) -> Vec<usize> {
        match *claim {
            Claim::Value(parts, ref expectation) => {
                let brings_it = |&other: &usize| {
                    self.action(other).transfer().is_none_or(|(to, _, bytes)| {
                        (to.offset as usize..to.offset as usize + bytes).contains(&expectation.byte)
                    })
                };
                self.shapers_of(parts.buffer).filter(brings_it).collect()
            }
            Claim::Steady(parts) => self.shapers_of(parts.buffer).collect(),
            Claim::NoLeak(free) => self.shapers_of(free).collect(),
            Claim::Field { set, got, .. } => {
                let stem =
                    |field: &Field| field.name.trim_end_matches(|it: char| !it.is_alphabetic());
                let is_its = |written: Option<&Field>| match (written, got.1) {
                    (Some(written), Some(read)) if stem(read) == "borderColor" => {
                        stem(written) == stem(read)
                    }
                    (Some(written), Some(read)) => written.name == read.name,
                    _ => true,
                };
                let getters = self.shapers_of(got.0).filter(|&other| {
                    let outputs = self.action(other).outputs();
                    outputs.into_iter().any(|(_, member)| is_its(member))
                });
                let given = set.slot.into_iter().flat_map(|it| self.shapers_of(it));
                getters.chain(given).collect()
            }
        }
    }

    /// Records what a statement makes or changes.
    fn note(&mut self, index: usize, statement: &Statement) -> Role {
        let action = &statement.action;
        for (slot, member) in action.outputs() {
            let (first, variable) = self.script.variable(slot);
            let shapers = self.shapers.entry(first).or_default();
            if member.is_none() && variable.count == 1 {
                shapers.clear();
            }
            shapers.push(index);
        }
        let mut changed = Vec::new();
        let role = self.role(statement, &mut changed);
        for slot in changed.into_iter().filter_map(|value| value.slot) {
            let first = self.script.variable(slot).0;
            self.shapers.entry(first).or_default().push(index);
        }
        if action.function() == Some(cuCtxSynchronize) {
            self.last_wait = Some(index);
        }
        role
    }

    /// Adds to `changed` the handles whose later users need the statement.
    fn role(&self, statement: &Statement, changed: &mut Vec<Value>) -> Role {
        let action = &statement.action;
        if let Some((to, from, _)) = action.transfer() {
            let buffer = |value: Value| self.buffers.get(&value.slot?.index);
            let is_staged = matches!(statement.section, Section::Step(_, step)
                if matches!(self.script.cases[statement.case].steps[step], Step::Write { .. }))
                && matches!(action.function(), Some(cuMemcpyHtoD | cuMemcpyHtoDAsync));
            let is_needed_by_users = match buffer(from).map(|it| (&it.0.contents, it.1)) {
                _ if buffer(to).is_some_and(|it| it.0.is_written()) => true,
                Some((Contents::Unwritten, is_marked)) => is_marked,
                Some((Contents::Points(..) | Contents::Words(..), _)) => true,
                _ if is_staged || statement.section == Section::Lasting => true,
                _ => return Role::Effect,
            };
            changed.extend(is_needed_by_users.then_some(to));
            return Role::Other;
        }
        if let Action::Assume(assumption) = action {
            changed.push(assumption.got.into());
        }
        for call in action.calls() {
            let (name, argument) = (call.function.name(), |place| number(&call.arguments[place]));
            match call.function {
                cuTexRefSetAddress | cuGraphAddMemcpyNode => changed.push(argument(1)),
                cuMemMap | cuMemSetAccess | cuLinkAddData | cuSurfRefSetArray
                | cuStreamBeginCapture => changed.push(argument(0)),
                _ if name.starts_with("cuTexRefSet") && !self.is_idle_setter(statement) => {
                    changed.push(argument(0))
                }
                _ => {}
            }
        }
        match action.function() {
            _ if matches!(action, Action::Check(_)) => Role::Check,
            Some(cuMemMapArrayAsync) => Role::Mapping,
            Some(cuCtxSynchronize | cuEventRecord | cuStreamWaitEvent) => Role::Wait,
            Some(cuLaunchKernel | cuGraphLaunch) => Role::Effect,
            Some(other) if other.name().starts_with("cuMemcpy") => Role::Effect,
            _ => Role::Other,
        }
    }

    /// Whether the documents give a setter no effect on the fetches from a new reference.
    fn is_idle_setter(&self, statement: &Statement) -> bool {
        let ([case], Section::Attach(_), Action::Call(call)) =
            (&self.script.cases[..], statement.section, &statement.action)
        else {
            return false;
        };
        let reference = number(&call.arguments[0]).slot.map_or(0, |it| it.index);
        let module = self
            .script
            .modules
            .iter()
            .find(|it| it.contains(&reference));
        let place =
            module.and_then(|it| ((reference - it.start) as usize).checked_sub(Kept::REFERENCES));
        let is_read_back = |it: &Check| matches!(&it.claim, Claim::Field { name, .. } if !name.starts_with("borderColor"));
        let Some(texture) = place.and_then(|place| case.textures.get(place)) else {
            return false;
        };
        match call.function {
            _ if self.script.checks().any(is_read_back) => false,
            cuTexRefSetAddressMode => {
                number(&call.arguments[1]).offset as usize >= texture.layout.shape.axes()
            }
            other => reference::is_needless(other, &texture.layout, &texture.sampler),
        }
    }
}

/// Whether an earlier call on a reference is needed for the call `later` on it to mean the same.
fn bears_on(earlier: Function, later: &str) -> bool {
    let Some(setting) = earlier.name().strip_prefix("cuTexRefSet") else {
        return true;
    };
    let is_bind = ["Array", "MipmappedArray", "Address", "Address2D", "Format"].contains(&setting);
    // The colour counts only in border mode (REF-12), and that mode with normalized coordinates.
    let makes_border =
        later.ends_with("BorderColor") && ["AddressMode", "Flags"].contains(&setting);
    is_bind || makes_border || later.ends_with(setting)
}

impl Script {
    /// By statement: whether it is chosen, or needed by one that is.
    fn with_needs(&self, chosen: impl Fn(usize, &Statement) -> bool) -> Vec<bool> {
        let statements = self.statements.iter().enumerate();
        let mut kept: Vec<_> = statements.map(|(index, it)| chosen(index, it)).collect();
        for (index, statement) in self.statements.iter().enumerate().rev() {
            if kept[index] {
                statement.needs.iter().for_each(|&need| kept[need] = true);
            }
        }
        kept
    }

    /// Whether a program may try to do without a statement. One that repeats its calls must go on
    /// freeing what they make.
    pub fn is_optional(&self, index: usize) -> bool {
        let Statement {
            action, required, ..
        } = &self.statements[index];
        let is_call = action.function().is_some() || action.transfer().is_some();
        is_call && !required && !(self.rounds > 1 && action.is_release())
    }

    /// `dropped` with these statements too, and with all that cannot stay without them.
    pub fn without(&self, dropped: &Dropped, more: impl IntoIterator<Item = usize>) -> Dropped {
        let mut dropped: Dropped = dropped.iter().copied().chain(more).collect();
        let mut outlives = false;
        for (index, statement) in self.statements.iter().enumerate() {
            let mut lost = statement.needs.iter().filter(|need| dropped.contains(need));
            let is_release = statement.action.is_release();
            let is_never_made = (lost.clone())
                .any(|&need| self.statements[need].action.function() != Some(cuCtxSynchronize));
            // Memory is freed after its objects, so an object that stays keeps all later ones alive.
            if lost.next().is_some() || (is_release && outlives) {
                dropped.insert(index);
            }
            outlives |= is_release && dropped.contains(&index) && !is_never_made;
        }
        dropped
    }

    /// Drops every optional statement but for the chosen ones, and those that they need.
    pub fn keeping(&self, chosen: impl Fn(usize, &Statement) -> bool) -> Dropped {
        let kept = self.with_needs(|index, it| it.required || chosen(index, it));
        let unwanted = (0..kept.len()).filter(|&index| !kept[index] && self.is_optional(index));
        self.without(&Dropped::new(), unwanted)
    }

    /// Keeps the optional statements that the script of a similar case has kept.
    pub fn keeping_like(&self, other: &Self, dropped: &Dropped) -> Dropped {
        let others = other.keys().into_iter().enumerate();
        let kept =
            others.filter(|(index, _)| !dropped.contains(index) && other.is_optional(*index));
        let (kept, keys): (HashSet<_>, _) = (kept.map(|it| it.1).collect(), self.keys());
        self.keeping(|index, _| kept.contains(&keys[index]))
    }

    /// Names each statement by its purpose, which a small change to the case leaves alone.
    fn keys(&self) -> Vec<((usize, Section, &'static str), usize)> {
        let mut seen = HashMap::new();
        let key = |it: &Statement| {
            let name = it.action.function().map_or("", Function::name);
            let purpose = (it.case, it.section, name.trim_end_matches("Async"));
            (
                purpose,
                *seen.entry(purpose).and_modify(|it| *it += 1).or_insert(0),
            )
        };
        self.statements.iter().map(key).collect()
    }

    /// The statements of the program. Data that nothing reads is left out.
    pub fn remaining(&self, dropped: &Dropped) -> Vec<&Statement> {
        let kept = self.with_needs(|index, it| {
            it.required || !(dropped.contains(&index) || it.action.is_passive())
        });
        let statements = self.statements.iter().zip(kept);
        statements
            .filter_map(|(it, kept)| kept.then_some(it))
            .collect()
    }
}
