//! Instructions and their operands.

use super::{
    Access, Note, Op, Parameter, Parsed, Register, arithmetic, padded, parse::Parser,
    special::ZERO, type_bytes,
};

pub enum Operand {
    /// A register, or a vector of them. The predicate after a `|` counts as one more.
    Values(Vec<Register>),
    /// `[base+offset]`
    Address(Register, i32),
    /// The register behind `[parameter+offset]`.
    Parameter(Register),
    /// `[handle, {coordinates}]`
    Texel(Register, Vec<Register>),
}

use Operand::{Address, Values};

impl Parser<'_> {
    pub fn instruction(&mut self, opcode: &str) -> Parsed {
        let parts: Vec<_> = opcode.split('.').collect();
        match parts[0] {
            "bra" => return self.branch(ZERO, false),
            "call" => return self.call(),
            _ => {}
        }
        let operands = self.list(";", Self::operand)?;
        let lowered = match parts[0] {
            "ret" => operands
                .is_empty()
                .then(|| self.emit(Op::Return, Note::Plain)),
            "ld" | "st" => self.transfer(&parts, &operands),
            "atom" | "red" => self.atomic(&parts, &operands),
            "tex" | "tld4" | "txq" => self.texture_instruction(&parts, &operands),
            "suld" | "sust" | "sured" | "suq" => self.surface_instruction(opcode, &operands),
            _ => self.compute(opcode, &operands),
        };
        lowered.ok_or_else(|| format!("`{opcode}` is unknown, or has the wrong operands"))
    }

    fn value(&mut self) -> Parsed<Register> {
        let token = self.tokens.take();
        self.register(token)
    }

    fn values(&mut self) -> Parsed<Vec<Register>> {
        if self.tokens.skip("{") {
            self.list("}", Self::value)
        } else {
            Ok(vec![self.value()?])
        }
    }

    fn operand(&mut self) -> Parsed<Operand> {
        if !self.tokens.skip("[") {
            let mut values = self.values()?;
            if self.tokens.skip("|") {
                values.push(self.value()?);
            }
            return Ok(Values(values));
        }
        let base = self.tokens.take();
        let offset = if self.tokens.skip("+") {
            self.tokens.number()?
        } else {
            0
        };
        let operand = match self.parameters.get(base) {
            Some(&Parameter { first, bytes }) if offset < bytes as u64 && offset % 4 == 0 => {
                Operand::Parameter(first + offset as Register / 4)
            }
            _ if self.tokens.skip(",") => Operand::Texel(self.register(base)?, self.values()?),
            _ => Address(self.register(base)?, offset as i32),
        };
        self.tokens.expect("]").map(|()| operand)
    }

    fn compute(&mut self, opcode: &str, operands: &[Operand]) -> Option<()> {
        let mut registers = Vec::new();
        for operand in operands {
            let Values(values) = operand else { return None };
            registers.extend(values);
        }
        let (&to, from) = registers.split_first()?;
        let joins = opcode == "mov.b64" && matches!(operands, [_, Values(pair)] if pair.len() == 2);
        let (inputs, function) = arithmetic::find(if joins { arithmetic::JOIN } else { opcode })?;
        let note = match opcode {
            "mul.rn.f64" => Note::DoubleProduct,
            "add.rn.f64" => Note::DoubleSum,
            _ => Note::Plain,
        };
        let (given, from) = (from.len(), padded(from));
        (given == inputs).then(|| self.emit(Op::Compute { to, from, function }, note))
    }

    /// `ld` and `st`.
    fn transfer(&mut self, parts: &[&str], operands: &[Operand]) -> Option<()> {
        let loads = parts[0] == "ld";
        let ((true, [Values(values), place]) | (false, [place, Values(values)])) =
            (loads, operands)
        else {
            return None;
        };
        let (&kind, modifiers) = parts[1..].split_last()?;
        let (space, count) = match modifiers.strip_prefix(&["volatile"]).unwrap_or(modifiers) {
            [space] => (*space, 1),
            [space, "v2"] => (*space, 2),
            [space, "v4"] => (*space, 4),
            _ => return None,
        };
        // Narrow signed loads would need sign extension.
        let bytes = type_bytes(kind).filter(|&bytes| bytes >= 4 || !kind.starts_with('s'))?;
        let op = match (space, place) {
            _ if values.len() != count => return None,
            ("param", &Operand::Parameter(register)) if count == 1 => {
                let (to, from) = if loads {
                    (values[0], register)
                } else {
                    (register, values[0])
                };
                Op::Move { to, from }
            }
            ("global" | "const", &Address(base, offset)) if loads || space == "global" => {
                let access = access(values, base, offset, bytes);
                if loads {
                    Op::Load(access)
                } else {
                    Op::Store(access)
                }
            }
            _ => return None,
        };
        let constant = space == "const";
        self.emit(
            op,
            if constant {
                Note::ConstantLoad
            } else {
                Note::Plain
            },
        );
        Some(())
    }

    /// Threads run one at a time, so an atomic is a load, an operation and a store.
    fn atomic(&mut self, parts: &[&str], operands: &[Operand]) -> Option<()> {
        let [name, "global", operation, kind] = *parts else {
            return None;
        };
        let (old, new) = (self.new_registers(1), self.new_registers(1));
        let (result, place, value) = match (name, operands) {
            ("atom", [Values(result), place, Values(value)]) => (*result.first()?, place, value),
            ("red", [place, Values(value)]) => (old, place, value),
            _ => return None,
        };
        let (&Address(base, offset), &[value]) = (place, value.as_slice()) else {
            return None;
        };
        let (_, function) = arithmetic::find(&format!("{operation}.{kind}"))?;
        let (bytes, from) = (type_bytes(kind)?, [old, value, ZERO]);
        let ops = [
            Op::Load(access(&[old], base, offset, bytes)),
            Op::Compute {
                to: new,
                from,
                function,
            },
            Op::Store(access(&[new], base, offset, bytes)),
            Op::Move {
                to: result,
                from: old,
            },
        ];
        ops.into_iter().for_each(|op| self.emit(op, Note::Plain));
        Some(())
    }

    fn arguments(&mut self) -> Parsed<Vec<Parameter>> {
        self.list(")", |parser| {
            let name = parser.tokens.take();
            let found = parser.parameters.get(name).copied();
            found.ok_or_else(|| format!("`{name}` is no parameter"))
        })
    }

    /// Only a function that is already complete can be called, which rules out recursion.
    fn call(&mut self) -> Parsed {
        let (mut results, mut arguments) = (Vec::new(), Vec::new());
        if self.tokens.skip("(") {
            results = self.arguments()?;
            self.tokens.expect(",")?;
        }
        let name = self.tokens.take();
        if self.tokens.skip(",") {
            self.tokens.expect("(")?;
            arguments = self.arguments()?;
        }
        let mut routines = self.program.routines.iter();
        let callee = routines.find(|routine| !routine.is_entry && routine.name == name);
        let callee = callee.ok_or_else(|| format!("there is no function `{name}`"))?;
        let mut ops = moves(&arguments, &callee.parameters)?;
        ops.push(Op::Call {
            to: callee.ops.start,
        });
        ops.extend(moves(&callee.results, &results)?);
        ops.into_iter().for_each(|op| self.emit(op, Note::Plain));
        self.tokens.expect(";")
    }
}

fn access(values: &[Register], base: Register, offset: i32, bytes: usize) -> Access {
    Access {
        values: padded(values),
        base,
        offset,
        count: values.len() as u8,
        bytes: bytes as u8,
    }
}

fn moves(from: &[Parameter], to: &[Parameter]) -> Parsed<Vec<Op>> {
    if !from
        .iter()
        .map(|it| it.bytes)
        .eq(to.iter().map(|it| it.bytes))
    {
        return Err("the call does not match the function".into());
    }
    let registers = |it: &Parameter| (it.first..).take(it.bytes.div_ceil(4));
    let pairs = (from.iter().flat_map(registers)).zip(to.iter().flat_map(registers));
    Ok(pairs.map(|(from, to)| Op::Move { to, from }).collect())
}
