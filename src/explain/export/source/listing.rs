//! The lines of a script, and the names of its variables. Other files spell the calls of each API.

use super::{
    line::{BYTES, Form, LENGTH, Line},
    text,
};
use crate::{
    case::{DataFiles, Float, Format},
    device::cuda::{
        call::{Field, Kind, Slot, Value},
        function::Call,
    },
    explain::export::script::{Action, Dropped, Flag, Script, Section, Statement},
    text::only_if,
};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// With more lists of calls than this, each gets a block, so that they share their stack space.
const MOST_OPEN_LISTS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cuda,
}

impl Language {
    pub const fn file(self) -> &'static str {
        match self {
            Self::C => "repro.c",
            Self::Cuda => "repro.cu",
        }
    }
}

/// What stands outside the body, and is shared by a test and its control.
#[derive(Default)]
pub struct Shared {
    /// The PTX of each module, or the source of each kernel with `$` for its name.
    pub kernels: Vec<String>,
    /// The name and body of each function that makes texels.
    pub patterns: BTreeMap<String, String>,
    pub files: DataFiles,
}

impl Shared {
    /// The name of a module's text or of a kernel: `stem`, `stem2` and so on.
    pub fn kernel(&mut self, stem: &str, text: &str) -> String {
        let known = self.kernels.iter().position(|it| it == text);
        let place = known.unwrap_or_else(|| {
            self.kernels.push(text.into());
            self.kernels.len() - 1
        });
        numbered(stem, place)
    }
}

pub fn numbered(stem: &str, place: usize) -> String {
    stem.to_owned() + &only_if(place > 0, (place + 1).to_string())
}

/// Why a script cannot be printed for the runtime API.
pub type Printed<T = ()> = Result<T, &'static str>;

pub struct Listing<'a> {
    pub script: &'a Script,
    pub language: Language,
    pub shared: &'a mut Shared,
    pub lines: Vec<Line>,
    /// Declarations that go before all other lines.
    pub top: Vec<Line>,
    /// The statement that is being printed.
    pub current: Option<&'a Statement>,
    /// By first slot.
    names: HashMap<u32, String>,
    names_taken: HashMap<String, usize>,
    /// The format and channels of each array, by which the runtime API counts.
    pub arrays: HashMap<u32, (Format, u32)>,
    pub on_heap: Vec<String>,
    /// The flags that a statement so far may have set.
    raised: BTreeSet<String>,
    /// The steps that have a variable for their first results.
    pub first_results: BTreeSet<usize>,
    /// The buffer that the latest loop of checks reads, and the number of lines at its end.
    pub last_check_loop: Option<(Slot, usize)>,
}

pub fn lines(
    script: &Script,
    dropped: &Dropped,
    language: Language,
    shared: &mut Shared,
) -> Printed<Vec<Line>> {
    let mut listing = Listing {
        script,
        language,
        shared,
        lines: Vec::new(),
        top: Vec::new(),
        current: None,
        names: HashMap::new(),
        names_taken: HashMap::new(),
        arrays: HashMap::new(),
        on_heap: Vec::new(),
        raised: BTreeSet::new(),
        first_results: BTreeSet::new(),
        last_check_loop: None,
    };
    // What lasts from case to case also lasts from round to round.
    let (once, each_round): (Vec<_>, Vec<_>) = (script.remaining(dropped).into_iter())
        .partition(|it| script.rounds > 1 && it.section == Section::Lasting);
    once.into_iter().try_for_each(|it| listing.statement(it))?;
    if script.rounds > 1 {
        let rounds = [script.rounds.to_string()];
        listing.put(
            "for (int round = 0; round < $ && !wrong; round++) {",
            rounds,
        );
    }
    let start = listing.lines.len();
    let lists: Vec<_> = each_round
        .chunk_by(|one, next| one.list == next.list)
        .collect();
    for list in &lists {
        let has_block = lists.len() > MOST_OPEN_LISTS;
        has_block.then(|| listing.put("{", []));
        list.iter().try_for_each(|it| listing.statement(it))?;
        for name in std::mem::take(&mut listing.on_heap) {
            (has_block || script.rounds > 1).then(|| listing.put(format!("free({name});"), []));
        }
        has_block.then(|| listing.put("}", []));
    }
    (script.rounds > 1).then(|| listing.put("}", []));
    listing.declare_flags(start);
    Ok([listing.top, listing.lines].concat())
}

fn spell(flag: Flag) -> String {
    match flag {
        Flag::Refused(index) => format!("refused[{index}]"),
        Flag::Lacked(index) => format!("lacked[{index}]"),
    }
}

impl<'a> Listing<'a> {
    fn statement(&mut self, statement: &'a Statement) -> Printed {
        self.current = Some(statement);
        match (&statement.action, self.language) {
            (Action::Call(call), _) => self.call(call)?,
            (&Action::Status(ref call, slot, allowed), _) => self.status(call, slot, allowed)?,
            (Action::Loop(times, calls), _) => {
                for (slot, _) in statement.action.outputs() {
                    self.slot(slot);
                }
                self.put("for (size_t i = 0; i < $; i++) {", [times.to_string()]);
                self.note(match calls.len() {
                    1 => format!("This call is made {times} times"),
                    all => format!("The {all} calls from this one on are made {times} times"),
                });
                calls.iter().try_for_each(|call| self.call(call))?;
                self.put("}", []);
            }
            (
                &Action::Launch {
                    function,
                    stream,
                    ref kernel,
                },
                Language::C,
            ) => self.driver_launch(function, stream, kernel),
            (
                &Action::Launch {
                    stream, ref kernel, ..
                },
                Language::Cuda,
            ) => self.runtime_launch(stream, kernel)?,
            (Action::Fill(data), _) => self.fill(data),
            (&Action::Pageable(slot, bytes), _) => {
                let name = self.slot(slot);
                self.put(format!("{name} = allocate($);"), [bytes.to_string()]);
                self.on_heap.push(name);
            }
            (&Action::HostCopy { to, from, bytes }, _) => {
                let unless = self.guard().map(|flag| format!("if (!{flag}) "));
                let [to, from] = [to, from].map(|it| self.number(Kind::HostAddress, it));
                let template = unless.unwrap_or_default() + "memcpy($, $, $);";
                self.put(template, [to, from, bytes.to_string()]);
            }
            (&Action::Compute(slot, ref formula), _) => self.compute(slot, formula),
            (Action::Assume(assumption), _) => self.assume(assumption),
            (&Action::Inherit(other), _) => {
                if self.raised.contains(&spell(other))
                    && let Some(own) = self.guard()
                {
                    self.put(format!("{own} |= {};", spell(other)), []);
                }
            }
            (Action::Check(check), _) => self.check(check)?,
        }
        Ok(())
    }

    fn call(&mut self, call: &Call) -> Printed {
        match self.language {
            Language::C => self.driver_call(call),
            Language::Cuda => self.runtime_call(call)?,
        }
        Ok(())
    }

    fn status(&mut self, call: &Call, slot: Slot, allowed: u32) -> Printed {
        let status = self.slot(slot);
        let (function, arguments) = match self.language {
            Language::C => (call.function.name(), self.driver_arguments(call)),
            Language::Cuda => self.runtime_form(call)?,
        };
        let text = format!(
            "{status} = {function}({})",
            text::list(vec!["$"; arguments.len()])
        );
        let is_checked = self.script.checks().any(|it| it.claim.reads(slot));
        let template = match self.guard() {
            None if is_checked => text + ";",
            None => format!("if (({text}) != {allowed}) CHECK({status});"),
            Some(flag) => format!("if (!{flag} && ({text}) != {allowed}) TRY({flag}, {status});"),
        };
        let form = Form::Statement(template, Some(function.into()));
        self.lines.push(Line::of(form, arguments));
        Ok(())
    }

    /// The flag that a failure of the current statement sets, unless it ends the program.
    pub fn guard(&mut self) -> Option<String> {
        let flag = spell(self.current?.guard?);
        self.raised.insert(flag.clone());
        Some(flag)
    }

    fn declare_flags(&mut self, start_of_round: usize) {
        for name in ["refused", "lacked"] {
            let indices = self.raised.iter().filter_map(|flag| {
                flag.strip_prefix(name)?
                    .trim_matches(['[', ']'])
                    .parse::<usize>()
                    .ok()
            });
            if let Some(last) = indices.max() {
                let form = Form::Declaration(format!("char {name}[$] = {{0}};"), name.into());
                let line = Line::new(form, [(LENGTH.into(), (last + 1).to_string())]);
                match name {
                    "refused" => self.lines.insert(start_of_round, line),
                    _ => self.top.push(line),
                }
            }
        }
    }

    pub fn put(&mut self, template: impl Into<String>, values: impl IntoIterator<Item = String>) {
        self.lines
            .push(Line::of(Form::Statement(template.into(), None), values));
    }

    /// Gives the last line a note for the report.
    pub fn note(&mut self, text: String) {
        if let Some(line) = self.lines.last_mut() {
            line.note = Some(text);
        }
    }

    /// A call whose failure is checked. `freed` is the handle that it gives back.
    pub fn put_call(&mut self, function: &str, arguments: Vec<String>, freed: Option<String>) {
        let call = format!("{function}({})", text::list(vec!["$"; arguments.len()]));
        let template = match (self.guard(), freed) {
            (Some(_), Some(handle)) => format!("RELEASE({handle}, {call});"),
            (Some(flag), None) => format!("TRY({flag}, {call});"),
            (None, _) => format!("CHECK({call});"),
        };
        let form = Form::Statement(template, Some(function.into()));
        self.lines.push(Line::of(form, arguments));
    }

    /// Declares a struct, and returns its address.
    pub fn put_struct(
        &mut self,
        c_type: &str,
        stem: &str,
        fields: Vec<(String, String)>,
    ) -> String {
        let name = self.fresh(stem);
        // Members of a union overwrite each other, so only structs that set the same ones are alike.
        let unions = ["res", "op", "resource", "subresource"];
        let members = fields.iter().filter_map(|(key, _)| {
            let parts: Vec<_> = key.split('.').collect();
            let union = parts.iter().position(|it| unions.contains(it))?;
            Some(parts[..=union + 1].join("."))
        });
        let members = BTreeSet::from_iter(members).into_iter().collect();
        let form = Form::Struct(c_type.into(), name.clone(), members);
        self.lines.push(Line::new(form, fields));
        format!("&{name}")
    }

    /// The next of `stem`, `stem2` and so on.
    pub fn fresh(&mut self, stem: &str) -> String {
        let taken = self.names_taken.entry(stem.into()).or_default();
        *taken += 1;
        numbered(stem, *taken - 1)
    }

    /// The name of the whole variable that a slot lies in. Its first use declares it, unless it
    /// is a buffer, which is declared as it is filled.
    pub fn name(&mut self, slot: Slot) -> String {
        let (first, variable) = self.script.variable(slot);
        if let Some(known) = self.names.get(&first) {
            return known.clone();
        }
        let is_struct = variable.c_type.starts_with("CUDA_");
        let name = self.fresh(match variable.name {
            own @ ("requirements" | "tiling") => own,
            _ if is_struct => "returned",
            "dump" => "read_back",
            other => other,
        });
        self.names.insert(first, name.clone());
        if variable.c_type.is_empty() {
            return name;
        }
        let (c_type, zeros) = match (self.language, variable.c_type) {
            (Language::C, "Cubin") => ("void *", " = {0}"),
            (Language::C, c_type) => (c_type, " = {0}"),
            (Language::Cuda, c_type) => (Self::runtime_type(c_type), " = {}"),
        };
        let is_guarded = self.current.is_some_and(|it| it.guard.is_some());
        let text = format!(
            "{c_type}{}{name}{}{};",
            only_if(!c_type.ends_with('*'), " "),
            only_if(variable.count > 1, format!("[{}]", variable.count)),
            only_if(is_struct || is_guarded, zeros)
        );
        let line = Line::of(Form::Declaration(text, name.clone()), []);
        let lasts = self
            .current
            .is_some_and(|it| it.section == Section::Lasting);
        match lasts && self.script.cases.len() > 1 {
            true => self.top.push(line),
            false => self.lines.push(line),
        }
        name
    }

    pub fn slot(&mut self, slot: Slot) -> String {
        let (name, (first, variable)) = (self.name(slot), self.script.variable(slot));
        match variable.count {
            1 => name,
            _ if slot.counted => format!("{name}[i]"),
            _ => format!("{name}[{}]", slot.index - first),
        }
    }

    pub fn member(&mut self, slot: Slot, member: Option<&Field>) -> String {
        self.slot(slot) + &member.map_or(String::new(), |field| format!(".{}", field.name))
    }

    pub fn value(&mut self, value: Value) -> String {
        let offset = (value.offset > 0 || value.slot.is_none()).then(|| value.offset.to_string());
        let stride = (value.stride > 0).then(|| format!("{} * i", value.stride));
        let terms = [value.slot.map(|slot| self.slot(slot)), offset, stride];
        terms.into_iter().flatten().collect::<Vec<_>>().join(" + ")
    }

    pub fn number(&mut self, kind: Kind, value: Value) -> String {
        let bytes = only_if(value.offset > 0 || value.slot.is_none(), BYTES);
        match kind {
            Kind::Float => text::float(Float(value.offset as u32)),
            Kind::Choice(name) | Kind::Flags(name) | Kind::Short(name) => name(value.offset as u32),
            Kind::HostAddress => bytes + &self.value(value),
            Kind::AnyAddress => format!("(CUdeviceptr){}", self.value(value)),
            Kind::Count | Kind::Wide => self.value(value),
        }
    }
}
