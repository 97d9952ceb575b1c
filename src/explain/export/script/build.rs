//! From the lists of calls that run a case to one script, with the checks of its finding.

use super::{
    Action, Check, Claim, Flag, HostData, Parts, Script, Section, Statement, needs, number, plain,
};
use crate::{
    case::{Binding, Readback, Recipe},
    device::{
        cuda::{
            call::{Argument, Slot, Value},
            function::{Call, Function},
        },
        lower::{
            self, Assumption, Buffer, CallList, Contents, Heading, Kept, Op, Results, Scope, Word,
        },
    },
    explain::export::{
        checks::Checks,
        element::Element,
        expectation::{self, Expectation},
    },
};
use std::collections::{HashMap, HashSet};

/// There is none if the recipe asks for a plain kernel, and the case has no such form.
pub fn build(checks: Checks, recipe: &Recipe) -> Option<Script> {
    let target = checks.target(recipe.fewer_setters);
    let (cases, lists) = lower::sequence(&checks.case(), &target);
    let expectations = expectation::of(checks, recipe.plain_kernel);
    let last = lists.last().expect("a case has a list");
    // What the judged case needs must not be refused, whichever case first asks for it.
    let strict = strict_scopes(last, true);
    let needed = last.ops.iter().filter_map(|(scope, op)| match op {
        Op::Keep(kept, _) if strict[scope.0] => Some(kept),
        _ => None,
    });
    let mut builder = Builder {
        checks,
        expectations: &expectations,
        script: Script {
            cases,
            rounds: checks.rounds(),
            ..Script::default()
        },
        needed: needed.collect(),
        made: HashMap::new(),
        levels: HashMap::new(),
        slots: 0,
        scopes: 0,
    };
    let mut first_case = 0;
    for (index, list) in lists.iter().enumerate() {
        builder.add(list, index, first_case, index + 1 == lists.len());
        first_case += list.cases.len();
    }
    let mut script = builder.script;
    // Nothing after the last check can change it, and the program's exit frees everything.
    let last_check =
        (script.statements.iter()).rposition(|it| matches!(it.action, Action::Check(_)));
    if let Some(last) = last_check.filter(|_| checks.finding.is_some() && script.rounds == 1) {
        script.statements.truncate(last + 1);
    }
    if recipe.plain_kernel {
        plain::rewrite(&mut script, &target, &expectations)?;
    }
    needs::analyse(&mut script, checks, &expectations);
    Some(script)
}

/// By scope: whether a failure there ends the program. It does for all that the judged case needs,
/// which is the last of the last list.
fn strict_scopes(list: &CallList, is_last: bool) -> Vec<bool> {
    let mut strict = vec![false; list.scopes.len()];
    let judged = list.cases.last().filter(|_| is_last);
    let passes = judged.into_iter().flat_map(|case| &case.passes);
    let mut reached: Vec<_> = passes.map(|pass| pass.1).chain([Scope::ALL]).collect();
    while let Some(scope) = reached.pop() {
        if !std::mem::replace(&mut strict[scope.0], true) {
            reached.extend(list.ops.iter().filter_map(|(own, op)| match *op {
                Op::Needs(other) if *own == scope => Some(other),
                _ => None,
            }));
        }
    }
    // A lone case has no others to spare, and its last calls lie in scopes that nothing needs.
    if is_last && list.cases.len() == 1 {
        strict.fill(true);
    }
    strict
}

struct Builder<'a> {
    checks: Checks<'a>,
    expectations: &'a [Expectation],
    script: Script,
    needed: HashSet<&'a Kept>,
    /// For each lasting thing: its first slot, and the flag of its refusal.
    made: HashMap<&'a Kept, (u32, Option<Flag>)>,
    /// The slot of each level of each mipmapped array.
    levels: HashMap<(u32, u64), u32>,
    /// How many the lists so far have taken.
    slots: u32,
    scopes: usize,
}

/// The script's slot for each slot of one list.
struct Slots(Vec<u32>);

impl Slots {
    fn slot(&self, slot: Slot) -> Slot {
        Slot {
            index: self.0[slot.index as usize],
            ..slot
        }
    }

    fn value(&self, value: Value) -> Value {
        Value {
            slot: value.slot.map(|slot| self.slot(slot)),
            ..value
        }
    }

    fn call(&self, call: &Call) -> Call {
        let mut call = call.clone();
        let move_value = |value: &mut Value| *value = self.value(*value);
        for argument in &mut call.arguments {
            match argument {
                Argument::Number(_, value) => move_value(value),
                Argument::Result(slot, _) | Argument::Freed(slot) => *slot = self.slot(*slot),
                Argument::Struct(it) => it.fields.iter_mut().for_each(|it| move_value(&mut it.1)),
                Argument::Structs(all) => {
                    let fields = all.iter_mut().flat_map(|it| &mut it.fields);
                    fields.for_each(|it| move_value(&mut it.1))
                }
                Argument::Array(_, _, values) | Argument::Parameters(values) => {
                    values.iter_mut().for_each(move_value)
                }
                Argument::SizeOfText(_) | Argument::Null | Argument::Text(_) => {}
            }
        }
        call
    }

    fn buffer(&self, buffer: &Buffer, first_case: usize) -> Buffer {
        let mut contents = buffer.contents.clone();
        match &mut contents {
            Contents::Points(case, _) => *case += first_case,
            Contents::Words(words, _) => {
                for word in words {
                    if let Word::Halves(value) | Word::Quotient(value, _) = word {
                        *value = self.value(*value);
                    }
                }
            }
            _ => {}
        }
        Buffer {
            slot: self.slot(buffer.slot),
            contents,
            ..*buffer
        }
    }
}

impl<'a> Builder<'a> {
    fn add(&mut self, list: &'a CallList, index: usize, first_case: usize, is_last: bool) {
        let mut slots = Slots((self.slots..self.slots + list.slots).collect());
        let declared = list.variables.iter();
        (self.script.variables).extend(declared.map(|&(slot, it)| (self.slots + slot.index, it)));
        let strict = (self.scopes..).zip(strict_scopes(list, is_last));
        let mut flags: Vec<_> = strict
            .map(|(scope, strict)| (!strict).then_some(Flag::Refused(scope)))
            .collect();
        (self.slots, self.scopes) = (self.slots + list.slots, self.scopes + flags.len());
        let (mut binding, mut current) = (Binding::Object, Section::Other);
        for (scope, op) in &list.ops {
            let case = first_case + list.scopes[scope.0];
            let mut section = current;
            let actions = match *op {
                Op::Heading(heading) => {
                    if let Heading::Pass(next) = heading {
                        binding = next;
                    }
                    current = match heading {
                        Heading::Texture(texture) => Section::Texture(texture),
                        Heading::Pass(_) => Section::Attach(binding),
                        Heading::Step(step) => Section::Step(binding, step),
                    };
                    continue;
                }
                Op::Keep(ref kept, first) => {
                    section = Section::Lasting;
                    self.keep(kept, first, &mut slots, &mut flags[scope.0])
                }
                Op::Needs(other) => {
                    let inherited = flags[scope.0].and(flags[other.0]);
                    Vec::from_iter(inherited.map(Action::Inherit))
                }
                Op::Fill(buffer) => vec![self.fill(list, buffer, &slots, first_case, is_last)],
                Op::Results(_) | Op::Dump(_) | Op::Readback(_) | Op::LeakCheck(..) => {
                    match case + 1 == self.script.cases.len() {
                        true => self.checks_at(list, op, &slots, current),
                        false => Vec::new(),
                    }
                }
                Op::Call(ref call)
                    if flags[scope.0].is_none() && self.has_level(call, &mut slots) =>
                {
                    continue;
                }
                _ => vec![plain_action(op, &slots)],
            };
            let statement = |action| Statement {
                action,
                list: index,
                case,
                section,
                guard: flags[scope.0],
                needs: Vec::new(),
                required: false,
            };
            (self.script.statements).extend(actions.into_iter().map(statement));
        }
    }

    /// Whether a call asks for a mip level that the program already has, which then stands for it.
    fn has_level(&mut self, call: &Call, slots: &mut Slots) -> bool {
        let (Function::cuMipmappedArrayGetLevel, Some(_)) = (call.function, self.checks.finding)
        else {
            return false;
        };
        let [result, array, level] = [0, 1, 2].map(|it| number(&call.arguments[it]));
        let (Some(result), Some(array)) = (result.slot, slots.value(array).slot) else {
            return false;
        };
        let own = &mut slots.0[result.index as usize];
        let first = *self
            .levels
            .entry((array.index, level.offset))
            .or_insert(*own);
        std::mem::replace(own, first) != first
    }

    /// The calls that make something lasting, unless an earlier list made it.
    fn keep(
        &mut self,
        kept: &'a Kept,
        first: Slot,
        slots: &mut Slots,
        flag: &mut Option<Flag>,
    ) -> Vec<Action> {
        let (own, count) = (slots.slot(first).index, kept.variables().len());
        if let Some(&(made, its_flag)) = self.made.get(kept) {
            let own = slots.0[first.index as usize..][..count].iter_mut();
            own.zip(made..).for_each(|(own, made)| *own = made);
            *flag = its_flag;
            return Vec::new();
        }
        let may_fail = flag.is_some() && !self.needed.contains(kept);
        *flag = may_fail.then_some(Flag::Lacked(self.made.len()));
        self.made.insert(kept, (own, *flag));
        if kept.is_module() {
            self.script.modules.push(own..own + count as u32);
        }
        let calls = kept.calls(Slot::at(own));
        calls.into_iter().map(Action::Call).collect()
    }

    fn fill(
        &self,
        list: &CallList,
        buffer: usize,
        slots: &Slots,
        first_case: usize,
        is_last: bool,
    ) -> Action {
        let is_written = is_last && list.buffers[buffer].is_written();
        let step = (list.ops.iter().filter(|_| is_written)).find_map(|(_, op)| match op {
            Op::Results(it) | Op::Dump(it) if it.buffer == buffer => Some(it.step),
            _ => None,
        });
        let mut read = (self.expectations.iter()).filter(|it| Some(it.probe.step()) == step);
        let pinned = self.made.get(&Kept::Pinned).filter(|_| list.pinned);
        Action::Fill(Box::new(HostData {
            buffer: slots.buffer(&list.buffers[buffer], first_case),
            pinned: pinned.map(|made| Slot::at(made.0)),
            element: read.clone().next().map_or(Element::U32, |it| it.element),
            marked: self.checks.marks_all_outputs() || read.any(|it| it.involves_unwritten),
        }))
    }

    fn checks_at(&self, list: &CallList, op: &Op, slots: &Slots, at: Section) -> Vec<Action> {
        let check = |binding, step, claim| {
            Action::Check(Box::new(Check {
                binding,
                step,
                claim,
            }))
        };
        match *op {
            Op::Results(read) | Op::Dump(read) => {
                let (Results { binding, step, .. }, buffer) = (read, &list.buffers[read.buffer]);
                let is_launch = matches!(op, Op::Results(_));
                let repeats = self.script.cases.last().map_or(1, |it| it.launch.repeats);
                let count = if is_launch { repeats } else { 1 };
                let parts = Parts {
                    buffer: slots.slot(buffer.slot),
                    count,
                    bytes: buffer.bytes / count as usize,
                };
                let own = (self.expectations.iter()).filter(|it| it.probe.step() == step);
                let steady = is_launch && self.checks.compares_runs();
                let claims = own.map(|it| Claim::Value(parts, it.clone()));
                let claims = claims.chain(steady.then_some(Claim::Steady(parts)));
                claims.map(|claim| check(binding, step, claim)).collect()
            }
            Op::Readback(ref read) => {
                let field = Readback {
                    binding: read.binding,
                    step: read.step,
                    field: read.name.clone(),
                    set: read.set.offset,
                    got: read.set.offset,
                };
                let claim = self.checks.checks_field(&field).then(|| Claim::Field {
                    name: field.field,
                    set: slots.value(read.set),
                    got: (slots.slot(read.got.0), read.got.1),
                    observed: self.checks.wrong_field().map(|wrong| wrong.got),
                });
                Vec::from_iter(claim.map(|claim| check(read.binding, read.step, claim)))
            }
            Op::LeakCheck(free, _) if self.checks.checks_leaks() => match at {
                Section::Step(binding, step) => {
                    vec![check(binding, step, Claim::NoLeak(slots.slot(free)))]
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }
}

/// For the ops that a program carries out just as a run does.
fn plain_action(op: &Op, slots: &Slots) -> Action {
    match *op {
        Op::Call(ref call) => Action::Call(slots.call(call)),
        Op::Status(ref call, slot, allowed) => {
            Action::Status(slots.call(call), slots.slot(slot), allowed)
        }
        Op::Pageable(slot, bytes) => Action::Pageable(slots.slot(slot), bytes),
        Op::HostCopy { to, from, bytes } => Action::HostCopy {
            to: slots.value(to),
            from: slots.value(from),
            bytes,
        },
        Op::Compute(slot, ref formula) => {
            let mut formula = formula.clone();
            formula.move_slots(&|it| slots.slot(it));
            Action::Compute(slots.slot(slot), formula)
        }
        Op::Assume(ref assumption) => Action::Assume(Assumption {
            got: slots.slot(assumption.got),
            ..(**assumption).clone()
        }),
        Op::Loop(times, ref ops) => {
            let calls = ops.iter().filter_map(|op| match op {
                Op::Call(call) => Some(slots.call(call)),
                _ => None,
            });
            Action::Loop(times, calls.collect())
        }
        _ => unreachable!("the builder handles the other ops itself"),
    }
}
