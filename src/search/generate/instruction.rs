//! Instructions that suit a texture, and what instructions need of a texture.

use super::choices::Choices;
use crate::case::{Format, Instruction, Layout, Op, Query, Resource, ResultType, Shape};

/// The bytes that [`choose`] reads.
pub const LENGTH: usize = 5;

const QUERIES: [(Query, u32); 6] = [
    (Query::Width, 1),
    (Query::Height, 1),
    (Query::Depth, 1),
    (Query::LevelWidth, 1),
    (Query::LevelHeight, 1),
    (Query::LevelDepth, 1),
];

/// NVIDIA's driver refuses a kernel with one of these, and each refusal costs a module load.
const RARE_QUERIES: [Query; 3] = [Query::ArraySize, Query::Levels, Query::Normalized];

/// Whether the operation works on this kind of memory, given any flag that it needs.
fn works_on(op: Op, resource: Resource, shape: Shape) -> bool {
    match op {
        Op::Tex | Op::Level | Op::Grad => resource != Resource::Linear,
        Op::Index => !shape.is_cube() && (shape != Shape::D1 || resource == Resource::Linear),
        Op::Gather => shape.axes() == 2 && (shape != Shape::D2 || resource.is_array()),
        Op::Query => true,
        Op::Load => !resource.is_array(),
    }
}

/// An instruction for a texture whose fetches come back as `result`. An offset is left at zero.
pub fn choose(choices: &mut Choices, layout: &Layout, result: ResultType) -> Instruction {
    let Layout {
        resource, shape, ..
    } = *layout;
    let [tex, index, level, grad, gather, query, load] = match resource {
        Resource::Linear => [0, 224, 0, 0, 0, 6, 26],
        Resource::Mipmapped => [20, 8, 84, 120, 18, 6, 0],
        Resource::Array | Resource::Pitch2d => [136, 14, 7, 9, 72, 3, 15],
    };
    let ops = [
        (Op::Tex, tex),
        (Op::Index, index),
        (Op::Level, level),
        (Op::Grad, grad),
        (Op::Gather, gather),
        (Op::Query, query),
        (Op::Load, load),
    ];
    let op = choices.feature_among(&ops, |op| {
        works_on(op, resource, shape) && (op != Op::Gather || shape != Shape::D2 || layout.gather)
    });
    let half = choices.flag("result=f16", 18) && result == ResultType::F32 && op != Op::Gather;
    let offset =
        choices.flag("texel-offset", 52) && !shape.is_cube() && resource != Resource::Linear;
    let (detail, query) = (choices.byte(), choices.weighted(&QUERIES));
    let plain = Instruction::new(op, ResultType::U32);
    match op {
        Op::Query => {
            let rare = RARE_QUERIES.get(usize::from(!detail));
            Instruction {
                query: *rare.unwrap_or(&query),
                ..plain
            }
        }
        Op::Load => plain,
        Op::Tex | Op::Index | Op::Level | Op::Grad | Op::Gather => Instruction {
            result: if half { ResultType::F16 } else { result },
            component: if op == Op::Gather {
                u32::from(detail % 4)
            } else {
                0
            },
            offset: offset.then_some([0; 3]),
            ..plain
        },
    }
}

/// What a texture must be like to serve some instructions.
#[derive(Clone)]
pub struct TextureNeeds {
    pub shape: Shape,
    /// The texel size, which a plain load builds into the kernel.
    element_bytes: usize,
    pub instructions: Vec<Instruction>,
}

impl TextureNeeds {
    /// For an instruction that was chosen for `layout`.
    pub fn new(layout: &Layout, instruction: Instruction) -> Self {
        Self {
            shape: layout.shape,
            element_bytes: layout.element_bytes(),
            instructions: vec![instruction],
        }
    }

    fn has(&self, op: Op) -> bool {
        self.instructions
            .iter()
            .any(|instruction| instruction.op == op)
    }

    pub fn gathers(&self) -> bool {
        self.has(Op::Gather)
    }

    /// The 32-bit type that fetches must come back as, unless no instruction samples.
    pub fn result(&self) -> Option<ResultType> {
        let mut instructions = self.instructions.iter();
        let sampling = instructions.find(|it| it.op.samples())?;
        Some(match sampling.result {
            ResultType::F16 | ResultType::F32 => ResultType::F32,
            integer @ (ResultType::U32 | ResultType::S32) => integer,
        })
    }

    pub fn allows_resource(&self, resource: Resource) -> bool {
        let has_shape = resource.fixed_shape().is_none_or(|own| own == self.shape);
        let mut instructions = self.instructions.iter();
        has_shape && instructions.all(|it| works_on(it.op, resource, self.shape))
    }

    pub fn allows_texel(&self, format: Format, channels: u32) -> bool {
        let gives = |result| format.result(false) == result || format.result(true) == result;
        self.result().is_none_or(gives)
            && (!self.has(Op::Load) || format.element_bytes(channels) == self.element_bytes)
    }
}
