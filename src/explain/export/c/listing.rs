//! Prints the ops of one list, each as `run` carries it out. It knows nothing of steps.

use super::{
    data::{self, Data},
    symbols::Symbols,
    text::{Code, put},
};
use crate::{
    case::{Case, Readback},
    device::{
        cuda::{
            call::{Argument, Kind, Slot},
            function::Call,
        },
        lower::{CallList, Contents, FieldCheck, Heading, Kept, Op, Results, Scope, variable},
    },
    explain::{diagnose::spell, export::checks::Checks},
};

/// By scope: whether a failure there ends the program. It does for all that the judged case needs,
/// which is the last of the last list.
pub fn strict_scopes(list: &CallList, is_last: bool) -> Vec<bool> {
    let mut strict = vec![false; list.scopes.len()];
    let judged = list
        .cases
        .last()
        .filter(|_| is_last)
        .into_iter()
        .flat_map(|case| &case.passes);
    let mut reached: Vec<_> = judged.map(|pass| pass.1).chain([Scope::ALL]).collect();
    while let Some(scope) = reached.pop() {
        if !std::mem::replace(&mut strict[scope.0], true) {
            reached.extend(list.ops.iter().filter_map(|(own, op)| match *op {
                Op::Needs(other) if *own == scope => Some(other),
                _ => None,
            }));
        }
    }
    strict
}

pub struct Listing<'a> {
    symbols: &'a mut Symbols,
    list: &'a CallList,
    cases: &'a [Case],
    checks: Checks<'a>,
    is_last: bool,
    /// By scope: the C flag that says whether it was refused, unless that ends the program.
    flags: Vec<Option<String>>,
    code: Code,
    on_heap: Vec<String>,
}

impl<'a> Listing<'a> {
    pub fn new(
        symbols: &'a mut Symbols,
        list: &'a CallList,
        cases: &'a [Case],
        checks: Checks<'a>,
        is_last: bool,
    ) -> Self {
        let numbered = list.variables.iter().zip(symbols.variables.len()..);
        symbols.slots = numbered
            .map(|((slot, _), index)| (slot.index, index))
            .collect();
        symbols
            .variables
            .extend(list.variables.iter().map(|&(_, variable)| (variable, None)));
        let strict = strict_scopes(list, is_last).into_iter().enumerate();
        let flags = strict
            .map(|(scope, strict)| (!strict).then(|| format!("refused[{scope}]")))
            .collect();
        Self {
            symbols,
            list,
            cases,
            checks,
            is_last,
            flags,
            code: Code::inside_braces(),
            on_heap: Vec::new(),
        }
    }

    /// The statements of a function's body.
    pub fn print(mut self) -> String {
        self.list
            .ops
            .iter()
            .for_each(|(scope, op)| self.op(*scope, op));
        self.on_heap
            .iter()
            .for_each(|name| put!(self.code, "free({name});"));
        match self.code.text.contains("refused[") {
            true => format!(
                "    char refused[{}] = {{0}};\n{}",
                self.flags.len(),
                self.code.text
            ),
            false => self.code.text,
        }
    }

    fn op(&mut self, scope: Scope, op: &Op) {
        let place = self.list.scopes[scope.0];
        let (case, is_judged) = (
            &self.cases[place],
            self.is_last && place + 1 == self.cases.len(),
        );
        match *op {
            Op::Call(ref call) => self.call(scope, call),
            Op::Status(ref call, slot, allowed) => {
                let (call, status) = (
                    self.symbols.call(call, &mut self.code),
                    self.symbols.slot(slot),
                );
                let unless = self.flags[scope.0]
                    .as_ref()
                    .map(|flag| format!("!{flag} && "))
                    .unwrap_or_default();
                put!(
                    self.code,
                    "if ({unless}({status} = {call}) != {allowed}) {}",
                    self.checked(scope, &status)
                );
            }
            Op::Keep(ref kept, first) => self.keep(scope, kept, first),
            Op::Needs(other) => {
                if let (Some(own), Some(other)) = (&self.flags[scope.0], &self.flags[other.0]) {
                    put!(self.code, "{own} |= {other};");
                }
            }
            Op::Fill(buffer) => self.fill(scope, buffer),
            Op::Pageable(slot, bytes) => {
                let name = self.symbols.slot(slot);
                put!(self.code, "{name} = allocate({bytes});");
                self.on_heap.push(name);
            }
            Op::HostCopy { to, from, bytes } => {
                let unless = self.flags[scope.0]
                    .as_ref()
                    .map(|flag| format!("if (!{flag}) "))
                    .unwrap_or_default();
                let [to, from] = [to, from].map(|it| self.symbols.value(it));
                put!(self.code, "{unless}memcpy({to}, {from}, {bytes});");
            }
            Op::Align(slot, address, alignment) => {
                let (name, address) = (self.symbols.slot(slot), self.symbols.value(address));
                put!(
                    self.code,
                    "{name} = ({address} + {}) / {alignment} * {alignment};",
                    alignment - 1
                );
            }
            Op::Loop(times, ref ops) => {
                self.code.repeat(times);
                ops.iter().for_each(|op| self.op(scope, op));
                self.code.end_repeat(times);
            }
            Op::Heading(heading) => {
                let text = match heading {
                    Heading::Texture(index) => format!(
                        "Texture {index}: {}",
                        spell::layout(&case.textures[index].layout)
                    ),
                    Heading::Pass(binding) => format!("Through a texture {binding}"),
                    Heading::Step(index) => format!("Step {index}: {}", case.steps[index]),
                };
                self.code.line("");
                put!(
                    self.code,
                    "/* {text}{}. */",
                    if is_judged { "" } else { " (an earlier case)" }
                );
            }
            Op::Results(results) if is_judged && self.checks.checks_values() => {
                self.review(case, results)
            }
            Op::Dump(Results {
                buffer,
                binding,
                step,
            }) if is_judged => {
                if let Some(rows) = self.symbols.table_rows.get(&step).copied() {
                    let words = self.symbols.slot(self.list.buffers[buffer].slot);
                    put!(
                        self.code,
                        "expect_bits(\"{binding}, step {step}\", {words}, expected{step}, {rows});"
                    );
                }
            }
            Op::Readback(ref check) if is_judged => self.read_back(case, check),
            Op::LeakCheck(free, _) if is_judged && self.checks.checks_leaks() => {
                put!(
                    self.code,
                    "expect_no_leak({});",
                    self.symbols.variable(free).0
                );
            }
            Op::Results(_) | Op::Dump(_) | Op::Readback(_) | Op::LeakCheck(..) => {}
        }
    }

    fn checked(&self, scope: Scope, call: &str) -> String {
        match &self.flags[scope.0] {
            Some(flag) => format!("TRY({flag}, {call});"),
            None => format!("CHECK({call});"),
        }
    }

    fn call(&mut self, scope: Scope, call: &Call) {
        let text = self.symbols.call(call, &mut self.code);
        match (&self.flags[scope.0], call.arguments.first()) {
            (Some(_), Some(&Argument::Freed(slot))) => {
                put!(self.code, "RELEASE({}, {text});", self.symbols.slot(slot))
            }
            (None, Some(Argument::Freed(_))) => {
                let frees = |line: &str| {
                    line.ends_with("));") && (line.contains("Free") || line.contains("Destroy"))
                };
                let statement = self.checked(scope, &text);
                self.code.join(frees, &statement);
            }
            _ => put!(self.code, "{}", self.checked(scope, &text)),
        }
    }

    fn flag(&mut self, name: &'static str) -> String {
        let flag = self.symbols.fresh(name);
        self.symbols
            .variables
            .push((variable("int", name), Some(flag.clone())));
        flag
    }

    fn keep(&mut self, scope: Scope, kept: &Kept, first: Slot) {
        if let Some((index, flag)) = self.symbols.kept.get(kept) {
            self.symbols
                .slots
                .extend((first.index..).zip(*index..).take(kept.variables().len()));
            return self.flags[scope.0].clone_from(flag);
        }
        let may_fail = self.flags[scope.0].is_some() && !self.symbols.needed.contains(kept);
        self.flags[scope.0] = may_fail.then(|| self.flag("lacked"));
        let entry = (
            self.symbols.slots[&first.index],
            self.flags[scope.0].clone(),
        );
        self.symbols.kept.insert(kept.clone(), entry);
        let once = (self.checks.rounds() > 1).then(|| self.flag("made"));
        once.iter()
            .for_each(|made| put!(self.code, "if (!{made}++) {{"));
        kept.calls(first)
            .iter()
            .for_each(|call| self.call(scope, call));
        once.iter().for_each(|_| self.code.line("}"));
    }

    fn fill(&mut self, scope: Scope, buffer: usize) {
        let buffer = &self.list.buffers[buffer];
        let (data, name) = (
            data::of(buffer, self.cases, self.symbols),
            self.symbols.slot(buffer.slot),
        );
        let (bytes, pinned) = (
            buffer.bytes,
            self.list.pinned.then(|| format!("PINNED({})", buffer.at)),
        );
        if name.starts_with("record") {
            self.code.line("/* Output, threads, 3 strides; each fetch's points, count, bind and texel offsets; handles. */");
        }
        match data {
            Data::Literal(c_type, lines) => {
                if let [line] = &lines[..] {
                    put!(self.code, "{c_type} {name}[] = {{{line}}};");
                } else {
                    put!(self.code, "{c_type} {name}[] = {{");
                    lines
                        .iter()
                        .map(String::as_str)
                        .chain(["};"])
                        .for_each(|line| self.code.line(line));
                }
                pinned
                    .iter()
                    .for_each(|to| put!(self.code, "memcpy({to}, {name}, {bytes});"));
            }
            Data::Computed(lines) => {
                if pinned.is_none() {
                    put!(self.code, "void *{name} = allocate({bytes});");
                    self.on_heap.push(name.clone());
                }
                lines.iter().for_each(|line| {
                    self.code
                        .line(&line.replace('$', pinned.as_ref().unwrap_or(&name)))
                });
            }
        }
        if let Some(pinned) = pinned {
            if let (Contents::Words(..), Some(flag)) = (&buffer.contents, &self.flags[scope.0]) {
                put!(self.code, "if ({flag}) memset({pinned}, 0, {bytes});");
            }
            self.symbols.rename(buffer.slot, pinned);
        }
    }

    fn review(
        &mut self,
        case: &Case,
        Results {
            buffer,
            binding,
            step,
        }: Results,
    ) {
        let (buffer, repeats) = (&self.list.buffers[buffer], case.launch.repeats);
        let (count, mut words) = (
            buffer.bytes / 4 / repeats as usize,
            self.symbols.slot(buffer.slot),
        );
        let label = match case.steps.len() {
            1 => format!("\"{binding}\""),
            _ => format!("\"{binding}, step {step}\""),
        };
        if repeats > 1 {
            words = format!("(uint32_t *){words} + {count} * i");
        }
        self.code.repeat(repeats);
        if let Some(rows) = self.symbols.table_rows.get(&step) {
            put!(
                self.code,
                "expect({label}, {words}, expected{step}, {rows});"
            );
        }
        if self.checks.compares_runs() {
            put!(
                self.code,
                "compare({label}, {words}, &first_results{step}, {count});"
            );
        }
        self.code.end_repeat(repeats);
    }

    fn read_back(
        &mut self,
        case: &Case,
        &FieldCheck {
            binding,
            step,
            ref name,
            set,
            got: (slot, member),
        }: &FieldCheck,
    ) {
        let field = Readback {
            binding,
            step,
            field: name.clone(),
            set: set.offset,
            got: set.offset,
        };
        if case
            .described(step)
            .is_some_and(|bound| self.checks.checks_field(&bound, field))
        {
            let set = match set.slot {
                Some(_) => format!("(uint64_t)({})", self.symbols.value(set)),
                None => format!("{:#x}", set.offset),
            };
            let bits = if member.is_some_and(|it| matches!(it.kind, Kind::Float)) {
                "bits_of"
            } else {
                "(uint64_t)"
            };
            put!(
                self.code,
                "expect_field(\"{name}\", {set}, {bits}({}));",
                self.symbols.member(slot, member)
            );
        }
    }
}
