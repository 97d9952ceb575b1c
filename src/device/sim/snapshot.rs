//! What a launch finds behind a handle.

use crate::{
    case::{Binding, Instruction, Layout, Mapped, Point, Region, Sampler, Source, Stored, View},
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
    /// What a sparse array has mapped, unless that is everything.
    pub mapped: Option<Mapped>,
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

    /// Whether all of a fetch's texels are mapped, and whether any is. Hopper counts those that have
    /// a weight, takes the border to be mapped, and blends zeros for the others.
    pub fn residency(&self, point: &Point) -> (bool, bool) {
        let Some(mapped) = &self.texture.mapped else {
            return (true, true);
        };
        let is_compressed = self
            .source
            .layout
            .viewed_format(self.source.view)
            .0
            .is_compressed();
        let block = if is_compressed { 4 } else { 1 };
        let taps = self
            .unit
            .footprint(point)
            .into_iter()
            .filter(|tap| tap.weight > 0);
        taps.fold((true, false), |(all, any), tap| {
            let is_mapped = tap.texel.is_none_or(|[x, y, z]| {
                let (origin, size) = ([x / block, y / block, z], [1; 3]);
                mapped.covers(&Region {
                    level: tap.level,
                    origin,
                    size,
                })
            });
            (all && is_mapped, any || is_mapped)
        })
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
