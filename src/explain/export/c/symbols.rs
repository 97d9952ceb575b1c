//! The names in an exported program, and the spelling of a call's arguments.

use super::text::{self, Code, list, put};
use crate::{
    case::Float,
    device::{
        cuda::{
            call::{Argument, Field, Kind, Slot, Value},
            function::Call,
        },
        lower::{Kept, Variable},
    },
};
use std::collections::{BTreeMap, HashMap, HashSet};

/// What the lists of a program share.
#[derive(Default)]
pub struct Symbols {
    /// The PTX of each module.
    pub modules: Vec<String>,
    /// The name and value of each function that makes texels.
    pub patterns: BTreeMap<String, String>,
    /// How many expectations each step has.
    pub table_rows: BTreeMap<usize, usize>,
    pub most_ranges: usize,
    /// What the judged case cannot do without.
    pub needed: HashSet<Kept>,
    /// For what an earlier list made: its first variable, and the flag of its refusal.
    pub kept: HashMap<Kept, (usize, Option<String>)>,
    /// Those of all lists. Each gets its name when it is first spelled.
    pub variables: Vec<(Variable, Option<String>)>,
    /// The first slot of each variable of the current list, and its place in `variables`.
    pub slots: BTreeMap<u32, usize>,
    names_taken: HashMap<String, usize>,
}

impl Symbols {
    /// The next of `name0`, `name1` and so on.
    pub fn fresh(&mut self, name: &str) -> String {
        let taken = self.names_taken.entry(name.into()).or_default();
        *taken += 1;
        format!("{name}{}", *taken - 1)
    }

    /// The variables that were spelled, but for buffers, which are declared as they are filled.
    pub fn declarations(&self) -> String {
        let (mut by_type, mut code) = (BTreeMap::<_, Vec<_>>::new(), Code::default());
        for (variable, name) in self
            .variables
            .iter()
            .filter(|(it, _)| !it.c_type.is_empty())
        {
            let size = if variable.count > 1 {
                format!("[{}]", variable.count)
            } else {
                String::new()
            };
            if let Some(name) = name {
                by_type
                    .entry(variable.c_type)
                    .or_default()
                    .push(format!("{name}{size}"));
            }
        }
        for (c_type, names) in by_type {
            let (base, star) = c_type.split_at(c_type.find('*').unwrap_or(c_type.len()));
            let names = list(names.iter().map(|name| format!("{star}{name}")));
            put!(code, "static {} {names};", base.trim_end());
        }
        code.text
    }

    pub fn rename(&mut self, slot: Slot, name: String) {
        self.variables[self.slots[&slot.index]].1 = Some(name);
    }

    /// The whole variable that a slot lies in, its number of elements, and the slot's place in it.
    pub fn variable(&mut self, slot: Slot) -> (String, u32, u32) {
        let (&first, &index) = self
            .slots
            .range(..=slot.index)
            .next_back()
            .expect("every slot is declared");
        let (variable, name) = self.variables[index].clone();
        let name = name.unwrap_or_else(|| self.fresh(variable.name));
        self.variables[index].1 = Some(name.clone());
        (name, variable.count, slot.index - first)
    }

    pub fn slot(&mut self, slot: Slot) -> String {
        match self.variable(slot) {
            (name, 1, _) => name,
            (name, ..) if slot.counted => format!("{name}[i]"),
            (name, _, place) => format!("{name}[{place}]"),
        }
    }

    pub fn member(&mut self, slot: Slot, member: Option<&Field>) -> String {
        self.slot(slot)
            + &member
                .map(|field| format!(".{}", field.name))
                .unwrap_or_default()
    }

    pub fn value(&mut self, value: Value) -> String {
        let offset = (value.offset > 0 || value.slot.is_none()).then(|| value.offset.to_string());
        let stride = (value.stride > 0).then(|| format!("{} * i", value.stride));
        let terms: Vec<_> = [value.slot.map(|slot| self.slot(slot)), offset, stride]
            .into_iter()
            .flatten()
            .collect();
        terms.join(" + ")
    }

    fn number(&mut self, kind: Kind, value: Value) -> String {
        match kind {
            Kind::Float => text::float(Float(value.offset as u32)),
            Kind::Choice(name) | Kind::Flags(name) => name(value.offset as u32),
            Kind::HostAddress if value.offset > 0 || value.slot.is_none() => {
                format!("(char *){}", self.value(value))
            }
            Kind::AnyAddress => format!("(CUdeviceptr){}", self.value(value)),
            Kind::Count | Kind::Wide | Kind::HostAddress => self.value(value),
        }
    }

    /// The descriptors that the call passes are declared in `code` first.
    pub fn call(&mut self, call: &Call, code: &mut Code) -> String {
        let arguments = call
            .arguments
            .iter()
            .map(|argument| self.argument(argument, code));
        format!("{}({})", call.function.name(), list(arguments))
    }

    fn argument(&mut self, argument: &Argument, code: &mut Code) -> String {
        match *argument {
            Argument::Number(kind, value) => self.number(kind, value),
            Argument::Result(slot, None) => format!("&{}", self.slot(slot)),
            Argument::Result(slot, member) => format!("(void *)&{}", self.member(slot, member)),
            Argument::Freed(slot) => self.slot(slot),
            Argument::SizeOfText(_) => format!("sizeof ptx{}", self.modules.len() - 1),
            Argument::Null => "NULL".into(),
            Argument::Text(ref ptx) if ptx.contains('\n') => {
                self.modules.push(ptx.clone());
                format!("ptx{}", self.modules.len() - 1)
            }
            Argument::Text(ref name) => text::string(name),
            Argument::Struct(ref it) => {
                let name = self.fresh(
                    &it.c_type
                        .trim_start_matches("CUDA_")
                        .trim_start_matches("CU")
                        .to_lowercase(),
                );
                let fields = it.fields.iter().map(|&(field, value)| {
                    format!(".{} = {}", field.name, self.number(field.kind, value))
                });
                put!(code, "{} {name} = {{{}}};", it.c_type, list(fields));
                format!("&{name}")
            }
            Argument::Array(c_type, kind, ref values) => {
                format!(
                    "({c_type}[]){{{}}}",
                    list(values.iter().map(|&value| self.number(kind, value)))
                )
            }
            Argument::Parameters(ref values) => {
                let address = |&value: &Value| match value.slot.filter(|&slot| value == slot.into())
                {
                    Some(slot) => format!("&{}", self.slot(slot)),
                    None => format!("&(uint64_t){{{}}}", self.value(value)),
                };
                format!("(void *[]){{{}}}", list(values.iter().map(address)))
            }
        }
    }
}
