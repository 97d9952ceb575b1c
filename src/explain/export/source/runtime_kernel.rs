//! A plain kernel in CUDA C++, and its launch.

use super::{
    line::{Form, Line},
    listing::{Listing, Printed},
    text::list,
};
use crate::{
    device::{
        cuda::call::Value,
        kernel::plain::{Access, Parameter, ParameterKind, PlainKernel},
    },
    text::only_if,
};

impl Listing<'_> {
    pub fn runtime_launch(&mut self, stream: Value, kernel: &PlainKernel) -> Printed {
        let is_whole = |it: &Access| it.results == it.stored || it.results.0 == 0;
        let is_plain = kernel.references.is_empty()
            && stream == Value::default()
            && kernel.accesses.iter().all(is_whole);
        is_plain
            .then_some(())
            .ok_or("it needs the very PTX of repro.c")?;
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for parameter in &kernel.parameters {
            let (c_type, value) = match (Self::operand(parameter), parameter.kind) {
                (Some((c_type, value)), _) => (c_type + " ", value),
                (None, ParameterKind::Texture) => {
                    ("cudaTextureObject_t ".into(), self.value(parameter.value))
                }
                (None, ParameterKind::Surface) => {
                    ("cudaSurfaceObject_t ".into(), self.value(parameter.value))
                }
                (None, _) => ("void *".into(), self.value(parameter.value)),
            };
            parameters.push(c_type + &parameter.name);
            arguments.push(value);
        }
        let body = kernel
            .accesses
            .iter()
            .map(|it| format!("    {}\n", statement(it, &kernel.parameters)));
        let source = format!(
            "__global__ void $({}) {{\n{}}}\n",
            list(parameters),
            body.collect::<String>()
        );
        let name = self.shared.kernel("kernel", &source);
        let template = format!("{name}<<<1, 1>>>({});", list(vec!["$"; arguments.len()]));
        self.lines
            .push(Line::of(Form::Statement(template, Some(name)), arguments));
        self.put("CHECK(cudaGetLastError());", []);
        Ok(())
    }
}

/// A call of CUDA's function for the instruction, or else the instruction as inline PTX.
fn statement(access: &Access, parameters: &[Parameter]) -> String {
    let (count, bytes) = access.results;
    if let Some((call, c_type)) = &access.intrinsic {
        return format!(
            "(({c_type} *)out)[{}] = {call};",
            access.at / (count * bytes)
        );
    }
    let constraint = |bytes: usize| ["h", "r", "l"][bytes / 4];
    let result = |index| {
        format!(
            "\"={}\"(((uint{}_t *)out)[{}])",
            constraint(bytes),
            8 * bytes,
            access.at / bytes + index
        )
    };
    let (mut inputs, mut pieces) = (Vec::new(), access.instruction.split('%'));
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let end = piece.find(|it: char| !it.is_alphanumeric() && it != '_');
        let (name, rest) = piece.split_at(end.unwrap_or(piece.len()));
        let place = match parameters.iter().find(|it| it.name == name) {
            Some(Parameter { kind, .. }) => {
                let letter = if *kind == ParameterKind::Float {
                    "f"
                } else {
                    constraint(kind.bytes())
                };
                inputs.push(format!("\"{letter}\"({name})"));
                (count + inputs.len() - 1).to_string()
            }
            None => name[1..].into(),
        };
        text += &format!("%{place}{rest}");
    }
    let outputs: Vec<_> = (0..count).map(result).collect();
    format!(
        "asm volatile(\"{text};\"\n        : {}\n        : {}{});",
        outputs
            .chunks(2)
            .map(list)
            .collect::<Vec<_>>()
            .join(",\n          "),
        list(inputs),
        only_if(count == 0, " : \"memory\"")
    )
}
