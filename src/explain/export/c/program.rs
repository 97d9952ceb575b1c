//! The parts of an exported program, put together.

use super::{
    listing::{Listing, strict_scopes},
    support,
    symbols::Symbols,
    text::{self, Code, list, put},
};
use crate::{
    device::{
        cuda::function::Function,
        lower::{self, Op},
    },
    explain::{
        diagnose::{Subject, spell},
        export::checks::Checks,
    },
    model,
};

pub struct Reproducer {
    pub source: String,
    /// The PTX of the fetch kernel, for each binding that the program uses.
    pub kernels: Vec<String>,
}

/// `heading` is the paragraphs of the opening comment. The case breaks no requirement. The program
/// calls the `lacking` setters only where they matter.
pub fn reproducer(subject: &Subject, heading: &[String], lacking: &[Function]) -> Reproducer {
    let checks = Checks::new(subject);
    let (case, target, mut symbols) = (checks.case(), checks.target(lacking), Symbols::default());
    let tables = tables(checks, &mut symbols) + &super::dumps::tables(checks, &mut symbols);
    let (cases, lists) = lower::sequence(&case, &target);
    let is_whole_of_main = lists.len() == 1 && checks.rounds() == 1;
    let last = lists.last().expect("a case has a list");
    // What the judged case needs must not be refused, whichever case first asks for it.
    let needed = strict_scopes(last, true);
    let needed = last.ops.iter().filter_map(|(scope, op)| match op {
        Op::Keep(kept, _) if needed[scope.0] => Some(kept),
        _ => None,
    });
    symbols.needed = needed.cloned().collect();
    let (mut functions, mut body, mut rest) = (Code::default(), Code::inside_braces(), &cases[..]);
    for (index, calls) in lists.iter().enumerate() {
        let own = rest.split_off(..calls.cases.len()).unwrap_or_default();
        let text = Listing::new(&mut symbols, calls, own, checks, rest.is_empty()).print();
        if is_whole_of_main {
            body.text += &text;
        } else {
            functions.text += &format!("static void run{index}(void) {{\n{text}}}\n\n");
        }
    }
    if !is_whole_of_main {
        put!(
            body,
            "for (int round = 0; round < {} && !wrong; round++) {{",
            checks.rounds()
        );
        (0..lists.len()).for_each(|index| put!(body, "run{index}();"));
        body.line("}");
    }
    let body = [
        patterns(&symbols),
        tables,
        symbols.declarations(),
        "\n".into(),
        functions.text,
        main(checks, &body.text),
    ]
    .concat();
    let helpers = support::helpers(checks, symbols.most_ranges, &body);
    let includes = support::includes(&helpers, &body);
    Reproducer {
        source: [opening(heading), includes, modules(&symbols), helpers, body].join("\n"),
        kernels: target.programs(&case).iter().map(|it| it.ptx()).collect(),
    }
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

fn modules(symbols: &Symbols) -> String {
    let module = |(number, ptx): (usize, &String)| {
        let lines: Vec<_> = packed(ptx)
            .iter()
            .map(|line| text::string(&format!("{line}\n")))
            .collect();
        format!(
            "static char ptx{number}[] =\n    {};\n",
            lines.join("\n    ")
        )
    };
    symbols.modules.iter().enumerate().map(module).collect()
}

/// The same PTX on fewer lines. Texture instructions keep theirs, so that they stand out.
fn packed(ptx: &str) -> Vec<String> {
    let is_routine = |line: &str| {
        let is_texture = ["tex.", "tld4.", "txq.", "suld.", "sust.", "sured.", "suq."]
            .iter()
            .any(|name| line.contains(&format!(" {name}")));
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

fn patterns(symbols: &Symbols) -> String {
    let function = |(name, value)| {
        format!(
            "static uint32_t {name}(uint64_t rank, uint64_t noise) {{\n    return {value};\n}}\n\n"
        )
    };
    symbols.patterns.iter().map(function).collect()
}

/// The expected results of each launch, and a place for its first results.
fn tables(checks: Checks, symbols: &mut Symbols) -> String {
    let (case, mut code) = (&checks.subject.case, Code::default());
    if !checks.checks_values() {
        return code.text;
    }
    model::for_each_launch(case, |step, model| {
        if checks.compares_runs() {
            put!(code, "static uint32_t *first_results{step};");
        }
        let table = checks.expectations(step, model);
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
            symbols.most_ranges = symbols.most_ranges.max(row.ranges.len());
        }
        code.line("};");
        symbols.table_rows.insert(step, table.len());
    });
    code.text
}

fn main(checks: Checks, body: &str) -> String {
    let unbuffered = if checks.watches_calls() {
        "    setvbuf(stdout, NULL, _IOLBF, 0);\n"
    } else {
        ""
    };
    format!(
        "int main(int argc, char **argv) {{
    CUdevice device;
    CUcontext context;
{unbuffered}    SET_UP(cuInit(0));
    SET_UP(cuDeviceGet(&device, argc > 1 ? atoi(argv[1]) : 0));
    SET_UP(cuDevicePrimaryCtxRetain(&context, device));
    SET_UP(cuCtxSetCurrent(context));
{body}    puts(wrong ? \"FAIL\" : \"PASS\");
    return wrong != 0;
}}
"
    )
}
