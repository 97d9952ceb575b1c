//! Instructions that compute one register from others.

pub type Function = fn(u64, u64, u64) -> u64;

/// `mov.b64` from a vector of two words.
pub const JOIN: &str = "mov.b64 {low, high}";

/// The number of inputs, and a function that reads each at the given type.
macro_rules! on {
    ($type:ty, |$a:ident| $result:expr) => {
        on!(1, $type, $a, _b, _c, $result)
    };
    ($type:ty, |$a:ident, $b:ident| $result:expr) => {
        on!(2, $type, $a, $b, _c, $result)
    };
    ($type:ty, |$a:ident, $b:ident, $c:ident| $result:expr) => {
        on!(3, $type, $a, $b, $c, $result)
    };
    ($inputs:literal, $type:ty, $a:ident, $b:ident, $c:ident, $result:expr) => {
        ($inputs, |a, b, c| {
            let ($a, $b, $c) = (a as $type, b as $type, c as $type);
            ($result) as u64
        })
    };
}

fn wide(value: u64) -> u64 {
    value & 0xffff_ffff
}

fn single(bits: u32) -> f32 {
    f32::from_bits(bits)
}

fn double(bits: u64) -> f64 {
    f64::from_bits(bits)
}

/// A GPU's single-precision arithmetic has one NaN.
fn single_bits(value: f32) -> u32 {
    if value.is_nan() {
        0x7fff_ffff
    } else {
        value.to_bits()
    }
}

#[rustfmt::skip]
pub fn find(opcode: &str) -> Option<(usize, Function)> {
    Some(match opcode {
        "mov.b32" | "mov.u32" | "mov.s32" | "mov.f32" | "cvt.u32.u64" | "cvt.u64.u32" => on!(u32, |a| a),
        "mov.b64" | "mov.u64" | "mov.f64" => on!(u64, |a| a),
        "mov.b16" | "cvt.u32.u16" => on!(u16, |a| a),
        JOIN => on!(u64, |low, high| wide(low) | high << 32),
        "selp.b32" | "selp.u32" => on!(u32, |a, b, first| if first != 0 { a } else { b }),
        "selp.b64" | "selp.u64" => on!(u64, |a, b, first| if first != 0 { a } else { b }),

        "add.u32" | "add.s32" => on!(u32, |a, b| a.wrapping_add(b)),
        "add.u64" | "add.s64" => on!(u64, |a, b| a.wrapping_add(b)),
        "sub.u32" | "sub.s32" => on!(u32, |a, b| a.wrapping_sub(b)),
        "mul.lo.u32" | "mul.lo.s32" => on!(u32, |a, b| a.wrapping_mul(b)),
        "mul.hi.u32" => on!(u64, |a, b| (wide(a) * wide(b)) >> 32),
        "mul.wide.u32" => on!(u64, |a, b| wide(a) * wide(b)),
        "mad.lo.u32" | "mad.lo.s32" => on!(u32, |a, b, c| a.wrapping_mul(b).wrapping_add(c)),
        "mad.wide.u32" => on!(u64, |a, b, c| (wide(a) * wide(b)).wrapping_add(c)),
        "div.u32" => on!(u32, |a, b| a.checked_div(b).unwrap_or(u32::MAX)),
        "rem.u32" => on!(u32, |a, b| a.checked_rem(b).unwrap_or(u32::MAX)),
        "min.u32" => on!(u32, |a, b| a.min(b)),
        "max.u32" => on!(u32, |a, b| a.max(b)),

        "and.b32" | "and.pred" => on!(u32, |a, b| a & b),
        "or.b32" | "or.pred" => on!(u32, |a, b| a | b),
        "xor.b32" | "xor.pred" => on!(u32, |a, b| a ^ b),
        "not.b32" => on!(u32, |a| !a),
        "shl.b32" => on!(u32, |a, b| a.unbounded_shl(b)),
        "shr.b32" | "shr.u32" => on!(u32, |a, b| a.unbounded_shr(b)),

        "setp.eq.u32" | "setp.eq.s32" | "setp.eq.b32" => on!(u32, |a, b| a == b),
        "setp.ne.u32" | "setp.ne.s32" | "setp.ne.b32" => on!(u32, |a, b| a != b),
        "setp.lt.u32" => on!(u32, |a, b| a < b),
        "setp.ge.u32" => on!(u32, |a, b| a >= b),
        "setp.lt.s32" => on!(i32, |a, b| a < b),
        "setp.ge.s32" => on!(i32, |a, b| a >= b),
        "setp.eq.u64" => on!(u64, |a, b| a == b),
        "setp.ge.u64" => on!(u64, |a, b| a >= b),

        "cvt.rn.f32.u32" => on!(u32, |a| (a as f32).to_bits()),
        "add.rn.f32" => on!(u32, |a, b| single_bits(single(a) + single(b))),
        "mul.rn.f32" => on!(u32, |a, b| single_bits(single(a) * single(b))),
        "add.rn.f64" => on!(u64, |a, b| (double(a) + double(b)).to_bits()),
        "mul.rn.f64" => on!(u64, |a, b| (double(a) * double(b)).to_bits()),
        _ => return None,
    })
}
