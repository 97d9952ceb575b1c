//! One fetch as a line of CUDA C++.

use crate::{
    case::{Float, Instruction, Op, Point, ResultType, Shape, intrinsic},
    device::kernel::geometry,
};

/// The vector type of a result, and the constraint of a member in inline PTX.
pub fn result_type(result: ResultType) -> (&'static str, &'static str) {
    match result {
        ResultType::F32 => ("float4", "f"),
        ResultType::U32 => ("uint4", "r"),
        ResultType::S32 => ("int4", "r"),
        ResultType::F16 => ("ushort4", "h"),
    }
}

fn float(value: Float) -> String {
    match value.get() {
        finite if finite.is_finite() => format!("{finite:?}f"),
        _ => format!("__uint_as_float({:#010x})", value.0),
    }
}

/// The statement that fetches into `to`. Nothing for a query or a plain load.
pub fn statement(
    to: &str,
    texture: &str,
    instruction: Instruction,
    shape: Shape,
    point: &Point,
) -> Option<String> {
    let Instruction {
        op,
        result,
        component,
        offset,
        ..
    } = instruction;
    op.samples().then_some(())?;
    let count = shape.coordinates();
    let spell = |&bits: &u32| match op.takes_integers() {
        true => int(bits),
        false => float(Float(bits)),
    };
    let at: Vec<_> = point.at[..count].iter().map(spell).collect();
    let gradients =
        [point.dx, point.dy].map(|all| all[..count].iter().copied().map(float).collect::<Vec<_>>());
    let layer = shape.is_layered().then(|| int(point.layer));
    let level = (op == Op::Level).then(|| float(point.lod));
    let (vector_type, constraint) = result_type(result);
    if let Some(name) =
        intrinsic(op, shape).filter(|_| offset.is_none() && result != ResultType::F16)
    {
        let gradients = gradients.map(|all| match count {
            1 => all.concat(),
            2 => format!("make_float2({})", all.join(", ")),
            _ => format!("make_float4({}, 0.0f)", all.join(", ")),
        });
        let operands = at.into_iter().chain(layer).chain(level);
        let operands = operands.chain(gradients.into_iter().filter(|_| op == Op::Grad));
        let operands: Vec<_> = operands
            .chain((op == Op::Gather).then(|| component.to_string()))
            .collect();
        return Some(format!(
            "{to} = {name}<{vector_type}>({texture}, {});",
            operands.join(", ")
        ));
    }

    // CUDA C++ has no function for the rest.
    let mut inputs = vec![format!("\"l\"({texture})")];
    let mut operand = |constraint: &str, value: String| {
        inputs.push(format!("\"{constraint}\"({value})"));
        format!("%{}", 3 + inputs.len())
    };
    let vector = |mut elements: Vec<String>| {
        elements.extend(elements.get(2).cloned().filter(|_| elements.len() == 3));
        format!("{{{}}}", elements.join(", "))
    };
    let (kind, coordinate_type) = if op.takes_integers() {
        ("r", "s32")
    } else {
        ("f", "f32")
    };
    let mut place = Vec::from_iter(layer.map(|layer| operand("r", layer)));
    place.extend(at.into_iter().map(|at| operand(kind, at)));
    let mut operands = vec![format!("[%4, {}]", vector(place))];
    operands.extend(level.map(|level| operand("f", level)));
    for gradient in gradients.into_iter().filter(|_| op == Op::Grad) {
        operands.push(vector(
            gradient.into_iter().map(|it| operand("f", it)).collect(),
        ));
    }
    operands.extend(offset.map(|it| vector(it[..count].iter().map(i32::to_string).collect())));
    let name = match op {
        Op::Level | Op::Grad => format!("tex.{op}"),
        Op::Gather => format!("tld4.{}", ["r", "g", "b", "a"][component as usize]),
        Op::Tex | Op::Index | Op::Query | Op::Load => "tex".into(),
    };
    let outputs = ["x", "y", "z", "w"].map(|member| format!("\"={constraint}\"({to}.{member})"));
    Some(format!(
        "asm(\"{name}.{}.v4.{result}.{coordinate_type} {{%0, %1, %2, %3}}, {};\"\n        : {}\n        : {});",
        geometry(shape),
        operands.join(", "),
        outputs.join(", "),
        inputs.join(", ")
    ))
}

/// C++ reads -2147483648 as the negation of a `long`.
fn int(bits: u32) -> String {
    match bits.cast_signed() {
        i32::MIN => "INT32_MIN".into(),
        other => other.to_string(),
    }
}
