//! Changes to which texels a fetch finds, and to how it reads them.

use super::list::List;
use crate::{
    case::{Bound, Float, Format, Layout, Named, Point, Resource, Setting, Stored, View},
    device::lower::JUNK,
    explain::diagnose::spell::{FACES, series},
};
use std::{collections::BTreeSet, rc::Rc};

/// Textures up to this size are copied to try another arrangement of their memory.
const REARRANGED_BYTES: usize = 4 << 20;

type Renumber = fn(u32) -> u32;

impl List {
    /// Another level or layer.
    pub(super) fn images(&mut self) {
        let Bound { layout, view, .. } = self.unchanged.bound;
        if layout.levels > 1 {
            let bias = self.unchanged.bound.sampler.lod_bias.get();
            let biased = |bias| Setting::LodBias(Float::new(bias));
            let clamped = |range: [f32; 2]| Setting::LodClamp(range.map(Float::new));
            for (name, step) in [("next", 1.0), ("previous", -1.0)] {
                let name = format!("the fetch reads the {name} mip level");
                self.set(name, "LOD-1", biased(bias + step));
            }
            for level in 0..layout.levels {
                let name = format!("the fetch always reads mip level {level}");
                self.set(name, "LOD-1", clamped([level as f32; 2]));
            }
        }
        if let Some(View { format, .. }) = view {
            let whole = View {
                format,
                ..layout.whole_view()
            };
            let name = "the view's level and layer ranges are ignored";
            self.descriptor(name, "VIEW-4").bound.view = Some(whole);
        }
        let layers: [(&str, Renumber); 4] = [
            ("the next layer", |layer| layer.saturating_add(1)),
            ("the previous layer", |layer| layer.saturating_sub(1)),
            ("the first layer, whichever is asked for", |_| 0),
            ("the last layer, whichever is asked for", |_| u32::MAX),
        ];
        for (name, change) in layers.into_iter().filter(|_| layout.layers > 1) {
            let it = self.descriptor(format!("the fetch reads {name}"), "LAY-1");
            it.redirect = Some(Rc::new(move |point| point.layer = change(point.layer)));
        }
    }

    pub(super) fn faces(&mut self) {
        let layout = self.unchanged.bound.layout;
        if !layout.shape.is_cube() {
            return;
        }
        if layout.bytes() <= REARRANGED_BYTES {
            let mut pairs: Vec<_> = (0..6)
                .flat_map(|one| (one + 1..6).map(move |other| [one, other]))
                .collect();
            pairs.sort_by_key(|[one, other]| one / 2 != other / 2);
            for pair in pairs {
                let name = format!(
                    "the cube's faces {} are swapped",
                    series(pair.map(|face| FACES[face]))
                );
                let it = self.descriptor(name, "ARR-2");
                it.texels = swap_faces(&layout, &it.texels, pair);
            }
        }
        // Unlike swapped texels, this leaves the taps that cross a seam as they are.
        for axis in 0..3 {
            let name = format!(
                "directions to the faces {} land on the opposite one",
                series(&FACES[2 * axis..][..2])
            );
            let it = self.descriptor(name, "CUBE-1");
            it.redirect = Some(Rc::new(move |point| to_opposite_face(point, axis)));
        }
    }

    pub(super) fn formats(&mut self) {
        let Bound { layout, view, .. } = self.unchanged.bound;
        let (format, channels) = layout.viewed_format(view);
        for &other in Format::ALL
            .iter()
            .filter(|other| other.is_compressed() == format.is_compressed())
        {
            let counts = other
                .fixed_channels()
                .map_or(vec![1, 2, 4], |fixed| vec![fixed]);
            let same_size =
                |&count: &u32| other.element_bytes(count) == format.element_bytes(channels);
            for count in counts
                .into_iter()
                .filter(same_size)
                .filter(|&count| (other, count) != (format, channels))
            {
                let name = format!("the {format}×{channels} texels are read as {other}×{count}");
                let bound = &mut self.descriptor(name, "FMT-1").bound;
                match &mut bound.view {
                    Some(view) => view.format = Some((other, count)),
                    None => (bound.layout.format, bound.layout.channels) = (other, count),
                }
            }
        }
    }

    /// Another pitch or base address.
    pub(super) fn rows(&mut self) {
        let layout = self.unchanged.bound.layout;
        if layout.resource.is_array() || layout.footprint() > REARRANGED_BYTES {
            return;
        }
        let (row, pitch, offset) = (
            layout.row_bytes(),
            layout.row_stride(),
            layout.offset as usize,
        );
        let rounded = [32, 64, 128, 256, 512].map(|alignment| row.next_multiple_of(alignment));
        let mut pitches = BTreeSet::from(rounded);
        pitches.extend([
            row,
            pitch / 2,
            pitch * 2,
            pitch + 32,
            pitch.saturating_sub(32),
        ]);
        pitches.retain(|&other| other != pitch && layout.resource == Resource::Pitch2d);
        for other in pitches {
            let name = format!("rows are read at pitch {other} in place of {pitch}");
            let it = self.descriptor(name, "OBJ-3");
            it.texels = reread(&layout, &it.texels, offset, other);
        }
        if offset > 0 {
            let name = format!("the base offset of {offset} bytes is ignored");
            let it = self.descriptor(name, "OBJ-2");
            it.texels = reread(&layout, &it.texels, 0, pitch);
        }
    }
}

/// Turns a direction along this axis to the same place on the opposite face (CUBE-1).
fn to_opposite_face(point: &mut Point, axis: usize) {
    let sizes = point.floats().map(f32::abs);
    if (0..3).all(|other| other == axis || sizes[other] < sizes[axis]) {
        for negated in [if axis == 1 { 1 } else { 0 }, 2] {
            point.at[negated] ^= 1 << 31;
        }
    }
}

fn swap_faces(layout: &Layout, texels: &[u8], [one, other]: [usize; 2]) -> Stored {
    let mut swapped = texels.to_vec();
    for region in layout.all_levels() {
        let bytes = layout.region_bytes(&region);
        let face = bytes / region.size[2] as usize;
        for cube in swapped[layout.level_start(region.level)..][..bytes].chunks_mut(6 * face) {
            let (before, after) = cube.split_at_mut(other * face);
            before[one * face..][..face].swap_with_slice(&mut after[..face]);
        }
    }
    swapped.into()
}

/// The packed texels that a fetch would find if it took the memory to have this base and pitch.
pub(super) fn reread(layout: &Layout, texels: &[u8], offset: usize, pitch: usize) -> Stored {
    let (row, stride) = (layout.row_bytes(), layout.row_stride());
    let byte_at = |address: usize| {
        let address = address.checked_sub(layout.offset as usize)?;
        texels
            .get(address / stride * row + address % stride)
            .filter(|_| address % stride < row)
    };
    let addresses = (0..texels.len()).map(|index| offset + index / row * pitch + index % row);
    addresses
        .map(|address| byte_at(address).copied().unwrap_or(JUNK))
        .collect::<Vec<_>>()
        .into()
}
