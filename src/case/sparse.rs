//! A texture's first contents, of which a large one fills only the ends.

use super::{
    Layout, MOST_DENSE_BYTES, Pattern, Region, Resource, Stored, Texels, Texture, cut, paste,
};
use std::cell::RefCell;

/// How many rows, and how many slices or cubes, are filled at each end of a level.
pub const END_ROWS: u32 = 2;
/// How many texels are filled at each end of linear memory.
const END_TEXELS: u32 = 1024;

/// Generating fewer bytes than this costs less than looking for them.
const LEAST_REMEMBERED_BYTES: usize = 32 << 10;
const MOST_REMEMBERED: usize = 4;

thread_local! {
    /// Cases in a row share their textures.
    static LATEST: RefCell<Vec<(Layout, Texels, Stored)>> = const { RefCell::new(Vec::new()) };
}

impl Layout {
    /// What [`Pattern::Ends`] fills. An array's rows are whole, since a driver may misplace a copy
    /// that starts far into one.
    pub fn ends(&self) -> Vec<Region> {
        let bands = |size: u32, end: u32| match size / 2 < end {
            true => vec![(0, size)],
            false => vec![(0, end), (size - end, end)],
        };
        let is_linear = self.resource == Resource::Linear;
        let mut ends = Vec::new();
        for Region { level, size, .. } in self.all_levels() {
            for (z, depth) in bands(size[2], END_ROWS * self.shape.faces()) {
                for (y, height) in bands(size[1], END_ROWS) {
                    for (x, width) in bands(size[0], if is_linear { END_TEXELS } else { u32::MAX })
                    {
                        ends.push(Region {
                            level,
                            origin: [x, y, z],
                            size: [width, height, depth],
                        });
                    }
                }
            }
        }
        ends
    }

    pub fn bytes_at_ends(&self) -> usize {
        self.ends().iter().map(|end| self.region_bytes(end)).sum()
    }
}

impl Texels {
    /// The texels at the ends, if only those are filled.
    pub fn at_ends(&self) -> Option<Self> {
        match *self {
            Self::Generated {
                pattern: Pattern::Ends,
                seed,
            } => Some(Pattern::Ordinary.texels(seed)),
            Self::Generated { .. } | Self::Bytes(_) => None,
        }
    }

    pub(super) fn stored(&self, layout: &Layout) -> Stored {
        let Some(at_ends) = self.at_ends() else {
            return self.bytes(layout, None).into();
        };
        let mut stored = Stored::zeros(layout.bytes());
        for end in layout.ends() {
            paste(layout, &end, &at_ends.bytes(layout, Some(end)), &mut stored);
        }
        stored
    }
}

impl Texture {
    pub fn is_sparse(&self) -> bool {
        self.texels.at_ends().is_some()
    }

    /// Whether it is sparse, and too large to be filled in any other way at little cost.
    pub fn must_stay_sparse(&self) -> bool {
        self.is_sparse() && self.layout.footprint() > MOST_DENSE_BYTES
    }

    /// The bytes that the host gives it first, with any padding.
    pub fn filled_bytes(&self) -> usize {
        match self.is_sparse() {
            true => self.layout.bytes_at_ends(),
            false => self.layout.footprint(),
        }
    }

    /// What a region of it holds before any step.
    pub fn texels_in(&self, region: &Region) -> Texels {
        match self.texels {
            Texels::Generated { .. } if !self.is_sparse() => self.texels.clone(),
            _ => Texels::Bytes(cut(&self.layout, region, &self.stored()).into()),
        }
    }

    /// Its packed texels before any step.
    pub fn stored(&self) -> Stored {
        let Self { layout, texels, .. } = self;
        let worth_it = LEAST_REMEMBERED_BYTES..=MOST_DENSE_BYTES;
        let is_generated = matches!(texels, Texels::Generated { .. });
        if !is_generated || !worth_it.contains(&self.filled_bytes()) {
            return texels.stored(layout);
        }
        LATEST.with_borrow_mut(|latest| {
            if let Some(known) = latest.iter().find(|it| (&it.0, &it.1) == (layout, texels)) {
                return known.2.clone();
            }
            latest.truncate(MOST_REMEMBERED - 1);
            latest.insert(0, (*layout, texels.clone(), texels.stored(layout)));
            latest[0].2.clone()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::{Format, Shape};

    #[test]
    fn the_ends_hold_ordinary_texels_and_the_rest_zeros() {
        let layout = Layout::array(Shape::D3, Format::F32, 1, [3, 6, 5]);
        let [ends, whole] = [Pattern::Ends, Pattern::Ordinary].map(|it| it.texels(9));
        let [ends, whole] = [ends, whole].map(|it| it.bytes(&layout, None));
        for (y, z) in layout.level(0).rows() {
            let row = layout.element_start(0, [0, y, z])..layout.element_start(0, [3, y, z]);
            let is_filled = ![2, 3].contains(&y) && z != 2;
            let expected = if is_filled {
                &whole[row.clone()]
            } else {
                &[0; 12]
            };
            assert_eq!(ends[row], *expected, "{y}, {z}");
        }
    }
}
