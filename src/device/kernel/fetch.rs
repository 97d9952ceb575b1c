//! The PTX of one fetch: from `%record`, `%thread` and `%read` to the words `%w0` to `%w3`.

use super::{CONSTANT_HANDLES, Lines, Program, Site, emit, geometry, record, reference_name};
use crate::case::{
    Handles, Instruction, NOT_RESIDENT, Op, Operand, Query, ResultType, SKIPPED, Shape,
};

/// A vector operand. PTX has none of three elements, and ignores a fourth.
fn vector(mut elements: Vec<String>) -> String {
    if elements.len() == 3 {
        elements.push(elements[2].clone());
    }
    format!("{{{}}}", elements.join(", "))
}

fn registers(name: &str, count: usize) -> Vec<String> {
    (0..count).map(|index| format!("%{name}{index}")).collect()
}

impl Site {
    /// An operand of a point: its register, or its value if it is an immediate.
    fn spell(&self, operand: Operand) -> String {
        let is_float = !self.instruction.op.takes_integers() && operand != Operand::Layer;
        match (self.immediates[operand as usize], operand) {
            (Some(bits), _) if is_float => format!("0f{bits:08X}"),
            (Some(bits), _) => bits.cast_signed().to_string(),
            (None, Operand::X) => "%c0".into(),
            (None, Operand::Y) => "%c1".into(),
            (None, Operand::Z) => "%c2".into(),
            (None, Operand::Offset | Operand::Lod | Operand::Layer) => format!("%{operand}"),
        }
    }
}

impl Program {
    pub(super) fn print_fetch(&self, lines: &mut Lines, index: usize) {
        let site = &self.sites[index];
        self.print_point(lines, index);
        let texture = match site.reference {
            Some(texture) => reference_name(texture),
            None => {
                self.print_handle(lines, index);
                "%handle".into()
            }
        };
        let produced = match site.instruction.op {
            Op::Load => print_load(lines, site),
            Op::Query => self.print_query(lines, index, &texture),
            _ => self.print_sample(lines, index, &texture),
        };
        for word in (0..self.width).filter(|&word| word >= produced || !site.mask.has(word)) {
            emit!(lines, "mov.b32 %w{word}, 0;");
        }
    }

    fn print_point(&self, lines: &mut Lines, index: usize) {
        let (op, at) = (self.sites[index].instruction.op, self.points_at(index));
        emit!(
            lines,
            "ld.global.u32 %a0, [%record+{}];",
            record::THREAD_STRIDE
        );
        emit!(lines, "mul.lo.u32 %a0, %a0, %thread;");
        if self.reads() > 1 {
            emit!(
                lines,
                "ld.global.u32 %a1, [%record+{}];",
                record::READ_STRIDE
            );
            emit!(lines, "mad.lo.u32 %a0, %a1, %read, %a0;");
        }
        emit!(
            lines,
            "ld.global.u32 %a1, [%record+{}];",
            at + record::POINT_COUNT
        );
        emit!(lines, "rem.u32 %a0, %a0, %a1;");
        if let Some(nth) = self.sites[index].guard {
            emit!(lines, "rem.u32 %a1, %a0, {nth};");
            emit!(lines, "setp.ne.u32 %runs, %a1, {};", nth - 1);
        }
        emit!(lines, "ld.global.u64 %address, [%record+{at}];");
        emit!(
            lines,
            "mad.wide.u32 %address, %a0, {}, %address;",
            4 * record::point_words(op)
        );
        emit!(
            lines,
            "ld.global.v4.b32 {{%c0, %c1, %c2, %layer}}, [%address];"
        );
        if op == Op::Level {
            emit!(lines, "ld.global.b32 %lod, [%address+16];");
        } else if op == Op::Grad {
            emit!(
                lines,
                "ld.global.v4.b32 {}, [%address+16];",
                vector(registers("dx", 4))
            );
            emit!(
                lines,
                "ld.global.v4.b32 {}, [%address+32];",
                vector(registers("dy", 4))
            );
        }
    }

    fn print_handle(&self, lines: &mut Lines, index: usize) {
        let (first, lanes) = (self.first_handle(index), self.sites[index].lanes);
        if lanes > 1 {
            emit!(lines, "rem.u32 %a0, %thread, {lanes};");
        }
        let (space, mut base, at) = match self.kernel.handles {
            Handles::Table => ("global", "%record", self.handle_at(first)),
            Handles::Constant => {
                emit!(lines, "mov.u64 %address, {CONSTANT_HANDLES};");
                ("const", "%address", 8 * first)
            }
            Handles::Parameter => {
                emit!(lines, "mov.b64 %handle, %given{first};");
                for lane in 1..lanes {
                    emit!(lines, "setp.eq.u32 %p, %a0, {lane};");
                    emit!(
                        lines,
                        "selp.b64 %handle, %given{}, %handle, %p;",
                        first + lane
                    );
                }
                return;
            }
        };
        if lanes > 1 {
            emit!(lines, "mad.wide.u32 %address, %a0, 8, {base};");
            base = "%address";
        }
        emit!(lines, "ld.{space}.u64 %handle, [{base}+{at}];");
    }

    /// Returns how many words it sets, like the other two.
    fn print_sample(&self, lines: &mut Lines, index: usize, texture: &str) -> usize {
        let site @ Site {
            instruction,
            shape,
            reference,
            ..
        } = self.sites[index];
        let Instruction {
            op,
            result,
            component,
            offset,
            ..
        } = instruction;
        let mut coordinates: Vec<_> = Operand::AXES.map(|axis| site.spell(axis)).into();
        if op == Op::Index && shape == Shape::D1 && reference.is_some() {
            if coordinates[0] != "%c0" {
                emit!(
                    lines,
                    "mov.b32 %c0, {};",
                    std::mem::replace(&mut coordinates[0], "%c0".into())
                );
            }
            // A negative index must stay outside the texture (REF-5).
            emit!(
                lines,
                "ld.global.u32 %a0, [%record+{}];",
                self.bind_offset_at(index)
            );
            emit!(lines, "setp.ge.s32 %p, %c0, 0;");
            emit!(lines, "@%p add.u32 %c0, %c0, %a0;");
        }
        let count = shape.coordinates();
        coordinates.truncate(count);
        if shape.is_layered() {
            coordinates.insert(0, site.spell(Operand::Layer));
        }
        let mut operands = format!("[{texture}, {}]", vector(coordinates));
        let name = match op {
            Op::Level => {
                operands += &format!(", {}", site.spell(Operand::Lod));
                "tex.level".into()
            }
            Op::Grad => {
                let [dx, dy] = ["dx", "dy"].map(|name| vector(registers(name, count)));
                operands += &format!(", {dx}, {dy}");
                "tex.grad".into()
            }
            Op::Gather => format!("tld4.{}", ["r", "g", "b", "a"][component as usize]),
            _ => String::from("tex"),
        };
        if let Some(texels) = offset.filter(|_| site.immediates[Operand::Offset as usize].is_some())
        {
            let texels = texels[..count].iter().map(i32::to_string);
            operands += &format!(", {}", vector(texels.collect()));
        } else if offset.is_some() {
            for axis in 0..count {
                let at = self.points_at(index) + record::TEXEL_OFFSET + 4 * axis;
                emit!(lines, "ld.global.u32 %a{axis}, [%record+{at}];");
            }
            operands += &format!(", {}", vector(registers("a", count)));
        }
        let half = result == ResultType::F16;
        let guard = site.guard.map_or("", |_| "@%runs ");
        for word in (0..4).filter(|_| site.guard.is_some()) {
            match half {
                true => emit!(lines, "mov.b16 %h{word}, {SKIPPED};"),
                false => emit!(lines, "mov.b32 %w{word}, {SKIPPED};"),
            }
        }
        if site.residency && site.guard.is_some() {
            emit!(lines, "setp.eq.u32 %resident, 0, 0;");
        }
        let results = vector(registers(if half { "h" } else { "w" }, 4))
            + if site.residency { "|%resident" } else { "" };
        let coordinate_type = if op == Op::Index { "s32" } else { "f32" };
        emit!(
            lines,
            "{guard}{name}.{}.v4.{result}.{coordinate_type} {results}, {operands};",
            geometry(shape)
        );
        if half {
            (0..4).for_each(|word| emit!(lines, "cvt.u32.u16 %w{word}, %h{word};"));
        }
        if let Some(word) = site.mask.words().next().filter(|_| site.residency) {
            emit!(lines, "selp.b32 %a0, 0, {NOT_RESIDENT}, %resident;");
            emit!(lines, "xor.b32 %w{word}, %w{word}, %a0;");
        }
        4
    }

    fn print_query(&self, lines: &mut Lines, index: usize, texture: &str) -> usize {
        let Site {
            instruction: Instruction { query, .. },
            shape,
            reference,
            ..
        } = self.sites[index];
        let name = query_name(query);
        let level = if query.takes_level() { ", %c0" } else { "" };
        emit!(lines, "txq.{name}.b32 %w0, [{texture}]{level};");
        if name.ends_with("width") && shape == Shape::D1 && reference.is_some() {
            // What is bound starts at the aligned address, so the width includes the offset (REF-6).
            emit!(
                lines,
                "ld.global.u32 %a0, [%record+{}];",
                self.bind_offset_at(index)
            );
            emit!(lines, "setp.ge.u32 %p, %w0, %a0;");
            emit!(lines, "@%p sub.u32 %w0, %w0, %a0;");
        }
        1
    }
}

fn print_load(lines: &mut Lines, site: &Site) -> usize {
    let (channels, bytes) = site.loaded;
    emit!(lines, "mad.wide.u32 %address, %c0, 1, %handle;");
    for channel in 0..channels as usize {
        emit!(
            lines,
            "ld.global.u{} %w{channel}, [%address+{}];",
            8 * bytes,
            channel * bytes
        );
    }
    channels as usize
}

/// What follows `txq.` for a query.
pub(super) fn query_name(query: Query) -> &'static str {
    match query {
        Query::Width => "width",
        Query::Height => "height",
        Query::Depth => "depth",
        Query::LevelWidth => "level.width",
        Query::LevelHeight => "level.height",
        Query::LevelDepth => "level.depth",
        Query::ArraySize => "array_size",
        Query::Levels => "num_mipmap_levels",
        Query::Normalized => "normalized_coords",
    }
}
