use serde::{Deserialize, Serialize};
use std::fmt;

/// An `f32` held as its bits, so that NaN payloads and signed zeros compare and survive.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Float(pub u32);

impl Float {
    pub const ZERO: Self = Self(0);

    pub const fn new(value: f32) -> Self {
        Self(value.to_bits())
    }

    pub const fn get(self) -> f32 {
        f32::from_bits(self.0)
    }
}

/// Prints the spelling of case files: the shortest exact decimal, or quoted bits if not finite.
impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.get().is_finite() {
            write!(f, "{:?}", self.get())
        } else {
            write!(f, "\"{:#010x}\"", self.0)
        }
    }
}

impl fmt::Debug for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
