//! The multiprocessor's approximate reciprocal (`rcp.approx.ftz.f32`), which cube fetches use.
//!
//! The hardware looks up a quadratic by the top 7 bits of the fraction and evaluates it on the
//! other 16. The result is within an ulp of the true one.

/// Added before the result is truncated.
const ROUNDING: u64 = 2023;

/// Of a magnitude: `value` must be neither negative nor NaN. Subnormals count as 0, in and out.
pub fn reciprocal(value: f32) -> f32 {
    if value < f32::MIN_POSITIVE {
        return f32::INFINITY;
    }
    let (exponent, fraction) = (value.to_bits() >> 23, value.to_bits() & 0x7f_ffff);
    let (constant, linear, quadratic) = QUADRATICS[fraction as usize >> 16];
    let rest = fraction & 0xffff;
    let sum = (u64::from(constant) << 13) + ROUNDING + u64::from(quadratic) * square(rest)
        - u64::from(linear) * u64::from(rest);
    // Between 2^23 and 2^24, so that its leading bit adds 1 or 2 to the exponent.
    let significand = (sum >> 15) as i64;
    let bits = ((252 - i64::from(exponent)) << 23) + significand;
    if bits < 1 << 23 {
        0.0
    } else {
        f32::from_bits(bits as u32)
    }
}

/// The square over 2^17, from a multiplier that lacks the partial products below 2^17.
fn square(value: u32) -> u64 {
    // Each bit meets itself once and every lower bit twice.
    let rows = (0..16).filter(|bit| value >> bit & 1 == 1).map(|bit| {
        let lower = u64::from(value) & ((1 << bit) - 1);
        (1 << (2 * bit) >> 17) + (lower << (bit + 1) >> 17)
    });
    rows.sum()
}

/// The hardware's table, recovered from its answers for all 2^23 fractions.
#[rustfmt::skip]
const QUADRATICS: [(u32, u16, u16); 128] = [
    (0x4000000, 65534, 1013), (0x3f80fe2, 64522, 989), (0x3f03f06, 63533, 966), (0x3e88cb5, 62567, 945),
    (0x3e0f83e, 61622, 923), (0x3d980f8, 60699, 902), (0x3d22638, 59797, 883), (0x3cae75a, 58914, 863),
    (0x3c3c3c4, 58051, 845), (0x3bcbade, 57207, 827), (0x3b5cc11, 56381, 809), (0x3aef6cb, 55572, 791),
    (0x3a83a85, 54781, 774), (0x3a196b4, 54007, 758), (0x39b0ad3, 53249, 742), (0x3949662, 52507, 727),
    (0x38e38e5, 51780, 711), (0x387f1e2, 51068, 696), (0x381c0e2, 50371, 682), (0x37ba572, 49688, 669),
    (0x3759f23, 49019, 656), (0x36fad89, 48363, 642), (0x369d037, 47721, 631), (0x36406ca, 47091, 618),
    (0x35e50d9, 46473, 605), (0x358ae06, 45868, 594), (0x3531dee, 45274, 582), (0x34da036, 44692, 572),
    (0x3483486, 44121, 561), (0x342da81, 43560, 549), (0x33d91d5, 43011, 540), (0x3385a2b, 42471, 529),
    (0x3333335, 41942, 519), (0x32e1ca1, 41423, 510), (0x3291620, 40913, 501), (0x3241f6b, 40412, 490),
    (0x31f3833, 39921, 482), (0x31a6034, 39439, 474), (0x3159724, 38965, 465), (0x310dcc1, 38500, 457),
    (0x30c30c5, 38043, 449), (0x30792f1, 37594, 441), (0x3030305, 37153, 433), (0x2fe80c2, 36720, 426),
    (0x2fa0bea, 36294, 418), (0x2f5a443, 35876, 412), (0x2f14992, 35464, 403), (0x2ecfb9e, 35060, 397),
    (0x2e8ba31, 34663, 390), (0x2e48511, 34272, 383), (0x2e05c0c, 33888, 377), (0x2dc3ef0, 33511, 371),
    (0x2d82d85, 33140, 366), (0x2d4279c, 32774, 358), (0x2d02d04, 32415, 353), (0x2cc3d8e, 32062, 348),
    (0x2c8590d, 31714, 341), (0x2c47f52, 31373, 337), (0x2c0b02e, 31036, 331), (0x2bceb78, 30705, 326),
    (0x2b93107, 30379, 320), (0x2b580b0, 30059, 316), (0x2b1da49, 29743, 310), (0x2ae3da9, 29432, 305),
    (0x2aaaaac, 29127, 302), (0x2a7212c, 28826, 297), (0x2a3a100, 28529, 291), (0x2a02a04, 28237, 287),
    (0x29cbc17, 27950, 283), (0x2995712, 27667, 279), (0x295fad6, 27388, 274), (0x292a73f, 27114, 271),
    (0x28f5c2b, 26843, 266), (0x28c197b, 26577, 263), (0x288df0e, 26314, 258), (0x285acc6, 26056, 256),
    (0x2828285, 25801, 251), (0x27f602a, 25550, 248), (0x27c459a, 25302, 243), (0x27932b6, 25058, 240),
    (0x2762764, 24818, 237), (0x2732388, 24581, 233), (0x2702705, 24348, 231), (0x26d31c1, 24117, 226),
    (0x26a43a1, 23890, 223), (0x2675c8d, 23667, 222), (0x2647c6b, 23446, 218), (0x261a322, 23228, 214),
    (0x25ed09a, 23014, 212), (0x25c04bb, 22802, 208), (0x2593f6b, 22593, 205), (0x2568098, 22388, 204),
    (0x253c827, 22184, 199), (0x2511604, 21984, 197), (0x24e6a19, 21787, 196), (0x24bc450, 21592, 193),
    (0x2492494, 21399, 189), (0x2468ad1, 21209, 186), (0x243f6f3, 21022, 184), (0x24168e3, 20837, 182),
    (0x23ee092, 20655, 180), (0x23c5de9, 20475, 178), (0x239e0d7, 20297, 175), (0x237694a, 20122, 173),
    (0x234f72e, 19949, 171), (0x2328a71, 19778, 169), (0x2302304, 19609, 166), (0x22dc0d3, 19443, 165),
    (0x22b63ce, 19278, 161), (0x2290be4, 19116, 160), (0x226b904, 18956, 159), (0x2246b1f, 18797, 155),
    (0x2222224, 18641, 154), (0x21fde04, 18487, 153), (0x21d9eaf, 18334, 150), (0x21b6418, 18184, 149),
    (0x2192e2c, 18035, 147), (0x216fcdf, 17888, 145), (0x214d024, 17743, 143), (0x212a7e8, 17600, 143),
    (0x2108423, 17458, 140), (0x20e64c4, 17318, 138), (0x20c49bd, 17180, 137), (0x20a3301, 17043, 135),
    (0x2082084, 16908, 133), (0x2061239, 16775, 132), (0x2040811, 16643, 131), (0x2020203, 16513, 130),
];
