//! Texel formats.

use super::{ResultType, named_enum};

named_enum!(Format {
    F32 = "f32",
    U8 = "u8",
    U32 = "u32",
    S32 = "s32",
    U16 = "u16",
    S8 = "s8",
    S16 = "s16",
    F16 = "f16",
    Unorm8 = "unorm8",
    Snorm8 = "snorm8",
    Unorm16 = "unorm16",
    Snorm16 = "snorm16",
    Unorm1010102 = "unorm-10-10-10-2",
    Bc1 = "bc1",
    Bc1Srgb = "bc1-srgb",
    Bc2 = "bc2",
    Bc2Srgb = "bc2-srgb",
    Bc3 = "bc3",
    Bc3Srgb = "bc3-srgb",
    Bc4 = "bc4",
    Bc4Signed = "bc4-signed",
    Bc5 = "bc5",
    Bc5Signed = "bc5-signed",
    Bc6h = "bc6h",
    Bc6hSigned = "bc6h-signed",
    Bc7 = "bc7",
    Bc7Srgb = "bc7-srgb",
});

use Format::*;

impl Format {
    pub fn is_plain(self) -> bool {
        self <= F16
    }

    /// Whether texels are stored in blocks of 4×4.
    pub fn is_compressed(self) -> bool {
        self >= Bc1
    }

    pub fn is_srgb(self) -> bool {
        matches!(self, Bc1Srgb | Bc2Srgb | Bc3Srgb | Bc7Srgb)
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, S8 | S16 | S32 | Snorm8 | Snorm16)
    }

    /// Whether `read_as_integer` chooses between integers and promoted floats.
    pub fn is_promotable(self) -> bool {
        matches!(self, U8 | S8 | U16 | S16)
    }

    /// The channel count, for formats that have only one.
    pub fn fixed_channels(self) -> Option<u32> {
        match self {
            Bc4 | Bc4Signed => Some(1),
            Bc5 | Bc5Signed => Some(2),
            Bc6h | Bc6hSigned => Some(3),
            _ if self == Unorm1010102 || self.is_compressed() => Some(4),
            _ => None,
        }
    }

    /// Bytes a channel, for formats whose channels are whole bytes.
    pub fn channel_bytes(self) -> Option<usize> {
        match self {
            U8 | S8 | Unorm8 | Snorm8 => Some(1),
            U16 | S16 | F16 | Unorm16 | Snorm16 => Some(2),
            U32 | S32 | F32 => Some(4),
            _ => None,
        }
    }

    /// Bytes of one stored element: a texel, or a block of a compressed format.
    pub fn element_bytes(self, channels: u32) -> usize {
        match (self, self.channel_bytes()) {
            (_, Some(bytes)) => bytes * channels as usize,
            (Unorm1010102, _) => 4,
            (Bc1 | Bc1Srgb | Bc4 | Bc4Signed, _) => 8,
            _ => 16,
        }
    }

    /// The 32-bit result type that suits a fetch (FMT-7, FMT-8).
    pub fn result(self, read_as_integer: bool) -> ResultType {
        match self {
            U32 => ResultType::U32,
            S32 => ResultType::S32,
            U8 | U16 if read_as_integer => ResultType::U32,
            S8 | S16 if read_as_integer => ResultType::S32,
            _ => ResultType::F32,
        }
    }
}
