//! Which of a kernel's parameters are objects.
//!
//! NVIDIA's handles are small numbers, so a size or a count often equals one. A parameter counts
//! as an object only if the kernel's PTX or its C++ signature says so.

use crate::tools::capture::{
    journal::Launch,
    log::{ParameterPlace, Word},
};
use cpp_demangle::{DemangleOptions, Symbol};
use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

/// The type behind `cudaTextureObject_t` and `cudaSurfaceObject_t`. On Linux, `size_t` and
/// `uint64_t` are another.
const HANDLE_TYPE: &str = "unsigned long long";
const TEXTURE_INSTRUCTIONS: [&str; 7] = ["tex", "tld4", "txq", "suld", "sust", "sured", "suq"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// Nothing but its value speaks for an object.
    Value,
    /// It has an object's type, and has held an object's handle in every launch of the kernel.
    Type,
    /// The kernel's PTX fetches through it.
    Code,
}

fn demangle(symbol: &str, options: DemangleOptions) -> Option<String> {
    // The crate also reads a bare type, so that a kernel named `f` would become `float`.
    let parsed = Symbol::new(symbol)
        .ok()
        .filter(|_| symbol.starts_with("_Z"))?;
    parsed.demangle_with_options(&options).ok()
}

/// A kernel's name as its author wrote it.
pub fn demangled(symbol: &str) -> String {
    let options = DemangleOptions::new().no_params().no_return_type();
    demangle(symbol, options).unwrap_or_else(|| symbol.into())
}

/// The types in the last parentheses of a signature.
fn parameter_types(signature: &str) -> Vec<&str> {
    let (mut types, mut depth, mut end) = (Vec::new(), 0, signature.len().saturating_sub(1));
    for (at, symbol) in signature.char_indices().rev() {
        if depth == 1 && matches!(symbol, ',' | '(') {
            types.insert(0, signature[at + 1..end].trim());
            end = at;
        }
        depth += i32::from(matches!(symbol, ')' | '>')) - i32::from(matches!(symbol, '(' | '<'));
        if depth <= 0 {
            break;
        }
    }
    types
}

/// The parameter list and the body of a kernel.
pub fn entry<'a>(ptx: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    let mut entries = ptx.split(".entry").skip(1);
    let rest = entries.find_map(|it| {
        it.trim_start()
            .strip_prefix(name)?
            .trim_start()
            .strip_prefix('(')
    })?;
    let (parameters, body) = rest.split_once(')')?;
    Some((parameters, body.split(".func").next()?))
}

/// The parameters that a texture or surface instruction takes its object from. One that reaches
/// it through memory, a call or a choice is missed.
fn fetched_through(parameters: &str, body: &str) -> Vec<ParameterPlace> {
    let names: Vec<_> = (parameters.split(','))
        .filter_map(|it| it.split('[').next()?.split_whitespace().last())
        .collect();
    let (mut held, mut fetched) = (HashMap::new(), Vec::new());
    let lines = body
        .lines()
        .flat_map(|line| line.split("//").next().unwrap_or_default().split(';'));
    for statement in lines {
        let words = statement.split(|it: char| it.is_whitespace() || ",{}[]".contains(it));
        let words: Vec<_> = words
            .filter(|it| !it.is_empty() && !it.starts_with('@') && !it.ends_with(':'))
            .collect();
        let [opcode, target, source, ..] = words[..] else {
            continue;
        };
        let stem = opcode.split('.').next().unwrap_or_default();
        if TEXTURE_INSTRUCTIONS.contains(&stem) {
            let object = statement
                .split('[')
                .nth(1)
                .and_then(|it| it.split([',', ']']).next());
            fetched
                .extend(object.and_then(|register| held.get(register.trim()).copied().flatten()));
        } else if opcode.starts_with("ld.param") && opcode.ends_with("64") {
            let (name, offset) = source.split_once('+').unwrap_or((source, "0"));
            let place = names
                .iter()
                .position(|it| *it == name)
                .zip(offset.parse().ok());
            held.insert(
                target,
                place.map(|(index, offset)| ParameterPlace {
                    parameter: index as u32,
                    offset,
                }),
            );
        } else {
            held.insert(
                target,
                held.get(source)
                    .copied()
                    .flatten()
                    .filter(|_| stem == "mov"),
            );
        }
    }
    fetched
}

#[derive(Default)]
pub struct Kernel {
    symbol: String,
    pub name: String,
    fetched: Vec<ParameterPlace>,
    /// The parameters of an object's type that have held a handle in every launch so far.
    typed: Vec<ParameterPlace>,
    /// The handles that they held while the object and its memory were alive.
    pub held_alive: HashSet<(ParameterPlace, u64)>,
}

impl Kernel {
    fn new(symbol: &str, ptx: Option<&str>) -> Self {
        let (name, code) = (demangled(symbol), ptx.and_then(|ptx| entry(ptx, symbol)));
        let signature = demangle(symbol, DemangleOptions::new()).unwrap_or_default();
        let may_fetch = |(_, body): (&str, &str)| {
            body.contains("call")
                || TEXTURE_INSTRUCTIONS
                    .iter()
                    .any(|it| body.contains(&format!("{it}.")))
        };
        let typed = (0..)
            .zip(parameter_types(&signature))
            .filter(|(_, it)| *it == HANDLE_TYPE && code.is_none_or(may_fetch));
        Self {
            symbol: symbol.into(),
            fetched: code.map_or(Vec::new(), |(parameters, body)| {
                fetched_through(parameters, body)
            }),
            typed: typed
                .map(|(parameter, _)| ParameterPlace {
                    parameter,
                    offset: 0,
                })
                .collect(),
            name,
            held_alive: HashSet::new(),
        }
    }

    pub fn evidence(&self, place: ParameterPlace) -> Evidence {
        if self.fetched.contains(&place) {
            Evidence::Code
        } else if self.typed.contains(&place) {
            Evidence::Type
        } else {
            Evidence::Value
        }
    }
}

#[derive(Default)]
pub struct Kernels {
    /// The PTX of each module that was loaded from it.
    pub modules: HashMap<u64, Rc<str>>,
    /// The name and module of each function that was looked up.
    sought: HashMap<u64, (String, Option<Rc<str>>)>,
    launched: HashMap<u64, Kernel>,
}

impl Kernels {
    pub fn found(&mut self, function: u64, module: u64, name: &str) {
        let new = (name.to_owned(), self.modules.get(&module).cloned());
        // Some programs look a kernel up again before each launch.
        if self.sought.get(&function) != Some(&new) {
            self.sought.insert(function, new);
            self.launched.remove(&function);
        }
    }

    /// `handles` are those of the launch's words that equal the handle of an object.
    pub fn launch(&mut self, launch: &Launch, handles: &[Word]) -> &mut Kernel {
        // A function's handle may have been given to another kernel since it was looked up.
        let sought =
            (self.sought.get(&launch.function)).filter(|it| ["", &it.0].contains(&launch.kernel));
        let (symbol, ptx) =
            sought.map_or((launch.kernel, None), |(name, ptx)| (name, ptx.as_deref()));
        let kernel = self.launched.entry(launch.function).or_default();
        if kernel.symbol != symbol {
            *kernel = Kernel::new(symbol, ptx);
        }
        kernel
            .typed
            .retain(|place| handles.iter().any(|word| word.place == *place));
        kernel
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn objects(symbol: &str, ptx: Option<&str>, evidence: Evidence) -> Vec<(u32, u32)> {
        let kernel = Kernel::new(symbol, ptx);
        let places = (0..5).flat_map(|parameter| [(parameter, 0), (parameter, 8)]);
        let has_it = |&(parameter, offset): &_| {
            kernel.evidence(ParameterPlace { parameter, offset }) == evidence
        };
        places.filter(has_it).collect()
    }

    #[test]
    fn a_signature_tells_an_object_from_a_size() {
        assert_eq!(demangled("_Z4blurPfym"), "blur");
        assert_eq!(demangled("f"), "f");
        assert_eq!(objects("_Z4blurPfym", None, Evidence::Type), [(1, 0)]);
        // void (anonymous namespace)::scale<2, unsigned long long>(Pair<int, int>, unsigned long long, unsigned long long*)
        let template = "_ZN12_GLOBAL__N_15scaleILi2EyEEv4PairIiiET0_Py";
        assert_eq!(
            demangled(template),
            "(anonymous namespace)::scale<2, unsigned long long>"
        );
        assert_eq!(objects(template, None, Evidence::Type), [(1, 0)]);
        assert_eq!(objects("blur", None, Evidence::Type), []);
    }

    #[test]
    fn ptx_shows_the_parameters_that_are_fetched_through() {
        let ptx = "
            .visible .entry _Z4seedy(.param .u64 a) { ld.param.u64 %rd1, [a]; st.global.u64 [%rd2], %rd1; }
            .visible .entry blur_wide(.param .u64 t) { ld.param.u64 %rd1, [t]; txq.width.b32 %r1, [%rd1]; }
            .visible .entry blur(
                .param .u64 blur_param_0,
                .param .align 8 .b8 blur_param_1[16],
                .param .u64 blur_param_2
            ) {
                ld.param.u64 %rd1, [blur_param_0]; // tex.1d.v4.f32.f32 {%f1, %f2, %f3, %f4}, [%rd1, {%f5}];
                ld.param.u64 %rd2, [blur_param_1+8];
                ld.param.u64 %rd3, [blur_param_2];
                mov.b64 %rd4, %rd2;
                add.s64 %rd3, %rd3, 1;
            $L__BB0_1:
                @%p1 tex.2d.v4.f32.f32 {%f1, %f2, %f3, %f4}, [%rd4, {%f5, %f6}];
                sust.b.1d.b32.trap [%rd3, {%r1}], {%r2};
            }";
        assert_eq!(objects("blur", Some(ptx), Evidence::Code), [(1, 8)]);
        assert_eq!(objects("blur_wide", Some(ptx), Evidence::Code), [(0, 0)]);
        assert_eq!(objects("_Z4seedy", Some(ptx), Evidence::Type), []);
    }
}
