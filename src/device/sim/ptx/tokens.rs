//! PTX text as words and punctuation.

use super::Parsed;

pub struct Tokens<'a> {
    rest: &'a str,
    /// Empty at the end of the text.
    ahead: &'a str,
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'%' | b'.' | b'$' | b'-' | b'"')
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Self {
            rest: text,
            ahead: "",
        };
        tokens.take();
        tokens
    }

    pub fn peek(&self) -> &'a str {
        self.ahead
    }

    pub fn take(&mut self) -> &'a str {
        let mut rest = self.rest.trim_ascii_start();
        while rest.starts_with("//") {
            let after = rest.split_once('\n').map_or("", |(_, after)| after);
            rest = after.trim_ascii_start();
        }
        let length = match rest.bytes().take_while(|&byte| in_word(byte)).count() {
            0 => rest.chars().next().map_or(0, char::len_utf8),
            word => word,
        };
        self.rest = &rest[length..];
        std::mem::replace(&mut self.ahead, &rest[..length])
    }

    /// Takes the next token if it is this one.
    pub fn skip(&mut self, token: &str) -> bool {
        self.ahead == token && !self.take().is_empty()
    }

    pub fn expect(&mut self, token: &str) -> Parsed {
        match self.take() {
            found if found == token => Ok(()),
            found => Err(format!("expected `{token}`, found `{found}`")),
        }
    }

    pub fn number(&mut self) -> Parsed<u64> {
        let token = self.take();
        number(token).ok_or_else(|| format!("expected a number, found `{token}`"))
    }

    pub fn bytes_left(&self) -> usize {
        self.rest.len()
    }
}

/// An integer, or the bits of a float written as `0f` or `0d` and hex digits.
pub fn number(token: &str) -> Option<u64> {
    match token.split_at_checked(2) {
        Some(("0x" | "0f" | "0d", digits)) => u64::from_str_radix(digits, 16).ok(),
        _ => token.parse::<i128>().ok().map(|value| value as u64),
    }
}
