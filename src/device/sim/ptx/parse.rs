//! Declarations, routines and labels.

use super::{
    Note, Op, Parameter, Parsed, Program, Register, Routine, Variable, special,
    tokens::{self, Tokens},
    type_bytes,
};
use std::collections::HashMap;

/// The largest count in a declaration, which is also the size of constant memory.
const MAX_COUNT: u64 = 1 << 16;

pub struct Parser<'a> {
    pub tokens: Tokens<'a>,
    pub program: Program,
    /// A later declaration hides an earlier one.
    names: HashMap<String, Register>,
    module_names: HashMap<&'a str, Register>,
    pub parameters: HashMap<&'a str, Parameter>,
    constants: HashMap<u64, Register>,
    labels: HashMap<&'a str, usize>,
    /// Branches of the current routine, with the labels that they name.
    pub branches: Vec<(usize, &'a str)>,
}

/// The error names the line and what is wrong with it.
pub fn parse(text: &str) -> Parsed<Program> {
    let mut parser = Parser {
        tokens: Tokens::new(text),
        program: Program::default(),
        names: HashMap::new(),
        module_names: special::NAMES.into_iter().zip(0..).collect(),
        parameters: HashMap::new(),
        constants: HashMap::from([(0, special::ZERO)]),
        labels: HashMap::new(),
        branches: Vec::new(),
    };
    parser.new_registers(special::SINK as usize + 1);
    match parser.module() {
        Ok(()) => Ok(parser.program),
        Err(problem) => {
            let read = &text[..text.len() - parser.tokens.bytes_left()];
            Err(format!("near line {}: {problem}", read.lines().count()))
        }
    }
}

impl<'a> Parser<'a> {
    pub fn new_registers(&mut self, count: usize) -> Register {
        let first = self.program.registers.len();
        self.program.registers.resize(first + count, 0);
        first as Register
    }

    pub fn constant(&mut self, value: u64) -> Register {
        let registers = &mut self.program.registers;
        *self.constants.entry(value).or_insert_with(|| {
            registers.push(value);
            registers.len() as Register - 1
        })
    }

    /// The register behind a name or a literal.
    pub fn register(&mut self, token: &str) -> Parsed<Register> {
        let named = self
            .names
            .get(token)
            .or_else(|| self.module_names.get(token));
        (named.copied())
            .or_else(|| tokens::number(token).map(|value| self.constant(value)))
            .ok_or_else(|| format!("`{token}` is not declared"))
    }

    pub fn emit(&mut self, op: Op, note: Note) {
        self.program.ops.push(op);
        self.program.notes.push(note);
    }

    fn module(&mut self) -> Parsed {
        self.tokens.expect(".version")?;
        self.tokens.take();
        self.tokens.expect(".target")?;
        let target = self.tokens.take().strip_prefix("sm_");
        let target = target.and_then(tokens::number).filter(|&it| it <= 90);
        self.program.target = target.ok_or("the target must be sm_90 or older")? as u32;
        loop {
            match self.tokens.take() {
                "" => return Ok(()),
                ".address_size" => self.tokens.expect("64")?,
                ".visible" => {}
                ".global" | ".const" => self.variable()?,
                ".entry" => self.routine(true)?,
                ".func" => self.routine(false)?,
                other => return Err(format!("unexpected `{other}`")),
            }
        }
    }

    fn count(&mut self, closing: &str) -> Parsed<usize> {
        let count = self.tokens.number()?;
        if !(1..=MAX_COUNT).contains(&count) {
            return Err(format!("the count {count} is out of range"));
        }
        self.tokens.expect(closing).map(|()| count as usize)
    }

    /// `[.align N] .type name[[count]]`, as its type, name and size.
    fn declarator(&mut self) -> Parsed<(&'a str, &'a str, usize)> {
        if self.tokens.skip(".align") {
            self.tokens.number()?;
        }
        let (kind, name) = (self.tokens.take(), self.tokens.take());
        let bytes = type_bytes(kind).ok_or_else(|| format!("unknown type `{kind}`"))?;
        let count = if self.tokens.skip("[") {
            self.count("]")?
        } else {
            1
        };
        Ok((kind, name, bytes * count))
    }

    fn variable(&mut self) -> Parsed {
        let address = self.new_registers(1);
        if let kind @ (".texref" | ".surfref") = self.tokens.peek() {
            self.tokens.take();
            let (name, program) = (self.tokens.take(), &mut self.program);
            self.module_names.insert(name, address);
            let references = if kind == ".texref" {
                &mut program.references
            } else {
                &mut program.surface_references
            };
            references.push((name.into(), address));
            return self.tokens.expect(";");
        }
        let (kind, name, size) = self.declarator()?;
        let mut bytes = Vec::new();
        if self.tokens.skip("=") {
            self.tokens.expect("{")?;
            let values = self.list("}", |parser| initial_value(kind, parser.tokens.take()))?;
            bytes = values.concat();
        }
        bytes.resize(size, 0);
        self.module_names.insert(name, address);
        self.program.variables.push(Variable {
            name: name.into(),
            bytes,
            address,
        });
        self.tokens.expect(";")
    }

    /// Items separated by commas, up to and with the closing token.
    pub fn list<T>(
        &mut self,
        closing: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.tokens.skip(closing) {
            if !items.is_empty() {
                self.tokens.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn parameter(&mut self) -> Parsed<Parameter> {
        self.tokens.expect(".param")?;
        let (_, name, bytes) = self.declarator()?;
        let first = self.new_registers(bytes.div_ceil(4));
        self.parameters.insert(name, Parameter { first, bytes });
        Ok(Parameter { first, bytes })
    }

    fn parameter_list(&mut self) -> Parsed<Vec<Parameter>> {
        if !self.tokens.skip("(") {
            return Ok(Vec::new());
        }
        self.list(")", Self::parameter)
    }

    fn routine(&mut self, is_entry: bool) -> Parsed {
        self.names.clear();
        self.parameters.clear();
        self.labels.clear();
        let results = self.parameter_list()?;
        let name = self.tokens.take().into();
        let parameters = self.parameter_list()?;
        let mut max_threads = 1024;
        loop {
            match self.tokens.take() {
                ".maxntid" => {
                    max_threads = self.tokens.number()?;
                    while self.tokens.skip(",") {
                        max_threads = max_threads.saturating_mul(self.tokens.number()?);
                    }
                }
                "{" => break,
                other => return Err(format!("unexpected `{other}`")),
            }
        }
        let start = self.program.ops.len();
        self.block()?;
        self.emit(Op::Return, Note::Plain);
        self.resolve_branches()?;
        self.program.routines.push(Routine {
            name,
            is_entry,
            max_threads: max_threads.min(1024) as u32,
            parameters,
            results,
            ops: start..self.program.ops.len(),
        });
        Ok(())
    }

    /// Statements up to the brace that closes a routine.
    fn block(&mut self) -> Parsed {
        let mut depth = 1;
        while depth > 0 {
            if self.tokens.peek() == ".param" {
                self.parameter()?;
                self.tokens.expect(";")?;
                continue;
            }
            match self.tokens.take() {
                "" => return Err("a brace is not closed".into()),
                "{" => depth += 1,
                "}" => depth -= 1,
                ".pragma" => drop(self.list(";", |parser| Ok(parser.tokens.take()))?),
                ".reg" => {
                    self.tokens.take();
                    self.list(";", Self::declare_registers)?;
                }
                "@" => self.guarded_instruction()?,
                label if self.tokens.skip(":") => {
                    if self.labels.insert(label, self.program.ops.len()).is_some() {
                        return Err(format!("the label `{label}` is defined twice"));
                    }
                }
                opcode => self.instruction(opcode)?,
            }
        }
        Ok(())
    }

    fn declare_registers(&mut self) -> Parsed {
        let name = self.tokens.take();
        let names = if self.tokens.skip("<") {
            (0..self.count(">")?)
                .map(|n| format!("{name}{n}"))
                .collect()
        } else {
            vec![name.to_owned()]
        };
        let first = self.new_registers(names.len());
        self.names.extend(names.into_iter().zip(first..));
        Ok(())
    }

    /// A guard is part of a branch, and a branch around any other instruction.
    fn guarded_instruction(&mut self) -> Parsed {
        let negated = self.tokens.skip("!");
        let (test, opcode) = (self.tokens.take(), self.tokens.take());
        let test = self.register(test)?;
        if opcode == "bra" {
            return self.branch(test, !negated);
        }
        let guard = self.program.ops.len();
        self.emit(Op::Return, Note::Plain);
        self.instruction(opcode)?;
        self.program.ops[guard] = Op::Branch {
            to: self.program.ops.len(),
            test,
            when: negated,
        };
        Ok(())
    }

    pub fn branch(&mut self, test: Register, when: bool) -> Parsed {
        let label = self.tokens.take();
        self.branches.push((self.program.ops.len(), label));
        self.emit(Op::Branch { to: 0, test, when }, Note::Plain);
        self.tokens.expect(";")
    }

    fn resolve_branches(&mut self) -> Parsed {
        for (index, label) in self.branches.drain(..) {
            let target = self.labels.get(label);
            let target = target.ok_or_else(|| format!("there is no label `{label}`"))?;
            if let Op::Branch { to, .. } = &mut self.program.ops[index] {
                *to = *target;
            }
        }
        Ok(())
    }
}

fn initial_value(kind: &str, token: &str) -> Parsed<Vec<u8>> {
    let bits = tokens::number(token).ok_or_else(|| format!("`{token}` is no number"))?;
    Ok(bits.to_le_bytes()[..type_bytes(kind).unwrap_or(8)].to_vec())
}
