//! Whether a texture outside any case is well formed.

use crate::case::{Case, Fetch, Instruction, Invalid, Pattern, Point, Points, Source, Texture};

impl Source<'_> {
    /// Whether its layout and view are well formed, and within the limits of a case.
    pub fn validate(&self) -> Result<(), Invalid> {
        let texture = Texture {
            view: self.view,
            ..Texture::new(self.layout, Pattern::Zero.texels(0), self.sampler)
        };
        let points = Points::List(vec![Point::default()]);
        Case::plain(texture, Fetch::new(Instruction::default(), points)).validate()
    }
}
