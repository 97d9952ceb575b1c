//! Shaped kernels: everything that decides the PTX.

use super::choices::Choices;
use super::instruction::{self, TextureNeeds};
use super::{form, storage};
use crate::case::{
    Arithmetic, Branch, Compile, Factor, Fetch, Handles, Helper, Kernel, Layout, Load, Op, Point,
    Points, Precision, ResultType,
};

pub const MAX_TEXTURES: usize = 4;
pub const MAX_FETCHES: usize = 5;
const FETCH_LENGTH: usize = 4 + storage::KIND_LENGTH + instruction::LENGTH + form::LENGTH;
/// The bytes that [`choose`] reads, at most.
pub const LENGTH: usize = 20 + MAX_FETCHES * FETCH_LENGTH;

pub struct Program {
    pub kernel: Kernel,
    /// Without their points.
    pub fetches: Vec<Fetch>,
    /// One for each texture.
    pub needs: Vec<TextureNeeds>,
    /// Whether a block has more than 256 threads.
    pub large_block: bool,
}

pub fn choose(mut choices: Choices) -> Program {
    let count = choices.weighted(&[(1, 128), (2, 56), (3, 48), (4, 14), (MAX_FETCHES, 10)]);
    let mut program = Program {
        kernel: shape(&mut choices, count),
        fetches: Vec::new(),
        needs: Vec::new(),
        large_block: choices.chance(16),
    };
    let spare_texture = choices.chance(40);
    let mut previous = None;
    for _ in 0..count {
        previous = Some(program.add_fetch(choices.section(FETCH_LENGTH), previous));
    }
    if spare_texture && program.needs.len() < MAX_TEXTURES {
        program.needs.push(program.needs[0].clone());
    }
    program
}

fn shape(choices: &mut Choices, fetches: usize) -> Kernel {
    let taps = [
        (1, 104),
        (2, 72),
        (3, 20),
        (4, 20),
        (5, 10),
        (8, 12),
        (9, 6),
        (17, 10),
        (32, 2),
    ];
    // The compiler takes a millisecond or two for each fetch that is written out.
    let taps = choices.weighted_among(&taps, |taps| taps as usize * fetches <= 51);
    let trips = [
        (1, 116),
        (2, 40),
        (3, 16),
        (4, 16),
        (7, 12),
        (16, 16),
        (33, 16),
        (64, 14),
        (256, 10),
    ];
    let trips = choices.weighted_among(&trips, |trips| taps * trips <= 512);
    let rolled = choices.chance(128) && trips > 1;
    let branches = [
        (Branch::None, 80),
        (Branch::Uniform, 80),
        (Branch::Divergent, 96),
    ];
    let helpers = [(Helper::None, 128), (Helper::Called, 128)];
    let handles = [
        (Handles::Table, 144),
        (Handles::Parameter, 56),
        (Handles::Constant, 56),
    ];
    Kernel {
        taps,
        trips,
        rolled,
        branch: choices.weighted_among(&branches, |branch| fetches > 1 || branch == Branch::None),
        helper: choices.weighted(&helpers),
        handles: choices.weighted(&handles),
        arithmetic: arithmetic(choices),
        compile: compile(choices),
    }
}

fn arithmetic(choices: &mut Choices) -> Option<Arithmetic> {
    let wanted = choices.chance(88);
    let arithmetic = Arithmetic {
        precision: choices.weighted(&[(Precision::Single, 2), (Precision::Double, 3)]),
        factor: choices.weighted(&[(Factor::None, 1), (Factor::Fixed, 1), (Factor::Counter, 2)]),
        accumulate: choices.chance(160),
    };
    wanted.then_some(arithmetic)
}

fn compile(choices: &mut Choices) -> Compile {
    let target = choices.below(2 * Compile::TARGETS.len() as u32) as usize;
    let registers = [
        (0, 164),
        (24, 24),
        (32, 36),
        (40, 8),
        (64, 12),
        (128, 6),
        (255, 6),
    ];
    Compile {
        target: Compile::TARGETS[target.saturating_sub(Compile::TARGETS.len())],
        optimization: choices.weighted(&[(4, 160), (3, 24), (2, 20), (1, 20), (0, 32)]),
        registers: Some(choices.weighted(&registers)).filter(|&cap| cap > 0),
        // Only a cubin can be handed over without the driver's cache on disk, which may be off.
        load: choices.weighted(&[(Load::Ptx, 48), (Load::Cubin, 144), (Load::Library, 64)]),
    }
}

/// An example of the textures that a fetch could read, with the type that comes back.
type Example = (Layout, ResultType);

impl Program {
    /// Adds a fetch with textures of its own, or on those of the previous fetch.
    fn add_fetch(&mut self, mut choices: Choices, previous: Option<Example>) -> Example {
        let free = MAX_TEXTURES - self.needs.len();
        let shares = choices.chance(96) || free == 0;
        let lanes = choices.weighted(&[(1, 196), (2, 36), (3, 14), (4, 10)]);
        let mut form_choices = choices.section(form::LENGTH);
        let layout = storage::kind(&mut choices, None);
        let own = (layout, layout.format.result(choices.chance(64)));
        let shared = previous.zip(self.fetches.last()).filter(|_| shares);
        let (layout, result) = shared.map_or(own, |(example, _)| example);
        let instruction = instruction::choose(&mut choices, &layout, result);
        let mut textures = if let Some((_, last)) = shared {
            for &texture in &last.textures {
                self.needs[texture].instructions.push(instruction);
            }
            last.textures.clone()
        } else {
            let first = self.needs.len();
            let end = first + free.min(lanes);
            self.needs
                .resize(end, TextureNeeds::new(&layout, instruction));
            (first..end).collect()
        };
        if instruction.op == Op::Load {
            textures.truncate(1);
        }
        let needed = self.kernel.arithmetic.map_or(0, |it| match it.precision {
            Precision::Single => 1,
            Precision::Double => 2,
        });
        let mut fetch = Fetch {
            textures,
            ..Fetch::new(instruction, placeholder_points())
        };
        form::choose(&mut form_choices, &mut fetch, layout.shape, needed);
        self.fetches.push(fetch);
        (layout, result)
    }
}

/// Keeps a case well formed until its real points are known, which depend on all the rest.
pub fn placeholder_points() -> Points {
    Points::List(vec![Point::default()])
}
