//! Surface steps, at any place among a case's other steps.

use super::choices::Choices;
use crate::case::{
    Boundary, CacheOperator, Case, Format, Layout, Limits, Named, Reduction, ResultType, Step,
    Surface, SurfaceAccess, SurfaceInstruction, SurfaceOp, SurfaceQuery, special_value,
};
use crate::random::Random;

const MOST_STEPS: usize = 3;
const STEP_LENGTH: usize = 16;
/// The bytes that [`add`] reads.
pub const LENGTH: usize = MOST_STEPS * STEP_LENGTH;
/// A written level is read back whole, so a larger one is only loaded from.
const MOST_WRITTEN_BYTES: usize = 1 << 20;

const OPS: [(SurfaceOp, u32); 6] = [
    (SurfaceOp::Load, 72),
    (SurfaceOp::Store, 64),
    (SurfaceOp::FormattedStore, 40),
    (SurfaceOp::Reduce, 36),
    (SurfaceOp::ReduceSample, 28),
    (SurfaceOp::Query, 16),
];
const BOUNDARIES: [(Boundary, u32); 3] = [
    (Boundary::Zero, 112),
    (Boundary::Clamp, 112),
    (Boundary::Trap, 32),
];

/// Perhaps adds steps to a valid case that has a texture with the surface flag.
pub fn add(case: &mut Case, mut choices: Choices) {
    let flagged = (0..case.textures.len()).filter(|&index| case.textures[index].layout.surface);
    let flagged: Vec<_> = flagged.collect();
    for index in 0..MOST_STEPS {
        let mut choices = choices.section(STEP_LENGTH);
        if flagged.is_empty() || !choices.chance(if index == 0 { 52 } else { 128 }) {
            return;
        }
        let (texture, mut steps) = (choices.pick(&flagged), case.steps.clone());
        let (later, refetches) = (choices.below(steps.len() as u32 + 1), choices.chance(192));
        let layout = &case.textures[texture].layout;
        let surface = choose(&mut choices, layout);
        // Nothing can be judged after a write that leaves bits open.
        let is_open = !surface.leeway(layout).is_empty();
        let place = steps.len() - if is_open { 0 } else { later as usize };
        let is_fetched = later == 0 && !is_open && refetches && surface.instruction.op.writes();
        steps.insert(place, Step::Surface { texture, surface });
        steps.extend(is_fetched.then_some(Step::Fetch));
        let before = std::mem::replace(&mut case.steps, steps);
        if case.validate().is_err() || case.misuse(&Limits::DOCUMENTED).is_some() {
            case.steps = before;
        }
    }
}

fn choose(choices: &mut Choices, layout: &Layout) -> Surface {
    let mut surface = Surface {
        level: choices.below(layout.levels),
        accesses: vec![SurfaceAccess::default()],
        ..Surface::default()
    };
    let mut suits = |instruction: &SurfaceInstruction| {
        surface.instruction = *instruction;
        let has_room = instruction.boundary != Boundary::Trap || surface.places(layout)[0] > 0;
        has_room
            && surface.problem(layout).is_none()
            && surface.dumped_bytes(layout) <= MOST_WRITTEN_BYTES
    };
    let plain = SurfaceInstruction::all(layout.shape).filter(|it| it.cache == CacheOperator::None);
    let mut left: Vec<_> = plain.filter(|it| suits(it)).collect();
    let op = choices.feature_among(&OPS, |op| left.iter().any(|it| it.op == op));
    left.retain(|it| it.op == op);
    let boundary = choices.feature_among(&BOUNDARIES, |boundary| {
        left.iter().any(|it| it.boundary == boundary)
    });
    left.retain(|it| it.boundary == boundary);
    // Most programs move whole texels, and NVIDIA's driver refuses the later queries.
    let is_usual = |it: &SurfaceInstruction| match op {
        SurfaceOp::Query => it.query <= SurfaceQuery::Depth,
        SurfaceOp::FormattedStore => it.data.elements().0 >= layout.channels as usize,
        SurfaceOp::Load | SurfaceOp::Store | SurfaceOp::Reduce | SurfaceOp::ReduceSample => {
            it.data.bytes() == layout.element_bytes()
        }
    };
    if !choices.chance(if op == SurfaceOp::Query { 48 } else { 112 }) && left.iter().any(is_usual) {
        left.retain(is_usual);
    }
    let plain = choices.pick(&left);
    let cached = SurfaceInstruction {
        cache: choices.pick(CacheOperator::ALL),
        ..plain
    };
    let instruction = if choices.chance(96) && cached.exists(layout.shape) {
        cached
    } else {
        plain
    };
    let count = 1 + choices.below(48) as usize;
    with_operands(
        instruction,
        surface.level,
        layout,
        count,
        choices.word().into(),
    )
}

/// Up to `count` accesses from a seed, which are safe to run and do not race.
pub fn with_operands(
    instruction: SurfaceInstruction,
    level: u32,
    layout: &Layout,
    count: usize,
    seed: u64,
) -> Surface {
    let mut random = Random::new(seed);
    let mut surface = Surface {
        level,
        instruction,
        accesses: Vec::new(),
        ignored: special(&mut random, 1) as i32,
    };
    let (places, axes, unit) = (
        surface.places(layout),
        Surface::axes(layout),
        surface.x_unit(),
    );
    let strays = instruction.boundary != Boundary::Trap && !random.one_in(6);
    let is_exact = random.one_in(2);
    let is_reduction = matches!(instruction.op, SurfaceOp::Reduce | SurfaceOp::ReduceSample);
    let mut taken = Vec::new();
    for _ in 0..count {
        let mut at = [0, 1, 2].map(|axis| match axes[axis] {
            true => coordinate(&mut random, places[axis], strays) as i32,
            false => 0,
        });
        at[0] = at[0].wrapping_mul(unit);
        let access = SurfaceAccess {
            at,
            value: value(&mut random, instruction, layout, is_exact),
        };
        let start = surface
            .landing(layout, &access)
            .start()
            .filter(|_| instruction.op.writes() && !is_reduction);
        if start.is_none_or(|start| !taken.contains(&start)) {
            taken.extend(start);
            surface.accesses.push(access);
        }
    }
    surface.tidied(layout)
}

/// A power of two of either sign, beside it, or that far from a place among `count`.
fn special(random: &mut Random, count: u32) -> i64 {
    let power = (1 - 2 * i64::from(random.one_in(4))) << random.below(33);
    power
        + if random.one_in(2) {
            i64::from(random.below(3)) - 1
        } else {
            random.below(count).into()
        }
}

fn coordinate(random: &mut Random, count: u32, strays: bool) -> i64 {
    let end = i64::from(count);
    match random.below(if strays { 16 } else { 10 }) {
        0 => 0,
        1..3 => (end - 1).max(0),
        3..10 => random.below(count).into(),
        10 => -1 - i64::from(random.below(2)),
        11..13 => end + i64::from(random.one_in(3)),
        _ => special(random, count),
    }
}

/// An `exact` value is one that a formatted store has only one way to convert.
fn value(
    random: &mut Random,
    instruction: SurfaceInstruction,
    layout: &Layout,
    exact: bool,
) -> [u8; 16] {
    let (mut value, format) = ([0; 16], layout.format);
    random.fill(&mut value);
    if instruction.op != SurfaceOp::FormattedStore {
        // Extremes would hide the other accesses of a minimum or maximum, so they are rare there.
        let rarity = if matches!(instruction.reduction, Reduction::Min | Reduction::Max) {
            16
        } else {
            4
        };
        let width = instruction.data.elements().1.min(4);
        for element in value.chunks_mut(width) {
            if random.one_in(rarity) {
                let like = if format.channel_bytes() == Some(width) {
                    format
                } else {
                    Format::U32
                };
                element.copy_from_slice(
                    &special_value(like, width, random.below(16)).to_le_bytes()[..width],
                );
            }
        }
        return value;
    }
    let spare_bits = 32 - 8 * format.channel_bytes().unwrap_or(4);
    for element in value.as_chunks_mut().0 {
        let (bits, result) = (u32::from_le_bytes(*element), format.result(true));
        let word = match result {
            ResultType::U32 | ResultType::S32 if !exact && random.one_in(3) => {
                special(random, 1) as u32
            }
            ResultType::U32 => bits >> spare_bits,
            ResultType::S32 => (bits.cast_signed() >> spare_bits).cast_unsigned(),
            ResultType::F32 | ResultType::F16 => match (format.is_plain(), exact) {
                (true, true) => (f32::from(bits as i8) / 16.0).to_bits(),
                (false, true) => f32::from(bits % 2 == 1).to_bits(),
                (_, false) if random.one_in(4) => special_value(Format::F32, 4, bits),
                (true, false) => bits & 0x807f_ffff | (100 + random.below(46)) << 23,
                (false, false) => (2.25 * random.unit() as f32 - 1.125).to_bits(),
            },
        };
        *element = word.to_le_bytes();
    }
    value
}
