//! The calls that fill a sparse texture: the device zeroes it, and the host gives it its ends.

use super::{
    builder::Builder,
    kept::{Kept, STAGING_BYTES},
    memory::Memory,
};
use crate::{
    case::{Layout, Region, Via},
    device::cuda::{abi::MEMORY_DEVICE, call::Value, encode, function as cu},
};

impl Builder<'_> {
    /// `buffer` holds the ends, one after another.
    pub(super) fn fill_sparsely(&mut self, memory: &Memory, buffer: usize) {
        let layout = &memory.layout;
        if layout.resource.is_array() {
            // Arrays have no memset.
            let zeros = Value::from(self.keep(Kept::Zeros));
            for part in parts(layout) {
                let target = self.level(memory, part.level);
                self.copy_in(&encode::copy(layout, &part, MEMORY_DEVICE), zeros, target);
            }
        } else {
            let bytes = layout.footprint() - layout.offset as usize;
            self.call(cu::cuMemsetD8(memory.handle, 0u8, bytes));
        }
        self.write_regions(memory, Via::Host, layout.ends(), buffer);
    }
}

/// Boxes of whole rows that cover an array, none larger than [`Kept::Zeros`].
fn parts(layout: &Layout) -> Vec<Region> {
    let mut parts = Vec::new();
    for Region { level, size, .. } in layout.all_levels() {
        let [width, height, slices] = size;
        let rows = (STAGING_BYTES / (width as usize * layout.element_bytes())).max(1) as u32;
        let (rows, depth) = (rows.min(height), (rows / height).max(1));
        for z in (0..slices).step_by(depth as usize) {
            parts.extend((0..height).step_by(rows as usize).map(|y| Region {
                level,
                origin: [0, y, z],
                size: [width, rows.min(height - y), depth.min(slices - z)],
            }));
        }
    }
    parts
}
