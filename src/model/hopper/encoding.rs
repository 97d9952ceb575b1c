//! What a channel's stored code means: its unfiltered value, and the code of a border colour.

use super::srgb;
use crate::case::{Format, Source};
use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// A channel that the format lacks, and the word that it reads as.
    Absent(u32),
    Float,
    Half,
    Unorm8,
    /// Held widened to 16 bits.
    Unorm10,
    Unorm16,
    Snorm8,
    Snorm16,
    Srgb,
    /// Like the next, an integer of so many bits.
    Unsigned(u32),
    Signed(u32),
}

impl Encoding {
    pub fn of_channels(source: &Source) -> [Self; 4] {
        use Format::*;
        let ((format, channels), sampler) =
            (source.layout.viewed_format(source.view), &source.sampler);
        let bits = 8 * format.channel_bytes().unwrap_or(0) as u32;
        let present = match format {
            U8 | U16 if sampler.read_as_integer => Self::Unsigned(bits),
            S8 | S16 if sampler.read_as_integer => Self::Signed(bits),
            U32 => Self::Unsigned(bits),
            S32 => Self::Signed(bits),
            F32 => Self::Float,
            F16 | Bc6h | Bc6hSigned => Self::Half,
            U16 | Unorm16 | Bc4 | Bc5 => Self::Unorm16,
            S16 | Snorm16 | Bc4Signed | Bc5Signed => Self::Snorm16,
            S8 | Snorm8 => Self::Snorm8,
            Unorm1010102 => Self::Unorm10,
            U8 | Unorm8 | Bc1 | Bc2 | Bc3 | Bc7 => Self::Unorm8,
            Bc1Srgb | Bc2Srgb | Bc3Srgb | Bc7Srgb => Self::Unorm8,
        };
        // The last channel of two or four counts as alpha, which is never sRGB.
        let colours = if channels == 4 { 3 } else { 1 };
        [0, 1, 2, 3].map(|channel| match present {
            // Compressed arrays supply an alpha, though compressed views do not.
            _ if channel == 3 && channels < 4 && source.layout.format.is_compressed() => {
                Self::Absent(1f32.to_bits())
            }
            _ if channel >= channels => Self::Absent(0),
            Self::Unorm8 if sampler.srgb && channel < colours => Self::Srgb,
            Self::Unorm10 if channel == 3 => Self::Unorm16,
            _ => present,
        })
    }

    /// The result word of a fetch that bypasses the filter.
    #[inline(always)]
    pub fn unfiltered(self, code: u32) -> u32 {
        match self {
            Self::Absent(word) => word,
            Self::Float | Self::Unsigned(_) => code,
            Self::Signed(bits) => sign_extend(code, bits).cast_unsigned(),
            Self::Half => widen_half(code),
            Self::Unorm8 => ratio(code.cast_signed(), 255),
            Self::Unorm10 => ratio(code.cast_signed() >> 6, 1023),
            Self::Unorm16 => ratio(code.cast_signed(), 65535),
            Self::Snorm8 => ratio(sign_extend(code, 8), 127),
            Self::Snorm16 => ratio(sign_extend(code, 16), 32767),
            Self::Srgb => ratio(srgb::decode(code).value, srgb::ONE),
        }
    }

    /// The code that stands in for texels outside the texture.
    pub fn border(self, colour: f32) -> u32 {
        match self {
            Self::Absent(_) => 0,
            Self::Float => colour.to_bits(),
            Self::Unsigned(bits) | Self::Signed(bits) => colour.to_bits() & u32::MAX >> (32 - bits),
            Self::Half => half_toward_zero(colour),
            Self::Unorm8 => quantize(colour.max(0.0), 8),
            Self::Unorm10 | Self::Unorm16 => quantize(colour.max(0.0), 16),
            Self::Snorm8 => quantize(colour, 7) & 0xff,
            Self::Snorm16 => quantize(colour, 15) & 0xffff,
            Self::Srgb => srgb::encode(colour),
        }
    }
}

#[inline]
pub fn sign_extend(code: u32, bits: u32) -> i32 {
    (code << (32 - bits)).cast_signed() >> (32 - bits)
}

/// The bits of `value / one`, correctly rounded, and no less than -1.
#[inline]
pub fn ratio(value: i32, one: i32) -> u32 {
    (value.max(-one) as f32 / one as f32).to_bits()
}

/// Unlike an IEEE conversion, this leaves a signalling NaN signalling.
#[inline]
pub fn widen_half(code: u32) -> u32 {
    if code & 0x7c00 == 0x7c00 {
        (code & 0x8000) << 16 | 0x7f80_0000 | (code & 0x3ff) << 13
    } else {
        f16::from_bits(code as u16).to_f32_const().to_bits()
    }
}

fn half_toward_zero(colour: f32) -> u32 {
    let bits = colour.to_bits();
    if colour.is_nan() {
        return bits >> 16 & 0x8000 | 0x7c00 | (bits >> 13 & 0x3ff).max(1);
    }
    let nearest = f16::from_f32(colour);
    u32::from(nearest.to_bits()) - u32::from(nearest.to_f32().abs() > colour.abs())
}

/// Scales a colour to a code with `bits` bits of magnitude. The magnitude is first truncated to
/// four more bits than that, and a tie then rounds toward zero. NaN gives 0.
fn quantize(colour: f32, bits: u32) -> u32 {
    let unit = 1u64 << (bits + 4);
    let fixed = (colour.clamp(-1.0, 1.0).abs() * unit as f32) as u64;
    let code = ((fixed * ((1 << bits) - 1) + unit / 2 - 1) / unit) as u32;
    if colour < 0.0 {
        code.wrapping_neg()
    } else {
        code
    }
}
