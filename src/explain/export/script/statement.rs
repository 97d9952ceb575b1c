//! The parts of a script.

use crate::{
    case::{Binding, Case},
    device::{
        cuda::{
            call::{Argument, Field, Slot, Value},
            formula::Formula,
            function::{Call, Function},
        },
        kernel::plain::PlainKernel,
        lower::{Assumption, Buffer, Contents, Variable, Word},
    },
    explain::export::{element::Element, expectation::Expectation},
};
use std::{collections::BTreeMap, ops::Range};

#[derive(Default)]
pub struct Script {
    pub statements: Vec<Statement>,
    /// The earlier cases, then the judged one.
    pub cases: Vec<Case>,
    /// By first slot. Slots are numbered through the whole script.
    pub variables: BTreeMap<u32, Variable>,
    /// The slots of each module: its kernel, constants and references.
    pub modules: Vec<Range<u32>>,
    /// How often the calls are made before the program gives up on seeing the failure.
    pub rounds: usize,
}

pub struct Statement {
    pub action: Action,
    /// Its list of calls, and its case among [`Script::cases`].
    pub list: usize,
    pub case: usize,
    pub section: Section,
    /// The flag that records its failure, unless a failure ends the program.
    pub guard: Option<Flag>,
    /// The earlier statements without which this one would be unsafe, or mean something else.
    pub needs: Vec<usize>,
    /// Whether the documents promise the expected results only with this statement.
    pub required: bool,
}

/// What a statement is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    /// Makes a module, a stream or other things that last from case to case.
    Lasting,
    Texture(usize),
    Attach(Binding),
    Step(Binding, usize),
    /// Any other, such as the set-up of a batch.
    Other,
}

impl Section {
    pub fn step(self) -> Option<usize> {
        match self {
            Self::Step(_, step) => Some(step),
            _ => None,
        }
    }
}

/// An earlier case may be refused, which ends only the calls that share its flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flag {
    Refused(usize),
    /// For something lasting, whose refusal lasts too.
    Lacked(usize),
}

pub enum Action {
    Call(Call),
    /// A call whose code is kept in a slot. Besides success, it may give this code.
    Status(Call, Slot, u32),
    Loop(u32, Vec<Call>),
    /// One thread of a plain kernel, in a stream.
    Launch {
        function: Value,
        stream: Value,
        kernel: PlainKernel,
    },
    Fill(Box<HostData>),
    Pageable(Slot, usize),
    HostCopy {
        to: Value,
        from: Value,
        bytes: usize,
    },
    Compute(Slot, Formula),
    /// Ends the program, as one that could not check, unless this holds.
    Assume(Assumption),
    /// Fails if another flag is set.
    Inherit(Flag),
    Check(Box<Check>),
}

pub struct HostData {
    pub buffer: Buffer,
    /// The pinned memory that it lies in, if it does.
    pub pinned: Option<Slot>,
    /// How the program reads a buffer that the device writes.
    pub element: Element,
    /// Whether such a buffer must start with the bits that stand for "never written".
    pub marked: bool,
}

pub struct Check {
    pub binding: Binding,
    pub step: usize,
    pub claim: Claim,
}

pub enum Claim {
    /// An element of a buffer is as expected, in each of its equal parts.
    Value(Parts, Expectation),
    /// Each part of a buffer equals the first results of its step.
    Steady(Parts),
    /// A getter returned what was set. The code that a getter returns counts as a field too.
    Field {
        name: String,
        set: Value,
        got: (Slot, Option<&'static Field>),
        /// What the failing driver returned.
        observed: Option<u64>,
    },
    /// The four amounts of free memory in this variable show no leak.
    NoLeak(Slot),
}

/// A buffer that holds the results of a launch's repeats, one after another.
#[derive(Clone, Copy)]
pub struct Parts {
    pub buffer: Slot,
    pub count: u32,
    pub bytes: usize,
}

impl Script {
    /// The first slot of the variable that a slot lies in, and that variable.
    pub fn variable(&self, slot: Slot) -> (u32, Variable) {
        let found = self.variables.range(..=slot.index).next_back();
        let (&first, &variable) = found.expect("every slot is declared");
        (first, variable)
    }

    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.statements.iter().filter_map(|it| match &it.action {
            Action::Check(check) => Some(&**check),
            _ => None,
        })
    }

    pub fn host_data(&self) -> impl Iterator<Item = &HostData> {
        self.statements.iter().filter_map(|it| match &it.action {
            Action::Fill(data) => Some(&**data),
            _ => None,
        })
    }
}

impl Action {
    pub fn calls(&self) -> &[Call] {
        match self {
            Self::Call(call) | Self::Status(call, ..) => std::slice::from_ref(call),
            Self::Loop(_, calls) => calls,
            _ => &[],
        }
    }

    /// The first function that it calls.
    pub fn function(&self) -> Option<Function> {
        match self {
            Self::Launch { .. } => Some(Function::cuLaunchKernel),
            _ => self.calls().first().map(|call| call.function),
        }
    }

    /// Whether it only prepares something on the host, so that it goes when nothing uses it.
    pub fn is_passive(&self) -> bool {
        matches!(
            self,
            Self::Fill(_) | Self::Pageable(..) | Self::Compute(..) | Self::Assume(_)
        )
    }

    /// The values that it reads.
    pub fn inputs(&self) -> Vec<Value> {
        match self {
            Self::Call(_) | Self::Status(..) | Self::Loop(..) => {
                let arguments = self.calls().iter().flat_map(|call| &call.arguments);
                arguments.flat_map(values_in).collect()
            }
            Self::Launch {
                function,
                stream,
                kernel,
            } => {
                let parameters = kernel.parameters.iter().map(|it| it.value);
                parameters.chain([*function, *stream]).collect()
            }
            Self::Fill(data) => {
                let words = match &data.buffer.contents {
                    Contents::Words(words, _) => &words[..],
                    _ => &[],
                };
                let values = words.iter().filter_map(|word| match *word {
                    Word::Number(_) => None,
                    Word::Halves(value) | Word::Quotient(value, _) => Some(value),
                });
                values.chain(data.pinned.map(Value::from)).collect()
            }
            Self::HostCopy { to, from, .. } => vec![*to, *from],
            Self::Compute(_, formula) => formula.inputs(),
            Self::Assume(assumption) => vec![assumption.got.into()],
            Self::Pageable(..) | Self::Inherit(_) | Self::Check(_) => Vec::new(),
        }
    }

    /// The slots, or members of them, that it gives a value.
    pub fn outputs(&self) -> Vec<(Slot, Option<&'static Field>)> {
        let arguments = self.calls().iter().flat_map(|call| &call.arguments);
        let results = arguments.filter_map(|argument| match *argument {
            Argument::Result(slot, member) => Some((slot, member)),
            _ => None,
        });
        let own = match self {
            Self::Status(_, slot, _) | Self::Pageable(slot, _) | Self::Compute(slot, _) => {
                Some(*slot)
            }
            Self::Fill(data) => Some(data.buffer.slot),
            _ => None,
        };
        results.chain(own.map(|slot| (slot, None))).collect()
    }

    /// Whether it only gives something back.
    pub fn is_release(&self) -> bool {
        let releases = |call: &Call| {
            matches!(call.arguments.first(), Some(Argument::Freed(_)))
                || call.function == Function::cuMemUnmap
        };
        !self.calls().is_empty() && self.calls().iter().all(releases)
    }

    /// The destination and source of a copy or a memset, and how many bytes it moves.
    pub fn transfer(&self) -> Option<(Value, Value, usize)> {
        use Function::*;
        let call = match self {
            Self::HostCopy { to, from, bytes } => return Some((*to, *from, *bytes)),
            Self::Call(call) => call,
            _ => return None,
        };
        let number = |place: usize| number(&call.arguments[place]);
        match call.function {
            cuMemcpyHtoD | cuMemcpyHtoDAsync | cuMemcpyDtoH | cuMemsetD8 => {
                Some((number(0), number(1), number(2).offset as usize))
            }
            cuMemcpy3D | cuMemcpy3DAsync => {
                let field = |name: &str| member(&call.arguments[0], name);
                let side = |side: &str| {
                    let kinds = ["Host", "Device", "Array"].map(|it| field(&format!("{side}{it}")));
                    let given = kinds.into_iter().find(|it| it.slot.is_some());
                    given.unwrap_or_default()
                };
                let sizes = ["WidthInBytes", "Height", "Depth"].map(|it| field(it).offset as usize);
                Some((side("dst"), side("src"), sizes.iter().product()))
            }
            _ => None,
        }
    }
}

fn values_in(argument: &Argument) -> Vec<Value> {
    match argument {
        Argument::Number(_, value) => vec![*value],
        Argument::Freed(slot) => vec![(*slot).into()],
        Argument::Struct(_) | Argument::Structs(_) => {
            let fields = argument.structs().iter().flat_map(|it| &it.fields);
            fields.map(|field| field.1).collect()
        }
        Argument::Array(_, _, values) | Argument::Parameters(values) => values.clone(),
        Argument::Result(..) | Argument::SizeOfText(_) | Argument::Null | Argument::Text(_) => {
            Vec::new()
        }
    }
}

/// The value of an argument that is a number or a handle.
pub fn number(argument: &Argument) -> Value {
    match *argument {
        Argument::Number(_, value) => value,
        Argument::Freed(slot) | Argument::Result(slot, _) => slot.into(),
        _ => Value::default(),
    }
}

/// A member of an argument that is a struct. One that is not given is 0.
pub fn member(argument: &Argument, name: &str) -> Value {
    let Argument::Struct(it) = argument else {
        return Value::default();
    };
    let found = it.fields.iter().find(|(field, _)| field.name == name);
    found.map_or(Value::default(), |field| field.1)
}

impl Claim {
    /// Whether it is about the field or code in this slot.
    pub fn reads(&self, slot: Slot) -> bool {
        matches!(self, Self::Field { got, .. } if got.0 == slot)
    }
}
