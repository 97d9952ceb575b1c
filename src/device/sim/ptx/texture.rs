//! `tex`, `tld4` and `txq`.

use super::{
    Note, Op, Register, Site,
    instruction::Operand::{self, Address, Texel, Values},
    padded,
    parse::Parser,
    special::{SINK, ZERO},
};
use crate::{
    case::{self, Instruction, Named, Query, ResultType, Shape},
    device::kernel::geometry,
};

impl Parser<'_> {
    pub fn texture_instruction(&mut self, parts: &[&str], operands: &[Operand]) -> Option<()> {
        let site = self.program.sites.len();
        self.program.sites.push(match parts {
            ["txq", name @ .., "b32"] => query(name, operands)?,
            _ => fetch(parts, operands)?,
        });
        self.emit(Op::Fetch { site }, Note::Plain);
        Some(())
    }
}

fn shape(name: &str) -> Option<Shape> {
    Shape::ALL.iter().copied().find(|&it| geometry(it) == name)
}

/// One register a coordinate. A vector of three has a fourth element, which is ignored.
fn axes(shape: Shape, vector: &[Register]) -> Option<[Register; 3]> {
    Some(padded(vector.get(..shape.coordinates())?))
}

fn site(shape: Shape, handle: Register, coordinates: &[Register]) -> Option<Site> {
    let (layer, at) = match coordinates {
        [layer, at @ ..] if shape.is_layered() => (*layer, at),
        _ => (ZERO, coordinates),
    };
    Some(Site {
        instruction: Instruction::default(),
        shape,
        handle,
        at: axes(shape, at)?,
        layer,
        lod: ZERO,
        dx: [ZERO; 3],
        dy: [ZERO; 3],
        offset: None,
        words: [SINK; 4],
        resident: SINK,
    })
}

fn fetch(parts: &[&str], operands: &[Operand]) -> Option<Site> {
    let [form @ .., geometry, "v4", result, coordinate] = parts else {
        return None;
    };
    let [Values(words), Texel(handle, at), rest @ ..] = operands else {
        return None;
    };
    let mut site = site(shape(geometry)?, *handle, at)?;
    let (shape, instruction) = (site.shape, &mut site.instruction);
    let mut rest = rest.iter();
    let mut next = || match rest.next()? {
        Values(values) => Some(values.as_slice()),
        _ => None,
    };
    (site.words, site.resident) = match *words.as_slice() {
        [a, b, c, d] => ([a, b, c, d], SINK),
        [a, b, c, d, resident] => ([a, b, c, d], resident),
        _ => return None,
    };
    instruction.result = ResultType::from_name(result)?;
    instruction.op = match (form, *coordinate) {
        (["tex"], "s32") => case::Op::Index,
        (["tex"], "f32") => case::Op::Tex,
        (["tex", "level"], "f32") => {
            site.lod = *next()?.first()?;
            case::Op::Level
        }
        (["tex", "grad"], "f32") => {
            (site.dx, site.dy) = (axes(shape, next()?)?, axes(shape, next()?)?);
            case::Op::Grad
        }
        (["tld4", component], "f32") => {
            let mut components = ["r", "g", "b", "a"].iter();
            instruction.component = components.position(|it| it == component)? as u32;
            case::Op::Gather
        }
        _ => return None,
    };
    if let Some(offset) = next() {
        site.offset = Some(axes(shape, offset)?);
    }
    Some(site)
}

fn query(name: &[&str], operands: &[Operand]) -> Option<Site> {
    let (word, handle, level) = match operands {
        [Values(word), Address(handle, 0)] => (word, handle, &[ZERO][..]),
        [Values(word), Address(handle, 0), Values(level)] => (word, handle, &level[..]),
        _ => return None,
    };
    let mut site = site(Shape::D1, *handle, level)?;
    site.words[0] = *word.first()?;
    site.instruction.op = case::Op::Query;
    site.instruction.query = match name {
        ["num_mipmap_levels"] => Query::Levels,
        ["normalized_coords"] => Query::Normalized,
        _ => Query::from_name(&name.join("-"))?,
    };
    Some(site)
}
