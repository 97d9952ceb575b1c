//! Cubemaps: from a direction to a face, and from one face to the next.

use super::axis::coordinate;
use super::reciprocal::reciprocal;

/// For each face, the axis and sign that give s and t (CUBE-1). Face `f` looks along axis
/// `f / 2`, backwards if `f` is odd.
pub const FACES: [[(usize, i8); 2]; 6] = [
    [(2, -1), (1, -1)],
    [(2, 1), (1, -1)],
    [(0, 1), (2, 1)],
    [(0, 1), (2, -1)],
    [(0, 1), (1, -1)],
    [(0, -1), (1, -1)],
];

/// The face that a direction points at, and s and t from 0 to 1 across it.
pub fn project(direction: [f32; 3]) -> (u32, [f64; 2]) {
    let scaled = scale(direction);
    let face = face(scaled);
    let across = |(axis, sign): (usize, i8)| {
        let minor = coordinate(scaled[axis]) * f64::from(sign);
        ((minor.clamp(-1.0, 1.0) * 8_388_608.0).floor() / 8_388_608.0 + 1.0) / 2.0
    };
    (face, FACES[face as usize].map(across))
}

/// The face of a direction that [`scale`] has scaled.
pub fn face(scaled: [f32; 3]) -> u32 {
    let [x, y, z] = scaled.map(|value| if value.is_nan() { -1.0 } else { value.abs() });
    // Ties go to z, then to y.
    let major = if z >= x && z >= y {
        2
    } else {
        usize::from(y >= x)
    };
    2 * major as u32 + u32::from(coordinate(scaled[major]) < 0.0)
}

/// The unit does not divide. The compiler's code multiplies the direction by an approximate
/// reciprocal of its largest magnitude, which ignores NaN.
pub fn scale(direction: [f32; 3]) -> [f32; 3] {
    let magnitudes = direction.into_iter().map(f32::abs);
    let largest = magnitudes
        .filter(|value| !value.is_nan())
        .fold(0.0, f32::max);
    let factor = reciprocal(largest);
    direction.map(|value| value * factor)
}

/// Limits how far the probe of a seamless linear filter strays from its face, which only an
/// anisotropic one can do. Each axis is an index and a fraction.
pub fn within_reach(at: [(i32, u32); 2], extent: u32) -> [(i32, u32); 2] {
    let n = extent.cast_signed();
    let at_corner = at.iter().all(|(index, _)| !(0..n - 1).contains(index));
    let (lowest, highest) = if at_corner {
        ((-1, 0), (n - 1, 255))
    } else {
        ((-n, 0), (2 * n - 1, 0))
    };
    at.map(|position| position.clamp(lowest, highest))
}

/// The x, y and face of a texel past an edge of a face; `None` past a corner.
pub fn across_edge(face: u32, index: [i32; 2], extent: u32) -> Option<[u32; 3]> {
    // In half texels from the cube's centre, faces lie at ±n and texel centres within ±(n - 1).
    let n = extent.cast_signed();
    let mut position = [0; 3];
    position[face as usize / 2] = if face.is_multiple_of(2) { n } else { -n };
    for ((axis, sign), index) in FACES[face as usize].into_iter().zip(index) {
        position[axis] = (2 * index + 1 - n) * i32::from(sign);
    }
    let mut outside = (0..3).filter(|&axis| position[axis].abs() > n);
    let (Some(major), None) = (outside.next(), outside.next()) else {
        return None;
    };
    // What overhangs the edge folds down along the next face.
    let overhang = position[major].abs() - n;
    position[face as usize / 2] -= overhang * position[face as usize / 2].signum();
    let face = 2 * major + usize::from(position[major] < 0);
    let [x, y] = FACES[face].map(|(axis, sign)| {
        let centre = position[axis].clamp(1 - n, n - 1) * i32::from(sign);
        ((centre + n - 1) / 2).cast_unsigned()
    });
    Some([x, y, face as u32])
}
