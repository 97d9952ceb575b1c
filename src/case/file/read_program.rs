//! Reads fetches, the kernel and the launch.

use super::{
    read,
    value::{Parsed, Table, Value},
};
use crate::case::{
    Arithmetic, Compile, Fetch, Float, Format, Instruction, Kernel, Launch, Named, Op, Point,
    Points, Resource, ResultType, Shape, Texture, intrinsic, texture::layout_of,
};

const FETCH_KEYS: [&str; 16] = [
    "residency",
    "op",
    "result",
    "at",
    "layer",
    "lod",
    "dx",
    "dy",
    "component",
    "offset",
    "query",
    "sweep",
    "texture",
    "used",
    "guard",
    "immediate",
];

pub fn texture_index(value: Value, textures: &[Texture]) -> Parsed<usize> {
    let index = value.index()?;
    layout_of(textures, "", index).map_err(|invalid| value.error(invalid.cause))?;
    Ok(index)
}

/// Programs make 1D arrays with a height of 1. So an array of one row is 1D if a fetch gives it one
/// coordinate, unless the file names its shape.
pub fn flatten_rows(top: Table, textures: &mut [Texture]) {
    for fetch in top.get("fetch").into_iter().flat_map(Value::entries) {
        let first_of = |key| fetch.peek(key)?.entries().next();
        let index = first_of("texture").map_or(Ok(0), Value::index).unwrap_or(0);
        let point = first_of("at").or(fetch.peek("sweep").and_then(|sweep| sweep.peek("from")));
        let is_query = first_of("op").is_some_and(|op| op.name() == Ok(Op::Query));
        let table = top.get("texture").and_then(|all| all.entries().nth(index));
        if let Some(Texture { layout, .. }) = textures.get_mut(index)
            && point.is_some_and(|point| point.entries().len() == 1 && !is_query)
            && table.is_some_and(|table| table.peek("shape").is_none())
            && (layout.shape, layout.extent[1]) == (Shape::D2, 1)
            && layout.resource != Resource::Pitch2d
        {
            layout.shape = Shape::D1;
        }
    }
}

/// What a type such as `float4` says: the result, and perhaps how many words it has.
type Typed = (ResultType, Option<u32>);

fn result_type(value: Value, text: &str) -> Parsed<Typed> {
    if let Some(result) = ResultType::from_name(text) {
        return Ok((result, None));
    }
    let plain = read::format(value, text).ok();
    match plain.filter(|(format, _)| format.is_plain()) {
        Some((Format::F16, words)) => Ok((ResultType::F16, words.or(Some(1)))),
        Some((format, words)) => Ok((format.result(true), words.or(Some(1)))),
        None => {
            (value.name_or(text, |_| vec!["float", "float4", "int", "uint"])).map(|it| (it, None))
        }
    }
}

/// Our name, or a function of CUDA C++ such as `tex2DLod<float4>`, with the type that it names.
fn operation(value: Value, shape: Shape) -> Parsed<(Op, Option<Typed>)> {
    let text = value.text()?.trim();
    let typed = text.strip_suffix('>').and_then(|text| text.split_once('<'));
    let name = typed.map_or(text, |(name, _)| name.trim());
    let functions = |op| Vec::from_iter(Shape::ALL.iter().filter_map(|&it| intrinsic(op, it)));
    let op = value.name_or(name, functions)?;
    let is_named =
        |it: &&Shape| intrinsic(op, **it).is_some_and(|it| it.eq_ignore_ascii_case(name));
    if let Some(read) = Shape::ALL.iter().find(is_named).filter(|&&it| it != shape) {
        let what = if op == Op::Index {
            "linear memory".into()
        } else {
            format!("a {read} texture")
        };
        return Err(value.error(format!(
            "{name} reads {what}, and this texture's shape is \"{shape}\""
        )));
    }
    Ok((
        op,
        typed
            .map(|(_, name)| result_type(value, name))
            .transpose()?,
    ))
}

pub fn fetch(value: Value, textures: &[Texture]) -> Parsed<Fetch> {
    let table = value.table(&FETCH_KEYS)?;
    let indices = table.or("texture", vec![0], |list| {
        list.list(|index| texture_index(index, textures))
    })?;
    let texture = indices.first().and_then(|&first| textures.get(first));
    let texture = texture.ok_or_else(|| table.error("a fetch needs a texture"))?;
    let shape = texture.layout.shape;
    let (op, typed) = table.or_default("op", |value| operation(value, shape))?;
    let named = table.optional("result", |value| result_type(value, value.text()?))?;
    let (result, words) = named.or(typed).unzip();
    for (key, owner) in [
        ("lod", Op::Level),
        ("dx", Op::Grad),
        ("dy", Op::Grad),
        ("component", Op::Gather),
        ("query", Op::Query),
    ] {
        if op != owner {
            table.forbid(
                key,
                &format!("this goes with op = \"{owner}\", not \"{op}\""),
            )?;
        }
    }
    if !shape.is_layered() {
        table.forbid("layer", &format!("a {shape} texture has no layers"))?;
    }
    let suited = match op.samples() {
        true => texture.bound(0).result(),
        false => ResultType::U32,
    };
    let instruction = Instruction {
        op,
        result: result.unwrap_or(suited),
        component: table.or_default("component", Value::count)?,
        offset: table.optional("offset", |list| {
            list.padded([shape.axes(); 2], 0, Value::integer)
        })?,
        query: table.or_default("query", Value::name)?,
    };
    let used = words.flatten().unwrap_or(4);
    let points = points(table, op, shape)?;
    let fetch = Fetch {
        textures: indices,
        used,
        ..Fetch::new(instruction, points)
    };
    super::form::read(table, shape, fetch)
}

fn points(table: Table, op: Op, shape: Shape) -> Parsed<Points> {
    let count = shape.coordinates();
    let least = if op == Op::Query { 1 } else { count };
    let coordinates = |list: Value| {
        list.padded([least, count], 0, |value| match op.takes_integers() {
            true => value.integer().map(i32::cast_unsigned),
            false => value.float().map(|float| float.0),
        })
    };
    let point = |list: Value| {
        Ok(Point {
            at: coordinates(list)?,
            ..Point::default()
        })
    };
    let Some(sweep) = table.get("sweep") else {
        let mut points = table.require("at")?.list(point)?;
        operands(table, op, count, &mut points)?;
        return Ok(Points::List(points));
    };
    table.forbid("at", "give either \"at\" or \"sweep\"")?;
    let sweep = sweep.table(&["from", "step", "count"])?;
    let mut first = [point(sweep.require("from")?)?];
    operands(table, op, count, &mut first)?;
    Ok(Points::Sweep {
        first: first[0],
        step: coordinates(sweep.require("step")?)?,
        count: sweep
            .require("count")?
            .padded([least, count], 1, Value::count)?,
    })
}

/// Fills in the layer, level and gradients of each point.
fn operands(table: Table, op: Op, axes: usize, points: &mut [Point]) -> Parsed<()> {
    let gradient = |list: Value| list.padded([axes; 2], Float::ZERO, Value::float);
    // C++ passes the layer as an int, so -1 is accepted for its bits.
    let layer = |value: Value| {
        value
            .whole_in(i32::MIN.into(), u32::MAX.into())
            .map(|layer| layer as u32)
    };
    if let Some(layers) = table.get("layer") {
        assign(layers, points, layer, |point| &mut point.layer)?;
    }
    if op == Op::Level {
        assign(table.require("lod")?, points, Value::float, |point| {
            &mut point.lod
        })?;
    } else if op == Op::Grad {
        assign(table.require("dx")?, points, gradient, |point| {
            &mut point.dx
        })?;
        assign(table.require("dy")?, points, gradient, |point| {
            &mut point.dy
        })?;
    }
    Ok(())
}

/// Takes one entry a point, or a lone number for all of them.
fn assign<'a, T: Copy>(
    list: Value<'a>,
    points: &mut [Point],
    read: impl Fn(Value<'a>) -> Parsed<T>,
    field: impl Fn(&mut Point) -> &mut T,
) -> Parsed<()> {
    let entries = list.list(read)?;
    let (given, needed) = (entries.len(), points.len());
    if list.is_list() && given != needed {
        return Err(list.error(format!(
            "expected an entry for each of the {needed} fetches, found {given}"
        )));
    }
    points
        .iter_mut()
        .zip(entries.iter().cycle())
        .for_each(|(point, entry)| *field(point) = *entry);
    Ok(())
}

pub fn kernel(value: Value) -> Parsed<Kernel> {
    let table = value.table(&[
        "taps",
        "trips",
        "rolled",
        "branch",
        "helper",
        "handles",
        "precision",
        "factor",
        "accumulate",
        "target",
        "optimization",
        "registers",
        "load",
    ])?;
    let arithmetic = match table.get("precision") {
        Some(precision) => Some(Arithmetic {
            precision: precision.name()?,
            factor: table.or_default("factor", Value::name)?,
            accumulate: table.or_default("accumulate", Value::flag)?,
        }),
        None => {
            let because = "arithmetic needs precision = \"f32\" or \"f64\"";
            table
                .forbid("factor", because)
                .and(table.forbid("accumulate", because))?;
            None
        }
    };
    let target = |value: Value| {
        let name = value.text()?.trim().to_ascii_lowercase();
        let number = name
            .strip_prefix("sm_")
            .and_then(|number| number.parse().ok());
        number.ok_or_else(|| value.error("expected a target such as \"sm_75\""))
    };
    let usual = Compile::default();
    Ok(Kernel {
        taps: table.or("taps", 1, Value::count)?,
        trips: table.or("trips", 1, Value::count)?,
        rolled: table.or_default("rolled", Value::flag)?,
        branch: table.or_default("branch", Value::name)?,
        helper: table.or_default("helper", Value::name)?,
        handles: table.or_default("handles", Value::name)?,
        arithmetic,
        compile: Compile {
            target: table.or("target", usual.target, target)?,
            optimization: table.or("optimization", usual.optimization, Value::count)?,
            registers: table.optional("registers", Value::count)?,
            load: table.or_default("load", Value::name)?,
        },
    })
}

pub fn launch(value: Value) -> Parsed<Launch> {
    let table = value.table(&["block", "grid", "access", "repeats", "graph"])?;
    let sizes = |list: Value| list.padded([1, 2], 1, Value::count);
    Ok(Launch {
        block: table.or("block", Launch::default().block, sizes)?,
        grid: table.optional("grid", sizes)?,
        access: table.or_default("access", Value::name)?,
        repeats: table.or("repeats", 1, Value::count)?,
        graph: table.or_default("graph", Value::flag)?,
    })
}
