//! A small case for each surface instruction on each shape, and for each format of `sust.p`.

use crate::case::{
    Binding, CacheOperator, Case, Data, Fetch, Format, Instruction, Layout, Named, Op, Pattern,
    Point, Points, ResultType, Sampler, Shape, Step, SurfaceInstruction, SurfaceOp, Texture,
};
use crate::search::generate;

const ACCESSES: usize = 24;

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for &shape in Shape::ALL {
        for instruction in SurfaceInstruction::all(shape) {
            // A cache operator does the same whatever the shape and width.
            if instruction.cache == CacheOperator::None
                || (shape, instruction.data) == (Shape::D2, Data::B32)
            {
                let (format, channels) = match (instruction.op, instruction.data.bytes() as u32) {
                    (SurfaceOp::ReduceSample, bytes) => (Format::S32, bytes / 4),
                    (_, bytes @ ..4) => (Format::U8, bytes),
                    (_, bytes) => (Format::F32, bytes / 4),
                };
                cases.push(case(shape, format, channels, instruction));
            }
        }
    }
    let formatted = SurfaceInstruction {
        op: SurfaceOp::FormattedStore,
        data: Data::V4B32,
        ..Default::default()
    };
    for &format in Format::ALL.iter().filter(|format| !format.is_compressed()) {
        let counts = [1, 2, 4]
            .into_iter()
            .filter(|&count| format.fixed_channels().is_none_or(|fixed| fixed == count));
        cases.extend(counts.map(|channels| case(Shape::D2, format, channels, formatted)));
    }
    cases
}

fn case(shape: Shape, format: Format, channels: u32, instruction: SurfaceInstruction) -> Case {
    let mut extent = if shape.is_cube() { [5; 3] } else { [7, 5, 3] };
    extent[shape.axes()..].fill(1);
    let layers = if shape.is_layered() { 3 } else { 1 };
    let layout = Layout {
        layers,
        surface: true,
        ..Layout::array(shape, format, channels, extent)
    };
    let texture = Texture {
        layout,
        texels: Pattern::Ordinary.texels(1),
        view: None,
        sampler: Sampler::default(),
    };
    // Every case needs a fetch, and this one depends on no texel.
    let width = Fetch::new(
        Instruction::new(Op::Query, ResultType::U32),
        Points::List(vec![Point::default()]),
    );
    let seed = crate::random::digest(
        format!("{}{format}{channels}", instruction.opcode(shape)).as_bytes(),
    );
    let surface = generate::surface_operands(instruction, 0, &layout, ACCESSES, seed);
    let mut case = Case {
        binding: Binding::Both,
        ..Case::plain(texture, width)
    };
    case.steps.push(Step::Surface {
        texture: 0,
        surface,
    });
    case
}
