//! A case as one C file that needs only `cuda.h` and the driver.

mod data;
mod descriptors;
mod getters;
mod launch;
mod memory;
mod pass;
mod support;
mod text;

use super::demand::Demand;
use crate::{
    case::{Binding, Case, Environment, Limits, Resource, Step},
    diagnose::{Subject, spell},
    kernel::Program,
    model,
    run::target_for,
};
use pass::Pass;
use std::collections::BTreeMap;
use text::{Code, list, put};

/// What the functions of a program share.
pub struct Globals {
    limits: Limits,
    capability: Option<u32>,
    has_streams: bool,
    /// Whether a reference may come to a case with the state of an earlier mipmapped bind.
    reuses_mipmapped_references: bool,
    /// A short program leaves its handles to the end of the process.
    cleans_up: bool,
    /// The PTX and compiler options of each module.
    modules: Vec<(String, Vec<(u32, usize)>)>,
    /// The name and body of each function that makes texels.
    patterns: BTreeMap<String, String>,
    /// How many expectations each step has.
    table_rows: BTreeMap<usize, usize>,
    most_ranges: usize,
}

impl Globals {
    fn new(demand: Demand) -> Self {
        let Subject {
            case,
            oracle,
            environment,
            ..
        } = demand.subject;
        let cases = || demand.cases();
        Self {
            limits: oracle.limits,
            capability: environment.as_ref().and_then(Environment::capability),
            has_streams: cases().any(|case| case.steps.contains(&Step::SwitchStream)),
            cleans_up: demand.rounds() > 1 || !case.earlier.is_empty() || demand.watches_calls(),
            reuses_mipmapped_references: (demand.rounds() > 1 || !case.earlier.is_empty())
                && cases()
                    .flat_map(|case| &case.textures)
                    .any(|texture| texture.layout.resource == Resource::Mipmapped),
            modules: Vec::new(),
            patterns: BTreeMap::new(),
            table_rows: BTreeMap::new(),
            most_ranges: 1,
        }
    }

    /// The kernel that the observed device was given.
    fn program(&self, case: &Case, binding: Binding) -> Program {
        let mut program = Program::new(case, binding);
        if let Some(target) = self
            .capability
            .and_then(|capability| target_for(case, capability))
        {
            program.kernel.compile.target = target;
        }
        program
    }

    fn module(&mut self, ptx: String, options: Vec<(u32, usize)>) -> usize {
        let module = (ptx, options);
        self.modules
            .iter()
            .position(|known| *known == module)
            .unwrap_or_else(|| {
                self.modules.push(module);
                self.modules.len() - 1
            })
    }

    /// With two streams, a copy must be queued to keep its place among the launches.
    fn copy_to_device(&self, to: &str, from: &str, bytes: &str) -> String {
        match self.has_streams {
            true => format!("cuMemcpyHtoDAsync({to}, {from}, {bytes}, stream)"),
            false => format!("cuMemcpyHtoD({to}, {from}, {bytes})"),
        }
    }
}

pub struct Reproducer {
    pub source: String,
    /// The PTX of the fetch kernel, for each binding that the program uses.
    pub kernels: Vec<String>,
}

/// `heading` is the paragraphs of the opening comment. The case breaks no requirement.
pub fn reproducer(subject: &Subject, heading: &[String]) -> Reproducer {
    let (case, demand) = (&subject.case, Demand::new(subject));
    let mut globals = Globals::new(demand);
    let mut body = tables(demand, &mut globals);
    let mut functions = Vec::new();
    for (index, earlier) in demand.earlier_cases().enumerate() {
        for &binding in earlier.bindings() {
            let name = format!("earlier_case{index}_through_{binding}");
            body += &Pass::new(&mut globals, earlier, binding, None).write(&name, !case.batched);
            body.push('\n');
            functions.push(name);
        }
    }
    let mut kernels = Vec::new();
    for binding in demand.bindings() {
        let name = format!("run_through_{binding}");
        body += &Pass::new(&mut globals, case, binding, Some(demand)).write(&name, true);
        body.push('\n');
        functions.push(name);
        kernels.push(globals.program(case, binding).ptx());
    }
    body += &main(demand, &functions);
    let body = patterns(&globals) + &body;
    let helpers = support::helpers(demand, &globals, &body);
    let includes = support::includes(&helpers, &body);
    let source = [opening(heading), includes, modules(&globals), helpers, body].join("\n");
    Reproducer { source, kernels }
}

fn opening(heading: &[String]) -> String {
    let usage = [
        "Build with `cc repro.c -lcuda`, and run as `./a.out [DEVICE]`.",
        "Exit status: 1 while the bug is there, 0 without it, 2 if the program could not set up.",
    ];
    let paragraphs = heading.iter().map(String::as_str).chain(usage);
    let lines: Vec<_> = paragraphs
        .flat_map(|text| spell::wrap(&text::comment(text), 105))
        .collect();
    format!("/* {}\n */", lines.join("\n * "))
}

fn modules(globals: &Globals) -> String {
    let mut code = Code::default();
    for (number, (ptx, _)) in globals.modules.iter().enumerate() {
        put!(code, "static CUmodule module{number};");
        let lines: Vec<_> = packed(ptx)
            .iter()
            .map(|line| text::string(&format!("{line}\n")))
            .collect();
        code.text += &format!(
            "static const char ptx{number}[] =\n    {};\n",
            lines.join("\n    ")
        );
    }
    code.text
}

/// The same PTX on fewer lines. Texture instructions keep theirs, so that they stand out.
fn packed(ptx: &str) -> Vec<String> {
    let is_routine = |line: &str| {
        let is_texture = ["tex.", "tld4.", "txq.", "sust."]
            .iter()
            .any(|name| line.trim_start().starts_with(name));
        line.starts_with(' ') && line.ends_with(';') && !is_texture && !line.contains("//")
    };
    let mut lines: Vec<String> = Vec::new();
    for line in ptx.lines().filter(|line| !line.is_empty()) {
        match lines.last_mut() {
            Some(last) if is_routine(last) && is_routine(line) && last.len() + line.len() < 108 => {
                *last += &format!("  {}", line.trim_start());
            }
            _ => lines.push(line.into()),
        }
    }
    lines
}

fn patterns(globals: &Globals) -> String {
    let mut code = Code::default();
    for (name, body) in &globals.patterns {
        put!(
            code,
            "static uint32_t {name}(uint64_t rank, uint64_t noise) {{"
        );
        [body, "}", ""].into_iter().for_each(|line| code.line(line));
    }
    code.text
}

/// The expected results of each launch, and a place for its first results.
fn tables(demand: Demand, globals: &mut Globals) -> String {
    let (case, mut code) = (&demand.subject.case, Code::default());
    if !demand.checks_values() {
        return code.text;
    }
    model::for_each_launch(case, |step, model| {
        if demand.compares_runs() {
            put!(code, "static uint32_t *first_results{step};");
        }
        let table = demand.expectations(step, model);
        if table.is_empty() {
            return;
        }
        put!(code, "static const struct expected expected{step}[] = {{");
        for row in &table {
            let number = spell::Number::of(case, &case.fetches[model.first_read(row.slot).fetch]);
            let ranges = list(
                row.ranges
                    .iter()
                    .map(|[first, last]| format!("{{{first:#010x}, {last:#010x}}}")),
            );
            let text = text::string(&number.ranges(&row.ranges));
            put!(
                code,
                "{{{}, {}, {text}, {}, {{{ranges}}}}},",
                row.slot,
                row.word,
                row.ranges.len()
            );
            globals.most_ranges = globals.most_ranges.max(row.ranges.len());
        }
        code.line("};");
        globals.table_rows.insert(step, table.len());
    });
    code.text + "\n"
}

fn main(demand: Demand, functions: &[String]) -> String {
    let mut code = Code::default();
    code.line("int main(int argc, char **argv) {");
    code.line("CUdevice device;");
    code.line("CUcontext context;");
    if demand.watches_calls() {
        code.line("setvbuf(stdout, NULL, _IOLBF, 0);");
    }
    code.line("SET_UP(cuInit(0));");
    code.line("SET_UP(cuDeviceGet(&device, argc > 1 ? atoi(argv[1]) : 0));");
    code.line("SET_UP(cuDevicePrimaryCtxRetain(&context, device));");
    code.line("SET_UP(cuCtxSetCurrent(context));");
    let rounds = demand.rounds();
    if rounds > 1 {
        put!(
            code,
            "for (int round = 0; round < {rounds} && !wrong; round++) {{"
        );
    }
    functions.iter().for_each(|name| put!(code, "{name}();"));
    if rounds > 1 {
        code.line("}");
    }
    code.line("puts(wrong ? \"FAIL\" : \"PASS\");");
    code.line("return wrong != 0;");
    code.line("}");
    code.text
}
