//! Calls that return a code in place of their work: `CALL=CODE`, `CALL=CODE+N` once N calls have
//! worked, and `CALL=CODE%N` for every Nth call.

use crate::device::cuda::function::Function;

pub struct FailingCall {
    name: &'static str,
    code: u32,
    after: u64,
    every: u64,
    calls: u64,
}

impl FailingCall {
    pub fn parse(entry: &str) -> Result<Self, String> {
        let (name, rest) = entry.split_once('=').unwrap_or_default();
        let known = Function::NAMES
            .iter()
            .find(|it| it.eq_ignore_ascii_case(name.trim()));
        let name = known.ok_or(format!("texfuzz makes no call named `{}`", name.trim()))?;
        let (rest, every) = rest.split_once('%').unwrap_or((rest, "1"));
        let (code, after) = rest.split_once('+').unwrap_or((rest, "0"));
        let read = || {
            Some(Self {
                name,
                code: code.trim().parse().ok()?,
                after: after.trim().parse().ok()?,
                every: every.trim().parse().ok().filter(|&every| every > 0)?,
                calls: 0,
            })
        };
        read().ok_or(format!(
            "`{entry}` is not of the form {name}=CODE, {name}=CODE+N or {name}=CODE%N"
        ))
    }

    /// Counts a call of the function with this versioned name, and gives its code if it fails.
    pub fn strikes(&mut self, symbol: &str) -> Option<u32> {
        if symbol.split('_').next() != Some(self.name) {
            return None;
        }
        self.calls += 1;
        let is_due = self.calls > self.after && self.calls.is_multiple_of(self.every);
        is_due.then_some(self.code)
    }
}
