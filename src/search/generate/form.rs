//! The form of a shaped kernel's fetch. Its immediates are part of the PTX, so they are chosen
//! without a look at any texture.

use super::{choices::Choices, coordinates::SPECIAL_FLOATS};
use crate::{
    case::{Fetch, Float, Named, Op, Operand, Point, Points, Shape},
    random::Random,
};

/// The bytes that [`choose`] reads.
pub const LENGTH: usize = 8;

/// These suit normalized coordinates and others, and levels too. A compiler treats 0 apart.
#[rustfmt::skip]
const FLOATS: [f32; 16] = [
    0.0, 0.0, 0.0, -0.0, 0.5, 0.5, 1.0, 1.0, 0.25, 0.75, 0.3, 1.5, 2.0, 2.7, -0.5, -1.0,
];
const INTEGERS: [i32; 10] = [0, 0, 0, 1, 1, 2, 3, -1, 1 << 16, i32::MAX];

/// `needed` is how many words, from the first, the kernel's arithmetic takes.
pub fn choose(choices: &mut Choices, fetch: &mut Fetch, shape: Shape, needed: usize) {
    let masks = [(0b1111, 88), (0b1, 52), (0b11, 44), (0b111, 12), (0, 60)];
    let (mask, any) = (choices.weighted(&masks), 1 + choices.below(15));
    let mask = if mask == 0 { any } else { mask };
    fetch.use_words([0, 1, 2, 3].map(|word| word < needed || mask >> word & 1 == 1));
    let guards = [(0, 208), (2, 24), (3, 12), (5, 6), (32, 6)];
    let guard = choices.weighted(&guards);
    fetch.form.guard = (guard > 0 && fetch.instruction.op.samples()).then_some(guard);

    let (has_immediates, mut random) = (choices.chance(128), Random::new(choices.word().into()));
    for &operand in Operand::ALL {
        // A fetch with immediate coordinates sees little of its texture.
        let is_wanted = match operand {
            Operand::Offset | Operand::Lod => !random.one_in(8),
            Operand::X | Operand::Y | Operand::Z | Operand::Layer => random.one_in(5),
        };
        fetch.form.immediate[operand as usize] =
            has_immediates && is_wanted && fetch.has_operand(operand, shape);
    }
    if fetch.form.immediate[Operand::Offset as usize] {
        let texels = |axis| (random.below(16) as i32 - 8) * i32::from(axis < shape.axes());
        fetch.instruction.offset = Some(std::array::from_fn(texels));
    }
    let mut number = |is_integer: bool| match random.below(16) as usize {
        choice if is_integer => INTEGERS[choice % INTEGERS.len()].cast_unsigned(),
        _ if random.one_in(8) => SPECIAL_FLOATS[random.below(32) as usize],
        choice => FLOATS[choice].to_bits(),
    };
    fetch.points = Points::List(vec![Point::default()]);
    let values = Point {
        at: [(); 3].map(|()| number(fetch.instruction.op == Op::Index)),
        layer: number(true),
        lod: Float(number(false)),
        ..Point::default()
    };
    fetch.share_immediates(values, shape);
}
