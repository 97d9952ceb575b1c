pub fn reciprocal(value: f32) -> f32 {
    if value < f32::MIN_POSITIVE {
        return f32::INFINITY;
    }
    let r = 1.0 / value;
    if r < f32::MIN_POSITIVE { 0.0 } else { r }
}
