//! C source text: indented lines, and literals that keep foreign text inert.

use crate::{
    case::{Float, printable},
    device::cuda::code,
};

pub const COLUMNS: usize = 120;

#[derive(Default)]
pub struct Code {
    pub text: String,
    depth: usize,
}

/// Adds a formatted line to a [`Code`].
macro_rules! put {
    ($code:expr, $($text:tt)+) => {{
        let line = format!($($text)+);
        $code.line(&line)
    }};
}
pub(super) use put;

impl Code {
    /// Braces at either end of a line set the indentation.
    pub fn line(&mut self, line: &str) {
        self.depth -= usize::from(line.starts_with('}'));
        let mut rest = line;
        let mut indent = "    ".repeat(self.depth);
        while let Some(cut) = break_point(rest, COLUMNS - indent.len()) {
            self.text += &format!("{indent}{}\n", &rest[..cut]);
            (rest, indent) = (&rest[cut + 1..], "    ".repeat(self.depth + 1));
        }
        self.text += format!("{indent}{rest}").trim_end();
        self.text.push('\n');
        self.depth += usize::from(line.ends_with('{'));
    }
}

/// The space at which to break a line that is too long: after the last comma that fits, or else
/// after an operator. None lies inside a string.
fn break_point(line: &str, room: usize) -> Option<usize> {
    let mut quoted = false;
    let pairs = line.as_bytes().get(..room + 1)?.windows(2).enumerate();
    let spaces = pairs.filter_map(|(index, pair)| {
        quoted ^= pair[0] == b'"';
        (pair[1] == b' ' && !quoted && b",:|&".contains(&pair[0]))
            .then_some((pair[0] == b',', index + 1))
    });
    spaces.max().map(|(_, index)| index)
}

/// Text that cannot end its comment, start another, or form a trigraph.
pub fn comment(text: &str) -> String {
    let mut safe = String::new();
    for next in printable(text).chars() {
        if matches!(
            (safe.chars().next_back(), next),
            (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')
        ) {
            safe.push(' ');
        }
        safe.push(next);
    }
    safe
}

pub fn string(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'\n' => "\\n".into(),
        b'"' | b'\\' | b'?' | ..b' ' | 0x7f.. => format!("\\{byte:03o}"),
        _ => char::from(byte).to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

pub fn float(value: Float) -> String {
    match value.get().is_finite() {
        true => format!("{:?}f", value.get()),
        false => format!("as_float({:#010x})", value.0),
    }
}

/// Small numbers in decimal, and bit patterns in hex.
pub fn word(bits: u32) -> String {
    if bits < 1 << 20 {
        bits.to_string()
    } else {
        format!("{bits:#010x}")
    }
}

pub fn signed(bits: u32) -> String {
    match bits.cast_signed() {
        // C reads -2147483648 as the negation of a `long`.
        i32::MIN => "INT32_MIN".into(),
        other => other.to_string(),
    }
}

/// A `CUresult` by its name in `cuda.h`, or as a number if texfuzz knows none.
pub fn code_name(result: u32) -> String {
    let described = code::describe(result);
    match described.split(['(', ')']).nth(1) {
        _ if result == code::SUCCESS => "CUDA_SUCCESS".into(),
        name => name.unwrap_or(&described).into(),
    }
}

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}
