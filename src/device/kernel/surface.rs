//! The kernels of surface steps. Operands come from a buffer, so that few kernels serve all cases.

use super::{Lines, emit, fill};
use crate::{
    case::{Binding, Compile, Layout, Shape, Surface, SurfaceInstruction, SurfaceOp},
    device::cuda::version,
};

pub const ENTRY: &str = "access";
/// The name of the surface reference.
pub const REFERENCE: &str = "surface";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SurfaceKernel {
    shape: Shape,
    pub binding: Binding,
    holds: Holds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Holds {
    /// With the level of optimization.
    One(SurfaceInstruction, u32),
    /// Every access that came with this version of PTX, chosen by a parameter. A campaign compiles
    /// 16 of these, where it would otherwise compile thousands.
    All(&'static str),
}

fn version(instruction: SurfaceInstruction) -> &'static str {
    version::surface_ptx(instruction).0
}

impl SurfaceKernel {
    /// Without a level of `optimization` of its own, the kernel holds other instructions too. A query
    /// never does, since a driver may refuse the whole module for one.
    pub fn new(
        instruction: SurfaceInstruction,
        shape: Shape,
        binding: Binding,
        optimization: Option<u32>,
    ) -> Self {
        let alone = Holds::One(
            instruction,
            optimization.unwrap_or(Compile::default().optimization),
        );
        let (shape, holds) = match (instruction.op, optimization) {
            (SurfaceOp::Query, _) => (Shape::D1, alone),
            (_, Some(_)) => (shape.of_surface(), alone),
            (_, None) => (shape.of_surface(), Holds::All(version(instruction))),
        };
        Self {
            shape,
            binding,
            holds,
        }
    }

    pub fn compile(self) -> Compile {
        match self.holds {
            Holds::One(_, optimization) => Compile {
                optimization,
                ..Compile::default()
            },
            Holds::All(_) => Compile::default(),
        }
    }

    fn instructions(self) -> impl Iterator<Item = SurfaceInstruction> {
        SurfaceInstruction::all(self.shape).filter(move |&it| match self.holds {
            Holds::One(only, _) => it == only,
            Holds::All(wanted) => it.op != SurfaceOp::Query && version(it) == wanted,
        })
    }

    /// The parameter that selects one of its instructions.
    pub fn choice(self, instruction: SurfaceInstruction) -> u64 {
        self.instructions()
            .take_while(|&it| it != instruction)
            .count() as u64
    }

    pub fn ptx(self) -> String {
        let (instructions, mut body): (Vec<_>, _) =
            (self.instructions().collect(), Lines::default());
        self.choose(&instructions, 0, &mut body);
        let declarations = match self.binding {
            Binding::Reference => format!(".global .surfref {REFERENCE};"),
            Binding::Object | Binding::Both => String::new(),
        };
        let values = [
            ("version", version(instructions[0])),
            ("declarations", &declarations),
            ("body", &body.0),
        ];
        fill(include_str!("../../../kernels/surface-access.ptx"), &values)
    }

    /// A binary search for the choice, among instructions that are numbered from `first`.
    fn choose(self, instructions: &[SurfaceInstruction], first: usize, body: &mut Lines) {
        if let [only] = *instructions {
            return self.print(only, body);
        }
        let (low, high) = instructions.split_at(instructions.len() / 2);
        let middle = first + low.len();
        emit!(body, "setp.ge.u32 %p, %r1, {middle};");
        emit!(body, "@%p bra from{middle};");
        self.choose(low, first, body);
        body.0 += &format!("from{middle}:\n");
        self.choose(high, middle, body);
    }

    fn print(self, instruction: SurfaceInstruction, body: &mut Lines) {
        let (opcode, data, (count, bytes)) = (
            instruction.opcode(self.shape),
            instruction.data.suffix(),
            instruction.data.elements(),
        );
        let handle = if self.binding == Binding::Reference {
            REFERENCE
        } else {
            "%rd0"
        };
        let vector = |name: &str, count: usize| {
            let registers: Vec<_> = (0..count).map(|index| format!("%{name}{index}")).collect();
            registers.join(", ")
        };
        let values = vector(["h", "h", "w", "d"][bytes.ilog2() as usize], count);
        let coordinates = self.shape.axes() + usize::from(self.shape.is_layered());
        let place = format!(
            "[{handle}, {{{}}}]",
            vector("c", coordinates.next_power_of_two())
        );
        if instruction.op.writes() {
            emit!(body, "ld.global.{data} {{{values}}}, [%rd1+16];");
        }
        match instruction.op {
            SurfaceOp::Load => emit!(body, "{opcode} {{{values}}}, {place};"),
            SurfaceOp::Store | SurfaceOp::FormattedStore => {
                emit!(body, "{opcode} {place}, {{{values}}};")
            }
            SurfaceOp::Reduce | SurfaceOp::ReduceSample => {
                emit!(body, "{opcode} {place}, {values};")
            }
            SurfaceOp::Query => emit!(body, "{opcode} {values}, [{handle}];"),
        }
        if !instruction.op.writes() {
            emit!(body, "st.global.{data} [%rd2], {{{values}}};");
        }
        emit!(body, "ret;");
    }
}

/// The words that the kernel reads, eight for each thread.
pub fn operands<'a>(surface: &'a Surface, layout: &Layout) -> impl Iterator<Item = u32> + 'a {
    let is_layered = layout.shape.of_surface().is_layered();
    surface.accesses.iter().flat_map(move |access| {
        let [x, y, z] = access.at;
        let at = if is_layered {
            [z, x, y, surface.ignored]
        } else {
            [x, y, z, surface.ignored]
        };
        let value = access
            .value
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word));
        at.map(i32::cast_unsigned).into_iter().chain(value)
    })
}
