//! The C type by which an exported program reads a buffer.

use crate::case::{Format, Values};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Float,
    /// With its size in bytes.
    Signed(usize),
    Unsigned(usize),
}

impl Element {
    pub const U32: Self = Self::Unsigned(4);

    /// Of a format's channels. Halves, and formats without whole channels, stay bits.
    pub fn of(format: Format) -> Self {
        match (format.channel_bytes(), format.facts().1) {
            _ if format == Format::F32 => Self::Float,
            (Some(bytes), Values::Signed) => Self::Signed(bytes),
            (bytes, _) => Self::Unsigned(bytes.unwrap_or(4)),
        }
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Float => 4,
            Self::Signed(bytes) | Self::Unsigned(bytes) => bytes,
        }
    }

    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - 8 * self.bytes())
    }

    pub fn c_type(self) -> String {
        match self {
            Self::Float => "float".into(),
            Self::Signed(bytes) => format!("int{}_t", 8 * bytes),
            Self::Unsigned(bytes) => format!("uint{}_t", 8 * bytes),
        }
    }

    pub fn value(self, bits: u32) -> f64 {
        let unused = 32 - 8 * self.bytes();
        match self {
            Self::Float => f32::from_bits(bits).into(),
            Self::Signed(_) => ((bits << unused).cast_signed() >> unused).into(),
            Self::Unsigned(_) => bits.into(),
        }
    }

    /// The shortest decimal that gives these bits back. A NaN shows its bits.
    pub fn spell(self, bits: u32) -> String {
        match (self, f32::from_bits(bits)) {
            (Self::Float, nan) if nan.is_nan() => format!("NaN ({bits:#010x})"),
            (Self::Float, value) => format!("{value:?}").trim_end_matches(".0").into(),
            _ => self.value(bits).to_string(),
        }
    }
}
