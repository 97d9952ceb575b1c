//! The kernel that a person would write for a report: one thread makes a few fetches or surface
//! accesses, and takes their operands as parameters. Only exported programs launch it.

use super::{ENTRY, Lines, Program, emit, fetch::query_name, geometry, reference_name, surface};
use crate::{
    case::{
        Binding, Case, Compile, Float, Handles, Layout, Op, Read, Resource, ResultType, Surface,
        SurfaceOp, intrinsic,
    },
    device::cuda::{call::Value, version},
    text::only_if,
};

/// More than this would bury the point.
pub const MOST_ACCESSES: usize = 4;

#[derive(Default)]
pub struct PlainKernel {
    entry: &'static str,
    version: &'static str,
    target: u32,
    /// The references that the module declares, such as `.texref texture0`.
    pub references: Vec<String>,
    pub parameters: Vec<Parameter>,
    pub accesses: Vec<Access>,
}

pub struct Parameter {
    pub name: String,
    pub kind: ParameterKind,
    pub value: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ParameterKind {
    Texture,
    Surface,
    Output,
    Float,
    Signed,
    /// An unsigned number of so many bytes.
    Bits(usize),
}

/// One texture or surface instruction.
pub struct Access {
    /// Without its semicolon. `%NAME` is a parameter, and `%r0` to `%r3` are the results.
    pub instruction: String,
    /// The same as an expression of CUDA C++ with its type, if there is a function for it.
    pub intrinsic: Option<(String, &'static str)>,
    /// How many results it has, and the bytes of each.
    pub results: (usize, usize),
    /// Where in the output they go, how many of them, and the bytes that each takes there.
    pub at: usize,
    pub stored: (usize, usize),
}

impl ParameterKind {
    pub fn bytes(self) -> usize {
        match self {
            Self::Texture | Self::Surface | Self::Output => 8,
            Self::Float | Self::Signed => 4,
            Self::Bits(bytes) => bytes,
        }
    }

    fn ptx_type(self) -> String {
        match self {
            Self::Float => "f32".into(),
            Self::Signed => "s32".into(),
            _ => format!("u{}", 8 * self.bytes()),
        }
    }
}

/// A vector operand. PTX has none of three elements, and ignores a fourth.
fn vector(names: &[String]) -> String {
    let padding = names.get(2).filter(|_| names.len() == 3);
    let registers: Vec<_> = names
        .iter()
        .chain(padding)
        .map(|it| format!("%{it}"))
        .collect();
    format!("{{{}}}", registers.join(", "))
}

fn results(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("r{index}")).collect()
}

impl PlainKernel {
    /// The fetches that fill these slots of the case's output. `handles` are numbered as in
    /// `program`. There is none where the results depend on more than the fetches themselves.
    pub fn of_fetches(
        case: &Case,
        program: &Program,
        slots: &[usize],
        output: Value,
        handles: &[Value],
    ) -> Option<Self> {
        let has_bind_offset = |&texture: &usize| {
            let layout = case.textures[texture].layout;
            layout.resource == Resource::Linear && layout.offset > 0
        };
        let all_textures: Vec<_> = (0..case.textures.len()).collect();
        let is_plain = slots.len() <= MOST_ACCESSES
            && case.kernel.arithmetic.is_none()
            && program.kernel.handles != Handles::Constant
            && !case.launch.graph
            && !case.has_residency()
            && (program.references().is_empty() || !all_textures.iter().any(has_bind_offset))
            && (case.fetches.iter())
                .all(|it| it.form.guard.is_none() && it.instruction.op != Op::Load);
        is_plain.then_some(())?;
        let target = program.kernel.compile.target;
        let references = program.references().into_iter();
        let mut kernel = Self {
            entry: ENTRY,
            version: version::ptx(target).0,
            target,
            references: references
                .map(|it| format!(".texref {}", reference_name(it)))
                .collect(),
            ..Self::default()
        };
        kernel.parameter("out", ParameterKind::Output, output);
        for &slot in slots {
            let read = case.schedule().slot_reads(slot).next()?;
            let texture = match program.sites[read.fetch].reference {
                Some(texture) => reference_name(texture),
                None => kernel.handle(handles[program.first_handle(read.fetch) + read.lane]),
            };
            let mut access = kernel.fetch(case, read, &texture);
            access.at = 4 * program.width * slot;
            access.stored.0 = access.stored.0.min(program.width);
            kernel.accesses.push(access);
        }
        // The instructions of one kernel share their registers.
        let sizes = || kernel.accesses.iter().map(|it| it.results.1);
        (sizes().min() == sizes().max()).then_some(kernel)
    }

    /// A module that only declares the references of so many textures.
    pub fn of_references(count: usize) -> Self {
        let target = Compile::TARGETS[0];
        Self {
            entry: ENTRY,
            version: version::ptx(target).0,
            target,
            references: (0..count)
                .map(|it| format!(".texref {}", reference_name(it)))
                .collect(),
            ..Self::default()
        }
    }

    /// `object` is unused with a reference, and `output` with an instruction that writes.
    pub fn of_surface(
        step: &Surface,
        layout: &Layout,
        binding: Binding,
        object: Value,
        output: Value,
    ) -> Option<Self> {
        (step.accesses.len() <= MOST_ACCESSES).then_some(())?;
        let (instruction, shape) = (step.instruction, layout.shape.of_surface());
        let mut kernel = Self {
            entry: surface::ENTRY,
            version: version::surface_ptx(instruction).0,
            target: 50,
            ..Self::default()
        };
        let (writes, (count, bytes)) = (instruction.op.writes(), instruction.data.elements());
        if !writes {
            kernel.parameter("out", ParameterKind::Output, output);
        }
        let handle = match binding {
            Binding::Reference => {
                kernel
                    .references
                    .push(format!(".surfref {}", surface::REFERENCE));
                surface::REFERENCE.into()
            }
            _ => format!(
                "%{}",
                kernel.parameter("object", ParameterKind::Surface, object)
            ),
        };
        let opcode = instruction.opcode(shape);
        for (index, access) in step.accesses.iter().enumerate() {
            let mut number = |name, kind, bits: i32| {
                kernel.parameter(name, kind, u64::from(bits.cast_unsigned()).into())
            };
            let mut at = Vec::new();
            if instruction.op != SurfaceOp::Query {
                at.extend(
                    shape
                        .is_layered()
                        .then(|| number("layer", ParameterKind::Bits(4), access.at[2])),
                );
                let axes = ["x", "y", "z"]
                    .into_iter()
                    .zip(access.at)
                    .take(shape.axes());
                at.extend(
                    axes.map(|(name, bits)| number(name, ParameterKind::Signed, bits))
                        .collect::<Vec<_>>(),
                );
                at.extend(
                    (at.len() == 3).then(|| number("ignored", ParameterKind::Signed, step.ignored)),
                );
            }
            let values = access
                .value
                .chunks(bytes)
                .take(if writes { count } else { 0 });
            let values = values.map(|it| {
                it.iter()
                    .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
            });
            let values: Vec<_> = values
                .map(|bits| {
                    kernel.parameter("value", ParameterKind::Bits(bytes.max(2)), bits.into())
                })
                .collect();
            let place = format!("[{handle}, {}]", vector(&at));
            let operands = match instruction.op {
                SurfaceOp::Load => format!("{}, {place}", vector(&results(count))),
                SurfaceOp::Store | SurfaceOp::FormattedStore => {
                    format!("{place}, {}", vector(&values))
                }
                SurfaceOp::Reduce | SurfaceOp::ReduceSample => format!("{place}, %{}", values[0]),
                SurfaceOp::Query => format!("%r0, [{handle}]"),
            };
            let count = if writes { 0 } else { count };
            kernel.accesses.push(Access {
                instruction: format!("{opcode} {operands}"),
                intrinsic: None,
                results: (count, bytes.max(2)),
                at: 16 * index,
                stored: (count, bytes),
            });
        }
        Some(kernel)
    }

    /// Adds a parameter, and returns its name. Later ones of the same name are numbered.
    fn parameter(&mut self, name: &str, kind: ParameterKind, value: Value) -> String {
        let is_namesake = |it: &&Parameter| it.name.trim_end_matches(char::is_numeric) == name;
        let namesakes = self.parameters.iter().filter(is_namesake).count();
        let name = name.to_owned() + &only_if(namesakes > 0, (namesakes + 1).to_string());
        self.parameters.push(Parameter {
            name: name.clone(),
            kind,
            value,
        });
        name
    }

    fn handle(&mut self, object: Value) -> String {
        let known = self.parameters.iter().find(|it| it.value == object);
        let known = known.map(|it| it.name.clone());
        format!(
            "%{}",
            known.unwrap_or_else(|| self.parameter("object", ParameterKind::Texture, object))
        )
    }

    fn fetch(&mut self, case: &Case, read: Read, texture: &str) -> Access {
        let fetch = &case.fetches[read.fetch];
        let (instruction, shape, point) = (
            fetch.instruction,
            case.shape_of(fetch),
            fetch.point(read.point),
        );
        let (op, count) = (instruction.op, shape.coordinates());
        let mut number =
            |name: &str, kind, bits: u32| self.parameter(name, kind, u64::from(bits).into());
        if op == Op::Query {
            let level = instruction
                .query
                .takes_level()
                .then(|| number("level", ParameterKind::Signed, point.at[0]));
            let level = level.map_or(String::new(), |name| format!(", %{name}"));
            return Access {
                instruction: format!(
                    "txq.{}.b32 %r0, [{texture}]{level}",
                    query_name(instruction.query)
                ),
                intrinsic: None,
                results: (1, 4),
                at: 0,
                stored: (1, 4),
            };
        }
        let kind = if op.takes_integers() {
            ParameterKind::Signed
        } else {
            ParameterKind::Float
        };
        let mut axes = |prefix: &str, kind, bits: [u32; 3]| -> Vec<String> {
            let named = ["x", "y", "z"].into_iter().zip(bits).take(count);
            named
                .map(|(axis, bits)| number(&format!("{prefix}{axis}"), kind, bits))
                .collect()
        };
        let at = axes("", kind, point.at);
        let gradients = [("dx_", point.dx), ("dy_", point.dy)]
            .into_iter()
            .filter(|_| op == Op::Grad);
        let gradients: Vec<_> = gradients
            .map(|(prefix, it)| axes(prefix, ParameterKind::Float, it.map(|it: Float| it.0)))
            .collect();
        let layer = shape
            .is_layered()
            .then(|| number("layer", ParameterKind::Bits(4), point.layer));
        let level = (op == Op::Level).then(|| number("level", ParameterKind::Float, point.lod.0));

        let place: Vec<_> = layer.iter().chain(&at).cloned().collect();
        let mut operands = vec![
            vector(&results(4)),
            format!("[{texture}, {}]", vector(&place)),
        ];
        operands.extend(level.iter().map(|name| format!("%{name}")));
        operands.extend(gradients.iter().map(|it| vector(it)));
        operands.extend(instruction.offset.map(|offset| {
            let texels = offset[..count]
                .iter()
                .chain(offset.get(2).filter(|_| count == 3));
            format!(
                "{{{}}}",
                texels.map(i32::to_string).collect::<Vec<_>>().join(", ")
            )
        }));
        let name = match op {
            Op::Level | Op::Grad => format!("tex.{op}"),
            Op::Gather => format!(
                "tld4.{}",
                ["r", "g", "b", "a"][instruction.component as usize]
            ),
            Op::Tex | Op::Index | Op::Query | Op::Load => "tex".into(),
        };
        let (result, coordinate) = (instruction.result, kind.ptx_type());
        let vector_type = match result {
            ResultType::F32 => Some("float4"),
            ResultType::U32 => Some("uint4"),
            ResultType::S32 => Some("int4"),
            ResultType::F16 => None,
        };
        let function = intrinsic(op, shape).filter(|_| instruction.offset.is_none());
        let gradients = gradients.iter().map(|names| match count {
            1 => names.concat(),
            2 => format!("make_float2({})", names.join(", ")),
            _ => format!("make_float4({}, 0)", names.join(", ")),
        });
        let component = (op == Op::Gather).then(|| instruction.component.to_string());
        let arguments: Vec<_> = at
            .into_iter()
            .chain(layer)
            .chain(level)
            .chain(gradients)
            .chain(component)
            .collect();
        Access {
            instruction: format!(
                "{name}.{}.v4.{result}.{coordinate} {}",
                geometry(shape),
                operands.join(", ")
            ),
            intrinsic: function.zip(vector_type).map(|(function, c_type)| {
                (
                    format!(
                        "{function}<{c_type}>({}, {})",
                        &texture[1..],
                        arguments.join(", ")
                    ),
                    c_type,
                )
            }),
            results: (4, if vector_type.is_some() { 4 } else { 2 }),
            at: 0,
            stored: (4, 4),
        }
    }

    pub fn ptx(&self) -> String {
        let mut body = Lines::default();
        let widest = self
            .accesses
            .iter()
            .map(|it| it.results)
            .max()
            .unwrap_or((0, 4));
        let widens = self.accesses.iter().any(|it| it.stored.1 > it.results.1);
        let parameters = self
            .parameters
            .iter()
            .map(|it| (it.name.clone(), it.kind.bytes()));
        let registers: Vec<_> = parameters
            .chain(results(widest.0).into_iter().map(|name| (name, widest.1)))
            .chain(widens.then(|| ("word".into(), 4)))
            .collect();
        for bytes in [8, 4, 2] {
            let names = registers
                .iter()
                .filter(|it| it.1 == bytes)
                .map(|it| format!("%{}", it.0));
            let names = names.collect::<Vec<_>>().join(", ");
            if !names.is_empty() {
                emit!(body, ".reg .b{} {names};", 8 * bytes);
            }
        }
        for Parameter { name, kind, .. } in &self.parameters {
            emit!(body, "ld.param.{} %{name}, [{name}];", kind.ptx_type());
        }
        for access in &self.accesses {
            emit!(body, "{};", access.instruction);
            print_stores(&mut body, access);
        }
        let parameters = self
            .parameters
            .iter()
            .map(|it| format!(".param .{} {}", it.kind.ptx_type(), it.name));
        let references = self.references.iter().map(|it| format!(".global {it};\n"));
        let body = only_if(!body.0.is_empty(), format!("\n{}", body.0));
        format!(
            ".version {}\n.target sm_{}\n.address_size 64\n{}.visible .entry {}({}) {{{body}}}\n",
            self.version,
            self.target,
            references.collect::<String>(),
            self.entry,
            parameters.collect::<Vec<_>>().join(", "),
        )
    }
}

fn print_stores(body: &mut Lines, access: &Access) {
    let place = |at: usize| format!("[%out{}]", only_if(at > 0, format!("+{at}")));
    let (count, bytes) = access.stored;
    if (access.results, access.stored) == ((4, 4), (4, 4)) && access.at.is_multiple_of(16) {
        return emit!(
            body,
            "st.global.v4.b32 {}, {};",
            place(access.at),
            vector(&results(4))
        );
    }
    for (index, mut name) in results(count).into_iter().enumerate() {
        if bytes > access.results.1 {
            emit!(body, "cvt.u32.u16 %word, %{name};");
            name = "word".into();
        }
        emit!(
            body,
            "st.global.b{} {}, %{name};",
            8 * bytes,
            place(access.at + index * bytes)
        );
    }
}
