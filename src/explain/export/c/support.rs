//! The headers and helper functions that a program needs, and none that it does not.

use super::text;
use crate::{
    case::{Failure, Precision},
    device::{kernel::fill, lower::JUNK},
    explain::{diagnose::spell::Number, export::checks::Checks},
};

const HELPERS: &str = include_str!("helpers.c");
/// How long a call may take in a program whose finding is not a hang.
const USUAL_SECONDS: u32 = 120;
const COMPILE_SECONDS: u32 = 300;
/// The codes of device faults, which any later call may be the first to report (ERR-1).
const FAULT_CODES: std::ops::RangeInclusive<u32> = 700..=719;

pub fn includes(helpers: &str, body: &str) -> String {
    let mut lines = Vec::new();
    if body.contains("cuTexRef") || body.contains("SurfRef") {
        lines.push("#define CUDA_ENABLE_DEPRECATED /* texture references */");
    }
    if helpers.contains("alarm(") {
        lines.extend([
            "#define _POSIX_C_SOURCE 200809L",
            "#include <signal.h>",
            "#include <unistd.h>",
        ]);
    }
    lines.extend([
        "#include <cuda.h>",
        "#include <stdint.h>",
        "#include <stdio.h>",
        "#include <stdlib.h>",
        "#include <string.h>",
        "",
    ]);
    lines.join("\n")
}

/// The helpers that `body` uses, directly or through one another.
pub fn helpers(checks: Checks, most_ranges: usize, body: &str) -> String {
    let values = template_values(checks, most_ranges);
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
        if name == "check(" || body.contains(name) || chosen.contains(name) {
            let text = fill(text.trim_end(), &values);
            let is_short = text.lines().count() < 3;
            chosen.insert_str(0, &format!("{text}\n{}", if is_short { "" } else { "\n" }));
        }
    }
    chosen.trim_end().to_owned() + "\n"
}

fn template_values(checks: Checks, most_ranges: usize) -> Vec<(&'static str, String)> {
    let case = &checks.subject.case;
    let enter = if checks.watches_calls() {
        "enter(#call), "
    } else {
        ""
    };
    let (seconds, compile_seconds) = match checks.failure() {
        Some(Failure::Hang { seconds, .. }) => (
            (*seconds).clamp(2, 3600),
            (*seconds).clamp(COMPILE_SECONDS, 3600),
        ),
        _ => (USUAL_SECONDS, COMPILE_SECONDS),
    };
    let numbers: Vec<_> = case
        .fetches
        .iter()
        .map(|fetch| Number::of(case, fetch))
        .collect();
    let (format, value) = match numbers[0] {
        _ if numbers.iter().all(|&number| number == Number::Float) => ("%.9g", "as_float(got)"),
        Number::Signed => ("%d", "(int)got"),
        _ => ("%u", "got"),
    };
    let unless_nans = match case.kernel.arithmetic.map(|math| math.precision) {
        Some(Precision::Single) => {
            " && !(words[i] << 1 > 0xff000000 && (*first)[i] << 1 > 0xff000000) /* both NaN */"
        }
        Some(Precision::Double) => {
            " && !(words[i | 1] << 1 > 0xffe00000 && (*first)[i | 1] << 1 > 0xffe00000) /* both NaN */"
        }
        None => "",
    };
    vec![
        ("seconds", seconds.to_string()),
        ("compile_seconds", compile_seconds.to_string()),
        ("enter", enter.into()),
        ("junk", format!("{JUNK:#x}")),
        ("ranges", most_ranges.max(1).to_string()),
        ("width", case.schedule().width().to_string()),
        ("format", format.into()),
        ("value", value.into()),
        ("unless_nans", unless_nans.into()),
        ("check", check_macro(checks, enter)),
    ]
}

/// A failed call is the bug only if it is the finding's. Any other means "could not set up".
fn check_macro(checks: Checks, enter: &str) -> String {
    let is_bug = match checks.failure() {
        Some(Failure::Error { code, .. }) if FAULT_CODES.contains(code) => {
            format!(
                "code >= {} && code <= {}",
                FAULT_CODES.start(),
                FAULT_CODES.end()
            )
        }
        // An unknown error may be sticky too.
        Some(Failure::Error { code, .. }) if code > FAULT_CODES.end() => format!("code == {code}"),
        Some(Failure::Error { call, code }) => {
            let call = call
                .chars()
                .filter(char::is_ascii_alphanumeric)
                .chain(['(']);
            let call = &call.collect::<String>();
            format!(
                "code == {code} && !strncmp(#call, {}, {})",
                text::string(call),
                call.len()
            )
        }
        _ if enter.is_empty() => return "#define CHECK(call) check(call, #call, 0)".into(),
        _ => "0".into(),
    };
    format!(
        "#define CHECK(call) do {{ CUresult code = ({enter}(call)); check(code, #call, {is_bug}); }} while (0)"
    )
}
