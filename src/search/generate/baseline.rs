//! The case that speeds are compared on.

use crate::{
    case::{
        Binding, Case, Fetch, Filter, Format, Instruction, Layout, Pattern, Point, Points, Sampler,
        Setting, Shape, Texels, Texture,
    },
    random::{Random, digest},
};

/// A 16×16 array of `f32`×4 with texels of its own, and 256 bilinear fetches through an object.
pub fn baseline(bytes: &[u8]) -> Case {
    let mut random = Random::new(digest(bytes));
    let layout = Layout::array(Shape::D2, Format::F32, 4, [16, 16, 1]);
    let texels = Pattern::Ordinary.texels(random.bits() as u32);
    let sampler = Sampler::default().with(Setting::Filter(Filter::Linear));
    let texture = Texture::new(layout, Texels::Bytes(texels.bytes(&layout, None)), sampler);
    let mut coordinate = || (16.0 * random.unit()) as f32;
    let points = (0..256)
        .map(|_| Point::at_floats([coordinate(), coordinate(), 0.0]))
        .collect();
    let fetch = Fetch::new(Instruction::default(), Points::List(points));
    Case {
        binding: Binding::Object,
        ..Case::plain(texture, fetch)
    }
}
