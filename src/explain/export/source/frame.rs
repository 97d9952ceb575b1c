//! A whole program: the body of its test and its control, with the helpers that it uses and no others.

use super::{
    claims,
    line::{self, Form, Line},
    listing::{self, Language, Printed, Shared, numbered},
    text::{self, Code, code_name, put},
};
use crate::{
    case::{DataFiles, Failure, Precision, UNWRITTEN},
    device::{kernel::fill, lower::JUNK},
    explain::{
        diagnose::spell,
        export::{
            checks::Checks,
            script::{Dropped, Script},
        },
    },
    text::only_if,
};

const HELPERS: &str = include_str!("helpers.c");
const MARGINS: &str = include_str!("margins.c");
const PAGE_BYTES: usize = 4096;
/// How long a call may take in a program whose finding is not a hang.
const USUAL_SECONDS: u32 = 120;
const COMPILE_SECONDS: u32 = 300;
/// The codes of device faults, which any later call may be the first to report (ERR-1).
const FAULT_CODES: std::ops::RangeInclusive<u32> = 700..=719;
/// A program with more checks than this prints only those that fail.
const MOST_CHECKS_PRINTED: usize = 8;

/// The test or the control of a program.
#[derive(Clone, Copy)]
pub struct Half<'a> {
    pub script: &'a Script,
    pub dropped: &'a Dropped,
}

#[derive(Clone)]
pub struct Program {
    pub language: Language,
    /// All but the opening comment.
    pub code: String,
    /// The body, or the test's if the control has one of its own.
    pub lines: Vec<Line>,
    pub shares_body: bool,
    pub has_control: bool,
    /// The PTX of each module of a C program.
    pub modules: Vec<String>,
    pub files: DataFiles,
}

impl Program {
    /// `heading` is the first paragraphs of the opening comment.
    pub fn source(&self, heading: &[String]) -> String {
        let usage = format!(
            "{}. It exits 1 while the bug is there, 0 without it, and 2 if it could not check.",
            match self.language {
                Language::C => "cc repro.c -lcuda && ./a.out",
                Language::Cuda => "nvcc -arch=native repro.cu && ./a.out",
            }
        );
        let paragraphs = heading.iter().chain([&usage]);
        let lines: Vec<_> = paragraphs
            .flat_map(|text| spell::wrap(&text::comment(text), text::COLUMNS - 6))
            .collect();
        format!("/* {} */\n{}", lines.join("\n * "), self.code)
    }
}

/// `files` are those that the case's own file has put beside it.
pub fn program(
    language: Language,
    checks: Checks,
    test: Half,
    control: Option<Half>,
    files: &DataFiles,
) -> Printed<Program> {
    let mut shared = Shared {
        files: files.clone(),
        ..Shared::default()
    };
    let mut list = |half: Half| {
        let mut lines = listing::lines(half.script, half.dropped, language, &mut shared)?;
        claims::inline_checks(&mut lines);
        Ok(lines)
    };
    let (own, other) = (list(test)?, control.map(&mut list).transpose()?);
    let merged = other.as_ref().and_then(|other| line::merge(&own, other));
    let (mut code, is_cpp) = (Code::default(), language == Language::Cuda);
    let mut function = |head: &str, label: Option<&str>, lines: &[Line], is_numbered: bool| {
        put!(code, "static int {head} {{");
        label.inspect(|label| put!(code, "puts({label});"));
        print_body(&mut code, lines, is_cpp, is_numbered);
        match checks.failure().filter(|it| it.call().is_some()) {
            Some(_) => ["puts(\"right: every call succeeded\");", "return 0;"]
                .iter()
                .for_each(|it| code.line(it)),
            None if lines
                .last()
                .is_some_and(|it| it.form == Form::Statement(claims::RETURN.into(), None)) => {}
            None => code.line("return wrong != 0;"),
        }
        ["}", ""].iter().for_each(|it| code.line(it));
    };
    let runs = match (&merged, &other) {
        (Some(merged), _) => {
            function(
                "run(int control)",
                Some("control ? \"Control:\" : \"Test:\""),
                merged,
                !is_cpp,
            );
            [Some("run(1)"), Some("run(0)")]
        }
        (None, Some(other)) => {
            function("test(void)", Some("\"Test:\""), &own, !is_cpp);
            function("control(void)", Some("\"Control:\""), other, false);
            [Some("control()"), Some("test()")]
        }
        (None, None) => {
            function("test(void)", None, &own, !is_cpp);
            [None, Some("test()")]
        }
    };
    print_main(&mut code, language, checks, runs);
    let body = patterns(&shared) + &code.text;
    let is_talkative = test.script.checks().count() <= MOST_CHECKS_PRINTED
        && checks.rounds() * checks.case().launch.repeats as usize == 1;
    let margins = checks.heap_overflow().map_or(String::new(), |bytes| {
        let margin = bytes.next_multiple_of(PAGE_BYTES).to_string();
        fill(MARGINS, &[("margin", &margin)]) + "\n"
    });
    let helpers = margins + &helpers(&template_values(language, checks, is_talkative), &body);
    let kernels = match language {
        Language::C => modules(&shared.kernels),
        Language::Cuda => {
            let named = |(place, text): (usize, &String)| {
                text.replace('$', &numbered("kernel", place)) + "\n"
            };
            shared.kernels.iter().enumerate().map(named).collect()
        }
    };
    let rest = [helpers, kernels, body].concat();
    Ok(Program {
        language,
        code: includes(language, &rest) + &rest,
        shares_body: merged.is_some(),
        has_control: other.is_some(),
        lines: merged.unwrap_or(own),
        modules: if is_cpp { Vec::new() } else { shared.kernels },
        files: shared.files,
    })
}

/// The calls of the test get the numbers that they have in the report.
fn print_body(code: &mut Code, lines: &[Line], is_cpp: bool, is_numbered: bool) {
    let mut steps = 1..;
    for line in lines {
        let is_step = is_numbered && line.in_test && line.function().is_some();
        let number = is_step.then(|| steps.next()).flatten();
        let comment = number.map_or(String::new(), |number| format!(" /* step {number} */"));
        line.code(is_cpp)
            .into_iter()
            .for_each(|text| code.line(&(text + &comment)));
    }
}

/// The control comes first, since the test may leave the context unusable.
fn print_main(
    code: &mut Code,
    language: Language,
    checks: Checks,
    [control, test]: [Option<&str>; 2],
) {
    code.line("int main(int argc, char **argv) {");
    let set_up: &[&str] = match language {
        Language::C => &[
            "CUdevice device;",
            "CUcontext context;",
            "CHECK(cuInit(0));",
            "CHECK(cuDeviceGet(&device, argc > 1 ? atoi(argv[1]) : 0));",
            "CHECK(cuDevicePrimaryCtxRetain(&context, device));",
            "CHECK(cuCtxSetCurrent(context));",
        ],
        Language::Cuda => &["CHECK(cudaSetDevice(argc > 1 ? atoi(argv[1]) : 0));"],
    };
    set_up.iter().for_each(|line| code.line(line));
    control.inspect(|control| {
        put!(
            code,
            "if ({control}) return 2; /* The control must pass. */"
        )
    });
    if checks.failure().is_some_and(|it| it.call().is_some()) {
        code.line("testing = 1;");
    }
    test.inspect(|test| put!(code, "return {test};"));
    code.line("}");
}

/// Each module's PTX as a string, with one statement a line. Two that differ in one line share the rest.
fn modules(all: &[String]) -> String {
    let quoted = |ptx: &String| -> Vec<String> {
        let spread = ptx.replace(";  ", ";\n    ");
        let lines = spread.lines().filter(|line| !line.trim().is_empty());
        lines
            .map(|line| text::string(&format!("{line}\n")))
            .collect()
    };
    let all: Vec<_> = all.iter().map(quoted).collect();
    if let [one, other] = &all[..]
        && one.len() == other.len()
        && let [place] = Vec::from_iter((0..one.len()).filter(|&it| one[it] != other[it]))[..]
    {
        let mut shared = one.clone();
        shared[place] = "line".into();
        let (shared, one, other) = (shared.join(" \\\n    "), &one[place], &other[place]);
        return format!(
            "#define PTX(line) \\\n    {shared}\nstatic char ptx[] = PTX({one});\nstatic char ptx2[] = PTX({other});\n\n"
        );
    }
    let module = |(place, lines): (usize, &Vec<String>)| {
        format!(
            "static char {}[] =\n    {};\n\n",
            numbered("ptx", place),
            lines.join("\n    ")
        )
    };
    all.iter().enumerate().map(module).collect()
}

fn patterns(shared: &Shared) -> String {
    let function = |(name, body)| {
        format!("static uint32_t {name}(uint64_t rank, uint64_t noise) {{\n    {body}\n}}\n\n")
    };
    shared.patterns.iter().map(function).collect()
}

fn includes(language: Language, rest: &str) -> String {
    let uses = |names: &[&str]| names.iter().any(|name| rest.contains(name));
    let lines = [
        (
            uses(&["TexRef", "SurfRef"]),
            "#define CUDA_ENABLE_DEPRECATED /* texture references */",
        ),
        (uses(&["alarm("]), "#define _POSIX_C_SOURCE 200809L"),
        (language == Language::C, "#include <cuda.h>"),
        (uses(&["malloc_usable_size("]), "#include <malloc.h>"),
        (uses(&["alarm("]), "#include <signal.h>"),
        (
            language == Language::Cuda && uses(&["_t ", "_t *"]),
            "#include <stdint.h>",
        ),
        (true, "#include <stdio.h>"),
        (true, "#include <stdlib.h>"),
        (
            uses(&["memcpy(", "memset(", "strncmp("]),
            "#include <string.h>",
        ),
        (uses(&["alarm("]), "#include <unistd.h>"),
    ];
    let lines = lines
        .iter()
        .filter(|line| line.0)
        .map(|line| format!("{}\n", line.1));
    lines.collect::<String>() + "\n"
}

/// The helpers that `body` uses, directly or through one another.
fn helpers(values: &[(&str, String)], body: &str) -> String {
    let values: Vec<_> = values
        .iter()
        .map(|(name, value)| (*name, value.as_str()))
        .collect();
    let mut chosen = String::new();
    for part in HELPERS
        .rsplit("//@ ")
        .filter(|part| !part.starts_with("//"))
    {
        let (name, text) = part.split_once('\n').unwrap_or_default();
        if body.contains(name) || chosen.contains(name) {
            let text = fill(text.trim_end(), &values);
            chosen.insert_str(
                0,
                &format!("{text}\n{}", only_if(text.lines().count() > 2, "\n")),
            );
        }
    }
    chosen.trim_end().to_owned() + "\n\n"
}

fn template_values(
    language: Language,
    checks: Checks,
    is_talkative: bool,
) -> Vec<(&'static str, String)> {
    let (seconds, compile_seconds) = match checks.failure() {
        Some(Failure::Hang { seconds, .. }) => (
            (*seconds).clamp(2, 3600),
            (*seconds).clamp(COMPILE_SECONDS, 3600),
        ),
        _ => (USUAL_SECONDS, COMPILE_SECONDS),
    };
    let call = match checks.failure() {
        Some(Failure::Hang { .. } | Failure::Crash { .. }) => "(enter(#call), call)",
        _ => "call",
    };
    let unless_nans = match checks.case.kernel.arithmetic.map(|math| math.precision) {
        Some(Precision::Single) => {
            " && !(words[i] << 1 > 0xff000000 && (*first)[i] << 1 > 0xff000000) /* both NaN */"
        }
        Some(Precision::Double) => {
            " && !(words[i | 1] << 1 > 0xffe00000 && (*first)[i | 1] << 1 > 0xffe00000) /* both NaN */"
        }
        None => "",
    };
    let name_of = match language {
        Language::C => {
            "static const char *name_of(CUresult status) {\n    const char *name;\n    \
            return cuGetErrorName(status, &name) ? \"an unknown code\" : name;\n}"
        }
        Language::Cuda => "#define name_of cudaGetErrorName",
    };
    vec![
        ("seconds", seconds.to_string()),
        ("compile_seconds", compile_seconds.to_string()),
        ("call", call.into()),
        ("check", check_function(language, checks)),
        (
            "status",
            ["CUresult", "cudaError_t"][language as usize].into(),
        ),
        ("name_of", name_of.into()),
        ("junk", format!("{JUNK:#x}")),
        ("unwritten", format!("{UNWRITTEN:#x}")),
        ("unless_nans", unless_nans.into()),
        (
            "quiet",
            only_if(!is_talkative, "    if (is_right || wrong >= 16) return;\n"),
        ),
    ]
}

/// A failed call is the bug only if it is the finding's. Any other means "could not check".
fn check_function(language: Language, checks: Checks) -> String {
    let (start, success, name) = match language {
        Language::C => (
            "    const char *name;\n",
            "CUDA_SUCCESS",
            "cuGetErrorName(status, &name) ? \"an unknown code\" : name",
        ),
        Language::Cuda => ("", "cudaSuccess", "cudaGetErrorName(status)"),
    };
    let is_bug = match (checks.failure(), language) {
        (Some(Failure::Error { code, .. }), _) if FAULT_CODES.contains(code) => Some(format!(
            "status >= {} && status <= {}",
            FAULT_CODES.start(),
            FAULT_CODES.end()
        )),
        // An unknown error may be sticky too.
        (Some(Failure::Error { code, .. }), _) if code > FAULT_CODES.end() => {
            Some(format!("status == {code}"))
        }
        (Some(&Failure::Error { ref call, code }), _) => {
            let (call, code) = match language {
                Language::C => (
                    call.replace(|it: char| !it.is_ascii_alphanumeric(), ""),
                    code_name(code),
                ),
                Language::Cuda => ("cudaCreateTextureObject".into(), code.to_string()),
            };
            Some(format!(
                "status == {code} && !strncmp(call, \"{call}(\", {})",
                call.len() + 1
            ))
        }
        _ => None,
    };
    let ending = match is_bug {
        Some(is_bug) => format!(
            "    int is_bug = testing && {is_bug};\n    printf(\"%s %s returned %s\\n\", is_bug ? \"WRONG\" : \"Could not check:\", call,\n        {name});\n    exit(is_bug ? 1 : 2);"
        ),
        None => format!(
            "    printf(\"Could not check: %s returned %s\\n\", call, {name});\n    exit(2);"
        ),
    };
    format!(
        "static void check($status status, const char *call) {{\n{start}    if (status == {success}) return;\n{ending}\n}}"
    )
}
