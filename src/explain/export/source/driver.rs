//! Calls of the driver API, in C.

use super::{
    listing::Listing,
    text::{self, list},
};
use crate::{
    case::{Float, NOT_RESIDENT},
    device::{
        cuda::{
            call::{Argument, Struct, Value},
            function::{Call, Function},
        },
        kernel::plain::{Parameter, ParameterKind, PlainKernel},
    },
    text::{only_if, series},
};

fn stem(c_type: &str) -> &'static str {
    match c_type {
        "CUDA_RESOURCE_DESC" => "resource",
        "CUDA_TEXTURE_DESC" => "settings",
        "CUDA_RESOURCE_VIEW_DESC" => "view",
        "CUmemAllocationProp" => "properties",
        "CUmemAccessDesc" => "rights",
        "CUarrayMapInfo" => "entry",
        _ if c_type.starts_with("CUDA_MEMCPY") => "copy",
        _ => "descriptor",
    }
}

impl Listing<'_> {
    pub fn driver_call(&mut self, call: &Call) {
        let arguments = self.driver_arguments(call);
        let is_release = matches!(call.arguments.first(), Some(Argument::Freed(_)));
        let freed = is_release.then(|| arguments[0].clone());
        self.put_call(call.function.name(), arguments, freed);
        let ptx = call.arguments.iter().find_map(|argument| match argument {
            Argument::Text(ptx) if ptx.contains('\n') => Some(ptx),
            _ => None,
        });
        if let Some(instructions) = ptx
            .map(|it| texture_instructions(it))
            .filter(|it| !it.is_empty())
        {
            let mark = only_if(
                instructions.contains("|%resident"),
                format!(
                    ". Where that predicate is false, it XORs the first word that it keeps with {NOT_RESIDENT}"
                ),
            );
            self.note(format!("The kernel has: {instructions}{mark}"));
        }
    }

    /// The descriptors that the call passes are declared first.
    pub fn driver_arguments(&mut self, call: &Call) -> Vec<String> {
        let mut spelled: Vec<String> = Vec::new();
        for argument in &call.arguments {
            let text = self.argument(argument, spelled.last().map_or("", String::as_str));
            spelled.push(text);
        }
        spelled
    }

    fn argument(&mut self, argument: &Argument, previous: &str) -> String {
        match *argument {
            Argument::Number(kind, value) => self.number(kind, value),
            Argument::Result(slot, None) => format!("&{}", self.slot(slot)),
            Argument::Result(slot, member) => format!("(void *)&{}", self.member(slot, member)),
            Argument::Freed(slot) => self.slot(slot),
            Argument::SizeOfText(_) => format!("sizeof {previous}"),
            Argument::Null => "NULL".into(),
            Argument::Text(ref ptx) if ptx.contains('\n') => self.shared.kernel("ptx", ptx),
            Argument::Text(ref name) => text::string(name),
            Argument::Struct(ref it) => self.driver_struct(it),
            Argument::Structs(ref all) => {
                let entries = list(all.iter().map(|it| self.driver_struct(it).replace('&', "")));
                format!("({}[]){{{entries}}}", all[0].c_type)
            }
            Argument::Array(c_type, kind, ref values) => {
                let values = list(values.iter().map(|&value| self.number(kind, value)));
                format!("({c_type}[]){{{values}}}")
            }
            Argument::Parameters(ref values) => {
                let addresses = list(values.iter().map(|&value| self.address_of(value)));
                format!("(void *[]){{{addresses}}}")
            }
        }
    }

    /// Declares it, and returns its address.
    fn driver_struct(&mut self, it: &Struct) -> String {
        let fields = it.fields.iter();
        let fields =
            fields.map(|&(field, value)| (field.name.into(), self.number(field.kind, value)));
        let fields = fields.collect();
        self.put_struct(it.c_type, stem(it.c_type), fields)
    }

    fn address_of(&mut self, value: Value) -> String {
        match value.slot.filter(|&slot| value == slot.into()) {
            Some(slot) => format!("&{}", self.slot(slot)),
            None => format!("&(uint64_t){{{}}}", self.value(value)),
        }
    }

    /// A parameter's type in C and its value, unless it is a handle or an address.
    pub fn operand(parameter: &Parameter) -> Option<(String, String)> {
        let bits = parameter.value.offset;
        Some(match parameter.kind {
            ParameterKind::Texture | ParameterKind::Surface | ParameterKind::Output => return None,
            ParameterKind::Float => ("float".into(), text::float(Float(bits as u32))),
            ParameterKind::Signed => ("int".into(), text::signed(bits as u32)),
            ParameterKind::Bits(8) => ("uint64_t".into(), format!("{bits:#x}")),
            ParameterKind::Bits(bytes) => (format!("uint{}_t", 8 * bytes), text::word(bits as u32)),
        })
    }

    pub fn driver_launch(&mut self, function: Value, stream: Value, kernel: &PlainKernel) {
        let (mut addresses, mut operands) = (Vec::new(), Vec::new());
        for parameter in &kernel.parameters {
            addresses.push(match Self::operand(parameter) {
                None => self.address_of(parameter.value),
                Some((c_type, value)) => {
                    operands.push(format!("{} = {value}", parameter.name));
                    let name = self.fresh(parameter.name.trim_end_matches(char::is_numeric));
                    self.declare(format!("{c_type} {name} = $;"), &name, [value]);
                    format!("&{name}")
                }
            });
        }
        let parameters = match addresses.is_empty() {
            true => "NULL".into(),
            false => format!("(void *[]){{{}}}", list(addresses)),
        };
        let shape = ["1", "1", "1", "1", "1", "1", "0"].map(String::from);
        let arguments = [self.value(function)].into_iter().chain(shape);
        let arguments = arguments.chain([self.value(stream), parameters, "NULL".into()]);
        self.put_call(Function::cuLaunchKernel.name(), arguments.collect(), None);
        if !operands.is_empty() {
            self.note(format!("One thread runs, with {}", series(operands)));
        }
    }
}

/// The first few texture and surface instructions of a module.
fn texture_instructions(ptx: &str) -> String {
    let opcodes = ["tex.", "tld4.", "txq.", "suld.", "sust.", "sured.", "suq."];
    let is_texture = |line: &&str| {
        line.split(' ')
            .any(|word| opcodes.iter().any(|it| word.starts_with(it)))
    };
    let mut found: Vec<_> = ptx.lines().map(str::trim).filter(is_texture).collect();
    found.dedup();
    found.truncate(4);
    found.join(" ")
}
