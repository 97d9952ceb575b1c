//! C source text: indented lines, and literals that keep foreign text inert.

use crate::case::{Float, printable};

const COLUMNS: usize = 110;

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
    pub fn inside_braces() -> Self {
        Self {
            text: String::new(),
            depth: 1,
        }
    }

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

    /// Puts a routine statement on the last line, if that is one of its `kind` and has room.
    pub fn join(&mut self, kind: impl Fn(&str) -> bool, statement: &str) {
        let last = self.text.lines().next_back().unwrap_or_default();
        if kind(last) && last.len() + statement.len() + 2 <= COLUMNS {
            self.text.pop();
            self.text += &format!("  {statement}\n");
        } else {
            self.line(statement);
        }
    }

    /// Opens a loop, unless its body runs once. The counter is `i`.
    pub fn repeat(&mut self, times: u32) {
        if times != 1 {
            put!(self, "for (size_t i = 0; i < {times}; i++) {{");
        }
    }

    pub fn end_repeat(&mut self, times: u32) {
        if times != 1 {
            self.line("}");
        }
    }
}

/// The space after the last comma that fits and lies outside strings, if the line is too long.
fn break_point(line: &str, room: usize) -> Option<usize> {
    let (mut quoted, mut found) = (false, None);
    for (index, pair) in line.as_bytes().get(..room + 1)?.windows(2).enumerate() {
        quoted ^= pair[0] == b'"';
        if pair == b", " && !quoted {
            found = Some(index + 1);
        }
    }
    found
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

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}
