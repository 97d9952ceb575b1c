//! What a launch finds behind a handle.

use crate::{
    case::{Binding, Instruction, Layout, Point, Sampler, Source, Stored, View},
    model::{
        deviation::{self, ChangeUnit, Deviations},
        hopper::Unit,
    },
    random::Random,
};

/// A texture as one launch sees it.
pub struct Snapshot {
    pub binding: Binding,
    pub layout: Layout,
    pub view: Option<View>,
    pub sampler: Sampler,
    pub texels: Stored,
    /// Whether the texels are an array's, and a copy was the latest write to it.
    pub copied_last: bool,
    /// What a known deviation makes of its fetches.
    pub change_unit: ChangeUnit,
}

/// One instruction on one texture.
pub struct Prepared<'a> {
    pub handle: u64,
    pub texture: &'a Snapshot,
    pub instruction: Instruction,
    pub source: Source<'a>,
    pub unit: Unit<'a>,
    /// The deviations that its fetches would show, had the driver not mended them.
    pub mended: Deviations,
    /// The order in which the next fetch is summed.
    pub order: u32,
}

impl Prepared<'_> {
    #[inline]
    pub fn fetch(&self, point: &Point) -> [u32; 4] {
        if self.mended.is_empty() {
            return self.unit.fetch(point);
        }
        let operands = (self.source, self.instruction, *point);
        let (source, instruction, point) = deviation::mend(self.mended, operands);
        let mut unit = (self.texture.change_unit)(Unit::new(source, instruction));
        unit.take_order(self.order);
        unit.fetch(&point)
    }

    /// A GPU's order of summing depends on the neighbouring lanes, which are not simulated.
    #[inline]
    pub fn take_any_order(&mut self, luck: &mut Random) {
        if self.unit.orders() > 1 {
            self.order = luck.below(self.unit.orders());
            self.unit.take_order(self.order);
        }
    }
}
