//! Probes: a minimized case with one dimension changed, and every chance to show its failure.
//!
//! A probe depends only on the case, the dimension and the value. So a probe that passed when a
//! finding was saved, and fails later, proves that the driver has changed.

use super::{
    known::KnownCause,
    site::{AXES, Site},
};
use crate::{
    case::{Case, Dimension, Format, Layout, Limits, Named, Op, Resource, Shape},
    search::minimize::{relaid, with_fresh_texels, with_op, with_points_everywhere},
};

/// Larger textures would make a survey slow.
const MOST_BYTES: usize = 2 << 20;
/// An axis of this many texels has an inside as well as two ends.
const ROOMY_EXTENT: u32 = 5;

pub struct Probes<'a> {
    pub case: &'a Case,
    pub cause: &'a KnownCause,
    pub limits: Limits,
}

fn set(layout: &mut Layout, dimension: Dimension, value: u32) {
    match dimension {
        Dimension::Resource => layout.resource = Resource::ALL[value as usize],
        Dimension::Shape => layout.shape = Shape::ALL[value as usize],
        Dimension::Format => {
            layout.format = Format::ALL[value as usize];
            let plain = layout.channels.next_power_of_two();
            layout.channels = layout.format.fixed_channels().unwrap_or(plain);
        }
        Dimension::Channels => layout.channels = value,
        Dimension::Width => layout.extent[0] = value,
        Dimension::Height => layout.extent[1] = value,
        Dimension::Depth => layout.extent[2] = value,
        Dimension::Layers => layout.layers = value,
        Dimension::Levels => layout.levels = value,
        // The other dimensions belong to the fetches.
        _ => {}
    }
}

impl Probes<'_> {
    /// The case at its own size, with other texels.
    pub fn refilled(&self, seed: u32) -> Option<Case> {
        self.finish(with_fresh_texels(self.case.clone(), seed), [None; 3])
    }

    /// The probes of one value of a size or a kind of texture. The first has random texels and room on
    /// the other axes, since a failure that cannot show along one axis may show along another. The
    /// second keeps the texels, which a failure may need. There are none if the case cannot have the
    /// value and keep its features.
    pub fn at(&self, dimension: Dimension, value: i64) -> Vec<Case> {
        self.visiting(dimension, value, [None; 3])
    }

    /// The probes that have a site's value in a dimension, which may be a position.
    pub fn like(&self, site: &Site, dimension: Dimension) -> Vec<Case> {
        let axis = AXES.into_iter().find(|axis| axis.contains(&dimension));
        let size = axis.map_or(dimension, |[size, ..]| size);
        let position = [0, 1, 2].map(|axis| site.get(AXES[axis][1]).filter(|_| size != dimension));
        let value = site.get(size).filter(|_| size != Dimension::Face);
        value.map_or(Vec::new(), |value| self.visiting(size, value, position))
    }

    fn visiting(&self, dimension: Dimension, value: i64, also: [Option<i64>; 3]) -> Vec<Case> {
        let start = match dimension {
            Dimension::Op => with_op(self.case.clone(), Op::ALL[value as usize]),
            _ => self.case.clone(),
        };
        let kept = |layout: &mut Layout| set(layout, dimension, value as u32);
        let roomy = |layout: &mut Layout| {
            layout.extent = layout.extent.map(|extent| extent.max(ROOMY_EXTENT));
            kept(layout);
        };
        let changed = |change: &dyn Fn(&mut Layout)| {
            let has_value = |site: &Site| site.get(dimension) == Some(value);
            // The size is checked first, because fitting a case to a layout may copy its texels.
            let mut layouts = self.case.textures.iter().map(|texture| texture.layout);
            let case = layouts.all(|layout| is_small(layout, change));
            case.then(|| relaid(start.clone(), change))
                .filter(|case| Site::of_textures(case).iter().all(has_value))
        };
        let cases = [
            changed(&roomy).map(|it| with_fresh_texels(it, 0)),
            changed(&kept),
        ];
        cases
            .into_iter()
            .filter_map(|case| self.finish(case?, also))
            .collect()
    }

    fn finish(&self, case: Case, also: [Option<i64>; 3]) -> Option<Case> {
        let is_valid = |case: &Case| case.is_sound(&self.limits);
        let is_small = case.textures.iter().all(|it| is_small(it.layout, &|_| ()));
        Some(case)
            .filter(|case| is_small && is_valid(case) && self.cause.has_its_features(case))
            .map(|case| with_points_everywhere(case, also))
            .filter(is_valid)
    }
}

fn is_small(mut layout: Layout, change: &dyn Fn(&mut Layout)) -> bool {
    change(&mut layout);
    let (shape, [width, ..]) = (layout.shape, layout.extent);
    let extent = if shape.is_cube() {
        [width; 3]
    } else {
        layout.extent
    };
    let counts = extent
        .into_iter()
        .take(shape.axes())
        .chain([shape.faces(), layout.layers]);
    let bytes = counts.fold(layout.element_bytes(), |bytes, n| {
        bytes.saturating_mul(n as usize)
    });
    bytes <= MOST_BYTES
}
